//! Results go to standard output, and all else to standard error.

use indicatif::{ProgressBar, ProgressStyle};
use plumb_dsl::{Diagnostic, Sources};
use std::io::{self, ErrorKind, IsTerminal, Write};

pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Writes results. A closed pipe is no error.
pub fn print(text: &str) -> Result<(), String> {
    let mut stdout = io::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(|error| format!("cannot write the results: {error}")),
    }
}

/// Writes a line to standard error, where there is nowhere to report a failure.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{}", text.trim_end_matches('\n'));
}

/// Writes each diagnostic to standard error, with a blank line after it.
pub fn show(diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics {
        let text = diagnostic.render(sources, wants_colour(&io::stderr()));
        let _ = writeln!(io::stderr(), "{text}\n");
    }
}

/// A bar on standard error, if that is a terminal. `figures` is a template for what follows it.
pub fn progress_bar(verb: &str, figures: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(&format!("{verb} [{{bar:30}}] {figures} {{wide_msg}}"));
    ProgressBar::new(0).with_style(style.expect("the template is valid").progress_chars("=> "))
}

/// Replaces the last line of standard error, if that is a terminal.
pub fn show_progress(line: &str) {
    if io::stderr().is_terminal() {
        let _ = write!(io::stderr(), "\r\x1b[K{line}");
    }
}
