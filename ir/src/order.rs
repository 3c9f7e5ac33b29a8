//! An order for any graph: of terms, or of blocks.

use rustc_hash::FxHashSet;
use std::hash::Hash;

/// Each node that `roots` lead to, once, after its `successors` unless they close a cycle.
/// It does not recurse, so a long chain overflows no stack.
pub fn post_order<T: Copy + Eq + Hash, I: DoubleEndedIterator<Item = T>>(
    roots: impl DoubleEndedIterator<Item = T>,
    mut successors: impl FnMut(T) -> I,
) -> Vec<T> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending: Vec<_> = roots.rev().map(|root| (root, false)).collect();
    while let Some((node, is_entered)) = pending.pop() {
        if is_entered {
            order.push(node);
        } else if seen.insert(node) {
            pending.push((node, true));
            pending.extend(successors(node).rev().map(|next| (next, false)));
        }
    }
    order
}
