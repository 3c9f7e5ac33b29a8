//! `plumb export`.

use super::BUILTIN_PASSES;
use super::common::Exit;
use plumb_commands::terminal;
use plumb_dsl::{Diagnostic, Loader, Lock, Program};
use plumb_export::Project;
use plumb_ir::{Claim, Span};
use plumb_verify::report::counted;
use std::collections::HashMap;
use std::path::PathBuf;

/// How many unproved rules an error shows.
const MAX_LISTED: usize = 5;

/// Write proved passes as C++ for MLIR
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0; 1 if --check finds a stale file; 2 if there is an error, or a rule has no current proof."
)]
pub struct Args {
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    cpp: PathBuf,
    /// Rule files or folders [default: the built-in passes]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The C++ namespace. Exports that are linked together need one each
    #[arg(long, value_name = "NAME", default_value = "plumb")]
    namespace: String,
    /// Write nothing, and fail if a file is missing, out of date or left over
    #[arg(long)]
    check: bool,
    /// Leave DIR/test as it is. Finding the tests takes most of the time, and needs Z3
    #[arg(long)]
    no_tests: bool,
}

pub fn run(args: &Args) -> Exit {
    let own = (!args.paths.is_empty()).then(|| proved(&args.paths)).transpose()?;
    let builtin = builtin()?;
    let (project, library) = match &own {
        Some(own) => (own.project(), Some(builtin.project())),
        None => (builtin.project(), None),
    };
    let mut export = plumb_export::cpp(project, library, &args.namespace)?;
    if !args.no_tests {
        let (own, library) =
            ((project.program, project.claims), (&builtin.program, &builtin.claims[..]));
        let tests = plumb_cases::lit_tests(own, library, &export.borrowed)?;
        tests.files.iter().for_each(|(name, text)| export.add(format!("test/{name}"), text));
        export.warnings.extend(tests.warnings);
    }
    export.warnings.iter().for_each(|warning| terminal::note(&format!("warning: {warning}")));

    let (folder, files) = (args.cpp.display(), counted(export.files().len(), "file"));
    if !args.check {
        let changed = export.write(&args.cpp)?.len();
        return terminal::print(&format!("{folder}: {files}, {changed} changed\n")).map(|()| 0);
    }
    let stale = export.stale(&args.cpp)?;
    if stale.is_empty() {
        return terminal::print(&format!("{folder}: {files}, all current\n")).map(|()| 0);
    }
    stale
        .iter()
        .for_each(|path| terminal::note(&format!("stale: {}", args.cpp.join(path).display())));
    terminal::note(&format!(
        "error: {}: run this again without --check",
        counted(stale.len(), "stale file")
    ));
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
    let proofs = Vec::from_iter(program.rule_indices().map(|index| program.proof(index, &lock)));
    let rules = program.rules().zip(&proofs).filter(|(_, proof)| proof.is_none());
    let obligations = program.obligations();
    let obligations = obligations.iter().filter(|it| it.proof(&lock).is_none());
    let unproved: Vec<(&String, Span)> = (rules.map(|(rule, _)| (&rule.name, rule.span)))
        .chain(obligations.map(|it| (&it.name, it.def.span)))
        .collect();
    if unproved.is_empty() && !program.has_errors() {
        let claims = proofs.iter().flatten().map(|proof| proof.claim).collect();
        return Ok(Proved { program, claims });
    }

    // A proof implies that its rule was checked, so the checker has run on none so far.
    let errors = Vec::from_iter(program.check().into_iter().filter(Diagnostic::is_error));
    if !errors.is_empty() {
        terminal::show(&errors, &program.sources);
        return Err(format!("nothing was exported: {}", counted(errors.len(), "error")));
    }
    let describe = |&(name, span): &(&String, Span)| {
        let state = match lock.0.keys().any(|(recorded, _)| recorded == name) {
            true => "has changed since it was proved, or something that it uses has, or the prover",
            false => "has not been proved",
        };
        Diagnostic::error(span, format!("`{name}` {state}"))
    };
    terminal::show(
        &Vec::from_iter(unproved.iter().take(MAX_LISTED).map(describe)),
        &program.sources,
    );
    let paths = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())).join(" ");
    Err(format!(
        "nothing was exported, since rules.lock lacks {}: run `plumb verify {paths}`",
        counted(unproved.len(), "current proof")
    ))
}
