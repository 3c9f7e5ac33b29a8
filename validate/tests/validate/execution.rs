//! Verdicts on random programs with loops and memory, against running both sides with `mlir-runner-22`.
//!
//! Each program is validated against what a real pass makes of it, and against mutants of that. A proved pair
//! must agree on sample inputs, and a pair with a counterexample in values or memory must differ on it.
//! `PLUMB_EXECUTION_SEEDS=FROM..TO` sets the rounds, each of which gives every pass a few programs.

mod caller;
mod mutants;

use crate::registry;
use caller::Caller;
use fastrand::Rng;
use plumb_generator::Roles;
use plumb_ir::RoleDef;
use plumb_testkit::{functions, runner, tool, values};
use plumb_validate::{File, Options, Validator};
use plumb_verify::report::{Difference, Verdict};
use plumb_verify::{Effort, Limits, Prover};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Each pass, and the starts of the names of the ops that it gets.
const PASSES: [(&str, &str); 20] = [
    ("--canonicalize", "scf"),
    ("--canonicalize", "affine memref"),
    ("--canonicalize", "vector"),
    ("--canonicalize", "tensor linalg"),
    ("--cse", "memref scf"),
    ("--mem2reg", "memref.alloca memref.load memref.store"),
    ("--fold-memref-alias-ops", "memref vector.load vector.store affine.load"),
    ("--loop-invariant-code-motion", "scf memref.load memref.store"),
    ("--scf-for-loop-peeling", "scf.for affine.min memref.load memref.store"),
    ("--scf-for-loop-peeling=peel-front", "scf.for memref.store"),
    ("--scf-for-to-while", "scf.for scf.if memref.load memref.store"),
    ("--convert-scf-to-cf", "scf memref.load memref.store"),
    ("--affine-scalrep", "affine.for affine.if affine.load affine.store memref.alloca"),
    ("--affine-loop-unroll", "affine.for affine.load affine.store"),
    ("--affine-loop-normalize", "affine"),
    ("--lower-affine", "affine"),
    ("--lower-vector-mask", "vector.mask vector.transfer vector.create_mask"),
    ("--lower-vector-multi-reduction", "vector.multi_reduction vector.mask"),
    ("--convert-vector-to-scf=full-unroll", "vector.transfer vector.constant_mask"),
    ("--linalg-fuse-elementwise-ops", "linalg tensor.extract_slice"),
];

const PROGRAMS_PER_PASS: usize = 4;
const SAMPLES: usize = 24;

struct Pair {
    origin: String,
    caller: Caller,
    /// The original and the rewrite, each named `@f`.
    sides: [String; 2],
}

/// What `pass` makes of each function, unless it rejects that.
fn through(pass: &[&str], sources: &[String]) -> Vec<Option<String>> {
    let flags = [
        "LLVM_DISABLE_SYMBOLIZATION=1",
        "mlir-opt-22",
        "--split-input-file",
        "--mlir-print-local-scope",
    ];
    let output = tool::run("env", &[&flags, pass].concat(), sources.join("// -----\n"));
    let text = String::from_utf8(output.stdout).unwrap();
    let mut parts: Vec<_> = text.split("// -----\n").map(|part| functions(part).pop()).collect();
    parts.resize(sources.len(), None);
    parts
}

fn pairs(rng: &mut Rng, (pass, ops): (&str, &str)) -> Vec<Pair> {
    let is_wanted = |def: &RoleDef| ops.split(' ').any(|start| def.op.starts_with(start));
    let roles = Roles::new(registry(), &values::scalars("i32 i8 i8 f32"), is_wanted).unwrap();
    let programs = std::iter::repeat_with(|| roles.compose(rng, &|_| 1, None)).flatten();
    let (mut sources, mut callers) = (Vec::new(), Vec::new());
    for program in programs.take(PROGRAMS_PER_PASS) {
        let source = program.text(registry(), "f", program.returned().unwrap());
        callers.push(Caller::new(&program, &source));
        sources.push(source);
    }
    let mut pairs = Vec::new();
    for ((before, caller), after) in sources.iter().zip(callers).zip(through(&[pass], &sources)) {
        let pair =
            |origin, after| Pair { origin, caller: caller.clone(), sides: [before.clone(), after] };
        let Some(after) = after else { continue };
        let mutants = [(); 2].map(|()| mutants::of(&after, rng)).into_iter().flatten();
        pairs.extend(mutants.map(|it| pair(format!("a mutant of {pass}"), it)));
        pairs.push(pair(pass.to_owned(), after));
    }
    pairs
}

