//! The element types that a rule is compiled for, and the conditions that pick some of them.

use crate::form::{Condition, Subject, Width};
use crate::wide;
use plumb_ir::{
    Elem, FloatKind, MAX_OPEN_WIDTH, PatternKind, Reach, Registry, Rule, RuleVar, Scalar,
    TypeClass, TypeSet,
};
use std::collections::BTreeMap;

/// The types of a variable that a proof of this reach covers. A container's entry means nothing.
pub(crate) fn members(var: &RuleVar, reach: Reach, with_wide: bool) -> Vec<Scalar> {
    if var.is_container {
        return vec![Scalar::BOOL];
    }
    let mut members =
        if reach == Reach::DefaultWidths { &var.default } else { &var.proved }.members(true);
    for class in var.admitted.0.iter().filter(|_| reach == Reach::AllTypes) {
        match *class {
            TypeClass::Floats => members.extend(FloatKind::ALL.iter().copied().map(Scalar::Float)),
            TypeClass::Ints(sign) => {
                let widths = wide::SAMPLES.into_iter().filter(|_| with_wide).chain([0]);
                members.extend(widths.map(|width| Scalar::Int(width, sign)));
            }
            _ => {}
        }
    }
    members
}

/// The element types that the pattern fixes or makes equal, where no op's signature or `narrow` does already.
pub(crate) fn pattern_conditions(registry: &Registry, rule: &Rule) -> Vec<Condition> {
    let mut class = Vec::from_iter(0..rule.pattern.len());
    let mut join = |one: usize, other: usize| {
        let (kept, dropped) = (class[one].min(class[other]), class[one].max(class[other]));
        class.iter_mut().filter(|it| **it == dropped).for_each(|it| *it = kept);
    };
    let (mut settled, mut containers) = (Vec::new(), Vec::new());
    for (node, pattern) in rule.pattern.iter().enumerate() {
        match &pattern.kind {
            PatternKind::Op(op) => {
                let def = registry.op(op.op);
                let result = (&node, &def.results[op.result.unwrap_or(0)]);
                let entries = Vec::from_iter(op.params.iter().zip(&def.params).chain([result]));
                for (at, (one, param)) in entries.iter().enumerate() {
                    match param.elem {
                        Elem::Fixed(_) => settled.push(**one),
                        Elem::Var(_) => (entries[..at].iter().filter(|it| it.1.elem == param.elem))
                            .for_each(|(other, _)| join(**one, **other)),
                    }
                }
            }
            PatternKind::Same(first) => join(node, *first),
            PatternKind::Narrow(container) => containers.push((node, *container)),
            PatternKind::Any | PatternKind::Constant(_) => {}
        }
    }
    for (at, &(held, container)) in containers.iter().enumerate() {
        let mut alike = containers[..at].iter();
        if let Some(it) = alike.find(|it| rule.pattern[it.0].elem == rule.pattern[held].elem) {
            join(container, it.1);
        }
    }
    let firsts = (0..class.len()).filter(|node| class[*node] == *node);
    let conditions = firsts.filter_map(|node| match rule.pattern[node].elem {
        Elem::Fixed(_) if settled.iter().any(|it| class[*it] == node) => None,
        Elem::Fixed(scalar) => Some(of_subject(Subject::Node(node), &[scalar])),
        var => {
            let first = rule.pattern[..node].iter().position(|it| it.elem == var)?;
            Some(Condition::SameElem(first, node))
        }
    });
    conditions.collect()
}

/// That it is one of `members`, which are builtin types, or numbers.
fn of_subject(subject: Subject, members: &[Scalar]) -> Condition {
    if let (Subject::Node(node), [Scalar::Number(_), ..]) = (subject, members) {
        let mut ranges = Vec::<std::ops::RangeInclusive<i64>>::new();
        for width in
            std::collections::BTreeSet::from_iter(members.iter().map(|it| i64::from(it.bits(0))))
        {
            match ranges.last_mut() {
                Some(last) if last.end() + 1 == width => *last = *last.start()..=width,
                _ => ranges.push(width..=width),
            }
        }
        return Condition::Widths(Width::var(node), ranges);
    }
    let (wide, plain): (Vec<_>, Vec<_>) =
        members.iter().partition(|it| it.bits(0) > Scalar::MAX_WIDTH);
    let mut set = TypeSet::of(&plain);
    for scalar in wide {
        let Scalar::Int(_, sign) = scalar else { continue };
        let top = Scalar::Int(MAX_OPEN_WIDTH, sign);
        match set.0.iter_mut().find(|class| class.contains(top)) {
            Some(TypeClass::Widths(_, high, _)) => *high = Scalar::MAX_WIDTH,
            _ => set.0.push(TypeClass::Widths(MAX_OPEN_WIDTH + 1, Scalar::MAX_WIDTH, sign)),
        }
    }
    Condition::Elem(subject, set)
}

/// Ways to say that the element type of `node`, whose variable is `var`, is one of `members`. One of them must hold.
pub(crate) fn type_conditions(
    node: usize,
    var: &RuleVar,
    members: &[Scalar],
) -> Vec<Vec<Condition>> {
    let (mut builtin, mut ways, mut declared) = (Vec::new(), Vec::new(), BTreeMap::new());
    for member in members {
        match member {
            Scalar::Opaque(_) => {
                let named = var.proved.0.iter().filter_map(|class| match class {
                    TypeClass::Declared(def) => Some(*def),
                    _ => None,
                });
                ways.push(vec![Condition::Opaque(node, named.collect())]);
            }
            Scalar::Declared(it) => {
                let (others, last) = it.types.split_at(it.types.len().saturating_sub(1));
                declared.entry((it.def, others.to_vec())).or_insert_with(Vec::new).extend(last)
            }
            _ => builtin.push(*member),
        }
    }
    for ((def, others), last) in declared {
        let sets = others.iter().map(|it| vec![*it]).chain((!last.is_empty()).then_some(last));
        let params =
            sets.enumerate().map(|(at, set)| of_subject(Subject::TypeParameter(node, at), &set));
        let own = Condition::Elem(Subject::Node(node), TypeSet(vec![TypeClass::Declared(def)]));
        ways.push([own].into_iter().chain(params).collect());
    }
    let builtin = (!builtin.is_empty()).then(|| vec![of_subject(Subject::Node(node), &builtin)]);
    builtin.into_iter().chain(ways).collect()
}
