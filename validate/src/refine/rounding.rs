//! Differences that are too large for rounding to explain, and so are differences over the reals.

use crate::execute::{Application, Run};
use plumb_ir::{Arena, Bits, FloatKind, FloatPrim, Prim, Rounding, Term, Terms, post_order};
use plumb_verify::reals::Formula;
use rustc_hash::{FxHashMap, FxHashSet};

/// The format in which errors are bounded.
const WIDE: FloatKind = FloatKind::F64;

/// A difference must be this many times the bound, which is itself rounded.
const MARGIN: f64 = 4.0;

/// A value, and how far the real one may be from it.
#[derive(Clone, Copy)]
struct Bounded<'a> {
    value: Bits<'a>,
    error: Bits<'a>,
}

fn number(arena: &Arena, value: f64) -> Bits<'_> {
    arena.constant(WIDE.bits(), WIDE.round_f64(value, Rounding::NearestEven))
}

fn apply<'a>(prim: FloatPrim, a: Bits<'a>, b: Bits<'a>) -> Bits<'a> {
    a.arena.apply(Prim::Float(prim, WIDE), &[a, b, a.nearest_even()])
}

fn size(value: Bits) -> Bits {
    value & !value.sign_mask()
}

fn widened(bits: Bits, kind: FloatKind) -> Bits {
    if kind == WIDE { bits } else { bits.convert(kind, WIDE) }
}

impl<'a> Bounded<'a> {
    /// With the error of one more rounding to `kind`, in any direction.
    fn rounded(self, kind: FloatKind) -> Bounded<'a> {
        let arena = self.value.arena;
        let step = number(arena, 0.5f64.powi(kind.precision() as i32 - 1));
        let relative = apply(FloatPrim::Mul, size(self.value), step);
        let own = apply(FloatPrim::Add, relative, number(arena, kind.to_f64(1u8.into())));
        Bounded { error: apply(FloatPrim::Add, self.error, own), ..self }
    }

    fn combined(self, prim: FloatPrim, other: Bounded<'a>) -> Bounded<'a> {
        use FloatPrim::{Add, Div, Lt, Mul, Sub};
        let value = apply(prim, self.value, other.value);
        let error = match prim {
            Mul => {
                let largest = apply(Add, size(other.value), other.error);
                let own = apply(Mul, self.error, largest);
                apply(Add, own, apply(Mul, size(self.value), other.error))
            }
            Div => {
                let least = apply(Sub, size(other.value), other.error);
                let spread = apply(Add, self.error, apply(Mul, size(value), other.error));
                let is_nonzero = least.like(0u8).with(Prim::Float(Lt, WIDE), least);
                is_nonzero.select(apply(Div, spread, least), number(value.arena, f64::INFINITY))
            }
            _ => apply(Add, self.error, other.error),
        };
        Bounded { value, error }
    }

    fn of(
        arena: &'a Arena,
        formula: &Formula,
        operands: &[Bounded<'a>],
        kind: FloatKind,
    ) -> Bounded<'a> {
        let of = |formula| Bounded::of(arena, formula, operands, kind);
        match formula {
            Formula::Operand(at) => operands[*at],
            Formula::Literal(value) => {
                let [value, error] = [*value, 0.0].map(|it| number(arena, it));
                Bounded { value, error }
            }
            Formula::Negation(value) => {
                let Bounded { value, error } = of(value);
                Bounded { value: value ^ value.sign_mask(), error }
            }
            Formula::Rounded(FloatPrim::Fma, args) => {
                let product = of(&args[0]).combined(FloatPrim::Mul, of(&args[1])).rounded(kind);
                product.combined(FloatPrim::Add, of(&args[2])).rounded(kind)
            }
            Formula::Rounded(prim, args) => {
                of(&args[0]).combined(*prim, of(&args[1])).rounded(kind)
            }
        }
    }
}

/// One float of one side.
pub(super) struct Computed<'r, 'a> {
    /// The side with every choice open, in which each op has a result of its own; and the float there.
    pub open: (&'r Run<'a>, Term),
    /// The same, with the choices made.
    pub chosen: (&'r Run<'a>, Term),
}

impl Computed<'_, '_> {
    /// The arithmetic that leads to it, and the values other than constants and arguments that it starts from.
    fn bound<'b>(&self, arena: &'b Arena, kind: FloatKind) -> (Bounded<'b>, FxHashSet<Term>) {
        let ((open, root), (run, value)) = (self.open, self.chosen);
        let mut sources = FxHashMap::<Term, (&Application, &Formula)>::default();
        let mut given = FxHashMap::from_iter([(root, value)]);
        for (it, chosen) in open.applications.iter().zip(&run.applications) {
            if let Some((_, arithmetic)) = &it.template.arithmetic
                && let bits = it.applied.lanes[0].bits
                && it.template.elems[0].float() == Some(kind)
                && arena.get(bits).as_const().is_none()
                && it.args.iter().all(|arg| arg.bits < bits)
            {
                sources.entry(bits).or_insert((it, &arithmetic.formula));
                given.extend(it.args.iter().zip(&chosen.args).map(|(a, b)| (a.bits, b.bits)));
            }
        }
        let operands = |term| sources.get(&term).map_or(&[][..], |(it, _)| &it.args).iter();
        let (mut bounds, mut leaves) = (FxHashMap::default(), FxHashSet::default());
        for term in post_order([root].into_iter(), |term| operands(term).map(|arg| arg.bits)) {
            let bits = arena.get(given[&term]);
            let exact = || Bounded { value: widened(bits, kind), error: number(arena, 0.0) };
            let bounded = match sources.get(&term) {
                Some((_, formula)) => {
                    let operands: Vec<_> = operands(term).map(|it| bounds[&it.bits]).collect();
                    Bounded::of(arena, formula, &operands, kind)
                }
                // It may have been folded from others.
                None if bits.as_const().is_some() => exact().rounded(kind),
                None => {
                    leaves.extend((!bits.is_var()).then(|| arena.terms().payload_aside(bits.term)));
                    exact()
                }
            };
            bounds.insert(term, bounded);
        }
        (bounds[&root], leaves)
    }
}

/// That two floats differ by more than every rounding on the way to either.
pub(super) fn differ_beyond_rounding(
    terms: &mut Terms,
    sides: [Computed; 2],
    kind: FloatKind,
) -> Term {
    terms.build(sides.each_ref().map(|side| side.chosen.1), |values| {
        let arena = values[0].arena;
        let [(old, from_old), (new, from_new)] = sides.each_ref().map(|it| it.bound(arena, kind));
        if from_old != from_new {
            return arena.bool(false);
        }
        let error = apply(FloatPrim::Add, old.error, new.error);
        let limit = apply(FloatPrim::Mul, error, number(arena, MARGIN));
        // The floats themselves must be near their real values too, as they are not after an overflow.
        let [before, after] = values.map(|bits| widened(bits, kind));
        let [apart, old_off, new_off] =
            [(old.value, new.value), (before, old.value), (after, new.value)]
                .map(|(a, b)| size(apply(FloatPrim::Sub, a, b)));
        let less = Prim::Float(FloatPrim::Lt, WIDE);
        limit.with(less, apart) & old_off.with(less, limit) & new_off.with(less, limit)
    })
}
