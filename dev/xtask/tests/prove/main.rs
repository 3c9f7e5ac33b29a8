//! `plumb verify` as its users meet it: rule files in, reports and a lock out.

mod lints;
mod lock;
mod obligations;
mod outputs;
mod second_solver;

use plumb_testkit::{Folder, Run};
use std::process::Command;

fn command(folder: &Folder, args: &[&str]) -> Command {
    folder.command(env!("CARGO_BIN_EXE_xtask"), &[&["prove"], args].concat())
}

fn prove(folder: &Folder, args: &[&str]) -> Run {
    Run::of(&mut command(folder, args))
}
