//! Operands that are written above their definitions, as those that close a cycle in a graph region are.
//!
//! While a body is rewritten, each is a value of its own, of which nothing is known. So no rule sees a cycle.

use crate::values::Values;
use plumb_ir::{Op, Piece, Region, Text, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// An operand of a rewritten body that is a value as it was seen from above its definition.
#[derive(Clone, Copy, Debug)]
pub struct EarlyUse {
    pub operand: Operand,
    /// That value of the input, and the one that stood in for it.
    pub value: Value,
    pub stand_in: Value,
}

/// One operand of one op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    origin: Text,
    /// The first result of a known op, since several may have one origin.
    result: Option<Value>,
    position: usize,
}

impl Operand {
    pub fn of(op: &Op, position: usize) -> Operand {
        match op {
            Op::Known(op) => Operand { origin: op.origin, result: Some(op.results[0]), position },
            Op::Foreign(op) => Operand { origin: op.origin, result: None, position },
        }
    }
}

/// The value that each stand-in is for.
#[derive(Default)]
pub(crate) struct StandIns(FxHashMap<Value, Value>);

impl StandIns {
    /// Gives a stand-in to each known op for what a later known op of its region defines.
    pub fn insert(&mut self, region: &mut Region, values: &mut Values<'_>) {
        let (mut below, mut made) = (FxHashSet::default(), FxHashMap::default());
        for op in region.blocks.iter_mut().rev().flat_map(|block| block.ops.iter_mut().rev()) {
            match op {
                Op::Known(op) => {
                    below.extend(op.results.iter().copied());
                    for operand in op.operands.iter_mut().filter(|it| below.contains(*it)) {
                        *operand =
                            *made.entry(*operand).or_insert_with(|| self.add(*operand, values));
                    }
                }
                Op::Foreign(op) => {
                    for piece in &mut op.pieces {
                        if let Piece::Region(inner) = piece {
                            self.insert(inner, values);
                        }
                    }
                }
            }
        }
    }

    fn add(&mut self, value: Value, values: &mut Values<'_>) -> Value {
        let ty = values.infos[value.0 as usize].ty.expect("a known op's result has a type");
        let stand_in = values.fresh(ty);
        values.survey.values.push(values.survey.usage(value));
        self.0.insert(stand_in, value);
        stand_in
    }

    /// Puts the real values back, and notes in `uses` where.
    pub fn remove(&self, region: &mut Region, values: &Values<'_>, uses: &mut Vec<EarlyUse>) {
        for op in region.blocks.iter_mut().flat_map(|block| &mut block.ops) {
            let (user, mut operands) = (Operand::of(op, 0), Vec::new());
            match op {
                Op::Known(op) => operands.extend(op.operands.iter_mut()),
                Op::Foreign(op) => op.pieces.iter_mut().for_each(|piece| match piece {
                    Piece::Use(operand) => operands.push(operand),
                    Piece::Region(inner) => self.remove(inner, values, uses),
                    _ => {}
                }),
            }
            for (position, operand) in operands.into_iter().enumerate() {
                if let Some(&value) = self.0.get(operand) {
                    let stand_in = std::mem::replace(operand, values.resolve(value));
                    uses.push(EarlyUse { operand: Operand { position, ..user }, value, stand_in });
                }
            }
        }
    }
}
