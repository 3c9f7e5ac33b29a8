//! The first witness: the old side chooses as the new side did.
//!
//! Any choices at all are sound to try, so what is guessed here bears only on how soon a proof is found.

use super::links::Original;
use super::pairing::Pairing;
use super::reals::Reals;
use crate::execute::{Chooser, Run};
use crate::template::{Applied, Template};
use plumb_ir::{Term, Terms};
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;

/// For each choice of `before` that reaches an observed lane, the new side's value of that lane.
pub(super) fn flows(terms: &mut Terms, before: &Run, after: &Run) -> FxHashMap<Term, Term> {
    let mut reached = FxHashMap::default();
    for (old, new) in before.observed_lanes().zip(after.observed_lanes()) {
        for term in terms.walk(&[old.bits], |term| reached.contains_key(&term)) {
            reached.entry(term).or_insert(new.bits);
        }
    }
    let resized =
        |choice| Some((choice, terms.resize(*reached.get(&choice)?, terms.width(choice))));
    before.choices().filter_map(resized).collect()
}

/// Variables that stand for choices, so that two applications that are equally free have equal terms.
#[derive(Default)]
struct Placeholders(FxHashMap<(usize, u32), Term>);

/// What a choice bears on, which of the choices that bear on it it is, and its width.
type Freedom = (Term, usize, u32);

impl Placeholders {
    /// The freedom of each choice, and the template with the placeholders in it.
    fn fill(
        &mut self,
        terms: &mut Terms,
        template: &Template,
        args: &[Lane],
    ) -> (Vec<Freedom>, Applied) {
        let on_results = template.choices.iter().filter(|choice| choice.result.is_some()).count();
        let choices = template.choices.iter().enumerate();
        let ranks = choices.map(|(at, choice)| (at.saturating_sub(on_results), choice));
        let filled =
            |(rank, width)| *self.0.entry((rank, width)).or_insert_with(|| terms.var(width));
        let placeholders: Vec<_> =
            ranks.clone().map(|(rank, it)| (rank, it.width)).map(filled).collect();
        let filled = template.apply(terms, args, &placeholders);
        let freedoms = ranks.map(|(rank, it)| {
            (it.result.map_or(filled.ub, |at| filled.lanes[at].bits), rank, it.width)
        });
        (freedoms.collect(), filled)
    }
}

pub(super) struct Follower<'f, 'a, 'p> {
    before: &'f Run<'a>,
    placeholders: Placeholders,
    /// The new side's variables for each freedom, in order.
    twins: FxHashMap<Freedom, VecDeque<Term>>,
    /// What the new side chose where an op of its own could have given this value.
    chosen: FxHashMap<Term, Term>,
    flows: FxHashMap<Term, Term>,
    pairing: Option<Pairing<'f, 'a, 'p>>,
    pub reals: Option<Reals<'f, 'p>>,
}

impl<'f, 'a, 'p> Follower<'f, 'a, 'p> {
    pub fn new(
        terms: &mut Terms,
        before: &'f Run<'a>,
        after: &Run,
        pairing: Option<Pairing<'f, 'a, 'p>>,
    ) -> Self {
        let (mut placeholders, mut chosen) = (Placeholders::default(), FxHashMap::default());
        let mut twins = FxHashMap::<_, VecDeque<_>>::default();
        for application in after.applications.iter().filter(|it| !it.choices.is_empty()) {
            let (freedoms, _) = placeholders.fill(terms, &application.template, &application.args);
            for (freedom, choice) in freedoms.into_iter().zip(&application.choices) {
                twins.entry(freedom).or_default().push_back(*choice);
            }
            for (plain, lane) in application.applied.plain.iter().zip(&application.applied.lanes) {
                chosen.entry(*plain).or_insert(lane.bits);
            }
        }
        let flows = flows(terms, before, after);
        Follower { before, placeholders, twins, chosen, flows, pairing, reals: None }
    }

    /// The variable of the new side's op with the same freedom. The last one serves any that follow.
    fn twin(&mut self, freedom: Freedom) -> Option<Term> {
        let twins = self.twins.get_mut(&freedom)?;
        if twins.len() > 1 { twins.pop_front() } else { twins.front().copied() }
    }
}

impl Chooser for Follower<'_, '_, '_> {
    fn apply(
        &mut self,
        terms: &mut Terms,
        (template, at): (&Arc<Template>, Option<usize>),
        args: &[Lane],
        path: Term,
    ) -> (Applied, Vec<Term>) {
        let open = at.map(|at| &self.before.applications[at]);
        let mut choices = Vec::new();
        if !template.choices.is_empty() {
            let (freedoms, filled) = self.placeholders.fill(terms, template, args);
            for (number, (choice, freedom)) in template.choices.iter().zip(freedoms).enumerate() {
                let plain = choice.result.map(|result| filled.plain[result]);
                let guess = (self.twin(freedom))
                    .or_else(|| self.chosen.get(&plain?).copied())
                    .or_else(|| self.flows.get(&open?.choices[number]).copied())
                    .or(plain);
                choices.push(guess.unwrap_or_else(|| terms.constant(choice.width, 0u8)));
            }
        }
        let mut applied = template.apply(terms, args, &choices);
        let Some(open) = open else { return (applied, choices) };
        let read = self.reals.as_mut().and_then(|reals| reals.reading(terms, open, args));
        let rewritten = self.reals.as_mut().zip(read.as_ref()).and_then(|(reals, read)| {
            reals.rewrite(terms, [open.applied.lanes[0], applied.lanes[0]], read)
        });
        if let Some(lane) = rewritten {
            applied.lanes[0] = lane;
            template.choice_on(0).into_iter().for_each(|choice| choices[choice] = lane.bits);
            self.pairing.iter_mut().for_each(|pairing| pairing.cut_at(terms, lane));
        } else if let Some(pairing) = &mut self.pairing {
            for (result, lane) in open.applied.lanes.iter().enumerate() {
                if pairing.wants(*lane) {
                    let (plain, origin) = (applied.plain[result], open.origin);
                    let original = Original { op: template, args, result, plain, origin };
                    pairing.replace(terms, original, path, &mut applied, &mut choices);
                }
            }
        }
        if let Some((reals, read)) = self.reals.as_mut().zip(read) {
            reals.record(terms, [open.applied.lanes[0], applied.lanes[0]], read);
        }
        (applied, choices)
    }
}
