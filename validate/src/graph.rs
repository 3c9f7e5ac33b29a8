//! Walks over terms. None of them recurses, so a long chain overflows no stack.

use plumb_ir::{Arena, Bits, FloatPrim, Prim, Term, TermKind, Terms, Word};
use rustc_hash::{FxHashMap, FxHashSet};

/// A value for some variables. The others are zero.
pub(crate) type Values = FxHashMap<Term, Word>;

pub(crate) fn operands(terms: &Terms, term: Term) -> &[Term] {
    match terms.kind(term) {
        TermKind::Apply(_, operands) => operands,
        _ => &[],
    }
}

pub(crate) fn prim_of(terms: &Terms, term: Term) -> Option<Prim> {
    match terms.kind(term) {
        TermKind::Apply(prim, _) => Some(*prim),
        _ => None,
    }
}

pub(crate) fn is_variable(terms: &Terms, term: Term) -> bool {
    matches!(terms.kind(term), TermKind::Var(_))
}

/// Float ops look past the choice of a NaN's payload, to the value itself.
pub(crate) fn payload_aside(terms: &Terms, term: Term) -> Term {
    match prim_of(terms, term) {
        Some(Prim::Float(FloatPrim::AnyNan, _)) => operands(terms, term)[0],
        _ => term,
    }
}

pub(crate) fn all(terms: &mut Terms, parts: impl IntoIterator<Item = Term>) -> Term {
    parts.into_iter().fold(terms.bool(true), |all, part| terms.and(all, part))
}

pub(crate) fn any(terms: &mut Terms, parts: impl IntoIterator<Item = Term>) -> Term {
    parts.into_iter().fold(terms.bool(false), |any, part| terms.or(any, part))
}

/// The terms under `roots`, operands first, in an order that depends on their shape alone.
/// A leaf is listed, but not entered.
pub(crate) fn walk(terms: &Terms, roots: &[Term], is_leaf: impl Fn(Term) -> bool) -> Vec<Term> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending: Vec<_> = roots.iter().rev().map(|root| (*root, false)).collect();
    while let Some((term, is_entered)) = pending.pop() {
        if is_entered {
            order.push(term);
        } else if seen.insert(term) {
            pending.push((term, true));
            if !is_leaf(term) {
                pending.extend(operands(terms, term).iter().rev().map(|part| (*part, false)));
            }
        }
    }
    order
}

/// A goal in an arena of its own, so that goals that differ only in their variables are equal.
pub(crate) struct Extract {
    pub terms: Terms,
    pub goal: Term,
    /// What each variable stands for.
    pub origins: Vec<Term>,
}

impl Extract {
    /// Copies `goal`, with a variable in the place of each leaf.
    pub fn of(source: &Terms, goal: Term, is_leaf: impl Fn(Term) -> bool) -> Extract {
        let (mut terms, mut origins) = (Terms::default(), Vec::new());
        let mut copies = FxHashMap::<Term, Term>::default();
        for term in walk(source, &[goal], &is_leaf) {
            let copy = match source.kind(term) {
                TermKind::Const(word) => terms.constant(source.width(term), *word),
                TermKind::Apply(prim, parts) if !is_leaf(term) => {
                    let parts: Vec<_> = parts.iter().map(|part| copies[part]).collect();
                    terms.apply(*prim, &parts)
                }
                _ => {
                    origins.push(term);
                    terms.var(source.width(term))
                }
            };
            copies.insert(term, copy);
        }
        Extract { terms, goal: copies[&goal], origins }
    }
}

/// The term that `build` makes of `roots`.
pub(crate) fn build<const N: usize>(
    terms: &mut Terms,
    roots: [Term; N],
    build: impl for<'a> FnOnce([Bits<'a>; N]) -> Bits<'a>,
) -> Term {
    let arena = Arena::of(std::mem::take(terms));
    let built = build(roots.map(|root| arena.get(root))).term;
    *terms = arena.into_terms();
    built
}

/// The value of each term under `roots`.
pub(crate) fn evaluate(terms: &Terms, values: &Values, roots: &[Term]) -> Values {
    let mut found = Values::default();
    for term in terms.reachable(roots) {
        let word = match terms.kind(term) {
            TermKind::Const(word) => *word,
            TermKind::Var(_) => values.get(&term).copied().unwrap_or_default(),
            TermKind::Apply(prim, parts) => {
                let words: Vec<_> = parts.iter().map(|part| found[part]).collect();
                prim.eval(terms.width(parts[0]), &words)
            }
        };
        found.insert(term, word);
    }
    found
}

pub(crate) fn holds(terms: &Terms, values: &Values, condition: Term) -> bool {
    evaluate(terms, values, &[condition])[&condition] != 0
}

/// Sorts terms into groups that share no seed.
pub(crate) struct Components {
    parents: FxHashMap<Term, Term>,
}

impl Components {
    pub fn of(terms: &Terms, roots: &[Term], is_seed: impl Fn(Term) -> bool) -> Components {
        let mut components = Components { parents: FxHashMap::default() };
        for term in terms.reachable(roots) {
            let groups: Vec<_> =
                operands(terms, term).iter().filter_map(|part| components.find(*part)).collect();
            if let Some(first) = groups.iter().copied().min().or(is_seed(term).then_some(term)) {
                components.parents.extend(groups.into_iter().chain([term]).map(|it| (it, first)));
            }
        }
        components
    }

    /// A name for the group of `term`; `None` if it depends on no seed.
    pub fn find(&mut self, term: Term) -> Option<Term> {
        let mut root = *self.parents.get(&term)?;
        while self.parents[&root] != root {
            root = self.parents[&root];
        }
        self.parents.insert(term, root);
        Some(root)
    }
}
