//! Reduces the programs that failed, groups them, and writes a reproducer for each group.

use super::feedback::Feedback;
use super::outcome::Outcome;
use super::programs::{dialect_of, rarity};
use super::role_feedback::spelled_roles;
use super::runner::Runner;
use plumb_generator::Program;
use plumb_ir::Registry;
use plumb_verify::files;
use plumb_verify::report::{Difference, Entry, Place, Report, Verdict, Warning};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

/// How many groups are reduced. Any others are reported as they were found.
const MAX_REDUCED: usize = 1000;
const REDUCING_BATCH: usize = 32;

/// How many smaller programs are tried for a group in one round.
const CANDIDATES: usize = 4;

/// How much of a list or of the command's errors is shown.
const MAX_LISTED: usize = 12;

/// Programs that fail alike.
struct Group {
    /// The smallest.
    program: Program,
    outcome: Outcome,
    count: usize,
    /// The types of their first ops.
    types: BTreeSet<String>,
}

/// A group's kind and its name.
type Key = (usize, String);

/// As in "arith.cmpi[slt], arith.select with constants". Where some ops have roles, it lists those alone.
fn title(registry: &Registry, program: &Program) -> String {
    if program.structured().next().is_some() {
        return Vec::from_iter(spelled_roles(program)).join(", ");
    }
    let ops = program.main_ops(registry);
    let names: Vec<_> =
        ops.iter().map(|it| crate::spell_op(registry.op(it.op), it.modes, &[])).collect();
    match program.instructions().count() {
        0 => "an empty function".into(),
        count if count > ops.len() => names.join(", ") + " with constants",
        _ => names.join(", "),
    }
}

fn key(registry: &Registry, program: &Program, outcome: &Outcome) -> Key {
    let title = title(registry, program);
    let name = match outcome {
        Outcome::Validated { verdict: Verdict::Refuted(counterexample), is_emulated, .. } => {
            let types = if *is_emulated { " on emulated types" } else { "" };
            let fault = match counterexample.difference {
                Difference::Value => "gives a wrong value",
                Difference::Poison => "gives poison",
                Difference::Flags => "gains a fast-math flag",
                Difference::Ub => "is undefined",
            };
            format!("{title}{types} {fault}")
        }
        Outcome::Validated { verdict, .. } => verdict.message().map_or(title, str::to_owned),
        Outcome::Aborted(_) => title + " aborts the command",
        Outcome::Hung => title + " hangs the command",
        Outcome::Refused(_) => title,
    };
    (outcome.kind(), name)
}

/// Orders programs by how well they serve as a reproducer, the best first.
fn rank(program: &Program) -> (usize, usize) {
    let types = program.instructions().flat_map(|instruction| &instruction.types);
    (program.nodes.len(), types.map(|ty| rarity(*ty)).sum())
}

fn listed(items: impl ExactSizeIterator<Item = impl ToString>) -> String {
    let more = items.len().saturating_sub(MAX_LISTED);
    let shown = items.take(MAX_LISTED).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}

fn commented(text: &str) -> String {
    text.split(['\n', '\r']).map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect()
}

pub(super) struct Findings<'a> {
    runner: &'a Runner<'a>,
    folder: &'a Path,
    counts: [usize; Outcome::WORDS.len()],
    changed: usize,
    groups: BTreeMap<Key, Group>,
    /// For each dialect, the ops that ended a refused program, each with the first message.
    refusals: BTreeMap<String, BTreeMap<String, String>>,
}

impl<'a> Findings<'a> {
    pub fn new(runner: &'a Runner<'a>, folder: &'a Path) -> Findings<'a> {
        let (counts, changed, groups, refusals) = Default::default();
        Findings { runner, folder, counts, changed, groups, refusals }
    }

    fn registry(&self) -> &'a Registry {
        &self.runner.validator.registry
    }

    pub fn count(&self) -> usize {
        self.counts.iter().sum()
    }

