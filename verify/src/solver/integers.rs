//! An encoding in unbounded integers, whose cost does not grow with the width.
//!
//! It is exact for arithmetic. Of bitwise operations it knows only bounds, so its solutions may be false.

use super::{Script, symbol};
use plumb_ir::{Prim, Term, TermKind, Terms, Word};
use std::collections::BTreeSet;
use std::fmt::Write;

impl Script {
    /// Encodes a goal that has been expanded.
    pub fn integers(terms: &Terms, goal: Term) -> Script {
        let order = terms.reachable(&[goal]);
        let is_signed = |term: &Term| {
            matches!(
                terms.kind(*term),
                TermKind::Apply(Prim::SDiv | Prim::SRem | Prim::SMulOverflows, _)
            )
        };
        let prefers_signed = order.iter().any(is_signed);
        let mut encoder =
            Encoder { terms, body: String::new(), prefers_signed, divisions: BTreeSet::new() };
        order.iter().for_each(|term| encoder.define(*term));
        // After a `push`, Z3 skips a preprocessor that is bounded by the clock.
        let (body, goal) = (&encoder.body, encoder.name(goal));
        let text = format!("(set-logic QF_NIA)\n(push 1)\n{body}(assert {goal})\n(check-sat)\n");
        Script::new(terms, &order, text)
    }
}

struct Encoder<'a> {
    terms: &'a Terms,
    body: String,
    /// Whether a product is taken of signed values, so that it shares a monomial with its neighbours.
    prefers_signed: bool,
    divisions: BTreeSet<String>,
}

fn power(exponent: u32) -> String {
    match Word::ONE.checked_shl(exponent) {
        Some(power) => power.to_string(),
        None => format!("(* 2 {})", power(exponent - 1)),
    }
}

