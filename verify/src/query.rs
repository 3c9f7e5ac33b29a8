//! A goal with the terms that it is made of.

use plumb_ir::{Arena, OpenWidth, Prim, Term, TermKind, Terms, Word};
use plumb_semantics::Widths;
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

/// Asks for a member of `widths`, and values of the variables, that make `goal` true.
#[derive(Clone)]
pub(crate) struct Query {
    pub terms: Terms,
    pub goal: Term,
    /// The goal's terms, operands first.
    pub order: Vec<Term>,
    pub widths: Widths,
}

impl Query {
    /// Takes `terms` whole, so that its variables keep their numbers. No width may be open.
    pub fn within(terms: Terms, goal: Term) -> Query {
        Query { order: terms.reachable(&[goal]), terms, goal, widths: Widths::default() }
    }

    /// Copies `goal`, with nothing else. Also gives the old number of each variable.
    pub fn copy(source: &Terms, goal: Term, widths: &Widths) -> (Query, Vec<usize>) {
        let (mut terms, mut numbers) = (Terms::default(), Vec::new());
        terms.is_verbatim = true;
        let copies = terms.copy(source, &source.reachable(&[goal]), |_, term, _| {
            if let TermKind::Var(number) = source.kind(term) {
                numbers.push(*number);
            }
            None
        });
        let mut query = Query::within(terms, copies[&goal]);
        if !query.open_vars().is_empty() {
            query.widths = widths.clone();
        }
        (query, numbers)
    }

    /// The query at one member of its widths.
    pub fn at_widths(&self, widths: &[u32]) -> Query {
        let mut goal = self.goal;
        let terms = self.terms.at_widths(vec![&mut goal], widths);
        Query::within(terms, goal)
    }

    /// The type variables that its widths depend on.
    pub fn open_vars(&self) -> BTreeSet<usize> {
        let open = self.order.iter().filter_map(|term| OpenWidth::unpack(self.terms.width(*term)));
        open.flat_map(|width| Vec::from_iter(width.vars())).collect()
    }

    /// An arena that starts as a copy of this query's terms.
    pub fn arena(&self) -> Arena {
        Arena::of(self.terms.clone())
    }

    /// The terms that the goal is a conjunction of, each with the value that it needs.
    pub fn conjuncts(&self) -> BTreeSet<(Term, bool)> {
        let mut seen = BTreeSet::from([(self.goal, true)]);
        for &term in self.order.iter().rev() {
            for value in [false, true] {
                let mut args = self.terms.args(term);
                let parts = match (self.terms.prim(term), value) {
                    (Some(Prim::Not), _) => !value,
                    (Some(Prim::And), true) | (Some(Prim::Or), false) => value,
                    // It is its other operand.
                    (Some(Prim::And | Prim::Or), _)
                        if self.terms.as_bool(args[0]) == Some(!value) =>
                    {
                        args = &args[1..];
                        value
                    }
                    _ => continue,
                };
                if seen.remove(&(term, value)) {
                    seen.extend(args.iter().map(|arg| (*arg, parts)));
                }
            }
        }
        seen
    }

    /// The query with each variable that it equates to a term replaced by that term. It has a solution if this has.
    pub fn without_equated_variables(&self) -> Query {
        let equated = self.conjuncts().into_iter().find_map(|(term, is_true)| {
            let &[a, b] = self.terms.args(term) else { return None };
            let is_solved = |(var, value): &(Term, Term)| {
                self.terms.is_var(*var) && !self.terms.reachable(&[*value]).contains(var)
            };
            let is_equation = is_true && self.terms.prim(term) == Some(Prim::Eq);
            [(b, a), (a, b)].into_iter().find(|pair| is_equation && is_solved(pair))
        });
        let Some(pair) = equated else { return self.clone() };
        let mut terms = self.terms.clone();
        let goal = terms.substitute(self.goal, &[pair]);
        Query { widths: self.widths.clone(), ..Query::within(terms, goal) }
            .without_equated_variables()
    }

    pub fn prims(&self) -> impl Iterator<Item = Prim> {
        self.order.iter().filter_map(|term| self.terms.prim(*term))
    }

    pub fn var_widths(&self) -> impl Iterator<Item = u32> {
        self.terms.vars().iter().map(|var| self.terms.width(*var))
    }

    /// Whether the evaluator finds the goal true of `values`, which may go on past the last variable.
    pub fn holds(&self, values: &[Word], scratch: &mut Vec<Word>) -> bool {
        scratch.resize(self.terms.len(), Word::ZERO);
        for (var, value) in self.terms.vars().iter().zip(values) {
            scratch[var.index()] = *value;
        }
        self.terms.eval(&self.order, scratch);
        scratch[self.goal.index()] != 0
    }
}

impl Hash for Query {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.var_widths().collect::<Vec<_>>(), self.goal, self.order.len(), &self.widths)
            .hash(state);
        for term in &self.order {
            (term, self.terms.kind(*term), self.terms.width(*term)).hash(state);
        }
    }
}

/// A key that only equal values share, within one run.
pub(crate) fn digest(value: impl Hash) -> [u8; 32] {
    struct Bytes(Vec<u8>);
    impl Hasher for Bytes {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend_from_slice(bytes);
        }

        fn finish(&self) -> u64 {
            unreachable!("the bytes are read whole")
        }
    }
    let mut bytes = Bytes(Vec::new());
    value.hash(&mut bytes);
    Sha256::digest(bytes.0).into()
}
