//! Sets of element types and of shapes.

use crate::{Dim, FloatKind, Intern, MAX_OPEN_WIDTH, Scalar, Shape, Signedness, TypeDef};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TypeClass {
    One(Scalar),
    Widths(u32, u32, Signedness),
    Ints(Signedness),
    Floats,
    /// It has the declared types too, as values that are only passed along.
    Opaque,
    /// A declared type, with any parameters.
    Declared(Intern<TypeDef>),
    /// The static numbers below this one.
    Numbers(u32),
}

impl TypeClass {
    pub fn contains(self, scalar: Scalar) -> bool {
        match (self, scalar) {
            (TypeClass::One(one), _) => one == scalar,
            (TypeClass::Widths(low, high, wanted), Scalar::Int(width, signedness)) => {
                wanted == signedness && (low..=high).contains(&width)
            }
            (TypeClass::Ints(wanted), Scalar::Int(_, signedness)) => wanted == signedness,
            (TypeClass::Floats, Scalar::Float(_)) => true,
            (TypeClass::Opaque, Scalar::Opaque(_) | Scalar::Declared(_)) => true,
            (TypeClass::Declared(def), Scalar::Declared(declared)) => def == declared.def,
            (TypeClass::Numbers(count), Scalar::Number(width)) => (1..=count).contains(&width),
            _ => false,
        }
    }
}

