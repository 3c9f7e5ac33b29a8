//! Every instance of a rule: each choice of types, and of the features that it asks about.

use crate::explorer::{Answers, Explorer, ask_what_meaning_asks};
use crate::lane_plan::FALSE_GUARD;
use crate::matched::op_types;
use crate::{
    LanePlan, Machine, MatchedTypes, Plan, Refusal, RefusalKind, Result, StepKind, typing,
};
use plumb_ir::{Modes, PatternKind, Registry, Rule, RuleVar, Scalar, Shape, Type};

/// A rule at one choice of element types and features, in the simplest shape that it admits.
#[derive(Clone, Debug)]
pub struct Instance {
    pub answers: Answers,
    pub plan: Plan,
}

impl Instance {
    pub fn machine<'a>(&'a self, registry: &'a Registry, rule: &Rule) -> Machine<'a> {
        Machine {
            registry,
            target: registry.target(&rule.target),
            environment: &self.answers.setting,
        }
    }
}

/// Says at which types and features a fault was found.
fn locate(mut refusal: Refusal, rule: &Rule, vars: &[Scalar], root: Type, at: &Answers) -> Refusal {
    let named = rule.type_vars.iter().zip(vars);
    let named = named.filter(|(var, _)| !var.is_container && !var.name.starts_with('_'));
    let named: String = named.map(|(var, scalar)| format!(", {} is {scalar}", var.name)).collect();
    refusal.message += &format!(" (where the result is {root}{named}{at})");
    refusal
}

/// Every choice of one type from each list, narrowest first.
pub(crate) fn choices(lists: &[Vec<Scalar>]) -> Vec<Vec<Scalar>> {
    let mut choices = vec![Vec::new()];
    for members in lists {
        let extend = |known: &Vec<Scalar>| {
            members.iter().map(|member| [known, &[*member][..]].concat()).collect::<Vec<_>>()
        };
        choices = choices.iter().flat_map(extend).collect();
    }
    choices.sort_by_key(|vars| vars.iter().map(|scalar| scalar.bits(64)).sum::<u32>());
    choices
}

/// Every choice from the proved sets. A container's entry means nothing.
fn type_assignments(rule: &Rule) -> Vec<Vec<Scalar>> {
    let members = |var: &RuleVar| match var.is_container {
        true => vec![Scalar::BOOL],
        false => var.proved.members(true),
    };
    choices(&rule.type_vars.iter().map(members).collect::<Vec<_>>())
}

/// The type of each pattern node where the root has `shape`.
fn node_types(machine: Machine<'_>, rule: &Rule, vars: &[Scalar], shape: &Shape) -> Vec<Type> {
    let mut vars = vars.to_vec();
    let mut shapes = vec![shape.clone(); rule.pattern.len()];
    for (node, pattern) in rule.pattern.iter().enumerate() {
        match &pattern.kind {
            PatternKind::Op(op) => {
                let def = machine.registry.op(op.op);
                for (child, param) in op.params.iter().zip(&def.params) {
                    shapes[*child] = typing::shape_of(def, param, &shapes[node]);
                }
            }
            PatternKind::Narrow(inner) => {
                if let plumb_ir::Elem::Var(var) = rule.pattern[*inner].elem
                    && rule.type_vars[var].is_container
                {
                    vars[var] =
                        machine.container(pattern.elem.resolve(&vars)).unwrap_or(Scalar::BOOL);
                }
            }
            _ => {}
        }
    }
    rule.pattern
        .iter()
        .zip(shapes)
        .map(|(pattern, shape)| Type::new(shape, pattern.elem.resolve(&vars)))
        .collect()
}

fn sample_shapes(registry: &Registry, rule: &Rule) -> Vec<Shape> {
    let admitted = &registry.op(rule.root().op).shapes;
    let mut samples = rule.shapes.as_ref().unwrap_or(admitted).samples();
    samples.retain(|shape| admitted.contains(shape));
    samples
}

/// The plan in the first of `shapes` that the rule applies to, or why the first is refused.
fn simplest_plan(
    machine: Machine<'_>,
    rule: &Rule,
    vars: &[Scalar],
    shapes: &[Shape],
) -> Result<(LanePlan, Plan), (Refusal, Type)> {
    let (mut first, mut lane) = (None, None);
    for shape in shapes {
        let types = node_types(machine, rule, vars, shape);
        let plan = MatchedTypes::new(machine, rule, &types).and_then(|matched| {
            let lane = lane.get_or_insert_with(|| LanePlan::new(machine, rule, &matched));
            lane.as_ref().map_err(Refusal::clone)?.in_shape(machine, rule, matched)
        });
        match plan {
            Ok(plan) => return Ok((lane.and_then(Result::ok).expect("it gave the plan"), plan)),
            Err(refusal) if refusal.kind == RefusalKind::Error => return Err((refusal, types[0])),
            Err(refusal) => {
                // Most refusals are for the element types, and no other shape would help.
                let is_final = !refusal.is_for_shape;
                first.get_or_insert((refusal, types[0]));
                if is_final {
                    break;
                }
            }
        }
    }
    let no_shape = || {
        (
            Refusal::inapplicable(rule.span, "its op has none of the shapes after `on`"),
            Type::scalar(Scalar::BOOL),
        )
    };
    Err(first.unwrap_or_else(no_shape))
}

