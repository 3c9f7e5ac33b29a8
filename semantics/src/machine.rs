//! A target together with its features: what holds each type and shape.

use crate::{Elaborator, Number};
use plumb_ir::{
    BinaryOp, Container, Dim, Expr, Features, Layout, Registry, Scalar, Shape, ShapeForm,
    TargetDef, Terms, Type, TypeSet,
};

/// Answers what a definition asks of the machine. Noting the questions shows what it depends on.
pub trait Environment {
    fn has(&self, feature: &str) -> bool;
    fn index_bits(&self) -> u32;

    /// Only an environment that has left a width open is asked this.
    fn holds(&self, question: &Number) -> bool {
        unreachable!("no width is open in {question:?}")
    }
}

/// Gives each variable of a definition the width of a type of the outer environment, where it may be open too.
pub(crate) struct AtWidths<'a> {
    outer: &'a dyn Environment,
    pub widths: Vec<u32>,
}

impl<'a> AtWidths<'a> {
    pub fn new(outer: &'a dyn Environment, vars: &[Scalar]) -> Self {
        AtWidths { outer, widths: vars.iter().map(|scalar| scalar.bits(0)).collect() }
    }
}

impl Environment for AtWidths<'_> {
    fn has(&self, feature: &str) -> bool {
        self.outer.has(feature)
    }

    fn index_bits(&self) -> u32 {
        self.outer.index_bits()
    }

    fn holds(&self, question: &Number) -> bool {
        if !self.widths.iter().copied().any(plumb_ir::is_open) {
            return question.holds(&self.widths);
        }
        let question = question.at(&self.widths);
        if question.vars().is_empty() { question.holds(&[]) } else { self.outer.holds(&question) }
    }
}

/// An environment with every answer fixed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    pub features: Features,
    pub index_bits: u32,
}

impl Setting {
    /// No features.
    pub const fn plain(index_bits: u32) -> Setting {
        Setting { features: Features(std::collections::BTreeSet::new()), index_bits }
    }
}

impl Environment for Setting {
    fn has(&self, feature: &str) -> bool {
        self.features.0.contains(feature)
    }

    fn index_bits(&self) -> u32 {
        self.index_bits
    }
}

#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub registry: &'a Registry,
    pub target: &'a TargetDef,
    pub environment: &'a dyn Environment,
}

impl<'a> Machine<'a> {
    /// The machine of a pass that names no target.
    pub fn plain(registry: &'a Registry, environment: &'a dyn Environment) -> Machine<'a> {
        Machine { registry, target: registry.target(plumb_ir::DEFAULT_TARGET), environment }
    }

    pub fn bits(&self, scalar: Scalar) -> u32 {
        if scalar == Scalar::Index { self.environment.index_bits() } else { scalar.bits(0) }
    }

    pub(crate) fn ask(&self, question: &Number) -> bool {
        question.fixed().map_or_else(|| self.environment.holds(question), |answer| answer != 0)
    }

    /// Compares two widths, real or open.
    pub(crate) fn compare(&self, one: u32, op: BinaryOp, other: u32) -> bool {
        let [one, other] = if one == other { [0; 2] } else { [one, other] }.map(Number::of_width);
        self.ask(&one.with(op, other))
    }

    /// [`TypeSet::contains`], for a type whose width may be open.
    pub(crate) fn contains(&self, set: &TypeSet, scalar: Scalar) -> bool {
        set.contains(scalar)
            || matches!(scalar, Scalar::Int(width, signedness) if scalar.is_open()
                && self.ask(&Number::of_width(width).is_width_in(set, signedness)))
    }

    fn holds(&self, condition: &Option<Expr>) -> bool {
        condition.as_ref().is_none_or(|condition| {
            Elaborator::new(*self, &mut Terms::default()).decide(condition, &[]).unwrap_or(false)
        })
    }

    /// The type that holds `scalar`: itself if it is native.
    pub fn container(&self, scalar: Scalar) -> Option<Scalar> {
        let line = self
            .target
            .types
            .iter()
            .find(|line| self.contains(&line.set, scalar) && self.holds(&line.condition))?;
        match line.container {
            Container::Itself => Some(scalar),
            Container::Int => Some(Scalar::int(self.bits(scalar))),
            Container::Fixed(container) => self
                .compare(self.bits(scalar), BinaryOp::LessEqual, self.bits(container))
                .then_some(container),
        }
    }

    pub fn is_native(&self, scalar: Scalar) -> bool {
        self.container(scalar) == Some(scalar)
    }

    /// The type that holds a value of `ty`: itself if it is native, and none if the target has no such type.
    pub fn converted(&self, ty: Type) -> Option<Type> {
        let (held, container) =
            (self.layout(ty.shape(), false, false)?.held, self.container(ty.elem())?);
        Some(ty.with_shape(&held).with_elem(container))
    }

    fn form(&self, shape: &Shape) -> Option<ShapeForm> {
        let mut lines = self.target.shapes.iter();
        lines
            .find(|line| line.set.contains(shape) && self.holds(&line.condition))
            .map(|line| line.form)
    }

    /// How values of `shape` are held, and split if the rule is `lanewise`.
    pub fn layout(&self, shape: &Shape, lanewise: bool, is_constant: bool) -> Option<Layout> {
        let one_lane = shape.lanes() == Some(1);
        let (held, row) = match (self.form(shape)?, shape) {
            (ShapeForm::Native, _) => (shape.clone(), shape.clone()),
            (ShapeForm::Scalar, _) if one_lane => (Shape::Scalar, Shape::Scalar),
            (ShapeForm::Vector1d, _) if one_lane => (Shape::vector(&[1]), Shape::vector(&[1])),
            (ShapeForm::SpirvArray, _) if is_constant => {
                let array = Shape::SpirvArray(shape.lanes().filter(|&lanes| lanes > 0)?);
                (array.clone(), array)
            }
            (ShapeForm::Rows, Shape::Vector(dims)) if self.target.rows.is_some() => {
                let (last, outer) = dims.split_last()?;
                let row = Shape::Vector(vec![*last]);
                let nest = |inner, dim: &Dim| Some(Shape::LlvmArray(dim.fixed()?, Box::new(inner)));
                (outer.iter().rev().try_fold(row.clone(), nest)?, row)
            }
            _ => return None,
        };
        let piece = match &row {
            _ if !lanewise => row.clone(),
            Shape::Scalar => Shape::Scalar,
            Shape::Vector(_) if row.lanes().is_some() && self.target.lanes.is_some() => {
                Shape::Scalar
            }
            _ => return None,
        };
        Some(Layout { held, row, piece })
    }
}
