//! Decides whether one side refines the other.
//!
//! For all inputs and all choices of the new side, *some* choices of the old side must match. A proof
//! names those choices as terms: a witness. Where values defeat every witness so far, the prover is asked
//! for any choices that match them. If there are none, that is a counterexample; otherwise they give the
//! next witness.

mod buffers;
mod check;
mod components;
mod cuts;
mod explain;
mod fault;
mod follow;
mod inexact;
mod invariants;
mod licence;
mod links;
mod padding;
mod pairing;
mod reals;
mod replacement;
mod rounding;
mod samples;
mod simulate;
mod solver;
mod strategy;
mod witness;

pub(crate) use check::{Pair, PlacedVerdict};
pub(crate) use strategy::check;

use crate::execute::{Run, Side, Stop, StopKind};
use check::{Check, execute, shared_choice};
use cuts::Cuts;
use fault::{Attempt, MAX_UNDECIDED_FAULTS, faults, open_faults};
use follow::Follower;
use pairing::Pairing;
use plumb_ir::{FloatPrim, Prim, Term, Text};
use plumb_verify::Effort;
use plumb_verify::report::{Difference, Verdict};
use reals::Reals;
use rustc_hash::FxHashMap;
use solver::Solution;

/// How many witnesses are tried for one fault.
const MAX_WITNESSES: usize = 24;

/// How many terms, over all its faults, the search for a counterexample takes on before any goes to Z3.
const MAX_SEARCHED_TERMS: usize = 1 << 19;

