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

/// Judges `rule` at `f32`. In it, `add`, `sub`, `mul`, `div` and `fma` are ops, and those on the left have `flags`.
fn under(flags: &str, rule: &str) -> Judgement {
    let spelled = |side: &str, modes: &str| {
        let ops = ["add", "sub", "mul", "div"].map(|it| (it, format!("arith.{it}f")));
        ops.into_iter().chain([("fma", "math.fma".into())]).fold(
            side.to_owned(),
            |text, (it, op)| {
                text.replace(&format!(" {it}("), &format!(" {op}{modes}("))
                    .replace(&format!("({it}("), &format!("({op}{modes}("))
            },
        )
    };
    let (left, right) = rule.split_once(" =>").unwrap();
    let left = spelled(&format!(" {left}"), &format!("[{flags}]"));
    judge(&format!("{left}: f32 =>{}", spelled(right, "")))
}

#[test]
fn what_the_flags_license_is_proved_over_the_reals() {
    for (flags, rule) in [
        ("reassoc", "add(add(a, b), c) => add(a, add(b, c))"),
        ("reassoc", "add(mul(a, b), mul(a, c)) => mul(a, add(b, c))"),
        ("reassoc", "add(sub(a, b), b) => a"),
        ("reassoc", "mul(mul(x, const c), const d) => mul(x, fmul(c, d))"),
        ("reassoc", "mul(x, 7.0) => add(mul(x, 3.0), mul(x, 4.0))"),
        ("reassoc", "sub(add(x, const c), const d) => x  if c == d"),
        ("reassoc", "add(add(x, const c), const d) => x  if feq(c, fneg(d))"),
        ("reassoc", "add(div(a, c), div(b, c)) => div(add(a, b), c)"),
        ("reassoc, nnan", "add(add(a, b), c) => add(a, arith.addf[nnan](b, c))"),
        ("arcp", "div(a, b) => mul(a, div(1.0, b))"),
        ("arcp", "div(a, const b) => mul(a, fdiv(1.0, b))"),
        ("arcp", "div(a, div(b, c)) => mul(a, div(c, b))"),
        ("reassoc, arcp", "div(div(a, b), c) => div(a, mul(b, c))"),
        ("reassoc, arcp", "add(mul(a, const c), b) => mul(add(a, div(b, c)), c)  if !is_zero(c)"),
        ("contract", "add(mul(a, b), c) => fma(a, b, c)"),
        ("contract", "sub(c, mul(a, b)) => fma(arith.negf(a), b, c)"),
        ("contract", "fma(a, b, c) => add(mul(a, b), c)"),
    ] {
        assert_eq!(relation(under(flags, rule)), Relation::Licensed, "{flags}: {rule}");
    }
    let guarded = |guard: &str| {
        judge(&format!(
            "arith.addf[..f](arith.addf[..g](a, b), c) => arith.addf[..f & g](a, arith.addf[..f & g](b, c))  if {guard}"
        ))
    };
    assert_eq!(relation(guarded("f.reassoc && g.reassoc")), Relation::Licensed);
    assert!(matches!(guarded("f.reassoc || g.reassoc"), Judgement::Refuted(_)));
}

#[test]
fn an_exact_rule_needs_no_licence() {
    let rule = "add(mul(a, b), c) => add(c, mul(b, a))";
    assert_eq!(relation(under("reassoc, !nsz, !roundingmode", rule)), Relation::Refinement);
}

