//! Values that are held in several parts, as an `i64` is in a `vector<2xi32>`.

use super::executor::Executor;
use super::layout::needs_lanes;
use super::stop::Stop;
use super::value::Symbolic;
use plumb_ir::{Scalar, Shape, Term, Type};

/// An element type that is so many of another, with the first in its lowest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Split {
    pub whole: Scalar,
    pub part: Scalar,
    pub count: u32,
}

impl Split {
    /// How `held` has the parts of `ty`: along a new last dimension, or as the fields of a struct.
    pub fn of(ty: Type, held: Type, index_bits: u32) -> Option<Split> {
        let (part, count) = match held.fields() {
            Some((_, fields @ [first, ..])) => {
                let is_uniform = first.is_scalar() && fields.iter().all(|field| field == first);
                (is_uniform && ty.is_scalar() && ty.elem().parts().is_some()).then_some(())?;
                (first.elem(), fields.len() as u32)
            }
            _ => {
                let dims = held.shape().dims()?;
                let (last, outer) = dims.split_last()?;
                let is_alike = match (ty.shape(), held.shape()) {
                    (Shape::Scalar | Shape::Vector(_), Shape::Vector(_) | Shape::LlvmArray(..)) => {
                        true
                    }
                    (Shape::Tensor { encoding: one, .. }, Shape::Tensor { encoding, .. }) => {
                        one == encoding
                    }
                    _ => false,
                };
                (is_alike && ty.shape().dims()? == outer).then_some(())?;
                (held.elem(), u32::try_from(last.fixed()?).ok()?)
            }
        };
        let (whole, bits) = (ty.elem(), part.bits(index_bits).checked_mul(count));
        let fits = match whole.parts() {
            Some(parts) => parts.len() == count as usize && parts.iter().all(|it| *it == part),
            None => {
                whole.storage().is_int() && part.is_int() && bits == Some(whole.bits(index_bits))
            }
        };
        (fits && count > 1).then_some(Split { whole, part, count })
    }
}

impl Executor<'_, '_> {
    /// A boundary cast that takes each lane of `input` apart, or joins its parts. `None` for any other.
    pub(super) fn cast_parts(
        &mut self,
        input: &Symbolic,
        ty: Type,
        path: Term,
    ) -> Result<Option<Symbolic>, Stop> {
        let index_bits = self.workspace.setting.index_bits;
        let (split, held) =
            match [(input.ty, ty), (ty, input.ty)].map(|it| Split::of(it.0, it.1, index_bits)) {
                [Some(split), _] => (split, ty),
                [_, Some(split)] => (split, input.ty),
                _ => return Ok(None),
            };
        if self.workspace.layout.merges(held) {
            return Err(needs_lanes(held));
        }
        self.workspace.layout.leaves(held)?;
        if !self.run.splits.contains(&split) {
            self.run.splits.push(split);
        }
        if held != ty {
            return self.joined(split, input, ty, path).map(Some);
        }
        let mut lanes = Vec::new();
        for lane in input.lanes.iter() {
            for index in 0..split.count {
                let template = self.validator.part(&self.workspace.setting, split, index);
                lanes.push(
                    self.apply(&template.map_err(Stop::unsupported)?, vec![*lane], path)?.lanes[0],
                );
            }
        }
        Ok(Some(Symbolic::new(ty, lanes)))
    }

    fn joined(
        &mut self,
        split: Split,
        held: &Symbolic,
        ty: Type,
        path: Term,
    ) -> Result<Symbolic, Stop> {
        let template =
            self.validator.join(&self.workspace.setting, split).map_err(Stop::unsupported)?;
        let parts = held.lanes.chunks(split.count as usize);
        let lanes = parts.map(|parts| Ok(self.apply(&template, parts.to_vec(), path)?.lanes[0]));
        Ok(Symbolic::new(ty, lanes.collect::<Result<Vec<_>, Stop>>()?))
    }
}
