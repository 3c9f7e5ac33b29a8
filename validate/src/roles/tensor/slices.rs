//! The roles that take a tensor out of a larger one, or put it in.

use super::{Tensor, check, closure, constant, dims, either, make, mixed, require_same, yielded};
use crate::execute::{Executor, Stop, Symbolic};
use crate::reading::{Mixed, Reading, unreadable};
use plumb_ir::{Dim, Prim, Term, Type};
use plumb_semantics::Lane;

/// The offset, size and stride along each axis of the larger tensor.
#[derive(Clone)]
pub(in crate::roles) struct Slice {
    pub axes: Vec<[Term; 3]>,
    /// The axes that the smaller tensor has. The others are of size one.
    pub kept: Vec<usize>,
}

impl Slice {
    /// The slice of the op, whose smaller tensor is of type `part`.
    fn read(executor: &mut Executor, reading: &Reading, part: Type) -> Result<Slice, Stop> {
        let [offsets, sizes, strides] =
            ["offsets", "sizes", "strides"].map(|name| mixed(executor, reading, name));
        let (offsets, sizes, strides) = (offsets?, sizes?, strides?);
        check(offsets.len() == sizes.len() && sizes.len() == strides.len())?;
        let (dims, mut kept) = (dims(part)?, Vec::new());
        for (axis, size) in reading.mixed("sizes")?.into_iter().enumerate() {
            let is_kept = dims.get(kept.len()).is_some_and(|dim| match size {
                _ if dims.len() - kept.len() == sizes.len() - axis => true,
                Mixed::Static(size) => *dim == Dim::Fixed(size.cast_unsigned()),
                Mixed::Dynamic(_) => true,
            });
            check(is_kept || size == Mixed::Static(1))?;
            kept.extend(is_kept.then_some(axis));
        }
        check(kept.len() == dims.len())?;
        let axes = (0..sizes.len()).map(|at| [offsets[at], sizes[at], strides[at]]).collect();
        Ok(Slice { axes, kept })
    }

    fn extents(&self) -> Vec<Term> {
        self.kept.iter().map(|axis| self.axes[*axis][1]).collect()
    }

    /// Along each axis, it is undefined behaviour unless the slice is empty or both its ends are in `whole`.
    fn require_within(&self, executor: &mut Executor, whole: &Tensor) -> Result<(), Stop> {
        check(self.axes.len() == whole.rank())?;
        for (&[offset, size, stride], &extent) in self.axes.iter().zip(&whole.extents) {
            let is_unit = constant(executor, stride) == Some(1);
            let operands = [offset, size, stride, extent];
            let fits = executor.terms().build(operands, |[offset, size, stride, extent]| {
                let steps = size - size.like(1u8);
                let ends_inside = match is_unit {
                    true => size.ule(extent - offset),
                    false => {
                        !steps.with(Prim::SMulOverflows, stride)
                            & (offset + steps * stride).ult(extent)
                    }
                };
                size.is_zero() | !size.is_negative() & offset.ult(extent) & ends_inside
            });
            executor.require(fits);
        }
        Ok(())
    }

    pub fn of(self, executor: &mut Executor, whole: Tensor, ty: Type) -> Result<Symbolic, Stop> {
        self.require_within(executor, &whole)?;
        whole.moved(executor, (ty, &self.extents()), move |executor, index| {
            let mut source: Vec<_> = self.axes.iter().map(|[offset, ..]| *offset).collect();
            for (&axis, &at) in self.kept.iter().zip(index) {
                let [offset, _, stride] = self.axes[axis];
                source[axis] = (executor.terms())
                    .build([offset, at, stride], |[offset, at, stride]| offset + at * stride);
            }
            Ok(source)
        })
    }

    /// That `index` of the larger tensor is in the slice, and where in the smaller one.
    fn find(&self, executor: &mut Executor, index: &[Term]) -> (Term, Vec<Term>) {
        let (mut conditions, mut own) = (Vec::new(), Vec::new());
        for (&[offset, size, stride], &at) in self.axes.iter().zip(index) {
            let distance = executor.terms().apply(Prim::Sub, &[at, offset]);
            let mut steps = executor.normal(distance);
            if constant(executor, stride) != Some(1) && constant(executor, size) != Some(1) {
                let terms = executor.terms();
                let stride = terms.build([stride], |[it]| it.is_zero().select(it.like(1u8), it));
                let rest = terms.apply(Prim::SRem, &[steps, stride]);
                conditions.push(terms.is(rest, 0u8));
                steps = terms.apply(Prim::SDiv, &[steps, stride]);
            }
            conditions.push(executor.within(&[steps], &[size]));
            own.push(steps);
        }
        (executor.terms().all_of(conditions), self.kept.iter().map(|axis| own[*axis]).collect())
    }
}

pub(super) fn extract(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let (source, ty) = (Tensor::operand(executor, reading, "source")?, reading.result()?);
    Slice::read(executor, reading, ty)?.of(executor, source, ty)
}