#[test]
fn what_is_neither_licensed_nor_refuted_is_undecided() {
    for (flags, rule, why) in [
        ("reassoc", "div(a, b) => mul(a, div(1.0, b))", "needs `arcp`"),
        ("reassoc", "div(div(a, b), c) => div(a, mul(b, c))", "needs `arcp`"),
        ("arcp", "div(div(a, b), c) => div(div(a, c), b)", "needs `reassoc`"),
        ("reassoc", "add(mul(a, b), c) => fma(a, b, c)", "needs `contract`"),
        ("contract", "add(add(mul(a, b), c), d) => fma(a, b, add(c, d))", "needs `reassoc`"),
        ("contract", "add(mul(a, 3.0), mul(a, 7.0)) => mul(a, 10.0)", "needs `reassoc`"),
        ("reassoc, arcp", "add(mul(a, b), c) => mul(a, add(b, div(c, a)))", "may be zero"),
        ("reassoc", "add(add(a, b), c) => add(a, arith.addf[ninf](b, c))", "`ninf`"),
        ("reassoc", "add(add(a, b), c) => add(a, arith.addf[nsz](b, c))", "`nsz`"),
        ("reassoc", "add(add(a, b), c) => add(a, arith.addf[upward](b, c))", "rounding mode"),
        (
            "reassoc, downward",
            "add(add(a, b), c) => arith.addf[upward](a, arith.addf[upward](b, c))",
            "rounding mode",
        ),
        // A quotient or a fusion beside it licenses no other change.
        (
            "arcp",
            "add(div(a, b), mul(c, 0.0)) => add(mul(a, div(1.0, b)), mul(a, 0.0))",
            "needs `reassoc`",
        ),
        ("contract", "add(mul(a, b), mul(c, 0.0)) => fma(a, b, mul(a, 0.0))", "needs `reassoc`"),
        ("reassoc", "sub(add(a, const c), c) => a  if is_inf(c)", "never finite"),
        ("reassoc", "mul(div(a, sub(b, b)), sub(b, b)) => a", "never finite"),
        ("reassoc", "add(add(a, 16777216.0), 1.0) => add(a, 16777216.0)", "not shown equal"),
        // A guard computes with floats, whose sum is not the real one.
        (
            "reassoc",
            "add(add(a, const c), const d) => add(a, c)  if fadd(c, d) == c",
            "not shown equal",
        ),
        ("afn", "math.sin[afn](a) => a", "fast-math"),
        ("afn", "math.sqrt[afn](a) => mul(add(a, 1.0), 0.5)", "fast-math"),
        ("reassoc", "mul(math.sqrt[reassoc](a), math.sqrt[reassoc](a)) => a", "fast-math"),
    ] {
        match under(flags, rule) {
            Judgement::Undecided(found) => assert!(found.contains(why), "{rule}: {found}"),
            other => panic!("{flags}: {rule}: {other:?}"),
        }
    }
}

#[test]
fn without_a_quotient_or_a_fusion_only_reassoc_licenses() {
    for flags in ["arcp", "contract", "arcp, contract"] {
        for rule in [
            "mul(sub(a, b), sub(c, d)) => mul(sub(b, a), sub(d, c))",
            "add(mul(a, 0.0), b) => add(mul(b, 0.0), b)",
            "mul(add(a, 0.0), b) => mul(add(a, -0.0), b)",
        ] {
            assert!(!matches!(under(flags, rule), Judgement::Holds(_)), "{flags}: {rule}");
        }
    }
}

#[test]
fn an_op_that_does_more_than_arithmetic_is_not_read_as_it() {
    let regroup = |clause: &str| {
        judge_file(&format!(
            "dialect my {{ op add(a: f32, b: f32) -> f32 {{ {clause}  value fadd(a, b) }} }}
             pass p {{ rule r {{
               arith.addf[reassoc](arith.addf[reassoc](a: f32, b), c) => my.add(a, my.add(b, c))  on scalar
             }} }}"
        ))
    };
    assert_eq!(relation(regroup("")), Relation::Licensed);
    for clause in ["ub a == 3.0", "poison a == 3.0", "poison is_nan(a)", "allow a == 3.0"] {
        assert!(!matches!(regroup(clause), Judgement::Holds(_)), "{clause}");
    }
}

#[test]
fn what_they_do_not_license_is_refuted() {
    for rule in [
        "arith.addf[reassoc, contract, arcp, afn](a: f32, b) => arith.subf(a, b)",
        "arith.mulf[contract, !roundingmode](a: f32, b) => arith.mulf[toward_zero](a, b)",
        "arith.addf[contract](arith.mulf(a: f32, b), c) => math.fma(a, b, c)",
        "arith.addf[reassoc](arith.subf(a: f32, b), b) => a",
        "arith.addf[reassoc](a: f32, 0.0) => a",
        "arith.addf[contract, arcp](arith.addf[contract, arcp](a: f32, b), c) => arith.addf(a, arith.addf(b, c))",
        "arith.subf[reassoc](arith.subf[reassoc](a: f32, b), c) => arith.subf(a, arith.subf(b, c))",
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
