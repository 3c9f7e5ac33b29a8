//! Decides whether one side refines the other.
//!
//! For all inputs and all choices of the new side, *some* choices of the old side must match. A proof
//! names those choices as terms: a witness. Where values defeat every witness so far, the prover is asked
//! for any choices that match them. If there are none, that is a counterexample; otherwise they give the
//! next witness.

mod explain;
mod follow;
mod inexact;
mod licence;
mod links;
mod local;
mod simulate;
mod step;
mod sweep;
mod witness;

pub(crate) use licence::{Licences, UNDECORATED, decorated};
pub(crate) use step::{Step, Verdict};

use crate::execute::{Chooser, Code, Executor, Free, Layout, Run, Side, Stop, StopKind, Workspace};
use crate::graph::{self, Components, Extract, Values};
use crate::template::same_bits;
use crate::validator::Validator;
use follow::Follower;
use local::Cuts;
use plumb_ir::{Prim, Term, Terms, Text};
use plumb_semantics::Setting;
use plumb_verify::report::{Counterexample, Difference};
use plumb_verify::{Answer, Effort};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use sweep::Sweep;

/// How many witnesses are tried for one fault.
const MAX_WITNESSES: usize = 24;

/// Two sides that read the same inputs, and whose observed values correspond in order.
pub(crate) trait Pair<'a> {
    fn name(&self) -> &str;
    fn code(&self, side: Side) -> Code<'a>;
    fn execute(&self, executor: &mut Executor<'a, '_>) -> Result<(), Stop>;
    /// Whether a counterexample shows every value, or only those that lead to the difference.
    fn shows_all(&self) -> bool;
}

#[derive(Debug)]
pub(crate) enum Outcome {
    Proved,
    /// With the op of the new side at which the difference shows.
    Refuted(Box<Counterexample>, Text),
    Undecided(String, Text),
    Stopped(Stop),
}

/// The outcome in one setting, and the [`Run::features`] of each side.
pub(crate) fn check<'a>(
    validator: &'a Validator,
    pair: &dyn Pair<'a>,
    setting: &Setting,
) -> (Outcome, [BTreeSet<(String, String)>; 2]) {
    let mut stopped = Stop::unsupported("");
    for layout in Layout::ALL {
        match Check::new(validator, pair, setting, layout) {
            Ok(mut check) => {
                let features = [&check.free, &check.target].map(|run| run.features.clone());
                return (check.outcome().unwrap_or_else(Outcome::Stopped), features);
            }
            Err(stop) => stopped = stop,
        }
        if stopped.kind != StopKind::NeedsLanes {
            break;
        }
    }
    (Outcome::Stopped(stopped), Default::default())
}

/// One way for the new side to be wrong, provided that the old is not undefined.
#[derive(Clone, Copy)]
struct Fault {
    difference: Difference,
    term: Term,
    /// The observed value and its leaf; for undefined behaviour, the entry of [`Run::ubs`].
    index: usize,
    leaf: usize,
}

/// The old side under one witness.
struct Attempt<'a> {
    run: Run<'a>,
    faults: Vec<Fault>,
    components: Components,
    /// That the run is not undefined, in parts that share no variable.
    premises: Vec<Term>,
    premise_of: FxHashMap<Option<Term>, usize>,
}

