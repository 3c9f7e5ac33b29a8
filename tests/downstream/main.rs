//! Crates outside the workspace that depend on Plumb.

mod example;
mod tutorial;

use plumb_testkit::tool::checkout;
use std::path::Path;
use std::process::{Command, Output};

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

/// Runs cargo in a crate. Every such crate shares one target folder, so Plumb is built once for them all.
fn cargo(folder: &Path, args: &[&str]) -> Output {
    let lock = folder.join("Cargo.lock");
    if !lock.exists() {
        std::fs::copy(checkout().join("Cargo.lock"), lock).unwrap();
    }
    let mut command = Command::new(env!("CARGO"));
    command.args(args).arg("--offline").current_dir(folder).env("CARGO_PROFILE_DEV_DEBUG", "false");
    command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("downstream"));
    command.output().unwrap()
}

fn plumb(folder: &Path, args: &[&str]) -> Output {
    Command::new(PLUMB).args(args).current_dir(folder).output().unwrap()
}

/// Asserts a command's exit status, and that it printed `text` to either stream.
#[track_caller]
fn expect(output: &Output, status: i32, text: &str) {
    let printed =
        String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    assert!(
        output.status.code() == Some(status) && printed.contains(text),
        "{}:\n{printed}",
        output.status
    );
}
