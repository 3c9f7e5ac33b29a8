//! The constants, flags and known bits of the cases at one site. They are drawn at random, and Z3 gives those that
//! no draw finds.

use crate::choice;
use crate::cover::pruned;
use crate::draw::Drawer;
use crate::faults::{Fault, Faults};
use crate::moves;
use crate::reading::{MAX_USES, Reading, Source};
use crate::sketch::{Sketch, ops_of, written_node};
use crate::subject::Subject;
use crate::write::write;
use fastrand::Rng;
use plumb_ir::{Fact, PatternKind, Scalar, Term, Terms, Word, signed};
use plumb_semantics::Input;
use plumb_verify::{Answer, Effort};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many draws go to finding a case that fires, and to showing faults.
const WITNESS_DRAWS: usize = 40;
const VALUE_DRAWS: usize = 400;
const MODE_DRAWS: usize = 60;

/// How many more cases are kept at a corner width.
const CORNER_CASES: usize = 2;

/// Z3 is asked no more once so many queries in a row have shown nothing. One that it cannot decide counts as several.
const MAX_IDLE_QUERIES: usize = 16;
const UNDECIDED_WEIGHT: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unsolved {
    Impossible,
    Undecided,
}

/// Which faults the cases at a site must show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// None: one case that fires is enough.
    Witness,
    /// As many as a few cases can.
    Corner,
    /// Those of the terms that depend on more than modes.
    Values,
    All,
}

pub(crate) struct Search<'a> {
    pub subject: &'a Subject<'a>,
    pub rng: Rng,
}

