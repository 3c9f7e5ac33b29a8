//! The prover: rules in, judgements out.

mod arithmetic;
mod founding_bugs;
mod lemmas;
mod licences;
mod same_definition;
mod verdicts;
mod widths;

use plumb_ir::Relation;
use plumb_verify::report::Counterexample;
use plumb_verify::{Judgement, Limits, Prover};

const IMPORTS: &str =
    "import arith import math import llvm import libdevice import spirv import tosa import ub";

/// What the prover says of the only rule in `text`.
fn judge_file(text: &str) -> Judgement {
    let program = plumb_dsl::load_text("test.rules", &format!("{IMPORTS}\n{text}"));
    assert!(!program.has_errors(), "{}", program.render(&program.diagnostics, false));
    assert_eq!(program.rules().count(), 1);
    Prover::new(Limits::default()).unwrap().prove(&program.registry, program.rule(0))
}

fn judge(rule: &str) -> Judgement {
    judge_file(&format!("pass test {{ rule it {{ {rule} }} }}"))
}

#[track_caller]
fn relation(judgement: Judgement) -> Relation {
    match judgement {
        Judgement::Holds(held) => held.claim.relation,
        Judgement::Refuted(refutation) => panic!("refuted:\n{}", refutation.counterexample),
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn counterexample(judgement: Judgement) -> Counterexample {
    match judgement {
        Judgement::Refuted(refutation) => refutation.counterexample,
        other => panic!("{other:?}"),
    }
}

/// The value of the input `name`, in decimal.
#[track_caller]
fn input(counterexample: &Counterexample, name: &str) -> String {
    let row = counterexample.inputs.iter().find(|row| row.name == name);
    row.unwrap_or_else(|| panic!("no {name} in\n{counterexample}")).lanes[0].decimal()
}
