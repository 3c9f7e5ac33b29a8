//! Constants, to the bit.

use crate::{Error, Type};
use plumb_ir::{Rounding, Scalar, Signedness, WORD_BITS, Word, low_mask};
use std::fmt;

/// A number, or a vector or tensor of numbers. It displays as an MLIR attribute, such as `7 : i32`.
///
/// A constant of a declared type has the type that stores it. Each constructor gives [`Error::Build`] if the type
/// has no such constant.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Constant(pub(crate) plumb_ir::Constant);

impl Constant {
    fn of(words: Option<Vec<Word>>, ty: Type, shown: impl fmt::Debug) -> Result<Constant, Error> {
        let words = words.filter(|_| ty.0.shape().has_constants());
        let refuse = || Error::Build(format!("{shown:?} is not a constant of the type {ty}"));
        Ok(Constant(plumb_ir::Constant::from_words(ty.0, words.ok_or_else(refuse)?)))
    }

    /// `value` in every lane. It must fit the type, as signed or as unsigned.
    pub fn integer(value: i128, ty: Type) -> Result<Constant, Error> {
        let (elem, word) = (ty.0.elem().storage(), ethnum::I256::from(value));
        let bits = elem.bits(64);
        let fits = elem.is_int() && (1..=WORD_BITS).contains(&bits) && plumb_ir::fits(word, bits);
        Constant::of(fits.then(|| vec![word.as_u256() & low_mask(bits)]), ty, value)
    }

    /// `value`, rounded to nearest, in every lane.
    pub fn float(value: f64, ty: Type) -> Result<Constant, Error> {
        let kind = ty.0.elem().storage().float().filter(|kind| kind.is_modelled());
        Constant::of(kind.map(|kind| vec![kind.round_f64(value, Rounding::NearestEven)]), ty, value)
    }

    /// The bits of each lane in row-major order, or of one for all of them.
    pub fn from_bits(lanes: &[u128], ty: Type) -> Result<Constant, Error> {
        let (elem, words) = (ty.0.elem(), Vec::from_iter(lanes.iter().copied().map(Word::from)));
        let fits = !matches!(elem, Scalar::Opaque(_))
            && elem.float().is_none_or(|kind| kind.is_modelled())
            && (1..=WORD_BITS).contains(&elem.bits(64))
            && (lanes.len() == 1 || ty.lanes() == Some(lanes.len() as u64))
            && words.iter().all(|word| *word <= low_mask(elem.bits(64)));
        Constant::of(fits.then_some(words), ty, lanes)
    }

    /// Its type.
    pub fn ty(&self) -> Type {
        Type(self.0.ty)
    }

    /// The bits of its lanes, if they fit: one for a scalar or a splat.
    pub fn bits(&self) -> Option<Vec<u128>> {
        self.0.words()?.iter().map(|word| u128::try_from(word).ok()).collect()
    }

    /// The lanes of an integer constant, if they fit: one for a scalar or a splat. `i1` and unsigned
    /// types are read as unsigned, and the others as signed.
    pub fn integers(&self) -> Option<Vec<i128>> {
        let read = |word: Word| match self.0.ty.elem() {
            Scalar::BOOL | Scalar::Int(_, Signedness::Unsigned) => i128::try_from(word).ok(),
            elem => i128::try_from(plumb_ir::signed(word, elem.bits(64))).ok(),
        };
        self.0.words().filter(|_| self.ty().is_integer())?.iter().map(read).collect()
    }

    /// The lanes of a float constant of up to 64 bits: one for a scalar or a splat.
    pub fn floats(&self) -> Option<Vec<f64>> {
        let kind = self.0.ty.elem().float().filter(|kind| kind.is_modelled())?;
        Some(self.0.words()?.iter().map(|word| kind.to_f64(word)).collect())
    }

    /// The value of an integer scalar or splat, as [`Constant::integers`] reads it.
    pub fn as_integer(&self) -> Option<i128> {
        self.0.as_splat().and_then(|_| self.integers()?.pop())
    }

    /// The value of a float scalar or splat.
    pub fn as_float(&self) -> Option<f64> {
        self.0.as_splat().and_then(|_| self.floats()?.pop())
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&plumb_mlir::print_constant(&self.0))
    }
}

impl fmt::Debug for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
