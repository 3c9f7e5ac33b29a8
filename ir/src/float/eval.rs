//! Bit-exact evaluation of the float primitives.

use super::{FloatKind, LibmFn, Rounding, small};
use crate::{FloatPrim, Word, low_mask, signed};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

/// Evaluates `$body` with `$format` naming the software float of a `$kind` that has arithmetic, or else `$small`.
macro_rules! with_format {
    ($kind:expr, $format:ident => $body:expr, $small:expr) => {
        with_format!(@ $kind, $format, $body, $small, F16 Half, BF16 BFloat, F32 Single, F64 Double)
    };
    (@ $kind:expr, $format:ident, $body:expr, $small:expr, $($variant:ident $software:ty),*) => {
        match $kind {
            $(FloatKind::$variant => { type $format = $software; $body })*
            _ => $small,
        }
    };
}

pub(super) fn round_of(rounding: Rounding) -> Round {
    match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::Downward => Round::TowardNegative,
        Rounding::Upward => Round::TowardPositive,
        Rounding::TowardZero => Round::TowardZero,
        Rounding::NearestAway => Round::NearestTiesToAway,
    }
}

impl FloatKind {
    /// The value of `bits` in a modelled format. Every such value is exactly an `f64`.
    pub fn to_f64(self, bits: Word) -> f64 {
        match self {
            FloatKind::F64 => f64::from_bits(bits.as_u64()),
            FloatKind::F32 => f32::from_bits(bits.as_u32()).into(),
            _ => with_format!(self, F => {
                let wide: Double = F::from_bits(bits.as_u128()).convert(&mut false).value;
                f64::from_bits(wide.to_bits() as u64)
            }, small::to_f64(self, bits)),
        }
    }

    /// Rounds `value` to a modelled format.
    pub fn round_f64(self, value: f64, rounding: Rounding) -> Word {
        self.round(Double::from_bits(value.to_bits().into()).convert(&mut false).value, rounding)
    }

    /// Rounds a decimal literal to a modelled format, once, to nearest. A format with no NaN has only finite ones.
    pub fn parse_decimal(self, text: &str) -> Option<Word> {
        with_format!(self, F => text.parse::<F>().ok().map(|value| self.encode(value)),
            text.parse::<Quad>().ok()
                .filter(|value| value.is_finite() || self.has_nan())
                .map(|value| self.round(value, Rounding::NearestEven)))
    }

    fn encode(self, value: impl Float) -> Word {
        if value.is_nan() { self.nan() } else { value.to_bits().into() }
    }

    fn round(self, value: Quad, rounding: Rounding) -> Word {
        with_format!(self, F => {
            let rounded: F = value.convert_r(round_of(rounding), &mut false).value;
            self.encode(rounded)
        }, small::round(self, value, rounding))
    }
}

/// `width` is that of the first operand.
pub(crate) fn eval(
    prim: FloatPrim,
    kind: FloatKind,
    width: u32,
    args: &[Word],
    rounding: Rounding,
) -> Word {
    let value = |index: usize| kind.to_f64(args[index]);
    match prim {
        FloatPrim::Add
        | FloatPrim::Sub
        | FloatPrim::Mul
        | FloatPrim::Div
        | FloatPrim::Fma
        | FloatPrim::RoundIntegral => {
            with_format!(kind, F => kind.encode(arithmetic::<F>(prim, args, round_of(rounding))), kind.nan())
        }
        // Rounding twice is harmless here: f64 has more than 2p + 2 bits.
        FloatPrim::Sqrt => kind.round_f64(value(0).sqrt(), rounding),
        FloatPrim::Eq => (value(0) == value(1)).into(),
        FloatPrim::Lt => (value(0) < value(1)).into(),
        FloatPrim::IsNan => value(0).is_nan().into(),
        FloatPrim::IsInf => value(0).is_infinite().into(),
        FloatPrim::Convert(to) => to.round_f64(value(0), rounding),
        FloatPrim::FromUnsigned => kind.round(from_magnitude(args[0]), rounding),
        FloatPrim::FromSigned => {
            let number = signed(args[0], width);
            let magnitude = from_magnitude(number.unsigned_abs());
            kind.round(if number < 0 { -magnitude } else { magnitude }, rounding)
        }
        FloatPrim::ToUnsigned(to) => to_magnitude(value(0)).min(low_mask(to)),
        FloatPrim::ToSigned(to) if value(0) < 0.0 => {
            to_magnitude(-value(0)).min(Word::ONE << (to - 1)).wrapping_neg() & low_mask(to)
        }
        FloatPrim::ToSigned(to) => to_magnitude(value(0)).min(low_mask(to - 1)),
        FloatPrim::AnyNan => args[usize::from(value(0).is_nan() && value(1).is_nan())],
        FloatPrim::Libm(function) => {
            let second = match function {
                LibmFn::Powi => args[1].as_i32().into(),
                _ => value(args.len() - 1),
            };
            kind.round_f64(function.eval(value(0), second), rounding)
        }
    }
}

fn arithmetic<F: Float>(prim: FloatPrim, args: &[Word], round: Round) -> F {
    let arg = |index: usize| F::from_bits(args[index].as_u128());
    match prim {
        FloatPrim::Add => arg(0).add_r(arg(1), round),
        FloatPrim::Sub => arg(0).sub_r(arg(1), round),
        FloatPrim::Mul => arg(0).mul_r(arg(1), round),
        FloatPrim::Div => arg(0).div_r(arg(1), round),
        FloatPrim::Fma => arg(0).mul_add_r(arg(1), arg(2), round),
        _ => arg(0).round_to_integral(round),
    }
    .value
}

/// Keeps the top bits and a sticky one, so that rounding the result again is as rounding once.
fn from_magnitude(magnitude: Word) -> Quad {
    let dropped = (Word::BITS - magnitude.leading_zeros()).saturating_sub(Quad::PRECISION as u32);
    let kept = magnitude >> dropped | Word::from(magnitude & low_mask(dropped) != 0);
    Quad::from_u128(kept.as_u128()).value.scalbn(dropped as i32)
}

/// Truncates and saturates; zero for NaN and negative values.
fn to_magnitude(value: f64) -> Word {
    let shift = libm::ilogb(value).clamp(64, 256) - 64;
    match shift {
        _ if value.is_nan() || value < 1.0 => Word::ZERO,
        192 => Word::MAX,
        _ => Word::from(libm::scalbn(value, -shift) as u128) << shift,
    }
}
