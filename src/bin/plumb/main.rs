//! The `plumb` command.

mod opt;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The path and text of each file under `rules/passes`.
#[cfg(feature = "verify")]
const BUILTIN_PASSES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/passes.rs"));

/// MLIR lowerings and folds that are proved
#[derive(Parser)]
#[command(name = "plumb", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Rewrite MLIR, with the flags of mlir-opt
    Opt(opt::Args),
    #[cfg(feature = "verify")]
    Verify(plumb_verify::Verify),
}

fn main() -> ExitCode {
    match Cli::parse_from(opt::respell(std::env::args_os().collect())).command {
        Command::Opt(args) => opt::run(&args),
        #[cfg(feature = "verify")]
        Command::Verify(verify) => verify.run(BUILTIN_PASSES).into(),
    }
}
