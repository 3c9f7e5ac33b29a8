//! What can go wrong.

use plumb_mlir::Lines;
use std::fmt;

/// A message about an op.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What is the matter.
    pub message: String,
    /// The line and column in the module's text, both from 1; `None` in a module that was built in code.
    pub position: Option<(usize, usize)>,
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
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((line, column)) = self.position {
            write!(f, "{line}:{column}: ")?;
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
    /// A [`FunctionBuilder`](crate::FunctionBuilder) was asked for an op or a type that cannot be.
    #[error("{0}")]
    Build(String),
    /// Two sets of rules define the op or target of this name differently.
    #[error("`{0}` is defined twice, with different meanings")]
    Conflict(String),
    /// There is no such pass, option or op, or an option has a value that it cannot take.
    #[error("{0}")]
    Pass(String),
    /// A pass left ops that it declares illegal, or met a limit.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Rewrite(Vec<Diagnostic>),
    /// `example` clauses fail. Each entry gives one's place, and what happened.
    #[error("{}", .0.join("\n\n"))]
    Examples(Vec<String>),
}
