//! Decides whether a one-bit term can be true. Nothing here knows of rules.
//!
//! Only Z3's `unsat` makes a goal impossible, and only the evaluator makes one possible.

mod schedule;

use crate::encode::{Hidden, Script, closed};
use crate::query::digest;
use crate::solver::{MissingSolver, Reply, Solver};
use crate::transcript::Transcript;
use crate::{Query, Sampler};
use plumb_ir::{Term, Terms, Word};
use plumb_semantics::Widths;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// The limits of a [`Prover`].
#[derive(Clone, Debug)]
pub struct Limits {
    /// The work that the solver may spend on one query, in Z3's resource units.
    pub budget: u32,
    pub timeout: Option<Duration>,
    /// A folder for each query, as standalone SMT-LIB.
    pub emit_smt: Option<PathBuf>,
}

impl Limits {
    pub const BUDGET: u32 = 128_000_000;
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { budget: Limits::BUDGET, timeout: None, emit_smt: None }
    }
}

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effort {
    /// Evaluates corner and random values, and proves nothing.
    Search,
    /// Finds what Z3 settles by simplifying, and little more.
    Glance,
    /// Every method, with at most one part in 32 of the budget.
    Quick,
    Full,
}

/// The form in which Z3 was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Method {
    BitVectors,
    Integers,
    /// Some primitives were unknown functions.
    Abstraction,
    /// Of those, it was told lemmas that it had proved.
    Lemmas,
    /// It was asked once for each amount of a shift, or each power of two.
    Cases,
    /// Each open width was a variable.
    OpenWidths,
    SameDefinition,
}

impl Method {
    pub fn name(self) -> &'static str {
        [
            "bit-vectors",
            "integers",
            "abstraction",
            "lemmas",
            "cases",
            "open-widths",
            "same-definition",
        ][self as usize]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proof {
    pub methods: BTreeSet<Method>,
    /// The names of the [`THEOREMS`](crate::THEOREMS) that it rests on.
    pub theorems: BTreeSet<&'static str>,
}

impl Proof {
    /// The proof of two things.
    pub fn and(mut self, other: Proof) -> Proof {
        self.methods.extend(other.methods);
        self.theorems.extend(other.theorems);
        self
    }
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Undecided {
    Budget,
    Timeout,
    /// The only solutions found need a library function to give what the real one does not.
    Uninterpreted,
    Solver(String),
}

impl Display for Undecided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Undecided::Budget => f.write_str("the solver ran out of budget (see `--budget`)"),
            Undecided::Timeout => f.write_str("the solver ran out of time (see `--timeout`)"),
            Undecided::Uninterpreted => f.write_str(
                "it rests on the values of an uninterpreted function, and real evaluation finds no difference",
            ),
            Undecided::Solver(message) => write!(f, "the solver failed: {message}"),
        }
    }
}

/// A value for each variable, by its number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model(pub Vec<Word>);

impl Model {
    /// The value of each of `roots`. A variable that was made after the model is zero.
    pub fn eval(&self, terms: &Terms, roots: &[Term]) -> Vec<Word> {
        let mut values = vec![Word::ZERO; terms.len()];
        for (var, value) in terms.vars().iter().zip(&self.0) {
            values[var.index()] = *value;
        }
        terms.eval(&terms.reachable(roots), &mut values);
        roots.iter().map(|root| values[root.index()]).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<T = Model> {
    Impossible(Proof),
    /// What the evaluator finds the goal true of.
    Possible(T),
    Undecided(Undecided),
}

impl<T> Answer<T> {
    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Answer<U> {
        match self {
            Answer::Impossible(proof) => Answer::Impossible(proof),
            Answer::Possible(solution) => Answer::Possible(convert(solution)),
            Answer::Undecided(reason) => Answer::Undecided(reason),
        }
    }
}

/// A member of a query's widths, and values of its variables.
#[derive(Clone)]
pub(crate) struct Solution {
    pub widths: Vec<u32>,
    pub values: Vec<Word>,
}

/// Works each value out once, however many threads ask.
struct Cache<T>(Mutex<FxHashMap<[u8; 32], Arc<OnceLock<T>>>>);

impl<T: Clone> Cache<T> {
    fn get(&self, key: impl Hash, make: impl FnOnce() -> T) -> T {
        let key = digest(key);
        let cell = Arc::clone(
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default(),
        );
        cell.get_or_init(make).clone()
    }
}

/// Decides goals, from any number of threads. An answer depends on the goal and the limits alone.
pub struct Prover {
    solver: &'static Solver,
    limits: Limits,
    transcript: Option<Transcript>,
    answers: Cache<Answer<Solution>>,
    replies: Cache<Result<Reply, Undecided>>,
}

/// The terms on which one query is decided.
#[derive(Clone, Copy)]
pub(crate) struct Attempt<'a> {
    pub prover: &'a Prover,
    pub effort: Effort,
    /// How many of the first lemmas it may use. The proof of one uses only those before it.
    pub lemmas: usize,
    /// Names its files under `--emit-smt`.
    pub label: &'a dyn Display,
    deadline: Option<Instant>,
}

impl Prover {
    /// Starts Z3.
    pub fn new(limits: Limits) -> Result<Prover, MissingSolver> {
        let transcript = limits.emit_smt.clone().map(Transcript::new);
        let (answers, replies) = (Cache(Mutex::default()), Cache(Mutex::default()));
        Ok(Prover { solver: Solver::get()?, limits, transcript, answers, replies })
    }

