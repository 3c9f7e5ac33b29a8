//! The compiled form. What its code does when it runs is tested by the cases of each rule.

mod clauses;
mod matcher;
mod rust;

use plumb_dsl::Program;

fn load(text: &str) -> Program {
    let program = plumb_dsl::load_text("test.rules", text);
    assert!(!program.has_errors(), "{}", program.render(&program.diagnostics, false));
    program
}
