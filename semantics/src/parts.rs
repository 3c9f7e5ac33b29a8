//! A value in several parts, as one term. The first part is in the lowest bits.

use plumb_ir::{Prim, Scalar, Term, Terms};

/// How far `split` looks for the parts that a term was joined from.
const MAX_DEPTH: u32 = 16;

pub(crate) fn widths(parts: &[Scalar]) -> Vec<u32> {
    parts.iter().map(|part| part.bits(0)).collect()
}

/// Only a lone part may have an open width.
pub fn join(terms: &mut Terms, parts: &[Term]) -> Term {
    if let [only] = parts {
        return *only;
    }
    let whole = parts.iter().map(|part| terms.width(*part)).sum();
    let (mut joined, mut offset) = (terms.constant(whole, 0u8), 0);
    for &part in parts {
        joined = terms.build([joined, part], |[all, part]| all | part.resize(whole).up(offset));
        offset += terms.width(part);
    }
    joined
}

/// The parts of these widths. Those of a term that [`join`] made are the very terms that it was given, so
/// that a solver sees a float op on a float, and not on a slice of bits.
pub fn split(terms: &mut Terms, whole: Term, widths: &[u32]) -> Vec<Term> {
    let starts = widths.iter().scan(0, |next, width| Some(std::mem::replace(next, *next + width)));
    let fields = starts.zip(widths);
    fields.map(|(start, width)| field(terms, whole, (start, *width), MAX_DEPTH)).collect()
}

fn field(terms: &mut Terms, term: Term, (start, width): (u32, u32), depth: u32) -> Term {
    if start == 0 && width == terms.width(term) {
        return term;
    }
    let args = terms.args(term).to_vec();
    let places = args.get(1).and_then(|arg| u32::try_from(terms.as_const(*arg)?).ok());
    let is_placed = |arg: &Term| matches!(terms.prim(*arg), Some(Prim::Shl | Prim::ZExt(_)));
    match (terms.prim(term).filter(|_| depth > 0), places) {
        (Some(Prim::Or), _) if args.iter().any(is_placed) => {
            let [a, b] = [0, 1].map(|at| field(terms, args[at], (start, width), depth - 1));
            terms.or(a, b)
        }
        (Some(Prim::Shl), Some(places)) if start + width <= places => terms.constant(width, 0u8),
        (Some(Prim::Shl), Some(places)) if start >= places => {
            field(terms, args[0], (start - places, width), depth - 1)
        }
        (Some(Prim::ZExt(_)), _) if start >= terms.width(args[0]) => terms.constant(width, 0u8),
        (Some(Prim::ZExt(_)), _) if Some(start + width) <= closed_width(terms, args[0]) => {
            field(terms, args[0], (start, width), depth - 1)
        }
        _ => terms.build([term], |[term]| term.down(start).resize(width)),
    }
}

fn closed_width(terms: &Terms, term: Term) -> Option<u32> {
    Some(terms.width(term)).filter(|width| !plumb_ir::is_open(*width))
}
