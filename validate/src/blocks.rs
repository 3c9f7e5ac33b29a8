//! Checks a rewrite in place, among ops of any dialect.
//!
//! What an unknown op gives is a free input, and what it takes must be refined. Whether it returns, and
//! whether each block is entered, is free too, so undefined behaviour may not move above it.

use crate::attributes::{Attributes, Influence, is_of_another_dialect};
use crate::execute::{Code, Executor, Layout, Observed, Side, Stop, StopKind, Symbolic};
use crate::functions::{INDEX_BITS, computes_floats, features, index_widths};
use crate::refine::{self, Pair, PlacedVerdict};
use crate::validator::Validator;
use crate::walk::{each_op, each_op_of, foreign_uses, regions, uses};
use plumb_ir::{
    Block, Body, ForeignOp, KnownOp, Modes, Op, OpKey, Region, Scalar, Symbol, Term, Text, Type,
    Value, ValueInfo, post_order,
};
use plumb_mlir::{Mlir, Reader};
use plumb_semantics::Setting;
use plumb_verify::report::Verdict;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::sync::Arc;

/// Why a rewrite is not accepted.
#[derive(Clone, Debug)]
pub struct Rejection {
    /// The op at which it shows.
    pub origin: Text,
    pub message: String,
    /// The counterexample, if there is one.
    pub details: Option<String>,
}

struct Rewrite<'a> {
    mlir: Mlir<'a>,
    reader: &'a Reader<'a>,
    before: &'a Body,
    after: &'a Body,
    attributes: &'a [(Symbol, Symbol)],
    /// The foreign ops that are left, and the first result of each known op that is left as it was.
    foreign: FxHashSet<Text>,
    untouched: FxHashSet<Value>,
    /// Why the meaning of an op was left out, though the rewrite may rest on it.
    gap: RefCell<Option<Stop>>,
}

impl Validator {
    /// Checks that `after` refines `before`, from which a pass made it. `attributes` name the target's
    /// features, outermost first, and `index_bits` is the width that the pass's target fixes.
    pub fn rewrite(
        &self,
        mlir: Mlir,
        (before, after): (&Body, &Body),
        attributes: &[(Symbol, Symbol)],
        index_bits: Option<u32>,
    ) -> Result<(), Rejection> {
        let (mut foreign, mut untouched) = (FxHashSet::default(), FxHashSet::default());
        each_op(&after.region, &mut |op| match op {
            Op::Foreign(op) => drop(foreign.insert(op.origin)),
            Op::Known(op) => untouched.extend(op.results.first().filter(|_| !op.is_new)),
        });
        let reader = &Reader::bare(mlir.source);
        let cast = || index_widths(Code { mlir, body: after, reader }, &after.region).pop_last();
        let is_index = |value: &ValueInfo| value.ty.is_some_and(|ty| ty.elem() == Scalar::Index);
        let widths = match index_bits.or_else(cast) {
            Some(bits) => vec![bits],
            None if before.values.iter().any(is_index) => vec![INDEX_BITS, 32],
            None => vec![INDEX_BITS],
        };
        let gap = RefCell::default();
        let rewrite = Rewrite { mlir, reader, before, after, attributes, foreign, untouched, gap };
        let mut verdicts = widths.into_iter().map(|index_bits| {
            let setting = Setting { features: features(&self.registry, attributes), index_bits };
            refine::check(self, &rewrite, &setting).0
        });
        let Some(found) = verdicts.find(|it| it.0 != Verdict::Proved) else { return Ok(()) };
        let gap = rewrite.gap.take().filter(|_| matches!(found.0, Verdict::Refuted(_)));
        let PlacedVerdict(verdict, place) = gap.map_or(found, Stop::into);
        let (why, details) = match verdict {
            Verdict::Refuted(found) => ("refuted".into(), Some(found.to_string())),
            Verdict::Undecided(why) => (format!("undecided: {why}"), None),
            other => (format!("unsupported: {}", other.message().unwrap_or_default()), None),
        };
        let origin = place.map_or(Text::default(), |(_, origin)| origin);
        Err(Rejection { origin, message: format!("the rewrite is {why}"), details })
    }
}

