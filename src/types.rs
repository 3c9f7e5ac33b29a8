//! Types, as values.

use crate::{Error, Plumb};
use plumb_ir::{FloatKind, Registry, Scalar, Shape};
use std::fmt;

/// An MLIR type. It is cheap to copy and to compare, and displays as MLIR spells it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) plumb_ir::Type);

impl Plumb {
    /// Reads a type, which may be one that the rules declare.
    ///
    /// # Errors
    ///
    /// [`Error::Build`] if `text` is not one type.
    pub fn parse_type(&self, text: &str) -> Result<Type, Error> {
        Type::parse(self.engine.registry(), text)
    }
}

impl Type {
    pub(crate) fn parse(registry: &Registry, text: &str) -> Result<Type, Error> {
        let ty = plumb_mlir::parse_declared_type(registry, text);
        ty.map(Type).map_err(|fault| Error::Build(format!("'{text}' is not a type: {fault}")))
    }

    fn scalar(elem: Scalar) -> Type {
        Type(plumb_ir::Type::scalar(elem))
    }

    /// The signless integer type of this many bits.
    pub fn integer(width: u16) -> Type {
        Type::scalar(Scalar::int(width.into()))
    }

    /// `index`.
    pub fn index() -> Type {
        Type::scalar(Scalar::Index)
    }

    /// `f32`.
    pub fn f32() -> Type {
        Type::scalar(Scalar::Float(FloatKind::F32))
    }

    /// `f64`.
    pub fn f64() -> Type {
        Type::scalar(Scalar::Float(FloatKind::F64))
    }

    /// The vector of these dimensions, with the element type of this type.
    #[must_use]
    pub fn vector(self, dimensions: &[u64]) -> Type {
        Type(self.0.with_shape(&Shape::vector(dimensions)))
    }

    /// The type as MLIR spells it.
    pub fn as_str(self) -> &'static str {
        self.0.text()
    }

    /// The type of one lane of a vector, a tensor or an array. Any other type is its own.
    #[must_use]
    pub fn element(self) -> Type {
        if self.0.is_scalar() { self } else { Type::scalar(self.0.elem()) }
    }

    /// The number of lanes, which is 1 for a scalar; `None` if it is dynamic or scalable.
    pub fn lanes(self) -> Option<u64> {
        self.0.shape().lanes()
    }

    /// The bits in one lane of an integer or float type; `None` for `index` and any other.
    pub fn width(self) -> Option<u32> {
        matches!(self.0.elem(), Scalar::Int(..) | Scalar::Float(_)).then(|| self.0.elem().bits(0))
    }

    /// Whether its lanes are integers or `index`.
    pub fn is_integer(self) -> bool {
        self.0.elem().is_int()
    }

    /// Whether its lanes are floats.
    pub fn is_float(self) -> bool {
        self.0.elem().float().is_some()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
