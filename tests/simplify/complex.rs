//! `--convert-complex-to-standard`, and the complex folds of `--canonicalize`

use crate::opt;
use plumb_ir::Shape;
use plumb_testkit::sketch::{Sketch, assert_computed, assert_rewritten};
use plumb_testkit::{Job, runner, source_of, tool, with_functions_of};

const PASS: &str = "--convert-complex-to-standard";

/// `ops` of the complex numbers `%x` and `%y`, whose type is `C`. They define a complex `%z`, or else `%r`.
fn on(ops: &str, elem: &str, result: Option<&str>) -> Sketch {
    let mut body =
        format!("%x = complex.create %a0, %a1 : C\n%y = complex.create %a2, %a3 : C\n{ops}");
    if result.is_none() {
        body += "\n%re = complex.re %z : C\n%im = complex.im %z : C\n%r:2 = builtin.unrealized_conversion_cast %re, %im : $0, $0 to $0, $0";
    }
    let results = result.map_or(format!("{elem} {elem}"), String::from);
    let mut sketch =
        Sketch::new(&body.replace(": C", ": complex<$0>"), &format!("{elem} ").repeat(4), &results);
    sketch.rows.truncate(3000);
    sketch
}

fn each_op(elem: &str) -> Vec<Sketch> {
    let giving_complex = ["add %x, %y", "sub %x, %y", "mul %x, %y", "neg %x", "conj %x"];
    let mut sketches =
        giving_complex.map(|op| on(&format!("%z = complex.{op} : C"), elem, None)).to_vec();
    for (op, result) in [
        ("eq %x, %y", "i1"),
        ("eq %x, %x", "i1"),
        ("neq %x, %y", "i1"),
        ("neq %y, %y", "i1"),
        ("angle %x", elem),
    ] {
        sketches.push(on(&format!("%r = complex.{op} : C"), elem, Some(result)));
    }
    sketches
}

#[test]
fn each_op_computes_what_its_source_does() {
    let sketches = ["f16", "f32", "f64"].map(each_op).concat();
    assert_rewritten(&sketches, &[PASS], &[Shape::Scalar], |source| {
        let lowered = opt(&[PASS], source);
        for rest in lowered.split("= complex.").skip(1) {
            assert!(["create ", "re ", "im "].iter().any(|op| rest.starts_with(op)), "{rest}");
        }
        lowered
    });
}

#[test]
fn folds_keep_the_results() {
    let with = |parts: [&str; 2], op: &str| {
        format!(
            "%c = complex.constant [{} : $0, {} : $0] : C\n%z = complex.{op} %x, %c : C",
            parts[0], parts[1]
        )
    };
    let constants = |op: &str| {
        format!(
            "%k = complex.constant [1.5 : $0, -0.0 : $0] : C\n{}",
            with(["0.1", "0.0"], op).replace("%x", "%k")
        )
    };
    let folded = [
        "%n = complex.neg %x : C\n%z = complex.neg %n : C".into(),
        "%n = complex.conj %x : C\n%z = complex.conj %n : C".into(),
        "%z = complex.neg %x : C".into(),
        with(["-0.0", "-0.0"], "add"),
        with(["0.0", "0.0"], "sub"),
        constants("add"),
        constants("sub"),
    ];
    // MLIR 22 folds each of these to `%x`.
    let kept = [
        with(["0.0", "0.0"], "add"),
        with(["1.0", "0.0"], "mul"),
        "%d = complex.sub %x, %y : C\n%z = complex.add %d, %y : C".into(),
    ];
    for (texts, is_folded) in [(&folded[..], true), (&kept[..], false)] {
        let sketches: Vec<_> = texts.iter().map(|ops| on(ops, "f32", None)).collect();
        let run = |jobs: &[Job]| {
            let simplified = with_functions_of(&opt(&["--canonicalize"], &source_of(jobs)), jobs);
            for job in &simplified {
                assert_eq!(job.function.contains("= complex."), !is_folded, "{}", job.function);
            }
            runner::run_after(&[PASS], &simplified)
        };
        assert_computed(&sketches, &[PASS], &[Shape::Scalar], run);
    }
}

#[test]
fn chains_of_bitcasts_fold_as_in_mlir_opt() {
    let source = "func.func @f(%z: complex<f32>, %i: i64, %d: f64) -> (complex<f32>, f64, complex<f32>, f64) {
      %0 = complex.bitcast %z : complex<f32> to i64
      %1 = complex.bitcast %0 : i64 to complex<f32>
      %2 = arith.bitcast %0 : i64 to f64
      %3 = arith.bitcast %d : f64 to i64
      %4 = complex.bitcast %3 : i64 to complex<f32>
      %5 = complex.bitcast %i : i64 to complex<f32>
      %6 = complex.bitcast %5 : complex<f32> to f64
      return %1, %2, %4, %6 : complex<f32>, f64, complex<f32>, f64
    }";
    let ours = tool::output_of("mlir-opt-22", &[], opt(&["--canonicalize"], source));
    assert_eq!(ours, tool::output_of("mlir-opt-22", &["--canonicalize"], source));
}

#[test]
fn what_has_no_rule_passes_through() {
    let source = "func.func @f(%z: complex<f32>, %w: complex<f128>, %n: complex<i32>, %t: tensor<2xcomplex<f32>>, %c: i1) {
      %0 = complex.div %z, %z : complex<f32>
      %1 = complex.constant [1 : i32, 0 : i32] : complex<i32>
      %2 = complex.bitcast %n : complex<i32> to i64
      %3 = complex.constant [0.1 : f128, 0.0 : f128] : complex<f128>
      %4 = complex.mul %w, %3 : complex<f128>
      %5 = arith.constant dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>
      %6 = arith.select %c, %t, %5 : tensor<2xcomplex<f32>>
      %7 = complex.constant [0x7FC00001 : f32, 1.0e-40 : f32] {note} : complex<f32>
      %8 = complex.constant [0.1, -1.0] : complex<f64>
      \"use\"(%0, %1, %2, %4, %6, %7, %8)
        : (complex<f32>, complex<i32>, i64, complex<f128>, tensor<2xcomplex<f32>>, complex<f32>, complex<f64>) -> ()
      return
    }";
    let print =
        |text: &str| tool::output_of("mlir-opt-22", &["--allow-unregistered-dialect"], text);
    for passes in [&[][..], &["--canonicalize"], &[PASS]] {
        assert_eq!(print(&opt(passes, source)), print(source), "{passes:?}");
    }
}
