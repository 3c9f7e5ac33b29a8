//! Walks over ops.

use plumb_ir::{Block, ForeignOp, Op, Piece, Region, Value};

pub(crate) const EMPTY: &Region = &Region { blocks: Vec::new() };

pub(crate) fn regions(op: &ForeignOp) -> impl Iterator<Item = &Region> {
    op.pieces.iter().filter_map(|piece| if let Piece::Region(it) = piece { Some(it) } else { None })
}

/// Calls `visit` on every op in `region`, however deep.
pub(crate) fn each_op<'a>(region: &'a Region, visit: &mut impl FnMut(&'a Op)) {
    region.blocks.iter().for_each(|block| each_op_of(block, visit));
}

pub(crate) fn each_op_of<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Op)) {
    for op in &block.ops {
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
