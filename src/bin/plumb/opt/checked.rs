//! `--validate`: what a pass makes is proved to refine what it was given.

use super::progress::Progress;
use plumb_ir::{Op, Registry, Symbol};
use plumb_mlir::{Diagnostic, Mlir, Severity};
use plumb_validate::{Rejection, Rewritten, Validator};
use plumb_verify::{Effort, Limits, Prover};
use std::sync::Arc;

pub struct Checker {
    validator: Validator,
    progress: Arc<Progress>,
}

impl Checker {
    pub fn new(registry: &Registry, limits: Limits) -> Result<Checker, String> {
        let prover = Prover::new(limits).map_err(|error| error.to_string())?;
        let progress = Arc::new(Progress::new());
        let moved = progress.clone();
        let validator = Validator::new(registry.clone(), prover, Effort::Full)
            .with_progress(move |origin| moved.reach(origin.start));
        Ok(Checker { validator, progress })
    }

    /// Says that this thread has no more to check.
    pub fn finish_thread(&self) {
        self.progress.finish_thread();
    }

    /// The error, unless `pass` is proved to have refined the body that it was given.
    pub fn check(
        &self,
        mlir: Mlir,
        pass: &plumb_engine::Pass,
        bodies: Rewritten,
        targets: &[(Symbol, Symbol)],
    ) -> Option<Diagnostic> {
        let first = bodies.before.region.blocks.first().and_then(|block| block.ops.first());
        let start = first.map_or(0, |op| match op {
            Op::Known(op) => op.origin.start,
            Op::Foreign(op) => op.origin.start,
        });
        self.progress.start(pass.name(), start, mlir.source.len());
        let Rejection { origin, message, details } = self
            .validator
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
