//! Closes a goal's open widths. A value of an open width is held in enough bits for any, with zeros above it.

use crate::Query;
use plumb_ir::{Arena, Bits, FloatPrim, OpenWidth, Prim, Term, TermKind, is_open};
use plumb_semantics::Widths;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// Enough for a width, and for the difference of two.
const WIDTH_BITS: u32 = 10;

/// A query with no open width that has a solution if `query` has. Its variables are the query's, and then the
/// width of each open type variable.
pub(crate) fn closed(query: &Query) -> Query {
    if !query.widths.is_open() {
        return query.clone();
    }
    let (source, widths) = (&query.terms, &query.widths);
    let mut terms = plumb_ir::Terms::default();
    terms.is_verbatim = true;
    let arena = Arena::of(terms);
    let vars: Vec<_> = query.var_widths().map(|width| arena.var(room(widths, width))).collect();
    let sizes = widths.vars().map(|var| (var, arena.var(WIDTH_BITS))).collect();
    let masks = Masks { arena: &arena, widths, sizes };

    let mut held = BTreeMap::<Term, Masked>::new();
    for &term in &query.order {
        let width = source.width(term);
        let bits = match source.kind(term) {
            TermKind::Var(number) => vars[*number] & masks.mask(width),
            TermKind::Const(word) => masks.mask(width) & masks.mask(width).like(*word),
            TermKind::Apply(prim, args) => {
                masks.apply(*prim, &Vec::from_iter(args.iter().map(|arg| held[arg])), width)
            }
        };
        held.insert(term, Masked { bits, mask: masks.mask(width), width });
    }
    let goal = (masks.is_member() & held[&query.goal].bits).term;
    Query::within(arena.into_terms(), goal)
}

/// The bits that hold a value of a real or an open width. Most open widths get the same, so that their ops are alike.
fn room(widths: &Widths, width: u32) -> u32 {
    let of_vars = widths.vars().map(|var| widths.bounds(OpenWidth::of_var(var))[1]);
    of_vars.filter(|_| is_open(width)).fold(widths.bounds(width)[1], u32::max)
}

struct Masks<'a> {
    arena: &'a Arena,
    widths: &'a Widths,
    /// The width of each open type variable.
    sizes: BTreeMap<usize, Bits<'a>>,
}

#[derive(Clone, Copy)]
struct Masked<'a> {
    bits: Bits<'a>,
    mask: Bits<'a>,
    width: u32,
}

impl<'a> Masked<'a> {
    /// With copies of its sign above it.
    fn signed(self) -> Bits<'a> {
        let is_negative = !(self.bits & !self.mask.down(1)).is_zero();
        is_negative.select(self.bits | !self.mask, self.bits)
    }
}

fn is_among<'a>(number: Bits<'a>, runs: Vec<RangeInclusive<i32>>) -> Bits<'a> {
    let bound = |bound: &i32| number.number((*bound).into());
    number
        .arena
        .any(runs.iter().map(|run| !number.slt(bound(run.start())) & !bound(run.end()).slt(number)))
}

impl<'a> Masks<'a> {
    fn size(&self, width: u32) -> Bits<'a> {
        self.sum(&OpenWidth::of(width), WIDTH_BITS)
    }

    fn sum(&self, sum: &OpenWidth, bits: u32) -> Bits<'a> {
        let offset = self.arena.constant(bits, 0u8).number(sum.offset);
        sum.factors.iter().fold(offset, |sum, &(var, factor)| {
            let size = self.sizes[&var].resize(bits);
            match factor {
                1 => size + sum,
                -1 => sum - size,
                _ => size * size.number(factor) + sum,
            }
        })
    }

    /// As many ones as a real or an open width.
    fn mask(&self, width: u32) -> Bits<'a> {
        let most = room(self.widths, width);
        !(self.arena.constant(most, 0u8).ones() << self.size(width).resize(most))
    }

    fn is_member(&self) -> Bits<'a> {
        let in_domains = self.sizes.iter().map(|(var, size)| {
            // The second part follows from the first, but a SAT solver is slow to see it.
            let mask = self.mask(OpenWidth::of_var(*var));
            is_among(*size, self.widths.ranges(*var)) & (mask.down(1) & !mask).is_zero()
        });
        let in_gaps = self
            .widths
            .gaps()
            .map(|((a, b), runs)| is_among(self.sizes[&b] - self.sizes[&a], runs));
        let in_order = self.widths.inequalities().map(|sum| !self.sum(sum, 32).is_negative());
        self.arena.all(in_domains.chain(in_gaps).chain(in_order))
    }

    fn apply(&self, prim: Prim, args: &[Masked<'a>], width: u32) -> Bits<'a> {
        let (a, b, mask) = (args[0], args[args.len() - 1], self.mask(width));
        let bits = Vec::from_iter(args.iter().map(|arg| arg.bits));
        let plain = || self.arena.apply(prim.with_result_width(mask.width()), &bits);
        if !is_open(width) && !is_open(a.width) {
            return plain();
        }
        let unused = || (self.size(mask.width()) - self.size(width)).resize(mask.width());
        match prim {
            Prim::And | Prim::Or | Prim::Xor | Prim::Eq | Prim::Ult | Prim::Ite => plain(),
            Prim::LShr | Prim::URem | Prim::Popcount => plain(),
            Prim::Not | Prim::Add | Prim::Sub | Prim::Mul | Prim::Pow | Prim::Shl | Prim::UDiv => {
                plain() & mask
            }
            Prim::Slt | Prim::SDiv | Prim::SRem => a.signed().with(prim, b.signed()) & mask,
            Prim::AShr => a.signed().with(prim, b.bits) & mask,
            Prim::UMulOverflows => plain() | !((a.bits * b.bits) & !a.mask).is_zero(),
            Prim::SMulOverflows => {
                let product = a.signed() * b.signed();
                let kept = Masked { bits: product & a.mask, ..a }.signed();
                a.signed().with(prim, b.signed()) | !kept.equals(product)
            }
            Prim::ZExt(_) | Prim::Trunc(_) => a.bits.resize(mask.width()) & mask,
            Prim::SExt(_) => {
                a.signed().sext(mask.width().max(a.mask.width())).resize(mask.width()) & mask
            }
            Prim::Clz if a.bits.as_const() == Some(0u8.into()) => {
                self.size(width).resize(mask.width())
            }
            Prim::Clz => plain() - unused(),
            Prim::Ctz => (a.bits | !mask).unary(prim),
            Prim::ReverseBits => plain() >> unused(),
            Prim::Float(FloatPrim::FromSigned, _) => a.signed().with(prim, b.bits),
            Prim::Float(FloatPrim::ToSigned(_), _) => {
                let (whole, most) = (plain(), mask.down(1));
                most.slt(whole).select(most, whole.slt(!most).select(!most, whole)) & mask
            }
            Prim::Float(FloatPrim::ToUnsigned(_), _) => plain().umin(mask),
            // No other float primitive has an open width but `FromUnsigned`, which reads the zeros above it.
            Prim::Float(..) => plain(),
        }
    }
}
