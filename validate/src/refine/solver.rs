//! Hands goals to the prover.

use crate::validator::Validator;
use plumb_ir::{Prim, Term, Terms, Values};
use plumb_semantics::Setting;
use plumb_verify::Effort;
use rustc_hash::FxHashSet;

/// How often a goal may repeat a conjunct before it is flattened.
const MAX_REPEATS: usize = 8;

/// The prover, on the goals of one pair.
#[derive(Clone, Copy)]
pub(super) struct Solver<'a> {
    pub validator: &'a Validator,
    pub setting: &'a Setting,
    pub label: &'a str,
    /// For a goal that is one step of a proof.
    pub step_effort: Effort,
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
        Ok(self.solve_above(terms, goal, is_leaf, self.step_effort)?.is_none())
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
        let goal = unshared(&mut query, copies[&goal]);
        let words = self.validator.solve(&query, goal, effort, self.label)?;
        Ok(words.map(|words| unknowns.into_iter().zip(words).collect()))
    }
}

/// `goal`, with each of its conjuncts once. Z3 takes an assertion apart as a tree, before its budget counts, and
/// as a tree the poison of a chain doubles with each value that is used twice.
fn unshared(terms: &mut Terms, goal: Term) -> Term {
    let (mut pending, mut seen) = (vec![(goal, true)], FxHashSet::default());
    let (mut conjuncts, mut repeats) = (Vec::new(), 0);
    while let Some((term, is_true)) = pending.pop() {
        let args = terms.args(term).iter();
        match (terms.prim(term), is_true) {
            _ if !seen.insert((term, is_true)) => repeats += 1,
            (Some(Prim::Not), _) => pending.extend(args.map(|arg| (*arg, !is_true))),
            (Some(Prim::And), true) | (Some(Prim::Or), false) => {
                pending.extend(args.map(|arg| (*arg, is_true)));
            }
            _ => conjuncts.push((term, is_true)),
        }
    }
    if repeats <= MAX_REPEATS {
        return goal;
    }
    let always = terms.bool(true);
    conjuncts.into_iter().fold(always, |all, (term, is_true)| match is_true {
        true => terms.and(all, term),
        false => terms.and_not(all, term),
    })
}
