//! Mutation testing: a prover that accepted anything would accept these.

mod mutants;

use mutants::{Mistake, mutants};
use plumb_dsl::Program;
use plumb_ir::Rule;
use plumb_verify::{Evaluation, Judgement, Prover};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::PathBuf;

/// The inputs on which a mutant that was proved is run, at each instance.
const STEPS: usize = 200;

/// Break each exact rule in small ways, and check what the prover says of each mutant
#[derive(clap::Args)]
pub struct Mutate {
    #[arg(default_value = "rules")]
    paths: Vec<PathBuf>,
    /// Try only this many mutants, picked by the seed
    #[arg(long)]
    count: Option<usize>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    limits: plumb_commands::LimitFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Refuted,
    Rejected,
    /// Proved, and then true on every input that was run.
    Confirmed,
    Undecided,
    /// Proved, but false on some input, or run on none.
    Unconfirmed,
}

pub struct Tally {
    counts: BTreeMap<Mistake, [usize; 5]>,
    /// The mutants that are undecided or unconfirmed.
    pub faults: Vec<String>,
}

impl Mutate {
    pub fn run(&self) -> Result<Tally, String> {
        let program = plumb_dsl::load(&self.paths);
        if program.has_errors() {
            return Err(program.render(&program.diagnostics, false));
        }
        let prover = Prover::new(self.limits.limits()).map_err(|error| error.to_string())?;
        let mut rng = fastrand::Rng::with_seed(self.seed);
        let exact = program.rules().filter(|rule| rule.approximate.is_none());
        let mut all: Vec<_> =
            exact.flat_map(|rule| mutants(&program.registry, rule, &mut rng)).collect();
        rng.shuffle(&mut all);
        all.truncate(self.count.unwrap_or(usize::MAX));

        let fates: Vec<_> =
            all.par_iter().map(|(_, mutant)| fate(&prover, &program, mutant)).collect();
        let mut tally = Tally { counts: BTreeMap::new(), faults: Vec::new() };
        for ((mistake, mutant), fate) in all.iter().zip(fates) {
            let Some(fate) = fate else { continue };
            tally.counts.entry(*mistake).or_default()[fate as usize] += 1;
            if fate >= Fate::Undecided {
                tally.faults.push(format!("{fate:?}: {}, in {}", mistake.name(), mutant.name));
            }
        }
        Ok(tally)
    }
}

/// `None` for one that is true only over the reals, which the evaluator cannot confirm.
fn fate(prover: &Prover, program: &Program, mutant: &Rule) -> Option<Fate> {
    let Ok(instances) = program.check_rule(mutant) else { return Some(Fate::Rejected) };
    Some(match prover.prove_instances(&program.registry, mutant, &instances) {
        Judgement::Refuted(_) => Fate::Refuted,
        Judgement::Invalid(_) => Fate::Rejected,
        Judgement::Undecided(_) | Judgement::Interrupted(_) => Fate::Undecided,
        Judgement::Holds(held) if held.claim.relation == plumb_ir::Relation::Licensed => {
            return None;
        }
        Judgement::Holds(..) => match prover.evaluate(&program.registry, mutant, &instances, STEPS)
        {
            Ok(Evaluation::Agrees(1..)) => Fate::Confirmed,
            _ => Fate::Unconfirmed,
        },
    })
}

impl Tally {
    fn total(&self) -> [usize; 5] {
        std::array::from_fn(|fate| self.counts.values().map(|row| row[fate]).sum())
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "| Mistake | Refuted | Rejected | Proved and confirmed | Undecided | Proved, not confirmed |"
        )?;
        writeln!(f, "|---|---|---|---|---|---|")?;
        let rows = self.counts.iter().map(|(mistake, row)| (mistake.name(), *row));
        for (name, row) in rows.chain([("all", self.total())]) {
            writeln!(f, "| {name} | {} |", row.map(|count| count.to_string()).join(" | "))?;
        }
        self.faults.iter().try_for_each(|fault| writeln!(f, "{fault}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_mutant_in_a_seeded_slice_is_wrongly_proved() {
        let rules = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../rules");
        // The slice changes with the library, and a small budget bounds what a hard mutant can cost.
        let limits = plumb_commands::LimitFlags { budget: 8_000_000, ..Default::default() };
        let mutate = Mutate { paths: vec![rules], count: Some(80), seed: 1, limits };
        let tally = mutate.run().unwrap();
        let [refuted, _, _, undecided, unconfirmed] = tally.total();
        assert_eq!(unconfirmed, 0, "{tally}");
        assert!(refuted >= 20 && undecided <= 2, "{tally}");
    }
}
