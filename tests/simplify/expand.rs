use crate::{PROGRAMS, assert_preserved, opt};
use plumb_ir::{Scalar, Shape, Type, Word};
use plumb_testkit::programs::Programs;
use plumb_testkit::{Job, values};

const PASS: &[&str] = &["--arith-expand"];
const DIVISIONS: [&str; 3] = ["ceildivui", "ceildivsi", "floordivsi"];
const INTEGER_PICKS: [&str; 4] = ["minsi", "maxsi", "minui", "maxui"];
const FLOAT_PICKS: [&str; 4] = ["minimumf", "maximumf", "minnumf", "maxnumf"];

fn assert_expanded(jobs: &[Job]) {
    for function in assert_preserved(PASS, jobs) {
        for op in DIVISIONS.iter().chain(&INTEGER_PICKS).chain(&FLOAT_PICKS) {
            assert!(!function.contains(&format!("arith.{op} ")), "{op} is left in\n{function}");
        }
    }
}

/// `op` on each pair of `words` that `admits`.
fn job(op: &str, elem: Scalar, words: &[Word], admits: impl Fn(Word, Word) -> bool) -> Job {
    let ty = Type::scalar(elem);
    let function = format!(
        "func.func @{op}(%a: {ty}, %b: {ty}) -> {ty} {{\n  %r = arith.{op} %a, %b : {ty}\n  return %r : {ty}\n}}\n"
    );
    let mut rows = values::product(&[words.to_vec(), words.to_vec()]);
    rows.retain(|row| admits(row[0], row[1]));
    Job { function, arguments: vec![ty; 2], results: vec![ty], rows }
}

#[test]
fn integer_ops_keep_their_results_on_all_of_i8_and_on_corners() {
    let mut jobs = Vec::new();
    for bits in [1, 8, 13, 32, 64] {
        let elem = Scalar::int(bits);
        let words = if bits <= 8 { values::all(elem) } else { values::corners(elem) };
        let overflowing = (Word::ONE << (bits - 1), plumb_ir::low_mask(bits));
        for op in DIVISIONS {
            let is_defined = |a, b| b != Word::ZERO && (op == "ceildivui" || (a, b) != overflowing);
            jobs.push(job(op, elem, &words, is_defined));
        }
        jobs.extend(INTEGER_PICKS.map(|op| job(op, elem, &words, |_, _| true)));
    }
    assert_expanded(&jobs);
}

#[test]
fn float_ops_keep_their_results_on_zeros_and_nan() {
    let mut jobs = Vec::new();
    for kind in plumb_ir::COMMON_FLOATS {
        let elem = Scalar::Float(kind);
        let are_opposite_zeros = |a, b| a != b && kind.to_f64(a) == kind.to_f64(b);
        for op in FLOAT_PICKS {
            let has_one_answer = |a, b| !(op.ends_with("numf") && are_opposite_zeros(a, b));
            jobs.push(job(op, elem, &values::corners(elem), has_one_answer));
        }
    }
    assert_expanded(&jobs);
}

#[test]
fn random_programs_keep_their_results() {
    let shapes = vec![Shape::Scalar, Shape::vector(&[3])];
    assert_expanded(
        &Programs { shapes, ..Programs::new("i8 i32 index f32 f64") }.jobs(PROGRAMS, 30),
    );
}

#[test]
fn a_dynamic_tensor_needs_no_constant() {
    let ty = "tensor<?xf32>";
    let source = format!(
        "func.func @f(%a: {ty}, %b: {ty}) -> {ty} {{\n  %r = arith.maximumf %a, %b : {ty}\n  return %r : {ty}\n}}\n"
    );
    let expanded = plumb_testkit::tool::output_of("mlir-opt-22", &[], opt(PASS, &source));
    assert!(!expanded.contains("maximumf"), "{expanded}");
}
