//! Loops, whatever op or cycle of blocks they come from: unrolled, or run once from any state.

mod induction;

pub(crate) use induction::{Slot, Summary};

use super::executor::Executor;
use super::memory::Address;
use super::state::Exit;
use super::stop::{Stop, StopKind};
use super::value::Symbolic;
use plumb_ir::{Prim, Scalar, Term, Text};
use plumb_semantics::Lane;

/// Where a loop is written, and which of that op's loops it is.
pub(crate) type LoopId = (Text, usize);

/// The first iterations of a loop, from which its invariant is guessed.
pub(crate) struct Unrolled {
    pub id: LoopId,
    /// For each iteration, each value that it starts with, and that value's bits.
    pub iterations: Vec<Vec<(Symbolic, Vec<Term>)>>,
    /// Whether it may run longer than it was unrolled.
    pub is_cut: bool,
    pub counter: Option<Counter>,
    pub changes_memory: bool,
    pub has_effects: bool,
}

/// How many iterations are kept for that.
const RECORDED: usize = 4;

pub(crate) struct Loop {
    pub id: LoopId,
    pub inits: Vec<Symbolic>,
    /// The values from outside that it uses.
    pub captured: Vec<Symbolic>,
    pub counter: Option<Counter>,
}

/// The first value that a loop carries, if it counts up to a bound.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    pub lower: Term,
    pub upper: Term,
    pub step: Term,
    pub is_unsigned: bool,
    /// Whether its iterations may run in any order.
    pub is_parallel: bool,
}

/// What one iteration does, besides leave the loop.
pub(crate) struct Iteration {
    /// The values of the next, in the executor's state.
    pub next: Option<Vec<Symbolic>>,
    pub may_leave: bool,
}

impl Counter {
    fn less(self) -> Prim {
        if self.is_unsigned { Prim::Ult } else { Prim::Slt }
    }
}

/// How many changes of memory, buffers and effects there have been.
type Actions = ((usize, [usize; 2]), usize);

type Body<'b, 'a, 'r> =
    dyn FnMut(&mut Executor<'a, 'r>, Vec<Symbolic>) -> Result<Iteration, Stop> + 'b;

impl<'a, 'r> Executor<'a, 'r> {
    /// Runs a loop, whose `body` keeps the exits that leave it. Says whether it stands alone in an induction,
    /// and so is known only to end with these values.
    pub fn run_loop(
        &mut self,
        mut it: Loop,
        body: &mut Body<'_, 'a, 'r>,
    ) -> Result<Option<Vec<Symbolic>>, Stop> {
        let variables = &self.take_variables(&mut it)?;
        let summary = self.workspace.plan.summaries.get(&(self.side, it.id)).cloned();
        self.nesting += 1;
        let alone = match summary.filter(|_| self.place.is_none()) {
            Some(summary) => self.by_induction((it, variables), &summary, body),
            None => self.unroll((it, variables), body).map(|()| None),
        };
        self.nesting -= 1;
        alone
    }