    /// As in "100 programs: 98 proved (40 of them rewritten), 2 refused".
    pub fn totals(&self) -> String {
        let mut counts =
            vec![format!("{} proved ({} of them rewritten)", self.counts[0], self.changed)];
        let others = Outcome::WORDS.iter().zip(self.counts).skip(1).filter(|(_, count)| *count > 0);
        counts.extend(others.map(|(word, count)| format!("{count} {word}")));
        format!("{} programs: {}", self.count(), counts.join(", "))
    }

    pub fn add(&mut self, program: Program, outcome: Outcome) {
        self.counts[outcome.kind()] += 1;
        let registry = self.registry();
        let mut ops: Vec<_> = program.structured().map(|it| it.op.as_str()).collect();
        if ops.is_empty() {
            ops.extend(program.main_ops(registry).iter().map(|it| &registry.op(it.op).name[..]));
        }
        match (&outcome, ops.last()) {
            (Outcome::Validated { is_changed, .. }, _) if outcome.is_proved() => {
                self.changed += usize::from(*is_changed && outcome.kind() == 0)
            }
            (Outcome::Refused(message), Some(last)) if ops.len() == 1 => {
                let known = self.refusals.entry(dialect_of(last).to_owned()).or_default();
                known.entry((*last).to_owned()).or_insert_with(|| message.clone());
            }
            (Outcome::Refused(_), Some(_)) => {}
            _ => self.insert(Group { program, outcome, count: 1, types: BTreeSet::new() }),
        }
    }

    fn insert(&mut self, mut group: Group) {
        let first = group.program.main_ops(self.registry()).first().map(|it| it.types.clone());
        let first = first.filter(|_| group.program.returned().is_none());
        group.types.extend(first.map(|mut types| {
            types.dedup();
            types.iter().map(|ty| ty.text()).collect::<Vec<_>>().join(" to ")
        }));
        let key = key(self.registry(), &group.program, &group.outcome);
        if let Some(mut known) = self.groups.remove(&key) {
            if rank(&known.program) <= rank(&group.program) {
                std::mem::swap(&mut known, &mut group);
            }
            group.count += known.count;
            group.types.append(&mut known.types);
        }
        self.groups.insert(key, group);
    }

    /// Makes every refuted or aborting program as small as it can be, and groups them afresh.
    fn reduce(&mut self, feedback: &Feedback) -> Result<(), String> {
        let registry = self.registry();
        let mut groups: Vec<_> = std::mem::take(&mut self.groups).into_values().collect();
        let is_reducible = |at: &usize| match &groups[*at].outcome {
            Outcome::Validated { verdict, .. } => matches!(verdict, Verdict::Refuted(_)),
            outcome => matches!(outcome, Outcome::Aborted(_)),
        };
        // What is left to try of a group's program, each with its place among that program's reductions.
        // The places before `from` failed for the program before, so they come last.
        let candidates = |group: &Group, from: usize| {
            let aborts = matches!(group.outcome, Outcome::Aborted(_));
            let simpler = group.program.reductions(registry).into_iter().enumerate();
            let mut simpler: VecDeque<_> = simpler
                .filter(|(_, program)| aborts || feedback.may_run(registry, program))
                .collect();
            simpler.rotate_left(simpler.partition_point(|(place, _)| *place < from));
            simpler
        };
        let reducible = (0..groups.len()).filter(is_reducible).take(MAX_REDUCED);
        let mut active: Vec<_> = reducible.map(|at| (at, candidates(&groups[at], 0))).collect();
        while !active.is_empty() {
            let tried = active.iter().flat_map(|(_, left)| left.iter().take(CANDIDATES));
            let programs: Vec<_> = tried.map(|(_, program)| program.clone()).collect();
            let mut outcomes = self.runner.try_all(&programs, REDUCING_BATCH)?.into_iter();
            for (at, left) in &mut active {
                let group = &mut groups[*at];
                let tried: Vec<_> =
                    left.drain(..CANDIDATES.min(left.len())).zip(&mut outcomes).collect();
                let Some(((place, program), outcome)) =
                    tried.into_iter().find(|(_, outcome)| outcome.kind() == group.outcome.kind())
                else {
                    continue;
                };
                if program.main_ops(registry).len() < group.program.main_ops(registry).len() {
                    group.types.clear();
                }
                (group.program, group.outcome) = (program, outcome);
                *left = candidates(group, place);
            }
            active.retain(|(_, left)| !left.is_empty());
        }
        groups.into_iter().for_each(|group| self.insert(group));
        Ok(())
    }

