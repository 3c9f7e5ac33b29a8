//! A few ops that work lane by lane, to be run in any shape before and after a pass.

use crate::job::{Job, as_lanes, lanes, source_of, with_functions_of};
use crate::{runner, values};
use fastrand::Rng;
use plumb_ir::{FloatKind, Scalar, Shape, Type, Word};

/// A multiple of the lanes of every shape that is tested.
const LANES: usize = 24;

/// A function without its shape.
#[derive(Clone)]
pub struct Sketch {
    /// Its arguments are `%a0` and so on, of types `$0` and so on. Its results are `%r`, the first of type `$r`.
    pub body: String,
    /// What it should compute, if MLIR cannot run `body`.
    pub reference: Option<String>,
    pub arguments: Vec<Scalar>,
    pub results: Vec<Scalar>,
    pub rows: Vec<Vec<Word>>,
    /// How many steps a result may be from the reference, if both are finite. Signs must always agree.
    pub ulps: u32,
}

impl Sketch {
    /// `body` between the types named, such as `"f32 i32"`, on corners and seeded random values.
    pub fn new(body: &str, arguments: &str, results: &str) -> Sketch {
        let (arguments, results) = (values::scalars(arguments), values::scalars(results));
        let types: Vec<Type> = arguments.iter().copied().map(Type::scalar).collect();
        let rows = values::corner_rows(&types, 1000, &mut Rng::with_seed(0));
        Sketch { body: body.into(), reference: None, arguments, results, rows, ulps: 0 }
    }

    pub fn within(self, ulps: u32) -> Sketch {
        Sketch { ulps, ..self }
    }

    pub fn like(self, reference: &str) -> Sketch {
        Sketch { reference: Some(reference.into()), ..self }
    }

    /// Keeps the rows for which `wanted` is true.
    pub fn when(mut self, wanted: impl Fn(&[Word]) -> bool) -> Sketch {
        self.rows.retain(|row| wanted(row));
        assert!(!self.rows.is_empty(), "no input is left for {}", self.body);
        self
    }

    /// The function in `shape`. Its lanes take the rows in turn.
    pub fn job(&self, shape: &Shape) -> Job {
        self.job_of(&self.body, shape)
    }

    fn job_of(&self, body: &str, shape: &Shape) -> Job {
        let shaped = |elems: &[Scalar]| -> Vec<Type> {
            elems.iter().map(|elem| Type::new(shape.clone(), *elem)).collect()
        };
        let (arguments, results) = (shaped(&self.arguments), shaped(&self.results));
        let with_type =
            |body: String, (at, ty): (usize, &Type)| body.replace(&format!("${at}"), ty.text());
        let body =
            arguments.iter().enumerate().fold(body.replace("$r", results[0].text()), with_type);
        let rows = self.rows.iter().cycle().take(self.rows.len().next_multiple_of(LANES));
        let rows = as_lanes(&rows.cloned().collect::<Vec<_>>(), shape);
        Job { rows, ..Job::of(&body, &arguments, &results) }
    }
}

/// Runs each sketch on scalars as MLIR lowers it after `passes`, and expects the same of what `rewrite` makes of it
/// in each of `shapes`.
pub fn assert_rewritten(
    sketches: &[Sketch],
    passes: &[&str],
    shapes: &[Shape],
    rewrite: impl Fn(&str) -> String,
) {
    let run = |jobs: &[Job]| runner::run(&with_functions_of(&rewrite(&source_of(jobs)), jobs));
    assert_computed(sketches, passes, shapes, run);
}

/// The same, where `run` gives the results of the jobs.
pub fn assert_computed(
    sketches: &[Sketch],
    passes: &[&str],
    shapes: &[Shape],
    run: impl Fn(&[Job]) -> Vec<Vec<Vec<Word>>>,
) {
    let reference =
        |it: &Sketch| it.job_of(it.reference.as_ref().unwrap_or(&it.body), &Shape::Scalar);
    let expected = runner::run_after(passes, &sketches.iter().map(reference).collect::<Vec<_>>());
    for shape in shapes {
        let jobs: Vec<Job> = sketches.iter().map(|sketch| sketch.job(shape)).collect();
        let mut faults = Vec::new();
        for (at, mut actual) in run(&jobs).into_iter().enumerate() {
            let (expected, elems) = (as_lanes(&expected[at], shape), lanes(&jobs[at].results));
            for (expected, actual) in expected.iter().zip(&mut actual) {
                for ((elem, expected), actual) in elems.iter().zip(expected).zip(actual) {
                    if elem
                        .float()
                        .is_some_and(|kind| is_near(kind, *expected, *actual, sketches[at].ulps))
                    {
                        *actual = *expected;
                    }
                }
            }
            faults.extend(jobs[at].first_difference(&expected, &actual));
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

fn is_near(kind: FloatKind, expected: Word, actual: Word, ulps: u32) -> bool {
    [expected, actual].iter().all(|word| kind.to_f64(*word).is_finite())
        && expected >> (kind.bits() - 1) == actual >> (kind.bits() - 1)
        && expected.abs_diff(actual) <= Word::from(ulps)
}

/// A scalar, and vectors of ranks 0, 1 and 3.
pub fn shapes() -> [Shape; 4] {
    [Shape::Scalar, Shape::vector(&[]), Shape::vector(&[3]), Shape::vector(&[2, 1, 2])]
}
