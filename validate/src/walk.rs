//! Walks over ops.

use plumb_ir::{Block, ForeignOp, Op, Piece, Region, Value, post_order};
use rustc_hash::FxHashMap;

pub(crate) const EMPTY: &Region = &Region { blocks: Vec::new() };

pub(crate) fn regions(op: &ForeignOp) -> impl Iterator<Item = &Region> {
    op.pieces.iter().filter_map(|piece| if let Piece::Region(it) = piece { Some(it) } else { None })
}

/// Calls `visit` on every op in `region`, however deep.
pub(crate) fn each_op<'a>(region: &'a Region, visit: &mut impl FnMut(&'a Op)) {
    for op in region.blocks.iter().flat_map(|block| &block.ops) {
        visit(op);
        if let Op::Foreign(op) = op {
            regions(op).for_each(|region| each_op(region, visit));
        }
    }
}

/// The values that `op` uses, in the order written, without those that its regions use.
pub(crate) fn foreign_uses(op: &ForeignOp) -> Vec<Value> {
    let used = |piece: &Piece| if let Piece::Use(value) = piece { Some(*value) } else { None };
    op.pieces.iter().filter_map(used).collect()
}

pub(crate) fn uses(op: &Op) -> Vec<Value> {
    match op {
        Op::Known(op) => op.operands.to_vec(),
        Op::Foreign(op) => foreign_uses(op),
    }
}

pub(crate) fn results(op: &Op) -> &[Value] {
    match op {
        Op::Known(op) => &op.results,
        Op::Foreign(op) => &op.results,
    }
}

/// The arguments of `block`, and the results of its ops.
pub(crate) fn defined_in(block: &Block) -> impl Iterator<Item = Value> {
    block.args.iter().chain(block.ops.iter().flat_map(results)).copied()
}

/// Calls `visit` on all the values that are defined in `region`, however deep.
pub(crate) fn each_definition(region: &Region, visit: &mut impl FnMut(&[Value])) {
    for block in &region.blocks {
        visit(&Vec::from_iter(defined_in(block)));
        for op in &block.ops {
            if let Op::Foreign(op) = op {
                visit(&arguments(op));
                regions(op).for_each(|region| each_definition(region, visit));
            }
        }
    }
}

/// The values that the op's own syntax defines for its regions.
pub(crate) fn arguments(op: &ForeignOp) -> Vec<Value> {
    let own = |piece: &Piece| if let Piece::Argument(value) = piece { Some(*value) } else { None };
    op.pieces.iter().filter_map(own).collect()
}

/// The ops of a block in a graph region, each after those whose results it or its regions use, and otherwise
/// as written. The error is an op in a cycle.
pub(crate) fn by_dependence(block: &Block) -> Result<Vec<&Op>, &Op> {
    let defined = block.ops.iter().enumerate();
    let homes: FxHashMap<_, _> =
        defined.flat_map(|(at, op)| results(op).iter().map(move |value| (*value, at))).collect();
    let needs = |op: &Op| {
        let mut used = uses(op);
        if let Op::Foreign(op) = op {
            regions(op).for_each(|region| each_op(region, &mut |inner| used.extend(uses(inner))));
        }
        Vec::from_iter(used.iter().filter_map(|value| homes.get(value).copied()))
    };
    let needs: Vec<_> = block.ops.iter().map(needs).collect();
    let mut is_done = vec![false; needs.len()];
    let order = post_order(0..needs.len(), |at| needs[at].iter().copied()).into_iter().map(|at| {
        is_done[at] = needs[at].iter().all(|need| is_done[*need]);
        if is_done[at] { Ok(&block.ops[at]) } else { Err(&block.ops[at]) }
    });
    order.collect()
}
