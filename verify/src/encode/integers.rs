//! An encoding in unbounded integers, whose cost does not grow with the width. A term is its unsigned value.
//!
//! An open width is any positive `h`, for 2 to the power of one less. What has no short form in integers, such
//! as a bitwise op, is an unknown function.

use super::expand::expand;
use super::{Hidden, IN_INTEGERS, Script, function_name, runs_of_ones, symbol};
use crate::Query;
use plumb_ir::{FloatPrim, OpenWidth, Prim, Term, TermKind, Terms, Word, is_open, low_mask};
use plumb_semantics::Widths;
use std::collections::BTreeSet;
use std::fmt::Write;

impl Script {
    pub fn integers(query: &Query) -> Script {
        let arena = query.arena();
        let is_float = |prim| matches!(prim, Prim::Float(..)) && !Hidden::Conversions.hides(prim);
        let goal = expand(arena.get(query.goal), is_float).term;
        let query =
            &Query { widths: query.widths.clone(), ..Query::within(arena.into_terms(), goal) };
        let is_signed = |prim| matches!(prim, Prim::SDiv | Prim::SRem | Prim::SMulOverflows);
        let mut encoder = Encoder {
            terms: &query.terms,
            widths: &query.widths,
            declarations: BTreeSet::new(),
            body: String::new(),
            prefers_signed: query.prims().any(is_signed),
        };
        query.order.iter().for_each(|term| encoder.define(*term));
        for ((a, b), gaps) in query.widths.gaps() {
            let [a, b] = [a, b].map(OpenWidth::of_var);
            let [least, most] = [gaps[0].start(), gaps[gaps.len() - 1].end()];
            for (narrow, wide, gap) in
                [(a, b, *least), (b, a, -most)].into_iter().filter(|it| it.2 >= 0)
            {
                let [narrow, wide] = [narrow, wide].map(|width| encoder.declare(width));
                let _ = writeln!(
                    encoder.body,
                    "(assert (<= (* {} {narrow}) {wide}))",
                    power(gap.unsigned_abs())
                );
            }
        }
        let goal = symbol(&query.terms, query.goal);
        let (declarations, body) = (String::from_iter(encoder.declarations), encoder.body);
        let text =
            format!("(set-logic QF_UFNIA)\n{declarations}{body}(assert {goal})\n(check-sat)\n");
        Script { text, tactic: IN_INTEGERS }
    }
}

struct Encoder<'a> {
    terms: &'a Terms,
    widths: &'a Widths,
    declarations: BTreeSet<String>,
    body: String,
    /// Whether a product is taken of signed values, so that it shares a monomial with its neighbours.
    prefers_signed: bool,
}

fn power(exponent: u32) -> String {
    match Word::ONE.checked_shl(exponent) {
        Some(power) => power.to_string(),
        None => format!("(* 2 {})", power(exponent - 1)),
    }
}

/// Half of the modulus of a real or an open width.
fn half(width: u32) -> String {
    if is_open(width) { format!("h{width}") } else { power(width - 1) }
}

fn modulus(width: u32) -> String {
    if is_open(width) { format!("(* 2 h{width})") } else { power(width) }
}

/// The unsigned value of a number that is less than a modulus away from it, and not above it.
fn lifted(number: &str, width: u32) -> String {
    format!("(let ((x {number})) (ite (< x 0) (+ x {}) x))", modulus(width))
}

