//! The accesses whose lanes lie where a mask or a vector of indices says.

use super::base::{Base, decided, lane_indices, operand, store_if};
use super::shapes::{dims_of, extents_of, misshapen};
use crate::execute::{Executor, Stop, Symbolic};
use crate::reading::Reading;
use plumb_ir::{Term, Type};

/// The element that a lane stands for, and whether it is accessed.
type Place = (Vec<Term>, Term);

/// The place of each lane of an access whose active lanes lie side by side.
fn packed(executor: &mut Executor, op: &Reading, ty: Type) -> Result<(Base, Vec<Place>), Stop> {
    let (base, mask) = (Base::of(executor, op, "indices", ty)?, operand(executor, op, "mask")?);
    if dims_of(ty)?.len() != 1 || mask.ty.shape() != ty.shape() {
        return Err(Stop::unsupported("it is only modelled on vectors of one dimension"));
    }
    let (mut count, mut places) = (executor.number(0), Vec::new());
    for index in lane_indices(executor, ty)? {
        let (is_active, position) =
            (decided(executor, Some(&mask), &index)?, base.shifted(executor, count)?);
        base.require_within(executor, &position, is_active);
        places.push((position, is_active));
        count = executor
            .terms()
            .build([count, is_active], |[count, it]| count + it.resize(count.width()));
    }
    Ok((base, places))
}

pub(super) fn expand(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let rest = operand(executor, op, "pass_thru")?;
    let ((base, places), mut lanes) = (packed(executor, op, rest.ty)?, Vec::new());
    for (index, (position, is_active)) in lane_indices(executor, rest.ty)?.iter().zip(places) {
        let (lane, rest) =
            (executor.element(&base.contents, &position)?, executor.element(&rest, index)?);
        lanes.push(executor.choose(is_active, lane, rest));
    }
    let extents = extents_of(executor, rest.ty)?;
    Ok(vec![executor.tabulate(rest.ty, &extents, move |executor, index| {
        Ok(executor.listed(&lanes, &[lanes.len() as u64], index))
    })?])
}

pub(super) fn compress(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let vector = operand(executor, op, "value_to_store")?;
    let (base, places) = packed(executor, op, vector.ty)?;
    scattered(executor, base, &vector, places)
}

/// Writes each lane of `vector` that is active to its place, in order.
fn scattered(
    executor: &mut Executor,
    base: Base,
    vector: &Symbolic,
    places: Vec<Place>,
) -> Result<Vec<Symbolic>, Stop> {
    let lanes =
        lane_indices(executor, vector.ty)?.into_iter().map(|it| executor.element(vector, &it));
    let lanes = lanes.collect::<Result<Vec<_>, _>>()?;
    if let Some(memref) = &base.memref {
        for ((position, is_active), lane) in places.iter().zip(lanes) {
            store_if(executor, *is_active, memref, position, lane)?;
        }
        return Ok(Vec::new());
    }
    let Base { contents, limits, .. } = base;
    Ok(vec![executor.tabulate(contents.ty, &limits, move |executor, index| {
        let mut element = executor.element(&contents, index)?;
        for ((position, is_active), lane) in places.iter().zip(&lanes) {
            let same: Vec<_> =
                position.iter().zip(index).map(|(a, b)| executor.same(*a, *b)).collect();
            let is_here = executor.terms().all_of(same.into_iter().chain([*is_active]));
            element = executor.choose(is_here, *lane, element);
        }
        Ok(element)
    })?])
}

/// The distances along the last dimension at which the lanes of a gather or a scatter lie.
struct Indexed {
    base: Base,
    distances: Symbolic,
    mask: Symbolic,
}

impl Indexed {
    fn of(executor: &mut Executor, op: &Reading, ty: Type) -> Result<Indexed, Stop> {
        let (distances, mask) = (operand(executor, op, "indices")?, operand(executor, op, "mask")?);
        if [distances.ty.shape(), mask.ty.shape()] != [ty.shape(); 2]
            || !distances.ty.elem().is_int()
        {
            return Err(misshapen());
        } else if op.attribute("alignment").is_some() {
            return Err(Stop::unsupported("its alignment is not modelled"));
        }
        Ok(Indexed { base: Base::of(executor, op, "offsets", ty)?, distances, mask })
    }

    /// The place of the lane at `index`, which is accessed only if `is_enabled`.
    fn locate(
        &self,
        executor: &mut Executor,
        index: &[Term],
        is_enabled: Term,
    ) -> Result<Place, Stop> {
        let (is_set, distance) = (
            decided(executor, Some(&self.mask), index)?,
            executor.element(&self.distances, index)?,
        );
        let (distance, width) =
            (executor.branched_on(distance)?, executor.workspace.setting.index_bits);
        let is_active = executor.terms().and(is_set, is_enabled);
        let is_defined =
            executor.terms().build([is_active, distance.poison], |[it, poison]| !(it & poison));
        executor.require(is_defined);
        let distance = executor.terms().build([distance.bits], |[it]| {
            if it.width() < width { it.sext(width) } else { it.resize(width) }
        });
        let position = self.base.shifted(executor, distance)?;
        self.base.require_within(executor, &position, is_active);
        Ok((position, is_active))
    }
}

pub(super) fn gather(
    executor: &mut Executor,
    op: &Reading,
    outer: Option<&Symbolic>,
) -> Result<Vec<Symbolic>, Stop> {
    let (rest, outer) = (operand(executor, op, "pass_thru")?, outer.cloned());
    let (indexed, extents) = (Indexed::of(executor, op, rest.ty)?, extents_of(executor, rest.ty)?);
    Ok(vec![executor.tabulate(rest.ty, &extents, move |executor, index| {
        let is_enabled = decided(executor, outer.as_ref(), index)?;
        let (position, is_active) = indexed.locate(executor, index, is_enabled)?;
        let (lane, rest) =
            (executor.element(&indexed.base.contents, &position)?, executor.element(&rest, index)?);
        Ok(executor.choose(is_active, lane, rest))
    })?])
}

pub(super) fn scatter(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let (vector, always) = (operand(executor, op, "value_to_store")?, executor.terms().bool(true));
    let (indexed, mut places) = (Indexed::of(executor, op, vector.ty)?, Vec::<Place>::new());
    for index in lane_indices(executor, vector.ty)? {
        let (position, is_active) = indexed.locate(executor, &index, always)?;
        let (terms, last) = (executor.terms(), position.len() - 1);
        let clashes = places.iter().map(|(other, was_active)| {
            terms.build([other[last], position[last], *was_active], |[a, b, it]| a.equals(b) & it)
        });
        let clashes = Vec::from_iter(clashes);
        let clashes = terms.any_of(clashes);
        let is_apart = terms.build([clashes, is_active], |[clashes, it]| !(clashes & it));
        executor.require(is_apart);
        places.push((position, is_active));
    }
    scattered(executor, indexed.base, &vector, places)
}
