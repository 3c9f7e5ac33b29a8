//! The language as its users meet it: messages, fingerprints, the lock and the formatter.

mod diagnostics;
mod encodings;
mod fingerprints;
mod format;
mod lock;
mod prover_source;

use plumb_dsl::Program;

/// Loads a file that has no error.
fn load(text: &str) -> Program {
    let program = plumb_dsl::load_text("test.rules", text);
    assert!(!program.has_errors(), "{}", program.render(&program.diagnostics, false));
    program
}