impl<'a> Attempt<'a> {
    fn new(terms: &mut Terms, run: Run<'a>, target: &Run) -> Attempt<'a> {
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
    fn goal(&mut self, terms: &mut Terms, fault: usize) -> Term {
        let term = self.faults[fault].term;
        let premise = self.premise_of.get(&self.components.find(term));
        premise.map_or(term, |at| terms.and(term, self.premises[*at]))
    }
}

/// Values come first, since those counterexamples can be run.
fn faults(terms: &mut Terms, source: &Run, target: &Run) -> Vec<Fault> {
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

fn open_faults(terms: &Terms, faults: &[Fault]) -> Vec<usize> {
    (0..faults.len()).filter(|at| terms.as_bool(faults[*at].term) != Some(false)).collect()
}

/// The prover, on the goals of one pair.
#[derive(Clone, Copy)]
struct Oracle<'a> {
    validator: &'a Validator,
    setting: &'a Setting,
    label: &'a str,
}

/// Values that make a goal true, `None` if there are none, or why that is not known.
type Solution = Result<Option<Values>, String>;

impl Oracle<'_> {
    fn solve(self, terms: &Terms, goal: Term, effort: Effort) -> Solution {
        self.solve_extract(&Extract::of(terms, goal, |_| false), effort)
    }

    fn solve_extract(self, extract: &Extract, effort: Effort) -> Solution {
        match self.validator.prover.decide(&extract.terms, extract.goal, effort, &self.label) {
            Answer::Impossible(_) => Ok(None),
            Answer::Possible(model) => {
                Ok(Some(extract.origins.iter().copied().zip(model.0).collect()))
            }
            Answer::Undecided(reason) => Err(reason.to_string()),
        }
    }
}

fn execute<'a>(
    validator: &'a Validator,
    pair: &dyn Pair<'a>,
    workspace: &mut Workspace,
    side: Side,
    chooser: &mut dyn Chooser,
) -> Result<Run<'a>, Stop> {
    let (code, values, run) = (pair.code(side), FxHashMap::default(), Run::default());
    let (current, is_untouched) = Default::default();
    let mut executor =
        Executor { validator, side, code, workspace, chooser, values, run, current, is_untouched };
    pair.execute(&mut executor)?;
    Ok(executor.run)
}

struct Check<'a, 'p> {
    validator: &'a Validator,
    oracle: Oracle<'p>,
    pair: &'p dyn Pair<'a>,
    workspace: Workspace,
    target: Run<'a>,
    /// The old side, with every choice open.
    free: Run<'a>,
    /// The variables of those choices.
    wishes: FxHashSet<Term>,
    /// Those of them that must be the same in lanes that the layout does not tell apart, in order.
    shared: Vec<Term>,
}

fn shared_choice() -> Stop {
    Stop::new(StopKind::NeedsLanes, "one free choice is shared by lanes whose number is not fixed")
}

