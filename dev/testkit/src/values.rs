//! Rows of inputs to test with, and their text.

use crate::job::lanes;
use fastrand::Rng;
use itertools::Itertools;
use plumb_ir::{Scalar, Type, Word};

pub use plumb_generator::values::{INDEX_BITS, corners, mixed, random};

/// The types named, such as `"i8 index f32"`.
pub fn scalars(names: &str) -> Vec<Scalar> {
    names.split_whitespace().map(|name| Scalar::from_name(name).expect("a scalar type")).collect()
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
    columns.iter().cloned().multi_cartesian_product().collect()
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

/// The typed attribute of a scalar or a fixed vector with these lanes.
pub fn dense(ty: Type, words: &[Word]) -> String {
    let plumb_ir::Shape::Vector(dims) = ty.shape() else { return splat(ty, words[0]) };
    let mut rows: Vec<_> = words.iter().map(|word| literal(ty.elem(), *word)).collect();
    for dim in dims.iter().rev() {
        let size = dim.fixed().expect("a fixed vector") as usize;
        rows = rows.chunks(size).map(|row| format!("[{}]", row.join(", "))).collect();
    }
    format!("dense<{}> : {ty}", rows[0])
}
