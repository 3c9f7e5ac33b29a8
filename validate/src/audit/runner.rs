//! Puts programs through the command in batches, and validates what comes out.

use super::command::{Command, Run};
use super::outcome::Outcome;
use crate::functions::{File, Function, Options};
use crate::validator::Validator;
use crate::walk::each_op;
use plumb_generator::{Program, Use};
use plumb_ir::{Meaning, Op, OpKey, Registry, Role, Scalar, Type};
use plumb_verify::report::Verdict;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::time::Duration;

/// Once a batch has hung, each of its parts gets the timeout divided by this.
const TIMEOUT_DIVISOR: u32 = 5;

type Fallible<T> = Result<T, String>;

pub(super) struct Runner<'a> {
    pub validator: &'a Validator,
    pub command: Command<'a>,
    pub within: Option<&'a str>,
    pub options: Options,
}

/// A function's name and text.
type Case = (String, String);

/// Unless the program says what to return, that is the results of the last op. If none is an `index`, it returns an earlier one too:
/// a lowering must cast that, and so shows what width it gave it.
fn case(registry: &Registry, program: &Program, name: String) -> Case {
    let is_computed = |((node, _), _): &(Use, Type)| program.nodes[*node].instruction().is_some();
    let (mut returned, earlier): (Vec<_>, Vec<_>) = (program.values(registry).filter(is_computed))
        .partition(|((node, _), _)| node + 1 == program.nodes.len());
    let is_index = |(_, ty): &(Use, Type)| ty.elem() == Scalar::Index;
    if !returned.iter().any(is_index) {
        returned.extend(earlier.into_iter().find(is_index));
    }
    let returned: Vec<_> = returned.into_iter().map(|(value, _)| value).collect();
    let text = program.text(registry, &name, program.returned().unwrap_or(&returned));
    (name, text)
}

/// The names of a function's ops, and whether it casts between element types other than `index`.
fn outline<'f>(function: &'f Function) -> (Vec<&'f str>, bool) {
    let (code, mut names, mut is_emulated) = (function.file.code(), Vec::new(), false);
    each_op(function.region, &mut |op| match op {
        // A custom form may leave these out.
        Op::Foreign(op)
            if code.mlir.registry.role(&op.name).is_some_and(|it| it.role == Role::Yield) => {}
        Op::Foreign(op) => names.push(op.name.as_str()),
        Op::Known(op) => {
            let def = code.mlir.registry.op(op.op);
            names.push(&def.name);
            if let Meaning::Cast = def.meaning {
                let elems = [op.operands[0], op.results[0]]
                    .map(|it| code.body.type_of(it).map(|ty| ty.elem()));
                is_emulated |= elems[0] != elems[1] && !elems.contains(&Some(Scalar::Index));
            }
        }
    });
    (names, is_emulated)
}

