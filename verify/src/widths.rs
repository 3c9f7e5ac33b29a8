//! Goals whose widths are open: decided for all at once where that can be done, and otherwise one choice at a time.

use crate::{Answer, Effort, Proof, Prover, Undecided};
use plumb_ir::{Term, Terms};
use plumb_semantics::{Widths, narrower_half};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::{Mutex, PoisonError};

/// Up to this many choices of widths are decided one by one, with no try at all at once.
const FEW: usize = 4;

/// Up to this many may be decided one by one where that try fails.
pub(crate) const SOME: usize = 256;

/// A goal that must be impossible, and its name, which no other of its kind has.
pub(crate) type Question = (String, Term);

/// The names of the questions that are answered at all widths.
pub(crate) type Settled = BTreeSet<String>;

/// What is known of some goals at all of their widths.
#[derive(Default)]
struct AtOnce {
    settled: Settled,
    proof: Proof,
    /// The narrowest choice found at which a goal is possible.
    fails_at: Option<Vec<u32>>,
}

/// What there is to prove at a set of widths.
pub(crate) struct Task<'a> {
    pub widths: &'a Widths,
    /// The questions with those widths open, if they can be put so.
    pub open: Option<(&'a mut Terms, Vec<Question>)>,
    /// How many choices may be taken one by one.
    pub limit: usize,
    pub label: &'a dyn Display,
}

fn has_more_than(widths: &Widths, count: usize) -> bool {
    widths.members().nth(count).is_some()
}

/// The proof of all of `items`, or the first failure in their order. They are proved in parallel.
pub(crate) fn in_order<T: Sync, E: Send>(
    items: &[T],
    prove: impl Fn(&T) -> Result<Proof, E> + Sync,
) -> Result<Proof, E> {
    let all = Mutex::new(Proof::default());
    let keep = |proof: Proof| {
        let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
        *all = proof.and(std::mem::take(&mut all));
    };
    // Growing batches keep a wide item from starting before a narrow one has had its say.
    let failure =
        items.par_iter().by_exponential_blocks().find_map_first(|it| prove(it).map(keep).err());
    failure.map_or(Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner)), Err)
}

impl Prover {
    /// Proves `task`, and says whether that took no single choice of widths. `at_member` proves at one choice what
    /// is not settled, or explains why it fails there.
    pub(crate) fn prove_at_each<E: From<Undecided> + Send>(
        &self,
        Task { widths, open, limit, label }: Task<'_>,
        at_member: impl Fn(&[u32], &Settled) -> Result<Proof, E> + Sync,
    ) -> Result<(Proof, bool), E> {
        let mut known = AtOnce::default();
        if let Some((terms, questions)) = open {
            known = self.decide_at_once(terms, &questions, widths, label)?;
            if let Some(member) = &known.fails_at {
                at_member(member, &Settled::new())?;
            } else if known.settled.len() == questions.len() {
                return Ok((known.proof, true));
            }
        }
        if has_more_than(widths, limit) {
            return Err(Undecided::TooManyWidths.into());
        }
        let mut members = Vec::from_iter(widths.members());
        members.sort_by_key(|member| member.iter().sum::<u32>());
        let rest = in_order(&members, |member| at_member(member, &known.settled))?;
        Ok((known.proof.and(rest), false))
    }

    /// Settles those of `goals` that it can. The only failure is an interruption.
    fn decide_at_once(
        &self,
        terms: &mut Terms,
        goals: &[Question],
        widths: &Widths,
        label: &dyn Display,
    ) -> Result<AtOnce, Undecided> {
        let mut known = AtOnce::default();
        if !has_more_than(widths, FEW) {
            return Ok(known);
        }
        let any = terms.any_of(goals.iter().map(|(_, goal)| *goal));
        let searched = self.decide_at_any((terms, any), widths, Effort::Search, label);
        let answers = goals.iter().map(|(what, goal)| {
            (what.as_str(), self.decide_at_all((terms, *goal), widths, &format!("{label} {what}")))
        });
        for (what, answer) in [("any", searched)].into_iter().chain(answers) {
            match answer {
                Answer::Impossible(proof) => {
                    known.settled.insert(what.into());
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
