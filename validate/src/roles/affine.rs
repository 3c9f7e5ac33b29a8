//! Affine expressions.

use crate::execute::{Executor, Stop};
use plumb_mlir::AffineExpr;
use plumb_semantics::Lane;

pub(crate) fn evaluate(
    executor: &mut Executor,
    expr: &AffineExpr,
    dims: &[Lane],
    symbols: &[Lane],
) -> Result<Lane, Stop> {
    match expr {
        AffineExpr::Constant(number) => {
            let bits = executor.number(*number);
            Some(Lane::defined(executor.terms(), bits))
        }
        AffineExpr::Dim(at) => dims.get(*at).copied(),
        AffineExpr::Symbol(at) => symbols.get(*at).copied(),
        AffineExpr::Binary(..) => None,
    }
    .ok_or_else(|| Stop::unsupported("its map is not modelled"))
}
