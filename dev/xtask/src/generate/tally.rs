//! What a run comes to.

use plumb_verify::report::Verdict;
use std::fmt::{self, Display};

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
    /// A rule is invalid if it is ill typed or can never match, or an op that was written for it is at fault.
    pub verdicts: Vec<(String, Verdict)>,
    /// The proved rules that rewrote some program.
    pub fired: usize,
    /// The programs that changed, and had a value before on some input.
    pub programs: usize,
    /// The inputs on which a program had a value before, to compare with what it gave after.
    pub inputs: usize,
    pub findings: Vec<Finding>,
}

impl Tally {
    /// How many rules have the verdict that is called `word`.
    pub fn total(&self, word: &str) -> usize {
        self.verdicts.iter().filter(|(_, verdict)| verdict.word() == word).count()
    }

    pub fn and(mut self, other: Tally) -> Tally {
        self.verdicts.extend(other.verdicts);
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
            ("rules generated", self.verdicts.len()),
            ("rejected", self.total("invalid")),
            ("refuted", self.total("refuted")),
            ("undecided", self.total("undecided")),
            ("proved", self.total("proved")),
            ("proved and fired", self.fired),
            ("programs evaluated", self.programs),
            ("inputs compared", self.inputs),
            ("findings", self.findings.len()),
        ];
        rows.iter().try_for_each(|(name, count)| writeln!(f, "{count:8} {name}"))
    }
}
