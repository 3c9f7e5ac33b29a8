//! Which lanes of the new side hold those of the old, and the ops that lead from some to another.

use super::padding::{Container, Site};
use super::simulate::Candidate;
use crate::execute::{Run, Split, Workspace};
use crate::replacement::{Claim, Padding, Replacement, Value};
use crate::template::Template;
use crate::validator::Validator;
use plumb_ir::{Scalar, Term, Terms, Text};
use plumb_semantics::{Lane, Setting};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

/// The most values in a replacement, which also bounds the stack.
const MAX_VALUES: usize = 256;

/// How many ops of the new side are looked at around one of the old, and how many users of one lane.
const MAX_NEAR: usize = 96;
const MAX_USERS: usize = 12;

/// How many ops may lie between an operand and a value that was computed from it earlier.
const MAX_DETOUR: usize = 6;

/// A lane of the new side that holds one of the old.
///
/// The old lane has the bits that `view` makes of `held`, and is poison wherever that is.
#[derive(Clone)]
pub(super) struct Link {
    pub held: Lane,
    /// The boundary cast to the old lane's type, which is no wider.
    pub view: Arc<Template>,
}

impl Link {
    pub fn new(
        validator: &Validator,
        setting: &Setting,
        (held, container): (Lane, Scalar),
        elem: Scalar,
    ) -> Option<Link> {
        let view = validator.cast(setting, container, elem).ok()?;
        let is_wide = view.width_of_param(0) >= view.width_of_result(0);
        is_wide.then_some(Link { held, view })
    }

    pub fn viewed(&self, terms: &mut Terms) -> Lane {
        self.view.apply(terms, &[self.held], &[]).lanes[0]
    }

    /// What holds `old`, if it has bits to spare above an integer.
    pub fn container(&self, old: Lane) -> Option<Container> {
        let width = self.view.width_of_result(0);
        (self.view.params[0].float().is_none() && width < self.view.width_of_param(0))
            .then_some(Container { bits: self.held.bits, width, poison: old.poison })
    }
}

/// A result of an op of the old side, on lanes of the run that follows the new side.
#[derive(Clone, Copy)]
pub(super) struct Original<'o> {
    pub op: &'o Arc<Template>,
    pub args: &'o [Lane],
    pub result: usize,
    /// The bits that it has if no freedom of the op is used.
    pub plain: Term,
    pub origin: Text,
}

/// What is known of how the new side's lanes stand to the old side's.
pub(super) struct Links<'r, 'a> {
    validator: &'r Validator,
    setting: Setting,
    after: &'r Run<'a>,
    /// The first application of the new side that gives each lane, and which result that is.
    sources: FxHashMap<Lane, (usize, usize)>,
    /// The applications of the new side that take each lane, in order.
    users: FxHashMap<Lane, Vec<usize>>,
    /// The application that gives the lane of the last link. A pass mostly keeps the order of ops.
    cursor: usize,
    /// The types that the new side casts between, both ways round.
    casts: FxHashSet<[Scalar; 2]>,
    /// The first container that the new side casts each input to. Its view is the input itself.
    inputs: FxHashMap<Lane, Link>,
    proved: FxHashMap<(Lane, Scalar), Link>,
    /// The lanes that hold some result of the old side already.
    taken: FxHashSet<Lane>,
    /// The parts of each lane that a link has joined.
    joined: FxHashMap<Lane, (Split, Vec<Lane>)>,
}

