//! A rule's plan with its widths left open. The prover and the engine both come by it here, and differ only in
//! who answers its questions: the prover tries each answer, and the engine gives that of the types it met.

use crate::machine::AtWidths;
use crate::{
    LanePlan, Machine, MatchedTypes, Number, Plan, Refusal, RefusalKind, Result, StepKind, typing,
};
use plumb_ir::{
    BinaryOp, Container, MAX_OPEN_WIDTH, Modes, OpenWidth, PatternKind, Reach, Registry, Rule,
    Scalar, Shape, TargetDef, Type, TypeClass,
};

/// Why a rule has no plan, with the types that it was tried at.
pub(crate) struct NoPlan {
    pub refusal: Refusal,
    pub vars: Vec<Scalar>,
    pub root: Type,
}

/// Whether the variable `var` is left open where it is `scalar`. A type that the rule or its target singles out is not.
pub(crate) fn stays_open(rule: &Rule, target: &TargetDef, var: usize, scalar: Scalar) -> bool {
    let (Scalar::Int(width, _), var) = (scalar, &rule.type_vars[var]) else { return false };
    let is_in_run =
        |class: &TypeClass| matches!(class, TypeClass::Widths(..)) && class.contains(scalar);
    let is_singled_out = target.types.iter().any(|line| match line.container {
        Container::Fixed(_) => line.set.contains(scalar),
        _ => line.set.0.contains(&TypeClass::One(scalar)),
    });
    plumb_ir::is_open(width)
        || (1..=MAX_OPEN_WIDTH).contains(&width)
            && !var.is_container
            && !is_singled_out
            && var.proved.0.iter().any(is_in_run)
}

/// The plan at `vars`, in the first of `shapes` that the rule applies to. Its open widths are those of `vars`.
pub(crate) fn generic_plan(
    machine: Machine<'_>,
    rule: &Rule,
    vars: &[Scalar],
    shapes: &[Shape],
) -> Result<(LanePlan, Plan), Box<NoPlan>> {
    let environment = AtWidths::new(machine.environment, vars);
    let opened = |(var, scalar): (usize, &Scalar)| {
        if stays_open(rule, machine.target, var, *scalar) { scalar.opened(var) } else { *scalar }
    };
    let mut vars: Vec<_> = vars.iter().enumerate().map(opened).collect();
    let machine = Machine { environment: &environment, ..machine };
    loop {
        let (refusal, root) = match simplest_plan(machine, rule, &vars, shapes) {
            Ok(plans) => return Ok(plans),
            Err(refused) => refused,
        };
        // What is ill typed in general may be well typed once more is known of the widths.
        let is_error = refusal.kind == RefusalKind::Error;
        if !(is_error
            && (merge_equal(machine, &mut vars)
                || fix_one(&environment, &mut vars, refusal.needed_var)))
        {
            return Err(Box::new(NoPlan { refusal, vars, root }));
        }
    }
}

fn open_widths(vars: &[Scalar]) -> Vec<u32> {
    let mut widths: Vec<_> = vars.iter().map(|scalar| scalar.bits(0)).collect();
    widths.retain(|width| plumb_ir::is_open(*width));
    widths.sort_unstable();
    widths.dedup();
    widths
}

fn replace_width(vars: &mut [Scalar], old: u32, new: u32) {
    for scalar in vars {
        if let Scalar::Int(width, _) = scalar
            && *width == old
        {
            *width = new;
        }
    }
}

/// Gives the variables that have one width the same open width. Says whether there are any.
fn merge_equal(machine: Machine<'_>, vars: &mut [Scalar]) -> bool {
    let (widths, mut has_merged) = (open_widths(vars), false);
    for (at, &width) in widths.iter().enumerate() {
        let is_equal = |earlier: &&u32| machine.compare(**earlier, BinaryOp::Equal, width);
        if let Some(&earlier) = widths[..at].iter().find(is_equal) {
            replace_width(vars, width, earlier);
            has_merged = true;
        }
    }
    has_merged
}

/// Puts its value in the place of an open width: that of `needed`, or else the first. Says whether there is one.
fn fix_one(environment: &AtWidths<'_>, vars: &mut [Scalar], needed: Option<usize>) -> bool {
    let (widths, needed) = (open_widths(vars), needed.map(plumb_ir::OpenWidth::of_var));
    let Some(&open) = widths.iter().find(|it| Some(**it) == needed).or(widths.first()) else {
        return false;
    };
    let (mut low, mut high) = (1, MAX_OPEN_WIDTH);
    while low < high {
        let middle = low.midpoint(high);
        match crate::Environment::holds(environment, &Number::of_width(open).within(1, middle)) {
            true => high = middle,
            false => low = middle + 1,
        }
    }
    replace_width(vars, open, low);
    true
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

pub(crate) fn sample_shapes(registry: &Registry, rule: &Rule) -> Vec<Shape> {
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
        let plan = MatchedTypes::new(machine, rule, &types, Reach::AllTypes).and_then(|matched| {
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

impl Refusal {
    /// The same, with each open width in its message replaced by its entry in `widths`.
    pub(crate) fn at_widths(mut self, widths: &[u32]) -> Refusal {
        for (var, width) in widths.iter().enumerate() {
            let open = OpenWidth { var, factor: 1, offset: 0 }.to_string();
            if self.message.contains(&open) {
                self.message = self.message.replace(&open, &width.to_string());
            }
        }
        self
    }
}

/// What the prover proved of a rule at these values of its type variables, if it had an instance there.
pub fn proved_lane_plan(machine: Machine<'_>, rule: &Rule, vars: &[Scalar]) -> Result<LanePlan> {
    let widths: Vec<_> = vars.iter().map(|scalar| scalar.bits(0)).collect();
    let (mut lane, plan) =
        generic_plan(machine, rule, vars, &sample_shapes(machine.registry, rule))
            .map_err(|failure| failure.refusal.at_widths(&widths))?;
    if !open_widths(&plan.vars).is_empty() {
        lane.fix_widths(&widths);
    }
    Ok(lane)
}

impl LanePlan {
    fn fix_widths(&mut self, widths: &[u32]) {
        let mut roots = vec![&mut self.guard, &mut self.range];
        roots.extend(self.inputs.iter_mut().map(|(_, var)| var));
        roots.extend(self.modes.iter_mut().flatten());
        roots.extend(self.facts.iter_mut().map(|(_, mask)| mask));
        let mut arguments = Vec::from_iter(&mut self.results);
        for step in &mut self.steps {
            step.elems.iter_mut().for_each(|elem| *elem = elem.at_widths(widths));
            arguments.extend(&mut step.operands);
            roots.extend(StepKind::terms(&mut step.kind));
        }
        for argument in arguments {
            if let crate::lane_plan::Argument::Constant(immediate, elem) = argument {
                *elem = elem.at_widths(widths);
                roots.extend(immediate.term());
            }
        }
        self.terms = self.terms.at_widths(roots, widths);
    }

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
            Some(false) => Err(Refusal::inapplicable(rule.span, crate::lane_plan::FALSE_GUARD)),
            _ => Ok(plan),
        }
    }
}

/// The plan for one match, of a rule that is proved as far as `reach`. A container's entry in `types` is ignored.
pub fn proved_plan(
    machine: Machine<'_>,
    (rule, reach): (&Rule, Reach),
    types: &[Type],
    modes: &[Modes],
) -> Result<Plan> {
    let matched = MatchedTypes::new(machine, rule, types, reach)?;
    proved_lane_plan(machine, rule, &matched.vars)?.for_match(machine, rule, matched, modes)
}
