//! Messages about a place in the source, in `mlir-opt`'s format.

use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Remark,
    Note,
}

impl Severity {
    pub const ALL: [Severity; 4] = [Self::Error, Self::Warning, Self::Remark, Self::Note];

    pub fn name(self) -> &'static str {
        ["error", "warning", "remark", "note"][self as usize]
    }
}

impl Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub severity: Severity,
    /// A byte offset in the source.
    pub at: u32,
    pub message: String,
    pub notes: Vec<String>,
}

impl Diagnostic {
    pub fn error(at: u32, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, at, message: message.into(), notes: Vec::new() }
    }

    /// `file:line:col: error: message`, the line itself, a caret and the notes.
    pub fn render(&self, file: &str, lines: &Lines) -> String {
        /// How much of a long line is shown on each side of the caret.
        const CONTEXT: usize = 100;
        let (line, column) = lines.position(self.at);
        let text = lines.line(line);
        let caret = text.floor_char_boundary(column - 1);
        let before = &text[text.floor_char_boundary(caret.saturating_sub(CONTEXT))..caret];
        let after = &text[caret..text.floor_char_boundary(caret + CONTEXT)];
        let padding: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        let Diagnostic { severity, message, .. } = self;
        let place = format!("{file}:{line}:{column}");
        let notes: String =
            self.notes.iter().map(|note| format!("{place}: note: {note}\n")).collect();
        format!("{place}: {severity}: {message}\n{before}{after}\n{padding}^\n{notes}")
    }
}

/// Where each line of a source starts.
pub struct Lines<'s> {
    source: &'s str,
    starts: Vec<u32>,
}

impl<'s> Lines<'s> {
    pub fn of(source: &'s str) -> Lines<'s> {
        let breaks = memchr::memchr_iter(b'\n', source.as_bytes()).map(|at| at as u32 + 1);
        Lines { source, starts: std::iter::once(0).chain(breaks).collect() }
    }

    /// The line and the column in bytes, both from 1.
    pub fn position(&self, at: u32) -> (usize, usize) {
        let line = self.starts.partition_point(|&start| start <= at);
        (line, (at - self.starts[line - 1]) as usize + 1)
    }

    pub(crate) fn start(&self, line: usize) -> u32 {
        self.starts[line - 1]
    }

    pub(crate) fn line(&self, line: usize) -> &'s str {
        let Some(&next) = self.starts.get(line) else {
            return &self.source[self.start(line) as usize..];
        };
        let text = &self.source[self.start(line) as usize..next as usize - 1];
        text.strip_suffix('\r').unwrap_or(text)
    }
}
