//! What boundary casts and known-bits masks mean.

use crate::{Lane, Machine};
use plumb_ir::{
    Fact, FloatKind, FloatPrim, Prim, Rounding, Scalar, Term, Terms, WORD_BITS, low_mask,
};

/// One lane of a boundary cast; `None` where the cast is opaque. Unknown upper bits are a new variable.
///
/// A float container holds the value exactly, so narrowing one that does not is poison. A NaN keeps its
/// sign and the top of its payload.
pub fn cast_lane(
    machine: Machine<'_>,
    terms: &mut Terms,
    lane: Lane,
    from: Scalar,
    to: Scalar,
) -> Option<Lane> {
    let (from_bits, to_bits) = (machine.bits(from), machine.bits(to));
    let bits = match (from, to) {
        _ if from == to => lane.bits,
        _ if !has_meaning(machine, from, to) => return None,
        _ if (from, to) != (from.storage(), to.storage()) => {
            let stored = cast_lane(machine, terms, lane, from.storage(), to.storage())?;
            return stored.of_type(machine, terms, to).ok();
        }
        (Scalar::Float(narrow), Scalar::Float(wide)) if holds(wide, narrow) => {
            widen_float(terms, lane.bits, narrow, wide)
        }
        (Scalar::Float(wide), Scalar::Float(narrow)) => {
            return Some(narrow_float(terms, lane, wide, narrow));
        }
        _ if to_bits <= from_bits => terms.resize(lane.bits, to_bits),
        _ => {
            let (any, upper) = (terms.var(to_bits), terms.constant(to_bits, !low_mask(from_bits)));
            let (garbage, low) = (terms.and(any, upper), terms.resize(lane.bits, to_bits));
            terms.or(garbage, low)
        }
    };
    Some(Lane { bits, ..lane })
}

/// Whether a boundary cast between these types is more than opaque.
pub fn has_meaning(machine: Machine<'_>, from: Scalar, to: Scalar) -> bool {
    let widths = [from, to].map(|scalar| machine.bits(scalar));
    match (from, to) {
        _ if from == to => true,
        (Scalar::Declared(_), Scalar::Declared(_)) => false,
        (Scalar::Declared(_), _) | (_, Scalar::Declared(_)) => {
            let stored = (from.storage(), to.storage());
            stored != (from, to) && has_meaning(machine, stored.0, stored.1)
        }
        _ if from.is_open() || to.is_open() => widths[0] == widths[1],
        _ if widths.iter().any(|bits| !(1..=WORD_BITS).contains(bits)) => false,
        (Scalar::Opaque(_), _) | (_, Scalar::Opaque(_)) => false,
        (Scalar::Float(one), Scalar::Float(other)) => holds(one, other) || holds(other, one),
        // Only the smallest floats are held as bit patterns.
        (Scalar::Float(kind), _) | (_, Scalar::Float(kind)) => {
            kind.bits() <= widths[0].min(widths[1]).min(8)
        }
        _ => true,
    }
}

/// Whether `wide` can be the container of `narrow`.
pub(crate) fn holds(wide: FloatKind, narrow: FloatKind) -> bool {
    wide.has_arithmetic() && narrow.has_arithmetic() && wide.bits() > narrow.bits()
}

pub(crate) fn convert(terms: &mut Terms, bits: Term, from: FloatKind, to: FloatKind) -> Term {
    let rounding = terms.constant(Rounding::BITS, Rounding::NearestEven as u32);
    terms.apply(Prim::Float(FloatPrim::Convert(to), from), &[bits, rounding])
}

pub(crate) fn is_nan(terms: &mut Terms, bits: Term, kind: FloatKind) -> Term {
    terms.apply(Prim::Float(FloatPrim::IsNan, kind), &[bits])
}

fn shift(terms: &mut Terms, bits: Term, left: i64) -> Term {
    let amount = terms.constant(terms.width(bits), left.unsigned_abs());
    terms.apply(if left < 0 { Prim::LShr } else { Prim::Shl }, &[bits, amount])
}

/// A NaN in another format, with its sign and as much of its payload as fits.
pub(crate) fn move_nan(terms: &mut Terms, nan: Term, from: FloatKind, to: FloatKind) -> Term {
    let nan = terms.resize(nan, from.bits().max(to.bits()));
    let mut field = |mask, distance: i64| {
        let mask = terms.constant(terms.width(nan), mask);
        let kept = terms.and(nan, mask);
        let moved = shift(terms, kept, distance);
        terms.resize(moved, to.bits())
    };
    let sign = field(
        plumb_ir::Word::ONE << (from.bits() - 1),
        i64::from(to.bits()) - i64::from(from.bits()),
    );
    let payload = field(
        low_mask(from.precision() - 1),
        i64::from(to.precision()) - i64::from(from.precision()),
    );
    let (quiet, exponent) = (
        terms.constant(to.bits(), to.nan()),
        terms.constant(to.bits(), to.infinity().unwrap_or_default()),
    );
    let (emptied, kept) = (terms.is(payload, 0u8), terms.or(payload, exponent));
    let magnitude = terms.ite(emptied, quiet, kept);
    terms.or(sign, magnitude)
}

