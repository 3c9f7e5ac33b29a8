//! Floats on the Vulkan driver, where it is free to fold, fuse and approximate.

use crate::execution::{assert_agree, assert_gives, run};
use crate::*;
use fastrand::Rng;
use plumb_ir::{Rounding, Word};
use plumb_testkit::runner;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

fn word(elem: Scalar, value: f64) -> Word {
    elem.float().expect("a float").round_f64(value, Rounding::NearestEven)
}

/// `body` computes `%r` from `%a`, `%b` and `%c`, of the type `T`. Those in `constants` are constants, and each row
/// has the others, and then one operand that is not used.
fn job(elem: Scalar, body: &str, constants: &[Option<Word>], rows: Vec<Vec<Word>>) -> Job {
    let (ty, mut parameters, mut lines) = (Type::scalar(elem), Vec::new(), String::new());
    for (name, constant) in ["a", "b", "c"].iter().zip(constants) {
        match constant {
            Some(word) => {
                lines += &format!("%{name} = arith.constant {}\n", values::splat(ty, *word))
            }
            None => parameters.push(format!("%{name}: T")),
        }
    }
    parameters.push("%unused: T".to_owned());
    let function = format!(
        "func.func @f({}) -> T {{\n{lines}{body}\nreturn %r : T\n}}\n",
        parameters.join(", ")
    );
    Job {
        function: function.replace(" T", &format!(" {ty}")),
        arguments: vec![ty; parameters.len()],
        results: vec![ty],
        rows: rows.into_iter().map(|row| [row, vec![Word::ZERO]].concat()).collect(),
    }
}

/// `body` on `operands`, once for each choice of those that are constants.
fn with_each_constant(elem: Scalar, body: &str, operands: &[f64]) -> Vec<Job> {
    let words: Vec<Word> = operands.iter().map(|value| word(elem, *value)).collect();
    let choices =
        values::product(&Vec::from_iter(words.iter().map(|word| vec![None, Some(*word)])));
    let job = |constants: &Vec<Option<Word>>| {
        let loaded = words.iter().zip(constants).filter(|(_, constant)| constant.is_none());
        job(elem, body, constants, vec![loaded.map(|(word, _)| *word).collect()])
    };
    choices.iter().map(job).collect()
}

fn assert_table(options: &[&str], table: &[(&str, &str, &[f64], f64)]) {
    let (mut jobs, mut expected) = (Vec::new(), Vec::new());
    for (elem, body, operands, result) in table {
        jobs.extend(with_each_constant(scalar(elem), body, operands));
        expected.resize(jobs.len(), vec![vec![word(scalar(elem), *result)]]);
    }
    for target in [EMULATING, NATIVE] {
        assert_gives(target, options, &jobs, &expected);
    }
}

#[test]
fn what_the_driver_would_get_wrong_is_right() {
    let overflow = "%p = arith.mulf %a, %b fastmath<afn> : T\n%i = math.isinf %p : T\n%r = arith.uitofp %i : i1 to T";
    let table: &[(&str, &str, &[f64], f64)] = &[
        ("f32", "%r = math.powf %a, %b : T", &[1.0, INF], 1.0),
        ("f32", "%r = math.powf %a, %b : T", &[NAN, 2.0], NAN),
        ("f32", "%s = arith.addf %a, %b : T\n%r = arith.subf %s, %a : T", &[1e8, 1.0], 0.0),
        (
            "f32",
            "%p = arith.mulf %a, %b : T\n%r = arith.addf %p, %c : T",
            &[4097.0, 4097.0, -16785408.0],
            0.0,
        ),
        ("f32", "%r = arith.maximumf %a, %b : T", &[0.0, -0.0], 0.0),
        ("f32", "%r = arith.minimumf %a, %b : T", &[0.0, -0.0], -0.0),
        ("f32", "%r = math.round %a : T", &[0.49999997], 0.0),
        ("f32", "%r = math.round %a : T", &[-8388609.0], -8388609.0),
        ("f16", overflow, &[300.0, 600.0], 1.0),
    ];
    assert_table(&[], table);
    assert_table(APPROXIMATE, table);
}

