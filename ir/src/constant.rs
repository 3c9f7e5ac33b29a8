//! Bit-exact constants.

use crate::{Shape, Type, Words};
use bytestring::ByteString;

/// The bits of one lane, zero-extended. Twice `i128`, so that a full product fits.
pub type Word = ethnum::U256;

/// The widest value that can be computed with. A wider constant is kept as text.
pub const WORD_BITS: u32 = Word::BITS;

/// A word whose low `width` bits are set.
#[inline]
pub fn low_mask(width: u32) -> Word {
    match width {
        0..64 => Word::from((1u64 << width) - 1),
        64..WORD_BITS => (Word::ONE << width) - 1,
        _ => Word::MAX,
    }
}

/// Reads the low `width` bits of `word` as a signed number.
pub fn signed(word: Word, width: u32) -> ethnum::I256 {
    let unused = WORD_BITS - width.clamp(1, WORD_BITS);
    (word << unused).as_i256() >> unused
}

/// Whether `number` is a signed or an unsigned value of `width` bits.
pub fn fits(number: ethnum::I256, width: u32) -> bool {
    match number < 0 {
        true => signed(number.as_u256(), width) == number,
        false => number.as_u256() <= low_mask(width),
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lanes {
    Words(Words),
    /// A value that is not computed with, such as a `dense_resource`, as written and without its type.
    Opaque(ByteString),
}

/// The value of a constant attribute. An `index` is stored in 64 bits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constant {
    pub ty: Type,
    pub lanes: Lanes,
}

/// The type of the attribute that gives a value of `ty`. An attribute cannot have an array's type, and has
/// the storage of a declared one.
pub fn literal_type(ty: Type) -> Type {
    let ty = ty.with_elem(ty.elem().storage());
    match ty.shape() {
        Shape::SpirvArray(lanes) => ty.with_shape(&Shape::tensor(&[*lanes])),
        array @ Shape::LlvmArray(..) => {
            ty.with_shape(&Shape::Vector(array.dims().unwrap_or_default()))
        }
        _ => ty,
    }
}

impl Constant {
    pub fn new(ty: Type, words: Words) -> Constant {
        Constant { ty: literal_type(ty), lanes: Lanes::Words(words) }
    }

    pub fn splat(ty: Type, word: Word) -> Constant {
        Constant::new(ty, Words::splat(word))
    }

    pub fn from_words(ty: Type, words: Vec<Word>) -> Constant {
        Constant::new(ty, Words::from_slice(ty.elem().bits(64), &words))
    }

    #[inline]
    pub fn words(&self) -> Option<&Words> {
        match &self.lanes {
            Lanes::Words(words) => Some(words),
            Lanes::Opaque(_) => None,
        }
    }

    #[inline]
    pub fn as_splat(&self) -> Option<Word> {
        self.words()?.as_splat()
    }

    pub fn lane(&self, index: usize) -> Option<Word> {
        let words = self.words()?;
        words.as_splat().or_else(|| (index < words.len()).then(|| words.at(index)))
    }
}
