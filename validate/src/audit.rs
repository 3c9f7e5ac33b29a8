//! `plumb audit`: searches another compiler's pass for miscompiles.

mod findings;
mod forms;
mod generate;
mod lessons;
mod program;
mod subject;
mod trial;

use crate::command::Common;
use crate::validator::Validator;
use findings::Findings;
use forms::Forms;
use generate::Generator;
use lessons::Lessons;
use plumb_ir::Registry;
use plumb_verify::Effort;
use plumb_verify::report::{self, Report, Status};
use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use subject::Subject;
use trial::{Bench, Result as Trial};

/// How many batches are tried before their results steer the generator. This does not depend on the
/// number of threads, so neither do the programs.
const BATCHES_PER_ROUND: usize = 8;

/// A batch is run again after each refusal, so it grows only while there are none.
const BATCH_SIZES: std::ops::RangeInclusive<usize> = 16..=256;

/// How far a search goes without `--programs`.
const DEFAULT_PROGRAMS: u32 = 30_000;
const DEFAULT_TIME: Duration = Duration::from_secs(180);

/// Search a command that rewrites MLIR for miscompiles
#[derive(Clone, Debug, clap::Args)]
#[command(
    mut_arg("budget", |arg| arg.default_value("4000000")),
    after_help = "Exit status: 0 all proved, 1 some refuted, 2 bad usage, 3 some undecided, or the command aborted or hung."
)]
pub struct Audit {
    /// The command and its arguments. It reads MLIR on standard input and writes MLIR on standard output
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// How many programs to generate [default: 30,000, or as many as fit in three minutes]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    programs: Option<u32>,
    /// The seed of the generator
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Generate only these dialects and ops, separated by commas [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    ops: Vec<String>,
    /// The op to put the functions in, as in 'gpu.module @kernels'
    #[arg(long, value_name = "OP")]
    within: Option<String>,
    /// The folder for the reproducers
    #[arg(long, value_name = "DIR", default_value = "plumb-audit")]
    out: PathBuf,
    /// How long one run of the command may take before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = plumb_verify::parse_seconds)]
    command_timeout: Duration,
    #[command(flatten)]
    common: Common,
}

impl Audit {
    /// Runs the command, with `dialects` as the built-in ones.
    pub fn run(&self, dialects: Registry) -> Status {
        let audit =
            |validator: &Validator| self.audit(validator).map_err(|it| format!("error: {it}"));
        self.common.run(dialects, Effort::Quick, audit)
    }

    fn audit(&self, validator: &Validator) -> Result<Report, String> {
        let forms = Forms::of(validator, &self.ops)?;
        let subject = Subject::new(&self.command, self.command_timeout);
        let (within, options) = (self.within.as_deref(), self.common.options);
        let bench = Bench { validator, subject, within, options };
        let mut findings = Findings::new(&bench, &self.out);

        // A command that fails on nothing at all would fail on every program.
        let empty = program::Program::default();
        match bench.try_alone(&empty)?.result {
            Trial::Proved { .. } => {}
            result => {
                findings.add(empty, result);
                return findings.report(&Lessons::default());
            }
        }

        let (count, start) = (self.programs.unwrap_or(DEFAULT_PROGRAMS) as usize, Instant::now());
        let mut generator = Generator::new(&forms, self.seed, count);
        let (mut lessons, mut batch_size) = (Lessons::default(), *BATCH_SIZES.start());
        while findings.count() < count {
            if self.programs.is_none() && start.elapsed() > DEFAULT_TIME {
                show_progress("");
                report::note("stopped after three minutes; `--programs N` sets how far to go");
                break;
            }
            let wanted = (BATCHES_PER_ROUND * batch_size).min(count - findings.count());
            let programs: Vec<_> =
                std::iter::from_fn(|| generator.next(&lessons)).take(wanted).collect();
            if programs.is_empty() {
                break;
            }
            let results = bench.try_all(&programs, batch_size)?;
            let failed_runs = results.iter().filter(|result| !result.has_output()).count();
            batch_size = (programs.len() / (failed_runs + 1))
                .clamp(*BATCH_SIZES.start(), *BATCH_SIZES.end());
            for (program, result) in programs.into_iter().zip(results) {
                lessons.learn(&validator.registry, &program, &result);
                findings.add(program, result);
            }
            show_progress(&findings.totals());
        }
        show_progress("");
        report::note(&findings.totals());
        findings.report(&lessons)
    }
}

/// Replaces the last line of a terminal.
fn show_progress(line: &str) {
    if std::io::stderr().is_terminal() {
        let _ = write!(std::io::stderr(), "\r\x1b[K{line}");
    }
}
