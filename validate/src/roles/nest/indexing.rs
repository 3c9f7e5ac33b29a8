//! Which element of each operand an iteration of a nest touches, and how long its loops are.

use crate::execute::{Executor, Stop};
use crate::reading::{Reading, unreadable};
use crate::roles::tensor::check;
use plumb_ir::Term;
use plumb_mlir::{AffineExpr, AffineMap, AffineOp};

fn projection(dims: usize, axes: impl IntoIterator<Item = usize>) -> AffineMap {
    AffineMap { dims, symbols: 0, results: axes.into_iter().map(AffineExpr::Dim).collect() }
}

/// A map for each operand, given the rank of each.
pub(super) fn maps(reading: &Reading, ranks: &[usize]) -> Result<Vec<AffineMap>, Stop> {
    let (&first, &last) = ranks.first().zip(ranks.last()).ok_or_else(unreadable)?;
    let without = |rank: usize| {
        let dropped = reading.integers("dimensions")?;
        Ok(projection(rank, (0..rank).filter(|axis| !dropped.contains(&(*axis as i64)))))
    };
    let written = reading.attribute("indexing_maps").map(|_| reading.maps("indexing_maps"));
    let maps = match (&reading.def.name[..], written.transpose()?.filter(|it| !it.is_empty())) {
        (_, Some(written)) => written,
        ("linalg_reduce", _) => {
            let maps = [projection(first, 0..first), without(first)?];
            maps.into_iter().flat_map(|map| vec![map; ranks.len() / 2]).collect()
        }
        ("linalg_broadcast", _) => vec![without(last)?, projection(last, 0..last)],
        ("linalg_transpose", _) => {
            let order = reading.integers("permutation")?;
            let places =
                (0..last as i64).filter_map(|axis| order.iter().position(|it| *it == axis));
            vec![projection(last, places), projection(last, 0..last)]
        }
        _ if reading.def.subscripts.is_empty() => ranks
            .iter()
            .map(|rank| projection(last, 0..if *rank == 0 { 0 } else { last }))
            .collect(),
        _ => declared(reading)?,
    };
    let fits = |(map, rank): (&AffineMap, &usize)| {
        map.results.len() == *rank && map.dims == maps[0].dims && map.symbols == 0
    };
    check(maps.len() == ranks.len() && maps.iter().zip(ranks).all(fits))?;
    Ok(maps)
}

/// The two loops of an operand's n-th sum are scaled by the op's n-th stride and dilation.
fn declared(reading: &Reading) -> Result<Vec<AffineMap>, Stop> {
    let operands = &reading.def.subscripts;
    let dims = operands.iter().flatten().flatten().max().map_or(0, |last| last + 1);
    let scaled = |at: usize, name, window: usize| {
        let factor = match reading.attribute(name) {
            Some(_) => *reading.integers(name)?.get(window).ok_or_else(unreadable)?,
            None => 1,
        };
        let [at, factor] = [AffineExpr::Dim(at), AffineExpr::Constant(factor)].map(Box::new);
        Ok(Box::new(AffineExpr::Binary(AffineOp::Mul, at, factor)))
    };
    let map = |axes: &Vec<Vec<usize>>| {
        let result = |(axis, sum): (usize, &Vec<usize>)| {
            let window = axes[..axis].iter().filter(|it| it.len() > 1).count();
            Ok(match sum[..] {
                [outer, inner] => AffineExpr::Binary(
                    AffineOp::Add,
                    scaled(outer, "strides", window)?,
                    scaled(inner, "dilations", window)?,
                ),
                _ => AffineExpr::Dim(sum[0]),
            })
        };
        let results = axes.iter().enumerate().map(result).collect::<Result<_, Stop>>()?;
        Ok(AffineMap { dims, symbols: 0, results })
    };
    operands.iter().map(map).collect()
}

/// The factor of each of the `dims` loops in `expr`, and then its constant, unless it divides.
fn linear(expr: &AffineExpr, dims: usize) -> Option<Vec<i64>> {
    let only = |at, factor| Vec::from_iter((0..=dims).map(|it| if it == at { factor } else { 0 }));
    match expr {
        AffineExpr::Constant(number) => Some(only(dims, *number)),
        AffineExpr::Dim(at) => Some(only(*at, 1)),
        AffineExpr::Symbol(_) => None,
        AffineExpr::Binary(op, left, right) => {
            let (left, right) = (linear(left, dims)?, linear(right, dims)?);
            let times = |sum: &[i64], factor: &[i64]| {
                factor[..dims].iter().all(|it| *it == 0).then_some(())?;
                sum.iter().map(|it| it.checked_mul(factor[dims])).collect::<Option<Vec<_>>>()
            };
            match op {
                AffineOp::Add => left.iter().zip(right).map(|(a, b)| a.checked_add(b)).collect(),
                AffineOp::Mul => times(&left, &right).or_else(|| times(&right, &left)),
                _ => None,
            }
        }
    }
}

/// Whether [`bounds`] makes sure that every index of this map is in bounds.
pub(super) fn is_checked(map: &AffineMap) -> bool {
    map.results.iter().all(|expr| linear(expr, map.dims).is_some())
}

/// How often each loop runs: the extent of an axis that it alone indexes. It is undefined behaviour unless all
/// such axes agree, and the least and greatest value of each other sum of loops are in bounds.
pub(super) fn bounds(
    executor: &mut Executor,
    maps: &[AffineMap],
    shapes: &[Vec<Term>],
) -> Result<Vec<Term>, Stop> {
    let axes = || maps.iter().zip(shapes).flat_map(|(map, shape)| map.results.iter().zip(shape));
    let bound = |at| {
        let extents = axes().filter(|(expr, _)| **expr == AffineExpr::Dim(at)).map(|(_, it)| *it);
        extents.min_by_key(|it| (executor.workspace.terms.as_const(*it).is_none(), *it))
    };
    let bounds: Vec<_> =
        (0..maps[0].dims).map(bound).collect::<Option<_>>().ok_or_else(unreadable)?;
    let empty: Vec<_> = bounds.iter().map(|it| executor.terms().is(*it, 0u8)).collect();
    let is_empty = executor.terms().any_of(empty);
    for (expr, &extent) in axes() {
        let fits = match (expr, linear(expr, bounds.len())) {
            (AffineExpr::Dim(at), _) => executor.same(bounds[*at], extent),
            (_, Some(factors)) => {
                let ends =
                    [true, false].map(|it| end_is_inside(executor, &factors, &bounds, extent, it));
                let are_inside = executor.terms().all_of(ends);
                executor.terms().or(is_empty, are_inside)
            }
            (_, None) => continue,
        };
        executor.require(fits);
    }
    Ok(bounds)
}

/// That the greatest or least value of a sum of loops is below `extent`. It is computed with room not to wrap.
fn end_is_inside(
    executor: &mut Executor,
    factors: &[i64],
    bounds: &[Term],
    extent: Term,
    is_greatest: bool,
) -> Term {
    let terms = executor.terms();
    let total = factors.iter().map(|it| u128::from(it.unsigned_abs())).sum::<u128>();
    let width = (terms.width(extent) + total.max(1).ilog2() + 2).max(66);
    let mut end = terms.build([extent], |[it]| it.resize(width).number(factors[bounds.len()]));
    for (&factor, &bound) in factors.iter().zip(bounds) {
        if factor != 0 && (factor > 0) == is_greatest {
            end = terms.build([end, bound], |[end, bound]| {
                end + (bound.resize(width) - end.like(1u8)) * end.number(factor)
            });
        }
    }
    terms.build([end, extent], |[end, extent]| end.ult(extent.resize(width)))
}
