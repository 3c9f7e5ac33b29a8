//! The ways in which the new side could fail to refine the old.

use crate::execute::Run;
use crate::graph::{self, Components};
use crate::template::same_bits;
use plumb_ir::{Prim, Term, Terms};
use plumb_verify::report::Difference;
use rustc_hash::{FxHashMap, FxHashSet};

/// One way for the new side to be wrong, provided that the old is not undefined.
#[derive(Clone, Copy)]
pub(super) struct Fault {
    pub difference: Difference,
    pub term: Term,
    /// The observed value and its leaf; for undefined behaviour, the entry of [`Run::ubs`].
    pub index: usize,
    pub leaf: usize,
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
    pub fn new(terms: &mut Terms, run: Run<'a>, target: &Run) -> Attempt<'a> {
        let faults = faults(terms, &run, target);
        let ubs = run.ubs.iter().map(|(ub, _)| *ub);
        let mut roots: Vec<_> = ubs.clone().collect();
        if !roots.is_empty() {
            roots.extend(faults.iter().map(|fault| fault.term));
        }
        let mut components = Components::of(terms, &roots, |term| graph::is_variable(terms, term));
        let (mut premises, mut premise_of) = (Vec::new(), FxHashMap::default());
        for ub in ubs {
            let at = *premise_of.entry(components.find(ub)).or_insert(premises.len());
            premises.resize(premises.len().max(at + 1), terms.bool(true));
            let is_defined = terms.not(ub);
            premises[at] = terms.and(premises[at], is_defined);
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
pub(super) fn faults(terms: &mut Terms, source: &Run, target: &Run) -> Vec<Fault> {
    let (mut values, mut poisons) = (Vec::new(), Vec::new());
    for (index, (old, new)) in source.observed.iter().zip(&target.observed).enumerate() {
        let lanes = old.symbolic.lanes.iter().zip(new.symbolic.lanes.iter());
        for (leaf, (old, lane)) in lanes.enumerate() {
            let same = same_bits(terms, old.bits, lane.bits);
            let [matters, is_value, differs] =
                [old.poison, lane.poison, same].map(|it| terms.not(it));
            let term = graph::all(terms, [differs, matters, is_value, new.path]);
            values.push(Fault { difference: Difference::Value, term, index, leaf });
            let is_covered = graph::prim_of(terms, old.poison) == Some(Prim::Or)
                && graph::operands(terms, old.poison).contains(&lane.poison);
            let matters = if is_covered { terms.bool(false) } else { matters };
            let term = graph::all(terms, [lane.poison, matters, new.path]);
            poisons.push(Fault { difference: Difference::Poison, term, index, leaf });
        }
    }
    let shared: FxHashSet<Term> = source.ubs.iter().map(|(ub, _)| *ub).collect();
    let ubs = target.ubs.iter().enumerate().map(|(index, (ub, _))| {
        let term = if shared.contains(ub) { terms.bool(false) } else { *ub };
        Fault { difference: Difference::Ub, term, index, leaf: 0 }
    });
    values.into_iter().chain(poisons).chain(ubs).collect()
}

pub(super) fn open_faults(terms: &Terms, faults: &[Fault]) -> Vec<usize> {
    (0..faults.len()).filter(|at| terms.as_bool(faults[*at].term) != Some(false)).collect()
}
