//! The ops that move a vector into or out of a slice of a memref or a tensor.

use super::base::{Base, decided, lane_indices, operand, store_if};
use super::mask::is_set;
use super::shapes::{dims_of, extents_of, misshapen};
use crate::execute::{Executor, Side, Stop, Symbolic};
use crate::reading::Reading;
use plumb_ir::{Dim, Prim, Term, Type};
use plumb_mlir::AffineExpr;
use plumb_semantics::Lane;
use std::rc::Rc;

/// The elements of a base that the lanes of a vector stand for.
struct Window {
    base: Base,
    extents: Vec<Term>,
    /// The dimension of the base that each one of the vector runs along, unless it is broadcast.
    axes: Vec<Option<usize>>,
    /// The dimensions of the base in which lanes beyond its end are left out.
    clipped: Vec<usize>,
    /// Its dimensions are in the order of the base's.
    mask: Option<Symbolic>,
}

impl Window {
    /// A slice along the last dimensions, which must be in bounds wherever its mask is set.
    fn plain(executor: &mut Executor, op: &Reading, vector: Type) -> Result<Window, Stop> {
        let (base, extents) =
            (Base::of(executor, op, "indices", vector)?, extents_of(executor, vector)?);
        let mask = op.optional("mask").map(|mask| executor.value(mask)).transpose()?;
        let axes = (0..extents.len()).map(|at| (base.start.len() + at).checked_sub(extents.len()));
        let window = Window { axes: axes.collect(), base, extents, clipped: Vec::new(), mask };
        let overruns = |(axis, extent): (&Option<usize>, &Term)| {
            let number = |term: Term| executor.workspace.terms.as_const(term);
            let limit = axis.map_or(Some(1u8.into()), |axis| number(window.base.limits[axis]));
            let start = axis.and_then(|axis| number(window.base.start[axis])).unwrap_or_default();
            let is_certain = window.mask.is_none() || axis.is_none();
            is_certain
                && limit.zip(number(*extent)).is_some_and(|(limit, extent)| start + extent > limit)
        };
        // Undefined behaviour would let any rewrite pass, and the op allows this on some targets.
        if window.axes.iter().zip(&window.extents).any(overruns) {
            return Err(Stop::unsupported(
                "it is always out of bounds, where its meaning depends on the target",
            ));
        }
        window.checked(vector)
    }

    fn of_transfer(
        executor: &mut Executor,
        op: &Reading,
        vector: Type,
        outer: Option<&Symbolic>,
    ) -> Result<Window, Stop> {
        let base = Base { is_linear: false, ..Base::of(executor, op, "indices", vector)? };
        let (extents, rank) = (extents_of(executor, vector)?, base.start.len());
        let axis = |expr: &AffineExpr| match expr {
            AffineExpr::Dim(axis) if *axis < rank => Ok(Some(*axis)),
            AffineExpr::Constant(0) => Ok(None),
            _ => Err(Stop::unsupported("its map is not a permutation with broadcasts")),
        };
        let axes: Vec<_> = match op.attribute("permutation_map") {
            Some(_) => {
                op.map("permutation_map")?.results.iter().map(axis).collect::<Result<_, _>>()?
            }
            None => (0..extents.len()).map(|at| (rank + at).checked_sub(extents.len())).collect(),
        };
        let in_bounds = op
            .attribute("in_bounds")
            .map_or(Ok(vec![0; axes.len()]), |_| op.integers("in_bounds"))?;
        let mask = match (op.optional("mask"), outer) {
            (Some(_), Some(_)) => return Err(Stop::unsupported("it has two masks")),
            (Some(own), None) => Some(executor.value(own)?),
            (None, outer) => outer.cloned(),
        };
        if in_bounds.len() != axes.len() {
            return Err(misshapen());
        }
        for axis in (0..rank)
            .filter(|it| executor.side == Side::Before && !axes.contains(&Some(*it)))
            .collect::<Vec<_>>()
        {
            let is_inside = executor.within(&[base.start[axis]], &[base.limits[axis]]);
            let is_outside = executor.terms().not(is_inside);
            executor.doubt_if(is_outside, "an index that no lane moves along is out of bounds");
        }
        let clipped = axes.iter().zip(in_bounds).filter_map(|(axis, it)| axis.filter(|_| it == 0));
        Window { clipped: clipped.collect(), base, extents, axes, mask }.checked(vector)
    }

