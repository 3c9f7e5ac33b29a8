//! What `structure` declares of an op that has no definition.

use serde::{Deserialize, Serialize};

/// What the text of an op that Plumb does not define cannot show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Structure {
    pub symbol_table: bool,
    pub isolated: bool,
    /// Its regions see the names around it, so its text gives none of those a new meaning.
    pub captures: bool,
    pub graph: bool,
    pub function: bool,
    pub pure: bool,
    /// Its regions are not rewritten.
    pub sealed: bool,
    /// Its `index` operands may be affine symbols, which a constant is and a cast of one is not.
    pub affine: bool,
    /// It only hands values on, so a full conversion may give it the converted types.
    pub converts: bool,
    /// What it does with each of its first operands. The last entry holds for the rest.
    pub takes: [Carried; 3],
    pub gives: Carried,
}

/// What an op that [converts](Structure::converts) does with an operand or a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Carried {
    /// Hands it on as it is.
    #[default]
    Whole,
    /// Moves its elements.
    Container,
    /// Moves it into or out of the first container.
    Element,
    /// It is a function of the type that the op is written with.
    Callee,
    /// Computes with it, as with a condition or an index, so it keeps its type.
    Fixed,
    /// The last operands, one for each result, are handed to the last arguments. The others are fixed.
    IterArgs,
}

/// The `is` of a structure: what the op does when it is validated, and how its text is read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoleDef {
    /// The op's full name.
    pub op: String,
    pub role: Role,
    /// The word after `is`.
    pub name: String,
    /// The names of the attributes that the role reads, as the op has them.
    pub attrs: Vec<String>,
    /// The attributes and keywords that do not change what the op does.
    pub ignored: Vec<String>,
    /// Its groups of operands, in the generic form's order, and its attributes.
    pub fields: Vec<RoleField>,
    /// A pattern for each custom form.
    pub syntax: Vec<String>,
    /// How the types of its results follow, where a custom form leaves them out.
    pub results: Option<String>,
    /// The ops that the role computes with, by a word and in order of preference.
    pub ops: Vec<(String, Vec<String>)>,
    /// For each operand and each of its axes, the loops whose sum indexes it.
    pub subscripts: Vec<Vec<Vec<usize>>>,
    pub payload: Option<Payload>,
}

/// What a named op computes of one element of each operand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Payload {
    Operand(usize),
    Number(i64),
    /// Its word is one of [`RoleDef::ops`].
    Call(String, Vec<Payload>),
}

impl RoleDef {
    /// The names of the ops that `word` stands for.
    pub fn ops_for(&self, word: &str) -> &[String] {
        self.ops.iter().find(|(known, _)| known == word).map_or(&[], |(_, ops)| ops)
    }
}

/// A group of operands, or an attribute.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoleField {
    /// What the role calls it.
    pub name: String,
    /// What the op calls it.
    pub written: String,
    pub kind: FieldKind,
    /// The text of an attribute's value where the op has none.
    pub default: Option<String>,
    /// The words that an attribute's numbers stand for, from zero.
    pub cases: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FieldKind {
    Operand,
    Optional,
    Variadic,
    Attribute,
    /// An attribute that may have no value but its default.
    Fixed,
}

impl FieldKind {
    pub fn is_operand(self) -> bool {
        matches!(self, FieldKind::Operand | FieldKind::Optional | FieldKind::Variadic)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Return,
    Yield,
    Unreachable,
    /// This and the next two pass control to one of the op's successors, or run one of its regions.
    Branch,
    If,
    Switch,
    /// A loop of which no more is said.
    Loop,
    For,
    While,
    Condition,
    Parallel,
    Reduce,
    Forall,
    InParallel,
    ParallelInsertSlice,
    AffineFor,
    AffineIf,
    AffineParallel,
    /// Runs its region, and then frees what that allocated on the stack.
    Scope,
    Call,
    Assert,
    Print,
    Global,
    Constant,
    Extract,
    Insert,
    ExtractSlice,
    InsertSlice,
    Transpose,
    Interleave,
    Deinterleave,
    Elements,
    Bitcast,
    /// It computes, or accesses memory, in the way that [`RoleDef::name`] stands for.
    Data,
}
