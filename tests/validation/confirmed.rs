//! The miscompiles of MLIR 22 that docs/audit.md lists: each is refuted, and goes wrong when it is run.

use crate::{PLUMB, folder_with};
use plumb_ir::{Type, Word, low_mask};
use plumb_testkit::{Job, functions, runner, tool, vulkan};

/// A pass, a function's arguments, its ops, its result's type, an input, and the right and wrong results.
type Finding = (&'static str, &'static str, &'static str, &'static str, &'static [u64], [u64; 2]);

const SPIRV: &str = "--convert-arith-to-spirv";
const BYTES: &str = "%a: i8, %b: i8";

/// For Vulkan, an input is what the containers hold.
#[rustfmt::skip]
const FINDINGS: &[Finding] = &[
    (SPIRV, "%a: i8", "arith.uitofp %a : i8 to f32", "f32", &[0x100], [0, 0x4380_0000]),
    (SPIRV, "%a: i8", "arith.sitofp %a : i8 to f32", "f32", &[0xFF], [0xBF80_0000, 0x437F_0000]),
    (SPIRV, BYTES, "arith.cmpi slt, %a, %b : i8", "i1", &[0xFF, 0], [1, 0]),
    (SPIRV, BYTES, "arith.cmpi eq, %a, %b : i8", "i1", &[0x100, 0], [1, 0]),
    (SPIRV, BYTES, "arith.divsi %a, %b : i8", "i8", &[0xFE, 2], [0xFF, 0x7F]),
    (SPIRV, BYTES, "arith.shrsi %a, %b : i8", "i8", &[0x80, 1], [0xC0, 0x40]),
    (SPIRV, BYTES, "arith.shrui %a, %b : i8", "i8", &[0x100, 1], [0, 0x80]),
    (SPIRV, BYTES, "arith.minui %a, %b : i8", "i8", &[0x100, 1], [0, 1]),
    (SPIRV, "%a: index", "arith.index_cast %a : index to i1", "i1", &[2], [0, 1]),
    (SPIRV, BYTES, "arith.maxsi %a, %b : i8", "i8", &[0xFF, 0], [0, 0xFF]),
    (SPIRV, "%a: i8", "arith.extsi %a : i8 to i16", "i16", &[0x80], [0xFF80, 0x80]),
    (SPIRV, "%a: i8", "arith.index_castui %a : i8 to index", "index", &[0x100], [0, 0x100]),
    (SPIRV, BYTES, "arith.addi %a, %b : i8\n%s, %t = arith.addui_extended %a, %b : i8, i1", "i1", &[1, 0xFF], [1, 0]),
    (SPIRV, BYTES, "arith.addi %a, %b : i8\n%s, %t = arith.mului_extended %a, %b : i8", "i8", &[0x80, 2], [1, 0]),
    (SPIRV, "%a: f32, %b: f32", "arith.remf %a, %b : f32", "f32", &[0xBF80_0000, 0x3F80_0000], [0x8000_0000, 0]),
    (SPIRV, "%a: f32, %b: f32", "arith.maximumf %a, %b : f32", "f32", &[0, 0x8000_0000], [0, 0x8000_0000]),
    (SPIRV, "%a: i32, %b: i32", "arith.remsi %a, %b : i32", "i32", &[0x8000_0000, 3], [0xFFFF_FFFE, 2]),
    ("--arith-expand", "%a: f32, %b: f32", "arith.maximumf %a, %b : f32", "f32", &[0, 0x8000_0000], [0, 0x8000_0000]),
    ("--arith-expand", "%a: f32, %b: f32", "arith.minimumf %a, %b : f32", "f32", &[0x8000_0000, 0], [0x8000_0000, 0]),
    (
        "--canonicalize", "%a: index", "arith.index_cast %a : index to i8\n%t = arith.index_cast %r : i8 to index",
        "index", &[0x100], [0, 0x100],
    ),
    (
        "--canonicalize", "%a: i64", "arith.sitofp %a : i64 to f64\n%t = arith.truncf %r : f64 to f32",
        "f32", &[(1 << 53) + (1 << 29) + 1], [0x5A00_0000, 0x5A00_0001],
    ),
];

fn source(&(_, arguments, ops, result, ..): &Finding) -> String {
    let returned = if ops.contains("%t") { "%t" } else { "%r" };
    format!(
        "func.func @f({arguments}) -> {result} {{\n%r = {ops}\nreturn {returned} : {result}\n}}\n"
    )
}

fn parse(ty: &str) -> Type {
    plumb_mlir::parse_type(ty).unwrap()
}

fn job(finding: &Finding, function: String, is_emulated: bool) -> Job {
    let held =
        |ty| parse(if is_emulated && ["i8", "i16", "index"].contains(&ty) { "i32" } else { ty });
    let arguments: Vec<_> = finding.1.split(", ").map(|it| held(&it[4..])).collect();
    let word = |(word, ty): (&u64, &Type)| Word::from(*word) & low_mask(ty.elem().bits(64));
    let rows = vec![finding.4.iter().zip(&arguments).map(word).collect()];
    Job { function, arguments, results: vec![held(finding.3)], rows }
}

#[test]
fn each_finding_goes_wrong_when_it_is_run() {
    let (mut originals, mut on_cpu, mut on_gpu) = (Vec::new(), Vec::new(), Vec::new());
    for finding in FINDINGS {
        let before = source(finding);
        let after = tool::output_of("mlir-opt-22", &[finding.0], &before);
        folder_with(&[("a.mlir", &before), ("b.mlir", &after)])
            .run(PLUMB, &["validate", "a.mlir", "b.mlir"])
            .exits(1);
        originals.push(job(finding, before, false));
        let jobs = if finding.0 == SPIRV { &mut on_gpu } else { &mut on_cpu };
        jobs.push(job(finding, functions(&after).remove(0), finding.0 == SPIRV));
    }
    let rewritten = [vulkan::run(&on_gpu), runner::run(&on_cpu)].concat();
    for ((finding, right), wrong) in FINDINGS.iter().zip(runner::run(&originals)).zip(rewritten) {
        let mask = low_mask(parse(finding.3).elem().bits(64));
        assert_eq!(
            [right, wrong].map(|rows| (rows[0][0] & mask).as_u64()),
            finding.5,
            "{}",
            finding.2
        );
    }
}

/// An op whose fold is wrong where some operands are constants.
struct Fold {
    /// It defines `%r` from `%a`, `%b` and `%c`.
    op: &'static str,
    /// Each one's type and bits, and its literal if the fold needs a constant there.
    operands: &'static [(&'static str, u64, Option<&'static str>)],
    result: &'static str,
    right_and_wrong: [u64; 2],
}

#[rustfmt::skip]
const FOLDS: &[Fold] = &[
    Fold {
        op: "%r = index.ceildivs %a, %b",
        operands: &[("index", 1 << 63, Some("-9223372036854775808")), ("index", 4, Some("4"))],
        result: "index",
        right_and_wrong: [0xE << 60, 1 << 61],
    },
    Fold {
        op: "%r = tosa.cast %a : (tensor<1xi1>) -> tensor<1xf32>",
        operands: &[("tensor<1xi1>", 1, Some("true"))],
        result: "tensor<1xf32>",
        right_and_wrong: [0x3F80_0000, 0xBF80_0000],
    },
    Fold {
        op: "%r = tosa.mul %a, %b, %c : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi32>",
        operands: &[("tensor<1xi8>", 0xFF, Some("-1")), ("tensor<1xi8>", 4, Some("4")), ("tensor<1xi8>", 0, Some("0"))],
        result: "tensor<1xi32>",
        right_and_wrong: [0xFFFF_FFFC, 252],
    },
    Fold {
        op: "%r = arith.minnumf %a, %b : f32",
        operands: &[("f32", 0x7F80_0001, Some("0x7F800001")), ("f32", 0x4000_0000, Some("2.0"))],
        result: "f32",
        right_and_wrong: [0x4000_0000, 0x7FC0_0001],
    },
    Fold {
        op: "%s = spirv.IAddCarry %a, %b : !spirv.struct<(i32, i32)>
             %r = spirv.CompositeExtract %s[0 : i32] : !spirv.struct<(i32, i32)>",
        operands: &[("i32", 7, None), ("i32", 0, Some("0"))],
        result: "i32",
        right_and_wrong: [7, 0],
    },
];

const THROUGH_LINALG: &str = "--pass-pipeline=builtin.module(\
    func.func(tosa-to-linalg,tosa-to-arith{include-apply-rescale}),one-shot-bufferize,\
    func.func(convert-linalg-to-loops,convert-scf-to-cf),canonicalize)";

impl Fold {
    /// The op in a function. With `on_scalars` that takes and gives no tensor, so that it can be run.
    fn function(&self, has_constants: bool, on_scalars: bool) -> String {
        let outer = |ty| if on_scalars { Type::scalar(parse(ty).elem()) } else { parse(ty) };
        let (mut arguments, mut body) = (Vec::new(), String::new());
        for (name, &(ty, _, literal)) in ["%a", "%b", "%c"].into_iter().zip(self.operands) {
            let definition = match literal.filter(|_| has_constants) {
                Some(it) if self.op.contains("tosa") => {
                    format!("\"tosa.const\"() <{{values = dense<{it}> : {ty}}}> : () -> {ty}")
                }
                Some(it) if self.op.contains("spirv") => format!("spirv.Constant {it} : {ty}"),
                Some(it) => format!("arith.constant {it} : {ty}"),
                None if outer(ty) != parse(ty) => format!("tensor.from_elements {name}0 : {ty}"),
                None => {
                    arguments.push(format!("{name}: {ty}"));
                    continue;
                }
            };
            arguments.push(format!("{name}0: {}", outer(ty)));
            body += &format!("{name} = {definition}\n");
        }
        let (arguments, op, ty, result) =
            (arguments.join(", "), self.op, self.result, outer(self.result));
        let end = match result == parse(ty) {
            true => "return %r".to_owned(),
            false => format!(
                "%i = arith.constant 0 : index\n%e = tensor.extract %r[%i] : {ty}\nreturn %e"
            ),
        };
        format!("func.func @f({arguments}) -> {result} {{\n{body}{op}\n{end} : {result}\n}}\n")
    }

    fn job(&self, source: &str) -> Job {
        let elem = |ty| Type::scalar(parse(ty).elem());
        Job {
            function: functions(&tool::output_of("mlir-opt-22", &[THROUGH_LINALG], source))
                .remove(0),
            arguments: self.operands.iter().map(|it| elem(it.0)).collect(),
            results: vec![elem(self.result)],
            rows: vec![self.operands.iter().map(|it| it.1.into()).collect()],
        }
    }
}

/// The right result is what the op gives when its operands are not known until it runs.
#[test]
fn each_wrong_fold_differs_from_running_the_op() {
    let canonical = |source: &str| tool::output_of("mlir-opt-22", &["--canonicalize"], source);
    for fold in FOLDS {
        let before = fold.function(true, false);
        folder_with(&[("a.mlir", &before), ("b.mlir", &canonical(&before))])
            .run(PLUMB, &["validate", "a.mlir", "b.mlir"])
            .exits(1);
        // The lowering of this op has its fold's fault, and arith's is the same op.
        let unfolded = fold
            .function(false, true)
            .replace("index.ceildivs %a, %b", "arith.ceildivsi %a, %b : index");
        let sources = [unfolded, canonical(&fold.function(true, true))];
        let run = if fold.op.contains("spirv") { vulkan::run } else { runner::run };
        let results = run(&sources.map(|source| fold.job(&source)));
        let results: Vec<_> = results.iter().map(|rows| rows[0][0].as_u64()).collect();
        assert_eq!(results, fold.right_and_wrong, "{}", fold.op);
    }
}
