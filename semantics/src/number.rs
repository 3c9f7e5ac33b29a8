//! Static numbers, which may depend on widths that are left open.

use ethnum::I256;
use plumb_ir::{BinaryOp, OpenWidth, TypeClass, TypeSet, low_mask, signed};
use std::collections::BTreeSet;
use std::sync::Arc;

/// As a question, a number holds where it has a value other than zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Fixed(I256),
    /// The width of this type variable.
    Width(usize),
    Pow2(Arc<Number>),
    Binary(BinaryOp, Arc<[Number; 2]>),
    /// Whether the first is a signed or an unsigned value of an integer as wide as the second.
    Fits(Arc<[Number; 2]>),
}

impl From<i32> for Number {
    fn from(number: i32) -> Number {
        Number::Fixed(number.into())
    }
}

impl Number {
    pub(crate) fn of_width(width: u32) -> Number {
        match OpenWidth::unpack(width) {
            None => Number::Fixed(width.into()),
            Some(OpenWidth { var, factor: 1, offset: 0 }) => Number::Width(var),
            Some(OpenWidth { var, factor, offset }) => Number::Width(var)
                .with(BinaryOp::Multiply, Number::Fixed(factor.into()))
                .with(BinaryOp::Add, offset.into()),
        }
    }

    pub(crate) fn with(self, op: BinaryOp, other: Number) -> Number {
        let folded = self.fixed().zip(other.fixed()).and_then(|(a, b)| compute(op, a, b));
        folded.map_or_else(|| Number::Binary(op, Arc::new([self, other])), Number::Fixed)
    }

    pub(crate) fn pow2(self) -> Number {
        let folded = self.fixed().and_then(pow2);
        folded.map_or_else(|| Number::Pow2(Arc::new(self)), Number::Fixed)
    }

    pub(crate) fn fits(self, width: u32) -> Number {
        match self.fixed() {
            Some(number) if !plumb_ir::is_open(width) => i32::from(fits(number, width)).into(),
            Some(number) if fits(number, 1) => 1.into(),
            _ => Number::Fits(Arc::new([self, Number::of_width(width)])),
        }
    }

    pub(crate) fn within(self, low: u32, high: u32) -> Number {
        let above = self.clone().with(BinaryOp::GreaterEqual, Number::of_width(low));
        above.with(BinaryOp::And, self.with(BinaryOp::LessEqual, Number::of_width(high)))
    }

    /// Whether `set` has the integer type of this width and signedness.
    pub(crate) fn is_width_in(&self, set: &TypeSet, wanted: plumb_ir::Signedness) -> Number {
        let ranges = set.0.iter().filter_map(|class| match *class {
            TypeClass::One(plumb_ir::Scalar::Int(width, sign)) => Some((width, width, sign)),
            TypeClass::Widths(low, high, sign) => Some((low, high, sign)),
            _ => None,
        });
        ranges.filter(|range| range.2 == wanted).fold(0.into(), |any, (low, high, _)| {
            any.with(BinaryOp::Or, self.clone().within(low, high))
        })
    }

    pub(crate) fn fixed(&self) -> Option<I256> {
        if let Number::Fixed(number) = self { Some(*number) } else { None }
    }

    /// Its value where each variable has its entry in `widths`; `None` if it divides by zero or is too large.
    pub(crate) fn eval(&self, widths: &[u32]) -> Option<I256> {
        match self {
            Number::Fixed(number) => Some(*number),
            Number::Width(var) => Some(widths[*var].into()),
            Number::Pow2(exponent) => pow2(exponent.eval(widths)?),
            Number::Binary(op, pair) => compute(*op, pair[0].eval(widths)?, pair[1].eval(widths)?),
            Number::Fits(pair) => {
                Some(fits(pair[0].eval(widths)?, pair[1].eval(widths)?.as_u32()).into())
            }
        }
    }

    pub(crate) fn holds(&self, widths: &[u32]) -> bool {
        self.eval(widths).is_some_and(|value| value != 0)
    }

