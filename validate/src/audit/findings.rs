//! Shrinks the programs that failed, groups them, and writes a reproducer for each group.

use super::feedback::Feedback;
use super::program::Program;
use super::trial::{Bench, Result as Trial, Solo};
use plumb_ir::Registry;
use plumb_verify::files;
use plumb_verify::report::{Difference, Entry, Place, Report, Verdict, Warning};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The kinds of result, in the order that they are counted.
const KINDS: [&str; 7] =
    ["proved", "refuted", "aborted", "hung", "undecided", "unsupported", "refused"];

/// How many groups are shrunk. Any others are reported as they were found.
const MAX_SHRUNK: usize = 1000;
const SHRINKING_BATCH: usize = 32;

/// How much of a list or of the command's errors is shown.
const MAX_LISTED: usize = 12;

fn kind(result: &Trial) -> usize {
    match result {
        Trial::Proved { .. } => 0,
        Trial::Refuted { .. } => 1,
        Trial::Aborted(_) => 2,
        Trial::Hung => 3,
        Trial::Undecided(_) => 4,
        Trial::Unsupported(_) => 5,
        Trial::Refused(_) => 6,
    }
}

/// Programs that fail alike.
struct Group {
    /// The smallest.
    program: Program,
    result: Trial,
    count: usize,
    /// The types of their first ops.
    types: BTreeSet<String>,
}

/// A group's kind and its name.
type Key = (usize, String);

fn key(registry: &Registry, program: &Program, result: &Trial) -> Key {
    let ops = program.main_ops(registry);
    let titles: Vec<_> = ops.iter().map(|it| it.title(registry)).collect();
    let mut name = if ops.is_empty() { "an empty function".into() } else { titles.join(", ") };
    if program.instructions().count() > ops.len() {
        name += " with constants";
    }
    match result {
        Trial::Refuted { counterexample, is_emulated } => {
            name += if *is_emulated { " on emulated types" } else { "" };
            name += match counterexample.difference {
                Difference::Value => " gives a wrong value",
                Difference::Poison => " gives poison",
                Difference::Flags => " gains a fast-math flag",
                Difference::Ub => " is undefined",
            };
        }
        Trial::Aborted(_) => name += " aborts the command",
        Trial::Hung => name += " hangs the command",
        Trial::Undecided(why) | Trial::Unsupported(why) => name.clone_from(why),
        Trial::Proved { .. } | Trial::Refused(_) => {}
    }
    (kind(result), name)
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
    bench: &'a Bench<'a>,
    folder: &'a Path,
    counts: [usize; KINDS.len()],
    changed: usize,
    groups: BTreeMap<Key, Group>,
    /// For each dialect, the ops that ended a refused program, each with the first message.
    refusals: BTreeMap<String, BTreeMap<String, String>>,
}

impl<'a> Findings<'a> {
    pub fn new(bench: &'a Bench<'a>, folder: &'a Path) -> Findings<'a> {
        let (counts, changed, groups, refusals) = Default::default();
        Findings { bench, folder, counts, changed, groups, refusals }
    }

    fn registry(&self) -> &'a Registry {
        &self.bench.validator.registry
    }

    pub fn count(&self) -> usize {
        self.counts.iter().sum()
    }

    /// As in "100 programs: 98 proved (40 of them rewritten), 2 refused".
    pub fn totals(&self) -> String {
        let mut counts =
            vec![format!("{} proved ({} of them rewritten)", self.counts[0], self.changed)];
        let others = KINDS.iter().zip(self.counts).skip(1).filter(|(_, count)| *count > 0);
        counts.extend(others.map(|(word, count)| format!("{count} {word}")));
        format!("{} programs: {}", self.count(), counts.join(", "))
    }

    pub fn add(&mut self, program: Program, result: Trial) {
        self.counts[kind(&result)] += 1;
        let ops = program.main_ops(self.registry());
        match (&result, ops.last()) {
            (Trial::Proved { is_changed }, _) => self.changed += usize::from(*is_changed),
            (Trial::Refused(message), Some(last)) if ops.len() == 1 => {
                let def = self.registry().op(last.op);
                let known = self.refusals.entry(def.dialect().to_owned()).or_default();
                known.entry(def.name.clone()).or_insert_with(|| message.clone());
            }
            (Trial::Refused(_), Some(_)) => {}
            _ => self.insert(Group { program, result, count: 1, types: BTreeSet::new() }),
        }
    }

    fn insert(&mut self, mut group: Group) {
        let first = group.program.main_ops(self.registry()).first().map(|it| it.types.clone());
        group.types.extend(first.map(|mut types| {
            types.dedup();
            types.iter().map(|ty| ty.text()).collect::<Vec<_>>().join(" to ")
        }));
        let key = key(self.registry(), &group.program, &group.result);
        if let Some(mut known) = self.groups.remove(&key) {
            if known.program.rank() <= group.program.rank() {
                std::mem::swap(&mut known, &mut group);
            }
            group.count += known.count;
            group.types.append(&mut known.types);
        }
        self.groups.insert(key, group);
    }

