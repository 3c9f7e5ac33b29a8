//! What a run comes to.

use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is ill typed or can never match, or an op that was written for it is at fault.
    Rejected,
    Refuted,
    Undecided,
    Proved,
}

/// A program that proved rules made wrong.
pub struct Finding {
    /// The rule that the program was made for.
    pub rule: String,
    pub fault: String,
    pub rules: String,
    /// The flags of `plumb opt` that run the passes.
    pub flags: String,
    pub input: String,
    pub output: String,
}

#[derive(Default)]
pub struct Tally {
    /// Each rule's name and fate, with the prover's reason.
    pub fates: Vec<(String, Fate, String)>,
    /// The proved rules that rewrote some program.
    pub fired: usize,
    /// The programs that changed, and had a value before on some input.
    pub programs: usize,
    /// The inputs on which a program had a value before, to compare with what it gave after.
    pub inputs: usize,
    pub findings: Vec<Finding>,
}

impl Tally {
    pub fn count(&mut self, rule: &str, fate: Fate, reason: &str) {
        self.fates.push((rule.to_owned(), fate, reason.to_owned()));
    }

    pub fn total(&self, fate: Fate) -> usize {
        self.fates.iter().filter(|(_, own, _)| *own == fate).count()
    }

    pub fn and(mut self, other: Tally) -> Tally {
        self.fates.extend(other.fates);
        self.fired += other.fired;
        self.programs += other.programs;
        self.inputs += other.inputs;
        self.findings.extend(other.findings);
        self
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Finding { rule, fault, rules, flags, input, output } = self;
        writeln!(f, "finding {rule}: {fault}\nrun: plumb opt --rules r.rules in.mlir {flags}")?;
        writeln!(f, "--- r.rules\n{rules}--- in.mlir\n{input}--- output\n{output}")
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| write!(f, "{finding}"))?;
        let rows = [
            ("rules generated", self.fates.len()),
            ("rejected", self.total(Fate::Rejected)),
            ("refuted", self.total(Fate::Refuted)),
            ("undecided", self.total(Fate::Undecided)),
            ("proved", self.total(Fate::Proved)),
            ("proved and fired", self.fired),
            ("programs evaluated", self.programs),
            ("inputs compared", self.inputs),
            ("findings", self.findings.len()),
        ];
        rows.iter().try_for_each(|(name, count)| writeln!(f, "{count:8} {name}"))
    }
}
