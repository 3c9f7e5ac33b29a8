//! Inputs on which a rule is right or wrong, and the conditions that each satisfies.

use super::conditions::{Condition, Test};
use crate::{Model, Query, Refutation, Sampler};
use plumb_ir::{Fact, Modes, PatternKind, Registry, Rule, Scalar, Term, Word, low_mask};
use plumb_semantics::{Input, Instance, Instances, Plan, Sides};
use std::collections::BTreeSet;

/// The most instances that are sampled at first, and how many inputs are drawn for all of them.
const MAX_INSTANCES: usize = 72;
const DRAWS: usize = 8192;

/// How many inputs near a counterexample are tried.
const NEIGHBOURS: usize = 1024;

/// A constant that is left this few values, such as the two zeros, is pinned.
const FEW_VALUES: usize = 2;

/// Some of the samples, one bit for each.
#[derive(Clone, Default)]
pub(super) struct Subset(Vec<u64>);

impl Subset {
    fn set(&mut self, index: usize, is_member: bool) {
        self.0.resize(index / 64 + 1, 0);
        self.0[index / 64] |= u64::from(is_member) << (index % 64);
    }

    fn contains(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }

    fn and(&self, other: &Subset) -> Subset {
        Subset(self.0.iter().zip(&other.0).map(|(one, other)| one & other).collect())
    }

    fn count_common(&self, other: &Subset) -> usize {
        self.0.iter().zip(&other.0).map(|(one, other)| (one & other).count_ones() as usize).sum()
    }
}

/// What a match sees: the bits and the modes' fields at each pattern node.
struct Point {
    bits: Vec<Word>,
    modes: Vec<Vec<Word>>,
    is_wrong: bool,
}

pub(super) struct Samples<'a> {
    registry: &'a Registry,
    rule: &'a Rule,
    conditions: &'a [Condition],
    count: usize,
    all: Subset,
    right: Subset,
    wrong: Subset,
    /// For each condition, the samples that satisfy it.
    satisfying: Vec<Subset>,
    /// For each type variable and each of its types, the samples that have that type.
    typed: Vec<Vec<(Scalar, Subset)>>,
    /// For each named constant, its pattern node, and its type and value in each sample.
    constants: Vec<(usize, Vec<(Scalar, Word)>)>,
}

impl<'a> Samples<'a> {
    pub fn new(
        registry: &'a Registry,
        rule: &'a Rule,
        conditions: &'a [Condition],
    ) -> Option<Self> {
        let instances =
            crate::examples::at_default_widths(rule, &Instances::of(registry, rule).ok()?);
        let types_of = |var: &plumb_ir::RuleVar| {
            var.proved.members(true).into_iter().map(|scalar| (scalar, Subset::default())).collect()
        };
        let constants = rule.pattern.iter().enumerate().filter(|(_, node)| {
            matches!(node.kind, PatternKind::Constant(None)) && node.name.is_some()
        });
        let mut samples = Samples {
            registry,
            rule,
            conditions,
            count: 0,
            all: Subset::default(),
            right: Subset::default(),
            wrong: Subset::default(),
            satisfying: vec![Subset::default(); conditions.len()],
            typed: rule.type_vars.iter().map(types_of).collect(),
            constants: constants.map(|(node, _)| (node, Vec::new())).collect(),
        };
        let stride = instances.len().div_ceil(MAX_INSTANCES) | 1;
        let draws = DRAWS / instances.len().div_ceil(stride);
        for instance in instances.iter().step_by(stride) {
            let sides = plumb_semantics::sides(registry, rule, instance).ok()?;
            let mut sampler = sampler_for(&sides);
            let models = std::iter::repeat_with(|| Model(sampler.draw())).take(draws);
            samples.add(instance, &samples.points(instance, &sides, models));
        }
        Some(samples)
    }

