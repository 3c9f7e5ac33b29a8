//! Lowered programs give on the Vulkan driver what their sources give under `mlir-runner`.

use crate::{
    APPROXIMATE, EMULATING, EXACT_FLOAT_MATH, HOSTS, Host, INTEGER_MATH, NATIVE, NO_INTEGERS,
    Target, math_ops, scalar,
};
use fastrand::Rng;
use plumb_ir::{Rounding, Scalar, Shape, Type, Word, low_mask};
use plumb_testkit::programs::Programs;
use plumb_testkit::{Job, lanes, runner, values, vulkan};

const ROWS: usize = 256;

/// `word` as the device holds it. An integer has `garbage` above it.
fn contained(word: Word, elem: Scalar, container: Scalar, garbage: u32) -> Word {
    match (elem.float(), container.float()) {
        _ if elem == container => word,
        (Some(narrow), Some(wide)) if narrow.to_f64(word).is_nan() => {
            let sign = word >> (narrow.bits() - 1) << (wide.bits() - 1);
            let payload = (word & low_mask(narrow.precision() - 1))
                << (wide.precision() - narrow.precision());
            sign | wide.infinity().expect("f32 has one") | payload
        }
        (Some(narrow), Some(wide)) => wide.round_f64(narrow.to_f64(word), Rounding::NearestEven),
        _ => (word | Word::from(garbage) << elem.bits(32)) & low_mask(32),
    }
}

fn hold(
    target: Target,
    rows: &[Vec<Word>],
    types: &[Type],
    mut garbage: impl FnMut() -> u32,
) -> Vec<Vec<Word>> {
    let elems = lanes(types);
    let mut lane = |(word, elem): (&Word, &Scalar)| {
        contained(*word, *elem, target.container(*elem), garbage())
    };
    rows.iter().map(|row| row.iter().zip(&elems).map(&mut lane).collect()).collect()
}

/// For each job, itself as `host` lowers it with `options`, and what the driver makes of its rows. An integer result
/// has nothing above it.
pub fn run(
    host: Host,
    target: Target,
    options: &[&str],
    jobs: &[Job],
) -> Vec<(Job, Vec<Vec<Word>>)> {
    let mut rng = Rng::with_seed(0);
    let held =
        |types: &[Type]| types.iter().map(|ty| ty.with_elem(target.container(ty.elem()))).collect();
    let on_device = jobs.iter().zip(target.lower(host, jobs, options)).map(|(job, function)| Job {
        function,
        arguments: held(&job.arguments),
        results: held(&job.results),
        rows: hold(target, &job.rows, &job.arguments, || rng.u32(..)),
    });
    let on_device: Vec<Job> = on_device.collect();
    let mut results = vulkan::run(&on_device);
    for (job, rows) in jobs.iter().zip(&mut results) {
        let elems = lanes(&job.results);
        for (word, elem) in rows.iter_mut().flat_map(|row| row.iter_mut().zip(&elems)) {
            if elem.is_int() {
                *word &= low_mask(elem.bits(32));
            }
        }
    }
    on_device.into_iter().zip(results).collect()
}

/// Lowers `jobs` in each host and runs them on the driver, where they must give `expected`.
pub fn assert_gives(target: Target, options: &[&str], jobs: &[Job], expected: &[Vec<Vec<Word>>]) {
    for host in HOSTS {
        let mut faults = Vec::new();
        for ((job, expected), (lowered, actual)) in
            jobs.iter().zip(expected).zip(run(*host, target, options, jobs))
        {
            let shown = Job { function: job.function.clone(), ..lowered };
            let expected = hold(target, expected, &job.results, || 0);
            faults.extend(shown.first_difference(&expected, &actual));
        }
        assert!(faults.is_empty(), "{host:?} on {target:?}:\n{}", faults.join("\n"));
    }
    println!("{} functions agree on {target:?}", jobs.len());
}

/// `remf` and `fma` are lowered only where approximate rules are allowed.
pub fn assert_agree(targets: &[Target], jobs: &[Job]) {
    let needs_leave =
        |job: &Job| ["arith.remf", "math.fma"].iter().any(|op| job.function.contains(op));
    let (approximate, exact): (Vec<Job>, Vec<Job>) = jobs.iter().cloned().partition(needs_leave);
    for (options, jobs) in [(&[][..], exact), (APPROXIMATE, approximate)] {
        if !jobs.is_empty() {
            let expected = runner::run(&jobs);
            targets.iter().for_each(|target| assert_gives(*target, options, &jobs, &expected));
        }
    }
}

fn integer_ops(elems: &str) -> Vec<Job> {
    let programs = Programs::new(elems);
    let mut jobs = programs.single_ops(&Shape::Scalar, ROWS);
    jobs.extend(
        programs.elems.iter().flat_map(|elem| math_ops(INTEGER_MATH, Type::scalar(*elem), ROWS)),
    );
    jobs
}

#[test]
fn every_integer_op_ignores_the_garbage_in_its_containers() {
    assert_agree(&[EMULATING], &integer_ops("i1 i2 i4 i8 i16 i32"));
}

