//! Goals whose widths are open: decided for all at once where that can be done, and otherwise one choice at a time.

use crate::{Answer, Effort, Proof, Prover, Undecided};
use plumb_ir::{Term, Terms};
use plumb_semantics::{Widths, narrower_half};
use std::collections::BTreeSet;
use std::fmt::Display;

/// Up to this many choices of widths are decided one by one, with no try at all at once.
const FEW: usize = 4;

/// Up to this many may be decided one by one where that try fails.
pub(crate) const SOME: usize = 256;

pub(crate) const TOO_MANY: &str =
    "the solver has no answer for all widths at once, and they are too many to take one by one";

/// What is known of some goals at all of their widths.
#[derive(Default)]
pub(crate) struct AtOnce {
    /// The goals that are impossible at each, by name, and how that was shown.
    pub settled: BTreeSet<&'static str>,
    pub proof: Proof,
    /// The narrowest choice found at which a goal is possible.
    pub fails_at: Option<Vec<u32>>,
}

pub(crate) fn has_more_than(widths: &Widths, count: usize) -> bool {
    widths.members().nth(count).is_some()
}

impl Prover {
    /// Settles those of `goals` that it can. The only failure is an interruption.
    pub(crate) fn decide_at_once(
        &self,
        terms: &mut Terms,
        goals: &[(&'static str, Term)],
        widths: &Widths,
        label: &dyn Display,
    ) -> Result<AtOnce, Undecided> {
        let mut known = AtOnce::default();
        if !has_more_than(widths, FEW) {
            return Ok(known);
        }
        let any = terms.any_of(goals.iter().map(|(_, goal)| *goal));
        let searched = self.decide_at_any((terms, any), widths, Effort::Search, label);
        let answers = goals.iter().map(|&(what, goal)| {
            (what, self.decide_at_all((terms, goal), widths, &format!("{label} {what}")))
        });
        for (what, answer) in [("any", searched)].into_iter().chain(answers) {
            match answer {
                Answer::Impossible(proof) => {
                    known.settled.insert(what);
                    known.proof = known.proof.and(proof);
                }
                Answer::Possible(found) => {
                    known.fails_at =
                        Some(self.narrowest((terms, any), widths.clone(), found, label));
                    break;
                }
                Answer::Undecided(reason) if reason.is_interruption() => return Err(reason),
                Answer::Undecided(_) => {}
            }
        }
        Ok(known)
    }

    /// Gives up early on a goal that is cheaper one choice at a time.
    fn decide_at_all(
        &self,
        (terms, mut goal): (&Terms, Term),
        widths: &Widths,
        label: &dyn Display,
    ) -> Answer<Vec<u32>> {
        let (open, quick) =
            ((terms, goal), self.decide_at_any((terms, goal), widths, Effort::Quick, label));
        if quick != Answer::Undecided(Undecided::Budget) {
            return quick;
        }
        let wide = terms.at_widths(vec![&mut goal], &widths.wide_member());
        match self.decide(&wide, goal, Effort::Glance, label) {
            Answer::Impossible(_) if !has_more_than(widths, SOME) => quick,
            _ => self.decide_at_any(open, widths, Effort::Full, label),
        }
    }

    /// Bisects each width in turn, given a choice at which `goal` is possible.
    fn narrowest(
        &self,
        goal: (&Terms, Term),
        mut widths: Widths,
        mut found: Vec<u32>,
        label: &dyn Display,
    ) -> Vec<u32> {
        for var in Vec::from_iter(widths.vars()) {
            let mut narrower = widths.domain(var);
            loop {
                narrower &= (1 << (found[var] - 1)) - 1;
                let part =
                    if narrower.count_ones() > 1 { narrower_half(narrower) } else { narrower };
                if part == 0 {
                    break;
                }
                match widths
                    .within(var, part)
                    .map(|it| self.decide_at_any(goal, &it, Effort::Quick, label))
                {
                    Some(Answer::Possible(member)) => found = member,
                    _ => narrower &= !part,
                }
            }
            widths = widths.within(var, 1 << (found[var] - 1)).expect("what was found is a member");
        }
        found
    }
}
