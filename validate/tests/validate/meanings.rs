//! What `validate` takes ops to mean, against `mlir-runner-22`.
//!
//! In each file of `meanings/`, a function that starts `func.func @NAME() ->` and ends with `}` in the first
//! column is run. It returns scalars or small vectors. It must be proved equal to the constants that came out,
//! and be refuted if any one lane of those is changed, so that neither poison nor undefined behaviour passes.
//!
//! A line `// first: PIPELINE` names passes to run before the usual lowering. `PLUMB_MEANINGS=NAME` picks one file.

use crate::{registry, validator};
use plumb_ir::{Scalar, Type, Word};
use plumb_testkit::values::{INDEX_BITS, dense};
use plumb_testkit::{Job, lanes, runner, tool};
use plumb_validate::{File, Options};
use rayon::prelude::*;

/// The functions to run, and the rest of the file.
fn split(text: &str) -> (Vec<Job>, String) {
    let (mut jobs, mut shared) = (Vec::new(), String::new());
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        let head = line.strip_prefix("func.func @").and_then(|it| it.split_once('('));
        if !head.is_some_and(|(_, rest)| rest.starts_with(") ->")) {
            shared += line;
            continue;
        }
        let body: String = lines.by_ref().take_while(|line| line.trim_end() != "}").collect();
        let function = format!("{line}{body}}}\n");
        let types = function.split(['{']).next().unwrap().split_once("->").unwrap().1;
        let types = types.split(['(', ',', ')']).map(str::trim).filter(|it| !it.is_empty());
        let results = types.map(|ty| plumb_mlir::parse_type(ty).unwrap()).collect();
        jobs.push(Job { function, arguments: Vec::new(), results, rows: vec![Vec::new()] });
    }
    (jobs, shared)
}

/// The job's function, with a body that returns `words`.
fn returning(job: &Job, mut words: &[Word]) -> String {
    let mut text = job.function.split_inclusive('{').next().unwrap().to_owned();
    for (at, ty) in job.results.iter().enumerate() {
        let own = words.split_off(..lanes(&[*ty]).len()).unwrap();
        text += &format!("\n  %r{at} = arith.constant {}", dense(*ty, own));
    }
    let names: Vec<_> = (0..job.results.len()).map(|at| format!("%r{at}")).collect();
    let types: Vec<_> = job.results.iter().copied().map(Type::text).collect();
    format!("{text}\n  return {} : {}\n}}\n", names.join(", "), types.join(", "))
}

/// A value that no rounding, and no choice of a NaN or of a zero, could give for `word`.
fn other(elem: Scalar, word: Word) -> Word {
    word ^ Word::ONE << elem.float().map_or(0, |_| elem.bits(INDEX_BITS) - 2)
}

/// The report on each function whose verdict against its constants is not `expected`.
fn mismatches(shared: &str, claims: &[(&Job, Vec<Word>)], expected: &str) -> String {
    let (mut before, mut after) = (shared.to_owned(), shared.to_owned());
    for (job, words) in claims {
        before += &job.function;
        after += &returning(job, words);
    }
    let parse = |name, text| File::parse(name, text, registry()).unwrap_or_else(|e| panic!("{e}"));
    let (before, after) = (parse("meaning", &before), parse("constants", &after));
    let report = validator().files(&before, &after, Options::default());
    let mismatch = |(job, words): &(&Job, Vec<Word>)| {
        let name = job.function.split([' ', '(']).nth(1).unwrap();
        let entry = report.entries.iter().find(|entry| entry.name == name).unwrap();
        (entry.verdict.word() != expected).then(|| {
            format!("expected `{expected}` against {}{}\n", returning(job, words), entry.details())
        })
    };
    claims.iter().filter_map(mismatch).collect()
}

/// What is wrong with the verdicts on one file.
fn check(text: &str) -> String {
    let (jobs, shared) = split(text);
    assert!(!jobs.is_empty(), "there is no function to run");
    let first = text.lines().find_map(|line| line.strip_prefix("// first: "));
    let results = runner::run_in(text, first.unwrap_or(""), &jobs);
    let mut claims: Vec<_> = jobs.iter().zip(results.concat()).collect();
    let mut failures = mismatches(&shared, &claims, "proved");
    for lane in 0.. {
        claims.retain(|(_, words)| lane < words.len());
        if claims.is_empty() || !failures.is_empty() {
            break;
        }
        let mut changed = claims.clone();
        for (job, words) in &mut changed {
            words[lane] = other(lanes(&job.results)[lane], words[lane]);
        }
        failures = mismatches(&shared, &changed, "refuted");
    }
    failures
}

#[test]
fn each_function_is_proved_to_give_what_it_gives_when_run() {
    let only = std::env::var("PLUMB_MEANINGS").ok();
    let folder = std::fs::read_dir(tool::checkout().join("validate/tests/validate/meanings"));
    let mut paths: Vec<_> = folder.unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| only.as_ref().is_none_or(|name| path.file_stem().unwrap() == &name[..]));
    assert!(!paths.is_empty());
    let failures = paths.par_iter().filter_map(|path| {
        let failures = check(&std::fs::read_to_string(path).unwrap());
        (!failures.is_empty()).then(|| format!("in {}:\n{failures}", path.display()))
    });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn a_lane_that_is_poison_does_not_pass() {
    let failures = check(
        "func.func @f() -> vector<2xi8> {
           %v = arith.constant dense<[1, 127]> : vector<2xi8>
           %r = arith.addi %v, %v overflow<nsw> : vector<2xi8>
           return %r : vector<2xi8>\n}\n",
    );
    assert!(failures.starts_with("expected `refuted`"), "{failures}");
}