impl<'a: 'p, 'p> Check<'a, 'p> {
    fn new(
        validator: &'a Validator,
        pair: &'p dyn Pair<'a>,
        setting: &'p Setting,
        layout: Layout,
    ) -> Result<Self, Stop> {
        let mut workspace = Workspace::new(setting.clone(), layout);
        let free = execute(validator, pair, &mut workspace, Side::Before, &mut Free)?;
        let target = execute(validator, pair, &mut workspace, Side::After, &mut Free)?;
        let types = |run: &Run| run.observed.iter().map(|it| it.symbolic.ty).collect::<Vec<_>>();
        if types(&free) != types(&target) {
            return Err(Stop::invalid("the two sides give values of different types"));
        }
        let wishes: FxHashSet<Term> =
            free.applications.iter().flat_map(|it| &it.wishes).copied().collect();
        let mut shared = workspace.terms.reachable(&free.spread);
        shared.retain(|term| wishes.contains(term));
        if !shared.is_empty() && workspace.layout == Layout::Representative {
            return Err(shared_choice());
        }
        let oracle = Oracle { validator, setting, label: pair.name() };
        Ok(Check { validator, oracle, pair, workspace, target, free, wishes, shared })
    }

    /// The old side, choosing as the new one does. With `cuts`, the values in between are matched too.
    fn follow(&mut self, cuts: Option<&mut Cuts<'p>>) -> Result<Run<'a>, Stop> {
        let sweep = cuts.map(|cuts| Sweep::new(cuts, &self.workspace, &self.free, &self.target));
        let mut follower =
            Follower::new(&mut self.workspace.terms, &self.free, &self.target, sweep);
        execute(self.validator, self.pair, &mut self.workspace, Side::Before, &mut follower)
    }

    /// Whether `run` takes each shared choice from something that the new side shares among its lanes too.
    fn shares_alike(&self, run: &Run) -> bool {
        let terms = &self.workspace.terms;
        let spread = terms.reachable(&self.target.spread);
        let is_shared = |given: Term| {
            let value = graph::payload_aside(terms, given);
            terms.as_const(given).is_some() || spread.binary_search(&value).is_ok()
        };
        let both = self.free.applications.iter().zip(&run.applications);
        both.flat_map(|(free, given)| free.wishes.iter().zip(&given.wishes))
            .all(|(wish, given)| self.shared.binary_search(wish).is_err() || is_shared(*given))
    }

    fn outcome(&mut self) -> Result<Outcome, Stop> {
        let run = self.follow(None)?;
        let plain = faults(&mut self.workspace.terms, &run, &self.target);
        if open_faults(&self.workspace.terms, &plain).is_empty() && self.shares_alike(&run) {
            return Ok(self.given_equal_values(&run, &FxHashMap::default()));
        }
        let mut cuts = Cuts::new(self.oracle);
        let run = self.follow(Some(&mut cuts))?;
        if !self.shares_alike(&run) {
            return Err(shared_choice());
        }
        let terms = &mut self.workspace.terms;
        let mut first = Attempt::new(terms, run, &self.target);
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
                        let doubt = self.target.doubt.clone().or(self.free.doubt.clone());
                        return doubt.map_or_else(|| Ok(self.refute(&first, fault, &values)), Err);
                    }
                    Err(_) if !is_last => open.push(fault),
                    Err(reason) => {
                        let origin = self.origin(first.faults[fault]);
                        undecided = undecided.or(Some(Outcome::Undecided(reason, origin)));
                        if round > 0 {
                            break;
                        }
                    }
                }
            }
        }
        Ok(undecided.unwrap_or_else(|| self.given_equal_values(&first.run, &cuts.holders)))
    }

    /// The outcome once no fault is left. `run` follows the new side, as `holders` says.
    fn given_equal_values(&mut self, run: &Run, holders: &FxHashMap<Term, Term>) -> Outcome {
        let flaw = self.thawed_choice(run).or_else(|| self.added_licence(run, holders));
        flaw.map_or(Outcome::Proved, |(reason, origin)| Outcome::Undecided(reason, origin))
    }

    /// A lane of the new side that may differ at each use, where the old side chooses once.
    fn thawed_choice(&mut self, run: &Run) -> Option<(String, Text)> {
        let (terms, undefs) = (&self.workspace.terms, &mut self.target.undefs);
        if undefs.is_empty() {
            return None;
        }
        let both = self.free.applications.iter().zip(&run.applications);
        let given: FxHashMap<_, _> =
            both.flat_map(|(free, given)| free.wishes.iter().zip(&given.wishes)).collect();
        let mut is_undef = |term: Term| !undefs.under(terms, &[term]).is_empty();
        for (at, new) in self.target.observed.iter().enumerate() {
            for (leaf, lane) in new.symbolic.lanes.iter().enumerate() {
                if !is_undef(lane.bits) {
                    continue;
                }
                let [free, old] =
                    [&self.free, run].map(|it| it.observed[at].symbolic.lanes[leaf].bits);
                let mut choices = terms.reachable(&[free]);
                choices
                    .retain(|term| given.contains_key(term) && !self.free.undefs.contains(*term));
                if choices.iter().any(|choice| old != lane.bits || is_undef(*given[choice])) {
                    let reason = "is computed from undef, and may differ at each use where the \
                        original makes one choice";
                    return Some((format!("{} {reason}", new.what), new.origin));
                }
            }
        }
        None
    }

    fn origin(&self, fault: Fault) -> Text {
        match fault.difference {
            Difference::Ub => self.target.ubs[fault.index].1,
            _ => self.target.observed[fault.index].origin,
        }
    }

    /// Looks for values on which `fault` holds, and nothing that the old side allows excuses the new.
    fn settle(&mut self, first: &mut Attempt<'a>, fault: usize, effort: Effort) -> Solution {
        let goal = first.goal(&mut self.workspace.terms, fault);
        let found = self.search(first, fault, goal, &[], effort);
        let licence = (found != Ok(None)).then(|| self.licence(first, fault)).flatten();
        let Some((unexplained, reason)) = licence else { return found };
        let terms = &mut self.workspace.terms;
        if matches!(&found, Ok(Some(values)) if graph::holds(terms, values, unexplained)) {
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
                if graph::holds(terms, &values, *premise) {
                    continue;
                }
                match self.oracle.solve(terms, *premise, effort)? {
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