impl<'a> Pair<'a> for Rewrite<'a> {
    fn name(&self) -> &str {
        "rewrite"
    }

    fn code(&self, side: Side) -> Code<'a> {
        let body = if side == Side::Before { self.before } else { self.after };
        Code { mlir: self.mlir, body, reader: self.reader }
    }

    fn execute(&self, executor: &mut Executor<'a, '_>) -> Result<(), Stop> {
        let (always, body) = (executor.terms().bool(true), executor.code.body);
        let (attributes, mode, unmodelled) = (self.attributes.to_vec(), None, FxHashMap::default());
        let mut walk = Walk { rewrite: self, executor, attributes, mode, unmodelled };
        walk.region(&body.region, always)?;
        executor.run.observed.sort_by_key(|observed| observed.origin);
        Ok(())
    }

    fn shows_all(&self) -> bool {
        false
    }
}

struct Walk<'w, 'a, 'r> {
    rewrite: &'w Rewrite<'a>,
    executor: &'w mut Executor<'a, 'r>,
    attributes: Vec<(Symbol, Symbol)>,
    /// What may set a floating-point mode in the function that is being walked.
    mode: Option<String>,
    /// The results of the first of each op whose meaning is left out.
    unmodelled: FxHashMap<Unmodelled, Vec<Value>>,
}

/// An op with its modes, attributes, operands and result types.
type Unmodelled =
    (OpKey, Modes, Option<Arc<plumb_ir::Attributes>>, Vec<Symbolic>, Vec<Option<Type>>);

/// The blocks of a region: the first, then each after those whose known ops it uses, where that can be.
fn order(region: &Region) -> Vec<&Block> {
    let mut homes = FxHashMap::default();
    for (at, block) in region.blocks.iter().enumerate().skip(1) {
        for op in &block.ops {
            if let Op::Known(op) = op {
                homes.extend(op.results.iter().map(|value| (*value, at)));
            }
        }
    }
    let order = post_order(0..region.blocks.len(), |at| {
        let mut used = Vec::new();
        if at > 0 {
            each_op_of(&region.blocks[at], &mut |op| used.extend(uses(op)));
        }
        used.into_iter().rev().filter_map(|value| homes.get(&value).copied())
    });
    order.into_iter().map(|at| &region.blocks[at]).collect()
}

impl<'a> Walk<'_, 'a, '_> {
    /// Narrows `path` by something unknown about what is written at `origin`.
    fn perhaps(&mut self, path: Term, origin: Text, number: usize) -> Term {
        let condition = self.executor.workspace.condition(origin, number);
        self.executor.terms().and(path, condition)
    }

    fn region(&mut self, region: &'a Region, mut entered: Term) -> Result<(), Stop> {
        for (number, block) in order(region).into_iter().enumerate() {
            let mut path =
                if number == 0 { entered } else { self.perhaps(entered, block.header, 0) };
            for op in &block.ops {
                match op {
                    Op::Known(known) => self.known(op, known, path)?,
                    Op::Foreign(foreign) => path = self.foreign(foreign, path)?,
                }
            }
            if number == 0 {
                entered = path;
            }
        }
        Ok(())
    }

    /// The value so far, or else a free input. One of a type that terms cannot hold is a mere handle.
    fn value(&mut self, value: Value) -> Result<Symbolic, Stop> {
        if let Some(known) = self.executor.values.get(&value) {
            return Ok(known.clone());
        }
        let Executor { code, workspace, values, .. } = &mut *self.executor;
        let handle = Type::scalar(Scalar::Opaque(plumb_ir::symbol("unknown")));
        let input =
            (workspace.input(*code, value, code.body.type_of(value).unwrap_or(handle), true))
                .or_else(|_| workspace.input(*code, value, handle, true))?;
        Ok(values.entry(value).or_insert(input).clone())
    }

    fn observe(
        &mut self,
        name: &str,
        origin: Text,
        values: &[Value],
        path: Term,
    ) -> Result<(), Stop> {
        for (at, &value) in values.iter().enumerate() {
            let (what, symbolic) = (format!("operand {at} of `{name}`"), self.value(value)?);
            self.executor.observe(Observed { what, origin, value, symbolic, path })?;
        }
        Ok(())
    }

