//! MLIR types, as an element type in a shape.

use crate::{Declared, FloatKind, OpenWidth, Parameters, Symbol};
use internment::Intern;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

/// The type of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Scalar {
    /// In the elaborator and the prover, its width may be an [`OpenWidth`].
    Int(u32, Signedness),
    Index,
    Float(FloatKind),
    /// A type that is only moved around, by its canonical text.
    Opaque(Symbol),
    Declared(Intern<Declared>),
    /// The type of an `attr` that is one static number. It holds one more than the number, as a width, so
    /// that the number can be left open as a width is.
    Number(u32),
}

impl Scalar {
    pub const BOOL: Scalar = Scalar::int(1);
    /// MLIR's own limit on an integer type's width.
    pub const MAX_WIDTH: u32 = (1 << 24) - 1;

    pub const fn int(width: u32) -> Scalar {
        Scalar::Int(width, Signedness::Signless)
    }

    /// Reads a builtin integer, index or float type's name.
    pub fn from_name(name: &str) -> Option<Scalar> {
        let int = |prefix, signedness| {
            let digits: &str = name.strip_prefix(prefix)?;
            let width = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
            (width <= Self::MAX_WIDTH).then_some(Scalar::Int(width, signedness))
        };
        int("i", Signedness::Signless)
            .or_else(|| int("si", Signedness::Signed))
            .or_else(|| int("ui", Signedness::Unsigned))
            .or_else(|| (name == "index").then_some(Scalar::Index))
            .or_else(|| FloatKind::from_name(name).map(Scalar::Float))
    }

    /// The width of a value. An opaque value is modelled as a 64-bit handle.
    #[inline]
    pub fn bits(self, index_bits: u32) -> u32 {
        match self {
            Scalar::Int(width, _) | Scalar::Number(width) => width,
            Scalar::Declared(declared) => declared.bits(index_bits),
            Scalar::Index => index_bits,
            Scalar::Float(kind) => kind.bits(),
            Scalar::Opaque(_) => 64,
        }
    }

    /// The same type with another width, if it [has one that varies](Scalar::varying_width).
    pub fn with_width(self, width: u32) -> Scalar {
        match self {
            Scalar::Int(_, signedness) => Scalar::Int(width, signedness),
            Scalar::Number(_) => Scalar::Number(width),
            Scalar::Declared(declared) if let Some(param) = declared.def.storage_param() => {
                let mut declared = Declared::clone(&declared);
                declared.types[param] = declared.types[param].with_width(width);
                declared.scalar()
            }
            _ => self,
        }
    }

    /// The width of an integer, a number, or a declared type whose storage is an integer parameter.
    pub fn varying_width(self) -> Option<u32> {
        match self {
            Scalar::Int(width, _) | Scalar::Number(width) => Some(width),
            Scalar::Declared(declared) => {
                declared.types[declared.def.storage_param()?].varying_width()
            }
            _ => None,
        }
    }

