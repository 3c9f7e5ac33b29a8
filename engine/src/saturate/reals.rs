//! Float constants where licensed rules take them for real numbers.

use crate::graph::Graph;
use egg::Id;
use plumb_ir::{Constant, FloatKind, FloatPrim, Prim, Rounding, Word};
use plumb_semantics::Polynomial;

fn format(constant: &Constant) -> Option<FloatKind> {
    constant.ty.elem().float().filter(|kind| kind.has_arithmetic())
}

/// Whether some lane is an infinity or a NaN.
pub(crate) fn is_unreal(constant: &Constant) -> bool {
    let lanes = format(constant).zip(constant.words());
    lanes.is_some_and(|(kind, words)| words.iter().any(|it| !kind.to_f64(it).is_finite()))
}

/// The constants that the operands of an e-node are, if they all are.
pub(crate) fn operands<'g>(graph: &'g Graph<'_>, id: Id) -> Option<Vec<&'g Constant>> {
    let children = &graph.node(id).children;
    children
        .iter()
        .map(|it| graph.constant(*it))
        .collect::<Option<_>>()
        .filter(|_| !children.is_empty())
}

/// Whether an op on constants does not round, so that it equals its result over the reals too.
pub(super) fn is_exact(op: Polynomial, operands: &[&Constant]) -> bool {
    let (&[one, other], true) = (operands, op.is_of_params) else { return false };
    let (Some(kind), Some(one), Some(other)) = (format(one), one.as_splat(), other.as_splat())
    else {
        return false;
    };
    let [low, high] = [Rounding::Downward, Rounding::Upward].map(|way| {
        let args = [one, other, Word::from(way as u8)];
        kind.to_f64(Prim::Float(op.prim, kind).eval(kind.bits(), &args))
    });
    op.prim != FloatPrim::Fma && low == high && low.is_finite()
}

/// Whether a result that may be rounded still shows what its operands were: it does not overflow or underflow, and
/// neither is lost in the other. A licence allows these too, but `x * 1e30 * 1e30` is of more use than `x * inf`.
pub(crate) fn is_faithful(result: &Constant, operands: &[&Constant]) -> bool {
    let Some((kind, words)) = format(result).zip(result.words()) else { return true };
    let least_normal = 2f64.powi(1 - kind.max_exponent() as i32);
    words.iter().enumerate().all(|(lane, word)| {
        let size = kind.to_f64(word).abs();
        let is_lost = |operand: &&Constant| {
            let words = operand.words().filter(|_| format(operand) == Some(kind));
            let word = words.and_then(|it| operand.lane(lane).or(it.iter().next()));
            word.is_some_and(|it| kind.to_f64(it).abs() == size)
        };
        size.is_finite() && size >= least_normal && !operands.iter().any(is_lost)
    })
}
