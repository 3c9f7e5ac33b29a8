//! The sites that differ from one in a type, a feature or a shape.

use crate::sketch::{Sketch, Slot, ops_of};
use crate::subject::Subject;
use itertools::Itertools;
use plumb_codegen::{Condition, ShapeKind};
use plumb_ir::{
    Dim, Elem, Extent, FloatKind, MAX_OPEN_WIDTH, PatternKind, Scalar, Shape, Signedness, Type,
    TypeClass, signed, symbol,
};
use plumb_semantics::complete_types;
use std::collections::BTreeSet;

pub(crate) struct Candidate {
    pub sketch: Sketch,
    pub purpose: String,
    /// What it is a case of, if it need meet no condition in a new way.
    pub tried: Option<String>,
}

pub(crate) struct Neighbours<'a> {
    pub subject: &'a Subject<'a>,
    /// Those that any plan asked for.
    pub features: BTreeSet<String>,
}

/// `sketch` with the values of `from`, as far as its types can hold them.
pub(crate) fn carried(subject: &Subject<'_>, from: &Sketch, mut sketch: Sketch) -> Sketch {
    for (slot, old) in sketch.slots.iter_mut().zip(&from.slots) {
        let (to, from) = (slot.ty.elem(), old.ty.elem());
        let convert = |word| match (from.float(), to.float()) {
            _ if from == to => word,
            (Some(from), Some(to)) if from.is_modelled() && to.is_modelled() => {
                to.round_f64(from.to_f64(word), plumb_ir::Rounding::NearestEven)
            }
            (None, None) => signed(word, from.bits(64)).as_u256(),
            _ => 0u8.into(),
        };
        let ty =
            if subject.rule.moves_lanes { slot.ty.with_shape(old.ty.shape()) } else { slot.ty };
        let either = old.either.filter(|_| to.is_int());
        *slot = Slot {
            ty,
            lanes: old.lanes.iter().copied().map(convert).collect(),
            either,
            ..old.clone()
        };
    }
    sketch
}

fn shapes() -> Vec<Shape> {
    let (fixed, scalable) = (Dim::Fixed(2), Dim::Scalable(4));
    let vectors = [&[2][..], &[1], &[], &[2, 2], &[1, 1], &[5]].map(Shape::vector);
    let tensors = [&[1][..], &[2], &[1, 1], &[0]].map(Shape::tensor);
    let others = [
        Shape::Vector(vec![scalable]),
        Shape::Vector(vec![fixed, scalable]),
        Shape::Vector(vec![scalable, fixed]),
        Shape::Tensor { dims: vec![Dim::Dynamic], encoding: None },
        Shape::UnrankedTensor,
        Shape::LlvmArray(2, Box::new(Shape::vector(&[3]))),
        Shape::SpirvArray(2),
    ];
    [Shape::Scalar].into_iter().chain(vectors).chain(tensors).chain(others).collect()
}

fn name_of(shape: &Shape) -> Type {
    Type::new(shape.clone(), Scalar::Opaque(symbol("T")))
}

