//! A rule as code: clauses that choose a body, and bodies that are lists of values and steps.
//!
//! A *node* is a node of the rule's pattern. Before any clause is tried, a back end's run-time support must have
//! seen to all of this, which no clause tests again:
//!
//! - Each matched op fits its signature: params with one variable have one element type, and each shape is one that
//!   the op takes and that its [`Extent`](plumb_ir::Extent) allows. Each enum holds one of its cases.
//! - Unless the rule moves lanes, each node has the root's shape, or is a scalar or single operand. None broadcasts.
//! - The target has a container for each `narrow` node, which is the element type of that node's container node.
//! - The target has a [`Layout`](plumb_ir::Layout) for the root's shape.

pub use plumb_ir::ShapeKind;

use plumb_ir::{
    Fact, FloatPrim, Intern, OpKey, OpenWidth, Prim, Scalar, Signedness, TypeDef, TypeSet, Word,
};
use plumb_semantics::Operand;
use std::ops::RangeInclusive;

/// A rule, a transfer function or a fold, at all the types that it is proved for.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    /// What holds in every clause.
    pub common: Vec<Condition>,
    /// Two that both hold choose the same. If none does, the rule does not apply.
    pub clauses: Vec<Clause>,
    pub bodies: Vec<Body>,
    /// Whether the interpreter applies the rule somewhere that no clause covers.
    pub is_partial: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clause {
    pub conditions: Vec<Condition>,
    pub body: usize,
    /// Which entry of each [`Varying`] in the body holds.
    pub variant: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// The element type is in the set, whose classes are `One`, `Widths`, `Numbers` or `Declared`.
    Elem(Subject, TypeSet),
    /// The node's element type is no builtin integer, index or float, and none of these declared types. It is native.
    Opaque(usize, Vec<Intern<TypeDef>>),
    /// Two nodes have one element type.
    SameElem(usize, usize),
    /// The sum is in one of the ranges.
    Widths(Width, Vec<RangeInclusive<i64>>),
    /// Whether the program's environment, or the pass's options, have this feature.
    Feature(String, bool),
    IndexBits(u32),
    /// The root's shape is of one of these kinds.
    Shape(Vec<ShapeKind>),
    /// The root is a fixed 1-d vector of one of these lengths or, with `false`, is not.
    Length(Vec<u64>, bool),
    /// Whether an operand that may be a scalar is one.
    IsScalar(usize, bool),
    /// No op was matched with its operands swapped or regrouped.
    Unswapped,
}

/// An element type that a match has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    /// That of a node. For an `attr` that is a static number, it is [`Scalar::Number`].
    Node(usize),
    /// One type parameter of a node's declared type. It is tested only after that type is.
    TypeParameter(usize, usize),
}

/// A sum whose variables are nodes, each standing for [`Scalar::bits`] of its element type.
pub type Width = OpenWidth;

/// One entry for all the variants of a body, or one for each.
pub type Varying<T> = Vec<T>;

/// An index into [`Body::values`].
pub type ValueId = usize;

/// What a rule does with one lane of its constants.
///
/// It runs once if each constant that it reads is a splat, and otherwise once for each lane of the root, which those
/// constants must have the shape of. It also runs for each lane if it reads [`Input::Lane`]. The guards must hold in
/// every run. Each mode and position must be the same in all, except a shuffle's, which has an entry for each lane.
///
/// Where the width of `index` is open and matters, the clauses are tried at both 64 and 32 bits. Both must build
/// the same steps, and each constant must be the same, or for an `index` the same in its low 32 bits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Body {
    /// A value's operands come before it.
    pub values: Vec<Value>,
    /// Values of one bit that must all be set.
    pub guards: Vec<ValueId>,
    /// Operands first.
    pub steps: Vec<Step>,
    /// What replaces the root: one operand, or one for each result.
    pub results: Vec<Operand>,
    /// A transfer function's masks.
    pub facts: Vec<(Fact, ValueId)>,
    /// The inputs that an approximate rule was tested on. Only this may read the bits of what is no constant,
    /// or use a library function that is not exact.
    pub range: Option<ValueId>,
    /// Whether it depends on the width of `index` although no value on either side has that type.
    pub names_index: bool,
}

