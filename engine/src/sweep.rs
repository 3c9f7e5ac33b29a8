//! The clean-ups that reach across windows: replaced values, equal ops and dead ops.

use crate::usage::WINDOW;
use crate::values::Values;
use plumb_ir::{Attributes, KnownOp, Modes, Op, OpKey, Piece, Region, ShortList, Type, Value};
use rustc_hash::FxHashMap;
use std::sync::Arc;

type Results = ShortList<Value>;
type Key = (OpKey, Modes, Option<Type>, Option<Arc<Attributes>>, ShortList<Value>);

/// Ops by the neighbourhood of their newest operand. The few tables that a window uses stay in cache.
type Shards = FxHashMap<u32, FxHashMap<Key, Results>>;

/// The ops that are known to have run: those of the region's entry block, and earlier ones of this block.
#[derive(Default)]
pub(crate) struct Available {
    entry: Shards,
    current: Shards,
    in_entry: bool,
}

impl Available {
    pub fn enter_block(&mut self, is_entry: bool) {
        self.in_entry = is_entry;
        self.current = Shards::default();
    }

    pub fn is_empty(&self) -> bool {
        self.entry.is_empty() && self.current.is_empty()
    }

    /// The results of an op that equals `op`, whose first result has the type `ty`.
    pub fn find_or_add(
        &mut self,
        op: &KnownOp,
        ty: Option<Type>,
        commutes: bool,
        adds: bool,
    ) -> Option<Results> {
        let mut key = (op.op, op.modes, ty, op.attributes.clone(), op.operands.clone());
        if commutes {
            key.4[..2].sort_unstable();
        }
        let shard = op.operands.iter().max().map_or(0, |newest| newest.0 / WINDOW as u32);
        let find = |shards: &Shards| shards.get(&shard)?.get(&key).cloned();
        let earlier = find(&self.entry).or_else(|| find(&self.current));
        if adds && earlier.is_none() {
            let shards = if self.in_entry { &mut self.entry } else { &mut self.current };
            shards.entry(shard).or_default().insert(key, op.results.clone());
        }
        earlier
    }
}

pub(crate) fn replace_uses(region: &mut Region, values: &Values<'_>) {
    for op in region.blocks.iter_mut().flat_map(|block| &mut block.ops) {
        match op {
            Op::Known(op) if values.survey.has_early_uses => {
                op.operands.iter_mut().for_each(|operand| *operand = values.resolve(*operand))
            }
            // Any other known op was given the new values when it was loaded.
            Op::Known(_) => {}
            Op::Foreign(op) => {
                for piece in &mut op.pieces {
                    match piece {
                        Piece::Use(value) => *value = values.resolve(*value),
                        Piece::Region(inner) => replace_uses(inner, values),
                        _ => {}
                    }
                }
            }
        }
    }
}

pub(crate) fn remove_dead_ops(region: &mut Region, values: &Values<'_>, with_foreign: bool) {
    let mut sweep = Sweep { uses: vec![0; values.infos.len()], values, with_foreign };
    sweep.count(region);
    sweep.remove(region);
}

struct Sweep<'a> {
    uses: Vec<u32>,
    values: &'a Values<'a>,
    with_foreign: bool,
}

impl Sweep<'_> {
    fn count(&mut self, region: &Region) {
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            op.for_each_operand(|value| self.uses[value.0 as usize] += 1);
            if let Op::Foreign(op) = op {
                op.regions().for_each(|inner| self.count(inner));
            }
        }
    }

    /// Goes backwards, so that an op is seen after those that use it.
    fn remove(&mut self, region: &mut Region) {
        for block in region.blocks.iter_mut().rev() {
            let mut is_live: Vec<_> =
                block.ops.iter_mut().rev().map(|op| self.is_live(op)).collect();
            block.ops.retain(|_| is_live.pop().unwrap_or(true));
        }
    }

    fn is_live(&mut self, op: &mut Op) -> bool {
        let results = match op {
            Op::Known(op) => &op.results[..],
            Op::Foreign(op)
                if self.with_foreign
                    && op.structure.pure
                    && op.regions().next().is_none()
                    && !op.results.is_empty() =>
            {
                &op.results
            }
            Op::Foreign(op) => {
                for piece in op.pieces.iter_mut().rev() {
                    if let Piece::Region(inner) = piece {
                        self.remove(inner);
                    }
                }
                return true;
            }
        };
        let is_live = results.iter().any(|result| {
            self.uses[result.0 as usize] > 0
                || self.values.kept.contains(result)
                || self.values.survey.usage(*result).is_pinned
        });
        if !is_live {
            op.for_each_operand(|value| self.uses[value.0 as usize] -= 1);
        }
        is_live
    }
}
