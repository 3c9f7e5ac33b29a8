//! Replays a counterexample on both sides, and lists every value on the way.

use super::buffers::spell;
use super::check::{Check, PlacedVerdict};
use super::fault::{Attempt, Fault};
use crate::execute::{At, Code, Run, Side, Source, Symbolic, TraceLine, Workspace};
use crate::walk::uses;
use plumb_ir::{KnownOp, Op, Scalar, Term, Value as Ssa, Values};
use plumb_verify::report::{Counterexample, Difference, Row, Value, Verdict};
use rustc_hash::FxHashSet;

/// A lane that stands for at most this many is written out for each.
const MAX_REPEATS: u64 = 8;

/// Every term of a counterexample, evaluated.
pub(super) struct Replay<'w> {
    pub workspace: &'w Workspace,
    pub values: &'w Values,
    pub words: Values,
}

fn terms_of(symbolic: &Symbolic) -> impl Iterator<Item = Term> {
    symbolic.lanes.iter().chain(&symbolic.sizes).flat_map(|lane| [lane.bits, lane.poison])
}

impl<'w> Replay<'w> {
    fn new(workspace: &'w Workspace, values: &'w Values, runs: [&Run; 2]) -> Replay<'w> {
        let mut roots: Vec<_> = workspace.inputs.iter().flat_map(|(_, it)| terms_of(it)).collect();
        for run in runs {
            for line in &run.trace {
                roots.extend(line.result.iter().flat_map(|(_, result)| terms_of(result)));
                roots.extend(line.ub.iter().chain([&line.path]));
            }
            roots.extend(run.observed.iter().flat_map(|observed| terms_of(&observed.symbolic)));
            roots.extend(run.ub_terms());
        }
        Replay { workspace, values, words: workspace.terms.values_under(&roots, values) }
    }

    pub fn holds(&self, condition: Term) -> bool {
        self.word(condition) != 0
    }

    fn leaves(&self, symbolic: &Symbolic) -> Vec<Value> {
        let elems = self.workspace.layout.leaves(symbolic.ty).unwrap_or_default();
        symbolic.lanes.iter().zip(elems).map(|(lane, elem)| self.value(*lane, elem)).collect()
    }

    fn row(&self, name: String, definition: String, symbolic: &Symbolic, ub: &[Term]) -> Row {
        if let Some(lanes) = self.sizes(symbolic) {
            let ty = format!("{}{}", symbolic.ty, if lanes.is_empty() { "" } else { " of size" });
            return Row { name, definition, ty, lanes };
        }
        let mut lanes = self.leaves(symbolic);
        for (lane, _) in lanes.iter_mut().zip(ub).filter(|(_, ub)| self.holds(**ub)) {
            *lane = Value::Undefined;
        }
        if let ([lane], Some(count @ ..=MAX_REPEATS)) = (&lanes[..], symbolic.ty.shape().lanes()) {
            lanes = vec![*lane; count as usize];
        }
        Row { name, definition, ty: symbolic.ty.to_string(), lanes }
    }

    /// The lines that are reached, up to the first that is undefined.
    fn rows(&self, code: Code, trace: &[&TraceLine]) -> Vec<Row> {
        let mut rows = Vec::new();
        for line in trace.iter().filter(|line| self.holds(line.path)) {
            let is_undefined = line.ub.iter().any(|ub| self.holds(*ub));
            let definition = describe(code, line.source);
            match &line.result {
                Some((value, it)) => {
                    rows.push(self.row(code.name(*value), definition, it, &line.ub))
                }
                None if is_undefined => {
                    let (name, ty, lanes) = (definition, "()".into(), vec![Value::Undefined]);
                    rows.push(Row { name, definition: String::new(), ty, lanes });
                }
                None => {}
            }
            if is_undefined {
                break;
            }
        }
        rows
    }
}

/// An op's name, its modes and its operands.
fn describe(code: Code, source: Source) -> String {
    let names =
        |values: &[Ssa]| values.iter().map(|it| code.name(*it)).collect::<Vec<_>>().join(", ");
    match source {
        Source::Label(words) => words.to_owned(),
        Source::Op(op @ Op::Foreign(foreign)) => format!("{}({})", foreign.name, names(&uses(op))),
        Source::Op(Op::Known(op)) if op.operands.is_empty() => title(code, op),
        Source::Op(Op::Known(op)) => format!("{}({})", title(code, op), names(&op.operands)),
    }
}

fn title(code: Code, op: &KnownOp) -> String {
    let position = op.attributes.as_ref().map_or(&[][..], |attributes| &attributes.position);
    crate::modes::spell_op(code.mlir.registry.op(op.op), op.modes, position)
}

