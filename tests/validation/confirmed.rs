//! The miscompiles of MLIR 22 that docs/audit.md lists: each is refuted, and goes wrong when it is run.

use crate::Folder;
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
        Folder::with(&[("a.mlir", &before), ("b.mlir", &after)])
            .plumb(&["validate", "a.mlir", "b.mlir"], &[1]);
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
