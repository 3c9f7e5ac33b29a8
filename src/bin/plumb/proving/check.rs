//! `plumb check`.

use super::common::{BAD_INPUT, Exit, or_project_rules};
use super::coverage;
use plumb::__private::Example;
use plumb_commands::terminal;
use plumb_dsl::{Diagnostic, Lock, Program};
use plumb_engine::{Engine, RuleSet};
use plumb_ir::{Claim, Reach};
use plumb_verify::report::counted;
use std::path::PathBuf;

/// Find the errors in rule files, and run their examples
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

pub fn run(args: &Args) -> Exit {
    let (mut rules, mut examples, mut errors) = (0, 0, 0);
    for (lock, paths) in &plumb_dsl::group_by_lock(or_project_rules(&args.paths)?) {
        let program = plumb_dsl::load(paths);
        let mut diagnostics = program.check();
        if !diagnostics.iter().any(Diagnostic::is_error) {
            let lock = Lock::read(lock).map_err(|error| error.to_string())?;
            diagnostics.extend(plumb_dsl::with_deep_stack(|| failed_examples(&program, &lock)));
        }
        examples += program.examples.len();
        terminal::show(&diagnostics, &program.sources);
        rules += program.rules().count();
        errors += diagnostics.iter().filter(|found| found.is_error()).count();
        if args.coverage && errors == 0 {
            terminal::print(&coverage::report(program.library))?;
        }
    }
    if errors > 0 {
        terminal::note(&counted(errors, "error"));
        return Ok(BAD_INPUT);
    }
    let (rules, examples) = (counted(rules, "rule"), counted(examples, "example"));
    terminal::print(&format!("{rules}, {examples}: no errors\n")).map(|()| 0)
}

/// Examples are tests, and nothing is made of their output, so they run on rules that are not proved too.
fn failed_examples(program: &Program, lock: &Lock) -> Vec<Diagnostic> {
    let claim = |index: usize| {
        let (rule, proof) = (program.rule(index), program.proof(index, lock));
        let mut hoped = Claim::unproved(rule);
        if plumb_semantics::Definitions::of(&program.registry, rule).is_some() {
            hoped.reach = Reach::AllTypes;
        }
        Some(proof.map_or(hoped, |proof| proof.claim))
    };
    let claims = program.rule_indices().map(claim).collect();
    let mut engine = Engine::default();
    let set = RuleSet { library: program.library.clone(), claims, native: None };
    engine.add(set).expect("nothing conflicts with the first rules");
    let failure = |plumb_dsl::Example { rule, input, output, span }: &plumb_dsl::Example| {
        let failure = Example { rule, input, output: output.as_deref() }.run(&engine).err()?;
        let details = Some(failure.details).filter(|details| !details.is_empty());
        Some(Diagnostic::error(*span, failure.message).with_help(details))
    };
    program.examples.iter().filter_map(failure).collect()
}
