//! Spells out the primitives that SMT-LIB lacks, in those that it has.

use super::softfloat;
use plumb_ir::{Bits, FloatPrim, Prim};

/// `root`, in which each primitive that `is_wanted` is a bit-vector operator, float arithmetic or a library function.
pub(crate) fn expand(root: Bits<'_>, is_wanted: impl Fn(Prim) -> bool) -> Bits<'_> {
    root.arena.rebuild(&[root], |old, args| {
        if let Some(Prim::Float(FloatPrim::Sub, kind)) = old.prim() {
            let terms = [args[0], args[1] ^ args[1].sign_mask(), args[2]];
            return root.arena.apply(Prim::Float(FloatPrim::Add, kind), &terms);
        }
        let spelled = match old.prim().filter(|prim| is_wanted(*prim)) {
            Some(Prim::Clz) => Some(count_leading_zeros(args[0])),
            Some(Prim::Ctz) => Some(count_zeros(args[0], 0..args[0].width())),
            Some(Prim::Popcount) => Some(count_ones(args[0])),
            Some(Prim::ReverseBits) => Some(reverse(args[0])),
            Some(Prim::Pow) => Some(power(args[0], args[1])),
            Some(Prim::Float(prim, kind)) => softfloat::spell(prim, kind, args),
            _ => None,
        };
        spelled.unwrap_or_else(|| old.with_args(args))
    })[0]
}

/// The width that holds any count of `x`'s bits.
fn count_width(x: Bits<'_>) -> u32 {
    x.width().ilog2() + 1
}

pub(super) fn count_leading_zeros(x: Bits<'_>) -> Bits<'_> {
    count_zeros(x, (0..x.width()).rev())
}

/// How many of `places` come before the first at which `x` has a one.
fn count_zeros(x: Bits<'_>, places: impl Iterator<Item = u32>) -> Bits<'_> {
    let count = |count: usize| x.arena.constant(count_width(x), count as u32);
    let places: Vec<u32> = places.collect();
    let last_first = places.iter().enumerate().rev();
    last_first
        .fold(count(places.len()), |later, (before, at)| x.bit(*at).select(count(before), later))
        .resize(x.width())
}

fn count_ones(x: Bits<'_>) -> Bits<'_> {
    let mut sums: Vec<Bits> = (0..x.width()).map(|at| x.bit(at).resize(count_width(x))).collect();
    while sums.len() > 1 {
        sums = sums.chunks(2).map(|pair| pair[1..].iter().fold(pair[0], |a, b| a + *b)).collect();
    }
    sums[0].resize(x.width())
}

fn reverse(x: Bits<'_>) -> Bits<'_> {
    let width = x.width();
    (0..width).fold(x.like(0u8), |all, at| all | x.bit(at).resize(width).up(width - 1 - at))
}

/// Squares and multiplies.
fn power<'a>(base: Bits<'a>, exponent: Bits<'a>) -> Bits<'a> {
    (0..base.width()).rev().fold(base.like(1u8), |power, at| {
        let square = power * power;
        exponent.bit(at).select(square * base, square)
    })
}