impl<'r, 'a> Links<'r, 'a> {
    pub fn new(validator: &'r Validator, workspace: &Workspace, after: &'r Run<'a>) -> Self {
        let (setting, mut sources) = (workspace.setting.clone(), FxHashMap::default());
        let mut users = FxHashMap::<Lane, Vec<usize>>::default();
        for (at, application) in after.applications.iter().enumerate() {
            application.args.iter().for_each(|arg| users.entry(*arg).or_default().push(at));
            for (result, lane) in application.applied.lanes.iter().enumerate() {
                if !application.args.contains(lane) {
                    sources.entry(*lane).or_insert((at, result));
                }
            }
        }
        let given = workspace.inputs.iter().flat_map(|(_, input)| input.lanes.iter());
        let given: FxHashSet<_> = given.collect();
        let (mut casts, mut inputs) = (FxHashSet::default(), FxHashMap::default());
        for cast in after.applications.iter().filter(|it| it.template.is_cast) {
            let (from, to) = (cast.template.params[0], cast.template.elems[0]);
            casts.extend([[from, to], [to, from]]);
            if given.contains(&cast.args[0])
                && from.bits(setting.index_bits) < to.bits(setting.index_bits)
                && let Some(link) =
                    Link::new(validator, &setting, (cast.applied.lanes[0], to), from)
            {
                inputs.entry(cast.args[0]).or_insert(link);
            }
        }
        let proved = inputs.iter().map(|(old, link)| ((*old, link.view.elems[0]), link.clone()));
        let (proved, (taken, joined, cursor)) = (proved.collect(), Default::default());
        Links {
            validator,
            setting,
            after,
            sources,
            users,
            cursor,
            casts,
            inputs,
            proved,
            taken,
            joined,
        }
    }

    /// How the new side holds an `elem` in parts: by its casts, or else as those that the type has of its own.
    pub fn split_of(&self, elem: Scalar) -> Option<Split> {
        self.after.splits.iter().copied().find(|split| split.whole == elem).or_else(|| {
            let parts = elem.parts().filter(|parts| parts.iter().all(|it| *it == parts[0]))?;
            Some(Split { whole: elem, part: parts[0], count: parts.len() as u32 })
        })
    }

    /// A link to lanes of the new side as one, though no op of it need join them.
    pub fn join(&mut self, terms: &mut Terms, split: Split, parts: Vec<Lane>) -> Option<Link> {
        let template = self.validator.join(&self.setting, split).ok()?;
        let whole = template.apply(terms, &parts, &[]).lanes[0];
        self.joined.insert(whole, (split, parts));
        Link::new(self.validator, &self.setting, (whole, split.whole), split.whole)
    }

    pub fn parts_of(&self, whole: Lane) -> &[Lane] {
        self.joined.get(&whole).map_or(&[], |(_, parts)| parts)
    }

    /// The lanes that hold `old`, whole or in parts, with their types.
    pub fn holders(&self, old: Lane, elem: Scalar) -> Vec<Candidate> {
        let Some(link) = self.proved.get(&(old, elem)) else { return vec![(old, elem)] };
        match self.joined.get(&link.held) {
            Some((split, parts)) => parts.iter().map(|part| (*part, split.part)).collect(),
            None => vec![(link.held, link.view.params[0])],
        }
    }

    /// `operands`, and the first lanes that the new side computes from the last of them, with nothing but the others.
    pub fn computed_from(&self, terms: &Terms, operands: &[Candidate]) -> Vec<Candidate> {
        let mut found = operands.to_vec();
        found.sort_by_key(|(lane, _)| Reverse(self.sources.get(lane)));
        let mut known: FxHashMap<Lane, bool> = found.iter().map(|it| (it.0, true)).collect();
        // A lane that holds an input stands for it, and the other way round.
        let inputs = found.iter().filter_map(|(lane, _)| self.sources.get(lane));
        let casts = inputs.map(|(at, _)| &self.after.applications[*at]);
        let casts = casts.filter(|it| it.template.is_cast && self.inputs.contains_key(&it.args[0]));
        known.extend(casts.map(|cast| (cast.args[0], true)));
        let mut pending = BTreeSet::from_iter(found.iter().flat_map(|it| self.users_of(it.0)));
        let last = found.first().and_then(|(lane, _)| self.sources.get(lane));
        pending.retain(|at| last.is_none_or(|(last, _)| at > last));
        for _ in 0..MAX_NEAR {
            let Some(at) = pending.pop_first() else { break };
            let application = &self.after.applications[at];
            if application.args.iter().all(|it| self.follows(terms, *it, &mut known, MAX_DETOUR)) {
                for (lane, elem) in
                    application.applied.lanes.iter().zip(&application.template.elems)
                {
                    if terms.as_const(lane.bits).is_none() {
                        known.insert(*lane, true);
                        found.push((*lane, *elem));
                        pending.extend(self.users_of(*lane).filter(|user| *user > at));
                    }
                }
            }
        }
        found
    }

