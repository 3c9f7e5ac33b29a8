//! Any text as a `.rules` file: parsing, lowering and reporting do not panic.

#![no_main]

use plumb_dsl::syntax;

/// Beside `dialects/`, which then stands in for the built-in files, and is quick to load.
const ALONE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/rules/input.rules");
const WITH_BUILT_INS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/seeds/input.rules");

libfuzzer_sys::fuzz_target!(|text: &str| {
    if syntax::parse(0, text).is_err() {
        return;
    }
    let tokens = Vec::from_iter(syntax::tokens(text).map(|(_, token)| token));
    let imported = Vec::from_iter(tokens.windows(2).filter(|it| it[0] == "import").map(|it| it[1]));
    // Any other import would open other files.
    if imported.iter().all(|it| plumb_dsl::BUILTIN_DIALECTS.iter().any(|(name, _)| name == it)) {
        // The built-in files take a hundred times as long to load, so only some inputs get them.
        let path = if text.len().is_multiple_of(16) && !imported.is_empty() {
            WITH_BUILT_INS
        } else {
            ALONE
        };
        let program = plumb_dsl::load_text(path, text);
        program.render(&program.diagnostics, false);
    }
});
