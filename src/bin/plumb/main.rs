//! The `plumb` command.

mod completions;
mod opt;
#[cfg(feature = "verify")]
mod proving;

use clap::{CommandFactory, Parser, Subcommand};
use std::env::args_os;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// MLIR lowerings and folds that are proved
#[derive(Parser)]
#[command(name = "plumb", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Opt(opt::Args),
    #[cfg(feature = "verify")]
    #[command(flatten)]
    Proving(proving::Command),
    Completions(completions::Args),
}

fn main() -> ExitCode {
    // `opt` has LLVM's conventions, and its runs are too short to describe every other command first.
    let opt = || opt::run(args_os().skip(1).skip_while(|word| word != "opt").skip(1).collect());
    if args_os().nth(1).is_some_and(|command| command == "opt") {
        return opt();
    }
    match Cli::parse().command {
        Command::Opt(_) => opt(),
        #[cfg(feature = "verify")]
        Command::Proving(command) => proving::run(command),
        Command::Completions(args) => completions::run(&args, Cli::command()),
    }
}
