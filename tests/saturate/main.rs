//! Passes that saturate.
#![cfg(feature = "verify")]

mod algebra;
mod floats;
mod language;
mod soundness;

use plumb_testkit::{Folder, Run};

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

/// Runs `plumb opt`, and has each block's rewrite validated.
#[track_caller]
fn opt(folder: &Folder, flags: &[&str], source: &str) -> Run {
    folder.write("in.mlir", source);
    folder.run(PLUMB, &[&["opt", "in.mlir", "--validate"], flags].concat()).exits(0)
}

/// The lines of the function with this signature and body, after the passes in `flags`.
#[track_caller]
fn rewritten_in(folder: &Folder, flags: &[&str], signature: &str, body: &str) -> String {
    let output = opt(folder, flags, &format!("func.func @f{signature} {{\n{body}\n}}\n")).stdout;
    plumb_testkit::tool::output_of("mlir-opt-22", &["--allow-unregistered-dialect"], &output);
    let lines = Vec::from_iter(output.lines().map(str::trim));
    lines[1..lines.len() - 1].join("\n")
}

#[track_caller]
fn saturated(signature: &str, body: &str) -> String {
    rewritten_in(&Folder::empty(), &["--saturate-arith"], signature, body)
}

/// The same, of a formula in postfix notation on `a`, `b` and `c`. Each of its ops has `modes`.
#[track_caller]
fn saturated_formula(ty: &str, modes: &str, formula: &str) -> String {
    let (mut stack, mut body) = (Vec::new(), String::new());
    for (at, word) in formula.split(' ').enumerate() {
        let op = match word {
            "a" | "b" | "c" => {
                stack.push(format!("%{word}"));
                continue;
            }
            _ if !word.starts_with(char::is_alphabetic) => format!("constant {word}"),
            _ => {
                let operands = stack.split_off(stack.len() - if word == "negf" { 1 } else { 2 });
                format!("{word} {} {modes}", operands.join(", "))
            }
        };
        body += &format!("%{at} = arith.{op} : {ty}\n");
        stack.push(format!("%{at}"));
    }
    let signature = format!("(%a: {ty}, %b: {ty}, %c: {ty}) -> {ty}");
    saturated(&signature, &format!("{body}return {} : {ty}", stack[0]))
}

/// The names of the ops in some lines, without their dialects.
fn ops(lines: &str) -> Vec<&str> {
    lines.lines().filter_map(|line| line.split(" = ").nth(1)?.split(['.', ' ']).nth(1)).collect()
}
