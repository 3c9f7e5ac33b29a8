//! No proof, no code.

use crate::{Diagnostic, Lock, Program};
use plumb_ir::{Claim, Span};

/// How many unproved rules are shown, and how many are checked for errors.
const MAX_LISTED: usize = 5;
const MAX_CHECKED: usize = 4 * MAX_LISTED;

/// Why no code may be generated from a program.
#[derive(Debug)]
pub struct Unproved {
    pub summary: String,
    /// Whether proving could help, since the files have no error.
    pub needs_proofs: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl Program {
    /// What each rule was proved to be, if each has a current proof, and so has each obligation of the files' ops.
    pub fn claims(&self, lock: &Lock) -> Result<Vec<Claim>, Unproved> {
        let (mut claims, mut rules) = (Vec::new(), Vec::new());
        for (index, rule) in self.rules().enumerate() {
            match self.proof(index, lock) {
                Some(proof) => claims.push(proof.claim),
                None => rules.push(rule),
            }
        }
        // A proof implies that the rule was checked, so only the others are checked here.
        let errors = self.diagnostics.iter().filter(|it| it.is_error()).cloned();
        let faults = rules.iter().take(MAX_CHECKED).filter_map(|rule| self.check_rule(rule).err());
        let diagnostics = Vec::from_iter(errors.chain(faults));
        if !diagnostics.is_empty() {
            return Err(Unproved {
                summary: "the rules have errors".into(),
                needs_proofs: false,
                diagnostics,
            });
        }
        let obligations = self.obligations();
        let obligations = obligations.iter().filter(|obligation| obligation.proof(lock).is_none());
        let (noun, unproved): (_, Vec<_>) = match rules.is_empty() {
            true => ("obligation", obligations.map(|it| (&it.name, it.def.span)).collect()),
            false => ("rule", rules.iter().map(|rule| (&rule.name, rule.span)).collect()),
        };
        let describe = |&(name, span): &(&String, Span)| {
            let state = match lock.0.keys().any(|(recorded, _)| recorded == name) {
                true => {
                    "has changed since it was proved, or something that it uses has, or the prover"
                }
                false => "has not been proved",
            };
            Diagnostic::error(span, format!("`{name}` {state}"))
        };
        let summary = match unproved.len() {
            0 => return Ok(claims),
            1 => format!("1 {noun} has no current proof in rules.lock"),
            count => format!("{count} {noun}s have no current proof in rules.lock"),
        };
        Err(Unproved {
            summary,
            needs_proofs: true,
            diagnostics: unproved.iter().take(MAX_LISTED).map(describe).collect(),
        })
    }
}
