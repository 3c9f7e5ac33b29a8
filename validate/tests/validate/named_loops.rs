//! Each op that is declared a nest of loops, against the `linalg.generic` that MLIR makes of it.

use crate::{registry, validator};
use plumb_ir::{Payload, RoleDef};
use plumb_testkit::tool;
use plumb_validate::{File, Options};

const STRIDES: [usize; 3] = [2, 1, 3];
const DILATIONS: [usize; 3] = [1, 3, 2];

/// A function that applies the op, written as `head`, to arguments of these `types`. The last is its output.
fn function(number: usize, head: &str, types: &[String]) -> String {
    let (output, inputs) = types.split_last().unwrap();
    let names: Vec<_> = (0..inputs.len()).map(|at| format!("%a{at}")).collect();
    let arguments: String =
        names.iter().zip(inputs).map(|(name, ty)| format!("{name}: {ty}, ")).collect();
    let (names, inputs) = (names.join(", "), inputs.join(", "));
    format!(
        "func.func @\"{number} {}\"({arguments}%o: {output}) -> {output} {{
           %r = {head} ins({names} : {inputs}) outs(%o : {output}) -> {output}
           return %r : {output}\n}}\n",
        head.split(' ').next().unwrap()
    )
}

fn arity(payload: &Payload) -> usize {
    match payload {
        Payload::Operand(at) => at + 1,
        Payload::Number(_) => 0,
        Payload::Call(_, operands) => operands.iter().map(arity).max().unwrap(),
    }
}

/// Every loop runs twice, so that MLIR accepts the shapes even if two loops are mixed up.
fn with_subscripts(def: &RoleDef) -> Vec<(String, Vec<String>)> {
    let windows = def.subscripts[0].iter().filter(|sum| sum.len() > 1).count();
    let is_strided = def.attrs.contains(&"strides".into());
    let list = |all: [usize; 3]| format!("dense<{:?}> : tensor<{windows}xi64>", &all[..windows]);
    let head = match is_strided {
        true => {
            format!("{} {{strides = {}, dilations = {}}}", def.op, list(STRIDES), list(DILATIONS))
        }
        false => def.op.clone(),
    };
    let types = |input: &str, output: &str| {
        let ty = |(at, axes): (usize, &Vec<Vec<usize>>)| {
            let mut spans =
                (0..).map(|it| if is_strided { STRIDES[it] + DILATIONS[it] + 1 } else { 3 });
            let extent = |sum: &Vec<usize>| if sum.len() > 1 { spans.next().unwrap() } else { 2 };
            let dims: String = axes.iter().map(extent).map(|it| format!("{it}x")).collect();
            match at + 1 == def.subscripts.len() {
                true => format!("tensor<{dims}{output}>"),
                false if axes.is_empty() => "i16".to_owned(),
                false => format!("tensor<{dims}{input}>"),
            }
        };
        (head.clone(), def.subscripts.iter().enumerate().map(ty).collect())
    };
    let floats = (!def.op.ends_with("unsigned")).then(|| types("f32", "f32"));
    floats.into_iter().chain([types("i8", "i32")]).collect()
}

fn elementwise(def: &RoleDef, payload: &Payload) -> Vec<(String, Vec<String>)> {
    let name = def.op.strip_prefix("linalg.").unwrap();
    let elems: &[&str] = match name {
        "add" | "mul" => &["f32", "i32", "i1", "complex<f32>"],
        "sub" | "div" | "max" | "min" => &["f32", "i32"],
        "div_unsigned" => &["i32"],
        _ => &["f32"],
    };
    let kind = if matches!(name, "max" | "min") { format!("{name}_signed") } else { name.into() };
    let general = format!("linalg.elementwise kind=#linalg.elementwise_kind<{kind}>");
    let heads = [def.op.clone(), general].into_iter().take(if matches!(name, "fill" | "copy") {
        1
    } else {
        2
    });
    let types = |elem| {
        let mut types = vec![format!("tensor<2x{elem}>"); arity(payload) + 1];
        match name {
            "fill" => types[0] = "f32".into(),
            "select" => types[0] = "tensor<2xi1>".into(),
            _ => {}
        }
        types
    };
    heads.flat_map(|head| elems.iter().map(move |elem| (head.clone(), types(elem)))).collect()
}

/// Casts, and maps that the op is written with.
fn others() -> Vec<(String, Vec<String>)> {
    let tensors = |all: &[&str]| all.iter().map(|it| format!("tensor<{it}>")).collect();
    let mut found = Vec::new();
    for cast in ["cast_signed", "cast_unsigned"] {
        let pairs = ["i8 i32", "i32 i8", "index i32", "i8 f32", "f32 i8", "f16 f32", "f32 f16"];
        for (from, to) in pairs.map(|it| it.split_once(' ').unwrap()) {
            found.push((
                format!("linalg.copy {{cast = #linalg.type_fn<{cast}>}}"),
                tensors(&[from, to]),
            ));
        }
    }
    let maps = "indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>]";
    for op in ["matmul", "contract"] {
        found.push((format!("linalg.{op} {maps}"), tensors(&["2x2xf32"; 3])));
    }
    for kind in ["max_unsigned", "min_unsigned"] {
        let head = format!(
            "linalg.elementwise kind=#linalg.elementwise_kind<{kind}> indexing_maps =
             [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>]"
        );
        found.push((head, tensors(&["2x2xi8", "2xi8", "2x2xi8"])));
    }
    found
}

#[test]
fn each_named_op_is_its_generic_form() {
    let mut uses = others();
    for def in registry().roles().filter(|def| def.name == "named_loops") {
        match &def.payload {
            _ if !def.subscripts.is_empty() => uses.extend(with_subscripts(def)),
            Some(payload) if !def.attrs.contains(&"indexing_maps".into()) => {
                uses.extend(elementwise(def, payload))
            }
            _ => assert!(uses.iter().any(|(head, _)| head.starts_with(&def.op)), "{}", def.op),
        }
    }
    let named: String =
        uses.iter().enumerate().map(|(at, (head, types))| function(at, head, types)).collect();
    let generic = tool::output_of("mlir-opt-22", &["--linalg-generalize-named-ops"], named.clone());
    assert_eq!(generic.matches("linalg.generic").count(), uses.len());
    let files = [&named, &generic].map(|text| File::parse("ops", text, registry()).unwrap());
    // Only the converse shows that a declaration does not make the op undefined.
    for [before, after] in [[0, 1], [1, 0]] {
        let report = validator().files(&files[before], &files[after], Options::default());
        assert_eq!(report.entries.len(), uses.len());
        let failed = report.entries.iter().filter(|entry| entry.verdict.word() != "proved");
        let failures: String =
            failed.map(|entry| format!("{}\n{}\n", entry.name, entry.details())).collect();
        assert!(failures.is_empty(), "{failures}");
    }
}
