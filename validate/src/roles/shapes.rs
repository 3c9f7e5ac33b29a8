//! The dimensions of vectors, and the maps between dimensions.

use crate::execute::{Executor, Stop};
use plumb_ir::{Dim, Shape, Term, Type};
use plumb_mlir::{AffineExpr, AffineMap};

pub(super) fn dims_of(ty: Type) -> Result<Vec<Dim>, Stop> {
    match ty.shape() {
        Shape::Scalar => Ok(Vec::new()),
        Shape::Vector(dims) => Ok(dims.clone()),
        _ => Err(Stop::unsupported(format!("{ty} is not a vector"))),
    }
}

pub(super) fn extent(executor: &mut Executor, dim: Dim) -> Term {
    let size = executor.number(least(dim).cast_signed());
    let scale = if dim.fixed().is_some() { executor.number(1) } else { executor.vscale() };
    crate::execute::product(executor.terms(), scale, size)
}

pub(super) fn extents_of(executor: &mut Executor, ty: Type) -> Result<Vec<Term>, Stop> {
    Ok(dims_of(ty)?.into_iter().map(|dim| extent(executor, dim)).collect())
}

pub(super) fn least(dim: Dim) -> u64 {
    if let Dim::Fixed(size) | Dim::Scalable(size) = dim { size } else { 0 }
}

pub(super) fn misshapen() -> Stop {
    Stop::invalid("the shapes of its operands and results do not fit together")
}

/// The dimension that each result of a map is.
pub(super) fn projection(map: &AffineMap) -> Result<Vec<usize>, Stop> {
    let dim = |expr: &AffineExpr| if let AffineExpr::Dim(at) = expr { Some(*at) } else { None };
    let dims: Option<Vec<_>> = map.results.iter().map(dim).collect();
    dims.filter(|dims| (0..dims.len()).all(|at| !dims[..at].contains(&dims[at])))
        .ok_or_else(|| Stop::unsupported("its map is not a projected permutation"))
}
