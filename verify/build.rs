//! Remembers the Z3 that is at hand now, so that an installed binary finds it with no environment.

use std::path::{Path, PathBuf};
use std::process::Command;

include!("src/solver/wheel.rs");
include!("link_z3.rs");

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let named = std::env::var_os("PLUMB_Z3").and_then(|path| Path::new(&path).canonicalize().ok());
    if let Some(path) = named.or_else(wheel_folder) {
        println!("cargo::rustc-env=PLUMB_Z3_AT_BUILD={}", path.display());
    }
    link_without_z3("plumb-verify-z3")
}
