//! Both sides of a pair, executed with every choice open.

use super::fault::Fault;
use super::solver::Solver;
use crate::execute::{
    Chooser, Code, Executor, Given, Layout, Plan, Run, Setup, Side, Stop, StopKind, Workspace,
};
use crate::validator::Validator;
use plumb_ir::{Term, Text};
use plumb_semantics::Setting;
use plumb_verify::Effort;
use plumb_verify::report::{Difference, Verdict};
use rustc_hash::FxHashSet;

/// Two sides that read the same inputs, and whose observed values correspond in order.
pub(crate) trait Pair<'a> {
    fn name(&self) -> &str;
    fn code(&self, side: Side) -> Code<'a>;
    fn execute(&self, executor: &mut Executor<'a, '_>) -> Result<(), Stop>;
    /// Those that it may be executed in, in the order to try them.
    fn layouts(&self) -> &[Layout];
    /// Whether a counterexample shows every value, or only those that lead to the difference.
    fn shows_all(&self) -> bool;
}

/// A verdict, and the op that it is about, if one is.
pub(crate) struct PlacedVerdict(pub Verdict, pub Option<(Side, Text)>);

impl From<Stop> for PlacedVerdict {
    fn from(Stop { kind, message, place }: Stop) -> PlacedVerdict {
        match kind {
            StopKind::Invalid => PlacedVerdict(Verdict::Invalid(message), place),
            StopKind::Undecided | StopKind::Bounded => {
                PlacedVerdict(Verdict::Undecided(message), place)
            }
            _ => PlacedVerdict(Verdict::Unsupported(message), place),
        }
    }
}

/// Executes the new side, or the original if that is given. It repeats the `open` run of it, if that is.
pub(super) fn execute<'a>(
    validator: &'a Validator,
    pair: &dyn Pair<'a>,
    workspace: &mut Workspace,
    [new_side, open]: [Option<&Run<'a>>; 2],
    chooser: &mut dyn Chooser,
) -> Result<Run<'a>, Stop> {
    let code = pair.code(if new_side.is_some() { Side::Before } else { Side::After });
    let mut executor = Executor::new(Setup { validator, code, new_side, open }, workspace, chooser);
    pair.execute(&mut executor)?;
    executor.finish()?;
    Ok(executor.run)
}

pub(super) struct Check<'a, 'p> {
    pub validator: &'a Validator,
    pub solver: Solver<'p>,
    pub pair: &'p dyn Pair<'a>,
    pub workspace: Workspace,
    pub after: Run<'a>,
    /// The old side, with every choice open.
    pub before: Run<'a>,
    /// The variables of those choices.
    pub choices: FxHashSet<Term>,
    /// Those of them that must be the same in lanes that the layout does not tell apart, in order.
    pub shared: Vec<Term>,
    /// Whether the prover answered every question of the last verdict.
    pub is_settled: bool,
}

pub(super) fn shared_choice() -> Stop {
    Stop::new(StopKind::NeedsLanes, "one free choice is shared by lanes whose number is not fixed")
}

impl<'a: 'p, 'p> Check<'a, 'p> {
    pub fn new(
        validator: &'a Validator,
        pair: &'p dyn Pair<'a>,
        setting: &'p Setting,
        plan: Plan,
    ) -> Result<Self, Stop> {
        let mut workspace = Workspace::new(setting.clone(), plan);
        let after = execute(validator, pair, &mut workspace, [None; 2], &mut Given::default())?;
        let before =
            execute(validator, pair, &mut workspace, [Some(&after), None], &mut Given::default())?;
        let types = |run: &Run| run.observed.iter().map(|it| it.symbolic.ty).collect::<Vec<_>>();
        if types(&before) != types(&after) {
            return Err(Stop::invalid("the two sides give values of different types"));
        }
        let choices: FxHashSet<Term> = before.choices().collect();
        let mut shared = workspace.terms.reachable(&before.spread);
        shared.retain(|term| choices.contains(term));
        if !shared.is_empty() && workspace.layout == Layout::Representative {
            return Err(shared_choice());
        }
        let solver = Solver { validator, setting, label: pair.name(), step_effort: Effort::Quick };
        Ok(Check {
            validator,
            solver,
            pair,
            workspace,
            after,
            before,
            choices,
            shared,
            is_settled: false,
        })
    }

    /// `verdict`, at the op of the new side at which `fault` shows.
    pub fn at_fault(&self, verdict: Verdict, fault: Fault) -> PlacedVerdict {
        let origin = match fault.difference {
            Difference::Ub => self.after.ubs[fault.index].1,
            _ => self.after.observed[fault.index].origin,
        };
        PlacedVerdict(verdict, Some((Side::After, origin)).filter(|_| !origin.is_empty()))
    }
}
