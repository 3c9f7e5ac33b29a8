//! MLIR text in and out, with no MLIR.
//!
//! The ops that a [`Registry`] defines are parsed, verified and printed from their definitions. Any other op
//! is kept as it was written; its regions are entered, and its values are tracked.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod attribute;
mod cursor;
mod diagnostic;
mod externs;
mod header;
pub mod limits;
mod made;
mod outline;
mod parse;
mod parts;
mod print;
mod properties;
mod source;
mod spelling;

pub use attribute::{Attribute, Dictionary, Reader};
pub use diagnostic::{Diagnostic, Lines, Severity};
pub use header::Signature;
pub use made::function;
pub use outline::{Callees, Enclosing, Frame, Outline, Unit};
pub use parse::{ParseOptions, Parser};
pub use parts::{Parts, Token};
pub use print::{Form, PrintMemory, PrintOptions, print_constant};
pub use properties::{MEMORY_MODEL, Owner, Properties};
pub use source::{NotText, SPLIT_MARKER, decode, split};

use plumb_ir::{Body, Op, Registry, Text, Type, Value};
use print::Printer;
use std::sync::Arc;

/// A file that has been read. Its text stays in the source.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// One block, which holds the file's top-level ops.
    pub body: Body,
    range: Text,
    /// The aliases and resources before the last op, and those after it.
    prologue: Vec<Text>,
    epilogue: Vec<Text>,
    aliases: Arc<parse::Aliases>,
    /// Values that give up their names once a rewrite has changed the body.
    fragile: Vec<Value>,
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
}

impl<'s> Mlir<'s> {
    pub fn new(source: &'s str, registry: &'s Registry) -> Mlir<'s> {
        Mlir { source, registry }
    }

    /// Reads and verifies the whole source, up to its first error.
    pub fn parse(self, options: ParseOptions) -> Result<Module, Diagnostic> {
        if self.source.len() > limits::SOURCE_BYTES {
            return Err(Diagnostic::error(0, NotText::TooLarge.to_string()));
        }
        let start = self.source.len() - self.source.trim_start_matches('\u{FEFF}').len();
        Parser::new(self, options)
            .parse(Text { start: start as u32, end: self.source.len() as u32 })
    }

    pub fn print(self, module: &Module, options: PrintOptions) -> String {
        let mut printer = Printer::new(self, &module.body, options);
        printer.module(module, 0);
        printer.out
    }

    /// One op of `body`, with no line break after it. Names are invented afresh in each call.
    pub fn print_op(self, body: &Body, op: &Op, form: Form) -> String {
        let options = PrintOptions { form, ..PrintOptions::default() };
        let mut printer = Printer::new(self, body, options);
        printer.op(op, 0);
        printer.out
    }
}

/// Reads a type, such as `vector<4xi8>`.
pub fn parse_type(text: &str) -> Result<Type, Diagnostic> {
    let mut cursor = cursor::Cursor::new(text);
    match parse::Types::default().read(&mut cursor) {
        Ok(ty) if cursor.peek() == 0 => Ok(ty),
        Err(cursor::Stop::Invalid(error)) => Err(*error),
        _ => Err(Diagnostic::error(cursor.at as u32, "expected the end of the type")),
    }
}