/// Visits the instances at `vars` in one of `shapes`; returns why the last of the others does not apply.
fn explore(
    registry: &Registry,
    rule: &Rule,
    vars: &[Scalar],
    shapes: &[Shape],
    found: &mut Vec<Instance>,
) -> Result<Option<Refusal>> {
    let target = registry.target(&rule.target);
    let explorer = Explorer::new(target);
    let machine = Machine { registry, target, environment: &explorer };
    let mut skipped = None;
    loop {
        match simplest_plan(machine, rule, vars, shapes) {
            Ok((_, plan)) => {
                ask_what_meanings_ask(machine, rule, &plan);
                found.push(Instance { answers: explorer.answers(), plan });
            }
            Err((refusal, root)) if refusal.kind == RefusalKind::Error => {
                return Err(locate(refusal, rule, vars, root, &explorer.answers()));
            }
            Err((refusal, _)) => skipped = Some(refusal),
        }
        if !explorer.advance() {
            return Ok(skipped);
        }
    }
}

/// The meanings of a rule's ops may depend on more than its plan does.
fn ask_what_meanings_ask(machine: Machine<'_>, rule: &Rule, plan: &Plan) {
    if plan.mentions_index() {
        machine.environment.index_bits();
    }
    for (node, pattern) in rule.pattern.iter().enumerate() {
        if let PatternKind::Op(op) = &pattern.kind {
            let elems = op_types(op, node, &plan.types, &plan.vars).into_iter().map(Type::elem);
            ask_what_meaning_asks(machine, machine.registry.op(op.op), elems);
        }
    }
    for step in &plan.steps {
        if let StepKind::Op { op, .. } = step.kind {
            let elems = step.types.iter().map(|ty| ty.elem());
            ask_what_meaning_asks(machine, machine.registry.op(op), elems);
        }
    }
}

/// Every instance that the engine may fire, narrowest first; an error if one is ill typed or there is none.
pub fn instances(registry: &Registry, rule: &Rule) -> Result<Vec<Instance>> {
    let (shapes, mut found, mut skipped) = (sample_shapes(registry, rule), Vec::new(), None);
    for vars in type_assignments(rule) {
        skipped = explore(registry, rule, &vars, &shapes, &mut found)?.or(skipped);
    }
    if found.is_empty() {
        let (span, reason) = skipped
            .map_or((rule.span, "no type is in all of its sets".into()), |refusal| {
                (refusal.span, refusal.message)
            });
        return Err(Refusal::error(span, format!("this rule can never match: {reason}")));
    }
    Ok(found)
}

/// Checks that the right side is well typed and legal in every kind of shape, at a spread of `instances`.
/// The engine checks each other combination when it meets it.
pub fn check_shapes(registry: &Registry, rule: &Rule, instances: &[Instance]) -> Result<()> {
    let mut assignments: Vec<_> = instances.iter().map(|instance| &instance.plan.vars).collect();
    assignments.dedup();
    for vars in assignments.iter().rev().step_by(assignments.len().div_ceil(6).max(1)) {
        for shape in sample_shapes(registry, rule) {
            explore(registry, rule, vars, &[shape], &mut Vec::new())?;
        }
    }
    Ok(())
}

/// What the prover proved of a rule at these values of its type variables, if it had an instance there.
pub fn proved_lane_plan(machine: Machine<'_>, rule: &Rule, vars: &[Scalar]) -> Result<LanePlan> {
    let shapes = sample_shapes(machine.registry, rule);
    let simplest = simplest_plan(machine, rule, vars, &shapes);
    simplest.map(|(lane, _)| lane).map_err(|(refusal, _)| refusal)
}

impl LanePlan {
    /// The plan for a match in these shapes, whose ops have these modes.
    pub fn for_match(
        &self,
        machine: Machine<'_>,
        rule: &Rule,
        matched: MatchedTypes,
        modes: &[Modes],
    ) -> Result<Plan> {
        let mut plan = self.in_shape(machine, rule, matched)?;
        plan.fix_modes(machine.registry, rule, modes);
        match plan.terms.as_bool(plan.guard) {
            Some(false) => Err(Refusal::inapplicable(rule.span, FALSE_GUARD)),
            _ => Ok(plan),
        }
    }
}

/// The plan for one match. A container's entry in `types` is ignored.
pub fn proved_plan(
    machine: Machine<'_>,
    rule: &Rule,
    types: &[Type],
    modes: &[Modes],
) -> Result<Plan> {
    let matched = MatchedTypes::new(machine, rule, types)?;
    proved_lane_plan(machine, rule, &matched.vars)?.for_match(machine, rule, matched, modes)
}
