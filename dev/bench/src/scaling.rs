//! Times validation and proving at a usual size and at ten times that.

use crate::chains::{self, Chain};
use crate::measure::{Result, measure};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const SPIRV: &str = "--convert-arith-to-spirv";

/// Each row's name, its pass and its chain, and the ops in each function if there are many.
const VALIDATIONS: [(&str, &str, Chain, Option<usize>); 5] = [
    ("to SPIR-V, a chain of `i8`", SPIRV, chains::narrow_integers("i8"), None),
    ("to SPIR-V, a chain of `i16`", SPIRV, chains::narrow_integers("i16"), None),
    ("emulating `i64`, a chain", "--arith-emulate-wide-int", chains::WIDE_INTEGERS, None),
    ("expanding, one function", "--arith-expand", chains::EXPANDED_ARITH, None),
    ("expanding, functions of 100 ops", "--arith-expand", chains::EXPANDED_ARITH, Some(100)),
];

const OPS: [usize; 2] = [2000, 20_000];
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

fn print_row(name: &str, (sizes, unit): ([usize; 2], &str), [usual, large]: [f64; 2]) {
    println!(
        "| {name} | {} {unit} | {usual:.2} s | {large:.2} s | {:.1}× |",
        sizes[0],
        large / usual
    );
}

pub fn report(plumb: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("in.mlir"), folder.path().join("out.mlir"));
    println!("| Work | Size | Time | At ten times the size | Ratio |\n|---|---|---|---|---|");
    for (name, pass, chain, ops_each) in VALIDATIONS {
        let [usual, large] = OPS.map(|ops| -> Result<f64> {
            let ops_each = ops_each.unwrap_or(ops);
            fs::write(&input, chain.text(ops / ops_each, ops_each))?;
            Ok(measure(plumb, &format!("opt {pass} --validate"), &input, &output)?[0])
        });
        print_row(&format!("`opt --validate`, {name}"), (OPS, "ops"), [usual?, large?]);
    }
    let (usual, large) = (seconds_on_rules(plumb, RULES[0])?, seconds_on_rules(plumb, RULES[1])?);
    let names = ["`verify` from nothing", "`verify` with nothing changed", "`check`"];
    for (at, name) in names.into_iter().enumerate() {
        print_row(&format!("{name}, rules for one op"), (RULES, "rules"), [usual[at], large[at]]);
    }
    Ok(())
}
