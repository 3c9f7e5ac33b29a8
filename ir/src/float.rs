//! Float formats and rounding modes.

mod eval;
mod libm;
mod small;

pub use self::libm::LibmFn;
pub(crate) use eval::eval;

use crate::{Word, low_mask};
use serde::{Deserialize, Serialize};

macro_rules! float_kinds {
    ($($variant:ident $name:literal $bits:literal $precision:literal $max_exponent:literal,)*) => {
        /// Every builtin float type of MLIR.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum FloatKind { $($variant,)* }

        impl FloatKind {
            pub const ALL: &[FloatKind] = &[$(FloatKind::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(FloatKind::$variant => $name,)* }
            }

            pub fn bits(self) -> u32 {
                match self { $(FloatKind::$variant => $bits,)* }
            }

            /// The bits of the significand, the hidden one included.
            pub fn precision(self) -> u32 {
                match self { $(FloatKind::$variant => $precision,)* }
            }

            pub fn max_exponent(self) -> u32 {
                match self { $(FloatKind::$variant => $max_exponent,)* }
            }
        }
    };
}

float_kinds! {
    F16 "f16" 16 11 15, BF16 "bf16" 16 8 127, F32 "f32" 32 24 127, F64 "f64" 64 53 1023,
    F8E5M2 "f8E5M2" 8 3 15, F8E4M3FN "f8E4M3FN" 8 4 8, F8E8M0FNU "f8E8M0FNU" 8 1 127,
    F8E4M3 "f8E4M3" 8 4 7, F8E5M2FNUZ "f8E5M2FNUZ" 8 3 15, F8E4M3FNUZ "f8E4M3FNUZ" 8 4 7,
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8 4 4, F8E3M4 "f8E3M4" 8 5 3,
    F6E2M3FN "f6E2M3FN" 6 4 2, F6E3M2FN "f6E3M2FN" 6 3 4, F4E2M1FN "f4E2M1FN" 4 2 2,
    TF32 "tf32" 19 11 127, F80 "f80" 80 64 16383, F128 "f128" 128 113 16383,
}

impl FloatKind {
    pub fn from_name(name: &str) -> Option<FloatKind> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// Whether every float primitive is defined on this format.
    pub fn has_arithmetic(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// Whether conversions, comparisons and classification are defined on this format.
    pub fn is_modelled(self) -> bool {
        self.has_arithmetic() || self.bits() <= 8
    }

    /// Whether it is all exponent, with no sign, zero or infinity.
    pub fn is_scale(self) -> bool {
        self == Self::F8E8M0FNU
    }

    /// Whether the bits of -0 are its one NaN.
    pub fn has_one_zero(self) -> bool {
        matches!(self, Self::F8E5M2FNUZ | Self::F8E4M3FNUZ | Self::F8E4M3B11FNUZ)
    }

    pub fn has_nan(self) -> bool {
        !matches!(self, Self::F6E2M3FN | Self::F6E3M2FN | Self::F4E2M1FN)
    }

    /// Positive infinity, in a modelled format that has one.
    pub fn infinity(self) -> Option<Word> {
        (self.has_arithmetic() || matches!(self, Self::F8E5M2 | Self::F8E4M3 | Self::F8E3M4))
            .then(|| low_mask(self.bits() - 1) & !low_mask(self.precision() - 1))
    }

    /// The canonical NaN of a modelled format, which is quiet and has no payload. Where there is no NaN, +0 stands in.
    pub fn nan(self) -> Word {
        match self.infinity() {
            Some(infinity) => infinity | Word::ONE << (self.precision() - 2),
            None if !self.has_nan() => Word::ZERO,
            None if self.has_one_zero() => Word::ONE << (self.bits() - 1),
            None => self.largest() + 1,
        }
    }

    /// The greatest finite value of a modelled format.
    pub fn largest(self) -> Word {
        match self.infinity() {
            Some(infinity) => infinity - 1,
            None if self.is_scale() => low_mask(self.bits()) - 1,
            None if self == Self::F8E4M3FN => low_mask(self.bits() - 1) - 1,
            None => low_mask(self.bits() - 1),
        }
    }

    /// What positive infinity converts to: itself, or else NaN, or else the greatest value.
    pub fn overflow(self) -> Word {
        if self.has_nan() { self.largest() + 1 } else { self.largest() }
    }

    /// What the exponent field of a modelled format holds for 1.0.
    pub fn bias(self) -> i32 {
        (self.largest() >> (self.precision() - 1)).as_i32() - self.max_exponent() as i32
    }

    /// The exponent of the least positive value of a modelled format.
    pub fn least_exponent(self) -> i32 {
        if self.is_scale() { -self.bias() } else { 2 - self.bias() - self.precision() as i32 }
    }
}

/// A rounding mode. As an operand of a primitive it is its position here, in [`Rounding::BITS`] bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Downward,
    Upward,
    TowardZero,
    NearestAway,
}

impl Rounding {
    pub const BITS: u32 = 3;
    pub const ALL: [Rounding; 5] =
        [Self::NearestEven, Self::Downward, Self::Upward, Self::TowardZero, Self::NearestAway];

    pub fn name(self) -> &'static str {
        ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"][self as usize]
    }

    /// The values that name no mode mean the last one.
    pub fn from_word(word: Word) -> Rounding {
        Self::ALL[word.as_usize().min(4)]
    }
}
