//! Plumb's rewriter: proved rules applied to ops, on an egg e-graph.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod approximate;
mod available;
mod builder;
mod chains;
mod context;
mod dot;
mod early;
mod emit;
mod engine;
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
mod sweep;
mod table;
mod usage;
mod values;
mod variant;

pub use early::{EarlyUse, Operand};
pub use egg::Id;
pub use engine::{Engine, NativeMatcher, Pass, PassError, RuleSet, Settings};
pub use graph::Graph;
pub use matches::Matches;
pub use node::{Head, Node};
pub use report::{Message, Report};
pub use rewriter::{ForeignOps, Rewriter};
