//! What the rest of the program sees a function do: unknown ops, calls, and the loops that stand for each other.
//!
//! Each effect is numbered by how many came before it on its path. What it gives, what it leaves in memory and
//! whether it returns are unknown functions of that number, which both sides share. That is sound because the
//! effects of one number are proved to be the same op, on operands and memory that the new side refines.

use super::executor::Executor;
use super::layout::Layout;
use super::memory::Address;
use super::run::{At, Observed};
use super::state::{COUNT_BITS, State};
use super::stop::{Side, Stop};
use super::unknowns::Function;
use super::value::Symbolic;
use plumb_ir::{Prim, Scalar, Term, Text, Type, Value};
use plumb_semantics::{Lane, Violation};
use rustc_hash::FxHashMap;

/// At how many of the addresses that the new side writes memory is compared, besides at any address.
const MAX_WRITTEN: usize = 16;

/// With how many pure ops of the new side one of the original is compared.
const MAX_CANDIDATES: usize = 8;

/// An effect that is about to happen.
pub(crate) struct Effect {
    /// All that it is but for its operands. Two effects correspond only if this is equal.
    pub identity: String,
    /// How a counterexample names it.
    pub name: String,
    pub operands: Vec<Symbolic>,
    pub uses_memory: bool,
    /// Into how many regions or blocks it may pass control.
    pub ways: usize,
    /// Whether control may never come back from it.
    pub may_stop: bool,
}

/// An effect that has happened.
#[derive(Clone)]
pub(crate) struct Happened {
    function: Function,
    number: Term,
    /// The state in which each of its ways is entered.
    pub ways: Vec<State>,
}

/// What a side did in an effect.
pub(crate) struct Event {
    function: Function,
    name: String,
    origin: Text,
    state: State,
    seen: Vec<Observed>,
    /// What to say if the other side has no such op at all.
    doubt: Option<Stop>,
}

/// A pure unknown op, the lanes of its operands, and what names its results.
pub(crate) type Pure = (Vec<Lane>, Function);

