//! Terms with operators, so that formulas read as formulas.

use crate::{FloatKind, FloatPrim, Prim, Rounding, Term, Terms, Word};
use rustc_hash::FxHashMap;
use std::cell::{Ref, RefCell};

/// Terms that several [`Bits`] can add to.
#[derive(Default)]
pub struct Arena(RefCell<Terms>);

impl Terms {
    /// The term that `formula` makes of `operands`.
    pub fn build<const N: usize>(
        &mut self,
        operands: [Term; N],
        formula: impl for<'a> FnOnce([Bits<'a>; N]) -> Bits<'a>,
    ) -> Term {
        let arena = Arena::of(std::mem::take(self));
        let built = formula(operands.map(|operand| arena.get(operand))).term;
        *self = arena.into_terms();
        built
    }
}

impl Arena {
    pub fn of(terms: Terms) -> Arena {
        Arena(RefCell::new(terms))
    }

    pub fn terms(&self) -> Ref<'_, Terms> {
        self.0.borrow()
    }

    pub fn into_terms(self) -> Terms {
        self.0.into_inner()
    }

    pub fn get(&self, term: Term) -> Bits<'_> {
        Bits { arena: self, term }
    }

    pub fn var(&self, width: u32) -> Bits<'_> {
        self.get(self.0.borrow_mut().var(width))
    }

    pub fn constant(&self, width: u32, word: impl Into<Word>) -> Bits<'_> {
        self.get(self.0.borrow_mut().constant(width, word))
    }

    pub fn bool(&self, value: bool) -> Bits<'_> {
        self.constant(1, value)
    }

    pub fn apply<'a>(&'a self, prim: Prim, args: &[Bits<'a>]) -> Bits<'a> {
        let args: Operands<Term> = args.iter().map(|arg| arg.term).collect();
        self.get(self.0.borrow_mut().apply(prim, &args))
    }

    /// See [`Terms::import`].
    pub fn import(&self, source: &Terms, root: Term, values: &[Term]) -> Bits<'_> {
        self.get(self.0.borrow_mut().import(source, &[root], values)[0])
    }

    pub fn all<'a>(&'a self, conditions: impl IntoIterator<Item = Bits<'a>>) -> Bits<'a> {
        conditions.into_iter().fold(self.bool(true), |all, next| all & next)
    }

    pub fn any<'a>(&'a self, conditions: impl IntoIterator<Item = Bits<'a>>) -> Bits<'a> {
        conditions.into_iter().fold(self.bool(false), |any, next| any | next)
    }

    /// `roots` and all that they are made of, operands first.
    pub fn reachable<'a>(&'a self, roots: &[Bits<'a>]) -> Vec<Bits<'a>> {
        let roots: Vec<Term> = roots.iter().map(|root| root.term).collect();
        self.terms().reachable(&roots).into_iter().map(|term| self.get(term)).collect()
    }

    /// Makes `roots` again from the bottom up. `make` gets each old term and its new operands.
    pub fn rebuild<'a>(
        &'a self,
        roots: &[Bits<'a>],
        mut make: impl FnMut(Bits<'a>, &[Bits<'a>]) -> Bits<'a>,
    ) -> Vec<Bits<'a>> {
        let mut made = FxHashMap::default();
        for old in self.reachable(roots) {
            let args: Operands<Bits> = old.args().iter().map(|arg| made[&arg.term]).collect();
            made.insert(old.term, make(old, &args));
        }
        roots.iter().map(|root| made[&root.term]).collect()
    }
}

pub type Operands<T> = smallvec::SmallVec<[T; 4]>;

/// A term in its arena. `==` asks whether two are the same term; [`Bits::equals`] builds a comparison.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub arena: &'a Arena,
    pub term: Term,
}

impl PartialEq for Bits<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.term == other.term
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $prim:ident,)*) => {$(
        impl<'a> std::ops::$operator for Bits<'a> {
            type Output = Bits<'a>;

            fn $method(self, other: Self) -> Self {
                self.with(Prim::$prim, other)
            }
        }
    )*};
}

operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, Div div UDiv, Rem rem URem,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr LShr,
}

impl std::ops::Not for Bits<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Prim::Not)
    }
}

impl std::ops::Neg for Bits<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(0u8) - self
    }
}

impl<'a> Bits<'a> {
    pub fn width(self) -> u32 {
        self.arena.terms().width(self.term)
    }