impl Encoder<'_> {
    fn unsigned(&self, term: Term) -> String {
        let name = symbol(self.terms, term);
        if self.terms.width(term) == 1 { format!("(ite {name} 1 0)") } else { name }
    }

    fn signed(&self, term: Term) -> String {
        let (value, width) = (self.unsigned(term), self.terms.width(term));
        format!("(ite (< {value} {}) {value} (- {value} {}))", half(width), modulus(width))
    }

    /// The low `width` bits of any number.
    fn wrapped(&mut self, number: &str, width: u32) -> String {
        let (modulus, lifted) = (modulus(width), lifted("y", width));
        if !is_open(width) {
            return format!("(mod {number} {modulus})");
        }
        self.declarations.insert("(declare-fun wrap (Int Int) Int)\n".into());
        format!(
            "(let ((y {number})) (ite (and (<= (- {modulus}) y) (< y {modulus})) {lifted} (wrap y {modulus})))"
        )
    }

    /// [`half`], which for an open width is a variable.
    fn declare(&mut self, width: u32) -> String {
        let ([least, most], h) = (self.widths.bounds(width).map(half), half(width));
        if is_open(width) {
            let bounded = format!(
                "(declare-const {h} Int)\n(assert (and (<= {least} {h}) (<= {h} {most})))\n"
            );
            self.declarations.insert(bounded);
        }
        h
    }

    fn define(&mut self, term: Term) {
        let (name, width) = (symbol(self.terms, term), self.terms.width(term));
        self.declare(width);
        let value = match self.terms.kind(term) {
            TermKind::Var(_) => None,
            TermKind::Const(word) if width == 1 => Some((*word != 0).to_string()),
            TermKind::Const(word) if !is_open(width) => Some(word.to_string()),
            TermKind::Const(word) if word.as_i256() < 0 => {
                Some(self.wrapped(&format!("(- {})", word.wrapping_neg()), width))
            }
            TermKind::Const(word) => Some(self.wrapped(&word.to_string(), width)),
            TermKind::Apply(prim, args) => {
                Some(self.value(*prim, args, width).unwrap_or_else(|| self.unknown(term)))
            }
        };
        let sort = if width == 1 { "Bool" } else { "Int" };
        let _ = match value {
            Some(value) => writeln!(self.body, "(define-fun {name} () {sort} {value})"),
            None => writeln!(self.body, "(declare-const {name} {sort})"),
        };
        if width > 1 {
            let _ =
                writeln!(self.body, "(assert (and (<= 0 {name}) (< {name} {})))", modulus(width));
        }
    }

    fn unknown(&mut self, term: Term) -> String {
        let (name, args) = (function_name(self.terms, term), self.terms.args(term));
        let sort = if self.terms.width(term) == 1 { "Bool" } else { "Int" };
        self.declarations
            .insert(format!("(declare-fun {name} ({}) {sort})\n", "Int ".repeat(args.len())));
        format!("({name} {})", Vec::from_iter(args.iter().map(|arg| self.unsigned(*arg))).join(" "))
    }

    fn value(&mut self, prim: Prim, args: &[Term], width: u32) -> Option<String> {
        let (first, last) = (args[0], args[args.len() - 1]);
        let (a, b) = (self.unsigned(first), self.unsigned(last));
        let (x, y) = (self.signed(first), self.signed(last));
        let (from, whole) = (self.terms.width(first), modulus(width));
        let names = Vec::from_iter(args.iter().map(|arg| symbol(self.terms, *arg))).join(" ");
        // A constant of an open width is its word only if that fits every width.
        let constant =
            self.terms.as_const(last).filter(|word| *word <= low_mask(self.widths.bounds(from)[0]));
        let places =
            constant.map(|places| power(places.min(self.widths.bounds(from)[1].into()).as_u32()));
        let number = match prim {
            Prim::Eq => return Some(format!("(= {names})")),
            Prim::Ite => return Some(format!("(ite {names})")),
            Prim::Not if width == 1 => return Some(format!("(not {names})")),
            Prim::And if width == 1 => return Some(format!("(and {names})")),
            Prim::Or if width == 1 => return Some(format!("(or {names})")),
            Prim::Xor if width == 1 => return Some(format!("(xor {names})")),
            Prim::Ult => return Some(format!("(< {a} {b})")),
            Prim::Slt => return Some(format!("(< {x} {y})")),
            Prim::UMulOverflows => return Some(format!("(>= (* {a} {b}) {})", modulus(from))),
            Prim::SMulOverflows => {
                return Some(format!(
                    "(or (< (* {x} {y}) (- {0})) (>= (* {x} {y}) {0}))",
                    half(from)
                ));
            }
            Prim::Not => format!("(- {whole} 1 {a})"),
            Prim::And => masked(&a, constant?),
            Prim::Or => format!("(- (+ {a} {b}) {})", masked(&a, constant?)),
            Prim::Xor => format!("(- (+ {a} {b}) (* 2 {}))", masked(&a, constant?)),
            Prim::Add => lifted(&format!("(- (+ {a} {b}) {whole})"), width),
            Prim::Sub => lifted(&format!("(- {a} {b})"), width),
            Prim::Mul if self.prefers_signed => self.wrapped(&format!("(* {x} {y})"), width),
            Prim::Mul => self.wrapped(&format!("(* {a} {b})"), width),
            Prim::UDiv => format!("(ite (= {b} 0) (- {whole} 1) {})", self.divide(&a, &b)[0]),
            Prim::URem => format!("(ite (= {b} 0) {a} {})", self.divide(&a, &b)[1]),
            Prim::SDiv => {
                let by_zero = format!("(ite (< {x} 0) 1 (- 1))");
                lifted(&format!("(ite (= {b} 0) {by_zero} {})", self.divide(&x, &y)[0]), width)
            }
            Prim::SRem => lifted(&format!("(ite (= {b} 0) {x} {})", self.divide(&x, &y)[1]), width),
            Prim::Shl => self.wrapped(&format!("(* {a} {})", places?), width),
            Prim::LShr => format!("(div {a} {})", places?),
            Prim::AShr => lifted(&format!("(div {x} {})", places?), width),
            Prim::ZExt(_) if !is_open(from) && !is_open(width) => a,
            Prim::ZExt(_) | Prim::Trunc(_) => self.wrapped(&a, width),
            Prim::SExt(_) => lifted(&x, width),
            Prim::Float(from @ (FloatPrim::FromSigned | FloatPrim::FromUnsigned), kind) => {
                self.declarations
                    .insert(format!("(declare-fun to_{} (Int Int) Int)\n", kind.name()));
                format!(
                    "(to_{} {} {b})",
                    kind.name(),
                    if from == FloatPrim::FromSigned { x } else { a }
                )
            }
            _ => return None,
        };
        Some(if width == 1 { format!("(= 1 {number})") } else { number })
    }

    /// The quotient, rounded toward zero, and the remainder. One function serves every width.
    fn divide(&mut self, a: &str, b: &str) -> [String; 2] {
        let [q, r] = ["quotient", "remainder"].map(|name| {
            self.declarations.insert(format!("(declare-fun {name} (Int Int) Int)\n"));
            format!("({name} {a} {b})")
        });
        let _ = writeln!(
            self.body,
            "(assert (let ((a {a}) (b {b}) (q {q}) (r {r})) (or (= b 0) (and (= a (+ (* q b) r)) \
             (< (abs r) (abs b)) (<= (abs q) (abs a)) (ite (< a 0) (<= r 0) (>= r 0))))))"
        );
        [q, r]
    }
}

/// The bits of `number` that are in `mask`, as a sum over its runs of ones.
fn masked(number: &str, mask: Word) -> String {
    let mut sum = String::from("(+ 0 0");
    for (start, end) in runs_of_ones(mask) {
        let _ = write!(sum, " (- (mod {number} {}) (mod {number} {}))", power(end), power(start));
    }
    sum + ")"
}