impl Runner<'_> {
    pub fn try_all(&self, programs: &[Program], batch_size: usize) -> Fallible<Vec<Outcome>> {
        let batches = programs.par_chunks(batch_size).map(|batch| self.try_batch(batch));
        Ok(batches.collect::<Fallible<Vec<_>>>()?.concat())
    }

    /// Gives the input and the run too.
    pub fn try_alone(&self, program: &Program) -> Fallible<(String, Run, Outcome)> {
        let case = case(&self.validator.registry, program, "f".to_owned());
        let (input, starts) = self.input(&[&case]);
        let run = self.command.run(&input, self.command.timeout)?;
        let outcome =
            self.outcomes(&[&case], &input, &starts, &run)?.remove(0).unwrap_or(Outcome::Hung);
        Ok((input, run, outcome))
    }

    /// A run that fails is repeated without the programs that it blames, or else on each half.
    fn try_batch(&self, programs: &[Program]) -> Fallible<Vec<Outcome>> {
        let case = |(at, program)| case(&self.validator.registry, program, format!("f{at}"));
        let cases: Vec<Case> = programs.iter().enumerate().map(case).collect();
        let mut outcomes = vec![Outcome::Hung; cases.len()];
        let mut pending: Vec<(Vec<usize>, Duration)> =
            vec![((0..cases.len()).collect(), self.command.timeout)];
        while let Some((numbers, mut timeout)) = pending.pop() {
            let batch: Vec<_> = numbers.iter().map(|at| &cases[*at]).collect();
            let (input, starts) = self.input(&batch);
            let run = self
                .command
                .run(&input, if batch.len() == 1 { self.command.timeout } else { timeout })?;
            let mut left = Vec::new();
            for (number, outcome) in
                numbers.iter().zip(self.outcomes(&batch, &input, &starts, &run)?)
            {
                match outcome {
                    Some(outcome) => outcomes[*number] = outcome,
                    None => left.push(*number),
                }
            }
            if run.status.is_none() {
                timeout = self.command.timeout / TIMEOUT_DIVISOR;
            }
            let size = if left.len() < numbers.len() { left.len() } else { left.len().div_ceil(2) };
            pending.extend(left.chunks(size.max(1)).map(|part| (part.to_vec(), timeout)));
        }
        Ok(outcomes)
    }

    /// The text for the command, and the line at which each function starts.
    fn input(&self, cases: &[&Case]) -> (String, Vec<usize>) {
        let mut text = self.within.map_or(String::new(), |op| format!("{op} {{\n"));
        let (mut line, mut starts) = (1 + text.lines().count(), Vec::new());
        for (_, function) in cases {
            if self.within.is_none() && !starts.is_empty() {
                text.extend([plumb_mlir::SPLIT_MARKER, "\n"]);
                line += 1;
            }
            starts.push(line);
            text += function;
            line += function.lines().count();
        }
        text.extend(self.within.map(|_| "}\n"));
        (text, starts)
    }

    /// The outcome for each case that one run settles. It always settles a case that is alone.
    fn outcomes(
        &self,
        cases: &[&Case],
        input: &str,
        starts: &[usize],
        run: &Run,
    ) -> Fallible<Vec<Option<Outcome>>> {
        let mut outcomes = vec![None; cases.len()];
        let alone = |outcome| {
            Ok(if cases.len() == 1 { vec![Some(outcome)] } else { vec![None; cases.len()] })
        };
        let Some(status) = run.status else { return alone(Outcome::Hung) };
        if run.has_aborted() {
            return alone(Outcome::Aborted(run.first_error()));
        }
        for (line, message) in run.located_errors().filter(|_| !status.success()) {
            if let Some(at) = starts.partition_point(|start| *start <= line).checked_sub(1) {
                outcomes[at].get_or_insert_with(|| Outcome::Refused(message.to_owned()));
            }
        }
        if !status.success() && outcomes.iter().all(Option::is_none) {
            return alone(Outcome::Refused(run.first_error()));
        }

        // Under `--split-input-file`, a run that fails still gives the other functions.
        let registry = &self.validator.registry;
        let after = match File::parse_parts("output", &run.output, registry) {
            Ok(after) => after,
            Err(_) if !status.success() => return Ok(outcomes),
            Err(error) => {
                let message = error.lines().next().and_then(|line| line.split_once("error: "));
                let message = message.map_or("", |(_, message)| message);
                return alone(Outcome::unsupported(format!(
                    "the output cannot be read: {message}"
                )));
            }
        };
        let rewritten: FxHashMap<_, _> =
            after.iter().flat_map(File::functions).map(|it| (it.name, it)).collect();
        if rewritten.is_empty() && !status.success() {
            return Ok(outcomes);
        }
        let before = File::parse("input", input, registry)
            .map_err(|error| format!("a generated program cannot be read:\n{error}"))?;
        let originals: FxHashMap<_, _> =
            before.functions().into_iter().map(|it| (it.name, it)).collect();
        outcomes.par_iter_mut().zip(cases).filter(|(outcome, _)| outcome.is_none()).for_each(
            |(outcome, (name, _))| {
                *outcome = match (originals.get(&name[..]), rewritten.get(&name[..])) {
                    (Some(before), Some(after)) => Some(self.compare(before, after)),
                    _ => status
                        .success()
                        .then(|| Outcome::unsupported("the function is not in the output".into())),
                };
            },
        );
        Ok(outcomes)
    }

    fn compare(&self, before: &Function, after: &Function) -> Outcome {
        let ((old, _), (new, is_emulated)) = (outline(before), outline(after));
        let verdict = match self.validator.function(before, after, self.options).verdict {
            Verdict::Invalid(why) => Verdict::Unsupported(why),
            verdict => verdict,
        };
        let count = |names: &[&str], name: &str| names.iter().filter(|it| **it == name).count();
        let is_rewritten = |name: &&&str| {
            count(&old, name) != count(&new, name)
                && self.validator.registry.find_op(name).is_none()
        };
        let rewritten = old.iter().filter(is_rewritten).map(|name| OpKey::of(name)).collect();
        Outcome::Validated { verdict, is_changed: old != new, rewritten, is_emulated }
    }
}
