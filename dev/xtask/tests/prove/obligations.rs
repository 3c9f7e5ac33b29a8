//! What the engine relies on about an op is proved of the op itself.

use crate::prove;
use plumb_testkit::{Folder, Run};

fn prove_op(op: &str) -> (Folder, Run) {
    let folder = Folder::with_rules(&format!("dialect my {{ flag odd  op it{op} }}"));
    let run = prove(&folder, &[]);
    (folder, run)
}

#[test]
fn an_op_that_no_rule_mentions_has_its_lines_in_the_lock() {
    let op = "(a: T, b: T) -> T for T: int { poison is_poison(a) || is_poison(b)  ensures ule(result, a & b)  commutative }";
    let (folder, run) = prove_op(op);
    run.exits(0);
    let lock = folder.read("rules.lock");
    for name in ["my.it:commutative ", "my.it:monotone ", "my.it:ensures "] {
        assert!(lock.contains(name), "{lock}");
    }
    prove(&folder, &["--locked"]).exits(0);

    folder.write("rules/main.rules", &folder.read("rules/main.rules").replace("a & b", "a | b"));
    prove(&folder, &["--locked"]).exits(2).says("my.it:commutative");
    folder.write("rules/main.rules", "dialect my { op it(a: i8) -> i8 { value a } }");
    prove(&folder, &[]).exits(0);
    assert!(!folder.read("rules.lock").contains("my.it"));
}

#[test]
fn commuting_is_proved_of_every_clause_type_and_machine() {
    for (clauses, place) in [
        ("value a - b", "T is i2"),
        ("value a + b  ub b == 0", "T is i1"),
        ("value a + b  poison odd && a == 0", "[odd]"),
        ("value a + b  allow result == a", "T is i1"),
        ("value if bits(T) == 77 { a } else { a + b }", "T is i77"),
        ("value if has(Lopsided) { a } else { a + b }", "has Lopsided"),
        ("value if bits(index) == 32 { a } else { a + b }", "index has 32 bits"),
    ] {
        let op = format!("(a: T, b: T) [odd] -> T for T: int {{ {clauses}  commutative }}");
        let (folder, run) = prove_op(&op);
        run.exits(1).says("declared commutative, and is not").says(place);
        assert!(!folder.path("rules.lock").exists());
    }
}

#[test]
fn an_op_of_two_variables_is_proved_at_every_pair_of_widths() {
    let op = "(a: T, b: T) -> R for T: int, R: int {
        value resize_unsigned(if bits(T) == 5 && bits(R) == 9 { a - b } else { a + b }, R)  commutative }";
    prove_op(op).1.exits(1).says("T is i5, R is i9");
    prove_op(&op.replace("a - b", "a | b")).1.exits(0);
}

#[test]
fn an_op_may_not_tell_poison_from_a_value() {
    for clauses in [
        "value if is_poison(a) { 0 } else { a }",
        "value a  poison !is_poison(a)",
        "value a  let b = a  ub !is_poison(b)",
        "value a  allow is_poison(a) && result == 0",
    ] {
        prove_op(&format!("(a: T) -> T for T: i8 {{ {clauses} }}"))
            .1
            .exits(1)
            .says("my.it:monotone");
    }
    for clauses in [
        "value a  allow is_poison(a)",
        "value a  ub is_poison(a)",
        "value a  poison is_poison(a)  ub a * a == 49",
    ] {
        prove_op(&format!("(a: T) -> T for T: i8 {{ {clauses} }}")).1.exits(0);
    }
}

#[test]
fn an_ensures_must_have_a_solution() {
    prove_op("(a: i8) -> i8 { ensures ult(result, a) }").1.exits(1).says("my.it(0)");
}

#[test]
fn an_ill_typed_op_is_refused_every_time() {
    let rule = "pass p { rule r { arith.addi(x: i8, 0) => x } }";
    let folder = Folder::with_rules(rule);
    prove(&folder, &[]).exits(0);
    let op = "dialect my { op it(a: i8, b: i8) -> i8 { value a - b + 1000  commutative } }";
    folder.write("rules/main.rules", &format!("{rule} {op}"));
    for _ in 0..2 {
        prove(&folder, &[]).exits(2).says("1000 does not fit");
    }
    assert!(!folder.read("rules.lock").contains("my.it"));
}
