//! Decides whether a one-bit term can be true. Nothing here knows of rules.

mod abstraction;
mod cases;
mod choices;
mod diagram;
mod expand;
mod identities;
mod ladder;
mod normalise;
mod query;
mod ranks;
mod ring;
mod sample;
mod softfloat;
mod symbolic;

pub use identities::{DOUBLE_ROUNDING, IDENTITIES, Identity};
pub use sample::{float_corners, integer_corners};
pub(crate) use {query::Query, sample::Sampler};

use crate::solver::{MissingSolver, Outcome, Script, Solver};
use crate::transcript::Transcript;
use ladder::{Attempt, Finding};
use plumb_ir::{Term, Terms, Word};
use rustc_hash::FxHashMap;
use std::fmt::{self, Display};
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
    pub const BUDGET: u32 = 64_000_000;
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { budget: Limits::BUDGET, timeout: None, emit_smt: None }
    }
}

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    /// Normalises, and evaluates corner and random values.
    Search,
    /// Every method, with a sixteenth of the budget.
    Quick,
    Full,
}

/// How a goal was shown to be impossible, from cheapest to dearest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Method {
    #[default]
    Normalised,
    Exhaustive,
    Diagram,
    Abstraction,
    Cases,
    AbstractSolver,
    Integers,
    Solver,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Proof {
    pub method: Method,
    /// Whether it rests on the assumption [`DOUBLE_ROUNDING`].
    pub double_rounding: bool,
}

impl Proof {
    /// The proof of two things.
    pub fn and(self, other: Proof) -> Proof {
        Proof {
            method: self.method.max(other.method),
            double_rounding: self.double_rounding || other.double_rounding,
        }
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
pub enum Answer {
    Impossible(Proof),
    /// The simplest values found, on which the evaluator makes the goal true.
    Possible(Model),
    Undecided(Undecided),
}

type Findings = FxHashMap<([u8; 32], Effort), Arc<OnceLock<Finding>>>;

/// Decides goals, from any number of threads. An answer depends on the goal and the limits alone.
pub struct Prover {
    solver: &'static Solver,
    limits: Limits,
    transcript: Option<Transcript>,
    findings: Mutex<Findings>,
}

impl Prover {
    /// Opens Z3.
    pub fn new(limits: Limits) -> Result<Prover, MissingSolver> {
        let transcript = limits.emit_smt.clone().map(Transcript::new);
        Ok(Prover { solver: Solver::get()?, limits, transcript, findings: Mutex::default() })
    }

    /// Whether the one-bit term `goal` can be true. `label` names its file under `--emit-smt`.
    pub fn decide(&self, terms: &Terms, goal: Term, effort: Effort, label: &dyn Display) -> Answer {
        if terms.as_bool(goal) == Some(false) {
            return Answer::Impossible(Proof::default());
        }
        let (query, origin) = Query::normalised(terms, goal);
        let answer = match self.find(&query, effort) {
            Finding::Impossible(proof) => Answer::Impossible(proof),
            Finding::Undecided(reason) => Answer::Undecided(reason),
            Finding::Solution(values) => confirm(terms, goal, &origin.restore(&values)),
        };
        if let Some(transcript) = &self.transcript {
            transcript.write_goal(label, &Script::bit_vectors_of(terms, goal), &answer);
        }
        answer
    }

    fn find(&self, query: &Query, effort: Effort) -> Finding {
        let decide = || {
            let deadline = self.limits.timeout.and_then(|limit| Instant::now().checked_add(limit));
            Attempt { prover: self, effort, deadline, splits: 0, depth: 0 }.decide(query)
        };
        if query.terms.as_const(query.goal).is_some() {
            return decide();
        }
        let key = (query.digest(), effort);
        let findings = self.findings.lock().unwrap_or_else(PoisonError::into_inner);
        let finding = Arc::clone({ findings }.entry(key).or_default());
        finding.get_or_init(decide).clone()
    }

    /// Runs `script` with the budget divided by `share`.
    fn solve(
        &self,
        script: &Script,
        share: u32,
        deadline: Option<Instant>,
    ) -> Result<Outcome, Undecided> {
        let outcome = self.solver.run(script, (self.limits.budget / share).max(1), deadline)?;
        if let Some(transcript) = &self.transcript {
            transcript.write_solved(script, &outcome);
        }
        Ok(outcome)
    }

    /// The first file of `--emit-smt` that could not be written, and why.
    pub fn emit_error(&self) -> Option<&str> {
        self.transcript.as_ref()?.error()
    }
}

impl Script {
    /// The goal as it stands, before any normalising.
    fn bit_vectors_of(terms: &Terms, goal: Term) -> Script {
        let (query, _) = Query::copy(terms, goal);
        let arena = query.arena();
        let goal = expand::expand(&[arena.get(query.goal)])[0].term;
        Script::bit_vectors(&arena.into_terms(), goal)
    }
}

/// Replays a solution on the goal as it was given, and makes it simple.
fn confirm(terms: &Terms, goal: Term, values: &[Word]) -> Answer {
    let (query, origin) = Query::copy(terms, goal);
    let mut values = origin.select(values);
    if !query.holds(&values, &mut Vec::new()) {
        let message = "its counterexample does not hold on the evaluator";
        return Answer::Undecided(Undecided::Solver(message.into()));
    }
    Sampler::new(&query).shrink(&query, &mut values);
    Answer::Possible(Model(origin.restore(&values)))
}

#[cfg(test)]
mod tests;
