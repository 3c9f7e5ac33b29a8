//! Verdicts and counterexamples, in types that stay the same from one release to the next.

use crate::{Constant, Diagnostic};
use plumb_commands::Format;
use plumb_ir::{Scalar, Type};
use plumb_verify::report as inner;
use std::fmt;

/// The verdicts on some rules or functions. It displays as the commands print it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// One for each rule or function, and for each obligation of an op that fails.
    pub entries: Vec<Entry>,
    /// What is worth knowing, and changes no verdict.
    pub warnings: Vec<Diagnostic>,
    text: String,
}

/// The verdict on one rule or function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// `PASS/RULE`, or `@function`.
    pub name: String,
    /// The file that it is in.
    pub file: Option<String>,
    /// The line and column there, both from 1.
    pub position: Option<(usize, usize)>,
    /// What was found.
    pub verdict: Verdict,
    /// Further sentences, such as a guard that would repair a rule.
    pub notes: Vec<String>,
}

/// What the prover found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The new side refines the old on every input.
    Proved,
    /// The sides are equal over the reals, and their fast-math flags allow the difference.
    Licensed,
    /// An approximate rule stayed within its stated error on the inputs tried. This is no proof.
    Tested,
    /// The new side does something that the old could not.
    Refuted(Box<Counterexample>),
    /// The solver gave no answer, for this reason, such as its budget or the timeout.
    Undecided(String),
    /// It has something that Plumb does not model.
    Unsupported(String),
    /// It is ill formed.
    Invalid(String),
}

/// Inputs on which the two sides differ, with the values on the way. It displays as the commands print it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counterexample {
    /// What kind of fault it is.
    pub difference: Difference,
    /// What differs, in one sentence.
    pub summary: String,
    /// The types and target features, as in "T is i8"; empty if there are none to name.
    pub setting: String,
    /// The rule's variables, or the function's arguments.
    pub inputs: Vec<Binding>,
    /// What the old side computes, in order.
    pub before: Vec<Binding>,
    /// What the new side computes, in order.
    pub after: Vec<Binding>,
    text: String,
}

/// What the new side does that the old could not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Difference {
    /// It has undefined behaviour.
    UndefinedBehaviour,
    /// It gives poison.
    Poison,
    /// It gives another value.
    Value,
    /// It grants a later pass a fast-math licence.
    Flags,
}

/// One value in a [`Counterexample`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// A rule's variable, or an SSA name with its `%`.
    pub name: String,
    /// The op and operands that give it; empty for an input.
    pub definition: String,
    /// Its type, as MLIR spells it.
    pub ty: String,
    /// One for a scalar.
    pub lanes: Vec<Lane>,
}

/// One lane of a [`Binding`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lane {
    /// A scalar. An `index` of fewer than 64 bits is an integer of that width here.
    Value(Constant),
    /// Poison.
    Poison,
    /// The op that would give it has undefined behaviour.
    Undefined,
}

impl Report {
    pub(super) fn of(report: &inner::Report) -> Report {
        let place = |place: &Option<inner::Place>| {
            place.as_ref().map(|it| (it.file.clone(), (it.line, it.column))).unzip()
        };
        let entries = report.entries.iter().map(|entry| {
            let ((file, position), verdict) = (place(&entry.place), Verdict::of(&entry.verdict));
            Entry { name: entry.name.clone(), file, position, verdict, notes: entry.notes.clone() }
        });
        let warnings = report.warnings.iter().map(|warning| {
            let (file, position) = place(&warning.place);
            Diagnostic { message: warning.message.clone(), file, position, ..Diagnostic::default() }
        });
        let text = Format::Text.render(report, false).trim_end().to_owned();
        Report { entries: entries.collect(), warnings: warnings.collect(), text }
    }

    /// Whether every verdict [holds](Verdict::holds), as when the command exits with 0.
    pub fn holds(&self) -> bool {
        self.entries.iter().all(|entry| entry.verdict.holds())
    }

    /// The verdict on the rule or function `name`, which is `PASS/RULE` or `@function`.
    pub fn verdict(&self, name: &str) -> Option<&Verdict> {
        self.entries.iter().find(|entry| entry.name == name).map(|entry| &entry.verdict)
    }
}

impl Verdict {
    fn of(verdict: &inner::Verdict) -> Verdict {
        match verdict {
            inner::Verdict::Proved => Verdict::Proved,
            inner::Verdict::Licensed => Verdict::Licensed,
            inner::Verdict::Tested => Verdict::Tested,
            inner::Verdict::Refuted(it) => Verdict::Refuted(Box::new(Counterexample::of(it))),
            inner::Verdict::Undecided(why) => Verdict::Undecided(why.clone()),
            inner::Verdict::Unsupported(why) => Verdict::Unsupported(why.clone()),
            inner::Verdict::Invalid(why) => Verdict::Invalid(why.clone()),
        }
    }

    /// Whether it is `Proved`, `Licensed` or `Tested`. A rule with such a verdict may run.
    pub fn holds(&self) -> bool {
        matches!(self, Verdict::Proved | Verdict::Licensed | Verdict::Tested)
    }

    /// The counterexample, if it is `Refuted`.
    pub fn counterexample(&self) -> Option<&Counterexample> {
        if let Verdict::Refuted(counterexample) = self { Some(counterexample) } else { None }
    }
}

impl Counterexample {
    fn of(found: &inner::Counterexample) -> Counterexample {
        let binding = |row: &inner::Row| Binding {
            name: row.name.clone(),
            definition: row.definition.clone(),
            ty: row.ty.clone(),
            lanes: row.lanes.iter().map(Lane::of).collect(),
        };
        let [inputs, before, after] = [&found.inputs, &found.before, &found.after]
            .map(|rows| rows.iter().map(binding).collect());
        let difference = match found.difference {
            inner::Difference::Ub => Difference::UndefinedBehaviour,
            inner::Difference::Poison => Difference::Poison,
            inner::Difference::Value => Difference::Value,
            inner::Difference::Flags => Difference::Flags,
        };
        let (summary, setting) = (found.summary.clone(), found.setting.clone());
        Counterexample {
            difference,
            summary,
            setting,
            inputs,
            before,
            after,
            text: found.to_string(),
        }
    }

    /// The input of this name.
    pub fn input(&self, name: &str) -> Option<&Binding> {
        self.inputs.iter().find(|input| input.name == name)
    }
}

impl Binding {
    /// The value of a scalar that is neither poison nor undefined.
    pub fn scalar(&self) -> Option<&Constant> {
        if let [Lane::Value(value)] = &self.lanes[..] { Some(value) } else { None }
    }
}

impl Lane {
    fn of(lane: &inner::Value) -> Lane {
        let (elem, bits) = match *lane {
            inner::Value::Poison => return Lane::Poison,
            inner::Value::Undefined => return Lane::Undefined,
            inner::Value::Bits(Scalar::Number(successor), ..) => {
                (Scalar::int(64), successor.saturating_sub(1).into())
            }
            inner::Value::Bits(Scalar::Index, 64, bits) => (Scalar::Index, bits),
            inner::Value::Bits(Scalar::Index | Scalar::Opaque(_), width, bits) => {
                (Scalar::int(width), bits)
            }
            inner::Value::Bits(elem, _, bits) => (elem, bits),
        };
        Lane::Value(Constant(plumb_ir::Constant::splat(Type::scalar(elem), bits)))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
