//! The roles that make tensors, and read or replace their elements.

mod buffers;
mod reshape;
mod slices;

pub(super) use buffers::contents;
pub(super) use reshape::{product, reshaped};
pub(super) use slices::{Slice, padded};

use crate::execute::{Executor, Stop, Symbolic};
use crate::flow::Closure;
use crate::reading::{Mixed, Reading, unreadable};
use plumb_ir::{Dim, Scalar, Shape, Term, Type, Value};
use plumb_semantics::Lane;

/// The results of an op that has one of these roles, or `None` if it has another.
pub(super) fn run<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
) -> Option<Result<Vec<Symbolic>, Stop>> {
    let result = match &reading.def.name[..] {
        "empty" | "alloc_tensor" => empty(executor, reading),
        "splat" => splat(executor, reading),
        "from_elements" => from_elements(executor, reading),
        "generate" => generate(executor, reading),
        "tensor_dim" => dim(executor, reading),
        "tensor_rank" => rank(executor, reading),
        "tensor_cast" => cast(executor, reading),
        "tensor_bitcast" => bitcast(executor, reading),
        "tensor_extract" => extract(executor, reading),
        "tensor_insert" => insert(executor, reading),
        "tensor_extract_slice" => slices::extract(executor, reading),
        "tensor_insert_slice" | "parallel_insert_slice" => slices::insert(executor, reading),
        "concat" => slices::concat(executor, reading),
        "pad" => slices::pad(executor, reading),
        "tensor_expand_shape" => reshape::expand(executor, reading),
        "tensor_collapse_shape" => reshape::collapse(executor, reading),
        "reshape" => reshape::reshape(executor, reading),
        "to_tensor" => buffers::to_tensor(executor, reading),
        "to_buffer" => buffers::to_buffer(executor, reading),
        "clone" => buffers::clone(executor, reading),
        "materialize" => return Some(buffers::materialize(executor, reading)),
        _ => return None,
    };
    Some(result.map(|result| vec![result]))
}

/// A ranked tensor with its extents.
#[derive(Clone)]
pub(super) struct Tensor {
    pub value: Symbolic,
    pub extents: Vec<Term>,
}

/// The dimensions of a ranked tensor. An encoding may change what ops do: a sparse tensor starts as zeros.
pub(super) fn dims(ty: Type) -> Result<&'static [Dim], Stop> {
    match ty.shape() {
        Shape::Tensor { dims, encoding: None } => Ok(dims),
        _ => Err(Stop::unsupported(format!("the elements of {ty} are not modelled"))),
    }
}

impl Tensor {
    pub fn new(executor: &mut Executor, value: Symbolic) -> Result<Tensor, Stop> {
        dims(value.ty)?;
        Ok(Tensor { extents: executor.extents(&value)?, value })
    }

    pub fn of(executor: &mut Executor, value: Value) -> Result<Tensor, Stop> {
        let value = executor.value(value)?;
        Tensor::new(executor, value)
    }

    pub fn operand(executor: &mut Executor, reading: &Reading, name: &str) -> Result<Tensor, Stop> {
        Tensor::of(executor, reading.value(name)?)
    }

    pub fn rank(&self) -> usize {
        self.extents.len()
    }

    pub fn elem(&self) -> Scalar {
        self.value.ty.elem()
    }

    pub fn at(&self, executor: &mut Executor, index: &[Term]) -> Result<Lane, Stop> {
        executor.element(&self.value, index)
    }

    /// The axis that the attribute `name` gives.
    pub fn axis(&self, reading: &Reading, name: &str) -> Result<usize, Stop> {
        let axis = usize::try_from(reading.integer(name)?).ok();
        axis.filter(|it| *it < self.rank()).ok_or_else(unreadable)
    }

