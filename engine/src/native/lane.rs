//! One lane of a match, as compiled code sees it.

use super::{Int, Types};
use crate::counts::Counts;
use plumb_ir::{Routine, Term, Terms};

/// Tests the guards of a rule on one lane, and gives the values that its plan left open.
pub type Compute = fn(&Types, &mut Lane<'_>) -> Option<()>;

/// The compiled part of a plan.
pub(crate) struct NativeCode {
    pub types: Types,
    pub compute: Option<Compute>,
    pub variant: usize,
    /// The variables of the plan that it reads, and that it gives, each in order.
    pub inputs: Vec<Term>,
    pub outputs: Vec<Term>,
}

pub struct Lane<'a> {
    code: &'a NativeCode,
    terms: &'a Terms,
    values: &'a mut Routine,
    counts: &'a Counts<'a>,
}

impl NativeCode {
    pub fn run(&self, terms: &Terms, values: &mut Routine, counts: &Counts<'_>) -> Option<()> {
        let Some(compute) = self.compute else { return Some(()) };
        compute(&self.types, &mut Lane { code: self, terms, values, counts })
    }
}

impl Lane<'_> {
    #[inline]
    pub fn variant(&self) -> usize {
        self.code.variant
    }

    /// What the plan said that it [reads](super::Recorder::reads).
    #[inline]
    pub fn inputs<const N: usize>(&self) -> [Int; N] {
        std::array::from_fn(|at| {
            let var = self.code.inputs[at];
            Int { word: self.values.get(var), width: self.terms.width(var) }
        })
    }

    /// See [`Input::Entry`](plumb_semantics::Input::Entry).
    pub fn entry(&self, node: usize, place: Int) -> Option<Int> {
        let entry = self.counts.entry(node, place.word.as_u64())?;
        Some(Int::new(entry.cast_unsigned().into(), place.width))
    }

    /// Gives what the plan left [open](super::Recorder::open).
    #[inline]
    pub fn give(&mut self, values: &[Int]) -> Option<()> {
        for (var, value) in self.code.outputs.iter().zip(values) {
            self.values.set(*var, value.width, value.word);
        }
        Some(())
    }
}
