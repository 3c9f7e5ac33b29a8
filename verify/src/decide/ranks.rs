//! Shrinks floats that are only compared with each other.
//!
//! All that such comparisons see is which floats are NaN or infinite and how the rest are ordered, and a few floats can
//! stand in any such way in eight bits.

use plumb_ir::Bits;
use plumb_ir::{FloatKind, FloatPrim, Prim};
use rustc_hash::FxHashMap;

const SMALL: FloatKind = FloatKind::F8E5M2;

/// Fewer than the numbers of [`SMALL`].
const MAX_VARIABLES: usize = 128;

/// The format of the operands, if `x` compares floats.
fn compared(x: Bits<'_>) -> Option<FloatKind> {
    match x.prim()? {
        Prim::Float(FloatPrim::Eq | FloatPrim::Lt | FloatPrim::IsNan | FloatPrim::IsInf, kind) => {
            Some(kind)
        }
        _ => None,
    }
}

/// Conditions that can all hold if `roots` can, provided that every float that those compare is a variable
/// of one format, or a choice among such, and is read in no other way.
pub(super) fn shrunk<'a>(roots: &[Bits<'a>]) -> Option<Vec<Bits<'a>>> {
    let arena = roots.first()?.arena;
    let all = arena.reachable(roots);
    let kind = all.iter().find_map(|x| compared(*x))?;
    let is_choice = |x: Bits| x.prim() == Some(Prim::Ite);
    // Whether each term is read as such a float. Users come after their operands.
    let mut is_float = FxHashMap::default();
    for x in all.iter().rev() {
        let is_own = is_float.get(&x.term) == Some(&true);
        (compared(*x).is_none_or(|own| own == kind) && (!is_own || x.is_var() || is_choice(*x)))
            .then_some(())?;
        for (at, arg) in x.args().into_iter().enumerate() {
            let is_read = compared(*x).is_some() || is_own && at > 0;
            (*is_float.entry(arg.term).or_insert(is_read) == is_read).then_some(())?;
        }
    }
    let is_shrunk = |x: &Bits| x.is_var() && is_float.get(&x.term) == Some(&true);
    (all.iter().filter(|x| is_shrunk(x)).count() <= MAX_VARIABLES).then_some(())?;
    Some(arena.rebuild(roots, |old, args| match old.prim() {
        Some(Prim::Float(prim, _)) if compared(old).is_some() => {
            arena.apply(Prim::Float(prim, SMALL), args)
        }
        _ if is_shrunk(&old) => arena.var(SMALL.bits()),
        _ => old.with_args(args),
    }))
}
