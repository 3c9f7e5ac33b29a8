//! Lemmas on floats.

use super::Statements;
use plumb_ir::FloatPrim::{Add, Div, Mul, Sqrt, Sub};
use plumb_ir::{Bits, FloatKind, FloatPrim, Prim, Rounding};

/// The primitive and format of a sum, product or quotient, and its operands and rounding. A difference is a sum.
fn binary(site: Bits<'_>) -> Option<(FloatPrim, FloatKind, [Bits<'_>; 3])> {
    let Prim::Float(prim @ (Add | Sub | Mul | Div), kind) = site.prim()? else { return None };
    let [a, b, rounding] = [0, 1, 2].map(|at| site.arg(at));
    Some(if prim == Sub {
        (Add, kind, [a, negated(b), rounding])
    } else {
        (prim, kind, [a, b, rounding])
    })
}

fn on<'a>(prim: FloatPrim, kind: FloatKind, args: &[Bits<'a>]) -> Bits<'a> {
    args[0].arena.apply(Prim::Float(prim, kind), args)
}

fn magnitude(x: Bits<'_>) -> Bits<'_> {
    x & !x.sign_mask()
}

fn negated(x: Bits<'_>) -> Bits<'_> {
    x ^ x.sign_mask()
}

fn literal(like: Bits<'_>, kind: FloatKind, value: f64) -> Bits<'_> {
    like.like(kind.round_f64(value, Rounding::NearestEven))
}

pub(super) fn commuted_floats<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    if let Some((prim @ (Add | Mul), kind, args)) = binary(site) {
        facts
            .state(args, |[a, b, r]| on(prim, kind, &[a, b, r]).equals(on(prim, kind, &[b, a, r])));
    }
}

/// Arithmetic on a NaN gives NaN.
pub(super) fn nan_operand<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    if let Some((prim, kind, args)) = binary(site) {
        facts.state(args, |args| {
            (args[0].is_nan(kind) | args[1].is_nan(kind))
                .implies(on(prim, kind, &args).is_nan(kind))
        });
    }
}

/// Adding a zero, multiplying by a zero, and multiplying or dividing by one.
pub(super) fn neutral_operand<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let Some((prim, kind, [a, _, r])) = binary(site) else { return };
    let constants: &[f64] = match prim {
        Add => &[0.0, -0.0],
        Mul => &[0.0, -0.0, 1.0, -1.0],
        Div => &[1.0, -1.0],
        _ => &[],
    };
    for &value in constants {
        facts.state([a, r], |[a, r]| {
            let b = literal(a, kind, value);
            let scaled = a ^ (b & b.sign_mask());
            let result = match prim {
                Add => {
                    let zero = r.is(Rounding::Downward as u8).select(a | b, a & b);
                    magnitude(a).is_zero().select(zero, a.canonical(kind))
                }
                _ if value == 0.0 => {
                    let is_finite = !a.is_nan(kind) & !a.float(FloatPrim::IsInf, kind);
                    is_finite.select(scaled & a.sign_mask(), a.like(kind.nan()))
                }
                _ => scaled.canonical(kind),
            };
            on(prim, kind, &[a, b, r]).equals(result)
        });
    }
}

/// Negating both operands of a product or a quotient changes nothing.
pub(super) fn negated_operands<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let Some((prim @ (Mul | Div), kind, args)) = binary(site) else { return };
    facts.state(args, |[a, b, r]| {
        on(prim, kind, &[a, b, r]).equals(on(prim, kind, &[negated(a), negated(b), r]))
    });
}

/// The square root of a zero, of infinity, and of a negative number.
pub(super) fn special_root<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let Some(Prim::Float(Sqrt, kind)) = site.prim() else { return };
    facts.state([site.arg(0)], |[a]| {
        let (root, is_own_root) = (
            on(Sqrt, kind, &[a]),
            magnitude(a).is_zero() | a.equals(literal(a, kind, f64::INFINITY)),
        );
        is_own_root
            .select(root.equals(a), (a.is_negative() | a.is_nan(kind)).implies(root.is_nan(kind)))
    });
}

/// To nearest, negating the first operand negates a product or a quotient.
pub(super) fn negated_operand<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let Some((prim @ (Mul | Div), kind, [a, b, _])) = binary(site) else { return };
    facts.state([a, b], |[a, b]| {
        let [plain, changed] = [a, negated(a)].map(|a| on(prim, kind, &[a, b, a.nearest_even()]));
        changed.equals(negated(plain).canonical(kind))
    });
}

/// A product or a quotient is negative if just one operand is.
pub(super) fn product_sign<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    let Some((prim @ (Mul | Div), kind, args)) = binary(site) else { return };
    facts.state(args, |args| {
        let result = on(prim, kind, &args);
        result.is_nan(kind) | result.is_negative().equals((args[0] ^ args[1]).is_negative())
    });
}
