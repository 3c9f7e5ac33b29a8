//! Pairs the values in between, so that each op of the old side is proved on its own.

use super::cuts::Cuts;
use super::fault::violation;
use super::links::{Link, Links, Original};
use super::padding::{Paddings, Site};
use super::replacement::equal_parts;
use super::simulate::{Candidate, Simulation, Vicinity};
use crate::execute::{Run, Workspace};
use crate::replacement::Claim;
use crate::template::Applied;
use plumb_ir::{Term, Terms, Text};
use plumb_semantics::{Lane, Violation};
use plumb_verify::Effort;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// How many guesses at a value are tried on any operands, and how many of those may be undecided.
const MAX_REPLACEMENTS: usize = 12;
const MAX_UNDECIDED: usize = 2;

/// How many are then tried with what is known of the operands.
const MAX_LEMMAS: usize = 3;

/// How many guesses are made at each part of a value.
const MAX_PARTS: usize = 3;

/// Through how many paired ops a guess looks back, for a rewrite of several ops.
const MAX_LOOK_BACK: usize = 3;

/// The most values that such a look back visits, paired or not.
const MAX_BEHIND: usize = 64;

/// After this many ops in a row whose lemmas failed, what is computed from them gets none.
const MAX_MISSES: usize = 8;

/// Where a guess is looked for.
#[derive(Clone, Copy)]
enum Scope {
    /// Among what the new side computes from the operands, or from the values so many ops behind them.
    Within(usize),
    Function,
}

/// How a lane of the old side was computed.
struct Step {
    operands: Vec<Candidate>,
    is_paired: bool,
    /// How many ops had their lemmas fail since the last that is paired.
    misses: usize,
}

/// The end of a search for a replacement.
enum Search {
    Proved(Link, Site),
    Failed {
        /// They are false on some operands, but may hold on those that the op is given.
        guesses: Vec<Link>,
        /// What is proved of some parts of the value, to fall back on.
        partial: Option<Link>,
    },
}

