//! The claim that some ops of the new side stand for one op of the old, on any operands.

use crate::template::Template;
use plumb_ir::Word;
use std::sync::Arc;

/// What a container has above the integer that it holds, unless that is poison.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Padding {
    Any,
    Zeros,
    /// Copies of its sign.
    Signs,
    /// Zeros, above an integer that is not negative.
    Both,
}

impl Padding {
    /// Weakest first.
    pub const ALL: [Padding; 4] = [Padding::Any, Padding::Zeros, Padding::Signs, Padding::Both];

    pub fn implies(self, other: Padding) -> bool {
        self == other || self == Padding::Both || other == Padding::Any
    }

    /// The simple ones that it is made of.
    pub fn parts(self) -> impl Iterator<Item = Padding> {
        [Padding::Zeros, Padding::Signs].into_iter().filter(move |it| self.implies(*it))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Constant {
        width: u32,
        word: Word,
        is_poison: bool,
    },
    /// Any two lanes that have a link with this view and this padding.
    Linked(Arc<Template>, Padding),
    /// The value `whole` on both sides, where its part at `index` is known to have the bits of the value `part`.
    WithPart {
        whole: usize,
        index: u32,
        part: usize,
    },
    /// A result of an op of the new side, on earlier values.
    Result {
        op: Arc<Template>,
        args: Vec<usize>,
        result: usize,
    },
}

/// What a [`Replacement`] says of its value `held`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Claim {
    HoldsResult,
    /// It holds this part of the result, counted from the lowest. The others may be those of the op's plain value.
    HoldsPart(u32),
    HasPadding(Padding),
}

/// A claim about the value `held` and a result of `op`, wherever `op` is not undefined.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Replacement {
    pub values: Vec<Value>,
    pub op: Arc<Template>,
    pub args: Vec<usize>,
    pub result: usize,
    pub held: usize,
    pub view: Arc<Template>,
    pub claim: Claim,
}

/// That a [`Replacement`] holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Holds {
    /// Whether the new ops are also undefined only where the old one is.
    pub is_as_defined: bool,
}

/// A proof, `None` if the claim is false, or why neither is known.
pub(crate) type Decision = Result<Option<Holds>, String>;
