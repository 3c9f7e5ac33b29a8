//! Random dialects and rules, proved and then run: what is proved must be right in the engine.
//!
//! `write` makes the rule files, `admit` keeps what the prover accepts, and `run` holds the engine's
//! output to its input.

mod admit;
mod dice;
mod run;
mod tally;
mod write;

use dice::Dice;
use plumb_verify::report::Verdict;
use plumb_verify::{Limits, Prover};
use rayon::prelude::*;
use std::num::NonZeroUsize;
use tally::Tally;
use write::{Case, RULES_IN_A_CASE};

const CASES_IN_A_FILE: usize = 25;

/// A rule that is hard to prove teaches no more than an easy one, so it is left undecided.
const BUDGET: u32 = 200_000;

/// Generate random dialects and rules, run those that are proved, and evaluate the output against the input
#[derive(clap::Args)]
pub struct Generate {
    /// How many rules to generate
    #[arg(long, default_value_t = 1000)]
    count: usize,
    /// Skip this many of them, to get back to a finding
    #[arg(long, default_value_t = 0)]
    skip: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Say on standard error why each rule was rejected or undecided
    #[arg(long, short)]
    verbose: bool,
}

impl Generate {
    pub fn run(&self) -> Result<Tally, String> {
        let limits = Limits { budget: BUDGET, ..Limits::default() };
        let prover = Prover::new(limits).map_err(|error| error.to_string())?;
        let numbers =
            Vec::from_iter(self.skip / RULES_IN_A_CASE..self.count.div_ceil(RULES_IN_A_CASE));
        let tally = plumb_verify::in_pool(self.jobs, || {
            let files = numbers.par_chunks(CASES_IN_A_FILE);
            Ok(files.map(|numbers| self.file(&prover, numbers)).reduce(Tally::default, Tally::and))
        })?;
        for (rule, verdict) in tally.verdicts.iter().filter(|_| self.verbose) {
            if let Verdict::Invalid(reason) | Verdict::Undecided(reason) = verdict {
                eprintln!("{rule}: {}: {reason}", verdict.word());
            }
        }
        Ok(tally)
    }

    fn file(&self, prover: &Prover, numbers: &[usize]) -> Tally {
        let case = |&number: &usize| {
            let rule_count = RULES_IN_A_CASE.min(self.count - number * RULES_IN_A_CASE);
            Case::new(&Dice::new(self.seed, 2 * number), number, rule_count)
        };
        let mut tally = Tally::default();
        let admitted = admit::admit(prover, numbers.iter().map(case).collect(), &mut tally);
        for case in &admitted.cases {
            run::try_case(&Dice::new(self.seed, 2 * case.number + 1), &admitted, case, &mut tally);
        }
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_proved_rule_in_a_seeded_slice_is_right_in_the_engine() {
        let tally =
            Generate { skip: 0, count: 600, seed: 1, jobs: None, verbose: false }.run().unwrap();
        assert!(tally.findings.is_empty(), "{tally}");
        assert!(tally.total("proved") >= 250 && tally.total("refuted") >= 60, "{tally}");
        assert!(tally.fired >= 200 && tally.programs >= 1500, "{tally}");
        assert!(tally.total("invalid") <= 100, "{tally}");
    }
}
