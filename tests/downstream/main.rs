//! Projects outside the workspace that depend on Plumb.

#![cfg(feature = "verify")]

mod cpp;
mod example;
mod tutorial;

use plumb_testkit::Run;
use plumb_testkit::tool::checkout;
use std::path::Path;
use std::process::Command;

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

/// Runs cargo in a crate. Every such crate shares one target folder, so Plumb is built once for them all.
fn cargo(folder: &Path, args: &[&str]) -> Run {
    let lock = folder.join("Cargo.lock");
    if !lock.exists() {
        std::fs::copy(checkout().join("Cargo.lock"), lock).unwrap();
    }
    let mut command = Command::new(env!("CARGO"));
    command.arg("--offline").args(args).current_dir(folder).env("CARGO_PROFILE_DEV_DEBUG", "false");
    command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("downstream"));
    Run::of(&mut command)
}
