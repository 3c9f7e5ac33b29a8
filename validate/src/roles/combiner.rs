//! The defined op that a reduction combines lanes with, and what follows from its definition.

use crate::execute::{Executor, Stop};
use crate::reading::Reading;
use crate::template::Template;
use plumb_ir::{FloatKind, Modes, OpDef, Rounding, Scalar, Term, Terms, Type, Word, low_mask};
use plumb_semantics::Lane;
use std::sync::Arc;

const UNORDERED: &str =
    "it does not say in which order, or how fused, its float arithmetic is done";

/// A defined op on scalars of one type.
#[derive(Clone)]
pub(super) struct Combiner<'a> {
    def: &'a OpDef,
    modes: Modes,
    pub elem: Scalar,
    /// It has no flags.
    plain: Arc<Template>,
}

impl<'a> Combiner<'a> {
    pub fn new(
        executor: &Executor,
        def: &'a OpDef,
        modes: Modes,
        elem: Scalar,
    ) -> Result<Self, Stop> {
        if let Some(mode) = executor.frame.mode.as_ref().filter(|_| elem.float().is_some()) {
            return Err(Stop::unsupported(format!("{mode} is not modelled")));
        }
        let elems = vec![elem; def.params.len() + 1];
        let template = executor.validator.op(&executor.workspace.setting, def, &elems, modes);
        let template = template.map_err(Stop::unsupported)?;
        Ok(Combiner { def, modes, elem, plain: template.unflagged.clone().unwrap_or(template) })
    }

    /// The op that the structure names by `word`, for lanes of `elem`.
    pub fn named(
        executor: &Executor<'a, '_>,
        op: &Reading,
        word: &str,
        elem: Scalar,
    ) -> Result<Self, Stop> {
        let def = op.op_for(&executor.validator.registry, word, &[Type::scalar(elem); 3])?;
        Combiner::new(executor, def, 0, elem)
    }

    /// With the fast-math flags that these words name. An op on integers has none.
    pub fn with_flags(mut self, words: &[&str]) -> Self {
        for mode in self.def.modes.iter().filter(|_| self.elem.float().is_some()) {
            let all = match &mode.kind {
                plumb_ir::ModeKind::Flags { all, .. } => all.as_ref(),
                _ => continue,
            };
            for field in &self.def.fields[mode.fields.clone()] {
                if words
                    .iter()
                    .any(|word| *word == field.name || all.is_some_and(|all| all == word))
                {
                    self.modes = field.set(self.modes, 1);
                }
            }
        }
        self
    }

    pub fn has_flags(&self) -> bool {
        self.elem.float().is_some() && self.modes != 0
    }

    pub fn apply(&self, executor: &mut Executor, operands: &[Lane]) -> Result<Lane, Stop> {
        let operands: Vec<_> = operands.iter().map(|it| executor.scalar(*it, self.elem)).collect();
        let result = executor.compute(self.def, self.modes, &operands, Type::scalar(self.elem))?;
        executor.element(&result, &[])
    }

    fn of_constants(&self, operands: [Word; 2]) -> Option<Word> {
        let mut terms = Terms::default();
        let operands = operands.map(|word| {
            let bits = terms.constant(self.plain.width_of_param(0), word);
            Lane::defined(&mut terms, bits)
        });
        let result = self.plain.apply_freely(&mut terms, &operands).plain[0];
        terms.as_const(terms.payload_aside(result))
    }

    /// The one among the extreme values of the type that changes none of the others.
    pub fn neutral(&self, executor: &mut Executor) -> Result<Lane, Stop> {
        let width = self.plain.width_of_param(0);
        let sign = Word::ONE << (width - 1);
        let extremes = match self.elem.float() {
            Some(kind) => {
                let infinities = kind.infinity().into_iter().flat_map(|it| [it, it | sign]);
                [sign, Word::ZERO, float(kind, 1.0), kind.nan()]
                    .into_iter()
                    .chain(infinities)
                    .collect()
            }
            None => vec![Word::ZERO, Word::ONE, low_mask(width), sign, sign - 1],
        };
        let keeps = |neutral: Word, other: Word| self.of_constants([neutral, other]) == Some(other);
        let neutral = extremes.iter().find(|it| extremes.iter().all(|other| keeps(**it, *other)));
        let unknown = || Stop::unsupported(format!("`{}` has no neutral element", self.def.name));
        let bits = executor.terms().constant(width, *neutral.ok_or_else(unknown)?);
        Ok(Lane::defined(executor.terms(), bits))
    }

    /// How small the operands must be for no step to round, in any order, when `count` terms are combined
    /// that each have `factors` of them. `None` if no step ever rounds.
    pub fn exactness(&self, count: u64, factors: u64) -> Option<Exactness> {
        let kind = self.elem.float()?;
        let [two, three, five] = [2.0, 3.0, 5.0].map(|it| float(kind, it));
        let room = u64::from(kind.precision().min(kind.max_exponent()));
        let digits = match self.of_constants([two, three]) {
            Some(result) if result == two || result == three => return None,
            Some(result) if result == five => {
                room.saturating_sub(count.next_power_of_two().ilog2().into()) / factors
            }
            _ => (room / count.saturating_mul(factors).max(1)).max(1),
        };
        Some(Exactness { kind, whole_digits: digits.div_ceil(2) as u32 })
    }
}

fn float(kind: FloatKind, number: f64) -> Word {
    kind.round_f64(number, Rounding::NearestEven)
}

/// The floats that are zero, or are from 1 to below `2 ^ whole_digits` and have no more digits than that.
#[derive(Clone, Copy)]
pub(super) struct Exactness {
    kind: FloatKind,
    whole_digits: u32,
}

impl Exactness {
    /// Notes that a difference proves nothing if `operand` is another float, and `is_active` holds.
    pub fn doubt_beyond(self, executor: &mut Executor, operand: Lane, is_active: Term) {
        let Exactness { kind, whole_digits } = self;
        let [low, high] = [1.0, 2f64.powi(whole_digits as i32)].map(|it| float(kind, it));
        let parts = [operand.bits, operand.poison, is_active];
        let may_round = executor.terms().build(parts, |[bits, poison, is_active]| {
            let size = bits & !bits.sign_mask();
            let tail = bits & bits.like(low_mask(kind.precision() - whole_digits.max(1)));
            let is_short = bits.like(low).ule(size) & size.ult(bits.like(high)) & tail.is_zero();
            is_active & !(poison | is_short | size.is_zero())
        });
        executor.doubt_if(may_round, UNORDERED);
    }

    /// A sum may also start from a positive zero.
    pub fn doubt_negative_zero(self, executor: &mut Executor, result: Lane) {
        let is_negative_zero =
            executor.terms().build([result.bits], |[it]| it.equals(it.sign_mask()));
        executor.doubt_if(is_negative_zero, UNORDERED);
    }
}
