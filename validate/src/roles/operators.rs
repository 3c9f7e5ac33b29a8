//! The roles of operators that rearrange whole tensors by lists of sizes, as TOSA's do. A failed check of the
//! specification is undefined behaviour.

mod sums;

use super::tensor::{Slice, Tensor, check, dims, padded, product, require_same, reshaped};
use crate::execute::{Executor, Stop, Symbolic};
use crate::reading::{Reading, unreadable};
use plumb_ir::{Prim, Scalar, Shape, Term, Type};
use plumb_semantics::Lane;

/// The results of an op that has one of these roles, or `None` if it has another.
pub(super) fn run<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
) -> Option<Result<Vec<Symbolic>, Stop>> {
    let result = match &reading.def.name[..] {
        "const_shape" => const_shape(executor, reading),
        "tosa_reshape" => reshape(executor, reading),
        "permute" => permute(executor, reading),
        "reverse" => reverse(executor, reading),
        "tile" => tile(executor, reading),
        "slice" => slice(executor, reading),
        "tosa_pad" => pad(executor, reading),
        "batch_gather" => gather(executor, reading),
        "axis_reduce" => sums::along_axis(executor, reading),
        "matmul" => sums::matmul(executor, reading),
        "convolution" | "depthwise_convolution" => sums::convolution(executor, reading),
        "max_pool" => sums::max_pool(executor, reading),
        "average_pool" => sums::average_pool(executor, reading),
        _ => return None,
    };
    Some(result.map(|result| vec![result]))
}

/// A shape is held as a tensor of indices.
fn const_shape(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let values = reading.integers("values")?;
    let sizes = [values.len() as u64];
    let (ty, length) = (Type::new(Shape::tensor(&sizes), Scalar::Index), values.len() as i64);
    let numbers: Vec<_> = values.into_iter().map(|it| executor.number(it)).collect();
    let lanes: Vec<_> = numbers.into_iter().map(|it| Lane::defined(executor.terms(), it)).collect();
    let length = executor.number(length);
    executor.tabulate(ty, &[length], move |executor, index| match lanes.is_empty() {
        true => executor.uninitialized(Scalar::Index),
        false => Ok(executor.listed(&lanes, &sizes, index)),
    })
}

fn shape(executor: &mut Executor, reading: &Reading, name: &str) -> Result<Vec<Term>, Stop> {
    Tensor::operand(executor, reading, name)?.list(executor)
}

/// One size may be -1, and is then whatever keeps the number of elements.
fn reshape(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let (input, ty) = (Tensor::operand(executor, reading, "input")?, reading.result()?);
    let (mut extents, unknown) = (shape(executor, reading, "shape")?, executor.number(-1));
    if let Some(axis) = extents.iter().position(|it| *it == unknown) {
        let (mut given, mut others) = (input.extents.clone(), extents.clone());
        others.remove(axis);
        others.retain(|it| {
            given.iter().position(|own| own == it).map(|at| given.remove(at)).is_none()
        });
        let counts = [product(executor, &given), product(executor, &others)];
        extents[axis] = match dims(ty)?.get(axis).and_then(|dim| dim.fixed()) {
            Some(size) => executor.number(size as i64),
            None if counts[1] == executor.number(1) => counts[0],
            None => executor.terms().apply(Prim::UDiv, &counts),
        };
    }
    reshaped(executor, input, (ty, &extents))
}

fn permute(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let (input, order) = (Tensor::operand(executor, reading, "input")?, reading.integers("perms")?);
    let places = (0..input.rank() as i64).map(|axis| order.iter().position(|it| *it == axis));
    let places: Option<Vec<_>> = places.collect();
    let places = places.filter(|it| it.len() == order.len()).ok_or_else(unreadable)?;
    let extents: Vec<_> = order.iter().map(|axis| input.extents[*axis as usize]).collect();
    input.moved(executor, (reading.result()?, &extents), move |_, index| {
        Ok(places.iter().map(|at| index[*at]).collect())
    })
}

