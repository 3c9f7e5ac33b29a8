//! `plumb validate` on what `mlir-opt-22 --canonicalize` makes of the corpus.
//!
//! It takes every eighth chunk, unless `PLUMB_CORPUS_STEP` says otherwise.

use crate::PLUMB;
use crate::corpus::{chunks_in, mlir_opt, texts};
use plumb_testkit::{Folder, functions};
use std::collections::BTreeMap;

/// A function counts if all its ops are of these.
const DIALECTS: &str = "affine arith bufferization builtin cf complex func index linalg math memref scf tensor tosa ub vector";

/// The faults of MLIR 22, which docs/audit.md lists.
const REFUTED: [&str; 20] = [
    "extract_strided_slice_of_create_mask",
    "extract_strided_slice_partial_of_create_mask",
    "fold_tensor_cast_into_forall_non_sequential_writes",
    "if_nested_store",
    "indexCastOfIndexCast_lossy",
    "indexCastOfIndexCast_vector_lossy",
    "indexCastUIOfIndexCastUI_3way_lossy",
    "indexCastUIOfIndexCastUI_lossy",
    "masked_vector_multi_reduction_unit_dimensions",
    "masked_vector_multi_reduction_unit_dimensions_single_elem",
    "negative_transfer_folding_masked_read",
    "negative_transfer_folding_masked_read_and_write",
    "negative_transfer_folding_masked_write",
    "reduce_scalable_f32",
    "trip_count_arith_add_negative_nuw_loop_unsigned_step_dyn",
    "trip_count_i8_signed_overflow_fix",
    "truncf_inf_to_finite_only_no_fold",
    "truncf_neg_inf_to_finite_only_no_fold",
    "unroll_unsigned_i1_tc1",
    "unroll_unsigned_i2_step2_bug2",
];

fn name_of(function: &str) -> &str {
    function.split(['@', '(']).nth(1).unwrap().trim_matches('"')
}

fn is_in_dialects(function: &str) -> bool {
    function.lines().all(|line| {
        let line = line.trim_start();
        let op = line.split_once(" = ").filter(|_| line.starts_with('%')).map_or(line, |it| it.1);
        let name = op.trim_start_matches('"').split([' ', '(', '"']).next().unwrap();
        name.split_once('.').is_none_or(|(dialect, _)| DIALECTS.split(' ').any(|it| it == dialect))
    })
}

/// The names of the functions that count, and that differ.
fn changed(before: &str, after: &str) -> Vec<String> {
    let after = functions(after);
    let is_changed = |old: &String| {
        let new = after.iter().find(|new| name_of(new) == name_of(old));
        new.is_some_and(|new| new != old && is_in_dialects(old) && is_in_dialects(new))
    };
    functions(before).into_iter().filter(is_changed).map(|it| name_of(&it).to_owned()).collect()
}

#[test]
fn four_in_five_are_proved_and_only_faults_of_mlir_are_refuted() {
    let step = std::env::var("PLUMB_CORPUS_STEP").map_or(8, |step| step.parse().unwrap());
    let chunks = Vec::from_iter(chunks_in("corpus").into_iter().step_by(step));
    let printed =
        |pass: &[&str]| mlir_opt(&[&["--mlir-print-local-scope"], pass].concat(), &texts(&chunks));
    let (folder, mut counts) = (Folder::empty(), BTreeMap::<String, usize>::new());
    let mut unexplained = Vec::new();
    for ((chunk, before), after) in
        chunks.iter().zip(printed(&[])).zip(printed(&["--canonicalize"]))
    {
        let names = changed(&before, &after);
        if names.is_empty() {
            continue;
        }
        folder.write("a.mlir", &before);
        folder.write("b.mlir", &after);
        let run = folder.run(PLUMB, &["validate", "a.mlir", "b.mlir", "--format", "json"]);
        // MLIR makes some constants that no parser reads.
        let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap_or_default();
        for name in names {
            let mut results = report["results"].as_array().into_iter().flatten();
            let result =
                results.find(|it| it["name"].as_str().unwrap().ends_with(&format!("@{name}")));
            let verdict = result.map_or("unreadable", |it| it["verdict"].as_str().unwrap());
            if verdict == "refuted" && !REFUTED.contains(&&name[..]) {
                unexplained.push(format!("{}: @{name}", chunk.place));
            }
            *counts.entry(verdict.into()).or_default() += 1;
        }
    }
    println!("{counts:?}");
    assert!(unexplained.is_empty(), "{unexplained:#?}");
    assert!(counts["proved"] * 5 >= counts.values().sum::<usize>() * 4, "{counts:?}");
}
