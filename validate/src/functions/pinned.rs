//! Ops whose meaning an attribute may change. Nothing is known of one but that it does the same again, so
//! the new side must keep each, in order, on the same paths and the same operands.

use crate::attributes::Name;
use crate::execute::{Executor, Identity, Observed, Pinned, Side, Source, Stop, Symbolic};
use crate::validator::features_of;
use plumb_ir::{
    Attributes, Body, KnownOp, Lanes, Meaning, Move, Op, OpDef, Scalar, Term, Type, Value,
};
use plumb_semantics::Lane;

/// Whether a floating-point mode could change what `op` gives.
pub(crate) fn computes_floats(body: &Body, def: &OpDef, op: &KnownOp) -> bool {
    let has_floats = |elem: Scalar| {
        elem.parts().unwrap_or(vec![elem.storage()]).iter().any(|part| part.float().is_some())
    };
    let is_float = |value: &Value| body.type_of(*value).is_some_and(|ty| has_floats(ty.elem()));
    matches!(def.meaning, Meaning::Lanewise(_) | Meaning::Reduce(_))
        && op.operands.iter().chain(&op.results[..]).any(is_float)
}

/// Pins the ops of one run.
pub(super) struct Pins<'m> {
    /// An attribute around the ops that may set a floating-point mode.
    mode: Option<&'m Name>,
    count: usize,
}

impl<'m> Pins<'m> {
    pub fn new(mode: Option<&'m Name>) -> Pins<'m> {
        Pins { mode, count: 0 }
    }

    /// Executes `op`, by its definition if nothing may change that.
    pub fn execute<'a>(
        &mut self,
        executor: &mut Executor<'a, '_>,
        op: &'a Op,
        known: &KnownOp,
        path: Term,
    ) -> Result<(), Stop> {
        let (def, code) = (executor.validator.registry.op(known.op), executor.code);
        let text = known.attributes.as_ref().and_then(|it| it.discardable.as_deref());
        let mode = self.mode.filter(|_| computes_floats(code.body, def, known));
        if text.is_none() && mode.is_none() {
            return executor.known(op, known, path);
        }
        let side = executor.side;
        let blame = |stop: Stop| stop.at(side, &def.name, known.origin);
        executor.current = (&def.name, known.origin);
        let identity = identify(executor, def, known)
            .ok_or_else(|| blame(Stop::unsupported("its attributes cannot be read")))?;
        let cause = match (identity.discardable.keys().next(), mode) {
            (Some(name), _) => format!("its attribute `{name}`"),
            (None, mode) => mode.map(Name::to_string).unwrap_or_default(),
        };
        executor.doubt(&format!("{cause} may change its meaning"));
        let missing = blame(Stop::unsupported(format!(
            "{cause} is not modelled, and the other side does not have the same op in its place"
        )));
        let pinned = &mut executor.workspace.pinned;
        match pinned.get(self.count) {
            None if side == Side::Before => {
                pinned.push(Pinned { identity, results: known.results.to_vec(), missing });
            }
            Some(original) if original.identity == identity => {}
            _ => return Err(missing),
        }
        self.observe(executor, op, known, path).map_err(blame)
    }

    fn observe<'a>(
        &mut self,
        executor: &mut Executor<'a, '_>,
        op: &'a Op,
        known: &KnownOp,
        path: Term,
    ) -> Result<(), Stop> {
        let (origin, always) = (known.origin, executor.terms().bool(true));
        let reached = Lane::defined(executor.terms(), path);
        let symbolic = Symbolic::new(Type::scalar(Scalar::BOOL), [reached]);
        let (what, value) = ("whether it is reached".to_owned(), Value::default());
        executor.observe(Observed { what, origin, value, symbolic, path: always })?;
        let mut is_undef = match executor.validator.registry.op(known.op).meaning {
            Meaning::Move(Move::Shuffle { undef }) => {
                undef && known.attributes.iter().any(|it| it.position.contains(&-1))
            }
            ref meaning => matches!(meaning, Meaning::Undef),
        };
        for (at, &value) in known.operands.iter().enumerate() {
            let symbolic = executor.value(value)?;
            is_undef |= symbolic.lanes.iter().any(|lane| executor.has_undef(*lane));
            let what = format!("operand {at}");
            executor.observe(Observed { what, origin, value, symbolic, path })?;
        }
        if is_undef && executor.side == Side::After {
            return Err(Stop::unsupported("what it makes of undef is not modelled"));
        }
        let originals = executor.workspace.pinned[self.count].results.clone();
        for (&value, original) in known.results.iter().zip(originals) {
            let ty = executor.code.body.type_of(value).expect("a known op's results have types");
            let input = executor.workspace.input(executor.code, original, ty, true)?;
            executor.define(value, input, Source::Op(op), path);
        }
        self.count += 1;
        Ok(())
    }

    /// Checks that the run has met all that the original pinned.
    pub fn finish(self, executor: &Executor) -> Result<(), Stop> {
        executor.workspace.pinned.get(self.count).map_or(Ok(()), |it| Err(it.missing.clone()))
    }
}

fn identify(executor: &mut Executor, def: &OpDef, op: &KnownOp) -> Option<Identity> {
    executor.note_features(def);
    let (code, features) = (executor.code, &executor.workspace.setting.features.0);
    let Attributes { mut constants, position, discardable } =
        op.attributes.as_deref().cloned().unwrap_or_default();
    for constant in &mut constants {
        if let Lanes::Opaque(text) = &mut constant.lanes {
            *text = code.reader.expand(text)?.into();
        }
    }
    Some(Identity {
        op: op.op,
        modes: op.modes,
        constants: constants.into_vec(),
        position,
        discardable: code.reader.entries(discardable.as_deref().unwrap_or_default())?,
        types: op.operands.iter().chain(&op.results[..]).map(|it| code.body.type_of(*it)).collect(),
        features: features_of(def).iter().map(|it| features.contains(it)).collect(),
    })
}
