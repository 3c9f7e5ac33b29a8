//! `--canonicalize` on random programs that move lanes.

use crate::opt;
use fastrand::Rng;
use itertools::Itertools;
use plumb_ir::{Scalar, Shape, Type};
use plumb_testkit::{Job, runner, source_of, tool, values, with_functions_of};

/// The dimensions of a value. A scalar has none.
type Dims = Vec<u64>;

const SHAPES: &[&[u64]] = &[&[], &[1], &[2], &[4], &[6], &[1, 4], &[2, 2], &[3, 2], &[2, 3, 2]];

fn ty(dims: &[u64]) -> Type {
    let shape = if dims.is_empty() { Shape::Scalar } else { Shape::vector(dims) };
    Type::new(shape, Scalar::int(8))
}

/// One move of `values`, the later ones first, as text with the dimensions of its result.
fn random_move(values: &[Dims], rng: &mut Rng) -> Option<(String, Dims)> {
    let pick = |rng: &mut Rng, fits: &dyn Fn(&Dims) -> bool| {
        let fitting = Vec::from_iter(values.iter().positions(fits));
        rng.choice(&fitting[fitting.len().saturating_sub(4)..]).map(|at| (*at, &values[*at]))
    };
    let (at, dims) = pick(rng, &|dims| !dims.is_empty())?;
    let (depth, whole) = (rng.usize(1..=dims.len()), ty(dims));
    let position = dims[..depth].iter().map(|size| rng.u64(..*size)).join(", ");
    let (part, shape) = (dims[depth..].to_vec(), rng.choice(&SHAPES[1..])?.to_vec());
    Some(match rng.u8(..9) {
        0..=2 => (format!("vector.extract %{at}[{position}] : {} from {whole}", ty(&part)), part),
        3 | 4 => {
            let new = pick(rng, &|it| *it == part)?.0;
            let types = format!("{} into {whole}", ty(&part));
            (format!("vector.insert %{new}, %{at}[{position}] : {types}"), dims.clone())
        }
        5 => {
            let stretches = |it: &Dims| {
                let mut sizes = it.iter().rev().zip(shape.iter().rev());
                it.len() <= shape.len() && sizes.all(|(from, to)| from == to || *from == 1)
            };
            let (source, from) = pick(rng, &stretches)?;
            (format!("vector.broadcast %{source} : {} to {}", ty(from), ty(&shape)), shape)
        }
        6 => {
            let (other, more) = pick(rng, &|it| it.get(1..) == dims.get(1..))?;
            let rows = rng.u64(1..=4);
            let mask = (0..rows).map(|_| rng.u64(..dims[0] + more[0])).join(", ");
            let text = format!("vector.shuffle %{at}, %{other} [{mask}] : {whole}, {}", ty(more));
            (text, [&[rows], &dims[1..]].concat())
        }
        7 if dims.len() == 1 => {
            let kind = rng.choice(["add", "and", "xor", "maxsi", "minui"])?;
            (format!("vector.reduction <{kind}>, %{at} : {whole} into i8"), Vec::new())
        }
        _ if dims.len() > 1 => {
            let flat = vec![dims.iter().product()];
            (format!("vector.shape_cast %{at} : {whole} to {}", ty(&flat)), flat)
        }
        _ => {
            let parts: Option<Vec<_>> = (0..dims[0]).map(|_| pick(rng, &Vec::is_empty)).collect();
            let parts = parts?.iter().map(|(at, _)| format!("%{at}")).join(", ");
            (format!("vector.from_elements {parts} : {whole}"), dims.clone())
        }
    })
}

fn random_job(seed: u64) -> Job {
    let rng = &mut Rng::with_seed(seed);
    let mut values = vec![vec![], vec![4], rng.choice(&SHAPES[1..]).unwrap().to_vec()];
    let arguments = Vec::from_iter(values.iter().map(|dims| ty(dims)));
    let mut body = String::new();
    while values.len() < 20 {
        let Some((text, dims)) = random_move(&values, rng) else { continue };
        body += &format!("  %{} = {text}\n", values.len());
        values.push(dims);
    }
    let results = Vec::from_iter(values[12..].iter().map(|dims| ty(dims)));
    let parameters = arguments.iter().enumerate().map(|(at, ty)| format!("%{at}: {ty}")).join(", ");
    let (returned, types) =
        ((12..20).map(|at| format!("%{at}")).join(", "), results.iter().join(", "));
    let function = format!(
        "func.func @f({parameters}) -> ({types}) {{\n{body}  return {returned} : {types}\n}}\n"
    );
    Job { function, rows: values::rows(&arguments, 4, rng), arguments, results }
}

#[test]
fn moves_keep_their_results_and_become_fewer() {
    let jobs = Vec::from_iter((0..100).map(random_job));
    let versions = ["--cse", "--canonicalize"].map(|pass| opt(&[pass], &source_of(&jobs)));
    // The runner's own pipeline does not unroll moves of rank 2.
    let results = |text: &str| {
        let lowered = tool::output_of("mlir-opt-22", &["--convert-vector-to-llvm"], text);
        runner::run(&with_functions_of(&lowered, &jobs))
    };
    for ((job, expected), actual) in
        jobs.iter().zip(results(&source_of(&jobs))).zip(results(&versions[1]))
    {
        job.assert_same_results(&expected, &actual);
    }
    let [before, after] = versions.map(|text| text.matches("= vector.").count());
    assert!(after * 5 < before * 4, "{before} became {after}");
}
