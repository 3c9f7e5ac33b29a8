//! Builds the exported library, and times each of its passes in `mlir-opt-22` against MLIR's own.

use crate::chains::{self, Chain};
use crate::measure::{Result, measure, median, ops_in};
use crate::rewriting::SIZES;
use crate::workload::Workload;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// The passes that MLIR 22 has too, each with its workload if that is not the mixed one.
const PASSES: [(&str, Option<Chain>); 12] = [
    ("canonicalize", None),
    ("convert-arith-to-llvm", None),
    ("convert-arith-to-spirv", None),
    ("arith-emulate-wide-int", Some(chains::WIDE_INTEGERS)),
    ("arith-expand", Some(chains::EXPANDED_ARITH)),
    ("convert-complex-to-standard", Some(chains::COMPLEX)),
    ("convert-index-to-llvm", Some(chains::INDEX)),
    ("convert-math-to-llvm", Some(chains::MATH)),
    ("convert-math-to-spirv", Some(chains::MATH)),
    ("cse", Some(chains::REPEATS)),
    ("math-expand-ops", Some(chains::EXPANDED_MATH)),
    ("reconcile-unrealized-casts", Some(chains::CASTS)),
];

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.stdout(Stdio::null()).status()?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}

fn build(plumb: &Path, folder: &Path) -> Result<PathBuf> {
    succeed(
        Command::new(plumb).args(["export", "--no-tests", "--cpp", "out"]).current_dir(folder),
    )?;
    let cmake =
        |args: &str| succeed(Command::new("cmake").args(args.split(' ')).current_dir(folder));
    let start = Instant::now();
    cmake(
        "-S out -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DMLIR_DIR=/usr/lib/llvm-22/lib/cmake/mlir",
    )?;
    cmake("--build build --parallel 2")?;
    println!(
        "building the exported library, two files at a time: {:.0} s\n",
        start.elapsed().as_secs_f64()
    );
    Ok(folder.join("build/PlumbPlugin.so"))
}

/// `folder` has the mixed workloads. `plugin` is a build of the library, if there is one already.
pub fn report(
    plumb: &Path,
    folder: &Path,
    plugin: Option<&Path>,
    runs: Option<usize>,
) -> Result<()> {
    let loaded = folder.join("plugin.so");
    let plugin = plugin.map_or_else(|| build(plumb, folder), |path| Ok(path.to_owned()))?;
    fs::copy(&plugin, &loaded).map_err(|error| format!("{}: {error}", plugin.display()))?;
    let [ours, theirs, plain] = ["ours", "theirs", "plain"].map(|name| folder.join(name));
    let opt = Path::new("mlir-opt-22");
    println!("| Work | Exported | MLIR's own | Ratio | Ops after each |\n|---|---|---|---|---|");
    for (at, &(size, functions, ops_each, usual_runs)) in SIZES[..2].iter().enumerate() {
        for (pass, chain) in PASSES {
            let mut input =
                folder.join(Workload { functions, ops_each, is_gpu: false }.file_name());
            if let Some(chain) = chain {
                input = folder.join("chain.mlir");
                fs::write(&input, chain.text(functions, ops_each))?;
            }
            let pipeline = |pass: &str| format!("--pass-pipeline=builtin.module({pass})");
            let load = format!("--load-pass-plugin={}", loaded.display());
            let exported = format!("{load} {}", pipeline(&format!("plumb-{pass}")));
            let pair = |_| {
                Ok([
                    measure(opt, &exported, &input, &ours)?[0],
                    measure(opt, &pipeline(pass), &input, &theirs)?[0],
                ])
            };
            let pairs = (0..runs.unwrap_or(usual_runs)).map(pair).collect::<Result<Vec<_>>>()?;
            if at == 0 {
                measure(opt, &pipeline(""), &input, &plain)?;
                if [fs::read(&ours)?, fs::read(&theirs)?].contains(&fs::read(&plain)?) {
                    return Err(format!("{pass} does not rewrite its workload").into());
                }
            }
            let of = |figure: fn(&[f64; 2]) -> f64| median(pairs.iter().map(figure).collect());
            println!(
                "| {size}, {pass} | {:.0} ms | {:.0} ms | {:.2} | {}, {} |",
                of(|pair| pair[0] * 1e3),
                of(|pair| pair[1] * 1e3),
                of(|pair| pair[0] / pair[1]),
                ops_in(&ours)?,
                ops_in(&theirs)?,
            );
        }
    }
    Ok(())
}