impl Display for TypeClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            TypeClass::One(scalar) => scalar.fmt(f),
            TypeClass::Widths(low, high, sign) => {
                write!(f, "{}..{}", Scalar::Int(low, sign), Scalar::Int(high, sign))
            }
            TypeClass::Ints(Signedness::Signless) => f.write_str("int"),
            TypeClass::Ints(Signedness::Signed) => f.write_str("sint"),
            TypeClass::Ints(Signedness::Unsigned) => f.write_str("uint"),
            TypeClass::Floats => f.write_str("float"),
            TypeClass::Opaque => f.write_str("opaque"),
            TypeClass::Declared(def) => f.write_str(&def.name),
            TypeClass::Numbers(count) => write!(f, "a number below {count}"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TypeSet(pub Vec<TypeClass>);

/// The default widths of a rule with several integer variables.
pub const COMMON_WIDTHS: [u32; 11] = [1, 2, 4, 7, 8, 13, 16, 32, 48, 64, 128];

/// The float types that a rule is proved for, unless it states its own.
pub const COMMON_FLOATS: [FloatKind; 4] =
    [FloatKind::F16, FloatKind::BF16, FloatKind::F32, FloatKind::F64];

impl TypeSet {
    pub fn any() -> TypeSet {
        use {Signedness::*, TypeClass::*};
        TypeSet(vec![
            Ints(Signless),
            Ints(Signed),
            Ints(Unsigned),
            One(Scalar::Index),
            Floats,
            Opaque,
        ])
    }

    pub fn contains(&self, scalar: Scalar) -> bool {
        self.0.iter().any(|class| class.contains(scalar))
    }

    /// Whether `scalar` is a declared type that this set does not name, and so has at most as an opaque one.
    pub fn hides(&self, scalar: Scalar) -> bool {
        scalar.declared().is_some_and(|it| !self.0.contains(&TypeClass::Declared(it.def)))
    }

    /// The members, with each unbounded class cut down to its default. One type stands for all opaque ones.
    pub fn members(&self, every_width: bool) -> Vec<Scalar> {
        let mut members = Vec::new();
        for class in &self.0 {
            match *class {
                TypeClass::One(scalar) => members.push(scalar),
                TypeClass::Widths(low, high, sign) => {
                    members.extend((low..=high).map(|width| Scalar::Int(width, sign)));
                }
                TypeClass::Ints(sign) if every_width => {
                    members.extend((1..=64).chain([128]).map(|width| Scalar::Int(width, sign)));
                }
                TypeClass::Ints(sign) => {
                    members.extend(COMMON_WIDTHS.map(|width| Scalar::Int(width, sign)))
                }
                TypeClass::Floats => members.extend(COMMON_FLOATS.map(Scalar::Float)),
                TypeClass::Opaque => members.push(Scalar::Opaque(crate::symbol("memref<f32>"))),
                TypeClass::Declared(def) => members.extend(TypeDef::members(def)),
                TypeClass::Numbers(count) => {
                    members.extend((1..=count.min(MAX_OPEN_WIDTH)).map(Scalar::Number))
                }
            }
        }
        members.sort_by_key(|scalar| (scalar.bits(64), *scalar));
        members.dedup();
        members
    }

    /// This set, with each unbounded class of integers cut down to the widths that a proof can leave open.
    pub fn up_to_open_widths(&self) -> TypeSet {
        let bounded = self.0.iter().map(|class| match *class {
            TypeClass::Ints(sign) => TypeClass::Widths(1, MAX_OPEN_WIDTH, sign),
            class => class,
        });
        TypeSet(bounded.collect())
    }

    /// The set of exactly `members`, with runs of widths joined. An opaque member stands for them all, a
    /// declared one for its declaration, and a number for all that can be open.
    pub fn of(members: &[Scalar]) -> TypeSet {
        let mut sorted = members.to_vec();
        sorted.sort_by_key(|scalar| match scalar {
            Scalar::Int(_, sign) => (*sign as u8, *scalar),
            _ => (u8::MAX, *scalar),
        });
        let mut classes = Vec::new();
        for scalar in sorted {
            match (classes.last_mut(), scalar) {
                (Some(last), Scalar::Int(width, sign))
                    if width > 0 && TypeClass::contains(*last, Scalar::Int(width - 1, sign)) =>
                {
                    let low = if let TypeClass::Widths(low, ..) = *last { low } else { width - 1 };
                    *last = TypeClass::Widths(low, width, sign);
                }
                (_, Scalar::Opaque(_)) => classes.push(TypeClass::Opaque),
                (_, Scalar::Declared(it)) => classes.push(TypeClass::Declared(it.def)),
                (_, Scalar::Number(_)) => classes.push(TypeClass::Numbers(MAX_OPEN_WIDTH)),
                _ => classes.push(TypeClass::One(scalar)),
            }
        }
        classes.dedup();
        TypeSet(classes)
    }
}

impl Display for TypeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_union(f, &self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ShapeClass {
    Scalar,
    Vector,
    Vector0d,
    Vector1d,
    VectorNd,
    Length(u64),
    Scalable1d,
    ScalableNd,
    Tensor,
    StaticTensor,
    LlvmArray,
    SpirvArray,
    RankedTensor,
}

impl ShapeClass {
    pub const NAMED: [(&str, ShapeClass); 12] = [
        ("scalar", ShapeClass::Scalar),
        ("vector", ShapeClass::Vector),
        ("vector0d", ShapeClass::Vector0d),
        ("vector1d", ShapeClass::Vector1d),
        ("vectornd", ShapeClass::VectorNd),
        ("scalable1d", ShapeClass::Scalable1d),
        ("scalablend", ShapeClass::ScalableNd),
        ("tensor", ShapeClass::Tensor),
        ("ranked_tensor", ShapeClass::RankedTensor),
        ("static_tensor", ShapeClass::StaticTensor),
        ("llvm_array", ShapeClass::LlvmArray),
        ("spirv_array", ShapeClass::SpirvArray),
    ];

    pub fn contains(self, shape: &Shape) -> bool {
        let fixed = |dims: &[Dim]| dims.iter().all(|dim| dim.fixed().is_some());
        match (self, shape) {
            (ShapeClass::Scalar, Shape::Scalar)
            | (ShapeClass::Vector, Shape::Vector(_))
            | (ShapeClass::Tensor, Shape::Tensor { .. } | Shape::UnrankedTensor)
            | (ShapeClass::RankedTensor, Shape::Tensor { .. })
            | (ShapeClass::LlvmArray, Shape::LlvmArray(..))
            | (ShapeClass::SpirvArray, Shape::SpirvArray(_)) => true,
            (ShapeClass::Vector0d, Shape::Vector(dims)) => dims.is_empty(),
            (ShapeClass::Vector1d, Shape::Vector(dims)) => dims.len() == 1 && fixed(dims),
            (ShapeClass::VectorNd, Shape::Vector(dims)) => dims.len() > 1 && fixed(dims),
            (ShapeClass::Length(length), Shape::Vector(dims)) => dims[..] == [Dim::Fixed(length)],
            (ShapeClass::Scalable1d, Shape::Vector(dims)) => dims.len() == 1 && !fixed(dims),
            (ShapeClass::ScalableNd, Shape::Vector(dims)) => dims.len() > 1 && !fixed(dims),
            (ShapeClass::StaticTensor, Shape::Tensor { dims, .. }) => fixed(dims),
            _ => false,
        }
    }
}

impl Display for ShapeClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let ShapeClass::Length(length) = self {
            return write!(f, "vector({length})");
        }
        let named = Self::NAMED.iter().find(|(_, class)| class == self);
        f.write_str(named.map_or("", |(name, _)| name))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShapeSet(pub Vec<ShapeClass>);

impl ShapeSet {
    /// Scalars, vectors and tensors.
    pub fn builtin() -> ShapeSet {
        ShapeSet(vec![ShapeClass::Scalar, ShapeClass::Vector, ShapeClass::Tensor])
    }

    pub fn contains(&self, shape: &Shape) -> bool {
        self.0.iter().any(|class| class.contains(shape))
    }

    /// Members of every kind that a shape set can tell apart, simplest first.
    pub fn samples(&self) -> Vec<Shape> {
        let mut samples = vec![Shape::Scalar];
        samples.extend([2, 4, 1, 3, 5, 8, 16].map(|length| Shape::vector(&[length])));
        for class in &self.0 {
            if let ShapeClass::Length(length) = class
                && !samples.contains(&Shape::vector(&[*length]))
            {
                samples.push(Shape::vector(&[*length]));
            }
        }
        samples.extend([
            Shape::vector(&[]),
            Shape::vector(&[2, 3]),
            Shape::Vector(vec![Dim::Scalable(4)]),
            Shape::Vector(vec![Dim::Fixed(2), Dim::Scalable(4)]),
            Shape::tensor(&[2]),
            Shape::tensor(&[]),
            Shape::tensor(&[2, 3]),
            Shape::Tensor { dims: vec![Dim::Dynamic], encoding: None },
            Shape::UnrankedTensor,
            Shape::LlvmArray(2, Box::new(Shape::vector(&[3]))),
            Shape::SpirvArray(2),
        ]);
        samples.retain(|shape| self.contains(shape));
        samples
    }
}

impl Display for ShapeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_union(f, &self.0)
    }
}

fn write_union(f: &mut fmt::Formatter<'_>, classes: &[impl Display]) -> fmt::Result {
    let names: Vec<_> = classes.iter().map(ToString::to_string).collect();
    f.write_str(&names.join(" | "))
}