    /// The first users of `lane`, and those from the cursor on.
    fn users_of(&self, lane: Lane) -> impl Iterator<Item = usize> {
        let all = self.users.get(&lane).map_or(&[][..], |it| it);
        let (earlier, later) = all.split_at(all.partition_point(|at| *at <= self.cursor));
        earlier.iter().take(MAX_USERS).chain(later.iter().take(MAX_USERS)).copied()
    }

    /// Whether `lane` is at most `depth` ops from constants and the lanes that are `known` to follow.
    fn follows(
        &self,
        terms: &Terms,
        lane: Lane,
        known: &mut FxHashMap<Lane, bool>,
        depth: usize,
    ) -> bool {
        if let Some(follows) = known.get(&lane) {
            return *follows;
        }
        let source = self.sources.get(&lane).filter(|_| depth > 0);
        let follows = terms.as_const(lane.bits).is_some()
            || source.is_some_and(|(at, _)| {
                let mut args = self.after.applications[*at].args.iter();
                args.all(|arg| self.follows(terms, *arg, known, depth - 1))
            });
        *known.entry(lane).or_insert(follows)
    }

    /// The lanes that `lane` is computed from, as far back as constants and `ends`.
    fn cone(&self, terms: &Terms, lane: Lane, ends: &[Lane]) -> FxHashSet<Lane> {
        let (mut cone, mut pending) = (FxHashSet::default(), VecDeque::from([lane]));
        while let Some(lane) = pending.pop_front().filter(|_| cone.len() < MAX_VALUES) {
            if terms.as_const(lane.bits).is_none()
                && cone.insert(lane)
                && let Some((at, _)) = self.sources.get(&lane).filter(|_| !ends.contains(&lane))
            {
                let args = self.after.applications[*at].args.iter();
                pending.extend(args.map(|arg| self.inputs.get(arg).map_or(*arg, |it| it.held)));
            }
        }
        cone
    }

    /// Puts the likeliest guesses at `old` first: those that need no op, or else are computed from all of `operands`,
    /// were made last of the op at `origin`, and are not just halfway to a value. Equal ops on both sides pair off in order.
    pub fn rank(
        &self,
        terms: &Terms,
        guesses: &mut Vec<Link>,
        (old, origin): (Lane, Text),
        operands: &[Lane],
    ) {
        if guesses.len() < 2 {
            return;
        }
        let doubts = |at: &usize| {
            let Link { held, view } = &guesses[*at];
            let cone = self.cone(terms, *held, operands);
            let is_read = |lane: &Lane| {
                self.parts_of(*lane).iter().chain([lane]).any(|it| cone.contains(it))
                    || terms.as_const(lane.bits).is_some()
            };
            let types = [view.params[0], view.elems[0]];
            // What is reused there is an operand's mask or sign extension, and the next op reuses it.
            let is_emulated = types[0] != types[1] && types[0].is_int();
            let is_finished_by = |next: &Link| {
                let rest = self.cone(terms, next.held, &[operands, &[*held]].concat());
                let is_reused =
                    |it: &Lane| it != held && cone.contains(it) && !operands.contains(it);
                let rounds = |it: &Lane| {
                    it != held
                        && !operands.contains(it)
                        && types[0] != types[1]
                        && types[0].float().is_some()
                        && self.is_word(*it)
                };
                rest.contains(held) && rest.iter().any(|it| is_reused(it) || rounds(it))
            };
            let is_halfway = operands.contains(held)
                || types[0] != types[1] && !self.casts.contains(&types)
                || !is_emulated && guesses.get(at + 1).is_some_and(is_finished_by);
            let is_apart = !cone.is_empty() && !operands.iter().all(is_read);
            let own = self.sources.get(held).filter(|(at, _)| {
                let source = &self.after.applications[*at];
                source.origin == origin && !source.template.is_cast
            });
            // A later value may happen to equal one that needs no op, but the ops in between do not read it.
            let is_part = self.after.splits.iter().any(|split| split.part == types[1]);
            let needs_no_op = held.bits == old.bits
                || operands.iter().any(|operand| self.parts_of(*operand).contains(held))
                || is_part && terms.as_const(held.bits).is_some();
            (!needs_no_op, is_apart, Reverse(own), is_halfway, self.taken.contains(held))
        };
        let mut ranked: Vec<_> = (0..guesses.len()).collect();
        ranked.sort_by_cached_key(doubts);
        *guesses = ranked.into_iter().map(|at| guesses[at].clone()).collect();
    }

