//! An encoding in unbounded integers for products, quotients and shifts, in which a number wraps only where it must.
//!
//! A term is some number that has its bits, so a sum or a product does not wrap at all. Where the term's own value
//! is needed, Z3 is asked whether the conditions that are encoded so far keep that number in range. What it proves
//! holds in every solution of the goal, so none is lost. Without the wraps, most goals are plain algebra.

mod multiples;
mod number;
mod polynomial;
mod theory;

use super::{Script, function_name, runs_of_ones, sizes, symbol};
use crate::Query;
use number::Number;
use plumb_ir::{OpenWidth, Prim, Term, TermKind, Terms, Word, is_open, low_mask, signed};
use std::collections::BTreeMap;
use theory::Theory;

/// Whether Z3 finds a script `unsat`.
pub(crate) type Judge<'a> = &'a mut dyn FnMut(&Script) -> bool;

impl Script {
    pub fn algebra(query: &Query, judge: Judge<'_>) -> Script {
        let query = &query.without_equated_variables();
        let terms = &query.terms;
        let mut encoder = Encoder {
            query,
            terms,
            theory: Theory::new(&sizes::declare(query), judge),
            halves: BTreeMap::new(),
            congruent: BTreeMap::new(),
            unsigned: BTreeMap::new(),
            signed: BTreeMap::new(),
        };
        query.open_vars().into_iter().for_each(|var| drop(encoder.half(OpenWidth::of_var(var))));
        // The short conditions are those that bound the variables.
        let conjuncts = query.conjuncts().into_iter();
        let mut conjuncts = Vec::from_iter(conjuncts.map(|it| (terms.reachable(&[it.0]), it)));
        conjuncts.sort_by_key(|(order, _)| order.len());
        for (order, (conjunct, is_true)) in conjuncts {
            order.into_iter().for_each(|term| encoder.define(term));
            encoder.theory.assume(&symbol(terms, conjunct), is_true);
        }
        encoder.theory.script("true")
    }
}

struct Encoder<'a, 'j> {
    query: &'a Query,
    terms: &'a Terms,
    theory: Theory<'j>,
    /// Half of the modulus of each real or open width.
    halves: BTreeMap<u32, Number>,
    /// For each term so far, a number whose low bits it is.
    congruent: BTreeMap<Term, Number>,
    /// The values that are known, or have been needed.
    unsigned: BTreeMap<Term, Number>,
    signed: BTreeMap<Term, Number>,
}

/// What is known of a term as it is defined.
enum Meaning {
    Truth(String),
    Unsigned(Number),
    Congruent(Number),
}

impl Encoder<'_, '_> {
    fn size(&self, width: u32) -> Number {
        Number::linear(&sizes::size(self.query, width))
    }

    fn half(&mut self, width: u32) -> Number {
        if !is_open(width) {
            return self.theory.constant_power(width - 1);
        }
        if !self.halves.contains_key(&width) {
            let half = self.theory.power(&self.size(width).plus(-1));
            let least = Number::power_of_two(self.query.widths.bounds(width)[0].max(1) - 1);
            self.theory.assert(&format!("(<= {least} {half})"));
            self.halves.insert(width, half);
        }
        self.halves[&width].clone()
    }

    fn modulus(&mut self, width: u32) -> Number {
        self.half(width).times(2)
    }

