//! The prover on MLIR: `plumb validate`, `plumb opt --validate` and `plumb audit`.
//!
//! No op's meaning is here. Ops are executed symbolically, from their definitions.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod attributes;
mod audit;
mod blocks;
mod execute;
mod flow;
mod functions;
mod licences;
mod modes;
mod reading;
mod refine;
mod replacement;
mod roles;
mod template;
mod validator;
mod walk;

pub use audit::{Search, Searched};
pub use blocks::{Rejection, Rewritten};
pub use functions::{File, Options};
pub use validator::Validator;

use modes::{spell_op, without_flags};
