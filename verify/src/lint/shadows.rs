//! Proves that one rule matches wherever another does, and is preferred.

use super::Pass;
use crate::{Answer, Effort, Model};
use plumb_ir::{PatternKind, Rule, Term, Word};
use plumb_semantics::{Input, Instance, Plan};

/// Values on which an instance of a rule fires. A rival that does not fire on them needs no query.
pub(super) struct Sample {
    pub instance: usize,
    /// For each term of its plan.
    values: Vec<Word>,
}

impl Sample {
    fn new(instance: usize, plan: &Plan, model: &Model) -> Sample {
        let (mut values, terms) = (vec![Word::ZERO; plan.terms.len()], &plan.terms);
        terms.vars().iter().zip(&model.0).for_each(|(var, word)| values[var.index()] = *word);
        terms.eval(&Vec::from_iter(terms.all()), &mut values);
        Sample { instance, values }
    }

    /// An input that `plan` does not read may be anything, and so zero.
    pub fn of_input(&self, plan: &Plan, input: Input) -> Word {
        let read = plan.inputs.iter().find(|(it, _)| *it == input);
        read.map_or(Word::ZERO, |(_, var)| self.values[var.index()])
    }
}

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
    /// Whether the rule at `rival` leaves the one at `at` nothing to do. `samples` are of the latter.
    pub(super) fn shadows(&self, rival: usize, at: usize, samples: &mut Vec<Sample>) -> bool {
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
        let is_beaten = |(number, instance): (usize, &Instance)| {
            let rivals = self.instances(rival).iter();
            rivals.filter(|other| covers(other, instance, &nodes)).any(|other| {
                let (theirs, ours) = (self.cost(&other.plan), self.cost(&instance.plan));
                // A rule that looks deeper may also free the ops that it looks through.
                let saves_no_more =
                    op_count(general) == op_count(special) || other.plan.steps.is_empty();
                saves_no_more
                    && (theirs, rival) < (ours, at)
                    && self.implies((number, &instance.plan), &other.plan, &nodes, samples)
            })
        };
        !self.instances(at).is_empty() && self.instances(at).iter().enumerate().rev().all(is_beaten)
    }

    /// Values on which the rule at `at` fires.
    pub(super) fn sample(&self, at: usize) -> Option<Sample> {
        let (instance, model) = self.model(at)?;
        Some(Sample::new(instance, &self.instances(at)[instance].plan, &model))
    }

    /// Whether `general`'s guard and modes hold wherever those of `special` do, which is the instance `number`.
    /// Values on which they do not are added to `samples`, and may spare the next rival its query.
    fn implies(
        &self,
        (number, special): (usize, &Plan),
        general: &Plan,
        nodes: &[usize],
        samples: &mut Vec<Sample>,
    ) -> bool {
        let (source, known) = (&general.terms, counterparts(special, general, nodes));
        let counterpart = |term: Term| known.iter().rfind(|it| it.0 == term).map(|it| it.1);
        let mut values = vec![Word::ZERO; source.len()];
        let misses = |sample: &&Sample| {
            for term in source.all().take(general.guard.index() + 1) {
                values[term.index()] = match counterpart(term).filter(|_| source.is_var(term)) {
                    Some(theirs) => sample.values[theirs.index()],
                    None => source.compute(term, |it| values[it.index()]),
                };
            }
            values[general.guard.index()] == 0
        };
        if samples.iter().rev().filter(|it| it.instance == number).find(misses).is_some() {
            return false;
        }

        let mut terms = special.terms.clone();
        let modes =
            known.iter().filter_map(|(own, theirs)| Some((*theirs, source.as_const(*own)?)));
        let modes = Vec::from_iter(modes.map(|(theirs, value)| terms.is(theirs, value)));
        let value = |var: &Term| counterpart(*var).unwrap_or_else(|| terms.var(source.width(*var)));
        let values: Vec<_> = source.vars().iter().map(value).collect();
        let guard = terms.import(source, &[general.guard], &values)[0];
        let holds = terms.all_of(modes.into_iter().chain([guard]));
        let goal = terms.and_not(special.guard, holds);
        let answer = self.prover.decide(&terms, goal, Effort::Quick, &"shadowing");
        if let Answer::Possible(model) = &answer {
            samples.push(Sample::new(number, special, model));
        }
        matches!(answer, Answer::Impossible(_))
    }
}

/// The inputs and modes of `general`, each with the term of `special` in its place.
fn counterparts(special: &Plan, general: &Plan, nodes: &[usize]) -> Vec<(Term, Term)> {
    let inputs = general.inputs.iter().filter_map(|(input, var)| {
        let under = match *input {
            Input::Bits(node) => Input::Bits(nodes[node]),
            Input::Fact(node, fact) => Input::Fact(nodes[node], fact),
            Input::Uses(node) => Input::Uses(nodes[node]),
            _ => return None,
        };
        special.inputs.iter().find(|(input, _)| *input == under).map(|(_, term)| (*var, *term))
    });
    let modes = general.modes.iter().zip(nodes).flat_map(|(fields, under)| {
        fields.iter().copied().zip(special.modes[*under].iter().copied())
    });
    inputs.chain(modes).collect()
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
