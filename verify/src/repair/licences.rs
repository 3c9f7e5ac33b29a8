//! The fast-math flags under which a rule is licensed.

use super::Repair;
use super::conditions::{Condition, Restriction, Test};
use crate::Prover;
use plumb_dsl::Program;
use plumb_ir::{PatternKind, Rule};
use plumb_semantics::granting_value;

/// The sets of licences to try, the weakest first.
const CHOICES: [&[&str]; 5] =
    [&["contract"], &["arcp"], &["reassoc"], &["reassoc", "contract"], &["reassoc", "arcp"]];

impl Prover {
    /// The flags to match on each op of the rule at `index`, if some make it licensed.
    pub fn licensing_repair(&self, program: &Program, index: usize) -> Option<Repair> {
        let rule = program.rule(index);
        CHOICES.into_iter().find_map(|licences| {
            let conditions = granting(program, rule, licences);
            let all = Restriction { conditions: (0..conditions.len()).collect(), types: None };
            let repair = all.to_repair(program, rule, &conditions)?;
            let edited = program.with_edits(&repair.edits);
            let repaired = super::named(&edited, &rule.name)?;
            let instances = edited.check_rule(repaired).ok()?;
            self.is_licensed(&edited.registry, repaired, &instances).then_some(repair)
        })
    }
}

/// That each matched op grants `licences`, where its pattern leaves that open.
fn granting(program: &Program, rule: &Rule, licences: &[&str]) -> Vec<Condition> {
    let mut tests = Vec::new();
    for (node, pattern) in rule.pattern.iter().enumerate() {
        let PatternKind::Op(op) = &pattern.kind else { continue };
        let fields = program.registry.op(op.op).fields.iter().enumerate();
        for (field, def) in fields.filter(|(_, def)| op.mask & def.mask() == 0) {
            let value = licences.iter().find_map(|licence| granting_value(def, licence));
            tests.extend(value.map(|value| Test::Mode { node, field, value: value.into() }));
        }
    }
    tests.into_iter().map(|test| Condition { test, reads_known_bits: false }).collect()
}
