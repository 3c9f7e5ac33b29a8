#![doc = include_str!("../docs/rust.md")]
#![warn(missing_docs)]

// Lets the macro's `::plumb` paths work in this crate too.
extern crate self as plumb;

mod attribute;
mod builder;
mod constant;
mod error;
mod example;
mod foreign;
mod host;
mod modes;
mod module;
mod pass;
#[cfg(feature = "verify")]
mod prover;
mod rules;
mod types;
mod value;
mod walk;

#[doc(hidden)]
pub mod pipeline;

pub use attribute::Attribute;
pub use builder::{BlockId, FunctionBuilder, OpBuilder};
pub use constant::Constant;
pub use error::{Diagnostic, Error};
pub use host::{Host, HostOp, Rewritten};
pub use module::Module;
pub use pass::{Outcome, Pass};
pub use plumb_derive::rules;
#[cfg(feature = "verify")]
pub use prover::{
    Binding, Counterexample, Difference, Entry, Lane, Prover, Report, Source, Verdict,
};
pub use rules::{Plumb, Rules};
pub use types::Type;
pub use value::Value;
pub use walk::{Block, Definition, Op, Region};

/// The pages of the manual on this crate.
pub mod guide {
    #[doc = include_str!("../docs/rust-ir.md")]
    pub mod ir {}

    #[doc = include_str!("../docs/rust-host.md")]
    pub mod host {}

    #[cfg(feature = "verify")]
    #[doc = include_str!("../docs/rust-prover.md")]
    pub mod prover {}
}

/// What the macro's code and Plumb's own binary need. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::example::Example;
    pub use crate::foreign::Foreign;
    pub use crate::rules::{compiled, engine};
    pub use plumb_engine::prelude;
    pub use plumb_ir::{Claim, Reach, Relation};
}
