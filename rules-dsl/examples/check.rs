//! Checks rule files without building the `plumb` binary.

fn main() {
    let program = plumb_dsl::load(&std::env::args().skip(1).map(Into::into).collect::<Vec<_>>());
    let diagnostics = program.check();
    eprint!("{}", program.render(&diagnostics, false));
    eprintln!(
        "{} ops, {} rules, {} faults",
        program.library.ops.len(),
        program.library.rules.len(),
        diagnostics.len()
    );
    std::process::exit(i32::from(!diagnostics.is_empty()));
}