    /// The tensor of type `ty` that has at each index this one's element at `source` of that index.
    pub fn moved<'a>(
        self,
        executor: &mut Executor<'a, '_>,
        (ty, extents): (Type, &[Term]),
        source: impl Fn(&mut Executor<'a, '_>, &[Term]) -> Result<Vec<Term>, Stop> + 'a,
    ) -> Result<Symbolic, Stop> {
        make(executor, (ty, self.elem()), extents, move |executor, index| {
            let index = source(executor, index)?;
            self.at(executor, &index)
        })
    }

    /// The same elements, as a value of type `ty`.
    pub fn retyped(self, executor: &mut Executor, ty: Type) -> Result<Symbolic, Stop> {
        if self.value.ty == ty {
            return Ok(self.value);
        }
        let extents = self.extents.clone();
        self.moved(executor, (ty, &extents), |_, index| Ok(index.to_vec()))
    }

    /// A copy with `lane` at `position`, which must be in bounds.
    pub fn with(
        self,
        executor: &mut Executor,
        position: Vec<Term>,
        lane: Lane,
    ) -> Result<Symbolic, Stop> {
        self.require_within(executor, &position)?;
        let (ty, extents) = (self.value.ty, self.extents.clone());
        executor.tabulate(ty, &extents, move |executor, index| {
            let is_there = are_same(executor, index, &position);
            either(executor, is_there, |_| Ok(lane), |executor| self.at(executor, index))
        })
    }

    pub fn require_within(&self, executor: &mut Executor, index: &[Term]) -> Result<(), Stop> {
        check(index.len() == self.rank())?;
        let is_inside = executor.within(index, &self.extents);
        executor.require(is_inside);
        Ok(())
    }

    /// The elements of a list of integers of a fixed length, as indices.
    pub fn list(&self, executor: &mut Executor) -> Result<Vec<Term>, Stop> {
        let &[Dim::Fixed(length @ ..=64)] = dims(self.value.ty)? else { return Err(unreadable()) };
        let entry = |at| {
            let at = executor.number(at as i64);
            self.index_at(executor, &[at])
        };
        (0..length).map(entry).collect()
    }

    /// A signed element as an index. It is undefined behaviour if it is poison, or does not fit.
    pub fn index_at(&self, executor: &mut Executor, index: &[Term]) -> Result<Term, Stop> {
        check(self.elem().is_int())?;
        let lane = self.at(executor, index)?;
        let lane = executor.branched_on(lane)?;
        let width = executor.workspace.setting.index_bits;
        let terms = executor.terms();
        let wide = terms.width(lane.bits).max(width);
        let index = terms.build([lane.bits], |[bits]| bits.sext(wide).resize(width));
        let is_index = terms.build([lane.bits, lane.poison, index], |[bits, poison, index]| {
            !poison & bits.sext(wide).equals(index.sext(wide))
        });
        executor.require(is_index);
        Ok(index)
    }
}

/// Refuses an op that MLIR's verifier would.
pub(super) fn check(is_well_formed: bool) -> Result<(), Stop> {
    if is_well_formed { Ok(()) } else { Err(unreadable()) }
}

/// A tensor of type `ty`, whose elements must be of type `elem`.
pub(super) fn make<'a>(
    executor: &mut Executor<'a, '_>,
    (ty, elem): (Type, Scalar),
    extents: &[Term],
    element: impl Fn(&mut Executor<'a, '_>, &[Term]) -> Result<Lane, Stop> + 'a,
) -> Result<Symbolic, Stop> {
    check(dims(ty)?.len() == extents.len() && ty.elem() == elem)?;
    executor.tabulate(ty, extents, element)
}

/// One of two elements. Each is computed only if `condition` may choose it.
pub(super) fn either<'a, 'r>(
    executor: &mut Executor<'a, 'r>,
    condition: Term,
    taken: impl FnOnce(&mut Executor<'a, 'r>) -> Result<Lane, Stop>,
    other: impl FnOnce(&mut Executor<'a, 'r>) -> Result<Lane, Stop>,
) -> Result<Lane, Stop> {
    match executor.terms().as_bool(condition) {
        Some(true) => taken(executor),
        Some(false) => other(executor),
        None => {
            let (taken, other) = (taken(executor)?, other(executor)?);
            Ok(executor.choose(condition, taken, other))
        }
    }
}

pub(super) fn are_same(executor: &mut Executor, one: &[Term], other: &[Term]) -> Term {
    let each: Vec<_> = one.iter().zip(other).map(|(a, b)| executor.same(*a, *b)).collect();
    executor.terms().all_of(each)
}

/// It is undefined behaviour unless two shapes agree.
pub(super) fn require_same(
    executor: &mut Executor,
    one: &[Term],
    other: &[Term],
) -> Result<(), Stop> {
    check(one.len() == other.len())?;
    let agree = are_same(executor, one, other);
    executor.require(agree);
    Ok(())
}

pub(super) fn constant(executor: &mut Executor, term: Term) -> Option<usize> {
    usize::try_from(executor.terms().as_const(term)?).ok()
}

fn indices(executor: &mut Executor, values: &[Value]) -> Result<Vec<Term>, Stop> {
    values.iter().map(|value| executor.index(*value)).collect()
}

fn mixed(executor: &mut Executor, reading: &Reading, name: &str) -> Result<Vec<Term>, Stop> {
    let entry = |entry| match entry {
        Mixed::Static(number) => Ok(executor.number(number)),
        Mixed::Dynamic(value) => executor.index(value),
    };
    reading.mixed(name)?.into_iter().map(entry).collect()
}

/// The extents of `ty`, with `values` for those that are dynamic.
fn extents_of(executor: &mut Executor, ty: Type, values: &[Value]) -> Result<Vec<Term>, Stop> {
    let mut dynamic = indices(executor, values)?.into_iter();
    let extent =
        |dim: &Dim| dim.fixed().map(|it| executor.number(it as i64)).or_else(|| dynamic.next());
    let extents: Option<_> = dims(ty)?.iter().map(extent).collect();
    extents.filter(|_| dynamic.len() == 0).ok_or_else(unreadable)
}

/// The lane of `value`, which must be one `elem`.
pub(super) fn lane_of(value: &Symbolic, elem: Scalar) -> Result<Lane, Stop> {
    match value.lanes[..] {
        [lane] if value.ty == Type::scalar(elem) => Ok(lane),
        _ => Err(Stop::unsupported(format!("a {} as an element is not modelled", value.ty))),
    }
}

