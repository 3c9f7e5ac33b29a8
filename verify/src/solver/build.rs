//! Cargo builds no executable of a dependency, so a crate that only depends on Plumb has no `plumb-z3`.
//! This builds one in that crate's target folder, from the sources that Cargo has fetched already.

use super::WORKER;
use std::path::{Path, PathBuf};
use std::process::Command;

/// It names the `z3` crate as the workspace's manifest does.
const MANIFEST: &str = r#"[package]
name = "plumb-z3"
edition = "2024"

[dependencies]
z3 = { version = "0.22", default-features = false }

[profile.dev]
debug = false

[workspace]
"#;

const BUILD_SCRIPT: &str = concat!(
    include_str!("../../link_z3.rs"),
    "fn main() -> std::io::Result<()> { link_without_z3(\"plumb-z3\") }\n"
);

pub(super) fn worker() -> Result<PathBuf, String> {
    let (cargo, output) = (Path::new(env!("CARGO")), Path::new(env!("OUT_DIR")));
    if !output.is_dir() || !cargo.is_file() {
        return Err("there is no such file".into());
    }
    build(cargo, &output.join(WORKER))
        .map_err(|why| format!("there is no such file, and building one failed: {why}"))
}

fn build(cargo: &Path, folder: &Path) -> Result<PathBuf, String> {
    let source = include_str!("../bin/z3.rs");
    for (name, text) in
        [("Cargo.toml", MANIFEST), ("build.rs", BUILD_SCRIPT), ("src/main.rs", source)]
    {
        // A file that is left as it is gives Cargo nothing to do.
        if std::fs::read(folder.join(name)).ok().as_deref() != Some(text.as_bytes()) {
            plumb_files::replace(&folder.join(name), text)?;
        }
    }
    let mut command = Command::new(cargo);
    command.args(["build", "--offline", "--quiet", "--target-dir", "target"]).current_dir(folder);
    let done = command.env("Z3_NO_PKG_CONFIG", "1").output().map_err(|error| error.to_string())?;
    let program = folder.join("target/debug").join(WORKER);
    match done.status.success() && program.is_file() {
        true => Ok(program),
        false => Err(String::from_utf8_lossy(&done.stderr).trim().to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use crate::solver::{Solver, Worker};

    #[test]
    fn the_worker_that_is_built_runs_z3() {
        let (program, solver) = (super::worker().unwrap(), Solver::get().unwrap());
        assert_eq!(Worker::start(&program, &solver.library).unwrap().1, solver.version);
    }
}
