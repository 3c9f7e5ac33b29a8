//! Exports of a user's rules, on dialects that the host does not have.

use crate::{PLUMB, assert_formatted, assert_refines, check, export, run};
use plumb_testkit::{Folder, plugin, tool};
use std::path::PathBuf;
use std::sync::LazyLock;

/// Names and comments that would be code, or would clash, if they were copied as they are.
const AWKWARD: &str = r##"
import complex
dialect class {
  flag delete { custom "delete" }
  op new(this: T) [delete] -> T  for T: int { value this + 1 }
  op New(this: T) -> T  for T: i8 { value this + 2 }
}
/// A summary with "quotes", a trigraph ??/ and */ in it \
pass draft {
  option default = true
  option limit: i8 = -3
  /// */ Größer als BIDI nichts, and a line that ends in a trigraph ??/
  rule switch {
    // clang-format off \
    class.new[!delete](namespace: i8) => arith.addi(namespace, 1)  if default
  }
  rule Switch { class.New(x: i8) => class.new[delete](class.new(x)) }
  rule a_name_that_goes_on_for_much_longer_than_any_line_of_eighty_columns_could_hold_it {
    arith.andi(x: i8, const a_b) => x  if (known_zeros(x) | a_b) == -1 && a_b != limit
  }
}
pass spin {
  rule there { arith.addi(x: i8, 1) => arith.subi(x, -1) }
  rule back { arith.subi(x: i8, -1) => arith.addi(x, 1) }
}
pass missing { rule newer { arith.subi(a: i8, b) => arith.subui_extended(a, b).0 } }
dialect some {
  constants arith.constant
  enum high(same = 200, flipped = 1) { custom "$" generic "# : i8" }
  enum bare(off, on) { custom "$" generic "#" }
  op mode(a: T) [high, bare] -> T  for T: i8 {
    value match high { same => a, flipped => ~a }
  }
  op add(a: T, b: U) -> T  for T: i8, U: i4 | i16 {
    partial  where bits(U) < bits(T) else "too wide"  value a + zext(b, T)
  }
  op wide(a: T) -> int(2 * bits(T))  for T: i8 { partial  value zext(a, type_of(result)) }
  op number(attr value: T) -> T  for T: int { partial  where bits(T) == 32 else "not 32"  is constant }
  op untested(a: T) -> T  for T: i8 | i16 {
    partial  where pow2(bits(T)) == 256 else "not 8"  value a
  }
  op real(z: C) -> C.F  for C: complex { partial  value z.re }
  op dear(a: T) -> T  for T: i8 { cost if bits(T) > 32 { 400 } else { 1 }  value a }
}
pass pass {
  cleanup
  fold some, arith.addi
  rule mode { some.mode[same, on](a) => a }
  rule untested { some.untested(a) => a }
  rule dear { some.dear(a) => a }
}
"##;

fn example(name: &str) -> String {
    tool::checkout().join("examples").join(name).join("rules").to_string_lossy().into_owned()
}

/// The examples, and a second export in a namespace of its own, in one plugin.
static PLUGIN: LazyLock<PathBuf> = LazyLock::new(|| {
    let (examples, awkward) =
        (Folder::empty(), Folder::with_rules(&AWKWARD.replace("BIDI", "\u{202e}")));
    let paths = ["average", "comb", "division", "mod-arith"].map(example);
    export(&examples, &paths.each_ref().map(String::as_str)).exits(0);
    awkward.run(PLUMB, &["verify"]).exits(0);
    export(&awkward, &["rules", "--namespace", "mlir::second"])
        .exits(0)
        .says("the cost of `some.dear` depends on its types")
        .says("cannot test a `where` or a computed type of `some.untested`");

    let mut sources = Vec::new();
    for folder in [&examples, &awkward] {
        assert_formatted(&folder.path("out"));
        sources.extend(plugin::sources(&folder.path("out")));
    }
    sources.retain(|path| !path.ends_with("Plugin.cpp") && !path.ends_with("Expect.cpp"));
    let [first, second] =
        [&examples, &awkward].map(|it| it.path("out/Passes.h").display().to_string());
    let entry = format!(
        "#include \"{first}\"\n#include \"{second}\"\n#include \"mlir/Tools/Plugins/PassPlugin.h\"
extern \"C\" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {{
  auto both = [] {{ plumb::registerPasses(); mlir::second::registerPasses(); }};
  return {{MLIR_PLUGIN_API_VERSION, \"Both\", \"1\", both}};
}}"
    );
    examples.write("Both.cpp", &entry);
    sources.push(examples.path("Both.cpp"));
    plugin::build(&sources)
});