    fn define(&mut self, term: Term) {
        if self.congruent.contains_key(&term) {
            return;
        }
        let (name, width) = (symbol(self.terms, term), self.terms.width(term));
        let meaning = match self.terms.kind(term) {
            TermKind::Var(_) => {
                let sort = if width == 1 { "Bool" } else { "Int" };
                self.theory.write(format!("(declare-const {name} {sort})"));
                (width != 1).then(|| Meaning::Unsigned(Number::atom(name.clone())))
            }
            TermKind::Const(word) => Some(self.constant(term, *word)),
            TermKind::Apply(prim, args) => {
                Some(self.apply(term, *prim, args).unwrap_or_else(|| self.unknown(term)))
            }
        };
        let truth = match meaning {
            None => None,
            Some(Meaning::Truth(truth)) => Some(truth),
            Some(Meaning::Unsigned(number)) => {
                let number = self.theory.named(number);
                let in_range = number.is_in(&Number::constant(0), &self.modulus(width));
                self.theory.assert(&in_range);
                self.unsigned.insert(term, number.clone());
                self.congruent.insert(term, number);
                (width == 1).then(|| format!("(= 1 {})", self.unsigned(term)))
            }
            Some(Meaning::Congruent(number)) => {
                let number = self.theory.named(number);
                self.congruent.insert(term, number);
                (width == 1).then(|| format!("(= 1 {})", self.unsigned(term)))
            }
        };
        if let Some(truth) = truth {
            self.theory.write(format!("(define-fun {name} () Bool {truth})"));
        }
        if width == 1 {
            let number = Number::atom(format!("(ite {name} 1 0)"));
            self.unsigned.insert(term, number.clone());
            self.congruent.insert(term, number);
        }
    }

    fn constant(&mut self, term: Term, word: Word) -> Meaning {
        let width = self.terms.width(term);
        if width == 1 {
            return Meaning::Truth((word != 0).to_string());
        }
        let number = if is_open(width) { word.as_i256() } else { signed(word, width) };
        let narrowest = self.query.widths.bounds(width)[0];
        if word <= low_mask(narrowest) {
            self.unsigned.insert(term, Number::unsigned(word));
        } else if number == -1 {
            let ones = self.modulus(width).plus(-1);
            self.unsigned.insert(term, ones);
        }
        if signed(word & low_mask(narrowest), narrowest.max(1)) == number {
            self.signed.insert(term, Number::constant(number));
        }
        Meaning::Congruent(Number::constant(number))
    }

    fn unknown(&mut self, term: Term) -> Meaning {
        let args = Vec::from_iter(self.terms.args(term).iter().map(|arg| self.unsigned(*arg)));
        Meaning::Unsigned(
            self.theory.call(&function_name(self.terms, term), &Vec::from_iter(&args)),
        )
    }

    fn unsigned(&mut self, term: Term) -> Number {
        if let Some(known) = self.unsigned.get(&term) {
            return known.clone();
        }
        let (number, zero) = (self.congruent[&term].clone(), Number::constant(0));
        let whole = self.modulus(self.terms.width(term));
        let value = if self.theory.always(&number.is_in(&zero, &whole)) {
            number
        } else {
            let [_, remainder] = self.theory.reduce(&number, &whole);
            remainder
        };
        let value = self.theory.named(value);
        self.unsigned.insert(term, value.clone());
        value
    }

    fn signed(&mut self, term: Term) -> Number {
        if let Some(known) = self.signed.get(&term) {
            return known.clone();
        }
        let (number, half) = (self.congruent[&term].clone(), self.half(self.terms.width(term)));
        let value = if self.theory.always(&number.is_in(&half.clone().times(-1), &half)) {
            number
        } else {
            let value = self.unsigned(term);
            let negative = value.clone() - &half.clone().times(2);
            Number::select(&format!("(< {value} {half})"), &value, &negative)
        };
        let value = self.theory.named(value);
        self.signed.insert(term, value.clone());
        value
    }

