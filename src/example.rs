//! Runs the `example` clauses of rules.

use plumb_engine::{Engine, Report, Rewriter, Settings};
use plumb_ir::{Op, Region};
use plumb_mlir::{Form, Lines, Mlir, Module, ParseOptions, PrintOptions};
use std::collections::HashMap;

/// The made-up ops that give a bare list of ops its inputs, and keep its results alive.
const INPUT: &str = "example.input";
const OUTPUT: &str = "example.output";

/// One `example` clause.
#[derive(Clone, Copy, Debug)]
pub struct Example<'a> {
    /// `PASS/RULE`. In a table, any row may be the one that fires.
    pub rule: &'a str,
    /// Whole functions, or a bare list of ops.
    pub input: &'a str,
    /// `None` if the rule must not fire.
    pub output: Option<&'a str>,
}

/// Why an example fails.
#[derive(Clone, Debug)]
pub struct Failure {
    pub message: String,
    pub details: String,
}

impl Example<'_> {
    /// Runs the rule's whole pass on the input.
    pub fn run(&self, engine: &Engine) -> Result<(), Failure> {
        let (pass, _) = self.rule.split_once('/').unwrap_or_default();
        let pass = engine
            .pass(pass, &[])
            .map_err(|error| Failure { message: error.to_string(), details: String::new() })?;
        let inputs = free_values(self.input);
        let source = complete(self.input, &inputs);
        let mlir = Mlir::new(&source, engine.registry());
        let mut module = parse(mlir, "input")?;
        if !has_known_op(&module.body.region) {
            let message = "this example's input has no op that Plumb knows".to_owned();
            return Err(Failure { message, details: "check the spelling, and the imports".into() });
        }
        let settings = Settings { count_firings: true, explain: true, ..Settings::default() };
        let report = Rewriter::new(engine, &pass, &settings).run(&mut module.body, &[]);
        let undeclared = mlir.declare_externs(&mut module).err().unwrap_or_default();

        let fail = |message: String, notes: String| {
            let shown = shown(&mlir.print(&module, PrintOptions::default()));
            Err(Failure { message, details: format!("the pass gives:\n{shown}{notes}") })
        };
        let is_own = |name: &String| name.split('[').next() == Some(self.rule);
        let (rule, has_fired) = (self.rule, report.fired.keys().any(is_own));
        let output = match (self.output, has_fired) {
            (None, false) => return Ok(()),
            (None, true) => {
                return fail(
                    format!("`{rule}` fires on this example, and must not"),
                    String::new(),
                );
            }
            (Some(_), false) => {
                return fail(format!("`{rule}` does not fire on this example"), reasons(&report));
            }
            (Some(output), true) => complete(output, &inputs),
        };
        let errors = report.errors.iter().map(|error| &error.text);
        if let Some(error) = errors.chain(undeclared.iter().map(|error| &error.message)).next() {
            return fail(format!("the pass fails on this example: {error}"), String::new());
        }
        let expected = Mlir::new(&output, engine.registry());
        if normal_form(mlir, &module) == normal_form(expected, &parse(expected, "output")?) {
            return Ok(());
        }
        fail(format!("this example of `{rule}` has another result"), String::new())
    }
}

fn parse(mlir: Mlir<'_>, side: &str) -> Result<Module, Failure> {
    mlir.parse(ParseOptions::default()).map_err(|error| {
        let (line, _) = Lines::of(mlir.source).position(error.at);
        let line = mlir.source.lines().nth(line - 1).unwrap_or_default().trim();
        Failure {
            message: format!("this example's {side} is not valid MLIR: {error}"),
            details: if line.starts_with(OUTPUT) || line.is_empty() {
                String::new()
            } else {
                format!("the fault is in `{line}`")
            },
        }
    })
}

fn has_known_op(region: &Region) -> bool {
    region.blocks.iter().flat_map(|block| &block.ops).any(|op| match op {
        Op::Known(_) => true,
        Op::Foreign(op) => op.regions().any(has_known_op),
    })
}

/// What the engine says of the ops that stayed, and which rules fired instead.
fn reasons(report: &Report) -> String {
    let notes = report.explanations.iter().flat_map(|message| &message.notes).cloned();
    let others = report.fired.keys().map(|name| format!("`{name}` fires"));
    notes.chain(others).map(|line| format!("\n{line}")).collect()
}

