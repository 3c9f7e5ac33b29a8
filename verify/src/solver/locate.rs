//! Finds a Z3 library that is new enough, and the executable that runs it.

use super::{Solver, Worker};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

const OLDEST: [u32; 3] = [4, 13, 3];

/// The release that `scripts/install-z3` pins. Budgets, and so verdicts, are those of one release.
pub const PINNED_SOLVER: &str = "5.5.0.0";

/// The executable that is installed beside `plumb`.
pub const WORKER: &str = "plumb-z3";

/// This crate's own build of it, which serves while a stale lock keeps `plumb` from building.
pub const OWN_WORKER: &str = "plumb-verify-z3";

#[derive(Clone, Debug, thiserror::Error)]
pub enum MissingSolver {
    #[error(
        "{0}; run `pip install z3-solver=={PINNED_SOLVER}`, or set PLUMB_Z3 to the path of the library"
    )]
    Library(String),
    #[error(
        "cannot run `{WORKER}`: {0}; it is built and installed with `plumb`, and belongs in this program's folder or on the PATH"
    )]
    Worker(String),
}

/// The file that Z3 is loaded from, and its version.
pub fn solver_library() -> Result<(&'static Path, String), MissingSolver> {
    Solver::get().map(|solver| (&*solver.library, dotted(&solver.version)))
}

fn dotted(version: &[u32]) -> String {
    version.iter().map(u32::to_string).collect::<Vec<_>>().join(".")
}

fn open(program: &Path, library: &Path) -> Result<Solver, MissingSolver> {
    let (worker, version) = Worker::start(program, library)
        .map_err(|error| MissingSolver::Worker(error.to_string()))?;
    if version[..] < OLDEST[..] {
        let found = if version.is_empty() {
            String::new()
        } else {
            format!("Z3 {}, and ", dotted(&version))
        };
        let (library, oldest) = (library.display(), dotted(&OLDEST));
        return Err(MissingSolver::Library(format!(
            "{library} is {found}not Z3 {oldest} or later"
        )));
    }
    Ok(Solver {
        program: program.into(),
        library: library.into(),
        version,
        idle: vec![worker].into(),
    })
}

pub(super) fn find() -> Result<Solver, MissingSolver> {
    let executable = std::env::current_exe().and_then(|path| path.canonicalize()).ok();
    let beside = executable.as_deref().and_then(Path::parent);
    // Cargo's folder for executables is three above a build script's.
    let built = Path::new(env!("OUT_DIR")).ancestors().nth(3);
    let folders = beside.into_iter().chain(built);
    let programs = folders.flat_map(|folder| [WORKER, OWN_WORKER].map(|name| folder.join(name)));
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&search_path).filter(|folder| folder.is_absolute());
    let mut programs = programs.chain(on_path.map(|folder| folder.join(WORKER)));
    let program = match programs.find(|path| path.is_file()) {
        Some(program) => program,
        None => super::build::worker().map_err(MissingSolver::Worker)?,
    };
    // An installed worker may have its library beside it.
    let installed = program.canonicalize().ok();
    let installed = installed.as_deref().and_then(Path::parent).filter(|it| Some(*it) != beside);

    let name = format!("{DLL_PREFIX}z3{DLL_SUFFIX}");
    let file_in = |path: PathBuf| if path.is_dir() { path.join(&name) } else { path };
    if let Some(path) = std::env::var_os("PLUMB_Z3").filter(|path| !path.is_empty()) {
        let path = file_in(path.into());
        let unread =
            |error| MissingSolver::Library(format!("cannot load Z3: {}: {error}", path.display()));
        return open(&program, &path.canonicalize().map_err(unread)?);
    }
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../.tools/z3/z3/lib");
    let files = (beside.into_iter().chain(installed))
        .flat_map(|folder| [folder.to_owned(), folder.join("../lib/plumb"), folder.join("../lib")])
        .chain([checkout])
        .chain(option_env!("PLUMB_Z3_AT_BUILD").map(PathBuf::from))
        .chain(std::iter::once_with(wheel_folder).flatten())
        .map(file_in)
        .filter(|path| path.exists());
    let mut first_error = None;
    // The system's come last, by the names that its loader knows.
    for path in files.chain([&name, "libz3.so.4"].map(PathBuf::from)) {
        match open(&program, &path) {
            Err(error @ MissingSolver::Library(_)) => {
                first_error = first_error.or(path.is_absolute().then_some(error));
            }
            found => return found,
        }
    }
    let none = || MissingSolver::Library(format!("cannot find Z3 {} or later", dotted(&OLDEST)));
    Err(first_error.unwrap_or_else(none))
}

include!("wheel.rs");
