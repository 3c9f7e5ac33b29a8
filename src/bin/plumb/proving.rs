//! The commands that need the `verify` feature.

mod audit;
mod check;
mod common;
mod coverage;
mod export;
mod fmt;
mod new;
mod validate;

use common::BAD_INPUT;
use plumb_commands::terminal;
use std::process::ExitCode;

/// The path and text of each file under `rules/passes`.
const BUILTIN_PASSES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/passes.rs"));

#[derive(clap::Subcommand)]
pub enum Command {
    Verify(plumb_commands::Verify),
    Validate(validate::Validate),
    Audit(audit::Audit),
    Check(check::Args),
    Export(export::Args),
    Fmt(fmt::Args),
    New(new::Args),
    /// Run the language server, on standard input and output
    Lsp {
        /// What some editors pass to ask for that.
        #[arg(long, hide = true)]
        stdio: bool,
    },
}

pub fn run(command: Command) -> ExitCode {
    let outcome = match command {
        Command::Verify(verify) => Ok(verify.run(BUILTIN_PASSES) as u8),
        Command::Validate(validate) => Ok(validate.run(dialects()) as u8),
        Command::Audit(audit) => Ok(audit.run(dialects()) as u8),
        Command::Check(args) => check::run(&args),
        Command::Export(args) => export::run(&args),
        Command::Fmt(args) => fmt::run(&args),
        Command::New(args) => new::run(&args),
        Command::Lsp { .. } => plumb_lsp::serve().map(|is_clean| u8::from(!is_clean)),
    };
    ExitCode::from(outcome.unwrap_or_else(|message| {
        terminal::note(&format!("error: {message}"));
        BAD_INPUT
    }))
}

/// The built-in ops.
fn dialects() -> plumb_ir::Registry {
    plumb::__private::engine(plumb::Plumb::new()).registry().clone()
}