/// The words, names, strings and marks of MLIR text, without its comments.
fn tokens(text: &str) -> Vec<&str> {
    let pattern = regex_lite::Regex::new(r#"//.*|"(\\.|[^"\\])*"|[%^][\w$.-]+|[\w$.]+|\S"#);
    let pattern = pattern.expect("the pattern is valid");
    let all = pattern.find_iter(text).map(|token| token.as_str());
    all.filter(|token| !token.starts_with("//")).collect()
}

/// Whether the name at the start of `tokens` is among an op's results.
fn is_result(tokens: &[&str]) -> bool {
    let is_listed = |token: &&&str| {
        token.starts_with(|first: char| "%,:".contains(first) || first.is_ascii_digit())
    };
    let listed = tokens.iter().take_while(is_listed).count();
    // Two names with no comma between them are an op's last operand, and the next op's result.
    let is_one_list =
        tokens[..listed].windows(2).all(|pair| pair[0] == "," || !pair[1].starts_with('%'));
    tokens[0].starts_with('%') && tokens.get(listed) == Some(&"=") && is_one_list
}

/// The values that a list of ops uses and does not define.
fn free_values(text: &str) -> Vec<&str> {
    let tokens = tokens(text);
    let mut seen = Vec::new();
    let mut free = Vec::new();
    for (at, name) in tokens.iter().enumerate().filter(|(_, token)| token.starts_with('%')) {
        if !seen.contains(name) && !is_result(&tokens[at..]) {
            free.push(*name);
        }
        seen.push(*name);
    }
    free
}

/// A whole file. A bare list of ops becomes a function of `inputs`, which gives the values after a last
/// `return`, or else the results of the last op.
fn complete(text: &str, inputs: &[&str]) -> String {
    let all = tokens(text);
    if all.first().is_none_or(|first| !first.starts_with('%') && *first != "return") {
        return text.to_owned();
    }
    let (ops, returned) = match all.iter().rposition(|token| *token == "return") {
        Some(at) => {
            let values = all[at + 1..].iter().take_while(|token| **token != ":");
            (&text[..all[at].as_ptr().addr() - text.as_ptr().addr()], values.copied().collect())
        }
        None => (text, last_results(&all)),
    };
    let inputs: String = inputs.iter().map(|name| format!("{name} = {INPUT}\n")).collect();
    format!("func.func @example() {{\n{inputs}{ops}\n{OUTPUT} {returned}\n}}\n")
}

fn last_results(tokens: &[&str]) -> String {
    let last = (0..tokens.len())
        .rfind(|at| is_result(&tokens[*at..]) && tokens[..*at].last() != Some(&","));
    let groups =
        tokens[last.unwrap_or(0)..].split(|token| *token == "=").next().unwrap_or_default();
    let values = groups.split(|token| *token == ",").flat_map(|group| match group {
        [name, ":", count] => {
            (0..count.parse::<u8>().unwrap_or(0)).map(|at| format!("{name}#{at}")).collect()
        }
        _ => vec![group.concat()],
    });
    values.collect::<Vec<_>>().join(", ")
}

/// Printed MLIR without what [`complete`] added.
fn shown(printed: &str) -> String {
    let is_bare = printed.contains(OUTPUT);
    let is_added = |line: &&str| is_bare && (line.ends_with(INPUT) || !line.starts_with(' '));
    let lines = printed.lines().filter(|line| !is_added(line));
    let lines = lines.map(|line| {
        format!("{}{}", if is_bare { "" } else { "  " }, line.replace(OUTPUT, "return"))
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The tokens of the generic form, with values and blocks numbered in the order of their definitions.
fn normal_form(mlir: Mlir<'_>, module: &Module) -> Vec<String> {
    let text = mlir.print(module, PrintOptions { form: Form::Generic, ..PrintOptions::default() });
    let (tokens, mut numbers) = (tokens(&text), HashMap::new());
    let normal = |(at, token): (usize, &&str)| {
        if token.trim_matches('"').ends_with(".func") {
            numbers.clear();
        }
        if !token.starts_with(['%', '^']) {
            return (*token).to_owned();
        }
        let number = numbers.entry(tokens[at]).or_insert(at);
        if is_result(&tokens[at..]) {
            *number = at;
        }
        format!("%{number}")
    };
    tokens.iter().enumerate().map(normal).collect()
}
