//! Proofs that look only a few ops back.
//!
//! A cut is a term on which the two sides have been shown to agree. A goal that is impossible with free
//! variables in the place of its cuts is impossible, and is much smaller.

use super::fault::{Fault, MAX_UNDECIDED_FAULTS};
use super::solver::Solver;
use crate::execute::Run;
use plumb_ir::{Term, Terms};
use plumb_semantics::where_defined;
use plumb_verify::report::Difference;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;

/// Through how many layers of cuts a proof may look.
const MAX_DEPTH: usize = 4;
const MAX_DISTANT_DEPTH: usize = 12;

/// The most terms that such a proof may have, and that are searched for the values which an op's undefined
/// behaviour is about.
const MAX_TERMS: usize = 1 << 14;
const MAX_UB_TERMS: usize = 1 << 10;

/// After this many lemmas that the prover cannot decide, in a row or in all, no more are tried.
const MAX_UNDECIDED: usize = 3;
const MAX_UNDECIDED_IN_ALL: usize = 12;

/// The terms under `root` as far as its leaves, unless they are more than `limit`.
fn cone(
    terms: &Terms,
    root: Term,
    limit: usize,
    is_leaf: impl Fn(Term) -> bool,
) -> Option<Vec<Term>> {
    let count = Cell::new(0);
    let cone = terms.walk(&[root], |term| count.replace(count.get() + 1) > limit || is_leaf(term));
    (count.get() <= limit).then_some(cone)
}

pub(super) struct Cuts<'p> {
    pub solver: Solver<'p>,
    terms: FxHashSet<Term>,
    /// The ways for the new side to be undefined that are known to be ways for the old.
    pub excused: FxHashSet<Term>,
    /// For the bits of each lane of the old side that has a link, those of the lane that holds it.
    pub holders: FxHashMap<Term, Term>,
    /// For the bits of some containers, conditions that have been proved impossible.
    excluded: FxHashMap<Term, Vec<Term>>,
    undecided: usize,
    undecided_in_all: usize,
}

impl<'p> Cuts<'p> {
    pub fn new(solver: Solver<'p>) -> Cuts<'p> {
        let (terms, excused, holders, excluded) = Default::default();
        Cuts { solver, terms, excused, holders, excluded, undecided: 0, undecided_in_all: 0 }
    }

    pub fn add(&mut self, terms: &Terms, cuts: &[Term]) {
        for &cut in cuts {
            let cut = terms.payload_aside(cut);
            self.terms.extend(terms.prim(cut).map(|_| cut));
        }
    }

    /// Lets any proof that meets `term` rely on `condition` being false, as it has been proved to be.
    pub fn exclude(&mut self, term: Term, condition: Term) {
        self.excluded.entry(term).or_default().push(condition);
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn is_worth_trying(&self) -> bool {
        self.undecided < MAX_UNDECIDED && self.undecided_in_all < MAX_UNDECIDED_IN_ALL
    }

    /// Notes whether a lemma was proved; `None` if the prover could not tell.
    pub fn note(&mut self, answer: Option<bool>) {
        match answer {
            Some(true) => self.undecided = 0,
            Some(false) => {}
            None => {
                self.undecided += 1;
                self.undecided_in_all += 1;
            }
        }
    }

    /// Whether a goal that would make a new cut is impossible.
    pub fn is_lemma(&mut self, terms: &mut Terms, goal: Term) -> bool {
        self.is_lemma_within(terms, goal, MAX_DEPTH)
    }

    /// The same for a goal that is true unless the pass is wrong, and so is worth a longer look.
    pub fn is_distant_lemma(&mut self, terms: &mut Terms, goal: Term) -> bool {
        self.is_lemma_within(terms, goal, MAX_DISTANT_DEPTH)
    }

    fn is_lemma_within(&mut self, terms: &mut Terms, goal: Term, depth: usize) -> bool {
        if terms.as_bool(goal).is_some() || !self.is_worth_trying() {
            return terms.as_bool(goal) == Some(false);
        }
        let answer = self.is_impossible(terms, goal, depth, true);
        self.note(answer);
        answer == Some(true)
    }

    /// Takes out of `open` the faults that are impossible for local reasons.
    pub fn discharge(&self, terms: &mut Terms, open: &mut Vec<usize>, faults: &[Fault], run: &Run) {
        open.retain(|at| {
            faults[*at].difference != Difference::Ub || !self.excused.contains(&faults[*at].term)
        });
        if self.is_empty() || open.is_empty() {
            return;
        }
        let leaves = |terms: &Terms, root: Term| -> Vec<Term> {
            let is_cut = |term: Term| term != root && self.terms.contains(&term);
            let parts = cone(terms, root, MAX_UB_TERMS, is_cut).into_iter().flatten();
            let is_leaf = |term: &Term| is_cut(*term) || terms.is_var(*term);
            parts.filter(is_leaf).collect()
        };
        let mut users = FxHashMap::<Term, Vec<Term>>::default();
        for (ub, _) in &run.ubs {
            let values = leaves(terms, *ub).into_iter().filter(|leaf| terms.width(*leaf) > 1);
            values.for_each(|leaf| users.entry(leaf).or_default().push(*ub));
        }
        let mut undecided = 0;
        open.retain(|at| {
            let Fault { difference, mut term, .. } = faults[*at];
            if undecided == MAX_UNDECIDED_FAULTS {
                return true;
            }
            if difference == Difference::Ub {
                let leaves = leaves(terms, term);
                let ubs = leaves.iter().filter_map(|leaf| users.get(leaf)).flatten();
                term = ubs.fold(term, |goal, ub| where_defined(terms, goal, *ub));
            }
            let answer = self.is_impossible(terms, term, MAX_DEPTH, false);
            undecided += usize::from(answer.is_none());
            answer != Some(true)
        });
    }

    /// `None` if the prover cannot tell. A goal with no cut left is tried only if `may_be_whole`.
    fn is_impossible(
        &self,
        terms: &mut Terms,
        goal: Term,
        depth: usize,
        may_be_whole: bool,
    ) -> Option<bool> {
        let mut opened = FxHashSet::from_iter([goal]);
        for _ in 0..depth {
            let is_leaf = |term| self.terms.contains(&term) && !opened.contains(&term);
            let mut cuts = cone(terms, goal, MAX_TERMS, is_leaf)?;
            let excluded = cuts.iter().filter_map(|term| self.excluded.get(term)).flatten();
            let goal = excluded.fold(goal, |goal, condition| terms.and_not(goal, *condition));
            cuts.retain(|term| is_leaf(*term));
            let is_tried = may_be_whole || !cuts.is_empty();
            if is_tried && self.solver.is_impossible(terms, goal, is_leaf).ok()? {
                return Some(true);
            }
            if cuts.is_empty() {
                break;
            }
            opened.extend(cuts);
        }
        Some(false)
    }
}
