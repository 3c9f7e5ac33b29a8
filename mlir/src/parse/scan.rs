//! What has been read so far of an op with unknown syntax.

use super::boundary::{After, Braces};
use super::names::Scope;
use crate::cursor::ValueUse;
use plumb_ir::{Piece, Symbol, Text, Type, Value};
use smallvec::SmallVec;
use std::ops::Range;

/// An op, as far as it has been read.
pub(super) struct Scan {
    pub pieces: Vec<Piece>,
    /// Where the text starts that is in no piece yet.
    pub from: usize,
    /// The closers that are due. A `>` may never come, since `<` is also an operator.
    pub closers: SmallVec<[u8; 16]>,
    /// How many of `closers` are not `>`.
    pub depth: usize,
    pub after: After,
    pub names: Mentions,
    pub has_braces: bool,
    pub target_attributes: Vec<(Symbol, Symbol)>,
}

impl Scan {
    pub fn push(&mut self, start: usize, end: usize, piece: Piece) {
        if self.from < start {
            self.pieces.push(Piece::Text(Text { start: self.from as u32, end: start as u32 }));
        }
        self.pieces.push(piece);
        self.from = end;
    }
}

/// A name in the op's text that has no visible definition, or that the op binds.
pub(super) struct Unresolved {
    pub piece: usize,
    pub used: ValueUse,
    /// It is surely bound here.
    pub is_argument: bool,
    /// It is written as `%name: type`, which is how arguments are.
    pub is_annotated: bool,
    pub ty: Option<Type>,
}

/// The names in an op's text, as far as it has been read.
pub(super) struct Mentions {
    /// The first value that is defined inside the op.
    pub first_own: u32,
    pub unresolved: Vec<Unresolved>,
    /// The scope of the op's arguments, open from its first region on.
    pub scope: Option<Scope>,
    /// The values that were taken for arguments of the last region.
    pub arguments: Range<u32>,
    /// How many pieces stand before the end of the last region.
    pub settled: usize,
    /// The most that any braces which were kept as text may hold.
    pub braces: Braces,
    /// The visible values that are named in no piece, but may be in its text since the last region: in an
    /// attribute, or in what was taken for the op before it.
    pub unlisted: Vec<Value>,
}

impl Mentions {
    pub fn note_braces(&mut self, braces: Braces) {
        self.braces = self.braces.max(braces);
    }
}
