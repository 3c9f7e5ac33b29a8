//! What an execution leaves, and how it is told to use the freedom of each op.

use super::effects::{Event, Pure};
use super::loops::Unrolled;
use super::memory::Address;
use super::parts::Split;
use super::stop::Stop;
use super::undef::Undefs;
use super::unknowns::Function;
use super::value::Symbolic;
use crate::template::{Applied, Template};
use plumb_ir::{Op, Term, Terms, Text, Value};
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Decides how each op uses its freedom.
pub(crate) trait Chooser {
    /// Applies `template` to one lane, where `path` holds. Gives the choices too. Beside the template is
    /// the position of the application that this repeats in the run with open choices, if it does.
    fn apply(
        &mut self,
        terms: &mut Terms,
        template: (&Arc<Template>, Option<usize>),
        args: &[Lane],
        path: Term,
    ) -> (Applied, Vec<Term>);
}

/// Takes the choices of each application from a list. With none, it leaves each open, as a new variable.
#[derive(Default)]
pub(crate) struct Given(pub Vec<Vec<Term>>);

impl Chooser for Given {
    fn apply(
        &mut self,
        terms: &mut Terms,
        (template, at): (&Arc<Template>, Option<usize>),
        args: &[Lane],
        _: Term,
    ) -> (Applied, Vec<Term>) {
        let choices = at
            .and_then(|at| self.0.get(at).cloned())
            .unwrap_or_else(|| template.open_choices(terms));
        (template.apply(terms, args, &choices), choices)
    }
}

/// One op on one lane. Every run of one side has the same ones, in the same order.
#[derive(Clone)]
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
    Label(&'a str),
}

/// A value that the rest of the program sees, where `path` holds.
#[derive(Clone)]
pub(crate) struct Observed {
    pub what: String,
    pub origin: Text,
    pub value: Value,
    pub symbolic: Symbolic,
    pub path: Term,
    pub at: At,
}

/// What an observed value is of.
#[derive(Clone)]
pub(crate) enum At {
    Whole,
    Element(Vec<Term>),
    Memory(Address),
    /// It differs where what it says is so. One that says nothing is of [`Run::lacking`].
    Claim,
}

impl Observed {
    pub fn new(what: String, origin: Text, symbolic: Symbolic, path: Term) -> Observed {
        Observed { what, origin, value: Value::default(), symbolic, path, at: At::Whole }
    }
}

/// An op may behave in several ways, of which one was executed. The new side may have it only if the original has.
pub(crate) struct Liberty {
    /// What is left open, and the terms that tell which computation that is about.
    pub kind: (&'static str, Vec<Term>),
    pub origin: Text,
    pub why: Stop,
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
    /// Where a difference from the other side need not be real, and why.
    pub doubts: Vec<(Term, Stop)>,
    pub events: Vec<Event>,
    /// When each of its effects is one that the new side lacks, with its name.
    pub lacking: Vec<(Term, String)>,
    pub pure: FxHashMap<Function, Vec<Pure>>,
    /// The addresses at which memory is compared at the end, besides any address.
    pub written: Vec<Address>,
    pub loops: Vec<Unrolled>,
    pub liberties: Vec<Liberty>,
    /// Whether it made a view whose bounds need not be within its buffer.
    pub has_free_view: bool,
    /// Whether a nest of loops was executed element by element.
    pub has_folded_nest: bool,
    /// What a proof must show to be false, such as that a loop runs longer than it was unrolled.
    pub unproved: Vec<Term>,
    /// What is known to be false.
    pub excluded: Vec<Term>,
}

impl Run<'_> {
    pub fn ub_terms(&self) -> impl Iterator<Item = Term> {
        self.ubs.iter().map(|(ub, _)| *ub)
    }

    /// Why a liberty that this run takes, and `original` does not, stands in the way of a proof.
    pub fn added_liberty(&self, original: &Run) -> Option<&Stop> {
        let mut theirs = FxHashMap::<_, usize>::default();
        original.liberties.iter().for_each(|it| *theirs.entry(&it.kind).or_default() += 1);
        for own in &self.liberties {
            match theirs.get_mut(&own.kind) {
                Some(count @ 1..) => *count -= 1,
                _ => return Some(&own.why),
            }
        }
        None
    }

    pub fn choices(&self) -> impl Iterator<Item = Term> {
        self.applications.iter().flat_map(|it| &it.choices).copied()
    }

    pub fn observed_lanes(&self) -> impl Iterator<Item = &Lane> {
        self.observed.iter().flat_map(|it| it.symbolic.lanes.iter())
    }
}
