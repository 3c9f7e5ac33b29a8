//! The ops that allocate and free memrefs, copy them, and access one element.

use super::affine;
use super::combiner::Combiner;
use super::shapes::misshapen;
use super::view::operand;
use crate::execute::{Executor, Memref, Stop, Symbolic};
use crate::reading::Reading;
use plumb_ir::{Dim, Shape, Term, Type};
use plumb_semantics::Lane;

/// The operands `name` as indices, or what the op's map makes of them.
pub(super) fn subscripts(
    executor: &mut Executor,
    op: &Reading,
    name: &str,
) -> Result<Vec<Term>, Stop> {
    if op.attribute("map").is_none() {
        return op.values(name).iter().map(|value| executor.index(*value)).collect();
    }
    let lanes = affine::results(executor, &op.map("map")?, op.values(name))?;
    let is_poison = executor.terms().any_of(lanes.iter().map(|lane| lane.poison));
    let is_defined = executor.terms().not(is_poison);
    executor.require(is_defined);
    Ok(lanes.iter().map(|lane| lane.bits).collect())
}

fn alignment(op: &Reading) -> Result<u64, Stop> {
    let bytes = op.attribute("alignment").map_or(Ok(1), |_| op.integer("alignment"))?;
    let bytes = u64::try_from(bytes.max(1)).ok().filter(|it| it.is_power_of_two());
    bytes.ok_or_else(|| Stop::unsupported("its alignment is not a power of two"))
}

/// It is undefined behaviour unless the element at `index` has the op's alignment.
pub(super) fn require_aligned(
    executor: &mut Executor,
    op: &Reading,
    memref: &Memref,
    index: &[Term],
) -> Result<(), Stop> {
    let is_aligned = executor.is_aligned(memref, index, alignment(op)?)?;
    executor.require(is_aligned);
    Ok(())
}

pub(super) fn assume_alignment(
    executor: &mut Executor,
    op: &Reading,
) -> Result<Vec<Symbolic>, Stop> {
    let value = executor.value(op.value("memref")?)?;
    let memref = executor.memref(&value)?;
    let is_aligned = executor.is_aligned(&memref, &[], alignment(op)?)?;
    let buffer = Memref { offset: executor.number(0), ..memref };
    let is_buffer_aligned = executor.is_aligned(&buffer, &[], alignment(op)?)?;
    let is_unclear = executor.terms().build([is_aligned, is_buffer_aligned], |[a, b]| a ^ b);
    executor.doubt_if(is_unclear, "it does not say whether the memref's offset counts");
    let poison = executor.terms().not(is_aligned);
    let lanes = value.lanes.iter().map(|lane| Lane { poison, ..*lane });
    Ok(vec![Symbolic::new(value.ty, Vec::from_iter(lanes))])
}

pub(super) fn allocate(
    executor: &mut Executor,
    op: &Reading,
    on_stack: bool,
) -> Result<Vec<Symbolic>, Stop> {
    let (ty, mut dynamic) = (op.result()?, op.values("dynamic_sizes").iter());
    let dims = executor.memref_type(ty)?.dims;
    let extent = |dim: Option<u64>| match dim {
        Some(size) => Ok(executor.number(size.cast_signed())),
        None => executor.index(*dynamic.next().ok_or_else(misshapen)?),
    };
    let extents = dims.into_iter().map(extent).collect::<Result<Vec<_>, _>>()?;
    if dynamic.next().is_some() || !op.values("symbol_operands").is_empty() {
        return Err(Stop::unsupported("the layout of its result is not fixed"));
    }
    let (bytes, buffer) = (alignment(op)?, executor.allocate(ty, &extents, on_stack)?);
    executor.align_last_block(bytes);
    Ok(vec![buffer])
}

pub(super) fn free(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let memref = executor.value(op.value("memref")?)?;
    executor.free(&memref).map(|()| Vec::new())
}

pub(super) fn get_global(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    Ok(vec![executor.global(op.symbol("name")?, op.result()?)?])
}

fn element(executor: &mut Executor, op: &Reading) -> Result<(Memref, Vec<Term>), Stop> {
    let (memref, index) = (operand(executor, op, "memref")?, subscripts(executor, op, "indices")?);
    require_aligned(executor, op, &memref, &index)?;
    Ok((memref, index))
}

fn stored(executor: &mut Executor, op: &Reading, memref: &Memref) -> Result<Lane, Stop> {
    let value = executor.value_as(op.value("value")?, Type::scalar(memref.elem))?;
    executor.element(&value, &[])
}

pub(super) fn load(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let (memref, index) = element(executor, op)?;
    let lane = executor.load(&memref, &index)?;
    Ok(vec![executor.scalar(lane, memref.elem)])
}

pub(super) fn store(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let (memref, index) = element(executor, op)?;
    let lane = stored(executor, op, &memref)?;
    executor.store(&memref, &index, lane).map(|()| Vec::new())
}

/// The type of a tensor that can hold what `memref` does.
pub(super) fn contents_type(memref: &Memref) -> Type {
    let shape = Shape::Tensor { dims: vec![Dim::Dynamic; memref.sizes.len()], encoding: None };
    Type::new(shape, memref.elem)
}

/// Its elements are copied in any order.
pub(super) fn copy(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let (source, target) = (operand(executor, op, "source")?, operand(executor, op, "target")?);
    if source.sizes.len() != target.sizes.len() {
        return Err(misshapen());
    }
    if !executor.require_apart_or_same(&target, &source) {
        let ([one, other], are_two) =
            executor.any_two_iterations(&source.sizes, &Vec::from_iter(0..source.sizes.len()));
        executor.require_apart(are_two, (&target, &one), (&source, &other))?;
    }
    let contents = executor.snapshot(&source, contents_type(&source))?;
    executor.fill(&target, &contents).map(|()| Vec::new())
}

/// It gives what the element held before. The kind `assign` combines nothing.
pub(super) fn update<'a>(
    executor: &mut Executor<'a, '_>,
    op: &Reading,
) -> Result<Vec<Symbolic>, Stop> {
    let ((memref, index), kind) = (element(executor, op)?, op.case("kind")?);
    if !executor.is_private(&memref) {
        return Err(Stop::unsupported("what other threads see of its memref is not modelled"));
    }
    let combiner = (kind != "assign").then(|| Combiner::named(executor, op, kind, memref.elem));
    let (combiner, value) = (combiner.transpose()?, stored(executor, op, &memref)?);
    executor.atomically((&memref, &index), |executor| {
        let old = executor.load(&memref, &index)?;
        let new = combiner.map_or(Ok(value), |it| it.apply(executor, &[old, value]))?;
        executor.store(&memref, &index, new)?;
        Ok(vec![executor.scalar(old, memref.elem)])
    })
}
