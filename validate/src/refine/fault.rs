//! The ways in which the new side could fail to refine the old.

use crate::execute::Run;
use crate::graph::{self, Components};
use plumb_ir::{FloatPrim, Prim, Term, Terms};
use plumb_semantics::Lane;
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
            let ([differs, is_poison], is_value) =
                (lane_faults(terms, *old, *lane), terms.not(lane.poison));
            let term = graph::all(terms, [differs, is_value, new.path]);
            values.push(Fault { difference: Difference::Value, term, index, leaf });
            let is_covered = graph::prim_of(terms, old.poison) == Some(Prim::Or)
                && graph::operands(terms, old.poison).contains(&lane.poison);
            let term = if is_covered { terms.bool(false) } else { terms.and(is_poison, new.path) };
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

/// The two ways for `new` not to refine `old`: it has other bits, or it is poison, where `old` is not poison.
pub(super) fn lane_faults(terms: &mut Terms, old: Lane, new: Lane) -> [Term; 2] {
    let (same, matters) = (same_bits(terms, old.bits, new.bits), terms.not(old.poison));
    [terms.not(same), new.poison].map(|fault| terms.and(matters, fault))
}

/// That `source` has the bits of `target`. Where `target` is what was chosen, this asks the simpler
/// question of whether the op allows it.
fn same_bits(terms: &mut Terms, source: Term, target: Term) -> Term {
    let parts = graph::operands(terms, source).to_vec();
    match graph::prim_of(terms, source) {
        Some(Prim::Ite) if source != target && parts[1] == target => {
            let otherwise = same_bits(terms, parts[2], target);
            terms.or(parts[0], otherwise)
        }
        Some(any_nan @ Prim::Float(FloatPrim::AnyNan, kind)) if parts[1] == target => {
            let is_wrapped = graph::prim_of(terms, target) == Some(any_nan);
            let values =
                [parts[0], if is_wrapped { graph::operands(terms, target)[0] } else { target }];
            let nans = values.map(|it| terms.apply(Prim::Float(FloatPrim::IsNan, kind), &[it]));
            let (equal, both) = (terms.eq(values[0], values[1]), terms.and(nans[0], nans[1]));
            terms.or(equal, both)
        }
        _ => terms.eq(source, target),
    }
}
