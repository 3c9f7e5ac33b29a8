//! The encoding over the reals. Each number is a fraction of polynomials.
//!
//! Under `reassoc` nothing rounds. Without it, a rounded number is a new unknown, which two roundings share only if
//! they do the same to the same operands, order and signs aside, and Z3 also proves that they round the same number or
//! its negation. Then `contract` reads an fma as a product and a sum, and `arcp` reads a quotient as a product with a
//! reciprocal.

use super::{Cone, Denial, Formula, Granted, Node, Residue, Source};
use crate::encode::Script;
use plumb_ir::FloatPrim;
use rustc_hash::FxHashMap;
use std::fmt::Write;
use std::rc::Rc;

const ONE: &str = "1.0";

/// The digits after the point that the smallest `f64` has.
const MAX_DECIMALS: usize = 1074;

#[derive(Clone)]
struct Number {
    numerator: String,
    /// It is not zero, if no divisor so far is.
    denominator: String,
    residue: Residue,
    /// Its dividend and divisor, if an op gave it as a quotient.
    quotient_of: Option<Rc<[Number; 2]>>,
}

impl Number {
    fn whole(numerator: String, residue: Residue) -> Number {
        Number { numerator, denominator: ONE.into(), residue, quotient_of: None }
    }

    fn literal(value: f64) -> Result<Number, Denial> {
        let residue = Residue::of(value).ok_or(Denial::NotFinite)?;
        let digits = format!("{:.MAX_DECIMALS$}", value.abs());
        let digits = digits.trim_end_matches('0');
        let size = if digits.ends_with('.') { format!("{digits}0") } else { digits.into() };
        Ok(Number::whole(if value < 0.0 { format!("(- {size})") } else { size }, residue))
    }

    fn is_one(&self) -> bool {
        self.numerator == ONE && self.denominator == ONE
    }
}

/// A primitive and what it is applied to, but for the order and signs of those.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step(FloatPrim, [Residue; 2]);

impl Step {
    fn new(prim: FloatPrim, operands: [&Number; 2]) -> Step {
        let mut sizes = operands.map(|it| it.residue.min(-it.residue));
        sizes.sort_unstable();
        Step(prim, sizes)
    }
}

/// What one side divides by, and how many of its ops need a licence of their own.
#[derive(Default)]
struct Tally {
    divisors: Vec<Number>,
    reciprocals: usize,
    fmas: usize,
}

pub(super) struct Reading {
    granted: Granted,
    text: String,
    names: usize,
    inputs: FxHashMap<usize, Number>,
    /// By the step that gave it and its residue, each number that was rounded, and the result.
    rounded: FxHashMap<(Step, Residue), [Number; 2]>,
    /// The proof fails if any of these can hold.
    faults: Vec<String>,
    tally: Tally,
}

impl Reading {
    /// A script that is `unsat` if the licences let the second side stand for the first.
    pub fn compare(nodes: &[Node], sides: [&Cone; 2], granted: Granted) -> Result<Script, Denial> {
        let read = |granted| Reading::new(granted).script(nodes, sides);
        read(granted).map_err(|denial| {
            let helps = |more| denial == Denial::Unequal && read(more).is_ok();
            match granted {
                _ if granted.reassoc => denial,
                _ if helps(Granted { contract: true, ..granted }) => Denial::Lacks("contract"),
                _ if helps(Granted { arcp: true, ..granted }) => Denial::Lacks("arcp"),
                _ if helps(Granted { reassoc: true, arcp: true, contract: true }) => {
                    Denial::Lacks("reassoc")
                }
                _ => denial,
            }
        })
    }

    fn new(granted: Granted) -> Reading {
        let (names, inputs, rounded, faults, tally) = Default::default();
        let text = "(set-logic QF_NRA)\n".into();
        Reading { granted, text, names, inputs, rounded, faults, tally }
    }