    /// The same number, where each variable has its entry in `widths`, which may be open in turn.
    pub(crate) fn at(&self, widths: &[u32]) -> Number {
        match self {
            Number::Fixed(_) => self.clone(),
            Number::Width(var) => Number::of_width(widths[*var]),
            Number::Pow2(exponent) => exponent.at(widths).pow2(),
            Number::Binary(op, pair) => pair[0].at(widths).with(*op, pair[1].at(widths)),
            Number::Fits(pair) => Number::Fits(Arc::new([0, 1].map(|at| pair[at].at(widths)))),
        }
    }

    pub(crate) fn vars(&self) -> BTreeSet<usize> {
        match self {
            Number::Fixed(_) => BTreeSet::new(),
            Number::Width(var) => [*var].into(),
            Number::Pow2(exponent) => exponent.vars(),
            Number::Binary(_, pair) | Number::Fits(pair) => &pair[0].vars() | &pair[1].vars(),
        }
    }

    /// How many operations it is made of, or any number above `limit`.
    pub(crate) fn size(&self, limit: usize) -> usize {
        match self {
            _ if limit == 0 => 1,
            Number::Fixed(_) | Number::Width(_) => 1,
            Number::Pow2(exponent) => 1 + exponent.size(limit - 1),
            Number::Binary(_, pair) | Number::Fits(pair) => {
                let first = 1 + pair[0].size(limit - 1);
                first + pair[1].size(limit.saturating_sub(first))
            }
        }
    }

    /// It as a real or an open width, if it has the form of one.
    pub(crate) fn as_width(&self) -> Option<u32> {
        match (self.linear()?, &Vec::from_iter(self.vars())[..]) {
            ((0, offset), _) => offset.try_into().ok(),
            ((factor, offset), [var]) => OpenWidth::packed(*var, factor, offset),
            _ => None,
        }
        .filter(|_| self.vars().len() < 2)
    }

    /// Its factor and its offset, if all of its variables were one.
    fn linear(&self) -> Option<(i64, i64)> {
        let (op, pair) = match self {
            Number::Fixed(number) => return Some((0, i16::try_from(*number).ok()?.into())),
            Number::Width(_) => return Some((1, 0)),
            Number::Binary(op, pair) => (op, pair),
            _ => return None,
        };
        let (factor, offset) = match (op, pair[0].linear()?, pair[1].linear()?) {
            (BinaryOp::Add, a, b) => (a.0 + b.0, a.1 + b.1),
            (BinaryOp::Subtract, a, b) => (a.0 - b.0, a.1 - b.1),
            (BinaryOp::Multiply, (0, k), a) | (BinaryOp::Multiply, a, (0, k)) => (k * a.0, k * a.1),
            _ => return None,
        };
        Some((i16::try_from(factor).ok()?.into(), i16::try_from(offset).ok()?.into()))
    }
}

fn pow2(exponent: I256) -> Option<I256> {
    (I256::ZERO..I256::new(255)).contains(&exponent).then(|| I256::ONE << exponent.as_u32())
}

fn fits(number: I256, width: u32) -> bool {
    match number < 0 {
        true => signed(number.as_u256(), width) == number,
        false => number.as_u256() <= low_mask(width),
    }
}

/// A comparison gives 0 or 1.
fn compute(op: BinaryOp, left: I256, right: I256) -> Option<I256> {
    match op {
        BinaryOp::Equal => Some((left == right).into()),
        BinaryOp::NotEqual => Some((left != right).into()),
        BinaryOp::Less => Some((left < right).into()),
        BinaryOp::LessEqual => Some((left <= right).into()),
        BinaryOp::Greater => Some((left > right).into()),
        BinaryOp::GreaterEqual => Some((left >= right).into()),
        BinaryOp::Or | BinaryOp::BitOr => Some(left | right),
        BinaryOp::And | BinaryOp::BitAnd => Some(left & right),
        BinaryOp::BitXor => Some(left ^ right),
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Subtract => left.checked_sub(right),
        BinaryOp::Multiply => left.checked_mul(right),
        BinaryOp::Divide => left.checked_div(right),
        BinaryOp::Remainder => left.checked_rem(right),
    }
}
