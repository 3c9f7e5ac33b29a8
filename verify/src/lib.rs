//! Plumb's prover.
//!
//! This crate is internal to Plumb; its API may change in any release.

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

pub use decide::{
    Answer, DOUBLE_ROUNDING, Effort, IDENTITIES, Identity, Limits, Method, Model, Proof, Prover,
    Undecided, float_corners, integer_corners,
};
use decide::{Query, Sampler};
pub use pool::in_pool;
pub use repair::Repair;
pub use rule::{Evaluation, Judgement, Refutation};
pub use solver::{MissingSolver, PINNED_SOLVER, solver_library};
