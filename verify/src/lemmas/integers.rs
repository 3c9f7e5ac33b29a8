//! Lemmas on integers.

use super::Statements;
use plumb_ir::{Bits, Prim};
use std::collections::BTreeSet;

/// The sign of a bitwise result comes of the operands' signs.
pub(super) fn bitwise_sign<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    if let Some(prim @ (Prim::And | Prim::Or | Prim::Xor)) = site.prim()
        && site.width() > 1
    {
        facts.state([site.arg(0), site.arg(1)], |[a, b]| {
            a.with(prim, b).is_negative().equals(a.is_negative().with(prim, b.is_negative()))
        });
    }
}

/// Only equal operands have an exclusive or of zero.
pub(super) fn zero_xor<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    if let Some((a, b)) = site.operands_of(Prim::Xor).filter(|_| site.width() > 1) {
        facts.state([a, b], |[a, b]| (a ^ b).is_zero().equals(a.equals(b)));
    }
}

/// `a * b / b` is `a` if nothing overflows, which leaves no remainder.
pub(super) fn exact_quotient<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let (quotient, overflows) = match site.prim() {
        Some(Prim::URem) => (Prim::UDiv, Prim::UMulOverflows),
        Some(Prim::SRem) => (Prim::SDiv, Prim::SMulOverflows),
        _ => return,
    };
    let Some((a, b)) = site.arg(0).operands_of(Prim::Mul) else { return };
    for at in (0..2).filter(|at| [a, b][*at] == site.arg(1)) {
        facts.state([a, b], |args @ [a, b]| {
            let is_exact = (a * b).with(quotient, args[at]).equals(args[1 - at]);
            args[at].is_zero() | a.with(overflows, b) | is_exact
        });
    }
}

pub(super) fn commuted_product<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    if let Some(prim @ (Prim::Mul | Prim::UMulOverflows | Prim::SMulOverflows)) = site.prim() {
        facts.state([site.arg(0), site.arg(1)], |[a, b]| a.with(prim, b).equals(b.with(prim, a)));
    }
}

/// A quotient and a remainder are no more than the dividend, and a remainder is less than the divisor.
pub(super) fn division_bounds<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    if let Some((a, b)) = site.operands_of(Prim::UDiv) {
        facts.state([a, b], |[a, b]| b.is_zero() | (a / b).ule(a));
    }
    if let Some((a, b)) = site.operands_of(Prim::URem) {
        facts.state([a, b], |[a, b]| (a % b).ule(a) & (b.is_zero() | (a % b).ult(b)));
    }
}

/// A product ends in at least as many zeros as each factor.
pub(super) fn trailing_zeros<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    if let Some((a, b)) = site.operands_of(Prim::Mul) {
        facts.state([a, b], |[a, b]| ((a * b) & !a & (a - a.like(1u8))).is_zero());
    }
}

/// A product, a quotient or a remainder by a power of two is a shift or a mask.
pub(super) fn power_of_two<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let Some(prim @ (Prim::Mul | Prim::UMulOverflows | Prim::UDiv | Prim::URem)) = site.prim()
    else {
        return;
    };
    let (a, b) = (site.arg(0), site.arg(1));
    let counts_bits =
        |term: &Bits| matches!(term.prim(), Some(Prim::Clz | Prim::Ctz | Prim::Popcount));
    let mut amounts: Vec<_> =
        facts.shift_amounts().filter(|places| places.width() == a.width()).collect();
    if amounts.is_empty() && (prim == Prim::URem || facts.terms.iter().any(counts_bits)) {
        amounts.push(b.unary(Prim::Ctz));
    }
    let factors = if prim.is_commutative() { &[a, b][..] } else { &[a] };
    for (places, &a) in
        amounts.into_iter().flat_map(|places| factors.iter().map(move |a| (places, a)))
    {
        facts.state([a, places], |[a, places]| {
            let power = a.like(1u8) << places;
            let value = match prim {
                Prim::Mul => a << places,
                Prim::UMulOverflows => !(a << places >> places).equals(a),
                Prim::UDiv => a >> places,
                _ => a & (power - a.like(1u8)),
            };
            power.is_zero() | a.with(prim, power).equals(value)
        });
    }
}