    fn apply(&mut self, term: Term, prim: Prim, args: &[Term]) -> Option<Meaning> {
        use Meaning::{Congruent, Truth, Unsigned};
        let (first, last) = (args[0], args[args.len() - 1]);
        let [from, width] = [first, term].map(|it| self.terms.width(it));
        let (a, b) = (self.congruent[&first].clone(), self.congruent[&last].clone());
        let names = Vec::from_iter(args.iter().map(|arg| symbol(self.terms, *arg))).join(" ");
        Some(match prim {
            Prim::Not if width == 1 => Truth(format!("(not {names})")),
            Prim::And if width == 1 => Truth(format!("(and {names})")),
            Prim::Or if width == 1 => Truth(format!("(or {names})")),
            Prim::Xor if width == 1 => Truth(format!("(xor {names})")),
            Prim::Ite if width == 1 => Truth(format!("(ite {names})")),
            Prim::Eq if from == 1 => Truth(format!("(= {names})")),
            Prim::Eq => {
                let [a, b] = [first, last].map(|it| self.unsigned(it));
                Truth(self.theory.equals(symbol(self.terms, term), &a, &b))
            }
            Prim::Ult => Truth(format!("(< {} {})", self.unsigned(first), self.unsigned(last))),
            Prim::Slt => Truth(format!("(< {} {})", self.signed(first), self.signed(last))),
            Prim::UMulOverflows => {
                let product = self.unsigned(first) * &self.unsigned(last);
                Truth(format!("(<= {} {product})", self.modulus(from)))
            }
            Prim::SMulOverflows => {
                let (product, half) = (self.signed(first) * &self.signed(last), self.half(from));
                Truth(format!("(not {})", product.is_in(&half.clone().times(-1), &half)))
            }
            Prim::Ite => {
                let condition = symbol(self.terms, first);
                match self.unsigned.get(&args[1]).zip(self.unsigned.get(&last)) {
                    Some((then, otherwise)) => {
                        Unsigned(Number::select(&condition, then, otherwise))
                    }
                    None => Congruent(Number::select(&condition, &self.congruent[&args[1]], &b)),
                }
            }
            Prim::Not => match self.unsigned.get(&first).cloned() {
                Some(value) => Unsigned(self.modulus(width).plus(-1) - &value),
                None => Congruent(a.times(-1).plus(-1)),
            },
            Prim::And => Unsigned(self.common_bits(first, last)),
            Prim::Or | Prim::Xor => {
                let common =
                    self.common_bits(first, last).times(if prim == Prim::Or { 1 } else { 2 });
                Unsigned(self.unsigned(first) + &self.unsigned(last) - &common)
            }
            Prim::Add => Congruent(a + &b),
            Prim::Sub => Congruent(a - &b),
            Prim::Mul => Congruent(a * &b),
            Prim::UDiv | Prim::URem => {
                let [a, b] = [first, last].map(|it| self.unsigned(it));
                let [quotient, remainder] = self.theory.reduce(&a, &b);
                let ones = self.modulus(width).plus(-1);
                Unsigned(match prim {
                    Prim::UDiv => self.theory.usually(&format!("(< 0 {b})"), quotient, &ones),
                    _ => remainder,
                })
            }
            Prim::SDiv | Prim::SRem => Congruent(self.signed_division(prim, first, last)),
            Prim::Shl => Congruent(a * &self.power(last)),
            Prim::LShr | Prim::AShr => {
                let a = if prim == Prim::LShr { self.unsigned(first) } else { self.signed(first) };
                let power = self.power(last);
                let [quotient, _] = self.theory.divide(&a, &power);
                if prim == Prim::LShr { Unsigned(quotient) } else { Congruent(quotient) }
            }
            Prim::ZExt(_) | Prim::Trunc(_) if self.is_at_most(from, width) => {
                Unsigned(self.unsigned(first))
            }
            Prim::ZExt(_) | Prim::Trunc(_) if self.is_at_most(width, from) => Congruent(a),
            Prim::ZExt(_) | Prim::Trunc(_) => Congruent(self.unsigned(first)),
            Prim::SExt(_) => Congruent(self.signed(first)),
            Prim::Clz if self.terms.as_const(first) == Some(Word::ZERO) => {
                Unsigned(self.size(width))
            }
            Prim::Clz => {
                let (value, size) = (self.unsigned(first), self.size(width));
                Unsigned(size.clone() - &self.theory.length(&value, &size))
            }
            Prim::Ctz => {
                let (value, size) = (self.unsigned(first), self.size(width));
                let count = self.theory.call("lowest_bit", &[&value]);
                self.theory.assert(&count.is_in(&Number::constant(0), &size));
                let odd = self.theory.call("above_lowest_bit", &[&value]).times(2).plus(1);
                let (whole, is_positive) =
                    (odd * &self.theory.power(&count), format!("(< 0 {value})"));
                self.theory.assert(&format!("(=> {is_positive} (= {value} {whole}))"));
                Unsigned(self.theory.usually(&is_positive, count, &size))
            }
            _ => return None,
        })
    }

