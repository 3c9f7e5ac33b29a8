//! On every target, each op lowers to what `mlir-opt` accepts and the `spirv.target_env` permits.

use crate::*;

const TARGETS: [Target; 8] = [
    Target { version: "v1.0", capabilities: "" },
    EMULATING,
    NATIVE,
    Target { version: "v1.3", capabilities: "Shader, Int8, Float64" },
    Target { version: "v1.5", capabilities: "Shader, Int16, Int64, Float16" },
    Target { version: "v1.6", capabilities: "Shader, Int16, BFloat16TypeKHR" },
    Target { version: "v1.0", capabilities: "Kernel" },
    Target { version: "v1.2", capabilities: "Vector16, Int8, Int16, Int64, Float16, Float64" },
];

/// MLIR's own pass fails on a `spirv` op or type that the target lacks.
fn permits(target: Target, functions: &str) -> Result<(), String> {
    let output = tool::run("mlir-opt-22", &["--convert-arith-to-spirv"], target.module(functions));
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| String::from_utf8_lossy(&output.stderr).into())
}

fn plumb(target: Target, options: &[&str], function: &str) -> Result<String, String> {
    let arguments = [&["opt"], &PASSES[..], options].concat();
    let output = tool::run(PLUMB, &arguments, target.module(function));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

#[test]
fn every_op_lowers_to_what_the_target_permits() {
    let shapes = [Shape::Scalar, Shape::vector(&[3]), Shape::vector(&[1]), Shape::vector(&[])];
    for (target, shape) in TARGETS.into_iter().zip(shapes.iter().cycle()) {
        let shape = if target.has("Vector16") { &Shape::vector(&[16]) } else { shape };
        let mut programs = Programs::new("i1 i4 i8 i16 i32 i64 index f16 bf16 f32 f64");
        programs.elems.retain(|elem| elem.bits(32) <= target.container(*elem).bits(32));
        let mut jobs = programs.single_ops(shape, 0);
        for elem in &programs.elems {
            let ty = Type::new(shape.clone(), *elem);
            if elem.is_int() {
                jobs.extend(math_ops(INTEGER_MATH, ty, 0));
            } else if !target.capabilities.is_empty() {
                jobs.extend(math_ops(EXACT_FLOAT_MATH, ty, 0));
                if elem.bits(32) <= 32 || !target.has("Shader") {
                    jobs.extend(math_ops(FLOAT_FUNCTIONS, ty, 0));
                }
            }
        }
        if target.has("Float64") && !target.has("Int64") {
            jobs.retain(|job| !(job.function.contains("copysign") && job.function.contains("f64")));
        }
        let lowered = target.lower(Host::PlumbOpt, &jobs, APPROXIMATE);
        // MLIR does not check that this decoration needs `Shader`.
        let is_kernel = target.has("Kernel") || target.has("Vector16");
        assert_eq!(lowered.concat().contains("no_contraction"), !is_kernel);
        permits(target, &lowered.concat()).unwrap_or_else(|error| panic!("{target:?}: {error}"));
    }
}

#[test]
fn the_check_notices_an_op_that_the_target_lacks() {
    let function =
        "func.func @f(%a: f32) -> f32 {\n%r = spirv.CL.fabs %a : f32\nreturn %r : f32\n}\n";
    assert!(permits(EMULATING, function).is_err_and(|error| error.contains("spirv.CL.fabs")));
}

#[test]
fn one_condition_for_a_vector_is_repeated_before_version_1_4() {
    let function = "func.func @f(%c: i1, %a: vector<2xi8>, %b: vector<2xi8>) -> vector<2xi8> {
        %r = arith.select %c, %a, %b : vector<2xi8>
        return %r : vector<2xi8>
    }\n";
    for (target, repeats) in [(EMULATING, true), (NATIVE, false)] {
        let lowered = plumb(target, &[], function).unwrap();
        assert_eq!(lowered.contains("spirv.CompositeConstruct"), repeats, "{lowered}");
        permits(target, &functions(&lowered).concat()).unwrap();
    }
}

