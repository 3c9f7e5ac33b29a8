//! Proves that one rule matches wherever another does, and is preferred.

use super::Pass;
use crate::{Answer, Effort};
use plumb_ir::{PatternKind, Rule, Term};
use plumb_semantics::{Input, Instance};
use rustc_hash::FxHashMap;

/// For each node of `general`, the node of `special` that it matches.
fn overlay(general: &Rule, special: &Rule) -> Option<Vec<usize>> {
    let mut nodes = vec![0; general.pattern.len()];
    for (node, pattern) in general.pattern.iter().enumerate() {
        nodes[node] = special.original(nodes[node]);
        match (&pattern.kind, &special.pattern[nodes[node]].kind) {
            (PatternKind::Op(op), PatternKind::Op(other))
                if (op.op, op.result) == (other.op, other.result) =>
            {
                op.params
                    .iter()
                    .zip(&other.params)
                    .for_each(|(param, under)| nodes[*param] = *under);
            }
            (PatternKind::Narrow(inner), PatternKind::Narrow(under)) => nodes[*inner] = *under,
            (PatternKind::Any | PatternKind::Same(_), _) => {}
            (PatternKind::Constant(_), PatternKind::Constant(_)) => {}
            _ => return None,
        }
    }
    (0..nodes.len()).all(|node| nodes[node] == nodes[general.original(node)]).then_some(nodes)
}

fn op_count(rule: &Rule) -> usize {
    rule.pattern.iter().filter(|node| matches!(node.kind, PatternKind::Op(_))).count()
}

impl Pass<'_> {
    /// Whether the rule at `rival` leaves the one at `at` nothing to do.
    pub(super) fn shadows(&self, rival: usize, at: usize) -> bool {
        let (general, special) = (self.rules[rival], self.rules[at]);
        let is_comparable = rival != at
            && general.root().op == special.root().op
            && [general, special]
                .iter()
                .all(|it| !it.moves_lanes && it.pattern.iter().all(|node| !node.is_group))
            && (!general.optional || special.optional)
            && (general.approximate.is_none() || special.approximate.is_some())
            && (general.lanewise, &general.target) == (special.lanewise, &special.target)
            && (general.shapes.is_none() || general.shapes == special.shapes)
            && self.claims[rival].zip(self.claims[at]).is_some_and(|(a, b)| a.reach >= b.reach);
        let Some(nodes) = is_comparable.then(|| overlay(general, special)).flatten() else {
            return false;
        };
        let is_beaten = |instance: &Instance| {
            let rivals = self.instances(rival).iter();
            rivals.filter(|other| covers(other, instance, &nodes)).any(|other| {
                let (theirs, ours) = (self.cost(&other.plan), self.cost(&instance.plan));
                // A rule that looks deeper may also free the ops that it looks through.
                let saves_no_more =
                    op_count(general) == op_count(special) || other.plan.steps.is_empty();
                saves_no_more
                    && (theirs, rival) < (ours, at)
                    && self.implies(instance, other, &nodes)
            })
        };
        !self.instances(at).is_empty() && self.instances(at).iter().rev().all(is_beaten)
    }

    /// Whether `general`'s guard and modes hold wherever those of `special` do.
    fn implies(&self, special: &Instance, general: &Instance, nodes: &[usize]) -> bool {
        let (source, mut terms) = (&general.plan.terms, special.plan.terms.clone());
        let mut known = FxHashMap::<Term, Term>::default();
        let mut holds = terms.bool(true);
        for (input, var) in &general.plan.inputs {
            let under = match *input {
                Input::Bits(node) => Input::Bits(nodes[node]),
                Input::Fact(node, fact) => Input::Fact(nodes[node], fact),
                Input::Uses(node) => Input::Uses(nodes[node]),
                _ => continue,
            };
            let same = special.plan.inputs.iter().find(|(input, _)| *input == under);
            known.extend(same.map(|(_, term)| (*var, *term)));
        }
        for (fields, under) in general.plan.modes.iter().zip(nodes) {
            for (field, theirs) in fields.iter().zip(&special.plan.modes[*under]) {
                match source.as_const(*field) {
                    Some(value) => {
                        let is_set = terms.is(*theirs, value);
                        holds = terms.and(holds, is_set);
                    }
                    None => drop(known.insert(*field, *theirs)),
                }
            }
        }
        let value =
            |var: &Term| known.get(var).copied().unwrap_or_else(|| terms.var(source.width(*var)));
        let values: Vec<_> = source.vars().iter().map(value).collect();
        let guard = terms.import(source, &[general.plan.guard], &values)[0];
        let holds = terms.and(holds, guard);
        let fails = terms.not(holds);
        let goal = terms.and(special.plan.guard, fails);
        matches!(
            self.prover.decide(&terms, goal, Effort::Quick, &"shadowing"),
            Answer::Impossible(_)
        )
    }
}

/// Whether `general` is an instance at the types of `special`, on every machine that that one is for.
fn covers(general: &Instance, special: &Instance, nodes: &[usize]) -> bool {
    general.plan.types.iter().zip(nodes).all(|(ty, under)| *ty == special.plan.types[*under])
        && general.answers.setting.features.0.is_subset(&special.answers.setting.features.0)
        && general.answers.absent.iter().all(|feature| special.answers.absent.contains(feature))
        && (!general.answers.uses_index
            || (special.answers.uses_index
                && general.answers.setting.index_bits == special.answers.setting.index_bits))
}
