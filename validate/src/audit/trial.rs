//! Puts programs through the command in batches, and judges what comes out.

use super::program::Program;
use super::subject::{Reply, Subject};
use crate::functions::{File, Function, Options};
use crate::validator::Validator;
use crate::walk::each_op;
use plumb_ir::{Meaning, Op, Scalar};
use plumb_verify::report::{Counterexample, Verdict};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::time::Duration;

/// While a hang is being tracked down, a run of several programs gets this share of the timeout.
const HUNTING_SHARE: u32 = 5;

/// What became of one program.
#[derive(Clone, Debug)]
pub(super) enum Result {
    Proved {
        is_changed: bool,
    },
    /// `is_emulated` if the output holds some value in a container of another type.
    Refuted {
        counterexample: Box<Counterexample>,
        is_emulated: bool,
    },
    Undecided(String),
    Unsupported(String),
    Refused(String),
    Aborted(String),
    Hung,
}

impl Result {
    pub fn has_output(&self) -> bool {
        !matches!(self, Result::Refused(_) | Result::Aborted(_) | Result::Hung)
    }
}

type Fallible<T> = std::result::Result<T, String>;

/// A run of one program by itself.
pub(super) struct Solo {
    pub input: String,
    pub reply: Reply,
    pub result: Result,
}

pub(super) struct Bench<'a> {
    pub validator: &'a Validator,
    pub subject: Subject<'a>,
    pub within: Option<&'a str>,
    pub options: Options,
}

/// A function's name and text.
type Case = (String, String);

/// The names of a function's ops, and whether it casts between element types other than `index`.
fn outline<'f>(function: &'f Function) -> (Vec<&'f str>, bool) {
    let (code, mut names, mut is_emulated) = (function.file.code(), Vec::new(), false);
    each_op(function.region, &mut |op| match op {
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

impl Bench<'_> {
    pub fn try_all(&self, programs: &[Program], batch_size: usize) -> Fallible<Vec<Result>> {
        let batches = programs.par_chunks(batch_size).map(|batch| self.try_batch(batch));
        Ok(batches.collect::<Fallible<Vec<_>>>()?.concat())
    }

    pub fn try_alone(&self, program: &Program) -> Fallible<Solo> {
        let case = ("f".to_owned(), program.text(&self.validator.registry, "f"));
        let (input, starts) = self.input(&[&case]);
        let reply = self.subject.run(&input, self.subject.timeout)?;
        let result =
            self.judge(&[&case], &input, &starts, &reply)?.remove(0).unwrap_or(Result::Hung);
        Ok(Solo { input, reply, result })
    }

    /// A run that fails is repeated without the programs that it blames, or else on each half.
    fn try_batch(&self, programs: &[Program]) -> Fallible<Vec<Result>> {
        let case = |(at, program): (usize, &Program)| {
            let name = format!("f{at}");
            let text = program.text(&self.validator.registry, &name);
            (name, text)
        };
        let cases: Vec<Case> = programs.iter().enumerate().map(case).collect();
        let mut results = vec![Result::Hung; cases.len()];
        let mut pending: Vec<(Vec<usize>, Duration)> =
            vec![((0..cases.len()).collect(), self.subject.timeout)];
        while let Some((numbers, mut timeout)) = pending.pop() {
            let batch: Vec<_> = numbers.iter().map(|at| &cases[*at]).collect();
            let (input, starts) = self.input(&batch);
            let reply = self
                .subject
                .run(&input, if batch.len() == 1 { self.subject.timeout } else { timeout })?;
            let mut left = Vec::new();
            for (number, result) in numbers.iter().zip(self.judge(&batch, &input, &starts, &reply)?)
            {
                match result {
                    Some(result) => results[*number] = result,
                    None => left.push(*number),
                }
            }
            if reply.status.is_none() {
                timeout = self.subject.timeout / HUNTING_SHARE;
            }
            let size = if left.len() < numbers.len() { left.len() } else { left.len().div_ceil(2) };
            pending.extend(left.chunks(size.max(1)).map(|part| (part.to_vec(), timeout)));
        }
        Ok(results)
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

    /// The result for each case that one run settles. It always settles a case that is alone.
    fn judge(
        &self,
        cases: &[&Case],
        input: &str,
        starts: &[usize],
        reply: &Reply,
    ) -> Fallible<Vec<Option<Result>>> {
        let mut results = vec![None; cases.len()];
        let alone = |result| {
            Ok(if cases.len() == 1 { vec![Some(result)] } else { vec![None; cases.len()] })
        };
        let Some(status) = reply.status else { return alone(Result::Hung) };
        if reply.has_aborted() {
            return alone(Result::Aborted(reply.complaint()));
        }
        for (line, message) in reply.located_errors().filter(|_| !status.success()) {
            if let Some(at) = starts.partition_point(|start| *start <= line).checked_sub(1) {
                results[at].get_or_insert_with(|| Result::Refused(message.to_owned()));
            }
        }
        if !status.success() && results.iter().all(Option::is_none) {
            return alone(Result::Refused(reply.complaint()));
        }

        // Under `--split-input-file`, a run that fails still gives the other functions.
        let registry = &self.validator.registry;
        let after = match File::parse("output", &reply.output, registry) {
            Ok(after) => after,
            Err(_) if !status.success() => return Ok(results),
            Err(error) => {
                let message = error.lines().next().and_then(|line| line.split_once("error: "));
                let message = message.map_or("", |(_, message)| message);
                return alone(Result::Unsupported(format!("the output cannot be read: {message}")));
            }
        };
        let rewritten: FxHashMap<_, _> =
            after.functions().into_iter().map(|it| (it.name, it)).collect();
        if rewritten.is_empty() && !status.success() {
            return Ok(results);
        }
        let before = File::parse("input", input, registry)
            .map_err(|error| format!("a generated program cannot be read:\n{error}"))?;
        let originals: FxHashMap<_, _> =
            before.functions().into_iter().map(|it| (it.name, it)).collect();
        results.par_iter_mut().zip(cases).filter(|(result, _)| result.is_none()).for_each(
            |(result, (name, _))| {
                *result = match (originals.get(&name[..]), rewritten.get(&name[..])) {
                    (Some(before), Some(after)) => Some(self.compare(before, after)),
                    _ => status
                        .success()
                        .then(|| Result::Unsupported("the function is not in the output".into())),
                };
            },
        );
        Ok(results)
    }

    fn compare(&self, before: &Function, after: &Function) -> Result {
        let ((old, _), (new, is_emulated)) = (outline(before), outline(after));
        match self.validator.function(before, after, self.options).verdict {
            Verdict::Proved | Verdict::Tested => Result::Proved { is_changed: old != new },
            Verdict::Refuted(counterexample) => Result::Refuted { counterexample, is_emulated },
            Verdict::Undecided(why) => Result::Undecided(why),
            Verdict::Unsupported(why) | Verdict::Invalid(why) => Result::Unsupported(why),
        }
    }
}