impl<'a: 'p, 'p> Check<'a, 'p> {
    /// The old side, choosing as the new one does. With `cuts`, the values in between are paired too. If it
    /// `may_rewrite`, it uses its licences as well, and says whether it did.
    fn follow(
        &mut self,
        cuts: Option<&mut Cuts<'p>>,
        may_rewrite: bool,
    ) -> Result<(Run<'a>, bool), Stop> {
        let (before, after) = (&self.before, &self.after);
        let pairing = cuts.map(|cuts| Pairing::new(cuts, &self.workspace, before, after));
        let terms = &mut self.workspace.terms;
        let mut follower = Follower::new(terms, before, after, pairing);
        if may_rewrite {
            follower.reals = Reals::new(self.solver, terms, before, after);
        }
        let runs = [Some(after), Some(before)];
        let run = execute(self.validator, self.pair, &mut self.workspace, runs, &mut follower)?;
        Ok((run, follower.reals.is_some_and(|reals| reals.has_rewritten())))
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

    fn verdict(&mut self, mut effort: Effort) -> Result<PlacedVerdict, Stop> {
        let (plain, _) = self.follow(None, false)?;
        let found = faults(self.solver, &mut self.workspace.terms, &plain, &self.after);
        if open_faults(&self.workspace.terms, &found).is_empty() && self.shares_alike(&plain) {
            return Ok(self.given_equal_values(&plain, &FxHashMap::default()));
        }
        let (mut first, mut open, mut cuts, is_rewritten) = self.paired(true)?;
        if !is_rewritten {
            let failure = self.settle_all(&mut first, open, effort)?;
            return Ok(
                failure.unwrap_or_else(|| self.given_equal_values(&first.run, &cuts.holders))
            );
        }

        // Only a proof carries over from the rewritten side. A counterexample must be one to the original.
        let unlicensed = self.unproved(&mut first, open, effort);
        let licensed =
            unlicensed.is_empty().then(|| self.given_equal_values(&first.run, &cuts.holders));
        let is_licensed = licensed.as_ref().is_some_and(|it| it.0 == Verdict::Proved);
        if is_licensed {
            if self.is_seen_to_differ(plain) {
                return Ok(PlacedVerdict(Verdict::Licensed, None));
            }
            // It may be exact as well, but that is worth no long search.
            effort = effort.min(Effort::Quick);
        }
        (first, open, cuts, _) = self.paired(false)?;
        let (unlicensed, rest) = open.into_iter().partition(|fault| unlicensed.contains(fault));
        if let Some(failure) = self.settle_all(&mut first, unlicensed, effort)? {
            return Ok(failure);
        }
        let failure = self.settle_all(&mut first, rest, effort)?;
        let exact = failure.unwrap_or_else(|| self.given_equal_values(&first.run, &cuts.holders));
        Ok(match licensed {
            _ if exact.0 == Verdict::Proved => exact,
            _ if is_licensed => PlacedVerdict(Verdict::Licensed, None),
            licensed => licensed.unwrap_or(exact),
        })
    }

    /// The old side with its values paired, the faults that this leaves open, and whether it was rewritten.
    fn paired(
        &mut self,
        may_rewrite: bool,
    ) -> Result<(Attempt<'a>, Vec<usize>, Cuts<'p>, bool), Stop> {
        let mut cuts = Cuts::new(self.solver);
        let (run, is_rewritten) = self.follow(Some(&mut cuts), may_rewrite)?;
        if !self.shares_alike(&run) {
            return Err(shared_choice());
        }
        let terms = &mut self.workspace.terms;
        let first = Attempt::new(self.solver, terms, run, &self.after);
        let mut open = open_faults(terms, &first.faults);
        cuts.discharge(terms, &mut open, &first.faults, &first.run);
        Ok((first, open, cuts, is_rewritten))
    }

    /// Those of `open` that are not shown impossible under the choices of `attempt`.
    fn unproved(
        &mut self,
        attempt: &mut Attempt<'a>,
        mut open: Vec<usize>,
        most: Effort,
    ) -> Vec<usize> {
        let terms = &mut self.workspace.terms;
        for effort in [most.min(Effort::Quick), most] {
            let (mut is_possible, mut undecided) = (false, 0);
            open.retain(|fault| {
                if undecided == MAX_UNDECIDED_FAULTS {
                    return true;
                }
                let goal = attempt.goal(terms, *fault);
                let effort = if is_possible { Effort::Glance } else { effort };
                let found = self.solver.solve(terms, goal, effort);
                is_possible |= matches!(found, Ok(Some(_)));
                undecided += usize::from(found.is_err());
                found != Ok(None)
            });
            if is_possible {
                break;
            }
        }
        open
    }

    /// Whether a search finds the new side to differ from `run`, in more than the sign of a zero or a NaN.
    fn is_seen_to_differ(&mut self, run: Run<'a>) -> bool {
        let (terms, layout) = (&mut self.workspace.terms, self.workspace.layout);
        let mut attempt = Attempt::new(self.solver, terms, run, &self.after);
        open_faults(terms, &attempt.faults).into_iter().any(|at| {
            let (mut goal, fault) = (attempt.goal(terms, at), attempt.faults[at]);
            if fault.difference == Difference::Value
                && let Some(kind) = fault.elem(&self.after, layout).float()
                && kind.has_arithmetic()
            {
                let [old, new] = [&attempt.run, &self.after].map(|run| fault.lane(run).bits);
                let less = Prim::Float(FloatPrim::Lt, kind);
                goal = terms.build([goal, old, new], |[goal, old, new]| {
                    goal & (old.with(less, new) | new.with(less, old))
                });
            }
            self.validator.prover().is_seen_to_hold(terms, goal)
        })
    }

    /// The verdict, unless each of `open` is impossible.
    fn settle_all(
        &mut self,
        first: &mut Attempt<'a>,
        mut open: Vec<usize>,
        most: Effort,
    ) -> Result<Option<PlacedVerdict>, Stop> {
        // A cheap counterexample to one fault must not wait for a dear proof of another.
        let efforts = match most {
            Effort::Full => &[Effort::Search, Effort::Quick, Effort::Full][..],
            _ => std::slice::from_ref(&most),
        };
        let (mut undecided, mut doubted, doubts) = (None, None, self.doubts(first));
        let terms = &mut self.workspace.terms;
        let (always, is_doubted) =
            (terms.bool(true), terms.any_of(doubts.iter().map(|(it, _)| *it)));
        let is_real = terms.not(is_doubted);
        for (round, effort) in efforts.iter().enumerate() {
            let is_last = round + 1 == efforts.len();
            if open.len() == 1 && !is_last {
                continue;
            }
            let is_search = *effort == Effort::Search;
            let mut allowance = if is_search { MAX_SEARCHED_TERMS } else { MAX_UNDECIDED_FAULTS };
            for fault in std::mem::take(&mut open) {
                if allowance == 0 {
                    open.push(fault);
                    continue;
                }
                // Once there is no proof to be had, only a counterexample is still looked for.
                let brief = (*effort).min(Effort::Quick);
                let (condition, effort) =
                    if doubted.is_some() { (is_real, brief) } else { (always, *effort) };
                let mut found = self.settle(first, fault, condition, effort);
                let terms = &self.workspace.terms;
                if let Ok(Some(values)) = &found
                    && terms.holds(is_doubted, values)
                {
                    let held = terms.values_under(&[is_doubted], values);
                    let holds = |it: &Term| {
                        held.get(it).map_or_else(|| terms.holds(*it, values), |word| *word != 0)
                    };
                    doubted = doubts.iter().find(|(it, _)| holds(it)).map(|(_, why)| why.clone());
                    found = self.settle(first, fault, is_real, brief);
                }
                if found.is_err() {
                    let size =
                        || self.workspace.terms.walk(&[first.faults[fault].term], |_| false).len();
                    allowance = allowance.saturating_sub(if is_search { size() } else { 1 });
                }
                match found {
                    Ok(None) => {}
                    Ok(Some(values)) => return Ok(Some(self.refute(first, fault, &values))),
                    Err(_) if !is_last => open.push(fault),
                    Err(reason) => {
                        let verdict = Verdict::Undecided(reason);
                        undecided.get_or_insert(self.at_fault(verdict, first.faults[fault]));
                        if round > 0 || doubted.is_some() {
                            break;
                        }
                    }
                }
            }
        }
        self.is_settled = undecided.is_none();
        // That the sides agree up to a bound is said only if it was shown.
        match doubted {
            Some(doubt) if undecided.is_none() || doubt.kind != StopKind::Bounded => Err(doubt),
            _ => Ok(undecided),
        }
    }

    /// Each condition under which a difference is no refutation, and why.
    fn doubts(&mut self, first: &Attempt) -> Vec<(Term, Stop)> {
        let mut doubts = [&first.run.doubts[..], &self.after.doubts, &self.before.doubts].concat();
        doubts.sort_by_key(|(_, why)| !why.message.ends_with("in its place"));
        let why = "the sides differ, but only at sizes or addresses that are too large to run";
        doubts.extend(self.workspace.too_large.iter().map(|it| (*it, Stop::undecided(why))));
        let why = "the sides differ only if what is not initialized is poison";
        doubts.extend(self.workspace.uninitialized.iter().map(|it| (*it, Stop::undecided(why))));
        doubts
    }

    /// The verdict once no fault is left. `run` follows the new side, as `holders` says.
    fn given_equal_values(&mut self, run: &Run, holders: &FxHashMap<Term, Term>) -> PlacedVerdict {
        if let Some(stop) = self.after.added_liberty(run) {
            return stop.clone().into();
        }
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

    /// Looks for values on which `fault` and `condition` hold, and nothing that the old side allows excuses the new.
    fn settle(
        &mut self,
        first: &mut Attempt<'a>,
        fault: usize,
        condition: Term,
        effort: Effort,
    ) -> Solution {
        let goal = first.goal(&mut self.workspace.terms, fault);
        let goal = self.workspace.terms.and(goal, condition);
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
        let sizes = Vec::from_iter(sizes.filter(|size| terms.is_var(size.bits)));
        let ones: Vec<_> = sizes
            .into_iter()
            .map(|size| (size.bits, terms.constant(terms.width(size.bits), 1u8)))
            .collect();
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
