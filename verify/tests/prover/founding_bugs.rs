//! The upstream bugs that Plumb began from, written as rules. Each is rejected, and for its own reason.

use super::*;
use plumb_verify::report::Difference;

fn lowering(rule: &str) -> Judgement {
    judge_file(&format!(
        "pass test {{ target spirv rule it {{ {rule} for N: i8 if !has(Int8) }} }}"
    ))
}

#[test]
fn uitofp_with_no_mask_converts_the_garbage() {
    let found = counterexample(lowering("arith.uitofp(narrow(c): N): f32 => spirv.ConvertUToF(c)"));
    assert_eq!(found.difference, Difference::Value);
    assert_eq!(input(&found, "c"), "256");
    assert!(found.setting.contains("lacks Int8"), "{found}");
    relation(lowering(
        "arith.uitofp(narrow(c): N): f32 => spirv.ConvertUToF(spirv.BitwiseAnd(c, 255))",
    ));
}

#[test]
fn sitofp_with_no_sign_extension_converts_the_garbage() {
    let found = counterexample(lowering("arith.sitofp(narrow(c): N): f32 => spirv.ConvertSToF(c)"));
    assert_eq!(found.difference, Difference::Value);
    assert!(input(&found, "c").parse::<i8>().is_err(), "{found}");
}

#[test]
fn sitofp_with_a_logical_shift_loses_the_sign() {
    let rule = |shift| {
        format!(
            "arith.sitofp(narrow(c): N): f32 => spirv.ConvertSToF(spirv.{shift}(spirv.ShiftLeftLogical(c, (24: i32)), (24: i32)))"
        )
    };
    let found = counterexample(lowering(&rule("ShiftRightLogical")));
    assert_eq!(found.summary, "the value differs: -128.0 (0xC3000000) becomes 128.0 (0x43000000)");
    relation(lowering(&rule("ShiftRightArithmetic")));
}

#[test]
fn truncating_to_a_boolean_makes_two_false() {
    let rule = |value| format!("tosa.cast(const c: I): i1 => tosa.const({value}) for I: i8 | i32");
    let found = counterexample(judge(&rule("trunc(c, i1)")));
    assert_eq!(
        (&input(&found, "c")[..], &found.summary[..]),
        ("2", "the value differs: true becomes false")
    );
    relation(judge(&rule("c != 0")));
}

/// The text that the only error in `text` points at, and its message.
fn type_error(text: &str) -> (String, String) {
    let program = plumb_dsl::load_text("test.rules", &format!("{IMPORTS}\n{text}"));
    let [error] = &program.check()[..] else { panic!("expected one error") };
    (program.sources.text(error.span.unwrap()).to_owned(), error.message.clone())
}

#[test]
fn a_vector_handed_to_a_scalar_call_is_a_type_error() {
    let (place, message) = type_error(
        "pass test { rule it { math.isinf(x: f32) => llvm.icmp[ne](call __nv_isinff(x), 0) } }",
    );
    assert_eq!(place, "x");
    assert!(message.contains("vector<2xf32>"), "{message}");
}

#[test]
fn a_scalar_boolean_for_a_vector_operand_is_a_type_error() {
    let (place, message) = type_error(
        "dialect old { shapes scalar | vector  op IsNan(x: F) -> i1 for F: f32 { value is_nan(x) } }",
    );
    assert_eq!(place, "i1");
    assert!(message.contains("may be a vector"), "{message}");
}
