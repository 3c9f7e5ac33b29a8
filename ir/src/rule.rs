//! The rule IR: the one checked form that is proved, compiled and interpreted.

use crate::{Binding, Elem, Expr, ExprKind, Modes, OpKey, OptionDef, ShapeSet, Span, TypeSet};
use serde::{Deserialize, Serialize};

/// A rewrite rule or a transfer function.
///
/// Its environment holds the type variables, each pattern node's value, each pattern node's modes or
/// position, then `lets`.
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
    /// Calls of lemmas.
    pub using: Vec<Expr>,
    /// Whether either side has an op that [moves lanes](crate::OpDef::moves_lanes).
    pub moves_lanes: bool,
    pub outcome: Outcome,
    pub lanewise: bool,
    pub optional: bool,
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

    /// The pattern node that stands for the same value as `node`.
    pub fn original(&self, node: usize) -> usize {
        if let PatternKind::Same(first) = self.pattern[node].kind { first } else { node }
    }

    /// The nodes of the operands of the op at `node`. Those of a chain are in its prefixes too.
    pub fn operands_of(&self, node: usize) -> Vec<usize> {
        let PatternKind::Op(op) = &self.pattern[node].kind else { return vec![node] };
        let flat = |param: &usize| match self.pattern[*param].is_group {
            true => self.operands_of(*param),
            false => vec![*param],
        };
        op.params.iter().flat_map(flat).collect()
    }

    /// Whether nothing depends on which value a node that is `Any` has, so that one serves as well as another.
    pub fn takes_any(&self, node: usize) -> bool {
        let slot = self.type_vars.len() + node;
        let mut is_tested = (node + 1..self.pattern.len()).any(|it| self.original(it) == node);
        for expr in self.guards.iter().chain(self.lets.iter().map(|binding| &binding.value)) {
            expr.walk(&mut |part| {
                is_tested |= matches!(part.kind, ExprKind::Local(it) if it == slot)
            });
        }
        matches!((&self.pattern[node].kind, &self.outcome), (PatternKind::Any, Outcome::Rewrite(_)) if !is_tested)
    }

    /// The first node of each type variable.
    pub fn var_nodes(&self) -> Vec<usize> {
        let first = |var| self.pattern.iter().position(|it| it.elem == Elem::Var(var));
        (0..self.type_vars.len()).map(|var| first(var).expect("the checker binds each")).collect()
    }

    /// Whether the default widths are fewer than all.
    pub fn has_default_widths(&self) -> bool {
        self.type_vars.iter().any(|var| var.default != var.proved)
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
    /// The set that the rule states, which may have no end.
    pub admitted: TypeSet,
    /// Its integers of up to 128 bits and its common floats, and whatever it names: see [`Reach`].
    pub proved: TypeSet,
    /// The same, with fewer widths.
    pub default: TypeSet,
    /// Whether the target decides it, as the container of another type.
    pub is_container: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PatternNode {
    pub kind: PatternKind,
    pub name: Option<String>,
    /// Its element type; for a root that stands for all results, that of the first.
    pub elem: Elem,
    /// Whether it stands for several operands of its parent: those before the last if it is an op, and
    /// otherwise a rest. In a chain it is their value, combined. In an op that `is construct`, it is that op's value.
    pub is_group: bool,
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
    /// The sides are equal over the reals, and it matches only ops whose fast-math flags allow the change.
    Licensed,
    /// Tested, not proved.
    Approximate,
}

impl Relation {
    pub const ALL: [Relation; 4] =
        [Self::Equivalence, Self::Refinement, Self::Licensed, Self::Approximate];

    pub fn name(self) -> &'static str {
        ["equivalence", "refinement", "licensed", "approximate"][self as usize]
    }
}

/// The types that a proof covers. A rule fires at no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// [`RuleVar::default`].
    DefaultWidths,
    /// [`RuleVar::proved`].
    AllWidths,
    /// Both sides have one definition, so also [`RuleVar::admitted`], wherever `narrow` is the identity.
    AllTypes,
}

impl Reach {
    pub const ALL: [Reach; 3] = [Self::DefaultWidths, Self::AllWidths, Self::AllTypes];

    pub fn name(self) -> &'static str {
        ["default-widths", "all-widths", "all-types"][self as usize]
    }
}

/// All that the engine knows of a rule's proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub relation: Relation,
    pub reach: Reach,
}

impl Claim {
    /// For trying out a rule that has no proof, where the output is thrown away.
    pub fn unproved(rule: &Rule) -> Claim {
        let relation =
            if rule.approximate.is_some() { Relation::Approximate } else { Relation::Refinement };
        Claim { relation, reach: Reach::AllWidths }
    }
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
    /// Dialects or names of types. An op that has such a type may remain, though it is `illegal`.
    pub legal_types: Vec<OpFilter>,
    /// Whether the types of each op that [converts](crate::Structure::converts) are converted too.
    pub converts_fully: bool,
    pub fold: Vec<OpFilter>,
    pub options: Vec<OptionDef>,
    pub cleanup: bool,
    pub reconcile: bool,
    pub saturates: bool,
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
