//! Which conditions of a compiled rule a sketch meets, and which it only just meets or misses.

use crate::setup::Platform;
use crate::sketch::Sketch;
use crate::subject::Subject;
use plumb_codegen::{Condition, ShapeKind, Width};
use plumb_ir::{Dim, FloatKind, MAX_OPEN_WIDTH, PatternKind, Scalar, Shape, TypeClass, TypeSet};
use std::rc::Rc;

/// All that conditions ask of a sketch.
pub(crate) struct Situation<'a> {
    sketch: &'a Sketch,
    platform: Rc<Platform>,
    /// With each container.
    elems: Vec<Scalar>,
}

/// One way to meet or to miss a condition that is worth a case of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Edge {
    Type(Scalar),
    Number(i64),
    Shape(ShapeKind),
}

/// The type that stands for all of the sort of `elem`.
pub(crate) fn sort_of(elem: Scalar) -> Scalar {
    match elem {
        Scalar::Float(kind) if kind.has_arithmetic() => Scalar::Float(FloatKind::F32),
        // A guard can be computed on these, so only the test of the type keeps a rule from them.
        Scalar::Float(kind) if kind.is_modelled() => Scalar::Float(FloatKind::F8E5M2),
        Scalar::Float(_) => Scalar::Float(FloatKind::F128),
        _ => elem.with_width(1).with_open_values(0),
    }
}

impl<'a> Situation<'a> {
    /// `None` where the run-time support refuses it before any condition is asked.
    pub fn of(subject: &Subject<'_>, sketch: &'a Sketch) -> Option<Situation<'a>> {
        let mut elems = Vec::from_iter(sketch.slots.iter().map(|slot| slot.ty.elem()));
        subject.with_machine(sketch, |machine| {
            for (node, pattern) in subject.rule.pattern.iter().enumerate() {
                if let PatternKind::Narrow(inner) = pattern.kind {
                    elems[inner] = machine.container(elems[node])?;
                }
            }
            let is_constant = matches!(subject.root().meaning, plumb_ir::Meaning::Constant);
            machine.layout(sketch.shape(), subject.rule.lanewise, is_constant)
        })?;
        Some(Situation { sketch, platform: subject.platform(&sketch.setup), elems })
    }

    fn elem(&self, subject: plumb_codegen::Subject) -> Option<Scalar> {
        match subject {
            plumb_codegen::Subject::Node(node) => Some(self.elems[node]),
            plumb_codegen::Subject::TypeParameter(node, at) => {
                self.elems[node].declared()?.types.get(at).copied()
            }
        }
    }

    fn sum(&self, width: &Width) -> i64 {
        let bits = |node: usize| i64::from(self.elems[node].bits(self.platform.main_index_bits()));
        width.offset + width.factors.iter().map(|(node, factor)| factor * bits(*node)).sum::<i64>()
    }

    fn length(&self) -> Option<u64> {
        let Shape::Vector(dims) = self.sketch.shape() else { return None };
        if let [Dim::Fixed(length)] = dims[..] { Some(length) } else { None }
    }

    pub fn meets(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Elem(subject, set) => self.elem(*subject).is_some_and(|it| set.contains(it)),
            Condition::Opaque(node, named) => match self.elems[*node] {
                Scalar::Declared(declared) => !named.contains(&declared.def),
                elem => matches!(elem, Scalar::Opaque(_)),
            },
            Condition::SameElem(one, other) => self.elems[*one] == self.elems[*other],
            Condition::Widths(sum, ranges) => ranges.iter().any(|it| it.contains(&self.sum(sum))),
            Condition::Feature(name, is_on) => self.platform.features.contains(name) == *is_on,
            Condition::IndexBits(bits) => self.platform.main_index_bits() == *bits,
            Condition::Shape(kinds) => kinds.contains(&ShapeKind::of(self.sketch.shape())),
            Condition::Length(lengths, is_among) => {
                self.length().is_some_and(|it| lengths.contains(&it)) == *is_among
            }
            Condition::IsScalar(node, is_scalar) => {
                self.sketch.slots[*node].ty.is_scalar() == *is_scalar
            }
            Condition::Unswapped => self.sketch.swaps == 0,
        }
    }

    /// Whether it is at a boundary of a condition, on either side.
    pub fn edge(&self, condition: &Condition) -> Option<Edge> {
        match condition {
            Condition::Elem(subject, set) => {
                let elem = self.elem(*subject)?;
                is_at_boundary(set, elem).then(|| {
                    Edge::Type(if elem.declared().is_some() { sort_of(elem) } else { elem })
                })
            }
            Condition::Widths(sum, ranges) => {
                let (sum, has) =
                    (self.sum(sum), |sum: i64| ranges.iter().any(|it| it.contains(&sum)));
                [sum - 1, sum + 1]
                    .into_iter()
                    .any(|it| has(it) != has(sum))
                    .then_some(Edge::Number(sum))
            }
            Condition::Length(lengths, _) => {
                self.length().filter(|it| lengths.contains(it)).map(|it| Edge::Number(it as i64))
            }
            _ => None,
        }
    }

    /// Which of the few sorts of answer it gives to a condition.
    pub fn sort(&self, condition: &Condition) -> Option<Edge> {
        match condition {
            Condition::Elem(subject, _) => Some(Edge::Type(sort_of(self.elem(*subject)?))),
            Condition::Shape(_) => Some(Edge::Shape(ShapeKind::of(self.sketch.shape()))),
            _ => None,
        }
    }
}

fn is_at_boundary(set: &TypeSet, elem: Scalar) -> bool {
    match elem {
        Scalar::Int(width @ 1.., _) => {
            let has = |width| set.contains(elem.with_width(width));
            let is_run = |class: &TypeClass| {
                matches!(class, TypeClass::Widths(..))
                    && [width - 1, width + 1].iter().any(|it| class.contains(elem.with_width(*it)))
            };
            match has(width) {
                true => !has(width - 1) || !has(width + 1) || width == MAX_OPEN_WIDTH + 1,
                // A type beside a lone member is no nearer to it than any other.
                false => set.0.iter().any(is_run),
            }
        }
        Scalar::Float(_) => {
            set.contains(elem) && !FloatKind::ALL.iter().all(|it| set.contains(Scalar::Float(*it)))
        }
        _ => set.contains(elem),
    }
}
