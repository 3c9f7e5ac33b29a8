//! The complex ops, against running MLIR's lowering of them.

use crate::case::{self, Case};
use crate::execution::check_jobs;
use fastrand::Rng;
use plumb_ir::{Meaning, Scalar, Shape, Type, Word};
use plumb_testkit::{Job, dialects, values};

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

#[test]
fn complex_ops_agree_on_corners_and_random_values() {
    let mut cases = cases(|flag| ["nnan", "ninf", "nsz"].contains(&flag));
    // MLIR 22 has no lowering of it.
    cases.retain(|case| case.def.name != "complex.bitcast");
    check_jobs(&["--convert-complex-to-standard"], &cases, |at| job(&cases[at]));
}
