//! Which lanes of a value are told apart.
//!
//! Elementwise code treats all lanes alike, so one can stand for the rest, however many there are.

use super::stop::{Stop, StopKind};
use plumb_ir::{Dim, Scalar, Shape, Type};
use plumb_semantics::leaf_types;

/// The most lanes of one value that are told apart.
const MAX_LANES: usize = 1 << 14;

/// A tensor with more lanes than this is an array, where there are arrays.
const MAX_LISTED_TENSOR: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// One lane stands for all.
    Representative,
    /// Every lane is listed, but one stands for all along a scalable or dynamic dimension.
    Listed,
    /// Small values are listed, and the others are arrays. Only here is there memory.
    Indexed,
}

pub(super) fn needs_lanes(ty: Type) -> Stop {
    let message = match ty.shape() {
        Shape::UnrankedTensor => format!("it tells the lanes of {ty} apart, which is unranked"),
        Shape::Scalar => format!("what it makes of a {ty} is not modelled"),
        _ => format!("it tells the lanes of {ty} apart, and their number is not fixed"),
    };
    Stop::new(StopKind::NeedsLanes, message)
}

impl Layout {
    /// In the order to try them.
    pub const ALL: [Layout; 3] = [Layout::Representative, Layout::Listed, Layout::Indexed];

    pub fn is_array(self, ty: Type) -> bool {
        let most = match ty.shape() {
            Shape::Tensor { .. } => MAX_LISTED_TENSOR,
            Shape::Vector(_) => MAX_LANES as u64,
            _ => return false,
        };
        self == Layout::Indexed && ty.shape().lanes().is_none_or(|lanes| lanes > most)
    }

    fn size(self, size: u64) -> u64 {
        if self == Layout::Representative { size.min(1) } else { size }
    }

    fn shape(self, shape: &Shape) -> Shape {
        let dim = |dim: &Dim| Dim::Fixed(dim.fixed().map_or(1, |size| self.size(size)));
        match shape {
            Shape::Scalar => Shape::Scalar,
            Shape::Vector(dims) => Shape::Vector(dims.iter().map(dim).collect()),
            Shape::Tensor { dims, encoding } => {
                Shape::Tensor { dims: dims.iter().map(dim).collect(), encoding: *encoding }
            }
            Shape::UnrankedTensor => Shape::tensor(&[1]),
            Shape::LlvmArray(size, inner) => {
                Shape::LlvmArray(self.size(*size), Box::new(self.shape(inner)))
            }
            Shape::SpirvArray(size) => Shape::SpirvArray(self.size(*size)),
        }
    }

    /// The type whose lanes stand for those of `ty`.
    pub fn model(self, ty: Type) -> Type {
        match ty.fields() {
            Some((kind, fields)) => {
                Type::aggregate(kind, fields.iter().map(|field| self.model(*field)).collect())
            }
            None => ty.with_shape(&self.shape(ty.shape())),
        }
    }

    /// Whether some lane of `ty` stands for others.
    pub fn merges(self, ty: Type) -> bool {
        self.model(ty) != ty || self.is_array(ty)
    }

    pub fn leaves(self, ty: Type) -> Result<Vec<Scalar>, Stop> {
        if self.is_array(ty) {
            return Ok(Vec::new());
        } else if self == Layout::Indexed && *ty.shape() == Shape::UnrankedTensor {
            return Ok(vec![Scalar::Opaque(plumb_ir::symbol(ty.text()))]);
        } else if self == Layout::Indexed && self.merges(ty) {
            return Err(needs_lanes(ty));
        }
        leaf_types(self.model(ty)).filter(|leaves| leaves.len() <= MAX_LANES).ok_or_else(|| {
            let limit = format!("are more than the limit of {MAX_LANES}");
            Stop::new(
                StopKind::NeedsLanes,
                format!("the lanes of {ty} must be told apart, and {limit}"),
            )
        })
    }

    /// Checks that the leaves of one type are, in order, those of the other.
    pub fn check_same_lanes(self, one: Type, other: Type) -> Result<(), Stop> {
        let shapes = [one, other].map(Type::shape);
        let is_struct = one.fields().or(other.fields()).is_some();
        if !is_struct && (shapes[0] == shapes[1] || shapes[0].dims() == shapes[1].dims()) {
            Ok(())
        } else if is_struct || shapes[0].lanes().is_none() || shapes[0].lanes() != shapes[1].lanes()
        {
            Err(Stop::unsupported(format!("a cast from {one} to {other} is opaque")))
        } else if self.merges(one) {
            Err(needs_lanes(one))
        } else {
            Ok(())
        }
    }
}
