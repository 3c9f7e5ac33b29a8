//! From a host's ops to a verified body.

use super::op::Kind;
use super::{Host, HostOp, fault, origin_of};
use crate::{Error, modes};
use plumb_ir::{
    Attributes, Block, Body, Constant, ForeignOp, KnownOp, Op, OpDef, OpKey, Piece, Region,
    Registry, Scalar, ShortList, Structure, Text, Type, Value, literal_type, symbol,
};
use plumb_mlir::limits::NESTING;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

pub(super) struct Loaded<V> {
    pub body: Body,
    /// The host's name for each value that it gave.
    pub values: Vec<V>,
    /// What each of its ops was at first.
    pub ops: Vec<Original>,
    /// They are the operands of an op that has no origin, at the end of the body.
    pub live_out: Vec<V>,
}

pub(super) enum Original {
    Known(KnownOp),
    Unknown(ShortList<Value>),
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Not defined so far. The number is that of the last block in which a known op used it.
    Free(Option<usize>),
    Defined,
}

struct Loader<'a, H: Host> {
    registry: &'a Registry,
    host: &'a H,
    loaded: Loaded<H::Value>,
    numbers: FxHashMap<H::Value, Value>,
    states: Vec<State>,
    blocks: usize,
    verified: FxHashSet<(OpKey, Vec<Type>, Vec<i64>)>,
}

pub(super) fn load<H: Host>(
    registry: &Registry,
    host: &H,
    blocks: &mut [Vec<H::Op>],
) -> Result<Loaded<H::Value>, Error> {
    let (body, values, ops, numbers, states, verified) = Default::default();
    let loaded = Loaded { body, values, ops, live_out: host.live_out() };
    let mut loader = Loader { registry, host, loaded, numbers, states, blocks: 0, verified };
    let mut region = loader.region(blocks, 0)?;
    let uses =
        loader.loaded.live_out.clone().into_iter().map(|value| Piece::Use(loader.value(value)));
    let exit = unknown("", Text::default(), uses.collect(), Vec::new(), false);
    if let Some(last) = region.blocks.last_mut() {
        last.ops.push(exit);
        let free = (0..).zip(&loader.states).filter(|(_, state)| **state != State::Defined);
        region.blocks[0].args = free.map(|(number, _)| Value(number)).collect();
    }
    loader.loaded.body.region = region;
    Ok(loader.loaded)
}

fn unknown(name: &str, origin: Text, pieces: Vec<Piece>, results: Vec<Value>, pure: bool) -> Op {
    let (name, structure) = (symbol(name), Structure { pure, ..Structure::default() });
    Op::Foreign(Box::new(ForeignOp {
        name,
        structure,
        origin,
        results,
        pieces,
        target_attributes: Vec::new(),
    }))
}

