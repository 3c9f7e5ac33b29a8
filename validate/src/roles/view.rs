//! The ops that give another view of a memref's elements, or read the numbers that describe one.

use super::shapes::{misshapen, projection};
use crate::execute::{Executor, Memref, Stop, Symbolic, product};
use crate::reading::{Mixed, Reading};
use plumb_ir::{Prim, Scalar, Term};
use plumb_semantics::Lane;

pub(super) fn operand(executor: &mut Executor, op: &Reading, name: &str) -> Result<Memref, Stop> {
    let value = executor.value(op.value(name)?)?;
    executor.memref(&value)
}

fn result(executor: &mut Executor, op: &Reading, view: &Memref) -> Result<Vec<Symbolic>, Stop> {
    Ok(vec![executor.memref_value(view, *op.results.first().ok_or_else(misshapen)?)?])
}

fn numbers(executor: &mut Executor, op: &Reading, name: &str) -> Result<Vec<Term>, Stop> {
    let number = |mixed| match mixed {
        Mixed::Static(number) => Ok(executor.number(number)),
        Mixed::Dynamic(value) => executor.index(value),
    };
    op.mixed(name)?.into_iter().map(number).collect()
}

fn index(executor: &mut Executor, bits: Term) -> Symbolic {
    let lane = Lane::defined(executor.terms(), bits);
    executor.scalar(lane, Scalar::Index)
}

pub(super) fn cast(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let source = operand(executor, op, "source")?;
    result(executor, op, &source)
}

pub(super) fn rank(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let rank = operand(executor, op, "memref")?.sizes.len();
    let rank = executor.number(rank as i64);
    Ok(vec![index(executor, rank)])
}

pub(super) fn dim(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let (sizes, axis) =
        (operand(executor, op, "source")?.sizes, executor.index(op.value("index")?)?);
    let (rank, zero) = (executor.number(sizes.len() as i64), executor.number(0));
    let is_axis = executor.within(&[axis], &[rank]);
    executor.require(is_axis);
    let terms = executor.terms();
    let size = sizes.iter().enumerate().rev().fold(zero, |other, (at, size)| {
        terms.build([axis, *size, other], |[axis, size, other]| {
            axis.is(at as u64).select(size, other)
        })
    });
    Ok(vec![index(executor, size)])
}

pub(super) fn metadata(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let source = operand(executor, op, "source")?;
    let base = Memref {
        offset: executor.number(0),
        sizes: Vec::new(),
        strides: Vec::new(),
        ..source.clone()
    };
    let mut results = result(executor, op, &base)?;
    let numbers = [source.offset].into_iter().chain(source.sizes).chain(source.strides);
    results.extend(numbers.map(|number| index(executor, number)));
    Ok(results)
}

pub(super) fn reinterpret(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    executor.run.has_free_view = true;
    let source = operand(executor, op, "source")?;
    let [offset] = numbers(executor, op, "offsets")?[..] else { return Err(misshapen()) };
    let (sizes, strides) = (numbers(executor, op, "sizes")?, numbers(executor, op, "strides")?);
    result(executor, op, &Memref { offset, sizes, strides, ..source })
}

pub(super) fn transpose(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let (source, map) = (operand(executor, op, "in")?, op.map("permutation")?);
    let order = projection(&map)?;
    if [map.dims, order.len()] != [source.sizes.len(); 2] {
        return Err(misshapen());
    }
    result(executor, op, &with_axes(&source, &order))
}

fn with_axes(source: &Memref, axes: &[usize]) -> Memref {
    let [sizes, strides] =
        [&source.sizes, &source.strides].map(|all| axes.iter().map(|at| all[*at]).collect());
    Memref { sizes, strides, ..source.clone() }
}

pub(super) fn subview(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let source = operand(executor, op, "source")?;
    let (offsets, sizes) = (numbers(executor, op, "offsets")?, numbers(executor, op, "sizes")?);
    let steps = numbers(executor, op, "strides")?;
    if [offsets.len(), sizes.len(), steps.len()] != [source.sizes.len(); 3] {
        return Err(misshapen());
    }
    for at in 0..sizes.len() {
        let parts = [offsets[at], sizes[at], steps[at], source.sizes[at]];
        let fits = executor.terms().build(parts, |[first, size, step, limit]| {
            let count = size - size.like(1u8);
            let (last, wraps) = (first + count * step, count.with(Prim::SMulOverflows, step));
            size.is_zero() | !size.is_negative() & !wraps & first.ult(limit) & last.ult(limit)
        });
        executor.require(fits);
        let is_unclear = executor
            .terms()
            .build(parts, |[first, size, _, limit]| size.is_zero() & limit.ult(first));
        executor.doubt_if(is_unclear, "it is empty, and starts out of bounds");
    }
    let terms = executor.terms();
    let offset = offsets.iter().zip(&source.strides).fold(source.offset, |sum, (at, stride)| {
        let distance = product(terms, *at, *stride);
        terms.apply(Prim::Add, &[sum, distance])
    });
    let strides = source.strides.iter().zip(&steps).map(|(a, b)| product(terms, *a, *b)).collect();
    let whole = Memref { offset, sizes, strides, ..source };
    let kept = kept_axes(executor, op, &whole)?;
    result(executor, op, &with_axes(&whole, &kept))
}

