//! The built-in passes, through the plugin.

use crate::{PLUMB, assert_refines};
use plumb_testkit::{Run, plugin};

fn run(pipeline: &str, input: &str) -> Run {
    crate::run(plugin::library(PLUMB), pipeline, input)
}

#[track_caller]
fn check(pipeline: &str, input: &str) {
    crate::check(plugin::library(PLUMB), pipeline, input)
}

#[test]
fn constants_fold_lane_by_lane_and_at_both_widths_of_index() {
    check(
        "plumb-canonicalize",
        "// CHECK-LABEL: @f
// CHECK: arith.constant dense<[4, -2]> : vector<2xi8>
// CHECK: arith.constant 2 : i8
// CHECK: arith.constant -2 : i8
// CHECK: ub.poison : i8
// CHECK: arith.divui {{.*}} : index
// CHECK: arith.divui {{.*}} : vector<2xi8>
func.func @f() -> (vector<2xi8>, i8, i8, i8, index, vector<2xi8>) {
  %a = arith.constant dense<[1, 127]> : vector<2xi8>
  %b = arith.constant dense<[3, 127]> : vector<2xi8>
  %sum = arith.addi %a, %b : vector<2xi8>
  %all = vector.reduction <add>, %sum : vector<2xi8> into i8
  %last = vector.extract %sum[1] : i8 from vector<2xi8>
  %poison = ub.poison : i8
  %spread = arith.addi %poison, %all : i8
  %big = arith.constant 4294967296 : index
  %three = arith.constant 3 : index
  %differs = arith.divui %big, %three : index
  %zero = arith.constant dense<[1, 0]> : vector<2xi8>
  %undefined = arith.divui %a, %zero : vector<2xi8>
  return %sum, %all, %last, %spread, %differs, %undefined : vector<2xi8>, i8, i8, i8, index, vector<2xi8>
}",
    );
}

#[test]
fn an_op_with_an_attribute_that_is_not_understood_is_left() {
    let input = |attribute| {
        format!(
            "func.func @f(%x: i8) -> i8 {{
  %zero = arith.constant 0 : i8
  %r = arith.addi %x, %zero {{{attribute}}} : i8
  return %r : i8
}}"
        )
    };
    run("plumb-canonicalize", &input("saturate")).exits(0).says("arith.addi");
    assert!(!run("plumb-canonicalize", &input("my.note")).exits(0).stdout.contains("arith.addi"));
    run("plumb-convert-arith-to-spirv", &input("saturate"))
        .exits(1)
        .says("failed to legalize operation 'arith.addi'");
}

#[test]
fn rows_and_lanes_are_unrolled_and_a_function_is_declared_once() {
    let input = "// CHECK-COUNT-1: llvm.func @__nv_sinf(f32) -> f32
// CHECK-NOT: llvm.func
// CHECK: llvm.extractvalue {{.*}}[1] : !llvm.array<2 x vector<2xf32>>
// CHECK-COUNT-8: llvm.call @__nv_sinf
// CHECK-NOT: llvm.call
func.func @f(%x: vector<2x2xf32>) -> vector<2x2xf32> {
  %0 = math.sin %x : vector<2x2xf32>
  %1 = math.sin %0 : vector<2x2xf32>
  return %1 : vector<2x2xf32>
}";
    check("plumb-convert-math-to-nvvm", input);
    let taken = format!("func.func private @__nv_sinf(f32) -> f32\n{input}");
    run("plumb-convert-math-to-nvvm", &taken).exits(1).says("that name is taken");
    run("func.func(plumb-convert-math-to-nvvm)", input).exits(1).says("run the pass on the module");
}

#[test]
fn features_come_from_the_enclosing_op() {
    let function =
        "func.func @f(%x: i8) -> i8 {\n  %r = arith.addi %x, %x : i8\n  return %r : i8\n}";
    let input = format!(
        "// CHECK: spirv.IAdd {{{{.*}}}} : i8
module attributes {{spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Int8], []>, #spirv.resource_limits<>>}} {{
{function}
}}
// CHECK: spirv.IAdd {{{{.*}}}} : i32
module {{\n{function}\n}}"
    );
    check("plumb-convert-arith-to-spirv", &input);
    run("plumb-convert-arith-to-spirv{emulate-lt-32-bit-scalar-types=false}", &input).exits(1);
}

#[test]
fn the_width_of_index_comes_from_an_option_or_the_data_layout() {
    let input = |bits| {
        format!(
            "module attributes {{dlti.dl_spec = #dlti.dl_spec<index = {bits} : i32>}} {{
func.func @f(%x: index) -> index {{\n  %r = arith.addi %x, %x : index\n  return %r : index\n}}\n}}"
        )
    };
    let pass = "plumb-convert-arith-to-llvm";
    run(pass, &input(32)).exits(0).says("index to i32");
    run(&format!("{pass}{{index-bitwidth=64}}"), &input(32)).exits(0).says("index to i64");
    run(pass, &input(16)).exits(0).says("arith.addi");
    run(&format!("{pass}{{index-bitwidth=16}}"), &input(32))
        .exits(1)
        .says("takes 32 or 64, not '16'");
}

