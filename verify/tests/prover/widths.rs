//! An integer rule is proved for every combination of widths from 1 to 128, or says that it is not.

use crate::{counterexample, judge, judge_file};
use plumb_ir::Reach;
use plumb_verify::{Held, Judgement, Limits, Method, Prover};

#[track_caller]
fn held(judgement: Judgement) -> Held {
    match judgement {
        Judgement::Holds(held) => held,
        Judgement::Refuted(refutation) => panic!("refuted:\n{}", refutation.counterexample),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_rule_that_fails_at_one_width_is_refuted_there() {
    for (rule, setting) in [
        ("arith.addi(x: T, const c) => x  if c == 0 || bits(T) == 77", "T is i77"),
        (
            "arith.addi(x: T, const c) => x  if c == 0 || c == -1 && popcount(c) == wrap(77) && bits(T) > 7",
            "T is i77",
        ),
        (
            "arith.addi(x: T, const c) => x  if c == 0 || c == 0x1_0000_0000_0000_0123_4567  for T: i90..i128",
            "T is i90",
        ),
        (
            "arith.extsi(x: S): T => if bits(T) - bits(S) == 69 && bits(S) > 2 { arith.extui(x) } else { arith.extsi(x) }",
            "S is i3, T is i72",
        ),
        (
            "arith.shrui(arith.shli(x: T, const n), n) => x  if ugt(n, wrap(99)) && bits(T) > 7",
            "T is i101",
        ),
        (
            "arith.extui(arith.trunci(x: T): S): T => arith.andi(x, wrap(pow2(bits(S) % 126) - 1))",
            "S is i126, T is i127",
        ),
        // These two are also ill typed at other widths.
        (
            "arith.subi(x: T, 0) => if bits(T) == 77 { 0 } else { if bits(T) == 100 { arith.trunci(x) } else { x } }  for T: int",
            "T is i77",
        ),
        (
            "arith.trunci(arith.extsi(arith.trunci(x: A): B): C): D => arith.trunci(x)  if bits(D) <= bits(B) || bits(B) == 33 && bits(D) == 35",
            "A is i36, B is i33, C is i36, D is i35",
        ),
    ] {
        let mut found: Vec<_> =
            counterexample(judge(rule)).setting.split(", ").map(String::from).collect();
        found.sort();
        assert_eq!(found.join(", "), setting, "{rule}");
    }
}

#[test]
fn the_narrowest_counterexample_may_be_of_another_kind_of_type() {
    let rule = "arith.addi(x: T, const c) => x  if c == 0 || bits(T) == 77 || is_index(T)";
    assert_eq!(counterexample(judge(rule)).setting, "T is index, index has 32 bits");
}

#[test]
fn a_chain_of_casts_is_one_query_however_long() {
    let chain = (0..7).fold("x".to_owned(), |inner, _| format!("arith.extsi({inner})"));
    let held = held(judge(&format!("{chain} => arith.extsi(x)")));
    assert_eq!(held.claim.reach, Reach::AllWidths);
    assert!(held.proof.methods.contains(&Method::OpenWidths));
}

#[test]
fn static_numbers_may_depend_on_several_widths() {
    for rule in [
        "arith.extui(arith.trunci(x: W): N): W => arith.andi(x, low_bits(bits(N)))",
        "arith.extsi(arith.trunci(x: W): N): W => arith.shrsi(arith.shli(x, n), n)  let n = bits(W) - bits(N)",
        "arith.shli(arith.shli(x: T, const a), a) => 0  if a == (bits(T) + 1) / 2 && bits(T) > 1",
        "arith.trunci(arith.extui(x: S): W): T => x  if S == T",
        "arith.muli(x, const c) => arith.shli(x, log2(c))  if is_pow2(c)",
        "arith.remui(x, const c) => arith.andi(x, c - 1)  if is_pow2(c)",
        "arith.addi(arith.muli(x, y), arith.muli(x, z)) => arith.muli(x, arith.addi(y, z))",
    ] {
        assert_eq!(held(judge(rule)).claim.reach, Reach::AllWidths, "{rule}");
    }
}

#[test]
fn a_rule_that_is_ill_typed_only_at_another_width_keeps_the_default_ones() {
    let rule = "arith.addi(x: T, 0) => if bits(T) == 77 { arith.addf(x, x) } else { x }";
    let held = held(judge(rule));
    assert_eq!(held.claim.reach, Reach::DefaultWidths);
    assert!(held.obstacle.unwrap().contains("T is i77"));
}

#[test]
fn products_by_what_is_near_a_power_of_two_and_exact_remainders_are_proved() {
    for rule in [
        "arith.remui(arith.muli[nuw](x: T, y), y) => 0",
        "arith.remsi(arith.muli[nsw](x: T, y), y) => 0",
        "arith.muli(x: T, const c) => arith.subi(0, arith.shli(x, log2(-c)))  for T: i32  if is_pow2(-c)",
        "arith.muli(x: T, const c) => arith.subi(arith.shli(x, log2(c + 1)), x)  for T: i32  if is_pow2(c + 1)",
        "arith.muli(x: T, const c) => arith.addi(arith.shli(x, log2(c - 1)), x)  for T: i64  if is_pow2(c - 1)",
    ] {
        assert_eq!(held(judge(rule)).claim.reach, Reach::AllWidths, "{rule}");
    }
}

#[test]
fn a_low_budget_does_not_narrow_a_proof() {
    let text = "import arith pass p { rule r { arith.subi(arith.addi(x: T, y), y) => x } }";
    let program = plumb_dsl::load_text("test.rules", text);
    for budget in [1, 100, 300, 1000, 3000] {
        let prover = Prover::new(Limits { budget, ..Limits::default() }).unwrap();
        match prover.prove(&program.registry, program.rule(0)) {
            Judgement::Undecided(_) => {}
            other => assert_eq!(held(other).claim.reach, Reach::AllWidths),
        }
    }
}

#[test]
fn a_width_of_zero_is_never_left_open() {
    let rule = "arith.subi(x: T, x) => 0  for T: i0 | i1 | i2";
    assert!(matches!(judge(rule), Judgement::Invalid(_)));
}

/// The condition is a constant at some widths only, which must not change the type of the literal.
#[test]
fn an_op_has_one_meaning_whether_or_not_its_width_is_known() {
    let dialect = "dialect d { constants arith.constant  op f(a: T) -> bool_like(T)  for T: int {
        value (if (wrap(bits(T)): T) == wrap(8) { -1 } else { a }) == wrap(255) } }";
    for types in ["i8", "i8..i128"] {
        let rule = format!("d.f(x: T) => true  for T: {types}  if bits(T) == 8");
        held(judge_file(&format!("{dialect} pass p {{ rule r {{ {rule} }} }}")));
    }
}
