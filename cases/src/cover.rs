//! Keeping few cases that together meet every goal.

use rustc_hash::FxHashMap;
use std::hash::Hash;

/// Drops each item whose goals the others meet too, the earliest first.
pub(crate) fn pruned<T, G: Hash + Eq + Clone>(items: Vec<(T, Vec<G>)>) -> Vec<T> {
    let mut counts = FxHashMap::<G, usize>::default();
    for goal in items.iter().flat_map(|(_, goals)| goals) {
        *counts.entry(goal.clone()).or_default() += 1;
    }
    let kept = items.into_iter().filter_map(|(item, goals)| {
        if goals.iter().any(|goal| counts[goal] == 1) {
            return Some(item);
        }
        goals.into_iter().for_each(|goal| *counts.entry(goal).or_default() -= 1);
        None
    });
    kept.collect()
}
