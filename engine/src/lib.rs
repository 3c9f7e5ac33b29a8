//! Plumb's rewriter: proved rules applied to ops, on an egg e-graph.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod approximate;
mod available;
mod builder;
mod chains;
mod context;
mod counts;
mod dot;
mod early;
mod emit;
mod engine;
mod evaluator;
mod explain;
mod extract;
mod fold;
mod graph;
mod greedy;
mod guards;
mod instance;
mod interpret;
mod known_bits;
mod lanes;
mod legality;
mod load;
mod matches;
mod node;
mod platform;
mod queries;
mod report;
mod rewriter;
mod right_side;
mod run;
mod saturate;
mod sweep;
mod table;
mod usage;
mod values;
mod variant;
mod ways;

pub mod native;

/// The names that generated code uses.
pub mod prelude {
    pub use crate::native::{Attr, Int, Lane, Native, Recorder, Types, int, require, wide_int};
    pub use crate::{Graph, Id, Matches, Want};
    pub use plumb_ir::Signedness::{Signed, Signless, Unsigned};
    pub use plumb_ir::{Fact, FloatKind, FloatPrim, LibmFn, OpKey, Scalar, ShapeKind};
    pub use plumb_semantics::Operand::Matched;
    pub use plumb_semantics::{Input, StepKind};
    pub use std::option::Option::{self, None, Some};
}

pub use early::{EarlyUse, Operand};
pub use egg::Id;
pub use engine::{CostFn, Engine, Pass, PassError, RuleSet, Settings};
pub use graph::Graph;
pub use matches::Matches;
pub use node::{Head, Node};
pub use report::{Message, Report};
pub use rewriter::{ForeignOps, Rewriter};
pub use ways::{Want, Way};