pub(super) struct Pairing<'f, 'a, 'p> {
    cuts: &'f mut Cuts<'p>,
    simulation: Simulation<'p>,
    links: Links<'f, 'a>,
    paddings: Paddings,
    steps: FxHashMap<Lane, Step>,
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
            paddings: Paddings::default(),
            steps: FxHashMap::default(),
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
        let Original { op, args, result, origin, .. } = original;
        let (lane, elem) = (applied.lanes[result], op.elems[result]);
        let is_shared = self.simulation.has(lane) && !self.links.is_cast(elem);
        let is_constant = terms.as_const(lane.bits).is_some();
        if is_shared || is_constant {
            self.cut_at(terms, lane);
        }
        if is_shared {
            return;
        }
        self.cuts.solver.validator.note_progress(origin);
        let operands = Vec::from_iter(args.iter().copied().zip(op.params.iter().copied()));
        let misses = args.iter().filter_map(|arg| self.steps.get(arg)).map(|it| it.misses).max();
        let misses = misses.unwrap_or(0);
        let poison = terms.or(lane.poison, applied.ub);
        let old = Lane { poison, ..lane };
        let (link, site) = match self.search(terms, original, (old, &operands), path) {
            Search::Proved(link, site) => (link, Some(site)),
            Search::Failed { mut guesses, partial } => {
                guesses.truncate(if is_constant || misses >= MAX_MISSES { 0 } else { MAX_LEMMAS });
                let misses = misses + usize::from(!guesses.is_empty());
                let Some(link) = self.lemma(terms, original, (old, choices), guesses).or(partial)
                else {
                    if !is_constant && !args.contains(&lane) {
                        let step = Step { operands, is_paired: false, misses };
                        self.steps.entry(lane).or_insert(step);
                    }
                    return;
                };
                (link, None)
            }
        };
        let view = link.viewed(terms);
        self.cuts.add(terms, &[link.held.bits, link.held.poison, poison]);
        for part in self.links.parts_of(link.held) {
            self.cuts.add(terms, &[part.bits, part.poison]);
        }
        if let Some(choice) = op.choice_on(result).filter(|_| lane.bits != view.bits) {
            choices[choice] = view.bits;
        }
        let replaced = Lane { bits: view.bits, poison: terms.or(poison, view.poison) };
        applied.lanes[result] = replaced;
        self.cuts.holders.insert(view.bits, link.held.bits);
        if let Some((container, site)) = link.container(replaced).zip(site) {
            self.paddings.record(container, site);
        }
        if !args.contains(&replaced) {
            self.steps.insert(replaced, Step { operands, is_paired: true, misses: 0 });
        }
        self.links.insert(replaced, link);
    }

    /// Looks for a lane of the new side that holds `lane`, and the replacement that shows it.
    fn search(
        &mut self,
        terms: &mut Terms,
        original: Original,
        (lane, operands): (Lane, &[Candidate]),
        path: Term,
    ) -> Search {
        let whole = (original, Claim::HoldsResult);
        let old = ((lane, original.op.elems[original.result]), original.origin);
        let mut guesses = self.guesses(terms, old, operands, Scope::Within(0));
        let mut found = self.replacement(terms, whole, &guesses, path);
        let mut partial = None;
        if matches!(found, Ok(None)) {
            partial = self.partial_link(terms, original, (lane, operands), path);
            // The function's own samples would offer any value for a part that is gone.
            let widest = partial.is_none().then_some(Scope::Function);
            for scope in (1..=MAX_LOOK_BACK).map(Scope::Within).chain(widest) {
                for guess in self.guesses(terms, old, operands, scope) {
                    if guesses.iter().all(|it| it.held != guess.held || it.view != guess.view) {
                        guesses.push(guess);
                    }
                }
            }
            found = self.replacement(terms, whole, &guesses, path);
        }
        self.cuts.note(found.as_ref().ok().map(|found| found.is_some() || partial.is_some()));
        match found {
            Ok(Some((link, site))) => Search::Proved(link, site),
            Ok(None) => Search::Failed { guesses, partial },
            Err(_) => Search::Failed { guesses: Vec::new(), partial },
        }
    }

    /// A link to those parts of `lane` that the new side has, with the op's plain bits for the others. A lowering
    /// drops the upper half of a sum that is only truncated.
    fn partial_link(
        &mut self,
        terms: &mut Terms,
        original: Original,
        (lane, operands): (Lane, &[Candidate]),
        path: Term,
    ) -> Option<Link> {
        let Original { op, result, plain, origin, .. } = original;
        let split = self.links.split_of(op.elems[result])?;
        let plain_parts = equal_parts(terms, plain, split.count).into_iter();
        let mut parts = Vec::from_iter(plain_parts.map(|bits| Lane::defined(terms, bits)));
        let mut has_any = false;
        for (index, bits) in (0..).zip(equal_parts(terms, lane.bits, split.count)) {
            let part = ((Lane { bits, ..lane }, split.part), origin);
            let guesses = self.guesses(terms, part, operands, Scope::Within(0));
            match self.replacement(terms, (original, Claim::HoldsPart(index)), &guesses, path) {
                Ok(Some((link, _))) => {
                    (parts[index as usize], has_any) = (link.viewed(terms), true)
                }
                Ok(None) => continue,
                Err(_) => {
                    self.cuts.note(None);
                    return None;
                }
            }
            // An op that may give either of two parts need not be free to give both at once.
            if op.choice_on(result).is_some() {
                break;
            }
        }
        has_any.then(|| self.links.join(terms, split, parts))?
    }

    /// The first guess that holds `lane`, given what the ops before it make of its operands.
    fn lemma(
        &mut self,
        terms: &mut Terms,
        Original { op, args, result, .. }: Original,
        (lane, choices): (Lane, &[Term]),
        guesses: Vec<Link>,
    ) -> Option<Link> {
        for (&arg, &elem) in args.iter().zip(&op.params).filter(|_| !guesses.is_empty()) {
            if let Some(container) = self.links.of(arg, elem).and_then(|it| it.container(arg)) {
                self.paddings.learn(terms, self.cuts, container);
            }
        }
        let is_lemma = |link: &Link| {
            let view = link.viewed(terms);
            let bits = match op.choice_on(result) {
                Some(choice) if lane.bits != view.bits => {
                    let mut chosen = choices.to_vec();
                    chosen[choice] = view.bits;
                    op.apply(terms, args, &chosen).lanes[result].bits
                }
                _ => lane.bits,
            };
            let Violation { poison, value, .. } = violation(terms, Lane { bits, ..lane }, view);
            self.cuts.is_lemma(terms, poison) && self.cuts.is_lemma(terms, value)
        };
        guesses.into_iter().find(is_lemma)
    }

    /// The new side around the values that lie `layers` of paired ops behind `operands`.
    fn vicinity(&self, terms: &Terms, operands: &[Candidate], layers: usize) -> Vicinity {
        let mut pending = VecDeque::from_iter(operands.iter().map(|it| (*it, layers)));
        let (mut seen, mut inputs) = (FxHashSet::default(), Vec::new());
        while let Some(((lane, elem), layers)) = pending.pop_front() {
            if terms.as_const(lane.bits).is_some() || !seen.insert(lane) {
                continue;
            }
            match self.steps.get(&lane).filter(|it| !it.operands.is_empty()) {
                Some(step) if (!step.is_paired || layers > 0) && seen.len() < MAX_BEHIND => {
                    let layers = layers - usize::from(step.is_paired);
                    pending.extend(step.operands.iter().map(|it| (*it, layers)));
                }
                _ => inputs.extend(self.links.holders(lane, elem).into_iter().map(|it| (lane, it))),
            }
        }
        let holders = Vec::from_iter(inputs.iter().map(|(_, holder)| *holder));
        Vicinity::new(terms, &inputs, self.links.computed_from(terms, &holders))
    }

    /// The lanes of the new side that may hold `lane`, the likeliest first. They may hold it in parts.
    fn guesses(
        &mut self,
        terms: &mut Terms,
        ((lane, elem), origin): (Candidate, Text),
        operands: &[Candidate],
        scope: Scope,
    ) -> Vec<Link> {
        let mut vicinity = match scope {
            Scope::Within(layers) => Some(self.vicinity(terms, operands, layers)),
            Scope::Function => None,
        };
        let operands = operands.iter().filter_map(|(lane, elem)| self.links.of(*lane, *elem));
        let operands = &Vec::from_iter(operands.map(|link| link.held));
        let parts = operands.iter().flat_map(|operand| self.links.parts_of(*operand));
        let read: Vec<_> = operands.iter().chain(parts).copied().collect();
        let mut like = |terms: &mut Terms, lane: Lane, elem| {
            let mut guesses = match &mut vicinity {
                Some(vicinity) => self.simulation.near(terms, (lane, elem), vicinity),
                None => self.simulation.like(terms, (lane, elem), &read),
            };
            self.links.rank(terms, &mut guesses, (lane, origin), operands);
            guesses
        };
        let wholes = like(terms, lane, elem);
        let Some(split) = self.links.split_of(elem) else { return wholes };
        let width = terms.width(lane.bits) / split.count;
        let mut choices = vec![Vec::new()];
        for bits in equal_parts(terms, lane.bits, split.count) {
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
    fn replacement(
        &mut self,
        terms: &mut Terms,
        claim: (Original, Claim),
        guesses: &[Link],
        path: Term,
    ) -> Result<Option<(Link, Site)>, String> {
        self.cuts.is_worth_trying().then_some(()).ok_or("too many proofs were undecided")?;
        let mut undecided = Vec::new();
        for frees_constants in [true, false] {
            for link in guesses.iter().take(MAX_REPLACEMENTS) {
                let found = self.links.replacement(terms, claim, link, frees_constants);
                let Some(site) = found else { continue };
                match self.paddings.decide(terms, self.cuts, &site) {
                    Ok(Some(proof)) => {
                        let ubs = self.links.ubs_within(terms, &site.applications, path);
                        self.cuts.excused.extend(ubs.into_iter().filter(|_| proof.is_as_defined));
                        return Ok(Some((link.clone(), site)));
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
