//! All that a rule does, in every shape, for generating its code. Unlike its instances, this also says where it does nothing.

use crate::choices::choices;
use crate::explorer::{Answers, Explorer};
use crate::generic::{Elaborate, generic_plan, node_types, sample_shapes, stays_open};
use crate::matched::op_types;
use crate::{Environment, LanePlan, Machine, MatchedTypes, Number, Plan, Widths, verifier};
use plumb_ir::{
    Elem, Expr, Meaning, PatternKind, Reach, Registry, Rule, Scalar, Shape, TargetDef, Type,
};
use std::cell::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Rule(Reach),
    /// The definition of the root of a [`fold_rule`](crate::fold_rule).
    Fold,
}

/// A rule at one choice of types, and one answer to each question that its plan for a lane asks.
pub struct Walk<'a> {
    registry: &'a Registry,
    rule: &'a Rule,
    /// As they were chosen, with each container.
    pub vars: Vec<Scalar>,
    pub answers: Answers,
    pub asks_index: bool,
    /// Whether the ops of the pattern fail their verifiers at these types.
    pub is_ill_typed: bool,
    /// With the variables of that plan, in which some widths may be written in terms of others.
    lane: Option<(LanePlan, Vec<Scalar>)>,
}

/// What a rule does in one shape.
pub enum Fit {
    /// No op has that shape, or the target has no layout for it.
    Unreachable,
    Refused,
    Plan(Box<Plan>),
}

/// Notes whether the width of `index` is asked, even where the target fixes it.
struct Noting<'a>(&'a Explorer<'a>, Cell<bool>);

impl Environment for Noting<'_> {
    fn has(&self, feature: &str) -> bool {
        self.0.has(feature)
    }

    fn index_bits(&self) -> u32 {
        self.1.set(true);
        self.0.index_bits()
    }

    fn holds(&self, question: &Number) -> bool {
        self.0.holds(question)
    }
}

/// Visits each choice of one of `members` for each variable that is no container, if the target has a container for
/// each `narrow`. It stops with `None` when `visit` does, or if there are too many choices.
pub fn walks<'a>(
    registry: &'a Registry,
    (rule, source): (&'a Rule, Source),
    members: &[Vec<Scalar>],
    mut visit: impl FnMut(Walk<'a>) -> Option<()>,
) -> Option<()> {
    let (target, shapes) = (registry.target(&rule.target), sample_shapes(registry, rule));
    let elaborate: Elaborate =
        if source == Source::Fold { crate::fold::fold_plan } else { LanePlan::new };
    for (chosen, widths) in choices(members, |var, it| stays_open(rule, target, var, it))? {
        let mut explorer = Explorer::new(target, widths);
        loop {
            let noting = Noting(&explorer, Cell::new(false));
            let machine = Machine { registry, target, environment: &noting };
            if let Some(vars) = with_containers(machine, rule, &chosen) {
                let plans = generic_plan(machine, (rule, elaborate), &chosen, &shapes).ok();
                if plans.as_ref().is_some_and(|(_, plan)| plan.mentions_index()) {
                    noting.index_bits();
                }
                let is_ill_typed = plans.is_none() && is_ill_typed(machine, rule, &vars);
                let lane = plans.map(|(lane, plan)| (lane, plan.vars));
                let (answers, asks_index) = (explorer.answers(), noting.1.get());
                visit(Walk { registry, rule, vars, answers, asks_index, is_ill_typed, lane })?;
            }
            if !explorer.advance() {
                break;
            }
        }
    }
    Some(())
}

fn with_containers(machine: Machine<'_>, rule: &Rule, chosen: &[Scalar]) -> Option<Vec<Scalar>> {
    let mut vars = chosen.to_vec();
    for pattern in &rule.pattern {
        if let PatternKind::Narrow(inner) = pattern.kind {
            let container = machine.container(pattern.elem.resolve(&vars))?;
            if let Elem::Var(var) = rule.pattern[inner].elem
                && rule.type_vars[var].is_container
            {
                vars[var] = container;
            }
        }
    }
    Some(vars)
}

/// Only types with no open width are looked at, so that this asks nothing.
fn is_ill_typed(machine: Machine<'_>, rule: &Rule, vars: &[Scalar]) -> bool {
    let types = Vec::from_iter(rule.pattern.iter().map(|it| Type::scalar(it.elem.resolve(vars))));
    rule.pattern.iter().enumerate().any(|(node, pattern)| {
        let PatternKind::Op(op) = &pattern.kind else { return false };
        let types = op_types(op, node, &types, vars);
        !types.iter().any(|ty| ty.elem().is_open())
            && verifier::rules_out(machine, machine.registry.op(op.op), &types)
    })
}

impl Walk<'_> {
    pub fn has_plan(&self) -> bool {
        self.lane.is_some()
    }

    /// Visits what the rule does where its root has `shape` and the nodes `scalars` are scalars, for each answer to
    /// what that asks. Its plan has the types of the nodes.
    pub fn in_shape(
        &self,
        shape: &Shape,
        scalars: &[usize],
        mut visit: impl FnMut(&Answers, &[Type], Fit),
    ) {
        let Some((lane, vars)) = &self.lane else { return };
        let (registry, rule) = (self.registry, self.rule);
        let target = registry.target(&rule.target);
        let mut explorer = Explorer::after(target, &self.answers);
        loop {
            let machine = Machine { registry, target, environment: &explorer };
            let types = node_types(machine, rule, vars, shape, scalars);
            let fit = match is_reachable(machine, rule, &types) {
                false => Fit::Unreachable,
                true => MatchedTypes::new(machine, rule, &types, Reach::AllTypes)
                    .and_then(|matched| lane.in_shape(machine, rule, matched))
                    .map_or(Fit::Refused, |plan| Fit::Plan(plan.into())),
            };
            visit(&explorer.answers(), &types, fit);
            if !explorer.advance() {
                return;
            }
        }
    }
}

fn is_reachable(machine: Machine<'_>, rule: &Rule, types: &[Type]) -> bool {
    let has_shape = |(pattern, ty): (&plumb_ir::PatternNode, &Type)| match &pattern.kind {
        PatternKind::Op(op) => machine.registry.op(op.op).shapes.contains(ty.shape()),
        _ => true,
    };
    let is_constant = matches!(machine.registry.op(rule.root().op).meaning, Meaning::Constant);
    rule.moves_lanes
        || rule.pattern.iter().zip(types).all(has_shape)
            && machine.layout(types[0].shape(), rule.lanewise, is_constant).is_some()
}

/// The condition of a target's line: it holds where all the features in any one list are as that says.
pub fn feature_cases(
    registry: &Registry,
    target: &TargetDef,
    condition: &Option<Expr>,
) -> Vec<Vec<(String, bool)>> {
    let (mut explorer, mut cases) = (Explorer::new(target, Widths::default()), Vec::new());
    loop {
        if (Machine { registry, target, environment: &explorer }).holds(condition) {
            cases.push(explorer.answers().features());
        }
        if !explorer.advance() {
            return cases;
        }
    }
}
