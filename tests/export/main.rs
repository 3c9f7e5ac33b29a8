//! `plumb export`, and its C++ in `mlir-opt-22`.
#![cfg(feature = "verify")]

mod audit;
mod cases;
mod command;
mod drivers;
mod own_rules;
mod passes;

use plumb_testkit::tool::output_of;
use plumb_testkit::{Folder, Run, plugin};
use std::path::Path;

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

/// Exports into `out` of `folder`, with no lit tests.
fn export(folder: &Folder, args: &[&str]) -> Run {
    folder.run(PLUMB, &[&["export", "--no-tests", "--cpp", "out"], args].concat())
}

fn run(plugin: &Path, pipeline: &str, input: &str) -> Run {
    let output = plugin::run(plugin, pipeline, &["--allow-unregistered-dialect"], input);
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    Run { status: output.status.code().expect("mlir-opt is not killed"), stdout, stderr }
}

/// Runs a pipeline on `input`, and then FileCheck with the directives in that.
#[track_caller]
fn check(plugin: &Path, pipeline: &str, input: &str) {
    let (folder, output) = (Folder::empty(), run(plugin, pipeline, input).exits(0).stdout);
    folder.write("checks", input);
    output_of("FileCheck-22", &[&folder.path("checks").to_string_lossy()], output);
}

/// `plumb validate` must prove that `after` refines `before`.
#[track_caller]
fn assert_refines(before: &str, after: &str, flags: &[&str]) {
    let folder = Folder::empty();
    folder.write("before.mlir", before);
    folder.write("after.mlir", after);
    folder.run(PLUMB, &[&["validate", "before.mlir", "after.mlir"], flags].concat()).exits(0);
}

#[track_caller]
fn assert_formatted(folder: &Path) {
    let sources = plugin::sources(folder).into_iter().flat_map(|it| [it.with_extension("h"), it]);
    let headers = ["Definitions.h", "PassOptions.h"].map(|name| folder.join(name));
    let files = Vec::from_iter(sources.chain(headers).filter(|it| it.exists()));
    let names = files.iter().filter_map(|it| it.to_str());
    output_of(
        "clang-format-22",
        &Vec::from_iter(["--dry-run", "--Werror"].into_iter().chain(names)),
        "",
    );
}

/// `plumb audit` must find programs that the pipeline rewrites, and prove them all.
#[track_caller]
fn assert_audit_passes(plugin: &Path, pipeline: &str, ops: &str) {
    audit(plugin, pipeline, &["--programs=100", "--ops", ops]).exits(0);
}

/// An audit in which the pipeline rewrites some program.
#[track_caller]
fn audit(plugin: &Path, pipeline: &str, flags: &[&str]) -> Run {
    let load = format!("--load-pass-plugin={}", plugin.display());
    let pipeline = format!("--pass-pipeline=builtin.module({pipeline})");
    let command = ["--", "mlir-opt-22", &load, &pipeline, "--split-input-file"];
    let run = Folder::empty()
        .run(PLUMB, &[&["audit"], flags, &command].concat())
        .says("of them rewritten");
    assert!(!run.stderr.contains("(0 of them"), "{pipeline}: {}", run.stderr);
    run
}
