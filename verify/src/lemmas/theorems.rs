//! The facts that Z3 is told without a proof, because it finds none at real sizes. The lock names each where it is used.

use super::{Statements, Suggest};
use plumb_ir::{Bits, COMMON_FLOATS, FloatKind, FloatPrim, Prim, Rounding};

/// A published theorem.
pub struct Theorem {
    pub name: &'static str,
    pub statement: &'static str,
    /// Whether it is told with the encoding in integers, rather than that in bit-vectors.
    pub(super) is_for_integers: bool,
    pub(super) suggest: Suggest,
}

pub const THEOREMS: &[Theorem] = &[
    Theorem {
        name: "monotone_rounding",
        statement: "Rounding keeps order: if one integer is at most another, so are the floats that they round to (Boldo and \
        Melquiond 2011, Flocq's `round_le`).",
        is_for_integers: true,
        suggest: monotone_rounding,
    },
    Theorem {
        name: "double_rounding",
        statement: "One add, subtract, multiply, divide or square root, done in at least 2p + 2 bits and rounded to the \
        nearest value of p bits, equals the direct one (Figueroa 1995; Roux 2014 for subnormals). Roux leaves out a `bf16` \
        product in `f32`, which is either exact there or rounds to zero both ways.",
        is_for_integers: false,
        suggest: double_rounding,
    },
    Theorem {
        name: "single_rounding",
        statement: "A sum, a product and a fused multiply-add are each the exact result, rounded once (IEEE 754-2019, 4.3 and \
        5.4.1). So to nearest, `fma(a, 1, c)` is `a + c`, `fma(a, -1, c)` is `c - a`, and `fma(a, b, -0)` is `a * b`.",
        is_for_integers: false,
        suggest: single_rounding,
    },
];

/// Whether the theorem covers `prim`. The bounds are those of Flocq's `round_round_*_FLT`, but for a product's:
/// that has 2p bits, so it is exact in `wide` unless it is below half of `kind`'s least subnormal, and then
/// both ways give zero.
fn rounds_twice_alike(prim: FloatPrim, kind: FloatKind, wide: FloatKind) -> bool {
    // The least subnormal is 2 to the power of minus this.
    let depth = |kind: FloatKind| kind.max_exponent() + kind.precision() - 2;
    let margin = match prim {
        FloatPrim::Add | FloatPrim::Sub => 0,
        FloatPrim::Mul => 2 * kind.precision(),
        _ => kind.precision() + 2,
    };
    wide.precision() >= 2 * kind.precision() + 2
        && wide.max_exponent() >= kind.max_exponent()
        && depth(wide) >= depth(kind) + margin
}

fn double_rounding<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    use FloatPrim::{Add, Div, Mul, Sqrt, Sub};
    let Some(Prim::Float(prim @ (Add | Sub | Mul | Div | Sqrt), kind)) = site.prim() else {
        return;
    };
    for wide in COMMON_FLOATS.into_iter().filter(|wide| rounds_twice_alike(prim, kind, *wide)) {
        if facts.terms.iter().any(|other| other.prim() == Some(Prim::Float(prim, wide))) {
            facts.state([site.arg(0), site.arg(usize::from(prim != Sqrt))], |[a, b]| {
                let [direct, widened] = [kind, wide].map(|to| {
                    let [a, b] = [a, b].map(|x| if to == kind { x } else { x.convert(kind, to) });
                    let args = [a, b, a.nearest_even()];
                    a.arena
                        .apply(Prim::Float(prim, to), if prim == Sqrt { &args[..1] } else { &args })
                });
                direct.equals(widened.convert(wide, kind))
            });
        }
    }
}

fn monotone_rounding<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    use FloatPrim::{FromSigned, FromUnsigned, Lt};
    let Some(prim @ Prim::Float(from @ (FromSigned | FromUnsigned), kind)) = site.prim() else {
        return;
    };
    let is_alike = |other: &Bits<'a>| {
        *other != site && other.prim() == Some(prim) && other.arg(0).width() == site.arg(0).width()
    };
    for other in Vec::from_iter(
        facts.terms.iter().copied().filter(is_alike).filter(|_| kind.has_arithmetic()),
    ) {
        facts.state([site.arg(0), other.arg(0), site.arg(1)], |[a, b, rounding]| {
            let is_at_most = if from == FromSigned { !b.slt(a) } else { a.ule(b) };
            let [x, y] = [a, b].map(|integer| integer.with(prim, rounding));
            !x.is_nan(kind) & is_at_most.implies(!y.with(Prim::Float(Lt, kind), x))
        });
    }
}

fn single_rounding<'a>(facts: &mut Statements<'a>, site: Bits<'a>) {
    use FloatPrim::{Add, Fma, Mul, Sub};
    let Some(Prim::Float(Fma, kind)) = site.prim() else { return };
    // The operand of `fma` that is a constant, its value, and what is left of the others.
    for (at, value, prim, others) in
        [(1, 1.0, Add, [0, 2]), (1, -1.0, Sub, [2, 0]), (2, -0.0, Mul, [0, 1])]
    {
        let word = kind.round_f64(value, Rounding::NearestEven);
        if site.arg(at).as_const() == Some(word) {
            facts.state([0, 1, 2].map(|at| site.arg(at)), |args| {
                let on = |prim, args: &[_]| to_nearest(Prim::Float(prim, kind), args);
                args[at]
                    .is(word)
                    .implies(on(Fma, &args).equals(on(prim, &others.map(|at| args[at]))))
            });
        }
    }
}

fn to_nearest<'a>(prim: Prim, args: &[Bits<'a>]) -> Bits<'a> {
    args[0].arena.apply(prim, &[args, &[args[0].nearest_even()]].concat())
}
