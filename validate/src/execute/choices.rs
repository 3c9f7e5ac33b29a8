//! Applies an op to one lane, and keeps its free choices from depending on what they cannot know.
//!
//! The original may choose as it likes, but only once: not anew for each iteration of a later loop, nor for
//! each index at which a result is compared. So a choice is a term of no later [epoch](super::unknowns::Epoch),
//! and that of an array's element is one function of the element's index.

use super::executor::Executor;
use super::run::{Application, Run};
use super::stop::{Side, Stop};
use super::unknowns::{Epoch, Function};
use super::workspace::Workspace;
use crate::template::{Applied, Template};
use plumb_ir::{Term, Text};
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A choice of an element of the new side.
#[derive(Clone)]
pub(crate) struct ElementChoice {
    function: Function,
    index: Vec<Term>,
    epoch: Epoch,
}

/// How the original makes one choice for every element of an array.
#[derive(Clone)]
enum Policy {
    Plain,
    Fixed(Term),
    /// As an array of the new side does. The index there is in terms of the one here, which is beside it.
    Follow(ElementChoice, Vec<Term>),
}

/// What a run of the original that follows another needs.
#[derive(Default)]
pub(super) struct Replay {
    /// The applications of the open run that are still to come, last first, by op.
    pending: FxHashMap<(Text, Arc<Template>), Vec<usize>>,
    /// By array, op and number.
    policies: FxHashMap<(usize, Text, usize), Policy>,
}

impl Replay {
    pub fn of(open: &Run) -> Replay {
        let mut replay = Replay::default();
        for (at, it) in open.applications.iter().enumerate().rev() {
            replay.pending.entry((it.origin, it.template.clone())).or_default().push(at);
        }
        replay
    }
}

impl Executor<'_, '_> {
    pub(super) fn apply(
        &mut self,
        template: &Arc<Template>,
        mut args: Vec<Lane>,
        path: Term,
    ) -> Result<Applied, Stop> {
        self.step()?;
        let mut undefs = Vec::new();
        if !self.run.undefs.is_empty() {
            for arg in &mut args {
                *arg = self.used(*arg, template.freezes())?;
                undefs
                    .extend(self.run.undefs.under(&self.workspace.terms, &[arg.bits, arg.poison]));
            }
        }
        let (terms, origin) = (self.workspace.terms.len(), self.current.1);
        // A run that follows another may fold more, and so apply less.
        let at = (self.replay.as_mut())
            .and_then(|replay| replay.pending.get_mut(&(origin, template.clone()))?.pop());
        let (mut applied, proposed) =
            self.chooser.apply(&mut self.workspace.terms, (template, at), &args, path);
        let choices = self.allowed(template, &applied, &proposed);
        if choices != proposed {
            applied = template.apply(self.terms(), &args, &choices);
        }
        if !undefs.is_empty() {
            // Each use of the result runs the op again, with its own freedom too.
            undefs.extend(choices.iter().filter(|choice| choice.index() >= terms));
            self.run.undefs.hand_to(applied.lanes[0], undefs);
        }
        let (template, result) = (template.clone(), applied.clone());
        let application = Application { template, args, path, choices, applied, origin };
        match at {
            Some(at) => self.run.applications[at] = application,
            None if self.replay.is_none() => self.run.applications.push(application),
            None => {}
        }
        Ok(result)
    }

    fn allowed(&mut self, template: &Template, applied: &Applied, proposed: &[Term]) -> Vec<Term> {
        let mut choices = Vec::with_capacity(proposed.len());
        for (own, &choice) in template.choices.iter().zip(proposed) {
            let site = self.place.as_mut().map(|place| {
                let count = place.choices.entry(self.current.1).or_default();
                *count += 1;
                ((place.array, self.current.1, *count), place.index.clone())
            });
            let allowed = match (site, self.replay.is_some()) {
                (Some((site, index)), _) if self.side == Side::After => {
                    let function = self.function(format!("choice {site:?} {}", own.width));
                    let choice = self.unknown(function, &index, own.width).bits;
                    let made = ElementChoice { function, index, epoch: self.epoch };
                    self.workspace.element_choices.insert(choice, made);
                    Some(choice)
                }
                (_, false) => {
                    self.workspace.unknowns.set_epoch(choice, self.epoch);
                    Some(choice)
                }
                (None, true) => Some(choice).filter(|it| self.epoch_of(*it) <= self.epoch),
                (Some((site, index)), true) => self.by_policy(site, &index, choice),
            };
            let allowed = allowed.filter(|it| self.workspace.terms.width(*it) == own.width);
            let plain = own.result.map(|at| applied.plain[at]);
            choices
                .push(allowed.or(plain).unwrap_or_else(|| self.terms().constant(own.width, 0u8)));
        }
        choices
    }

    fn epoch_of(&mut self, term: Term) -> Epoch {
        self.workspace.unknowns.epoch_of(&self.workspace.terms, term)
    }

    /// The first `proposed` choice at a site sets its policy. `None` stands for the op's plain value.
    fn by_policy(
        &mut self,
        site: (usize, Text, usize),
        index: &[Term],
        proposed: Term,
    ) -> Option<Term> {
        let policy = match self.replay.as_ref()?.policies.get(&site) {
            Some(policy) => policy.clone(),
            None => self.policy(index, proposed),
        };
        self.replay.as_mut()?.policies.insert(site, policy.clone());
        match policy {
            Policy::Plain => None,
            Policy::Fixed(choice) => Some(choice),
            Policy::Follow(theirs, first) => {
                let (index, width) =
                    (self.reindexed(&theirs.index, [&first, index]), self.terms().width(proposed));
                Some(self.unknown(theirs.function, &index, width).bits)
            }
        }
    }

    /// `terms`, with one index in the place of another.
    fn reindexed(&mut self, terms: &[Term], [from, to]: [&[Term]; 2]) -> Vec<Term> {
        let pairs = from.iter().copied().zip(to.iter().copied());
        let pairs = Vec::from_iter(
            pairs.filter(|(from, _)| self.workspace.terms.as_const(*from).is_none()),
        );
        terms.iter().map(|it| self.terms().substitute(*it, &pairs)).collect()
    }

    fn policy(&mut self, index: &[Term], proposed: Term) -> Policy {
        let Workspace { terms, element_choices, .. } = &*self.workspace;
        // What is proposed may be the result of the op that made the choice.
        let near = [proposed].into_iter().chain(
            terms.walk(&[proposed], |it| element_choices.contains_key(&it)).into_iter().rev(),
        );
        let near = near
            .filter(|it| terms.width(*it) == terms.width(proposed))
            .find_map(|it| element_choices.get(&it));
        if let Some(theirs) = near.cloned().filter(|it| it.epoch <= self.epoch) {
            let origin = vec![self.number(0); index.len()];
            let rest = self.reindexed(&theirs.index, [index, &origin]);
            if rest.into_iter().all(|it| self.epoch_of(it) <= self.epoch) {
                return Policy::Follow(theirs, index.to_vec());
            }
        }
        if self.epoch_of(proposed) <= self.epoch { Policy::Fixed(proposed) } else { Policy::Plain }
    }
}
