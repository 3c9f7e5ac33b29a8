//! When one lane stands for them all. A proof is of one lane, so it says nothing of a tensor that has none,
//! or of how many there are: `tensor<?xi32>` may have 0 lanes, 4, or 1 that an op broadcasts.

use crate::{Operand, Plan, Refusal, Result, StepKind};
use plumb_ir::{Dim, Extent, PatternKind, Registry, Rule, Type};

/// A value's dynamic sizes are those that a set of matched values broadcast to, a bit for each pattern node.
type Sources = u64;

fn is_dynamic(ty: Type) -> bool {
    !ty.shape().has_constants()
}

/// Refuses a plan that could change the sizes of the result, or be undefined where the root has no lane.
pub(crate) fn check(registry: &Registry, rule: &Rule, plan: &Plan) -> Result<()> {
    let root = plan.types[0];
    let is_empty = |dims: Vec<Dim>| dims.iter().any(|dim| matches!(dim, Dim::Fixed(0)));
    if root.is_scalar() || !is_dynamic(root) && !root.shape().dims().is_some_and(is_empty) {
        return Ok(());
    }
    let (nodes, mut steps) = (left_side(registry, rule, plan), Vec::new());
    let sources = |steps: &[Sources], operand: &Operand| match operand {
        Operand::Matched(node) => nodes[*node],
        Operand::Step(step, _) => steps[*step],
    };
    let other_sizes = |span| {
        let message = format!("its result could have other sizes than the {root} that it replaces");
        Err(Refusal::wrong_shape(span, message))
    };
    for step in &plan.steps {
        let all = step.operands.iter().fold(0, |all, operand| all | sources(&steps, operand));
        if let StepKind::Op { op, .. } = step.kind {
            let (def, result) = (registry.op(op), step.types[step.types.len() - 1]);
            let mut operands = def.operands().zip(&step.operands);
            let is_smaller = |(param, operand): (&plumb_ir::Param, _)| {
                let own = sources(&steps, operand);
                param.extent != Extent::Broadcast && own != 0 && own != all
            };
            if is_dynamic(result) && all == 0 || operands.any(is_smaller) {
                return other_sizes(step.span);
            }
            if def.may_be_undefined() && (result.shape() != root.shape() || all != nodes[0]) {
                let message =
                    format!("`{}` could be undefined where a {root} has no lane", def.name);
                return Err(Refusal::wrong_shape(step.span, message));
            }
        }
        steps.push(all);
    }
    match plan.results.iter().all(|result| sources(&steps, result) == nodes[0]) {
        true => Ok(()),
        false => other_sizes(rule.span),
    }
}

/// The sources of each pattern node. An operand that does not broadcast has the sizes of its op.
fn left_side(registry: &Registry, rule: &Rule, plan: &Plan) -> Vec<Sources> {
    // The second of each pair broadcasts to the first.
    let mut within = Vec::new();
    let mut nodes = vec![0; rule.pattern.len()];
    for (node, pattern) in rule.pattern.iter().enumerate() {
        match &pattern.kind {
            _ if !is_dynamic(plan.types[node]) => {}
            PatternKind::Op(op) => {
                let params = op.params.iter().zip(&registry.op(op.op).params);
                let shaped: Vec<_> =
                    params.filter(|(at, _)| is_dynamic(plan.types[**at])).collect();
                nodes[node] = Sources::from(shaped.is_empty()) << node;
                for (&operand, param) in shaped {
                    within.push((node, operand));
                    within.extend((param.extent != Extent::Broadcast).then_some((operand, node)));
                }
            }
            PatternKind::Narrow(other) | PatternKind::Same(other) => {
                within.extend([(node, *other), (*other, node)]);
            }
            PatternKind::Any | PatternKind::Constant(_) => nodes[node] = 1 << node,
        }
    }
    while let Some(&(whole, part)) =
        within.iter().find(|(whole, part)| nodes[*part] & !nodes[*whole] != 0)
    {
        nodes[whole] |= nodes[part];
    }
    nodes
}
