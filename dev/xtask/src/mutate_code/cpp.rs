//! Mutants of an export.

use super::Mistake::*;
use super::{Edit, Line, MutateCode, Tally, next_to, other_signedness};
use plumb_testkit::{Folder, plugin};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Output;

/// What is dropped stays in the text, so that no variable becomes unused.
const EDITS: [Edit; 8] = [
    (DropATest, r"if \((m\.isConstant|m\.isSame|op\d+\.)(.*)\) \{$", |it| {
        format!("if (true || {}{}) {{", &it[1], &it[2])
    }),
    (DropATest, r"if \((!d\.(is|hasShape)\(.*\))\)$", |it| format!("if (false && ({}))", &it[1])),
    (DropATest, r"if \((d\.[^|]*) && ([^&|]*)\)$", |it| {
        format!("if ({} && (true || {}))", &it[1], &it[2])
    }),
    (DropAGuard, r"if \((!d\.holds\(\w+\))\)$", |it| format!("if (false && {})", &it[1])),
    (SwapOperands, r"(d\.create\([\w:]+, \w+, )(\w+), (\w+)", |it| {
        format!("{}{}, {}", &it[1], &it[3], &it[2])
    }),
    (SwapOperands, r"(d\.(ult|slt)\()(\w+), (\w+)", |it| {
        format!("{}{}, {}", &it[1], &it[4], &it[3])
    }),
    (ChangeSignedness, r"d\.(ult|slt|lshr|ashr|zext|sext|udiv|sdiv|urem|srem)\(", |it| {
        format!("d.{}(", other_signedness(&it[1]))
    }),
    (ChangeAConstant, r"(d\.literal\(.*, )(-?\d+)\);", |it| {
        format!("{}{});", &it[1], next_to(&it[2]))
    }),
];

/// The lines of one file. A struct is for the rule that it names, in the pass that the file does.
fn lines(source: &str) -> Vec<Line> {
    let pass = source
        .lines()
        .find_map(|line| line.strip_prefix("// Rules of the pass ")?.strip_suffix('.'));
    let mut rule = None;
    let line = |text: &str| {
        let name =
            text.trim_start().strip_prefix("info.name = \"").and_then(|it| it.strip_suffix("\";"));
        match name {
            Some(name) => rule = Some(format!("{}/{name}", pass.unwrap_or("known"))),
            None if text == "};" => rule = None,
            None => {}
        }
        Line { text: text.to_owned(), rules: Vec::from_iter(rule.clone()) }
    };
    source.lines().map(line).collect()
}

fn read_all(folder: &Path) -> Result<BTreeMap<String, String>, String> {
    let entries =
        std::fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let read = |entry: std::fs::DirEntry| {
        Some((entry.file_name().into_string().ok()?, std::fs::read_to_string(entry.path()).ok()?))
    };
    Ok(entries.flatten().filter_map(read).collect())
}

/// The name and the text of each rule's cases in one file. A fold gets the name of its pass, as in [`lines`].
fn suites<'a>((file, text): (&'a String, &'a String)) -> impl Iterator<Item = (String, &'a str)> {
    let suites = text.split("\n// RULE: ").skip(1);
    suites.map(|suite| (in_pass(file, suite.lines().next().unwrap_or_default()), suite))
}

fn in_pass(file: &str, rule: &str) -> String {
    file.strip_suffix(".folds.mlir").map_or(rule.to_owned(), |pass| format!("{pass}/{rule}"))
}

fn expect(plugin: &Path, cases: &Path) -> Output {
    plugin::run(plugin, &format!("plumb-expect{{cases={{{}}}}}", cases.display()), &[], "")
}

/// Runs the cases of one file with no mutant, and gives the rules that the host cannot see fire.
fn beyond_the_host(plugin: &Path, export: &Path, file: &str) -> Result<Vec<String>, String> {
    let output = expect(plugin, &export.join("test").join(file));
    let log = String::from_utf8_lossy(&output.stderr);
    let rules = log.lines().filter_map(|line| line.split_once("no case that fires: "));
    match output.status.success() {
        true => Ok(rules.map(|(_, rule)| in_pass(file, rule)).collect()),
        false => Err(format!("{file} fails with no mutant")),
    }
}

pub(super) fn run(task: &MutateCode, export: &Path) -> Result<Tally, String> {
    let (files, mut tests) = (read_all(export)?, read_all(&export.join("test"))?);
    let wanted = if task.transfers { "// KNOWN-BITS:" } else { "// PASS:" };
    tests.retain(|_, text| text.contains(wanted));
    let sound = plugin::build(&plugin::sources(export));
    let beyond = tests.par_iter().map(|(file, _)| beyond_the_host(&sound, export, file));
    let beyond = beyond.collect::<Result<Vec<_>, _>>()?.concat();

    let mut all = Vec::from_iter(files.values().flat_map(|text| lines(text)));
    all.iter_mut().for_each(|line| line.rules.retain(|rule| !beyond.contains(rule)));
    let (mutants, copy) = (task.mutate(&mut all, &EDITS), Folder::empty());
    let mut all = all.into_iter();
    for (name, text) in &files {
        copy.write(
            name,
            &String::from_iter(all.by_ref().take(text.lines().count()).map(|it| it.text + "\n")),
        );
    }
    let mutated = plugin::build(&plugin::sources(copy.root()));

    // Each rule gets a run of its own, since a mutant may crash.
    let mut suites = Vec::from_iter(tests.iter().flat_map(suites));
    suites.retain(|(rule, _)| mutants.iter().any(|mutant| mutant.rules.contains(rule)));
    let failed = suites.into_par_iter().enumerate().filter_map(|(at, (rule, suite))| {
        let name = format!("test/{at}.mlir");
        copy.write(&name, &format!("// RULE: {suite}"));
        (!expect(&mutated, &copy.path(&name)).status.success()).then_some(rule)
    });
    let failed = failed.collect::<BTreeSet<_>>();
    Ok(Tally::of(mutants, &failed))
}