#[test]
fn remainders_and_fused_products_are_right_where_they_are_allowed() {
    assert_table(
        APPROXIMATE,
        &[
            ("f32", "%r = arith.remf %a, %b : T", &[1e8, 7.0], 2.0),
            ("f32", "%r = arith.remf %a, %b : T", &[1.0, INF], 1.0),
            ("f32", "%r = math.fma %a, %b, %c : T", &[4097.0, 4097.0, -16785408.0], 1.0),
            ("f32", "%r = math.fma %a, %b, %c : T", &[-0.0, 3.0, 0.0], 0.0),
            ("f32", "%r = math.fma %a, %b, %c : T", &[INF, 0.0, 1.0], NAN),
            ("bf16", "%r = math.fma %a, %b, %c : T", &[-INF, 0.0, 0.0], NAN),
            ("f16", "%r = math.fma %a, %b, %c : T", &[65.0, 65.0, -4224.0], 1.0),
        ],
    );
}

#[test]
fn a_constant_operand_changes_no_result() {
    let binary =
        "arith.addf arith.subf arith.mulf arith.divf arith.minimumf arith.maximumf math.copysign";
    for (target, elem) in
        [(EMULATING, "f32"), (EMULATING, "bf16"), (NATIVE, "f16"), (NATIVE, "f64")]
    {
        let elem = scalar(elem);
        let rows = values::product(&[values::corners(elem)]);
        let mut jobs = Vec::new();
        for constant in [0.0, -0.0, 1.0, -1.0, INF, NAN].map(|value| Some(word(elem, value))) {
            for op in binary.split(' ') {
                let body = format!("%r = {op} %a, %b : T");
                jobs.extend(
                    [[constant, None], [None, constant]]
                        .map(|both| job(elem, &body, &both, rows.clone())),
                );
            }
            for other in [0.0, -0.0].map(|value| Some(word(elem, value))) {
                let body = "%t = arith.cmpf ogt, %c, %unused : T\n%r = arith.select %t, %a, %b : T";
                let orders = [[constant, other, None], [other, constant, None]];
                jobs.extend(orders.map(|all| job(elem, body, &all, rows.clone())));
            }
        }
        assert_agree(&[target], &jobs);
    }
}

#[test]
fn a_fused_product_is_rounded_once() {
    let mut rng = Rng::with_seed(0);
    for (target, elem) in [(EMULATING, "f16"), (NATIVE, "f16"), (EMULATING, "f32"), (NATIVE, "f64")]
    {
        let (elem, kind) = (scalar(elem), scalar(elem).float().unwrap());
        let mut number = |low| word(elem, (rng.f64() - 0.5) * 2f64.powi(rng.i32(low..8)));
        let mut rows =
            values::product(&vec![
                [0.0, -0.0, 1.5, -INF, INF, NAN].map(|x| word(elem, x)).to_vec();
                3
            ]);
        for _ in 0..1000 {
            let (a, b) = (number(-4), number(-4));
            let cancelling = word(elem, -kind.to_f64(a) * kind.to_f64(b));
            rows.extend([vec![a, b, cancelling], vec![a, b, number(-40)]]);
        }
        let jobs = [job(elem, "%r = math.fma %a, %b, %c : T", &[None; 3], rows)];
        let fused = |row: &Vec<Word>| {
            let [a, b, c] = [0, 1, 2].map(|at| kind.to_f64(row[at]));
            // An f64 holds the exact sum of f16s.
            let is_f32 = kind.bits() == 32;
            vec![word(
                elem,
                if is_f32 {
                    (a as f32).mul_add(b as f32, c as f32).into()
                } else {
                    a.mul_add(b, c)
                },
            )]
        };
        assert_gives(target, APPROXIMATE, &jobs, &[jobs[0].rows.iter().map(fused).collect()]);
    }
}

#[test]
fn a_remainder_is_exact_however_far_apart_the_exponents_are() {
    for elem in ["f16", "bf16", "f32"].map(scalar) {
        let mut rng = Rng::with_seed(0);
        let mut rows = values::corner_rows(&[Type::scalar(elem); 2], 0, &mut rng);
        let mut any = || Word::from(rng.u32(..) >> (32 - elem.bits(32)));
        rows.extend((0..20_000).map(|_| vec![any(), any()]));
        let jobs = [job(elem, "%r = arith.remf %a, %b : T", &[None; 2], rows)];
        assert_gives(EMULATING, APPROXIMATE, &jobs, &runner::run(&jobs));
    }
}

