//! Plumb's rewriter: proved rules applied to ops, on an egg e-graph.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod apply;
mod approximate;
mod context;
mod dot;
mod driver;
mod emit;
mod engine;
mod evaluate;
mod explain;
mod extract;
mod facts;
mod fold;
mod graph;
mod instance;
mod interpret;
mod lanes;
mod load;
mod node;
mod report;
mod rewrite;
mod sweep;
mod table;
mod usage;
mod values;

pub use driver::Rewriter;
pub use egg::Id;
pub use engine::{Engine, NativeMatcher, Pass, PassError, RuleSet, Settings};
pub use graph::Graph;
pub use interpret::Matches;
pub use node::{Head, Node};
pub use report::{Message, Report};
