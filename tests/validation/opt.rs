use crate::{PLUMB, assert_has, folder_with};

const KERNEL: &str = "func.func @f(%m: memref<?xi8>, %n: index, %x: f32, %c: i1) -> f32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : i8
  %sum = scf.for %i = %zero to %n step %one iter_args(%acc = %x) -> (f32) {
    %v = memref.load %m[%i] : memref<?xi8>
    %six = arith.addi %three, %three : i8
    %p = arith.muli %v, %six : i8
    %q = arith.remsi %p, %v : i8
    %s = arith.maxsi %q, %three : i8
    memref.store %s, %m[%i] : memref<?xi8>
    %w = arith.uitofp %s : i8 to f32
    %t = arith.maximumf %acc, %w : f32
    %next = arith.negf %t : f32
    scf.yield %next : f32
  }
  cf.br ^first
^second:
  %r = arith.addf %twice, %sum : f32
  return %r : f32
^first:
  %twice = arith.addf %x, %x : f32
  cf.br ^second
}
";

#[test]
fn a_sound_rewrite_is_written_as_without_the_flag() {
    let folder = folder_with(&[("in.mlir", KERNEL)]);
    for pass in
        ["--canonicalize", "--arith-expand", "--convert-arith-to-spirv", "--convert-arith-to-llvm"]
    {
        let plain = folder.run(PLUMB, &["opt", "in.mlir", pass]).exits(0).stdout;
        assert_ne!(plain, KERNEL);
        assert_eq!(
            folder.run(PLUMB, &["opt", "in.mlir", pass, "--validate"]).exits(0).stdout,
            plain
        );
    }
}

#[test]
fn a_rewrite_that_is_only_close_writes_nothing() {
    let input =
        "func.func @f(%x: f32) -> f32 {\n  %r = math.log1p %x : f32\n  return %r : f32\n}\n";
    let folder =
        folder_with(&[("in.mlir", &format!("{KERNEL}// -----\n{input}")), ("out.mlir", "kept")]);
    let args =
        ["opt", "in.mlir", "--convert-math-to-spirv", "--allow-approximate", "--split-input-file"];
    folder.run(PLUMB, &args).exits(0);
    let printed = folder.run(PLUMB, &[&args[..], &["--validate"]].concat()).exits(1);
    assert_eq!(printed.stdout, "");
    assert_has(&printed.stderr, &["in.mlir:", "error: in --convert-math-to-spirv, the rewrite is"]);
    folder.run(PLUMB, &[&args[..], &["--validate", "-o", "out.mlir"]].concat()).exits(1);
    assert_eq!(folder.read("out.mlir"), "kept");
}

#[test]
fn equal_ops_that_are_not_modelled_may_be_merged() {
    for (ty, op) in [
        ("tensor<3xi8>", "arith.constant dense_resource<table>"),
        ("i512", "arith.constant 5"),
        ("f128", "arith.addf %x, %x"),
        ("i8", "arith.addi %x, %x {arith.saturates}"),
    ] {
        let ops = format!("%a = {op} : {ty}\n%b = {op} : {ty}\nreturn %a, %b : {ty}, {ty}");
        let input = format!("func.func @f(%x: {ty}) -> ({ty}, {ty}) {{\n{ops}\n}}\n");
        let folder = folder_with(&[("in.mlir", &input)]);
        let output = folder.run(PLUMB, &["opt", "in.mlir", "--cse", "--validate"]).exits(0).stdout;
        assert_has(&output, &["return %a, %a"]);
    }
}

/// As one query, these products are too hard for the solver.
#[test]
fn ops_on_halves_are_paired_with_the_wide_ones() {
    let input = "func.func @f(%a: i64, %b: i64, %n: index) -> i64 {
  %c = arith.constant 123456789012345 : i64
  %r = affine.for %i = 0 to %n iter_args(%x = %a) -> i64 {
    %sum = arith.addi %x, %b : i64
    %scaled = arith.muli %sum, %c : i64
    %product = arith.muli %scaled, %sum : i64
    %next = arith.xori %product, %scaled : i64
    affine.yield %next : i64
  }
  return %r : i64
}
";
    let folder = folder_with(&[("in.mlir", input)]);
    let run = folder.run(PLUMB, &["opt", "in.mlir", "--arith-emulate-wide-int", "--validate"]);
    assert!(!run.exits(0).stdout.contains("i64"));
}

#[test]
fn the_budget_bounds_the_proof() {
    let source = "func.func @f(%a: i32, %b: i32) -> i32 {
      %r = arith.floordivsi %a, %b : i32
      return %r : i32\n}\n";
    let args = ["opt", "a.mlir", "--arith-expand", "--validate", "--budget", "1"];
    let run = folder_with(&[("a.mlir", source)]).run(PLUMB, &args).exits(1);
    assert_has(&run.stderr, &["the rewrite is undecided", "--budget"]);
}
