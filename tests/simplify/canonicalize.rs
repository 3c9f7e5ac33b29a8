use crate::{PROGRAMS, assert_preserved, opt};
use plumb_ir::Shape;
use plumb_testkit::programs::Programs;
use plumb_testkit::{Job, functions, source_of, tool, values};

const PASS: &[&str] = &["--canonicalize"];

fn op_count(text: &str) -> usize {
    text.lines().filter(|line| line.trim_start().starts_with('%')).count()
}

/// Long programs over few types, in which many rules find a match.
fn mixed(length: usize) -> Programs {
    let shapes = vec![Shape::Scalar, Shape::Scalar, Shape::vector(&[4])];
    Programs { shapes, length, ..Programs::new("i1 i8 i32 f32") }
}

#[test]
fn random_programs_keep_their_results() {
    for programs in [mixed(30), Programs::new("i8"), Programs::new("i4 i16 i64 index f16 f64")] {
        let jobs = programs.jobs(PROGRAMS, 30);
        let simplified = assert_preserved(PASS, &jobs).concat();
        assert!(op_count(&simplified) < op_count(&source_of(&jobs)));
    }
}

/// A job whose arguments give way to the constants of its one row.
fn with_constants(job: &Job, row: usize) -> Job {
    let (header, body) = job.function.split_once('\n').unwrap();
    let constant =
        |(index, (ty, word))| format!("  %{index} = arith.constant {}\n", values::splat(ty, word));
    let arguments = job.arguments.iter().copied().zip(job.rows[row].iter().copied());
    let constants: String = arguments.enumerate().map(constant).collect();
    let function = format!("{}\n{constants}{body}", header.replace('%', "%unused"));
    Job { function, rows: vec![job.rows[row].clone()], ..job.clone() }
}

#[test]
fn every_op_folds_to_what_it_computes() {
    let programs = Programs::new("i1 i8 i64 f16 f32");
    let ops = programs.single_ops(&Shape::Scalar, 2).into_iter();
    let jobs: Vec<_> = ops.flat_map(|job| [0, 1].map(|row| with_constants(&job, row))).collect();
    for function in assert_preserved(PASS, &jobs) {
        assert_eq!(op_count(&function), function.matches("arith.constant").count(), "{function}");
    }
}

#[test]
fn no_more_ops_are_left_than_by_mlir_opt() {
    let jobs = mixed(100).jobs(PROGRAMS, 0);
    let ours = functions(&opt(PASS, &source_of(&jobs)));
    // MLIR 22 crashes on a few programs, so each has a run of its own.
    let counts = jobs.iter().zip(&ours).filter_map(|(job, ours)| {
        let run = tool::run("mlir-opt-22", &["--canonicalize", "--cse"], &job.function);
        let theirs = String::from_utf8(run.stdout).unwrap();
        run.status.success().then(|| (op_count(ours), op_count(&theirs)))
    });
    let (ours, theirs): (Vec<_>, Vec<_>) = counts.unzip();
    let [left, limit] = [&ours, &theirs].map(|counts| counts.iter().sum::<usize>());
    let longer = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours > theirs).count();
    println!("{} programs: {left} ops left, against {limit}; {longer} are longer", ours.len());
    assert!(2 * ours.len() > jobs.len() && left <= limit, "{left} ops are left, against {limit}");
}

#[test]
fn a_second_run_finds_nothing_more() {
    let once = opt(PASS, &source_of(&mixed(30).jobs(PROGRAMS, 0)));
    assert_eq!(op_count(&opt(PASS, &once)), op_count(&once));
}

#[test]
fn chains_of_casts_fold_at_every_width_as_in_mlir_opt() {
    let mut rng = fastrand::Rng::with_seed(14);
    let mut chain = |number: usize| {
        let mut widths = rng.choose_multiple(1..=128, 3);
        widths.sort_unstable();
        let [narrow, middle, wide] = widths[..] else { unreachable!() };
        let (inner, outer, [from, via, to]) = [
            ("extsi", "extsi", [narrow, middle, wide]),
            ("extui", "extui", [narrow, middle, wide]),
            ("extui", "extsi", [narrow, middle, wide]),
            ("trunci", "trunci", [wide, middle, narrow]),
            ("extsi", "trunci", [narrow, wide, middle]),
        ][number % 5];
        format!(
            "func.func @f{number}(%x: i{from}) -> i{to} {{
               %0 = arith.{inner} %x : i{from} to i{via}
               %1 = arith.{outer} %0 : i{via} to i{to}
               return %1 : i{to}
             }}\n"
        )
    };
    let source: String = (0..100).map(&mut chain).collect();
    let folded = opt(PASS, &source);
    assert_eq!(op_count(&folded), 100, "{folded}");
    // Both sides are printed by one tool, so that only the ops can differ.
    let [ours, theirs] = [(&[][..], &folded), (PASS, &source)]
        .map(|(flags, text)| tool::output_of("mlir-opt-22", flags, text));
    assert_eq!(ours, theirs);
}

#[test]
fn an_extended_op_becomes_a_plain_one_only_if_that_replaces_it() {
    for (op, types, plain) in [
        ("mului_extended", "i32", "arith.muli"),
        ("mulsi_extended", "i32", "arith.muli"),
        ("addui_extended", "i32, i1", "arith.addi"),
    ] {
        let second = types.rsplit(' ').next().unwrap();
        let simplified = |used: &str| {
            let function = format!(
                "func.func @f(%a: i32, %b: i32) {{
                   %low, %high = arith.{op} %a, %b : {types}
                   %dead = arith.xori %high, %high : {second}
                   \"test.use\"({used}) -> ()
                   return }}"
            );
            opt(PASS, &function)
        };
        let (one, both) =
            (simplified("%low) : (i32"), simplified(&format!("%low, %high) : (i32, {second}")));
        assert!(op_count(&one) == 1 && one.contains(plain), "{one}");
        assert!(op_count(&both) == 1 && both.contains(op), "{both}");
    }
}
