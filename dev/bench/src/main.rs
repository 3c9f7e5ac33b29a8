//! Runs Plumb and `mlir-opt-22` side by side: whole process, file to file. `scripts/bench` builds and runs it.

mod chains;
mod export;
mod matchers;
mod measure;
mod proving;
mod saturation;
mod workload;

use clap::Parser;
use measure::{Result, measure, median};
use std::path::{Path, PathBuf};
use std::process::Command;
use workload::Workload;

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
const SIZES: [(&str, usize, usize, usize); 5] = [
    ("30 ops", 1, 30, 41),
    ("100,000 ops", 1000, 100, 15),
    ("1,000,000 ops", 10_000, 100, 3),
    ("one function of 10,000", 1, 10_000, 5),
    ("one function of 100,000", 1, 100_000, 5),
];

#[derive(Parser)]
struct Args {
    /// Only the rows whose name contains TEXT; `matchers`, `saturation`, `proving` and `export` name the last parts
    #[arg(long, value_name = "TEXT", default_value = "")]
    filter: String,
    /// Run each row this many times [default: from 3 to 41, by its size]
    #[arg(long, value_name = "N")]
    runs: Option<std::num::NonZeroUsize>,
    /// Hide another set of expressions for saturation
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Time this build of the exported library, and build none
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// Write the workloads into DIR and run nothing
    #[arg(long, value_name = "DIR")]
    write: Option<PathBuf>,
}

/// A child's peak memory counts what its parent held when it forked, so the text is made in another process.
fn generate(folder: &Path) -> Result<()> {
    let status = Command::new(std::env::current_exe()?).arg("--write").arg(folder).status()?;
    if status.success() { Ok(()) } else { Err("cannot write the workloads".into()) }
}

fn file_name(workload: Workload) -> String {
    format!(
        "{}-{}x{}.mlir",
        if workload.is_gpu { "gpu" } else { "arith" },
        workload.functions,
        workload.ops_each
    )
}

fn ops_in(path: &Path) -> Result<usize> {
    use std::io::BufRead;
    let lines = std::io::BufReader::new(std::fs::File::open(path)?).lines();
    Ok(lines
        .map_while(std::io::Result::ok)
        .filter(|line| line.trim_start().starts_with('%'))
        .count())
}

fn compare(args: &Args, plumb: &Path) -> Result<()> {
    let (folder, peer) = (tempfile::tempdir()?, Path::new("mlir-opt-22"));
    let (ours, theirs) = (folder.path().join("ours.mlir"), folder.path().join("theirs.mlir"));
    generate(folder.path())?;
    println!(
        "| Work | Plumb | mlir-opt | Faster by | Plumb's peak | mlir-opt's peak |\n|---|---|---|---|---|---|"
    );
    let mut left = Vec::new();
    for ((size, functions, ops_each, runs), (pass, flags, peer_flags, is_gpu)) in
        SIZES.into_iter().flat_map(|size| PASSES.map(|pass| (size, pass)))
    {
        let (name, input) = (
            format!("{size}, {pass}"),
            folder.path().join(file_name(Workload { functions, ops_each, is_gpu })),
        );
        if !name.contains(&args.filter) {
            continue;
        }
        let pair = |_| {
            Ok([
                measure(plumb, &format!("opt {flags}"), &input, &ours)?,
                measure(peer, peer_flags, &input, &theirs)?,
            ])
        };
        let pairs =
            (0..args.runs.map_or(runs, Into::into)).map(pair).collect::<Result<Vec<_>>>()?;
        let of = |figure: fn(&[[f64; 2]; 2]) -> f64| median(pairs.iter().map(figure).collect());
        println!(
            "| {name} | {:.1} ms | {:.0} ms | {:.1}× | {:.0} MiB | {:.0} MiB |",
            of(|pair| pair[0][0] * 1e3),
            of(|pair| pair[1][0] * 1e3),
            of(|pair| pair[1][0] / pair[0][0]),
            of(|pair| pair[0][1]),
            of(|pair| pair[1][1]),
        );
        if pass == "canonicalize" && functions * ops_each <= 100_000 {
            measure(peer, "--canonicalize --cse", &input, &theirs)?;
            left.push(format!(
                "ops left of {size}: {} by Plumb, {} by --canonicalize --cse",
                ops_in(&ours)?,
                ops_in(&theirs)?
            ));
        }
    }
    println!("\n{}", left.join("\n"));
    Ok(())
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(folder) = &args.write {
        let engine = plumb::__private::engine(plumb::Plumb::new());
        let workloads = SIZES.into_iter().flat_map(|(_, functions, ops_each, _)| {
            [false, true].map(|is_gpu| Workload { functions, ops_each, is_gpu })
        });
        return Ok(workloads.into_iter().try_for_each(|workload| {
            std::fs::write(folder.join(file_name(workload)), workload.text(engine.registry()))
        })?);
    }
    let plumb = std::env::current_exe()?.with_file_name("plumb");
    if !["matchers", "saturation", "proving", "export"].contains(&args.filter.as_str()) {
        compare(&args, &plumb)?;
    }
    if "matchers".contains(&args.filter) {
        matchers::report();
    }
    if "saturation".contains(&args.filter) {
        saturation::report(&plumb, args.seed)?;
    }
    if "proving".contains(&args.filter) {
        proving::report(&plumb)?;
    }
    if "export".contains(&args.filter) {
        let folder = tempfile::tempdir()?;
        generate(folder.path())?;
        export::report(&plumb, folder.path(), args.plugin.as_deref(), args.runs.map(Into::into))?;
    }
    Ok(())
}
