//! `plumb completions`.

use clap::{Arg, ArgAction, Command};
use std::io::Write;
use std::process::ExitCode;

/// Write a shell's completion script to standard output
#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, command: Command) -> ExitCode {
    // clap keeps the names for good.
    let plumb: &plumb::Plumb = Box::leak(Box::default());
    let passes = plumb
        .passes()
        .into_iter()
        .map(|name| Arg::new(name).long(name).action(ArgAction::SetTrue).help("Run this pass"));
    let mut command = command.mut_subcommand("opt", |opt| opt.args(passes));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "plumb", &mut script);
    match std::io::stdout().write_all(&script) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the script: {error}");
            ExitCode::from(2)
        }
        _ => ExitCode::SUCCESS,
    }
}
