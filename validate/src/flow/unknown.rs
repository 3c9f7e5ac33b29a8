//! Ops whose meaning is not known. Nothing is known of one but that it does the same again, so the new side
//! must have each, in order, on the same operands. One that is pure may also move, merge or vanish.

use super::branches::Results;
use super::regions::Successors;
use super::syntax;
use crate::execute::{Effect, Executor, Exit, Happened, Source, Stop, Symbolic, untyped};
use crate::reading;
use crate::validator::features_of;
use crate::walk::{foreign_uses, regions};
use plumb_ir::{
    Attributes, Body, ForeignOp, KnownOp, Lanes, Meaning, Move, Op, OpDef, Piece, Scalar, Type,
    Value,
};
use plumb_mlir::{Parts, Token};

/// Whether a floating-point mode could change what `op` gives.
pub(crate) fn computes_floats(body: &Body, def: &OpDef, op: &KnownOp) -> bool {
    let has_floats = |elem: Scalar| {
        elem.parts().unwrap_or(vec![elem.storage()]).iter().any(|part| part.float().is_some())
    };
    let is_float = |value: &Value| body.type_of(*value).is_some_and(|ty| has_floats(ty.elem()));
    matches!(def.meaning, Meaning::Lanewise(_) | Meaning::Reduce(_))
        && op.operands.iter().chain(&op.results[..]).any(is_float)
}

/// The types of `count` results, where MLIR's conventions leave no doubt of them.
fn written_results(parts: &Parts, count: usize) -> Option<Vec<Type>> {
    let has_operands = parts.tokens.contains(&Token::Value);
    // With no operand, a custom form's function type may be that of the result.
    if !has_operands && !parts.is_generic && parts.tokens.contains(&Token::Mark('-')) {
        return None;
    }
    let is_start =
        |token: &Token| *token == Token::Mark('-') || !has_operands && *token == Token::Mark(':');
    let tail = parts.tokens[parts.tokens.iter().rposition(is_start)? + 1..].iter();
    let (mut types, mut depth) = (Vec::new(), 0u32);
    for token in tail.take_while(|token| **token != Token::Region) {
        match token {
            Token::Type(ty) => types.push(*ty),
            Token::Mark('(') => depth += 1,
            // With no opening one, the arrow was that of a function type among the results.
            Token::Mark(')') => depth = depth.checked_sub(1)?,
            Token::Mark(',') => {}
            _ => return None,
        }
    }
    (types.len() == count).then_some(types)
}

