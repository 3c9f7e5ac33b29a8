//! Runs the `example` clauses of rules.

mod text;

use crate::foreign::Foreign;
use plumb_engine::{Engine, Report, Rewriter, Settings};
use plumb_ir::{Op, Region};
use plumb_mlir::{Lines, Mlir, Module, ParseOptions, PrintOptions};
use text::{OUTPUT, complete, normal_form, shown};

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
        let source = complete(self.input, self.input);
        let mlir = Mlir::new(&source, engine.registry());
        let mut module = parse(mlir, "input")?;
        if !has_known_op(&module.body.region) {
            let message = "this example's input has no op that Plumb knows".to_owned();
            return Err(Failure { message, details: "check the spelling, and the imports".into() });
        }
        let settings = Settings { count_firings: true, explain: true, ..Settings::default() };
        let report = Foreign::with(mlir, &mut module, |body, foreign| {
            Rewriter::new(engine, &pass, &settings).run_with(body, &[], Some(foreign))
        });
        let undeclared = mlir.declare_externs(&mut module).err().unwrap_or_default();

        let fail = |message: String, notes: String| {
            let shown = shown(&mlir.print(&module, PrintOptions::default()));
            Err(Failure { message, details: format!("the pass gives:\n{shown}{notes}") })
        };
        let is_own = |name: &String| {
            name.split('[').next().map(|it| it.trim_end_matches(".reverse")) == Some(self.rule)
        };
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
            (Some(output), true) => complete(output, self.input),
        };
        let errors = report.errors.iter().map(|error| &error.text);
        if let Some(error) = errors.chain(undeclared.iter().map(|error| &error.message)).next() {
            return fail(format!("the pass fails on this example: {error}"), String::new());
        }
        let other = Mlir::new(&output, engine.registry());
        let expected = parse(other, "output")?;
        if normal_form(mlir, &module) == normal_form(other, &expected) {
            return Ok(());
        }
        let expected = shown(&other.print(&expected, PrintOptions::default()));
        let message = format!("this example of `{rule}` has another result");
        fail(message, format!("\nand the example expects:\n{expected}"))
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
