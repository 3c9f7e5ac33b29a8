//! The primitives: all that Rust knows of what ops mean. Each is total and deterministic.

use crate::{FloatKind, LibmFn, Rounding, WORD_BITS, Word, low_mask, signed};

/// An operation on bit-vectors. A boolean is one bit, and a float is its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Prim {
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// Division and remainder by zero, and shifts by the width or more, are as in SMT-LIB.
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    /// A wrapping power, with an unsigned exponent.
    Pow,
    Eq,
    Ult,
    Slt,
    UMulOverflows,
    SMulOverflows,
    Ite,
    /// These three name the result's width.
    ZExt(u32),
    SExt(u32),
    Trunc(u32),
    Clz,
    Ctz,
    Popcount,
    ReverseBits,
    Float(FloatPrim, FloatKind),
}

/// An operation on floats of one format. A NaN result is [`FloatKind::nan`].
///
/// Those that round take a [`Rounding`] as their last operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatPrim {
    Add,
    Sub,
    Mul,
    Div,
    Fma,
    RoundIntegral,
    /// Rounds to nearest, ties to even, and takes no rounding.
    Sqrt,
    Eq,
    Lt,
    IsNan,
    IsInf,
    /// To the format named here.
    Convert(FloatKind),
    FromSigned,
    FromUnsigned,
    /// To an integer of this width: toward zero, saturating, and zero for NaN.
    ToSigned(u32),
    ToUnsigned(u32),
    /// The second operand if both are NaN, or else the first: a free choice of payload.
    AnyNan,
    /// Uninterpreted to the solver, which cannot see a NaN operand's payload.
    Libm(LibmFn),
}

impl FloatPrim {
    /// Whether the last operand is a rounding.
    pub fn rounds(self) -> bool {
        use FloatPrim::*;
        matches!(
            self,
            Add | Sub | Mul | Div | Fma | RoundIntegral | Convert(_) | FromSigned | FromUnsigned
        )
    }
}

impl Prim {
    pub fn is_commutative(self) -> bool {
        use Prim::*;
        matches!(self, And | Or | Xor | Add | Mul | Eq | UMulOverflows | SMulOverflows)
            || matches!(
                self,
                Float(FloatPrim::Add | FloatPrim::Mul | FloatPrim::Fma | FloatPrim::Eq, _)
            )
    }

    /// Whether [`Prim::eval`] gives the one right answer, rather than one library's.
    pub fn is_exact(self) -> bool {
        !matches!(self, Prim::Float(FloatPrim::Libm(function), _) if !function.is_exact())
    }

    /// The width of the result, given that of the last operand.
    #[inline(always)]
    pub fn result_width(self, last: u32) -> u32 {
        use FloatPrim as F;
        match self {
            Prim::Eq | Prim::Ult | Prim::Slt | Prim::UMulOverflows | Prim::SMulOverflows => 1,
            Prim::Float(F::Eq | F::Lt | F::IsNan | F::IsInf, _) => 1,
            Prim::ZExt(width) | Prim::SExt(width) | Prim::Trunc(width) => width,
            Prim::Float(F::ToSigned(width) | F::ToUnsigned(width), _) => width,
            Prim::Float(F::Convert(kind), _) | Prim::Float(_, kind) => kind.bits(),
            _ => last,
        }
    }

    /// The same conversion to an integer of another width. Any other primitive stays.
    pub fn with_result_width(self, width: u32) -> Prim {
        match self {
            Prim::ZExt(_) => Prim::ZExt(width),
            Prim::SExt(_) => Prim::SExt(width),
            Prim::Trunc(_) => Prim::Trunc(width),
            Prim::Float(FloatPrim::ToSigned(_), kind) => {
                Prim::Float(FloatPrim::ToSigned(width), kind)
            }
            Prim::Float(FloatPrim::ToUnsigned(_), kind) => {
                Prim::Float(FloatPrim::ToUnsigned(width), kind)
            }
            _ => self,
        }
    }

    /// Computes the result. `width` is that of the first operand.
    #[inline]
    pub fn eval(self, width: u32, args: &[Word]) -> Word {
        // Guards are mostly made of these, which need no width.
        match self {
            Prim::And => args[0] & args[1],
            Prim::Or => args[0] | args[1],
            Prim::Xor => args[0] ^ args[1],
            Prim::Eq => (args[0] == args[1]).into(),
            Prim::Ult => (args[0] < args[1]).into(),
            Prim::Ite => args[if args[0] == 0 { 2 } else { 1 }],
            Prim::ZExt(_) => args[0],
            _ => self.eval_at_width(width, args),
        }
    }

