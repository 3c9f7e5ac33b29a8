//! The complex ops, against running MLIR's lowering of them.

use crate::case::{self, Case, Oracle};
use crate::execution::check_jobs;
use fastrand::Rng;
use plumb_ir::{Meaning, Rounding, Scalar, Shape, Type, Word};
use plumb_testkit::{Job, dialects, runner, values};

const PARTS: [&str; 3] = ["f16", "f32", "f64"];

fn complex(part: &str) -> Scalar {
    plumb_mlir::parse_declared_type(dialects(), &format!("complex<{part}>"))
        .expect("it is declared")
        .elem()
}

/// Each op but the constant, with no flag and with each that is `wanted`.
pub fn cases(wanted: impl Fn(&str) -> bool) -> Vec<Case> {
    let mut cases = Vec::new();
    for def in
        case::ops(&["complex"]).into_iter().filter(|def| !matches!(def.meaning, Meaning::Constant))
    {
        let before = cases.len();
        for part in PARTS {
            let float = Scalar::from_name(part).expect("a float");
            let elems = [complex(part), float, Scalar::int(2 * float.bits(0))];
            let elems = if def.name == "complex.powi" {
                [complex(part), float, Scalar::int(32)]
            } else {
                elems
            };
            for types in case::typings(def, &elems, &Shape::Scalar) {
                cases.extend(Case::each(def, &types, &case::modes(def, &wanted)));
            }
        }
        assert!(cases.len() > before, "no type here fits {}", def.name);
    }
    cases
}

fn part_of(ty: Type) -> Option<Scalar> {
    PARTS.into_iter().find(|part| ty.elem() == complex(part)).and_then(Scalar::from_name)
}

/// The integer with the bits of a complex number, or any other type itself.
fn as_passed(ty: Type) -> Type {
    part_of(ty).map_or(ty, |part| Type::scalar(Scalar::int(2 * part.bits(0))))
}

/// The case as a function that takes and gives complex numbers as integers, which memory turns into them.
fn job(case: &Case) -> Job {
    let through_memory = |name: &str, value: &str, from: Type, to: Type| {
        let spelled = |ty| {
            part_of(ty).map_or(format!("{ty}"), |part| format!("!llvm.struct<({part}, {part})>"))
        };
        let (stored, loaded) = (spelled(from), spelled(to));
        format!(
            "{name}_in = builtin.unrealized_conversion_cast {value} : {from} to {stored}
            llvm.store {name}_in, %slot : {stored}, !llvm.ptr
            {name}_out = llvm.load %slot : !llvm.ptr -> {loaded}
            {name} = builtin.unrealized_conversion_cast {name}_out : {loaded} to {to}\n"
        )
    };
    let (operands, result) = (case.operands(), case.results()[0]);
    let mut body = "%one = llvm.mlir.constant(1) : i64\n%slot = llvm.alloca %one x i128 : (i64) -> !llvm.ptr\n".to_owned();
    for (at, ty) in operands.iter().enumerate() {
        body += &through_memory(&format!("%z{at}"), &format!("%a{at}"), as_passed(*ty), *ty);
    }
    body += &case.function("f").lines().nth(1).expect("the op").replace("%a", "%z");
    body += &through_memory("%r", "%r0", result, as_passed(result));

    let mut rng = Rng::with_seed(case.def.key().0);
    let mut draw = |ty: &Type| match part_of(*ty) {
        Some(part) => values::mixed(part, &mut rng) | values::mixed(part, &mut rng) << part.bits(0),
        None => values::mixed(ty.elem(), &mut rng),
    };
    let mut rows: Vec<Vec<Word>> =
        (0..2000).map(|_| operands.iter().map(&mut draw).collect()).collect();
    rows[..200].iter_mut().for_each(|row| *row = vec![row[0]; row.len()]);
    let passed: Vec<Type> = operands.into_iter().map(as_passed).collect();
    Job { rows, ..Job::of(&body, &passed, &[as_passed(result)]) }
}

/// Whether the definition only says what the result is near.
fn is_estimated(case: &Case) -> bool {
    case.def.name != "complex.angle" && !Oracle::new(case, false).is_exact()
}

#[test]
fn complex_functions_are_near_their_estimates() {
    let mut cases = cases(|_| false);
    cases.retain(|case| is_estimated(case) && case.types[0].elem() != complex("f16"));
    let mut rng = Rng::with_seed(1);
    let kind_of = |case: &Case| part_of(case.types[0]).and_then(Scalar::float).expect("a float");
    let moderate = |case: &Case| {
        let kind = kind_of(case);
        let mut draw = |(at, ty): (usize, &Type)| {
            if part_of(*ty).is_none() {
                return Word::from(rng.i32(-3..=3).cast_unsigned());
            }
            let most = if at == 1 && case.def.name == "complex.pow" { 1.0 } else { 4.0 };
            let [re, im] = [(); 2].map(|()| {
                let size = 0.125 + rng.f64() * (most - 0.125);
                kind.round_f64(if rng.bool() { size } else { -size }, Rounding::NearestEven)
            });
            re | im << kind.bits()
        };
        let mut row = |_| case.operands().iter().enumerate().map(&mut draw).collect();
        Job { rows: (0..500).map(&mut row).collect(), ..job(case) }
    };
    let jobs = Vec::from_iter(cases.iter().map(moderate));
    let results = runner::run_after(&["--convert-complex-to-standard"], &jobs);
    for ((case, job), results) in cases.iter().zip(&jobs).zip(results) {
        let (kind, mut oracle) = (kind_of(case), Oracle::new(case, false));
        let parts = |word: Word| {
            [word, word >> kind.bits()].map(|it| kind.to_f64(it & plumb_ir::low_mask(kind.bits())))
        };
        let is_far = |(row, actual): &(&Vec<Word>, Vec<Word>)| {
            oracle.judge(row, actual).is_err_and(|defined| {
                let mut pairs = parts(defined[0]).into_iter().zip(parts(actual[0]));
                !pairs.all(|(ours, theirs)| (ours - theirs).abs() <= (ours.abs() + 1.0) / 4096.0)
            })
        };
        let far = Vec::from_iter(job.rows.iter().zip(results).filter(is_far));
        // Near its cuts nothing is claimed of `atan2`, and those rows cannot be told from here.
        let unclaimed = if case.def.name == "complex.atan2" { job.rows.len() / 4 } else { 0 };
        assert!(far.len() <= unclaimed, "{} rows: {}{:x?}", far.len(), case.function("f"), far[0]);
    }
}

#[test]
fn complex_ops_agree_on_corners_and_random_values() {
    let mut cases = cases(|flag| ["nnan", "ninf", "nsz"].contains(&flag));
    // MLIR 22 has no lowering of it.
    cases.retain(|case| case.def.name != "complex.bitcast" && !is_estimated(case));
    check_jobs(&["--convert-complex-to-standard"], &cases, |at| job(&cases[at]));
}
