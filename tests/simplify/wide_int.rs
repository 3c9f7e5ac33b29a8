//! `--arith-emulate-wide-int`

use crate::opt;
use plumb_ir::{Dim, FloatKind, Scalar, Shape, Type, Word, low_mask};
use plumb_testkit::programs::Programs;
use plumb_testkit::sketch::{Sketch, assert_computed, shapes};
use plumb_testkit::{Job, lanes, runner, source_of, tool, with_functions_of};

const PASS: &str = "--arith-emulate-wide-int";

/// The type that holds `ty` where the widest integer has `half` bits.
fn held(ty: Type, half: u32) -> Type {
    if ty.elem() != Scalar::int(2 * half) {
        return ty;
    }
    let dims = if let Shape::Vector(dims) = ty.shape() { &dims[..] } else { &[] };
    Type::new(Shape::Vector([dims, &[Dim::Fixed(2)]].concat()), Scalar::int(half))
}

/// Runs the jobs as Plumb emulates them, which must leave no wide integer and no cast.
fn run_emulated(half: u32, jobs: &[Job]) -> Vec<Vec<Vec<Word>>> {
    let emulated = opt(&[&format!("{PASS}=widest-int-supported={half}")], &source_of(jobs));
    for text in [&format!("i{}", 2 * half), "unrealized"] {
        let mut ops = emulated.lines().map(|line| {
            line.split_once('(').filter(|_| line.contains('@')).map_or(line, |it| it.1)
        });
        assert_eq!(ops.find(|line| line.contains(text)), None);
    }
    let wide = Scalar::int(2 * half);
    let in_halves = |job: Job| {
        let elems = lanes(&job.arguments);
        let split = |(word, elem): (&Word, &Scalar)| {
            if *elem == wide { vec![*word & low_mask(half), *word >> half] } else { vec![*word] }
        };
        Job {
            rows: job
                .rows
                .iter()
                .map(|row| row.iter().zip(&elems).flat_map(split).collect())
                .collect(),
            arguments: job.arguments.iter().map(|ty| held(*ty, half)).collect(),
            results: job.results.iter().map(|ty| held(*ty, half)).collect(),
            ..job
        }
    };
    let converted: Vec<Job> =
        with_functions_of(&emulated, jobs).into_iter().map(in_halves).collect();
    let joined = |(job, rows): (&Job, Vec<Vec<Word>>)| {
        let elems = lanes(&job.results);
        let of_row = |row: Vec<Word>| {
            let mut words = row.into_iter();
            let mut next = || words.next().unwrap();
            elems
                .iter()
                .map(|elem| if *elem == wide { next() | next() << half } else { next() })
                .collect()
        };
        rows.into_iter().map(of_row).collect()
    };
    jobs.iter()
        .zip(runner::run_after(&["--convert-vector-to-llvm"], &converted))
        .map(joined)
        .collect()
}

fn integer_ops(half: u32) -> Vec<Sketch> {
    let wide = &format!("i{}", 2 * half);
    let binary = |op: &str, result: &str| {
        Sketch::new(&format!("%r = arith.{op} %a0, %a1 : $0"), &format!("{wide} {wide}"), result)
    };
    let cast = |op: &str, from: &str, to: &str| {
        Sketch::new(&format!("%r = arith.{op} %a0 : $0 to $r"), from, to)
    };
    let ops = "addi subi muli andi ori xori minsi maxsi minui maxui".split(' ');
    let mut sketches: Vec<Sketch> = ops.map(|op| binary(op, wide)).collect();
    for op in ["shli", "shrui", "shrsi"] {
        let mut shift = binary(op, wide);
        shift.rows.iter_mut().for_each(|row| row[1] %= Word::from(2 * half));
        sketches.push(shift);
    }
    for predicate in "eq ne slt sle sgt sge ult ule ugt uge".split(' ') {
        let mut comparison = binary(&format!("cmpi {predicate},"), "i1");
        // Only the low halves tell these apart.
        let close = |row: &Vec<Word>| vec![row[0], row[0] ^ (row[1] & low_mask(half))];
        comparison.rows.extend(comparison.rows.iter().map(close).collect::<Vec<_>>());
        sketches.push(comparison);
    }
    sketches.push(Sketch::new(
        "%r = arith.select %a0, %a1, %a2 : $0, $r",
        &format!("i1 {wide} {wide}"),
        wide,
    ));
    for narrow in ["i1", "i7", &format!("i{half}")] {
        sketches.extend([
            cast("extsi", narrow, wide),
            cast("extui", narrow, wide),
            cast("trunci", wide, narrow),
        ]);
    }
    for op in ["index_cast", "index_castui"] {
        sketches.extend([cast(op, wide, "index"), cast(op, "index", wide)]);
    }
    sketches
}