    /// Whether an op of the new side gives `lane` as an integer of several bits.
    fn is_word(&self, lane: Lane) -> bool {
        self.sources.get(&lane).is_some_and(|(at, result)| {
            let elem = self.after.applications[*at].template.elems[*result];
            elem.is_int() && elem != Scalar::BOOL
        })
    }

    /// Whether the new side holds some `elem` in a container.
    pub fn is_cast(&self, elem: Scalar) -> bool {
        self.casts.iter().any(|[it, _]| *it == elem)
    }

    pub fn insert(&mut self, old: Lane, link: Link) {
        let last = self.parts_of(link.held).iter().rev().find_map(|part| self.sources.get(part));
        self.cursor = last.or(self.sources.get(&link.held)).map_or(self.cursor, |(at, _)| *at);
        self.taken.insert(link.held);
        self.proved.insert((old, link.view.elems[0]), link);
    }

    /// A lane with no other link holds itself.
    pub fn of(&self, old: Lane, elem: Scalar) -> Option<Link> {
        let itself = || Link::new(self.validator, &self.setting, (old, elem), elem);
        self.proved.get(&(old, elem)).cloned().or_else(itself)
    }

    /// The replacement of `original` by `link`, if the new side's ops in it read nothing but its operands.
    /// With `frees_constants`, a constant operand that they read stands for any value.
    pub fn replacement(
        &self,
        terms: &mut Terms,
        (original, claim): (Original, Claim),
        link: &Link,
        frees_constants: bool,
    ) -> Option<Site> {
        let (values, numbers, applications, containers, freed) = Default::default();
        let mut builder =
            Builder { links: self, terms, values, numbers, applications, containers, freed };
        let operands = || original.args.iter().copied().zip(original.op.params.iter().copied());
        let mut linked = Vec::new();
        for (lane, elem) in operands() {
            if builder.constant(lane).is_some() {
                builder.freed.extend(frees_constants.then_some((lane, elem, None)));
            } else if !linked.iter().any(|(it, _)| *it == (lane, elem)) {
                let link = self.of(lane, elem)?;
                let (held, is_itself) = (link.held, link.view.params[0] == elem);
                let mut number = builder.push_linked(lane, link)?;
                if is_itself {
                    number = builder.with_known_parts(held, number)?;
                }
                // Two operands that one lane holds are more alike than the replacement would know.
                builder.numbers.insert(held, number).is_none().then_some(())?;
                builder.add_parts(held, number)?;
                linked.push(((lane, elem), number));
            }
        }
        let held = builder.value(link.held, link.view.params[0])?;
        let freed =
            builder.freed.iter().filter_map(|(lane, elem, at)| Some(((*lane, *elem), (*at)?)));
        let count = linked.len();
        linked.extend(freed);
        if frees_constants && linked.len() == count {
            return None;
        }
        let number = |operand: (Lane, Scalar)| match linked.iter().find(|(it, _)| *it == operand) {
            Some((_, number)) => Some(*number),
            None => builder.push(builder.constant(operand.0)?),
        };
        let args = operands().map(number).collect::<Option<_>>()?;
        let (op, result, view) = (original.op.clone(), original.result, link.view.clone());
        let Builder { values, containers, applications, .. } = builder;
        let replacement = Replacement { values, op, args, result, held, view, claim };
        Some(Site { replacement, containers, applications })
    }

    /// The terms of [`Run::ubs`] of those `applications` that are reached only where `path` holds.
    pub fn ubs_within(&self, terms: &mut Terms, applications: &[usize], path: Term) -> Vec<Term> {
        let is_always = terms.as_bool(path) == Some(true);
        let applications = applications.iter().map(|at| &self.after.applications[*at]);
        let within = applications.filter(|it| is_always || it.path == path);
        within.map(|it| terms.and(it.path, it.applied.ub)).collect()
    }
}

struct Builder<'b, 'r, 'a> {
    links: &'b Links<'r, 'a>,
    terms: &'b mut Terms,
    values: Vec<Value>,
    /// The value for each lane of the new side so far.
    numbers: FxHashMap<Lane, usize>,
    applications: Vec<usize>,
    containers: Vec<(usize, Container)>,
    /// The constant operands that may stand for any value, and that value once the new side reads it.
    freed: Vec<(Lane, Scalar, Option<usize>)>,
}

