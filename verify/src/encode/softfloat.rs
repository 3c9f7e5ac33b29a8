//! Float primitives as bit-vector terms.
//!
//! SMT-LIB's floats have one NaN and none of the 8-bit formats, so all but arithmetic is spelled out.

use plumb_ir::Bits;
use plumb_ir::{FloatKind, FloatPrim, Prim, Rounding, Word, low_mask};

/// Wide enough for any exponent, and for any shift of a word.
const EXPONENT_BITS: u32 = 13;

/// The term for a primitive that is not arithmetic or a library function.
pub(super) fn spell<'a>(prim: FloatPrim, kind: FloatKind, args: &[Bits<'a>]) -> Option<Bits<'a>> {
    let (x, last) = (args[0], args[args.len() - 1]);
    let ordered = || !is_nan(x, kind) & !is_nan(last, kind);
    let zeros = || is_zero(x, kind) & is_zero(last, kind);
    Some(match prim {
        FloatPrim::IsNan => is_nan(x, kind),
        FloatPrim::IsInf => is_inf(x, kind),
        FloatPrim::AnyNan => (is_nan(x, kind) & is_nan(last, kind)).select(last, x),
        FloatPrim::Eq => ordered() & (x.equals(last) | zeros()),
        FloatPrim::Lt => {
            let (first, second) = (sign(x, kind), sign(last, kind));
            let less = (first ^ second).select(first, first.select(last.ult(x), x.ult(last)));
            ordered() & !zeros() & less
        }
        FloatPrim::Convert(to) => Number::unpack(x, kind).round(to, last),
        FloatPrim::FromUnsigned => Number::of_integer(x.arena.bool(false), x).round(kind, last),
        FloatPrim::FromSigned => Number::of_integer(x.is_negative(), x.abs()).round(kind, last),
        FloatPrim::ToUnsigned(width) => {
            let number = Number::unpack(x, kind);
            let (whole, too_large) = number.truncate(width);
            (number.nan | number.sign)
                .select(whole.like(0u8), too_large.select(whole.ones(), whole))
        }
        FloatPrim::ToSigned(width) => {
            let number = Number::unpack(x, kind);
            let (whole, too_large) = number.truncate(width);
            let limit = number.sign.select(whole.sign_mask(), !whole.sign_mask());
            let value =
                (too_large | whole.is_negative()).select(limit, whole.negate_if(number.sign));
            number.nan.select(whole.like(0u8), value)
        }
        FloatPrim::RoundIntegral if kind.has_arithmetic() => round_integral(x, kind, last),
        _ => return None,
    })
}