fn widen_float(terms: &mut Terms, bits: Term, narrow: FloatKind, wide: FloatKind) -> Term {
    let (value, nan) = (convert(terms, bits, narrow, wide), move_nan(terms, bits, narrow, wide));
    terms.apply(Prim::Float(FloatPrim::AnyNan, wide), &[value, nan])
}

/// Each container that holds `bits`, by the values of new variables. Only a NaN has several: the low bits
/// of its payload are free, and they may be all the payload that the default NaN has.
pub(crate) fn any_container(
    terms: &mut Terms,
    bits: Term,
    narrow: FloatKind,
    wide: FloatKind,
) -> Term {
    let (value, nan) = (convert(terms, bits, narrow, wide), move_nan(terms, bits, narrow, wide));
    let (any, wants_bare) = (terms.var(wide.bits()), terms.var(1));
    let [low, quiet, unsigned] = [
        low_mask(wide.precision() - narrow.precision()),
        plumb_ir::Word::ONE << (wide.precision() - 2),
        low_mask(wide.bits() - 1),
    ]
    .map(|mask| terms.constant(wide.bits(), mask));
    let (low, size) = (terms.and(any, low), terms.and(nan, unsigned));
    let is_default = terms.is(size, wide.nan());
    let (is_bare, unquieted) =
        (terms.and(wants_bare, is_default), terms.apply(Prim::Xor, &[nan, quiet]));
    let top = terms.ite(is_bare, unquieted, nan);
    let payload = terms.or(top, low);
    let is_infinity = terms.apply(Prim::Float(FloatPrim::IsInf, wide), &[payload]);
    let payload = terms.ite(is_infinity, nan, payload);
    terms.apply(Prim::Float(FloatPrim::AnyNan, wide), &[value, payload])
}

fn narrow_float(terms: &mut Terms, lane: Lane, wide: FloatKind, narrow: FloatKind) -> Lane {
    let (value, nan) =
        (convert(terms, lane.bits, wide, narrow), move_nan(terms, lane.bits, wide, narrow));
    let back = convert(terms, value, narrow, wide);
    let (same, was_nan) = (
        terms.apply(Prim::Float(FloatPrim::Eq, wide), &[back, lane.bits]),
        is_nan(terms, lane.bits, wide),
    );
    let exact = terms.or(same, was_nan);
    let inexact = terms.not(exact);
    Lane {
        bits: terms.apply(Prim::Float(FloatPrim::AnyNan, narrow), &[value, nan]),
        poison: terms.or(lane.poison, inexact),
    }
}

/// The bits of an integer of which `fact` is true.
pub(crate) fn exact_fact(terms: &mut Terms, bits: Term, fact: Fact) -> Term {
    match fact {
        Fact::Ones => bits,
        Fact::Zeros => terms.not(bits),
        Fact::SignCopies => terms.build([bits], |[bits]| bits.is_negative().select(bits, !bits)),
    }
}

/// Whether `fact` is true of every bit of `lane` in `mask`, or the lane is poison.
pub fn facts_hold(terms: &mut Terms, lane: Lane, fact: Fact, mask: Term) -> Term {
    let exact = exact_fact(terms, lane.bits, fact);
    let false_bits = terms.not(exact);
    let claimed = terms.and(mask, false_bits);
    let holds = terms.is(claimed, 0u8);
    terms.or(lane.poison, holds)
}

#[cfg(test)]
mod tests {
    use super::*;
    use plumb_ir::Word;

    /// Soundness needs every container that holds a value to be reached from it.
    #[test]
    fn the_containers_of_a_value_are_those_that_narrow_to_it() {
        for narrow in [FloatKind::F16, FloatKind::BF16] {
            let mut terms = Terms::default();
            let bits = terms.var(16);
            let container = any_container(&mut terms, bits, narrow, FloatKind::F32);
            let given = terms.var(32);
            let [back, narrowed] = [container, given].map(|wide| {
                let lane = Lane::defined(&mut terms, wide);
                narrow_float(&mut terms, lane, FloatKind::F32, narrow).bits
            });
            let order = terms.reachable(&[container, back, narrowed]);
            let eval = |inputs: [Word; 4], wanted: Term| {
                let mut values = vec![Word::ZERO; terms.len()];
                terms.vars().iter().zip(inputs).for_each(|(var, word)| values[var.index()] = word);
                terms.eval(&order, &mut values);
                values[wanted.index()]
            };
            for word in
                [0x3f80_0000u32, 0x7f80_0000, 0x7f80_0001, 0xffc0_0000, 0x7fc0_0005, 0xffa1_e345]
            {
                let word = Word::from(word);
                let held = eval([word; 4], narrowed);
                let choices = [Word::ZERO, Word::ONE].map(|bare| [held, word, bare, word]);
                assert!(choices.iter().any(|inputs| eval(*inputs, container) == word), "{word:x}");
                assert!(choices.iter().all(|inputs| eval(*inputs, back) == held), "{word:x}");
            }
        }
    }
}
