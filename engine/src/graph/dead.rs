//! Frees the large constants that nothing can reach any more. Each fold of a chain leaves one behind.

use super::Graph;
use egg::Id;
use plumb_ir::Attributes;
use std::sync::Arc;

pub(super) fn bytes_held(attrs: &Attributes) -> usize {
    attrs.constants.iter().filter_map(|it| it.words()).map(|words| words.bytes_held()).sum()
}

impl Graph<'_> {
    /// The memory of its constants, beside the source.
    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    /// Whether constants have grown by `slack` since they were last freed, and by enough to pay for a search.
    #[inline]
    pub(crate) fn has_grown_by(&self, slack: usize) -> bool {
        self.held_bytes >= 2 * self.live_bytes + slack
    }

    /// Takes each e-node that has been rewritten out of its class, where it would keep its operands alive.
    #[cold]
    pub(crate) fn forget_superseded(&mut self) {
        for id in self.ids().filter(|id| self.find(*id) == *id).collect::<Vec<_>>() {
            let current =
                self.members(id).iter().copied().filter(|it| !self.notes(*it).is_superseded);
            self.class_mut(id).members = current.collect();
        }
    }

    /// Keeps what `roots` lead to. Any other e-node is never found again, and is made anew if it is wanted.
    #[cold]
    pub(crate) fn free_dead_constants(&mut self, mut roots: Vec<Id>) {
        let (mut is_live, mut is_held) = (vec![false; self.len()], vec![false; self.attrs.len()]);
        // An op that stays for one of its results must be found again for the others.
        roots.extend(
            self.ids()
                .filter(|id| self.has_twins(*id))
                .filter(|id| !self.entry(*id).is_dead && self.notes(*id).replacement.is_none()),
        );
        while let Some(class) = roots.pop() {
            if is_live[usize::from(self.members(class)[0])] {
                continue;
            }
            for &id in self.members(class) {
                is_live[usize::from(id)] = true;
                roots.extend(self.node(id).children.iter().chain(&self.notes(id).replacement));
                for attrs in [self.node(id).attrs, self.class(id).constant].into_iter().flatten() {
                    is_held[attrs.index()] = true;
                }
            }
        }
        self.entries.iter_mut().zip(is_live).for_each(|(entry, is_live)| entry.is_dead = !is_live);
        let nothing = Arc::new(Attributes::default());
        for (attrs, _) in self.attrs.iter_mut().zip(is_held).filter(|(_, is_held)| !is_held) {
            if let bytes @ 1.. = bytes_held(attrs) {
                self.held_bytes -= bytes;
                self.attrs_ids.remove(&std::mem::replace(attrs, nothing.clone()));
            }
        }
        self.live_bytes = self.held_bytes;
    }
}
