//! `--validate`: what a pass makes is proved to refine what it was given.

use plumb_ir::{Registry, Symbol};
use plumb_mlir::{Diagnostic, Mlir, Severity};
use plumb_validate::{Rejection, Rewritten, Validator};
use plumb_verify::{Effort, Limits, Prover};

pub struct Checker(Validator);

impl Checker {
    pub fn new(registry: &Registry, limits: Limits) -> Result<Checker, String> {
        let prover = Prover::new(limits).map_err(|error| error.to_string())?;
        Ok(Checker(Validator::new(registry.clone(), prover, Effort::Full)))
    }

    /// The error, unless `pass` is proved to have refined the body that it was given.
    pub fn check(
        &self,
        mlir: Mlir,
        pass: &plumb_engine::Pass,
        bodies: Rewritten,
        targets: &[(Symbol, Symbol)],
    ) -> Option<Diagnostic> {
        let Rejection { origin, message, details } = self
            .0
            .rewrite(
                mlir,
                bodies,
                targets,
                pass.index_bits_in(targets).unwrap_or(pass.index_bits()),
            )
            .err()?;
        let message = format!("in --{}, {message}", pass.name());
        let notes = Vec::from_iter(details.map(|details| details.trim().to_owned()));
        Some(Diagnostic {
            notes,
            ..Diagnostic::on_op(Severity::Error, mlir.source, origin, message)
        })
    }
}
