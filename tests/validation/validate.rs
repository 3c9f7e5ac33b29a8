use crate::{PLUMB, SATURATING, assert_has, folder_with};
use plumb_testkit::tool::output_of;

const BEFORE: &str = "func.func @f(%x: i8) -> i8 {
  %c = arith.constant 2 : i8
  %r = arith.divsi %x, %c : i8
  return %r : i8
}
";

const AFTER: &str = "func.func @f(%x: i8) -> i8 {
  %c = arith.constant 1 : i8
  %r = arith.shrsi %x, %c : i8
  return %r : i8
}
";

#[test]
fn a_counterexample_shows_every_value_in_every_format() {
    let folder = folder_with(&[("a.mlir", BEFORE), ("b.mlir", AFTER)]);
    let report = |format| {
        folder.run(PLUMB, &["validate", "a.mlir", "b.mlir", "--format", format]).exits(1).stdout
    };
    let expected = "\
refuted: @f
  --> b.mlir:4:3
  the result is -1 (0xFF, unsigned 255), and in the original it is 0 (0x00)
  given   %x : i8                        -1 (0xFF, unsigned 255)
  before  %c = arith.constant : i8       2 (0x02)
          %r = arith.divsi(%x, %c) : i8  0 (0x00)
  after   %c = arith.constant : i8       1 (0x01)
          %r = arith.shrsi(%x, %c) : i8  -1 (0xFF, unsigned 255)

1 function: 1 refuted
";
    assert_eq!(report("text"), expected);
    assert_has(&report("json"), &[r#""verdict": "refuted""#, r#""hex": "0xFF""#]);
    assert_has(&report("junit"), &["<failure"]);
    assert_has(&report("github"), &["::error", "file=b.mlir"]);
}

#[test]
fn either_file_may_be_standard_input() {
    let folder = folder_with(&[("a.mlir", BEFORE)]);
    let path = folder.path("a.mlir");
    let report = output_of(PLUMB, &["validate", path.to_str().unwrap(), "-"], BEFORE);
    assert_eq!(report, "1 function: 1 proved\n");
    assert_has(&folder.run(PLUMB, &["validate", "-", "-"]).exits(2).stderr, &["only one"]);
}

#[test]
fn functions_are_paired_by_name_and_module() {
    let module = |name: &str, function: &str| format!("module @{name} {{\n{function}}}\n");
    let before = module("one", BEFORE) + &module("two", AFTER) + &BEFORE.replace("@f", "@g");
    let after = module("two", AFTER) + &module("one", BEFORE) + &BEFORE.replace("@f", "@h");
    let folder = folder_with(&[("a.mlir", &before), ("b.mlir", &after)]);
    let report = folder.run(PLUMB, &["validate", "a.mlir", "b.mlir"]).exits(2).stdout;
    assert_has(
        &report,
        &[
            "invalid: @g",
            "b.mlir does not define",
            "unsupported: @h",
            "2 proved, 1 unsupported, 1 invalid",
        ],
    );
}

#[test]
fn what_is_not_checked_is_not_passed() {
    let unknown = BEFORE.replace("arith.divsi", "my.halve");
    let loose = format!("%0 = arith.constant 1 : i8\n{BEFORE}");
    let folder = folder_with(&[
        ("a.mlir", BEFORE),
        ("b.mlir", &unknown),
        ("c.mlir", &loose),
        ("empty.mlir", ""),
    ]);
    assert_has(
        &folder.run(PLUMB, &["validate", "a.mlir", "b.mlir"]).exits(3).stdout,
        &["b.mlir:3:8", "`my.halve`"],
    );
    assert_has(
        &folder.run(PLUMB, &["validate", "a.mlir", "c.mlir"]).exits(3).stdout,
        &["in no function"],
    );
    assert_has(
        &folder.run(PLUMB, &["validate", "empty.mlir", "a.mlir"]).exits(2).stdout,
        &["defines no function"],
    );
}

#[test]
fn bad_input_is_named() {
    let folder =
        folder_with(&[("a.mlir", BEFORE), ("b.mlir", &BEFORE.replace("%x, %c", "%x, %y"))]);
    assert_has(
        &folder.run(PLUMB, &["validate", "a.mlir", "b.mlir"]).exits(2).stderr,
        &["b.mlir:3:", "%y"],
    );
    assert_has(
        &folder.run(PLUMB, &["validate", "a.mlir", "c.mlir"]).exits(2).stderr,
        &["cannot read c.mlir"],
    );
    folder.run(PLUMB, &["validate", "a.mlir", "a.mlir", "--index-bitwidth=0"]).exits(2);
}

#[test]
fn a_dialect_of_ones_own_needs_only_its_rules() {
    let function = |op: &str| {
        format!("func.func @f(%a: i8, %b: i8) -> i8 {{\n  %r = {op}\n  return %r : i8\n}}\n")
    };
    let folder = folder_with(&[
        ("sat.rules", SATURATING),
        ("a.mlir", &function("sat.add %a, %b : i8")),
        ("right.mlir", &function("llvm.intr.uadd.sat(%a, %b) : (i8, i8) -> i8")),
        ("wrong.mlir", &function("llvm.intr.sadd.sat(%a, %b) : (i8, i8) -> i8")),
    ]);
    folder.run(PLUMB, &["validate", "a.mlir", "right.mlir"]).exits(3);
    folder.run(PLUMB, &["validate", "a.mlir", "right.mlir", "--rules", "sat.rules"]).exits(0);
    folder.run(PLUMB, &["validate", "a.mlir", "wrong.mlir", "--rules", "sat.rules"]).exits(1);
}

#[test]
fn the_parts_of_split_files_have_their_own_aliases() {
    let part = |map: &str| {
        format!(
            "#map = affine_map<(d0) -> ({map})>\nfunc.func @f(%a: index) -> index {{\n  \
             %r = affine.apply #map(%a)\n  return %r : index\n}}\n"
        )
    };
    let file = |first: &str, marker: &str| [part(first), part("d0 + 1")].join(marker);
    let folder = folder_with(&[
        ("a.mlir", &file("d0 + 2", "// -----\n")),
        ("b.mlir", &file("d0 + 3", "// -----\n")),
        ("whole.mlir", &file("d0 + 2", "")),
    ]);
    let run = folder.run(PLUMB, &["validate", "a.mlir", "b.mlir"]).exits(1);
    assert_has(&run.stdout, &["b.mlir:4:3", "2 functions: 1 proved, 1 refuted"]);
    let run = folder.run(PLUMB, &["validate", "whole.mlir", "whole.mlir"]).exits(2);
    assert_has(&run.stderr, &["whole.mlir:6:1: error: redefinition of attribute alias id 'map'"]);
}

#[test]
fn a_file_beyond_the_limit_is_refused_before_it_is_read() {
    let folder = folder_with(&[("a.mlir", "")]);
    std::fs::File::create(folder.path("b.mlir")).unwrap().set_len(1 << 40).unwrap();
    folder.run(PLUMB, &["validate", "a.mlir", "b.mlir"]).exits(2).says("the limit of 2 GiB");
}
