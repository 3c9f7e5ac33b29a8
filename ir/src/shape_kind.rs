//! The kinds of shape that compiled rules tell apart.

use crate::{Dim, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ShapeKind {
    Scalar,
    Vector0d,
    Vector1d,
    /// Of rank 2 or more, and with one lane.
    UnitVectorNd,
    VectorNd,
    Scalable1d,
    /// Of rank 2 or more, and scalable in its last dimension alone.
    ScalableRows,
    ScalableNd,
    /// `tensor<1xT>`, with no encoding.
    SingleTensor,
    /// Any other static tensor with one lane.
    UnitTensor,
    EmptyTensor,
    StaticTensor,
    DynamicTensor,
    UnrankedTensor,
    LlvmArray,
    SpirvArray,
}

impl ShapeKind {
    pub const ALL: [ShapeKind; 16] = {
        use ShapeKind::*;
        [
            Scalar,
            Vector0d,
            Vector1d,
            UnitVectorNd,
            VectorNd,
            Scalable1d,
            ScalableRows,
            ScalableNd,
            SingleTensor,
            UnitTensor,
            EmptyTensor,
            StaticTensor,
            DynamicTensor,
            UnrankedTensor,
            LlvmArray,
            SpirvArray,
        ]
    };

    pub fn of(shape: &Shape) -> ShapeKind {
        let is_fixed = |dims: &[Dim]| dims.iter().all(|dim| dim.fixed().is_some());
        let is_unit = |dims: &[Dim]| dims.iter().all(|dim| *dim == Dim::Fixed(1));
        match shape {
            Shape::Scalar => ShapeKind::Scalar,
            Shape::Vector(dims) => match &dims[..] {
                [] => ShapeKind::Vector0d,
                [Dim::Fixed(_)] => ShapeKind::Vector1d,
                [_] => ShapeKind::Scalable1d,
                dims if is_unit(dims) => ShapeKind::UnitVectorNd,
                dims if is_fixed(dims) => ShapeKind::VectorNd,
                [outer @ .., _] if is_fixed(outer) => ShapeKind::ScalableRows,
                _ => ShapeKind::ScalableNd,
            },
            Shape::Tensor { dims, encoding } => match &dims[..] {
                [Dim::Fixed(1)] if encoding.is_none() => ShapeKind::SingleTensor,
                dims if !is_fixed(dims) => ShapeKind::DynamicTensor,
                dims if is_unit(dims) => ShapeKind::UnitTensor,
                dims if dims.contains(&Dim::Fixed(0)) => ShapeKind::EmptyTensor,
                _ => ShapeKind::StaticTensor,
            },
            Shape::UnrankedTensor => ShapeKind::UnrankedTensor,
            Shape::LlvmArray(..) => ShapeKind::LlvmArray,
            Shape::SpirvArray(_) => ShapeKind::SpirvArray,
        }
    }
}