impl Neighbours<'_> {
    fn all_conditions(&self) -> impl Iterator<Item = &Condition> {
        let compiled = &self.subject.compiled;
        compiled.clauses.iter().flat_map(|clause| &clause.conditions).chain(&compiled.common)
    }

    /// The sets of nodes whose element type may change together: those that the ops tie, and those that the rule does.
    fn groups(&self) -> Vec<Vec<usize>> {
        let (rule, count) = (self.subject.rule, self.subject.rule.pattern.len());
        let mut class = Vec::from_iter(0..count);
        let mut join = |one: usize, other: usize| {
            let (kept, dropped) = (class[one], class[other]);
            class.iter_mut().filter(|it| **it == dropped).for_each(|it| *it = kept);
        };
        for (node, pattern) in rule.pattern.iter().enumerate() {
            if let PatternKind::Same(other) | PatternKind::Narrow(other) = pattern.kind {
                join(node, other);
            }
        }
        for (node, op, def) in ops_of(self.subject.registry, rule) {
            let entries = op
                .params
                .iter()
                .zip(&def.params)
                .chain([(&node, &def.results[op.result.unwrap_or(0)])]);
            for ((one, first), (other, second)) in
                Vec::from_iter(entries).into_iter().tuple_combinations()
            {
                if first.elem == second.elem && matches!(first.elem, Elem::Var(_)) {
                    join(*one, *other);
                }
            }
        }
        let with_classes = |nodes: Vec<usize>| {
            Vec::from_iter(
                (0..count).filter(|it| nodes.iter().any(|node| class[*node] == class[*it])),
            )
        };
        let of_rule = (0..count).map(|node| {
            Vec::from_iter(
                (0..count).filter(|it| rule.pattern[*it].elem == rule.pattern[node].elem),
            )
        });
        of_rule.chain((0..count).map(|node| vec![node])).map(with_classes).unique().collect()
    }

    /// The types that are tried in the place of `elem`, and whether each is tried whatever the conditions are.
    fn other_elems(&self, elem: Scalar) -> Vec<(Scalar, bool)> {
        let near = elem.varying_width().into_iter().flat_map(|width| [width - 1, width + 1]);
        let mut others =
            Vec::from_iter(near.filter(|it| *it > 0).map(|it| (elem.with_width(it), false)));
        if matches!(elem, Scalar::Number(_)) {
            return others;
        }
        let signs =
            [Signedness::Signed, Signedness::Unsigned].map(|sign| (Scalar::Int(32, sign), false));
        let ints = [32, 8, 1, 64, 7].map(|width| (Scalar::int(width), false));
        let floats =
            [FloatKind::F32, FloatKind::F16, FloatKind::BF16, FloatKind::F64, FloatKind::F8E5M2];
        others.extend(
            ints.into_iter().chain(signs).chain(floats.map(|it| (Scalar::Float(it), false))),
        );
        others.extend(
            [Scalar::int(MAX_OPEN_WIDTH + 1), Scalar::Index, Scalar::Float(FloatKind::F128)]
                .map(|it| (it, true)),
        );
        others.push((Scalar::Opaque(symbol("memref<2xi8>")), false));
        for condition in self.all_conditions() {
            let Condition::Elem(_, set) = condition else { continue };
            others.extend(set.0.iter().filter_map(|class| match *class {
                TypeClass::One(member) => Some((member, false)),
                TypeClass::Widths(_, Scalar::MAX_WIDTH, sign) => {
                    Some((Scalar::Int(MAX_OPEN_WIDTH + 1, sign), false))
                }
                _ => None,
            }));
        }
        others.into_iter().filter(|it| it.0 != elem).unique_by(|it| it.0).collect()
    }

    /// `site` with another element type at `nodes`, and the types that follow from it.
    fn retyped(&self, site: &Sketch, nodes: &[usize], elem: Scalar) -> Sketch {
        let (subject, mut changed) = (self.subject, site.clone());
        nodes
            .iter()
            .for_each(|node| changed.slots[*node].ty = changed.slots[*node].ty.with_elem(elem));
        for (node, op, def) in ops_of(subject.registry, subject.rule).rev() {
            let own = op.result.unwrap_or(0);
            if matches!(def.results[own].elem, Elem::Var(var) if def.type_vars[var].computed.is_some())
                && !nodes.contains(&node)
            {
                let params = op.params.iter().map(|param| Some(changed.slots[*param].ty));
                let mut types = Vec::from_iter(params.chain(def.results.iter().map(|_| None)));
                complete_types(subject.registry, def, &[], &mut types);
                changed.slots[node].ty =
                    types[op.params.len() + own].unwrap_or(changed.slots[node].ty);
            }
        }
        changed.fill_containers(subject.rule);
        carried(subject, site, changed)
    }

    pub fn of(&self, site: &Sketch) -> Vec<Candidate> {
        let (subject, mut found) = (self.subject, Vec::new());
        let mut add = |sketch: Sketch, purpose: String, is_tried: bool| {
            found.push(Candidate { sketch, tried: is_tried.then(|| purpose.clone()), purpose });
        };
        for nodes in self.groups() {
            let own = site.slots[nodes[0]].ty.elem();
            for (elem, is_tried) in self.other_elems(own) {
                add(self.retyped(site, &nodes, elem), format!("{elem} for {own}"), is_tried);
            }
        }
        let named = self
            .all_conditions()
            .filter_map(|it| if let Condition::Feature(name, _) = it { Some(name) } else { None });
        for feature in self.features.iter().chain(named).unique() {
            for setup in subject.setups.flipped(&site.setup, feature) {
                add(site.with_setup(setup), format!("another answer to `{feature}`"), false);
            }
        }
        for bits in [32, 64] {
            if let Some(setup) = subject.setups.with_index(&site.setup, bits) {
                add(site.with_setup(setup), format!("an index of {bits} bits"), false);
            }
        }
        for (node, ..) in ops_of(subject.registry, subject.rule).filter(|it| it.1.commutes) {
            add(Sketch { swaps: 1 << node, ..site.clone() }, "swapped operands".into(), false);
        }
        if subject.rule.moves_lanes {
            return found;
        }
        let lengths = self
            .all_conditions()
            .flat_map(|it| if let Condition::Length(lengths, _) = it { &lengths[..] } else { &[] });
        let shapes = shapes().into_iter().chain(lengths.map(|length| Shape::vector(&[*length])));
        let shapes =
            Vec::from_iter(shapes.unique().filter(|it| subject.root().shapes.contains(it)));
        let is_plain = |shape: &Shape| {
            shape.lanes() == Some(2) && ShapeKind::of(shape) != ShapeKind::StaticTensor
        };
        let plain =
            shapes.iter().position(is_plain).or(shapes.iter().position(|it| it.lanes() == Some(2)));
        // Most shapes are the business of the run-time support, so each rule takes its turn at a few.
        let turn = subject.rule.name.bytes().map(usize::from).sum::<usize>();
        let params = ops_of(subject.registry, subject.rule)
            .flat_map(|(_, op, def)| op.params.iter().zip(&def.params));
        let small =
            Vec::from_iter(params.filter(|it| it.1.extent == Extent::SameOrScalar).map(|it| *it.0));
        for (at, shape) in shapes.iter().enumerate() {
            let is_tried = Some(at) == plain || (at + turn) % 8 == 0;
            let in_shape = |small| site.in_shape((subject.registry, subject.rule), shape, small);
            add(in_shape(None), format!("the shape {}", name_of(shape)), is_tried);
            for node in small.iter().filter(|_| *shape != Shape::Scalar) {
                add(
                    in_shape(Some(*node)),
                    format!("a scalar for node {node} in {}", name_of(shape)),
                    Some(at) == plain,
                );
            }
        }
        found
    }
}
