//! The shapes that a rule can tell apart, and the conditions that pick some of them.

use crate::form::{Condition, ShapeKind};
use plumb_ir::{Dim, ExprKind, Outcome, PatternKind, Registry, Rule, Shape, ShapeClass, ShapeForm};
use std::collections::BTreeSet;

/// Shapes that one condition covers. The rule is compiled for them only if it does the same in each sample.
pub(crate) struct ShapeGroup {
    pub kind: ShapeKind,
    /// Of a 1-d vector, unless it has none of the lengths that are named.
    pub length: Option<u64>,
    pub samples: Vec<Shape>,
}

/// The lengths that the rule, its target or its ops name.
fn named_lengths(registry: &Registry, rule: &Rule) -> BTreeSet<u64> {
    let matched = rule.pattern.iter().filter_map(|node| match &node.kind {
        PatternKind::Op(op) => Some(op.op),
        _ => None,
    });
    let mut ops = BTreeSet::from_iter(matched);
    let result = if let Outcome::Rewrite(result) = &rule.outcome { Some(result) } else { None };
    for expr in rule.lets.iter().map(|binding| &binding.value).chain(result) {
        registry.walk(expr, &mut |part| {
            if let ExprKind::Op(op, ..) = part.kind {
                ops.insert(op);
            }
        });
    }
    let with_constants = ops.iter().flat_map(|op| registry.op(*op).constants.iter().chain([op]));
    let of_target = registry.target(&rule.target).shapes.iter().map(|line| &line.set);
    let sets =
        with_constants.map(|op| &registry.op(*op).shapes).chain(of_target).chain(&rule.shapes);
    let lengths = sets.flat_map(|set| &set.0).filter_map(|class| match class {
        ShapeClass::Length(length) => Some(*length),
        _ => None,
    });
    lengths.chain([1]).collect()
}

/// Those with the most to show come first, so that a scalar can share their code.
pub(crate) fn shape_groups(registry: &Registry, rule: &Rule) -> Vec<ShapeGroup> {
    let named = named_lengths(registry, rule);
    let other = (2..).find(|length| !named.contains(length)).unwrap_or_default();
    let mut lines = registry.target(&rule.target).shapes.iter();
    let has_rows = lines.any(|line| line.form == ShapeForm::Rows);
    let rows = named.iter().filter(|_| has_rows).chain([&other]).map(|it| Shape::vector(&[2, *it]));
    let array = |size, inner| Shape::LlvmArray(size, Box::new(inner));
    let (fixed, scalable) = (Dim::Fixed(2), Dim::Scalable(4));
    let others = [
        vec![Shape::vector(&[other])],
        rows.collect(),
        vec![Shape::Vector(vec![scalable])],
        vec![Shape::Vector(vec![fixed, scalable])],
        vec![Shape::Vector(vec![scalable, fixed])],
        vec![Shape::tensor(&[2, 3])],
        vec![Shape::tensor(&[])],
        vec![Shape::tensor(&[0])],
        vec![Shape::Tensor { dims: vec![Dim::Dynamic], encoding: None }],
        vec![Shape::UnrankedTensor],
        vec![array(2, Shape::vector(&[3])), array(1, Shape::Scalar)],
        vec![Shape::SpirvArray(2), Shape::SpirvArray(1)],
        vec![Shape::vector(&[1, 1])],
        vec![Shape::vector(&[])],
        vec![Shape::tensor(&[1])],
        vec![Shape::Scalar],
    ];
    let named = named.iter().rev().map(|it| (Some(*it), vec![Shape::vector(&[*it])]));
    let (units, longer): (Vec<_>, Vec<_>) = named.partition(|(length, _)| *length == Some(1));
    let groups = longer.into_iter().chain(others.map(|samples| (None, samples))).chain(units);
    groups
        .map(|(length, samples)| ShapeGroup { kind: ShapeKind::of(&samples[0]), length, samples })
        .collect()
}

/// Ways to say that the root is in a group that `is_chosen`, one of which must hold.
pub(crate) fn shape_conditions(
    groups: &[ShapeGroup],
    is_chosen: impl Fn(usize) -> bool,
) -> Vec<Vec<Condition>> {
    let (mut kinds, mut lengths) = (Vec::new(), [Vec::new(), Vec::new()]);
    for (at, group) in groups.iter().enumerate() {
        match group.length {
            Some(length) => lengths[usize::from(is_chosen(at))].push(length),
            None => kinds.extend(is_chosen(at).then_some(group.kind)),
        }
    }
    kinds.sort();
    lengths.iter_mut().for_each(|lengths| lengths.sort());
    let [refused, chosen] = lengths;
    if kinds.contains(&ShapeKind::Vector1d) {
        let is_all = kinds.len() + refused.len() + chosen.len() == groups.len();
        let lengths = (!refused.is_empty()).then_some(Condition::Length(refused, false));
        return vec![
            (!is_all).then_some(Condition::Shape(kinds)).into_iter().chain(lengths).collect(),
        ];
    }
    let kinds = (!kinds.is_empty()).then_some(Condition::Shape(kinds));
    let lengths = (!chosen.is_empty()).then_some(Condition::Length(chosen, true));
    kinds.into_iter().chain(lengths).map(|condition| vec![condition]).collect()
}
