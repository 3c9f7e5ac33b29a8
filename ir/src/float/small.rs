//! The values of the formats of up to 8 bits, most of which the software floats lack.

use super::{FloatKind, Rounding};
use crate::{Word, low_mask};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;

const QUAD_FRACTION_BITS: u32 = Quad::PRECISION as u32 - 1;

pub(super) fn to_f64(kind: FloatKind, bits: Word) -> f64 {
    if kind.is_scale() {
        let power = libm::scalbn(1.0, bits.as_i32() - kind.bias());
        return if bits == kind.nan() { f64::NAN } else { power };
    }
    let (size, fraction_bits) = (bits & low_mask(kind.bits() - 1), kind.precision() - 1);
    let magnitude = if Some(size) == kind.infinity() {
        f64::INFINITY
    } else if size > kind.largest() || (kind.has_one_zero() && bits == kind.nan()) {
        return f64::NAN;
    } else {
        let doublings = (size >> fraction_bits).as_u32().saturating_sub(1);
        let units = size.as_u32() - (doublings << fraction_bits);
        libm::scalbn(units.into(), kind.least_exponent() + doublings as i32)
    };
    if size == bits { magnitude } else { -magnitude }
}

pub(super) fn round(kind: FloatKind, value: Quad, rounding: Rounding) -> Word {
    if kind.is_scale() {
        return round_to_power_of_two(kind, value, rounding);
    }
    if value.is_nan() {
        return kind.nan();
    }
    let is_inward = match rounding {
        Rounding::NearestEven | Rounding::NearestAway => false,
        Rounding::Downward => !value.is_negative(),
        Rounding::Upward => value.is_negative(),
        Rounding::TowardZero => true,
    };
    let size = match value.is_finite().then(|| rounded_size(kind, value, rounding)) {
        Some(size) if size <= kind.largest() => size,
        Some(_) if is_inward => kind.largest(),
        _ if kind.has_nan() && kind.infinity().is_none() => return kind.nan(),
        _ => kind.overflow(),
    };
    let is_negative = value.is_negative() && (size != 0 || !kind.has_one_zero());
    size | Word::from(is_negative) << (kind.bits() - 1)
}

/// The bits of a finite value's magnitude, were the exponent field wide enough for any.
fn rounded_size(kind: FloatKind, value: Quad, rounding: Rounding) -> Word {
    if value.is_zero() {
        return Word::ZERO;
    }
    let fraction_bits = kind.precision() - 1;
    let last_place = (value.ilogb() - fraction_bits as i32).max(kind.least_exponent());
    let units = value.scalbn(-last_place).round_to_integral(super::eval::round_of(rounding)).value;
    // The hidden bit, and a carry out of the fraction, both count toward the exponent field.
    let doublings = (last_place - kind.least_exponent()) as u128;
    Word::from((doublings << fraction_bits) + units.abs().to_u128(64).value)
}

/// What a scale cannot hold is NaN, and what is too small is its least value. A significand of one bit is never
/// even, so ties go up.
fn round_to_power_of_two(kind: FloatKind, value: Quad, rounding: Rounding) -> Word {
    if value.is_zero() {
        return Word::ZERO;
    }
    if !value.is_finite() || value.is_negative() {
        return kind.nan();
    }
    let fraction = value.to_bits() & ((1 << QUAD_FRACTION_BITS) - 1);
    let (up, limit) = match rounding {
        Rounding::NearestEven | Rounding::NearestAway => {
            (fraction >> (QUAD_FRACTION_BITS - 1) == 1, kind.nan())
        }
        Rounding::Upward => (fraction != 0, kind.nan()),
        Rounding::Downward | Rounding::TowardZero => (false, kind.largest()),
    };
    Word::from((value.ilogb() + i32::from(up) + kind.bias()).clamp(0, limit.as_i32()) as u32)
}
