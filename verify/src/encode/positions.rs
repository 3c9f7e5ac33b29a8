//! An encoding for goals that move and mask bits, whose cost does not grow with the widths.
//!
//! A term is a function from a position to a boolean, which is asked about at only a few positions: one at which
//! two terms differ, and those that shifts lead to from there. A term also has its unsigned value, for use as an
//! amount. Only an equality relates the two.

use super::sizes::{self, Linear, joined};
use super::{IN_INTEGERS, Script, function_name, runs_of_ones, symbol};
use crate::Query;
use plumb_ir::{Prim, Term, TermKind, Terms, Word, is_open};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// How often the positions that equalities bring in are looked at in turn.
const ROUNDS: usize = 2;

/// The most positions at which one equality is spelled out.
const MAX_POSITIONS: usize = 24;

/// `room` is at most 2 to the power of a width, and is enough for a sum of a few widths.
const PRELUDE: &str = "(set-logic QF_UFLIA)
(declare-fun bit (Int Int) Bool)
(define-fun room ((w Int)) Int (ite (< w 2) 2 (ite (< w 3) 4 (ite (< w 4) 8 (ite (< w 5) 16 (ite (< w 6) 32 \
(ite (< w 7) 64 (ite (< w 8) 128 (ite (< w 9) 256 (ite (< w 10) 512 1024))))))))))
";

impl Script {
    pub fn positions(query: &Query) -> Script {
        let mut encoder = Encoder {
            query,
            terms: &query.terms,
            text: format!("{PRELUDE}{}", sizes::declare(query)),
            functions: BTreeSet::new(),
            congruent: BTreeMap::new(),
            bits: BTreeMap::new(),
            reads: BTreeSet::new(),
        };
        query.order.iter().for_each(|term| encoder.define(*term));
        encoder.explain_equalities();
        let goal = symbol(&query.terms, query.goal);
        let text = format!("{}(assert {goal})\n(check-sat)\n", encoder.text);
        Script { text, tactic: IN_INTEGERS }
    }
}

struct Encoder<'a> {
    query: &'a Query,
    terms: &'a Terms,
    text: String,
    functions: BTreeSet<String>,
    /// For a sum or a small constant, a number that has its bits.
    congruent: BTreeMap<Term, Linear>,
    /// The name of each bit so far.
    bits: BTreeMap<(Term, Linear), String>,
    /// Those of them of which nothing is known.
    reads: BTreeSet<(Term, Linear)>,
}

