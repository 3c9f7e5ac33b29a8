//! What a conversion refuses, and which op it blames for a cast.

use crate::conversion::WIDEN;
use crate::{failure, messages, opt};
use plumb_testkit::tool::output_of;

const WIDE: [&str; 1] = ["--arith-emulate-wide-int"];

fn in_both_forms(input: &str) -> [String; 2] {
    let flags = ["--allow-unregistered-dialect", "--mlir-print-op-generic"];
    [input.to_owned(), output_of("mlir-opt-22", &flags, input)]
}

#[test]
fn a_function_that_the_module_defines_is_not_an_extern() {
    let caller =
        "func.func @f(%x: f32) -> f32 {\n  %r = math.expm1 %x : f32\n  return %r : f32\n}\n";
    let header = "llvm.func @expm1f(%x: f32 {my.a}) -> f32 attributes {my.b}";
    for input in in_both_forms(&format!("{header} {{\n  llvm.return %x : f32\n}}\n{caller}")) {
        let message = failure(&["--convert-math-to-llvm"], input);
        assert!(message.contains("taken by a function that the module defines"), "{message}");
    }
    for input in in_both_forms(&format!("{header}\n{caller}")) {
        assert!(opt(&["--convert-math-to-llvm"], &input).contains("llvm.call"));
    }
}

#[test]
fn a_converted_function_is_found_however_it_is_named() {
    let input = |op: &str, attribute: &str| {
        format!(
            "#list = [@g]\n#lists = [#list]\nfunc.func private @g(i8)\n\
             module @m {{\n  module @n {{\n    func.func private @h(i8)\n    func.func private @k(f32)\n  }}\n}}\n\
             gpu.module @d {{\n  func.func private @h(i8)\n}}\n\
             func.func @f(%x: i8) {{\n  \"{op}\"(%x) {{to = {attribute}}} : (i8) -> ()\n  return\n}}\n"
        )
    };
    for (attribute, name) in [
        ("[@f2, @g]", "@g"),
        ("{a = @g}", "@g"),
        ("#my.to<@g>", "@g"),
        ("#lists", "@g"),
        ("@m::@n::@h", "@m::@n::@h"),
        ("[@d::@h]", "@d::@h"),
    ] {
        let message = failure(&WIDEN, input("my.spawn", attribute));
        assert!(message.contains(&format!("and it refers to {name}, which is")), "{message}");
        assert!(opt(&WIDEN, &input("my.call", attribute)).contains(": (i32) -> ()"));
    }
    for attribute in ["@m::@n::@k", "@m::@g", "\"@g\""] {
        assert!(opt(&WIDEN, &input("my.spawn", attribute)).contains(": (i8) -> ()"));
    }
}

#[test]
fn an_attribute_of_the_old_type_is_an_error() {
    for (signature, place, name) in [
        ("(f32, i64 {llvm.signext})", "argument 1", "llvm.signext"),
        (
            "(i64) -> (f32, i64 {llvm.range = #llvm.constant_range<i64, 0, 4>})",
            "result 1",
            "llvm.range",
        ),
    ] {
        for input in in_both_forms(&format!("func.func private @f{signature}\n")) {
            let message = failure(&WIDE, input);
            assert!(message.contains(place) && message.contains(name), "{message}");
        }
    }
    let call = "func.func @f(%a: f32, %x: i64) {\n  call @f(%a, %x) {arg_attrs = [{}, {llvm.zeroext}]} : (f32, i64) -> ()\n  return\n}\n";
    for input in in_both_forms(call) {
        assert!(failure(&WIDE, input).contains("argument 1 of 'func.call' cannot be converted"));
    }
    let kept = "func.func private @f(i32 {llvm.signext}, i64 {llvm.noundef, my.tag})\n";
    assert_eq!(opt(&WIDE, kept), kept.replace("i64", "vector<2xi32>"));
}

#[test]
fn a_nested_pass_converts_both_a_call_and_its_callee_or_fails() {
    let under = |op: &str| format!("--pass-pipeline=builtin.module({op}(arith-emulate-wide-int))");
    let caller = |op: &str| {
        format!(
            "func.func private @g() -> i64\n{op}.func @f() {{\n  %r = func.call @g() : () -> i64\n  {op}.return\n}}\n"
        )
    };
    for anchor in ["func.func", "llvm.func"] {
        let message = failure(&[&under(anchor)], caller("llvm"));
        assert!(
            message.contains("3:8: error: 'func.call' refers to @g, and the pass"),
            "{message}"
        );
    }
    for (anchor, op) in [("func.func", "func"), ("any", "llvm")] {
        assert!(!opt(&[&under(anchor)], &caller(op)).contains("i64"));
    }
    assert_eq!(opt(&[&under("gpu.module")], &caller("llvm")), caller("llvm"));
}

#[test]
fn a_cast_is_blamed_on_the_op_that_needs_it() {
    let input = "func.func @f(%m: memref<i64>, %n: i64) -> i64 {
  %x = memref.load %m[] : memref<i64>
  %y = arith.addi %x, %x : i64
  scf.for %i = %y to %n step %n : i64 {
  }
  %q = arith.divui %n, %n : i64
  return %q : i64
}
";
    let message = failure(&WIDE, input);
    for error in [
        "2:8: error: 'memref.load' keeps a value of the type 'i64'",
        "4:3: error: 'scf.for' keeps a value of the type 'i64'",
        "6:8: error: failed to legalize operation 'arith.divui'",
    ] {
        assert!(message.contains(error), "{message}");
    }
    assert_eq!(message.matches("error:").count(), 3, "{message}");
}

#[test]
fn a_cast_that_may_remain_gets_a_warning_unless_a_type_is_legal() {
    let input = |ty: &str| {
        format!("func.func @f(%x: i8) {{\n  %r = \"my.op\"(%x) : (i8) -> {ty}\n  return\n}}\n")
    };
    let warning = "2:8: warning: 'my.op' keeps a value of the type 'i8', which needs a cast";
    assert!(messages(&WIDEN, &input("f32")).contains(warning));
    assert_eq!(messages(&WIDEN, &input("!rns.rns<i8>")), "");
}

#[test]
fn one_fault_is_one_error_that_names_its_cause() {
    let input =
        "func.func @f(%x: i64) {\n  \"my.spawn\"(%x) {to = @f} : (i64) -> ()\n  return\n}\n";
    assert_eq!(failure(&WIDE, input).matches("error:").count(), 1);
    let input =
        "func.func @f(%x: i8) {\n  %r = arith.subi %x, %x {lower = 1, my.tag} : i8\n  return\n}\n";
    let message = failure(&WIDEN, input);
    assert!(message.contains("its definition has no attribute `lower`"), "{message}");
}
