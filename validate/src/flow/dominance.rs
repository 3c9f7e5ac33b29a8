//! Whether the block that defines a value lies on every path to its uses. Blocks are executed in turn, so the value
//! would be found even if not.

use super::cycles::Graph;
use crate::walk::{defined_in, uses};
use plumb_ir::{Block, Op, Region, Value, post_order};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The first op that can be reached without passing the block that defines one of its operands, and that operand.
/// `reached` gives the blocks of an inner region that its first leads to.
pub(super) fn undominated_use<'r>(
    region: &'r Region,
    graph: &Graph,
    reached: &impl Fn(&Region) -> Vec<usize>,
) -> Option<(&'r Op, Value)> {
    if region.blocks.len() == 1 {
        return None;
    }
    let (spans, blocks) = (dominated_spans(graph), region.blocks.iter().enumerate());
    let homes: FxHashMap<_, _> =
        blocks.flat_map(|(at, block)| defined_in(block).map(move |value| (value, at))).collect();
    graph.order.iter().find_map(|&at| {
        let is_undominated = |value: &Value| {
            homes.get(value).is_some_and(|home| !spans[*home].contains(&(spans[at].end - 1)))
        };
        find_use(&region.blocks[at], &is_undominated, reached)
    })
}

fn find_use<'r>(
    block: &'r Block,
    is_sought: &impl Fn(&Value) -> bool,
    reached: &impl Fn(&Region) -> Vec<usize>,
) -> Option<(&'r Op, Value)> {
    block.ops.iter().find_map(|op| {
        let own = uses(op).into_iter().find(is_sought).map(|value| (op, value));
        let Op::Foreign(op) = op else { return own };
        let mut inner =
            op.regions().flat_map(|it| reached(it).into_iter().map(move |at| &it.blocks[at]));
        own.or_else(|| inner.find_map(|block| find_use(block, is_sought, reached)))
    })
}

/// For each block, the places of those that it dominates in a post-order of the dominator tree. Its own is the last.
fn dominated_spans(graph: &Graph) -> Vec<Range<usize>> {
    let (count, ranks) = (graph.order.len(), &graph.ranks);
    let (mut parents, mut children) = (vec![0; count], vec![Vec::new(); count]);
    for (rank, &at) in graph.order.iter().enumerate().skip(1) {
        // Each loop has one entry, so a branch back changes nothing. Taking the latest first climbs a chain only once.
        let forward = graph.sources[at].iter().rev().map(|it| ranks[*it]).filter(|it| *it < rank);
        let common = forward.reduce(|mut one, mut other| {
            while one != other {
                (one, other) = (one.min(other), parents[one.max(other)]);
            }
            one
        });
        parents[rank] = common.expect("a block comes after one that branches to it");
        children[parents[rank]].push(rank);
    }
    let mut spans = vec![0..0; graph.successors.len()];
    let tree_order = post_order(0..1, |rank| children[rank].iter().copied());
    for (place, rank) in tree_order.into_iter().enumerate() {
        let start = children[rank].first().map_or(place, |first| spans[graph.order[*first]].start);
        spans[graph.order[rank]] = start..place + 1;
    }
    spans
}
