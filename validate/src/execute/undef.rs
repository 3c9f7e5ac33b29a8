//! Undef: any bits, which may differ at each use, of the value and of those computed from it.
//!
//! The new side must be right whatever each use sees, so a later use gets new variables. The old side
//! keeps one choice in a computed value. That is among its behaviours, so a proof holds, but a difference
//! may not.

use plumb_ir::{Term, Terms, Value};
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Undefs {
    /// The variables that may differ at each use, each with the lane whose next use need not renew it.
    pub(super) holders: FxHashMap<Term, Option<Lane>>,
    /// Whether each term met so far has had such a variable in it.
    is_tainted: FxHashMap<Term, bool>,
    /// The results of undef ops, and whether each has been used.
    values: FxHashMap<Value, bool>,
    pub(super) renewed: usize,
}

impl Undefs {
    pub fn is_empty(&self) -> bool {
        self.holders.is_empty()
    }

    pub fn contains(&self, variable: Term) -> bool {
        self.holders.contains_key(&variable)
    }

    /// The variables under `roots` that may differ at each use.
    pub fn under(&mut self, terms: &Terms, roots: &[Term]) -> Vec<Term> {
        if self.is_empty() {
            return Vec::new();
        }
        for term in terms.walk(roots, |term| self.is_tainted.contains_key(&term)) {
            if !self.is_tainted.contains_key(&term) {
                let mut parts = terms.args(term).iter();
                let is_tainted = self.contains(term) || parts.any(|part| self.is_tainted[part]);
                self.is_tainted.insert(term, is_tainted);
            }
        }
        let mut found = terms.walk(roots, |term| !self.is_tainted[&term]);
        found.retain(|term| self.contains(*term));
        found
    }

    /// Makes `variables` differ at each use of `lane` but the first.
    pub(super) fn hand_to(&mut self, lane: Lane, variables: impl IntoIterator<Item = Term>) {
        self.holders.extend(variables.into_iter().map(|variable| (variable, Some(lane))));
    }

    pub(super) fn add_value(&mut self, value: Value) {
        self.values.insert(value, false);
    }

    /// Notes a use of `value`, and says whether it is an undef that has been used before.
    pub(super) fn is_reused(&mut self, value: Value) -> bool {
        self.values.get_mut(&value).is_some_and(|is_used| std::mem::replace(is_used, true))
    }
}