impl Builder<'_, '_, '_> {
    fn push(&mut self, value: Value) -> Option<usize> {
        self.values.push(value);
        (self.values.len() <= MAX_VALUES).then(|| self.values.len() - 1)
    }

    fn push_linked(&mut self, old: Lane, link: Link) -> Option<usize> {
        self.containers.extend(link.container(old).map(|it| (self.values.len(), it)));
        self.push(Value::Linked(link.view, Padding::Any))
    }

    /// The value `number`, with those parts of `whole` that are constants or parts of an earlier operand.
    fn with_known_parts(&mut self, whole: Lane, mut number: usize) -> Option<usize> {
        for (index, part) in (0..).zip(self.links.parts_of(whole)) {
            let known = match self.constant(*part) {
                Some(constant) => Some(self.push(constant)?),
                None => self.numbers.get(part).copied(),
            };
            if let Some(part) = known {
                number = self.push(Value::WithPart { whole: number, index, part })?;
            }
        }
        Some(number)
    }

    /// If `whole`, which is the value `number`, was joined from parts, then those are its parts.
    fn add_parts(&mut self, whole: Lane, number: usize) -> Option<()> {
        let Some((split, parts)) = self.links.joined.get(&whole) else { return Some(()) };
        for (index, part) in (0..).zip(parts) {
            let op = self.links.validator.part(&self.links.setting, *split, index).ok()?;
            let own = self.push(Value::Result { op, args: vec![number], result: 0 })?;
            self.numbers.entry(*part).or_insert(own);
        }
        Some(())
    }

    fn constant(&self, lane: Lane) -> Option<Value> {
        let (word, is_poison) = (self.terms.as_const(lane.bits)?, self.terms.as_bool(lane.poison)?);
        Some(Value::Constant { width: self.terms.width(lane.bits), word, is_poison })
    }

    /// The value for a lane of the new side, which is read as an `elem`.
    fn value(&mut self, lane: Lane, elem: Scalar) -> Option<usize> {
        if let Some(constant) = self.constant(lane) {
            return self.freed_constant(lane, elem).or_else(|| self.push(constant));
        } else if let Some(number) = self.numbers.get(&lane) {
            return Some(*number);
        } else if let Some(Link { held, view }) = self.links.inputs.get(&lane) {
            let args = vec![*self.numbers.get(held)?];
            let number = self.push(Value::Result { op: view.clone(), args, result: 0 })?;
            self.numbers.insert(lane, number);
            return Some(number);
        }
        if let Some((split, parts)) = self.links.joined.get(&lane) {
            let op = self.links.validator.join(&self.links.setting, *split).ok()?;
            let args =
                parts.iter().map(|part| self.value(*part, split.part)).collect::<Option<_>>()?;
            return self.push(Value::Result { op, args, result: 0 });
        }
        let (at, result) = *self.links.sources.get(&lane)?;
        (self.applications.len() < MAX_VALUES).then(|| self.applications.push(at))?;
        let application = &self.links.after.applications[at];
        let args = application.args.iter().zip(&application.template.params);
        let args = args.map(|(arg, elem)| self.value(*arg, *elem)).collect::<Option<_>>()?;
        let number = self.push(Value::Result { op: application.template.clone(), args, result })?;
        self.numbers.insert(lane, number);
        Some(number)
    }

    /// The value of the constant operand that `lane` holds, if there is one.
    fn freed_constant(&mut self, lane: Lane, container: Scalar) -> Option<usize> {
        let Links { validator, setting, .. } = self.links;
        for at in 0..self.freed.len() {
            let (operand, elem, known) = self.freed[at];
            let Some(link) = Link::new(validator, setting, (lane, container), elem) else {
                continue;
            };
            if link.viewed(self.terms) != operand {
                continue;
            } else if let Some(number) = known {
                // Only the lane that was first seen to hold it is that value.
                let is_first = self.numbers.get(&lane) == Some(&number);
                return is_first.then_some(number);
            }
            let number = self.push_linked(operand, link)?;
            self.freed[at].2 = Some(number);
            self.numbers.insert(lane, number);
            return Some(number);
        }
        None
    }
}
