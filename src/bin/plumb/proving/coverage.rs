//! `plumb check --coverage`: the ops, types and shapes that a pass has no rule for.

mod summary;

use plumb_ir::{
    Extent, Library, Meaning, Modes, OpDef, OpKey, PassDef, PatternKind, Registry, Rule, Scalar,
    TargetDef, Type,
};
use plumb_semantics::{
    Environment, Machine, Plan, Setting, StepKind, proved_plan, uniform_types, verify_op,
};
use rayon::prelude::*;
use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;
use summary::{Case, Support};

/// How many rules may hand an op on before the pass is taken to be going in circles.
const MAX_EXPANSIONS: usize = 8;

/// The gaps of every pass in `library` that lowers ops, rather than simplifies them.
pub fn report(library: Arc<Library>) -> String {
    let registry = Registry::of(library.clone());
    let mut text = String::new();
    for pass in &library.passes {
        let mut rules: HashMap<OpKey, Vec<&Rule>> = HashMap::new();
        for entry in pass.rules.iter().map(|&index| &library.rules[index]) {
            rules.entry(entry.key).or_default().push(&entry.def);
        }
        let sources = sources(&registry, pass, &rules);
        if sources.is_empty() {
            continue;
        }
        let target = registry.target(&pass.target);
        let gaps = |environment: &(dyn Environment + Sync)| {
            let lowering = Lowering { registry: &registry, pass, rules: &rules, environment };
            let cases = sources.par_iter().map(|def| (&def.name[..], lowering.cases(def)));
            summary::of(cases.collect())
        };
        let index_bits = target.index_bits.unwrap_or(64);
        let usual = gaps(&Setting { features: target.features(None, |_| None), index_bits });
        let heading = format!("{}, on the target `{}`", pass.name, target.name);
        let _ = match has_features(target).then(|| gaps(&EveryFeature { index_bits })) {
            Some(best) if best != usual => write!(
                text,
                "{heading} with its default features:\n{usual}\n{heading} with every feature:\n{best}\n"
            ),
            _ => writeln!(text, "{heading}:\n{usual}"),
        };
    }
    match text.pop() {
        Some(_) => text,
        None => "No pass here lowers ops.\n".into(),
    }
}

fn has_features(target: &TargetDef) -> bool {
    target.attribute.is_some() || !target.options.is_empty()
}

struct EveryFeature {
    index_bits: u32,
}

impl Environment for EveryFeature {
    fn has(&self, _: &str) -> bool {
        true
    }

    fn index_bits(&self) -> u32 {
        self.index_bits
    }
}

/// The ops that a pass declares illegal or, if it declares none, all of each dialect that it has a rule for.
fn sources<'a>(
    registry: &'a Registry,
    pass: &PassDef,
    rules: &HashMap<OpKey, Vec<&Rule>>,
) -> Vec<&'a OpDef> {
    let simplifies = pass.cleanup || !pass.fold.is_empty();
    let is_source = |def: &&OpDef| match pass.illegal.is_empty() {
        true => !simplifies && rules.keys().any(|op| registry.op(*op).dialect() == def.dialect()),
        false => pass.is_illegal(&def.name),
    };
    // A lane move has no one shape to be tried in.
    let has_one_shape = |def: &&OpDef| !matches!(def.meaning, Meaning::Move(_) | Meaning::Cast);
    registry
        .ops()
        .filter(|def| def.callee().is_none())
        .filter(is_source)
        .filter(has_one_shape)
        .collect()
}

struct Lowering<'a> {
    registry: &'a Registry,
    pass: &'a PassDef,
    rules: &'a HashMap<OpKey, Vec<&'a Rule>>,
    environment: &'a (dyn Environment + Sync),
}

