//! Plumb's prover.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod answer;
mod decide;
mod encode;
mod examples;
pub mod files;
mod lemmas;
mod lint;
mod op;
mod pool;
mod query;
pub mod reals;
mod repair;
pub mod report;
mod rule;
mod sample;
mod search;
mod solver;
#[cfg(test)]
mod tests;
mod transcript;
mod widths;

pub use answer::{Answer, Method, Model, Proof, Undecided};
pub use decide::{Effort, Limits, Prover};
pub use examples::spread_of;
pub use lemmas::{THEOREMS, Theorem};
pub use pool::in_pool;
use query::Query;
pub use repair::Repair;
pub use rule::{Evaluation, Held, Judgement, Refutation};
use sample::Sampler;
pub use sample::{float_corners, integer_corners};
pub use solver::{MissingSolver, OWN_WORKER, PINNED_SOLVER, WORKER, solver_library};
