//! `plumb opt` beside `mlir-opt-22`, and beside the floor.

use crate::constants;
use crate::measure::{Result, measure, median, ops_in};
use crate::workload::Workload;
use std::path::Path;

/// Plumb's flags, its peer's, and whether the workload has math ops.
const PASSES: [(&str, &str, &str, bool); 4] = [
    ("to SPIR-V", "--convert-arith-to-spirv", "--convert-arith-to-spirv", false),
    ("to NVVM", "--convert-math-to-nvvm", "--convert-gpu-to-nvvm", true),
    (
        "to NVVM and LLVM",
        "--convert-math-to-nvvm --convert-arith-to-llvm",
        "--convert-gpu-to-nvvm",
        true,
    ),
    ("canonicalize", "--canonicalize", "--canonicalize", false),
];

/// Each size's name, its functions, the ops in each, and how many pairs of runs it gets.
pub const SIZES: [(&str, usize, usize, usize); 5] = [
    ("30 ops", 1, 30, 41),
    ("100,000 ops", 1000, 100, 15),
    ("1,000,000 ops", 10_000, 100, 3),
    ("one function of 10,000", 1, 10_000, 5),
    ("one function of 100,000", 1, 100_000, 5),
];

/// Each model's name, its weights, and how many pairs of runs it gets.
const MODELS: [(&str, usize, usize); 2] =
    [("a model of 25 MiB", 200, 15), ("a model of 250 MiB", 2000, 5)];

struct Row {
    name: String,
    file: String,
    flags: &'static str,
    peer_flags: &'static str,
    runs: usize,
    counts_ops_left: bool,
}

fn model_file(weights: usize) -> String {
    format!("model-{weights}.mlir")
}

pub fn write_workloads(folder: &Path) -> Result<()> {
    let engine = plumb::__private::engine(plumb::Plumb::new());
    for (_, functions, ops_each, _) in SIZES {
        for workload in [false, true].map(|is_gpu| Workload { functions, ops_each, is_gpu }) {
            std::fs::write(folder.join(workload.file_name()), workload.text(engine.registry()))?;
        }
    }
    for (_, weights, _) in MODELS {
        std::fs::write(folder.join(model_file(weights)), constants::model(weights))?;
    }
    Ok(())
}

fn rows() -> impl Iterator<Item = Row> {
    let ops = SIZES.into_iter().flat_map(|(size, functions, ops_each, runs)| {
        PASSES.map(|(pass, flags, peer_flags, is_gpu)| Row {
            name: format!("{size}, {pass}"),
            file: Workload { functions, ops_each, is_gpu }.file_name(),
            flags,
            peer_flags,
            runs,
            counts_ops_left: pass == "canonicalize" && functions * ops_each <= 100_000,
        })
    });
    ops.chain(MODELS.map(|(size, weights, runs)| Row {
        name: format!("{size}, canonicalize"),
        file: model_file(weights),
        flags: "--canonicalize",
        peer_flags: "--canonicalize",
        runs,
        counts_ops_left: false,
    }))
}

/// `folder` has the workloads.
pub fn report(plumb: &Path, folder: &Path, filter: &str, runs: Option<usize>) -> Result<()> {
    let (peer, floor) = (Path::new("mlir-opt-22"), plumb.with_file_name("plumb-floor"));
    let [ours, theirs, least] = ["ours", "theirs", "least"].map(|name| folder.join(name));
    println!(
        "| Work | Plumb | mlir-opt | Faster by | Floor | Over the floor | Plumb's peak | mlir-opt's peak |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    let mut left = Vec::new();
    for row in rows().filter(|row| row.name.contains(filter)) {
        let (name, input) = (row.name, folder.join(row.file));
        let round = |_| {
            Ok([
                measure(plumb, &format!("opt {}", row.flags), &input, &ours)?,
                measure(peer, row.peer_flags, &input, &theirs)?,
                measure(&floor, &ours.metadata()?.len().to_string(), &input, &least)?,
            ])
        };
        let rounds = (0..runs.unwrap_or(row.runs)).map(round).collect::<Result<Vec<_>>>()?;
        let of = |figure: fn(&[[f64; 2]; 3]) -> f64| median(rounds.iter().map(figure).collect());
        println!(
            "| {name} | {:.1} ms | {:.0} ms | {:.1}× | {:.1} ms | {:.1}× | {:.0} MiB | {:.0} MiB |",
            of(|[ours, ..]| ours[0] * 1e3),
            of(|[_, theirs, _]| theirs[0] * 1e3),
            of(|[ours, theirs, _]| theirs[0] / ours[0]),
            of(|[.., floor]| floor[0] * 1e3),
            of(|[ours, _, floor]| ours[0] / floor[0]),
            of(|[ours, ..]| ours[1]),
            of(|[_, theirs, _]| theirs[1]),
        );
        if row.counts_ops_left {
            measure(peer, "--canonicalize --cse", &input, &theirs)?;
            let [ours, theirs] = [ops_in(&ours)?, ops_in(&theirs)?];
            left.push(format!(
                "ops left of {name}: {ours} by Plumb, {theirs} by --canonicalize --cse"
            ));
        }
    }
    println!("\n{}", left.join("\n"));
    Ok(())
}
