//! `conversion full` and `legal type`, in a pass that holds an `i8` in an `i32`.

use crate::{check, failure, messages, opt};
use plumb_testkit::tool::output_of;

pub const WIDEN: [&str; 2] = [
    concat!("--rules=", env!("CARGO_MANIFEST_DIR"), "/tests/opt/conversion/widen.rules"),
    "--widen",
];
const CARRIED: &str = include_str!("conversion/carried.mlir");
const BOUNDARIES: &str = include_str!("conversion/boundaries.mlir");

fn with(flags: &[&'static str]) -> Vec<&'static str> {
    [&WIDEN, flags].concat()
}

fn generic(input: &str) -> String {
    output_of("mlir-opt-22", &["--allow-unregistered-dialect", "--mlir-print-op-generic"], input)
}

#[test]
fn ops_that_hand_values_on_get_the_converted_types_and_no_cast() {
    let output = opt(&WIDEN, CARRIED);
    let by_hand = (CARRIED.replace("i8", "i32").replace("ui16", "i16"))
        .replace("vector<1xi32>", "i32")
        .replace(" : i32}", " : i8}")
        .replace("my.type = i32", "my.type = i8");
    assert_eq!(generic(&output), generic(&by_hand));
    assert!(output.starts_with("!kept = f32\n") && !output.contains("!byte"), "{output}");
    assert!(output.contains("^join(%a: i32 loc(\"a\":1:2), %m: i64):"), "{output}");
}

#[test]
fn a_cast_remains_beside_an_op_that_does_not_convert() {
    check(&WIDEN, BOUNDARIES);
}

#[test]
fn the_generic_form_is_converted_as_the_custom_form_is() {
    for input in [CARRIED, BOUNDARIES] {
        assert_eq!(generic(&opt(&WIDEN, &generic(input))), generic(&opt(&WIDEN, input)));
    }
}

#[test]
fn a_conversion_is_validated_and_may_follow_another() {
    for input in [CARRIED, BOUNDARIES, &generic(CARRIED)] {
        let once = opt(&WIDEN, input);
        assert_eq!(opt(&with(&["--validate"]), input), once);
        assert_eq!(generic(&opt(&with(&["--widen", "--validate"]), input)), generic(&once));
    }
}

#[test]
fn functions_on_different_threads_agree() {
    let function = |at: usize| {
        let callee = (at * 7 + 1) % 4000;
        format!(
            "func.func @f{at}(%x: !t) -> !t {{\n  %r = call @f{callee}(%x) : (!t) -> !t\n  return %r : !t\n}}\n"
        )
    };
    let functions: String = (0..4000).map(function).collect();
    let output = opt(&with(&["--threads=3"]), &format!("!t = i8\n{functions}"));
    assert_eq!(output, functions.replace("!t", "i32"));
}

#[test]
fn an_alias_stays_while_anything_uses_it() {
    let input = "!a = i8\n!b = !my.box<!a>\n!c = i8\nfunc.func private @f(!a, !b, !c)\n";
    let output = "!a = i8\n!b = !my.box<!a>\nfunc.func private @f(i32, !b, i32)\n";
    assert_eq!(opt(&WIDEN, input), output);
    assert_eq!(opt(&["--cse"], "!unused = i8\n"), "!unused = i8\n");
}

#[test]
fn a_dialect_declares_its_own_ops_that_convert() {
    let input = "my.func @f(%x: i8, %t: tensor<2xi8>, %n: i8) -> i8 {
  %e = my.first %t : tensor<2xi8>
  %r = my.repeat %n with (%acc = %e) -> i8 {
    %s = my.call @f(%acc, %t, %x) : (i8, tensor<2xi8>, i8) -> i8
    my.next %s : i8
  }
  my.exit %r : i8
}
";
    let cast = "  %0 = builtin.unrealized_conversion_cast %n : i32 to i8\n  %e =";
    let output = input.replace("i8", "i32").replace("  %e =", cast).replace("%n with", "%0 with");
    assert_eq!(opt(&with(&["--validate"]), input), output);
}

#[test]
fn a_name_that_an_unknown_region_may_use_keeps_its_type() {
    let input = "func.func @f(%x: i8) -> i8 {
  %y = call @f(%x) : (i8) -> i8
  my.scope %x, %y {
    my.use %x, %y : i8, i8
  }
  return %y : i8
}
";
    let output = "func.func @f(%0: i32) -> i32 {
  %x = builtin.unrealized_conversion_cast %0 : i32 to i8
  %1 = call @f(%0) : (i32) -> i32
  %y = builtin.unrealized_conversion_cast %1 : i32 to i8
  my.scope %x, %y {
    my.use %x, %y : i8, i8
  }
  return %1 : i32
}
";
    assert_eq!(opt(&with(&["--validate"]), input), output);
}

