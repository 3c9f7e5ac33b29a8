//! Finds a Z3 library that is new enough.

use super::Solver;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(super) const OLDEST: [u32; 3] = [4, 13, 3];

/// The release that `scripts/install-z3` pins. Budgets, and so verdicts, are those of one release.
pub const PINNED_SOLVER: &str = "5.5.0.0";

#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "{0}; run `pip install z3-solver=={PINNED_SOLVER}`, or set PLUMB_Z3 to the path of the library"
)]
pub struct MissingSolver(String);

/// The file that Z3 is loaded from, and its version.
pub fn solver_library() -> Result<(&'static Path, String), MissingSolver> {
    Solver::get().map(|solver| (&*solver.path, dotted(solver.version)))
}

fn dotted(version: [u32; 3]) -> String {
    version.map(|part| part.to_string()).join(".")
}

fn open(path: &Path) -> Result<Solver, MissingSolver> {
    let solver = Solver::open(path.as_os_str())
        .map_err(|error| MissingSolver(format!("cannot load Z3: {error}")))?;
    if solver.version < OLDEST {
        let (found, oldest) = (dotted(solver.version), dotted(OLDEST));
        let path = path.display();
        return Err(MissingSolver(format!(
            "{path} is Z3 {found}, and {oldest} or later is needed"
        )));
    }
    Ok(solver)
}

pub(super) fn find() -> Result<Solver, MissingSolver> {
    let name = libloading::library_filename("z3");
    if let Some(path) = std::env::var_os("PLUMB_Z3").filter(|path| !path.is_empty()) {
        let path = PathBuf::from(path);
        return open(&if path.is_dir() { path.join(name) } else { path });
    }
    let executable = std::env::current_exe().and_then(|path| path.canonicalize()).ok();
    let beside = executable.as_deref().and_then(Path::parent).into_iter();
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../.tools/z3/z3/lib");
    let folders = (beside.flat_map(|folder| {
        [folder.to_owned(), folder.join("../lib/plumb"), folder.join("../lib")]
    }))
    .chain([checkout])
    .chain(option_env!("PLUMB_Z3_AT_BUILD").map(PathBuf::from))
    .chain(std::iter::once_with(wheel_folder).flatten());
    let files = folders.map(|folder| if folder.is_file() { folder } else { folder.join(&name) });
    let mut first_error = None;
    for path in files.filter(|path| path.exists()) {
        match open(&path) {
            Ok(solver) => return Ok(solver),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    // The system's, by the names that its loader knows.
    for path in [Path::new(&name), Path::new("libz3.so.4")] {
        if Solver::open(path.as_os_str()).is_ok() {
            return open(path).map_err(|error| first_error.unwrap_or(error));
        }
    }
    Err(first_error.unwrap_or_else(|| MissingSolver("cannot find Z3".into())))
}

include!("wheel.rs");