fn sign(x: Bits<'_>, kind: FloatKind) -> Bits<'_> {
    if kind.is_scale() { x.arena.bool(false) } else { x.is_negative() }
}

fn magnitude(x: Bits<'_>, kind: FloatKind) -> Bits<'_> {
    if kind.is_scale() { x } else { x & !x.sign_mask() }
}

fn is_zero(x: Bits<'_>, kind: FloatKind) -> Bits<'_> {
    match kind {
        _ if kind.is_scale() => x.arena.bool(false),
        _ if kind.has_one_zero() => x.is_zero(),
        _ => magnitude(x, kind).is_zero(),
    }
}

fn is_inf(x: Bits<'_>, kind: FloatKind) -> Bits<'_> {
    kind.infinity().map_or(x.arena.bool(false), |infinity| magnitude(x, kind).is(infinity))
}

fn is_nan(x: Bits<'_>, kind: FloatKind) -> Bits<'_> {
    match kind.infinity() {
        Some(infinity) => x.like(infinity).ult(magnitude(x, kind)),
        None if !kind.has_nan() => x.arena.bool(false),
        None if kind.has_one_zero() => x.is(kind.nan()),
        None => magnitude(x, kind).is(kind.nan()),
    }
}

/// Picks one of five terms by a rounding, in the order of [`Rounding::ALL`].
fn by_rounding<'a>(rounding: Bits<'a>, cases: [Bits<'a>; 5]) -> Bits<'a> {
    let earlier = Rounding::ALL.into_iter().zip(cases).take(4);
    earlier.fold(cases[4], |rest, (mode, case)| rounding.is(mode as u8).select(case, rest))
}

/// Whether a magnitude rounds up, given its last kept bit, the next, and whether any later one is set.
fn rounds_up<'a>(rounding: Bits<'a>, sign: Bits<'a>, [odd, half, more]: [Bits<'a>; 3]) -> Bits<'a> {
    let inexact = half | more;
    let never = sign.arena.bool(false);
    by_rounding(rounding, [half & (odd | more), sign & inexact, !sign & inexact, never, half])
}

fn round_integral<'a>(x: Bits<'a>, kind: FloatKind, rounding: Bits<'a>) -> Bits<'a> {
    let fraction_bits = kind.precision() - 1;
    let (sign, size) = (sign(x, kind), magnitude(x, kind));
    let power = |exponent: i64| x.number(exponent + i64::from(kind.bias())).up(fraction_bits);

    let half = power(-1).ule(size);
    let more = !size.is_zero() & !size.equals(power(-1));
    let small = rounds_up(rounding, sign, [x.arena.bool(false), half, more]);
    let small = small.select(power(0), x.like(0u8));

    let exponent = size.down(fraction_bits).resize(EXPONENT_BITS);
    let places = exponent.number(i64::from(kind.bias()) + i64::from(fraction_bits)) - exponent;
    let unit = x.like(1u8) << places.resize(x.width());
    let dropped = unit - x.like(1u8);
    // From 1 to 2 the last kept bit is the exponent's, which is set there, as 1 is odd.
    let has = |mask| !(size & mask).is_zero();
    let up = rounds_up(rounding, sign, [has(unit), has(unit.down(1)), has(dropped.down(1))]);
    let middle = (size & !dropped) + up.select(unit, x.like(0u8));

    let is_whole = power(fraction_bits.into()).ule(size);
    let rounded = size.ult(power(0)).select(small, is_whole.select(size, middle));
    is_nan(x, kind).select(x.like(kind.nan()), rounded | (x & x.sign_mask()))
}

/// A value in no particular format.
struct Number<'a> {
    nan: Bits<'a>,
    infinite: Bits<'a>,
    zero: Bits<'a>,
    sign: Bits<'a>,
    /// The weight of the significand's top bit, which is set.
    exponent: Bits<'a>,
    significand: Bits<'a>,
}

impl<'a> Number<'a> {
    fn of_integer(sign: Bits<'a>, magnitude: Bits<'a>) -> Self {
        let never = sign.arena.bool(false);
        let leading = super::expand::count_leading_zeros(magnitude);
        let top = sign.arena.constant(EXPONENT_BITS, magnitude.width() - 1);
        Number {
            nan: never,
            infinite: never,
            zero: magnitude.is_zero(),
            sign,
            exponent: top - leading.resize(EXPONENT_BITS),
            significand: magnitude << leading,
        }
    }

    fn unpack(x: Bits<'a>, kind: FloatKind) -> Self {
        let fraction_bits = kind.precision() - 1;
        let field = magnitude(x, kind).down(fraction_bits).resize(EXPONENT_BITS);
        let subnormal = if kind.is_scale() { x.arena.bool(false) } else { field.is_zero() };
        let fraction = (x & x.like(low_mask(fraction_bits))).resize(kind.precision());
        let small = Number::of_integer(sign(x, kind), fraction);
        let least = field.number(1 - i64::from(kind.bias()) - i64::from(fraction_bits));
        Number {
            nan: is_nan(x, kind),
            infinite: is_inf(x, kind),
            zero: is_zero(x, kind),
            sign: small.sign,
            exponent: subnormal
                .select(small.exponent + least, field - field.number(i64::from(kind.bias()))),
            significand: subnormal.select(small.significand, fraction | fraction.sign_mask()),
        }
    }

    /// The significand in `width` bits, the last of which is set if any dropped one was.
    fn sticky_significand(&self, width: u32) -> Bits<'a> {
        let significand = self.significand;
        match significand.width().checked_sub(width) {
            None | Some(0) => significand.resize(width).up(width - significand.width()),
            Some(dropped) => {
                let sticky = !significand.resize(dropped).is_zero();
                significand.down(dropped).resize(width) | sticky.resize(width)
            }
        }
    }

    fn round(&self, kind: FloatKind, rounding: Bits<'a>) -> Bits<'a> {
        let arena = self.sign.arena;
        let float = |word: Word| arena.constant(kind.bits(), word);
        let (yes, no) = (arena.bool(true), arena.bool(false));
        let overflows = by_rounding(rounding, [yes, self.sign, !self.sign, no, yes]);
        let significand = self.sticky_significand(kind.precision() + 2);
        let exponent = self.exponent;
        if kind.is_scale() {
            let up = rounds_up(rounding, no, [yes, significand.bit(1), significand.bit(0)]);
            let field =
                exponent + up.resize(EXPONENT_BITS) + exponent.number(i64::from(kind.bias()));
            let largest = overflows.select(field.like(255u8), field.like(254u8));
            let field = field.is_negative().select(field.like(0u8), field.umin(largest));
            let value = (self.nan | self.infinite | self.sign)
                .select(float(kind.nan()), field.resize(kind.bits()));
            return self.zero.select(float(Word::ZERO), value);
        }

        let above_least = exponent - exponent.number(1 - i64::from(kind.bias()));
        let subnormal = above_least.is_negative();
        let lost = (-above_least).umin(exponent.like(significand.width()));
        let lost = subnormal.select(lost, exponent.like(0u8)).resize(significand.width());
        let shifted = significand >> lost;
        let more = shifted.bit(0) | !(shifted << lost).equals(significand);
        let up = rounds_up(rounding, self.sign, [shifted.bit(2), shifted.bit(1), more]);

        // The hidden bit, and a carry out of the fraction, both count toward the exponent field.
        let wide = kind.precision() + EXPONENT_BITS;
        let field = subnormal.select(exponent.like(0u8), above_least).resize(wide);
        let size = field.up(kind.precision() - 1) + shifted.down(2).resize(wide) + up.resize(wide);
        let (beyond, overflow) = (kind.largest() + 1, float(kind.overflow()));
        let clamped = overflows.select(overflow, float(kind.largest()));
        let size = size.ult(size.like(beyond)).select(size.resize(kind.bits()), clamped);
        let size = self.zero.select(float(Word::ZERO), self.infinite.select(overflow, size));
        let is_negative = if kind.has_one_zero() { self.sign & !size.is_zero() } else { self.sign };
        let value = is_negative.select(size | size.sign_mask(), size);
        (self.nan | is_nan(size, kind)).select(float(kind.nan()), value)
    }

    /// The whole part of the magnitude in `width` bits, and whether it needs more.
    fn truncate(&self, width: u32) -> (Bits<'a>, Bits<'a>) {
        let exponent = self.exponent;
        let wide = width.max(self.significand.width()).max(EXPONENT_BITS);
        let aligned = self.significand.resize(wide).up(wide - self.significand.width());
        let places = (exponent.like(wide - 1) - exponent).resize(wide);
        let whole = aligned.with(Prim::LShr, places).resize(width);
        let below_one = self.zero | exponent.is_negative();
        let too_large = self.infinite | (!below_one & !exponent.slt(exponent.like(width)));
        (below_one.select(whole.like(0u8), whole), too_large)
    }
}
