//! `plumb verify`, and the flags and reports of every command that proves. It needs no compiled rule, so
//! `cargo xtask prove` works while a stale lock keeps `plumb` from building.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod limits;
mod report;
pub mod terminal;
mod verify;

pub use indicatif::ProgressBar;
pub use limits::{LimitFlags, parse_seconds};
pub use report::{Format, Status};
pub use verify::{OwnRules, Proving, Verify};
