//! Pairs the values in between, so that each op of the old side is proved on its own.

use super::cuts::Cuts;
use super::fault::violation;
use super::links::{Link, Links, Original};
use super::simulate::Simulation;
use crate::execute::{Run, Workspace};
use crate::template::Applied;
use plumb_ir::{Scalar, Term, Terms};
use plumb_semantics::{Lane, Violation, split_parts};
use plumb_verify::Effort;
use rustc_hash::FxHashSet;

/// How many guesses at a value are tried on any operands, and how many of those may be undecided.
const MAX_REPLACEMENTS: usize = 12;
const MAX_UNDECIDED: usize = 2;

/// How many are then tried with what is known of the operands.
const MAX_LEMMAS: usize = 3;

/// How many guesses are made at each part of a value.
const MAX_PARTS: usize = 3;

pub(super) struct Pairing<'f, 'a, 'p> {
    cuts: &'f mut Cuts<'p>,
    simulation: Simulation<'p>,
    links: Links<'f, 'a>,
    /// The values of the old side that another op takes.
    consumed: FxHashSet<Term>,
}

impl<'f, 'a, 'p> Pairing<'f, 'a, 'p> {
    pub fn new(
        cuts: &'f mut Cuts<'p>,
        workspace: &Workspace,
        before: &Run,
        after: &'f Run<'a>,
    ) -> Self {
        let validator = cuts.solver.validator;
        let args = before.applications.iter().flat_map(|application| &application.args);
        Pairing {
            cuts,
            simulation: Simulation::new(validator, workspace, after),
            links: Links::new(validator, workspace, after),
            consumed: args.map(|lane| lane.bits).collect(),
        }
    }

    /// Whether a lane of the old side is worth pairing. The only op of a hard proof would just be
    /// tried twice.
    pub fn wants(&self, lane: Lane) -> bool {
        self.consumed.contains(&lane.bits)
            || self.cuts.solver.validator.effort != Effort::Full
            || !self.cuts.is_empty()
    }

    /// Lets later proofs stop at a lane that both sides have.
    pub fn cut_at(&mut self, terms: &Terms, lane: Lane) {
        self.cuts.add(terms, &[lane.bits, lane.poison]);
    }

    /// Puts a value of the new side in the place of one result, if it is proved to refine it. That changes
    /// nothing that matters: only the bits of poison, and what an op gives where it would be undefined.
    pub fn replace(
        &mut self,
        terms: &mut Terms,
        original: Original,
        path: Term,
        applied: &mut Applied,
        choices: &mut [Term],
    ) {
        let Original { op, args, result } = original;
        let lane = applied.lanes[result];
        let is_shared = self.simulation.has(lane) && !self.links.is_cast(op.elems[result]);
        let is_constant = terms.as_const(lane.bits).is_some();
        if is_shared || is_constant {
            self.cut_at(terms, lane);
        }
        if is_shared {
            return;
        }
        let poison = terms.or(lane.poison, applied.ub);
        let operands = args.iter().zip(&op.params).filter_map(|(arg, it)| self.links.of(*arg, *it));
        let operands: Vec<_> = operands.map(|link| link.held).collect();
        let guesses = self.guesses(terms, Lane { poison, ..lane }, op.elems[result], &operands);

        let found = self.replacement(terms, original, &guesses, path);
        self.cuts.note(found.as_ref().ok().map(Option::is_some));
        let mut is_lemma = |link: &&Link| {
            let view = link.viewed(terms);
            let bits = match op.choice_on(result) {
                Some(choice) if lane.bits != view.bits => {
                    let mut chosen = choices.to_vec();
                    chosen[choice] = view.bits;
                    op.apply(terms, args, &chosen).lanes[result].bits
                }
                _ => lane.bits,
            };
            let Violation { poison, value, .. } = violation(terms, Lane { bits, poison }, view);
            self.cuts.is_lemma(terms, poison) && self.cuts.is_lemma(terms, value)
        };
        let lemmas = if found.is_err() || is_constant { 0 } else { MAX_LEMMAS };
        let Some(link) =
            found.unwrap_or_default().or_else(|| guesses.iter().take(lemmas).find(&mut is_lemma))
        else {
            return;
        };
        let view = link.viewed(terms);
        self.cuts.add(terms, &[link.held.bits, link.held.poison, poison]);
        if let Some(choice) = op.choice_on(result).filter(|_| lane.bits != view.bits) {
            choices[choice] = view.bits;
        }
        applied.lanes[result] = Lane { bits: view.bits, poison: terms.or(poison, view.poison) };
        self.cuts.holders.insert(view.bits, link.held.bits);
        self.links.insert(applied.lanes[result], link.clone());
    }

    /// The lanes of the new side that may hold `lane`, the likeliest first. They may hold it in parts.
    fn guesses(
        &mut self,
        terms: &mut Terms,
        lane: Lane,
        elem: Scalar,
        operands: &[Lane],
    ) -> Vec<Link> {
        let parts = operands.iter().flat_map(|operand| self.links.parts_of(*operand));
        let read: Vec<_> = operands.iter().chain(parts).copied().collect();
        let mut like = |terms: &mut Terms, lane, elem| {
            let mut guesses = self.simulation.like(terms, lane, elem, &read);
            self.links.rank(terms, &mut guesses, operands);
            guesses
        };
        let wholes = like(terms, lane, elem);
        let Some(split) = self.links.split_of(elem) else { return wholes };
        let width = terms.width(lane.bits) / split.count;
        let mut choices = vec![Vec::new()];
        for bits in split_parts(terms, lane.bits, &vec![width; split.count as usize]) {
            let mut parts: Vec<_> = match terms.as_const(bits) {
                Some(_) => vec![Lane::defined(terms, bits)],
                None => like(terms, Lane { bits, ..lane }, split.part)
                    .into_iter()
                    .map(|it| it.held)
                    .collect(),
            };
            parts.retain(|part| terms.width(part.bits) == width);
            parts.truncate(MAX_PARTS);
            let extended = |known: &Vec<Lane>| {
                Vec::from_iter(parts.iter().map(|part| [known, &[*part][..]].concat()))
            };
            choices = choices.iter().flat_map(extended).take(MAX_REPLACEMENTS).collect();
        }
        choices
            .into_iter()
            .filter_map(|parts| self.links.join(terms, split, parts))
            .chain(wholes)
            .collect()
    }

    /// The first guess that holds whatever the operands are, or else whatever those are that are not
    /// constants.
    fn replacement<'g>(
        &mut self,
        terms: &mut Terms,
        original: Original,
        guesses: &'g [Link],
        path: Term,
    ) -> Result<Option<&'g Link>, String> {
        self.cuts.is_worth_trying().then_some(()).ok_or("too many proofs were undecided")?;
        let mut undecided = Vec::new();
        for frees_constants in [true, false] {
            for link in guesses.iter().take(MAX_REPLACEMENTS) {
                let found = self.links.replacement(terms, original, link, frees_constants);
                let Some((replacement, applications)) = found else { continue };
                match replacement.decide(self.cuts.solver) {
                    Ok(Some(proof)) => {
                        let ubs = self.links.ubs_within(terms, &applications, path);
                        self.cuts.excused.extend(ubs.into_iter().filter(|_| proof.is_as_defined));
                        return Ok(Some(link));
                    }
                    Ok(None) => {}
                    Err(reason) if undecided.len() + 1 == MAX_UNDECIDED => return Err(reason),
                    Err(reason) => undecided.push(reason),
                }
            }
        }
        undecided.pop().map_or(Ok(None), Err)
    }
}
