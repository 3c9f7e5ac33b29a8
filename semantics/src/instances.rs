//! Every instance of a rule: each choice of types, and each answer to what it asks of widths and features.

use crate::choices::{MAX_TYPE_CHOICES, choices, total_width};
use crate::clauses::ask_what_meaning_asks;
use crate::explorer::{Answers, Explorer};
use crate::generic::{NoPlan, generic_plan, sample_shapes, stays_open};
use crate::matched::op_types;
use crate::{Machine, Plan, Refusal, RefusalKind, Result, StepKind, Widths};
use plumb_ir::{PatternKind, Reach, Registry, Rule, RuleVar, Scalar, Shape, TypeSet};

/// A rule that needs more instances than this to cover all widths is proved for the default ones.
const MAX_AT_ALL_WIDTHS: usize = 2000;

/// A rule at one choice of element types and features, in the simplest shape that it admits. Its integer
/// types may have open widths, and it then stands for each member of [`Answers::widths`].
#[derive(Clone, Debug)]
pub struct Instance {
    pub answers: Answers,
    pub plan: Plan,
}

/// All that the engine may fire of a rule that is proved as far as `reach`, narrowest first.
#[derive(Clone, Debug)]
pub struct Instances {
    pub list: Vec<Instance>,
    pub reach: Reach,
    /// Why the reach is only the default widths, if it is.
    pub obstacle: Option<String>,
}

impl Instance {
    pub fn machine<'a>(&'a self, registry: &'a Registry, rule: &Rule) -> Machine<'a> {
        Machine { registry, target: registry.target(&rule.target), environment: &self.answers }
    }

    /// The instance at one member of [`Answers::widths`].
    pub fn at_widths(&self, widths: &[u32]) -> Instance {
        let mut plan = self.plan.clone();
        if self.answers.widths.is_open() {
            plan.fix_widths(widths);
        }
        Instance { answers: self.answers.closed(), plan }
    }
}

impl Instances {
    /// The instances of `rule` at all widths, or at the default ones if it cannot have those.
    /// An error if one is ill typed, or there is none.
    pub fn of(registry: &Registry, rule: &Rule) -> Result<Instances> {
        let limit = if rule.has_default_widths() { MAX_AT_ALL_WIDTHS } else { MAX_TYPE_CHOICES };
        match explore_all(registry, rule, |var| &var.proved, limit) {
            Ok(list) => Ok(Instances { list, reach: Reach::AllWidths, obstacle: None }),
            Err(refusal) if rule.has_default_widths() => {
                Instances::at_default_widths(registry, rule, refusal.message)
            }
            Err(refusal) => Err(refusal),
        }
    }

    pub fn at_default_widths(
        registry: &Registry,
        rule: &Rule,
        obstacle: String,
    ) -> Result<Instances> {
        let list = explore_all(registry, rule, |var| &var.default, MAX_TYPE_CHOICES)?;
        Ok(Instances { list, reach: Reach::DefaultWidths, obstacle: Some(obstacle) })
    }

    /// Checks that the right side is well typed and legal in every kind of shape, at a spread of the instances.
    /// The engine checks each other combination when it meets it.
    pub fn check_shapes(&self, registry: &Registry, rule: &Rule) -> Result<()> {
        let mut assignments: Vec<Vec<Scalar>> = Vec::new();
        for instance in &self.list {
            let widths = instance.answers.widths.wide_member();
            assignments.push(instance.plan.vars.iter().map(|it| it.at_widths(&widths)).collect());
        }
        assignments.dedup();
        for vars in assignments.iter().rev().step_by(assignments.len().div_ceil(6).max(1)) {
            for shape in sample_shapes(registry, rule) {
                let choice = (vars.clone(), Widths::default());
                explore(registry, rule, choice, &[shape], usize::MAX, |_, _, _| ())?;
            }
        }
        Ok(())
    }
}

fn too_many(rule: &Rule, limit: usize) -> Refusal {
    let message =
        format!("this rule has more than {limit} choices of types: narrow them with `for`");
    Refusal::error(rule.span, message)
}