#[test]
fn what_cannot_be_converted_is_an_error() {
    for (body, error) in [
        (
            "my.spawn @f(%x) : (i8) -> i8\n  return %x : i8",
            "2:3: error: 'my.spawn' cannot be converted from 'i8', and it refers to @f, which is",
        ),
        (
            "llvm.return %x : i8",
            "2:3: error: 'llvm.return' cannot be converted from 'i8', and it ends a block of an op",
        ),
        (
            "%r = my.call %x -> i8\n  return %r : i8",
            "2:8: error: 'my.call' cannot be converted from 'i8', as its text does not show",
        ),
        (
            "%r:2 = my.call @g() : () -> (i8, i8)\n  my.scope %r#0 {\n    my.use %r#1\n  }\n  return %x : i8",
            "2:10: error: '%r' cannot be converted from 'i8', as an unknown op may use that name",
        ),
    ] {
        let message = failure(&WIDEN, format!("func.func @f(%x: i8) -> i8 {{\n  {body}\n}}\n"));
        assert!(message.contains(error), "{message}");
    }
}

#[test]
fn an_op_that_is_left_for_its_type_names_the_type() {
    let sub = |ty: &str| {
        format!("!t = {ty}\nfunc.func @f(%x: !t) {{\n  %r = arith.subi %x, %x : !t\n  return\n}}\n")
    };
    let note = "note: no rule file declares the type '!my.wide<3>'";
    assert!(failure(&WIDEN, sub("tensor<2x!my.wide<3>>")).contains(note));
    assert!(failure(&WIDEN, sub("i16")).contains("note: the op has the type 'i16'"));
    let explained = messages(&["--canonicalize", "--explain"], &sub("!my.wide<3>"));
    assert!(explained.contains("3:8: remark: 'arith.subi' stays") && explained.contains(note));

    for ty in ["!rns.rns<i8>", "tensor<2x!rns.rns<i8>>", "memref<2x!rns.rns<i8>>"] {
        let warning =
            "3:8: warning: 'arith.subi' is left as it is, since the type '!rns.rns<i8>' is legal";
        assert!(messages(&WIDEN, &sub(ty)).contains(warning), "{ty}");
    }
    assert!(messages(&WIDEN, &sub("vector<2xi7>")).contains("since the type 'i7' is legal"));
}

#[test]
fn an_alias_of_a_function_type_is_converted_as_the_type_is() {
    let input = r#"!in = (i8) -> i8
!out = () -> i8
func.func private @g() -> i8
func.func private @h(!in) -> !in
func.func @f(%x: i8) -> i8 {
  call @g() : !out
  %f = constant @f : !in
  %h = call @h(%f) : (!in) -> !in
  %y = call_indirect %h(%x) : !in
  %z = "func.call"(%y) <{callee = @f}> : !in
  return %z : i8
}
"#;
    let output = opt(&with(&["--validate"]), input);
    assert_eq!(generic(&output), generic(&input.replace("i8", "i32")));
}

#[test]
fn a_dropped_alias_takes_its_comment() {
    let output = opt(&with(&["--keep-comments"]), "!a = i8 // a byte\nfunc.func private @f(!a)\n");
    assert_eq!(output, "func.func private @f(i32)\n");
}

#[test]
fn the_arbitrary_bits_of_a_wider_type_are_not_printed() {
    let input = "func.func @f(%v: vector<i8>) {\n  vector.print %v : vector<i8>\n  return\n}\n";
    let output = opt(&with(&["--validate"]), input);
    assert!(output.contains("%v : vector<1xi32> to vector<i8>"), "{output}");
    assert!(output.contains("vector.print %0 : vector<i8>"), "{output}");
}
