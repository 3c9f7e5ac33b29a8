//! A file that has been read, and the source that it was read from.

use crate::parse::Aliases;
use crate::symbols::Symbols;
use bytestring::ByteString;
use plumb_ir::{Body, Registry, Text, Value};
use std::sync::Arc;

/// A file that has been read. Its text stays in the source.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// One block, which holds the file's top-level ops.
    pub body: Body,
    pub(crate) range: Text,
    /// The aliases and resources before the last op, and those after it.
    pub(crate) prologue: Vec<Text>,
    pub(crate) epilogue: Vec<Text>,
    pub(crate) aliases: Arc<Aliases>,
    /// Values that give up their names once a rewrite has changed the body.
    pub(crate) fragile: Vec<Value>,
    /// The definitions of names that an earlier region inside their scope defines too. MLIR binds a use to the next
    /// definition of its name, however deep, so a value that is used above one of these gives up its name.
    pub(crate) reused: Vec<Text>,
    /// The ops beside it, if it is a [`Unit`](crate::Unit).
    pub(crate) neighbours: Option<Arc<Symbols>>,
}

impl Module {
    /// The part of the source that it was read from.
    pub fn range(&self) -> Text {
        self.range
    }
}

impl From<Body> for Module {
    fn from(body: Body) -> Module {
        Module { body, ..Module::default() }
    }
}

/// A source, which is empty for ops that were built in code, and the definitions to read it with.
#[derive(Clone, Copy)]
pub struct Mlir<'s> {
    pub source: &'s str,
    pub registry: &'s Registry,
    /// What holds the source, if its parts can be kept without a copy.
    owner: Option<&'s ByteString>,
}

impl<'s> Mlir<'s> {
    pub fn new(source: &'s str, registry: &'s Registry) -> Mlir<'s> {
        Mlir { source, registry, owner: None }
    }

    /// For a source that may be large. Constants, and the text that is printed, then point into it.
    pub fn shared(source: &'s ByteString, registry: &'s Registry) -> Mlir<'s> {
        Mlir { source, registry, owner: Some(source) }
    }

    /// Keeps `part`, which is a part of the source.
    pub(crate) fn share(self, part: &str) -> ByteString {
        self.owner.map_or_else(|| part.into(), |owner| owner.slice_ref(part))
    }
}
