//! The lowerings to the llvm dialect, against `mlir-runner`, libdevice and `ptxas`.

mod arith;
mod index;
mod math;
mod nvvm;

use plumb_testkit::tool;

/// What `plumb opt` makes of `source`, which `mlir-opt` must accept.
fn lower(arguments: &[&str], source: &str) -> String {
    let lowered =
        tool::output_of(env!("CARGO_BIN_EXE_plumb"), &[&["opt"], arguments].concat(), source);
    tool::output_of("mlir-opt-22", &[], &lowered);
    lowered
}

/// Panics at the first line that has `text`.
fn assert_none(text: &str, module: &str) {
    assert_eq!(module.lines().find(|line| line.contains(text)), None);
}
