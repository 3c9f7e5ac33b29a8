//! The values at which ops go wrong, and seeded random ones.

use fastrand::Rng;
use plumb_ir::{FloatKind, Rounding, Scalar, Word, low_mask};

/// The width that an `index` is drawn at.
pub const INDEX_BITS: u32 = 64;

/// The corner values of a type, without repeats.
pub fn corners(elem: Scalar) -> Vec<Word> {
    let bits = elem.bits(INDEX_BITS);
    let mut words = match elem.float() {
        Some(kind) => float_corners(kind),
        None => {
            let (least, width) = (Word::ONE << (bits - 1), Word::from(bits));
            let positive = [0u8, 1, 2, 3, 7].map(Word::from).into_iter();
            let positive =
                positive.chain([width - 1, width, Word::ONE << (bits / 2), least - 1, least]);
            positive.flat_map(|word| [word, word.wrapping_neg()]).collect()
        }
    };
    words.iter_mut().for_each(|word| *word &= low_mask(bits));
    words.sort_unstable();
    words.dedup();
    words
}

fn float_corners(kind: FloatKind) -> Vec<Word> {
    let least_normal = Word::ONE << (kind.precision() - 1);
    let tiny = [Word::ZERO, Word::ONE, least_normal - 1, least_normal];
    let huge = [kind.largest(), kind.overflow(), kind.nan()];
    let number = |value| kind.round_f64(value, Rounding::NearestEven);
    let ties = [0.5, 1.0, 1.5, 2.0, 2.5, 3.0].map(number);
    let limits = [7, 8, 31, 32, 63].map(|power| number(2f64.powi(power)));
    let just_below = [number(0.5), number(128.0)].map(|word| word.saturating_sub(Word::ONE));
    let positive = [&tiny[..], &huge, &ties, &limits, &just_below].concat();
    positive.into_iter().flat_map(|word| [word, word | Word::ONE << (kind.bits() - 1)]).collect()
}

/// A random value, often a small one. A NaN is quiet, since processors differ on signaling ones.
pub fn random(elem: Scalar, rng: &mut Rng) -> Word {
    let bits = elem.bits(INDEX_BITS);
    let any = Word::from_words(rng.u128(..), rng.u128(..)) & low_mask(bits);
    match elem.float() {
        Some(kind) if rng.bool() || kind.to_f64(any).is_nan() => {
            kind.round_f64((rng.f64() - 0.5) * 2f64.powi(rng.i32(-2..12)), Rounding::NearestEven)
        }
        None if rng.bool() => {
            let small = any >> rng.u32(..bits);
            (if rng.bool() { small } else { !small }) & low_mask(bits)
        }
        _ => any,
    }
}

/// A corner value or a random one.
pub fn mixed(elem: Scalar, rng: &mut Rng) -> Word {
    if rng.bool() {
        random(elem, rng)
    } else {
        rng.choice(corners(elem)).expect("there are corners")
    }
}

/// A value for a fold to get wrong. It is more often an identity than a [`mixed`] one is, and may be a
/// signaling NaN.
pub fn for_folds(elem: Scalar, rng: &mut Rng) -> Word {
    let (bits, rounding) = (elem.bits(INDEX_BITS), Rounding::NearestEven);
    let word = match (elem.float().filter(|kind| kind.is_modelled()), rng.u8(..8)) {
        (_, 0) => Word::from_words(rng.u128(..), rng.u128(..)),
        (Some(kind), 1) if rng.bool() => kind.overflow() + 1,
        (Some(kind), 1) => kind.round_f64(f64::from(rng.i16(..)) / 64.0, rounding),
        (Some(kind), 2) => kind.round_f64(2f64.powi(rng.i32(-8..=64)), rounding),
        (Some(kind), 3) => kind.round_f64([0.0, -0.0, 1.0, -1.0][rng.usize(..4)], rounding),
        (Some(_), _) => rng.choice(corners(elem)).expect("there are corners"),
        (None, 1) => Word::from(rng.u8(..40)),
        (None, 2) => (Word::ONE << rng.u32(..bits)) - Word::from(rng.bool()),
        (None, 3) => [Word::ZERO, Word::ONE, Word::MAX][rng.usize(..3)],
        (None, _) => rng.choice(corners(Scalar::int(bits))).expect("there are corners"),
    };
    word & low_mask(bits)
}
