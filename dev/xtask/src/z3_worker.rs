//! `cargo run` builds only the executable that it runs, and proving needs a second.

use std::process::Command;

/// Builds the prover's own `plumb-z3` beside this executable, unless it is newer than its source.
pub fn build() -> Result<(), String> {
    let modified = |path: std::path::PathBuf| path.metadata().and_then(|it| it.modified()).ok();
    let worker =
        std::env::current_exe().ok().map(|own| own.with_file_name(plumb_verify::OWN_WORKER));
    if worker.and_then(modified) > modified(crate::dist::root().join("verify/src/bin/z3.rs")) {
        return Ok(());
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--quiet",
        "--bin",
        plumb_verify::OWN_WORKER,
        "--package",
        "plumb-verify",
    ]);
    // With the same packages, cargo picks the same features, and has only the executable to build.
    cargo.args(["--package", "xtask"]).args((!cfg!(debug_assertions)).then_some("--release"));
    crate::dist::output(cargo.current_dir(crate::dist::root())).map(drop)
}
