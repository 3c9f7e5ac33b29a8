//! Moves choices between values out of the conditions that read them.
//!
//! Each bit of a chosen value has a diagram as large as its condition's. Asked of each value in turn, a
//! condition needs only one, and conversions to and fro often cancel.

use super::abstraction::is_costly;
use super::normalise::Normaliser;
use plumb_ir::{Bits, Operands};
use plumb_ir::{FloatPrim, Prim, Term};
use rustc_hash::FxHashMap;

/// How many terms may be visited, and how deep.
const MAX_WORK: u32 = 20_000;
const MAX_DEPTH: u32 = 200;

#[derive(Default)]
struct Lifter {
    normaliser: Normaliser,
    lifted: FxHashMap<Term, Term>,
    work: u32,
}

/// `goal` with no choice inside a comparison, if it has any and stays small.
pub(super) fn lifted(goal: Bits<'_>) -> Option<Bits<'_>> {
    // Each copy of a shift by a variable amount is as large as the one.
    let shifts = |x: &Bits| {
        matches!(x.prim(), Some(Prim::Shl | Prim::LShr | Prim::AShr))
            && x.arg(1).as_const().is_none()
    };
    if goal.arena.reachable(&[goal]).iter().any(shifts) {
        return None;
    }
    Lifter::default().condition(goal, 0).filter(|lifted| *lifted != goal)
}

/// The condition and the two values of a choice between words.
fn choice(x: Bits<'_>) -> Option<[Bits<'_>; 3]> {
    match x.prim()? {
        Prim::Ite => Some([x.arg(0), x.arg(1), x.arg(2)]),
        Prim::Float(FloatPrim::AnyNan, kind) => {
            Some([x.arg(0).is_nan(kind) & x.arg(1).is_nan(kind), x.arg(1), x.arg(0)])
        }
        _ => None,
    }
}

/// Whether a choice inside this operand is lifted. Copies of a costly primitive would cost more.
fn is_entered(x: Bits<'_>) -> bool {
    x.width() > 1 && x.prim().is_some_and(|prim| !is_costly(prim))
}

impl Lifter {
    fn spend(&mut self, depth: u32) -> Option<u32> {
        self.work += 1;
        (self.work < MAX_WORK && depth < MAX_DEPTH).then_some(depth + 1)
    }

    fn condition<'a>(&mut self, x: Bits<'a>, depth: u32) -> Option<Bits<'a>> {
        if let Some(lifted) = self.lifted.get(&x.term) {
            return Some(x.arena.get(*lifted));
        }
        let (depth, args) = (self.spend(depth)?, x.args());
        let lifted = if args.iter().all(|arg| arg.width() == 1) {
            let args = args.iter().map(|arg| self.condition(*arg, depth));
            x.with_args(&args.collect::<Option<Operands<_>>>()?)
        } else if let Some(test) = self.first_test(x)? {
            let mut branch = |truth| {
                let branch = self.given(x, (test, truth), &mut FxHashMap::default(), depth)?;
                let branch = self.normaliser.normal(branch);
                self.condition(branch, depth)
            };
            let (then, otherwise) = (branch(true)?, branch(false)?);
            self.condition(test, depth)?.select(then, otherwise)
        } else {
            x
        };
        self.lifted.insert(x.term, lifted.term);
        Some(lifted)
    }

    /// The condition of the outermost choice in the operands of `x`.
    fn first_test<'a>(&mut self, x: Bits<'a>) -> Option<Option<Bits<'a>>> {
        let (mut found, mut next) = (vec![x], 0);
        while let Some(&term) = found.get(next) {
            self.spend(0)?;
            for arg in term.args().into_iter().filter(|arg| is_entered(*arg)) {
                if let Some([test, ..]) = choice(arg) {
                    return Some(Some(test));
                } else if !found.contains(&arg) {
                    found.push(arg);
                }
            }
            next += 1;
        }
        Some(None)
    }

    /// `x`, with each choice by one condition made.
    fn given<'a>(
        &mut self,
        x: Bits<'a>,
        fact @ (test, truth): (Bits<'a>, bool),
        done: &mut FxHashMap<Term, Bits<'a>>,
        depth: u32,
    ) -> Option<Bits<'a>> {
        if let Some(done) = done.get(&x.term) {
            return Some(*done);
        }
        let depth = self.spend(depth)?;
        let mut operand =
            |x| if is_entered(x) { self.given(x, fact, done, depth) } else { Some(x) };
        let result = match choice(x).filter(|[own, ..]| *own == test) {
            Some([_, then, otherwise]) => operand(if truth { then } else { otherwise })?,
            None => {
                x.with_args(&x.args().into_iter().map(operand).collect::<Option<Operands<_>>>()?)
            }
        };
        done.insert(x.term, result);
        Some(result)
    }
}