#[test]
fn awkward_names_stay_text_and_known_bits_come_along() {
    let input = r#"// CHECK: %[[A:.*]] = arith.addi %arg0
// CHECK: %[[B:.*]] = "class.new"(%[[A]]) {delete}
// CHECK: %[[C:.*]] = arith.shrui %[[B]]
// CHECK: %[[D:.*]] = arith.shli %[[B]]
// CHECK: %[[E:.*]] = arith.andi %[[D]]
// CHECK: return %[[C]], %[[E]]
func.func @f(%x: i8) -> (i8, i8) {
  %0 = "class.New"(%x) : (i8) -> i8
  %four = arith.constant 4 : i8
  %mask = arith.constant 15 : i8
  %limit = arith.constant -3 : i8
  %1 = arith.shrui %0, %four : i8
  %2 = arith.andi %1, %mask : i8
  %3 = arith.shli %0, %four : i8
  %4 = arith.andi %3, %limit : i8
  return %2, %4 : i8, i8
}"#;
    check(&PLUGIN, "plumb-draft", input);
    let output = run(&PLUGIN, "plumb-draft{default=false limit=7}", input).exits(0).stdout;
    assert!(!output.contains("arith.addi") && !output.contains("arith.andi"), "{output}");
}

#[test]
fn an_op_that_breaks_a_clause_of_its_definition_is_unknown() {
    let input = r#"// CHECK-LABEL: @inside
// CHECK-NOT: "some.
// CHECK: arith.constant 10 : i32
// CHECK-NOT: "some.
func.func @inside(%x: i8, %y: i4, %z: complex<f32>) -> (i32, i8) {
  %0 = "some.add"(%x, %y) : (i8, i4) -> i8
  %1 = "some.wide"(%x) : (i8) -> i16
  %2 = "some.number"() {value = 5 : i32} : () -> i32
  %3 = arith.addi %2, %2 : i32
  %4 = "some.untested"(%x) : (i8) -> i8
  %5 = "some.real"(%z) : (complex<f32>) -> f32
  return %3, %4 : i32, i8
}
// CHECK-LABEL: @outside
// CHECK-COUNT-3: "some.add"
// CHECK: "some.wide"
// CHECK: "some.number"
// CHECK: arith.addi
// CHECK-COUNT-2: "some.untested"
// CHECK: "some.real"
func.func @outside(%x: i8, %y: i16, %z: complex<f32>) -> (i8, i8, i8, i64) {
  %poison = ub.poison : i8
  %0 = "some.add"(%x, %y) : (i8, i16) -> i8
  %1 = "some.add"(%x, %y) : (i8, i16) -> i8
  %2 = "some.add"(%poison, %y) : (i8, i16) -> i8
  %3 = "some.wide"(%x) : (i8) -> i99
  %4 = "some.number"() {value = 5 : i64} : () -> i64
  %5 = arith.addi %4, %4 : i64
  %6 = "some.untested"(%y) : (i16) -> i16
  %7 = "some.untested"(%y) : (i16) -> i16
  %8 = "some.real"(%z) : (complex<f32>) -> f64
  return %0, %1, %2, %5 : i8, i8, i8, i64
}"#;
    check(&PLUGIN, "plumb-pass", input);
}

