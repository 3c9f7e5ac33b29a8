//! The list of `--trusted`: what is taken on trust, and the rules that rest on it.

use plumb_dsl::{Program, Proof};
use plumb_ir::{Relation, Rule};
use plumb_verify::THEOREMS;
use serde_json::json;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// The width at which lists of names are wrapped.
const LINE: usize = 100;

/// For each name, what is claimed of it and the rules that use it.
type Claims = BTreeMap<String, (String, Vec<String>)>;

#[derive(Default)]
pub(super) struct Trusted {
    assumptions: Claims,
    theorems: Claims,
    externs: Claims,
    licensed: Claims,
    approximate: Claims,
}

/// The error and range that an approximate rule states, as in "within 2 ulp when flt(x, 1.0)".
pub(super) fn tested_claim(rule: &Rule) -> Option<String> {
    let stated = rule.approximate.as_ref()?;
    let range =
        stated.written_range.as_ref().map_or("on any input".into(), |it| format!("when {it}"));
    Some(format!("within {} {} {range}", stated.error, stated.unit.name()))
}

impl Trusted {
    pub fn add(&mut self, program: &Program, rule: &Rule, proof: Option<&Proof>) {
        let uses = program.uses(rule);
        let rests_on = |claims: &mut Claims, name: &str, claim: String| {
            claims.entry(name.to_owned()).or_insert((claim, Vec::new())).1.push(rule.name.clone());
        };
        for name in proof.map_or(&uses.assumptions, |proof| &proof.assumptions) {
            if let Some(theorem) = THEOREMS.iter().find(|theorem| theorem.name == name) {
                rests_on(&mut self.theorems, name, theorem.statement.into());
                continue;
            }
            let declared = program.assumptions.iter().find(|assumption| assumption.name == *name);
            rests_on(
                &mut self.assumptions,
                name,
                declared.map_or(String::new(), |x| x.reason.clone()),
            );
        }
        for def in uses.ops.iter().map(|op| program.registry.op(*op)) {
            if let Some(callee) = def.callee() {
                let claim = format!("It does what {} says.", program.sources.place(def.span));
                rests_on(&mut self.externs, callee, claim);
            }
        }
        if proof.is_some_and(|proof| proof.claim.relation == Relation::Licensed) {
            let claim = "Proved over the reals: it changes results, as its fast-math flags allow.";
            self.licensed.insert(rule.name.clone(), (claim.into(), Vec::new()));
        }
        if let Some(tested) = tested_claim(rule) {
            let claim = format!("Tested, not proved: {tested}.");
            self.approximate.insert(rule.name.clone(), (claim, Vec::new()));
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        let list = |claims: &Claims| -> Vec<_> {
            let entry = |(name, (claim, rules)): (&String, &(String, Vec<String>))| json!({ "name": name, "claim": claim, "rules": rules });
            claims.iter().map(entry).collect()
        };
        json!({
            "assumptions": list(&self.assumptions),
            "externs": list(&self.externs),
            "licensed": list(&self.licensed),
            "approximate": list(&self.approximate),
            "theorems": list(&self.theorems),
        })
    }
}

impl Display for Trusted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sections = [
            ("assumption", &self.assumptions),
            ("theorem", &self.theorems),
            ("extern", &self.externs),
            ("licensed", &self.licensed),
            ("approximate", &self.approximate),
        ];
        for (kind, claims) in sections {
            for (name, (claim, rules)) in claims {
                writeln!(f, "{kind} {name}\n  {claim}")?;
                let mut line = String::from("  used by");
                for rule in rules {
                    if line.len() + rule.len() >= LINE {
                        writeln!(f, "{}", std::mem::replace(&mut line, "   ".into()))?;
                    }
                    line = format!("{line} {rule}");
                }
                if !rules.is_empty() {
                    writeln!(f, "{line}")?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