    pub fn as_const(self) -> Option<Word> {
        self.arena.terms().as_const(self.term)
    }

    pub fn is_var(self) -> bool {
        self.arena.terms().is_var(self.term)
    }

    pub fn prim(self) -> Option<Prim> {
        self.arena.terms().prim(self.term)
    }

    pub fn args(self) -> Operands<Bits<'a>> {
        self.arena.terms().args(self.term).iter().map(|arg| self.arena.get(*arg)).collect()
    }

    pub fn arg(self, index: usize) -> Bits<'a> {
        self.args()[index]
    }

    /// The two operands, if this applies `prim`.
    pub fn operands_of(self, prim: Prim) -> Option<(Self, Self)> {
        (self.prim() == Some(prim)).then(|| (self.arg(0), self.arg(1)))
    }

    /// The same primitive on other operands. A constant or a variable stays.
    pub fn with_args(self, args: &[Self]) -> Self {
        self.prim().map_or(self, |prim| self.arena.apply(prim, args))
    }

    /// A constant of this width.
    pub fn like(self, word: impl Into<Word>) -> Self {
        self.arena.constant(self.width(), word)
    }

    /// A signed constant of this width.
    pub fn number(self, number: i64) -> Self {
        self.like(crate::signed(number.cast_unsigned().into(), 64).as_u256())
    }

    pub fn ones(self) -> Self {
        self.like(Word::MAX)
    }

    pub fn sign_mask(self) -> Self {
        !self.ones().down(1)
    }

    pub fn unary(self, prim: Prim) -> Self {
        self.arena.apply(prim, &[self])
    }

    pub fn with(self, prim: Prim, other: Self) -> Self {
        self.arena.apply(prim, &[self, other])
    }

    pub fn equals(self, other: Self) -> Self {
        self.with(Prim::Eq, other)
    }

    pub fn is(self, word: impl Into<Word>) -> Self {
        self.equals(self.like(word))
    }

    pub fn is_zero(self) -> Self {
        self.is(0u8)
    }

    pub fn ult(self, other: Self) -> Self {
        self.with(Prim::Ult, other)
    }

    pub fn ule(self, other: Self) -> Self {
        !other.ult(self)
    }

    pub fn slt(self, other: Self) -> Self {
        self.with(Prim::Slt, other)
    }

    pub fn is_negative(self) -> Self {
        self.slt(self.like(0u8))
    }

    pub fn implies(self, other: Self) -> Self {
        !self | other
    }

    /// `then` where this condition holds, or else `otherwise`.
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        self.arena.apply(Prim::Ite, &[self, then, otherwise])
    }

    pub fn negate_if(self, condition: Self) -> Self {
        condition.select(-self, self)
    }

    pub fn abs(self) -> Self {
        self.negate_if(self.is_negative())
    }

    pub fn umin(self, other: Self) -> Self {
        self.ult(other).select(self, other)
    }

    /// Zero-extends or truncates.
    pub fn resize(self, width: u32) -> Self {
        self.arena.get(self.arena.0.borrow_mut().resize(self.term, width))
    }

    pub fn sext(self, width: u32) -> Self {
        self.unary(Prim::SExt(width))
    }

    pub fn up(self, places: u32) -> Self {
        self << self.like(places)
    }

    pub fn down(self, places: u32) -> Self {
        self >> self.like(places)
    }

    pub fn bit(self, index: u32) -> Self {
        self.down(index).resize(1)
    }

    /// A float primitive that does not round, on this operand.
    pub fn float(self, prim: FloatPrim, kind: FloatKind) -> Self {
        self.unary(Prim::Float(prim, kind))
    }

    pub fn is_nan(self, kind: FloatKind) -> Self {
        self.float(FloatPrim::IsNan, kind)
    }

    /// This float, with every NaN made the canonical one.
    pub fn canonical(self, kind: FloatKind) -> Self {
        self.is_nan(kind).select(self.like(kind.nan()), self)
    }

    pub fn nearest_even(self) -> Self {
        self.arena.constant(Rounding::BITS, Rounding::NearestEven as u8)
    }

    /// This float in another format, rounded to nearest.
    pub fn convert(self, from: FloatKind, to: FloatKind) -> Self {
        self.with(Prim::Float(FloatPrim::Convert(to), from), self.nearest_even())
    }
}
