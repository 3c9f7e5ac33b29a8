//! Rewrites of floats: payloads that nothing can see go, and work moves below exact widenings.

use super::before_extension;
use plumb_ir::{Bits, Operands};
use plumb_ir::{COMMON_FLOATS, FloatKind, FloatPrim, LibmFn, Prim, Rounding};

/// How many selects and sign changes are looked through.
const MAX_DEPTH: u32 = 8;

/// Whether every value of `from` is one of `to`.
pub(in crate::decide) fn is_widening(from: FloatKind, to: FloatKind) -> bool {
    to.has_arithmetic()
        && from.precision() <= to.precision()
        && from.max_exponent() <= to.max_exponent()
}

/// The operand of an exact float conversion to `kind`, and its format.
fn before_widening(x: Bits<'_>, kind: FloatKind) -> Option<(Bits<'_>, FloatKind)> {
    match x.prim()? {
        Prim::Float(FloatPrim::Convert(to), from) if to == kind && is_widening(from, to) => {
            Some((x.arg(0), from))
        }
        _ => None,
    }
}

pub(super) fn is_width(width: u32) -> bool {
    COMMON_FLOATS.iter().any(|kind| kind.bits() == width)
}

/// How many of a float primitive's first operands are floats whose payload it cannot see.
pub(in crate::decide) fn blind_operands(prim: FloatPrim, count: usize) -> usize {
    match prim {
        FloatPrim::FromSigned | FloatPrim::FromUnsigned | FloatPrim::AnyNan => 0,
        FloatPrim::Libm(LibmFn::Powi) => 1,
        _ => count - usize::from(prim.rounds()),
    }
}

/// `x` in the narrower format `from`, if it is a widened one or a constant that is exactly one.
fn narrowed(x: Bits<'_>, kind: FloatKind, from: FloatKind) -> Option<Bits<'_>> {
    let Some(word) = x.as_const() else {
        return before_widening(x, kind).filter(|(_, of)| *of == from).map(|(inner, _)| inner);
    };
    let value = kind.to_f64(word);
    let narrow = from.round_f64(value, Rounding::NearestEven);
    let back = from.to_f64(narrow);
    let is_exact = back.to_bits() == value.to_bits() || (back.is_nan() && value.is_nan());
    is_exact.then(|| x.arena.constant(from.bits(), narrow))
}

/// Both floats in one narrower format, if at least one was widened from it.
fn both_narrowed<'a>(
    a: Bits<'a>,
    b: Bits<'a>,
    kind: FloatKind,
) -> Option<(Bits<'a>, Bits<'a>, FloatKind)> {
    let (_, from) = before_widening(a, kind).or_else(|| before_widening(b, kind))?;
    Some((narrowed(a, kind, from)?, narrowed(b, kind, from)?, from))
}

/// A float that equals `x` wherever either is not NaN.
fn up_to_nan(x: Bits<'_>, kind: FloatKind, depth: u32) -> Bits<'_> {
    let Some(depth) = depth.checked_sub(1).filter(|_| kind.has_arithmetic()) else { return x };
    let with_sign = |inner: Bits<'_>, negate: bool| {
        let inner = up_to_nan(x.arena.get(inner.term), kind, depth);
        let widened = before_widening(inner, kind).filter(|(_, from)| from.has_arithmetic());
        let (inner, from) = widened.unwrap_or((inner, kind));
        let changed = if negate {
            inner ^ inner.sign_mask()
        } else {
            inner.resize(from.bits() - 1).resize(from.bits())
        };
        if from == kind { changed } else { changed.convert(from, kind) }
    };
    match x.prim() {
        Some(Prim::Float(FloatPrim::AnyNan, of)) if of == kind => up_to_nan(x.arg(0), kind, depth),
        Some(Prim::Xor) if x.arg(1) == x.sign_mask() => with_sign(x.arg(0), true),
        Some(Prim::ZExt(width))
            if x.arg(0).prim() == Some(Prim::Trunc(width - 1))
                && x.arg(0).arg(0).width() == width =>
        {
            with_sign(x.arg(0).arg(0), false)
        }
        Some(Prim::Ite) => {
            let [a, b] = [1, 2].map(|at| up_to_nan(x.arg(at), kind, depth));
            let is_nan = a.as_const().is_some_and(|word| kind.to_f64(word).is_nan());
            match both_narrowed(a, b, kind) {
                _ if is_nan
                    && x.arg(0).prim() == Some(Prim::Float(FloatPrim::IsNan, kind))
                    && x.arg(0).arg(0) == b =>
                {
                    b
                }
                Some((a, b, from)) => x.arg(0).select(a, b).convert(from, kind),
                None => x.arg(0).select(a, b),
            }
        }
        _ => x,
    }
}