fn explore_all(
    registry: &Registry,
    rule: &Rule,
    set: impl Fn(&RuleVar) -> &TypeSet,
    limit: usize,
) -> Result<Vec<Instance>> {
    // A container's entry means nothing.
    let members = |var: &RuleVar| match var.is_container {
        true => vec![Scalar::BOOL],
        false => set(var).members(true),
    };
    let lists: Vec<_> = rule.type_vars.iter().map(members).collect();
    let target = registry.target(&rule.target);
    let choices = choices(&lists, |var, scalar| stays_open(rule, target, var, scalar));
    let (shapes, mut found, mut skipped) = (sample_shapes(registry, rule), Vec::new(), None);
    for choice in choices.ok_or_else(|| too_many(rule, MAX_TYPE_CHOICES))? {
        let is_open = choice.1.is_open();
        let limit = if is_open { limit } else { usize::MAX };
        let add = |machine: Machine<'_>, explorer: &Explorer<'_>, plan| {
            ask_what_meanings_ask(machine, rule, &plan);
            found.push(Instance { answers: explorer.answers(), plan });
        };
        skipped = explore(registry, rule, choice, &shapes, limit, add)?.or(skipped);
    }
    if found.is_empty() {
        let (span, reason) = skipped
            .map_or((rule.span, "no type is in all of its sets".into()), |refusal| {
                (refusal.span, refusal.message)
            });
        return Err(Refusal::error(span, format!("this rule can never match: {reason}")));
    }
    found.sort_by_cached_key(|it| total_width(&it.plan.vars, &it.answers.widths.narrowest()));
    Ok(found)
}

/// Visits the plans at one choice of types in one of `shapes`, in at most `limit` tries.
/// Returns why the last of the other tries does not apply.
fn explore(
    registry: &Registry,
    rule: &Rule,
    (vars, widths): (Vec<Scalar>, Widths),
    shapes: &[Shape],
    limit: usize,
    mut visit: impl FnMut(Machine<'_>, &Explorer<'_>, Plan),
) -> Result<Option<Refusal>> {
    let target = registry.target(&rule.target);
    let (mut explorer, mut skipped) = (Explorer::new(target, widths), None);
    for _ in 0..limit {
        let machine = Machine { registry, target, environment: &explorer };
        match generic_plan(machine, rule, &vars, shapes) {
            Ok((_, plan)) => visit(machine, &explorer, plan),
            Err(failure) if failure.refusal.kind == RefusalKind::Error => {
                return Err(locate(*failure, rule, &explorer.answers()));
            }
            Err(failure) => {
                skipped = Some(failure.refusal.at_widths(&explorer.answers().widths.narrowest()));
            }
        }
        if !explorer.advance() {
            return Ok(skipped);
        }
    }
    Err(too_many(rule, limit))
}

/// Says at which types and features a fault was found.
fn locate(NoPlan { mut refusal, vars, root }: NoPlan, rule: &Rule, at: &Answers) -> Refusal {
    let named = rule.type_vars.iter().zip(vars);
    let named = named.filter(|(var, _)| !var.is_container && !var.name.starts_with('_'));
    let named: String = named.map(|(var, scalar)| format!(", {} is {scalar}", var.name)).collect();
    refusal.message += &format!(" (where the result is {root}{named}{at})");
    refusal
}

/// The meanings of a rule's ops may depend on more than its plan does.
fn ask_what_meanings_ask(machine: Machine<'_>, rule: &Rule, plan: &Plan) {
    if plan.mentions_index() {
        machine.environment.index_bits();
    }
    for (node, pattern) in rule.pattern.iter().enumerate() {
        if let PatternKind::Op(op) = &pattern.kind {
            let types = op_types(op, node, &plan.types, &plan.vars);
            ask_what_meaning_asks(machine, machine.registry.op(op.op), &types);
        }
    }
    for step in &plan.steps {
        if let StepKind::Op { op, .. } = step.kind {
            ask_what_meaning_asks(machine, machine.registry.op(op), &step.types);
        }
    }
}
