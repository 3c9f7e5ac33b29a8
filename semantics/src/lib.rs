//! The elaborator: definitions at given types, whose widths may be open, become terms and plans.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod across_lanes;
mod build;
mod build_modes;
mod build_moves;
mod build_narrow;
mod builtin;
mod cast;
mod chain;
mod choices;
mod clauses;
mod declared;
mod evaluated;
mod explorer;
mod expr;
mod fold;
mod generic;
mod instances;
mod lane;
mod lane_plan;
mod lemma;
mod licence;
mod licensed;
mod machine;
mod matched;
mod meaning;
mod moves;
mod number;
mod obligations;
mod parts;
mod plan;
mod refinement;
mod same_definition;
mod shaping;
mod sides;
mod sizes;
mod total;
mod typing;
mod value;
mod verifier;
mod walks;
mod widths;

pub use across_lanes::{MAX_MOVED_LANES, MAX_REDUCED_LANES};
pub use cast::{cast_lane, facts_hold, has_meaning as cast_has_meaning};
pub use choices::{MAX_TYPE_CHOICES, total_width};
pub use declared::{check_clauses, invariant, type_fault};
pub use evaluated::{Evaluated, Side};
pub use explorer::Answers;
pub use fold::{Folded, fold_rule};
pub use generic::{proved_lane_plan, proved_plan};
pub use instances::{Instance, Instances};
pub use lane::Lane;
pub use lane_plan::LanePlan;
pub use lemma::Lemma;
pub use licence::{
    APPROXIMATE_FUNCTIONS, LICENCES, Roundings, granting_value, grants, is_real_arithmetic,
    may_grant,
};
pub use licensed::Licences;
pub use machine::{Environment, Machine, Setting};
pub use matched::{MatchedTypes, may_swap, op_types};
pub use meaning::{Behaviour, behaviour, mode_terms, symbolic_modes};
pub use moves::{
    LaneSource, broadcast_source, flat_position, lane_sources, leaf_types, part_type,
    written_position,
};
pub use number::Number;
pub use obligations::{Breach, Obligation, OpInstance, is_proved_at, op_instances};
pub use parts::{join as join_parts, split as split_parts};
pub use plan::{Immediate, Input, Operand, Plan, Step, StepKind};
pub use refinement::{Violation, where_defined};
pub use same_definition::{Definitions, Form};
pub use shaping::moves_fit;
pub use sides::{Sides, sides};
pub use total::{Polynomial, Total, total};
pub use typing::{
    chain_steps, complete_types, compute_variables, infer_types, param_at, uniform_types,
};
pub use verifier::{TypeError, constant_op, cost, requirements_hold, verify_op};
pub use walks::{Fit, Source, Walk, feature_cases, walks};
pub use widths::{Domain, Widths, domain_of, narrower_half, widths_in};

use plumb_ir::{Span, Term, Terms};

/// Why a definition has no meaning at some types.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub kind: RefusalKind,
    pub span: Span,
    pub message: String,
    /// The calls that led into the definition that `span` is in, innermost first.
    pub callers: Vec<Span>,
    /// Whether the rule might apply in another shape.
    is_for_shape: bool,
    /// A variable whose width must be known, if that is the fault.
    needed_var: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    /// The rule does not apply here, which is no fault.
    Inapplicable,
    /// The definition is at fault.
    Error,
}

impl Refusal {
    fn error(span: Span, message: impl Into<String>) -> Refusal {
        Refusal {
            kind: RefusalKind::Error,
            span,
            message: message.into(),
            callers: Vec::new(),
            is_for_shape: false,
            needed_var: None,
        }
    }

    fn inapplicable(span: Span, message: impl Into<String>) -> Refusal {
        Refusal { kind: RefusalKind::Inapplicable, ..Refusal::error(span, message) }
    }

    fn wrong_shape(span: Span, message: impl Into<String>) -> Refusal {
        Refusal { is_for_shape: true, ..Refusal::inapplicable(span, message) }
    }

    fn called_from(mut self, span: Span) -> Refusal {
        self.callers.push(span);
        self
    }
}

type Result<T, E = Refusal> = std::result::Result<T, E>;

/// Evaluates expressions: what is static becomes a number or a type, and the rest becomes terms.
struct Elaborator<'a, 't> {
    machine: Machine<'a>,
    terms: &'t mut Terms,
    /// Present while a rule is elaborated.
    draft: Option<lane_plan::Draft<'a>>,
    /// Whether this is a condition on types, which the prover has no part in.
    is_deciding: bool,
    /// Counts down, so that helpers that call each other many times over cannot hang the checker.
    fuel: u32,
    /// The poison of each operand that `is_poison` was asked of.
    observed: Vec<Term>,
}

impl<'a, 't> Elaborator<'a, 't> {
    fn new(machine: Machine<'a>, terms: &'t mut Terms) -> Self {
        Elaborator {
            machine,
            terms,
            draft: None,
            is_deciding: false,
            fuel: 1_000_000,
            observed: Vec::new(),
        }
    }
}
