//! A goal with the terms that it is made of.

use super::normalise::Normaliser;
use plumb_ir::{Arena, Bits, Operands};
use plumb_ir::{Prim, Term, TermKind, Terms, Word};
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use std::hash::{Hash, Hasher};

/// How many times what the goal asserts is put back into it.
const MAX_ROUNDS: usize = 6;

/// Asks for values of the variables that make `goal` true.
#[derive(Clone)]
pub(crate) struct Query {
    pub terms: Terms,
    pub goal: Term,
    /// The goal's terms, operands first.
    pub order: Vec<Term>,
}

/// How the variables of a [`Query`] stand to those of the terms that it was made from.
pub(crate) struct Origin {
    /// A value for each original variable: the one that the goal forces, or zero.
    forced: Vec<Word>,
    /// The original number of each variable.
    numbers: Vec<usize>,
}

impl Origin {
    /// The query's values, given the original ones.
    pub fn select(&self, original: &[Word]) -> Vec<Word> {
        self.numbers.iter().map(|number| original[*number]).collect()
    }

    /// The original values, given the query's.
    pub fn restore(&self, values: &[Word]) -> Vec<Word> {
        let mut restored = self.forced.clone();
        for (number, value) in self.numbers.iter().zip(values) {
            restored[*number] = *value;
        }
        restored
    }
}

fn number_of(terms: &Terms, var: Term) -> usize {
    match terms.kind(var) {
        TermKind::Var(number) => *number,
        _ => unreachable!("only a variable has a number"),
    }
}

impl Query {
    /// Takes `terms` whole, so that its variables keep their numbers.
    pub fn within(terms: Terms, goal: Term) -> Query {
        Query { order: terms.reachable(&[goal]), terms, goal }
    }

    /// Copies `goal` as it is.
    pub fn copy(source: &Terms, goal: Term) -> (Query, Origin) {
        let (mut terms, mut numbers) = (Terms::default(), Vec::new());
        let mut copies = FxHashMap::default();
        for term in source.reachable(&[goal]) {
            let copy = match source.kind(term) {
                TermKind::Const(word) => terms.constant(source.width(term), *word),
                TermKind::Var(number) => {
                    numbers.push(*number);
                    terms.var(source.width(term))
                }
                TermKind::Apply(prim, args) => {
                    let args: Operands<Term> = args.iter().map(|arg| copies[arg]).collect();
                    terms.apply(*prim, &args)
                }
            };
            copies.insert(term, copy);
        }
        let origin = Origin { forced: vec![Word::ZERO; source.vars().len()], numbers };
        (Query::within(terms, copies[&goal]), origin)
    }

    /// Copies `goal` in normal form, without the variables whose values it forces.
    pub fn normalised(source: &Terms, goal: Term) -> (Query, Origin) {
        let (copy, outer) = Query::copy(source, goal);
        let mut forced = vec![Word::ZERO; copy.terms.vars().len()];
        let arena = Arena::of(copy.terms);
        let mut normaliser = Normaliser::default();
        let mut goal = arena.get(copy.goal);
        for _ in 0..MAX_ROUNDS {
            let simpler = propagate(goal, &mut normaliser, &mut forced);
            if std::mem::replace(&mut goal, simpler) == simpler || goal.as_const().is_some() {
                break;
            }
        }
        let (query, inner) = Query::copy(&arena.terms(), goal.term);
        let numbers = inner.numbers.iter().map(|number| outer.numbers[*number]).collect();
        (query, Origin { forced: outer.restore(&forced), numbers })
    }

    /// An arena that starts as a copy of this query's terms.
    pub fn arena(&self) -> Arena {
        Arena::of(self.terms.clone())
    }

    pub fn prims(&self) -> impl Iterator<Item = Prim> {
        self.order.iter().filter_map(|term| match self.terms.kind(*term) {
            TermKind::Apply(prim, _) => Some(*prim),
            _ => None,
        })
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

    /// The same for equal queries, within one run.
    pub fn digest(&self) -> [u8; 32] {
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
        self.var_widths().collect::<Vec<_>>().hash(&mut bytes);
        for term in &self.order {
            (term, self.terms.kind(*term), self.terms.width(*term)).hash(&mut bytes);
        }
        Sha256::digest(bytes.0).into()
    }
}

/// Simplifies each conjunct of `goal` by the others, and moves those that fix a variable into `forced`.
fn propagate<'a>(goal: Bits<'a>, normaliser: &mut Normaliser, forced: &mut [Word]) -> Bits<'a> {
    let arena = goal.arena;
    let literals: Vec<(Bits, bool)> = (goal.conjuncts().into_iter())
        .map(|part| if part.prim() == Some(Prim::Not) { (!part, false) } else { (part, true) })
        .collect();
    let mut known: FxHashMap<Term, Bits> = FxHashMap::default();
    for &(atom, truth) in &literals {
        let (term, value) = match atom.operands_of(Prim::Eq) {
            Some((var, value)) if truth && var.is_var() && value.as_const().is_some() => {
                (var, value)
            }
            _ => (atom, arena.bool(truth)),
        };
        if *known.entry(term.term).or_insert(value) != value || term.as_const().is_some() {
            return arena.bool(false);
        }
        if term.is_var() {
            forced[number_of(&arena.terms(), term.term)] = value.as_const().unwrap_or_default();
        }
    }
    // An atom is replaced only inside others, and so never by its own truth.
    let atoms: Vec<Bits> = literals.iter().map(|(atom, _)| *atom).collect();
    let rebuilt = arena.rebuild(&atoms, |old, args| {
        if old.is_var() {
            return known.get(&old.term).copied().unwrap_or(old);
        }
        let args: Operands<Bits> = (old.args().iter().zip(args))
            .map(|(old, new)| *known.get(&old.term).unwrap_or(new))
            .collect();
        normaliser.normal(old.with_args(&args))
    });
    arena
        .all(rebuilt.iter().zip(literals).map(|(new, (_, truth))| if truth { *new } else { !*new }))
}
