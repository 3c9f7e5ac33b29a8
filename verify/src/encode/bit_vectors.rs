//! The encoding in bit-vectors. One bit is a `Bool`, and a float is a bit-vector that each operation converts.

use super::{Hidden, Script, function_name, symbol};
use plumb_ir::{FloatKind, FloatPrim, LibmFn, Prim, Term, TermKind, Terms, Word};
use std::collections::BTreeMap;
use std::fmt::Write;

/// In the order of [`plumb_ir::Rounding::ALL`].
const ROUNDINGS: [&str; 5] = ["RNE", "RTN", "RTP", "RTZ", "RNA"];

/// Z3 turns unknown functions into bits only up to this many pairs of calls.
const MAX_PAIRS_OF_CALLS: usize = 900;

/// Encodes a goal that has been expanded.
pub(super) fn encode(terms: &Terms, goal: Term, hidden: Hidden, multiplies_out: bool) -> Script {
    let mut encoder = Encoder {
        terms,
        hidden,
        body: String::new(),
        functions: BTreeMap::new(),
        has_floats: false,
        multiplies_out,
    };
    terms.walk(&[goal], |_| false).into_iter().for_each(|term| encoder.define(term));
    let logic = match (encoder.has_floats, encoder.functions.is_empty()) {
        (false, true) => "QF_BV",
        (false, false) => "QF_UFBV",
        (true, true) => "QF_BVFP",
        (true, false) => "ALL",
    };
    let pairs_of_calls: usize =
        encoder.functions.values().map(|calls| calls * (calls - 1) / 2).sum();
    let tactic = match logic {
        _ if pairs_of_calls > MAX_PAIRS_OF_CALLS => "simplify propagate-values solve-eqs smt",
        // Only this one multiplies polynomials out, but it also loses much of the sharing that a SAT solver needs.
        "QF_BV" if multiplies_out => "qfbv",
        _ => {
            "simplify propagate-values solve-eqs fpa2bv simplify ackermannize_bv simplify bit-blast aig sat"
        }
    };
    let goal = encoder.name(goal);
    let (functions, body) = (String::from_iter(encoder.functions.into_keys()), encoder.body);
    let text = format!("(set-logic {logic})\n{functions}{body}(assert {goal})\n(check-sat)\n");
    Script { text, tactic }
}

struct Encoder<'a> {
    terms: &'a Terms,
    hidden: Hidden,
    body: String,
    /// Each declaration, and how often its function is called.
    functions: BTreeMap<String, usize>,
    has_floats: bool,
    multiplies_out: bool,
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
            TermKind::Apply(prim, _) if self.hidden.hides(*prim) => {
                format!("(define-fun {name} () {sort} {})", self.unknown(*prim, term))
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
            // As a product, it is multiplied out with the others.
            Prim::Shl
                if self.multiplies_out
                    && width > 1
                    && let Some(places) = self.terms.as_const(args[1]) =>
            {
                let factor = literal(Prim::Shl.eval(width, &[Word::ONE, places]), width);
                return format!("(bvmul {} {factor})", self.name(args[0]));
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

    /// An unknown function for `prim`. As the real one, it sees every NaN as the same, and gives only the canonical one.
    fn unknown(&mut self, prim: Prim, term: Term) -> String {
        let (name, args, width) =
            (function_name(self.terms, term), self.terms.args(term), self.terms.width(term));
        let sorts =
            Vec::from_iter(args.iter().map(|arg| format!("(_ BitVec {})", self.terms.width(*arg))));
        *self
            .functions
            .entry(format!("(declare-fun {name} ({}) (_ BitVec {width}))\n", sorts.join(" ")))
            .or_default() += 1;
        let mut operands = Vec::from_iter(args.iter().map(|arg| self.vector(*arg)));
        let Prim::Float(prim, kind) = prim else {
            let call = format!("({name} {})", operands.join(" "));
            return if width == 1 { format!("(= #b1 {call})") } else { call };
        };
        let floats = match prim {
            FloatPrim::FromSigned | FloatPrim::FromUnsigned => 0,
            FloatPrim::Libm(LibmFn::Powi) => 1,
            _ => args.len() - usize::from(prim.rounds()),
        };
        operands[..floats].iter_mut().for_each(|operand| *operand = canonical(operand, kind));
        let call = format!("({name} {})", operands.join(" "));
        match prim {
            FloatPrim::ToSigned(1) | FloatPrim::ToUnsigned(1) => format!("(= #b1 {call})"),
            FloatPrim::ToSigned(_) | FloatPrim::ToUnsigned(_) => call,
            FloatPrim::Convert(to) => canonical(&call, to),
            _ => canonical(&call, kind),
        }
    }
}

fn to_float(bits: &str, kind: FloatKind) -> String {
    format!("((_ to_fp {} {}) {bits})", kind.bits() - kind.precision(), kind.precision())
}

/// `bits`, with every NaN made the canonical one. An 8-bit float stays, which only tells Z3 less.
fn canonical(bits: &str, kind: FloatKind) -> String {
    if !kind.has_arithmetic() {
        return bits.into();
    }
    let (top, infinity) = (kind.bits() - 2, kind.infinity().unwrap_or(kind.nan() - 1));
    let (infinity, nan) = (literal(infinity, top + 1), literal(kind.nan(), kind.bits()));
    format!("(let ((x {bits})) (ite (bvugt ((_ extract {top} 0) x) {infinity}) {nan} x))")
}
