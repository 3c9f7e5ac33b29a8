//! Instances with no open width, for what works on real values and proves nothing.

use plumb_ir::Rule;
use plumb_semantics::{Instance, Instances, domain_of, total_width, widths_in};

/// The most members that are taken of one instance.
const MAX_MEMBERS: usize = 400;

/// The members of `instances` at the default widths, narrowest first.
pub(crate) fn at_default_widths(rule: &Rule, instances: &Instances) -> Vec<Instance> {
    let mut examples = Vec::new();
    for instance in &instances.list {
        let widths = &instance.answers.widths;
        let common = widths.vars().try_fold(widths.clone(), |widths, var| {
            let (set, scalar) = (&rule.type_vars[var].default, instance.plan.vars[var]);
            let domain = widths_in(widths.domain(var))
                .filter(|width| set.contains(scalar.with_width(*width)));
            widths.within(var, domain_of(domain))
        });
        let members = common.as_ref().unwrap_or(widths).members().take(MAX_MEMBERS);
        examples.extend(members.map(|member| instance.at_widths(&member)));
    }
    examples.sort_by_key(|instance| total_width(&instance.plan.vars, &[]));
    examples
}

/// A few members of each of `instances`, from the narrowest to the widest.
pub fn spread_of(instances: &Instances) -> Vec<Instance> {
    let members = |instance: &Instance| {
        let widths = &instance.answers.widths;
        let at_part = |percent: usize| {
            widths.pick(|domain| {
                let position = (domain.count_ones() as usize - 1) * percent / 100;
                widths_in(domain).nth(position).expect("no domain is empty")
            })
        };
        let mut members: Vec<_> = widths
            .members()
            .take(3)
            .chain([4, 6, 12, 25, 50, 60, 100].into_iter().filter_map(at_part))
            .collect();
        members.sort();
        members.dedup();
        members.iter().map(|member| instance.at_widths(member)).collect::<Vec<_>>()
    };
    instances.list.iter().flat_map(members).collect()
}