impl Lowering<'_> {
    fn cases(&self, def: &OpDef) -> Vec<Case> {
        let (mut cases, shapes, modes) = (Vec::new(), def.shapes.samples(), sample_modes(def));
        let is_valid = |types: &[Type]| verify_op(self.registry, def, &[], types).is_ok();
        for vars in sample_vars(def) {
            for shape in &shapes {
                let forms = operand_forms(def, uniform_types(def, &vars, shape));
                for (types, operands) in forms.iter().filter(|(types, _)| is_valid(types)) {
                    cases.extend(modes.iter().map(|(modes, words)| Case {
                        vars: vars.clone(),
                        shape: shape.clone(),
                        form: [&words[..], &operands[..]].concat().join(" and "),
                        support: self.support(def, types, *modes, MAX_EXPANSIONS),
                    }));
                }
            }
        }
        cases
    }

    fn support(&self, def: &OpDef, types: &[Type], modes: Modes, expansions: usize) -> Support {
        let (Some(rules), Some(left)) = (self.rules.get(&def.key()), expansions.checked_sub(1))
        else {
            return Support::None;
        };
        let mut best = Support::None;
        for rule in rules {
            let Some(plan) = self.plan(rule, def, types, modes) else { continue };
            let own = match (plan.terms.as_bool(plan.guard), &rule.approximate) {
                (Some(true), None) => Support::Full,
                (Some(true), Some(_)) => Support::Approximate,
                _ => Support::Guarded,
            };
            best = best.max(own.min(self.support_of_result(&plan, left)));
            if best == Support::Full {
                break;
            }
        }
        best
    }

    /// The plan of `rule` for this op, if it matches whatever the operands are.
    fn plan(&self, rule: &Rule, def: &OpDef, types: &[Type], modes: Modes) -> Option<Plan> {
        let root = rule.root();
        let takes_one_result = root.result.is_some() && def.results.len() > 1;
        if rule.optional || takes_one_result || modes & root.mask != root.value {
            return None;
        }
        let mut node_types = vec![types[def.params.len()]; rule.pattern.len()];
        for ((&node, param), ty) in root.params.iter().zip(&def.params).zip(types) {
            let takes_all = match rule.pattern[node].kind {
                PatternKind::Any => true,
                PatternKind::Narrow(inner) => matches!(rule.pattern[inner].kind, PatternKind::Any),
                PatternKind::Constant(None) => param.is_attr,
                _ => false,
            };
            node_types[node] = takes_all.then_some(*ty)?;
        }
        let mut node_modes = vec![0; rule.pattern.len()];
        node_modes[0] = modes;
        let (registry, environment) = (self.registry, self.environment);
        let machine = Machine { registry, target: registry.target(&rule.target), environment };
        proved_plan(machine, (rule, plumb_ir::Reach::AllWidths), &node_types, &node_modes).ok()
    }

    /// A rule may build ops that the pass must lower in turn.
    fn support_of_result(&self, plan: &Plan, expansions: usize) -> Support {
        let of_steps = plan.steps.iter().filter_map(|step| {
            let StepKind::Op { op, modes, .. } = &step.kind else { return None };
            let def = self.registry.op(*op);
            let values: Option<Vec<_>> =
                modes.iter().map(|term| plan.terms.as_const(*term)).collect();
            self.pass.is_illegal(&def.name).then(|| match values {
                Some(values) => self.support(def, &step.types, def.pack_modes(values), expansions),
                None => Support::Guarded,
            })
        });
        of_steps.min().unwrap_or(Support::Full)
    }
}

/// Each choice of the op's type variables, from the default widths and float types.
fn sample_vars(def: &OpDef) -> Vec<Vec<Scalar>> {
    def.type_vars.iter().fold(vec![Vec::new()], |choices, var| {
        let members = var.set.members(false);
        let extended = choices.iter().flat_map(|known: &Vec<Scalar>| {
            members.iter().map(move |member| [known, &[*member][..]].concat())
        });
        extended.collect()
    })
}

/// Each case of each enum, with no flag and with every flag, and the words for it.
fn sample_modes(def: &OpDef) -> Vec<(Modes, Vec<String>)> {
    let (flags, enums): (Vec<_>, Vec<_>) = def.fields.iter().partition(|field| field.is_flag());
    let mut samples = vec![(0, Vec::new())];
    for field in enums {
        let with_each_case = |(modes, words): &(Modes, Vec<String>)| {
            let with = |value: u32| {
                let case = value.checked_sub(1).map(|at| field.cases[at as usize].clone());
                (field.set(*modes, value), words.iter().cloned().chain(case).collect())
            };
            field.values().map(with).collect::<Vec<_>>()
        };
        samples = samples.iter().flat_map(with_each_case).collect();
    }
    if !flags.is_empty() {
        let all = flags.iter().fold(0, |modes, flag| flag.set(modes, 1));
        let flagged = samples.clone().into_iter().map(|(modes, mut words)| {
            words.push(summary::ALL_FLAGS.to_owned());
            (modes | all, words)
        });
        samples.extend(flagged);
    }
    samples
}

/// The op's types as they are, and with a scalar for each operand that may be one.
fn operand_forms(def: &OpDef, uniform: Vec<Type>) -> Vec<(Vec<Type>, Vec<String>)> {
    let mut forms = vec![(uniform.clone(), Vec::new())];
    for (index, param) in def.params.iter().enumerate() {
        if param.extent == Extent::SameOrScalar && !uniform[index].is_scalar() {
            let mut types = uniform.clone();
            types[index] = Type::scalar(types[index].elem());
            forms.push((types, vec![format!("a scalar {}", param.name)]));
        }
    }
    forms
}