pub(super) fn insert(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let source = Tensor::operand(executor, reading, "source")?;
    let dest = Tensor::operand(executor, reading, "dest")?;
    let slice = Slice::read(executor, reading, source.value.ty)?;
    slice.require_within(executor, &dest)?;
    require_same(executor, &slice.extents(), &source.extents)?;
    for [_, size, stride] in &slice.axes {
        let overlaps = (executor.terms())
            .build([*size, *stride], |[size, stride]| stride.is_zero() & size.like(1u8).ult(size));
        executor.doubt_if(overlaps, "with a stride of zero, it writes one element twice");
    }
    if reading.def.role == plumb_ir::Role::ParallelInsertSlice {
        let output = reading.value("dest")?;
        let number =
            executor.shared_outputs.iter().position(|it| *it == output).ok_or_else(unreadable)?;
        let index = executor.workspace.any_index(dest.rank());
        let (is_inserted, _) = slice.find(executor, &index);
        executor.insert_in_parallel(number, is_inserted);
    }
    let extents = dest.extents.clone();
    make(executor, (dest.value.ty, source.elem()), &extents, move |executor, index| {
        let (is_inside, own) = slice.find(executor, index);
        either(executor, is_inside, |it| source.at(it, &own), |it| dest.at(it, index))
    })
}

/// The sum of two extents. It is undefined behaviour if either, or the sum, is negative.
fn joined(executor: &mut Executor, one: Term, other: Term) -> Term {
    let sum = executor.terms().apply(Prim::Add, &[one, other]);
    let sum = executor.normal(sum);
    for extent in [one, other, sum] {
        let is_extent = executor.terms().build([extent], |[extent]| !extent.is_negative());
        executor.require(is_extent);
    }
    sum
}

pub(super) fn concat(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let parts = reading.values("inputs").iter().map(|value| Tensor::of(executor, *value));
    let mut parts = parts.collect::<Result<Vec<_>, _>>()?.into_iter();
    let first = parts.next().ok_or_else(unreadable)?;
    let (axis, elem, mut extents) =
        (first.axis(reading, "dim")?, first.elem(), first.extents.clone());
    let mut placed = vec![(executor.number(0), first)];
    for part in parts {
        check(part.rank() == extents.len() && part.elem() == elem)?;
        let start = std::mem::replace(&mut extents[axis], part.extents[axis]);
        require_same(executor, &extents, &part.extents)?;
        extents[axis] = joined(executor, start, part.extents[axis]);
        placed.push((start, part));
    }
    make(executor, (reading.result()?, elem), &extents, move |executor, index| {
        let mut found = None;
        for (at, (start, part)) in placed.iter().enumerate() {
            let is_before = |executor: &mut Executor, end| executor.within(&[index[axis]], &[end]);
            let may_hold = placed.get(at + 1).map(|(end, _)| is_before(executor, *end));
            if may_hold.is_some_and(|it| executor.terms().as_bool(it) == Some(false)) {
                continue;
            }
            let mut own = index.to_vec();
            own[axis] = executor.terms().apply(Prim::Sub, &[index[axis], *start]);
            let is_earlier = is_before(executor, *start);
            found = Some(match found {
                Some(earlier) => {
                    either(executor, is_earlier, |_| Ok(earlier), |it| part.at(it, &own))?
                }
                None => part.at(executor, &own)?,
            });
        }
        found.ok_or_else(unreadable)
    })
}

/// `source`, with so many elements before and after it along each axis. `filler` gives those.
pub(in crate::roles) fn padded<'a>(
    executor: &mut Executor<'a, '_>,
    (source, ty): (Tensor, Type),
    padding: &[[Term; 2]],
    filler: impl Fn(&mut Executor<'a, '_>, &[Term]) -> Result<Lane, Stop> + 'a,
) -> Result<Symbolic, Stop> {
    check(padding.len() == source.rank())?;
    let (mut extents, mut margins) = (Vec::new(), Vec::new());
    for (&[low, high], &extent) in padding.iter().zip(&source.extents) {
        let end = joined(executor, low, extent);
        extents.push(joined(executor, end, high));
        margins.push((extents.last() != Some(&extent)).then_some(low));
    }
    make(executor, (ty, source.elem()), &extents, move |executor, index| {
        let (mut own, mut conditions) = (index.to_vec(), Vec::new());
        for (axis, low) in margins.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?))) {
            let distance = executor.terms().apply(Prim::Sub, &[index[axis], low]);
            own[axis] = executor.normal(distance);
            conditions.push(executor.within(&[own[axis]], &[source.extents[axis]]));
        }
        let is_inside = executor.terms().all_of(conditions);
        let is_outside = executor.terms().not(is_inside);
        let outside = |it: &mut Executor<'a, '_>| it.under(is_outside, |it| filler(it, index));
        either(executor, is_inside, |it| source.at(it, &own), outside)
    })
}

pub(super) fn pad<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
) -> Result<Symbolic, Stop> {
    let (source, ty) = (Tensor::operand(executor, reading, "source")?, reading.result()?);
    let (low, high) = (mixed(executor, reading, "low")?, mixed(executor, reading, "high")?);
    check(low.len() == high.len())?;
    let padding: Vec<_> = low.into_iter().zip(high).map(<[Term; 2]>::from).collect();
    let body = closure(executor, reading)?;
    padded(executor, (source, ty), &padding, move |executor, index| {
        yielded(executor, &body, index, ty.elem())
    })
}
