//! `--math-expand-ops`

use crate::opt;
use plumb_ir::{FloatKind, Rounding, Shape, Word};
use plumb_testkit::sketch::{Sketch, assert_rewritten, shapes};
use plumb_testkit::{runner, with_functions_of};

const PASS: &str = "--math-expand-ops";
const APPROXIMATE: &str = "--allow-approximate";
const LIBM: &[&str] = &["--convert-math-to-libm"];
const FLOATS: [&str; 4] = ["f16", "bf16", "f32", "f64"];

/// How far the C library's own results may be from the truth.
const LIBM_ULPS: u32 = 2;

fn kind(elem: &str) -> FloatKind {
    FloatKind::from_name(elem).unwrap()
}

fn word(elem: &str, value: f64) -> Word {
    kind(elem).round_f64(value, Rounding::NearestEven)
}

fn on(op: &str, arity: usize, elem: &str) -> Sketch {
    let operands = ["%a0", "%a1", "%a2"][..arity].join(", ");
    Sketch::new(&format!("%r = math.{op} {operands} : $0"), &format!("{elem} ").repeat(arity), elem)
}

/// Every value of a 16-bit float, and for the others those near the overflows of `exp`, `exp2` and `cosh` too.
fn unary(op: &str, elem: &str) -> Sketch {
    let mut sketch = on(op, 1, elem);
    if kind(elem).bits() == 16 {
        sketch.rows = (0..=u16::MAX).map(|bits| vec![bits.into()]).collect();
    }
    let edges = [1e-10, 88.5, 89.4, 127.9, 140.5, 709.9, 710.4, 1023.9, 1060.5, 1e19, 1e160];
    sketch.rows.extend(edges.iter().flat_map(|x| [vec![word(elem, *x)], vec![word(elem, -x)]]));
    sketch
}

/// Checks the sketches of each float type on scalars, and those of `f32` in every shape.
fn check(flags: &[&str], sketches: impl Fn(&str) -> Vec<Sketch>) {
    let expand = |source: &str| expanded(flags, source);
    assert_rewritten(&FLOATS.map(&sketches).concat(), LIBM, &[Shape::Scalar], expand);
    assert_rewritten(&sketches("f32"), LIBM, &shapes()[1..], expand);
}

fn expanded(flags: &[&str], source: &str) -> String {
    let output = opt(&[&[PASS], flags].concat(), source);
    for rest in output.split("= math.").skip(1) {
        let op = rest.split(' ').next().unwrap();
        assert!(
            ["absf", "copysign", "sqrt", "exp", "log", "sin", "cos"].contains(&op),
            "{op} is left"
        );
    }
    output
}

#[test]
fn roundings_are_exact() {
    check(&[], |elem| ["ceil", "round", "roundeven"].map(|op| unary(op, elem)).into());
}

#[test]
fn clampf_and_rsqrt_compute_what_they_document() {
    check(&[], |elem| {
        let clamp = Sketch::new(
            "%r = math.clampf %a0 to [%a1, %a2] : $0",
            &format!("{elem} ").repeat(3),
            elem,
        )
        .like("%m = arith.minimumf %a0, %a2 : $0\n%r = arith.maximumf %m, %a1 : $0")
        .when(|row| kind(elem).to_f64(row[1]) <= kind(elem).to_f64(row[2]));
        let quotient = "%one = arith.constant 1.0 : $0\n%s = math.sqrt %a0 : $0\n%r = arith.divf %one, %s : $0";
        vec![clamp, on("rsqrt", 1, elem).like(quotient)]
    });
}

#[test]
fn leading_zeros_are_counted_at_any_width() {
    let sketches =
        ["i1", "i2", "i8", "i13", "i32", "i64", "i50", "i128"].map(|elem| on("ctlz", 1, elem));
    assert_rewritten(&sketches, &[], &[Shape::Scalar], |source| expanded(&[], source));
    assert_rewritten(&[on("ctlz", 1, "i32")], &[], &shapes(), |source| expanded(&[], source));
}

