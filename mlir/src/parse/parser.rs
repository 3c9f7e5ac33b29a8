//! What the parser remembers, and what it knows of the op at hand.

use super::line_cache::LineCache;
use super::names::Names;
use super::types::Types;
use crate::Mlir;
use crate::cursor::{Cursor, ValueUse};
use plumb_ir::{OpDef, OpKey, Structure, Symbol, Text, Type, Value, symbol};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, Default)]
pub struct ParseOptions {
    /// Whether a plain `llvm.call` of an extern is read as a known op.
    pub externs: bool,
}

/// What an op's name says of it.
#[derive(Clone, Copy)]
pub(super) struct OpInfo<'s> {
    pub name: Symbol,
    pub key: OpKey,
    pub def: Option<&'s OpDef>,
    pub structure: Structure,
}

/// Each name before an op's `=`, and how many results it stands for.
pub(super) type ResultNames = [(Text, u32)];

/// An op, up to its name.
pub(super) struct Head<'s, 'r> {
    pub start: usize,
    pub results: &'r ResultNames,
    pub name_at: usize,
    pub is_generic: bool,
    /// Whether its name is written in full.
    pub has_dialect: bool,
    pub info: OpInfo<'s>,
}

/// Where a region is.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// The op that holds it. An op that is written without a dialect has this one's.
    pub parent: Option<Symbol>,
    pub depth: usize,
    pub in_function: bool,
    /// The first value that the op which holds it defines. Any earlier one is from outside that op.
    pub first_own: u32,
}

impl Place {
    pub fn inside(self, op: OpInfo, first_own: u32) -> Place {
        let in_function = self.in_function || op.structure.function;
        Place { parent: Some(op.name), depth: self.depth + 1, in_function, first_own }
    }
}

pub(super) type TypeList = SmallVec<[Type; 6]>;

/// The full types of each op, written types and position that has been verified.
pub(super) type Verified =
    FxHashMap<(OpKey, SmallVec<[Option<Type>; 6]>, Option<Vec<i64>>), TypeList>;

/// Reads any number of parts of one source. It remembers the names and types that it has met, so one
/// for each thread is fastest.
pub struct Parser<'s> {
    pub(super) mlir: Mlir<'s>,
    pub(super) options: ParseOptions,
    pub(super) cursor: Cursor<'s>,
    pub(super) types: Types<'s>,
    pub(super) names: Names<'s>,
    pub(super) ops: FxHashMap<&'s str, OpInfo<'s>>,
    /// The ops that were written without their dialect, by dialect and name.
    pub(super) short_ops: FxHashMap<(&'s str, &'s str), OpInfo<'s>>,
    pub(super) verified: Verified,
    pub(super) lines: LineCache,
    pub(super) target_attributes: Vec<Symbol>,
    /// Names that the open ops, given by their starts, were only guessed to bind.
    pub(super) maybe_arguments: Vec<(usize, ValueUse)>,
    /// Where the last unknown op ends, where the op after it starts, and what it may bind.
    pub(super) declared: (usize, usize, Vec<Value>),
    /// Whether the ops in modules are only skipped; see [`Outline`](crate::Outline).
    pub(super) is_outline: bool,
    /// See [`Mlir::parse_unsealed`].
    pub(super) is_unsealed: bool,
}

impl<'s> Parser<'s> {
    pub fn new(mlir: Mlir<'s>, options: ParseOptions) -> Parser<'s> {
        let Mlir { source, registry, .. } = mlir;
        let attributes = registry.targets().filter_map(|target| target.attribute.as_deref());
        Parser {
            mlir,
            options,
            cursor: Cursor::new(""),
            types: Types::default(),
            names: Names::new(source),
            ops: FxHashMap::default(),
            short_ops: FxHashMap::default(),
            verified: Verified::default(),
            lines: LineCache::default(),
            target_attributes: attributes.map(symbol).collect(),
            maybe_arguments: Vec::new(),
            declared: Default::default(),
            is_outline: false,
            is_unsealed: false,
        }
    }
}
