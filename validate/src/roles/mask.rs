//! The ops that make a mask or count lanes, and the one that masks another op.

use super::shapes::{dims_of, extent, extents_of, misshapen};
use super::{gather, reduction, transfer};
use crate::execute::{Executor, Stop, Symbolic};
use crate::reading::{self, Reading};
use crate::walk::foreign_uses;
use plumb_ir::{Dim, Meaning, Op, Role, Scalar, Term, Type};
use plumb_semantics::Lane;

/// The lane of `mask` at `index`. With no mask, every lane is set.
pub(super) fn is_set(
    executor: &mut Executor,
    mask: Option<&Symbolic>,
    index: &[Term],
) -> Result<Lane, Stop> {
    let always = executor.terms().bool(true);
    match mask {
        Some(mask) if mask.ty.elem() != Scalar::BOOL => Err(misshapen()),
        Some(mask) => executor.element(mask, index),
        None => Ok(Lane::defined(executor.terms(), always)),
    }
}

pub(super) fn select(executor: &mut Executor, condition: Lane, taken: Lane, other: Lane) -> Lane {
    let lane = executor.choose(condition.bits, taken, other);
    Lane { poison: executor.terms().or(condition.poison, lane.poison), ..lane }
}

/// The mask whose lanes are set below `bounds`. That of a vector with no dimension has one bound.
fn below(executor: &mut Executor, ty: Type, bounds: Vec<Lane>) -> Result<Vec<Symbolic>, Stop> {
    let (extents, zero) = (extents_of(executor, ty)?, executor.number(0));
    if bounds.len() != extents.len().max(1) || ty.elem() != Scalar::BOOL {
        return Err(misshapen());
    }
    let mask = executor.tabulate(ty, &extents, move |executor, index| {
        let terms = executor.terms();
        let mut lane = Lane { bits: terms.bool(true), poison: terms.bool(false) };
        for (at, bound) in index.iter().chain([&zero]).zip(&bounds) {
            lane.bits =
                terms.build([lane.bits, *at, bound.bits], |[all, at, bound]| all & at.slt(bound));
            lane.poison = terms.or(lane.poison, bound.poison);
        }
        Ok(lane)
    });
    Ok(vec![mask?])
}

pub(super) fn create(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let bounds = op.values("operands").iter().map(|bound| {
        let lane = executor.integer(*bound, Scalar::Index)?;
        executor.used(lane, false)
    });
    let bounds = bounds.collect::<Result<_, _>>()?;
    below(executor, op.result()?, bounds)
}

pub(super) fn constant(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let dims = dims_of(op.result()?)?;
    let bound = |(axis, size): (usize, i64)| {
        let bits = match dims.get(axis) {
            Some(Dim::Scalable(_)) => extent(executor, Dim::Scalable(size.cast_unsigned())),
            _ => executor.number(size),
        };
        Lane::defined(executor.terms(), bits)
    };
    let bounds = op.integers("mask_dim_sizes")?.into_iter().enumerate().map(bound).collect();
    below(executor, op.result()?, bounds)
}

pub(super) fn step(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let (ty, extents) = (op.result()?, extents_of(executor, op.result()?)?);
    if extents.len() != 1 || ty.elem() != Scalar::Index {
        return Err(misshapen());
    }
    Ok(vec![
        executor.tabulate(ty, &extents, |executor, index| {
            Ok(Lane::defined(executor.terms(), index[0]))
        })?,
    ])
}

pub(super) fn vscale(executor: &mut Executor) -> Result<Vec<Symbolic>, Stop> {
    executor.needs_indices(Type::scalar(Scalar::Index))?;
    let bits = executor.vscale();
    let lane = Lane::defined(executor.terms(), bits);
    Ok(vec![executor.scalar(lane, Scalar::Index)])
}

/// What `op` gives under `mask`, if its role can be masked.
pub(super) fn maskable<'a>(
    executor: &mut Executor<'a, '_>,
    op: &Reading,
    mask: Option<&Symbolic>,
) -> Result<Vec<Symbolic>, Stop> {
    match &op.def.name[..] {
        "transfer_read" => transfer::read(executor, op, mask),
        "transfer_write" => transfer::write(executor, op, mask),
        "vector_gather" => gather::gather(executor, op, mask),
        "reduction" | "ordered_reduction" => reduction::reduction(executor, op, mask),
        "multi_reduction" => reduction::multi_reduction(executor, op, mask),
        "contract" => reduction::contract(executor, op, mask),
        "outer_product" => reduction::outer_product(executor, op, mask),
        _ => Err(Stop::unsupported("what a mask does to it is not modelled")),
    }
}

