//! The plans under which two sides are compared, in the order that they are tried.

use super::check::{Check, Pair, PlacedVerdict};
use super::invariants;
use crate::execute::{Layout, Plan, Stop, StopKind};
use crate::validator::Validator;
use plumb_semantics::Setting;
use plumb_verify::Effort;
use plumb_verify::report::Verdict;
use std::collections::BTreeSet;

/// How far loops are unrolled: those that may end at any iteration, and those whose length is known.
type Depth = (usize, usize);

/// Enough to guess invariants, and to find most differences.
const SHALLOW: Depth = (3, 64);
/// Leaves short loops to the induction too.
const SHALLOWEST: Depth = (3, 1);
const DEEP: Depth = (8, 1 << 14);

type Features = [BTreeSet<(String, String)>; 2];

struct Strategy<'a, 'p> {
    validator: &'a Validator,
    pair: &'p dyn Pair<'a>,
    setting: &'p Setting,
    /// The last that both sides could be executed under.
    plan: Plan,
    features: Features,
}

/// The verdict in one setting, and the [`Run::features`](crate::execute::Run) of each side.
pub(crate) fn check<'a>(
    validator: &'a Validator,
    pair: &dyn Pair<'a>,
    setting: &Setting,
) -> (PlacedVerdict, Features) {
    let (layout, (bound, known), (stored, summaries)) =
        (pair.layouts()[0], SHALLOW, Default::default());
    let plan = Plan { layout, stored, bound, known, keeps_nests: false, summaries };
    let mut strategy = Strategy { validator, pair, setting, plan, features: Default::default() };
    (strategy.verdict().unwrap_or_else(Stop::into), strategy.features)
}

fn is_final(found: &PlacedVerdict) -> bool {
    !matches!(found.0, Verdict::Undecided(_) | Verdict::Unsupported(_))
}

impl<'a: 'p, 'p> Strategy<'a, 'p> {
    /// Both sides under `plan`, in the first layout that they can be executed in.
    fn execute(&mut self, mut plan: Plan) -> Result<Check<'a, 'p>, Stop> {
        loop {
            let stop = match Check::new(self.validator, self.pair, self.setting, plan.clone()) {
                Ok(check) => {
                    for (all, run) in self.features.iter_mut().zip([&check.before, &check.after]) {
                        all.extend(run.features.iter().cloned());
                    }
                    (self.plan.layout, self.plan.stored) = (plan.layout, plan.stored);
                    return Ok(check);
                }
                Err(stop) => stop,
            };
            let later: Option<&Layout> =
                self.pair.layouts().iter().skip_while(|it| **it != plan.layout).nth(1);
            match (stop.kind, later) {
                (StopKind::Stores(elem), _) => plan.stored.push(elem),
                (StopKind::NeedsLanes, Some(layout)) => plan.layout = *layout,
                _ => return Err(stop),
            }
        }
    }

    fn unrolled(&mut self, (bound, known): Depth) -> Result<Check<'a, 'p>, Stop> {
        self.execute(Plan { bound, known, ..self.plan.clone() })
    }

    /// A proof by induction over the loops that `unrolled` cut short. One that fails says nothing.
    fn by_induction(&mut self, unrolled: &Check) -> Option<PlacedVerdict> {
        let plans = invariants::plans(&unrolled.workspace, [&unrolled.before, &unrolled.after]);
        plans.into_iter().filter(|plan| !plan.summaries.is_empty()).find_map(|plan| {
            let effort = self.validator.effort.min(Effort::Quick);
            let found = self.execute(plan).ok()?.verdict(effort).ok()?;
            matches!(found.0, Verdict::Proved | Verdict::Licensed).then_some(found)
        })
    }

    fn with_nests_as_loops(&mut self) -> Option<PlacedVerdict> {
        let (bound, known) = SHALLOWEST;
        let unrolled = self.execute(Plan { bound, known, keeps_nests: true, ..self.plan.clone() });
        self.by_induction(&unrolled.ok()?)
    }

    fn verdict(&mut self) -> Result<PlacedVerdict, Stop> {
        let effort = self.validator.effort;
        let mut shallow = match self.unrolled(SHALLOW) {
            Err(stop) if stop.kind == StopKind::Undecided => self.unrolled(SHALLOWEST)?,
            shallow => shallow?,
        };
        let loops = || shallow.before.loops.iter().chain(&shallow.after.loops);
        if loops().next().is_none() {
            return shallow.verdict(effort);
        }
        let (is_cut, is_short) = (loops().any(|it| it.is_cut), loops().any(|it| !it.is_cut));
        if let Some(proof) = self.by_induction(&shallow) {
            return Ok(proof);
        }
        if is_cut
            && (shallow.before.has_folded_nest || shallow.after.has_folded_nest)
            && let Some(proof) = self.with_nests_as_loops()
        {
            return Ok(proof);
        }
        let quick = effort.min(Effort::Quick);
        let found = shallow.verdict(quick).unwrap_or_else(Stop::into);
        if is_final(&found) {
            return Ok(found);
        }
        let shallowest = is_short.then(|| self.unrolled(SHALLOWEST).ok()).flatten();
        if let Some(proof) = shallowest.and_then(|unrolled| self.by_induction(&unrolled)) {
            return Ok(proof);
        } else if !is_cut {
            return if effort == quick { Ok(found) } else { shallow.verdict(effort) };
        }
        let deep =
            self.unrolled(DEEP).and_then(|mut deep| Ok((deep.verdict(quick)?, deep.is_settled)));
        Ok(match deep {
            Ok((deep, is_settled)) if is_final(&deep) || is_settled => deep,
            _ => found,
        })
    }
}
