//! Static numbers, which may depend on widths that are left open.

use ethnum::I256;
use plumb_ir::{BinaryOp, OpenWidth, Scalar, TypeClass, TypeSet, fits};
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
        let OpenWidth { factors, offset } = OpenWidth::of(width);
        let multiples = factors.into_iter().map(|(var, factor)| match factor {
            1 => Number::Width(var),
            _ => Number::Width(var).with(BinaryOp::Multiply, Number::Fixed(factor.into())),
        });
        let offset = (offset != 0).then(|| Number::Fixed(offset.into()));
        multiples.chain(offset).reduce(|a, b| a.with(BinaryOp::Add, b)).unwrap_or(0.into())
    }

    /// The static number that an `attr` of the type `scalar` is.
    pub(crate) fn of_attr(scalar: Scalar) -> Option<Number> {
        let Scalar::Number(width) = scalar else { return None };
        Some(Number::of_width(width).with(BinaryOp::Subtract, 1.into()))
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

    /// Whether `set` has a type like `model` of this width.
    pub(crate) fn is_width_in(&self, set: &TypeSet, model: Scalar) -> Number {
        let ranges = set.0.iter().filter_map(|class| match *class {
            TypeClass::One(one @ Scalar::Int(width, _)) => Some((width, width, one)),
            TypeClass::Widths(low, high, sign) => Some((low, high, Scalar::Int(low, sign))),
            TypeClass::Numbers(count) => Some((1, count, Scalar::Number(1))),
            _ => None,
        });
        let alike = ranges.filter(|(low, _, least)| model.with_width(*low) == *least);
        alike.fold(0.into(), |any, (low, high, _)| {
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
        self.linear()?.pack()
    }

    /// It as a sum of small multiples of widths.
    pub(crate) fn linear(&self) -> Option<OpenWidth> {
        let (op, [a, b]) = match self {
            Number::Fixed(number) => {
                return Some(OpenWidth::fixed(i32::try_from(*number).ok()?.into()));
            }
            Number::Width(var) => return Some(OpenWidth::var(*var)),
            Number::Binary(op, pair) => (op, [pair[0].linear()?, pair[1].linear()?]),
            _ => return None,
        };
        let sum = match op {
            BinaryOp::Add => a.plus(1, &b),
            BinaryOp::Subtract => a.plus(-1, &b),
            BinaryOp::Multiply if a.factors.is_empty() => OpenWidth::fixed(0).plus(a.offset, &b),
            BinaryOp::Multiply if b.factors.is_empty() => OpenWidth::fixed(0).plus(b.offset, &a),
            _ => return None,
        };
        let is_small = sum.factors.iter().all(|(_, factor)| i16::try_from(*factor).is_ok());
        (is_small && i32::try_from(sum.offset).is_ok()).then_some(sum)
    }

    /// The sum that is zero where this question holds, if it is an equation between sums.
    pub(crate) fn as_equation(&self) -> Option<OpenWidth> {
        let Number::Binary(BinaryOp::Equal, pair) = self else { return None };
        Some(pair[0].linear()?.plus(-1, &pair[1].linear()?))
    }

    /// Sums whose signs decide this question, if it is made of comparisons between sums.
    pub(crate) fn deciding_inequalities(&self) -> Option<Vec<OpenWidth>> {
        use BinaryOp::*;
        let (op, pair) = match self {
            Number::Fixed(_) => return Some(Vec::new()),
            Number::Binary(op, pair) => (op, pair),
            _ => return None,
        };
        if let And | Or = op {
            return Some(
                [pair[0].deciding_inequalities()?, pair[1].deciding_inequalities()?].concat(),
            );
        }
        let at_least = pair[0].linear()?.plus(-1, &pair[1].linear()?);
        let above = at_least.clone().plus(-1, &OpenWidth::fixed(1));
        match op {
            Less | GreaterEqual => Some(vec![at_least]),
            LessEqual | Greater => Some(vec![above]),
            Equal | NotEqual => Some(vec![at_least, above]),
            _ => None,
        }
    }

    /// Sums such that this question holds if none is negative: a number from 0 to a width fits in that width.
    pub(crate) fn sufficient_inequalities(&self) -> Option<[OpenWidth; 2]> {
        let Number::Fits(pair) = self else { return None };
        let number = pair[0].linear()?;
        Some([pair[1].linear()?.plus(-1, &number), number])
    }
}

fn pow2(exponent: I256) -> Option<I256> {
    (I256::ZERO..I256::new(255)).contains(&exponent).then(|| I256::ONE << exponent.as_u32())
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
