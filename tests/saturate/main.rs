//! Passes that saturate.
#![cfg(feature = "verify")]

mod algebra;
mod language;
mod soundness;

use plumb_testkit::{Folder, Run};

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

/// Runs `plumb opt`, and has each block's rewrite validated.
#[track_caller]
fn opt(folder: &Folder, flags: &[&str], source: &str) -> Run {
    folder.write("in.mlir", source);
    folder.run(PLUMB, &[&["opt", "in.mlir", "--validate"], flags].concat()).exits(0)
}

/// The lines of the function with this signature and body, after the passes in `flags`.
#[track_caller]
fn rewritten_in(folder: &Folder, flags: &[&str], signature: &str, body: &str) -> String {
    let output = opt(folder, flags, &format!("func.func @f{signature} {{\n{body}\n}}\n")).stdout;
    plumb_testkit::tool::output_of("mlir-opt-22", &["--allow-unregistered-dialect"], &output);
    let lines = Vec::from_iter(output.lines().map(str::trim));
    lines[1..lines.len() - 1].join("\n")
}

#[track_caller]
fn saturated(signature: &str, body: &str) -> String {
    rewritten_in(&Folder::empty(), &["--saturate-arith"], signature, body)
}

/// The names of the ops in some lines, without their dialects.
fn ops(lines: &str) -> Vec<&str> {
    lines.lines().filter_map(|line| line.split(" = ").nth(1)?.split(['.', ' ']).nth(1)).collect()
}
