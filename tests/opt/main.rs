//! `plumb opt`, run as a user runs it.

mod attributes;
mod constants;
#[cfg(feature = "verify")]
mod conversion;
#[cfg(feature = "verify")]
mod conversion_errors;
mod flags;
mod names;
mod output;
mod passes;
#[cfg(feature = "verify")]
mod rules;
mod scale;
mod sealed;
#[cfg(feature = "verify")]
mod soundness;

use plumb_testkit::tool::{output_of, run};

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

/// The output of a run that must succeed.
#[track_caller]
fn opt(args: &[&str], input: &str) -> String {
    output_of(PLUMB, &[&["opt"], args].concat(), input)
}

/// The messages of a run that must succeed.
#[track_caller]
fn messages(args: &[&str], input: &str) -> String {
    let output = run(PLUMB, &[&["opt"], args].concat(), input);
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{messages}");
    messages
}

/// The messages of a run that must exit with 1.
#[track_caller]
fn failure(args: &[&str], input: impl AsRef<[u8]>) -> String {
    let output = run(PLUMB, &[&["opt"], args].concat(), input);
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{messages}");
    messages
}

/// Runs Plumb, then MLIR's verifier on the output, then FileCheck with the comments in `input`.
#[track_caller]
fn check(args: &[&str], input: &str) {
    let output = opt(args, input);
    output_of("mlir-opt-22", &["--allow-unregistered-dialect"], &output);
    let checks = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&checks, input).unwrap();
    output_of("FileCheck-22", &[checks.path().to_str().unwrap(), "--dump-input=always"], &output);
}

/// `count` functions, each with an op that canonicalizes, one that lowers to a call, and a comment.
fn functions(count: usize) -> String {
    let function = |index| {
        let (op, ty) = [("isinf", "f32"), ("isnan", "f64"), ("isfinite", "f16")][index * 3 / count];
        format!(
            "// {index}\nfunc.func @f{index}(%a: i32, %x: {ty}) -> (i32, i1) {{\n  %0 = arith.constant 0 : i32\n  \
             %1 = arith.addi %a, %0 : i32\n  %2 = math.{op} %x : {ty}\n  return %1, %2 : i32, i1\n}}\n"
        )
    };
    (0..count).map(function).collect()
}
