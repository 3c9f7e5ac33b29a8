//! What the outcomes so far say of which programs with loops and memory are worth trying.

use super::outcome::Outcome;
use plumb_generator::{Program, Structured};
use plumb_ir::{OpKey, Registry, RoleDef};
use plumb_verify::report::Verdict;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// One program in this many has ops with roles; or in the second many, if the command is after other ops.
const PERIODS: [u32; 2] = [4, 16];

/// How many programs an op may have refused with none accepted, and how many it may hang.
const MAX_REFUSALS: u32 = 6;
const MAX_HANGS: u32 = 2;

/// How many programs there were, and how many of them had each fate.
#[derive(Clone, Copy, Default)]
struct Tally {
    tried: u32,
    accepted: u32,
    changed: u32,
    /// The output has more or fewer of the op that this is the tally of, or of any op with a role.
    rewritten: u32,
    /// Refuted, or aborted.
    failed: u32,
    hung: u32,
}

impl Tally {
    fn add(&mut self, outcome: &Outcome, op: Option<OpKey>) {
        self.tried += 1;
        match outcome {
            Outcome::Validated { verdict, is_changed, rewritten, .. } => {
                self.accepted += 1;
                self.changed += u32::from(*is_changed);
                self.rewritten +=
                    u32::from(rewritten.iter().any(|it| op.is_none_or(|op| op == *it)));
                self.failed += u32::from(matches!(verdict, Verdict::Refuted(_)));
            }
            Outcome::Aborted(_) => self.failed += 1,
            Outcome::Hung => self.hung += 1,
            Outcome::Refused(_) => {}
        }
    }
}

/// The ops with roles that a program has, as a report names them.
pub(super) fn spelled_roles(program: &Program) -> BTreeSet<String> {
    program.structured().map(Structured::spelled).collect()
}

#[derive(Default)]
pub(super) struct RoleFeedback {
    /// Of the programs without roles, and of those with.
    plain: Tally,
    structured: Tally,
    ops: FxHashMap<OpKey, Tally>,
    /// Of the programs that have just these ops.
    sets: BTreeMap<BTreeSet<String>, Tally>,
    /// The sets that fail so often that they would hide the faults of any other op.
    wrong: BTreeSet<BTreeSet<String>>,
}

impl RoleFeedback {
    pub fn record(&mut self, program: &Program, outcome: &Outcome) {
        if program.returned().is_none() {
            return self.plain.add(outcome, None);
        }
        self.structured.add(outcome, None);
        for op in BTreeSet::from_iter(program.structured().map(|it| OpKey::of(&it.op))) {
            self.ops.entry(op).or_default().add(outcome, Some(op));
        }
        let tally = self.sets.entry(spelled_roles(program)).or_default();
        tally.add(outcome, None);
        if tally.failed >= 2 && tally.failed * 16 > tally.tried {
            self.wrong.insert(spelled_roles(program));
        }
    }

    /// One program in this many should have ops with roles.
    pub fn period(&self) -> u32 {
        let Tally { tried, rewritten, .. } = self.structured;
        PERIODS[usize::from(self.plain.changed > 0 && rewritten * 32 < tried)]
    }

    /// How often an op should be drawn: most if the command rewrites it, and never if it cannot take it.
    pub fn weight(&self, registry: &Registry, def: &RoleDef) -> u32 {
        let tally = self.ops.get(&OpKey::of(&def.op)).copied().unwrap_or_default();
        if tally.hung >= MAX_HANGS || tally.accepted == 0 && tally.tried >= MAX_REFUSALS {
            return 0;
        }
        // There are more ways to write an op that has regions.
        let variety = if registry.structure(&def.op).captures { 4 } else { 1 };
        variety * (1 + (8 * tally.changed + 128 * tally.rewritten) / (tally.tried + 1))
    }

    /// Whether the program may show something new.
    pub fn admits(&self, program: &Program) -> bool {
        let ops = spelled_roles(program);
        !self.wrong.iter().any(|set| set.len() < ops.len() && set.is_subset(&ops))
    }
}
