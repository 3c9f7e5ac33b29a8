//! Verdicts and counterexamples, and the formats that they are written in. Nothing here knows of rules.

mod github;
pub(crate) mod json;
mod junit;
mod terminal;
mod text;
mod value;

pub use terminal::{counted, note, print, show, wants_colour};
pub use value::Value;
pub(crate) use value::written_op;

use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
    /// Annotations for GitHub Actions
    Github,
}

/// The exit status of every command that proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Proved = 0,
    Refuted = 1,
    BadInput = 2,
    Undecided = 3,
}

impl From<Status> for std::process::ExitCode {
    fn from(status: Status) -> Self {
        (status as u8).into()
    }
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
    const WORDS: [&str; 6] = ["proved", "tested", "refuted", "undecided", "unsupported", "invalid"];

    pub fn word(&self) -> &'static str {
        Self::WORDS[match self {
            Verdict::Proved => 0,
            Verdict::Tested => 1,
            Verdict::Refuted(_) => 2,
            Verdict::Undecided(_) => 3,
            Verdict::Unsupported(_) => 4,
            Verdict::Invalid(_) => 5,
        }]
    }

    /// One sentence on what is wrong, if anything is.
    pub fn message(&self) -> Option<&str> {
        match self {
            Verdict::Proved | Verdict::Tested => None,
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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// What an entry is, in the singular: "rule" or "function".
    pub noun: &'static str,
    pub entries: Vec<Entry>,
    pub warnings: Vec<Warning>,
}

impl Report {
    /// Bad input outranks a refutation, which outranks an open question.
    pub fn status(&self) -> Status {
        match ["invalid", "refuted", "undecided", "unsupported"].map(|word| self.count(word) > 0) {
            [true, ..] => Status::BadInput,
            [_, true, ..] => Status::Refuted,
            [.., true, _] | [.., true] => Status::Undecided,
            _ => Status::Proved,
        }
    }

    fn count(&self, word: &str) -> usize {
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

    /// `colour` matters only to text.
    pub fn render(&self, format: Format, colour: bool) -> String {
        match format {
            Format::Text => text::render(self, colour),
            Format::Json => json::render(self),
            Format::Junit => junit::render(self),
            Format::Github => github::render(self),
        }
    }

    /// Writes to standard output, in colour on a terminal. A closed pipe is no error.
    pub fn print(&self, format: Format) -> std::io::Result<()> {
        terminal::write_out(&self.render(format, wants_colour(&std::io::stdout())))
    }
}
