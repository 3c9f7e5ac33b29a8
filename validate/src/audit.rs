//! `plumb audit`: searches another compiler's pass for miscompiles.

mod command;
mod feedback;
mod findings;
mod outcome;
mod programs;
mod role_feedback;
mod runner;

use crate::Options;
use crate::validator::Validator;
use command::Command;
use feedback::Feedback;
use findings::Findings;
use plumb_generator::Program;
use plumb_verify::report::Report;
use programs::{Programs, Stock};
use runner::Runner;
use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

/// How many batches are tried before their outcomes steer the generator. This does not depend on the
/// number of threads, so neither do the programs.
const BATCHES_PER_ROUND: usize = 8;

/// A batch is run again after each refusal, so it grows only while there are none.
const BATCH_SIZES: std::ops::RangeInclusive<usize> = 16..=256;

/// A search for miscompiles by a command that reads and writes MLIR.
pub struct Search<'a> {
    pub command: &'a [OsString],
    /// How long one run may take before it counts as a hang.
    pub command_timeout: Duration,
    pub programs: usize,
    pub time: Option<Duration>,
    pub seed: u64,
    /// The dialects and ops to generate; all, if it is empty.
    pub ops: &'a [String],
    /// Whether to generate `reassoc`, `arcp` and `contract`.
    pub fast_math: bool,
    /// The op to put the functions in.
    pub within: Option<&'a str>,
    /// The folder for the reproducers.
    pub out: &'a Path,
    pub options: Options,
}

pub struct Searched {
    pub report: Report,
    /// How the programs fared, in one line, unless the command fails on an empty one.
    pub totals: Option<String>,
    pub ran_out_of_time: bool,
}

impl Search<'_> {
    /// The default budget of a query. More programs find more faults than longer proofs do.
    pub const BUDGET: u32 = 4_000_000;

    /// `progress` is given the totals now and then.
    pub fn run(&self, validator: &Validator, progress: impl Fn(&str)) -> Result<Searched, String> {
        let stock = Stock::new(validator, self.ops)?;
        let command = Command { words: self.command, timeout: self.command_timeout };
        let runner = Runner { validator, command, within: self.within, options: self.options };
        let mut findings = Findings::new(&runner, self.out);

        // A command that fails on nothing at all would fail on every program.
        let (.., outcome) = runner.try_alone(&Program::default())?;
        if !outcome.is_proved() {
            findings.add(Program::default(), outcome);
            let report = findings.report(&Feedback::default())?;
            return Ok(Searched { report, totals: None, ran_out_of_time: false });
        }

        let (count, start) = (self.programs, Instant::now());
        let mut generator = Programs::new(&validator.registry, &stock, self.seed, count);
        generator.grants_licences = self.fast_math;
        let (mut feedback, mut batch_size) = (Feedback::default(), *BATCH_SIZES.start());
        let mut ran_out_of_time = false;
        while findings.count() < count {
            ran_out_of_time = self.time.is_some_and(|limit| start.elapsed() > limit);
            if ran_out_of_time {
                break;
            }
            let wanted = (BATCHES_PER_ROUND * batch_size).min(count - findings.count());
            let programs: Vec<_> =
                std::iter::from_fn(|| generator.next(&feedback)).take(wanted).collect();
            if programs.is_empty() {
                break;
            }
            let outcomes = runner.try_all(&programs, batch_size)?;
            let failed_runs = outcomes.iter().filter(|it| it.verdict().is_none()).count();
            batch_size = (programs.len() / (failed_runs + 1))
                .clamp(*BATCH_SIZES.start(), *BATCH_SIZES.end());
            for (program, outcome) in programs.into_iter().zip(outcomes) {
                feedback.record(&validator.registry, &program, &outcome);
                findings.add(program, outcome);
            }
            progress(&findings.totals());
        }
        let totals = Some(findings.totals());
        Ok(Searched { report: findings.report(&feedback)?, totals, ran_out_of_time })
    }
}
