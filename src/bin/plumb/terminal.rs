//! What the authoring commands share: their default files, their output and their exit status.

use plumb_dsl::{Diagnostic, Sources};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

/// The exit status for bad usage or input.
pub const BAD_INPUT: u8 = 2;

/// A command's exit status, or why it could not do its work.
pub type Outcome = Result<u8, String>;

pub fn finish(outcome: Outcome) -> ExitCode {
    ExitCode::from(outcome.unwrap_or_else(|message| {
        note(&format!("error: {message}\n"));
        BAD_INPUT
    }))
}

/// `paths`, or else the project's `rules` folder.
pub fn or_project_rules(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    if !paths.is_empty() {
        return Ok(paths.to_vec());
    }
    let missing = "there is no rules/ folder here; name the files, or start with `plumb new DIR`";
    Ok(vec![plumb_dsl::nearest_rules().ok_or(missing)?])
}

/// Writes to standard output. A closed pipe is no error.
pub fn print(text: &str) -> Result<(), String> {
    let mut stdout = std::io::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write the results: {error}"))
        }
        _ => Ok(()),
    }
}

/// Writes to standard error, where there is nowhere to report a failure.
pub fn note(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn show(diagnostics: &[Diagnostic], sources: &Sources) {
    let colour = plumb_verify::report::wants_colour(&std::io::stderr());
    for diagnostic in diagnostics {
        note(&(diagnostic.render(sources, colour) + "\n\n"));
    }
}

/// As in "1 rule" and "2 rules".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
