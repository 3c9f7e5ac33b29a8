//! Constants whose attribute has another type than their result, as lowerings write them:
//! `llvm.mlir.constant(1 : index) : i64`, or a tensor of several dimensions for a flat `!spirv.array`.

use plumb_ir::{Constant, Scalar, Signedness, signed};
use plumb_mlir::{Attribute, Parts};

/// The attribute's lanes at the result's type. An integer is extended as its type says, or truncated, and
/// a float may be held as its bits.
pub(super) fn constant(parts: &Parts, key: &str) -> Option<Constant> {
    let Attribute::Constant(written) = parts.value(key)? else { return None };
    let ty = parts.types().last().filter(|ty| ty.shape().has_constants())?;
    let (from, to) = (written.ty.elem(), ty.elem());
    let fits = from == to
        || matches!(to, Scalar::Int(width, _) if from.bits(64) == width || from.is_int() && from != Scalar::BOOL);
    let has_lanes =
        written.as_splat().is_some() || written.ty.shape().lanes() == ty.shape().lanes();
    let words = written.words()?.iter().map(|word| match from {
        Scalar::Int(_, Signedness::Unsigned) => word,
        _ => signed(word, from.bits(64)).as_u256(),
    });
    (fits && has_lanes).then(|| Constant { ty, ..Constant::from_words(ty, words.collect()) })
}
