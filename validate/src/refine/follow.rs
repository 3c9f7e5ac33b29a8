//! The first witness: the old side chooses as the new side did.
//!
//! Any choices at all are sound to try, so what is guessed here bears only on how soon a proof is found.

use super::links::Original;
use super::sweep::Sweep;
use crate::execute::{Chooser, Run};
use crate::graph;
use crate::template::{Applied, Template};
use plumb_ir::{Term, Terms};
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;

/// For each choice of `free` that reaches an observed lane, the new side's value of that lane.
pub(super) fn flows(terms: &mut Terms, free: &Run, target: &Run) -> FxHashMap<Term, Term> {
    let mut reached = FxHashMap::default();
    for (old, new) in free.observed.iter().zip(&target.observed) {
        for (old, new) in old.symbolic.lanes.iter().zip(new.symbolic.lanes.iter()) {
            for term in graph::walk(terms, &[old.bits], |term| reached.contains_key(&term)) {
                reached.entry(term).or_insert(new.bits);
            }
        }
    }
    let choices = free.applications.iter().flat_map(|application| &application.choices);
    let resized =
        |choice: &Term| Some((*choice, terms.resize(*reached.get(choice)?, terms.width(*choice))));
    choices.filter_map(resized).collect()
}

/// Variables that stand for choices, so that two applications that are equally free have equal terms.
#[derive(Default)]
struct Placeholders(FxHashMap<(usize, u32), Term>);

/// What a choice bears on, and which of the choices that bear on it it is.
type Freedom = (Term, usize);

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
        let freedoms =
            ranks.map(|(rank, it)| (it.result.map_or(filled.ub, |at| filled.lanes[at].bits), rank));
        (freedoms.collect(), filled)
    }
}

pub(super) struct Follower<'f, 'a, 'p> {
    free: &'f Run<'a>,
    next: usize,
    placeholders: Placeholders,
    /// The new side's variables for each freedom, in order.
    twins: FxHashMap<Freedom, VecDeque<Term>>,
    /// What the new side chose where an op of its own could have given this value.
    chosen: FxHashMap<Term, Term>,
    flows: FxHashMap<Term, Term>,
    sweep: Option<Sweep<'f, 'a, 'p>>,
}

impl<'f, 'a, 'p> Follower<'f, 'a, 'p> {
    pub fn new(
        terms: &mut Terms,
        free: &'f Run<'a>,
        target: &Run,
        sweep: Option<Sweep<'f, 'a, 'p>>,
    ) -> Self {
        let (mut placeholders, mut chosen) = (Placeholders::default(), FxHashMap::default());
        let mut twins = FxHashMap::<_, VecDeque<_>>::default();
        for application in target.applications.iter().filter(|it| !it.choices.is_empty()) {
            let (freedoms, _) = placeholders.fill(terms, &application.template, &application.args);
            for (freedom, choice) in freedoms.into_iter().zip(&application.choices) {
                twins.entry(freedom).or_default().push_back(*choice);
            }
            for (plain, lane) in application.applied.plain.iter().zip(&application.applied.lanes) {
                chosen.entry(*plain).or_insert(lane.bits);
            }
        }
        Follower {
            free,
            next: 0,
            placeholders,
            twins,
            chosen,
            flows: flows(terms, free, target),
            sweep,
        }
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
        template: &Arc<Template>,
        args: &[Lane],
        path: Term,
    ) -> (Applied, Vec<Term>) {
        let free = &self.free.applications[self.next];
        self.next += 1;
        let mut choices = Vec::new();
        if !template.choices.is_empty() {
            let (freedoms, filled) = self.placeholders.fill(terms, template, args);
            for ((choice, freedom), own) in template.choices.iter().zip(freedoms).zip(&free.choices)
            {
                let plain = choice.result.map(|result| filled.plain[result]);
                let guess = (self.twin(freedom))
                    .or_else(|| self.chosen.get(&plain?).copied())
                    .or_else(|| self.flows.get(own).copied())
                    .or(plain);
                choices.push(guess.unwrap_or_else(|| terms.constant(choice.width, 0u8)));
            }
        }
        let mut applied = template.apply(terms, args, &choices);
        if let Some(sweep) = &mut self.sweep {
            for (result, lane) in free.applied.lanes.iter().enumerate() {
                if sweep.wants(*lane) {
                    let original = Original { op: template, args, result };
                    sweep.replace(terms, original, path, &mut applied, &mut choices);
                }
            }
        }
        (applied, choices)
    }
}
