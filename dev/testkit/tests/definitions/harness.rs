//! The runner and the program generator themselves.

use plumb_ir::{Scalar, Shape, Type, Word};
use plumb_testkit::programs::Programs;
use plumb_testkit::{Job, runner};

#[test]
fn lanes_go_in_and_come_back_in_order() {
    let (grid, byte) =
        (Type::new(Shape::vector(&[2, 2]), Scalar::int(13)), Type::scalar(Scalar::int(8)));
    let function = format!(
        "func.func @f(%a: {grid}, %b: i8) -> (i8, {grid}) {{
          %twice = arith.addi %a, %a : {grid}
          return %b, %twice : i8, {grid}
        }}"
    );
    let row = |lanes: [u32; 5]| lanes.map(Word::from).to_vec();
    let rows = vec![row([1, 2, 3, 0x1001, 255]), row([0, 0, 5, 0, 7])];
    let job = Job { function, arguments: vec![grid, byte], results: vec![byte, grid], rows };
    assert_eq!(runner::run(&[job]), [[row([255, 2, 4, 6, 2]), row([7, 0, 0, 10, 0])]]);
}

/// Poison, or any other freedom, would let scalar and vector code disagree.
#[test]
fn a_random_program_gives_one_answer() {
    let mut programs = Programs::new("i1 i8 i13 i32 i64 index f16 f32 f64");
    let scalar: Vec<Job> = (0..30).map(|seed| programs.job(seed, 40)).collect();
    programs.shapes = vec![Shape::vector(&[2])];
    let twice = |row: &Vec<Word>| row.iter().flat_map(|word| [*word; 2]).collect::<Vec<_>>();
    let paired = (0..).zip(&scalar).map(|(seed, job)| Job {
        rows: job.rows.iter().map(twice).collect(),
        ..programs.job(seed, 0)
    });
    let paired: Vec<Job> = paired.collect();
    for ((job, expected), actual) in
        paired.iter().zip(runner::run(&scalar)).zip(runner::run(&paired))
    {
        job.assert_same_results(&expected.iter().map(twice).collect::<Vec<_>>(), &actual);
    }
}
