//! The passes that end in arith, against `mlir-runner-22` and `mlir-opt-22`.

mod canonicalize;
mod complex;
mod expand;
mod lanes;
mod math;
mod wide_int;

use plumb_testkit::{Job, runner, source_of, tool, with_functions_of};

fn opt(passes: &[&str], source: &str) -> String {
    tool::output_of(env!("CARGO_BIN_EXE_plumb"), &[&["opt"], passes].concat(), source)
}

const PROGRAMS: u64 = 40;

/// Runs each job before and after `passes`, expects the same results, and returns the new functions.
fn assert_preserved(passes: &[&str], jobs: &[Job]) -> Vec<String> {
    let after = with_functions_of(&opt(passes, &source_of(jobs)), jobs);
    for ((job, expected), actual) in after.iter().zip(runner::run(jobs)).zip(runner::run(&after)) {
        job.assert_same_results(&expected, &actual);
    }
    after.into_iter().map(|job| job.function).collect()
}