fn float_ops(half: u32, float: &str) -> Vec<Sketch> {
    let (bits, kind) = (2 * half, FloatKind::from_name(float).unwrap());
    let wide = &format!("i{bits}");
    let cast = |op: &str, from: &str, to: &str| {
        Sketch::new(&format!("%r = arith.{op} %a0 : $0 to $r"), from, to)
    };
    let mut sketches = vec![cast("uitofp", wide, float), cast("sitofp", wide, float)];
    // Ties, and their neighbours, which a second rounding would move.
    for top in kind.precision()..bits {
        let tie = Word::ONE << top | Word::ONE << (top - kind.precision());
        sketches
            .iter_mut()
            .for_each(|it| it.rows.extend([vec![tie - 1], vec![tie], vec![tie + 1]]));
    }
    let limit = 2f64.powi(bits as i32);
    for (op, range) in [("fptoui", 0.0..limit), ("fptosi", -limit / 2.0..limit / 2.0)] {
        let mut sketch = cast(op, float, wide);
        let powers = (0..bits as i32)
            .flat_map(|power| [1.0, -1.0, 1.7, -1.9].map(|factor| factor * 2f64.powi(power)));
        sketch.rows.extend(
            powers.map(|value| vec![kind.round_f64(value, plumb_ir::Rounding::NearestEven)]),
        );
        sketches.push(sketch.when(|row| range.contains(&kind.to_f64(row[0]).trunc())));
    }
    sketches
}

#[test]
fn each_op_computes_what_its_source_does_at_every_width() {
    for half in [8, 16, 32, 64] {
        let floats = ["f16", "f32", "f64"].map(|float| float_ops(half, float)).concat();
        let sketches = [integer_ops(half), floats].concat();
        assert_computed(&sketches, &[], &[Shape::Scalar], |jobs| run_emulated(half, jobs));
    }
}

#[test]
fn each_op_does_so_in_every_lane() {
    let sketches = [integer_ops(32), float_ops(32, "f32")].concat();
    assert_computed(&sketches, &[], &shapes()[1..], |jobs| run_emulated(32, jobs));
}

#[test]
fn random_programs_keep_their_results() {
    // The guard of a shift is a remainder.
    let excluded = "shli shrui shrsi divui divsi remui remsi ceildivui ceildivsi floordivsi \
        addui_extended mului_extended mulsi_extended bitcast";
    let programs = Programs {
        shapes: vec![Shape::Scalar, Shape::vector(&[3]), Shape::vector(&[2, 2])],
        excluded: excluded.split(' ').collect(),
        ..Programs::new("i8 i32 i64 index f32 f64")
    };
    let jobs = programs.jobs(crate::PROGRAMS, 30);
    for ((job, expected), actual) in
        jobs.iter().zip(runner::run(&jobs)).zip(run_emulated(32, &jobs))
    {
        job.assert_same_results(&expected, &actual);
    }
}

#[test]
fn calls_and_loops_carry_the_halves() {
    let source = "func.func private @step(i64) -> i64
        func.func @f(%a: i64, %n: index) -> i64 {
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %r = scf.for %i = %zero to %n step %one iter_args(%x = %a) -> i64 {
            %y = func.call @step(%x) : (i64) -> i64
            %z = arith.addi %y, %a : i64
            scf.yield %z : i64
          }
          return %r : i64
        }";
    let emulated = tool::output_of("mlir-opt-22", &[], opt(&[PASS], source));
    assert!(!emulated.contains("i64") && emulated.contains("@step(vector<2xi32>)"), "{emulated}");
}

#[test]
fn an_op_that_cannot_be_emulated_is_named() {
    for (op, rest) in
        [("divui", ", %a : i64"), ("bitcast", " : i64 to f64"), ("extsi", " : i64 to i128")]
    {
        let source = format!("func.func @f(%a: i64) {{\n  %r = arith.{op} %a{rest}\n  return\n}}");
        let run = tool::run(env!("CARGO_BIN_EXE_plumb"), &["opt", PASS], source);
        let errors = String::from_utf8_lossy(&run.stderr);
        let is_named =
            errors.contains(&format!("2:8: error: failed to legalize operation 'arith.{op}'"));
        assert!(run.status.code() == Some(1) && is_named, "{errors}");
    }
}