#[test]
fn a_truncation_rounds_once_and_as_it_is_told() {
    let modes = Rounding::ALL.map(|mode| (mode.name(), mode));
    for (from, to) in [("f64", "f32"), ("f64", "f16"), ("f64", "bf16"), ("f32", "f16")] {
        let (wide, narrow) = (scalar(from).float().unwrap(), scalar(to).float().unwrap());
        // Each corner of the narrow type, the tie above it, and the neighbours of both.
        let near = |corner: Word| {
            let [low, high] = [corner, corner ^ 1].map(|word| narrow.to_f64(word));
            [low, (low + high) / 2.0]
                .map(|x| word(scalar(from), x))
                .map(|x| [x, x + 1, x.max(Word::ONE) - 1])
        };
        let words = values::corners(scalar(to)).into_iter().flat_map(near).flatten();
        let rows = values::product(&[words.chain(values::corners(scalar(from))).collect()]);
        let (mut jobs, mut expected) = (Vec::new(), Vec::new());
        for (name, mode) in modes.into_iter().chain([("", Rounding::NearestEven)]) {
            jobs.push(Job {
                function: format!(
                    "func.func @f(%a: {from}) -> {to} {{\n%r = arith.truncf %a {name} : {from} to {to}\nreturn %r : {to}\n}}\n"
                ),
                arguments: vec![Type::scalar(scalar(from))],
                results: vec![Type::scalar(scalar(to))],
                rows: rows.clone(),
            });
            expected.push(
                rows.iter().map(|row| vec![narrow.round_f64(wide.to_f64(row[0]), mode)]).collect(),
            );
        }
        assert_gives(NATIVE, &[], &jobs, &expected);
    }
}

type Function = fn(f64, f64) -> f64;

const FUNCTIONS: &[(&str, Function)] = &[
    ("sin %a", |a, _| a.sin()),
    ("cos %a", |a, _| a.cos()),
    ("tan %a", |a, _| a.tan()),
    ("asin %a", |a, _| a.asin()),
    ("acos %a", |a, _| a.acos()),
    ("atan %a", |a, _| a.atan()),
    ("sinh %a", |a, _| a.sinh()),
    ("cosh %a", |a, _| a.cosh()),
    ("tanh %a", |a, _| a.tanh()),
    ("asinh %a", |a, _| a.asinh()),
    ("acosh %a", |a, _| a.acosh()),
    ("atanh %a", |a, _| a.atanh()),
    ("exp %a", |a, _| a.exp()),
    ("exp2 %a", |a, _| a.exp2()),
    ("log2 %a", |a, _| a.log2()),
    ("log10 %a", |a, _| a.log10()),
    ("sqrt %a", |a, _| a.sqrt()),
    ("log %a", |a, _| a.ln()),
    ("log1p %a", |a, _| a.ln_1p()),
    ("expm1 %a", |a, _| a.exp_m1()),
    ("rsqrt %a", |a, _| a.sqrt().recip()),
    ("powf %a, %b", f64::powf),
];

#[test]
fn inexact_functions_have_the_special_values_of_c() {
    let operands = [0.0, 0.5, 1.0, 2.0, 2.5, 3.0, INF, NAN].into_iter().flat_map(|x| [x, -x]);
    let pairs = values::product(&vec![Vec::from_iter(operands); 2]);
    let is_special = |x: f64| x == 0.0 || !x.is_finite();
    let targets = [(EMULATING, "f32"), (EMULATING, "bf16"), (NATIVE, "f16")];
    for (host, (target, elem)) in itertools::iproduct!(HOSTS, targets) {
        let (elem, held) = (scalar(elem), target.container(scalar(elem)).float().unwrap());
        let rows: Vec<Vec<Word>> =
            pairs.iter().map(|pair| pair.iter().map(|x| word(elem, *x)).collect()).collect();
        let job = |(op, _): &(&str, _)| {
            job(elem, &format!("%r = math.{op} : T"), &[None; 2], rows.clone())
        };
        let results = run(*host, target, APPROXIMATE, &Vec::from_iter(FUNCTIONS.iter().map(job)));
        for ((op, function), (_, results)) in FUNCTIONS.iter().zip(results) {
            for (pair, result) in pairs.iter().zip(results) {
                let exact = elem.float().unwrap().to_f64(word(elem, function(pair[0], pair[1])));
                let found = held.to_f64(result[0]);
                let is_right = if is_special(exact) || is_special(pair[0]) {
                    exact.to_bits() == found.to_bits() || exact.is_nan() && found.is_nan()
                } else {
                    let bound = if elem.bits(32) == 32 { 1.0 / 2048.0 } else { 1.0 / 64.0 };
                    (exact - found).abs() <= bound * exact.abs().max(1.0)
                };
                assert!(
                    is_right,
                    "{host:?}: {op} on the {elem} {pair:?} gives {found:?}, not {exact:?}"
                );
            }
        }
    }
}