    /// Makes every refuted or aborting program as small as it can be, and groups them afresh.
    fn shrink(&mut self, feedback: &Feedback) -> Result<(), String> {
        let registry = self.registry();
        let mut groups: Vec<_> = std::mem::take(&mut self.groups).into_values().collect();
        let shrinks =
            |at: &usize| matches!(groups[*at].result, Trial::Refuted { .. } | Trial::Aborted(_));
        let mut active: Vec<usize> = (0..groups.len()).filter(shrinks).take(MAX_SHRUNK).collect();
        while !active.is_empty() {
            let (mut owners, mut programs) = (Vec::new(), Vec::new());
            for at in std::mem::take(&mut active) {
                let aborts = matches!(groups[at].result, Trial::Aborted(_));
                let simpler = groups[at].program.simpler(registry).into_iter();
                programs.extend(
                    simpler.filter(|program| aborts || feedback.may_run(registry, program)),
                );
                owners.resize(programs.len(), at);
            }
            let results = self.bench.try_all(&programs, SHRINKING_BATCH)?;
            for ((at, program), result) in owners.into_iter().zip(programs).zip(results) {
                let group = &mut groups[at];
                if active.last() != Some(&at) && kind(&result) == kind(&group.result) {
                    if program.main_ops(registry).len() < group.program.main_ops(registry).len() {
                        group.types.clear();
                    }
                    (group.program, group.result) = (program, result);
                    active.push(at);
                }
            }
        }
        groups.into_iter().for_each(|group| self.insert(group));
        Ok(())
    }

    pub fn report(mut self, feedback: &Feedback) -> Result<Report, String> {
        self.shrink(feedback)?;
        let entries = self.groups.par_iter().map(|((_, name), group)| self.entry(name, group));
        let mut entries: Vec<_> = entries.collect::<Result<_, _>>()?;
        let (name, notes) = ("all other programs".to_owned(), vec![self.totals()]);
        if self.counts[0] > 0 {
            entries.push(Entry { name, place: None, verdict: Verdict::Proved, notes });
        } else if entries.is_empty() {
            let verdict = Verdict::Unsupported("the command refused every program".into());
            entries.push(Entry { name, place: None, verdict, notes });
        }
        let refused = self.refusals.iter().filter_map(|(dialect, ops)| {
            let (op, message) = ops.first_key_value()?;
            let names = ops.keys().map(|name| &name[dialect.len() + 1..]).collect::<Vec<_>>().join(", ");
            Some(format!("the command refused some forms of these {dialect} ops: {names}. Of `{op}` it said: {message}"))
        });
        let idle = (self.counts[0] > 0 && self.changed == 0 && self.groups.is_empty())
            .then(|| "the command changed the ops of no program; see `--within`".to_owned());
        let warnings =
            refused.chain(idle).map(|message| Warning { place: None, message }).collect();
        Ok(Report { noun: "group", entries, warnings })
    }

    /// Runs a group's program once more, alone, and writes it down with what came of it.
    fn entry(&self, name: &str, group: &Group) -> Result<Entry, String> {
        let Solo { input, reply, mut result } = self.bench.try_alone(&group.program)?;
        let mut notes = Vec::new();
        if kind(&result) != kind(&group.result) {
            notes.push("It did not happen again when the program was run alone.".to_owned());
            result = group.result.clone();
        }
        let verdict = match &result {
            Trial::Refuted { counterexample, .. } => Verdict::Refuted(counterexample.clone()),
            Trial::Undecided(why) => Verdict::Undecided(why.clone()),
            Trial::Unsupported(why) => Verdict::Unsupported(why.clone()),
            Trial::Aborted(why) => Verdict::Unsupported(format!("the command aborted: {why}")),
            Trial::Refused(why) => Verdict::Unsupported(format!("the command refused it: {why}")),
            Trial::Hung | Trial::Proved { .. } => Verdict::Unsupported(format!(
                "the command hung: it did not finish in {:?}",
                self.bench.subject.timeout
            )),
        };
        // A reason names a group, but makes a poor title.
        let name = match &result {
            Trial::Undecided(_) | Trial::Unsupported(_) => {
                key(self.registry(), &group.program, &Trial::Proved { is_changed: false }).1
            }
            _ => name.to_owned(),
        };
        if group.count > 1 {
            notes.push(format!(
                "{} programs are in this group, at {}.",
                group.count,
                listed(group.types.iter())
            ));
        }

        let stem = format!("{}-{}", files::safe_name(&name), files::short_hash(&input));
        let path = self.folder.join(format!("{stem}.mlir"));
        let mut account = match &verdict {
            Verdict::Refuted(counterexample) => counterexample.to_string(),
            verdict => format!("  {}\n", verdict.message().unwrap_or_default()),
        };
        if result.has_output() {
            plumb_files::replace(&self.folder.join(format!("{stem}.after.mlir")), &reply.output)?;
            account += &format!(
                "\nThe output, which `plumb validate {stem}.mlir {stem}.after.mlir` checks:\n\n{}",
                reply.output
            );
        } else {
            account.extend(reply.errors.lines().take(MAX_LISTED).flat_map(|line| ["\n", line]));
        }
        let head =
            commented(&format!("{name}\n\n  {} < {stem}.mlir", self.bench.subject.spelled()));
        plumb_files::replace(
            &path,
            &format!("{head}\n{input}\n{}", commented(account.trim_end())),
        )?;
        let place =
            Place { file: path.display().to_string(), line: head.lines().count() + 2, column: 1 };
        Ok(Entry { name, place: Some(place), verdict, notes })
    }
}