/// `(a * b) * c` is `a * (b * c)`.
pub(super) fn regrouped_product<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let Some((first, second)) = site.operands_of(Prim::Mul) else { return };
    for (inner, c) in [(first, second), (second, first)] {
        if let Some((a, b)) = inner.operands_of(Prim::Mul) {
            facts.state([a, b, c], |[a, b, c]| {
                (a * b * c).equals(a * (b * c)) & (a * b * c).equals(b * (a * c))
            });
        }
    }
}

/// If `(a * b) * c` and `b * c` do not overflow, nor does `a * (b * c)`.
pub(super) fn regrouped_overflow<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let Some(prim @ (Prim::UMulOverflows | Prim::SMulOverflows)) = site.prim() else { return };
    for (inner, c) in [(site.arg(0), site.arg(1)), (site.arg(1), site.arg(0))] {
        for (a, b) in inner.operands_of(Prim::Mul).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
            facts.state([a, b, c], |[a, b, c]| {
                a.with(prim, b) | b.with(prim, c) | (a * b).with(prim, c) | !a.with(prim, b * c)
            });
        }
    }
}

/// A quotient or a remainder does not depend on the width that holds its operands.
pub(super) fn narrow_division<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let Some(prim @ (Prim::UDiv | Prim::URem | Prim::SDiv | Prim::SRem)) = site.prim() else {
        return;
    };
    let wider = facts
        .terms
        .iter()
        .filter(|other| other.prim() == Some(prim) && other.width() > site.width());
    for width in BTreeSet::from_iter(wider.map(|other| other.width())) {
        facts.state([site.arg(0), site.arg(1)], |[a, b]| {
            let is_signed = matches!(prim, Prim::SDiv | Prim::SRem);
            let extension = if is_signed { Prim::SExt(width) } else { Prim::ZExt(width) };
            let overflows =
                a.arena.bool(prim == Prim::SDiv) & a.equals(a.sign_mask()) & b.equals(b.ones());
            let wide = a.unary(extension).with(prim, b.unary(extension));
            b.is_zero() | overflows | wide.equals(a.with(prim, b).unary(extension))
        });
    }
}

/// `a / b * b` is `a - a % b`.
pub(super) fn quotient_times_divisor<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let (quotient, remainder) = match site.prim() {
        Some(Prim::UDiv) => (Prim::UDiv, Prim::URem),
        Some(Prim::SDiv) => (Prim::SDiv, Prim::SRem),
        _ => return,
    };
    if facts
        .terms
        .iter()
        .any(|other| other.prim() == Some(Prim::Mul) && other.width() == site.width())
    {
        facts.state([site.arg(0), site.arg(1)], |[a, b]| {
            (a.with(quotient, b) * b).equals(a - a.with(remainder, b))
        });
    }
}

/// A product with 0, 1 or -1.
pub(super) fn small_factor<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    for factor in site.operands_of(Prim::Mul).into_iter().flat_map(|(a, b)| [a, b]) {
        facts.state([factor], |[a]| {
            let times = |number| a.number(number) * a;
            times(0).is_zero() & times(1).equals(a) & times(-1).equals(-a)
        });
    }
}

/// The low bits of a product are the product of the low bits.
pub(super) fn low_product<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let Some((a, b)) = site.operands_of(Prim::Mul) else { return };
    let narrower =
        facts.terms.iter().filter(|it| it.prim() == Some(Prim::Mul) && it.width() < site.width());
    for width in BTreeSet::from_iter(narrower.map(|other| other.width())) {
        facts.state([a, b], |[a, b]| {
            (a * b).resize(width).equals(a.resize(width) * b.resize(width))
        });
    }
}

/// A product is that of the low halves, plus those of a low and a high half moved up.
pub(super) fn long_product<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let (width, half) = (site.width(), site.width().div_ceil(2));
    let Some((a, b)) = site.operands_of(Prim::Mul) else { return };
    let is_signed = a.prim() == Some(Prim::SExt(width)) && b.prim() == a.prim();
    let is_part = |other: &Bits<'a>| other.prim() == Some(Prim::Mul) && 2 * other.width() == width;
    if is_signed || facts.terms.iter().any(is_part) {
        let [low_a, low_b] = [a, b].map(|it| it.resize(half).resize(width));
        let [high_a, high_b] = [a, b].map(|it| it.with(Prim::AShr, it.like(half)));
        facts.state([low_a, high_a, low_b, high_b], |[a, p, b, q]| {
            ((a + p.up(half)) * (b + q.up(half))).equals(a * b + (a * q + b * p).up(half))
        });
    }
}