/// Adds to `counts`, and describes each verdict that running contradicts.
fn round(validator: &Validator, seed: u64, counts: &mut BTreeMap<String, usize>) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut pairs: Vec<_> = PASSES.into_iter().flat_map(|pass| pairs(&mut rng, pass)).collect();
    let sides = Vec::from_iter(pairs.iter().flat_map(|it| it.sides.clone()));
    let can_run = runner::can_run(&sides);
    let mut can_run = can_run.chunks(2);
    pairs.retain(|_| can_run.next() == Some(&[true; 2]));

    let verdicts = pairs.par_iter().map(|pair| {
        let [before, after] =
            pair.sides.each_ref().map(|it| File::parse("f", it, registry()).unwrap());
        let options =
            Options { index_bitwidth: Some(64), no_poison_args: true, no_alias_args: false };
        validator.files(&before, &after, options).entries.remove(0)
    });
    let (mut module, mut jobs, mut claims) = (String::new(), Vec::new(), Vec::new());
    for (at, (pair, entry)) in pairs.iter().zip(Vec::from_par_iter(verdicts)).enumerate() {
        let (word, rows) = match &entry.verdict {
            Verdict::Proved => {
                ("proved", (0..SAMPLES).map(|_| pair.caller.sample(&mut rng)).collect())
            }
            Verdict::Refuted(found) if found.difference == Difference::Value => {
                ("refuted by a value", vec![pair.caller.row_of(found)])
            }
            other => (other.word(), Vec::new()),
        };
        let source = if pair.origin.starts_with("--") { "pass" } else { "mutant" };
        *counts.entry(format!("{source}: {word}")).or_default() += 1;
        if rows.is_empty() {
            continue;
        }
        for (side, function) in pair.sides.iter().enumerate() {
            let name = format!("f{at}_{side}");
            let job = pair.caller.job(&name, rows.clone());
            module.extend([&function.replacen("@f", &format!("@{name}"), 1)[..], &job.function]);
            jobs.push(job);
        }
        claims.push((pair, entry));
    }

    let results = runner::run_in(&module, "", &jobs);
    let mut contradictions = String::new();
    for (((pair, entry), results), jobs) in claims.iter().zip(results.chunks(2)).zip(jobs.chunks(2))
    {
        let difference = jobs[0].first_difference(&results[0], &results[1]);
        if difference.is_none() != (entry.verdict == Verdict::Proved) {
            let (Pair { origin, sides: [before, after], .. }, word) = (pair, entry.verdict.word());
            let run = difference.unwrap_or("both sides give the same".into());
            contradictions += &format!(
                "seed {seed}, {origin}:\n{before}{after}is {word}\n{}but {run}\n\n",
                entry.details()
            );
        }
    }
    contradictions
}

#[test]
fn no_verdict_contradicts_execution() {
    let seeds = std::env::var("PLUMB_EXECUTION_SEEDS").unwrap_or("0..1".into());
    let (from, to) = seeds.split_once("..").expect("a range");
    let prover =
        Prover::new(Limits { budget: plumb_validate::Search::BUDGET, ..Limits::default() })
            .unwrap();
    let validator = Validator::new(registry().clone(), prover, Effort::Quick);
    let mut counts = BTreeMap::new();
    let seeds = from.parse().unwrap()..to.parse().unwrap();
    let contradictions: String = seeds.map(|seed| round(&validator, seed, &mut counts)).collect();
    println!("{counts:#?}");
    assert!(contradictions.is_empty(), "{contradictions}");

    // A validator that decided nothing would contradict nothing.
    let total: usize = counts.values().sum();
    for (what, share) in
        [("pass: proved", 4), ("mutant: refuted by a value", 8), ("mutant: proved", 30)]
    {
        assert!(
            counts.get(what).is_some_and(|count| count * share >= total),
            "too few are `{what}`"
        );
    }
}
