//! A rule's plan with its widths left open. The prover and the engine both come by it here, and differ only in
//! who answers its questions: the prover tries each answer, and the engine gives that of the types it met.

use crate::machine::AtWidths;
use crate::{
    Input, LanePlan, Machine, MatchedTypes, Number, Plan, Refusal, RefusalKind, Result, typing,
};
use plumb_ir::{
    BinaryOp, Container, MAX_OPEN_VARS, MAX_OPEN_WIDTH, Modes, OpenWidth, Parameter, Parameters,
    PatternKind, Reach, Registry, Rule, Scalar, Shape, TargetDef, Type, TypeClass, try_width_at,
};
use std::collections::BTreeSet;

/// Why a rule has no plan, with the types that it was tried at.
pub(crate) struct NoPlan {
    pub refusal: Refusal,
    pub vars: Vec<Scalar>,
    pub root: Type,
}

/// Whether the variable `var` is left open where it is `scalar`. A type that the rule or its target singles out is not.
pub(crate) fn stays_open(rule: &Rule, target: &TargetDef, var: usize, scalar: Scalar) -> bool {
    let Some(width) = scalar.varying_width().filter(|_| var < MAX_OPEN_VARS) else { return false };
    let var = &rule.type_vars[var];
    let is_in_run =
        |class: &TypeClass| !matches!(class, TypeClass::One(_)) && class.contains(scalar);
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

/// Makes the plan of a rule for one lane.
pub(crate) type Elaborate = fn(Machine<'_>, &Rule, &MatchedTypes) -> Result<LanePlan>;

/// The plan at `vars`, in the first of `shapes` that the rule applies to. Its open widths are those of `vars`.
pub(crate) fn generic_plan(
    machine: Machine<'_>,
    (rule, elaborate): (&Rule, Elaborate),
    vars: &[Scalar],
    shapes: &[Shape],
) -> Result<(LanePlan, Plan), Box<NoPlan>> {
    let environment = AtWidths::new(machine.environment, vars);
    let opened = |(var, scalar): (usize, &Scalar)| {
        let scalar = scalar.with_open_values(var);
        if stays_open(rule, machine.target, var, scalar) { scalar.opened(var) } else { scalar }
    };
    let mut vars: Vec<_> = vars.iter().enumerate().map(opened).collect();
    let machine = Machine { environment: &environment, ..machine };
    loop {
        let (refusal, root) = match simplest_plan(machine, (rule, elaborate), &vars, shapes) {
            Ok(plans) => return Ok(plans),
            Err(refused) => refused,
        };
        // What is ill typed in general may be well typed once more is known of the widths.
        let is_error = refusal.kind == RefusalKind::Error;
        if !(is_error
            && (solve_equations(environment.equations.take(), &mut vars)
                || merge_equal(machine, &mut vars)
                || fix_one(&environment, &mut vars, refusal.needed_var)))
        {
            return Err(Box::new(NoPlan { refusal, vars, root }));
        }
    }
}

/// The variables that the open widths of `vars` are made of.
fn open_vars(vars: &[Scalar]) -> BTreeSet<usize> {
    let open = vars.iter().filter_map(|scalar| OpenWidth::unpack(scalar.bits(0)));
    open.flat_map(|width| Vec::from_iter(width.vars())).collect()
}

/// Puts `new` in the place of the open width of `var`. Says whether every width could be written so.
fn replace_width(vars: &mut [Scalar], var: usize, new: u32) -> bool {
    let mut widths = Vec::from_iter((0..vars.len().min(MAX_OPEN_VARS)).map(OpenWidth::of_var));
    widths[var] = new;
    let replaced = |it: &Scalar| Some(it.with_width(try_width_at(it.bits(0), &widths)?));
    let replaced: Option<Vec<_>> = vars.iter().map(replaced).collect();
    replaced.map(|replaced| vars.copy_from_slice(&replaced)).is_some()
}

/// Writes one open width in terms of the others, by one of the sums that are known to be zero. Says whether it could.
fn solve_equations(equations: Vec<OpenWidth>, vars: &mut [Scalar]) -> bool {
    let open = open_vars(vars);
    equations.iter().filter(|sum| sum.vars().all(|var| open.contains(&var))).any(|sum| {
        // A sum reads better than a difference, so the variable that is alone on its side goes first.
        let mut solvable = Vec::from_iter(sum.factors.iter().rev().filter(|it| it.1.abs() == 1));
        solvable.sort_by_key(|(_, own)| sum.factors.iter().filter(|it| it.1 * own > 0).count());
        solvable.into_iter().any(|&(var, factor)| {
            let solved = OpenWidth::var(var).plus(-factor, sum).pack();
            solved.is_some_and(|solved| replace_width(vars, var, solved))
        })
    })
}

/// Gives the variables that have one width the same open width. Says whether there are any.
fn merge_equal(machine: Machine<'_>, vars: &mut [Scalar]) -> bool {
    let mut has_merged = false;
    for var in open_vars(vars) {
        let mut earlier = open_vars(vars).into_iter().filter(|it| *it < var).map(OpenWidth::of_var);
        let twin = earlier.find(|it| machine.compare(*it, BinaryOp::Equal, OpenWidth::of_var(var)));
        has_merged |= twin.is_some_and(|twin| replace_width(vars, var, twin));
    }
    has_merged
}

/// Puts its value in the place of an open width: that of `needed`, or else the first. Says whether there is one.
fn fix_one(environment: &AtWidths<'_>, vars: &mut [Scalar], needed: Option<usize>) -> bool {
    let open = open_vars(vars);
    let Some(var) = needed.filter(|it| open.contains(it)).or(open.first().copied()) else {
        return false;
    };
    let (mut low, mut high) = (1, MAX_OPEN_WIDTH);
    while low < high {
        let middle = low.midpoint(high);
        match crate::Environment::holds(environment, &Number::Width(var).within(1, middle)) {
            true => high = middle,
            false => low = middle + 1,
        }
    }
    replace_width(vars, var, low)
}

/// The type of each pattern node where the root has `shape`, and the nodes `scalars` are scalars.
pub(crate) fn node_types(
    machine: Machine<'_>,
    rule: &Rule,
    vars: &[Scalar],
    shape: &Shape,
    scalars: &[usize],
) -> Vec<Type> {
    let mut vars = vars.to_vec();
    let mut shapes = vec![shape.clone(); rule.pattern.len()];
    for (node, pattern) in rule.pattern.iter().enumerate() {
        match &pattern.kind {
            PatternKind::Op(op) => {
                let def = machine.registry.op(op.op);
                for (child, param) in op.params.iter().zip(&def.params) {
                    shapes[*child] = match scalars.contains(child) {
                        true => Shape::Scalar,
                        false => typing::shape_of(def, param, &shapes[node]),
                    };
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
    // Its proof has a number of lanes for each value, and looks at no shape.
    if rule.moves_lanes {
        return vec![Shape::Scalar];
    }
    let admitted = &registry.op(rule.root().op).shapes;
    let mut samples = rule.shapes.as_ref().unwrap_or(admitted).samples();
    samples.retain(|shape| admitted.contains(shape));
    samples
}

/// The plan in the first of `shapes` that the rule applies to, or why the first is refused.
fn simplest_plan(
    machine: Machine<'_>,
    (rule, elaborate): (&Rule, Elaborate),
    vars: &[Scalar],
    shapes: &[Shape],
) -> Result<(LanePlan, Plan), (Refusal, Type)> {
    let (mut first, mut lane) = (None, None);
    for shape in shapes {
        let types = node_types(machine, rule, vars, shape, &[]);
        let plan = MatchedTypes::new(machine, rule, &types, Reach::AllTypes).and_then(|matched| {
            let lane = lane.get_or_insert_with(|| elaborate(machine, rule, &matched));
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
            let open = OpenWidth::var(var).to_string();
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
    // A declared type that the rule does not name was proved as an opaque one.
    let is_hidden = |var: usize| {
        !rule.type_vars[var].is_container && rule.type_vars[var].proved.hides(vars[var])
    };
    let stand_in = |var: usize| match is_hidden(var) {
        true => Scalar::Opaque(plumb_ir::symbol(&vars[var].to_string())),
        false => vars[var],
    };
    let proved = Vec::from_iter((0..vars.len()).map(stand_in));
    let (mut lane, plan) = generic_plan(
        machine,
        (rule, LanePlan::new),
        &proved,
        &sample_shapes(machine.registry, rule),
    )
    .map_err(|failure| failure.refusal.at_widths(&widths))?;
    for var in (0..vars.len()).filter(|var| is_hidden(*var)) {
        let is_read = |(input, _): &(Input, _)| matches!(input, Input::Bits(node) if plan.types[*node].elem() == proved[var]);
        if !machine.is_native(vars[var]) || lane.inputs.iter().any(is_read) {
            let message = format!("it only passes values along, and {} needs more", vars[var]);
            return Err(Refusal::inapplicable(rule.span, message));
        }
    }
    lane.fix_parameters(machine, vars, rule.span)?;
    if !open_vars(&plan.vars).is_empty() {
        lane.terms = std::mem::take(&mut lane.terms).at_widths(lane.roots(), &widths);
    }
    for elem in lane.elems() {
        *elem = match elem.declared().map(|declared| &declared.values) {
            Some(Parameters::Open(var)) => vars[*var],
            _ => proved
                .iter()
                .position(|it| it == elem)
                .map_or(elem.at_widths(&widths), |var| vars[var]),
        };
    }
    Ok(lane)
}

impl LanePlan {
    /// Puts the value parameters of `vars`, and the options, in the place of their variables.
    fn fix_parameters(
        &mut self,
        machine: Machine<'_>,
        vars: &[Scalar],
        span: plumb_ir::Span,
    ) -> Result<()> {
        let (mut terms, mut pairs) = (std::mem::take(&mut self.terms), Vec::new());
        for (parameter, var) in Vec::from_iter(terms.parameters()) {
            let word = match parameter {
                Parameter::Option(name) => machine.environment.option(&name),
                Parameter::OfType(of, index) => {
                    vars[of].declared().and_then(|it| match &it.values {
                        Parameters::Known(words) => Some(words[index]),
                        Parameters::Open(_) => None,
                    })
                }
            };
            let word = word.ok_or_else(|| Refusal::inapplicable(span, "an option has no value"))?;
            pairs.push((var, terms.constant(terms.width(var), word)));
        }
        if !pairs.is_empty() {
            self.roots().into_iter().for_each(|root| *root = terms.substitute(*root, &pairs));
        }
        self.terms = terms;
        Ok(())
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