impl<'a> Executor<'a, '_> {
    /// Executes an op that has a definition, by that definition if it applies and nothing may change it.
    pub(super) fn defined(&mut self, source: &'a Op, op: &KnownOp) -> Result<(), Stop> {
        let (def, side) = (self.validator.registry.op(op.op), self.side);
        let blame = |stop: Stop| stop.at(side, &def.name, op.origin);
        let text = op.attributes.as_ref().and_then(|it| it.discardable.as_deref());
        let mode = self.frame.mode.clone().filter(|_| computes_floats(self.code.body, def, op));
        (self.current, self.source) = ((&def.name[..], op.origin), Some(source));
        let mut refusal = None;
        if text.is_none() && mode.is_none() {
            let mark = self.mark();
            match self.known(source, op, self.state.path) {
                Err(stop) if self.is_refusal(&stop) && self.rewind(mark) => refusal = Some(stop),
                done => return done,
            }
        }
        let attribute = text.and_then(|text| self.code.reader.entries(text)?.into_keys().next());
        let cause = attribute.map(|name| format!("its attribute `{name}`")).or(mode);
        let results = self.undefined_op(def, op, cause, refusal.as_ref());
        let results = results
            .map_err(|stop| refusal.filter(|_| self.is_refusal(&stop)).unwrap_or(blame(stop)))?;
        self.bind(&op.results, results, Source::Op(source))
    }

    /// Such an op where its definition is `refused`, or where some `cause` may change its meaning.
    fn undefined_op(
        &mut self,
        def: &OpDef,
        op: &KnownOp,
        cause: Option<String>,
        refused: Option<&Stop>,
    ) -> Result<Vec<Symbolic>, Stop> {
        let identity = self
            .identify(def, op)
            .ok_or_else(|| Stop::unsupported("its attributes cannot be read"))?;
        let is_undef = match def.meaning {
            Meaning::Move(Move::Shuffle { undef }) => {
                undef && op.attributes.iter().any(|it| it.position.contains(&-1))
            }
            ref meaning => matches!(meaning, Meaning::Undef),
        };
        if is_undef {
            return Err(Stop::unsupported("what it makes of undef is not modelled"));
        }
        let operands = self.exit(&op.operands)?.results;
        let types = Vec::from_iter(op.results.iter().filter_map(|it| self.code.body.type_of(*it)));
        if let Some(refused) = refused {
            self.add_doubt(self.state.path, refused.clone().in_doubt());
            return self.pure_op(identity, operands, &types, true);
        }
        let doubt = self.why_unknown(&format!("{} is not modelled", cause.unwrap_or_default()));
        let name = format!("`{}`", def.name);
        let effect =
            Effect { identity, name, operands, uses_memory: false, ways: 0, may_stop: true };
        let effect = self.effect(effect, Some(doubt))?;
        self.all_given_by(&effect, "result", &types)
    }

    fn identify(&mut self, def: &OpDef, op: &KnownOp) -> Option<String> {
        self.note_features(def);
        let (code, features) = (self.code, &self.workspace.setting.features.0);
        let Attributes { mut constants, position, discardable } =
            op.attributes.as_deref().cloned().unwrap_or_default();
        for constant in &mut constants {
            if let Lanes::Opaque(text) = &mut constant.lanes {
                *text = code.reader.expand(text)?.into();
            }
        }
        let discardable = code.reader.entries(discardable.as_deref().unwrap_or_default())?;
        let values = op.operands.iter().chain(&op.results[..]);
        let types = values.map(|it| code.reader.expand(code.body.type_of(*it)?.text()));
        let features = Vec::from_iter(features_of(def).iter().map(|it| features.contains(it)));
        let rest = (
            op.modes,
            constants,
            position,
            discardable,
            types.collect::<Option<Vec<_>>>()?,
            features,
        );
        Some(format!("{} {rest:?}", def.name))
    }

    /// The results of a pure op. One that `may_be_undefined` may still vanish, but not move onto a new path.
    fn pure_op(
        &mut self,
        identity: String,
        operands: Vec<Symbolic>,
        types: &[Type],
        may_be_undefined: bool,
    ) -> Result<Vec<Symbolic>, Stop> {
        let mut results =
            self.pure(identity, operands, &[types, &[Type::scalar(Scalar::BOOL)]].concat())?;
        if let Some(is_defined) = results.pop().filter(|_| may_be_undefined) {
            self.require(is_defined.lanes[0].bits);
        }
        Ok(results)
    }

    fn all_given_by(
        &mut self,
        effect: &Happened,
        name: &str,
        types: &[Type],
    ) -> Result<Vec<Symbolic>, Stop> {
        let value = |(at, ty): (usize, &Type)| self.given_by(effect, &format!("{name} {at}"), *ty);
        types.iter().enumerate().map(value).collect()
    }

    fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|it| self.code.body.type_of(*it).unwrap_or_else(untyped)).collect()
    }

    /// All that `op` says but for its operands, its regions' contents and the labels that it branches to.
    fn describe(&self, op: &ForeignOp, parts: &Parts) -> Option<String> {
        let mut parts = parts.clone();
        for token in &mut parts.tokens {
            match token {
                Token::Type(ty) => *token = Token::Keyword(self.code.reader.expand(ty.text())?),
                Token::Successor(label) => label.clear(),
                // It may name a value.
                Token::Literal(it)
                    if it.text().is_some_and(|it| it.contains('%') && !it.starts_with('"')) =>
                {
                    return None;
                }
                _ => {}
            }
        }
        let holes = op.pieces.iter().filter_map(|piece| match piece {
            Piece::Use(_) => Some(0),
            Piece::Argument(_) => Some(1),
            Piece::Region(region) => Some(2 + usize::from(region.blocks.is_empty())),
            _ => None,
        });
        Some(format!("{} {parts:?} {:?}", op.name, Vec::from_iter(holes)))
    }

    /// Executes an op that has no meaning for the reason `why`.
    pub(super) fn unknown_op(
        &mut self,
        op: &'a ForeignOp,
        why: Stop,
        next: Option<Successors>,
    ) -> Results {
        let why = self.blame(op, why);
        let parts = self.code.reader.parts(op);
        let described = parts.as_ref().and_then(|parts| self.describe(op, parts));
        let (Some(parts), Some(mut identity)) = (parts, described) else { return Err(why) };
        let def = self.code.mlir.registry.role(&op.name);
        let is_exit = def.is_some_and(|def| syntax::passes_control_out(def.role));
        if is_exit || op.structure.function || op.structure.symbol_table {
            return Err(why);
        }
        // What it gives lasts as long as its function does, so it may not be inlined or outlined.
        if def.is_some_and(|def| ["frame", "alloca"].contains(&&def.name[..])) {
            identity += &format!(" at depth {}", self.frame.calls.len());
        }
        let read =
            def.and_then(|def| reading::read(self.code, op, def).ok()).map(|it| it.results.clone());
        let written = read
            .filter(|it| it.len() == op.results.len())
            .or_else(|| written_results(&parts, op.results.len()));
        let mut types = self.types_of(&op.results);
        for (ty, written) in types.iter_mut().zip(written.into_iter().flatten()) {
            *ty = if *ty == untyped() { written } else { *ty };
        }
        let results =
            self.exit(&foreign_uses(op)).and_then(|Exit { results: operands, .. }| {
                let has_ways = regions(op).next().is_some() || parts.successors().next().is_some();
                if op.structure.pure && !has_ways {
                    self.add_doubt(self.state.path, why.clone().in_doubt());
                    return self.pure_op(identity, operands, &types, def.is_some()).map(Some);
                }
                self.effect_of(op, (identity, operands, why.clone().in_doubt()), &types, next)
            });
        // What is amiss inside such an op may be so only by the guesses that were made of its syntax.
        results
            .map_err(|stop| if stop.kind == crate::execute::StopKind::Invalid { why } else { stop })
    }

    /// Each region of the op is run once, from any state, and may be entered or not.
    fn effect_of(
        &mut self,
        op: &'a ForeignOp,
        (mut identity, operands, doubt): (String, Vec<Symbolic>, Stop),
        types: &[Type],
        next: Option<Successors>,
    ) -> Results {
        let regions: Vec<_> = regions(op).filter(|region| !region.blocks.is_empty()).collect();
        let blocks = next.as_ref().map_or(&[][..], |next| next.blocks);
        let captured =
            Vec::from_iter(regions.iter().flat_map(|it| self.captured_by(it).into_values()));
        self.publish_all(captured.iter());
        if !regions.is_empty() {
            self.epoch += 1;
            identity += &format!(" in epoch {}", self.epoch);
        }
        let (name, ways) = (format!("`{}`", op.name), regions.len() + blocks.len());
        let effect = Effect {
            identity,
            name: name.clone(),
            operands,
            uses_memory: true,
            ways,
            may_stop: true,
        };
        let effect = self.effect(effect, Some(doubt))?;
        let (after, current, source) = (self.state, self.current, self.source);
        let (own, buffers) = (crate::walk::arguments(op), self.buffers());
        self.repeats += 1;
        for (at, region) in regions.iter().enumerate() {
            self.state = effect.ways[at];
            for (group, values) in [("own", &own), ("entry", &region.blocks[0].args)] {
                let args =
                    self.all_given_by(&effect, &format!("{group} {at}"), &self.types_of(values))?;
                self.bind(values, args, Source::Label("block argument"))?;
            }
            for Exit { state, results: operands } in self.region(op, region)? {
                (self.state, self.current, self.source) = (state, current, source);
                let (identity, name) = ("yield".into(), format!("the end of a region of {name}"));
                self.effect(
                    Effect {
                        identity,
                        name,
                        operands,
                        uses_memory: true,
                        ways: 0,
                        may_stop: false,
                    },
                    None,
                )?;
            }
        }
        (self.state, self.repeats) = (after, self.repeats - 1);
        if self.has_freed(buffers) {
            return Err(Stop::unsupported(
                "its region frees a buffer, and when it runs is not known",
            ));
        }
        let results = self.all_given_by(&effect, "result", types)?;
        let Some(next) = next.filter(|next| next.needs_terminator) else {
            return Ok(Some(results));
        };
        self.bind(&op.results, results, Source::Label("result"))?;
        for (at, block) in next.blocks.iter().enumerate() {
            let types = self.types_of(&next.region.blocks[*block].args);
            let results = self.all_given_by(&effect, &format!("successor {at}"), &types)?;
            next.edges[*block].push(Exit { state: effect.ways[regions.len() + at], results });
        }
        Ok(None)
    }
}
