//! Real expressions at one random point, modulo a prime. Those whose residues differ are not equal.
//!
//! This only picks the questions for Z3, and proves nothing.

use std::ops::{Add, Mul, Neg};

const PRIME: u64 = u64::MAX - 58;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Residue(u64);

impl Residue {
    pub const ZERO: Residue = Residue(0);

    /// The value of the unknown with this number.
    pub fn unknown(number: usize) -> Residue {
        Residue(fastrand::Rng::with_seed(number as u64).u64(1..PRIME))
    }

    /// `None` if `value` is not finite.
    pub fn of(value: f64) -> Option<Residue> {
        const FRACTION: u32 = f64::MANTISSA_DIGITS - 1;
        const BIAS: u64 = 1023 + FRACTION as u64;
        let bits = value.is_finite().then_some(value.abs().to_bits())?;
        let (exponent, fraction) = (bits >> FRACTION, bits & ((1 << FRACTION) - 1));
        let significand = Residue(fraction | u64::from(exponent != 0) << FRACTION);
        let scale = match exponent.max(1).checked_sub(BIAS) {
            Some(up) => Residue(2).power(up),
            None => Residue(PRIME.div_ceil(2)).power(BIAS - exponent.max(1)),
        };
        Some(if value < 0.0 { -significand } else { significand } * scale)
    }

    pub fn inverse(self) -> Option<Residue> {
        (self != Residue::ZERO).then(|| self.power(PRIME - 2))
    }

    fn power(self, exponent: u64) -> Residue {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(Residue(1), |power, bit| {
            if exponent >> bit & 1 == 1 { power * power * self } else { power * power }
        })
    }

    fn reduced(wide: u128) -> Residue {
        Residue((wide % u128::from(PRIME)) as u64)
    }
}

impl Add for Residue {
    type Output = Residue;

    fn add(self, other: Residue) -> Residue {
        Residue::reduced(u128::from(self.0) + u128::from(other.0))
    }
}

impl Mul for Residue {
    type Output = Residue;

    fn mul(self, other: Residue) -> Residue {
        Residue::reduced(u128::from(self.0) * u128::from(other.0))
    }
}

impl Neg for Residue {
    type Output = Residue;

    fn neg(self) -> Residue {
        Residue::reduced(u128::from(PRIME - self.0))
    }
}
