//! Runs Plumb and `mlir-opt-22` side by side: whole process, file to file. `scripts/bench` builds and runs it.

mod chains;
mod constants;
mod export;
mod matchers;
mod measure;
mod proving;
mod rewriting;
mod saturation;
mod scaling;
mod workload;

use clap::Parser;
use measure::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Parser)]
struct Args {
    /// Only the rows whose name contains TEXT; `matchers`, `saturation`, `proving`, `scaling` and `export` name the last parts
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

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(folder) = &args.write {
        return rewriting::write_workloads(folder);
    }
    let plumb = std::env::current_exe()?.with_file_name("plumb");
    if !["matchers", "saturation", "proving", "scaling", "export"].contains(&args.filter.as_str()) {
        let folder = tempfile::tempdir()?;
        generate(folder.path())?;
        rewriting::report(&plumb, folder.path(), &args.filter, args.runs.map(Into::into))?;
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
    if "scaling".contains(&args.filter) {
        scaling::report(&plumb)?;
    }
    if "export".contains(&args.filter) {
        let folder = tempfile::tempdir()?;
        generate(folder.path())?;
        export::report(&plumb, folder.path(), args.plugin.as_deref(), args.runs.map(Into::into))?;
    }
    Ok(())
}
