//! What the definitions compute, against what `mlir-runner-22` does.

use crate::case::{self, Case, Oracle};
use crate::peer::{self, ONLY_FOLDED};
use fastrand::Rng;
use plumb_ir::{Meaning, OpDef, Scalar, Shape, Word};
use plumb_testkit::{Job, lanes, runner, values};

const DIALECTS: &[&str] = &["arith", "index", "llvm", "math"];

/// MLIR has no direct lowering of these two.
const EXPANSIONS: &[&str] = &["--math-expand-ops=ops=clampf", "--convert-math-to-funcs"];

fn defined_ops() -> Vec<&'static OpDef> {
    let computes = |def: &&OpDef| {
        case::is_lanewise(def)
            && !matches!(def.meaning, Meaning::Poison | Meaning::Undef)
            // These are tested with the small formats.
            && !def.name.starts_with("arith.scaling_")
    };
    case::ops(DIALECTS).into_iter().filter(computes).collect()
}

fn cases(elems: &str, flags: &[&str]) -> Vec<Case> {
    let of_op = |def: &'static OpDef| {
        let modes = case::modes(def, |flag| flags.contains(&flag));
        let typings = case::typings(def, &values::scalars(elems), &Shape::Scalar);
        typings.into_iter().flat_map(move |types| Case::each(def, &types, &modes))
    };
    defined_ops().into_iter().flat_map(of_op).filter(peer::can_run).collect()
}

pub fn corner_rows(case: &Case) -> Vec<Vec<Word>> {
    values::corner_rows(&case.operands(), 100, &mut Rng::with_seed(case.def.key().0))
}

fn check(passes: &[&str], cases: &[Case], rows: impl Fn(&Case) -> Vec<Vec<Word>>) {
    let job =
        |at: usize| Job { function: peer::function(&cases[at]), ..cases[at].job(rows(&cases[at])) };
    check_jobs(passes, cases, job);
}

/// Whether two results of a transcendental are the same special value, or only a few steps apart.
fn is_close(case: &Case, defined: &[Word], actual: &[Word]) -> bool {
    let kind =
        case.types.last().and_then(|ty| ty.elem().float()).expect("a transcendental gives floats");
    let ordinary = |word| kind.to_f64(word).is_finite() && kind.to_f64(word) != 0.0;
    defined.iter().zip(actual).all(|(defined, actual)| {
        defined == actual
            || ordinary(*defined) && ordinary(*actual) && defined.abs_diff(*actual) <= 4
    })
}