impl Search<'_> {
    /// Whether what `reading` says of `sketch`, namely that it `passes` or not, is all that decides the rule there.
    fn is_telling(&self, sketch: &Sketch, passes: bool) -> bool {
        let subject = self.subject;
        if subject.has_parameters(sketch) || subject.rule.moves_lanes {
            let is_valid = write(subject, sketch).is_some();
            let has_plan = || subject.has_parameters(sketch) || subject.readings(sketch).is_some();
            return is_valid && if passes { subject.holds(sketch) } else { has_plan() };
        }
        !passes
            || subject
                .readings(sketch)
                .is_none_or(|it| it.narrow.is_none() || subject.holds(sketch))
    }

    fn fires(&self, reading: &Reading, sketch: &Sketch) -> bool {
        reading.passes(&reading.rows(self.subject, sketch)) && self.is_telling(sketch, true)
    }

    fn draw(&mut self, drawer: &Drawer<'_>, from: &Sketch) -> Sketch {
        let drawn = drawer.values(from, &mut self.rng);
        match self.subject.rule.moves_lanes && !self.subject.is_fold() {
            true => moves::draw(self.subject, &drawn, &mut self.rng),
            false => drawn,
        }
    }

    /// A sketch at the site of `start` on which the guard of `reading` holds. It has no flag that it does not need.
    pub fn witness(&mut self, reading: &Reading, start: &Sketch) -> Option<Sketch> {
        if self.fires(reading, start) {
            return Some(start.clone());
        }
        let drawer = Drawer::new(self.subject, reading);
        let draws = if self.subject.rule.moves_lanes { 10 * VALUE_DRAWS } else { WITNESS_DRAWS };
        for _ in 0..draws {
            let drawn = self.draw(&drawer, start);
            if self.fires(reading, &drawn) {
                return Some(drawn);
            }
        }
        let solved = self.solve(reading, start, Effort::Quick, |_| reading.guard);
        solved.ok().filter(|it| self.fires(reading, it))
    }

    /// `start`, with values that make a goal true.
    fn solve(
        &self,
        reading: &Reading,
        start: &Sketch,
        effort: Effort,
        goal: impl FnOnce(&mut Terms) -> Term,
    ) -> Result<Sketch, Unsolved> {
        let subject = self.subject;
        // Z3 knows nothing of shapes.
        if subject.rule.moves_lanes && !subject.is_fold() {
            return Err(Unsolved::Undecided);
        }
        let mut terms = reading.plan.terms.clone();
        let goal = goal(&mut terms);
        let (read, mut eithers) = (terms.reachable(&[goal, reading.premise]), BTreeMap::new());
        let sources = Vec::from_iter(reading.sources.iter().filter(|(var, _)| read.contains(var)));
        let premises =
            sources.iter().map(|(var, _)| self.premise(reading, &mut terms, *var, &mut eithers));
        let premises = Vec::from_iter(premises.chain([reading.premise, goal]));
        let goal = terms.all_of(premises);
        if terms.as_bool(goal) == Some(false) {
            return Err(Unsolved::Impossible);
        }
        let prover = if effort == Effort::Glance {
            &subject.shared.hasty_prover
        } else {
            &subject.shared.prover
        };
        let model = match prover.decide(&terms, goal, effort, &subject.rule.name) {
            Answer::Possible(model) => model,
            Answer::Impossible(_) => return Err(Unsolved::Impossible),
            Answer::Undecided(_) => return Err(Unsolved::Undecided),
        };
        let mut solved = start.clone();
        for (var, _) in sources {
            reading.assign(subject, &mut solved, *var, model.eval(&terms, &[*var])[0]);
        }
        for (node, (either, is_veiled)) in eithers {
            let word =
                |var: Term| signed(model.eval(&terms, &[var])[0], terms.width(var)).as_u256();
            solved.slots[node].either = Some(either.map(word));
            solved.slots[node].is_veiled = word(is_veiled) != 0;
        }
        Ok(solved)
    }

    /// That a sketch can give `var` its value. `eithers` has the two constants behind each node's known bits,
    /// and whether they are veiled.
    fn premise(
        &self,
        reading: &Reading,
        terms: &mut Terms,
        var: Term,
        eithers: &mut BTreeMap<usize, ([Term; 2], Term)>,
    ) -> Term {
        let (subject, width) = (self.subject, terms.width(var));
        let within = |terms: &mut Terms, low: u32, high: u32| {
            terms.build([var], |[var]| var.like(low).ule(var) & var.ule(var.like(high)))
        };
        match reading.source(var) {
            Some(Source::Mode(node, at)) => {
                let (.., def) = ops_of(subject.registry, subject.rule)
                    .find(|it| it.0 == node)
                    .expect("it has modes");
                let field = &def.fields[at];
                match subject.licences().iter().find(|it| it.0 == node && it.1.name == field.name) {
                    Some((.., value)) => terms.is(var, *value),
                    None if field.is_flag() => terms.bool(true),
                    None => within(terms, *field.values().start(), *field.values().end()),
                }
            }
            Some(Source::Input(Input::Uses(node))) => {
                within(terms, Reading::own_uses(subject, node), MAX_USES)
            }
            Some(Source::Input(Input::Fact(node, fact))) if reading.can_feed(subject, node) => {
                let node = written_node(subject.rule, node);
                let either = *eithers
                    .entry(node)
                    .or_insert_with(|| ([(); 2].map(|()| terms.var(width)), terms.var(1)));
                let mask = choice::mask(
                    terms,
                    subject.choice(reading.plan.types[node].elem()),
                    fact,
                    either,
                );
                terms.eq(var, mask)
            }
            Some(Source::Input(Input::Fact(_, fact))) => {
                terms.is(var, Word::from(fact == Fact::SignCopies) << (width - 1))
            }
            _ => terms.bool(true),
        }
    }

    /// More sketches at the site of `witness`, which show the faults that it does not.
    pub fn telling(&mut self, reading: Reading, witness: &Sketch, depth: Depth) -> Vec<Sketch> {
        let faults = Faults::of(reading);
        let (reading, subject) = (&faults.reading, self.subject);
        let mut hidden = faults.list.clone();
        hidden.retain(|fault| fault.is_on_values || depth == Depth::All);
        let rows = reading.rows(subject, witness);
        hidden.retain(|fault| !faults.shows(subject, witness, &rows, *fault));

        let drawer = Drawer::new(subject, reading);
        let has_values = reading.read_sources().any(|it| !matches!(it.1, Source::Mode(..)));
        let draws = match depth {
            Depth::Witness => 0,
            Depth::Corner => WITNESS_DRAWS,
            _ if subject.rule.moves_lanes => 3 * VALUE_DRAWS,
            _ if has_values => VALUE_DRAWS,
            _ => MODE_DRAWS,
        };
        let mut firing = vec![witness.clone()];
        let mut found = self.phase(&faults, &mut hidden, &mut firing, draws, |search, from| {
            Some(search.draw(&drawer, from))
        });
        if depth < Depth::Values {
            found.sort_by_cached_key(|sketch| {
                let rows = reading.rows(subject, sketch);
                Reverse(
                    faults
                        .list
                        .iter()
                        .filter(|it| faults.shows(subject, sketch, &rows, **it))
                        .count(),
                )
            });
            found.truncate(CORNER_CASES);
            return found;
        }
        // These start from sketches with no needless flag, so that each has the flags of one mode.
        let plain = firing.clone();
        found.extend(self.phase(
            &faults,
            &mut hidden,
            &mut firing,
            if has_values { VALUE_DRAWS / 2 } else { MODE_DRAWS },
            |search, _| {
                let from = &plain[search.rng.usize(..plain.len())];
                let from =
                    if search.rng.bool() { &drawer.values(from, &mut search.rng) } else { from };
                Some(drawer.modes(from, &mut search.rng))
            },
        ));
        // A wrong condition is the least likely to show by chance, so those go first.
        hidden.sort_by_key(|fault| reading.plan.terms.width(fault.term) == 1);
        let mut idle = 0;
        while let Some(fault) = hidden.pop().filter(|_| idle < MAX_IDLE_QUERIES) {
            let solved =
                self.solve(reading, witness, Effort::Glance, |terms| faults.goal(terms, fault));
            hidden.push(fault);
            let shown =
                self.phase(&faults, &mut hidden, &mut firing, 1, |_, _| solved.clone().ok());
            hidden.retain(|it| *it != fault);
            idle = match solved {
                _ if !shown.is_empty() => 0,
                Err(Unsolved::Undecided) => idle + UNDECIDED_WEIGHT,
                _ => idle + 1,
            };
            found.extend(shown);
        }
        found
    }

    /// Tries `count` sketches, each made from one that fires. Gives a few that show all the `hidden` faults that any does.
    fn phase(
        &mut self,
        faults: &Faults,
        hidden: &mut Vec<Fault>,
        firing: &mut Vec<Sketch>,
        count: usize,
        mut make: impl FnMut(&mut Self, &Sketch) -> Option<Sketch>,
    ) -> Vec<Sketch> {
        let (subject, wanted, mut kept) = (self.subject, hidden.clone(), Vec::new());
        for _ in 0..count {
            if hidden.is_empty() {
                break;
            }
            let from = &firing[self.rng.usize(..firing.len())];
            let Some(sketch) = make(self, from) else { continue };
            if subject.rule.moves_lanes && write(subject, &sketch).is_none() {
                continue;
            }
            let rows = faults.reading.rows(subject, &sketch);
            let shows = |fault: &Fault| faults.shows(subject, &sketch, &rows, *fault);
            let passes = faults.reading.passes(&rows);
            if hidden.iter().any(shows) && self.is_telling(&sketch, passes) {
                let shown = Vec::from_iter(wanted.iter().copied().filter(shows));
                hidden.retain(|fault| !shown.contains(fault));
                firing.extend(passes.then(|| sketch.clone()));
                kept.push((sketch, shown));
            }
        }
        pruned(kept)
    }

    /// `witness` with constants that differ from lane to lane, and then with a last lane that fails the guard.
    pub fn by_lane(&mut self, reading: &Reading, witness: &Sketch) -> [Option<Sketch>; 2] {
        let (subject, rule) = (self.subject, self.subject.rule);
        let lanes =
            witness.shape().lanes().filter(|it| (2..=16).contains(it)).unwrap_or(0) as usize;
        let is_shaped = |node: &usize| {
            matches!(rule.pattern[*node].kind, PatternKind::Constant(_))
                && witness.slots[*node].ty.shape() == witness.shape()
                && !matches!(witness.slots[*node].ty.elem(), Scalar::Number(_))
        };
        let nodes = Vec::from_iter((0..rule.pattern.len()).filter(|it| lanes > 0 && is_shaped(it)));
        let (drawer, mut good, mut bad) =
            (Drawer::new(subject, reading), vec![witness.clone()], None);
        for _ in 0..if nodes.is_empty() { 0 } else { 4 * WITNESS_DRAWS } {
            let (drawn, mut lane) = (drawer.values(witness, &mut self.rng), witness.clone());
            for &node in &nodes {
                let is_read =
                    reading.read_sources().any(|it| it.1 == Source::Input(Input::Bits(node)));
                lane.slots[node].lanes[0] = match is_read {
                    true => drawn.slots[node].lanes[0],
                    false => crate::draw::plain_word(lane.slots[node].ty.elem(), &mut self.rng),
                };
            }
            if !reading.passes(&reading.rows(subject, &lane)) {
                bad.get_or_insert(lane);
            } else if good.len() < lanes && !good.contains(&lane) && self.is_telling(&lane, true) {
                good.push(lane);
            }
        }
        let joined = |parts: Vec<&Sketch>| {
            let mut whole = witness.clone();
            for &node in &nodes {
                whole.slots[node].lanes = parts.iter().map(|it| it.slots[node].lanes[0]).collect();
                if whole.slots[node].lanes.iter().all(|it| *it == whole.slots[node].lanes[0]) {
                    whole.slots[node].lanes.truncate(1);
                }
            }
            whole
        };
        let but_last = || good.iter().cycle().take(lanes.saturating_sub(1));
        [
            (good.len() > 1).then(|| joined(good.iter().cycle().take(lanes).collect())),
            bad.as_ref().map(|bad| joined(but_last().chain([bad]).collect())),
        ]
    }
}
