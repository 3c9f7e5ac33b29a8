//! Seeded programs for `plumb audit`, the tests and the benchmark. All that is known of an op here
//! comes from its definition.
//!
//! [`Forms`] lists the types that each op may have, a [`Builder`] draws ops from that list, and the
//! [`Program`] that it makes can be printed and reduced.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod builder;
mod forms;
pub mod modes;
mod program;
mod reduce;
mod types;
pub mod values;

pub use builder::{Builder, Odds};
pub use forms::{Form, Forms, OpForms};
pub use program::{Instruction, Node, Program, Use};