/// Runs the job of each case on the rows where it is defined, and reports the first that differs.
pub fn check_jobs(passes: &[&str], cases: &[Case], job: impl Fn(usize) -> Job) {
    assert!(!cases.is_empty());
    let mut oracles: Vec<Oracle> = cases.iter().map(|case| Oracle::new(case, false)).collect();
    let jobs = oracles.iter_mut().enumerate().map(|(at, oracle)| {
        let mut job = job(at);
        job.rows.retain(|row| {
            !peer::is_miscompiled(&cases[at], row)
                && !oracle.is_unspecified(row.iter().copied().map(Some))
        });
        assert!(!job.rows.is_empty(), "this is never defined:\n{}", job.function);
        job
    });
    let jobs: Vec<_> = jobs.collect();
    let mut faults = Vec::new();
    for (at, results) in runner::run_after(passes, &jobs).into_iter().enumerate() {
        faults.extend(jobs[at].rows.iter().zip(&results).find_map(|(row, actual)| {
            let defined = oracles[at].judge(row, actual).err()?;
            let op = cases[at].function("f").lines().nth(1)?.to_owned();
            (oracles[at].is_exact() || !is_close(&cases[at], &defined, actual)).then(|| {
                format!("{op}: on {row:x?} it is defined as {defined:x?}, but gives {actual:x?}")
            })
        }));
    }
    println!("{} cases, {} rows", jobs.len(), jobs.iter().map(|job| job.rows.len()).sum::<usize>());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn exact(mut cases: Vec<Case>) -> Vec<Case> {
    cases.retain(|case| Oracle::new(case, false).is_exact());
    cases
}

#[test]
fn ops_on_bytes_agree_on_every_input() {
    let mut cases = exact(cases("i1 i8 i16 index f32", &[]));
    cases.retain(|case| {
        let operands = lanes(&case.operands());
        (1..=2).contains(&operands.len()) && operands.iter().all(|elem| *elem == Scalar::int(8))
    });
    let every_row =
        |case: &Case| values::product(&vec![values::all(Scalar::int(8)); case.operands().len()]);
    cases.chunks(16).for_each(|batch| check(EXPANSIONS, batch, every_row));
}

#[test]
fn exact_ops_agree_on_corners_and_random_values() {
    let cases = exact(cases("i1 i8 i13 i32 i64 i128 index f16 bf16 f32 f64", &[]));
    for def in defined_ops() {
        let transcendental = |case: &Case| !Oracle::new(case, false).is_exact();
        let at_f32 = case::typings(def, &values::scalars("i32 f32"), &Shape::Scalar);
        let mut at_f32 =
            at_f32.iter().flat_map(|types| Case::each(def, types, &case::modes(def, |_| false)));
        let covered = cases.iter().any(|case| case.def.name == def.name)
            || ONLY_FOLDED.contains(&&def.name[..]);
        assert!(
            covered || at_f32.any(|case| transcendental(&case)),
            "no type here fits {}",
            def.name
        );
    }
    check(EXPANSIONS, &cases, corner_rows);
}

#[test]
fn flags_change_nothing_that_is_not_poison() {
    let mut cases = exact(cases(
        "i8 i32 f32",
        &["nsw", "nuw", "exact", "nneg", "disjoint", "nnan", "ninf", "nsz"],
    ));
    cases.retain(|case| {
        case.def.fields.iter().any(|field| field.is_flag() && field.get(case.modes) != 0)
    });
    check(EXPANSIONS, &cases, corner_rows);
}

/// This is the evidence for the special values and symmetries that the prelude spells out.
#[test]
fn transcendentals_are_close_to_the_c_library_and_share_its_special_values() {
    let mut cases = cases("i32 f32 f64", &[]);
    cases.retain(|case| !Oracle::new(case, false).is_exact());
    // The direct lowering of `expm1` and `log1p` is not accurate, and that to libm lacks some ops.
    let is_power = |case: &Case| case.def.name.ends_with("powi");
    let (direct, others): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| {
        is_power(case) || ["math.sincos", "math.rsqrt"].contains(&&case.def.name[..])
    });
    // An integer power is computed by multiplying, so only a short one is accurate.
    let accurate_rows = |case: &Case| {
        let (mut rows, kind) = (corner_rows(case), case.types[0].elem().float().unwrap());
        rows.retain(|row| {
            let size = kind.to_f64(row[0]).abs();
            let is_short =
                || plumb_ir::signed(row[1], 32).abs() <= 3 && (1e-6..1e6).contains(&size);
            !is_power(case) || size == 0.0 || size == 1.0 || !size.is_finite() || is_short()
        });
        rows
    };
    check(&[], &direct, accurate_rows);
    check(&["--convert-math-to-libm"], &others, corner_rows);
}

#[test]
fn what_mlir_cannot_lower_agrees_with_its_constant_folder() {
    let uses = [
        (ONLY_FOLDED, "f32 f64"),
        (&["arith.extf"], "f8E5M2 f32"),
        (&["arith.extf"], "f8E4M3FN f32"),
        (&["arith.extf"], "f8E8M0FNU f32"),
    ];
    let (mut jobs, mut questions) = (Vec::new(), Vec::new());
    for (names, elems) in uses {
        for def in defined_ops().into_iter().filter(|def| names.contains(&&def.name[..])) {
            for types in case::typings(def, &values::scalars(elems), &Shape::Scalar) {
                let (case, ty) = (Case::each(def, &types, &[0]).remove(0), types[0]);
                let mut words = if ty.elem().bits(0) == 8 {
                    values::all(ty.elem())
                } else {
                    values::corners(ty.elem())
                };
                // MLIR 22 does not fold a signaling NaN, and folds that of `f8E8M0FNU` to infinity.
                let kind = ty.elem().float().unwrap();
                words.retain(|word| kind.bits() > 8 || !kind.to_f64(*word).is_nan());
                for word in words {
                    let constant =
                        format!("{{\n  %a0 = arith.constant {}", values::splat(ty, word));
                    let function = case
                        .function("f")
                        .replacen(&format!("%a0: {ty}"), "", 1)
                        .replacen('{', &constant, 1);
                    jobs.push(Job {
                        function,
                        arguments: Vec::new(),
                        ..case.job(vec![Vec::new()])
                    });
                    questions.push((case.clone(), word));
                }
            }
        }
    }
    for ((case, word), results) in
        questions.iter().zip(runner::run_after(&["--canonicalize"], &jobs))
    {
        assert_eq!(
            Oracle::new(case, false).judge(&[*word], &results[0]),
            Ok(()),
            "{word:x} in {}",
            case.function("f")
        );
    }
}
