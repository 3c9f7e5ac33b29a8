//! Tests for generated code, rule by rule: inputs on which a rule must fire, and near misses on which it must not.
//!
//! `sites` picks types, features and shapes for each condition of the compiled rule, `values` picks constants and
//! flags that tell its terms from slightly wrong ones, and `flaws` breaks each test of its matcher. The proved plan
//! says whether the rule must fire on each, and the interpreter gives the output.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod choice;
mod conditions;
mod cover;
mod draw;
mod faults;
mod flaws;
mod lit;
mod moves;
mod neighbours;
mod reading;
mod run;
mod seeds;
mod setup;
mod sites;
mod sketch;
mod sketches;
mod subject;
mod suite;
mod values;
mod write;

pub use lit::{LitTests, Proved, lit_tests};
pub use run::{Failure, Runner};
pub use setup::Setup;
pub use suite::suites;

use plumb_ir::{OpKey, Span};

/// What a suite tests. A rule and a transfer function are given by their places in the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tested {
    Rule(usize),
    Transfer(usize),
    Fold(OpKey),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    pub tested: Tested,
    /// The rule's, or `fold[arith.addi]`.
    pub name: String,
    pub pass: String,
    pub span: Span,
    pub cases: Vec<Case>,
    /// The places in `cases` at which the interpreter does not do what the plan says.
    pub disagreements: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// What it is there to show.
    pub purpose: String,
    pub setup: Setup,
    /// One function.
    pub input: String,
    /// `None` if it must not change.
    pub output: Option<String>,
    /// Whether the output owes anything to what is tested.
    pub fires: bool,
}
