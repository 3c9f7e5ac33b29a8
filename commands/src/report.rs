//! The formats that verdicts are written in, and the exit status that they come to.

mod github;
pub(crate) mod json;
mod junit;
mod text;

use crate::terminal;
use plumb_verify::report::Report;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
    /// Annotations for GitHub Actions
    Github,
}

impl Format {
    /// `colour` matters only to text.
    pub fn render(self, report: &Report, colour: bool) -> String {
        match self {
            Format::Text => text::render(report, colour),
            Format::Json => json::render(report),
            Format::Junit => junit::render(report),
            Format::Github => github::render(report),
        }
    }

    /// Writes to standard output, in colour on a terminal.
    pub fn print(self, report: &Report) -> Result<(), String> {
        terminal::print(&self.render(report, terminal::wants_colour(&std::io::stdout())))
    }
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

impl Status {
    /// Bad input outranks a refutation, which outranks an open question.
    pub fn of(report: &Report) -> Status {
        match ["invalid", "refuted", "undecided", "unsupported"].map(|word| report.count(word) > 0)
        {
            [true, ..] => Status::BadInput,
            [_, true, ..] => Status::Refuted,
            [.., true, _] | [.., true] => Status::Undecided,
            _ => Status::Proved,
        }
    }
}
