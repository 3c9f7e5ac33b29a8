//! An encoding for goals that move and mask bits, whose cost does not grow with the widths.
//!
//! A term is a function from a position to a boolean, which is asked about at only a few positions: one at which
//! two terms differ, and those that shifts lead to from there. A term also has its unsigned value, for use as an
//! amount. Only a comparison relates the two.

use super::sizes::{self, Linear, joined};
use super::{IN_INTEGERS, Script, function_name, is_shift, runs_of_ones, symbol};
use crate::Query;
use plumb_ir::{Prim, Term, TermKind, Terms, Word, is_open};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// How often the positions that comparisons bring in are looked at in turn.
const ROUNDS: usize = 2;

/// The most positions at which one comparison is spelled out.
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
        encoder.explain_comparisons();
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

    /// That both operands of `comparison` have the same bit at a position.
    fn agree(&mut self, comparison: Term, at: &Linear) -> String {
        let [a, b] = [0, 1].map(|side| self.bit(self.terms.args(comparison)[side], at.clone()));
        format!("(= {a} {b})")
    }

    /// The comparisons of wider terms. Those of order are left to the values, unless one is of bits that were moved.
    fn comparisons(&self) -> Vec<Term> {
        let terms = self.terms;
        let of = |prims: &[Prim]| {
            let is_wanted = |term: &Term| {
                terms.prim(*term).is_some_and(|it| prims.contains(&it))
                    && terms.width(terms.args(*term)[0]) != 1
            };
            Vec::from_iter(self.query.order.iter().copied().filter(is_wanted))
        };
        let is_moved =
            |term: &Term| terms.prim(*term).is_some_and(|it| it == Prim::Or || is_shift(it));
        let orders = of(&[Prim::Ult, Prim::Slt]);
        let has_moved = orders.iter().flat_map(|order| terms.args(*order)).any(is_moved);
        [of(&[Prim::Eq]), if has_moved { orders } else { Vec::new() }].concat()
    }

    /// Names the highest position at which the operands differ, if they do. That decides their order.
    fn witness(&mut self, comparison: Term) -> Witness {
        let (name, &[a, b]) = (format!("k{}", comparison.index()), self.terms.args(comparison))
        else {
            unreachable!("a comparison has two operands")
        };
        let _ = writeln!(self.text, "(declare-const {name} Int)");
        let at = Linear::named(name.clone());
        let (agree, truth) = (self.agree(comparison, &at), symbol(self.terms, comparison));
        let are_equal = format!("(= {} {})", self.value(a), self.value(b));
        self.assert(&format!("(and (= {are_equal} {agree}) (=> {are_equal} (< {at} 0)))"));
        let is_less = match self.terms.prim(comparison) {
            Some(Prim::Ult) => Some(self.bit(b, at)),
            Some(Prim::Slt) => Some(format!(
                "(ite (= {name} {}) {} {})",
                self.top(a),
                self.bit(a, at.clone()),
                self.bit(b, at)
            )),
            _ => None,
        };
        if let Some(is_less) = is_less {
            self.assert(&format!("(= {truth} {is_less})"));
        }
        let reads = self.reads.iter().filter(|(_, at)| at.factors.contains_key(&name));
        Witness { comparison, reads: reads.cloned().collect(), name, compared: BTreeSet::new() }
    }

    /// Says that operands agree above their witness, wherever the goal reads what they are made of.
    fn explain_comparisons(&mut self) {
        let mut witnesses =
            Vec::from_iter(self.comparisons().into_iter().map(|it| self.witness(it)));
        // Of terms that must only differ, any position at which they do is enough.
        let conjuncts = self.query.conjuncts();
        witnesses.retain(|it| {
            self.terms.prim(it.comparison) != Some(Prim::Eq)
                || !conjuncts.contains(&(it.comparison, false))
        });
        for _ in 0..ROUNDS {
            let all_reads = self.reads.clone();
            for Witness { comparison, name, reads, compared } in &mut witnesses {
                // The position at which the comparison reads the same bit. The witness has the factor 1 or -1.
                let meeting = |(own, other): (&Linear, &Linear)| {
                    (other.clone() - own) * own.factors[name] + &Linear::named(name.clone())
                };
                let pairs = reads.iter().flat_map(|(source, at)| {
                    let others = all_reads.iter().filter(move |(other, _)| other == source);
                    others.map(move |(_, other)| (at, other))
                });
                let ends = [0.into(), self.top(self.terms.args(*comparison)[0])];
                for at in pairs.map(meeting).chain(ends) {
                    let is_wanted =
                        compared.len() < MAX_POSITIONS && !at.factors.contains_key(name);
                    if is_wanted && compared.insert(at.clone()) {
                        let agree = self.agree(*comparison, &at);
                        self.assert(&format!("(=> (< {name} {at}) {agree})"));
                    }
                }
            }
        }
    }
}

/// The variable for the highest position at which the operands of a comparison differ. It is negative if none does.
struct Witness {
    comparison: Term,
    name: String,
    /// The unknown bits that the operands are made of there.
    reads: Vec<(Term, Linear)>,
    /// The other positions so far at which they were compared.
    compared: BTreeSet<Linear>,
}
