//! Every encoding against the evaluator. `PLUMB_SCALE=N` multiplies the number of cases.

mod lemmas;
mod open_widths;
mod primitives;
mod random_goals;

use crate::encode::{Hidden, Script};
use crate::solver::{Reply, Solver};
use crate::{Answer, Effort, Limits, Prover, Query, float_corners, integer_corners};
use fastrand::Rng;
use plumb_ir::{Arena, Bits, FloatKind, FloatPrim, Prim, Word, low_mask};

fn scaled(count: usize) -> usize {
    count * std::env::var("PLUMB_SCALE").map_or(1, |scale| scale.parse().expect("a number"))
}

fn solve(script: &Script) -> Reply {
    Solver::get().unwrap().run(script, 400_000_000, None).unwrap()
}

/// The encoding in algebra, with Z3 as the judge of what does not wrap.
fn algebra(query: &Query) -> Script {
    let solver = Solver::get().unwrap();
    Script::algebra(query, &mut |it| matches!(solver.run(it, 30_000, None).unwrap(), Reply::Unsat))
}

/// The same, where everything may wrap.
fn algebra_unjudged(query: &Query) -> Script {
    Script::algebra(query, &mut |_| false)
}

/// That `term` is `value`, in a form that no encoding solves for a variable.
fn pinned<'a>(term: Bits<'a>, value: Word) -> Bits<'a> {
    term.ule(term.like(value)) & term.like(value).ule(term)
}

/// A corner or a random value, of a float format if one is given.
fn draw(rng: &mut Rng, width: u32, kind: Option<FloatKind>) -> Word {
    let random = Word::from_words(rng.u128(..), rng.u128(..));
    let value = match (rng.u8(..6), kind) {
        (0 | 1, Some(kind)) => rng.choice(float_corners(kind)).unwrap(),
        (0 | 1, None) => rng.choice(integer_corners(width)).unwrap(),
        // Few significant bits make ties likely.
        (2 | 3, Some(kind)) => {
            let digits = f64::from(rng.i32(..) >> rng.u32(..32));
            kind.round_f64(
                digits * f64::from(rng.i32(-40..40)).exp2(),
                plumb_ir::Rounding::NearestEven,
            )
        }
        (2, None) => random & low_mask(rng.u32(..=width)),
        (3 | 4, _) => random << rng.u32(..width),
        _ => random,
    };
    value & low_mask(width)
}

fn eval(arena: &Arena, values: &[Word], roots: &[Bits<'_>]) -> Vec<Word> {
    let roots: Vec<_> = roots.iter().map(|root| root.term).collect();
    crate::Model(values.to_vec()).eval(&arena.terms(), &roots)
}

fn query_of(goal: Bits<'_>) -> Query {
    Query::within(goal.arena.terms().clone(), goal.term)
}

/// Whether any input makes `query` true. There must be few.
fn has_solution(query: &Query) -> bool {
    let (widths, mut scratch) = (Vec::from_iter(query.var_widths()), Vec::new());
    (0..1u64 << widths.iter().sum::<u32>()).any(|mut input| {
        let mut take = |width: &u32| {
            let value = Word::from(input) & low_mask(*width);
            input >>= width;
            value
        };
        query.holds(&Vec::from_iter(widths.iter().map(&mut take)), &mut scratch)
    })
}