    /// The dimensions of the vector that are not broadcast, in the order of the base's.
    fn moving(&self) -> Vec<usize> {
        let mut moving: Vec<_> =
            (0..self.axes.len()).filter(|at| self.axes[*at].is_some()).collect();
        moving.sort_by_key(|at| self.axes[*at]);
        moving
    }

    fn checked(self, vector: Type) -> Result<Window, Stop> {
        let (dims, moving) = (dims_of(vector)?, self.moving());
        let repeats = moving.windows(2).any(|pair| self.axes[pair[0]] == self.axes[pair[1]]);
        if dims.len() != self.axes.len() || repeats {
            return Err(misshapen());
        }
        let mut expected: Vec<_> = moving.iter().map(|at| dims[*at]).collect();
        expected.resize(expected.len().max(1), Dim::Fixed(1));
        match self.mask.as_ref().is_none_or(|mask| dims_of(mask.ty).ok() == Some(expected)) {
            true => Ok(self),
            false => Err(Stop::unsupported("its mask has a shape that is not modelled")),
        }
    }

    fn mask_index(&self, executor: &mut Executor, index: &[Term]) -> Vec<Term> {
        let mut at: Vec<_> = self.moving().into_iter().map(|at| index[at]).collect();
        at.resize(at.len().max(1), executor.number(0));
        at
    }

    /// The element that the lane at `index` stands for, and whether that is accessed.
    fn locate(&self, executor: &mut Executor, index: &[Term]) -> Result<(Vec<Term>, Term), Stop> {
        let (at, mut position) = (self.mask_index(executor, index), self.base.start.clone());
        let (mut is_active, terms) =
            (decided(executor, self.mask.as_ref(), &at)?, executor.terms());
        for (axis, at) in self.axes.iter().zip(index).filter_map(|(axis, at)| Some(((*axis)?, *at)))
        {
            position[axis] = terms.apply(Prim::Add, &[position[axis], at]);
        }
        for axis in &self.clipped {
            let parts = [is_active, position[*axis], self.base.limits[*axis]];
            is_active = terms.build(parts, |[is_active, at, limit]| is_active & at.slt(limit));
        }
        self.base.require_within(executor, &position, is_active);
        Ok((position, is_active))
    }

    /// A lane that is not accessed is that of `rest`, which may be a scalar.
    fn read(
        self,
        executor: &mut Executor,
        ty: Type,
        rest: Option<Symbolic>,
    ) -> Result<Vec<Symbolic>, Stop> {
        if rest.as_ref().is_some_and(|it| it.ty != ty && it.ty != Type::scalar(ty.elem())) {
            return Err(misshapen());
        }
        let vector = executor.tabulate(ty, &self.extents.clone(), move |executor, index| {
            let (position, is_active) = self.locate(executor, index)?;
            let accessed =
                |executor: &mut Executor| executor.element(&self.base.contents, &position);
            let Some(rest) = &rest else { return accessed(executor) };
            let rest = executor.element(rest, if rest.ty.is_scalar() { &[] } else { index })?;
            if executor.terms().as_bool(is_active) == Some(false) {
                return Ok(rest);
            }
            let lane = accessed(executor)?;
            Ok(executor.choose(is_active, lane, rest))
        });
        Ok(vec![vector?])
    }

