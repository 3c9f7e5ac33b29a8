//! Tasks for working on Plumb. None needs a compiled rule, so they run while the lock is stale.

mod dist;
mod mutate;

use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Prove(plumb_verify::Verify),
    Mutate(mutate::Mutate),
    Dist(dist::Dist),
}

fn main() -> ExitCode {
    match Task::parse() {
        Task::Prove(verify) => verify.run(&[]).into(),
        Task::Dist(dist) => match dist.run() {
            Ok(archive) => {
                println!("{}", archive.display());
                ExitCode::SUCCESS
            }
            Err(message) => {
                eprintln!("error: {message}");
                ExitCode::FAILURE
            }
        },
        Task::Mutate(mutate) => match mutate.run() {
            Ok(tally) => {
                print!("{tally}");
                u8::from(!tally.faults.is_empty()).into()
            }
            Err(message) => {
                eprintln!("{message}");
                plumb_verify::report::Status::BadInput.into()
            }
        },
    }
}