    pub fn report(mut self, feedback: &Feedback) -> Result<Report, String> {
        self.reduce(feedback)?;
        let entries = self.groups.par_iter().map(|((_, name), group)| self.entry(name, group));
        let mut entries: Vec<_> = entries.collect::<Result<_, _>>()?;
        let (name, notes) = ("all other programs".to_owned(), vec![self.totals()]);
        let [proved, licensed, ..] = self.counts;
        if proved + licensed > 0 {
            let verdict = if licensed > 0 { Verdict::Licensed } else { Verdict::Proved };
            entries.push(Entry { name, place: None, verdict, notes });
        } else if entries.is_empty() {
            let verdict = Verdict::Unsupported("the command refused every program".into());
            entries.push(Entry { name, place: None, verdict, notes });
        }
        let refused = self.refusals.iter().filter_map(|(dialect, ops)| {
            let (op, message) = ops.first_key_value()?;
            let names = ops.keys().map(|name| &name[dialect.len() + 1..]).collect::<Vec<_>>().join(", ");
            Some(format!("the command refused some forms of these {dialect} ops: {names}. Of `{op}` it said: {message}"))
        });
        let idle = (proved > 0 && self.changed + licensed == 0 && self.groups.is_empty())
            .then(|| "the command changed the ops of no program; see `--within`".to_owned());
        let warnings =
            refused.chain(idle).map(|message| Warning { place: None, message }).collect();
        Ok(Report { noun: "group", entries, warnings, ..Report::default() })
    }

    /// Runs a group's program once more, alone, and writes it down with what came of it.
    fn entry(&self, name: &str, group: &Group) -> Result<Entry, String> {
        let (input, run, mut outcome) = self.runner.try_alone(&group.program)?;
        let mut notes = Vec::new();
        if outcome.kind() != group.outcome.kind() {
            notes.push("It did not happen again when the program was run alone.".to_owned());
            outcome = group.outcome.clone();
        }
        let verdict = match &outcome {
            Outcome::Validated { verdict, .. } => verdict.clone(),
            Outcome::Aborted(why) => Verdict::Unsupported(format!("the command aborted: {why}")),
            Outcome::Refused(why) => Verdict::Unsupported(format!("the command refused it: {why}")),
            Outcome::Hung => Verdict::Unsupported(format!(
                "the command hung: it did not finish in {:?}",
                self.runner.command.timeout
            )),
        };
        // A reason names a group, but makes a poor title.
        let name = match outcome.verdict() {
            Some(Verdict::Refuted(_)) | None => name.to_owned(),
            Some(_) => title(self.registry(), &group.program),
        };
        if group.count > 1 {
            let at = if group.types.is_empty() { "" } else { ", at " };
            let types = listed(group.types.iter());
            notes.push(format!("{} programs are in this group{at}{types}.", group.count));
        }

        let stem = format!("{}-{}", files::safe_name(&name), files::short_hash(&input));
        let path = self.folder.join(format!("{stem}.mlir"));
        let mut account = match &verdict {
            Verdict::Refuted(counterexample) => counterexample.to_string(),
            verdict => format!("  {}\n", verdict.message().unwrap_or_default()),
        };
        if outcome.verdict().is_some() {
            plumb_files::replace(&self.folder.join(format!("{stem}.after.mlir")), &run.output)?;
            account += &format!(
                "\nThe output, which `plumb validate {stem}.mlir {stem}.after.mlir` checks:\n\n{}",
                run.output
            );
        } else {
            account.extend(run.errors.lines().take(MAX_LISTED).flat_map(|line| ["\n", line]));
        }
        let head =
            commented(&format!("{name}\n\n  {} < {stem}.mlir", self.runner.command.spelled()));
        plumb_files::replace(
            &path,
            &format!("{head}\n{input}\n{}", commented(account.trim_end())),
        )?;
        let place =
            Place { file: path.display().to_string(), line: head.lines().count() + 2, column: 1 };
        Ok(Entry { name, place: Some(place), verdict, notes })
    }
}
