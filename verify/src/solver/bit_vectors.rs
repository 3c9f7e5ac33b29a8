//! The exact encoding. One bit is a `Bool`, and a float is a bit-vector that each operation converts.

use super::{Script, symbol};
use plumb_ir::{FloatKind, FloatPrim, LibmFn, Prim, Term, TermKind, Terms, Word};
use std::collections::BTreeSet;
use std::fmt::Write;

/// In the order of [`plumb_ir::Rounding::ALL`].
const ROUNDINGS: [&str; 5] = ["RNE", "RTN", "RTP", "RTZ", "RNA"];

impl Script {
    /// Encodes a goal that has been expanded.
    pub fn bit_vectors(terms: &Terms, goal: Term) -> Script {
        let order = terms.reachable(&[goal]);
        let mut encoder =
            Encoder { terms, body: String::new(), functions: BTreeSet::new(), has_floats: false };
        order.iter().for_each(|term| encoder.define(*term));
        let logic = match (encoder.has_floats, encoder.functions.is_empty()) {
            (false, true) => "QF_BV",
            (false, false) => "QF_UFBV",
            (true, true) => "QF_BVFP",
            (true, false) => "ALL",
        };
        let goal = encoder.name(goal);
        let functions: String = encoder.functions.into_iter().collect();
        let body = encoder.body;
        let text = format!("(set-logic {logic})\n{functions}{body}(assert {goal})\n(check-sat)\n");
        Script::new(terms, &order, text)
    }
}

struct Encoder<'a> {
    terms: &'a Terms,
    body: String,
    functions: BTreeSet<String>,
    has_floats: bool,
}

fn sort(width: u32) -> String {
    if width == 1 { "Bool".into() } else { format!("(_ BitVec {width})") }
}

fn literal(word: Word, width: u32) -> String {
    format!("(_ bv{word} {width})")
}