#[test]
fn the_number_of_a_case_is_read_however_the_host_prints_it() {
    let input = r#"// CHECK: %[[A:.*]] = "some.mode"(%arg0) {bare = 0
// CHECK: %[[B:.*]] = "some.mode"(%arg0) {bare = 1 : i64, high = 200 : i32}
// CHECK: return %arg0, %[[A]], %[[B]]
func.func @f(%x: i8) -> (i8, i8, i8) {
  %0 = "some.mode"(%x) {high = 200 : i8, bare = 1} : (i8) -> i8
  %1 = "some.mode"(%x) {high = 200 : i8, bare = 0} : (i8) -> i8
  %2 = "some.mode"(%x) {high = 200 : i32, bare = 1} : (i8) -> i8
  return %0, %1, %2 : i8, i8, i8
}"#;
    check(&PLUGIN, "plumb-pass", input);
}

#[test]
fn a_later_plugin_in_the_same_namespace_has_its_own_passes() {
    let input = "func.func @f(%x: i8) -> i8 {
  %r = arith.subi %x, %x : i8
  return %r : i8
}";
    let [first, second] = [PLUGIN.as_path(), plugin::library(PLUMB)]
        .map(|it| format!("--load-pass-plugin={}", it.display()));
    let pipeline = "--pass-pipeline=builtin.module(plumb-comb-canonicalize,plumb-canonicalize)";
    let output = tool::output_of("mlir-opt-22", &[&first, &second, pipeline], input);
    assert!(output.contains("arith.constant 0 : i8"), "{output}");
}

#[test]
fn rules_that_do_not_settle_stop_and_one_that_needs_a_newer_op_does_not_fire() {
    let input = "func.func @f(%x: i8) -> i8 {
  %one = arith.constant -1 : i8
  %r = arith.subi %x, %one : i8
  return %r : i8
}";
    assert_refines(
        input,
        &run(&PLUGIN, "plumb-spin", input).exits(0).says("do not settle").stdout,
        &[],
    );
    run(&PLUGIN, "plumb-missing", input).exits(0).says("arith.subi ");
}

#[test]
fn chains_match_in_any_order_and_are_split_to_be_lowered() {
    let input = r#"// CHECK: %[[AND:.*]] = "comb.and"(%arg0, %arg1) : (i8, i8) -> i8
// CHECK: %[[SUM:.*]] = "hw.constant"() {value = 15 : i8}
// CHECK: %[[LOW:.*]] = "comb.extract"(%arg1) {lowBit = 2 : i32} : (i8) -> i4
// CHECK: return %[[AND]], %[[SUM]], %[[LOW]]
func.func @f(%x: i8, %y: i8) -> (i8, i8, i4, i24) {
  %0 = "comb.and"(%x, %y, %x) : (i8, i8, i8) -> i8
  %five = "hw.constant"() {value = 5 : i8} : () -> i8
  %1 = "comb.add"(%five, %five, %five) : (i8, i8, i8) -> i8
  %2 = "comb.concat"(%x, %0, %y) : (i8, i8, i8) -> i24
  %3 = "comb.extract"(%2) <{lowBit = 2 : i32}> : (i24) -> i4
  return %0, %1, %3, %2 : i8, i8, i4, i24
}"#;
    check(&PLUGIN, "plumb-comb-canonicalize", input);
    let output = run(&PLUGIN, "plumb-comb-to-arith", input).exits(0).stdout;
    assert!(!output.contains("comb."), "{output}");
    assert_refines(input, &output, &["--rules", &example("comb")]);
}

#[test]
fn a_declared_type_is_read_with_its_parameter_and_converted() {
    let input = r#"// CHECK: func.func @f(%arg0: i32) -> i32
// CHECK: arith.constant 17 : i32
// CHECK-NOT: mod_arith
!z = !mod_arith.int<17 : i32>
func.func @f(%x: !z) -> !z {
  %c = "mod_arith.constant"() {value = 3 : i32} : () -> !z
  %r = "mod_arith.add"(%x, %c) : (!z, !z) -> !z
  return %r : !z
}"#;
    check(&PLUGIN, "plumb-mod-arith-to-arith", input);
    let other = input.replace("<17 : i32>", "<17 : i32, extra>");
    run(&PLUGIN, "plumb-mod-arith-to-arith", &other).exits(1).says("failed to legalize");
}
