//! Tells Z3 facts about the primitives that an encoding hides.
//!
//! A fact is a statement on variables, with terms of the goal in their place. Unless it is a theorem, it counts only
//! once Z3 has proved that statement at those widths. So a wrong lemma costs time, and cannot make a proof wrong.

mod floats;
mod integers;
mod library;
mod theorems;

pub(crate) use library::LEMMAS;
pub use theorems::{THEOREMS, Theorem};

use crate::{Answer, Method, Proof, Query, Undecided};
use plumb_ir::{Arena, Bits, Prim, Rounding, Term, Terms};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// How many times the terms that facts bring in get facts of their own.
const ROUNDS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Knowledge {
    Nothing,
    Lemmas,
    Theorems,
    Both,
}

/// Why a fact may be believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ground {
    /// By its position in [`LEMMAS`].
    Lemma(usize),
    Theorem(&'static str),
}

#[derive(Clone)]
struct Statement {
    ground: Ground,
    instance: Term,
    /// That the statement is false.
    denial: Query,
}

/// Gathers the facts about one goal.
pub(crate) struct Statements<'a> {
    query: &'a Query,
    ground: Ground,
    facts: Vec<Statement>,
    /// The terms of the goal, and of the facts of earlier rounds.
    pub terms: Vec<Bits<'a>>,
}

/// States what it knows of one term.
type Suggest = for<'a> fn(&mut Statements<'a>, Bits<'a>);

impl<'a> Statements<'a> {
    /// How far each variable is shifted, where that is not a constant.
    pub fn shift_amounts(&self) -> impl Iterator<Item = Bits<'a>> {
        let is_shift =
            |term: &&Bits| matches!(term.prim(), Some(Prim::Shl | Prim::LShr | Prim::AShr));
        let shifts = self
            .terms
            .iter()
            .filter(is_shift)
            .filter(|shift| shift.arg(0).as_const() != Some(plumb_ir::low_mask(shift.width())));
        shifts.map(|shift| shift.arg(1)).filter(|places| places.as_const().is_none())
    }

    /// Adds `statement` of `args`. It is proved of any values in their place, but a constant rounding.
    pub fn state<const N: usize>(
        &mut self,
        args: [Bits<'a>; N],
        statement: impl for<'b> FnOnce([Bits<'b>; N]) -> Bits<'b>,
    ) {
        let mut general = Terms::default();
        general.is_verbatim = true;
        let mut values = Vec::new();
        let params =
            args.map(|arg| match arg.as_const().filter(|_| arg.width() == Rounding::BITS) {
                Some(word) => general.constant(arg.width(), word),
                None => {
                    values.push(arg.term);
                    general.var(arg.width())
                }
            });
        let holds = general.build(params, statement);
        let instance = args[0].arena.import(&general, holds, &values).term;
        let fails = general.not(holds);
        let (mut denial, _) = Query::copy(&general, fails, &self.query.widths);
        let vars = denial.open_vars();
        denial.widths = denial.widths.only(|var| vars.contains(&var));
        self.facts.push(Statement { ground: self.ground, instance, denial });
    }
}

/// A query, and facts about its terms.
pub(crate) struct Facts<'q> {
    query: &'q Query,
    terms: Terms,
    list: Vec<Statement>,
}

impl<'q> Facts<'q> {
    /// Takes those of the first `count` lemmas that are for the encoding in integers, or else for bit-vectors.
    pub fn about(
        query: &'q Query,
        knowledge: Knowledge,
        in_integers: bool,
        count: usize,
    ) -> Facts<'q> {
        let lemmas = LEMMAS.iter().enumerate().take(count);
        let lemmas = lemmas.filter(|(_, it)| {
            matches!(knowledge, Knowledge::Lemmas | Knowledge::Both)
                && it.is_for_integers == in_integers
        });
        let theorems = THEOREMS.iter().filter(|it| {
            matches!(knowledge, Knowledge::Theorems | Knowledge::Both)
                && it.is_for_integers == in_integers
        });
        let sources: Vec<(Ground, Suggest)> = (lemmas
            .map(|(at, it)| (Ground::Lemma(at), it.suggest)))
        .chain(theorems.map(|it| (Ground::Theorem(it.name), it.suggest)))
        .collect();

        let arena: Arena = query.arena();
        let mut found =
            Statements { query, ground: Ground::Lemma(0), facts: Vec::new(), terms: Vec::new() };
        for _ in 0..if sources.is_empty() { 0 } else { ROUNDS } {
            let roots = found.facts.iter().map(|fact| fact.instance).chain([query.goal]);
            found.terms = arena.reachable(&Vec::from_iter(roots.map(|root| arena.get(root))));
            for term in found.terms.clone().into_iter().filter(|it| it.prim().is_some()) {
                for (ground, suggest) in &sources {
                    found.ground = *ground;
                    suggest(&mut found, term);
                }
            }
        }
        let (mut list, mut seen) = (found.facts, FxHashSet::default());
        list.retain(|fact| seen.insert(fact.instance));
        Facts { query, terms: arena.into_terms(), list }
    }

    pub fn grounds(&self) -> BTreeSet<Ground> {
        self.list.iter().map(|fact| fact.ground).collect()
    }

    pub fn without(&self, ground: Ground) -> Facts<'q> {
        let list = self.list.iter().filter(|fact| fact.ground != ground).cloned().collect();
        Facts { query: self.query, terms: self.terms.clone(), list }
    }

    /// The goal, and that each fact holds.
    pub fn goal(&self) -> Query {
        let mut terms = self.terms.clone();
        let goal = terms
            .all_of([self.query.goal].into_iter().chain(self.list.iter().map(|it| it.instance)));
        Query { widths: self.query.widths.clone(), ..Query::within(terms, goal) }
    }

    /// What the facts rest on, if Z3 proves each lemma. Otherwise those that it does not prove are dropped.
    pub fn justify(
        &mut self,
        decide: impl Fn(usize, &Query) -> Answer<()>,
    ) -> Result<Option<Proof>, Undecided> {
        let (mut proof, count) = (Proof::default(), self.list.len());
        for fact in std::mem::take(&mut self.list) {
            match fact.ground {
                Ground::Theorem(name) => drop(proof.theorems.insert(name)),
                Ground::Lemma(at) => {
                    match decide(at, &fact.denial) {
                        Answer::Impossible(part) => proof.theorems.extend(part.theorems),
                        Answer::Undecided(reason) if reason.is_interruption() => {
                            return Err(reason);
                        }
                        _ => continue,
                    }
                    proof.methods.insert(Method::Lemmas);
                }
            }
            self.list.push(fact);
        }
        Ok((self.list.len() == count).then_some(proof))
    }
}
