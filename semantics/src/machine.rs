//! A target together with its features: what holds each type and shape.

use crate::{Elaborator, Number};
use plumb_ir::{
    BinaryOp, Container, Dim, Expr, Features, Layout, OpenWidth, Registry, Scalar, Shape,
    ShapeForm, TargetDef, Terms, Type, TypeSet, Word,
};

use std::cell::RefCell;

/// Answers what a definition asks of the machine. Noting the questions shows what it depends on.
pub trait Environment {
    fn has(&self, feature: &str) -> bool;
    fn index_bits(&self) -> u32;

    /// The value of a pass option that is no feature. A proof leaves it open.
    fn option(&self, _name: &str) -> Option<Word> {
        None
    }

    /// Only an environment that has left a width open is asked this.
    fn holds(&self, question: &Number) -> bool {
        unreachable!("no width is open in {question:?}")
    }
}

/// Gives each variable of a definition the width of a type of the outer environment, where it may be open too.
pub(crate) struct AtWidths<'a> {
    outer: &'a dyn Environment,
    pub widths: Vec<u32>,
    /// The sums that it has said to be zero.
    pub equations: RefCell<Vec<OpenWidth>>,
}

impl<'a> AtWidths<'a> {
    pub fn new(outer: &'a dyn Environment, vars: &[Scalar]) -> Self {
        let widths = vars.iter().map(|scalar| scalar.bits(0)).collect();
        AtWidths { outer, widths, equations: RefCell::default() }
    }

    fn answer(&self, question: &Number) -> bool {
        if !self.widths.iter().copied().any(plumb_ir::is_open) {
            return question.holds(&self.widths);
        }
        let question = question.at(&self.widths);
        if question.vars().is_empty() { question.holds(&[]) } else { self.outer.holds(&question) }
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
        let holds = self.answer(question);
        self.equations.borrow_mut().extend(question.as_equation().filter(|_| holds));
        holds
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
            || scalar.is_open()
                && self.ask(&Number::of_width(scalar.bits(0)).is_width_in(set, scalar))
    }

    /// Whether two types, whose widths may be open, differ at most in their value parameters.
    pub(crate) fn same_but_for_values(&self, one: Scalar, other: Scalar) -> bool {
        let [outline, other_outline] = [one, other].map(|it| it.with_width(1).with_open_values(0));
        let widths = one.varying_width().zip(other.varying_width());
        outline == other_outline && widths.is_none_or(|(a, b)| self.compare(a, BinaryOp::Equal, b))
    }

    /// Whether two types are one, whatever their open value parameters are.
    pub(crate) fn same(&self, one: Scalar, other: Scalar) -> bool {
        one.with_width(1) == other.with_width(1) && self.same_but_for_values(one, other)
    }

    pub(crate) fn holds(&self, condition: &Option<Expr>) -> bool {
        condition.as_ref().is_none_or(|condition| {
            Elaborator::new(*self, &mut Terms::default()).decide(condition, &[]).unwrap_or(false)
        })
    }

    /// The type that holds `scalar`, or each of its parts: itself if it is native.
    pub fn container(&self, scalar: Scalar) -> Option<Scalar> {
        self.holder(scalar).map(|(container, _)| container)
    }

    /// That type, and how many of it hold one `scalar`.
    pub fn holder(&self, scalar: Scalar) -> Option<(Scalar, u32)> {
        let line = self
            .target
            .types
            .iter()
            .find(|line| self.contains(&line.set, scalar) && self.holds(&line.condition))?;
        match line.container {
            Container::Itself => Some((scalar, 1)),
            Container::Int => Some((Scalar::int(self.bits(scalar)), 1)),
            Container::Fixed(container) => self
                .compare(self.bits(scalar), BinaryOp::LessEqual, self.bits(container))
                .then_some((container, 1)),
            Container::Parts(part, count) => (scalar.storage().is_int()
                && self.compare(self.bits(scalar), BinaryOp::Equal, count * self.bits(part)))
            .then_some((part, count)),
            Container::Storage => match scalar.parts() {
                None => Some((scalar.storage(), 1)),
                Some(parts) => {
                    parts.iter().all(|it| *it == parts[0]).then_some((parts[0], parts.len() as u32))
                }
            },
        }
    }

    pub fn is_native(&self, scalar: Scalar) -> bool {
        self.container(scalar) == Some(scalar)
    }

    /// The type that holds a value of `ty`: itself if it is native, and none if the target has no such type.
    pub fn converted(&self, ty: Type) -> Option<Type> {
        let (held, (container, count)) =
            (self.layout(ty.shape(), false, false)?.held, self.holder(ty.elem())?);
        Some(match count {
            1 => ty.with_shape(&held).with_elem(container),
            _ => Type::new(held.with_parts(count).filter(|_| held == *ty.shape())?, container),
        })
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
