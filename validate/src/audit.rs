//! `plumb audit`: searches another compiler's pass for miscompiles.

mod feedback;
mod findings;
mod forms;
mod generate;
mod program;
mod subject;
mod trial;

use crate::Options;
use crate::validator::Validator;
use feedback::Feedback;
use findings::Findings;
use forms::Forms;
use generate::Generator;
use plumb_verify::report::Report;
use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};
use subject::Subject;
use trial::{Bench, Result as Trial};

/// How many batches are tried before their results steer the generator. This does not depend on the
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
    /// `progress` is given the totals now and then.
    pub fn run(&self, validator: &Validator, progress: impl Fn(&str)) -> Result<Searched, String> {
        let forms = Forms::of(validator, self.ops)?;
        let subject = Subject::new(self.command, self.command_timeout);
        let bench = Bench { validator, subject, within: self.within, options: self.options };
        let mut findings = Findings::new(&bench, self.out);

        // A command that fails on nothing at all would fail on every program.
        let empty = program::Program::default();
        match bench.try_alone(&empty)?.result {
            Trial::Proved { .. } => {}
            result => {
                findings.add(empty, result);
                let report = findings.report(&Feedback::default())?;
                return Ok(Searched { report, totals: None, ran_out_of_time: false });
            }
        }

        let (count, start) = (self.programs, Instant::now());
        let mut generator = Generator::new(&forms, self.seed, count);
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
            let results = bench.try_all(&programs, batch_size)?;
            let failed_runs = results.iter().filter(|result| !result.has_output()).count();
            batch_size = (programs.len() / (failed_runs + 1))
                .clamp(*BATCH_SIZES.start(), *BATCH_SIZES.end());
            for (program, result) in programs.into_iter().zip(results) {
                feedback.record(&validator.registry, &program, &result);
                findings.add(program, result);
            }
            progress(&findings.totals());
        }
        let totals = Some(findings.totals());
        Ok(Searched { report: findings.report(&feedback)?, totals, ran_out_of_time })
    }
}
