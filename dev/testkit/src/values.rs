//! Inputs to test with: the values at which ops go wrong, and seeded random ones.

use crate::job::lanes;
use fastrand::Rng;
use plumb_ir::{FloatKind, Rounding, Scalar, Type, Word, low_mask};

/// The width of `index` on the CPU.
pub const INDEX_BITS: u32 = 64;

/// The types named, such as `"i8 index f32"`.
pub fn scalars(names: &str) -> Vec<Scalar> {
    names.split_whitespace().map(|name| Scalar::from_name(name).expect("a scalar type")).collect()
}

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
    let beyond_finite = kind.infinity().unwrap_or(kind.nan());
    let tiny = [Word::ZERO, Word::ONE, least_normal - 1, least_normal];
    let huge = [beyond_finite - 1, beyond_finite, kind.nan()];
    let number = |value| kind.round_f64(value, Rounding::NearestEven);
    let ties = [0.5, 1.0, 1.5, 2.0, 2.5, 3.0].map(number);
    let limits = [7, 8, 31, 32, 63].map(|power| number(2f64.powi(power)));
    let just_below = [number(0.5), number(128.0)].map(|word| word - 1);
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

/// `count` rows of mixed values for arguments of `types`.
pub fn rows(types: &[Type], count: usize, rng: &mut Rng) -> Vec<Vec<Word>> {
    let columns: Vec<_> = lanes(types).into_iter().map(|elem| (elem, corners(elem))).collect();
    let mut pick = |(elem, corners): &(Scalar, Vec<Word>)| {
        if rng.bool() { random(*elem, rng) } else { corners[rng.usize(..corners.len())] }
    };
    (0..count).map(|_| columns.iter().map(&mut pick).collect()).collect()
}

/// Every pair of corners and `count` mixed rows; or, with more than two lanes, ten times as many mixed rows.
pub fn corner_rows(types: &[Type], count: usize, rng: &mut Rng) -> Vec<Vec<Word>> {
    let columns: Vec<_> = lanes(types).into_iter().map(corners).collect();
    if columns.len() > 2 {
        return rows(types, 10 * count, rng);
    }
    [product(&columns), rows(types, count, rng)].concat()
}

/// Every row that takes one value from each column.
pub fn product<T: Copy>(columns: &[Vec<T>]) -> Vec<Vec<T>> {
    columns.iter().fold(vec![Vec::new()], |rows, column| {
        let extend = |row: Vec<T>| column.iter().map(move |last| [&row[..], &[*last]].concat());
        rows.into_iter().flat_map(extend).collect()
    })
}

/// Every value of a narrow type.
pub fn all(elem: Scalar) -> Vec<Word> {
    (0..1u32 << elem.bits(INDEX_BITS)).map(Word::from).collect()
}

/// One lane as MLIR writes it, without its type.
pub fn literal(elem: Scalar, word: Word) -> String {
    match elem {
        Scalar::BOOL => (word != 0).to_string(),
        Scalar::Float(_) => format!("0x{word:X}"),
        Scalar::Int(_, plumb_ir::Signedness::Unsigned) => word.to_string(),
        _ => plumb_ir::signed(word, elem.bits(INDEX_BITS)).to_string(),
    }
}

/// The typed attribute whose every lane is `word`.
pub fn splat(ty: Type, word: Word) -> String {
    let lane = literal(ty.elem(), word);
    match ty.elem() {
        _ if !ty.is_scalar() => format!("dense<{lane}> : {ty}"),
        Scalar::BOOL => lane,
        _ => format!("{lane} : {ty}"),
    }
}
