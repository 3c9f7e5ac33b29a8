//! Bit-vectors for compiled guards. Each operation is the primitive that the prover encodes.

use plumb_ir::{FloatPrim, Prim, Scalar, Word, low_mask};
use std::ops;

#[derive(Clone, Copy, Debug, Default)]
pub struct Int {
    pub(crate) word: Word,
    pub(crate) width: u32,
}

/// The low bits of `number`, extended by its sign.
#[inline]
pub fn int(number: i128, width: u32) -> Int {
    wide_int([(number >> 127) as u128, number as u128], width)
}

/// The low bits of two halves, the high one first.
#[inline]
pub fn wide_int([high, low]: [u128; 2], width: u32) -> Int {
    Int::new(Word::from_words(high, low), width)
}

macro_rules! primitives {
    ($($name:ident($($other:ident)?) $prim:ident,)*) => {$(
        pub fn $name(self $(, $other: Int)?) -> Int {
            Int::apply(Prim::$prim, [self $(, $other)?])
        }
    )*};
}

macro_rules! operators {
    ($($trait:ident $name:ident($($other:ident)?) $prim:ident,)*) => {$(
        impl ops::$trait for Int {
            type Output = Int;

            fn $name(self $(, $other: Int)?) -> Int {
                Int::apply(Prim::$prim, [self $(, $other)?])
            }
        }
    )*};
}

operators! {
    Not not() Not, BitAnd bitand(other) And, BitOr bitor(other) Or, BitXor bitxor(other) Xor,
    Add add(other) Add, Sub sub(other) Sub, Mul mul(other) Mul, Shl shl(amount) Shl,
}

impl Int {
    #[inline]
    pub(crate) fn new(word: Word, width: u32) -> Int {
        Int { word: word & low_mask(width), width }
    }

    #[inline(always)]
    fn apply<const N: usize>(prim: Prim, args: [Int; N]) -> Int {
        let (first, width) = (args[0].width, prim.result_width(args[N - 1].width));
        let is_narrow = first.max(width) <= u64::BITS;
        let narrow = is_narrow.then(|| prim.eval_narrow(first, |at| args[at].word.as_u64()));
        let word =
            narrow.flatten().map_or_else(|| prim.eval(first, &args.map(|it| it.word)), Word::from);
        Int { word, width }
    }

    primitives! {
        udiv(other) UDiv, sdiv(other) SDiv, urem(other) URem, srem(other) SRem,
        lshr(amount) LShr, ashr(amount) AShr, pow(exponent) Pow,
        equals(other) Eq, ult(other) Ult, slt(other) Slt,
        umul_overflows(other) UMulOverflows, smul_overflows(other) SMulOverflows,
        clz() Clz, ctz() Ctz, popcount() Popcount, reverse_bits() ReverseBits,
    }

    #[inline]
    pub fn select(self, then: Int, otherwise: Int) -> Int {
        if self.word == 0 { otherwise } else { then }
    }

    /// Extends with zeros, or truncates.
    #[inline]
    pub fn zext(self, width: u32) -> Int {
        Int::new(self.word, width)
    }

    pub fn sext(self, width: u32) -> Int {
        Int::apply(Prim::SExt(width), [self])
    }

    /// A primitive on floats of the type `format`. A conversion from floats gives a `to`.
    pub fn float(prim: FloatPrim, format: Scalar, to: Option<Scalar>, args: &[Int]) -> Int {
        let kind = |scalar: Scalar| scalar.float().expect("the rule's clause tested it");
        let prim = match (prim, to) {
            (FloatPrim::Convert(_), Some(to)) => {
                Prim::Float(FloatPrim::Convert(kind(to)), kind(format))
            }
            _ => Prim::Float(prim, kind(format)).with_result_width(to.map_or(0, |to| to.bits(0))),
        };
        let words = smallvec::SmallVec::<[Word; 4]>::from_iter(args.iter().map(|arg| arg.word));
        Int { word: prim.eval(args[0].width, &words), width: prim.result_width(0) }
    }

    #[inline]
    pub fn is_true(self) -> bool {
        self.word != 0
    }
}
