//! What a compiled rule knows before it looks at any constant.

use super::Int;
use crate::platform::Platform;
use plumb_ir::{Declared, Dim, Modes, Parameters, Scalar, Shape, ShapeKind, Type};
use plumb_semantics::Environment;
use std::rc::Rc;

/// The types and modes of a match, by pattern node, and the platform that it is on.
pub struct Types {
    pub(crate) nodes: Vec<Type>,
    pub(crate) modes: Vec<Modes>,
    pub(crate) platform: Rc<Platform>,
    pub(crate) set: usize,
    pub(crate) index_bits: u32,
}

impl Types {
    #[inline]
    pub fn elem(&self, node: usize) -> Scalar {
        self.nodes[node].elem()
    }

    #[inline]
    pub fn bits(&self, node: usize) -> u32 {
        self.elem(node).bits(self.index_bits)
    }

    pub fn width(&self, ty: Type) -> u32 {
        ty.elem().bits(self.index_bits)
    }

    pub fn index_bits(&self) -> u32 {
        self.index_bits
    }

    pub fn is_declared(&self, node: usize, name: &str) -> bool {
        self.elem(node).declared().is_some_and(|declared| declared.def.name == name)
    }

    pub fn type_parameter(&self, node: usize, index: usize) -> Scalar {
        self.elem(node).declared().map_or(Scalar::BOOL, |declared| declared.types[index])
    }

    pub fn parameter(&self, node: usize, index: usize) -> Int {
        match self.elem(node).declared() {
            Some(declared @ Declared { values: Parameters::Known(words), .. }) => {
                Int::new(words[index], declared.value_type(index).bits(self.index_bits))
            }
            _ => unreachable!("the rule's clause tested its type"),
        }
    }

    /// The field of an op's modes that has `width` bits from `offset` on.
    #[inline]
    pub fn mode(&self, node: usize, offset: u32, width: u32) -> Int {
        Int::new((self.modes[node] >> offset).into(), width)
    }

    pub fn has(&self, feature: &str) -> bool {
        self.platform.seen_by(self.set, self.index_bits).has(feature)
    }

    pub fn option(&self, name: &str, width: u32) -> Option<Int> {
        Some(Int::new(self.platform.seen_by(self.set, self.index_bits).option(name)?, width))
    }

    pub fn is_scalar(&self, node: usize) -> bool {
        self.nodes[node].is_scalar()
    }

    /// That of the root.
    pub fn shape(&self) -> ShapeKind {
        ShapeKind::of(self.nodes[0].shape())
    }

    /// Whether the root is a 1-d vector of one of these lengths.
    pub fn has_length(&self, lengths: &[u64]) -> bool {
        matches!(self.nodes[0].shape(), Shape::Vector(dims) if matches!(dims[..], [Dim::Fixed(length)] if lengths.contains(&length)))
    }
}
