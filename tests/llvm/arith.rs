//! `--convert-arith-to-llvm`

use crate::{assert_none, lower};
use plumb_ir::{FloatKind, Rounding, Scalar, Shape, Type, Word, low_mask};
use plumb_testkit::programs::Programs;
use plumb_testkit::{Job, as_lanes, runner, source_of, tool, with_functions_of};

const PASS: &str = "--convert-arith-to-llvm";

/// A multiple of the lanes of every shape here.
const ROWS: usize = 120;

fn shapes() -> [Shape; 3] {
    [Shape::vector(&[]), Shape::vector(&[3]), Shape::vector(&[2, 2, 2])]
}

/// Runs the jobs as Plumb lowers them.
fn run_lowered(jobs: &[Job]) -> Vec<Vec<Vec<Word>>> {
    let lowered = lower(&[PASS], &source_of(jobs));
    assert_none("arith.", &lowered);
    runner::run(&with_functions_of(&lowered, jobs))
}

/// Compares Plumb's lowering of `jobs(shape)` with MLIR's own of the scalar ones, lane by lane.
fn check(shapes: &[Shape], jobs: impl Fn(&Shape) -> Vec<Job>) {
    let scalar = jobs(&Shape::Scalar);
    let expected = runner::run(&scalar);
    for shape in shapes {
        let with_rows =
            |(job, scalar): (Job, &Job)| Job { rows: as_lanes(&scalar.rows, shape), ..job };
        let shaped: Vec<Job> = jobs(shape).into_iter().zip(&scalar).map(with_rows).collect();
        for ((job, expected), actual) in shaped.iter().zip(&expected).zip(run_lowered(&shaped)) {
            job.assert_same_results(&as_lanes(expected, shape), &actual);
        }
        println!("{} functions of {ROWS} lanes in {shape:?}", shaped.len());
    }
}

#[test]
fn each_op_computes_what_its_source_does() {
    let programs = Programs::new("i1 i8 i13 i16 i32 i64 index f16 bf16 f32 f64");
    check(&[Shape::Scalar], |shape| programs.single_ops(shape, ROWS));
}

#[test]
fn each_op_does_so_on_wide_integers() {
    // MLIR 22 gets `floordivsi` wrong above 64 bits.
    let programs = Programs { excluded: vec!["floordivsi"], ..Programs::new("i80 i128 index") };
    check(&[Shape::Scalar], |shape| programs.single_ops(shape, ROWS));

    let wide = Type::scalar(Scalar::int(128));
    let job = Job::of("%r = arith.floordivsi %a0, %a1 : i128", &[wide; 2], &[wide]);
    let rows = vec![vec![Word::ONE, low_mask(128) - 1]];
    assert_eq!(run_lowered(&[Job { rows, ..job }]), [[[low_mask(128)]]]);
}

#[test]
fn each_op_does_so_in_every_lane() {
    let programs = Programs::new("i8 i32 index f32");
    check(&shapes(), |shape| programs.single_ops(shape, ROWS));
}

#[test]
fn random_programs_compute_what_their_sources_do() {
    let check_in = |shapes: &[Shape], elems: &str| {
        check(shapes, |shape| {
            Programs { shapes: vec![shape.clone()], ..Programs::new(elems) }.jobs(60, ROWS)
        })
    };
    let [one_lane, vector, grid] = shapes();
    check_in(&[Shape::Scalar, vector, grid], "i1 i8 i13 i32 i64 index f16 f32 f64");
    // LLVM 22's x86 back end zero-extends a `<1 x i13>` constant for signed ops, such as `smin` and `srem`.
    check_in(&[one_lane], "i1 i8 i16 i32 i64 index f16 f32 f64");
}

fn float(kind: FloatKind) -> Type {
    Type::scalar(Scalar::Float(kind))
}

/// MLIR's own lowering ignores the mode, so software floats are the reference.
#[test]
fn conversions_round_in_the_mode_that_they_name() {
    use FloatKind::{BF16, F16, F32, F64};
    let (mut jobs, mut expected) = (Vec::new(), Vec::new());
    for (op, from, to) in [
        ("truncf", F64, F32),
        ("truncf", F64, F16),
        ("truncf", F32, F16),
        ("truncf", F32, BF16),
        ("convertf", F16, BF16),
        ("convertf", BF16, F16),
    ] {
        for rounding in Rounding::ALL {
            let op = format!(
                "%r = arith.{op} %a0 {} : {} to {}",
                rounding.name(),
                from.name(),
                to.name()
            );
            let mut job = Job::of(&op, &[float(from)], &[float(to)]);
            let ties = [1.0, -1.0].map(|sign| sign * (1.0 + 0.5f64.powi(to.precision() as i32)));
            job.rows.extend(ties.map(|tie| vec![from.round_f64(tie, Rounding::NearestEven)]));
            let round = |row: &Vec<Word>| vec![to.round_f64(from.to_f64(row[0]), rounding)];
            expected.push(job.rows.iter().map(round).collect::<Vec<_>>());
            jobs.push(job);
        }
    }
    for ((job, expected), actual) in jobs.iter().zip(expected).zip(run_lowered(&jobs)) {
        job.assert_same_results(&expected, &actual);
    }
}

