//! The passes from arith to arith, against `mlir-runner-22` and `mlir-opt-22`.

mod canonicalize;
mod expand;

use plumb_testkit::programs::Generator;
use plumb_testkit::{Job, functions, runner, tool};

fn opt(passes: &[&str], source: &str) -> String {
    tool::output_of(env!("CARGO_BIN_EXE_plumb"), &[&["opt"], passes].concat(), source)
}

/// The jobs' functions in one file, under names that differ.
fn source_of(jobs: &[Job]) -> String {
    let numbered =
        |(index, job): (usize, &Job)| job.function.replacen('@', &format!("@f{index}_"), 1);
    jobs.iter().enumerate().map(numbered).collect()
}

/// Seeded random programs; `PLUMB_PROGRAMS` sets how many.
fn programs(generator: &Generator, rows: usize) -> Vec<Job> {
    let count = std::env::var("PLUMB_PROGRAMS").map_or(40, |count| count.parse().unwrap());
    (0..count).map(|seed| generator.job(seed, rows)).collect()
}

/// Runs each job before and after `passes`, expects the same results, and returns the new functions.
fn assert_preserved(passes: &[&str], jobs: &[Job]) -> Vec<String> {
    let rewritten = functions(&opt(passes, &source_of(jobs)));
    assert_eq!(rewritten.len(), jobs.len());
    let with_function =
        |(job, function): (&Job, &String)| Job { function: function.clone(), ..job.clone() };
    let after: Vec<_> = jobs.iter().zip(&rewritten).map(with_function).collect();
    for ((job, expected), actual) in after.iter().zip(runner::run(jobs)).zip(runner::run(&after)) {
        job.assert_same_results(&expected, &actual);
    }
    rewritten
}