    fn unroll(
        &mut self,
        (it, variables): (Loop, &[Address]),
        body: &mut Body<'_, 'a, 'r>,
    ) -> Result<(), Stop> {
        let (op, outer, plan) = (self.current, self.unrolled, &self.workspace.plan);
        // The iterations of a nest multiply, so each loop of open length halves the bound of those in it.
        let bound = plan.bound.div_ceil(1 << self.open_loops.min(8));
        let most = plan.known / outer.max(1);
        let trips = it.counter.and_then(|counter| self.trip_count(counter));
        // A loop that is too long to finish is not worth more iterations than one whose length is open.
        let most = match trips {
            _ if self.place.is_some() => usize::MAX,
            Some(trips) if trips > most.max(1) as u128 => bound,
            _ => most.max(bound + 1),
        };
        self.unrolled =
            outer.saturating_mul(trips.map_or(1, |it| it.min(most as u128) as usize).max(1));
        let is_first = self.place.is_none() && self.run.loops.iter().all(|known| known.id != it.id);
        let (at, so_far, mut iterations) = (self.run.loops.len(), self.actions(), Vec::new());
        if is_first {
            let (iterations, counter) = (Vec::new(), it.counter);
            let [is_cut, changes_memory, has_effects] = [false; 3];
            self.run.loops.push(Unrolled {
                id: it.id,
                iterations,
                is_cut,
                counter,
                changes_memory,
                has_effects,
            });
        }
        let (was_in_parallel, open_loops) = (self.is_in_unrolled_parallel, self.open_loops);
        self.open_loops += u32::from(trips.is_none_or(|trips| trips > most as u128));
        self.is_in_unrolled_parallel |=
            it.counter.is_some_and(|counter| counter.is_parallel) && trips != Some(1);
        let (mut carried, mut open, mut count) = (Some(it.inits), 0, 0);
        while let Some(values) = carried.take() {
            if is_first && count < RECORDED {
                let values = self.with_variables(values.clone(), variables)?;
                let with_bits = |value: &Symbolic| Ok((value.clone(), self.bits_of(value)?));
                iterations.push(values.iter().map(with_bits).collect::<Result<_, Stop>>()?);
            }
            if open > bound || count > most {
                self.current = op;
                self.cut(it.id, count - 1)?;
                break;
            }
            self.step()?;
            let Iteration { next, may_leave } = body(self, values.clone())?;
            // One that comes round with the same values has no known length either.
            let is_open = may_leave || next.as_ref() == Some(&values);
            (open, count) = (open + usize::from(is_open), count + 1);
            carried = next.filter(|_| !self.is_dead(self.state));
        }
        (self.unrolled, self.is_in_unrolled_parallel, self.open_loops) =
            (outer, was_in_parallel, open_loops);
        if is_first {
            let (acted, record) = (self.has_acted(so_far, variables), &mut self.run.loops[at]);
            (record.iterations, [record.changes_memory, record.has_effects]) = (iterations, acted);
        }
        Ok(())
    }

    fn actions(&self) -> Actions {
        ((self.memory.len(), self.buffers()), self.run.events.len())
    }

    /// Whether memory but `variables` has been changed, and whether there has been an effect.
    fn has_acted(&self, (memory, events): Actions, variables: &[Address]) -> [bool; 2] {
        [self.has_changed(memory, variables), self.run.events.len() > events]
    }

    fn bits_of(&mut self, value: &Symbolic) -> Result<Vec<Term>, Stop> {
        let mut lanes = [&value.lanes[..], &value.sizes].concat();
        if value.array.is_some() {
            lanes.push(self.compared(value)?.0);
        }
        Ok(lanes.iter().map(|lane| lane.bits).collect())
    }

    /// Ends a path that is still in a loop after `count` iterations.
    fn cut(&mut self, id: LoopId, count: usize) -> Result<(), Stop> {
        if self.place.is_some() {
            return Err(Stop::unsupported("each element takes a loop whose length is not fixed"));
        }
        let why = format!(
            "the sides agree as long as it runs at most {count} times, but no invariant was found for more"
        );
        self.add_doubt(
            self.state.path,
            Stop::new(StopKind::Bounded, why).at(self.side, self.current.0, id.0),
        );
        self.run.unproved.push(self.state.path);
        self.run.loops.iter_mut().filter(|it| it.id == id).for_each(|it| it.is_cut = true);
        Ok(())
    }

    fn trip_count(
        &mut self,
        Counter { lower, upper, step, is_unsigned, .. }: Counter,
    ) -> Option<u128> {
        let terms = &self.workspace.terms;
        let [lower, upper, size] = [lower, upper, step].map(|it| terms.as_const(it));
        let (width, less) = (terms.width(step), if is_unsigned { Prim::Ult } else { Prim::Slt });
        let (lower, upper, size) = (lower?, upper?, size.filter(|it| *it != 0)?);
        let distance = Prim::Sub.eval(width, &[upper, lower]) * less.eval(width, &[lower, upper]);
        Some(u128::try_from((distance + size - 1) / size).unwrap_or(u128::MAX))
    }

