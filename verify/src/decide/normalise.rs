//! Rewrites a term into an equal one in which more is shared, so that most goals fold to `false`.

mod floats;

pub(super) use floats::{blind_operands, is_widening};

use super::{expand, ring};
use plumb_ir::{Bits, Operands};
use plumb_ir::{Prim, Term, Word, low_mask};
use rustc_hash::FxHashMap;

/// How far one rewrite may set off others, which bounds the stack.
const MAX_DEPTH: u32 = 48;

#[derive(Default)]
pub(super) struct Normaliser {
    done: FxHashMap<Term, Term>,
    depth: u32,
}

/// The operand of an extension, and whether that is signed.
fn before_extension(x: Bits<'_>) -> Option<(Bits<'_>, bool)> {
    match x.prim()? {
        Prim::ZExt(_) => Some((x.arg(0), false)),
        Prim::SExt(_) => Some((x.arg(0), true)),
        _ => None,
    }
}

fn extend(x: Bits<'_>, signed: bool, width: u32) -> Bits<'_> {
    if signed { x.sext(width) } else { x.resize(width) }
}

fn exact_log2(x: Bits<'_>) -> Option<u32> {
    x.as_const().filter(|word| word.is_power_of_two()).map(Word::trailing_zeros)
}

impl Normaliser {
    /// The normal form of `x`, most of whose operands are normal already.
    pub fn normal<'a>(&mut self, x: Bits<'a>) -> Bits<'a> {
        if let Some(done) = self.done.get(&x.term) {
            return x.arena.get(*done);
        }
        if x.prim().is_none() || self.depth == MAX_DEPTH {
            return x;
        }
        self.depth += 1;
        let old = x.args();
        let args: Operands<Bits> = old.iter().map(|arg| self.normal(*arg)).collect();
        let next = if args == old { rewrite(x, &args) } else { Some(x.with_args(&args)) };
        let result = next.filter(|next| *next != x).map_or(x, |next| self.normal(next));
        self.depth -= 1;
        self.done.insert(x.term, result.term);
        self.done.insert(result.term, result.term);
        result
    }
}

/// One step at the top of `x`.
fn rewrite<'a>(x: Bits<'a>, args: &[Bits<'a>]) -> Option<Bits<'a>> {
    let (prim, width) = (x.prim()?, x.width());
    let (a, b) = (args[0], args[args.len() - 1]);
    match prim {
        Prim::Float(prim, kind) => floats::rewrite(prim, kind, args),
        // Dropping one bit is most often a float's magnitude, which is looked for in this form.
        Prim::Trunc(_)
            if width + 1 == a.width()
                && floats::is_width(a.width())
                && !matches!(
                    a.prim(),
                    Some(Prim::Trunc(_) | Prim::ZExt(_) | Prim::SExt(_) | Prim::Mul)
                ) =>
        {
            None
        }
        Prim::Trunc(_) => truncate(a, width),
        Prim::ZExt(_) | Prim::SExt(_) => {
            let (inner, signed) = before_extension(a)?;
            (!signed || prim == Prim::SExt(width)).then(|| extend(inner, signed, width))
        }
        Prim::And => {
            let mask = b.as_const()?;
            (mask == low_mask(mask.count_ones())).then(|| a.resize(mask.count_ones()).resize(width))
        }
        Prim::Shl | Prim::LShr if b.as_const()? >= Word::from(width) => Some(x.like(0u8)),
        Prim::LShr | Prim::AShr => {
            let (inner, places) = a.operands_of(Prim::Shl).filter(|(_, places)| *places == b)?;
            let places = places.as_const().filter(|places| *places < Word::from(width))?;
            Some(extend(inner.resize(width - places.as_u32()), prim == Prim::AShr, width))
        }
        Prim::Ite if a.prim() == Some(Prim::Not) => Some(a.arg(0).select(b, args[1])),
        Prim::Ite => {
            let arm = |arm: Bits<'a>, taken| match arm.prim() {
                Some(Prim::Ite) if arm.arg(0) == a => arm.arg(taken),
                _ => arm,
            };
            Some(a.select(arm(args[1], 1), arm(b, 2)))
        }
        Prim::Eq => {
            (ring::compare(a, b).map(|equal| x.arena.bool(equal))).or_else(|| floats::compare(a, b))
        }
        Prim::Slt if b.as_const() == Some(Word::ZERO) => floats::sign(a),
        Prim::Mul => multiply(a, b),
        Prim::UMulOverflows | Prim::SMulOverflows => overflows(a, b, prim == Prim::SMulOverflows),
        Prim::UDiv | Prim::URem | Prim::SDiv | Prim::SRem => divide(prim, a, b),
        Prim::Pow => b.as_const().map(|_| expand::power(a, b)),
        _ => None,
    }
}

