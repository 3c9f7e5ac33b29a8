//! What became of one rule.

use plumb_dsl::{Diagnostic, Proof};
use plumb_ir::{Reach, Rule, RuleVar};
use plumb_verify::files;
use plumb_verify::report::{Entry, ProofSummary, Verdict};
use std::path::Path;

pub(super) struct Outcome {
    pub entry: Entry,
    pub proof: Option<Proof>,
    pub diagnostic: Option<Diagnostic>,
    /// Why it is proved for the default widths alone, if this run found that out.
    pub obstacle: Option<String>,
    pub mlir: Option<[String; 2]>,
}

pub(super) fn summary(rule: &Rule, proof: &Proof) -> ProofSummary {
    let types = |var: &RuleVar| {
        let set = match proof.claim.reach {
            Reach::DefaultWidths => &var.default,
            Reach::AllWidths => &var.proved,
            Reach::AllTypes => &var.admitted,
        };
        if var.name.starts_with('_') { set.to_string() } else { format!("{}: {set}", var.name) }
    };
    let mut types: Vec<_> =
        rule.type_vars.iter().filter(|var| !var.is_container).map(types).collect();
    types.dedup();
    if proof.claim.reach == Reach::AllTypes && rule.type_vars.iter().any(|var| var.is_container) {
        types.push("in a container only up to 128 bits".into());
    }
    ProofSummary {
        relation: proof.claim.relation.name(),
        widths: proof.claim.reach.name(),
        types: if types.is_empty() { "the types that it names".into() } else { types.join(", ") },
        methods: proof.methods.clone(),
        assumptions: proof.assumptions.iter().cloned().collect(),
    }
}

impl Outcome {
    pub fn new(entry: Entry, proof: Option<Proof>) -> Outcome {
        Outcome { entry, proof, diagnostic: None, obstacle: None, mlir: None }
    }

    pub fn write_mlir(&mut self, folder: &Path) -> Result<(), String> {
        let Some([before, after]) = &self.mlir else { return Ok(()) };
        let name = &self.entry.name;
        let folder = folder.join(format!("{}-{}", files::safe_name(name), files::short_hash(name)));
        plumb_files::replace(&folder.join("before.mlir"), before)?;
        plumb_files::replace(&folder.join("after.mlir"), after)?;
        self.entry.notes.push(format!("before.mlir and after.mlir are in {}", folder.display()));
        Ok(())
    }

    /// Makes a proof that differs from the `recorded` one a failure.
    pub fn hold_to(&mut self, recorded: Option<&Proof>) {
        let fault = match (&self.proof, recorded) {
            (Some(_), None) => "has no current proof of it; run without `--locked`",
            (Some(found), Some(recorded))
                if (found.claim, &found.assumptions) != (recorded.claim, &recorded.assumptions) =>
            {
                "records another result; delete its line, and run without `--locked`"
            }
            _ => return,
        };
        self.entry.verdict = Verdict::Invalid(format!("it holds, but rules.lock {fault}"));
    }
}
