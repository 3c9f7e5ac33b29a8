//! Walks over terms, and copies them.

use super::{Term, TermKind, Terms};
use crate::{Prim, post_order, width_at};
use rustc_hash::FxHashMap;

impl Terms {
    /// The terms under `roots`, operands first, in an order that depends on their shape alone.
    /// A leaf is listed, but not entered.
    pub fn walk(&self, roots: &[Term], is_leaf: impl Fn(Term) -> bool) -> Vec<Term> {
        let entered = |term| if is_leaf(term) { &[] } else { self.args(term) };
        post_order(roots.iter().copied(), |term| entered(term).iter().copied())
    }

    /// `roots` and all that they are made of, sorted, and so operands first.
    pub fn reachable(&self, roots: &[Term]) -> Vec<Term> {
        let mut found = self.walk(roots, |_| false);
        found.sort_unstable();
        found
    }

    /// Copies `order`, which a walk over `source` gave, into this arena, and maps each term to its copy.
    ///
    /// `replace` gets each term and the copies of its operands, and may give a term to take its place. It must
    /// do so for a leaf of the walk. A variable that it leaves becomes a new one.
    pub fn copy(
        &mut self,
        source: &Terms,
        order: &[Term],
        mut replace: impl FnMut(&mut Terms, Term, &[Term]) -> Option<Term>,
    ) -> FxHashMap<Term, Term> {
        let mut copies = FxHashMap::with_capacity_and_hasher(order.len(), Default::default());
        let mut args = Vec::new();
        for &term in order {
            args.clear();
            args.extend(source.args(term).iter().filter_map(|arg| copies.get(arg)));
            let copy = replace(self, term, &args).unwrap_or_else(|| match source.kind(term) {
                TermKind::Const(word) => self.constant(source.width(term), *word),
                TermKind::Var(_) => self.var(source.width(term)),
                TermKind::Apply(prim, _) => self.apply(*prim, &args),
            });
            copies.insert(term, copy);
        }
        copies
    }

    /// `roots` of another arena as terms of this one, with `values` for its variables, by number.
    pub fn import(&mut self, source: &Terms, roots: &[Term], values: &[Term]) -> Vec<Term> {
        self.import_at(source, roots, values, &[])
    }

    /// The same, with `widths` for the variables of its open widths. With no `widths`, those stay.
    pub fn import_at(
        &mut self,
        source: &Terms,
        roots: &[Term],
        values: &[Term],
        widths: &[u32],
    ) -> Vec<Term> {
        let copies = self.copy(source, &source.reachable(roots), |terms, term, args| {
            let width = || width_at(source.width(term), widths);
            Some(match source.kind(term) {
                TermKind::Var(number) => values[*number],
                _ if widths.is_empty() => return None,
                TermKind::Const(word) => terms.constant(width(), *word),
                TermKind::Apply(Prim::ZExt(_), _) => terms.resize(args[0], width()),
                TermKind::Apply(prim, _) => terms.apply(prim.with_result_width(width()), args),
            })
        });
        roots.iter().map(|root| copies[root]).collect()
    }

    /// A new arena with `roots` at these widths, which are changed to name its terms. Variables keep their numbers.
    pub fn at_widths(&self, roots: Vec<&mut Term>, widths: &[u32]) -> Terms {
        let (is_verbatim, parameters) = (self.is_verbatim, self.parameters.clone());
        let mut terms = Terms { is_verbatim, parameters, ..Terms::default() };
        let vars = self.vars.iter().map(|var| terms.var(width_at(self.width(*var), widths)));
        let (vars, old) = (Vec::from_iter(vars), Vec::from_iter(roots.iter().map(|root| **root)));
        let new = terms.import_at(self, &old, &vars, widths);
        roots.into_iter().zip(new).for_each(|(root, new)| *root = new);
        terms
    }

    /// `root`, with the first of each pair replaced by the second.
    pub fn substitute(&mut self, root: Term, pairs: &[(Term, Term)]) -> Term {
        let replaced: FxHashMap<Term, Term> = pairs.iter().copied().collect();
        self.build([root], |[root]| {
            root.arena.rebuild(&[root], |old, args| match replaced.get(&old.term) {
                Some(new) => root.arena.get(*new),
                None if *args == *old.args() => old,
                None => old.with_args(args),
            })[0]
        })
    }
}
