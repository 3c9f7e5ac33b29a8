//! The ops that make a tensor from elements, from other tensors, or from a region.

use super::Composer;
use super::draft::Draft;
use super::memory::is_static;
use super::operands::{Value, index, tensor};
use super::reductions::iterator_types;
use super::transfers::{VECTOR_SIZES, projection};
use crate::arithmetic::Basic;
use itertools::Itertools;
use plumb_ir::{RoleDef, Type};

fn static_tensor(this: &mut Composer) -> Option<Value> {
    this.container(false, |it| is_static(it) && (1..=2).contains(&it.sizes.len()))
}

/// Finishes an op whose region gives the element at each index of its result.
fn tabulate<'a>(
    this: &mut Composer<'a>,
    draft: Draft<'a>,
    sizes: &[i64],
    element: impl FnOnce(&mut Composer<'a>) -> Value,
) -> Option<()> {
    let (terminator, mut elem) = (this.companion(draft.def, "yield")?, this.elem);
    let draft = this.region(draft, &vec![(index(), None); sizes.len()], |this, indices| {
        for (value, size) in indices.into_iter().zip(sizes) {
            this.define(Value { range: Some((0, size - 1)), ..value });
        }
        let value = element(this);
        elem = value.elem();
        Some(terminator.operand("", &value))
    })?;
    this.emit(draft.result(tensor(sizes, elem)))
}

pub(super) fn from_elements<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let sizes = this.pick(&VECTOR_SIZES)?;
    let elements: Vec<_> = (0..sizes.iter().product::<i64>()).map(|_| this.scalar()).collect();
    this.emit(Draft::new(def).operands("elements", &elements).result(tensor(sizes, this.elem)))
}

pub(super) fn splat<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (sizes, input) = (this.pick(&VECTOR_SIZES)?, this.scalar());
    this.emit(Draft::new(def).operand("input", &input).result(tensor(sizes, this.elem)))
}

pub(super) fn generate<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let sizes = this.pick(&VECTOR_SIZES)?;
    tabulate(this, Draft::new(def), sizes, |this| {
        let value = this.latest(Type::scalar(this.elem));
        this.combined(&value)
    })
}

pub(super) fn pad<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let source = static_tensor(this)?;
    let [low, high] = [(); 2]
        .map(|()| Vec::from_iter(source.sizes.iter().map(|_| this.rng().i64(-1..=2).max(0))));
    let sizes: Vec<_> = (0..low.len()).map(|at| low[at] + source.sizes[at] + high[at]).collect();
    let draft = Draft::new(def).operand("source", &source);
    let (ty, draft) = (
        Type::scalar(source.elem()),
        draft.integers("static_low", low).integers("static_high", high),
    );
    let outside = this.value(ty);
    tabulate(this, draft, &sizes, |this| if this.one_in(4) { this.latest(ty) } else { outside })
}

pub(super) fn concat<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let first = static_tensor(this)?;
    let (axis, mut sizes) = (this.rng().usize(..first.sizes.len()), first.sizes.clone());
    sizes[axis] = this.pick(&[1, 2, sizes[axis].min(4)])?;
    let mut inputs = [this.value(tensor(&sizes, first.elem())), first.clone()];
    this.rng().shuffle(&mut inputs);
    sizes[axis] += first.sizes[axis];
    let draft =
        Draft::new(def).operands("inputs", &inputs).attribute("dim", format!("{axis} : i64"));
    this.emit(draft.result(tensor(&sizes, first.elem())))
}

/// A nest of one or two loops over tensors. A loop that the output lacks is a sum.
pub(super) fn generic<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let first = static_tensor(this)?;
    let (extents, elem, rank) = (first.sizes.clone(), first.elem(), first.sizes.len());
    let operand = |this: &mut Composer<'a>| {
        let mut axes: Vec<_> = (0..rank).filter(|_| !this.one_in(4)).collect();
        this.rng().shuffle(&mut axes);
        (this.value(tensor(&Vec::from_iter(axes.iter().map(|at| extents[*at])), elem)), axes)
    };
    let mut inputs = vec![(first.clone(), Vec::from_iter(0..rank))];
    inputs.extend(this.rng().bool().then(|| operand(this)));
    let output = operand(this);
    let map = |(_, axes): &(Value, Vec<usize>)| projection(rank, axes.iter().copied().map(Some));
    let draft = (Draft::new(def).operands("inputs", inputs.iter().map(|it| &it.0)))
        .operand("outputs", &output.0)
        .attribute(
            "indexing_maps",
            format!("[{}]", inputs.iter().chain([&output]).map(map).join(", ")),
        )
        .attribute(
            "iterator_types",
            iterator_types(def, (0..rank).map(|at| !output.1.contains(&at))),
        )
        .result(output.0.ty);
    let (terminator, counter) = (this.companion(def, "yield")?, this.companion(def, "index"));
    let arguments = vec![(Type::scalar(elem), None); inputs.len() + 1];
    let draft = this.region(draft, &arguments, |this, mut elements| {
        let so_far = elements.pop()?;
        elements.iter().for_each(|value| drop(this.define(value.clone())));
        if let Some(counter) = counter.filter(|_| this.one_in(3)) {
            let axis = this.rng().usize(..rank);
            this.emit(counter.attribute("dim", format!("{axis} : i64")).result(index()))?;
        }
        let mut value =
            if this.one_in(5) { elements[0].clone() } else { this.combined(&elements[0]) };
        if output.1.len() < rank || this.one_in(4) {
            value = this.basic(Basic::Add, &[&so_far, &value])?;
        }
        Some(terminator.operand("", &value))
    })?;
    this.emit(draft)
}
