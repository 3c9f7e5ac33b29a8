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
    let wishes = free.applications.iter().flat_map(|application| &application.wishes);
    let resized =
        |wish: &Term| Some((*wish, terms.resize(*reached.get(wish)?, terms.width(*wish))));
    wishes.filter_map(resized).collect()
}

/// Variables that stand for wishes, so that two applications that are equally free have equal terms.
#[derive(Default)]
struct Blanks(FxHashMap<(usize, u32), Term>);

/// What a wish bears on, and which of the wishes that bear on it it is.
type Freedom = (Term, usize);

impl Blanks {
    /// The freedom of each wish, and the template with the blanks in it.
    fn fill(
        &mut self,
        terms: &mut Terms,
        template: &Template,
        args: &[Lane],
    ) -> (Vec<Freedom>, Applied) {
        let on_results = template.wishes.iter().filter(|wish| wish.result.is_some()).count();
        let wishes = template.wishes.iter().enumerate();
        let ranks = wishes.map(|(at, wish)| (at.saturating_sub(on_results), wish));
        let blank =
            |(rank, width)| *self.0.entry((rank, width)).or_insert_with(|| terms.var(width));
        let blanks: Vec<_> = ranks.clone().map(|(rank, it)| (rank, it.width)).map(blank).collect();
        let blank = template.apply(terms, args, &blanks);
        let freedoms =
            ranks.map(|(rank, it)| (it.result.map_or(blank.ub, |at| blank.lanes[at].bits), rank));
        (freedoms.collect(), blank)
    }
}

pub(super) struct Follower<'f, 'a, 'p> {
    free: &'f Run<'a>,
    next: usize,
    blanks: Blanks,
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
        let (mut blanks, mut chosen) = (Blanks::default(), FxHashMap::default());
        let mut twins = FxHashMap::<_, VecDeque<_>>::default();
        for application in target.applications.iter().filter(|it| !it.wishes.is_empty()) {
            let (freedoms, _) = blanks.fill(terms, &application.template, &application.args);
            for (freedom, wish) in freedoms.into_iter().zip(&application.wishes) {
                twins.entry(freedom).or_default().push_back(*wish);
            }
            for (plain, lane) in application.applied.plain.iter().zip(&application.applied.lanes) {
                chosen.entry(*plain).or_insert(lane.bits);
            }
        }
        Follower { free, next: 0, blanks, twins, chosen, flows: flows(terms, free, target), sweep }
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
        let mut wishes = Vec::new();
        if !template.wishes.is_empty() {
            let (freedoms, blank) = self.blanks.fill(terms, template, args);
            for ((wish, freedom), own) in template.wishes.iter().zip(freedoms).zip(&free.wishes) {
                let plain = wish.result.map(|result| blank.plain[result]);
                let guess = (self.twin(freedom))
                    .or_else(|| self.chosen.get(&plain?).copied())
                    .or_else(|| self.flows.get(own).copied())
                    .or(plain);
                wishes.push(guess.unwrap_or_else(|| terms.constant(wish.width, 0u8)));
            }
        }
        let mut applied = template.apply(terms, args, &wishes);
        if let Some(sweep) = &mut self.sweep {
            for (result, lane) in free.applied.lanes.iter().enumerate() {
                if sweep.wants(*lane) {
                    let original = Original { op: template, args, result };
                    sweep.replace(terms, original, path, &mut applied, &mut wishes);
                }
            }
        }
        (applied, wishes)
    }
}