    /// A loop that counts, and whose `body` gives the next values if it comes to its end.
    pub fn counted(
        &mut self,
        (id, counter, elem): (LoopId, Counter, Scalar),
        (inits, captured): (Vec<Symbolic>, Vec<Symbolic>),
        mut body: impl FnMut(&mut Self, Symbolic, Vec<Symbolic>) -> Result<Option<Vec<Symbolic>>, Stop>,
    ) -> Result<Option<Vec<Symbolic>>, Stop> {
        let (Counter { lower, upper, step, .. }, less, op) =
            (counter, counter.less(), self.current);
        let is_positive = self.terms().build([step], |[step]| step.like(0u8).with(less, step));
        self.require(is_positive);
        if self.terms().as_bool(is_positive) == Some(false) {
            return Ok(Some(inits));
        }
        let first = Lane::defined(self.terms(), lower);
        let mut exits = Vec::new();
        let carried = [vec![self.scalar(first, elem)], inits.clone()].concat();
        let it = Loop { id, inits: carried, captured, counter: Some(counter) };
        let alone = self.run_loop(it, &mut |executor, mut results| {
            let value = results.remove(0).lanes[0].bits;
            let goes_on = executor.terms().apply(less, &[value, upper]);
            let leaves = executor.terms().not(goes_on);
            let state = executor.narrowed(leaves);
            let may_leave = !executor.is_dead(state);
            exits.push(Exit { state, results: results.clone() });
            executor.state = executor.narrowed(goes_on);
            if executor.is_dead(executor.state) {
                return Ok(Iteration { next: None, may_leave });
            }
            let lane = Lane::defined(executor.terms(), value);
            let next = body(executor, executor.scalar(lane, elem), results)?;
            executor.current = op;
            let next =
                next.map(|next| [vec![executor.stepped(counter, value, elem)], next].concat());
            Ok(Iteration { next, may_leave })
        })?;
        if let Some(values) = alone {
            let runs = self.terms().apply(less, &[lower, upper]);
            let pairs = values[1..].iter().zip(&inits);
            return pairs
                .map(|(last, init)| self.select(runs, last, init))
                .collect::<Result<_, _>>()
                .map(Some);
        }
        let Some(Exit { state, results }) = self.merge(exits)? else { return Ok(None) };
        self.state = state;
        Ok(Some(results))
    }

    /// The counter's next value. It counts in integers, so a step that overflows is the last.
    fn stepped(&mut self, counter: Counter, value: Term, elem: Scalar) -> Symbolic {
        let terms = self.terms();
        let mut next = terms.apply(Prim::Add, &[value, counter.step]);
        if terms.as_const(counter.step).is_none_or(|step| step != 1) {
            let overflows = terms.apply(counter.less(), &[next, value]);
            next = terms.ite(overflows, counter.upper, next);
            self.doubt_if(overflows, "its counter overflows, on which MLIR's passes do not agree");
        }
        let lane = Lane::defined(self.terms(), next);
        self.scalar(lane, elem)
    }

    /// The loop numbered `axis` of the current op, from 0 to `count`.
    pub fn repeat(
        &mut self,
        axis: usize,
        (count, is_parallel): (Term, bool),
        inits: Vec<Symbolic>,
        mut body: impl FnMut(&mut Self, Term, Vec<Symbolic>) -> Result<Vec<Symbolic>, Stop>,
    ) -> Result<Vec<Symbolic>, Stop> {
        let [lower, step] = [0, 1].map(|it| self.number(it));
        let counter = Counter { lower, upper: count, step, is_unsigned: false, is_parallel };
        let (id, captured) = ((self.current.1, axis), self.captured.clone());
        let results = self.counted(
            (id, counter, Scalar::Index),
            (inits.clone(), captured),
            |executor, at, values| body(executor, at.lanes[0].bits, values).map(Some),
        )?;
        if results.is_none() {
            self.state.path = self.terms().bool(false);
        }
        Ok(results.unwrap_or(inits))
    }
}