impl Encoder<'_> {
    fn name(&self, term: Term) -> String {
        match (self.terms.as_const(term), self.terms.width(term)) {
            (Some(word), 1) => (word != 0).to_string(),
            (Some(word), width) => literal(word, width),
            (None, _) => symbol(self.terms, term),
        }
    }

    /// `term` as a bit-vector, even if it has one bit.
    fn vector(&self, term: Term) -> String {
        let name = self.name(term);
        if self.terms.width(term) == 1 { format!("(ite {name} #b1 #b0)") } else { name }
    }

    fn define(&mut self, term: Term) {
        let (name, sort) = (symbol(self.terms, term), sort(self.terms.width(term)));
        let line = match self.terms.kind(term) {
            TermKind::Const(_) => return,
            TermKind::Var(_) => format!("(declare-const {name} {sort})"),
            TermKind::Apply(Prim::Float(FloatPrim::Libm(function), kind), args) => {
                let call = self.call(*function, *kind, args);
                format!("(define-fun {name} () {sort} {})", canonical(&call, *kind))
            }
            TermKind::Apply(Prim::Float(prim, kind), args) => {
                // SMT-LIB has no way from a float to its bits, so they are a constant that converts to it.
                self.has_floats = true;
                let (float, value) = (to_float(&name, *kind), self.arithmetic(*prim, *kind, args));
                let bits = canonical(&name, *kind);
                format!(
                    "(declare-const {name} {sort})\n(assert (and (= {float} {value}) (= {name} {bits})))"
                )
            }
            TermKind::Apply(prim, args) => {
                let value = self.integer(*prim, args, self.terms.width(term));
                format!("(define-fun {name} () {sort} {value})")
            }
        };
        let _ = writeln!(self.body, "{line}");
    }

    fn integer(&self, prim: Prim, args: &[Term], width: u32) -> String {
        let list = |spell: fn(&Self, Term) -> String| {
            args.iter().map(|arg| spell(self, *arg)).collect::<Vec<_>>().join(" ")
        };
        let from = self.terms.width(args[0]);
        let operator = match prim {
            Prim::Eq => return format!("(= {})", list(Self::name)),
            Prim::Ite => return format!("(ite {})", list(Self::name)),
            Prim::Not if width == 1 => return format!("(not {})", list(Self::name)),
            Prim::And if width == 1 => return format!("(and {})", list(Self::name)),
            Prim::Or if width == 1 => return format!("(or {})", list(Self::name)),
            Prim::Xor if width == 1 => return format!("(xor {})", list(Self::name)),
            Prim::Ult => return format!("(bvult {})", list(Self::vector)),
            Prim::Slt => return format!("(bvslt {})", list(Self::vector)),
            Prim::UMulOverflows | Prim::SMulOverflows => {
                let kind = if prim == Prim::UMulOverflows { "zero" } else { "sign" };
                let extend = |text: String| format!("((_ {kind}_extend {from}) {text})");
                let [a, b] = [args[0], args[1]].map(|arg| extend(self.vector(arg)));
                let kept = extend(format!("((_ extract {} 0) full)", from - 1));
                return format!("(let ((full (bvmul {a} {b}))) (distinct full {kept}))");
            }
            Prim::Not => "bvnot",
            Prim::And => "bvand",
            Prim::Or => "bvor",
            Prim::Xor => "bvxor",
            Prim::Add => "bvadd",
            Prim::Sub => "bvsub",
            Prim::Mul => "bvmul",
            Prim::UDiv => "bvudiv",
            Prim::SDiv => "bvsdiv",
            Prim::URem => "bvurem",
            Prim::SRem => "bvsrem",
            Prim::Shl => "bvshl",
            Prim::LShr => "bvlshr",
            Prim::AShr => "bvashr",
            Prim::ZExt(_) => &format!("(_ zero_extend {})", width - from),
            Prim::SExt(_) => &format!("(_ sign_extend {})", width - from),
            Prim::Trunc(_) => &format!("(_ extract {} 0)", width - 1),
            Prim::Pow
            | Prim::Clz
            | Prim::Ctz
            | Prim::Popcount
            | Prim::ReverseBits
            | Prim::Float(..) => {
                unreachable!("{prim:?} is expanded before it is encoded")
            }
        };
        let value = format!("({operator} {})", list(Self::vector));
        if width == 1 { format!("(= #b1 {value})") } else { value }
    }

    fn arithmetic(&self, prim: FloatPrim, kind: FloatKind, args: &[Term]) -> String {
        let operator = match prim {
            FloatPrim::Add => "add",
            FloatPrim::Sub => "sub",
            FloatPrim::Mul => "mul",
            FloatPrim::Div => "div",
            FloatPrim::Fma => "fma",
            FloatPrim::Sqrt => "sqrt",
            _ => unreachable!("{prim:?} is expanded before it is encoded"),
        };
        let (floats, rounding) = args.split_at(args.len() - usize::from(prim.rounds()));
        let rounding = rounding.first().map_or(ROUNDINGS[0].into(), |term| self.rounding(*term));
        let floats: Vec<_> = floats.iter().map(|arg| to_float(&self.name(*arg), kind)).collect();
        format!("(fp.{operator} {rounding} {})", floats.join(" "))
    }

    fn rounding(&self, term: Term) -> String {
        if let Some(word) = self.terms.as_const(term) {
            return ROUNDINGS[plumb_ir::Rounding::from_word(word) as usize].into();
        }
        let name = self.name(term);
        (0..4).fold(ROUNDINGS[4].into(), |rest, mode| {
            format!("(ite (= {name} #b{mode:03b}) {} {rest})", ROUNDINGS[mode])
        })
    }

    /// An uninterpreted function, which sees every NaN as the same.
    fn call(&mut self, function: LibmFn, kind: FloatKind, args: &[Term]) -> String {
        let name = format!("{}_{}", function.name(), kind.name());
        let sorts: Vec<_> = args.iter().map(|arg| sort(self.terms.width(*arg))).collect();
        let (sorts, result) = (sorts.join(" "), sort(kind.bits()));
        self.functions.insert(format!("(declare-fun {name} ({sorts}) {result})\n"));
        let operands = args.iter().enumerate().map(|(at, arg)| match (function, at) {
            (LibmFn::Powi, 1) => self.name(*arg),
            _ => canonical(&self.name(*arg), kind),
        });
        format!("({name} {})", operands.collect::<Vec<_>>().join(" "))
    }
}

fn to_float(bits: &str, kind: FloatKind) -> String {
    format!("((_ to_fp {} {}) {bits})", kind.bits() - kind.precision(), kind.precision())
}

/// `bits`, with every NaN made the canonical one.
fn canonical(bits: &str, kind: FloatKind) -> String {
    let (top, infinity) = (kind.bits() - 2, kind.infinity().unwrap_or(kind.nan() - 1));
    let (infinity, nan) = (literal(infinity, top + 1), literal(kind.nan(), kind.bits()));
    format!("(let ((x {bits})) (ite (bvugt ((_ extract {top} 0) x) {infinity}) {nan} x))")
}
