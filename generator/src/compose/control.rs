//! Loops and choices.

use super::Composer;
use super::draft::Draft;
use super::operands::{Range, Value, index};
use crate::arithmetic::Basic;
use crate::structured::{Slot, Thread};
use plumb_ir::{RoleDef, Scalar, Type};

/// The types of a loop's counter.
pub(super) const COUNTERS: [Scalar; 5] =
    [Scalar::Index, Scalar::Index, Scalar::Index, Scalar::int(8), Scalar::int(32)];

/// The most trips of a loop whose bounds are constants.
const MAX_TRIPS: i64 = 5;

/// Values that are handed on, each on its own thread.
pub(super) type Carried = Vec<(Value, Thread)>;

pub(super) fn slots(carried: &Carried) -> Vec<Slot> {
    carried.iter().map(|(value, thread)| (value.ty, Some(*thread))).collect()
}

/// A loop's lower bound, upper bound and step, and the range of its counter.
type Bounds = ([Value; 3], Option<Range>);

impl<'a> Composer<'a> {
    /// A value that a region can be given: most often a scalar.
    fn portable(&mut self) -> Value {
        let is_static = |it: &Value| !it.ty.is_scalar() && it.ty.shape().lanes().is_some();
        self.recent(is_static).filter(|_| self.rng().bool()).unwrap_or_else(|| self.scalar())
    }

    /// Up to three values, of which some may be the same. A region that writes no memory needs at least one.
    pub(super) fn carried(&mut self) -> Carried {
        let writes = self.chosen.iter().any(|def| def.name.ends_with("store"));
        let count = if writes && self.rng().bool() { 0 } else { self.rng().usize(..5).max(2) - 1 };
        let mut carried = Carried::new();
        for _ in 0..count {
            let repeated = carried.last().filter(|_| self.one_in(3)).map(|it| it.0.clone());
            carried.push((repeated.unwrap_or_else(|| self.portable()), self.thread()));
        }
        carried
    }

    /// The statements of a loop's body, and what it hands to the next trip for each of `arguments`.
    pub(super) fn trip(&mut self, inits: &Carried, arguments: &[Value]) -> Option<Carried> {
        arguments.iter().for_each(|value| drop(self.define(value.clone())));
        self.body()?;
        let next = inits.iter().zip(arguments).map(|((init, thread), argument)| {
            let next = match self.rng().u8(..12) {
                0 => argument.clone(),
                1 => init.clone(),
                2 => self.value(argument.ty),
                3 => self.latest(argument.ty),
                _ if argument.is_tensor() => self.latest(argument.ty),
                _ => self.combined(argument),
            };
            (next, *thread)
        });
        Some(next.collect())
    }

    /// Gives `draft` a region that yields a value in the place of each of `results`.
    pub(super) fn alternative(&mut self, draft: Draft<'a>, results: &Carried) -> Option<Draft<'a>> {
        let terminator = self.companion(draft.def, "yield")?;
        self.region(draft, &[], |this, _| {
            this.body()?;
            let yielded = results.iter().map(|(value, thread)| match this.rng().u8(..4) {
                0 => (this.value(value.ty), *thread),
                1 => (this.latest(value.ty), *thread),
                _ => (this.combined(value), *thread),
            });
            Some(terminator.threaded("", &yielded.collect::<Carried>()))
        })
    }

    /// Finishes an op that runs one of two regions.
    pub(super) fn two_ways(&mut self, draft: Draft<'a>) -> Option<()> {
        let results = self.carried();
        let draft = self.alternative(draft.results(&slots(&results)), &results)?;
        let draft = match results.is_empty() && self.rng().bool() {
            true => self.empty_region(draft),
            false => self.alternative(draft, &results)?,
        };
        self.emit(draft)
    }

    /// Constants, which for a narrow counter may span its whole range. The counter never overflows.
    fn constant_bounds(&mut self, ty: Type, is_unsigned: bool) -> Bounds {
        let spans = ty.elem() == Scalar::int(8) && !self.one_in(3);
        let (least, most) = if is_unsigned { (0, 255) } else { (-128, 127) };
        let (lower, step) = match spans {
            true => (self.rng().i64(least..most), self.rng().i64(1..=127)),
            false if self.rng().bool() => (0, self.rng().i64(-1..=3).max(1)),
            false => (self.rng().i64(least.max(-4)..=4), self.rng().i64(1..=4)),
        };
        let trips = self.rng().i64(0..=MAX_TRIPS).min((most - lower) / step);
        let upper = (lower + trips * step - self.rng().i64(0..step)).max(least);
        let range = (!spans).then(|| (lower, lower + (trips - 1).max(0) * step));
        ([lower, upper, step].map(|number| self.number(ty, number)), range)
    }

    /// Bounds of which one or two are not known until the program runs.
    fn dynamic_bounds(&mut self, ty: Type, is_unsigned: bool) -> Option<Bounds> {
        let least = if self.rng().bool() { 0 } else { self.rng().i64(0..=3) };
        let lower = if self.one_in(4) { self.bounded(ty, 3)? } else { self.number(ty, least) };
        let is_small = |it: &Value| it.ty == ty && it.range.is_some_and(|(a, b)| a >= 0 && b <= 8);
        let upper = match (self.rng().u8(..6), self.recent(is_small)) {
            (0 | 1, _) if !is_unsigned && self.scopes.len() == 1 => self.argument(ty),
            (2, Some(outer)) => outer,
            (3, _) => self.bounded(ty, 3)?,
            _ => self.bounded(ty, 7)?,
        };
        let step = self.rng().i64(1..=4);
        let step = match self.one_in(8) {
            true => self.bounded(ty, 1).and_then(|it| self.plus(&it, step))?,
            false => self.number(ty, step),
        };
        let range = lower.range.zip(upper.range).map(|(from, to)| (from.0, (to.1 - 1).max(from.0)));
        Some(([lower, upper, step], range))
    }
}

pub(super) fn counted_loop<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (ty, mut draft) = (Type::scalar(this.pick(&COUNTERS)?), Draft::new(def));
    let is_unsigned = draft.has("unsigned_cmp") && this.one_in(if ty == index() { 8 } else { 2 });
    if is_unsigned {
        draft = draft.attribute("unsigned_cmp", "unit").detail("unsigned");
    }
    let ([lower, upper, step], range) = match this.rng().bool() {
        true => this.constant_bounds(ty, is_unsigned),
        false => this.dynamic_bounds(ty, is_unsigned)?,
    };
    let (inits, terminator) = (this.carried(), this.companion(def, "yield")?);
    let draft = (draft.operand("lower_bound", &lower).operand("upper_bound", &upper))
        .operand("step", &step)
        .threaded("init_args", &inits)
        .results(&slots(&inits));
    let draft =
        this.region(draft, &[vec![(ty, None)], slots(&inits)].concat(), |this, arguments| {
            let counter = this.define(Value { range, ..arguments[0].clone() });
            this.scopes.last_mut()?.counter = (ty == index()).then_some([counter, upper, step]);
            Some(terminator.threaded("", &this.trip(&inits, &arguments[1..])?))
        })?;
    this.emit(draft)
}

