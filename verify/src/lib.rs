//! Plumb's prover.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod bits;
mod decide;
pub mod files;
mod solver;
mod transcript;

pub use decide::*;
pub use solver::{MissingSolver, solver_library};