impl<'a> Executor<'a, '_> {
    /// Does `effect`, and goes on where it returns. `doubt` says why its meaning is not known, if it has one.
    pub fn effect(&mut self, effect: Effect, doubt: Option<Stop>) -> Result<Happened, Stop> {
        if self.place.is_some() {
            return Err(Stop::unsupported("it has an effect for each element of a tensor"));
        }
        self.step()?;
        let Effect { identity, name, operands, uses_memory, ways, may_stop } = effect;
        let (origin, state, mut handed) = (self.current.1, self.state, Vec::new());
        for (at, operand) in operands.into_iter().enumerate() {
            if self.side == Side::After && operand.lanes.iter().any(|lane| self.has_undef(*lane)) {
                return Err(Stop::unsupported("what it makes of undef is not modelled"));
            }
            handed.push(Observed::new(
                format!("operand {at} of {name}"),
                origin,
                operand,
                state.path,
            ));
        }
        let mut event = self.event(identity, name, handed)?;
        let function = event.function;
        if uses_memory && self.workspace.layout == Layout::Indexed {
            for address in self.any_addresses() {
                event.seen.push(self.memory_view(
                    state,
                    address,
                    format!("at {}, ", event.name),
                )?);
            }
            self.havoc(function, state.effects);
        }
        doubt.clone().into_iter().for_each(|doubt| self.add_doubt(state.path, doubt));
        self.run.events.push(Event { doubt, ..event });

        let one = self.terms().constant(COUNT_BITS, 1u8);
        let next = self.terms().apply(Prim::Add, &[state.effects, one]);
        self.state.effects = self.normal(next);
        let mut happened = Happened { function, number: state.effects, ways: Vec::new() };
        if ways > 0 || may_stop {
            // Zero goes on, and one more than the last way stops.
            let (width, chooser) = ((ways + 1).ilog2() + 1, format!("way {function:?} {ways}"));
            let chooser = self.function(chooser);
            let way = self.unknown(chooser, &[state.effects], width).bits;
            self.workspace.ways.push(way);
            for number in 1..=ways {
                let is_taken = self.terms().is(way, number as u64);
                happened.ways.push(self.narrowed(is_taken));
            }
            let goes_on = self.terms().is(way, 0u8);
            self.state = self.narrowed(goes_on);
        }
        Ok(happened)
    }

    /// Hands values to an op that was reached in the current state. The other side must hand it what they refine.
    pub fn hand_over(&mut self, identity: String, values: Vec<Observed>) -> Result<(), Stop> {
        let event = self.event(identity, format!("`{}`", self.current.0), values)?;
        self.run.events.push(event);
        Ok(())
    }

    fn event(
        &mut self,
        mut identity: String,
        name: String,
        values: Vec<Observed>,
    ) -> Result<Event, Stop> {
        let mut seen = Vec::new();
        for value in values {
            identity += &format!(" {}", value.symbolic.ty);
            seen.extend(self.views(value)?);
        }
        let (function, origin) = (self.function(identity), self.current.1);
        Ok(Event { function, name, origin, state: self.state, seen, doubt: None })
    }

    /// A value that an effect gives. `name` tells it from the others.
    pub fn given_by(&mut self, effect: &Happened, name: &str, ty: Type) -> Result<Symbolic, Stop> {
        self.any_value(&format!("{:?} {name}", effect.function), Some(effect.number), ty)
    }

    /// The results of a pure op whose meaning is not known. They are those of an equal op, if there is one.
    pub fn pure(
        &mut self,
        mut identity: String,
        operands: Vec<Symbolic>,
        types: &[Type],
    ) -> Result<Vec<Symbolic>, Stop> {
        let (mut lanes, mut is_listed) = (Vec::<Lane>::new(), true);
        for operand in operands {
            identity += &format!(" {}", operand.ty);
            is_listed &= operand.array.is_none();
            if operand.lanes.iter().any(|lane| self.has_undef(*lane)) {
                return Err(Stop::unsupported("what it makes of undef is not modelled"));
            }
            if self.workspace.layout.merges(operand.ty) && self.workspace.layout != Layout::Indexed
            {
                self.needs_indices(operand.ty)?;
            }
            let observed = Observed::new(String::new(), Text::default(), operand, self.state.path);
            lanes.extend(self.views(observed)?.iter().flat_map(|it| it.symbolic.lanes.iter()));
        }
        let function = self.function(identity);
        let own = self.function(format!("{function:?} of {lanes:?}"));
        let results = |executor: &mut Self, name: Function| {
            let result =
                |(at, ty): (usize, &Type)| executor.any_value(&format!("{name:?} {at}"), None, *ty);
            types.iter().enumerate().map(result).collect::<Result<Vec<_>, _>>()
        };
        // What it gives varies with its operands, and so with the iteration or the element.
        let epochs = lanes.iter().flat_map(|lane| [lane.bits, lane.poison]);
        let epochs = epochs.map(|it| self.workspace.unknowns.epoch_of(&self.workspace.terms, it));
        let (outer, latest) = (self.epoch, epochs.max().unwrap_or(0));
        self.epoch = latest;
        let found = results(self, own);
        self.epoch = outer;
        let mut found = found?;

        // Arrays that agree at one index may differ at another, so those must be the same terms.
        let theirs = self.new_side.and_then(|it| it.pure.get(&function)).filter(|_| is_listed);
        let theirs = theirs.filter(|all| all.iter().all(|(_, name)| *name != own));
        for (operands, name) in theirs.into_iter().flatten().take(MAX_CANDIDATES) {
            let wrong =
                lanes.iter().zip(operands).map(|(old, new)| self.fails_to_refine(*old, *new));
            let wrong: Vec<_> = wrong.collect();
            let is_other = self.terms().any_of(wrong);
            for (own, theirs) in found.iter_mut().zip(results(self, *name)?) {
                *own = self.select(is_other, own, &theirs)?;
            }
        }
        let known = self.run.pure.entry(function).or_default();
        if known.iter().take(MAX_CANDIDATES).all(|(_, name)| *name != own) {
            known.push((lanes, own));
        }
        Ok(found)
    }

    fn fails_to_refine(&mut self, old: Lane, new: Lane) -> Term {
        let terms = self.terms();
        let is_equal = terms.eq(old.bits, new.bits);
        let Violation { value, poison, .. } = Violation::of_lane(terms, old.poison, new, is_equal);
        terms.or(value, poison)
    }

    /// Notes that the proof needs `new` to refine `old` here, although both are of this side.
    pub fn rely_on(&mut self, old: &Symbolic, new: &Symbolic) -> Result<(), Stop> {
        if old == new {
            return Ok(());
        }
        let (origin, path) = (self.current.1, self.state.path);
        let [old, new] =
            [old, new].map(|it| Observed::new(String::new(), origin, it.clone(), path));
        for (old, new) in self.views(old)?.into_iter().zip(self.views(new)?) {
            for (was, is) in old.symbolic.lanes.iter().zip(new.symbolic.lanes.iter()) {
                let fails = self.fails_to_refine(*was, *is);
                let fails = self.terms().and(new.path, fails);
                self.run.unproved.push(fails);
            }
        }
        Ok(())
    }

    /// One address of each type that is stored, which may be anywhere in public memory.
    pub(super) fn any_addresses(&mut self) -> Vec<Address> {
        let stored = self.workspace.plan.stored.clone().into_iter();
        let address = |elem| {
            let (number, cell) = self.workspace.any_address(elem);
            let block = self.public_block(number);
            let is_given = self.terms().is(block, 0u8);
            let given = self.workspace.placed(cell, elem);
            Address { block, cell: self.terms().ite(is_given, given, cell), elem }
        };
        stored.map(address).collect()
    }

    fn memory_view(&mut self, state: State, at: Address, what: String) -> Result<Observed, Stop> {
        let (mut lane, start) = (self.read(state.memory, at)?, self.number(0));
        let (is_freed, is_given) = (self.is_freed(at.block, start), self.same(at.block, start));
        let is_gone = self.terms().and_not(is_freed, is_given);
        lane.poison = self.terms().or(lane.poison, is_gone);
        let observed = Observed::new(what, self.current.1, self.scalar(lane, at.elem), state.path);
        Ok(Observed { at: At::Memory(at), ..observed })
    }

    /// Notes that the caller sees memory.
    pub fn observe_memory(&mut self) -> Result<(), Stop> {
        // A difference at an address that is spelled out is the easier to find.
        let mut written = self.new_side.map_or(&self.memory.written, |it| &it.written).clone();
        let (zero, mut seen) = (self.number(0), rustc_hash::FxHashSet::default());
        written.retain(|address| address.block == zero && seen.insert(*address));
        written.truncate(MAX_WRITTEN);
        self.run.written = written.clone();
        for address in written.into_iter().chain(self.any_addresses()) {
            let observed = self.memory_view(self.state, address, String::new())?;
            self.run.observed.push(observed);
        }
        Ok(())
    }

    /// Makes the observed values of the two sides correspond, once all ops have been executed.
    pub fn finish(&mut self) -> Result<(), Stop> {
        self.probe_arrays()?;
        let (events, never) = (std::mem::take(&mut self.run.events), self.terms().bool(false));
        let (mut observed, mut lacks) = (Vec::new(), never);
        let mut own = FxHashMap::<Function, Vec<&Event>>::default();
        events.iter().for_each(|event| own.entry(event.function).or_default().push(event));
        // For each event of the original, when the new side has it too.
        let mut kept = FxHashMap::<*const Event, Term>::default();
        for event in self.new_side.map_or(&events, |it| &it.events) {
            let (mut is_matched, mut seen) = (never, event.seen.clone());
            let candidates = own.get(&event.function).map_or(&[][..], |it| it);
            let key = |it: &Event| (it.state.path, it.state.effects);
            let twin = match self.side {
                Side::After => Some(event),
                Side::Before => candidates.iter().copied().find(|it| key(it) == key(event)),
            };
            if candidates.is_empty() {
                self.doubt_lacking(event);
            }
            for candidate in twin.as_ref().map_or(candidates, std::slice::from_ref) {
                self.steps += usize::from(twin.is_none());
                self.step()?;
                let is_same = self.same(candidate.state.effects, event.state.effects);
                let [is_it, is_kept] =
                    [candidate, &event].map(|it| self.terms().and(it.state.path, is_same));
                if is_it == never {
                    continue;
                }
                let kept = kept.entry(*candidate).or_insert(never);
                *kept = self.terms().or(*kept, is_kept);
                for (seen, theirs) in seen.iter_mut().zip(&candidate.seen) {
                    seen.symbolic = match is_matched == never {
                        true => theirs.symbolic.clone(),
                        false => self.select(is_it, &theirs.symbolic, &seen.symbolic)?,
                    };
                }
                is_matched = self.terms().or(is_matched, is_it);
            }
            let is_added = self.terms().and_not(event.state.path, is_matched);
            let what = format!("it reaches {} where the original does not", event.name);
            observed.push(self.claim(what, event.origin, is_added));
            observed.extend(seen);
        }
        for event in &events {
            let is_kept = kept.get(&std::ptr::from_ref(event)).copied();
            if is_kept.is_none() {
                self.doubt_lacking(event);
            }
            let is_lacking = self.terms().and_not(event.state.path, is_kept.unwrap_or(never));
            self.run.lacking.push((is_lacking, event.name.clone()));
            lacks = self.terms().or(lacks, is_lacking);
        }
        let theirs = self.new_side.map_or(&[][..], |it| &it.unproved);
        let unproved = self.workspace.terms.any_of(self.run.unproved.iter().chain(theirs).copied());
        observed.push(self.claim(String::new(), Text::default(), lacks));
        self.run.observed.splice(..0, observed);
        let claim = self.claim("a step of the proof fails".into(), Text::default(), unproved);
        self.run.observed.push(claim);
        self.run.events = events;

        // What the new side takes for granted excuses it, as undefined behaviour of the original does.
        let excluded = self.new_side.into_iter().flat_map(|it| &it.excluded);
        let excluded: Vec<_> = excluded.chain(&self.run.excluded).copied().collect();
        if self.side == Side::Before {
            self.run.ubs.extend(excluded.into_iter().map(|it| (it, Text::default())));
        }
        Ok(())
    }

    /// Puts the doubt of `event` first, and adds that the other side does not have its op.
    fn doubt_lacking(&mut self, event: &Event) {
        let Some(mut doubt) = event.doubt.clone() else { return };
        let cause = doubt.message.rsplit_once("; ").map_or(&doubt.message[..], |(cause, _)| cause);
        doubt.message =
            format!("{cause}, and the other side does not have the same op in its place");
        self.run.doubts.insert(0, (event.state.path, doubt));
    }

    /// A value that differs between the sides wherever the original finds that `fails` holds.
    fn claim(&mut self, what: String, origin: Text, fails: Term) -> Observed {
        let [always, never] = [true, false].map(|it| self.terms().bool(it));
        let bits = if self.side == Side::Before { fails } else { never };
        let symbolic = self.scalar(Lane { bits, poison: never }, Scalar::BOOL);
        Observed {
            at: At::Claim,
            value: Value::default(),
            ..Observed::new(what, origin, symbolic, always)
        }
    }

    /// Frees the buffer of `value`. That is an effect if anything else knows of the buffer.
    pub fn free(&mut self, value: &Symbolic) -> Result<(), Stop> {
        let memref = self.memref(value)?;
        if !self.is_private(&memref) {
            let operands = [self.publish(memref.block), memref.base].map(|part| {
                let lane = Lane::defined(self.terms(), part);
                self.scalar(lane, Scalar::Index)
            });
            let (identity, name) = ("free".into(), format!("`{}`", self.current.0));
            let effect = Effect {
                identity,
                name,
                operands: operands.into(),
                uses_memory: false,
                ways: 0,
                may_stop: false,
            };
            let doubt = self.why_unknown("who owns its buffer is not known");
            self.effect(effect, Some(doubt))?;
        }
        self.mark_freed(&memref);
        Ok(())
    }
}
