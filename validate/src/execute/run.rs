//! What an execution leaves, and how it is told to use the freedom of each op.

use super::parts::Split;
use super::stop::Stop;
use super::undef::Undefs;
use super::value::Symbolic;
use crate::template::{Applied, Template};
use plumb_ir::{Op, Term, Terms, Text, Value};
use plumb_semantics::Lane;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Decides how each op uses its freedom.
pub(crate) trait Chooser {
    /// Applies `template` to one lane, where `path` holds. Gives the choices too.
    fn apply(
        &mut self,
        terms: &mut Terms,
        template: &Arc<Template>,
        args: &[Lane],
        path: Term,
    ) -> (Applied, Vec<Term>);
}

/// Takes the choices of each application in turn from a list. With none, it leaves each open, as a new variable.
#[derive(Default)]
pub(crate) struct Given(pub std::vec::IntoIter<Vec<Term>>);

impl Chooser for Given {
    fn apply(
        &mut self,
        terms: &mut Terms,
        template: &Arc<Template>,
        args: &[Lane],
        _: Term,
    ) -> (Applied, Vec<Term>) {
        let choices = self.0.next().unwrap_or_else(|| template.open_choices(terms));
        (template.apply(terms, args, &choices), choices)
    }
}

/// One op on one lane. Every run of one side has the same ones, in the same order.
pub(crate) struct Application {
    pub template: Arc<Template>,
    pub args: Vec<Lane>,
    pub path: Term,
    pub choices: Vec<Term>,
    pub applied: Applied,
    pub origin: Text,
}

/// A line of a counterexample.
pub(crate) struct TraceLine<'a> {
    pub source: Source<'a>,
    pub result: Option<(Value, Symbolic)>,
    /// When it is reached.
    pub path: Term,
    /// When it is undefined behaviour, if reached: one term for each lane, or none.
    pub ub: Vec<Term>,
}

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Op(&'a Op),
    /// Words that stand in the place of an op.
    Label(&'static str),
}

/// A value that the rest of the program sees, where `path` holds.
pub(crate) struct Observed {
    pub what: String,
    pub origin: Text,
    pub value: Value,
    pub symbolic: Symbolic,
    pub path: Term,
}

/// All that one execution of one side leaves.
#[derive(Default)]
pub(crate) struct Run<'a> {
    pub applications: Vec<Application>,
    pub trace: Vec<TraceLine<'a>>,
    pub observed: Vec<Observed>,
    /// Each way to be undefined, with the op's place.
    pub ubs: Vec<(Term, Text)>,
    /// The terms that are repeated across lanes that the layout does not tell apart.
    pub spread: Vec<Term>,
    /// The target features that some op's meaning read, each with that op's dialect.
    pub features: BTreeSet<(String, String)>,
    /// How each cast so far has taken values apart, or joined them.
    pub splits: Vec<Split>,
    pub undefs: Undefs,
    /// Why a difference from the other side need not be real.
    pub doubt: Option<Stop>,
}

impl Run<'_> {
    pub fn ub_terms(&self) -> impl Iterator<Item = Term> {
        self.ubs.iter().map(|(ub, _)| *ub)
    }

    pub fn choices(&self) -> impl Iterator<Item = Term> {
        self.applications.iter().flat_map(|it| &it.choices).copied()
    }

    pub fn observed_lanes(&self) -> impl Iterator<Item = &Lane> {
        self.observed.iter().flat_map(|it| it.symbolic.lanes.iter())
    }
}
