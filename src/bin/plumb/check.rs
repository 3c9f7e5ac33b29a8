//! `plumb check`.

use crate::terminal::{self, BAD_INPUT, Outcome, counted};
use plumb_dsl::Severity;
use std::path::PathBuf;

/// Find the errors in rule files, without proving them
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0, or 2 if there is an error.")]
pub struct Args {
    /// Rule files or folders [default: the project's rules/]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// List the ops, types and shapes that each lowering pass has no rule for
    #[arg(long)]
    coverage: bool,
}

pub fn run(args: &Args) -> Outcome {
    let (mut rules, mut errors) = (0, 0);
    for paths in plumb_dsl::group_by_lock(terminal::or_project_rules(&args.paths)?).values() {
        let program = plumb_dsl::load(paths);
        let diagnostics = program.check();
        terminal::show(&diagnostics, &program.sources);
        rules += program.rules().count();
        errors += diagnostics.iter().filter(|found| found.severity == Severity::Error).count();
        if args.coverage && errors == 0 {
            terminal::print(&crate::coverage::report(program.library))?;
        }
    }
    if errors > 0 {
        terminal::note(&format!("{}\n", counted(errors, "error")));
        return Ok(BAD_INPUT);
    }
    terminal::print(&format!("{}: no errors\n", counted(rules, "rule"))).map(|()| 0)
}