/// What `body` yields for the element at `index`.
fn yielded<'a>(
    executor: &mut Executor<'a, '_>,
    body: &Closure<'a>,
    index: &[Term],
    elem: Scalar,
) -> Result<Lane, Stop> {
    let argument = |at: &Term| {
        let lane = Lane::defined(executor.terms(), *at);
        executor.scalar(lane, Scalar::Index)
    };
    let arguments = index.iter().map(argument).collect();
    let [result] = &body.call(executor, arguments)?[..] else { return Err(unreadable()) };
    lane_of(result, elem)
}

fn closure<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
) -> Result<Closure<'a>, Stop> {
    let [region] = &reading.regions[..] else { return Err(unreadable()) };
    let closure = Closure::of(executor, region)?;
    match closure.is_pure(executor) {
        true => Ok(closure),
        false => {
            Err(Stop::unsupported("its region may have effects, whose order is not specified"))
        }
    }
}

fn empty(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let ty = reading.result()?;
    check(reading.optional("size_hint").is_none())?;
    if let Some(copy) = reading.optional("copy") {
        return Tensor::of(executor, copy)?.retyped(executor, ty);
    }
    let extents = extents_of(executor, ty, reading.values("dynamic_sizes"))?;
    executor.tabulate(ty, &extents, move |executor, _| executor.uninitialized(ty.elem()))
}

fn splat(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let ty = reading.result()?;
    let lane = lane_of(&executor.value(reading.value("input")?)?, ty.elem())?;
    let extents = extents_of(executor, ty, reading.values("dynamic_sizes"))?;
    executor.tabulate(ty, &extents, move |_, _| Ok(lane))
}

fn from_elements(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let (ty, values) = (reading.result()?, reading.values("elements"));
    check(ty.shape().lanes() == Some(values.len() as u64))?;
    let lanes = values.iter().map(|value| lane_of(&executor.value(*value)?, ty.elem()));
    let lanes: Vec<_> = lanes.collect::<Result<_, _>>()?;
    let extents = extents_of(executor, ty, &[])?;
    let sizes: Vec<_> = dims(ty)?.iter().filter_map(|dim| dim.fixed()).collect();
    executor.tabulate(ty, &extents, move |executor, index| match lanes.is_empty() {
        true => executor.uninitialized(ty.elem()),
        false => Ok(executor.listed(&lanes, &sizes, index)),
    })
}

fn generate<'a>(executor: &mut Executor<'a, '_>, reading: &Reading<'a>) -> Result<Symbolic, Stop> {
    let ty = reading.result()?;
    let extents = extents_of(executor, ty, reading.values("dynamic_extents"))?;
    let body = closure(executor, reading)?;
    executor
        .tabulate(ty, &extents, move |executor, index| yielded(executor, &body, index, ty.elem()))
}

fn dim(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let source = executor.value(reading.value("source")?)?;
    check(matches!(source.ty.shape(), Shape::Tensor { .. }))?;
    let (extents, axis) = (executor.extents(&source)?, executor.index(reading.value("index")?)?);
    let rank = executor.number(extents.len() as i64);
    let is_axis = executor.within(&[axis], &[rank]);
    executor.require(is_axis);
    let terms = executor.terms();
    let extent = extents.iter().enumerate().fold(rank, |other, (at, extent)| {
        let is_it = terms.is(axis, at as u64);
        terms.ite(is_it, *extent, other)
    });
    let lane = Lane::defined(terms, extent);
    Ok(executor.scalar(lane, Scalar::Index))
}

fn rank(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let rank = dims(executor.value(reading.value("tensor")?)?.ty)?.len();
    let rank = executor.number(rank as i64);
    let lane = Lane::defined(executor.terms(), rank);
    Ok(executor.scalar(lane, Scalar::Index))
}

fn cast(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let (source, ty) = (executor.value(reading.value("source")?)?, reading.result()?);
    if source.ty == ty { Ok(source) } else { Tensor::new(executor, source)?.retyped(executor, ty) }
}

fn bitcast(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let (source, ty) = (Tensor::operand(executor, reading, "source")?, reading.result()?);
    let width = |elem| matches!(elem, Scalar::Int(..) | Scalar::Float(_)).then(|| elem.bits(0));
    check(width(ty.elem()).is_some() && width(ty.elem()) == width(source.elem()))?;
    let extents = source.extents.clone();
    make(executor, (ty, ty.elem()), &extents, move |executor, index| source.at(executor, index))
}

fn extract(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let tensor = Tensor::operand(executor, reading, "tensor")?;
    let index = indices(executor, reading.values("indices"))?;
    tensor.require_within(executor, &index)?;
    let lane = tensor.at(executor, &index)?;
    Ok(executor.scalar(lane, tensor.elem()))
}

fn insert(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let dest = Tensor::operand(executor, reading, "dest")?;
    let lane = lane_of(&executor.value(reading.value("scalar")?)?, dest.elem())?;
    let index = indices(executor, reading.values("indices"))?;
    dest.with(executor, index, lane)
}
