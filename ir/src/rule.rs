//! The rule IR: the one checked form that is proved, compiled and interpreted.

use crate::{Binding, Elem, Expr, Modes, OpKey, ShapeSet, Span, TypeSet};
use serde::{Deserialize, Serialize};

/// A rewrite rule or a transfer function.
///
/// Its environment holds the type variables, each pattern node's value, each pattern node's modes, then `lets`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// `pass/rule`, `pass/rule[row]`, or `known/name` for a transfer function.
    pub name: String,
    pub span: Span,
    pub target: String,
    pub type_vars: Vec<RuleVar>,
    /// The left side. Node 0 is the root, and a node comes before its operands.
    pub pattern: Vec<PatternNode>,
    pub shapes: Option<ShapeSet>,
    pub lets: Vec<Binding>,
    pub guards: Vec<Expr>,
    pub outcome: Outcome,
    pub lanewise: bool,
    pub optional: bool,
    /// Whether both sides are one op with one definition, so that it holds for every type in
    /// [`RuleVar::admitted`] on which `narrow` is the identity.
    pub parametric: bool,
    pub approximate: Option<Approximation>,
    pub assumes: Vec<String>,
}

impl Rule {
    /// Which `attr` of its op a pattern node is, if it is one.
    pub fn attr_at(&self, registry: &crate::Registry, node: usize) -> Option<usize> {
        self.pattern.iter().find_map(|parent| {
            let PatternKind::Op(op) = &parent.kind else { return None };
            let params = op.params.iter().zip(&registry.op(op.op).params);
            params.filter(|(_, param)| param.is_attr).position(|(at, _)| *at == node)
        })
    }

    /// The op at the root, which every pattern has.
    pub fn root(&self) -> &OpPattern {
        match &self.pattern[0].kind {
            PatternKind::Op(op) => op,
            _ => unreachable!("the checker admits only an op at the root"),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RuleVar {
    pub name: String,
    /// The finite set that the rule is proved for.
    pub proved: TypeSet,
    /// The set that the rule states, before the defaults cut it down.
    pub admitted: TypeSet,
    /// Whether the target decides it, as the container of another type.
    pub is_container: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PatternNode {
    pub kind: PatternKind,
    pub name: Option<String>,
    /// Its element type; for a root that stands for all results, that of the first.
    pub elem: Elem,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PatternKind {
    Any,
    /// The same value as an earlier node. Under `narrow`, the two narrowed values are the same.
    Same(usize),
    /// A value that is a constant, or an `attr` of the parent op. With an expression, that constant.
    Constant(Option<Expr>),
    /// Any value, whose container is the given `Any` or `Same` node. A matcher does not bind that node.
    Narrow(usize),
    Op(OpPattern),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpPattern {
    pub op: OpKey,
    /// A node for each of the op's params.
    pub params: Vec<usize>,
    /// Which result this is; `None` at a root that stands for all of several.
    pub result: Option<usize>,
    /// The element types of all the op's results.
    pub result_elems: Vec<Elem>,
    /// It matches where `modes & mask == value`.
    pub mask: Modes,
    pub value: Modes,
    /// Whether it also matches with the first two operands swapped.
    pub commutes: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    Rewrite(Expr),
    /// The masks of known zeros, known ones and sign copies, in the order of [`Fact::ALL`].
    Facts(Box<[Option<Expr>; 3]>),
}

/// A mask of bits that are known of an integer, unless it is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    Zeros,
    Ones,
    SignCopies,
}

impl Fact {
    pub const ALL: [Fact; 3] = [Fact::Zeros, Fact::Ones, Fact::SignCopies];
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Approximation {
    pub error: f64,
    pub unit: ErrorUnit,
    /// The inputs on which the error holds. It may read any variable's value.
    pub range: Option<Expr>,
    /// For the prover's report. It is no part of a fingerprint, or of a compiled rule.
    #[serde(skip)]
    pub written_range: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorUnit {
    Ulp,
    Absolute,
    Relative,
}

impl ErrorUnit {
    pub fn name(self) -> &'static str {
        match self {
            ErrorUnit::Ulp => "ulp",
            ErrorUnit::Absolute => "absolute",
            ErrorUnit::Relative => "relative",
        }
    }
}

/// What the prover found a rule to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Relation {
    /// Each side refines the other, so they may share an e-class.
    Equivalence,
    /// Applied one way only. Transfer functions are recorded as this too.
    Refinement,
    /// Tested, not proved.
    Approximate,
}

/// A whole dialect, or one op, which need not be defined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpFilter(pub String);

impl OpFilter {
    pub fn contains(&self, op_name: &str) -> bool {
        op_name
            .strip_prefix(&self.0)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.') && !self.0.contains('.'))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PassDef {
    pub name: String,
    pub summary: String,
    pub target: String,
    pub illegal: Vec<OpFilter>,
    pub legal: Vec<OpFilter>,
    pub fold: Vec<OpFilter>,
    pub cleanup: bool,
    pub reconcile: bool,
    /// Its rules in [`Library::rules`](crate::Library::rules), in the order written.
    pub rules: Vec<usize>,
}

impl PassDef {
    pub fn is_illegal(&self, op_name: &str) -> bool {
        let among = |filters: &[OpFilter]| filters.iter().any(|filter| filter.contains(op_name));
        among(&self.illegal) && !among(&self.legal)
    }

    pub fn folds(&self, op_name: &str) -> bool {
        self.fold.iter().any(|filter| filter.contains(op_name))
    }
}
