//! Decides whether one side refines the other.
//!
//! For all inputs and all choices of the new side, *some* choices of the old side must match. A proof
//! names those choices as terms: a witness. Where values defeat every witness so far, the prover is asked
//! for any choices that match them. If there are none, that is a counterexample; otherwise they give the
//! next witness.

mod check;
mod components;
mod cuts;
mod explain;
mod fault;
mod follow;
mod inexact;
mod licence;
mod links;
mod pairing;
mod replacement;
mod simulate;
mod solver;
mod witness;

pub(crate) use check::{Pair, PlacedVerdict};

use crate::execute::{Layout, Run, Side, Stop, StopKind};
use crate::validator::Validator;
use check::{Check, execute, shared_choice};
use cuts::Cuts;
use fault::{Attempt, faults, open_faults};
use follow::Follower;
use pairing::Pairing;
use plumb_ir::{Term, Text};
use plumb_semantics::Setting;
use plumb_verify::Effort;
use plumb_verify::report::Verdict;
use rustc_hash::FxHashMap;
use solver::Solution;
use std::collections::BTreeSet;

/// How many witnesses are tried for one fault.
const MAX_WITNESSES: usize = 24;

/// The verdict in one setting, and the [`Run::features`] of each side.
pub(crate) fn check<'a>(
    validator: &'a Validator,
    pair: &dyn Pair<'a>,
    setting: &Setting,
) -> (PlacedVerdict, [BTreeSet<(String, String)>; 2]) {
    let mut stopped = Stop::unsupported("");
    for layout in Layout::ALL {
        match Check::new(validator, pair, setting, layout) {
            Ok(mut check) => {
                let features = [&check.before, &check.after].map(|run| run.features.clone());
                return (check.verdict().unwrap_or_else(Stop::into), features);
            }
            Err(stop) => stopped = stop,
        }
        if stopped.kind != StopKind::NeedsLanes {
            break;
        }
    }
    (stopped.into(), Default::default())
}

