//! The fast-math flags that license a later change, and approximate rules.

use crate::{counterexample, judge, judge_file, relation};
use plumb_ir::Relation;
use plumb_verify::Judgement;
use plumb_verify::report::Difference;

#[test]
fn a_right_side_grants_nothing_new() {
    for (rule, licence) in [
        ("arith.divf[..f](a: f32, b) => arith.divf[..f, arcp](a, b)", "arcp"),
        (
            "arith.mulf[..f, !roundingmode](a: f32, b) => llvm.fmul[..f, contract = f.reassoc](a, b)",
            "contract",
        ),
        ("math.exp[..f](a: f32) => math.exp[..f, afn](a)", "afn"),
        ("math.exp(a: f32) => math.exp[afn](a)  approximate within 1 ulp", "afn"),
        // The product was not free to be regrouped, whatever the negation says.
        (
            "arith.negf[..f, nnan, !nsz](arith.mulf[..g, !roundingmode, !nsz](a: f32, b)) => arith.mulf[..g, reassoc = f.reassoc](arith.negf(a), b)",
            "reassoc",
        ),
    ] {
        let found = counterexample(judge(rule));
        assert_eq!(found.difference, Difference::Flags, "{found}");
        assert!(found.summary.contains(licence), "{found}");
    }
    relation(judge(
        "arith.mulf[..f](arith.negf[!nsz](a: f32), arith.negf[!nsz](b)) => arith.mulf[..f](a, b)",
    ));
}

#[test]
fn an_op_without_a_flag_that_forbids_grants() {
    let lower = |modes: &str| {
        judge_file(&format!(
            "dialect my {{ flag strict {{ forbids contract }}  op add(a: f32, b: f32) [strict] -> f32 {{ value fadd(a, b) }} }}
             pass p {{ rule r {{ arith.addf[..f, !roundingmode](a: f32, b) => my.add{modes}(a, b)  on scalar }} }}"
        ))
    };
    assert_eq!(counterexample(lower("")).difference, Difference::Flags);
    relation(lower("[strict = !f.contract]"));
}

#[test]
fn what_the_flags_license_is_not_refuted() {
    for rule in [
        "arith.addf[contract](arith.mulf[contract](a: f32, b), c) => math.fma[contract](a, b, c)",
        "arith.addf[reassoc, !roundingmode](arith.addf[reassoc, !roundingmode](a: f32, b), c) => arith.addf(a, arith.addf(b, c))",
        "arith.divf[arcp, !roundingmode](a: f32, b) => arith.mulf(a, arith.divf(1.0, b))",
        "math.sin[afn](a: f32) => a",
        "arith.addf[reassoc, nsz](arith.subf(a: f32, b), b) => a",
        "arith.addf[reassoc](arith.addf[reassoc](a: f32, 16777216.0), 1.0) => arith.addf(a, 16777216.0)",
        "arith.remf[afn](a: f32, b) => arith.subf(a, arith.mulf(math.trunc(arith.divf(a, b)), b))",
        "math.sqrt[afn](a: f32) => arith.mulf(arith.addf(a, 1.0), 0.5)",
    ] {
        let judgement = judge(rule);
        assert!(
            matches!(&judgement, Judgement::Undecided(why) if why.contains("fast-math")),
            "{rule}"
        );
    }
}

#[test]
fn what_they_do_not_license_is_refuted() {
    for rule in [
        "arith.addf[reassoc, contract, arcp, afn](a: f32, b) => arith.subf(a, b)",
        "arith.mulf[contract, !roundingmode](a: f32, b) => arith.mulf[toward_zero](a, b)",
        "arith.addf[contract](arith.mulf(a: f32, b), c) => math.fma(a, b, c)",
    ] {
        assert_eq!(counterexample(judge(rule)).difference, Difference::Value, "{rule}");
    }
}

#[test]
fn an_approximate_rule_keeps_containers_exact_and_adds_no_undefined_behaviour() {
    let lower = |result: &str| {
        judge_file(&format!(
            "dialect my {{ op risky(a: f32) -> f32 {{ ub a == 12345.0  value a }} }}
             target wide {{ type f32  type f16 in f32  shape scalar }}
             pass p {{
               target wide
               rule r {{
                 arith.addf[!roundingmode](narrow(a): F, narrow(b)) => narrow({result})  for F: f16 | f32
                 approximate within 1 ulp when is_zero(b) && flt(fabs(a), 1.0)
               }}
             }}"
        ))
    };
    assert_eq!(relation(lower("a")), Relation::Approximate);
    assert!(counterexample(lower("arith.addf(a, b)")).summary.contains("container"));
    assert_eq!(counterexample(lower("my.risky(a)")).difference, Difference::Ub);
}

#[test]
fn every_result_and_every_choice_of_an_approximate_rule_is_tested() {
    let dialect = "dialect my {
      op both(a: f32) -> (same: f32, count: i32, one: f64) { value a, 7, 1.0 }
      op any(a: f32) -> f32 { value a  allow true }
    }";
    let judge = |right: &str| {
        judge_file(&format!(
            "{dialect} pass p {{ rule r {{ my.both(a) => {right}  approximate within 0.001 absolute }} }}"
        ))
    };
    assert_eq!(relation(judge("(a, 7, 1.0001)")), Relation::Approximate);
    for wrong in ["(a, 8, 1.0)", "(a, 7, 1000.0)", "(my.any(a), 7, 1.0)"] {
        assert_eq!(counterexample(judge(wrong)).difference, Difference::Value, "{wrong}");
    }
}
