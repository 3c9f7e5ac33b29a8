//! The order of a region's blocks, and the loops among them.

use crate::walk::{defined_in, each_op, uses};
use plumb_ir::{Block, Op, Region, Value, post_order};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

pub(super) struct Graph {
    /// For each block, the blocks that it branches to, in the order written.
    pub successors: Vec<Vec<usize>>,
    /// The blocks that the first leads to, each after all that branch to it from outside a loop that it heads.
    pub order: Vec<usize>,
    /// For each of those, its place in `order`, and the blocks that branch to it, in that order.
    pub ranks: Vec<usize>,
    pub sources: Vec<Vec<usize>>,
    /// By the block that heads it.
    pub cycles: FxHashMap<usize, Cycle>,
}

pub(super) struct Cycle {
    /// In order.
    pub blocks: Vec<usize>,
    /// The values from outside that it uses.
    pub captured: Vec<Value>,
    /// Its values that are used after it.
    pub escaping: Vec<Value>,
}

fn used_in<'b>(blocks: impl Iterator<Item = &'b Block>) -> BTreeSet<Value> {
    let mut used = BTreeSet::new();
    for op in blocks.flat_map(|block| &block.ops) {
        used.extend(uses(op));
        if let Op::Foreign(op) = op {
            op.regions().for_each(|region| each_op(region, &mut |inner| used.extend(uses(inner))));
        }
    }
    used
}

impl Graph {
    /// The error is a block that closes a loop which can be entered in several places.
    pub fn of(region: &Region, successors: Vec<Vec<usize>>) -> Result<Graph, usize> {
        let mut order = post_order(0..1, |at| successors[at].iter().rev().copied());
        order.reverse();
        let (mut ranks, mut sources) =
            (vec![0; successors.len()], vec![Vec::new(); successors.len()]);
        for (rank, &at) in order.iter().enumerate() {
            ranks[at] = rank;
            successors[at].iter().for_each(|next| sources[*next].push(at));
        }
        let mut cycles = FxHashMap::default();
        for &head in &order {
            let latches: Vec<_> =
                sources[head].iter().copied().filter(|it| ranks[*it] >= ranks[head]).collect();
            let Some(&latch) = latches.first() else { continue };
            let before = |at: usize| sources[at].iter().copied().filter(move |_| at != head);
            let mut blocks = post_order(latches.into_iter(), before);
            if blocks.iter().any(|at| ranks[*at] < ranks[head]) {
                return Err(latch);
            }
            blocks.sort_by_key(|at| ranks[*at]);
            let inside: FxHashSet<_> = blocks.iter().collect();
            let own = || blocks.iter().map(|at| &region.blocks[*at]);
            let others =
                order.iter().filter(|at| !inside.contains(at)).map(|at| &region.blocks[*at]);
            let defined: FxHashSet<_> = own().flat_map(defined_in).collect();
            let captured = used_in(own()).into_iter().filter(|it| !defined.contains(it)).collect();
            let escaping = used_in(others).into_iter().filter(|it| defined.contains(it)).collect();
            cycles.insert(head, Cycle { blocks, captured, escaping });
        }
        Ok(Graph { successors, order, ranks, sources, cycles })
    }
}