    fn script(mut self, nodes: &[Node], [old, new]: [&Cone; 2]) -> Result<Script, Denial> {
        let (old, before) = self.side(nodes, old)?;
        let (new, after) = self.side(nodes, new)?;
        if old.residue != new.residue {
            return Err(Denial::Unequal);
        }
        self.must_equal(&old, &new);
        if !self.granted.contract && after.fmas > before.fmas {
            return Err(Denial::Lacks("contract"));
        }
        if !self.granted.arcp && after.reciprocals > 0 && before.reciprocals == 0 {
            return Err(Denial::Lacks("arcp"));
        }
        for divisor in &before.divisors {
            let _ = writeln!(self.text, "(assert (not (= {} 0.0)))", divisor.numerator);
        }
        for divisor in &after.divisors {
            let is_like = |it: &Number| [it.residue, -it.residue].contains(&divisor.residue);
            if !self.granted.arcp && !before.divisors.iter().any(is_like) {
                return Err(Denial::Lacks("arcp"));
            }
            self.faults.push(format!("(= {} 0.0)", divisor.numerator));
        }
        let _ = writeln!(self.text, "(assert (or false {}))\n(check-sat)", self.faults.join(" "));
        Ok(Script { text: self.text, tactic: "simplify nlsat" })
    }

    fn side(&mut self, nodes: &[Node], cone: &Cone) -> Result<(Number, Tally), Denial> {
        let mut numbers = FxHashMap::<usize, Number>::default();
        for &at in &cone.order {
            let number = match &nodes[at].source {
                Source::Computed { formula, operands, .. } if !cone.leaves.contains(&at) => {
                    let operands: Vec<_> = operands.iter().map(|it| &numbers[it]).collect();
                    self.evaluate(formula, &operands)?
                }
                _ => self.input(&nodes[at]),
            };
            numbers.insert(at, number);
        }
        let root = cone.order.last().and_then(|root| numbers.remove(root));
        Ok((root.expect("a cone ends with its root"), std::mem::take(&mut self.tally)))
    }

    fn input(&mut self, node: &Node) -> Number {
        if !self.inputs.contains_key(&node.identity) {
            let unknown = self.unknown();
            if let Source::Opaque { is_nonzero: true } = node.source {
                let _ = writeln!(self.text, "(assert (not (= {} 0.0)))", unknown.numerator);
            }
            self.inputs.insert(node.identity, unknown);
        }
        self.inputs[&node.identity].clone()
    }

    fn evaluate(&mut self, formula: &Formula, operands: &[&Number]) -> Result<Number, Denial> {
        let (prim, args) = match formula {
            Formula::Operand(at) => return Ok(operands[*at].clone()),
            Formula::Literal(value) => return Number::literal(*value),
            Formula::Negation(value) => {
                return self.evaluate(value, operands).map(|it| self.negation(&it));
            }
            Formula::Rounded(prim, args) => (prim, args),
        };
        let args = args.iter().map(|arg| self.evaluate(arg, operands));
        let args = args.collect::<Result<Vec<_>, _>>()?;
        let (a, b) = (&args[0], &args[1]);
        let (a, b) = match prim {
            FloatPrim::Add => (a.clone(), b.clone()),
            FloatPrim::Sub => (a.clone(), self.negation(b)),
            FloatPrim::Mul => return Ok(self.rounded_product(a, b)),
            FloatPrim::Div => return self.rounded_quotient(a, b),
            FloatPrim::Fma => {
                self.tally.fmas += 1;
                let product = match self.granted.contract {
                    true => self.rounded_product(a, b),
                    false => self.product(a, b),
                };
                (product, args[2].clone())
            }
            _ => return Err(Denial::NotArithmetic),
        };
        let exact = self.sum(&a, &b);
        Ok(self.round(Step::new(FloatPrim::Add, [&a, &b]), exact))
    }

    fn rounded_product(&mut self, a: &Number, b: &Number) -> Number {
        let (step, exact) = (Step::new(FloatPrim::Mul, [a, b]), self.product(a, b));
        if a.is_one() || b.is_one() { exact } else { self.round(step, exact) }
    }

