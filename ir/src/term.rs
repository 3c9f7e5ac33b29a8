//! Terms: shared expressions over the primitives, which the evaluator runs and the prover encodes.

mod copy;
mod eval;

pub use eval::Values;

use crate::{FloatPrim, Prim, Symbol, Word, is_open, low_mask};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// An index into [`Terms`]. A term's operands come before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TermKind {
    Const(Word),
    /// The variable with this number, counted from zero in the order made.
    Var(usize),
    Apply(Prim, SmallVec<[Term; 4]>),
}

/// What is fixed before a rule fires, and is a variable in its proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A type variable, and which of its type's value parameters.
    OfType(usize, usize),
    Option(Symbol),
}

/// An arena in which equal terms are one term.
///
/// A width may be [open](crate::OpenWidth). A constant of such a width is the low bits of its word, and a
/// `ZExt` from or to one may also truncate.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    nodes: Vec<(TermKind, u32)>,
    shared: FxHashMap<(TermKind, u32), Term>,
    vars: Vec<Term>,
    /// The number of each variable that is a parameter.
    parameters: Vec<(Parameter, usize)>,
    /// Whether to leave it to the solver that a term equals itself, or that two operands may be swapped.
    pub is_verbatim: bool,
}

impl Terms {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn kind(&self, term: Term) -> &TermKind {
        &self.nodes[term.index()].0
    }

    pub fn width(&self, term: Term) -> u32 {
        self.nodes[term.index()].1
    }

    pub fn all(&self) -> impl Iterator<Item = Term> {
        (0..self.nodes.len() as u32).map(Term)
    }

    pub fn vars(&self) -> &[Term] {
        &self.vars
    }

    pub fn as_const(&self, term: Term) -> Option<Word> {
        match self.kind(term) {
            TermKind::Const(word) => Some(*word),
            _ => None,
        }
    }

    pub fn as_bool(&self, term: Term) -> Option<bool> {
        self.as_const(term).map(|word| word != 0)
    }

    pub fn is_var(&self, term: Term) -> bool {
        matches!(self.kind(term), TermKind::Var(_))
    }

    pub fn prim(&self, term: Term) -> Option<Prim> {
        if let TermKind::Apply(prim, _) = self.kind(term) { Some(*prim) } else { None }
    }

    /// The operands of `term`. A constant or a variable has none.
    pub fn args(&self, term: Term) -> &[Term] {
        if let TermKind::Apply(_, args) = self.kind(term) { args } else { &[] }
    }

    /// What a float primitive sees of `term`: the value, before any choice of a NaN's payload.
    pub fn payload_aside(&self, term: Term) -> Term {
        match self.prim(term) {
            Some(Prim::Float(FloatPrim::AnyNan, _)) => self.args(term)[0],
            _ => term,
        }
    }

