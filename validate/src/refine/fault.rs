//! A [`Violation`] of two runs, taken apart into a goal for each lane and each undefined op.

use super::components::Components;
use super::solver::Solver;
use crate::execute::{Layout, Run};
use plumb_ir::{FloatPrim, Prim, Scalar, Term, Terms};
use plumb_semantics::{Lane, Violation, where_defined};
use plumb_verify::report::Difference;
use rustc_hash::{FxHashMap, FxHashSet};

/// After this many faults that the prover cannot decide, the rest do not get that effort. A long function has
/// thousands, each of which could take as long as a query may.
pub(super) const MAX_UNDECIDED_FAULTS: usize = 8;

/// One way for the new side to be wrong, provided that the old is not undefined.
#[derive(Clone, Copy)]
pub(super) struct Fault {
    pub difference: Difference,
    pub term: Term,
    /// The observed value and its leaf; for undefined behaviour, the entry of [`Run::ubs`].
    pub index: usize,
    pub leaf: usize,
}

impl Fault {
    /// The lane of `run` that differs. There is none for undefined behaviour.
    pub fn lane(self, run: &Run) -> Lane {
        run.observed[self.index].symbolic.lanes[self.leaf]
    }

    pub fn elem(self, run: &Run, layout: Layout) -> Scalar {
        layout.leaves(run.observed[self.index].symbolic.ty).unwrap_or_default()[self.leaf]
    }
}

/// The old side under one witness.
pub(super) struct Attempt<'a> {
    pub run: Run<'a>,
    pub faults: Vec<Fault>,
    pub components: Components,
    /// That the run is not undefined, in parts that share no variable.
    pub premises: Vec<Term>,
    pub premise_of: FxHashMap<Option<Term>, usize>,
}

impl<'a> Attempt<'a> {
    pub fn new(solver: Solver, terms: &mut Terms, run: Run<'a>, after: &Run) -> Attempt<'a> {
        let faults = faults(solver, terms, &run, after);
        let mut roots: Vec<_> = run.ub_terms().collect();
        if !roots.is_empty() {
            roots.extend(faults.iter().map(|fault| fault.term));
        }
        let mut components = Components::of(terms, &roots, |term| terms.is_var(term));
        let (mut premises, mut premise_of) = (Vec::new(), FxHashMap::default());
        for ub in run.ub_terms() {
            let at = *premise_of.entry(components.find(ub)).or_insert(premises.len());
            premises.resize(premises.len().max(at + 1), terms.bool(true));
            premises[at] = where_defined(terms, premises[at], ub);
        }
        Attempt { run, faults, components, premises, premise_of }
    }

    /// A fault, with the premise that shares variables with it.
    pub fn goal(&mut self, terms: &mut Terms, fault: usize) -> Term {
        let term = self.faults[fault].term;
        let premise = self.premise_of.get(&self.components.find(term));
        premise.map_or(term, |at| terms.and(term, self.premises[*at]))
    }
}

/// Values come first, since those counterexamples can be run.
pub(super) fn faults(solver: Solver, terms: &mut Terms, before: &Run, after: &Run) -> Vec<Fault> {
    let (mut values, mut poisons) = (Vec::new(), Vec::new());
    for (index, (old, new)) in before.observed.iter().zip(&after.observed).enumerate() {
        let lanes = old.symbolic.lanes.iter().zip(new.symbolic.lanes.iter());
        for (leaf, (old, lane)) in lanes.enumerate() {
            let Violation { value, poison, .. } = violation(terms, *old, *lane);
            let differs = terms.and_not(value, lane.poison);
            let term = terms.and(differs, new.path);
            values.push(Fault { difference: Difference::Value, term, index, leaf });
            // Where the old poison is the new one or another, one small query serves every such lane.
            let parts = terms.args(old.poison);
            let is_covered = terms.prim(old.poison) == Some(Prim::Or)
                && parts.contains(&lane.poison)
                && solver.is_impossible(terms, poison, |term| parts.contains(&term)) == Ok(true);
            let term = if is_covered { terms.bool(false) } else { terms.and(poison, new.path) };
            poisons.push(Fault { difference: Difference::Poison, term, index, leaf });
        }
    }
    let shared: FxHashSet<Term> = before.ub_terms().collect();
    let ubs = after.ub_terms().enumerate().map(|(index, ub)| {
        let term = if shared.contains(&ub) { terms.bool(false) } else { ub };
        Fault { difference: Difference::Ub, term, index, leaf: 0 }
    });
    values.into_iter().chain(poisons).chain(ubs).collect()
}

pub(super) fn open_faults(terms: &Terms, faults: &[Fault]) -> Vec<usize> {
    (0..faults.len()).filter(|at| terms.as_bool(faults[*at].term) != Some(false)).collect()
}

/// How `new` fails to refine `old`, whose op has made its choices.
pub(super) fn violation(terms: &mut Terms, old: Lane, new: Lane) -> Violation {
    let is_allowed = same_bits(terms, old.bits, new.bits);
    Violation::of_lane(terms, old.poison, new, is_allowed)
}

/// That `old` has the bits of `new`. Where `new` is what was chosen, this asks the simpler
/// question of whether the op allows it.
fn same_bits(terms: &mut Terms, old: Term, new: Term) -> Term {
    let parts = terms.args(old).to_vec();
    match terms.prim(old) {
        Some(Prim::Ite) if old != new && parts[1] == new => {
            let otherwise = same_bits(terms, parts[2], new);
            terms.or(parts[0], otherwise)
        }
        Some(any_nan @ Prim::Float(FloatPrim::AnyNan, kind)) if parts[1] == new => {
            let is_wrapped = terms.prim(new) == Some(any_nan);
            let values = [parts[0], if is_wrapped { terms.args(new)[0] } else { new }];
            let nans = values.map(|it| terms.apply(Prim::Float(FloatPrim::IsNan, kind), &[it]));
            let (equal, both) = (terms.eq(values[0], values[1]), terms.and(nans[0], nans[1]));
            terms.or(equal, both)
        }
        _ => terms.eq(old, new),
    }
}