impl<'a: 'p, 'p> Check<'a, 'p> {
    /// The old side, choosing as the new one does. With `cuts`, the values in between are paired too.
    fn follow(&mut self, cuts: Option<&mut Cuts<'p>>) -> Result<Run<'a>, Stop> {
        let pairing =
            cuts.map(|cuts| Pairing::new(cuts, &self.workspace, &self.before, &self.after));
        let mut follower =
            Follower::new(&mut self.workspace.terms, &self.before, &self.after, pairing);
        execute(self.validator, self.pair, &mut self.workspace, Side::Before, &mut follower)
    }

    /// Whether `run` takes each shared choice from something that the new side shares among its lanes too.
    fn shares_alike(&self, run: &Run) -> bool {
        let terms = &self.workspace.terms;
        let spread = terms.reachable(&self.after.spread);
        let is_shared = |given: Term| {
            let value = terms.payload_aside(given);
            terms.as_const(given).is_some() || spread.binary_search(&value).is_ok()
        };
        let mut both = self.before.choices().zip(run.choices());
        both.all(|(choice, given)| self.shared.binary_search(&choice).is_err() || is_shared(given))
    }

    fn verdict(&mut self) -> Result<PlacedVerdict, Stop> {
        let run = self.follow(None)?;
        let plain = faults(self.solver, &mut self.workspace.terms, &run, &self.after);
        if open_faults(&self.workspace.terms, &plain).is_empty() && self.shares_alike(&run) {
            return Ok(self.given_equal_values(&run, &FxHashMap::default()));
        }
        let mut cuts = Cuts::new(self.solver);
        let run = self.follow(Some(&mut cuts))?;
        if !self.shares_alike(&run) {
            return Err(shared_choice());
        }
        let terms = &mut self.workspace.terms;
        let mut first = Attempt::new(self.solver, terms, run, &self.after);
        let mut open = open_faults(terms, &first.faults);
        cuts.discharge(terms, &mut open, &first.faults, &first.run);

        // A cheap counterexample to one fault must not wait for a dear proof of another.
        let efforts = match self.validator.effort {
            Effort::Full => &[Effort::Search, Effort::Quick, Effort::Full][..],
            _ => std::slice::from_ref(&self.validator.effort),
        };
        let mut undecided = None;
        for (round, effort) in efforts.iter().enumerate() {
            let is_last = round + 1 == efforts.len();
            if open.len() == 1 && !is_last {
                continue;
            }
            for fault in std::mem::take(&mut open) {
                match self.settle(&mut first, fault, *effort) {
                    Ok(None) => {}
                    Ok(Some(values)) => {
                        let doubt = self.after.doubt.clone().or(self.before.doubt.clone());
                        return doubt.map_or_else(|| Ok(self.refute(&first, fault, &values)), Err);
                    }
                    Err(_) if !is_last => open.push(fault),
                    Err(reason) => {
                        let verdict = Verdict::Undecided(reason);
                        undecided.get_or_insert(self.at_fault(verdict, first.faults[fault]));
                        if round > 0 {
                            break;
                        }
                    }
                }
            }
        }
        Ok(undecided.unwrap_or_else(|| self.given_equal_values(&first.run, &cuts.holders)))
    }

    /// The verdict once no fault is left. `run` follows the new side, as `holders` says.
    fn given_equal_values(&mut self, run: &Run, holders: &FxHashMap<Term, Term>) -> PlacedVerdict {
        let flaw = self.unfrozen_choice(run).or_else(|| self.added_licence(run, holders));
        let (reason, place) = flaw.map(|(reason, origin)| (reason, (Side::After, origin))).unzip();
        PlacedVerdict(reason.map_or(Verdict::Proved, Verdict::Undecided), place)
    }

    /// A lane of the new side that may differ at each use, where the old side chooses once.
    fn unfrozen_choice(&mut self, run: &Run) -> Option<(String, Text)> {
        let (terms, undefs) = (&self.workspace.terms, &mut self.after.undefs);
        if undefs.is_empty() {
            return None;
        }
        let given: FxHashMap<_, _> = self.before.choices().zip(run.choices()).collect();
        let mut is_undef = |term: Term| !undefs.under(terms, &[term]).is_empty();
        for (at, new) in self.after.observed.iter().enumerate() {
            for (leaf, lane) in new.symbolic.lanes.iter().enumerate() {
                if !is_undef(lane.bits) {
                    continue;
                }
                let [free, old] =
                    [&self.before, run].map(|it| it.observed[at].symbolic.lanes[leaf].bits);
                let mut choices = terms.reachable(&[free]);
                choices
                    .retain(|term| given.contains_key(term) && !self.before.undefs.contains(*term));
                if choices.iter().any(|choice| old != lane.bits || is_undef(given[choice])) {
                    let reason = "is computed from undef, and may differ at each use where the \
                        original makes one choice";
                    return Some((format!("{} {reason}", new.what), new.origin));
                }
            }
        }
        None
    }

    /// Looks for values on which `fault` holds, and nothing that the old side allows excuses the new.
    fn settle(&mut self, first: &mut Attempt<'a>, fault: usize, effort: Effort) -> Solution {
        let goal = first.goal(&mut self.workspace.terms, fault);
        let found = self.search(first, fault, goal, &[], effort);
        let licence = (found != Ok(None)).then(|| self.licence(first, fault)).flatten();
        let Some((unexplained, reason)) = licence else { return found };
        let terms = &mut self.workspace.terms;
        if matches!(&found, Ok(Some(values)) if terms.holds(unexplained, values)) {
            return found;
        }
        let goal = terms.and(goal, unexplained);
        // Such values are easy to meet by chance, and their absence is dear to prove and settles nothing.
        let sizes = self.workspace.inputs.iter().flat_map(|(_, input)| &input.sizes);
        let ones: Vec<_> =
            sizes.map(|size| (size.bits, terms.constant(terms.width(size.bits), 1u8))).collect();
        match self.search(first, fault, goal, &ones, Effort::Search) {
            Ok(Some(values)) => Ok(Some(values)),
            _ => Err(found.err().filter(|it| it != inexact::UNINTERPRETED).unwrap_or(reason)),
        }
    }

    /// Solves `goal`, which implies `fault`, with values that no choice of the old side excuses. The
    /// variables in `fixed` have the constants beside them.
    fn search(
        &mut self,
        first: &Attempt<'a>,
        fault: usize,
        mut goal: Term,
        fixed: &[(Term, Term)],
        effort: Effort,
    ) -> Solution {
        for _ in 0..MAX_WITNESSES {
            if !fixed.is_empty() {
                goal = self.workspace.terms.substitute(goal, fixed);
            }
            let Some(mut values) = self.solve_for_real(first, fault, goal, effort)? else {
                return Ok(None);
            };
            let word = |constant: &Term| self.workspace.terms.as_const(*constant);
            values.extend(fixed.iter().filter_map(|(variable, it)| Some((*variable, word(it)?))));
            // The premises that the goal leaves out are solved apart.
            let (terms, mut is_stale) = (&mut self.workspace.terms, false);
            for premise in &first.premises {
                if terms.holds(*premise, &values) {
                    continue;
                }
                match self.solver.solve(terms, *premise, effort)? {
                    None => return Ok(None),
                    Some(more) if more.keys().any(|variable| values.contains_key(variable)) => {
                        (goal, is_stale) = (terms.and(goal, *premise), true);
                    }
                    Some(more) => values.extend(more),
                }
            }
            if is_stale {
                continue;
            }
            match self.excuse(first, fault, &values, effort)? {
                None => return Ok(Some(values)),
                // The next witness may choose differently in each lane.
                Some(_) if !self.shared.is_empty() => return Err(shared_choice().message),
                Some(defeated) => goal = self.workspace.terms.and(goal, defeated),
            }
        }
        Err(format!(
            "every difference found is one that the original is free to make, but {MAX_WITNESSES} \
             ways to choose did not cover them all"
        ))
    }
}