    /// Its neighbours that are wrong too come with it, or any flag that it happens to lack would seem a cure.
    pub fn add_counterexample(&mut self, refutation: &Refutation) {
        let Refutation { instance, sides, model, .. } = refutation;
        let (mut sampler, mut start) = (sampler_for(sides), model.0.clone());
        start.resize(sides.terms.vars().len(), Word::ZERO);
        let varied = |count| (0..count % 12).fold(start.clone(), |values, _| sampler.vary(&values));
        let mut points = self.points(instance, sides, (0..NEIGHBOURS).map(varied).map(Model));
        points.retain(|point| point.is_wrong);
        self.add(instance, &points);
    }

    fn add(&mut self, instance: &Instance, points: &[Point]) {
        let first = self.count;
        self.count += points.len();
        for (index, point) in (first..).zip(points) {
            self.all.set(index, true);
            self.right.set(index, !point.is_wrong);
            self.wrong.set(index, point.is_wrong);
            for (types, own) in self.typed.iter_mut().zip(&instance.plan.vars) {
                types.iter_mut().for_each(|(scalar, subset)| subset.set(index, scalar == own));
            }
        }
        for (node, values) in &mut self.constants {
            let elem = instance.plan.types[*node].elem();
            values.extend(points.iter().map(|point| (elem, with_one_nan(elem, point.bits[*node]))));
        }
        for (at, condition) in self.conditions.iter().enumerate() {
            for (index, holds) in (first..).zip(self.test(condition, instance, points)) {
                self.satisfying[at].set(index, holds);
            }
        }
    }

    /// The models on which the rule fires, and either is wrong or replaces a value.
    fn points(
        &self,
        instance: &Instance,
        sides: &Sides,
        models: impl Iterator<Item = Model>,
    ) -> Vec<Point> {
        let (plan, fault) = (&instance.plan, sides.forward);
        let result = |(node, evaluated): (&plumb_ir::PatternNode, &plumb_semantics::Evaluated)| {
            let index = if let PatternKind::Op(op) = &node.kind { op.result } else { None };
            evaluated.lanes[index.unwrap_or(0)].bits
        };
        let bits: Vec<Term> = self.rule.pattern.iter().zip(&sides.nodes).map(result).collect();
        let undefined = [sides.left.ub, sides.left.results[0].0.behaviour.poison];
        let faults = [fault.ub, fault.poison, fault.value];
        let roots =
            [&bits[..], &plan.modes.concat(), &undefined, &faults, &[sides.premise]].concat();
        let order = sides.terms.reachable(&roots);
        let mut values = vec![Word::ZERO; sides.terms.len()];
        let point = |model: Model| {
            for (var, value) in sides.terms.vars().iter().zip(&model.0) {
                values[var.index()] = *value;
            }
            sides.terms.eval(&order, &mut values);
            let read = |terms: &[Term]| terms.iter().map(|term| values[term.index()]).collect();
            let any = |terms: &[Term]| terms.iter().any(|term| values[term.index()] != 0);
            let is_wrong = any(&faults);
            (is_wrong || any(&[sides.premise]) && !any(&undefined)).then(|| Point {
                bits: read(&bits),
                modes: plan.modes.iter().map(|fields| read(fields)).collect(),
                is_wrong,
            })
        };
        models.filter_map(point).collect()
    }

    /// Whether each point satisfies `condition`. None does where it is ill typed.
    fn test(&self, condition: &Condition, instance: &Instance, points: &[Point]) -> Vec<bool> {
        match &condition.test {
            &Test::Mode { node, field, value } => {
                points.iter().map(|point| point.modes[node][field] == Word::from(value)).collect()
            }
            Test::Guard { expr, .. } => {
                let plan = points.first().and_then(|point| self.plan_of(expr, instance, point));
                plan.map_or_else(|| vec![false; points.len()], |plan| guard_holds(&plan, points))
            }
        }
    }

    /// The plan of the rule with `guard` as its only guard, at the modes of `point`.
    fn plan_of(&self, guard: &plumb_ir::Expr, instance: &Instance, point: &Point) -> Option<Plan> {
        let pack = |(node, values): (&plumb_ir::PatternNode, &Vec<Word>)| -> Modes {
            let PatternKind::Op(op) = &node.kind else { return 0 };
            self.registry.op(op.op).pack_modes(values.iter().copied())
        };
        let modes: Vec<_> = self.rule.pattern.iter().zip(&point.modes).map(pack).collect();
        let rule = Rule { guards: vec![guard.clone()], ..self.rule.clone() };
        let machine = instance.machine(self.registry, &rule);
        plumb_semantics::proved_plan(
            machine,
            (&rule, plumb_ir::Reach::AllWidths),
            &instance.plan.types,
            &modes,
        )
        .ok()
    }