#[test]
fn every_integer_op_is_right_at_native_widths() {
    assert_agree(&[NATIVE], &integer_ops("i8 i16 i64"));
}

#[test]
fn an_index_behaves_as_an_i32() {
    let programs = Programs { excluded: vec!["bitcast"], ..Programs::new("i32") };
    let jobs = programs.single_ops(&Shape::Scalar, ROWS);
    let on_index =
        |job: &Job| Job { function: job.function.replace("i32", "index"), ..job.clone() };
    assert_gives(
        EMULATING,
        &[],
        &jobs.iter().map(on_index).collect::<Vec<_>>(),
        &runner::run(&jobs),
    );
}

/// Each op on floats that has one right answer.
fn float_ops(elems: &str) -> Vec<Job> {
    let programs = Programs::new(elems);
    let mut jobs = programs.single_ops(&Shape::Scalar, ROWS);
    jobs.retain(|job| job.arguments.iter().chain(&job.results).any(|ty| !ty.elem().is_int()));
    for elem in programs.elems.iter().filter(|elem| !elem.is_int()) {
        jobs.extend(math_ops(EXACT_FLOAT_MATH, Type::scalar(*elem), ROWS));
    }
    // MLIR 22 cannot run the first two, and swaps the bounds of the third.
    let has_no_reference = ["math.isinf", "math.isnormal", "math.clampf"];
    jobs.retain(|job| !has_no_reference.iter().any(|op| job.function.contains(op)));
    // An f64 has no exact remainder.
    jobs.retain(|job| !job.function.contains("@remf_f64"));
    jobs
}

#[test]
fn float_ops_round_as_their_own_types_do() {
    assert_agree(&[EMULATING], &float_ops("i1 i8 i16 i32 f16 bf16 f32"));
}

#[test]
fn float_ops_are_right_at_native_widths() {
    assert_agree(&[NATIVE], &float_ops("i16 i64 f16 f32 f64"));
}

#[test]
fn float_ops_are_right_without_integers_as_wide() {
    let mut jobs = float_ops("i32 f16 f64");
    // These keep a NaN's bits.
    jobs.retain(|job| !["negf", "absf", "copysign"].iter().any(|op| job.function.contains(op)));
    assert_agree(&[NO_INTEGERS], &jobs);
}

#[test]
fn an_emulated_float_has_the_bits_of_a_native_one() {
    let jobs = ["f16", "bf16"].map(|float| Job {
        function: format!(
            "func.func @f(%a: i16) -> ({float}, i16) {{
               %x = arith.bitcast %a : i16 to {float}
               %y = arith.negf %x : {float}
               %b = arith.bitcast %y : {float} to i16
               return %x, %b : {float}, i16
             }}\n"
        ),
        arguments: vec![Type::scalar(scalar("i16"))],
        results: vec![Type::scalar(scalar(float)), Type::scalar(scalar("i16"))],
        rows: values::product(&[values::all(scalar("i16"))]),
    });
    let expected: Vec<_> = jobs[0].rows.iter().map(|row| vec![row[0], row[0] ^ 0x8000]).collect();
    assert_gives(EMULATING, &[], &jobs, &[expected.clone(), expected]);
}

/// `job` with math ops in place of some negations, and `afn`, which must change no result, on some arithmetic.
fn varied(job: Job, rng: &mut Rng) -> Job {
    let mut vary = |line: &str| {
        let is_arithmetic = ["addf", "subf", "mulf", "divf"].iter().any(|op| line.contains(op));
        if is_arithmetic && rng.bool() {
            return line.replace(" : ", " fastmath<afn> : ");
        }
        let unary = [
            "arith.negf",
            "math.absf",
            "math.floor",
            "math.ceil",
            "math.trunc",
            "math.round",
            "math.roundeven",
        ];
        line.replace("arith.negf", unary[rng.usize(..unary.len())])
    };
    Job { function: job.function.split_inclusive('\n').map(&mut vary).collect(), ..job }
}

#[test]
fn random_programs_agree() {
    let (shapes, mut rng) =
        (vec![Shape::Scalar, Shape::Scalar, Shape::vector(&[2])], Rng::with_seed(0));
    for (target, elems) in [
        (EMULATING, "i1 i4 i8 i16 i32"),
        (EMULATING, "i8 i16 i32 f16 bf16 f32"),
        (NATIVE, "i16 f16 f32"),
        (NATIVE, "i1 i4 i8 i16 i32 i64 f32 f64"),
        (EMULATING, "i1 f32"),
    ] {
        // An f64 has no exact remainder.
        let excluded = if elems.contains("f64") { vec!["remf"] } else { Vec::new() };
        let programs = Programs { shapes: shapes.clone(), excluded, ..Programs::new(elems) };
        let jobs: Vec<_> =
            programs.jobs(24, 64).into_iter().map(|job| varied(job, &mut rng)).collect();
        assert_agree(&[target], &jobs);
    }
}
