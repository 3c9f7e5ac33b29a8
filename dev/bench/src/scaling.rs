//! Times folding, explaining, validating and proving at a usual size and at ten times that.

use crate::chains::{self, Chain};
use crate::constants;
use crate::measure::{Result, measure};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const SPIRV: &str = "--convert-arith-to-spirv";

/// Each row's name, its pass and its chain, and the ops in each function if there are many.
const VALIDATIONS: [(&str, &str, Chain, Option<usize>); 4] = [
    ("to SPIR-V, a chain of `i8`", SPIRV, chains::narrow_integers("i8"), None),
    ("to SPIR-V, a chain of `i16`", SPIRV, chains::narrow_integers("i16"), None),
    ("expanding, one function", "--arith-expand", chains::EXPANDED_ARITH, None),
    ("expanding, functions of 100 ops", "--arith-expand", chains::EXPANDED_ARITH, Some(100)),
];

const RULES: [usize; 2] = [200, 2000];

/// A rule for `arith.subi`. They differ in a constant, in a guard or in a nested pattern, by turns.
fn rule(number: usize) -> String {
    const NESTED: [&str; 6] = ["addi", "subi", "muli", "andi", "ori", "xori"];
    let (own, low) = (number / 3, 4 * number + 4);
    let body = match number % 3 {
        0 => format!("arith.subi(x: i32, {low}) => arith.addi(x, -{low})"),
        1 => format!(
            "arith.subi(x: i32, const c) => arith.addi(x, -c)  if ule({low}, c) && ult(c, {low} + 4)"
        ),
        _ => {
            let op = |depth: u32| NESTED[own / NESTED.len().pow(depth) % NESTED.len()];
            let nested = (0..4).fold("_".to_owned(), |it, at| format!("arith.{}({it}, _)", op(at)));
            format!("arith.subi(arith.addi(x: i32, t @ {nested}), t) => x")
        }
    };
    format!("  rule r{number} {{ {body} }}\n")
}

/// The seconds that `verify` takes from nothing and with nothing changed, and those of `check`.
fn seconds_on_rules(plumb: &Path, count: usize) -> Result<[f64; 3]> {
    let project = tempfile::tempdir()?;
    let (folder, rules) = (project.path().join("rules"), String::from_iter((0..count).map(rule)));
    fs::create_dir(&folder)?;
    fs::write(folder.join("many.rules"), format!("pass many {{\n{rules}}}\n"))?;
    let seconds = |command: &str| -> Result<f64> {
        let start = Instant::now();
        if !Command::new(plumb).arg(command).arg(&folder).stdout(Stdio::null()).status()?.success()
        {
            return Err(format!("plumb {command} failed").into());
        }
        Ok(start.elapsed().as_secs_f64())
    };
    Ok([seconds("verify")?, seconds("verify")?, seconds("check")?])
}

/// Each run's seconds, and its peak MiB if that was measured.
fn print_row(name: &str, (size, unit): (usize, &str), runs: [(f64, Option<f64>); 2]) {
    let [usual, large] = runs.map(|(seconds, peak)| {
        format!("{seconds:.2} s{}", peak.map_or(String::new(), |peak| format!(", {peak:.0} MiB")))
    });
    println!("| {name} | {size} {unit} | {usual} | {large} | {:.1}× |", runs[1].0 / runs[0].0);
}

/// Runs `plumb opt` on the `text` of a size, and of ten times that.
fn opt_row(
    plumb: &Path,
    (name, flags): (&str, &str),
    size: usize,
    text: impl Fn(usize) -> String,
) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("in.mlir"), folder.path().join("out.mlir"));
    let [usual, large] = [size, 10 * size].map(|size| -> Result<_> {
        fs::write(&input, text(size))?;
        let [seconds, peak] = measure(plumb, &format!("opt {flags}"), &input, &output)?;
        Ok((seconds, Some(peak)))
    });
    print_row(name, (size, "ops"), [usual?, large?]);
    Ok(())
}

pub fn report(plumb: &Path) -> Result<()> {
    println!(
        "| Work | Size | At that size | At ten times the size | Ratio |\n|---|---|---|---|---|"
    );
    opt_row(plumb, ("Folds on 65,536 lanes of `i32`", "--canonicalize"), 1000, constants::folds)?;
    opt_row(plumb, ("Inserts into such a constant", "--canonicalize"), 20_000, constants::inserts)?;
    let one_line = |ops| chains::EXPANDED_ARITH.text(1, ops).replace('\n', " ");
    opt_row(
        plumb,
        ("`--explain` on a file of one line", "--arith-expand --explain"),
        10_000,
        one_line,
    )?;
    let (usual, large) = (seconds_on_rules(plumb, RULES[0])?, seconds_on_rules(plumb, RULES[1])?);
    let names = ["`verify` from nothing", "`verify` with nothing changed", "`check`"];
    for (at, name) in names.into_iter().enumerate() {
        print_row(
            &format!("{name}, rules for one op"),
            (RULES[0], "rules"),
            [usual, large].map(|it| (it[at], None)),
        );
    }
    for (name, pass, chain, ops_each) in VALIDATIONS {
        let text = |ops| chain.text(ops / ops_each.unwrap_or(ops), ops_each.unwrap_or(ops));
        opt_row(
            plumb,
            (&format!("`--validate`, {name}"), &format!("{pass} --validate")),
            2000,
            text,
        )?;
    }
    Ok(())
}