#[test]
fn functions_are_close_and_keep_their_special_values() {
    let ops = ["tan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "exp2"];
    check(&[APPROXIMATE], |elem| {
        let ulps = if kind(elem).bits() == 16 { 1 } else { 5 + LIBM_ULPS };
        ops.map(|op| unary(op, elem).within(ulps)).into()
    });
}

#[test]
fn exp2_of_an_integer_is_exact() {
    check(&[APPROXIMATE], |elem| {
        let rows = (-1074..1100).map(|n| vec![word(elem, n.into())]).collect();
        vec![Sketch { rows, ..on("exp2", 1, elem) }]
    });
}

#[test]
fn powers_are_close_and_keep_their_special_values() {
    check(&[APPROXIMATE], |elem| {
        let (value, limit) =
            (|word| kind(elem).to_f64(word), f64::from(kind(elem).max_exponent() + 1));
        let just_overflows = |x: f64, y: f64| (0.0..0.002).contains(&(y * x.abs().log2() - limit));
        let ulps = match elem {
            "f32" => 256,
            "f64" => 2048,
            _ => 1,
        };
        let by_float = on("powf", 2, elem).when(|row| {
            let (x, y) = (value(row[0]), value(row[1]));
            x.abs().powf(y) <= value(kind(elem).infinity().unwrap() - 1) || !just_overflows(x, y)
        });
        let as_float = "%y = arith.sitofp %a1 : $1 to $0\n%r = math.powf %a0, %y : $0";
        let by_integer =
            Sketch::new("%r = math.fpowi %a0, %a1 : $0, $1", &format!("{elem} i8"), elem)
                .like(as_float)
                .when(|row| !just_overflows(value(row[0]), plumb_ir::signed(row[1], 8).as_f64()));
        vec![by_float.within(ulps), by_integer.within(ulps)]
    });
}

#[test]
fn short_constant_powers_need_no_logarithm() {
    let power = |op: &str, exponent: String, ty: &str, elem: &str, y: f64| {
        let types = if op == "fpowi" { format!("{elem}, {ty}") } else { elem.into() };
        let body =
            format!("%y = arith.constant {exponent} : {ty}\n%r = math.{op} %a0, %y : {types}");
        let like = format!("%y = arith.constant {y:?} : $0\n%r = math.powf %a0, %y : $0");
        Sketch::new(&body, elem, elem).like(&like).within((2.0 * y.abs()) as u32 + 1)
    };
    let mut sketches = Vec::new();
    for elem in ["f32", "f64"] {
        let floats = [0.0, 0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 3.0];
        sketches.extend(floats.map(|y: f64| power("powf", format!("{y:?}"), elem, elem, y)));
        sketches
            .extend((-8..=8).map(|n: i32| power("fpowi", n.to_string(), "i64", elem, n.into())));
    }
    assert_rewritten(&sketches, LIBM, &[Shape::Scalar], |source| {
        let output = expanded(&[APPROXIMATE], source);
        assert!(!output.contains("math.log"), "{output}");
        output
    });
}

#[test]
fn fma_is_close_unless_an_f64_sum_cancels() {
    check(&[APPROXIMATE], |elem| {
        let cancels = |row: &[Word]| {
            let [a, b, c] = [0, 1, 2].map(|at| kind(elem).to_f64(row[at]));
            elem == "f64" && a.mul_add(b, c).abs() < c.abs() / 2.0
        };
        let in_f64 = "%x = arith.extf %a0 : $0 to f64\n%y = arith.extf %a1 : $0 to f64\n%z = arith.extf %a2 : $0 to f64
            %w = math.fma %x, %y, %z : f64\n%r = arith.truncf %w : f64 to $0";
        let sketch = on("fma", 3, elem).when(|row| !cancels(row)).within(2);
        vec![if elem.ends_with("16") { sketch.like(in_f64) } else { sketch }]
    });
}

#[test]
fn it_is_right_where_mlir_22_is_not() {
    for (op, operands, right, theirs) in [
        ("ceil", &[-0.0][..], -0.0, 0.0),
        ("round", &[0.49999997], 0.0, 1.0),
        ("tanh", &[-0.0], -0.0, 0.0),
        ("ceil", &[1e30], 1e30, 2f64.powi(63)),
        ("sinh", &[1e-10], 1e-10, 0.0),
        ("asinh", &[-f64::INFINITY], -f64::INFINITY, f64::NAN),
        ("powf", &[-1.0, 5.0], -1.0, f64::NAN),
        ("fma", &[4097.0, 4097.0, -16785408.0], 1.0, 0.0),
    ] {
        let rows = vec![operands.iter().map(|value| word("f32", *value)).collect()];
        let jobs =
            [plumb_testkit::Job { rows, ..on(op, operands.len(), "f32").job(&Shape::Scalar) }];
        let ours = with_functions_of(&expanded(&[APPROXIMATE], &jobs[0].function), &jobs);
        jobs[0].assert_same_results(&[vec![word("f32", right)]], &runner::run(&ours)[0]);
        jobs[0].assert_same_results(
            &[vec![word("f32", theirs)]],
            &runner::run_after(&[PASS], &jobs)[0],
        );
    }
}

#[test]
fn an_approximation_needs_leave() {
    let tanh = |flags: &str| {
        Sketch::new(&format!("%r = math.tanh %a0 {flags} : $0"), "f32", "f32").job(&Shape::Scalar)
    };
    assert!(opt(&[PASS], &tanh("").function).contains("math.tanh"));
    expanded(&[], &tanh("fastmath<afn>").function);
}

#[test]
fn an_option_picks_the_ops() {
    let body = "%c = math.ceil %a0 : $0\n%s = math.sinh %c : $0\n%r = math.round %s : $0";
    let source = Sketch::new(body, "f32", "f32").job(&Shape::Scalar).function;
    for (option, left) in [
        ("ops=ceil,sinh", [false, false, true]),
        ("ops=round", [true, true, false]),
        ("ops=", [false; 3]),
    ] {
        let output = opt(&[&format!("{PASS}={option}"), APPROXIMATE], &source);
        assert_eq!(
            ["math.ceil", "math.sinh", "math.round"].map(|op| output.contains(op)),
            left,
            "{option}"
        );
    }
}
