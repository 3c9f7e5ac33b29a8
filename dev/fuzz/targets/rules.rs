//! Any text as a `.rules` file: parsing, lowering and reporting do not panic.

#![no_main]

use plumb_dsl::syntax;

/// Beside `dialects/`, which then stands in for the built-in files.
const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/rules/input.rules");

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut tokens = syntax::tokens(text).map(|(_, token)| token);
    // An import would open other files.
    if syntax::parse(0, text).is_err() || tokens.any(|token| token == "import") {
        return;
    }
    let program = plumb_dsl::load_text(PATH, text);
    program.render(&program.diagnostics, false);
});