/// Its first value counts up to a constant.
pub(super) fn while_loop<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (condition, terminator) =
        (this.companion(def, "condition")?, this.companion(def, "yield")?);
    let ty = Type::scalar(this.pick(&COUNTERS[2..])?);
    let start = match this.rng().u8(..6) {
        0 if this.scopes.len() == 1 => this.argument(ty),
        1 | 2 => this.number(ty, 0),
        _ => this.bounded(ty, 3)?,
    };
    let (limit, step) = (this.rng().i64(0..=4), this.rng().i64(1..=2));
    let limit = this.number(ty, limit);
    let inits = [vec![(start, this.thread())], this.carried()].concat();
    let mut forwarded = Carried::new();
    let draft = Draft::new(def).threaded("inits", &inits);
    let draft = this.region(draft, &slots(&inits), |this, arguments| {
        arguments.iter().for_each(|value| drop(this.define(value.clone())));
        let goes_on = this.basic(Basic::Less, &[&arguments[0], &limit])?;
        let goes_on = this.define(goes_on);
        this.body()?;
        forwarded.push((arguments[0].clone(), this.thread()));
        for _ in 0..this.rng().usize(1..=3) {
            let repeated = forwarded.last().filter(|_| this.one_in(3)).map(|it| it.0.clone());
            let ty = this.pick(&arguments[arguments.len().min(2) - 1..])?.ty;
            forwarded.push((repeated.or_else(|| this.recent(|it| it.ty == ty))?, this.thread()));
        }
        Some(condition.operand("condition", &goes_on).threaded("args", &forwarded))
    })?;
    let draft = this.region(draft, &slots(&forwarded), |this, arguments| {
        arguments.iter().for_each(|value| drop(this.define(value.clone())));
        this.body()?;
        let mut next = Carried::new();
        for (init, thread) in &inits[1..] {
            let value = this.recent(|it| it.ty == init.ty).unwrap_or(init.clone());
            next.push((if this.rng().bool() { this.combined(&value) } else { value }, *thread));
        }
        next.insert(0, (this.plus(&arguments[0], step)?, inits[0].1));
        Some(terminator.threaded("", &next))
    })?;
    this.emit(draft.results(&slots(&forwarded)))
}

pub(super) fn choice<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let condition = this.condition()?;
    this.two_ways(Draft::new(def).operand("", &condition))
}

/// Its first region is the default.
pub(super) fn switch<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let selector = this.index_up_to(3)?;
    let mut cases = vec![0, 1, 2, 3, -1];
    this.rng().shuffle(&mut cases);
    cases.truncate(this.rng().usize(1..=2));
    let results = this.carried();
    let mut draft = Draft::new(def).operand("", &selector).integers("cases", &cases);
    for _ in 0..=cases.len() {
        draft = this.alternative(draft, &results)?;
    }
    this.emit(draft.results(&slots(&results)))
}
