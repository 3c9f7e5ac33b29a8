//! `plumb export`.

use super::BUILTIN_PASSES;
use super::common::Exit;
use plumb_commands::terminal;
use plumb_dsl::{Loader, Lock, Program, Unproved};
use plumb_export::{Export, Project};
use plumb_ir::Claim;
use plumb_verify::report::counted;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Write proved passes as C++ for MLIR, or as Rust for reading
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("output").required(true),
    after_help = "Exit status: 0; 1 if --check finds a stale file; 2 if there is an error, or a rule has no current proof."
)]
pub struct Args {
    /// The folder to write C++ to
    #[arg(long, value_name = "DIR", group = "output")]
    cpp: Option<PathBuf>,
    /// The file to write the Rust to that `plumb::rules!` compiles
    #[arg(long, value_name = "FILE", group = "output", conflicts_with_all = ["namespace", "no_tests"])]
    rust: Option<PathBuf>,
    /// Rule files or folders [default: the built-in passes]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The C++ namespace. Exports that are linked together need one each
    #[arg(long, value_name = "NAME", default_value = NAMESPACE)]
    namespace: String,
    /// Write nothing, and fail if a file is missing, out of date or left over
    #[arg(long)]
    check: bool,
    /// Leave DIR/test as it is. Finding the tests takes most of the time, and needs Z3
    #[arg(long)]
    no_tests: bool,
}

pub fn run(args: &Args) -> Exit {
    match (&args.cpp, &args.rust) {
        (Some(folder), _) => run_cpp(args, folder),
        (_, Some(file)) => run_rust(args, file),
        (None, None) => unreachable!("clap requires one"),
    }
}

/// Does what `plumb export --cpp FOLDER PATHS` does.
pub fn write_cpp(paths: &[PathBuf], folder: &Path) -> Result<(), String> {
    cpp(paths, NAMESPACE, true)?.write(folder).map(drop)
}

fn cpp(paths: &[PathBuf], namespace: &str, has_tests: bool) -> Result<Export, String> {
    let own = (!paths.is_empty()).then(|| proved(paths)).transpose()?;
    let builtin = builtin()?;
    let (project, library) = match &own {
        Some(own) => (own.project(), Some(builtin.project())),
        None => (builtin.project(), None),
    };
    let mut export = plumb_export::cpp(project, library, namespace)?;
    if has_tests {
        let (own, library) =
            ((project.program, project.claims), (&builtin.program, &builtin.claims[..]));
        let tests = plumb_cases::lit_tests(own, library, &export.borrowed)?;
        tests.files.iter().for_each(|(name, text)| export.add(format!("test/{name}"), text));
        export.warnings.extend(tests.warnings);
    }
    export.warnings.iter().for_each(|warning| terminal::note(&format!("warning: {warning}")));
    Ok(export)
}

fn run_cpp(args: &Args, folder: &Path) -> Exit {
    let export = cpp(&args.paths, &args.namespace, !args.no_tests)?;
    let summary = format!("{}: {}", folder.display(), counted(export.files().len(), "file"));
    if !args.check {
        let changed = export.write(folder)?.len();
        return terminal::print(&format!("{summary}, {changed} changed\n")).map(|()| 0);
    }
    match Vec::from_iter(export.stale(folder)?.iter().map(|path| folder.join(path))) {
        stale if stale.is_empty() => {
            terminal::print(&format!("{summary}, all current\n")).map(|()| 0)
        }
        stale => report_stale(&stale),
    }
}

fn run_rust(args: &Args, file: &Path) -> Exit {
    let Proved { program, claims } =
        if args.paths.is_empty() { builtin()? } else { proved(&args.paths)? };
    let source = plumb_codegen::rust::source(&program, &claims)?;
    let text = format!("{RUST_MARK} It is for reading: no build uses it.\n\n{source}");
    let old =
        file.is_file().then(|| std::fs::read_to_string(file).ok()).flatten().unwrap_or_default();
    // Git may have given the file other line endings.
    let state = if old.replace("\r\n", "\n") == text {
        "current"
    } else if args.check {
        return report_stale(&[file.to_owned()]);
    } else if file.symlink_metadata().is_ok() && !old.starts_with(RUST_MARK) {
        return Err(format!(
            "{} was not written by `plumb export --rust`: move it, or export to another file",
            file.display()
        ));
    } else {
        plumb_files::replace(file, &text)?;
        "written"
    };
    terminal::print(&format!("{}: {state}\n", file.display())).map(|()| 0)
}

fn report_stale(paths: &[PathBuf]) -> Exit {
    paths.iter().for_each(|path| terminal::note(&format!("stale: {}", path.display())));
    let count = counted(paths.len(), "stale file");
    terminal::note(&format!("error: {count}: run this again without --check"));
    Ok(1)
}

struct Proved {
    program: Program,
    claims: Vec<Claim>,
}

impl Proved {
    fn project(&self) -> Project<'_> {
        Project { program: &self.program, claims: &self.claims }
    }
}

/// The built-in passes, with the claims that they were compiled under.
fn builtin() -> Result<Proved, String> {
    let loader = BUILTIN_PASSES
        .iter()
        .fold(Loader::default(), |all, (path, text)| all.with_text(path, text));
    let program = loader.load(&Vec::from_iter(BUILTIN_PASSES.iter().map(|(path, _)| path.into())));
    let engine = plumb::__private::engine(plumb::Plumb::new());
    let compiled = engine.sets().iter().flat_map(|set| set.library.rules.iter().zip(&set.claims));
    let claims: HashMap<_, _> = compiled.map(|(rule, claim)| (&rule.def.name, *claim)).collect();
    let claim = |rule: &plumb_ir::Rule| {
        claims.get(&rule.name).copied().flatten().ok_or(format!("`{}` has no proof", rule.name))
    };
    Ok(Proved { claims: program.rules().map(claim).collect::<Result<_, _>>()?, program })
}

/// The rules of `paths`, if each has a current proof, and so has each obligation of their ops.
fn proved(paths: &[PathBuf]) -> Result<Proved, String> {
    let (program, mut lock) = (plumb_dsl::load(paths), Lock::default());
    for path in plumb_dsl::group_by_lock(paths.to_vec()).keys() {
        lock.0.extend(Lock::read(path).map_err(|error| error.to_string())?.0);
    }
    let Unproved { summary, needs_proofs, diagnostics } = match program.claims(&lock) {
        Ok(claims) => return Ok(Proved { program, claims }),
        Err(unproved) => unproved,
    };
    terminal::show(&diagnostics, &program.sources);
    let paths = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())).join(" ");
    let advice = if needs_proofs { format!(": run `plumb verify {paths}`") } else { String::new() };
    Err(format!("nothing was exported, since {summary}{advice}"))
}