/// A simpler way to ask whether `x` has the bits of a constant.
pub(super) fn compare<'a>(x: Bits<'a>, constant: Bits<'a>) -> Option<Bits<'a>> {
    let word = constant.as_const()?;
    let mut kinds = COMMON_FLOATS.into_iter().filter(|kind| kind.bits() == x.width());
    kinds.find_map(|kind| {
        let plain = (!kind.to_f64(word).is_nan()).then(|| up_to_nan(x, kind, MAX_DEPTH))?;
        match before_widening(plain, kind) {
            Some((inner, from)) => Some(
                narrowed(constant, kind, from).map_or(x.arena.bool(false), |c| inner.equals(c)),
            ),
            None => (plain != x).then(|| plain.equals(constant)),
        }
    })
}

/// The sign bit of a conversion, which needs no rounding.
pub(super) fn sign(x: Bits<'_>) -> Option<Bits<'_>> {
    match x.prim()? {
        Prim::Float(FloatPrim::Convert(to), from)
            if to.has_arithmetic() && from.has_arithmetic() =>
        {
            Some(x.arg(0).is_negative() & !x.arg(0).is_nan(from))
        }
        _ => None,
    }
}

pub(super) fn rewrite<'a>(prim: FloatPrim, kind: FloatKind, args: &[Bits<'a>]) -> Option<Bits<'a>> {
    let (x, last) = (args[0], args[args.len() - 1]);
    let on = |prim, kind, args: &[Bits<'a>]| x.arena.apply(Prim::Float(prim, kind), args);
    let mut plain: Operands<Bits> = args.into();
    for arg in &mut plain[..blind_operands(prim, args.len())] {
        *arg = up_to_nan(*arg, kind, MAX_DEPTH);
    }
    if plain[..] != *args {
        return Some(on(prim, kind, &plain));
    }
    match prim {
        FloatPrim::FromSigned | FloatPrim::FromUnsigned => match before_extension(x)? {
            (inner, false) => Some(on(FloatPrim::FromUnsigned, kind, &[inner, last])),
            (inner, true) => {
                (prim == FloatPrim::FromSigned).then(|| on(prim, kind, &[inner, last]))
            }
        },
        FloatPrim::Convert(to) if to == kind => Some(x.canonical(kind)),
        FloatPrim::Convert(to) if is_widening(kind, to) && last != x.nearest_even() => {
            Some(x.convert(kind, to))
        }
        FloatPrim::Convert(to)
            if let Some(Prim::Float(
                from @ (FloatPrim::FromSigned | FloatPrim::FromUnsigned),
                of,
            )) = x.prim() =>
        {
            let is_exact =
                of == kind && kind.has_arithmetic() && x.arg(0).width() <= kind.precision();
            is_exact.then(|| on(from, to, &[x.arg(0), last]))
        }
        FloatPrim::Convert(_)
        | FloatPrim::IsNan
        | FloatPrim::IsInf
        | FloatPrim::ToSigned(_)
        | FloatPrim::ToUnsigned(_) => {
            let (inner, from) = before_widening(x, kind)?;
            Some(on(prim, from, &[&[inner], &args[1..]].concat()))
        }
        // A factor of 1 or -1 leaves a sum, and an addend of -0 a product.
        FloatPrim::Fma if last == x.nearest_even() => {
            let is = |at: usize, value| {
                args[at].as_const() == Some(kind.round_f64(value, Rounding::NearestEven))
            };
            match () {
                _ if is(1, 1.0) => Some(on(FloatPrim::Add, kind, &[x, args[2], last])),
                _ if is(1, -1.0) => Some(on(FloatPrim::Sub, kind, &[args[2], x, last])),
                _ => is(2, -0.0).then(|| on(FloatPrim::Mul, kind, &[x, args[1], last])),
            }
        }
        // Whether rounding changes a value does not depend on its direction.
        FloatPrim::Eq
            if let Some((rounded, value)) =
                [(x, last), (last, x)].into_iter().find(|(a, b)| {
                    a.prim() == Some(Prim::Float(FloatPrim::RoundIntegral, kind))
                        && a.arg(0) == *b
                        && a.arg(1) != a.nearest_even()
                }) =>
        {
            Some(on(prim, kind, &[value, rounded.with_args(&[value, x.nearest_even()])]))
        }
        FloatPrim::Eq | FloatPrim::Lt => {
            both_narrowed(x, last, kind).map(|(a, b, from)| on(prim, from, &[a, b]))
        }
        _ => None,
    }
}