#[test]
fn patterns_are_enabled_and_disabled_by_name() {
    let input = "func.func @f(%x: i8) -> (i1, i8) {
  %c = arith.constant 5 : i8
  %r = arith.cmpi slt, %c, %x : i8
  %s = arith.addi %c, %c : i8
  return %r, %s : i1, i8
}";
    let run = |options: &str| run(&format!("plumb-canonicalize{{{options}}}"), input);
    run("enable-patterns=fold[arith.addi]").exits(0).says("cmpi slt").says("constant 10");
    run("disable-patterns=fold").exits(0).says("cmpi sgt").says("arith.addi");
    run("enable-patterns=nothing").exits(1).says("there is no pattern 'nothing'");
}

#[test]
fn an_approximate_rule_needs_leave() {
    let input = |flags| {
        format!(
            "func.func @f(%x: f32) -> f32 {{\n  %r = math.tanh %x {flags} : f32\n  return %r : f32\n}}"
        )
    };
    let is_expanded = |options: &str, flags| {
        let pipeline = format!("plumb-math-expand-ops{{{options}}}");
        !run(&pipeline, &input(flags)).exits(0).stdout.contains("math.tanh")
    };
    assert!(!is_expanded("", ""));
    assert!(is_expanded("", "fastmath<afn>"));
    assert!(is_expanded("allow-approximate=true", ""));
    assert!(!is_expanded("allow-approximate=true ops=ceil,round", ""));
}

#[test]
fn a_full_conversion_leaves_no_cast() {
    let input = "// CHECK-NOT: i64
func.func private @g(i64) -> i64
func.func @f(%x: i64, %c: i1, %n: index) -> i64 {
  %r = scf.for %i = %n to %n step %n iter_args(%sum = %x) -> i64 {
    %next = func.call @g(%sum) : (i64) -> i64
    scf.yield %next : i64
  }
  cf.cond_br %c, ^done(%r : i64), ^done(%x : i64)
^done(%y: i64):
  %z = arith.xori %y, %x : i64
  return %z : i64
}";
    check("plumb-arith-emulate-wide-int", input);
    let kept = "func.func @f(%x: i64) {\n  \"my.use\"(%x) : (i64) -> ()\n  return\n}";
    run("plumb-arith-emulate-wide-int", kept).exits(1).says("unrealized_conversion_cast");
}

#[test]
fn a_long_chain_takes_linear_time_and_needs_one_mask() {
    let steps = (0..20_000).map(|at| format!("  %{} = arith.shrui %{at}, %one : i8\n", at + 1));
    let input = format!(
        "func.func @f(%0: i8) -> i8 {{\n  %one = arith.constant 1 : i8\n{}  return %20000 : i8\n}}",
        String::from_iter(steps)
    );
    let output = run("plumb-convert-arith-to-spirv", &input).exits(0).stdout;
    assert_eq!(output.matches("spirv.BitwiseAnd").count(), 1);
}

#[test]
fn functions_are_rewritten_in_parallel() {
    let function = |at| {
        format!(
            "func.func @f{at}(%x: i8) -> i8 {{
  %c = arith.constant {at} : i8
  %0 = arith.addi %x, %c : i8
  %1 = arith.subi %0, %x : i8
  return %1 : i8
}}\n"
        )
    };
    let input = String::from_iter((0..40).map(function));
    let output = run("func.func(plumb-canonicalize)", &input).exits(0).stdout;
    assert!(!output.contains("arith.subi"), "{output}");
    assert_refines(&input, &output, &[]);
}

#[test]
fn a_long_vector_is_reduced() {
    let input = "func.func @f() -> i8 {
  %ones = arith.constant dense<1> : vector<40xi8>
  %sum = vector.reduction <add>, %ones : vector<40xi8> into i8
  return %sum : i8
}";
    run("plumb-canonicalize", input).exits(0).says("arith.constant 40 : i8");
}

#[test]
fn a_value_may_be_used_above_its_definition() {
    let input = "// CHECK-NOT: i64
module {
  %sum = arith.xori %later, %later : i64
  %later = arith.constant 3 : i64
}
func.func @f() -> i64 {
  cf.br ^first
^second:
  %r = arith.addi %c, %c : i64
  return %r : i64
^first:
  %c = arith.constant 1 : i64
  cf.br ^second
}";
    check("plumb-arith-emulate-wide-int", input);
}

#[test]
fn an_extended_op_becomes_a_plain_one_only_if_that_replaces_it() {
    check(
        "plumb-canonicalize",
        "// CHECK: func.func
// CHECK-NEXT: arith.mului_extended
// CHECK-NEXT: arith.addi
// CHECK-NEXT: return
func.func @f(%a: i32, %b: i32) -> (i32, i32, i32) {
  %low, %high = arith.mului_extended %a, %b : i32
  %sum, %carry = arith.addui_extended %a, %b : i32, i1
  return %low, %high, %sum : i32, i32, i32
}",
    );
}

#[test]
fn an_op_under_a_mask_is_left_alone() {
    check(
        "plumb-canonicalize",
        "// CHECK: vector.mask {{.*}} { vector.reduction <add>
func.func @f(%m: vector<2xi1>) -> i8 {
  %c = arith.constant dense<7> : vector<2xi8>
  %r = vector.mask %m { vector.reduction <add>, %c : vector<2xi8> into i8 } : vector<2xi1> -> i8
  return %r : i8
}",
    );
}
