//! A loop that is run once, from any state that its invariant allows.

use super::{Body, Counter, Iteration, Loop};
use crate::execute::{Address, Effect, Executor, Side, Stop, Symbolic};
use plumb_ir::Prim;
use plumb_semantics::Lane;

/// What the induction takes a value that a loop carries to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// Its first value.
    Invariant,
    /// Equal to the others of this number, in this loop and its partner.
    Shared(usize),
    /// Equal to the others of this number in this loop.
    Own(usize),
}

/// A guess at an invariant. It is proved before anything rests on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Summary {
    /// The number that it shares with its partner on the other side. One with none must have no effect.
    pub pair: Option<usize>,
    pub slots: Vec<Slot>,
    pub changes_memory: bool,
}

impl<'a, 'r> Executor<'a, 'r> {
    /// The sides enter their loops with the same values and memory, and from any such they either both
    /// leave, or both come round with the same again. Entering and coming round are effects.
    pub(super) fn by_induction(
        &mut self,
        (mut it, variables): (Loop, &[Address]),
        summary: &Summary,
        body: &mut Body<'_, 'a, 'r>,
    ) -> Result<Option<Vec<Symbolic>>, Stop> {
        let (op, before) = (self.current, self.state);
        let failed = || Stop::undecided("no invariant was found");
        it.inits = self.with_variables(it.inits, variables)?;
        (summary.slots.len() == it.inits.len()).then_some(()).ok_or_else(failed)?;
        // Unrolled iterations are searched for races, and that would miss the accesses of this loop.
        if self.side == Side::After && self.is_in_unrolled_parallel {
            return Err(failed());
        }
        self.add_doubt(before.path, failed());
        self.epoch += u32::from(summary.pair.is_some());
        // Both sides must enter it in the same epoch, or a choice could see ahead.
        let epoch = self.epoch;
        let mut uses_memory = summary.changes_memory;
        for (slot, init) in summary.slots.iter().zip(&it.inits) {
            match slot {
                _ if !self.is_memref(init.ty) => {}
                Slot::Invariant => {}
                // It may become any buffer that the loop can reach, so those are compared.
                Slot::Shared(_) => uses_memory = true,
                Slot::Own(_) => return Err(failed()),
            }
        }
        if uses_memory {
            self.publish_all(it.captured.iter().chain(&it.inits));
        }
        let effect = |executor: &mut Self, what: &str, values: &[Symbolic], footprint| {
            executor.current = op;
            let operands =
                [executor.hold_invariant(summary, &it.inits, values)?, footprint].concat();
            let Some(pair) = summary.pair else { return Ok(None) };
            let (identity, name) = (format!("{what} {pair} {epoch}"), format!("`{}`", op.0));
            let effect = Effect { identity, name, operands, uses_memory, ways: 0, may_stop: false };
            let step = executor.effect(effect, None)?;
            executor.induction_steps += 1;
            Ok(Some(step))
        };
        let entered = effect(self, "enter", &it.inits, Vec::new())?;
        let alone = format!("{:?} {:?} {}", self.side, it.id, self.steps);
        let mut values = Vec::new();
        for (slot, init) in summary.slots.iter().zip(&it.inits) {
            values.push(match (slot, &entered) {
                (Slot::Invariant, _) => init.clone(),
                (Slot::Shared(_), Some(entered)) => {
                    self.given_by(entered, &format!("{slot:?}"), init.ty)?
                }
                _ => self.any_value(&format!("{alone} {slot:?}"), None, init.ty)?,
            });
        }
        if entered.is_none() {
            // It is known to end, so what follows does not depend on whether the one iteration is run.
            it.counter.ok_or_else(failed)?;
            let runs = self.terms().var(1);
            self.state = self.narrowed(runs);
        }
        if let Some(counter) = it.counter {
            self.assume_counter(counter, values[0].lanes[0]);
        }
        let (so_far, buffers) = (self.actions(), self.buffers());
        let is_parallel = it.counter.is_some_and(|counter| counter.is_parallel);
        let own = self.set_variables(&values, variables)?;
        self.repeats += 1;
        let (Iteration { next, .. }, footprint) =
            self.with_footprint(is_parallel, |executor| body(executor, own))?;
        self.repeats -= 1;
        // The next iteration would not know that a buffer is gone, or has become public.
        if self.has_freed(buffers) || !variables.iter().all(|it| self.is_variable(it.block)) {
            return Err(failed());
        }
        let [stores, has_effects] = self.has_acted(so_far, variables);
        if stores && !summary.changes_memory || (stores || has_effects) && entered.is_none() {
            return Err(failed());
        }
        if let Some(next) = next.filter(|_| !self.is_dead(self.state)) {
            let next = self.with_variables(next, variables)?;
            effect(self, "repeat", &next, footprint)?;
        }
        self.state = before;
        entered.is_none().then(|| self.set_variables(&values, variables)).transpose()
    }

    /// Relies on what `summary` says of `values`, and gives those that the other side must share.
    fn hold_invariant(
        &mut self,
        summary: &Summary,
        inits: &[Symbolic],
        values: &[Symbolic],
    ) -> Result<Vec<Symbolic>, Stop> {
        let mut shared = Vec::new();
        if !values.iter().map(|it| it.ty).eq(inits.iter().map(|it| it.ty)) {
            return Err(Stop::unsupported("the types that it carries are not known"));
        }
        for (at, (slot, value)) in summary.slots.iter().zip(values).enumerate() {
            let first = summary.slots.iter().position(|it| it == slot).unwrap_or(at);
            let like = if *slot == Slot::Invariant { &inits[at] } else { &values[first] };
            // The original may be more poisonous than the induction takes it to be, and the new side less.
            match self.side {
                Side::Before => self.rely_on(value, like)?,
                Side::After => self.rely_on(like, value)?,
            }
            if let Slot::Shared(number) = slot
                && first == at
            {
                shared.push((*number, value.clone()));
            }
        }
        shared.sort_by_key(|(number, _)| *number);
        Ok(shared.into_iter().map(|(_, value)| value).collect())
    }

    /// Takes for granted what holds of a counter in every iteration.
    fn assume_counter(&mut self, counter: Counter, value: Lane) {
        let Counter { lower, upper, step, .. } = counter;
        let (path, less) = (self.state.path, counter.less());
        let parts = [path, value.bits, value.poison, lower, upper, step];
        let impossible = self.terms().build(parts, |[path, value, poison, lower, upper, step]| {
            let is_between = match step.as_const() {
                Some(size) if size > 1 => {
                    value.with(less, upper) & !(value - lower).with(Prim::URem, step).is_zero()
                }
                _ => poison,
            };
            path & (poison | is_between | value.with(less, lower) & lower.with(less, upper))
        });
        self.run.excluded.push(impossible);
    }
}
