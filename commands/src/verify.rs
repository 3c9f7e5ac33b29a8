//! `plumb verify`, which is also `cargo xtask prove`.

mod ledger;
mod outcome;
mod own_rules;
mod progress;
mod project;
mod trusted;

pub use own_rules::{OwnRules, Proving};

use crate::report::json;
use crate::{Format, LimitFlags, Status, terminal};
use plumb_dsl::{Diagnostic, Sources};
use plumb_verify::report::Report;
use plumb_verify::{MissingSolver, Prover, in_pool};
use project::Project;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::OnceLock;
use trusted::Trusted;

/// Prove rule files, and record the proofs in rules.lock
#[derive(Clone, Debug, Default, clap::Args)]
#[command(after_help = "Exit status: 0 proved, 1 refuted, 2 bad usage or input, 3 undecided.")]
pub struct Verify {
    /// Rule files or folders [default: the project's rules/, or else the built-in rules]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Prove every rule afresh, write nothing, and fail if rules.lock differs
    #[arg(long)]
    pub locked: bool,
    /// Only the rules whose name, PASS/RULE, contains TEXT; may be repeated
    #[arg(long, value_name = "TEXT")]
    pub filter: Vec<String>,
    /// Only the I-th of N even shares of the rules, counted from 1
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    pub shard: Option<(usize, usize)>,
    /// How to write the results
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// List each assumption, theorem, extern, licensed rule and approximate rule, with what rests on it
    #[arg(long)]
    pub trusted: bool,
    /// Write each counterexample into DIR, as a before and after pair of MLIR files
    #[arg(long, value_name = "DIR")]
    pub emit_mlir: Option<PathBuf>,
    #[command(flatten)]
    pub limits: LimitFlags,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Say on standard error how each rule was decided, at which widths, and how long it took
    #[arg(long, short)]
    pub verbose: bool,
}

fn parse_shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
    numbers.filter(|(i, n)| (1..=*n).contains(i)).ok_or("expected I/N, with I from 1 to N")
}

/// What one run shares between its projects.
struct Session<'a> {
    options: &'a Verify,
    prover: OnceLock<Result<Prover, MissingSolver>>,
    voice: Voice,
    /// Whether to prove even what the lock has a proof of.
    is_afresh: bool,
}

/// What a run says on standard error.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Voice {
    Silent,
    /// Diagnostics, and on a terminal how far it has come.
    Usual,
    /// The same, and how far it has come elsewhere too.
    Logging,
}

impl Session<'_> {
    fn new(options: &Verify, voice: Voice) -> Session<'_> {
        let is_afresh = options.locked || options.limits.emit_smt.is_some();
        Session { options, prover: OnceLock::new(), voice, is_afresh }
    }

    /// Says whether it has shown any.
    fn show(&self, diagnostics: &[Diagnostic], sources: &Sources) -> bool {
        let shows = self.voice != Voice::Silent && !diagnostics.is_empty();
        if shows {
            terminal::show(diagnostics, sources);
        }
        shows
    }

    /// Z3 is opened only when there is something to prove.
    fn prover(&self) -> Result<&Prover, String> {
        let prover = self.prover.get_or_init(|| Prover::new(self.options.limits.limits()));
        prover.as_ref().map_err(ToString::to_string)
    }
}

impl Verify {
    /// Runs the command. `builtin` has the path and text of each file to prove where there is no project.
    pub fn run(&self, builtin: &[(&str, &str)]) -> Status {
        in_pool(self.jobs, || self.verify(builtin)).unwrap_or_else(|message| {
            terminal::note(&format!("error: {message}"));
            Status::BadInput
        })
    }

    fn verify(&self, builtin: &[(&str, &str)]) -> Result<Status, String> {
        let session = Session::new(self, Voice::Usual);
        let mut report = Report { noun: "rule", ..Report::default() };
        let mut trusted = Trusted::default();
        let projects = Project::all(self, builtin)?;
        let is_loaded = !projects.iter().any(|project| project.program.has_errors());
        let has_named = |Project { program, .. }: &Project| {
            program.rules().any(|rule| self.is_named(&rule.name))
                || program.obligations().iter().any(|it| self.is_named(&it.name))
        };
        if is_loaded && !self.filter.is_empty() && !projects.iter().any(has_named) {
            return Err(format!("no rule's name contains `{}`", self.filter.join("` or `")));
        }
        for project in &projects {
            let (program, (shard, shards)) = (&project.program, self.shard.unwrap_or((1, 1)));
            let named =
                program.rule_indices().filter(|index| self.is_named(&program.rule(*index).name));
            let chosen = named.skip(shard - 1).step_by(shards).collect();
            project.verify(&session, chosen, &mut report, &mut trusted)?;
        }
        let verdicts = self.format.render(&report, terminal::wants_colour(&std::io::stdout()));
        terminal::print(&match self.format {
            _ if !self.trusted => verdicts,
            Format::Text | Format::Github => format!("{trusted}{verdicts}"),
            Format::Json => {
                let mut document = json::document(&report);
                document["trusted"] = trusted.to_json();
                format!("{document:#}\n")
            }
            Format::Junit => {
                terminal::note(&trusted.to_string());
                verdicts
            }
        })?;
        match session.prover.get().and_then(|prover| prover.as_ref().ok()?.emit_error()) {
            Some(error) => Err(error.to_owned()),
            None => Ok(Status::of(&report)),
        }
    }

    fn is_named(&self, name: &str) -> bool {
        self.filter.is_empty() || self.filter.iter().any(|text| name.contains(text))
    }
}