    /// Whether the one-bit term `goal` can be true, and if so, the simplest values found.
    /// `label` names its files under `--emit-smt`.
    pub fn decide(&self, terms: &Terms, goal: Term, effort: Effort, label: &dyn Display) -> Answer {
        let (query, numbers) = Query::copy(terms, goal, &Widths::default());
        self.answer(&query, effort, label).map(|Solution { mut values, .. }| {
            Sampler::new(&query).shrink(&query, &mut values);
            let mut model = vec![Word::ZERO; terms.vars().len()];
            numbers.into_iter().zip(values).for_each(|(number, value)| model[number] = value);
            Model(model)
        })
    }

    /// Whether `goal` can be true at any of `widths`, and if so, one at which it can.
    pub(crate) fn decide_at_any(
        &self,
        (terms, goal): (&Terms, Term),
        widths: &Widths,
        effort: Effort,
        label: &dyn Display,
    ) -> Answer<Vec<u32>> {
        let (query, _) = Query::copy(terms, goal, widths);
        let answer = self.answer(&query, effort, label);
        answer.map(
            |solution| if query.widths.is_open() { solution.widths } else { widths.narrowest() },
        )
    }

    fn answer(&self, query: &Query, effort: Effort, label: &dyn Display) -> Answer<Solution> {
        let answer = self.attempt(effort, label).decide(query);
        if let Some(transcript) = self.transcript.as_ref().filter(|_| effort != Effort::Search) {
            transcript.write_goal(
                label,
                &Script::bit_vectors(&closed(query), Hidden::Nothing),
                &answer,
            );
        }
        answer
    }

    pub(crate) fn attempt<'a>(&'a self, effort: Effort, label: &'a dyn Display) -> Attempt<'a> {
        let deadline = self.limits.timeout.and_then(|limit| Instant::now().checked_add(limit));
        Attempt { prover: self, effort, lemmas: usize::MAX, label, deadline }
    }

    /// The first file of `--emit-smt` that could not be written, and why.
    pub fn emit_error(&self) -> Option<&str> {
        self.transcript.as_ref()?.error()
    }
}

impl Attempt<'_> {
    /// The terms for the proof of the lemma at position `at`.
    pub fn of_lemma<'a>(&'a self, at: usize, label: &'a dyn Display) -> Attempt<'a> {
        Attempt {
            prover: self.prover,
            effort: Effort::Full,
            lemmas: at,
            label,
            deadline: self.deadline,
        }
    }

    pub fn decide(self, query: &Query) -> Answer<Solution> {
        // Each label gets its own files, though Z3 answers each script once.
        let label = self.prover.transcript.as_ref().map(|_| self.label.to_string());
        self.prover
            .answers
            .get((query, self.effort, self.lemmas, label), || schedule::run(self, query))
    }

    /// Has Z3 solve `script`, with the budget divided by `share`.
    pub fn solve(self, script: &Script, share: u32) -> Result<Reply, Undecided> {
        let Prover { solver, limits, transcript, replies, .. } = self.prover;
        let share = share.max(match self.effort {
            Effort::Search | Effort::Glance => 512,
            Effort::Quick => 32,
            Effort::Full => 1,
        });
        // A low limit only caps each call, since a share of it would be too small for any.
        let budget = (limits.budget.max(Limits::BUDGET) / share).min(limits.budget);
        let reply = replies.get((script, budget), || solver.run(script, budget, self.deadline))?;
        if let Some(transcript) = transcript {
            transcript.write_solved(self.label, script, &reply);
        }
        Ok(reply)
    }
}
