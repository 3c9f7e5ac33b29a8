mod blocks;
mod cases;
mod dominance;
mod execution;
mod exhaustive;
mod meanings;
mod named_loops;
mod names;
mod queries;
mod structures;

use plumb_ir::Registry;
use plumb_validate::Validator;
use plumb_verify::{Effort, Limits, Prover};
use std::sync::LazyLock;

fn registry() -> &'static Registry {
    plumb_testkit::dialects()
}

fn validator() -> &'static Validator {
    static VALIDATOR: LazyLock<Validator> = LazyLock::new(|| {
        Validator::new(registry().clone(), Prover::new(Limits::default()).unwrap(), Effort::Full)
    });
    &VALIDATOR
}
