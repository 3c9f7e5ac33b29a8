#![doc = include_str!("../docs/rust.md")]
#![warn(missing_docs)]

// Lets the macro's `::plumb` paths work in this crate too.
extern crate self as plumb;

mod builder;
mod error;
mod example;
mod foreign;
mod module;
mod pass;
mod rules;
mod value;

#[doc(hidden)]
pub mod pipeline;

pub use builder::FunctionBuilder;
pub use error::{Diagnostic, Error};
pub use module::{Module, Op};
pub use pass::{Outcome, Pass};
pub use plumb_derive::rules;
pub use rules::{Plumb, Rules};
pub use value::Value;

/// What the macro's code and Plumb's own binary need. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::example::Example;
    pub use crate::foreign::Foreign;
    pub use crate::rules::{compiled, engine};
    pub use plumb_engine::prelude;
    pub use plumb_ir::{Claim, Reach, Relation};
}