    pub fn declared(self) -> Option<&'static Declared> {
        if let Scalar::Declared(declared) = self { Some(declared.as_ref()) } else { None }
    }

    /// The one type that stores a declared type. Any other type, and one in parts, stays.
    pub fn storage(self) -> Scalar {
        let declared = self.declared().filter(|declared| declared.def.storage.len() == 1);
        declared.and_then(|declared| declared.parts().next()).unwrap_or(self)
    }

    /// The types of its parts, if it has several.
    pub fn parts(self) -> Option<Vec<Scalar>> {
        Some(Vec::from_iter(self.declared()?.parts())).filter(|parts| parts.len() > 1)
    }

    /// A declared type whose value parameters are those of the variable `var`. Any other type stays.
    pub fn with_open_values(self, var: usize) -> Scalar {
        match self.declared().filter(|declared| !declared.def.values.is_empty()) {
            Some(declared) => {
                Declared { values: Parameters::Open(var), ..declared.clone() }.scalar()
            }
            None => self,
        }
    }

    /// The type of an `attr` that is `number`.
    pub fn of_number(number: u32) -> Option<Scalar> {
        (number < Scalar::MAX_WIDTH).then(|| Scalar::Number(number + 1))
    }

    /// This type with the open width of the variable `var`.
    pub fn opened(self, var: usize) -> Scalar {
        self.with_width(OpenWidth::of_var(var))
    }

    pub fn is_open(self) -> bool {
        crate::is_open(self.bits(0))
    }

    /// See [`width_at`](crate::width_at).
    pub fn at_widths(self, widths: &[u32]) -> Scalar {
        self.with_width(crate::width_at(self.bits(0), widths))
    }

    /// Whether this is an integer type or `index`.
    pub fn is_int(self) -> bool {
        matches!(self, Scalar::Int(..) | Scalar::Index)
    }

    pub fn float(self) -> Option<FloatKind> {
        match self {
            Scalar::Float(kind) => Some(kind),
            _ => None,
        }
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Int(width, signedness) => {
                f.write_str(["i", "si", "ui"][*signedness as usize])?;
                match OpenWidth::unpack(*width) {
                    Some(open) => write!(f, "{open}"),
                    None => write!(f, "{width}"),
                }
            }
            Scalar::Index => f.write_str("index"),
            Scalar::Float(kind) => f.write_str(kind.name()),
            Scalar::Opaque(text) => f.write_str(text),
            Scalar::Declared(declared) => declared.fmt(f),
            Scalar::Number(width) => match OpenWidth::unpack(*width) {
                Some(_) => f.write_str("a number"),
                None => write!(f, "{}", i64::from(*width) - 1),
            },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dim {
    Fixed(u64),
    Scalable(u64),
    Dynamic,
}

impl Dim {
    pub fn fixed(self) -> Option<u64> {
        match self {
            Dim::Fixed(size) => Some(size),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    Scalar,
    Vector(Vec<Dim>),
    Tensor {
        dims: Vec<Dim>,
        encoding: Option<Symbol>,
    },
    UnrankedTensor,
    /// `!llvm.array<N x ...>`, around a scalar, a vector or another array.
    LlvmArray(u64, Box<Shape>),
    /// `!spirv.array<N x T>`, with no stride.
    SpirvArray(u64),
}

impl Shape {
    pub fn vector(sizes: &[u64]) -> Shape {
        Shape::Vector(sizes.iter().copied().map(Dim::Fixed).collect())
    }

    pub fn tensor(sizes: &[u64]) -> Shape {
        Shape::Tensor { dims: sizes.iter().copied().map(Dim::Fixed).collect(), encoding: None }
    }

    /// The dimensions, outermost first; `None` if the rank is unknown.
    pub fn dims(&self) -> Option<Vec<Dim>> {
        match self {
            Shape::Scalar => Some(Vec::new()),
            Shape::Vector(dims) | Shape::Tensor { dims, .. } => Some(dims.clone()),
            Shape::UnrankedTensor => None,
            Shape::LlvmArray(size, inner) => {
                Some([vec![Dim::Fixed(*size)], inner.dims()?].concat())
            }
            Shape::SpirvArray(size) => Some(vec![Dim::Fixed(*size)]),
        }
    }

    /// The number of lanes, if it is known and fits.
    pub fn lanes(&self) -> Option<u64> {
        self.dims()?.iter().try_fold(1u64, |lanes, dim| lanes.checked_mul(dim.fixed()?))
    }

    /// The vector that holds `count` parts for each lane of a scalar, or of a vector of a fixed length.
    pub fn with_parts(&self, count: u32) -> Option<Shape> {
        let is_plain = matches!(self, Shape::Scalar | Shape::Vector(_)) && self.lanes().is_some();
        let dims = self.dims().filter(|_| is_plain)?;
        Some(Shape::Vector([dims, vec![Dim::Fixed(count.into())]].concat()))
    }

    /// Whether MLIR has constants of this shape. Those of a scalable vector are splats.
    pub fn has_constants(&self) -> bool {
        self.dims().is_some_and(|dims| !dims.contains(&Dim::Dynamic))
    }

    fn spell(&self, elem: Scalar) -> String {
        let sized = |head: &str, dims: &[Dim], tail: &str| {
            let mut text = format!("{head}<");
            for dim in dims {
                let _ = match dim {
                    Dim::Fixed(size) => write!(text, "{size}x"),
                    Dim::Scalable(size) => write!(text, "[{size}]x"),
                    Dim::Dynamic => write!(text, "?x"),
                };
            }
            format!("{text}{elem}{tail}>")
        };
        match self {
            Shape::Scalar => elem.to_string(),
            Shape::Vector(dims) => sized("vector", dims, ""),
            Shape::Tensor { dims, encoding: None } => sized("tensor", dims, ""),
            Shape::Tensor { dims, encoding: Some(text) } => {
                sized("tensor", dims, &format!(", {text}"))
            }
            Shape::UnrankedTensor => format!("tensor<*x{elem}>"),
            Shape::LlvmArray(size, inner) => {
                let inner = inner.spell(elem);
                format!("!llvm.array<{size} x {}>", inner.strip_prefix("!llvm.").unwrap_or(&inner))
            }
            Shape::SpirvArray(size) => format!("!spirv.array<{size} x {elem}>"),
        }
    }
}

/// How several values are held as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Aggregate {
    SpirvStruct,
    LlvmStruct,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct TypeData {
    text: String,
    shape: Shape,
    elem: Scalar,
    fields: Option<(Aggregate, Vec<Type>)>,
}

/// An interned type: `Copy`, and compared by address. Its order does not depend on addresses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(Intern<TypeData>);

impl Type {
    pub fn new(shape: Shape, elem: Scalar) -> Type {
        Type(Intern::new(TypeData { text: shape.spell(elem), shape, elem, fields: None }))
    }

    pub fn scalar(elem: Scalar) -> Type {
        Type::new(Shape::Scalar, elem)
    }

    /// A struct. To everything but lane moves it is an opaque scalar.
    pub fn aggregate(kind: Aggregate, fields: Vec<Type>) -> Type {
        let list = fields.iter().map(|field| field.text()).collect::<Vec<_>>().join(", ");
        let text = match kind {
            Aggregate::SpirvStruct => format!("!spirv.struct<({list})>"),
            Aggregate::LlvmStruct => format!("!llvm.struct<({list})>"),
        };
        let elem = Scalar::Opaque(crate::symbol(&text));
        Type(Intern::new(TypeData {
            text,
            shape: Shape::Scalar,
            elem,
            fields: Some((kind, fields)),
        }))
    }

    pub fn shape(self) -> &'static Shape {
        &self.0.as_ref().shape
    }

    pub fn elem(self) -> Scalar {
        self.0.elem
    }

    pub fn fields(self) -> Option<(Aggregate, &'static [Type])> {
        self.0.as_ref().fields.as_ref().map(|(kind, fields)| (*kind, &fields[..]))
    }

    /// The type as MLIR spells it.
    pub fn text(self) -> &'static str {
        &self.0.as_ref().text
    }

    /// A number that no other type has in this process.
    pub fn identity(self) -> u64 {
        std::ptr::from_ref(self.0.as_ref()).addr() as u64
    }

    pub fn is_scalar(self) -> bool {
        matches!(self.0.shape, Shape::Scalar)
    }

    pub fn with_elem(self, elem: Scalar) -> Type {
        if elem == self.elem() { self } else { Type::new(self.shape().clone(), elem) }
    }

    pub fn with_shape(self, shape: &Shape) -> Type {
        if shape == self.shape() { self } else { Type::new(shape.clone(), self.elem()) }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}
