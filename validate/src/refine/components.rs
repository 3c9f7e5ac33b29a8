//! Sorts terms into groups that share no variable of some kind, so that each group is solved on its own.

use plumb_ir::{Term, Terms};
use rustc_hash::FxHashMap;

pub(super) struct Components {
    parents: FxHashMap<Term, Term>,
}

impl Components {
    pub fn of(terms: &Terms, roots: &[Term], joins: impl Fn(Term) -> bool) -> Components {
        let mut components = Components { parents: FxHashMap::default() };
        for term in terms.reachable(roots) {
            let groups: Vec<_> =
                terms.args(term).iter().filter_map(|arg| components.find(*arg)).collect();
            if let Some(first) = groups.iter().copied().min().or(joins(term).then_some(term)) {
                components.parents.extend(groups.into_iter().chain([term]).map(|it| (it, first)));
            }
        }
        components
    }

    /// A name for the group of `term`; `None` if it has no variable that joins groups.
    pub fn find(&mut self, term: Term) -> Option<Term> {
        let mut root = *self.parents.get(&term)?;
        while self.parents[&root] != root {
            root = self.parents[&root];
        }
        self.parents.insert(term, root);
        Some(root)
    }
}
