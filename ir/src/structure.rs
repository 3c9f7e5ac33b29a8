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

/// The `is` of a structure: what the op does when it is validated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoleDef {
    pub role: Role,
    /// The names of the attributes that the role reads, in the role's order.
    pub attrs: Vec<String>,
    /// The attributes and keywords that do not change what the op does.
    pub ignored: Vec<String>,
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
    Loop,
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
}
