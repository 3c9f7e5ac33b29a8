//! The e-nodes of the results of one op are *twins*. They are emitted as one op, so each after the first is free.

use super::Graph;
use egg::Id;
use rustc_hash::FxHashSet;

impl Graph<'_> {
    #[inline]
    pub(crate) fn has_twins(&self, id: Id) -> bool {
        self.head(id).def.is_some_and(|def| def.results.len() > 1)
    }

    /// Has each of `superseded` stand for its class again if a twin is emitted anyway, and returns whether one does.
    pub(crate) fn restore_twins(&mut self, superseded: &[Id], is_emitted: &[bool]) -> bool {
        if superseded.is_empty() {
            return false;
        }
        let op = |id: Id| {
            let (head, node) = (self.head(id), self.node(id));
            (head.op, head.modes, node.attrs, node.tag, &node.children)
        };
        let emitted = self.ids().filter(|id| is_emitted[usize::from(*id)] && self.has_twins(*id));
        // A pass that does not clean up emits an unused result too, which is no reason to keep the op.
        let emitted = FxHashSet::from_iter(emitted.filter(|id| self.class(*id).uses > 0).map(op));
        // One that is not in its class was only refined, and a constant serves its users better.
        let is_restored = |id: &Id| {
            self.notes(*id).is_superseded
                && self.members(*id).contains(id)
                && !self.is_constant(*id)
                && emitted.contains(&op(*id))
        };
        let restored = Vec::from_iter(superseded.iter().copied().filter(is_restored));
        for &id in &restored {
            for member in self.members(id).to_vec() {
                self.notes_mut(member).is_superseded = member != id;
            }
        }
        !restored.is_empty()
    }
}
