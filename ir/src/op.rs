//! Op definitions: signature, syntax and meaning.

use crate::{Aggregate, Binding, Expr, OpKey, Scalar, ShapeSet, Span, TypeSet, Word};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpDef {
    /// `arith.addi`, or `@__nv_isinff` for an extern.
    pub name: String,
    pub span: Span,
    pub type_vars: Vec<TypeVar>,
    /// Operands and `attr`s, as declared. A list of an op's "types" is these, then the results.
    pub params: Vec<Param>,
    pub results: Vec<Param>,
    /// Whether the last operand repeats. See [`OpDef::is_chain`].
    pub variadic: bool,
    pub shapes: ShapeSet,
    pub modes: Vec<ModeDef>,
    /// The flags and enums of `modes`, one by one.
    pub fields: Vec<Field>,
    pub position: Option<Spelling>,
    pub syntax: Option<Vec<SyntaxPiece>>,
    /// `where` clauses, each with its message.
    pub conditions: Vec<(Expr, Option<String>)>,
    pub requires: Vec<Expr>,
    pub meaning: Meaning,
    pub commutative: bool,
    pub associative: bool,
    /// Whether a lane out of range is undefined behaviour, and not poison.
    pub in_bounds: bool,
    pub partial: bool,
    /// The struct that holds the results in MLIR, and the op that takes it apart.
    pub packed: Option<(Aggregate, OpKey)>,
    pub cost: u32,
    /// What replaces `cost` where the types are known. It sees what `where` does.
    pub computed_cost: Option<Expr>,
    /// The ops that make constants for this op's dialect, in order of preference.
    pub constants: Vec<OpKey>,
    pub assumes: Vec<String>,
}

impl OpDef {
    pub const MAX_COST: u32 = 1 << 20;

    pub fn key(&self) -> OpKey {
        OpKey::of(&self.name)
    }

    /// An extern's symbol.
    pub fn callee(&self) -> Option<&str> {
        self.name.strip_prefix('@')
    }

    pub fn dialect(&self) -> &str {
        self.name.split_once('.').map_or("", |(dialect, _)| dialect)
    }

    /// Whether it takes any number of operands, and combines them two at a time from the left. Its params
    /// and its meaning are those of one such step, and a lone operand is its result.
    pub fn is_chain(&self) -> bool {
        self.variadic && matches!(self.meaning, Meaning::Lanewise(_))
    }

    /// Whether a lane of its result depends on other lanes.
    pub fn moves_lanes(&self) -> bool {
        matches!(self.meaning, Meaning::Move(_) | Meaning::Reduce(_))
    }

    pub fn operands(&self) -> impl Iterator<Item = &Param> {
        self.params.iter().filter(|param| !param.is_attr)
    }

    pub fn attrs(&self) -> impl Iterator<Item = &Param> {
        self.params.iter().filter(|param| param.is_attr)
    }

    /// For each param, which operand it is, with the first two swapped if `swap`; `None` for an `attr`, and for the
    /// operands of an op that `is construct`, which a pattern takes as one.
    pub fn operand_positions(&self, swap: bool) -> impl Iterator<Item = Option<usize>> {
        let is_whole = matches!(self.meaning, Meaning::Move(Move::Construct));
        self.params.iter().scan(0, move |next, param| {
            let position =
                (!param.is_attr && !is_whole).then_some(*next ^ usize::from(swap && *next < 2));
            *next += usize::from(!param.is_attr);
            Some(position)
        })
    }

