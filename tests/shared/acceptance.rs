//! The founding tests, each run as its `RUN` line says, and then with the exported passes in `mlir-opt-22`.

use crate::{PLUMB, files_in};
use plumb_testkit::plugin;
use plumb_testkit::tool::output_of;

fn check(name: &str) {
    let path = files_in("acceptance")
        .into_iter()
        .find(|path| path.ends_with(name))
        .expect("the file exists");
    let source = std::fs::read_to_string(&path).unwrap();
    let line =
        source.lines().find_map(|line| line.strip_prefix("// RUN: plumb ")).expect("a RUN line");
    let (ours, theirs) = line.split_once(" | FileCheck ").expect("a pipe into FileCheck");
    let words = |command: &'_ str| -> Vec<String> {
        command.split_whitespace().map(|word| word.replace("%s", path.to_str().unwrap())).collect()
    };
    let run = |program, args: &[String], input: &str| {
        output_of(program, &args.iter().map(String::as_str).collect::<Vec<_>>(), input)
    };
    let is_kept = |word: &&str| ["%s", "--split-input-file", "--verify-diagnostics"].contains(word);
    let (kept, passes): (Vec<_>, Vec<_>) = ours.split_whitespace().skip(1).partition(is_kept);
    let passes = passes.iter().map(|flag| format!("plumb-{}", flag.trim_start_matches('-')));
    let mut exported = words(&kept.join(" "));
    exported.push(format!("--load-pass-plugin={}", plugin::library(PLUMB).display()));
    exported.push(format!("--pass-pipeline=builtin.module({})", itertools::join(passes, ",")));

    for output in [run(PLUMB, &words(ours), ""), run("mlir-opt-22", &exported, "")] {
        run("FileCheck-22", &words(theirs), &output);
        run("mlir-opt-22", &words("--split-input-file"), &output);
    }
}

#[test]
fn emulated_integers_convert_to_floats() {
    check("int-to-fp-emulated.mlir");
}

#[test]
fn float_classes_become_libdevice_calls() {
    check("math-to-nvvm.mlir");
}

#[test]
fn spirv_logical_ops_are_verified() {
    check("spirv-logical-ops.mlir");
}

#[test]
fn a_cast_to_bool_folds() {
    check("tosa-cast-to-bool.mlir");
}