impl Encoder<'_> {
    fn name(&self, term: Term) -> String {
        match (self.terms.as_const(term), self.terms.width(term)) {
            (Some(word), 1) => (word != 0).to_string(),
            (Some(word), _) => word.to_string(),
            (None, _) => symbol(self.terms, term),
        }
    }

    fn unsigned(&self, term: Term) -> String {
        let name = self.name(term);
        if self.terms.width(term) == 1 { format!("(ite {name} 1 0)") } else { name }
    }

    fn signed(&self, term: Term) -> String {
        let (value, width) = (self.unsigned(term), self.terms.width(term));
        format!("(ite (< {value} {}) {value} (- {value} {}))", power(width - 1), power(width))
    }

    fn define(&mut self, term: Term) {
        let (name, width) = (symbol(self.terms, term), self.terms.width(term));
        let (value, applied) = match self.terms.kind(term) {
            TermKind::Const(_) => return,
            TermKind::Var(_) => (None, None),
            TermKind::Apply(prim, args) => (self.value(*prim, args, width), Some((*prim, args))),
        };
        let sort = if width == 1 { "Bool" } else { "Int" };
        let _ = writeln!(self.body, "(declare-const {name} {sort})");
        if width > 1 {
            let _ = writeln!(self.body, "(assert (and (<= 0 {name}) (< {name} {})))", power(width));
        }
        let operand = |args: &[Term], at: usize| self.unsigned(args[at]);
        let fact = match (value, applied) {
            (Some(value), _) => format!("(= {name} {value})"),
            (None, Some((Prim::And, args))) => {
                format!("(and (<= {name} {}) (<= {name} {}))", operand(args, 0), operand(args, 1))
            }
            (None, Some((Prim::Or, args))) => {
                format!("(and (>= {name} {}) (>= {name} {}))", operand(args, 0), operand(args, 1))
            }
            (None, Some((Prim::Xor, args))) => {
                let [a, b, result] = [args[0], args[1], term].map(|x| self.signed(x));
                format!("(= (< {result} 0) (xor (< {a} 0) (< {b} 0)))")
            }
            _ => return,
        };
        let _ = writeln!(self.body, "(assert {fact})");
    }

    fn value(&mut self, prim: Prim, args: &[Term], width: u32) -> Option<String> {
        let (first, last) = (args[0], args[args.len() - 1]);
        let (a, b) = (self.unsigned(first), self.unsigned(last));
        let (x, y) = (self.signed(first), self.signed(last));
        let (from, modulus) = (self.terms.width(first), power(width));
        let names = args.iter().map(|arg| self.name(*arg)).collect::<Vec<_>>().join(" ");
        let places =
            self.terms.as_const(last).map(|places| power(places.min(width.into()).as_u32()));
        let lifted = |value: &str| format!("(ite (< {value} 0) (+ {value} {modulus}) {value})");
        let number = match prim {
            Prim::Eq => return Some(format!("(= {names})")),
            Prim::Ite => return Some(format!("(ite {names})")),
            Prim::Not if width == 1 => return Some(format!("(not {names})")),
            Prim::And if width == 1 => return Some(format!("(and {names})")),
            Prim::Or if width == 1 => return Some(format!("(or {names})")),
            Prim::Xor if width == 1 => return Some(format!("(xor {names})")),
            Prim::Ult => return Some(format!("(< {a} {b})")),
            Prim::Slt => return Some(format!("(< {x} {y})")),
            Prim::UMulOverflows => return Some(format!("(>= (* {a} {b}) {})", power(from))),
            Prim::SMulOverflows => {
                let half = power(from - 1);
                return Some(format!("(or (< (* {x} {y}) (- {half})) (>= (* {x} {y}) {half}))"));
            }
            Prim::Not => format!("(- {modulus} 1 {a})"),
            Prim::Add => lifted(&format!("(- (+ {a} {b}) {modulus})")),
            Prim::Sub => lifted(&format!("(- {a} {b})")),
            Prim::Mul if self.prefers_signed => format!("(mod (* {x} {y}) {modulus})"),
            Prim::Mul => format!("(mod (* {a} {b}) {modulus})"),
            Prim::UDiv => format!("(ite (= {b} 0) (- {modulus} 1) q{})", self.divide(args, false)),
            Prim::URem => format!("(ite (= {b} 0) {a} r{})", self.divide(args, false)),
            Prim::SDiv => {
                let quotient = format!("q{}", self.divide(args, true));
                lifted(&format!("(ite (= {b} 0) (ite (< {x} 0) 1 (- 1)) {quotient})"))
            }
            Prim::SRem => lifted(&format!("(ite (= {b} 0) {x} r{})", self.divide(args, true))),
            Prim::Shl => format!("(mod (* {a} {}) {modulus})", places?),
            Prim::LShr => format!("(div {a} {})", places?),
            Prim::AShr => lifted(&format!("(div {x} {})", places?)),
            Prim::ZExt(_) => a,
            Prim::SExt(_) => lifted(&x),
            Prim::Trunc(_) => format!("(mod {a} {modulus})"),
            _ => return None,
        };
        Some(if width == 1 { format!("(= 1 {number})") } else { number })
    }

    /// Declares a quotient and a remainder, once, and gives what their names end in.
    fn divide(&mut self, args: &[Term], is_signed: bool) -> String {
        let id = format!("{}_{}_{is_signed}", args[0].index(), args[1].index());
        if self.divisions.insert(id.clone()) {
            let read = if is_signed { Self::signed } else { Self::unsigned };
            let (a, b, q, r) =
                (read(self, args[0]), read(self, args[1]), format!("q{id}"), format!("r{id}"));
            let bounds = format!(
                "(< (abs {r}) (abs {b})) (<= (abs {q}) (abs {a})) (ite (< {a} 0) (<= {r} 0) (>= {r} 0))"
            );
            let _ = writeln!(
                self.body,
                "(declare-const {q} Int)\n(declare-const {r} Int)\n\
                 (assert (or (= {b} 0) (and (= {a} (+ (* {q} {b}) {r})) {bounds})))"
            );
        }
        id
    }
}