    fn intern(&mut self, kind: TermKind, width: u32) -> Term {
        *self.shared.entry((kind, width)).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Term(self.nodes.len() as u32 - 1)
        })
    }

    pub fn var(&mut self, width: u32) -> Term {
        let term = self.intern(TermKind::Var(self.vars.len()), width);
        self.vars.push(term);
        term
    }

    /// The one variable that stands for `parameter`.
    pub fn parameter(&mut self, parameter: Parameter, width: u32) -> Term {
        let known = self.parameters().find(|(known, _)| *known == parameter);
        known.map(|(_, var)| var).unwrap_or_else(|| {
            self.parameters.push((parameter, self.vars.len()));
            self.var(width)
        })
    }

    pub fn parameters(&self) -> impl Iterator<Item = (Parameter, Term)> {
        self.parameters.iter().map(|(parameter, number)| (*parameter, self.vars[*number]))
    }

    pub fn constant(&mut self, width: u32, word: impl Into<Word>) -> Term {
        self.intern(TermKind::Const(word.into() & low_mask(width)), width)
    }

    pub fn bool(&mut self, value: bool) -> Term {
        self.constant(1, value)
    }

    /// Applies a primitive, folding constants and identities that hold at every width.
    pub fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        let mut args = SmallVec::<[Term; 4]>::from_slice(args);
        if let Prim::Float(float, kind) = prim
            && !matches!(float, FloatPrim::FromSigned | FloatPrim::FromUnsigned)
        {
            // No float primitive can see which NaN an operand is.
            let floats = if float == FloatPrim::Libm(crate::LibmFn::Powi) { 1 } else { args.len() };
            for arg in &mut args[..floats] {
                let is_any_nan = self.prim(*arg) == Some(Prim::Float(FloatPrim::AnyNan, kind));
                if is_any_nan && float != FloatPrim::AnyNan {
                    *arg = self.payload_aside(*arg);
                }
            }
        }
        let width = prim.result_width(self.width(args[args.len() - 1]));
        let words: Option<SmallVec<[Word; 4]>> =
            args.iter().map(|arg| self.as_const(*arg)).collect();
        let is_closed = || !is_open(width) && !is_open(self.width(args[0]));
        if let Some(words) = words.filter(|_| prim.is_exact() && is_closed()) {
            return self.constant(width, prim.eval(self.width(args[0]), &words));
        }
        let order = |term: Term| (self.as_const(term).is_some(), term);
        if prim.is_commutative() && !self.is_verbatim && order(args[0]) > order(args[1]) {
            args.swap(0, 1);
        }
        self.identity(prim, &args, width)
            .unwrap_or_else(|| self.intern(TermKind::Apply(prim, args), width))
    }

    fn identity(&mut self, prim: Prim, args: &[Term], width: u32) -> Option<Term> {
        let first = args[0];
        let second = args.get(1).and_then(|arg| self.as_const(*arg));
        let (zero, ones) =
            (second == Some(Word::ZERO), second == Some(low_mask(self.width(first))));
        let same = args.get(1) == Some(&first);
        match prim {
            Prim::Not if self.prim(first) == Some(Prim::Not) => Some(self.args(first)[0]),
            Prim::And if ones || same => Some(first),
            Prim::Or if zero || same => Some(first),
            Prim::And | Prim::Mul if zero => Some(args[1]),
            Prim::Or if ones => Some(args[1]),
            Prim::And | Prim::Or if !self.is_verbatim && self.are_complements(first, args[1]) => {
                Some(self.constant(width, if prim == Prim::Or { Word::MAX } else { Word::ZERO }))
            }
            Prim::Xor | Prim::Add | Prim::Sub | Prim::Shl | Prim::LShr | Prim::AShr if zero => {
                Some(first)
            }
            Prim::Xor if ones => Some(self.not(first)),
            Prim::Xor | Prim::Sub | Prim::Ult | Prim::Slt if same => {
                Some(self.constant(width, 0u8))
            }
            Prim::Eq if same && !self.is_verbatim => Some(self.bool(true)),
            Prim::Eq if self.width(first) == 1 && second.is_some() => {
                Some(if ones { first } else { self.not(first) })
            }
            Prim::Ite => match self.as_bool(first) {
                Some(condition) => Some(args[if condition { 1 } else { 2 }]),
                None if args[1] == args[2] => Some(args[1]),
                None if width == 1 && second.is_some() && self.as_const(args[2]).is_some() => {
                    Some(if ones { first } else { self.not(first) })
                }
                None => None,
            },
            Prim::ZExt(_) | Prim::SExt(_) | Prim::Trunc(_) if width == self.width(first) => {
                Some(first)
            }
            _ => None,
        }
    }

    fn are_complements(&self, one: Term, other: Term) -> bool {
        let (earlier, later) = (one.min(other), one.max(other));
        self.prim(later) == Some(Prim::Not) && self.args(later)[0] == earlier
    }

    pub fn not(&mut self, a: Term) -> Term {
        self.apply(Prim::Not, &[a])
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.apply(Prim::And, &[a, b])
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.apply(Prim::Or, &[a, b])
    }

    pub fn and_not(&mut self, a: Term, b: Term) -> Term {
        let not_b = self.not(b);
        self.and(a, not_b)
    }

    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let not_a = self.not(a);
        self.or(not_a, b)
    }

    pub fn all_of(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(self.bool(true), |all, next| self.and(all, next))
    }

    pub fn any_of(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(self.bool(false), |any, next| self.or(any, next))
    }

    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        self.apply(Prim::Eq, &[a, b])
    }

    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.apply(Prim::Ite, &[condition, then, otherwise])
    }

    /// Whether `term` is the constant `word`.
    pub fn is(&mut self, term: Term, word: impl Into<Word>) -> Term {
        let constant = self.constant(self.width(term), word);
        self.eq(term, constant)
    }

    /// Zero-extends or truncates.
    pub fn resize(&mut self, term: Term, width: u32) -> Term {
        let truncates = width < self.width(term) && !is_open(self.width(term));
        self.apply(if truncates { Prim::Trunc(width) } else { Prim::ZExt(width) }, &[term])
    }
}
