//! Values as they are written, and as terms.

use super::arrays::Array;
use plumb_ir::{Body, Term, Type, Value};
use plumb_mlir::{Mlir, Reader};
use plumb_semantics::Lane;
use std::rc::Rc;

/// Ops, and the text that they were read from.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    pub mlir: Mlir<'a>,
    pub body: &'a Body,
    pub reader: &'a Reader<'a>,
}

impl Code<'_> {
    /// The name of a value as it was written, or one that no written value can have.
    pub fn name(self, value: Value) -> String {
        let info = self.body.values[value.0 as usize];
        match (info.name.of(self.mlir.source), info.member) {
            ("", _) => format!("%<{}>", value.0),
            (name, None) => name.to_owned(),
            (name, Some(member)) => format!("{name}#{member}"),
        }
    }
}

/// A value: its type, a lane for each leaf that the layout gives it, and its dynamic sizes. An array has
/// no lanes, and those of a memref are the terms of its [`Memref`](super::Memref).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbolic {
    pub ty: Type,
    pub lanes: Rc<[Lane]>,
    pub sizes: Vec<Lane>,
    pub array: Option<Array>,
}

impl Symbolic {
    /// A value with no dynamic size.
    pub fn new(ty: Type, lanes: impl Into<Rc<[Lane]>>) -> Symbolic {
        Symbolic { ty, lanes: lanes.into(), sizes: Vec::new(), array: None }
    }
}

/// An op's results, and when it is undefined behaviour: one term for each lane, or none.
pub(super) type Results = (Vec<Symbolic>, Vec<Term>);
