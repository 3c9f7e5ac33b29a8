//! Checks a rewrite in place, among ops of any dialect.
//!
//! Every op with no definition is an [`Effect`], as an unknown op of a function is. The pass says which stands for
//! which, so its place identifies it, and what it gives is a free input.

mod correspondence;

pub use correspondence::Rewritten;

use crate::attributes::{Attributes, Influence, is_of_another_dialect};
use crate::execute::{
    Code, Effect, Executor, Layout, Observed, Side, State, Stop, StopKind, Symbolic,
};
use crate::flow::computes_floats;
use crate::functions::{INDEX_BITS, features, index_widths};
use crate::refine::{self, Pair, PlacedVerdict};
use crate::validator::Validator;
use crate::walk::{each_definition, each_op, regions, uses};
use correspondence::{Correspondence, Cut, order};
use plumb_engine::Operand;
use plumb_ir::{
    Body, Carried, ForeignOp, KnownOp, Meaning, Modes, Op, OpKey, Region, Scalar, Symbol, Term,
    Text, Type, Value, ValueInfo,
};
use plumb_mlir::{Mlir, Reader};
use plumb_semantics::{Lane, Setting};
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
    correspondence: Correspondence,
    /// The first result of each known op that is left as it was.
    untouched: FxHashSet<Value>,
    /// Why the meaning of an op was left out, though the rewrite may rest on it.
    gap: RefCell<Option<Stop>>,
}

