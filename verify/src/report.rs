//! Verdicts and counterexamples. Nothing here knows of rules.

mod text;
mod value;

pub use value::Value;
pub(crate) use value::written_op;

use std::fmt::{self, Display};

/// As in "1 rule" and "2 rules".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A line and column, counted from one.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Proved,
    /// The sides differ only as their fast-math flags allow.
    Licensed,
    /// An approximation that stayed within its stated error.
    Tested,
    Refuted(Box<Counterexample>),
    /// Each of these three holds its reason.
    Undecided(String),
    Unsupported(String),
    Invalid(String),
}

impl Verdict {
    /// The words for all verdicts, in the order that summaries count them.
    pub const WORDS: [&str; 7] =
        ["proved", "licensed", "tested", "refuted", "undecided", "unsupported", "invalid"];

    pub fn word(&self) -> &'static str {
        Self::WORDS[match self {
            Verdict::Proved => 0,
            Verdict::Licensed => 1,
            Verdict::Tested => 2,
            Verdict::Refuted(_) => 3,
            Verdict::Undecided(_) => 4,
            Verdict::Unsupported(_) => 5,
            Verdict::Invalid(_) => 6,
        }]
    }

    /// One sentence on what is wrong, if anything is.
    pub fn message(&self) -> Option<&str> {
        match self {
            Verdict::Proved | Verdict::Licensed | Verdict::Tested => None,
            Verdict::Refuted(counterexample) => Some(&counterexample.summary),
            Verdict::Undecided(why) | Verdict::Unsupported(why) | Verdict::Invalid(why) => {
                Some(why)
            }
        }
    }
}

/// What the new side does that the old could not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Difference {
    Ub,
    Poison,
    Value,
    /// It grants a later pass a fast-math licence.
    Flags,
}

/// Inputs on which two sides differ, with every value on the way. It displays as indented text.
#[derive(Clone, Debug, PartialEq)]
pub struct Counterexample {
    pub difference: Difference,
    /// What differs, in one sentence.
    pub summary: String,
    /// The types and features, as in "T is i8"; empty if there are none to name.
    pub setting: String,
    pub inputs: Vec<Row>,
    pub before: Vec<Row>,
    pub after: Vec<Row>,
}

/// One value in a [`Counterexample`].
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub name: String,
    /// The op and operands that give it; empty for an input.
    pub definition: String,
    pub ty: String,
    /// One for a scalar.
    pub lanes: Vec<Value>,
}

/// The verdict on one rule or function.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    pub place: Option<Place>,
    pub verdict: Verdict,
    /// Further sentences, such as a suggested repair.
    pub notes: Vec<String>,
}

/// Something worth knowing that does not change the status.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Warning {
    pub place: Option<Place>,
    pub message: String,
}

/// What was proved of a rule, and how, in the lock's words.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct ProofSummary {
    pub relation: &'static str,
    pub widths: &'static str,
    /// The set of each type variable.
    pub types: String,
    pub methods: Vec<String>,
    pub assumptions: Vec<String>,
}

impl Display for ProofSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} for {}, by Z3 ({})", self.relation, self.types, self.methods.join(", "))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// What an entry is, in the singular: "rule" or "function".
    pub noun: &'static str,
    pub entries: Vec<Entry>,
    /// By the position of the entry.
    pub proofs: std::collections::BTreeMap<usize, ProofSummary>,
    pub warnings: Vec<Warning>,
    /// The positions of the entries whose errors have been shown in their source already.
    pub shown: std::collections::BTreeSet<usize>,
}

impl Report {
    /// How many entries have the verdict of this [`Verdict::word`].
    pub fn count(&self, word: &str) -> usize {
        self.entries.iter().filter(|entry| entry.verdict.word() == word).count()
    }

    /// As in "12 rules: 11 proved, 1 refuted".
    pub fn summary(&self) -> String {
        let total = self.entries.len();
        let counts = Verdict::WORDS.iter().filter(|word| self.count(word) > 0);
        let counts: Vec<_> = counts.map(|word| format!("{} {word}", self.count(word))).collect();
        let head = counted(total, self.noun);
        if total == 0 { head } else { format!("{head}: {}", counts.join(", ")) }
    }
}
