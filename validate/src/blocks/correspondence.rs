//! Which values of a rewritten body stand for which of the original, where they are not the same values.
//!
//! These are only guesses. Each is either an input that both sides share, or is proved.

use crate::walk::{each_op, foreign_uses, regions, uses};
use plumb_engine::{EarlyUse, Operand};
use plumb_ir::{Block, Body, ForeignOp, Op, Piece, Region, Text, Value, post_order};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// A body before and after a pass.
#[derive(Clone, Copy)]
pub struct Rewritten<'a> {
    pub before: &'a Body,
    pub after: &'a Body,
    /// See [`Report::early_uses`](plumb_engine::Report).
    pub early_uses: &'a [EarlyUse],
}

/// A value that is used above its definition, as one in a cycle is. Those uses take a free input. That is
/// sound if the new definition refines the old one for every such input: whatever values the new side
/// settles on, the old side may then settle on them too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cut {
    pub origin: Text,
    pub before: Value,
    pub after: Value,
}

#[derive(Default)]
pub(super) struct Correspondence {
    /// The operands that each foreign op had, if it is left.
    pub operands: FxHashMap<Text, Vec<Value>>,
    /// The value whose free input each new one holds, perhaps at a converted type.
    pub inputs: FxHashMap<Value, Value>,
    pub cuts: BTreeSet<Cut>,
    /// For each operand that is a free input of a cut, a value that `inputs` has for it.
    pub stand_ins: FxHashMap<Operand, Value>,
}

/// The blocks of a region: the first, then each after those whose known ops it uses, where that can be.
pub(super) fn order(region: &Region) -> Vec<&Block> {
    let mut homes = FxHashMap::default();
    for (at, block) in region.blocks.iter().enumerate().skip(1) {
        for op in &block.ops {
            if let Op::Known(op) = op {
                homes.extend(op.results.iter().map(|value| (*value, at)));
            }
        }
    }
    let order = post_order(0..region.blocks.len(), |at| {
        let ops = region.blocks[at].ops.iter().filter(|_| at > 0);
        let used: Vec<_> = ops.flat_map(uses).collect();
        used.into_iter().rev().filter_map(|value| homes.get(&value).copied())
    });
    order.into_iter().map(|at| &region.blocks[at]).collect()
}

/// Adds the results of known ops that a known op of their region uses first, each with its op's place.
fn used_early(region: &Region, found: &mut BTreeMap<Value, Text>) {
    let mut used = FxHashSet::default();
    for op in order(region).into_iter().flat_map(|block| &block.ops) {
        match op {
            Op::Known(op) => {
                used.extend(op.operands.iter().copied());
                let early = op.results.iter().filter(|result| used.contains(*result));
                found.extend(early.map(|result| (*result, op.origin)));
            }
            Op::Foreign(op) => regions(op).for_each(|inner| used_early(inner, found)),
        }
    }
}

/// The results of `op`, and the arguments of its regions.
fn defined_by(op: &ForeignOp) -> impl Iterator<Item = Value> {
    let own = |piece: &Piece| if let Piece::Argument(value) = piece { Some(*value) } else { None };
    let of_blocks = regions(op).flat_map(|region| &region.blocks).flat_map(|block| &block.args);
    op.results.iter().chain(of_blocks).copied().chain(op.pieces.iter().filter_map(own))
}

impl Correspondence {
    pub fn of(Rewritten { before, after, early_uses }: Rewritten) -> Correspondence {
        let (mut found, mut originals) = (Correspondence::default(), FxHashMap::default());
        each_op(&before.region, &mut |op| {
            if let Op::Foreign(op) = op {
                originals.insert(op.origin, &**op);
            }
        });
        let [old_cuts, new_cuts] = [before, after].map(|body| {
            let mut cuts = BTreeMap::new();
            used_early(&body.region, &mut cuts);
            cuts
        });
        // A conversion puts the container in the place of a value that a rule has lowered.
        let by_origin: FxHashMap<_, _> = old_cuts.iter().map(|(value, at)| (*at, *value)).collect();
        let made = new_cuts.iter().filter(|(value, _)| value.0 as usize >= before.values.len());
        found.inputs = made.filter_map(|(new, at)| Some((*new, *by_origin.get(at)?))).collect();
        for early in early_uses.iter().filter(|early| old_cuts.contains_key(&early.value)) {
            found.stand_ins.insert(early.operand, early.stand_in);
            found.inputs.insert(early.stand_in, early.value);
        }

        each_op(&after.region, &mut |op| {
            for (at, after) in uses(op).into_iter().enumerate() {
                let seen = found.stand_ins.get(&Operand::of(op, at)).unwrap_or(&after);
                let before = *found.inputs.get(seen).unwrap_or(seen);
                found.cuts.extend(old_cuts.get(&before).map(|&origin| Cut {
                    origin,
                    before,
                    after,
                }));
            }
            if let Op::Foreign(op) = op
                && let Some(original) = originals.get(&op.origin)
            {
                found.operands.insert(op.origin, foreign_uses(original));
                let pairs = defined_by(op).zip(defined_by(original));
                found.inputs.extend(pairs.filter(|(new, old)| new != old));
            }
        });
        found
    }
}
