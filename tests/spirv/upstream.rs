//! Where MLIR 22's lowering is right, Plumb's has no more ops.

use crate::*;

/// The function of each job as MLIR 22 lowers it, if it does.
fn upstream(target: Target, jobs: &[Job]) -> Vec<Option<String>> {
    let chunks: Vec<String> = jobs.iter().map(|job| target.module(&job.function)).collect();
    let arguments = [&["--split-input-file"], &PASSES[..]].concat();
    let output = tool::run("mlir-opt-22", &arguments, chunks.join("// -----\n"));
    let text = String::from_utf8(output.stdout).expect("mlir-opt writes UTF-8");
    let lowered =
        |chunk: &str| functions(chunk).pop().filter(|function| !function.contains("math."));
    let lowered: Vec<_> = text.split("// -----\n").map(lowered).collect();
    assert_eq!(lowered.len(), jobs.len());
    lowered
}

fn op_count(function: &str) -> usize {
    function.matches("= spirv.").count()
}

/// Where Plumb's lowering is longer, `plumb validate` must refute MLIR's.
fn assert_no_longer(target: Target, elems: &str) {
    let programs = Programs::new(elems);
    let mut jobs = programs.single_ops(&Shape::Scalar, 0);
    // A guard adds a zero to these. MLIR never rounds an emulated sum, and for that one it need not.
    for job in jobs.iter_mut().filter(|job| job.function.contains("numf ")) {
        job.function = job.function.replace("arith.addf", "arith.maxnumf");
    }
    for elem in &programs.elems {
        let names = if elem.is_int() {
            INTEGER_MATH
        } else {
            &format!("{EXACT_FLOAT_MATH} {FLOAT_FUNCTIONS}")
        };
        if elem.is_int() || elem.bits(32) <= 32 || target.has("Kernel") {
            jobs.extend(math_ops(names, Type::scalar(*elem), 0));
        }
    }
    // What only approximates has no right lowering.
    let inexact = ["math.expm1", "math.log1p", "math.log2", "math.log10", "math.fma", "arith.remf"];
    jobs.retain(|job| !inexact.iter().any(|op| job.function.contains(op)));

    let (mut sources, mut shorter, mut compared, mut longer) = (String::new(), String::new(), 0, 0);
    for ((job, ours), theirs) in
        jobs.iter().zip(target.lower(Host::PlumbOpt, &jobs, &[])).zip(upstream(target, &jobs))
    {
        let Some(theirs) = theirs else { continue };
        // MLIR uses this op where the target lacks it.
        if theirs.contains("spirv.IsFinite") && !target.has("Kernel") {
            continue;
        }
        // `validate` proves these, but OpenCL may fuse the first kind, and Mesa rounds the second twice.
        let may_fuse = ["FAdd", "FSub", "FMul"].iter().any(|op| theirs.contains(op));
        if may_fuse && target.has("Kernel") || theirs.contains("f64 to f16") {
            continue;
        }
        compared += 1;
        if op_count(&ours) > op_count(&theirs) {
            longer += 1;
            sources += &numbered(longer, &job.function);
            shorter += &numbered(longer, &theirs);
        }
    }
    println!("{target:?}: MLIR lowers {compared} of {}, and is shorter in {longer}", jobs.len());
    assert!(compared > jobs.len() / 4);
    let folder = plumb_testkit::Folder::empty();
    folder.write("before.mlir", &target.module(&sources));
    folder.write("after.mlir", &target.module(&shorter));
    let run = folder.run(PLUMB, &["validate", "before.mlir", "after.mlir", "--format", "json"]);
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    let results = report["results"].as_array().unwrap();
    assert_eq!(results.len(), longer);
    let standing: Vec<_> = results.iter().filter(|result| result["verdict"] != "refuted").collect();
    assert!(standing.is_empty(), "MLIR's lowering is shorter, and not refuted: {standing:#?}");
}

#[test]
fn with_emulated_types() {
    assert_no_longer(EMULATING, "i1 i8 i16 i32 index f16 f32");
}

#[test]
fn with_native_types() {
    assert_no_longer(NATIVE, "i1 i8 i32 i64 f16 f32 f64");
}

#[test]
fn under_kernel() {
    assert_no_longer(
        Target { version: "v1.0", capabilities: "Kernel, Int64, Float64" },
        "i1 i32 i64 f32 f64",
    );
}