    /// [`Prim::eval`] where every value fits in 64 bits, for the primitives that guards and folds use most.
    #[inline(always)]
    pub fn eval_narrow(self, width: u32, arg: impl Fn(usize) -> u64) -> Option<u64> {
        let low = |width: u32| u64::MAX >> (u64::BITS - width);
        let unused = u64::BITS.checked_sub(width).filter(|_| width > 0)?;
        let sign = |bits: u64| (bits << unused).cast_signed() >> unused;
        let a = arg(0);
        Some(match self {
            Prim::Not => !a & low(width),
            Prim::And => a & arg(1),
            Prim::Or => a | arg(1),
            Prim::Xor => a ^ arg(1),
            Prim::Add => a.wrapping_add(arg(1)) & low(width),
            Prim::Sub => a.wrapping_sub(arg(1)) & low(width),
            Prim::Mul => a.wrapping_mul(arg(1)) & low(width),
            Prim::Shl | Prim::LShr if arg(1) >= width.into() => 0,
            Prim::Shl => a << arg(1) & low(width),
            Prim::LShr => a >> arg(1),
            Prim::AShr => (sign(a) >> arg(1).min(63)).cast_unsigned() & low(width),
            Prim::Eq => (a == arg(1)).into(),
            Prim::Ult => (a < arg(1)).into(),
            Prim::Slt => (sign(a) < sign(arg(1))).into(),
            Prim::Ite => arg(if a == 0 { 2 } else { 1 }),
            Prim::ZExt(_) => a,
            Prim::SExt(to) => sign(a).cast_unsigned() & low(to),
            Prim::Trunc(to @ 1..) => a & low(to),
            Prim::ReverseBits => a.reverse_bits() >> unused,
            _ => return None,
        })
    }

    fn eval_at_width(self, width: u32, args: &[Word]) -> Word {
        let (a, b) = (args[0], args.get(1).copied().unwrap_or_default());
        let mask = low_mask(width);
        let sign = |word| signed(word, width);
        let magnitude = |word| sign(word).unsigned_abs();
        let negate_if =
            |negate: bool, word: Word| if negate { word.wrapping_neg() & mask } else { word };
        let amount = || b.min(Word::from(width)).as_u32();
        match self {
            Prim::Not => !a & mask,
            Prim::Add => a.wrapping_add(b) & mask,
            Prim::Sub => a.wrapping_sub(b) & mask,
            Prim::Mul => a.wrapping_mul(b) & mask,
            Prim::UDiv => a.checked_div(b).unwrap_or(mask),
            Prim::URem => a.checked_rem(b).unwrap_or(a),
            Prim::SDiv => negate_if(
                (sign(a) < 0) != (sign(b) < 0),
                Prim::UDiv.eval(width, &[magnitude(a), magnitude(b)]),
            ),
            Prim::SRem => {
                negate_if(sign(a) < 0, Prim::URem.eval(width, &[magnitude(a), magnitude(b)]))
            }
            Prim::Shl => a.checked_shl(amount()).unwrap_or_default() & mask,
            Prim::LShr => a.checked_shr(amount()).unwrap_or_default(),
            Prim::AShr => (sign(a) >> amount().min(width - 1)).as_u256() & mask,
            Prim::Pow => (0..width).rev().fold(Word::ONE, |power, bit| {
                let square = power.wrapping_mul(power);
                (if b >> bit & 1 == 1 { square.wrapping_mul(a) } else { square }) & mask
            }),
            Prim::Slt => (sign(a) < sign(b)).into(),
            Prim::UMulOverflows => a.checked_mul(b).is_none_or(|product| product > mask).into(),
            Prim::SMulOverflows => {
                let limit = (mask >> 1) + Word::from((sign(a) < 0) != (sign(b) < 0));
                magnitude(a).checked_mul(magnitude(b)).is_none_or(|product| product > limit).into()
            }
            Prim::And | Prim::Or | Prim::Xor | Prim::Eq | Prim::Ult | Prim::Ite | Prim::ZExt(_) => {
                self.eval(width, args)
            }
            Prim::SExt(to) => sign(a).as_u256() & low_mask(to),
            Prim::Trunc(to) => a & low_mask(to),
            Prim::Clz => (a.leading_zeros() - (WORD_BITS - width)).into(),
            Prim::Ctz => a.trailing_zeros().min(width).into(),
            Prim::Popcount => a.count_ones().into(),
            Prim::ReverseBits => a.reverse_bits() >> (WORD_BITS - width),
            Prim::Float(prim, kind) => {
                let rounding = Rounding::from_word(if prim.rounds() {
                    args[args.len() - 1]
                } else {
                    Word::ZERO
                });
                crate::float::eval(prim, kind, width, args, rounding)
            }
        }
    }
}