impl Encoder<'_> {
    fn assert(&mut self, fact: &str) {
        let _ = writeln!(self.text, "(assert {fact})");
    }

    fn size(&self, term: Term) -> Linear {
        sizes::size(self.query, self.terms.width(term))
    }

    fn top(&self, term: Term) -> Linear {
        self.size(term) - &1.into()
    }

    fn value(&self, term: Term) -> Linear {
        let name = symbol(self.terms, term);
        Linear::named(if self.terms.width(term) == 1 { format!("(ite {name} 1 0)") } else { name })
    }

    fn define(&mut self, term: Term) {
        let (name, width) = (symbol(self.terms, term), self.terms.width(term));
        let sort = if width == 1 { "Bool" } else { "Int" };
        let _ = writeln!(self.text, "(declare-const {name} {sort})");
        let definition = if width == 1 { self.truth(term) } else { self.number(term) };
        let definition = definition.or_else(|| self.unknown(term, sort));
        if let Some(definition) = definition {
            self.assert(&format!("(= {name} {definition})"));
        }
        if width != 1 {
            self.assert(&format!("(<= 0 {name})"));
        }
        if let Some(number) = self.congruent_to(term).filter(|_| width != 1) {
            let size = self.size(term);
            let fits = format!("(and (<= 0 {number}) (< {number} (room {size})))");
            self.assert(&format!("(=> {fits} (= {name} {number}))"));
            // Longer sums are of no use as amounts, and their factors could overflow.
            if number.factors.values().chain([&number.offset]).all(|it| it.abs() < 1 << 16) {
                self.congruent.insert(term, number);
            }
        }
    }

    fn unknown(&mut self, term: Term, sort: &str) -> Option<String> {
        let args = Some(self.terms.args(term)).filter(|args| !args.is_empty())?;
        let name = function_name(self.terms, term);
        if self.functions.insert(name.clone()) {
            let _ =
                writeln!(self.text, "(declare-fun {name} ({}) {sort})", "Int ".repeat(args.len()));
        }
        let values = Vec::from_iter(args.iter().map(|arg| self.value(*arg).to_string()));
        Some(format!("({name} {})", values.join(" ")))
    }

    /// What a term of one bit is.
    fn truth(&mut self, term: Term) -> Option<String> {
        let TermKind::Apply(prim, args) = self.terms.kind(term) else {
            return self.terms.as_bool(term).map(|it| it.to_string());
        };
        let (a, b) = (args[0], args[args.len() - 1]);
        match prim {
            Prim::Eq => Some(format!("(= {} {})", symbol(self.terms, a), symbol(self.terms, b))),
            Prim::Ult => Some(format!("(< {} {})", self.value(a), self.value(b))),
            Prim::Slt if self.terms.as_const(b) == Some(Word::ZERO) => {
                Some(self.bit(a, self.top(a)))
            }
            _ => self.moved_bit(term, &0.into()),
        }
    }

    /// The unsigned value of a wider term.
    fn number(&self, term: Term) -> Option<String> {
        match self.terms.kind(term) {
            TermKind::Const(word) if !is_open(self.terms.width(term)) => Some(word.to_string()),
            TermKind::Apply(Prim::Ite, args) => {
                let [condition, a, b] = [0, 1, 2].map(|at| symbol(self.terms, args[at]));
                Some(format!("(ite {condition} {a} {b})"))
            }
            _ => None,
        }
    }

    fn congruent_to(&self, term: Term) -> Option<Linear> {
        let TermKind::Apply(prim, args) = self.terms.kind(term) else {
            return Some(
                i64::from(i16::try_from(self.terms.as_const(term)?.as_i256()).ok()?).into(),
            );
        };
        let [a, b] = [args[0], args[args.len() - 1]]
            .map(|arg| self.congruent.get(&arg).cloned().unwrap_or_else(|| self.value(arg)));
        match prim {
            Prim::Add => Some(a + &b),
            Prim::Sub => Some(a - &b),
            Prim::Mul if a.factors.is_empty() => Some(b * a.offset),
            Prim::Mul if b.factors.is_empty() => Some(a * b.offset),
            Prim::Clz if self.terms.as_const(args[0]) == Some(Word::ZERO) => Some(self.size(term)),
            Prim::ZExt(_) | Prim::Trunc(_) => Some(self.value(args[0])),
            _ => None,
        }
    }

    /// The bit of `term` at any position. Outside its width it is false.
    fn bit(&mut self, term: Term, at: Linear) -> String {
        let key = (term, at);
        if let Some(name) = self.bits.get(&key) {
            return name.clone();
        }
        let at = &key.1;
        let inside = match self.terms.width(term) {
            1 => symbol(self.terms, term),
            _ => self.moved_bit(term, at).unwrap_or_else(|| {
                self.reads.insert(key.clone());
                format!("(bit {} {at})", self.value(term))
            }),
        };
        let (name, size) = (format!("b{}", self.bits.len()), self.size(term));
        let _ = writeln!(
            self.text,
            "(define-fun {name} () Bool (and (<= 0 {at}) (< {at} {size}) {inside}))"
        );
        self.bits.insert(key, name.clone());
        name
    }

    /// The bit of `term` at a position within its width, if that is made of a few bits of its operands.
    fn moved_bit(&mut self, term: Term, at: &Linear) -> Option<String> {
        let terms = self.terms;
        let TermKind::Apply(prim, args) = terms.kind(term) else {
            let within = |(start, end)| format!("(and (<= {start} {at}) (< {at} {end}))");
            let word = terms.as_const(term)?;
            return Some(joined("or", "false", runs_of_ones(word).map(within)));
        };
        let (a, b) = (args[0], args[args.len() - 1]);
        let mut of_each = |operator: &str| {
            let bits = Vec::from_iter(args.iter().map(|arg| self.bit(*arg, at.clone())));
            Some(format!("({operator} {})", bits.join(" ")))
        };
        let is_one = |term| terms.as_const(term) == Some(Word::ONE);
        Some(match prim {
            Prim::Not => return of_each("not"),
            Prim::And => return of_each("and"),
            Prim::Or => return of_each("or"),
            Prim::Xor => return of_each("xor"),
            Prim::Ite => {
                let [then, otherwise] = [args[1], b].map(|arg| self.bit(arg, at.clone()));
                format!("(ite {} {then} {otherwise})", symbol(terms, a))
            }
            Prim::ZExt(_) | Prim::Trunc(_) => self.bit(a, at.clone()),
            Prim::SExt(_) => self.signed_bit(a, at.clone()),
            Prim::Shl => self.bit(a, at.clone() - &self.value(b)),
            Prim::LShr => self.bit(a, at.clone() + &self.value(b)),
            Prim::AShr => self.signed_bit(a, at.clone() + &self.value(b)),
            Prim::ReverseBits => self.bit(a, self.top(a) - at),
            // A mask of the low bits.
            Prim::Sub
                if is_one(b) && terms.prim(a) == Some(Prim::Shl) && is_one(terms.args(a)[0]) =>
            {
                format!("(< {at} {})", self.value(terms.args(a)[1]))
            }
            _ => return None,
        })
    }

    /// The bit of `term`, with copies of its sign above it.
    fn signed_bit(&mut self, term: Term, at: Linear) -> String {
        let is_inside = format!("(< {at} {})", self.size(term));
        format!("(ite {is_inside} {} {})", self.bit(term, at), self.bit(term, self.top(term)))
    }

    /// That both operands of `equality` have the same bit at a position.
    fn agree(&mut self, equality: Term, at: &Linear) -> String {
        let [a, b] = [0, 1].map(|side| self.bit(self.terms.args(equality)[side], at.clone()));
        format!("(= {a} {b})")
    }

    /// Unequal terms differ at some position. Equal ones agree wherever the goal reads what they are made of.
    fn explain_equalities(&mut self) {
        let terms = self.terms;
        let is_wide_equality = |term: &Term| {
            terms.prim(*term) == Some(Prim::Eq) && terms.width(terms.args(*term)[0]) != 1
        };
        let denied = BTreeSet::from_iter(self.query.conjuncts().into_iter().filter(|it| !it.1));
        let mut equalities = Vec::new();
        for equality in self.query.order.iter().copied().filter(is_wide_equality) {
            let (name, witness) = (symbol(terms, equality), format!("k{}", equality.index()));
            let _ = writeln!(self.text, "(declare-const {witness} Int)");
            let agree = self.agree(equality, &Linear::named(witness.clone()));
            self.assert(&format!("(= {name} {agree})"));
            let own = self.reads.iter().filter(|(_, at)| at.factors.contains_key(&witness));
            if !denied.contains(&(equality, false)) {
                equalities.push((equality, Vec::from_iter(own.cloned()), witness, BTreeSet::new()));
            }
        }
        for _ in 0..ROUNDS {
            let reads = self.reads.clone();
            for (equality, own, witness, done) in &mut equalities {
                // The position of the equality at which it reads the same bit. The witness has the factor 1 or -1.
                let meeting = |(own, other): (&Linear, &Linear)| {
                    (other.clone() - own) * own.factors[witness] + &Linear::named(witness.clone())
                };
                let pairs = own.iter().flat_map(|(source, at)| {
                    let others = reads.iter().filter(move |(other, _)| other == source);
                    others.map(move |(_, other)| (at, other))
                });
                let ends = [0.into(), self.top(terms.args(*equality)[0])];
                for at in pairs.map(meeting).chain(ends) {
                    let is_new = done.len() < MAX_POSITIONS && !at.factors.contains_key(witness);
                    if is_new && done.insert(at.clone()) {
                        let agree = self.agree(*equality, &at);
                        self.assert(&format!("(=> {} {agree})", symbol(terms, *equality)));
                    }
                }
            }
        }
    }
}
