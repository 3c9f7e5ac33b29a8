//! `plumb validate`, and what it shares with `plumb audit`.

use plumb_commands::{Format, LimitFlags, Status, terminal};
use plumb_ir::Registry;
use plumb_validate::{Options, Validator};
use plumb_verify::report::Report;
use plumb_verify::{Effort, Prover, in_pool};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

// The flags of both commands.
#[derive(Clone, Debug, clap::Args)]
pub struct Common {
    /// Also read the dialects in this rule file or folder; may be repeated
    #[arg(long, value_name = "PATH")]
    pub rules: Vec<PathBuf>,
    /// The width of `index` [default: that of the data layout or of a function's boundary casts, or else 64]
    #[arg(long, value_name = "BITS", value_parser = clap::value_parser!(u32).range(1..=64))]
    pub index_bitwidth: Option<u32>,
    /// Assume that no argument is poison
    #[arg(long)]
    pub no_poison_args: bool,
    /// Assume that the memref arguments and globals of one element type lie apart
    #[arg(long)]
    pub no_alias_args: bool,
    /// How to write the results
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub limits: LimitFlags,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

impl Common {
    pub fn options(&self) -> Options {
        Options {
            index_bitwidth: self.index_bitwidth,
            no_poison_args: self.no_poison_args,
            no_alias_args: self.no_alias_args,
        }
    }

    /// Makes a report with the dialects of `registry` and of `--rules`, and prints it.
    pub fn run(
        &self,
        mut registry: Registry,
        effort: Effort,
        work: impl FnOnce(&Validator) -> Result<Report, String> + Send,
    ) -> Status {
        let run = || {
            let prover =
                Prover::new(self.limits.limits()).map_err(|error| format!("error: {error}"))?;
            self.add_rules(&mut registry, &prover)?;
            let validator = Validator::new(registry, prover, effort);
            let report = in_pool(self.jobs, || Ok(work(&validator)));
            let report = report.map_err(|error| format!("error: {error}"))??;
            self.format.print(&report).map_err(|error| format!("error: {error}"))?;
            validator
                .prover()
                .emit_error()
                .map_or(Ok(Status::of(&report)), |error| Err(format!("error: {error}")))
        };
        run().unwrap_or_else(|message: String| {
            terminal::note(&message);
            Status::BadInput
        })
    }

    fn add_rules(&self, registry: &mut Registry, prover: &Prover) -> Result<(), String> {
        if self.rules.is_empty() {
            return Ok(());
        }
        let program = plumb_dsl::load(&self.rules);
        let diagnostics =
            if program.has_errors() { program.diagnostics.clone() } else { program.check_ops() };
        if diagnostics.iter().any(|it| it.severity == plumb_dsl::Severity::Error) {
            return Err(program.render(&diagnostics, terminal::wants_colour(&std::io::stderr())));
        }
        // A proof by steps refines one operand at a time, and swaps those of a commutative op.
        for it in program.obligations() {
            if let Err(verdict) = prover.prove_op(&program.registry, it.def, it.obligation) {
                let place = program.sources.place(it.def.span);
                return Err(format!("{place}: error: {}", verdict.message().unwrap_or_default()));
            }
        }
        registry.add(program.library).map_err(|conflict| format!("error: {conflict}"))
    }
}

/// Prove that each function of one MLIR file refines its original in another
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Exit status: 0 proved, 1 refuted, 2 bad usage or input, 3 undecided or unsupported."
)]
pub struct Validate {
    /// The original MLIR file, or - for standard input
    before: PathBuf,
    /// The rewritten MLIR file, or - for standard input
    after: PathBuf,
    #[command(flatten)]
    common: Common,
}

/// A file's name for messages, and its text.
fn read(path: &Path) -> Result<(String, String), String> {
    let path = Some(path).filter(|path| *path != "-");
    let name = path.map_or("<stdin>".into(), |path| path.display().to_string());
    let bytes =
        crate::opt::read(path).map_err(|error| format!("error: cannot read {name}: {error}"))?;
    let text = plumb_mlir::decode(bytes).map_err(|error| format!("{name}: error: {error}"))?;
    Ok((name, text.into()))
}

impl Validate {
    /// Runs the command, with `dialects` as the built-in ones.
    pub fn run(&self, dialects: Registry) -> Status {
        self.common.run(dialects, Effort::Full, |validator| {
            if self.before == Path::new("-") && self.after == self.before {
                return Err("error: only one of the two files can be standard input".into());
            }
            let (before, after) = (read(&self.before)?, read(&self.after)?);
            validator.texts([(&before.0, &before.1), (&after.0, &after.1)], self.common.options())
        })
    }
}
