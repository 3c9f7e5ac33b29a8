//! Bit-exact evaluation of the float primitives.

use super::{FloatKind, LibmFn, Rounding};
use crate::{FloatPrim, Word, low_mask, signed};
use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

/// Evaluates `$body` with `$format` naming the software float of a modelled `$kind`, or else `$e8m0`.
macro_rules! with_format {
    ($kind:expr, $format:ident => $body:expr, $e8m0:expr) => {
        with_format!(@ $kind, $format, $body, $e8m0,
            F16 Half, BF16 BFloat, F32 Single, F64 Double, F8E5M2 Float8E5M2, F8E4M3FN Float8E4M3FN)
    };
    (@ $kind:expr, $format:ident, $body:expr, $e8m0:expr, $($variant:ident $software:ty),*) => {
        match $kind {
            $(FloatKind::$variant => { type $format = $software; $body })*
            _ => $e8m0,
        }
    };
}

const E8M0_BIAS: i32 = 127;

fn round_of(rounding: Rounding) -> Round {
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
            }, if bits == self.nan() { f64::NAN } else { libm::scalbn(1.0, bits.as_i32() - E8M0_BIAS) }),
        }
    }

    /// Rounds `value` to a modelled format.
    pub fn round_f64(self, value: f64, rounding: Rounding) -> Word {
        self.round(Double::from_bits(value.to_bits().into()).convert(&mut false).value, rounding)
    }

    /// Rounds a decimal literal to a modelled format, once, to nearest.
    pub fn parse_decimal(self, text: &str) -> Option<Word> {
        with_format!(self, F => text.parse::<F>().ok().map(|value| self.encode(value)),
            text.parse().ok().map(|value| self.round(value, Rounding::NearestEven)))
    }

    fn encode(self, value: impl Float) -> Word {
        if value.is_nan() { self.nan() } else { value.to_bits().into() }
    }

    fn round(self, value: Quad, rounding: Rounding) -> Word {
        with_format!(self, F => {
            let rounded: F = value.convert_r(round_of(rounding), &mut false).value;
            self.encode(rounded)
        }, self.round_to_power_of_two(value, rounding))
    }

    /// `f8E8M0FNU` has no sign, zero or infinity: what it cannot hold is NaN, and what is too small is
    /// its least value. A significand of one bit is never even, so ties go up.
    fn round_to_power_of_two(self, value: Quad, rounding: Rounding) -> Word {
        if value.is_zero() {
            return Word::ZERO;
        }
        if !value.is_finite() || value.is_negative() {
            return self.nan();
        }
        let fraction = value.to_bits() & ((1 << 112) - 1);
        let (up, largest) = match rounding {
            Rounding::NearestEven | Rounding::NearestAway => (fraction >> 111 == 1, 255),
            Rounding::Upward => (fraction != 0, 255),
            Rounding::Downward | Rounding::TowardZero => (false, 254),
        };
        Word::from((value.ilogb() + i32::from(up) + E8M0_BIAS).clamp(0, largest) as u32)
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
