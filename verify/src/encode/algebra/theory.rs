//! Quotients and powers of two in unbounded integers, and all that Z3 has been told so far.

use super::number::Number;
use super::{Judge, multiples};
use crate::encode::{IN_INTEGERS, Script};
use std::collections::BTreeSet;
use std::fmt::Write;

/// How far apart two exponents may be for one power to be written as a multiple of the other.
const MAX_SHIFT: u32 = 256;

/// How many of the latest divisors, equations and powers are tried in combination.
const MAX_RELATED: usize = 8;

pub(super) struct Theory<'a> {
    /// The start of every script, which declares the open widths.
    widths: String,
    text: String,
    lines: BTreeSet<String>,
    judge: Judge<'a>,
    divisors: Vec<Number>,
    /// The difference of the sides of each equality that may hold, with its name.
    equations: Vec<(String, Number)>,
    /// Exponents that are never negative, each with 2 to that power.
    powers: Vec<[Number; 2]>,
}

impl<'a> Theory<'a> {
    pub fn new(declarations: &str, judge: Judge<'a>) -> Theory<'a> {
        let widths = format!("(set-logic QF_UFNIA)\n{declarations}");
        let (divisors, equations) = (Vec::new(), Vec::new());
        Theory {
            text: widths.clone(),
            widths,
            lines: BTreeSet::new(),
            judge,
            divisors,
            equations,
            powers: Vec::new(),
        }
    }

    /// The question whether all that was told, and `condition`, can be true.
    pub fn script(&self, condition: &str) -> Script {
        question(&self.text, condition)
    }

    /// Whether Z3 proves `condition` from what it has been told.
    pub fn always(&mut self, condition: &str) -> bool {
        let denial = self.script(&format!("(not {condition})"));
        let is_proved = (self.judge)(&denial);
        if is_proved {
            self.assert(condition);
        }
        is_proved
    }

    /// The same of a condition on widths alone, which many goals share.
    pub fn follows_from_widths(&mut self, condition: &str) -> bool {
        (self.judge)(&question(&self.widths, &format!("(not {condition})")))
    }

    pub fn write(&mut self, line: String) {
        if !self.lines.contains(&line) {
            let _ = writeln!(self.text, "{line}");
            self.lines.insert(line);
        }
    }

    pub fn assert(&mut self, fact: &str) {
        self.write(format!("(assert {fact})"));
    }

    /// The same number under a short name.
    pub fn named(&mut self, number: Number) -> Number {
        if !number.text.starts_with('(') {
            return number;
        }
        let text = format!("n{}", self.lines.len());
        self.write(format!("(define-fun {text} () Int {number})"));
        Number { text, ..number }
    }

    /// An unknown function of `args`.
    pub fn call(&mut self, name: &str, args: &[&Number]) -> Number {
        self.write(format!("(declare-fun {name} ({}) Int)", "Int ".repeat(args.len())));
        let args = Vec::from_iter(args.iter().map(ToString::to_string));
        Number::atom(format!("({name} {})", args.join(" ")))
    }

    /// A choice that is mostly `usual`, and is no choice at all if Z3 proves that.
    pub fn usually(&mut self, condition: &str, usual: Number, otherwise: &Number) -> Number {
        if self.always(condition) { usual } else { Number::select(condition, &usual, otherwise) }
    }

    /// Gives the condition `name` a value.
    pub fn assume(&mut self, name: &str, value: bool) {
        self.assert(&format!("(= {name} {value})"));
        self.equations.retain(|(other, _)| value || other != name);
    }

    /// The definition of the condition `name`.
    pub fn equals(&mut self, name: String, a: &Number, b: &Number) -> String {
        let difference = a.clone() - b;
        let equations =
            Vec::from_iter(self.equations.iter().rev().take(MAX_RELATED).map(|(_, it)| it.clone()));
        let facts = self
            .divisors
            .iter()
            .rev()
            .take(MAX_RELATED)
            .flat_map(|it| multiples::facts(&difference, it, &equations));
        Vec::from_iter(facts).iter().for_each(|fact| self.assert(fact));
        self.equations.push((name, difference));
        format!("(= {a} {b})")
    }

    /// The quotient, rounded down, and the remainder. Unless `b` is positive, the quotient is any number.
    pub fn divide(&mut self, a: &Number, b: &Number) -> [Number; 2] {
        let quotient = self.call("quotient", &[a, b]);
        let remainder = a.clone() - &(quotient.clone() * b);
        let is_small = remainder.is_in(&Number::constant(0), b);
        self.assert(&format!(
            "(=> (< 0 {b}) (and {is_small} (=> (<= 0 {a}) (<= 0 {quotient} {a}))))"
        ));
        self.note_divisor(b);
        [quotient, remainder]
    }

    /// The same, with no product if Z3 proves that the quotient is -1, 0 or 1.
    pub fn reduce(&mut self, a: &Number, b: &Number) -> [Number; 2] {
        if !self.always(&a.is_in(&b.clone().times(-1), &b.clone().times(2))) {
            return self.divide(a, b);
        }
        self.note_divisor(b);
        let times_quotient = |unit: &Number| {
            let natural = Number::select(&format!("(< {a} {b})"), &Number::constant(0), unit);
            Number::select(&format!("(< {a} 0)"), &unit.clone().times(-1), &natural)
        };
        [times_quotient(&Number::constant(1)), a.clone() - &times_quotient(b)]
            .map(|it| self.named(it))
    }

    fn note_divisor(&mut self, divisor: &Number) {
        if self.divisors.iter().all(|known| known.form != divisor.form) {
            self.divisors.push(divisor.clone());
        }
    }

    /// How many bits `value` has up to its highest one. It is an unsigned value of `size` bits.
    pub fn length(&mut self, value: &Number, size: &Number) -> Number {
        let is_positive = format!("(< 0 {value})");
        // Either form has an exponent that is never negative, and no choice in it.
        let has_one = self.always(&is_positive);
        let exponent = self.call(if has_one { "highest_bit" } else { "length" }, &[value]);
        let length = exponent.clone().plus(has_one.into());
        self.assert(&format!(
            "(and (<= 0 {exponent}) (<= {length} {size}) (= {is_positive} (< 0 {length})))"
        ));
        let above = self.power(&exponent).times(1 + i32::from(has_one));
        self.assert(&format!(
            "(and (< {value} {above}) (=> {is_positive} (<= {above} (* 2 {value}))))"
        ));
        length
    }

    /// Lets the powers of two be compared with this one.
    pub fn constant_power(&mut self, exponent: u32) -> Number {
        let (exponent, power) = (Number::constant(exponent), Number::power_of_two(exponent));
        if self.powers.iter().all(|[known, _]| known.text != exponent.text) {
            self.add_power(exponent, &power);
        }
        power
    }

    /// 2 to the power of `exponent`, which is never negative. It is a product of known powers where it can be.
    pub fn power(&mut self, exponent: &Number) -> Number {
        if let Some([_, power]) = self.powers.iter().find(|[known, _]| known.text == exponent.text)
        {
            return power.clone();
        }
        let sums = self.sums_of_powers();
        let product = sums.iter().find_map(|[sum, product]| {
            let shift = shift_between(sum, exponent)?;
            let is_that = format!("(= {exponent} (+ {sum} {shift}))");
            self.always(&is_that).then(|| Number::power_of_two(shift) * product)
        });
        if let Some(product) = product {
            return product;
        }
        let power = Number::atom(format!("p{}", self.powers.len()));
        self.write(format!("(declare-const {power} Int)"));
        self.assert(&format!("(and (< {exponent} {power}) (=> (= {exponent} 0) (= {power} 1)))"));
        // A known power may be a multiple of this one.
        let with_this = sums.into_iter().chain([[exponent.clone(), power.clone()]]);
        for [sum, product] in with_this.map(|[sum, product]| [sum + exponent, product * &power]) {
            for [known, whole] in self.powers.clone() {
                for (low, high) in
                    [([&sum, &product], [&known, &whole]), ([&known, &whole], [&sum, &product])]
                {
                    if let Some(shift) = shift_between(low[0], high[0]) {
                        let scaled = Number::power_of_two(shift) * low[1];
                        self.assert(&format!(
                            "(=> (= {} (+ {} {shift})) (= {} {scaled}))",
                            high[0], low[0], high[1]
                        ));
                    }
                }
            }
        }
        self.add_power(exponent.clone(), &power);
        power
    }

    /// Each sum of up to two known exponents that are not constants, with its power.
    fn sums_of_powers(&self) -> Vec<[Number; 2]> {
        let varying =
            Vec::from_iter(self.powers.iter().filter(|it| it[0].form.as_constant().is_none()));
        let varying = &varying[varying.len().saturating_sub(MAX_RELATED)..];
        let mut sums = vec![[Number::constant(0), Number::constant(1)]];
        sums.extend(varying.iter().copied().cloned());
        for (at, [a, p]) in varying.iter().enumerate() {
            sums.extend(varying[at..].iter().map(|[b, q]| [a.clone() + b, p.clone() * q]));
        }
        sums
    }

    fn add_power(&mut self, n: Number, p: &Number) {
        for [m, q] in self.powers.clone() {
            if n.form.as_constant().and(m.form.as_constant()).is_none() {
                self.assert(&format!(
                    "(and (=> (= {n} {m}) (= {p} {q})) (=> (< {n} {m}) (<= (* 2 {p}) {q})) \
                     (=> (< {m} {n}) (<= (* 2 {q}) {p})))"
                ));
            }
        }
        self.powers.push([n, p.clone()]);
    }

    /// The known power of two that is likely to be `number`, if Z3 proves that it is.
    pub fn as_power(&mut self, number: &Number) -> Option<Number> {
        let power = self.sums_of_powers().into_iter().find_map(|[_, product]| {
            let [scale, rest] = number.form.divided(&product.form)?;
            let scale = scale.as_constant().filter(|it| *it > 0 && rest.term_count() == 0)?;
            (scale.count_ones() == 1)
                .then(|| Number::power_of_two(scale.trailing_zeros()) * &product)
        })?;
        self.always(&format!("(= {number} {power})")).then_some(power)
    }
}

fn question(facts: &str, condition: &str) -> Script {
    Script { text: format!("{facts}(assert {condition})\n(check-sat)\n"), tactic: IN_INTEGERS }
}

/// The small constant that is likely to be `high - low`.
fn shift_between(low: &Number, high: &Number) -> Option<u32> {
    let shift = high.form.plus(-1, &low.form)?.as_constant()?;
    u32::try_from(shift).ok().filter(|shift| *shift <= MAX_SHIFT)
}
