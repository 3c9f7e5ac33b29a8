//! The dynamic sizes of tensors. Equal types need not have equal sizes, and a size may be 0 or 1.
//!
//! Code can only compare a size with those two and with another, so two bits tell all that matters.

use plumb_ir::{Dim, Scalar, Shape, Signedness, Term, Terms, Type};
use plumb_semantics::Lane;

pub(super) const SIZE: Scalar = Scalar::Int(2, Signedness::Unsigned);

/// The axes of `ty` that are dynamic. One size stands for the whole shape of an unranked tensor.
pub(super) fn axes(ty: Type) -> Vec<usize> {
    match ty.shape() {
        Shape::Tensor { dims, .. } => {
            (0..dims.len()).filter(|at| dims[*at] == Dim::Dynamic).collect()
        }
        Shape::UnrankedTensor => vec![0],
        _ => Vec::new(),
    }
}

pub(super) fn count(ty: Type) -> usize {
    axes(ty).len()
}

/// That none of `sizes` is known to be zero.
pub(super) fn has_lanes<'l>(terms: &mut Terms, sizes: impl IntoIterator<Item = &'l Lane>) -> Term {
    sizes.into_iter().fold(terms.bool(true), |all, size| {
        let is_zero = terms.is(size.bits, 0u8);
        let may_be_positive = terms.implies(is_zero, size.poison);
        terms.and(all, may_be_positive)
    })
}
