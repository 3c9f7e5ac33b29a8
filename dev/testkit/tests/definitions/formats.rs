//! The floats of up to 8 bits, against MLIR's `APFloat`: its constant folder, and how it reads literals.

use crate::case::{self, Case, Oracle};
use crate::execution::check_jobs;
use fastrand::Rng;
use itertools::Itertools;
use plumb_ir::{FloatKind, Rounding, Scalar, Shape, Type, Word, low_mask};
use plumb_testkit::{Job, tool, values};

/// The scale is tested with the ops that MLIR cannot lower.
fn formats() -> impl Iterator<Item = FloatKind> {
    FloatKind::ALL.iter().copied().filter(|kind| kind.bits() <= 8 && !kind.is_scale())
}

fn case_of(name: &str, types: &[Scalar]) -> Case {
    let def = case::ops(&["arith", "math"]).into_iter().find(|def| def.name == name);
    let types = Vec::from_iter(types.iter().copied().map(Type::scalar));
    Case::each(def.expect("it is defined"), &types, &[0]).remove(0)
}

/// The lanes that `body` folds to, which defines `%r` as `count` integers of `width` bits.
fn folded(body: &str, count: usize, width: u32) -> Vec<Word> {
    let ty = format!("vector<{count}xi{width}>");
    let source = format!("func.func @f() -> {ty} {{\n{body}\nreturn %r : {ty}\n}}");
    let flags = ["--canonicalize", "--mlir-print-elementsattrs-with-hex-if-larger=-1"];
    let text = tool::output_of("mlir-opt-22", &flags, source);
    assert_eq!(text.matches(" = ").count(), 1, "it is not folded:\n{text:.2000}");
    let lanes = text.split_once("dense<").and_then(|it| it.1.split_once('>'));
    let lanes = lanes.expect("a dense constant").0.trim_matches(['[', ']']);
    let number = |lane: &str| match lane.parse::<bool>() {
        Ok(truth) => i64::from(truth),
        Err(_) => lane.parse().expect("an integer"),
    };
    let words = lanes.split(", ").map(|lane| Word::from(number(lane) as u64) & low_mask(width));
    words.cycle().take(count).collect()
}

/// What is wrong with the definition of `name` on these rows, by what MLIR folds it to.
fn fault(name: &str, operand: FloatKind, result: FloatKind, rows: &[Vec<Word>]) -> Option<String> {
    let (count, arity) = (rows.len(), rows[0].len());
    let vector = |kind: FloatKind| format!("vector<{count}x{}>", kind.name());
    let (from, to, mut body) = (vector(operand), vector(result), String::new());
    for at in 0..arity {
        let lanes = rows.iter().map(|row| format!("0x{:X}", row[at])).join(", ");
        body += &format!("%a{at} = arith.constant dense<[{lanes}]> : {from}\n");
    }
    let names = (0..arity).map(|at| format!("%a{at}")).join(", ");
    body += &format!(
        "%x = \"{name}\"({names}) : ({}) -> {to}\n%r = arith.bitcast %x : {to} to vector<{count}xi{}>",
        vec![&from[..]; arity].join(", "),
        result.bits()
    );
    let types = [vec![Scalar::Float(operand); arity], vec![Scalar::Float(result)]].concat();
    let mut oracle = Oracle::new(&case_of(name, &types), false);
    rows.iter().zip(folded(&body, count, result.bits())).find_map(|(row, actual)| {
        let defined = oracle.judge(row, &[actual]).err()?;
        Some(format!("{name} of {operand:?} {row:x?} is defined as {defined:x?}, not {actual:x}"))
    })
}

#[test]
fn every_code_has_the_value_and_class_that_mlir_gives_it() {
    for kind in formats() {
        let (name, codes) = (kind.name(), values::all(Scalar::Float(kind)));
        let test = |code| {
            format!(
                "%a{code} = arith.constant 0x{code:X} : {name}
                %n{code} = arith.cmpf uno, %a{code}, %a{code} : {name}\n"
            )
        };
        let (count, names) = (codes.len(), codes.iter().map(|code| format!("%n{code}")).join(", "));
        let body = codes.iter().map(test).join("")
            + &format!("%r = vector.from_elements {names} : vector<{count}xi1>");
        let is_nan = |code: &Word| kind.to_f64(*code).is_nan();
        let classes = Vec::from_iter(codes.iter().map(|code| Word::from(is_nan(code))));
        assert_eq!(folded(&body, count, 1), classes, "{name}");

        // MLIR 22 does not widen every NaN.
        let numbers = Vec::from_iter(codes.iter().filter(|it| !is_nan(it)).map(|it| vec![*it]));
        assert_eq!(fault("arith.extf", kind, FloatKind::F32, &numbers), None);
        for op in ["arith.negf", "math.absf"] {
            assert_eq!(fault(op, kind, kind, &values::product(&[&codes].map(Vec::clone))), None);
        }
    }
}

/// MLIR folds only a truncation that is exact, but it rounds a literal.
#[test]
fn every_finite_half_rounds_as_a_literal_does() {
    let of_half = |half: FloatKind| (0..=u16::MAX).map(move |code| half.to_f64(code.into()));
    let halves = [FloatKind::F16, FloatKind::BF16].into_iter().flat_map(of_half);
    let halves = Vec::from_iter(halves.filter(|value| value.is_finite()));
    let (count, literals) = (halves.len(), halves.iter().map(|it| format!("{it:.17e}")).join(", "));
    for kind in formats() {
        let (ty, width) = (format!("vector<{count}x{}>", kind.name()), kind.bits());
        let body = format!(
            "%a = arith.constant dense<[{literals}]> : {ty}
            %r = arith.bitcast %a : {ty} to vector<{count}xi{width}>"
        );
        for (value, actual) in halves.iter().zip(folded(&body, count, width)) {
            let actual = if kind.to_f64(actual).is_nan() { kind.nan() } else { actual };
            assert_eq!(kind.round_f64(*value, Rounding::NearestEven), actual, "{value} {kind:?}");
        }
    }
}

#[test]
fn arithmetic_agrees_with_the_folder() {
    let mut rng = Rng::with_seed(1);
    for kind in formats() {
        let rows = values::corner_rows(&[Type::scalar(Scalar::Float(kind)); 2], 1000, &mut rng);
        let rounding = ["arith.addf", "arith.subf", "arith.mulf", "arith.divf"];
        let exact = ["arith.minimumf", "arith.maximumf", "math.copysign"];
        for op in exact.iter().chain(rounding.iter().filter(|_| kind.has_nan())) {
            assert_eq!(fault(op, kind, kind, &rows), None);
        }
    }
}

#[test]
fn scaling_agrees_with_running_its_expansion() {
    let [half, scale, single] = values::scalars("f16 f8E8M0FNU f32")[..] else { unreachable!() };
    let cases = [
        case_of("arith.scaling_extf", &[half, scale, single]),
        case_of("arith.scaling_truncf", &[single, scale, half]),
    ];
    check_jobs(&["--arith-expand=include-f8e8m0=true"], &cases, |at| {
        let (case, byte) = (&cases[at], Type::new(Shape::Scalar, Scalar::int(8)));
        let op = case.function("f").lines().nth(1).expect("the op").replace("%a1", "%scale");
        let body = format!("%scale = arith.bitcast %a1 : i8 to f8E8M0FNU\n{op}");
        // The expansion makes 0 of the least scale.
        let scales = values::all(scale).split_off(1);
        let rows = values::product(&[values::corners(case.types[0].elem()), scales]);
        Job { rows, ..Job::of(&body.replace("%r0", "%r"), &[case.types[0], byte], &case.results()) }
    });
}