    /// Whether one width is known never to be above another.
    fn is_at_most(&mut self, narrow: u32, wide: u32) -> bool {
        let [[least, most], [fewest, widest]] =
            [narrow, wide].map(|it| self.query.widths.bounds(it));
        let question = format!("(<= {} {})", self.size(narrow), self.size(wide));
        most <= fewest || (least <= widest && self.theory.follows_from_widths(&question))
    }

    /// 2 to the power of `amount`, or of any amount that shifts as many bits out.
    fn power(&mut self, amount: Term) -> Number {
        let [narrowest, widest] = self.query.widths.bounds(self.terms.width(amount));
        match self.terms.as_const(amount).filter(|word| *word <= low_mask(narrowest)) {
            Some(word) => Number::power_of_two(word.min(widest.into()).as_u32()),
            None => {
                let exponent = self.unsigned(amount);
                self.theory.power(&exponent)
            }
        }
    }

    fn signed_division(&mut self, prim: Prim, dividend: Term, divisor: Term) -> Number {
        let [a, b] = [dividend, divisor].map(|it| self.signed(it));
        let (is_negative, is_natural) = (format!("(< {a} 0)"), format!("(<= 0 {b})"));
        let [zero, one] = [0, 1].map(Number::constant);
        let size = self.theory.usually(&is_natural, b.clone(), &b.clone().times(-1));
        let [floor, rest] = self.theory.reduce(&a, &size);
        let rounds_up = format!("(and {is_negative} (< 0 {rest}))");
        if prim == Prim::SRem {
            return rest - &Number::select(&rounds_up, &size, &zero);
        }
        let quotient = floor + &Number::select(&rounds_up, &one, &zero);
        let by_zero = Number::select(&is_negative, &one, &one.clone().times(-1));
        let otherwise = Number::select(&is_natural, &by_zero, &quotient.clone().times(-1));
        self.theory.usually(&format!("(< 0 {b})"), quotient, &otherwise)
    }

    /// The bitwise and: exact for a constant or a mask of the low bits, and otherwise only bounded.
    fn common_bits(&mut self, first: Term, last: Term) -> Number {
        let (width, [a, b]) = (self.terms.width(first), [first, last].map(|it| self.unsigned(it)));
        let narrowest = self.query.widths.bounds(width)[0];
        let mut low_part = |of: &Number, power: &Number| self.theory.divide(of, power)[1].clone();
        if let Some(mask) = self.terms.as_const(last).filter(|word| *word <= low_mask(narrowest))
            && runs_of_ones(mask).count() <= 2
        {
            return runs_of_ones(mask).fold(Number::constant(0), |sum, (start, end)| {
                let sum = sum + &low_part(&a, &Number::power_of_two(end));
                if start == 0 { sum } else { sum - &low_part(&a, &Number::power_of_two(start)) }
            });
        }
        for (value, mask) in [(&a, &b), (&b, &a)] {
            if let Some(power) = self.theory.as_power(&mask.clone().plus(1)) {
                let [_, remainder] = self.theory.divide(value, &power);
                return remainder;
            }
        }
        let common = self.theory.call("common_bits", &[&a, &b]);
        let least = a.clone() + &b - &self.modulus(width).plus(-1);
        self.theory.assert(&format!("(and (<= 0 {common} {a}) (<= {least} {common} {b}))"));
        // The test for a power of two.
        for (value, less) in [(&a, last), (&b, first)] {
            let less = self.congruent[&less].clone();
            if (value.clone() - &less).form.as_constant() == Some(1.into()) {
                let length = self.theory.length(value, &self.size(width));
                let above = self.theory.power(&length);
                self.theory.assert(&format!(
                    "(=> (= {value} (+ {less} 1)) (= (= {common} 0) (or (= {value} 0) (= (* 2 {value}) {above}))))"
                ));
            }
        }
        for (shifted, other) in [(first, &b), (last, &a)] {
            if self.terms.prim(shifted) == Some(Prim::Shl) {
                let power = self.power(self.terms.args(shifted)[1]);
                self.theory.assert(&format!("(=> (< {other} {power}) (= {common} 0))"));
            }
        }
        common
    }
}
