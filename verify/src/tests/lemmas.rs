//! What Z3 is told about hidden primitives.

use super::*;
use crate::lemmas::{Facts, Ground, Knowledge, LEMMAS};
use crate::{Sampler, THEOREMS};
use plumb_ir::{COMMON_FLOATS, Rounding};
use std::collections::BTreeSet;

/// Goals that between them bring in every lemma and theorem. Each is true of any values.
fn goals() -> Vec<Query> {
    use {FloatPrim as F, Prim::*};
    let mentioning = |terms: &[Bits<'_>]| {
        let mut all = terms[0].arena.terms().clone();
        all.is_verbatim = true;
        let each: Vec<_> = terms.iter().map(|it| all.eq(it.term, it.term)).collect();
        let goal = all.all_of(each);
        Query::within(all, goal)
    };
    let arena = Arena::default();
    let [a, b, c] = [5; 3].map(|width| arena.var(width));
    let mut terms =
        vec![a & b, a << c, a.sext(8).with(SDiv, b.sext(8)), (a * b).with(SMulOverflows, c)];
    terms.extend([a.sext(10) * b.sext(10), a ^ b, (a * b) % b, (a * b).with(SRem, a)]);
    terms.extend([UDiv, URem, SDiv, UMulOverflows, Mul].map(|prim| (a * b).with(prim, c)));
    let mut goals = vec![mentioning(&terms)];
    for (kind, wide) in
        COMMON_FLOATS.into_iter().flat_map(|kind| [(kind, FloatKind::F32), (kind, FloatKind::F64)])
    {
        let (arena, mut terms) = (Arena::default(), Vec::new());
        for kind in [kind, wide] {
            let [a, b, rounding] =
                [kind.bits(), kind.bits(), Rounding::BITS].map(|width| arena.var(width));
            let on = |prim, args: &[_]| arena.apply(Float(prim, kind), args);
            let [one, minus_one, zero] =
                [1.0, -1.0, -0.0].map(|it| a.like(kind.round_f64(it, Rounding::NearestEven)));
            terms.extend([F::Add, F::Sub, F::Mul, F::Div].map(|prim| on(prim, &[a, b, rounding])));
            terms.extend(
                [[a, one, b], [a, minus_one, b], [a, b, zero]]
                    .map(|[a, b, c]| on(F::Fma, &[a, b, c, rounding])),
            );
            terms.extend(
                [F::FromSigned, F::FromUnsigned]
                    .map(|prim| [a, b].map(|x| on(prim, &[x, rounding])))
                    .concat(),
            );
            terms.push(on(F::Sqrt, &[a]));
        }
        goals.push(mentioning(&terms));
    }
    goals
}

/// A theorem has no other check. A false lemma would only be dropped, and never help.
#[test]
fn every_lemma_and_theorem_holds_on_corner_and_random_values() {
    let mut seen = BTreeSet::new();
    for (query, in_integers) in goals().iter().flat_map(|goal| [(goal, false), (goal, true)]) {
        let facts = Facts::about(query, Knowledge::Both, in_integers, usize::MAX);
        seen.extend(facts.grounds());
        let mut told = facts.goal();
        let denied = told.terms.not(told.goal);
        let denied = Query::within(told.terms, denied);
        assert_eq!(Sampler::new(&denied).search(&denied, scaled(1500)), None);
    }
    let theorems = THEOREMS.iter().map(|theorem| Ground::Theorem(theorem.name));
    assert_eq!(seen, (0..LEMMAS.len()).map(Ground::Lemma).chain(theorems).collect());
}

#[test]
fn a_lemma_that_z3_does_not_prove_is_not_used() {
    let arena = Arena::default();
    let [a, b] = [32; 2].map(|width| arena.var(width));
    let query = query_of(!b.is_zero() & b.ule(a % b));
    for (budget, is_proved) in [(Limits::BUDGET, true), (1, false)] {
        let prover = Prover::new(Limits { budget, ..Limits::default() }).unwrap();
        let mut facts = Facts::about(&query, Knowledge::Lemmas, false, usize::MAX);
        let attempt = prover.attempt(Effort::Full, &"test");
        let proof = facts.justify(|at, denial| attempt.decide_lemma(at, denial)).unwrap();
        assert_eq!((proof.is_some(), !facts.grounds().is_empty()), (is_proved, is_proved));
    }
}