    /// An attribute that may change what `op` means.
    fn unknown_attribute(&self, op: &KnownOp) -> Option<String> {
        let (registry, code) = (&self.executor.validator.registry, self.executor.code);
        let own =
            op.attributes.as_ref().and_then(|it| it.discardable.as_deref()).and_then(|text| {
                let Some(entries) = code.reader.entries(text) else { return Some(text.to_owned()) };
                entries.into_keys().find(|name| !is_of_another_dialect(registry, name))
            });
        let mode =
            || self.mode.clone().filter(|_| computes_floats(code.body, registry.op(op.op), op));
        own.map(|name| format!("its attribute `{name}`")).or_else(mode)
    }

    fn known(&mut self, op: &'a Op, known: &KnownOp, path: Term) -> Result<(), Stop> {
        known.operands.iter().try_for_each(|operand| self.value(*operand).map(drop))?;
        let is_untouched =
            known.results.first().is_some_and(|it| self.rewrite.untouched.contains(it));
        self.executor.is_untouched = is_untouched;
        // A result that was used above is a free input, and must stay one.
        let is_used_above = known.results.iter().any(|it| self.executor.values.contains_key(it));
        let stop = match self.unknown_attribute(known) {
            _ if is_used_above => Stop::unsupported("it is used above its definition"),
            Some(attribute) => Stop::unsupported(format!("{attribute} is not modelled")),
            None => match self.executor.known(op, known, path) {
                Ok(()) => return Ok(()),
                Err(stop) => stop,
            },
        };
        let name = &self.executor.validator.registry.op(known.op).name;
        let stop = stop.at(self.executor.side, name, known.origin);
        let is_last_layout = self.executor.workspace.layout == Layout::Listed;
        let is_new = self.executor.side == Side::After && !is_untouched;
        if is_new || stop.kind == StopKind::NeedsLanes && !is_last_layout {
            return Err(stop);
        }
        let operands = known.operands.iter().map(|it| self.executor.values[it].clone()).collect();
        let types = known.results.iter().map(|it| self.executor.code.body.type_of(*it)).collect();
        let key = (known.op, known.modes, known.attributes.clone(), operands, types);
        if is_untouched {
            self.unmodelled.entry(key).or_insert_with(|| known.results.to_vec());
            return self.observe(name, known.origin, &known.operands, path);
        }
        // Whatever an op means, it may give what an equal one gave.
        match self.unmodelled.get(&key).filter(|_| !is_used_above).cloned() {
            Some(earlier) => {
                for (result, earlier) in known.results.iter().zip(earlier) {
                    let symbolic = self.value(earlier)?;
                    self.executor.values.insert(*result, symbolic);
                }
            }
            None => drop(self.rewrite.gap.replace(Some(stop))),
        }
        Ok(())
    }

    /// Gives the path on which the next op is reached.
    fn foreign(&mut self, op: &'a ForeignOp, path: Term) -> Result<Term, Stop> {
        if !self.rewrite.foreign.contains(&op.origin) {
            let stop = Stop::unsupported("it was removed, and may have an effect");
            return if op.structure.pure {
                Ok(path)
            } else {
                Err(stop.at(Side::Before, &op.name, op.origin))
            };
        }
        self.executor.current = (&op.name, op.origin);
        self.observe(&op.name, op.origin, &foreign_uses(op), path)?;

        let (outer, mode) = (self.attributes.len(), self.mode.clone());
        if op.structure.function {
            let registry = &self.executor.validator.registry;
            self.mode = match plumb_mlir::Properties::of_function(self.executor.code.reader, op) {
                Some(own) => {
                    let own = Attributes::default().with(own);
                    (own.without_targets(registry).with_influence(registry, Influence::Unknown))
                        .map(ToString::to_string)
                }
                None => Some("the function's header".into()),
            };
        }
        self.set_attributes(outer, &op.target_attributes);
        for (number, region) in regions(op).enumerate() {
            // No op crosses into an isolated region, so what leads there does not matter.
            let around =
                if op.structure.isolated { self.executor.terms().bool(true) } else { path };
            let entered = self.perhaps(around, op.origin, number + 1);
            self.region(region, entered)?;
        }
        self.set_attributes(outer, &[]);
        self.mode = mode;
        Ok(if op.structure.pure { path } else { self.perhaps(path, op.origin, 0) })
    }

    fn set_attributes(&mut self, kept: usize, added: &[(Symbol, Symbol)]) {
        if kept < self.attributes.len() || !added.is_empty() {
            self.attributes.splice(kept.., added.iter().copied());
            let registry = &self.executor.validator.registry;
            self.executor.workspace.setting.features = features(registry, &self.attributes);
        }
    }
}
