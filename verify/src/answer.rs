//! What the prover finds of a goal.

use plumb_ir::{Term, Terms, Word};
use std::collections::BTreeSet;
use std::fmt::{self, Display};

/// The form in which Z3 was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Method {
    BitVectors,
    Integers,
    /// In integers, without the wraps that it had proved not to happen.
    Algebra,
    /// About one bit, at any position.
    Positions,
    /// Some primitives were unknown functions.
    Abstraction,
    /// Of those, it was told lemmas that it had proved.
    Lemmas,
    /// It was asked once for each amount of a shift, or each power of two.
    Cases,
    /// Each open width was a variable.
    OpenWidths,
    SameDefinition,
    /// Floats were real numbers.
    Reals,
}

impl Method {
    pub fn name(self) -> &'static str {
        [
            "bit-vectors",
            "integers",
            "algebra",
            "positions",
            "abstraction",
            "lemmas",
            "cases",
            "open-widths",
            "same-definition",
            "reals",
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
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Undecided {
    Budget,
    Timeout,
    Crash,
    /// The only solutions found need a library function to give what the real one does not.
    Uninterpreted,
    TooManyWidths,
    Solver(String),
}

impl Undecided {
    /// Whether another run might not meet it. What the lock says must not depend on such a thing.
    pub fn is_interruption(&self) -> bool {
        matches!(self, Undecided::Timeout | Undecided::Crash)
    }
}

impl Display for Undecided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Undecided::Budget => f.write_str("the solver ran out of budget (see `--budget`)"),
            Undecided::Timeout => f.write_str("the solver ran out of time (see `--timeout`)"),
            Undecided::Crash => f.write_str("the solver crashed, or ran out of memory"),
            Undecided::Uninterpreted => f.write_str(
                "it rests on the values of an uninterpreted function, and real evaluation finds no difference",
            ),
            Undecided::TooManyWidths => f.write_str(
                "the solver has no answer for all widths at once, and they are too many to take one by one",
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