impl<H: Host> Loader<'_, H> {
    fn value(&mut self, value: H::Value) -> Value {
        *self.numbers.entry(value).or_insert_with(|| {
            self.loaded.values.push(value);
            self.states.push(State::Free(None));
            self.loaded.body.new_value(self.host.type_of(value).0)
        })
    }

    fn region(&mut self, blocks: &mut [Vec<H::Op>], depth: usize) -> Result<Region, Error> {
        let mut region = Region::default();
        for ops in blocks {
            let number = self.blocks;
            self.blocks += 1;
            let ops =
                ops.iter_mut().map(|op| self.op(op, number, depth)).collect::<Result<_, _>>()?;
            region.blocks.push(Block { ops, ..Block::default() });
        }
        Ok(region)
    }

    fn op(&mut self, own: &mut H::Op, block: usize, depth: usize) -> Result<Op, Error> {
        let (number, has_regions) = (self.loaded.ops.len(), !H::regions(own).is_empty());
        let described =
            self.host.describe(own).map_err(|error| fault(number, error.to_string()))?;
        let refuse = |why: String| fault(number, format!("'{}' {why}", described.name));
        let operands: ShortList<_> =
            described.operands.iter().map(|value| self.value(*value)).collect();
        for operand in operands.iter().filter(|_| described.kind == Kind::Known) {
            if let State::Free(used_in) = &mut self.states[operand.0 as usize] {
                *used_in = Some(block);
            }
        }
        let mut results = ShortList::default();
        for result in &described.results {
            let value = self.value(*result);
            match std::mem::replace(&mut self.states[value.0 as usize], State::Defined) {
                State::Defined => return Err(refuse(format!("defines {result:?} a second time"))),
                State::Free(used_in) if used_in == Some(block) => {
                    return Err(refuse(format!(
                        "defines {result:?}, which is used before that in its block"
                    )));
                }
                State::Free(_) => results.push(value),
            }
        }
        let Kind::Unknown { is_pure } = described.kind else {
            if has_regions {
                return Err(refuse("has regions, so it must be described as unknown".into()));
            }
            let op =
                self.known(&described, operands, results, origin_of(number)).map_err(refuse)?;
            self.loaded.ops.push(Original::Known(op.clone()));
            return Ok(Op::Known(op));
        };
        if has_regions && depth == NESTING {
            return Err(refuse(format!(
                "has regions that nest deeper than the limit of {NESTING}"
            )));
        }
        let (name, mut pieces) =
            (symbol(&described.name), Vec::from_iter(operands.iter().copied().map(Piece::Use)));
        self.loaded.ops.push(Original::Unknown(operands));
        for blocks in H::regions(own) {
            pieces.push(Piece::Region(self.region(blocks, depth + 1)?));
        }
        Ok(unknown(&name, origin_of(number), pieces, results.to_vec(), is_pure))
    }

    /// The error follows the op's name.
    fn known(
        &mut self,
        op: &HostOp<'_, H::Value>,
        operands: ShortList<Value>,
        results: ShortList<Value>,
        origin: Text,
    ) -> Result<KnownOp, String> {
        let def = self
            .registry
            .find_op(&op.name)
            .ok_or("is not an op that the rules define; describe it with `HostOp::unknown`")?;
        check_counts(def, op)?;
        let modes = modes::encode(def, op.modes.iter().copied())?;
        let constants =
            def.attrs().zip(&op.constants).map(|(param, constant)| match param.number {
                None => Ok(constant.0.clone()),
                Some(_) => {
                    let number =
                        constant.as_integer().and_then(|it| Scalar::of_number(it.try_into().ok()?));
                    let number = number
                        .ok_or_else(|| format!("cannot have {constant} as its `{}`", param.name))?;
                    Ok(Constant::splat(Type::scalar(number), 0u8.into()))
                }
            });
        let constants = constants.collect::<Result<Vec<_>, String>>()?;

        let type_of =
            |value: &Value| self.loaded.body.type_of(*value).expect("the host gave it a type");
        let (mut operand_types, mut constant_types) =
            (operands.iter().map(type_of), constants.iter().map(|it| it.ty));
        let params = def
            .params
            .iter()
            .filter_map(|it| if it.is_attr { constant_types.next() } else { operand_types.next() });
        let mut types = Vec::from_iter(params);
        types.extend(operand_types);
        match (def.packed, type_of(&results[0]).fields()) {
            (None, _) => types.extend(results.iter().map(type_of)),
            (Some((wanted, _)), Some((kind, fields)))
                if kind == wanted && fields.len() == def.results.len() =>
            {
                types.extend(fields)
            }
            _ => return Err(format!("gives a struct of {} fields", def.results.len())),
        }
        let key = (def.key(), types, op.position.clone());
        if !self.verified.contains(&key) {
            verify(self.registry, def, &key.2, &key.1)?;
            self.verified.insert(key);
        }
        let attributes = (!constants.is_empty() || def.position.is_some()).then(|| {
            Arc::new(Attributes {
                constants: constants.into(),
                position: op.position.clone(),
                discardable: None,
            })
        });
        Ok(KnownOp {
            op: def.key(),
            modes,
            attributes,
            operands,
            results,
            origin,
            location: Text::default(),
            is_new: false,
        })
    }
}

fn check_counts<V>(def: &OpDef, op: &HostOp<'_, V>) -> Result<(), String> {
    let operands = def.operands().count();
    let least = if def.is_chain() { 1 } else { operands };
    let counts = [
        (
            "operands",
            if def.variadic { op.operands.len().max(least) } else { operands },
            op.operands.len(),
        ),
        ("constants", def.attrs().count(), op.constants.len()),
        ("results", if def.packed.is_some() { 1 } else { def.results.len() }, op.results.len()),
        (
            "indices in its position",
            def.position.as_ref().map_or(0, |_| op.position.len()),
            op.position.len(),
        ),
    ];
    match counts.into_iter().find(|(_, wanted, given)| wanted != given) {
        Some((what, wanted, given)) => {
            Err(format!("has the wrong number of {what}: {given}, and not {wanted}"))
        }
        None => Ok(()),
    }
}

/// In `given`, an `attr` has the type of its literal, which for a declared type is that of its storage.
fn verify(
    registry: &Registry,
    def: &OpDef,
    position: &[i64],
    given: &[Type],
) -> Result<(), String> {
    let mut types = Vec::from_iter(given.iter().copied().map(Some));
    let literals =
        def.params.iter().enumerate().filter(|(_, param)| param.is_attr && param.number.is_none());
    literals.for_each(|(at, _)| types[at] = None);
    plumb_semantics::complete_types(registry, def, position, &mut types);
    let types = types
        .into_iter()
        .zip(given)
        .map(|(ty, given)| ty.filter(|ty| literal_type(*ty) == *given).unwrap_or(*given));
    plumb_semantics::verify_op(registry, def, position, &Vec::from_iter(types))
        .map_err(|fault| format!("op {fault}"))
}
