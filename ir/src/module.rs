//! Programs: ops in blocks in regions. Text is not copied; it is a range of the source.

use crate::{Constant, Lanes, Modes, OpKey, ShortList, Structure, Symbol, Type};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// The name under which a data layout's width of `index` stands among an op's target attributes.
pub const INDEX_LAYOUT: &str = "dlti.dl_spec.index";

/// A byte range of the MLIR source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text {
    pub start: u32,
    pub end: u32,
}

impl Text {
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn of(self, source: &str) -> &str {
        &source[self.start as usize..self.end as usize]
    }

    #[inline]
    pub fn bytes_of(self, source: &str) -> &[u8] {
        &source.as_bytes()[self.start as usize..self.end as usize]
    }
}

/// An SSA value: an index into [`Body::values`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

#[derive(Clone, Copy, Debug, Default)]
pub struct ValueInfo {
    /// Known for every value that a known op defines or uses.
    pub ty: Option<Type>,
    /// Its name as written. A value made by a rewrite has none, and the printer invents one.
    pub name: Text,
    /// For `%name#1`, which of the group it is.
    pub member: Option<u32>,
}

/// A region and all the values in it: a whole file, or one op that is isolated from above.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub values: Vec<ValueInfo>,
    pub region: Region,
    /// Values whose names may mean something else in places. Each keeps its name and stays defined, and
    /// takes over the uses of no other value.
    pub pinned: Vec<Value>,
}

impl Body {
    /// Makes a value with no name.
    pub fn new_value(&mut self, ty: Type) -> Value {
        self.values.push(ValueInfo { ty: Some(ty), ..ValueInfo::default() });
        Value(self.values.len() as u32 - 1)
    }

    pub fn type_of(&self, value: Value) -> Option<Type> {
        self.values[value.0 as usize].ty
    }
}

#[derive(Clone, Debug, Default)]
pub struct Region {
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// `^bb1(%x: i32):` as written; empty for an entry block with no label.
    pub header: Text,
    pub args: Vec<Value>,
    pub ops: Vec<Op>,
}

#[derive(Clone, Debug)]
pub enum Op {
    Known(KnownOp),
    Foreign(Box<ForeignOp>),
}

/// The attributes that most ops lack.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attributes {
    /// One for each `attr` param.
    pub constants: SmallVec<[Constant; 1]>,
    pub position: Vec<i64>,
    /// The entries of the dictionary that the definition does not know, as written.
    pub discardable: Option<Box<str>>,
}

// Every constant is hashed several times, and the derived form spends most of its time on lengths.
impl Hash for Attributes {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for Constant { ty, lanes } in &self.constants {
            ty.hash(state);
            match lanes {
                Lanes::Words(words) => words.hash(state),
                Lanes::Opaque(text) => text.hash(state),
            }
        }
        self.position.iter().for_each(|index| index.hash(state));
        self.discardable.iter().for_each(|text| text.hash(state));
    }
}

/// An op that a `.rules` file defines. It has no effect but its results and undefined behaviour.
#[derive(Clone, Debug)]
pub struct KnownOp {
    pub op: OpKey,
    pub modes: Modes,
    pub attributes: Option<Arc<Attributes>>,
    pub operands: ShortList<Value>,
    /// As in MLIR: a packed op has one, of a struct type.
    pub results: ShortList<Value>,
    /// Where this op was written, or the op that it replaces.
    pub origin: Text,
    /// The trailing `loc(...)` of that op, if any.
    pub location: Text,
    /// Whether a rewrite made it.
    pub is_new: bool,
}

/// Any other op, kept as it was written.
#[derive(Clone, Debug)]
pub struct ForeignOp {
    /// Its full name, such as `func.return` for `return`.
    pub name: Symbol,
    pub structure: Structure,
    pub origin: Text,
    pub results: Vec<Value>,
    /// The whole op in order, from the names of its results on.
    pub pieces: Vec<Piece>,
    /// Those of its attributes that name a target's features: each one's name and text, aliases resolved.
    /// The width that its data layout gives `index` is among them, as [`INDEX_LAYOUT`].
    pub target_attributes: Vec<(Symbol, Symbol)>,
}

#[derive(Clone, Debug)]
pub enum Piece {
    Text(Text),
    /// Text that is not in the source.
    Made(Box<str>),
    Use(Value),
    /// A value that the op's own syntax defines for its regions, such as a loop's counter.
    Argument(Value),
    Region(Region),
}

impl Op {
    /// Visits the values that it uses itself, but not those that its regions use.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        match self {
            Op::Known(op) => op.operands.iter().copied().for_each(visit),
            Op::Foreign(op) => op.pieces.iter().for_each(|piece| {
                if let Piece::Use(value) = piece {
                    visit(*value);
                }
            }),
        }
    }
}

impl ForeignOp {
    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        self.pieces
            .iter()
            .filter_map(|piece| if let Piece::Region(region) = piece { Some(region) } else { None })
    }
}
