//! Proved rules in the one form that every back end prints: a checked matcher, and the plans as code.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod body;
mod compile;
mod form;
mod matcher;
mod shapes;
mod survey;
mod table;
mod types;
mod unify;
mod wide;

pub mod rust;

pub use compile::{compile, fold};
pub use form::{
    Attr, Body, Clause, Compiled, Condition, Elem, Input, ShapeKind, ShapeOf, Step, StepKind,
    Subject, Ty, Value, ValueId, Varying, Width,
};
pub use matcher::{Binding, Leaf, Matcher, Mismatch, Place, Test, Want};
pub use plumb_semantics::{Operand, feature_cases as line_conditions};
