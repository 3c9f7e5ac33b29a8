//! Seeded programs for `plumb audit`, the tests and the benchmark. All that is known of an op here
//! comes from its definition.
//!
//! [`Forms`] lists the types that each op may have, a [`Builder`] draws ops from that list, and the
//! [`Program`] that it makes can be printed and reduced. [`Roles`] composes programs with loops and memory,
//! from what each op's `structure` declares.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod arithmetic;
mod builder;
mod compose;
mod forms;
pub mod modes;
mod program;
mod reduce;
mod structured;
mod types;
pub mod values;

pub use builder::{Builder, Odds};
pub use compose::Roles;
pub use forms::{Form, Forms, OpForms};
pub use program::{Instruction, Node, Program, Use};
pub use structured::Structured;
