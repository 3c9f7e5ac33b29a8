//! What can go wrong.

use plumb_mlir::Lines;
use std::fmt;

/// A message about an op or a rule.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What is the matter.
    pub message: String,
    /// The rule file that it is about, if any.
    pub file: Option<String>,
    /// The line and column in that file or in the module's text, both from 1; `None` for an op that was built in code.
    pub position: Option<(usize, usize)>,
    /// Which op of a [`Host`](crate::Host) it is about, counted from 0. An op comes before those in its regions.
    pub op: Option<usize>,
    /// Further explanation, such as why each rule did not apply.
    pub notes: Vec<String>,
}

impl Diagnostic {
    pub(crate) fn located(
        lines: Option<&Lines<'_>>,
        diagnostic: plumb_mlir::Diagnostic,
        notes: Vec<String>,
    ) -> Diagnostic {
        Diagnostic {
            message: diagnostic.message,
            position: lines.map(|lines| lines.position(diagnostic.at)),
            notes,
            ..Diagnostic::default()
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}:{}", if self.position.is_some() { "" } else { " " })?;
        }
        if let Some((line, column)) = self.position {
            write!(f, "{line}:{column}: ")?;
        }
        if let Some(op) = self.op {
            write!(f, "op {op}: ")?;
        }
        f.write_str(&self.message)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  note: {note}"))
    }
}

/// Any error of this crate.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// MLIR text is malformed, or an op in it is ill typed.
    #[error("{0}")]
    Parse(Diagnostic),
    /// A [`FunctionBuilder`](crate::FunctionBuilder) was asked for an op that cannot be, or there is no such type or constant.
    #[error("{0}")]
    Build(String),
    /// Two sets of rules define the op or target of this name differently.
    #[error("`{0}` is defined twice, with different meanings")]
    Conflict(String),
    /// There is no such pass, option or op, or an option has a value that it cannot take.
    #[error("{0}")]
    Pass(String),
    /// A pass left ops that it declares illegal, or met a limit.
    #[error("{}", lines(.0))]
    Rewrite(Vec<Diagnostic>),
    /// `example` clauses fail. Each entry gives one's place, and what happened.
    #[error("{}", .0.join("\n\n"))]
    Examples(Vec<String>),
    /// An op of a [`Host`](crate::Host) is ill formed, or the host cannot make an op that a pass gave.
    #[error("{0}")]
    Host(Diagnostic),
    /// Rule files cannot be read, or have errors of syntax or names.
    #[cfg(feature = "verify")]
    #[error("{}", lines(.0))]
    Rules(Vec<Diagnostic>),
    /// Rules were not loaded, since some are not proved.
    #[cfg(feature = "verify")]
    #[error("only proved rules can run\n\n{0}")]
    Unproved(crate::Report),
    /// The prover cannot run: Z3 is missing, or `rules.lock` cannot be read or written.
    #[cfg(feature = "verify")]
    #[error("{0}")]
    Prover(String),
}

fn lines(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}
