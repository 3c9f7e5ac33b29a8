//! Hands goals to the prover.

use crate::graph::{Extract, Values};
use crate::validator::Validator;
use plumb_ir::{Term, Terms};
use plumb_semantics::Setting;
use plumb_verify::{Answer, Effort};

/// The prover, on the goals of one pair.
#[derive(Clone, Copy)]
pub(super) struct Solver<'a> {
    pub validator: &'a Validator,
    pub setting: &'a Setting,
    pub label: &'a str,
}

/// Values that make a goal true, `None` if there are none, or why that is not known.
pub(super) type Solution = Result<Option<Values>, String>;

impl Solver<'_> {
    pub fn solve(self, terms: &Terms, goal: Term, effort: Effort) -> Solution {
        self.solve_extract(&Extract::of(terms, goal, |_| false), effort)
    }

    pub fn solve_extract(self, extract: &Extract, effort: Effort) -> Solution {
        match self.validator.prover.decide(&extract.terms, extract.goal, effort, &self.label) {
            Answer::Impossible(_) => Ok(None),
            Answer::Possible(model) => {
                Ok(Some(extract.origins.iter().copied().zip(model.0).collect()))
            }
            Answer::Undecided(reason) => Err(reason.to_string()),
        }
    }
}