/// Its region holds at most one op, and yields what that gives.
pub(super) fn masked<'a>(
    executor: &mut Executor<'a, '_>,
    op: &Reading<'a>,
) -> Result<Vec<Symbolic>, Stop> {
    let (mask, registry) = (executor.value(op.value("mask")?)?, &executor.validator.registry);
    executor.needs_indices(mask.ty)?;
    let passthru = op.optional("passthru").map(|it| executor.value(it)).transpose()?;
    let blocks = op.regions.iter().flat_map(|it| &it.region.blocks);
    let mut ops: Vec<_> = blocks.flat_map(|block| &block.ops).collect();
    let is_yield = |name: &str| registry.role(name).is_some_and(|def| def.role == Role::Yield);
    let yielded = match ops.last() {
        Some(Op::Foreign(last)) if is_yield(&last.name) => Some(foreign_uses(last)),
        _ => None,
    };
    ops.truncate(ops.len() - usize::from(yielded.is_some()));
    let results = match ops[..] {
        [] => yielded.iter().flatten().map(|it| executor.value(*it)).collect::<Result<_, _>>()?,
        [inner] => {
            let (name, origin, own) = match inner {
                Op::Known(it) => (&registry.op(it.op).name[..], it.origin, &it.results[..]),
                Op::Foreign(it) => (&it.name[..], it.origin, &it.results[..]),
            };
            // As an unknown op, it would run its region with no mask. So the inner op takes the blame.
            let results = match yielded.is_none_or(|yielded| yielded == own) {
                true => under_mask(executor, inner, &mask, passthru.is_some()),
                false => Err(Stop::unsupported("its mask yields something else")),
            };
            results.map_err(|stop| stop.at(executor.side, name, origin))?
        }
        _ => return Err(Stop::invalid("it masks more than one op")),
    };
    match (passthru, &results[..]) {
        (None, _) => Ok(results),
        (Some(rest), [result]) => Ok(vec![blend(executor, mask, result.clone(), Some(rest))?]),
        _ => Err(misshapen()),
    }
}

fn under_mask<'a>(
    executor: &mut Executor<'a, '_>,
    op: &'a Op,
    mask: &Symbolic,
    has_passthru: bool,
) -> Result<Vec<Symbolic>, Stop> {
    let (registry, refusal) = (&executor.validator.registry, || {
        Stop::unsupported("what a mask does to it is not modelled")
    });
    match op {
        Op::Known(op) => match (&registry.op(op.op).meaning, &op.operands[..], &op.attributes) {
            (Meaning::Reduce(step), [source], None) => {
                let source = executor.value(*source)?;
                reduction::defined_reduction(executor, step, op.modes, source, Some(mask))
            }
            _ => Err(refusal()),
        },
        Op::Foreign(op) => {
            let def = registry.role(&op.name).filter(|def| def.role == Role::Data);
            let op = reading::read(executor.code, op, def.ok_or_else(refusal)?)?;
            op.discardable.is_empty().then_some(()).ok_or_else(refusal)?;
            let results = executor
                .with_operands(&op, |executor| maskable(executor, &op, Some(mask)).map(Some));
            match results?.unwrap_or_default() {
                results if op.def.name != "vector_gather" || has_passthru => Ok(results),
                results => {
                    results.into_iter().map(|it| blend(executor, mask.clone(), it, None)).collect()
                }
            }
        }
    }
}

/// The lanes of `taken` where `mask` is set. The others are those of `rest`, or else have no value.
fn blend(
    executor: &mut Executor,
    mask: Symbolic,
    taken: Symbolic,
    rest: Option<Symbolic>,
) -> Result<Symbolic, Stop> {
    if mask.ty.shape() != taken.ty.shape() || rest.as_ref().is_some_and(|it| it.ty != taken.ty) {
        return Err(misshapen());
    }
    let extents = extents_of(executor, taken.ty)?;
    executor.tabulate(taken.ty, &extents, move |executor, index| {
        let (is_set, lane) =
            (is_set(executor, Some(&mask), index)?, executor.element(&taken, index)?);
        let rest = match &rest {
            Some(rest) => executor.element(rest, index)?,
            None => executor.uninitialized(taken.ty.elem())?,
        };
        Ok(select(executor, is_set, lane, rest))
    })
}
