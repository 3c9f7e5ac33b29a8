//! A lemma is proved, on values of its own, before a rule may take it as true.

use crate::{counterexample, judge_file, relation};
use plumb_verify::{Judgement, Limits, Prover};

fn with_lemmas(lemmas: &str, rule: &str) -> String {
    format!("{lemmas} pass test {{ rule it {{ {rule} }} }}")
}

#[test]
fn a_false_lemma_proves_nothing_and_is_shown_false() {
    let lemmas = "lemma odd(x) { x != 77 || bits(x) != 9 }  lemma outer(x) { x != 77 || bits(x) != 9  using odd(x) }";
    for rule in [
        // It would follow from the lemma, or it is true without it, or its guard keeps it from where that is false.
        "arith.addi(x: T, const c) => x  for T: i8..i64  if c == 0 || c == 77 && bits(T) == 9  using odd(c)",
        "arith.addi(x: T, 0) => x  for T: i9  using outer(x)",
        "arith.addi(x: T, const c) => x  for T: i8..i64  if c == 0  using odd(c)",
    ] {
        let Judgement::Invalid(message) = judge_file(&with_lemmas(lemmas, rule)) else {
            panic!("{rule}")
        };
        assert_eq!(message, "the lemma `odd` is false: `odd(77: i9)` does not hold, where T is i9");
    }
}

#[test]
fn a_true_lemma_hides_no_counterexample() {
    let lemma = "lemma halves(x) { ule(lshr(x, 1), x) }";
    let rule = |right| format!("arith.minui(arith.shrui(x, 1), x) => {right}  using halves(x)");
    relation(judge_file(&with_lemmas(lemma, &rule("arith.shrui(x, 1)"))));
    counterexample(judge_file(&with_lemmas(lemma, &rule("x"))));
}

#[test]
fn a_lemma_that_is_undecided_leaves_its_rule_so() {
    let text = with_lemmas(
        "lemma small(x, d) { d == 0 || ult(urem(x, d), d) }",
        "arith.addi(x: i32, 0) => x  using small(x, x + 1)",
    );
    let program = plumb_dsl::load_text("test.rules", &text);
    let prover = Prover::new(Limits { budget: 1, ..Limits::default() }).unwrap();
    let Judgement::Undecided(message) = prover.prove(&program.registry, program.rule(0)) else {
        panic!()
    };
    assert!(message.starts_with("the lemma `small` is not proved: "), "{message}");
}