impl Validator {
    /// Checks that what a pass made refines what it was given. `attributes` name the target's
    /// features, outermost first, and `index_bits` is the width that the pass's target fixes.
    pub fn rewrite(
        &self,
        mlir: Mlir,
        bodies: Rewritten,
        attributes: &[(Symbol, Symbol)],
        index_bits: Option<u32>,
    ) -> Result<(), Rejection> {
        let (Rewritten { before, after, .. }, mut untouched) = (bodies, FxHashSet::default());
        check_definitions(before, after)?;
        each_op(&after.region, &mut |op| {
            if let Op::Known(op) = op {
                untouched.extend(op.results.first().filter(|_| !op.is_new));
            }
        });
        let reader = &Reader::bare(mlir.source);
        let cast = || index_widths(Code { mlir, body: after, reader }, &after.region).pop_last();
        let is_index = |value: &ValueInfo| value.ty.is_some_and(|ty| ty.elem() == Scalar::Index);
        let widths = match index_bits.or_else(cast) {
            Some(bits) => vec![bits],
            None if before.values.iter().any(is_index) => vec![INDEX_BITS, 32],
            None => vec![INDEX_BITS],
        };
        let (correspondence, gap) = (Correspondence::of(bodies), Default::default());
        let rewrite =
            Rewrite { mlir, reader, before, after, attributes, correspondence, untouched, gap };
        let mut verdicts = widths.into_iter().map(|index_bits| {
            let setting = Setting { features: features(&self.registry, attributes), index_bits };
            refine::check(self, &rewrite, &setting).0
        });
        let Some(found) = verdicts.find(|it| it.0.message().is_some()) else { return Ok(()) };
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

/// An operand that has lost its definition would otherwise pass for a free input.
fn check_definitions(before: &Body, after: &Body) -> Result<(), Rejection> {
    let [was_defined, is_defined] = [before, after].map(|body| {
        let mut defined = FxHashSet::<Value>::default();
        each_definition(&body.region, &mut |values| defined.extend(values));
        defined
    });
    let is_dangling = |value: &Value| {
        !is_defined.contains(value)
            && (was_defined.contains(value) || value.0 as usize >= before.values.len())
    };
    let mut user = None;
    each_op(&after.region, &mut |op| {
        if user.is_none() && uses(op).iter().any(is_dangling) {
            user = Some(match op {
                Op::Known(op) => op.origin,
                Op::Foreign(op) => op.origin,
            });
        }
    });
    let message = "the rewrite is invalid: this op uses a value that nothing defines".into();
    user.map_or(Ok(()), |origin| Err(Rejection { origin, message, details: None }))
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
        let body = executor.code.body;
        let (attributes, mode, unmodelled) = (self.attributes.to_vec(), None, FxHashMap::default());
        let mut walk = Walk {
            rewrite: self,
            executor,
            attributes,
            mode,
            unmodelled,
            cut_paths: FxHashMap::default(),
        };
        walk.region(&body.region)?;
        self.correspondence.cuts.iter().try_for_each(|cut| walk.observe_cut(*cut))
    }

    fn layouts(&self) -> &[Layout] {
        &[Layout::Representative, Layout::Listed]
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
    /// When the definition of each value is reached, if any is cut.
    cut_paths: FxHashMap<Value, Term>,
}

/// An op with its modes, attributes, operands and result types.
type Unmodelled =
    (OpKey, Modes, Option<Arc<plumb_ir::Attributes>>, Vec<Symbolic>, Vec<Option<Type>>);

/// A function type or a memref: a value that is only handed on.
fn is_handle(ty: Type) -> bool {
    ty.is_scalar() && matches!(ty.elem(), Scalar::Opaque(_)) && ty.fields().is_none()
}

impl<'a> Walk<'_, 'a, '_> {
    /// Passes through what is written at `origin`, and gives the states in which it enters so many `ways`.
    fn pass(&mut self, (name, origin): (&'a str, Text), ways: usize) -> Result<Vec<State>, Stop> {
        self.executor.current = (name, origin);
        let (identity, name) = (format!("{origin:?} {ways}"), format!("`{name}`"));
        let effect = Effect {
            identity,
            name,
            operands: Vec::new(),
            uses_memory: false,
            ways,
            may_stop: true,
        };
        Ok(self.executor.effect(effect, None)?.ways)
    }

    fn region(&mut self, region: &'a Region) -> Result<(), Stop> {
        let (mut reached, mut entered) = (Vec::new(), None);
        for block in order(region) {
            if let Some(entered) = entered {
                // A conversion shortens a header to its label.
                let label = Text { end: block.header.start, ..block.header };
                self.executor.state = entered;
                self.executor.state = self.pass(("a block", label), 1)?[0];
            }
            for op in &block.ops {
                match op {
                    Op::Known(known) => self.known(op, known)?,
                    whole @ Op::Foreign(op) => {
                        reached.push((
                            &**op,
                            Vec::from_iter(self.operands(whole)),
                            self.executor.state,
                        ));
                        if !op.structure.pure && self.is_kept(op)? {
                            self.pass((&op.name, op.origin), 0)?;
                        }
                    }
                }
            }
            entered.get_or_insert(self.executor.state);
        }
        // What these ops and their regions use may be defined below them.
        reached.into_iter().try_for_each(|(op, operands, state)| {
            self.executor.state = state;
            if self.is_kept(op)? { self.foreign(op, &operands) } else { Ok(()) }
        })
    }

    fn is_kept(&self, op: &ForeignOp) -> Result<bool, Stop> {
        let is_kept = self.rewrite.correspondence.operands.contains_key(&op.origin);
        if !is_kept && !op.structure.pure {
            let stop = Stop::unsupported("it was removed, and may have an effect");
            return Err(stop.at(self.executor.side, &op.name, op.origin));
        }
        Ok(is_kept)
    }

    /// The type of a value of the original. A conversion may have learned one that the parser did not.
    fn original_type(&self, value: Value) -> Option<Type> {
        let Rewrite { before, after, .. } = self.rewrite;
        let known = |body: &&Body| body.values.get(value.0 as usize)?.ty;
        known(before).or_else(|| known(after))
    }

    /// The value so far, or else a free input. One of a type that terms cannot hold is a mere handle.
    fn value(&mut self, value: Value) -> Result<Symbolic, Stop> {
        if let Some(known) = self.executor.values.get(&value) {
            return Ok(known.clone());
        }
        let original = *self.rewrite.correspondence.inputs.get(&value).unwrap_or(&value);
        let handle = Type::scalar(Scalar::Opaque(plumb_ir::symbol("unknown")));
        let ty = self.original_type(original).unwrap_or(handle);
        let Executor { code, workspace, .. } = &mut *self.executor;
        let mut input = (workspace.input(*code, original, ty, true))
            .or_else(|_| workspace.input(*code, original, handle, true))?;
        if let Some(held) = code.body.type_of(value).filter(|_| original != value) {
            input = self.cast(input, held)?;
        }
        Ok(self.executor.values.entry(value).or_insert(input).clone())
    }

    /// The operands of `op`, with a stand-in for each that is the free input of a cut.
    fn operands(&self, op: &Op) -> impl Iterator<Item = Value> {
        let is_new = self.executor.side == Side::After;
        uses(op).into_iter().enumerate().map(move |(at, operand)| {
            let stand_in = self.rewrite.correspondence.stand_ins.get(&Operand::of(op, at));
            *stand_in.filter(|_| is_new).unwrap_or(&operand)
        })
    }

    fn cast(&mut self, input: Symbolic, ty: Type) -> Result<Symbolic, Stop> {
        if is_handle(input.ty) && is_handle(ty) {
            return Ok(Symbolic { ty, ..input });
        }
        let always = self.executor.terms().bool(true);
        self.executor.cast(&input, ty, always)
    }

    /// `value`, at the type of the `original` that it stands for.
    fn as_original(&mut self, value: Value, original: Value) -> Result<Symbolic, Stop> {
        let symbolic = self.value(value)?;
        match self.original_type(original).zip(self.executor.code.body.type_of(value)) {
            Some((ty, own)) if own != ty => self.cast(symbolic, ty),
            _ => Ok(symbolic),
        }
    }

    fn hand_operands(
        &mut self,
        (name, origin): (&'a str, Text),
        [values, originals]: [&[Value]; 2],
    ) -> Result<(), Stop> {
        self.executor.current = (name, origin);
        let operand = |(at, &value): (usize, &Value)| {
            let symbolic = self.as_original(value, *originals.get(at).unwrap_or(&value))?;
            let (what, path) = (format!("operand {at} of `{name}`"), self.executor.state.path);
            Ok(Observed { value, ..Observed::new(what, origin, symbolic, path) })
        };
        let operands = values.iter().enumerate().map(operand).collect::<Result<_, Stop>>()?;
        self.executor.hand_over(format!("{origin:?}"), operands)
    }

    fn observe_cut(&mut self, Cut { origin, before, after }: Cut) -> Result<(), Stop> {
        let what = format!("the value of {}", self.rewrite.code(Side::Before).name(before));
        let value = if self.executor.side == Side::Before { before } else { after };
        let (mut symbolic, terms) =
            (self.as_original(value, before)?, &mut self.executor.workspace.terms);
        // Where the original does not reach the definition, any value will do.
        if let (Some(path), Side::Before) = (self.cut_paths.get(&before), self.executor.side) {
            let lane = |it: &Lane| Lane { poison: terms.implies(*path, it.poison), ..*it };
            symbolic.lanes = symbolic.lanes.iter().map(lane).collect();
        }
        let always = terms.bool(true);
        self.executor.observe(Observed { value, ..Observed::new(what, origin, symbolic, always) })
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

    fn known(&mut self, op: &'a Op, known: &KnownOp) -> Result<(), Stop> {
        let path = self.executor.state.path;
        if !self.rewrite.correspondence.cuts.is_empty() {
            self.cut_paths.extend(known.results.iter().map(|result| (*result, path)));
        }
        let known = &KnownOp { operands: self.operands(op).collect(), ..known.clone() };
        known.operands.iter().try_for_each(|operand| self.value(*operand).map(drop))?;
        let is_untouched =
            known.results.first().is_some_and(|it| self.rewrite.untouched.contains(it));
        self.executor.is_untouched = is_untouched;
        let code = self.executor.code;
        if matches!(code.mlir.registry.op(known.op).meaning, Meaning::Cast)
            && let Some(ty) = code.body.type_of(known.results[0]).filter(|ty| is_handle(*ty))
            && let Some(input) = Some(self.value(known.operands[0])?).filter(|it| is_handle(it.ty))
        {
            self.executor.values.insert(known.results[0], Symbolic { ty, ..input });
            return Ok(());
        }
        let stop = match self.unknown_attribute(known) {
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
            return self.hand_operands((name, known.origin), [&known.operands, &[]]);
        }
        // Whatever an op means, it may give what an equal one gave.
        match self.unmodelled.get(&key).cloned() {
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

    fn foreign(&mut self, op: &'a ForeignOp, operands: &[Value]) -> Result<(), Stop> {
        let originals = &self.rewrite.correspondence.operands[&op.origin];
        // What reads a whole value sees every bit of the type that holds it.
        let bits = |ty: Type| {
            ty.shape().lanes().unwrap_or(1).saturating_mul(ty.elem().bits(INDEX_BITS).into())
        };
        let is_resized = |(new, old): (&Value, &Value)| {
            let types = self.executor.code.body.type_of(*new).zip(self.original_type(*old));
            types.is_some_and(|(new, old)| bits(new) != bits(old))
        };
        if op.structure.gives == Carried::Fixed
            && op.structure.takes.contains(&Carried::Whole)
            && operands.iter().zip(originals).any(is_resized)
        {
            let stop = Stop::unsupported("it reads a value whose number of bits has changed");
            return Err(stop.at(self.executor.side, &op.name, op.origin));
        }
        self.executor.is_untouched = false;
        self.hand_operands((&op.name, op.origin), [operands, originals])?;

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
        if op.structure.isolated {
            // No op crosses into an isolated region, so what leads there does not matter.
            self.executor.state.path = self.executor.terms().bool(true);
        }
        let count = regions(op).count();
        let ways = if count == 0 { Vec::new() } else { self.pass((&op.name, op.origin), count)? };
        for (region, entered) in regions(op).zip(ways) {
            self.executor.state = entered;
            self.region(region)?;
        }
        self.set_attributes(outer, &[]);
        self.mode = mode;
        Ok(())
    }

    fn set_attributes(&mut self, kept: usize, added: &[(Symbol, Symbol)]) {
        if kept < self.attributes.len() || !added.is_empty() {
            self.attributes.splice(kept.., added.iter().copied());
            let registry = &self.executor.validator.registry;
            self.executor.workspace.setting.features = features(registry, &self.attributes);
        }
    }
}
