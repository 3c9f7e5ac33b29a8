//! `--validate`: what a pass makes is proved to refine what it was given.

use plumb_commands::{ProgressBar, terminal};
use plumb_ir::{Op, Registry, Symbol};
use plumb_mlir::{Diagnostic, Mlir, Severity};
use plumb_validate::{Rejection, Rewritten, Validator};
use plumb_verify::{Effort, Limits, Prover};

pub struct Checker {
    validator: Validator,
    /// How far into the source the proofs have come.
    bar: ProgressBar,
}

impl Checker {
    pub fn new(registry: &Registry, limits: Limits) -> Result<Checker, String> {
        let prover = Prover::new(limits).map_err(|error| error.to_string())?;
        let bar = terminal::progress_bar("validating", "{percent}%");
        let moved = bar.clone();
        let validator = Validator::new(registry.clone(), prover, Effort::Full)
            .with_progress(move |origin| moved.set_position(origin.start.into()));
        Ok(Checker { validator, bar })
    }

    /// Takes the bar off the terminal, until the next check.
    pub fn hide_progress(&self) {
        self.bar.finish_and_clear();
    }

    fn show_progress(&self, mlir: Mlir, pass: &str, bodies: Rewritten) {
        if self.bar.is_finished() {
            self.bar.reset();
        }
        let first = bodies.before.region.blocks.first().and_then(|block| block.ops.first());
        let start = first.map_or(0, |op| match op {
            Op::Known(op) => op.origin.start,
            Op::Foreign(op) => op.origin.start,
        });
        self.bar.set_length(mlir.source.len() as u64);
        self.bar.set_position(start.into());
        self.bar.set_message(format!("--{pass}"));
    }

    /// The error, unless `pass` is proved to have refined the body that it was given.
    pub fn check(
        &self,
        mlir: Mlir,
        pass: &plumb_engine::Pass,
        bodies: Rewritten,
        targets: &[(Symbol, Symbol)],
    ) -> Option<Diagnostic> {
        self.show_progress(mlir, pass.name(), bodies);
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