fn reverse(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let input = Tensor::operand(executor, reading, "input")?;
    let (axis, extents) = (input.axis(reading, "axis")?, input.extents.clone());
    let extent = extents[axis];
    input.moved(executor, (reading.result()?, &extents), move |executor, index| {
        let mut own = index.to_vec();
        own[axis] =
            executor.terms().build([extent, own[axis]], |[all, at]| all - all.like(1u8) - at);
        Ok(own)
    })
}

fn tile(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let input = Tensor::operand(executor, reading, "input")?;
    let multiples = shape(executor, reading, "multiples")?;
    // MLIR writes -1 for a multiple that it does not know.
    check(multiples.len() == input.rank() && !multiples.contains(&executor.number(-1)))?;
    let (periods, one) = (input.extents.clone(), executor.number(1));
    let extents = periods.iter().zip(&multiples).map(|(a, b)| product(executor, &[*a, *b]));
    let extents: Vec<_> = extents.collect();
    input.moved(executor, (reading.result()?, &extents), move |executor, index| {
        let own = |axis: usize| match (multiples[axis] == one, periods[axis] == one) {
            (true, _) => index[axis],
            (_, true) => executor.number(0),
            _ => executor.terms().apply(Prim::URem, &[index[axis], periods[axis]]),
        };
        Ok((0..index.len()).map(own).collect())
    })
}

/// A size of -1 reaches to the end.
fn slice(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let input = Tensor::operand(executor, reading, "input")?;
    let (starts, sizes) = (shape(executor, reading, "start")?, shape(executor, reading, "size")?);
    let [rest, one] = [-1, 1].map(|it| executor.number(it));
    check(starts.len() == input.rank() && sizes.len() == input.rank() && !starts.contains(&rest))?;
    let axis = |at: usize| match sizes[at] == rest {
        true => {
            [starts[at], executor.terms().apply(Prim::Sub, &[input.extents[at], starts[at]]), one]
        }
        false => [starts[at], sizes[at], one],
    };
    let slice =
        Slice { axes: (0..input.rank()).map(axis).collect(), kept: (0..input.rank()).collect() };
    slice.of(executor, input, reading.result()?)
}

/// The element of a tensor that has only one.
fn single(executor: &mut Executor, reading: &Reading, name: &str) -> Result<Symbolic, Stop> {
    let tensor = Tensor::operand(executor, reading, name)?;
    check(tensor.value.ty.shape().lanes() == Some(1))?;
    let index = vec![executor.number(0); tensor.extents.len()];
    let lane = tensor.at(executor, &index)?;
    Ok(executor.scalar(lane, tensor.elem()))
}

fn pad(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let input = Tensor::operand(executor, reading, "input")?;
    let (padding, filler) =
        (shape(executor, reading, "padding")?, single(executor, reading, "pad_const")?);
    let (pairs, rest) = padding.as_chunks();
    // MLIR writes -1 for an amount that it does not know.
    let is_known = !padding.contains(&executor.number(-1));
    check(is_known && rest.is_empty() && filler.ty.elem() == input.elem())?;
    padded(executor, (input, reading.result()?), pairs, move |_, _| Ok(filler.lanes[0]))
}

fn gather(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let values = Tensor::operand(executor, reading, "values")?;
    let indices = Tensor::operand(executor, reading, "indices")?;
    let (&[batches, rows, channels], &[own, count]) = (&values.extents[..], &indices.extents[..])
    else {
        return Err(unreadable());
    };
    require_same(executor, &[batches], &[own])?;
    values.moved(
        executor,
        (reading.result()?, &[batches, count, channels]),
        move |executor, index| {
            let row = indices.index_at(executor, &index[..2])?;
            let is_inside = executor.within(&[row], &[rows]);
            executor.require(is_inside);
            Ok(vec![index[0], row, index[2]])
        },
    )
}