    /// Whether a condition rules out a wrong sample, and keeps a right one.
    pub fn is_useful(&self, condition: usize) -> bool {
        let admitted = &self.satisfying[condition];
        self.count_right(admitted) > 0
            && admitted.count_common(&self.wrong) < self.all.count_common(&self.wrong)
    }

    pub fn admitted_by(&self, conditions: &[usize]) -> Subset {
        conditions.iter().fold(self.all.clone(), |kept, at| kept.and(&self.satisfying[*at]))
    }

    pub fn count_right(&self, admitted: &Subset) -> usize {
        admitted.count_common(&self.right)
    }

    pub fn has_wrong(&self, admitted: &Subset) -> bool {
        admitted.count_common(&self.wrong) > 0
    }

    /// Whether the right samples that are admitted leave some constant few values at every type.
    pub fn pins_a_constant(&self, admitted: &Subset) -> bool {
        let right = admitted.and(&self.right);
        self.constants.iter().any(|(_, values)| {
            let kept = values.iter().enumerate().filter(|(index, _)| right.contains(*index));
            let distinct = Vec::from_iter(BTreeSet::from_iter(kept.map(|(_, value)| *value)));
            distinct.chunk_by(|one, other| one.0 == other.0).all(|all| all.len() <= FEW_VALUES)
        })
    }

    /// The types of `var` at which no admitted sample is wrong, and how many right ones they have.
    pub fn sound_types(&self, admitted: &Subset, var: usize) -> (Vec<Scalar>, usize) {
        let (wrong, right) = (admitted.and(&self.wrong), admitted.and(&self.right));
        // A width that is not sampled is taken to be as the last one that is.
        let (mut sound, mut is_sound) = (Vec::new(), true);
        for typed @ (scalar, subset) in &self.typed[var] {
            let is_sampled = self.rule.type_vars[var].default.contains(*scalar);
            let has_no_wrong = subset.count_common(&wrong) == 0;
            if is_sampled && matches!(scalar, Scalar::Int(..)) {
                is_sound = has_no_wrong;
            }
            sound.extend((has_no_wrong && (is_sampled || is_sound)).then_some(typed));
        }
        let sound = sound.into_iter();
        let count = sound.clone().map(|(_, subset)| subset.count_common(&right)).sum();
        (sound.map(|(scalar, _)| *scalar).collect(), count)
    }
}

fn with_one_nan(elem: Scalar, bits: Word) -> Word {
    let kind = elem.float().filter(|kind| kind.is_modelled() && kind.to_f64(bits).is_nan());
    kind.map_or(bits, |kind| kind.nan())
}

fn sampler_for(sides: &Sides) -> Sampler {
    let mut terms = sides.terms.clone();
    let goal = terms.or(sides.forward.value, sides.forward.poison);
    Sampler::new(&Query::within(terms, goal))
}

/// Evaluates a plan's guard at each point, with every bit of every value known.
fn guard_holds(plan: &Plan, points: &[Point]) -> Vec<bool> {
    let order = plan.terms.reachable(&[plan.guard]);
    let mut values = vec![Word::ZERO; plan.terms.len()];
    let holds = |point: &Point| {
        for &(input, term) in &plan.inputs {
            values[term.index()] = match input {
                Input::Bits(node) | Input::Fact(node, Fact::Ones) => point.bits[node],
                Input::Fact(node, Fact::Zeros) => {
                    !point.bits[node] & low_mask(plan.terms.width(term))
                }
                Input::Uses(_) => Word::ONE,
                _ => Word::ZERO,
            };
        }
        plan.terms.eval(&order, &mut values);
        values[plan.guard.index()] != 0
    };
    points.iter().map(holds).collect()
}