/// The low bits of a sum, a product or a bitwise result depend only on those of the operands.
fn truncate(x: Bits<'_>, width: u32) -> Option<Bits<'_>> {
    let args = x.args();
    let low = |index: usize| args[index].resize(width);
    Some(match x.prim()? {
        Prim::Trunc(_) => low(0),
        Prim::ZExt(_) | Prim::SExt(_) if width <= args[0].width() => low(0),
        Prim::ZExt(_) => args[0].resize(width),
        Prim::SExt(_) => args[0].sext(width),
        Prim::Not => !low(0),
        Prim::And | Prim::Or | Prim::Xor | Prim::Add | Prim::Sub | Prim::Mul => {
            x.with_args(&[low(0), low(1)])
        }
        Prim::Ite => args[0].select(low(1), low(2)),
        Prim::Shl => low(0).up(args[1].as_const()?.min(width.into()).as_u32()),
        _ => return None,
    })
}

/// The operands before they were extended, if both were in the same way, and whether that was signed.
fn both_extended<'a>(a: Bits<'a>, b: Bits<'a>) -> Option<(Bits<'a>, Bits<'a>, bool)> {
    let ((a, signed), (b, same)) = (before_extension(a)?, before_extension(b)?);
    let width = a.width().max(b.width());
    (signed == same).then(|| (extend(a, signed, width), extend(b, signed, width), signed))
}

fn multiply<'a>(a: Bits<'a>, b: Bits<'a>) -> Option<Bits<'a>> {
    if let Some(places) = exact_log2(b) {
        return Some(a.up(places));
    }
    if let Some(places) = b.as_const().and_then(|_| exact_log2(-b)) {
        return Some(-a.up(places));
    }
    for (quotient, divisor) in [(a, b), (b, a)] {
        for (divide, remainder) in [(Prim::UDiv, Prim::URem), (Prim::SDiv, Prim::SRem)] {
            if let Some((dividend, by)) = quotient.operands_of(divide)
                && by == divisor
            {
                return Some(dividend - dividend.with(remainder, divisor));
            }
        }
    }
    let (x, y, signed) = both_extended(a, b)?;
    let [divide, remainder] =
        if signed { [Prim::SDiv, Prim::SRem] } else { [Prim::UDiv, Prim::URem] };
    for (quotient, divisor) in [(x, y), (y, x)] {
        if let Some((dividend, _)) = quotient.operands_of(divide).filter(|(_, by)| *by == divisor) {
            let product = extend(dividend - dividend.with(remainder, divisor), signed, a.width());
            let wraps = dividend.equals(dividend.sign_mask()) & divisor.equals(divisor.ones());
            return Some(product.negate_if(wraps & a.arena.bool(signed)));
        }
    }
    let full = 2 * x.width();
    (full < a.width())
        .then(|| extend(extend(x, signed, full) * extend(y, signed, full), signed, a.width()))
}

fn overflows<'a>(a: Bits<'a>, b: Bits<'a>, signed: bool) -> Option<Bits<'a>> {
    if let Some((x, _, extended_signed)) = both_extended(a, b) {
        let needed = 2 * x.width() + u32::from(signed && !extended_signed);
        return (needed <= a.width() && (signed || !extended_signed)).then(|| a.arena.bool(false));
    }
    let factor = b.as_const().filter(|factor| *factor != 0);
    let Some(factor) = factor else { return b.as_const().map(|_| a.arena.bool(false)) };
    if !signed {
        return Some((b.ones() / b).ult(a));
    }
    let (least, most) = (b.sign_mask(), !b.sign_mask());
    let bound = |limit: Bits<'a>| limit.with(Prim::SDiv, b);
    Some(match plumb_ir::signed(factor, b.width()) {
        factor if factor == -1 => a.equals(least),
        factor if factor < 0 => a.slt(bound(most)) | bound(least).slt(a),
        _ => a.slt(bound(least)) | bound(most).slt(a),
    })
}

/// A signed quotient or remainder, in terms of the unsigned one of the magnitudes.
pub(super) fn by_magnitudes<'a>(prim: Prim, a: Bits<'a>, b: Bits<'a>) -> Bits<'a> {
    match prim {
        Prim::SDiv => (a.abs() / b.abs()).negate_if(a.is_negative() ^ b.is_negative()),
        _ => (a.abs() % b.abs()).negate_if(a.is_negative()),
    }
}

fn divide<'a>(prim: Prim, a: Bits<'a>, b: Bits<'a>) -> Option<Bits<'a>> {
    let width = a.width();
    let is_signed = matches!(prim, Prim::SDiv | Prim::SRem);
    if a == b {
        let is_quotient = matches!(prim, Prim::UDiv | Prim::SDiv);
        return Some(if is_quotient {
            a.is_zero().select(a.ones(), a.like(1u8))
        } else {
            a.like(0u8)
        });
    }
    if let Some(divisor) = b.as_const() {
        return match prim {
            _ if is_signed => Some(by_magnitudes(prim, a, b)),
            Prim::UDiv if divisor == 0 => Some(a.ones()),
            Prim::UDiv => exact_log2(b).map(|places| a.down(places)),
            _ => (divisor == 0 || divisor.is_power_of_two()).then(|| a & (b - b.like(1u8))),
        };
    }
    let (x, y, signed) = both_extended(a, b)?;
    Some(match (prim, signed) {
        (Prim::UDiv | Prim::SDiv, false) => y.is_zero().select(a.ones(), (x / y).resize(width)),
        (Prim::URem | Prim::SRem, false) => (x % y).resize(width),
        (Prim::SRem, true) => x.with(prim, y).sext(width),
        // Only the least value's quotient by -1, or at one bit by 0, needs one more bit.
        (Prim::SDiv, true) if x.width() > 1 => {
            (x.equals(x.sign_mask()) & y.equals(y.ones())).select(-a, x.with(prim, y).sext(width))
        }
        _ => return None,
    })
}