/// The axes of a subview that its result keeps. Where several of size 1 could go, the strides in its type tell which.
fn kept_axes(executor: &mut Executor, op: &Reading, whole: &Memref) -> Result<Vec<usize>, Stop> {
    let ty = executor.memref_type(op.result()?)?;
    let size = |size: &Mixed| {
        if let Mixed::Static(size) = size { Some(size.cast_unsigned()) } else { None }
    };
    let sizes: Vec<_> = op.mixed("sizes")?.iter().map(size).collect();
    let (mut kept, mut next) = (Vec::new(), 0);
    for (place, dim) in ty.dims.iter().enumerate() {
        let units = sizes[next..].iter().take_while(|it| **it == Some(1)).count();
        let mut axis = next + units;
        if *dim == Some(1) {
            let later = ty.dims[place + 1..].iter().take_while(|it| **it == Some(1)).count();
            let choices = next..next + units.saturating_sub(later);
            let stride = ty.strides[place].map(|it| executor.number(it));
            let is_static =
                |at: usize| executor.workspace.terms.as_const(whole.strides[at]).is_some();
            let mut fitting = choices
                .clone()
                .filter(|at| stride.map_or(!is_static(*at), |it| it == whole.strides[*at]));
            axis = fitting.next().or(choices.min()).ok_or_else(misshapen)?;
            if fitting.any(|other| whole.strides[other] != whole.strides[axis]) {
                executor.doubt("its type does not say which dimension of size 1 it drops");
            }
        }
        kept.push(sizes.get(axis).map(|_| axis).ok_or_else(misshapen)?);
        next = axis + 1;
    }
    sizes[next..].iter().all(|it| *it == Some(1)).then_some(kept).ok_or_else(misshapen)
}

/// The groups of a reassociation, which must hold each of `fine` axes once and in order.
fn groups(op: &Reading, fine: usize) -> Result<Vec<Vec<usize>>, Stop> {
    let groups = op.groups("reassociation")?.into_iter();
    let groups: Vec<Vec<_>> =
        groups.map(|it| it.into_iter().map(|at| at as usize).collect()).collect();
    let is_valid =
        groups.iter().flatten().copied().eq(0..fine) && groups.iter().all(|it| !it.is_empty());
    (groups.is_empty() || is_valid).then_some(groups).ok_or_else(misshapen)
}

/// The product of `sizes`, which must not overflow.
fn volume(executor: &mut Executor, sizes: impl Iterator<Item = Term>) -> Term {
    sizes.fold(executor.number(1), |all, size| {
        let fits = executor.terms().build([all, size], |[a, b]| !a.with(Prim::SMulOverflows, b));
        executor.require(fits);
        product(executor.terms(), all, size)
    })
}

pub(super) fn expand(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let (source, sizes) = (operand(executor, op, "src")?, numbers(executor, op, "output_shape")?);
    let (groups, mut strides) = (groups(op, sizes.len())?, vec![executor.number(1); sizes.len()]);
    if groups.len() != source.sizes.len() {
        return Err(misshapen());
    }
    for (axis, group) in groups.iter().enumerate() {
        let volume = volume(executor, group.iter().map(|at| sizes[*at]));
        let fits = executor.terms().eq(volume, source.sizes[axis]);
        executor.require(fits);
        let mut stride = source.strides[axis];
        for at in group.iter().rev() {
            (strides[*at], stride) = (stride, product(executor.terms(), stride, sizes[*at]));
        }
    }
    result(executor, op, &Memref { sizes, strides, ..source })
}

pub(super) fn collapse(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let source = operand(executor, op, "src")?;
    let (mut sizes, mut strides, one) = (Vec::new(), Vec::new(), executor.number(1));
    for group in groups(op, source.sizes.len())? {
        let size = volume(executor, group.iter().map(|at| source.sizes[*at]));
        let long: Vec<_> = group.iter().copied().filter(|at| source.sizes[*at] != one).collect();
        let stride = source.strides[*long.last().unwrap_or(&group[0])];
        let (terms, mut dense) = (executor.terms(), stride);
        let (mut is_contiguous, mut has_unit) = (terms.bool(true), terms.bool(false));
        for at in long.iter().rev() {
            let (is_dense, is_unit) =
                (terms.eq(dense, source.strides[*at]), terms.is(source.sizes[*at], 1u8));
            is_contiguous = terms
                .build([is_contiguous, is_dense, is_unit], |[all, dense, unit]| {
                    all & (dense | unit)
                });
            (has_unit, dense) =
                (terms.or(has_unit, is_unit), product(terms, dense, source.sizes[*at]));
        }
        let holds = terms.build([is_contiguous, size], |[it, size]| it | size.is_zero());
        let is_unclear = terms.and_not(has_unit, holds);
        executor.doubt_if(is_unclear, "the stride of a dynamic dimension of size 1 may not count");
        executor.require(holds);
        sizes.push(size);
        strides.push(stride);
    }
    result(executor, op, &Memref { sizes, strides, ..source })
}
