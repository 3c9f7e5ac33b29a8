//! Constants whose attribute has another type than their result, as lowerings write them:
//! `llvm.mlir.constant(1 : index) : i64`, or a tensor of several dimensions for a flat `!spirv.array`.

use super::syntax;
use crate::execute::{Executor, Stop, Symbolic};
use plumb_ir::{Constant, ForeignOp, Scalar, Signedness, signed};
use plumb_mlir::{Attribute, Parts, Token};

/// The attribute's lanes at the result's type. An integer is extended as its type says, or truncated, and
/// a float may be held as its bits.
fn read(parts: &Parts) -> Option<Constant> {
    let literals = parts.tokens.iter().filter_map(|token| match token {
        Token::Literal(literal) => Some(Some(literal)),
        Token::Mark('[') => Some(None),
        _ => None,
    });
    let literals: Vec<_> = literals.chain(parts.attributes.get("value").map(Some)).collect();
    let [Some(Attribute::Constant(written))] = literals[..] else { return None };
    let ty = syntax::result_type(parts).filter(|ty| ty.shape().has_constants())?;
    let (from, to) = (written.ty.elem(), ty.elem());
    let fits = from == to
        || matches!(to, Scalar::Int(width, _) if from.bits(64) == width || from.is_int() && from != Scalar::BOOL);
    let has_lanes =
        written.as_splat().is_some() || written.ty.shape().lanes() == ty.shape().lanes();
    let words = written.words()?.iter().map(|word| match from {
        Scalar::Int(_, Signedness::Unsigned) => *word,
        _ => signed(*word, from.bits(64)).as_u256(),
    });
    (fits && has_lanes).then(|| Constant { ty, ..Constant::from_words(ty, words.collect()) })
}

/// The result of `op`, or `None` if it is no such constant.
pub(super) fn results(
    executor: &mut Executor,
    op: &ForeignOp,
) -> Option<Result<Vec<Symbolic>, Stop>> {
    matches!(op.name.as_str(), "llvm.mlir.constant" | "spirv.Constant").then_some(())?;
    let parts = syntax::read(executor.code, op, &["value"]);
    let constant = parts.and_then(|parts| read(&parts).ok_or_else(syntax::unreadable));
    Some(constant.and_then(|constant| Ok(vec![executor.constant(&constant)?])))
}