/// A bit-vector. A boolean has one bit, and a float is its bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// The low bits of the word.
    Literal(Varying<Word>, Varying<Width>),
    Input(Input),
    /// A primitive on integers that names no width.
    Apply(Prim, Vec<ValueId>),
    /// Extends with zeros, or with the sign; or else truncates.
    Resize {
        of: ValueId,
        is_signed: bool,
        width: Varying<Width>,
    },
    /// A primitive on floats of the type `format`. A conversion from floats gives a `to`, and what `prim` says of
    /// its result means nothing. A NaN result is [`FloatKind::nan`](plumb_ir::FloatKind::nan).
    Float {
        prim: FloatPrim,
        format: Varying<Elem>,
        to: Option<Varying<Elem>>,
        args: Vec<ValueId>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The current lane of the constant or `attr` at a node. An `index` is cut to its width.
    Bits(usize),
    /// A mask of the known bits of a node's value, or of the container if it is a container node.
    Fact(usize, Fact),
    /// One [`Field`](plumb_ir::Field) of the op at a node, as wide as that field.
    Mode(usize, usize),
    /// One value parameter of a node's declared type.
    Parameter(usize, usize),
    /// A pass option of this width.
    Option(String, u32),
    /// This and those below have 32 bits, and are as in [`plumb_semantics::Input`].
    Uses(usize),
    Lane,
    Lanes(usize),
    Position(usize),
    Entry(usize, ValueId),
}

/// An element type that is built.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Elem {
    Fixed(Scalar),
    Of(Subject),
    Int(Width, Signedness),
    /// [`Scalar::Number`], whose width is one more than the number.
    Number(Width),
    /// A declared type that has no value parameter.
    Declared(Intern<TypeDef>, Vec<Elem>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShapeOf {
    /// [`Layout::piece`](plumb_ir::Layout::piece).
    Piece,
    Scalar,
    SingleTensor,
    /// Only a rule that moves lanes has this.
    Node(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub shape: ShapeOf,
    pub elem: Varying<Elem>,
}

/// The shapes of its steps were checked when it was compiled, unless the rule moves lanes. Then the run-time support
/// must check what `across_lanes::check` does, that each op takes its shapes, and that the result has the root's type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub kind: StepKind,
    pub operands: Vec<Operand>,
    pub results: Vec<Ty>,
}

/// Each is as in [`plumb_semantics::StepKind`]. `modes` has a value for each field of the op.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StepKind {
    /// A constant is an op too.
    Op {
        op: OpKey,
        modes: Vec<ValueId>,
        attrs: Vec<(Attr, Ty)>,
    },
    Move {
        op: OpKey,
        modes: Vec<ValueId>,
        position: Option<ValueId>,
    },
    Element(ValueId),
    Spread,
    Part(u32),
    Narrow,
    Splat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    /// The constant at this node: as it is if it has the type, and otherwise its lanes, or its share of them.
    Matched(usize),
    Computed(ValueId),
    /// A static number, which its type gives.
    Number,
}

impl Value {
    pub fn operands(&self) -> &[ValueId] {
        match self {
            Value::Apply(_, args) | Value::Float { args, .. } => args,
            Value::Resize { of, .. } | Value::Input(Input::Entry(_, of)) => {
                std::slice::from_ref(of)
            }
            Value::Literal(..) | Value::Input(_) => &[],
        }
    }

    pub(crate) fn operands_mut(&mut self) -> &mut [ValueId] {
        match self {
            Value::Apply(_, args) | Value::Float { args, .. } => args,
            Value::Resize { of, .. } | Value::Input(Input::Entry(_, of)) => {
                std::slice::from_mut(of)
            }
            Value::Literal(..) | Value::Input(_) => &mut [],
        }
    }
}

impl StepKind {
    /// Its modes, then its computed `attr`s or its position.
    pub fn values(&self) -> Vec<ValueId> {
        self.clone().values_mut().into_iter().map(|value| *value).collect()
    }

    pub(crate) fn values_mut(&mut self) -> Vec<&mut ValueId> {
        match self {
            StepKind::Op { modes, attrs, .. } => {
                let computed = attrs.iter_mut().filter_map(|(attr, _)| match attr {
                    Attr::Computed(value) => Some(value),
                    Attr::Matched(_) | Attr::Number => None,
                });
                modes.iter_mut().chain(computed).collect()
            }
            StepKind::Move { modes, position, .. } => modes.iter_mut().chain(position).collect(),
            StepKind::Element(place) => vec![place],
            _ => Vec::new(),
        }
    }
}

impl Body {
    /// How many times each value is used.
    pub fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.values.len()];
        let operands =
            self.values.iter().flat_map(Value::operands).chain(&self.guards).chain(&self.range);
        let of_steps = self.steps.iter().flat_map(|step| step.kind.values());
        let facts = self.facts.iter().map(|(_, mask)| *mask);
        operands.copied().chain(of_steps).chain(facts).for_each(|value| uses[value] += 1);
        uses
    }
}
