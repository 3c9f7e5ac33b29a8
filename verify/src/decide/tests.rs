//! Every method against the evaluator. `PLUMB_SCALE=N` multiplies the number of cases.

mod identities;
mod primitives;
mod random_goals;

use super::sample::{float_corners, integer_corners};
use crate::solver::{Outcome, Script, Solver};
use fastrand::Rng;
use plumb_ir::{Arena, Bits};
use plumb_ir::{FloatKind, Word, low_mask};

fn scaled(count: usize) -> usize {
    count * std::env::var("PLUMB_SCALE").map_or(1, |scale| scale.parse().expect("a number"))
}

fn solve(script: &Script) -> Outcome {
    Solver::get().unwrap().run(script, 400_000_000, None).unwrap()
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
    super::Model(values.to_vec()).eval(&arena.terms(), &roots)
}
