//! Attributes as values: two are equal only if MLIR reads them alike, whichever files they come from.

use plumb_ir::{Constant, Scalar, Signedness, Word, signed};
use std::collections::BTreeMap;

pub type Dictionary = BTreeMap<String, Attribute>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Attribute {
    Unit,
    /// A number or dense elements.
    Constant(Constant),
    /// `[...]`
    Array(Vec<Attribute>),
    /// `array<T: ...>`
    DenseArray(Vec<Attribute>),
    Dictionary(Dictionary),
    /// Any other, as [`Reader::expand`](crate::Reader::expand) spells it.
    Other(String),
}

impl Attribute {
    /// The text of an [`Attribute::Other`].
    pub fn text(&self) -> Option<&str> {
        if let Attribute::Other(text) = self { Some(text) } else { None }
    }

    /// The value of an integer, extended by its sign unless it is unsigned or an `i1`.
    pub fn integer(&self) -> Option<Word> {
        match self {
            Attribute::Constant(it) if it.ty.is_scalar() => extended(it, 0),
            _ => None,
        }
    }

    /// The integers of an array, or of a vector with at most `limit` lanes.
    pub fn integers(&self, limit: usize) -> Option<Vec<Word>> {
        match self {
            Attribute::Array(parts) | Attribute::DenseArray(parts) => {
                parts.iter().map(Attribute::integer).collect()
            }
            Attribute::Constant(it) if !it.ty.is_scalar() => {
                let lanes = it.ty.shape().lanes().filter(|lanes| *lanes <= limit as u64)?;
                (0..lanes as usize).map(|lane| extended(it, lane)).collect()
            }
            _ => None,
        }
    }
}

fn extended(constant: &Constant, lane: usize) -> Option<Word> {
    match (constant.ty.elem(), constant.lane(lane)?) {
        (Scalar::BOOL | Scalar::Int(_, Signedness::Unsigned), word) => Some(word),
        (elem, word) => elem.is_int().then(|| signed(word, elem.bits(64)).as_u256()),
    }
}
