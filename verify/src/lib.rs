//! Plumb's prover.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod bits;
mod command;
mod decide;
pub mod files;
mod lint;
mod op;
mod pool;
mod repair;
pub mod report;
mod rule;
mod solver;
mod transcript;

pub use command::Verify;
pub use decide::*;
pub use pool::in_pool;
pub use repair::Repair;
pub use rule::{Evaluation, Judgement, Refutation};
pub use solver::{MissingSolver, PINNED_SOLVER, solver_library};
