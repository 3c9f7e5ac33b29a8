//! The `plumb` command.

#[cfg(feature = "verify")]
mod check;
mod completions;
#[cfg(feature = "verify")]
mod coverage;
#[cfg(feature = "verify")]
mod fmt;
#[cfg(feature = "verify")]
mod new;
mod opt;
#[cfg(feature = "verify")]
mod terminal;

use clap::{CommandFactory, Parser, Subcommand};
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
    #[cfg(feature = "verify")]
    Validate(plumb_validate::Validate),
    #[cfg(feature = "verify")]
    Audit(plumb_validate::Audit),
    #[cfg(feature = "verify")]
    Check(check::Args),
    #[cfg(feature = "verify")]
    Fmt(fmt::Args),
    #[cfg(feature = "verify")]
    New(new::Args),
    /// Run the language server, on standard input and output
    #[cfg(feature = "verify")]
    Lsp {
        /// What some editors pass to ask for that.
        #[arg(long, hide = true)]
        stdio: bool,
    },
    Completions(completions::Args),
}

/// The built-in ops.
#[cfg(feature = "verify")]
fn dialects() -> plumb_ir::Registry {
    plumb::__private::engine(&plumb::Plumb::new()).registry().clone()
}

fn main() -> ExitCode {
    match Cli::parse_from(opt::respell(std::env::args_os().collect())).command {
        Command::Opt(args) => opt::run(&args),
        #[cfg(feature = "verify")]
        Command::Verify(verify) => verify.run(BUILTIN_PASSES).into(),
        #[cfg(feature = "verify")]
        Command::Validate(validate) => validate.run(dialects()).into(),
        #[cfg(feature = "verify")]
        Command::Audit(audit) => audit.run(dialects()).into(),
        #[cfg(feature = "verify")]
        Command::Check(args) => terminal::finish(check::run(&args)),
        #[cfg(feature = "verify")]
        Command::Fmt(args) => terminal::finish(fmt::run(&args)),
        #[cfg(feature = "verify")]
        Command::New(args) => terminal::finish(new::run(&args)),
        #[cfg(feature = "verify")]
        Command::Lsp { .. } => {
            terminal::finish(plumb_lsp::serve().map(|is_clean| u8::from(!is_clean)))
        }
        Command::Completions(args) => completions::run(&args, Cli::command()),
    }
}
