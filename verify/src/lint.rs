//! Faults of rules that are each true: one that another always beats, and some that never settle.

mod loops;
mod rivals;
mod shadows;

use crate::{Answer, Effort, Model, Prover};
use plumb_engine::{Engine, RuleSet};
use plumb_ir::{Claim, Library, Rule};
use plumb_semantics::{Instance, Instances, Plan, StepKind};
use rayon::prelude::*;
use rivals::Rivals;
use std::sync::{Arc, OnceLock};

/// One pass's rules, in the order written.
struct Pass<'a> {
    prover: &'a Prover,
    engine: &'a Engine,
    def: &'a plumb_ir::PassDef,
    rules: Vec<&'a Rule>,
    /// `None` for a rule that is not proved.
    claims: Vec<Option<Claim>>,
    instances: Vec<OnceLock<Vec<Instance>>>,
}

impl Prover {
    /// A warning for each fault that involves a rule of which `is_wanted` holds, with the rule to show it at.
    pub fn lint<'a>(
        &self,
        library: &'a Arc<Library>,
        claim: impl Fn(usize) -> Option<Claim>,
        is_wanted: impl Fn(usize) -> bool + Sync,
    ) -> Vec<(&'a Rule, String)> {
        // What it makes of an example is thrown away, so the engine may run rules that are not proved.
        let claims = library.rules.iter().map(|rule| Some(Claim::unproved(&rule.def))).collect();
        let mut engine = Engine::default();
        engine
            .add(RuleSet { library: library.clone(), claims, native: None })
            .expect("it is the only set");
        let mut warnings = Vec::new();
        // Where rules only add alternatives, none beats another, and a cycle is no fault.
        for def in library.passes.iter().filter(|def| !def.saturates) {
            let rules: Vec<&Rule> =
                def.rules.iter().map(|index| &*library.rules[*index].def).collect();
            let instances = rules.iter().map(|_| OnceLock::new()).collect();
            let claims = def.rules.iter().map(|index| claim(*index)).collect();
            let pass = Pass { prover: self, engine: &engine, def, rules, claims, instances };
            let is_wanted = |at: usize| is_wanted(def.rules[at]);
            let rivals = Rivals::of(&pass.rules, is_wanted);
            let shadowed = (0..pass.rules.len()).into_par_iter().filter_map(|at| {
                let (mut rivals, sample) = rivals.of_rule(&pass, at, is_wanted(at));
                rivals.retain(|rival| is_wanted(at) || is_wanted(*rival));
                let mut samples = Vec::from_iter(sample);
                let rival = rivals.into_iter().find(|it| pass.shadows(*it, at, &mut samples))?;
                Some((at, pass.never_used(at, rival)))
            });
            let mut faults: Vec<_> = shadowed.collect();
            let cycles = pass.cycles((0..pass.rules.len()).filter(|at| is_wanted(*at)).collect());
            faults.extend(cycles.into_iter().map(|cycle| (cycle[0], pass.never_settles(&cycle))));
            faults.sort();
            faults.dedup();
            warnings.extend(
                faults
                    .into_iter()
                    .map(|(at, message)| (&*library.rules[def.rules[at]].def, message)),
            );
        }
        warnings
    }
}

impl Pass<'_> {
    fn never_used(&self, at: usize, rival: usize) -> String {
        let (name, rival) = (&self.rules[at].name, &self.rules[rival].name);
        format!("`{name}` is never used: `{rival}` matches wherever it does, and costs no more")
    }

    fn never_settles(&self, cycle: &[usize]) -> String {
        let names = cycle.iter().chain(&cycle[..1]).map(|at| format!("`{}`", self.rules[*at].name));
        format!("rewriting never settles: {}", names.collect::<Vec<_>>().join(", then "))
    }

    fn instances(&self, at: usize) -> &[Instance] {
        let make = || {
            let instances = Instances::of(self.engine.registry(), self.rules[at]);
            instances
                .map_or(Vec::new(), |all| crate::examples::at_default_widths(self.rules[at], &all))
        };
        self.instances[at].get_or_init(make)
    }

    /// An instance of the rule at `at`, and values on which it fires. The widest types leave the most room for
    /// constants that meet other rules' guards.
    fn model(&self, at: usize) -> Option<(usize, Model)> {
        self.instances(at).iter().enumerate().rev().take(8).find_map(|(number, instance)| {
            let plan = &instance.plan;
            match self.prover.decide(&plan.terms, plan.guard, Effort::Quick, &"example") {
                Answer::Possible(model) => Some((number, model)),
                _ => None,
            }
        })
    }

    fn cost(&self, plan: &Plan) -> u32 {
        let cost = |step: &plumb_semantics::Step| match step.kind {
            StepKind::Op { op, .. } => self.engine.registry().op(op).cost,
            _ => 0,
        };
        plan.steps.iter().map(cost).fold(0, u32::saturating_add)
    }
}
