//! Decides whether a one-bit term can be true. Nothing here knows of rules.
//!
//! Only Z3's `unsat` makes a goal impossible, and only the evaluator makes one possible.

mod schedule;

use crate::encode::{Hidden, Script, closed};
use crate::lemmas::LEMMAS;
use crate::query::digest;
use crate::solver::{MissingSolver, Reply, Solver};
use crate::transcript::Transcript;
use crate::{Answer, Model, Query, Sampler, Undecided};
use plumb_ir::{Term, Terms, Word};
use plumb_semantics::Widths;
use rustc_hash::FxHashMap;
use std::fmt::Display;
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
    pub(crate) limits: Limits,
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

    /// Whether a search finds values that make `goal` true. They are not made simple, which costs more.
    pub fn is_seen_to_hold(&self, terms: &Terms, goal: Term) -> bool {
        let (query, _) = Query::copy(terms, goal, &Widths::default());
        matches!(self.answer(&query, Effort::Search, &""), Answer::Possible(_))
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
    /// Decides the denial of the lemma at position `at`.
    pub fn decide_lemma(self, at: usize, denial: &Query) -> Answer<()> {
        let label = &format!("lemma {}", LEMMAS[at].name);
        Attempt { effort: Effort::Full, lemmas: at, label, ..self }.decide(denial).map(drop)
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
