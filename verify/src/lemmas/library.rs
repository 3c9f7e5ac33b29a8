//! The lemmas. The proof of each may use those before it.

use super::{Suggest, floats, integers};

pub(crate) struct Lemma {
    pub name: &'static str,
    /// Whether it is about what the encoding in integers hides, rather than that in bit-vectors.
    pub is_for_integers: bool,
    pub suggest: Suggest,
}

macro_rules! lemmas {
    ($($module:ident::$name:ident $is_for_integers:literal,)*) => {
        &[$(Lemma { name: stringify!($name), is_for_integers: $is_for_integers, suggest: $module::$name },)*]
    };
}

pub(crate) const LEMMAS: &[Lemma] = lemmas! {
    integers::bitwise_sign true,
    integers::zero_xor true,
    integers::exact_quotient true,
    integers::regrouped_overflow true,
    integers::small_factor false,
    integers::commuted_product false,
    integers::division_bounds false,
    integers::narrow_division false,
    integers::quotient_times_divisor false,
    integers::trailing_zeros false,
    integers::power_of_two false,
    integers::regrouped_product false,
    integers::low_product false,
    integers::long_product false,
    floats::commuted_floats false,
    floats::nan_operand false,
    floats::neutral_operand false,
    floats::negated_operands false,
    floats::negated_operand false,
    floats::product_sign false,
    floats::special_root false,
};
