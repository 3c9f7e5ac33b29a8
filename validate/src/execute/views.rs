//! What is compared of a value that the rest of the program sees.

use super::executor::Executor;
use super::memref::Memref;
use super::run::{At, Observed};
use super::sizes;
use super::stop::{Side, Stop};
use super::value::Symbolic;
use plumb_ir::{Scalar, Type};
use plumb_semantics::Lane;

impl Executor<'_, '_> {
    /// Notes that the rest of the program sees a value and its sizes.
    pub fn observe(&mut self, observed: Observed) -> Result<(), Stop> {
        let views = self.views(observed)?;
        self.run.observed.extend(views);
        Ok(())
    }

    /// The sizes of a value and then its lanes, each with no sizes and no array of its own.
    pub(super) fn views(&mut self, mut observed: Observed) -> Result<Vec<Observed>, Stop> {
        let value = observed.symbolic.clone();
        if self.is_memref(value.ty) {
            return self.memref_views(observed);
        }
        let elem = if value.array.is_some() { Scalar::Index } else { sizes::SIZE };
        let size = |(axis, size): (usize, &Lane)| {
            let what = format!("size {axis} of {}", observed.what);
            Observed { what, symbolic: self.scalar(*size, elem), ..observed.clone() }
        };
        let mut views: Vec<_> =
            sizes::axes(value.ty).into_iter().zip(&value.sizes).map(size).collect();
        let has_lanes = match value.array {
            None => sizes::has_lanes(self.terms(), &value.sizes),
            Some(_) => {
                let (lane, index, is_inside) = self.compared(&value)?;
                observed.symbolic = self.scalar(lane, value.ty.elem());
                observed.at = At::Element(index);
                is_inside
            }
        };
        if self.side == Side::Before {
            observed
                .symbolic
                .lanes
                .iter()
                .try_for_each(|lane| self.used(*lane, false).map(drop))?;
        }
        observed.path = self.terms().and(observed.path, has_lanes);
        views.push(observed);
        Ok(views)
    }

    /// Makes the buffers among `values` public.
    pub fn publish_all<'v>(&mut self, values: impl Iterator<Item = &'v Symbolic>) {
        for value in values {
            if self.is_memref(value.ty) {
                self.publish(value.lanes[0].bits);
            }
        }
    }

    /// Whoever is handed a memref may use its buffer from then on. One that is freed counts as poison.
    fn memref_views(&mut self, observed: Observed) -> Result<Vec<Observed>, Stop> {
        let lanes = observed.symbolic.lanes.clone();
        let bits = Vec::from_iter(lanes.iter().map(|lane| lane.bits));
        let memref = Memref::of(Scalar::BOOL, &bits);
        let is_freed = self.is_freed(memref.block, memref.base);
        let poison = self.terms().or(lanes[0].poison, is_freed);
        let Memref { block, base, offset, sizes, strides, .. } = memref;
        let mut parts = vec![("the allocation".into(), self.publish(block))];
        parts.extend([("the address".into(), base), ("the offset".into(), offset)]);
        for (axis, (size, stride)) in sizes.into_iter().zip(strides).enumerate() {
            // No element depends on the stride of a dimension that has at most one.
            let stride = self.terms().build([size, stride], |[size, stride]| {
                size.ule(size.like(1u8)).select(size.like(0u8), stride)
            });
            parts.extend([(format!("size {axis}"), size), (format!("stride {axis}"), stride)]);
        }
        parts.push(("the loop".into(), self.repeats_of(block)));
        let zero = self.number(0);
        let mut lanes = Vec::from_iter(
            parts.into_iter().map(|(part, bits)| (part, Lane { bits: self.normal(bits), poison })),
        );
        for (part, lacks) in self.shortcomings(block) {
            lanes.push((part.into(), Lane { bits: zero, poison: self.terms().or(poison, lacks) }));
        }
        let view = |(part, lane): (String, _)| {
            let symbolic = Symbolic::new(Type::scalar(Scalar::Index), [lane]);
            Observed { what: format!("{part} of {}", observed.what), symbolic, ..observed.clone() }
        };
        Ok(lanes.into_iter().map(view).collect())
    }
}
