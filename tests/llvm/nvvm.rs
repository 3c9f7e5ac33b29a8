//! `--convert-math-to-nvvm`

use crate::{assert_none, lower};
use plumb_ir::{FloatKind, Scalar, Shape, Type};
use plumb_testkit::{Job, functions, nvptx, runner, values};

const PASS: &str = "--convert-math-to-nvvm";

const UNARY: &str = "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 \
    floor log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh";
const BINARY: &str = "math.atan2 math.copysign math.powf arith.remf arith.maxnumf arith.minnumf";
const FAST: &str = "sin cos tan exp log log2 log10 pow";

/// A function for each op of the table, on `elem` in `shape`, which is such as `"2x"` or empty.
fn table(shape: &str, elem: &str, flags: &str) -> String {
    let shaped = |elem: &str| {
        if shape.is_empty() { elem.to_owned() } else { format!("vector<{shape}{elem}>") }
    };
    let (ty, bool, short) = (shaped(elem), shaped("i1"), shaped("i16"));
    let mut ops = vec![
        (format!("%r = math.fma %a, %b, %a {flags} : {ty}"), &ty),
        (format!("%r = math.fpowi %a, %n {flags} : {ty}, {short}"), &ty),
        (format!("%s, %r = math.sincos %a {flags} : {ty}"), &ty),
    ];
    ops.extend(
        UNARY.split_whitespace().map(|name| (format!("%r = math.{name} %a {flags} : {ty}"), &ty)),
    );
    ops.extend(
        BINARY.split_whitespace().map(|name| (format!("%r = {name} %a, %b {flags} : {ty}"), &ty)),
    );
    ops.extend(
        ["isnan", "isinf", "isfinite"].map(|name| (format!("%r = math.{name} %a : {ty}"), &bool)),
    );
    let function = |(at, (op, result)): (usize, &(String, &String))| {
        format!(
            "func.func @f{at}_{shape}{elem}_{}(%a: {ty}, %b: {ty}, %n: {short}) -> {result} {{\n  \
             {op}\n  return %r : {result}\n}}\n",
            flags.len()
        )
    };
    ops.iter().enumerate().map(function).collect()
}

#[test]
fn the_whole_table_links_with_libdevice_and_assembles() {
    let mut source = String::from(
        "func.func @absi(%a: i32) -> i32 {\n  %r = math.absi %a : i32\n  return %r : i32\n}\n",
    );
    for elem in ["f16", "bf16", "f32", "f64"] {
        source += &table("", elem, "");
        source += &table("", elem, "fastmath<afn>");
    }
    source += &table("2x2x", "f32", "");
    source += &table("2x", "f16", "");
    let lowered = lower(&[PASS], &source);
    assert_none("= math.", &lowered);
    assert_none("= arith.", &lowered);
    let ptx = nvptx::assemble(&lowered);
    for function in functions(&source) {
        let name = function.split(['@', '(']).nth(1).unwrap();
        assert!(ptx.contains(&format!(" {name}(")), "{name} was not compiled");
    }
}

#[test]
fn exact_ops_compile_to_exact_instructions() {
    let exact = ["absf", "ceil", "copysign", "floor", "fma", "round", "roundeven", "sqrt"];
    let is_exact =
        |function: &String| exact.iter().any(|name| function.contains(&format!("math.{name} ")));
    let tables = ["f16", "bf16", "f32", "f64"].map(|elem| table("", elem, "")).concat();
    let lowered =
        lower(&[PASS], &String::from_iter(functions(&tables).into_iter().filter(is_exact)));
    assert_none("__nv_fabs", &lowered);
    let ptx = nvptx::assemble(&lowered);
    assert!(ptx.contains("sqrt.rn.f32"), "{ptx}");
    assert_none(".approx", &ptx);
    assert_none(".ftz", &ptx);
}

#[test]
fn only_afn_or_the_option_brings_in_the_fast_functions() {
    assert_none(
        "__nv_fast",
        &lower(&[PASS], &table("", "f32", "fastmath<nnan,ninf,nsz,arcp,contract,reassoc>")),
    );
    assert_none("__nv_fast", &lower(&[PASS], &table("", "f64", "fastmath<afn>")));
    for lowered in [
        lower(&[PASS], &table("", "f32", "fastmath<afn>")),
        lower(&[PASS], &table("", "f16", "fastmath<afn>")),
        lower(&[PASS, "--allow-approximate"], &table("", "f32", "")),
    ] {
        for name in FAST.split_whitespace() {
            assert!(
                lowered.contains(&format!("llvm.call @__nv_fast_{name}f(")),
                "{name}:\n{lowered}"
            );
            assert_none(&format!("@__nv_{name}f("), &lowered);
        }
    }
}

#[test]
fn a_scalable_vector_is_left_alone_where_it_needs_calls() {
    let mut functions = functions(&table("[4]x", "f32", "").replace("_[4]x", "_"));
    functions.retain(|text| !text.contains("math.absf") && !text.contains("math.sqrt"));
    let source = functions.concat();
    assert_eq!(lower(&[PASS], &source), lower(&[], &source));
}

/// libdevice runs only on a GPU, so C's function of the same name stands in for it.
#[test]
fn each_lane_gets_its_own_call() {
    for sizes in [&[][..], &[3], &[2, 3]] {
        let ty = Type::new(Shape::vector(sizes), Scalar::Float(FloatKind::F16));
        let function = format!(
            "func.func @f(%a: {ty}, %b: {ty}) -> {ty} {{\n  %r = arith.remf %a, %b : {ty}\n  return %r : {ty}\n}}\n"
        );
        let lowered = lower(&[PASS], &function);
        assert_eq!(
            lowered.matches("llvm.call @__nv_fmodf").count() as u64,
            ty.shape().lanes().unwrap()
        );
        let declarations: Vec<&str> =
            lowered.lines().filter(|line| line.contains("llvm.func")).collect();
        let [declaration] = declarations[..] else {
            panic!("the callee is not declared once:\n{lowered}")
        };

        let rows = values::rows(&[ty; 2], 100, &mut fastrand::Rng::with_seed(0));
        let source = Job { function, arguments: vec![ty; 2], results: vec![ty], rows };
        let function = (functions(&lowered).remove(0) + declaration).replace("__nv_", "");
        let results = runner::run(&[source.clone(), Job { function, ..source.clone() }]);
        source.assert_same_results(&results[0], &results[1]);
    }
}