#[test]
fn a_constant_tensor_becomes_a_flat_array() {
    let function = "func.func @f() -> tensor<2x2xi8> {
        %r = arith.constant dense<[[1, -2], [3, 4]]> : tensor<2x2xi8>
        return %r : tensor<2x2xi8>
    }\n";
    let lowered = plumb(EMULATING, &[], function).unwrap();
    assert!(
        lowered.contains("dense<[1, -2, 3, 4]> : tensor<4xi32> : !spirv.array<4 x i32>"),
        "{lowered}"
    );
    permits(EMULATING, &functions(&lowered).concat()).unwrap();
}

#[test]
fn a_type_that_nothing_holds_is_refused_by_name() {
    for ty in ["i64", "i24", "vector<5xi32>", "vector<8xi32>", "vector<2x2xi32>", "tensor<4xi32>"] {
        let function = format!(
            "func.func @f(%a: {ty}) -> {ty} {{\n%r = arith.addi %a, %a : {ty}\nreturn %r : {ty}\n}}\n"
        );
        let error = plumb(EMULATING, &[], &function).unwrap_err();
        assert!(error.contains("arith.addi"), "{error}");
    }
}

fn function_of(op: &str, ty: &str) -> String {
    format!("func.func @f(%a: {ty}, %b: {ty}) -> {ty} {{\n%r = {op} : {ty}\nreturn %r : {ty}\n}}\n")
}

#[test]
fn an_approximate_lowering_must_be_asked_for() {
    for (op, ty) in [
        ("math.log1p %a", "f32"),
        ("math.fma %a, %b, %a", "f16"),
        ("math.fma %a, %b, %a", "f32"),
        ("math.fma %a, %b, %a", "f64"),
        ("arith.remf %a, %b", "f32"),
        ("arith.remf %a, %b", "f64"),
        ("arith.addf %a, %b to_nearest_even", "f32"),
        ("arith.negf %a", "f64"),
        ("math.absf %a", "f16"),
    ] {
        let function = function_of(op, ty);
        let refusal = plumb(NO_INTEGERS, &[], &function).expect_err(&function);
        assert!(refusal.contains("--allow-approximate"), "{refusal}");
        let with_flag = function_of(&format!("{op} fastmath<afn>"), ty);
        for (options, function) in [(APPROXIMATE, function), (&[], with_flag)] {
            let lowered = plumb(NO_INTEGERS, options, &function).unwrap();
            assert!(!lowered.contains("arith.") && !lowered.contains("math."), "{lowered}");
        }
    }
}

#[test]
fn arithmetic_is_one_op_that_may_be_rearranged_only_under_both_flags() {
    for op in ["addf", "subf", "mulf", "divf"] {
        for flags in
            ["none", "contract", "reassoc", "nnan,ninf,nsz,arcp,afn", "reassoc,contract", "fast"]
        {
            let function = function_of(&format!("arith.{op} %a, %b fastmath<{flags}>"), "f32");
            let lowered = plumb(EMULATING, &[], &function).unwrap();
            let is_free = matches!(flags, "reassoc,contract" | "fast");
            assert_eq!(lowered.matches("= spirv.").count(), 1, "{lowered}");
            assert_eq!(lowered.contains("{no_contraction}"), !is_free, "{lowered}");
        }
    }
}

#[test]
fn the_decoration_reaches_the_binary() {
    let lowered = plumb(EMULATING, &[], &function_of("arith.addf %a, %b", "f32")).unwrap();
    let body = functions(&lowered).concat().replace("func.func", "spirv.func");
    let body = body.replace("-> f32 {", "-> f32 \"None\" {").replace("return", "spirv.ReturnValue");
    let module = format!(
        "spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {{\n{body}}}"
    );
    let binary =
        tool::run("mlir-translate-22", &["--no-implicit-module", "--serialize-spirv"], module);
    assert!(tool::output_of("spirv-dis", &["-"], binary.stdout).contains("NoContraction"));
}