    fn write(self, executor: &mut Executor, vector: Symbolic) -> Result<Vec<Symbolic>, Stop> {
        let one = executor.number(1);
        if self
            .axes
            .iter()
            .zip(&self.extents)
            .any(|(axis, extent)| axis.is_none() && *extent != one)
        {
            return Err(Stop::unsupported("it writes a dimension that is broadcast"));
        } else if let (Some(memref), Ok(lanes)) =
            (&self.base.memref, lane_indices(executor, vector.ty))
        {
            for index in lanes {
                let (position, is_active) = self.locate(executor, &index)?;
                let lane = executor.element(&vector, &index)?;
                store_if(executor, is_active, memref, &position, lane)?;
            }
            return Ok(Vec::new());
        }
        let window = Rc::new(self);
        let checked = window.clone();
        // Each lane must be in bounds, whichever elements are read later.
        executor.for_all(&window.extents, move |executor, index| {
            checked.locate(executor, index).map(drop)
        })?;
        let Base { contents, memref, limits, .. } = &window.base;
        let own = window.clone();
        let updated = executor.tabulate(contents.ty, limits, move |executor, position| {
            own.updated(executor, &vector, position)
        })?;
        match memref {
            Some(memref) => executor.fill(memref, &updated).map(|()| Vec::new()),
            None => Ok(vec![updated]),
        }
    }

    /// The element of the base at `position`, once `vector` has been written.
    fn updated(
        &self,
        executor: &mut Executor,
        vector: &Symbolic,
        position: &[Term],
    ) -> Result<Lane, Stop> {
        let (zero, one) = (executor.number(0), executor.number(1));
        let (mut index, mut is_covered) =
            (vec![zero; self.axes.len()], executor.terms().bool(true));
        for (axis, (at, start)) in position.iter().zip(&self.base.start).enumerate() {
            let distance = executor.terms().apply(Prim::Sub, &[*at, *start]);
            let (distance, own) =
                (executor.normal(distance), self.axes.iter().position(|it| *it == Some(axis)));
            own.into_iter().for_each(|own| index[own] = distance);
            let is_near = executor.within(&[distance], &[own.map_or(one, |own| self.extents[own])]);
            is_covered = executor.terms().and(is_covered, is_near);
        }
        if executor.terms().as_bool(is_covered) == Some(false) {
            return executor.element(&self.base.contents, position);
        }
        let at = self.mask_index(executor, &index);
        let is_set = is_set(executor, self.mask.as_ref(), &at)?.bits;
        let (is_written, lane) =
            (executor.terms().and(is_covered, is_set), executor.element(vector, &index)?);
        if executor.terms().as_bool(is_written) == Some(true) {
            return Ok(lane);
        }
        let old = executor.element(&self.base.contents, position)?;
        Ok(executor.choose(is_written, lane, old))
    }
}

pub(super) fn read(
    executor: &mut Executor,
    op: &Reading,
    mask: Option<&Symbolic>,
) -> Result<Vec<Symbolic>, Stop> {
    let ty = op.result()?;
    let window = Window::of_transfer(executor, op, ty, mask)?;
    let padding = executor.value_as(op.value("padding")?, Type::scalar(ty.elem()))?;
    window.read(executor, ty, Some(padding))
}

pub(super) fn write(
    executor: &mut Executor,
    op: &Reading,
    mask: Option<&Symbolic>,
) -> Result<Vec<Symbolic>, Stop> {
    let vector = operand(executor, op, "value_to_store")?;
    Window::of_transfer(executor, op, vector.ty, mask)?.write(executor, vector)
}

pub(super) fn load(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let rest = op.optional("pass_thru").map(|it| executor.value(it)).transpose()?;
    Window::plain(executor, op, op.result()?)?.read(executor, op.result()?, rest)
}

pub(super) fn store(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let vector =
        executor.value(op.optional("value").map_or_else(|| op.value("value_to_store"), Ok)?)?;
    Window::plain(executor, op, vector.ty)?.write(executor, vector)
}
