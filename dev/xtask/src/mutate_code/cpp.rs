//! Mutants of an export.

use super::Mistake::*;
use super::{Edit, Line, MutateCode, Tally, next_to, other_signedness};
use plumb_testkit::{Folder, plugin};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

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
            Some(name) if name.starts_with("fold[") => rule = Some(name.to_owned()),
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

pub(super) fn run(task: &MutateCode, export: &Path) -> Result<Tally, String> {
    let (files, copy) = (read_all(export)?, Folder::empty());
    let mut all = Vec::from_iter(files.values().flat_map(|text| lines(text)));
    let mutants = task.mutate(&mut all, &EDITS);
    let mut all = all.into_iter();
    for (name, text) in &files {
        copy.write(
            name,
            &String::from_iter(all.by_ref().take(text.lines().count()).map(|it| it.text + "\n")),
        );
    }
    let [sound, mutated] =
        [export, copy.root()].map(|folder| plugin::build(&plugin::sources(folder)));

    // Each rule gets a run of its own, since a mutant may crash.
    let tests = read_all(&export.join("test"))?;
    let suites = tests.values().flat_map(|text| text.split("\n// RULE: ").skip(1));
    let is_mutated =
        |rule: &str| mutants.iter().any(|mutant| mutant.rules.iter().any(|it| it == rule));
    let suites = suites
        .filter_map(|suite| suite.lines().next().filter(|it| is_mutated(it)).zip(Some(suite)));
    let outcomes = Vec::from_iter(suites.enumerate()).into_par_iter().map(|(at, (rule, suite))| {
        let name = format!("test/{at}.mlir");
        copy.write(&name, &format!("// RULE: {suite}"));
        let pipeline = format!("plumb-expect{{cases={{{}}}}}", copy.path(&name).display());
        let passes = |plugin: &Path| plugin::run(plugin, &pipeline, &[], "").status.success();
        match passes(&sound) {
            true => Ok((!passes(&mutated)).then(|| rule.to_owned())),
            false => Err(format!("`{rule}` fails its cases with no mutant")),
        }
    });
    let failed = outcomes.collect::<Result<Vec<_>, _>>()?;
    Ok(Tally::of(mutants, &BTreeSet::from_iter(failed.into_iter().flatten())))
}
