//! Identical terms are closed without a query, and any other proof is the prover's.

use crate::cases::mismatch;
use plumb_validate::Validator;
use plumb_verify::{Effort, Limits, Prover};

/// How many queries prove that `%r` of `after` refines that of `before`.
fn queries(before: &str, after: &str) -> usize {
    let folder = tempfile::tempdir().unwrap();
    let limits = Limits { emit_smt: Some(folder.path().into()), ..Limits::default() };
    let prover = Prover::new(limits).unwrap();
    let validator = Validator::new(crate::registry().clone(), prover, Effort::Full);
    let [before, after] = [before, after]
        .map(|body| format!("func.func @f(%x: i8, %y: i8) -> i8 {{\n{body}\nreturn %r : i8\n}}"));
    assert_eq!(mismatch(&validator, &before, &after, "proved"), None);
    folder.path().read_dir().unwrap().count()
}

#[test]
fn identical_terms_need_no_query() {
    let quotient = "%r = arith.divsi %x, %y : i8";
    assert_eq!(queries(quotient, quotient), 0);
    assert_eq!(queries("%r = arith.muli %x, %y : i8", "%r = llvm.mul %x, %y : i8"), 0);
}

#[test]
fn a_dropped_flag_is_the_provers_to_judge() {
    let flagged = "%r = arith.addi %x, %y overflow<nsw> : i8";
    assert!(queries(flagged, "%r = arith.addi %x, %y : i8") > 0);
}

#[test]
fn values_that_agree_on_every_sample_are_the_provers_to_judge() {
    let shift = "%c = arith.constant 1 : i8\n%r = arith.shli %x, %c : i8";
    assert!(queries("%r = arith.addi %x, %x : i8", shift) > 0);
}
