//! A rule whose sides have one definition fires at every type, so a near miss must not count as one.

use plumb_ir::Reach;
use plumb_verify::Judgement;

const SAME: &str = "poison exact && urem(a, b) != 0  ub b == 0  value udiv(a, b)";
const RULE: &str = "arith.divui[..f](a, b) => d.div[..f](a, b)";

fn holds_for_all_types(body: &str, rule: &str) -> bool {
    let text = format!(
        "fn quotient(a, b) = udiv(a, b)
         dialect d {{ constants arith.constant  op div(a: T, b: T) [arith.exact] -> T  for T: Integer {{ {body} }} }}
         pass p {{ rule r {{ {rule} }} }}"
    );
    matches!(crate::judge_file(&text), Judgement::Holds(held) if held.claim.reach == Reach::AllTypes)
}

#[test]
fn one_definition_under_two_names_holds_for_all_types() {
    assert!(holds_for_all_types(SAME, RULE));
    assert!(holds_for_all_types("value quotient(a, b)", RULE), "the new op may be more defined");
    assert!(holds_for_all_types(SAME, "arith.divui(a, b) => d.div(a, b)"), "a flag may be dropped");
}

#[test]
fn another_meaning_is_not() {
    for body in [
        "value sdiv(a, b)",
        "value udiv(b, a)",
        "value if bits(T) == 80 { a } else { udiv(a, b) }",
        "ub b == 0 || bits(T) > 128  value udiv(a, b)",
        "poison urem(a, b) != 0  value udiv(a, b)",
        "poison b == 0 || a == 1  value udiv(a, b)",
        "value udiv(a, b)  allow result == 0",
        "ensures true",
    ] {
        assert!(!holds_for_all_types(body, RULE), "{body}");
    }
}

#[test]
fn another_use_of_it_is_not() {
    for rule in [
        "arith.divui(a, b) => d.div(b, a)",
        "arith.divui(a, b) => d.div(a, a)",
        "arith.divui(a, b) => d.div[exact](a, b)",
        "arith.divui[..f](a, b) => d.div[exact = !f.exact](a, b)",
        "arith.divui(a, b) => d.div(d.div(a, b), b)",
        "arith.divui(a, b) => d.div(a, 1)",
        "arith.divui(a, b) => a",
    ] {
        assert!(!holds_for_all_types(SAME, rule), "{rule}");
    }
}
