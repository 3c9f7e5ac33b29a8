//! Backs off from a rule that matches too often, as egg's `BackoffScheduler` does, so that it leaves room for the others.

use crate::matches::{Match, RuleId};
use std::collections::BTreeMap;

/// For how many iterations a rule is first left out. Each time that it is, this and its limit double.
const FIRST_BAN: u32 = 2;

#[derive(Default)]
struct Record {
    times_banned: u32,
    banned_until: u32,
    /// Those of the current iteration.
    matches: Vec<Match>,
}

pub(super) struct Schedule {
    /// The most matches of one rule in one iteration, until it is first left out.
    limit: usize,
    iteration: u32,
    records: BTreeMap<RuleId, Record>,
}

impl Schedule {
    pub fn new(limit: usize) -> Schedule {
        Schedule { limit, iteration: 0, records: BTreeMap::new() }
    }

    pub fn offer(&mut self, found: Match) {
        let record = self.records.entry(found.rule).or_default();
        if record.banned_until > self.iteration {
            return;
        }
        record.matches.push(found);
        if record.matches.len() > self.limit << record.times_banned {
            record.banned_until = self.iteration + (FIRST_BAN << record.times_banned);
            record.times_banned += 1;
            record.matches.clear();
        }
    }

    /// Ends the iteration. The rules that match least come first, since the limit on e-nodes may cut the others short.
    pub fn take(&mut self) -> Vec<Match> {
        self.iteration += 1;
        let mut lists =
            Vec::from_iter(self.records.values_mut().map(|it| std::mem::take(&mut it.matches)));
        lists.sort_by_key(Vec::len);
        lists.into_iter().flatten().collect()
    }

    /// Lets every rule in again, and says whether any was left out of the last iteration.
    pub fn lift_bans(&mut self) -> bool {
        let bans = self.records.values_mut().map(|record| std::mem::take(&mut record.banned_until));
        bans.max().is_some_and(|until| until >= self.iteration)
    }
}
