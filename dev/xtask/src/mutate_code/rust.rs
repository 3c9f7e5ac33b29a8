//! Mutants of the macro's Rust, which `examples/run_cases.rs` includes.

use super::Mistake::*;
use super::{Edit, Line, MutateCode, Tally, next_to, other_signedness};
use plumb_dsl::Lock;
use plumb_testkit::tool::checkout;
use std::collections::BTreeSet;
use std::process::{Command, Stdio};

const EDITS: [Edit; 9] = [
    (DropATest, r"if graph\.(is_constant|same|head).* \{$", |_| "if true {".into()),
    (DropATest, r"require\(!?(matches!|t\.).*\)\?;", |_| String::new()),
    (DropATest, r"if (.*) && [^&]*(&\[[^&]*)? \{$", |it| format!("if {} {{", &it[1])),
    (DropAGuard, r"require\(.*\.is_true\(\)\)\?;", |_| String::new()),
    (SwapOperands, r"(r\.op\(.*&\[)(\w+), (\w+)", |it| format!("{}{}, {}", &it[1], &it[3], &it[2])),
    (SwapOperands, r"([ (])(\w+)\.(ult|slt)\((\w+)\)", |it| {
        format!("{}{}.{}({})", &it[1], &it[4], &it[3], &it[2])
    }),
    (ChangeSignedness, r"\.(ult|slt|lshr|ashr|zext|sext|udiv|sdiv|urem|srem)\(", |it| {
        format!(".{}(", other_signedness(&it[1]))
    }),
    (ChangeAConstant, r"(r\.constant\(\w+, )(-?\d+),", |it| {
        format!("{}{},", &it[1], next_to(&it[2]))
    }),
    (ChangeAConstant, r"\bint\((-?\d+),", |it| format!("int({},", next_to(&it[1]))),
];

/// A rule's code follows a comment with its name, and a test of the matcher is for the rules that are named inside it.
fn lines(source: &str, names: &BTreeSet<&str>) -> Vec<Line> {
    let all = Vec::from_iter(source.lines());
    let name_at =
        |line: &str| names.get(line.trim_start().strip_prefix("// ")?).map(|it| (*it).to_owned());
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut is_in_search, mut rule) = (false, None);
    let line = |(at, text): (usize, &&str)| {
        if text.starts_with("mod ") {
            (is_in_search, rule) = (*text == "mod search {", None);
        }
        rule = name_at(text).or(rule.take());
        let inside = all[at + 1..].iter().take_while(|it| indent(it) > indent(text));
        let rules = match is_in_search {
            true => BTreeSet::from_iter(inside.filter_map(|it| name_at(it))).into_iter().collect(),
            false => Vec::from_iter(rule.clone()),
        };
        Line { text: (*text).to_owned(), rules }
    };
    all.iter().enumerate().map(line).collect()
}

pub(super) fn run(task: &MutateCode) -> Result<Tally, String> {
    let rules = checkout().join("rules");
    let (program, lock) =
        (plumb_dsl::load(std::slice::from_ref(&rules)), Lock::read(&Lock::path_for(&rules)));
    let claims =
        program.claims(&lock.map_err(|error| error.to_string())?).map_err(|it| it.summary)?;
    let names = program.rules().map(|rule| &rule.name[..]).collect();
    let mut lines = lines(&plumb_codegen::rust::source(&program, &claims)?, &names);
    let mutants = task.mutate(&mut lines, &EDITS);

    let source = checkout().join("target/tmp/mutant.rs");
    plumb_files::replace(
        &source,
        &String::from_iter(lines.iter().map(|line| line.text.clone() + "\n")),
    )?;
    let output = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args([
            "run",
            "--quiet",
            "--package=xtask",
            "--example=run_cases",
            "--features=generated",
            "--",
        ])
        .arg(rules)
        .args(mutants.iter().flat_map(|mutant| &mutant.rules))
        .env("PLUMB_GENERATED", source)
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot run cargo: {error}"))?;
    let failed = String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect();
    output
        .status
        .success()
        .then(|| Tally::of(mutants, &failed))
        .ok_or("the mutants did not run".into())
}