#[test]
fn ops_that_mlir_22_cannot_lower_compute_what_they_document() {
    let (single, index, bit) =
        (float(FloatKind::F32), Type::scalar(Scalar::Index), Type::scalar(Scalar::BOOL));
    type Reference = fn(u64, u64) -> Vec<u64>;
    let cases: [(Job, Reference); 3] = [
        (Job::of("%r = arith.flush_denormals %a0 : f32", &[single; 2], &[single]), |a, _| {
            vec![if f32::from_bits(a as u32).is_subnormal() { a & 1 << 31 } else { a }]
        }),
        (
            Job::of("%r:2 = arith.subui_extended %a0, %a1 : index, i1", &[index; 2], &[index, bit]),
            |a, b| vec![a.wrapping_sub(b), (a < b).into()],
        ),
        (
            Job::of("%r:2 = arith.addui_extended %a0, %a1 : index, i1", &[index; 2], &[index, bit]),
            |a, b| vec![a.wrapping_add(b), a.checked_add(b).is_none().into()],
        ),
    ];
    let (jobs, references): (Vec<Job>, Vec<Reference>) = cases.into_iter().unzip();
    for ((job, reference), actual) in jobs.iter().zip(references).zip(run_lowered(&jobs)) {
        let of_row = |row: &Vec<Word>| {
            reference(row[0].as_u64(), row[1].as_u64()).into_iter().map(Word::from).collect()
        };
        job.assert_same_results(&job.rows.iter().map(of_row).collect::<Vec<_>>(), &actual);
    }
}

/// x86 code ignores one even in LLVM's own `minnum`, so the judge is the folder, which must hold on any target.
#[test]
fn a_signaling_nan_loses_to_a_number() {
    for op in ["minnumf %two, %nan", "minnumf %nan, %two", "maxnumf %two, %nan"] {
        let source = format!(
            "llvm.func @f() -> f32 {{
              %nan = arith.constant 0x7F900000 : f32
              %two = arith.constant 2.0 : f32
              %r = arith.{op} : f32
              llvm.return %r : f32
            }}"
        );
        let lowered = lower(&[PASS], &source);
        let translated = tool::output_of("mlir-translate-22", &["--mlir-to-llvmir"], lowered);
        let folded = tool::output_of("opt-22", &["-S", "-passes=instsimplify"], translated);
        assert!(folded.contains("ret float 2.0"), "{op}:\n{folded}");
    }
}

#[test]
fn scalable_vectors_are_lowered() {
    let programs = Programs::new("i8 i32 index f32 f64");
    let fixed = source_of(&programs.single_ops(&Shape::vector(&[77]), ROWS));
    for scalable in ["vector<[4]x", "vector<2x[4]x"] {
        assert_none("arith.", &lower(&[PASS], &fixed.replace("vector<77x", scalable)));
    }
}

#[test]
fn types_that_cannot_be_computed_with_are_lowered_too() {
    let source = "func.func @f(%i: i1000, %x: f128, %y: f80, %c: i1, %e: f8E5M2) {
      %0 = arith.constant -1 : i1000
      %1 = arith.muli %i, %0 : i1000
      %2 = arith.ori %i, %1 : i1000
      %3 = arith.cmpi slt, %i, %2 : i1000
      %4 = arith.select %3, %i, %1 : i1000
      %5 = arith.trunci %4 : i1000 to i300
      %6 = arith.sitofp %5 : i300 to f128
      %7 = arith.addf %x, %6 : f128
      %8 = arith.constant 1.5 : f128
      %9 = arith.cmpf true, %7, %8 : f128
      %10 = arith.truncf %7 : f128 to f80
      %11 = arith.maximumf %y, %10 : f80
      %12 = arith.fptoui %11 : f80 to i77
      %13 = arith.constant 2.0 : f8E5M2
      %14 = arith.select %c, %e, %13 : f8E5M2
      %15 = arith.bitcast %14 : f8E5M2 to i8
      %16 = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xindex>
      return
    }";
    assert_none("arith.", &lower(&[PASS], source));
}

#[test]
fn flags_are_kept() {
    let source = "func.func @f(%a: i32, %x: f32) -> (i8, i64, i1) {
      %0 = arith.addi %a, %a overflow<nsw> : i32
      %1 = arith.shrui %0, %a exact : i32
      %2 = arith.trunci %1 overflow<nuw> : i32 to i8
      %3 = arith.extui %a nneg : i32 to i64
      %4 = arith.mulf %x, %x fastmath<nnan,contract> : f32
      %5 = arith.cmpf olt, %4, %x fastmath<fast> : f32
      return %2, %3, %5 : i8, i64, i1
    }";
    let lowered = lower(&[PASS], source);
    for (op, flag) in [
        ("llvm.add", "overflow<nsw>"),
        ("llvm.lshr", "exact"),
        ("llvm.trunc", "overflow<nuw>"),
        ("llvm.zext", "nneg"),
        ("llvm.fmul", "#llvm.fastmath<nnan, contract>"),
        ("llvm.fcmp \"olt\"", "#llvm.fastmath<fast>"),
    ] {
        assert!(
            lowered.lines().any(|line| line.contains(op) && line.contains(flag)),
            "{op}:\n{lowered}"
        );
    }
}

#[test]
fn an_option_sets_the_width_of_index() {
    let source = "func.func @f(%a: i64) -> index {
      %0 = arith.index_cast %a : i64 to index
      return %0 : index
    }";
    assert_none("llvm.", &lower(&[PASS], source));
    assert!(
        lower(&[&format!("{PASS}=index-bitwidth=32")], source)
            .contains("llvm.trunc %a : i64 to i32")
    );
}

#[test]
fn what_llvm_cannot_express_is_left_alone() {
    let source = "func.func @f(%t: tensor<4xi32>, %e: f8E5M2) -> (tensor<4xi32>, f8E5M2) {
      %0 = arith.addi %t, %t : tensor<4xi32>
      %1 = arith.addf %e, %e : f8E5M2
      return %0, %1 : tensor<4xi32>, f8E5M2
    }";
    assert_eq!(lower(&[PASS], source), lower(&[], source));
}
