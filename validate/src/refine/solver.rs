//! Hands goals to the prover.

use crate::validator::Validator;
use plumb_ir::{Term, Terms, Values};
use plumb_semantics::Setting;
use plumb_verify::Effort;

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
        self.solve_above(terms, goal, |_| false, effort)
    }

    /// Whether `goal` is false whatever the values of its leaves.
    pub fn is_impossible(
        self,
        terms: &Terms,
        goal: Term,
        is_leaf: impl Fn(Term) -> bool,
    ) -> Result<bool, String> {
        Ok(self.solve_above(terms, goal, is_leaf, Effort::Quick)?.is_none())
    }

    /// Solves a copy of `goal` that has a variable in the place of each leaf. Goals that differ only in their
    /// variables have equal copies, so the prover answers them once.
    fn solve_above(
        self,
        terms: &Terms,
        goal: Term,
        is_leaf: impl Fn(Term) -> bool,
        effort: Effort,
    ) -> Solution {
        let (mut query, mut unknowns) = (Terms::default(), Vec::new());
        let copies = query.copy(terms, &terms.walk(&[goal], &is_leaf), |query, term, _| {
            let is_unknown = terms.is_var(term) || terms.prim(term).is_some() && is_leaf(term);
            is_unknown.then(|| {
                unknowns.push(term);
                query.var(terms.width(term))
            })
        });
        let words = self.validator.solve(&query, copies[&goal], effort, self.label)?;
        Ok(words.map(|words| unknowns.into_iter().zip(words).collect()))
    }
}
