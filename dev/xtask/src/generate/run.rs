//! Runs each proved rule of a case on programs that match it, and holds each output to its input.

mod compare;
mod evaluate;
mod kernel;
mod matched;
mod pipeline;
mod program;
mod witness;

use super::admit::{Admitted, is_written_as};
use super::dice::Dice;
use super::tally::{Finding, Tally};
use super::write::{Case, WrittenRule};
use evaluate::Evaluator;
use pipeline::{Pipeline, Rewritten};
use plumb_ir::{OpDef, Outcome, Rule, Scalar, Type};
use plumb_mlir::{Mlir, ParseOptions};
use program::MatchBuilder;
use std::panic::{AssertUnwindSafe, catch_unwind};

const PROGRAMS_FOR_A_RULE: usize = 12;
const INPUTS_FOR_A_PROGRAM: usize = 8;

/// Ops that use a result beside the case's own: they make poison, hide it, and are undefined on it.
const USERS: [&str; 5] = ["arith.addi", "arith.shli", "arith.divui", "arith.select", "arith.mulf"];

/// Widths that no rule is proved at.
const UNPROVED_TYPES: [&str; 3] = ["i77", "i129", "i200"];

struct Trials<'a> {
    dice: &'a Dice,
    admitted: &'a Admitted,
    case: &'a Case,
    users: Vec<&'a OpDef>,
    /// The ops of whose results some bits are known.
    producers: Vec<&'a OpDef>,
    evaluator: Evaluator<'a>,
    tally: &'a mut Tally,
}

pub fn try_case(dice: &Dice, admitted: &Admitted, case: &Case, tally: &mut Tally) {
    let registry = admitted.engine.registry();
    let is_own = |def: &&OpDef| def.dialect() == case.name;
    let users =
        registry.ops().filter(|def| is_own(def) || USERS.contains(&&def.name[..])).collect();
    let transfers =
        admitted.program.rules().filter(|rule| matches!(rule.outcome, Outcome::Facts(_)));
    let producers = transfers.map(|rule| registry.op(rule.root().op)).filter(is_own).collect();
    let evaluator = Evaluator::new(registry);
    let mut trials = Trials { dice, admitted, case, users, producers, evaluator, tally };
    case.rules.iter().for_each(|rule| trials.try_rule(rule));
}

impl Trials<'_> {
    /// Stops at the rule's first finding.
    fn try_rule(&mut self, written: &WrittenRule) {
        let (dice, admitted) = (self.dice, self.admitted);
        let rows: Vec<&Rule> =
            admitted.program.rules().filter(|rule| is_written_as(rule, &written.name)).collect();
        let pass = written.pass.clone().unwrap_or_else(|| self.case.tidy_pass());
        let (mut programs, mut has_fired) = (0, false);
        for _ in 0..4 * PROGRAMS_FOR_A_RULE {
            let rule = dice.pick(&rows);
            let instance =
                dice.choose(&admitted.instances[&rule.name]).expect("a rule has an instance");
            let is_open = rule.type_vars.iter().any(|var| var.proved != var.admitted);
            let (others, odds) =
                if is_open { (&UNPROVED_TYPES[..], 60) } else { (&self.case.types[..], 10) };
            let retyped = Scalar::from_name(dice.pick(others)).filter(|_| dice.chance(odds));
            let builder = MatchBuilder::new(
                dice,
                admitted.engine.registry(),
                &self.case.name,
                &self.users,
                &self.producers,
            );
            let Some((function, types)) = builder.build(rule, instance, retyped) else { continue };
            let pipeline =
                Pipeline::random(dice, &admitted.engine, self.case, &pass, &instance.answers);
            let input = pipeline.module(self.case, &function);
            let mut rewritten = Rewritten::default();
            let outcome = self.try_program(&pipeline, &input, &types, &mut rewritten);
            let Rewritten { output, fired } = rewritten;
            has_fired |= fired.contains(&rule.name);
            programs += 1;
            if let Err(fault) = outcome {
                let fault = format!("{fault}\nfired: {}", fired.join(", "));
                let (rule, rules, flags) =
                    (written.name.clone(), self.case.text(), pipeline.flags());
                self.tally.findings.push(Finding { rule, fault, rules, flags, input, output });
                break;
            }
            if programs == PROGRAMS_FOR_A_RULE {
                break;
            }
        }
        self.tally.fired += usize::from(has_fired);
    }

    fn try_program(
        &mut self,
        pipeline: &Pipeline,
        input: &str,
        types: &[Type],
        rewritten: &mut Rewritten,
    ) -> Result<(), String> {
        let (dice, engine) = (self.dice, &self.admitted.engine);
        let parse = |text: &str, what: &str| {
            let module = Mlir::new(text, engine.registry()).parse(ParseOptions { externs: true });
            module.map_err(|error| format!("the {what} is invalid: {}", error.message))
        };
        let before = parse(input, "input")?;
        let mlir = Mlir::new(input, engine.registry());
        let run = || pipeline.run(self.admitted, mlir, before.clone(), rewritten);
        catch_unwind(AssertUnwindSafe(run)).map_err(|_| "the engine panicked")??;
        let output = &rewritten.output;
        if output.split_whitespace().eq(input.split_whitespace()) {
            return Ok(());
        }
        let after = parse(output, "output")?;
        let bodies = [&before.body, &after.body];
        if let Some(licence) = compare::new_licence(engine.registry(), bodies) {
            return Err(format!("the output grants `{licence}`, and the input did not"));
        }
        self.evaluator.allows_approximate = pipeline.allows_approximate;
        let mut compared = 0;
        for setting in pipeline.settings.iter().cycle().take(INPUTS_FOR_A_PROGRAM) {
            let arguments = compare::random_arguments(dice, types, setting.index_bits);
            compared += usize::from(compare::compare(
                &mut self.evaluator,
                dice,
                bodies,
                &arguments,
                setting,
            )?);
        }
        self.tally.programs += usize::from(compared > 0);
        self.tally.inputs += compared;
        Ok(())
    }
}
