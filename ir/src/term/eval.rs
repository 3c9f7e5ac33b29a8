//! The value of a term.

use super::{Term, TermKind, Terms};
use crate::{Word, low_mask};
use rustc_hash::FxHashMap;

/// A value for some terms. A variable that has none is zero.
pub type Values = FxHashMap<Term, Word>;

impl Terms {
    /// The value of `term`, where `known` gives that of each operand, or of `term` itself if it is a variable.
    #[inline]
    pub fn compute(&self, term: Term, known: impl Fn(Term) -> Word) -> Word {
        match self.kind(term) {
            TermKind::Const(word) => *word,
            TermKind::Var(_) => known(term) & low_mask(self.width(term)),
            TermKind::Apply(prim, args) => {
                let width = self.width(args[0]);
                match args[..] {
                    [a] => prim.eval(width, &[known(a)]),
                    [a, b] => prim.eval(width, &[known(a), known(b)]),
                    [a, b, c] => prim.eval(width, &[known(a), known(b), known(c)]),
                    _ => prim.eval(width, &[0, 1, 2, 3].map(|at| known(args[at]))),
                }
            }
        }
    }

    /// Computes `order`, which [`Terms::reachable`] gave, into `values`, indexed by [`Term::index`].
    /// The caller has put each variable's value there.
    pub fn eval(&self, order: &[Term], values: &mut [Word]) {
        for term in order {
            values[term.index()] = self.compute(*term, |known| values[known.index()]);
        }
    }

    /// Computes each term under `roots`, in a time that does not grow with the rest of the arena.
    pub fn values_under(&self, roots: &[Term], variables: &Values) -> Values {
        let mut values = Values::default();
        for term in self.walk(roots, |_| false) {
            let known = |known| values.get(&known).or(variables.get(&known)).copied();
            values.insert(term, self.compute(term, |it| known(it).unwrap_or_default()));
        }
        values
    }

    pub fn holds(&self, condition: Term, variables: &Values) -> bool {
        self.values_under(&[condition], variables)[&condition] != 0
    }

    /// Whether evaluating `terms` gives the one right answer, rather than one library's.
    pub fn are_exact(&self, terms: &[Term]) -> bool {
        terms.iter().filter_map(|term| self.prim(*term)).all(|prim| prim.is_exact())
    }
}
