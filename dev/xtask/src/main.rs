//! Tasks for working on Plumb. None needs a compiled rule, so they run while the lock is stale.

mod dist;
mod generate;
mod mutate;
mod mutate_code;
mod z3_worker;

use clap::Parser;
use std::fmt::Display;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Prove(plumb_commands::Verify),
    Mutate(mutate::Mutate),
    MutateCode(mutate_code::MutateCode),
    Generate(generate::Generate),
    Dist(dist::Dist),
}

fn main() -> ExitCode {
    let task = Task::parse();
    if let Err(message) = z3_worker::build() {
        eprintln!("error: {message}");
        return plumb_commands::Status::BadInput.into();
    }
    match task {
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
        Task::Mutate(mutate) => report(mutate.run(), |tally| tally.faults.is_empty()),
        // A survivor may behave the same, which takes a reader to tell.
        Task::MutateCode(mutate) => report(mutate.run(), |_| true),
        Task::Generate(generate) => report(generate.run(), |tally| tally.findings.is_empty()),
    }
}

fn report<T: Display>(tally: Result<T, String>, is_clean: fn(&T) -> bool) -> ExitCode {
    match tally {
        Ok(tally) => {
            print!("{tally}");
            u8::from(!is_clean(&tally)).into()
        }
        Err(message) => {
            eprintln!("{message}");
            plumb_commands::Status::BadInput.into()
        }
    }
}
