//! The ops that take a part of a memref or a tensor, or give it another shape.

use super::Composer;
use super::draft::Draft;
use super::memory::{Memory, is_static, update};
use super::operands::{Value, index, tensor};
use plumb_ir::{Dim, RoleDef, Shape, Type};

/// What stands among static offsets for one that an operand gives.
const DYNAMIC: i64 = i64::MIN;

struct Slice {
    offsets: Vec<i64>,
    dynamic_offsets: Vec<Value>,
    sizes: Vec<i64>,
    strides: Vec<i64>,
    /// The dimension of size one that the slice's type leaves out.
    dropped: Option<usize>,
}

impl Slice {
    fn within(this: &mut Composer, whole: &[i64]) -> Option<Slice> {
        let (offsets, dynamic_offsets, sizes, strides) = Default::default();
        let mut slice = Slice { offsets, dynamic_offsets, sizes, strides, dropped: None };
        for &extent in whole {
            let stride = if this.one_in(4) { 2 } else { 1 };
            let most = (extent - 1) / stride + 1;
            let size = if this.one_in(3) { most } else { this.rng().i64(1..=most) };
            let last = extent - 1 - (size - 1) * stride;
            if this.one_in(3) {
                slice.dynamic_offsets.push(this.index_up_to(last)?);
                slice.offsets.push(DYNAMIC);
            } else {
                slice.offsets.push(this.rng().i64(0..=last));
            }
            slice.sizes.push(size);
            slice.strides.push(stride);
        }
        let unit = slice.sizes.iter().position(|size| *size == 1);
        slice.dropped = unit.filter(|_| whole.len() > 1 && this.rng().bool());
        Some(slice)
    }

    /// Those of `items`, one for each dimension, that the slice's type has.
    fn kept(&self, items: impl IntoIterator<Item = i64>) -> Vec<i64> {
        let kept = items.into_iter().enumerate().filter(|(at, _)| Some(*at) != self.dropped);
        kept.map(|(_, item)| item).collect()
    }

    fn draft<'a>(&self, def: &'a RoleDef) -> Draft<'a> {
        (Draft::new(def).operands("offsets", &self.dynamic_offsets))
            .integers("static_offsets", &self.offsets)
            .integers("static_sizes", &self.sizes)
            .integers("static_strides", &self.strides)
    }

    /// The layout of the slice of a memref that has `memory` and the sizes `whole`.
    fn of(&self, memory: &Memory, whole: &[i64]) -> Memory {
        let dense = (1..=whole.len()).map(|at| whole[at..].iter().product()).collect();
        let (strides, start) = memory.layout.clone().unwrap_or((dense, Some(0)));
        let shift = || self.offsets.iter().zip(&strides).map(|(a, b)| a * b).sum::<i64>();
        let offset = start.filter(|_| self.dynamic_offsets.is_empty()).map(|start| start + shift());
        let strides = self.kept(self.strides.iter().zip(&strides).map(|(a, b)| a * b));
        Memory { layout: Some((strides, offset)), ..memory.clone() }
    }
}

fn source(this: &mut Composer, def: &RoleDef, fits: impl Fn(&Value) -> bool) -> Option<Value> {
    this.container(!def.name.starts_with("tensor"), |it| !it.sizes.is_empty() && fits(it))
}

/// Finishes an op that gives a tensor, or a memref that has `memory`.
fn give(
    this: &mut Composer,
    draft: Draft,
    like: &Value,
    memory: Option<Memory>,
    sizes: &[i64],
) -> Option<()> {
    let Some(memory) = memory else { return this.emit(draft.result(tensor(sizes, like.elem()))) };
    this.emit_with(draft.result(memory.type_of(sizes)?), |value| memory.describe(sizes, value))
        .map(drop)
}

pub(super) fn slice<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    // The strides of a memref depend on all its sizes but the first.
    let whole = source(this, def, |it| it.is_tensor() || is_static(it) || it.sizes.len() == 1)?;
    let slice = Slice::within(this, &whole.sizes)?;
    let memory = whole.memory.as_ref().map(|memory| slice.of(memory, &whole.sizes));
    give(
        this,
        slice.draft(def).operand("source", &whole),
        &whole,
        memory,
        &slice.kept(slice.sizes.clone()),
    )
}

pub(super) fn insert_slice<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let whole = source(this, def, |_| true)?;
    let slice = Slice::within(this, &whole.sizes)?;
    let part = this.value(tensor(&slice.kept(slice.sizes.clone()), whole.elem()));
    update(this, slice.draft(def).operand("source", &part).operand("dest", &whole), &whole)
}

/// To a type that leaves some sizes dynamic.
pub(super) fn cast<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let value = source(this, def, |_| true)?;
    let sizes: Vec<_> = value.sizes.iter().map(|size| this.one_in(3).then_some(*size)).collect();
    let ty = match &value.memory {
        Some(memory) => memory.type_with(sizes.into_iter())?,
        None => {
            let dim =
                |size: &Option<i64>| size.map_or(Dim::Dynamic, |it| Dim::Fixed(it.cast_unsigned()));
            Type::new(
                Shape::Tensor { dims: sizes.iter().map(dim).collect(), encoding: None },
                value.elem(),
            )
        }
    };
    let describe =
        |cast: &mut Value| (cast.sizes, cast.memory) = (value.sizes.clone(), value.memory.clone());
    this.emit_with(Draft::new(def).operand("source", &value).result(ty), describe).map(drop)
}

pub(super) fn dim<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let value = source(this, def, |_| true)?;
    let axis = this.index_up_to(value.sizes.len() as i64 - 1)?;
    let range = value.sizes.iter().copied().min().zip(value.sizes.iter().copied().max());
    let draft = Draft::new(def).operand("source", &value).operand("index", &axis).result(index());
    this.emit_with(draft, |size| size.range = range).map(drop)
}

fn is_dense(value: &Value) -> bool {
    is_static(value) && value.memory.as_ref().is_none_or(|memory| memory.layout.is_none())
}

/// Groups `rank` dimensions so that only `axis` and the next are together.
fn reassociation(rank: usize, axis: usize) -> String {
    let groups = (0..rank)
        .filter(|at| *at != axis + 1)
        .map(|at| Vec::from_iter(at..=at + usize::from(at == axis)));
    format!("{:?}", Vec::from_iter(groups))
}

pub(super) fn expand<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let value = source(this, def, |it| is_dense(it) && it.sizes.len() < 3)?;
    let (axis, mut sizes) = (this.rng().usize(..value.sizes.len()), value.sizes.clone());
    let factor =
        this.pick(&Vec::from_iter((1..=sizes[axis]).filter(|it| sizes[axis] % it == 0)))?;
    sizes[axis] /= factor;
    sizes.insert(axis, factor);
    let draft = (Draft::new(def).operand("src", &value))
        .attribute("reassociation", reassociation(sizes.len(), axis))
        .integers("static_output_shape", &sizes);
    give(this, draft, &value, value.memory.clone(), &sizes)
}

pub(super) fn collapse<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let value = source(this, def, |it| is_dense(it) && it.sizes.len() > 1)?;
    let (axis, mut sizes) = (this.rng().usize(..value.sizes.len() - 1), value.sizes.clone());
    let draft = Draft::new(def).operand("src", &value);
    let draft = draft.attribute("reassociation", reassociation(sizes.len(), axis));
    let inner = sizes.remove(axis + 1);
    sizes[axis] *= inner;
    give(this, draft, &value, value.memory.clone(), &sizes)
}