/// The lines that lead to `wanted`, which grows by their operands.
fn leading_to<'r, 'a>(run: &'r Run<'a>, wanted: &mut FxHashSet<Ssa>) -> Vec<&'r TraceLine<'a>> {
    let mut trace = Vec::new();
    for line in run.trace.iter().rev() {
        if line.result.as_ref().is_some_and(|(value, _)| wanted.contains(value)) {
            trace.insert(0, line);
            if let Source::Op(op) = line.source {
                wanted.extend(uses(op));
            }
        }
    }
    trace
}

impl<'a: 'p, 'p> Check<'a, 'p> {
    pub(super) fn refute(&self, first: &Attempt, fault: usize, values: &Values) -> PlacedVerdict {
        let runs = [&first.run, &self.after];
        let replay = Replay::new(&self.workspace, values, runs);
        let mut fault = first.faults[fault];
        if let Some(index) = self.after.ub_terms().position(|ub| replay.holds(ub)) {
            fault = Fault { difference: Difference::Ub, index, ..fault };
        }
        let codes = [Side::Before, Side::After].map(|side| self.pair.code(side));
        let is_undefined = |line: &&TraceLine| {
            replay.holds(line.path) && line.ub.iter().any(|it| replay.holds(*it))
        };
        let undefined = self.after.trace.iter().find(is_undefined);
        let summary = match undefined {
            Some(line) => {
                let op = describe(codes[1], line.source);
                format!("{op} is undefined behaviour, and the original has none")
            }
            None => self.summary(&replay, first, fault),
        };

        let mut names = FxHashSet::default();
        let [before, after] = [0, 1].map(|side| {
            let (run, code) = (runs[side], codes[side]);
            if self.pair.shows_all() {
                return replay.rows(code, &run.trace.iter().collect::<Vec<_>>());
            }
            let mut wanted = FxHashSet::from_iter(match undefined {
                Some(line) => line.result.as_ref().map(|(value, _)| *value),
                None => Some(run.observed[fault.index].value),
            });
            let rows = replay.rows(code, &leading_to(run, &mut wanted));
            // A value that the rewrite made is not in the original.
            wanted.retain(|value| (value.0 as usize) < code.body.values.len());
            names.extend(wanted.into_iter().map(|value| code.name(value)));
            rows
        });
        let shown = self.workspace.inputs.iter();
        let is_named = |name: &str| name.split(' ').next().is_some_and(|it| names.contains(it));
        let shown = shown.filter(|(name, _)| self.pair.shows_all() || is_named(name));
        let mut inputs = Vec::new();
        for (name, input) in shown {
            inputs.push(replay.row(name.clone(), String::new(), input, &[]));
            inputs.extend(replay.elements(name, input));
        }
        inputs.extend(replay.buffers());

        let lanes = inputs.iter().chain(&before).chain(&after).flat_map(|row| &row.lanes);
        let has_index =
            lanes.into_iter().any(|lane| matches!(lane, Value::Bits(Scalar::Index, ..)));
        let index = || format!("index has {} bits", self.workspace.setting.index_bits);
        let setting = Vec::from_iter(replay.overlaps().into_iter().chain(has_index.then(index)))
            .join(", and ");
        let difference = fault.difference;
        let counterexample = Counterexample { difference, summary, setting, inputs, before, after };
        self.at_fault(Verdict::Refuted(Box::new(counterexample)), fault)
    }

    fn summary(&self, replay: &Replay, first: &Attempt, fault: Fault) -> String {
        let observed = [&first.run, &self.after].map(|run| &run.observed[fault.index]);
        let [old, new] = observed.map(|it| replay.leaves(&it.symbolic)[fault.leaf]);
        let what = match (&observed[1].at, &observed[1].what, observed[1].symbolic.lanes.len()) {
            (At::Claim, what, _) => {
                let lacking =
                    first.run.lacking.iter().find(|(it, _)| what.is_empty() && replay.holds(*it));
                return lacking.map_or(what.clone(), |(_, name)| {
                    format!("the original reaches {name}, and this function does not")
                });
            }
            (At::Memory(address), what, _) => format!("{what}{}", replay.place(*address)),
            (At::Element(index), what, _) => {
                format!("{} of {what}", spell("element ", &replay.numbers(index)))
            }
            (At::Whole, what, 1) => what.clone(),
            (At::Whole, what, _) => format!("lane {} of {what}", fault.leaf),
        };
        format!("{what} is {new}, and in the original it is {old}")
    }
}
