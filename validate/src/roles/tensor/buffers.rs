//! The roles that copy between tensors and memrefs. Each may share a buffer instead, so what a later store
//! does to the other side is not certain.

use super::{Tensor, dims, require_same};
use crate::execute::{Executor, Sharing, Stop, Symbolic};
use crate::reading::Reading;
use plumb_ir::{Dim, Shape, Type};

pub(super) fn to_tensor(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let (buffer, ty) = (executor.value(reading.value("buffer")?)?, reading.result()?);
    dims(ty)?;
    let memref = executor.memref(&buffer)?;
    super::check(ty.elem() == memref.elem)?;
    if reading.flag("restrict") {
        executor.take_liberty("it promises that no other tensor shares its buffer", Vec::new());
    }
    if reading.flag("writable") {
        executor.take_liberty("ops on its result may write to its buffer", Vec::new());
        let always = executor.terms().bool(true);
        executor.doubt_if(always, "ops on its result may write to its buffer");
    }
    executor.share(&memref, Sharing::Read);
    executor.snapshot(&memref, ty)
}

/// A new buffer of type `ty` that holds `tensor`, and stands for one that may be shared.
fn holding(
    executor: &mut Executor,
    tensor: &Tensor,
    ty: Type,
    sharing: Sharing,
) -> Result<Symbolic, Stop> {
    let buffer = executor.allocate(ty, &tensor.extents, false)?;
    let memref = executor.memref(&buffer)?;
    executor.fill(&memref, &tensor.value)?;
    executor.share(&memref, sharing);
    Ok(buffer)
}

pub(super) fn to_buffer(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let tensor = Tensor::operand(executor, reading, "tensor")?;
    holding(executor, &tensor, reading.result()?, Sharing::Borrowed)
}

pub(super) fn clone(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let input = executor.value(reading.value("input")?)?;
    let contents = contents(executor, &input)?;
    let (memref, always) = (executor.memref(&input)?, executor.terms().bool(true));
    executor.share(&memref, Sharing::Cloned);
    executor.doubt_if(always, "its result may be its operand");
    holding(executor, &contents, reading.result()?, Sharing::Cloned)
}

/// What a memref holds now.
pub(in crate::roles) fn contents(
    executor: &mut Executor,
    buffer: &Symbolic,
) -> Result<Tensor, Stop> {
    let memref = executor.memref(buffer)?;
    let dim = |size: &Option<u64>| size.map_or(Dim::Dynamic, Dim::Fixed);
    let dims = executor.memref_type(buffer.ty)?.dims.iter().map(dim).collect();
    let value = executor
        .snapshot(&memref, Type::new(Shape::Tensor { dims, encoding: None }, memref.elem))?;
    Tensor::new(executor, value)
}

pub(super) fn materialize(
    executor: &mut Executor,
    reading: &Reading,
) -> Result<Vec<Symbolic>, Stop> {
    let source = Tensor::operand(executor, reading, "source")?;
    let dest = executor.value(reading.value("dest")?)?;
    if dims(dest.ty).is_err() {
        let memref = executor.memref(&dest)?;
        executor.fill(&memref, &source.value)?;
        return Ok(Vec::new());
    }
    let dest = Tensor::new(executor, dest)?;
    require_same(executor, &source.extents, &dest.extents)?;
    Ok(vec![source.retyped(executor, dest.value.ty)?])
}
