//! Tasks for working on Plumb. None needs a compiled rule, so they run while the lock is stale.

use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Prove(plumb_verify::Verify),
}

fn main() -> ExitCode {
    match Task::parse() {
        Task::Prove(verify) => verify.run(&[]).into(),
    }
}
