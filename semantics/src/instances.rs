//! Every instance of a rule: each choice of types, and each answer to what it asks of widths and features.

use crate::choices::{MAX_TYPE_CHOICES, choices, total_width};
use crate::clauses::ask_what_meaning_asks;
use crate::explorer::{Answers, Explorer};
use crate::generic::{NoPlan, generic_plan, sample_shapes, stays_open};
use crate::matched::op_types;
use crate::{LanePlan, Machine, Plan, Refusal, RefusalKind, Result, Widths};
use plumb_ir::{PatternKind, Reach, Registry, Rule, RuleVar, Scalar, Shape, TypeSet};

/// A rule that needs more instances than this to cover all widths is proved for the default ones.
const MAX_AT_ALL_WIDTHS: usize = 2000;

/// After a fault, this many more tries may go to finding instances that refute the rule.
const MAX_TRIES_AFTER_FAULT: usize = 2000;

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
    /// Those at all widths that were found in spite of the obstacle. They never fire, but may refute the rule.
    pub beyond: Vec<Instance>,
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
        let (list, fault) = explore_all(registry, rule, |var| &var.proved, limit);
        match fault {
            None => {
                Ok(Instances { list, reach: Reach::AllWidths, obstacle: None, beyond: Vec::new() })
            }
            Some(fault) if rule.has_default_widths() => {
                let fewer = Instances::at_default_widths(registry, rule, fault.message)?;
                Ok(Instances { beyond: list, ..fewer })
            }
            Some(fault) => Err(fault),
        }
    }

    pub fn at_default_widths(
        registry: &Registry,
        rule: &Rule,
        obstacle: String,
    ) -> Result<Instances> {
        let (list, fault) = explore_all(registry, rule, |var| &var.default, MAX_TYPE_CHOICES);
        let (reach, obstacle) = (Reach::DefaultWidths, Some(obstacle));
        fault.map_or(Ok(Instances { list, reach, obstacle, beyond: Vec::new() }), Err)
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
                let mut found = Found::default();
                found.explore(registry, rule, choice, &[shape], usize::MAX, |_, _, _| None);
                found.fault.map_or(Ok(()), Err)?;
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

/// The instances at each variable's `set`, and the first fault, if they are not all.
fn explore_all(
    registry: &Registry,
    rule: &Rule,
    set: impl Fn(&RuleVar) -> &TypeSet,
    limit: usize,
) -> (Vec<Instance>, Option<Refusal>) {
    // A container's entry means nothing.
    let members = |var: &RuleVar| match var.is_container {
        true => vec![Scalar::BOOL],
        false => set(var).members(true),
    };
    let lists: Vec<_> = rule.type_vars.iter().map(members).collect();
    let target = registry.target(&rule.target);
    let Some(choices) = choices(&lists, |var, scalar| stays_open(rule, target, var, scalar)) else {
        return (Vec::new(), Some(too_many(rule, MAX_TYPE_CHOICES)));
    };
    let (shapes, mut found) = (sample_shapes(registry, rule), Found::default());
    for choice in choices {
        let limit = if choice.1.is_open() { limit } else { usize::MAX };
        found.explore(registry, rule, choice, &shapes, limit, |machine, explorer, plan| {
            ask_what_meanings_ask(machine, rule, &plan);
            Some(Instance { answers: explorer.answers(), plan })
        });
        if found.is_over() {
            break;
        }
    }
    let Found { mut list, mut fault, skipped, .. } = found;
    if list.is_empty() && fault.is_none() {
        let (span, reason) = skipped
            .map_or((rule.span, "no type is in all of its sets".into()), |refusal| {
                (refusal.span, refusal.message)
            });
        fault = Some(Refusal::error(span, format!("this rule can never match: {reason}")));
    }
    list.sort_by_cached_key(|it| total_width(&it.plan.vars, &it.answers.widths.narrowest()));
    (list, fault)
}

#[derive(Default)]
struct Found {
    list: Vec<Instance>,
    fault: Option<Refusal>,
    tries_since_fault: usize,
    /// Why the last try that gave neither does not apply.
    skipped: Option<Refusal>,
}

impl Found {
    fn is_over(&self) -> bool {
        self.tries_since_fault >= MAX_TRIES_AFTER_FAULT
    }

    /// Adds the instances at one choice of types in one of `shapes`, in at most `limit` tries.
    fn explore(
        &mut self,
        registry: &Registry,
        rule: &Rule,
        (vars, widths): (Vec<Scalar>, Widths),
        shapes: &[Shape],
        limit: usize,
        keep: impl Fn(Machine<'_>, &Explorer<'_>, Plan) -> Option<Instance>,
    ) {
        let target = registry.target(&rule.target);
        let mut explorer = Explorer::new(target, widths);
        for _ in 0..limit {
            let machine = Machine { registry, target, environment: &explorer };
            match generic_plan(machine, (rule, LanePlan::new), &vars, shapes) {
                Ok((_, plan)) => self.list.extend(keep(machine, &explorer, plan)),
                Err(failure) if failure.refusal.kind == RefusalKind::Error => {
                    self.fault.get_or_insert_with(|| locate(*failure, rule, &explorer.answers()));
                }
                Err(failure) => {
                    let widths = explorer.answers().widths.narrowest();
                    self.skipped = Some(failure.refusal.at_widths(&widths));
                }
            }
            self.tries_since_fault += usize::from(self.fault.is_some());
            if !explorer.advance() || self.is_over() {
                return;
            }
        }
        self.fault.get_or_insert_with(|| too_many(rule, limit));
    }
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
        if let Some(op) = step.kind.op() {
            ask_what_meaning_asks(machine, machine.registry.op(op), &step.types);
        }
        step.types.iter().for_each(|ty| _ = crate::check_clauses(machine, ty.elem()));
    }
}
