//! Plumb's shared vocabulary: types, bit-exact values, terms, ops, rules and programs.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod bits;
mod constant;
mod declared;
mod expr;
mod float;
mod library;
mod list;
mod module;
mod op;
mod options;
mod order;
mod prim;
mod routine;
mod rule;
mod sets;
mod shape_kind;
mod span;
mod structure;
mod target;
mod term;
mod types;
mod width;
mod words;

pub use bits::{Arena, Bits, Operands};
pub use constant::{Constant, Lanes, WORD_BITS, Word, fits, literal_type, low_mask, signed};
pub use declared::{Declared, Parameters, TypeDef, TypePiece};
pub use expr::{
    BinaryOp, Binding, Builtin, Expr, ExprKind, FnDef, FnKey, ModeSetting, OpKey, UnaryOp,
};
pub use float::{FloatKind, LibmFn, Rounding};
pub use library::{Conflict, Entry, Lazy, Library, Registry};
pub use list::ShortList;
pub use module::{
    Attributes, Block, Body, ForeignOp, INDEX_LAYOUT, KnownOp, Op, Piece, Region, Text, Value,
    ValueInfo,
};
pub use op::{
    Elem, Extent, Field, Meaning, ModeDef, ModeKind, Modes, Move, OpBody, OpDef, Param, Spelling,
    SyntaxPiece, TypeVar,
};
pub use options::{OptionDef, OptionKind, OptionValue};
pub use order::post_order;
pub use prim::{FloatPrim, Prim};
pub use routine::{Routine, Stage};
pub use rule::{
    Approximation, Claim, ErrorUnit, Fact, OpFilter, OpPattern, Outcome, PassDef, PatternKind,
    PatternNode, Reach, Relation, Rule, RuleVar,
};
pub use sets::{COMMON_FLOATS, COMMON_WIDTHS, ShapeClass, ShapeSet, TypeClass, TypeSet};
pub use shape_kind::ShapeKind;
pub use span::Span;
pub use structure::{Carried, FieldKind, Payload, Role, RoleDef, RoleField, Structure};
pub use target::{
    Container, DEFAULT_TARGET, Features, Layout, MoveOps, PartOps, ShapeForm, ShapeLine, TargetDef,
    TypeLine,
};
pub use term::{Parameter, Term, TermKind, Terms, Values};
pub use types::{Aggregate, Dim, Scalar, Shape, Signedness, Type};
pub use width::{MAX_OPEN_VARS, MAX_OPEN_WIDTH, OpenWidth, is_open, try_width_at, width_at};
pub use words::Words;

pub use internment::Intern;

/// An interned string: `Copy`, and compared by address.
pub type Symbol = internment::Intern<String>;

/// Interns `text`.
pub fn symbol(text: &str) -> Symbol {
    Symbol::from_ref(text)
}