    fn rounded_quotient(&mut self, a: &Number, b: &Number) -> Result<Number, Denial> {
        self.tally.reciprocals += usize::from(a.is_one());
        let is_split = self.granted.arcp && !self.granted.reassoc;
        let quotient = if is_split {
            let reciprocal = self.rounded_reciprocal(b)?;
            self.rounded_product(a, &reciprocal)
        } else {
            let reciprocal = self.reciprocal(b)?;
            let exact = self.product(a, &reciprocal);
            self.round(Step::new(FloatPrim::Div, [a, b]), exact)
        };
        let parts = [a, b].map(|it| Number { quotient_of: None, ..it.clone() });
        Ok(Number { quotient_of: Some(Rc::new(parts)), ..quotient })
    }

    /// `arcp` also turns `a / (b / c)` into `a * (c / b)`.
    fn rounded_reciprocal(&mut self, number: &Number) -> Result<Number, Denial> {
        match number.quotient_of.as_deref() {
            Some([dividend, divisor]) => self.rounded_quotient(divisor, dividend),
            None => {
                let step = Step::new(FloatPrim::Div, [&Number::literal(1.0)?, number]);
                self.reciprocal(number).map(|exact| self.round(step, exact))
            }
        }
    }

    fn round(&mut self, step: Step, exact: Number) -> Number {
        if self.granted.reassoc {
            return exact;
        }
        if let Some([same, rounded]) = self.rounded.get(&(step, exact.residue)).cloned() {
            self.must_equal(&exact, &same);
            return rounded;
        }
        if let Some([opposite, rounded]) = self.rounded.get(&(step, -exact.residue)).cloned() {
            let same = self.negation(&opposite);
            self.must_equal(&exact, &same);
            return self.negation(&rounded);
        }
        let rounded = self.unknown();
        self.rounded.insert((step, exact.residue), [exact, rounded.clone()]);
        rounded
    }

    fn must_equal(&mut self, a: &Number, b: &Number) {
        let one = self.times(&a.numerator, &b.denominator);
        let other = self.times(&b.numerator, &a.denominator);
        self.faults.push(format!("(not (= {one} {other}))"));
    }

    fn unknown(&mut self) -> Number {
        self.names += 1;
        let _ = writeln!(self.text, "(declare-const r{} Real)", self.names);
        Number::whole(format!("r{}", self.names), Residue::unknown(self.names))
    }

    fn define(&mut self, polynomial: std::fmt::Arguments<'_>) -> String {
        self.names += 1;
        let _ = writeln!(self.text, "(define-fun t{} () Real {polynomial})", self.names);
        format!("t{}", self.names)
    }

    fn times(&mut self, a: &str, b: &str) -> String {
        match (a, b) {
            (ONE, other) | (other, ONE) => other.into(),
            _ => self.define(format_args!("(* {a} {b})")),
        }
    }

    fn negation(&mut self, a: &Number) -> Number {
        let numerator = self.define(format_args!("(- {})", a.numerator));
        Number { denominator: a.denominator.clone(), ..Number::whole(numerator, -a.residue) }
    }

    fn sum(&mut self, a: &Number, b: &Number) -> Number {
        let is_common = a.denominator == b.denominator;
        let [for_a, for_b] = if is_common { [ONE; 2] } else { [&*b.denominator, &*a.denominator] };
        let (one, other) = (self.times(&a.numerator, for_a), self.times(&b.numerator, for_b));
        let numerator = self.define(format_args!("(+ {one} {other})"));
        let denominator = self.times(&a.denominator, for_a);
        Number { denominator, ..Number::whole(numerator, a.residue + b.residue) }
    }

    fn product(&mut self, a: &Number, b: &Number) -> Number {
        let numerator = self.times(&a.numerator, &b.numerator);
        let denominator = self.times(&a.denominator, &b.denominator);
        Number { denominator, ..Number::whole(numerator, a.residue * b.residue) }
    }

    fn reciprocal(&mut self, a: &Number) -> Result<Number, Denial> {
        let residue = a.residue.inverse().ok_or(Denial::NotFinite)?;
        self.tally.divisors.push(a.clone());
        let flipped = Number::whole(a.denominator.clone(), residue);
        Ok(Number { denominator: a.numerator.clone(), ..flipped })
    }
}