    /// The params, then the results.
    pub fn signature(&self) -> impl Iterator<Item = &Param> {
        self.params.iter().chain(&self.results)
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The modes in which the fields have these values, in order.
    pub fn pack_modes(&self, values: impl IntoIterator<Item = Word>) -> Modes {
        let fields = self.fields.iter().zip(values);
        fields.fold(0, |modes, (field, value)| field.set(modes, value.as_u32()))
    }

    /// The flags that are set, the case of each enum that is present and the position, as in `[nsw, nuw]`.
    /// Empty if there are none.
    pub fn spell_modes(&self, modes: Modes, position: &[i64]) -> String {
        let set = self.fields.iter().filter_map(|field| {
            let case = field.get(modes).checked_sub(1)?;
            Some(field.cases.get(case as usize).unwrap_or(&field.name).clone())
        });
        let parts: Vec<_> = set.chain(position.iter().map(ToString::to_string)).collect();
        if parts.is_empty() { String::new() } else { format!("[{}]", parts.join(", ")) }
    }

    /// See [`OpBody::names_index`].
    pub fn names_index(&self) -> bool {
        matches!(&self.meaning, Meaning::Lanewise(body) if body.names_index)
    }

    /// Whether executing it can be undefined behaviour.
    pub fn may_be_undefined(&self) -> bool {
        self.in_bounds || matches!(&self.meaning, Meaning::Lanewise(body) if !body.ub.is_empty())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeVar {
    pub name: String,
    pub set: TypeSet,
    /// How the verifier describes the set.
    pub description: Option<String>,
    /// Its type, where that follows from the variables that are not computed. It sees what `where` does.
    pub computed: Option<Expr>,
}

/// An element type in a signature or a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Elem {
    Var(usize),
    Fixed(Scalar),
}

impl Elem {
    /// The type, where the variables are `vars`.
    pub fn resolve(self, vars: &[Scalar]) -> Scalar {
        match self {
            Elem::Var(var) => vars[var],
            Elem::Fixed(scalar) => scalar,
        }
    }
}

/// How a param's shape relates to its op's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extent {
    Same,
    Scalar,
    SameOrScalar,
    Broadcast,
    /// Unrelated, as in lane moves and casts.
    Free,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub elem: Elem,
    pub extent: Extent,
    pub is_attr: bool,
    /// For an `attr` that is a static number, the type that MLIR gives it.
    pub number: Option<Scalar>,
    pub span: Span,
}

/// How a mode or a position is written. In a template, `$` stands for names and `#` for numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spelling {
    pub property: String,
    pub custom: String,
    /// Empty for a unit attribute.
    pub generic: String,
    /// The template of one number in a position.
    pub each: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModeDef {
    pub name: String,
    pub kind: ModeKind,
    pub spelling: Spelling,
    /// Its entries in [`OpDef::fields`].
    pub fields: std::ops::Range<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ModeKind {
    Flag,
    /// Each flag's bit in the mask that `#` stands for, and the word for all of them.
    Flags {
        masks: Vec<u64>,
        all: Option<String>,
    },
    /// Each case's number.
    Enum {
        numbers: Vec<u64>,
    },
}

/// The packed values of all an op's [`Field`]s.
pub type Modes = u32;

/// One flag or enum in [`Modes`]. An enum holds its case's position plus one, or zero when absent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    /// Empty for a flag.
    pub cases: Vec<String>,
    /// Whether zero is a valid value.
    pub optional: bool,
    pub offset: u32,
    /// The fast-math licences that an op grants unless it has this flag.
    pub forbids: Vec<String>,
}

impl Field {
    pub fn is_flag(&self) -> bool {
        self.cases.is_empty()
    }

    pub fn largest(&self) -> u32 {
        self.cases.len().max(1) as u32
    }

    pub fn width(&self) -> u32 {
        self.largest().ilog2() + 1
    }

    pub fn values(&self) -> std::ops::RangeInclusive<u32> {
        u32::from(!self.optional)..=self.largest()
    }

    pub fn mask(&self) -> Modes {
        ((1 << self.width()) - 1) << self.offset
    }

    pub fn get(&self, modes: Modes) -> u32 {
        (modes & self.mask()) >> self.offset
    }

    pub fn set(&self, modes: Modes, value: u32) -> Modes {
        modes & !self.mask() | value << self.offset
    }

    /// The value that stands for the case `name`.
    pub fn case(&self, name: &str) -> Option<u32> {
        self.cases.iter().position(|case| case == name).map(|position| position as u32 + 1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SyntaxPiece {
    /// One token: a word, `->`, or a punctuation mark.
    Literal(String),
    Space,
    /// An operand (all the rest, if it repeats), or an `attr` with its type; by position in `params`.
    Param(usize),
    /// All the operands of a chain, and their types.
    Operands,
    OperandTypes,
    /// An `attr` without its type.
    Bare(usize),
    /// The type of an entry of [`OpDef::signature`].
    Type(usize),
    /// The struct that holds a packed op's results.
    PackedType,
    Mode(usize),
    Position,
    AttrDict,
    Optional(Vec<SyntaxPiece>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Meaning {
    Lanewise(Box<OpBody>),
    Constant,
    Poison,
    /// Any bits, which may differ at each use.
    Undef,
    Cast,
    Move(Move),
    /// The lanes of a vector, combined from the first on by this op of two operands, which has the same modes.
    Reduce(Box<OpDef>),
}

/// The ways to move lanes and fields without changing them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Move {
    Extract,
    /// `part` is the operand that is inserted: the first or the second.
    Insert {
        part: usize,
    },
    Broadcast,
    Construct,
    /// A position of -1 gives poison, unless it gives `undef`.
    Shuffle {
        undef: bool,
    },
    Reshape,
}

/// What an op does to one lane.
///
/// Its environment holds the type variables, the params, the results, the fields, then `lets`.
/// `where` and `requires` see the same but for `lets`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OpBody {
    pub lets: Vec<Binding>,
    pub ub: Vec<Expr>,
    pub poison: Vec<Expr>,
    /// One for each result, or none if the op is defined by `ensures`.
    pub values: Vec<Expr>,
    pub allow: Vec<Expr>,
    pub ensures: Vec<Expr>,
    pub bitwise: bool,
    /// The params that are passed to `is_poison` by name. Their poison does not spread by itself, and nor does
    /// that of one which is passed in another way.
    pub lazy: Vec<usize>,
    /// The target features that the meaning depends on.
    pub features: Vec<String>,
    /// Whether it names the type `index`, and so may depend on its width whatever the op's types are.
    pub names_index: bool,
    pub observes_poison: bool,
    /// The bits of the fields that it reads.
    pub read_modes: Modes,
}
