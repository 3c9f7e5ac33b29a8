//! Where lane moves put each lane, against `mlir-runner-22`.

use crate::case::{self, Case, Oracle};
use plumb_ir::{Meaning, Scalar, Shape, Type, Word};
use plumb_testkit::{Job, dialects, lanes, runner, values};

const DIALECTS: &[&str] = &["llvm", "vector"];

/// A use of a move: the op, the sizes of its operands and result, and its position. Sizes that start with
/// 0 are a scalar. Two sizes are an array of vectors in the llvm dialect.
type Use = (&'static str, &'static [&'static [u64]], &'static [i64]);

const USES: &[Use] = &[
    ("vector.extract", &[&[2, 3], &[3]], &[1]),
    ("vector.extract", &[&[2, 3], &[0]], &[1, 2]),
    ("vector.extract", &[&[], &[0]], &[]),
    ("vector.insert", &[&[3], &[2, 3], &[2, 3]], &[1]),
    ("vector.insert", &[&[0], &[2, 3], &[2, 3]], &[0, 2]),
    ("vector.broadcast", &[&[0], &[2, 3]], &[]),
    ("vector.broadcast", &[&[2, 1], &[2, 2, 3]], &[]),
    ("vector.from_elements", &[&[0], &[0], &[0], &[3]], &[]),
    ("vector.shuffle", &[&[2], &[3], &[4]], &[4, -1, 1, 2]),
    ("vector.shuffle", &[&[2, 2], &[1, 2], &[2, 2]], &[2, 0]),
    ("vector.shape_cast", &[&[2, 3], &[3, 2]], &[]),
    ("llvm.extractelement", &[&[3], &[0], &[0]], &[2]),
    ("llvm.insertelement", &[&[3], &[0], &[0], &[3]], &[1]),
    ("llvm.shufflevector", &[&[2], &[2], &[3]], &[3, -1, 0]),
    ("llvm.extractvalue", &[&[2, 3], &[3]], &[1]),
    ("llvm.insertvalue", &[&[2, 3], &[3], &[2, 3]], &[1]),
];

fn type_of(dialect: &str, sizes: &[u64]) -> Type {
    let shape = match (dialect, sizes) {
        (_, [0]) => Shape::Scalar,
        ("llvm", [rows, row]) => Shape::LlvmArray(*rows, Box::new(Shape::vector(&[*row]))),
        _ => Shape::vector(sizes),
    };
    Type::new(shape, Scalar::int(32))
}

pub fn cases() -> Vec<Case> {
    let case = |&(name, sizes, position): &Use| {
        let def = dialects().find_op(name).expect("the op is defined");
        let types = sizes.iter().map(|sizes| type_of(def.dialect(), sizes)).collect();
        Case { def, types, modes: 0, attrs: Vec::new(), position: position.to_vec() }
    };
    USES.iter().map(case).collect()
}

#[test]
fn every_move_puts_its_lanes_where_mlir_does() {
    let cases = cases();
    for def in case::ops(DIALECTS).into_iter().filter(|def| matches!(def.meaning, Meaning::Move(_)))
    {
        assert!(USES.iter().any(|(name, ..)| *name == def.name), "{} has no use here", def.name);
    }
    assert_lanes_move_as_defined(&cases, |jobs| {
        runner::run_after(&["--convert-vector-to-llvm"], jobs)
    });
}

/// Each reduction of three lanes, in each kind.
pub fn reductions() -> Vec<Case> {
    let types = [type_of("vector", &[3]), type_of("vector", &[0])];
    let defs =
        case::ops(DIALECTS).into_iter().filter(|def| matches!(def.meaning, Meaning::Reduce(_)));
    defs.flat_map(|def| Case::each(def, &types, &case::modes(def, |_| false))).collect()
}

#[test]
fn every_reduction_combines_its_lanes_as_mlir_does() {
    let (cases, mut rng) = (reductions(), fastrand::Rng::with_seed(0));
    let job = |case: &Case| case.job(values::rows(&case.operands(), 300, &mut rng));
    let jobs: Vec<Job> = cases.iter().map(job).collect();
    assert!(!jobs.is_empty());
    let results = runner::run_after(&["--convert-vector-to-llvm"], &jobs);
    for ((case, job), actual) in cases.iter().zip(&jobs).zip(results) {
        let Meaning::Reduce(step) = &case.def.meaning else { unreachable!() };
        let step = Case { def: step, types: vec![case.types[1]; 3], ..case.clone() };
        let mut oracle = Oracle::new(&step, false);
        let mut combine = |a, b| {
            oracle.judge(&[a, b], &[Word::ZERO]).map_or_else(|value| value[0], |()| Word::ZERO)
        };
        let reduced = |row: &Vec<Word>| Vec::from_iter(row.iter().copied().reduce(&mut combine));
        job.assert_same_results(&job.rows.iter().map(reduced).collect::<Vec<_>>(), &actual);
    }
}

pub fn assert_lanes_move_as_defined(cases: &[Case], run: fn(&[Job]) -> Vec<Vec<Vec<Word>>>) {
    let label = |operand: usize, lane: usize| Word::from((100 * (operand + 1) + lane) as u32);
    let jobs = cases.iter().map(|case| {
        let labels = |(operand, ty)| (0..lanes(&[ty]).len()).map(move |lane| label(operand, lane));
        let mut row: Vec<Word> = case.operands().into_iter().enumerate().flat_map(labels).collect();
        if let (None, [lane], Some(last)) = (&case.def.position, &case.position[..], row.last_mut())
        {
            *last = Word::from(*lane as u32);
        }
        case.job(vec![row])
    });
    let results = run(&jobs.collect::<Vec<_>>());
    for (case, results) in cases.iter().zip(results) {
        let Meaning::Move(kind) = case.def.meaning else { panic!("{} is no move", case.def.name) };
        plumb_semantics::verify_op(dialects(), case.def, &case.position, &case.types).unwrap();
        let sources = plumb_semantics::lane_sources(kind, &case.position, &case.types).unwrap();
        assert_eq!(sources.len(), results[0].len());
        for (source, actual) in sources.into_iter().zip(&results[0]) {
            let expected = source.map_or(*actual, |(operand, lane)| label(operand, lane));
            assert_eq!(*actual, expected, "{}", case.function("f"));
        }
    }
}
