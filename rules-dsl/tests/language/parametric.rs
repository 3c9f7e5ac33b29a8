//! A parametric rule fires at types that no solver has seen, so a near miss must not be one.

const SAME: &str = "poison exact && urem(a, b) != 0  ub b == 0  value udiv(a, b)";
const RULE: &str = "arith.divui[..f](a, b) => d.div[..f](a, b)";

fn is_parametric(body: &str, rule: &str) -> bool {
    let text = format!(
        "fn quotient(a, b) = udiv(a, b)
         dialect d {{ constants arith.constant  op div(a: T, b: T) [arith.exact] -> T  for T: Integer {{ {body} }} }}
         pass p {{ rule r {{ {rule} }} }}"
    );
    crate::load(&text).rule(0).parametric
}

#[test]
fn one_definition_under_two_names_is_parametric() {
    assert!(is_parametric(SAME, RULE));
    assert!(is_parametric("value quotient(a, b)", RULE), "the new op may be more defined");
    assert!(is_parametric(SAME, "arith.divui(a, b) => d.div(a, b)"), "a flag may be dropped");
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
        assert!(!is_parametric(body, RULE), "{body}");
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
        assert!(!is_parametric(SAME, rule), "{rule}");
    }
}
