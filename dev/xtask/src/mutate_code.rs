//! Breaks generated code in small ways, and runs each rule's cases on it.
//!
//! A rule's cases run that rule alone, so one build can have a mutant of every rule.

mod cpp;
mod rust;

use clap::ValueEnum;
use regex_lite::{Captures, Regex};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::PathBuf;

/// Mutate the code that is generated from the built-in rules, and see whether their cases notice
#[derive(clap::Args)]
pub struct MutateCode {
    /// The folder of an export with its tests, whose C++ is mutated in a copy [default: the macro's Rust]
    #[arg(long, value_name = "DIR")]
    cpp: Option<PathBuf>,
    #[arg(long, default_value_t = 240)]
    count: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Mutate the transfer functions instead, on which the cases of other rules depend
    #[arg(long)]
    transfers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Mistake {
    DropATest,
    DropAGuard,
    SwapOperands,
    ChangeSignedness,
    ChangeAConstant,
}

/// A mistake, the code in which it can be made, and what that becomes.
type Edit = (Mistake, &'static str, fn(&Captures<'_>) -> String);

/// A line of generated code, and the rules that it is for.
struct Line {
    text: String,
    rules: Vec<String>,
}

struct Mutant {
    mistake: Mistake,
    rules: Vec<String>,
    before: String,
    after: String,
}

pub struct Tally {
    /// Each with whether a case failed.
    mutants: Vec<(Mutant, bool)>,
}

fn other_signedness(name: &str) -> &'static str {
    let pairs =
        [["ult", "slt"], ["lshr", "ashr"], ["zext", "sext"], ["udiv", "sdiv"], ["urem", "srem"]];
    pairs
        .iter()
        .find(|pair| pair.contains(&name))
        .map_or("", |pair| pair[usize::from(pair[0] == name)])
}

/// A decimal number with its lowest bit flipped.
fn next_to(number: &str) -> String {
    number.parse::<i64>().map_or(number.to_owned(), |number| (number ^ 1).to_string())
}

impl MutateCode {
    pub fn run(&self) -> Result<Tally, String> {
        match &self.cpp {
            Some(folder) => cpp::run(self, folder),
            None => rust::run(self),
        }
    }

    /// Changes `lines`, no two for one rule, with each kind of mistake in turn.
    fn mutate(&self, lines: &mut [Line], edits: &[Edit]) -> Vec<Mutant> {
        let (mut rng, mut sites) =
            (fastrand::Rng::with_seed(self.seed), BTreeMap::<_, Vec<_>>::new());
        let is_wanted = |rule: &String| rule.starts_with("known/") == self.transfers;
        for (mistake, pattern, change) in edits {
            let pattern = Regex::new(pattern).expect("it is a regular expression");
            for (at, line) in
                lines.iter().enumerate().filter(|(_, it)| it.rules.first().is_some_and(is_wanted))
            {
                let after = pattern.replace(&line.text, change);
                if after != line.text && !line.text.trim_start().starts_with("//") {
                    sites.entry(*mistake).or_default().push((at, after.into_owned()));
                }
            }
        }
        sites.values_mut().for_each(|sites| rng.shuffle(sites));
        let (mut mutants, mut taken) = (Vec::new(), BTreeSet::new());
        while mutants.len() < self.count && sites.values().any(|sites| !sites.is_empty()) {
            for (mistake, sites) in &mut sites {
                let is_free = |(at, _): &(usize, String)| {
                    lines[*at].rules.iter().all(|it| !taken.contains(it))
                };
                let Some((at, after)) = std::iter::from_fn(|| sites.pop()).find(is_free) else {
                    continue;
                };
                let (rules, before) = (
                    lines[at].rules.clone(),
                    std::mem::replace(&mut lines[at].text, after.clone()),
                );
                taken.extend(rules.clone());
                mutants.push(Mutant { mistake: *mistake, rules, before, after });
            }
        }
        mutants
    }
}

impl Tally {
    fn of(mutants: Vec<Mutant>, failed: &BTreeSet<String>) -> Tally {
        let judged = |mutant: Mutant| {
            let is_caught = mutant.rules.iter().any(|rule| failed.contains(rule));
            (mutant, is_caught)
        };
        Tally { mutants: mutants.into_iter().map(judged).collect() }
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (Mutant { rules, before, after, .. }, _) in self.mutants.iter().filter(|it| !it.1) {
            writeln!(
                f,
                "survived in {}:\n  - {}\n  + {}",
                rules.join(", "),
                before.trim(),
                after.trim()
            )?;
        }
        writeln!(f, "| Mistake | Caught | Survived |\n|---|---|---|")?;
        for mistake in Mistake::value_variants() {
            let count = |wanted| {
                self.mutants
                    .iter()
                    .filter(|(it, is_caught)| (it.mistake, *is_caught) == (*mistake, wanted))
                    .count()
            };
            writeln!(f, "| {mistake:?} | {} | {} |", count(true), count(false))?;
        }
        Ok(())
    }
}
