//! MLIR text in and out, with no MLIR.
//!
//! The ops that a [`Registry`] defines are parsed, verified and printed from their definitions. Any other op
//! is kept as it was written; its regions are entered, and its values are tracked.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod affine;
mod attribute;
mod convert;
mod cursor;
mod diagnostic;
mod externs;
mod header;
pub mod limits;
mod made;
mod memref;
mod module;
mod outline;
mod parse;
mod parts;
mod print;
mod properties;
mod reader;
mod source;
mod spelling;
pub mod strings;
mod symbols;

pub use affine::{AffineExpr, AffineMap, AffineOp, IntegerSet};
pub use attribute::{Attribute, Dictionary};
pub use convert::{Converted, ForeignText, Refusal};
pub use diagnostic::{Diagnostic, Lines, Severity};
pub use header::Signature;
pub use made::{Function, Generic, function, quote_if_needed};
pub use memref::MemrefType;
pub use module::{Mlir, Module};
pub use outline::{Callees, Enclosing, Frame, Outline, Unit};
pub use parse::{ParseOptions, Parser, parse_declared_type, parse_type};
pub use parts::{Parts, Token};
pub use print::{Form, PrintCache, PrintOptions, Printed, print_constant, without_unused_aliases};
pub use properties::{MEMORY_MODEL, Owner, Properties};
pub use reader::Reader;
pub use source::{NotText, SPLIT_MARKER, decode, split};
