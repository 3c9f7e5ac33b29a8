//! Rules that are known to be true or false.

use super::*;
use plumb_verify::Undecided;
use plumb_verify::report::Difference;

#[test]
fn adding_zero_is_refuted_at_negative_zero() {
    let found = counterexample(judge("arith.addf(x, 0.0) => x"));
    assert_eq!(
        found.to_string(),
        "  the value differs: 0.0 (0x0000) becomes -0.0 (0x8000)
  where the type is f16
  given   x : f16                        -0.0 (0x8000)
  before  %0 = arith.addf(x, 0.0) : f16  0.0 (0x0000)
  after   result = x : f16               -0.0 (0x8000)
"
    );
    relation(judge("arith.addf[!roundingmode](x, -0.0) => x"));
}

#[test]
fn a_select_is_not_an_and_because_of_poison() {
    let found =
        counterexample(judge("arith.select(c, x, false): i1 => arith.andi(c, x) on scalar"));
    assert_eq!(found.difference, Difference::Poison);
    assert_eq!([input(&found, "c"), input(&found, "x")], ["false", "poison"]);
}

#[test]
fn merged_constants_cannot_keep_nsw() {
    let rule =
        "arith.addi[nsw](arith.addi[nsw](x: T, const a), const b) => arith.addi[nsw](x, a + b)";
    let found = counterexample(judge(rule));
    assert_eq!((found.difference, &found.setting[..]), (Difference::Poison, "T is i2"));
    relation(judge(&format!("{rule} if !sadd_overflows(a, b)")));
}

#[test]
fn remsi_with_the_sign_from_abs_is_refuted_at_the_least_integer() {
    let rule = |is_positive| {
        format!(
            "pass test {{ target spirv rule it {{
               arith.remsi(a: T, b) => spirv.Select({is_positive}, rest, spirv.SNegate(rest))
               for T: i32 | i64
               let rest = spirv.UMod(spirv.GL.SAbs(a), spirv.GL.SAbs(b))
               if has(Shader) && is_native(T)
             }} }}"
        )
    };
    let found = counterexample(judge_file(&rule("spirv.IEqual(a, spirv.GL.SAbs(a))")));
    assert_eq!([input(&found, "a"), input(&found, "b")], ["-2147483648", "3"]);
    relation(judge_file(&rule("spirv.SGreaterThanEqual(a, 0)")));
}

#[test]
fn new_undefined_behaviour_is_named() {
    let found = counterexample(judge("arith.andi(x: i8, 0) => arith.remui(0, x)"));
    assert_eq!(found.difference, Difference::Ub);
    assert!(found.to_string().contains("undefined behaviour\n"), "{found}");
}

#[test]
fn division_and_multiplication_are_proved_at_64_and_128_bits() {
    for rule in [
        "arith.ceildivsi(a: T, b) => arith.select(up, arith.addi(q, 1), q)
         let q = arith.divsi(a, b)
         let up = arith.andi(arith.cmpi[ne](arith.muli(q, b), a), arith.cmpi[sge](arith.xori(a, b), 0))",
        "arith.ceildivui(a: T, b) => arith.select(arith.cmpi[eq](a, 0), 0, arith.addi(arith.divui(arith.subi(a, 1), b), 1))",
        "arith.remui(a: T, b) => arith.subi(a, arith.muli(arith.divui(a, b), b))",
        "arith.divsi(arith.muli[nsw](x: T, y), y) => x",
        "arith.divui(x: T, const c) => arith.shrui(x, log2(c)) if is_pow2(c)",
        "arith.muli[..f](x: T, const c) => arith.shli[nuw = f.nuw](x, log2(c)) if is_pow2(c)",
        "arith.muli[nsw](arith.muli[nsw](x: T, const a), const b) => arith.muli[nsw](x, a * b) if !smul_overflows(a, b)",
        "arith.addi(arith.muli(x: T, y), arith.muli(x, z)) => arith.muli(x, arith.addi(y, z))",
        "arith.mului_extended(a: T, b).1 => arith.trunci(arith.shrui(
           arith.muli(arith.extui(b): int(2 * bits(T)), arith.extui(a): int(2 * bits(T))), bits(T)))",
        "arith.divsi(a: T, b) => arith.trunci(arith.divsi(arith.extsi(a): i200, arith.extsi(b): i200))",
        "arith.divui(arith.divui(x: T, 3), 5) => arith.divui(x, 15)",
        "arith.divui(arith.divui(x: T, const a), const b) => arith.divui(x, a * b) if !umul_overflows(a, b)",
    ] {
        let judgement = judge(&format!("{rule} for T: i64 | i128"));
        assert!(matches!(judgement, Judgement::Holds(..)), "{rule}: {:?}", plumb_verify::report::Verdict::from(judgement));
    }
}

#[test]
fn the_high_half_of_a_signed_product_follows_from_the_unsigned_one() {
    relation(judge(
        "arith.mulsi_extended(a: i16, b).1 => arith.subi(arith.mului_extended(a, b).1, arith.addi(
           arith.andi(arith.shrsi(a, 15), b), arith.andi(arith.shrsi(b, 15), a)))",
    ));
}

#[test]
fn converting_to_a_float_keeps_order() {
    let rule = "arith.cmpf[olt](arith.sitofp(x: i64), const c: f64) => arith.cmpi[slt](x, k)
        let k = fptosi(c, i64)
        if k != signed_min(k) && flt(sitofp(k - 1, f64), c) && fle(c, sitofp(k, f64))";
    assert!(
        matches!(judge(rule), Judgement::Holds(held) if held.proof.theorems.contains("monotone_rounding"))
    );
}

#[test]
fn a_needle_in_64_bits_is_found() {
    let rule = "arith.cmpi[eq](arith.muli(arith.xori(x: i64, 0x1234567), 0x9E3779B97F4A7C15), 42) => false";
    assert_eq!(counterexample(judge(rule)).summary, "the value differs: true becomes false");
}

#[test]
fn rounding_twice_is_an_assumption_and_does_not_cover_fma() {
    let wide = |x| format!("arith.extf({x}): f32");
    let [a, b, c] = ["a", "b", "c"].map(wide);
    for op in ["addf", "subf", "mulf", "divf"] {
        let rule = format!(
            "arith.{op}[!roundingmode](a: F, b) => arith.truncf(arith.{op}({a}, {b})) for F: f16 | bf16"
        );
        assert!(
            matches!(judge(&rule), Judgement::Holds(held) if held.proof.theorems.contains("double_rounding")),
            "{op}"
        );
    }
    assert!(
        matches!(judge("arith.mulf(x, 1.0) => x"), Judgement::Holds(held) if held.proof.theorems.is_empty())
    );
    counterexample(judge(&format!(
        "math.fma(a: f16, b, c) => arith.truncf(math.fma({a}, {b}, {c}))"
    )));
    counterexample(judge(
        "arith.truncf[!roundingmode](arith.sitofp(x: i32): f32): bf16 => arith.sitofp(x)",
    ));
}

#[test]
fn a_rule_is_an_equivalence_only_if_it_can_be_undone() {
    assert_eq!(
        relation(judge("arith.addi[..f](x, y) => arith.addi[..f](y, x)")),
        Relation::Equivalence
    );
    assert_eq!(relation(judge("arith.addi[nsw](x, y) => arith.addi(x, y)")), Relation::Refinement);
    assert_eq!(relation(judge("arith.muli(_, 0) => 0")), Relation::Refinement);
    assert_eq!(
        relation(judge("arith.mulf[!nnan, !ninf, !nsz](x, 1.0) => x")),
        Relation::Refinement
    );
}

#[test]
fn the_narrowest_failing_width_is_shown() {
    let found = counterexample(judge("arith.andi(x: T, -1) => arith.andi(x, wrap(low_bits(37)))"));
    assert_eq!(found.setting, "T is i38");
}

#[test]
fn a_transfer_function_is_refuted_with_its_masks() {
    let found = counterexample(judge_file(
        "known it { arith.addi(a, b) => zeros known_zeros(a) & known_zeros(b) }",
    ));
    assert!(found.summary.contains("for known_zeros is false of the value"), "{found}");
    input(&found, "known_zeros(a)");
}

#[test]
fn a_rule_that_says_nothing_is_an_error() {
    for (rule, reason) in [
        ("arith.addi(x, const c) => x if ult(c, 1) && c != 0", "never match"),
        ("arith.divui(x, 0) => x", "always undefined or poison"),
        ("arith.shli(x, const c) => x if uge(c, bits(x))", "always undefined or poison"),
    ] {
        assert!(matches!(judge(rule), Judgement::Invalid(why) if why.contains(reason)), "{rule}");
    }
    relation(judge("arith.shli(x, const c) => ub.poison() if uge(c, bits(x))"));
}

#[test]
fn an_op_with_no_result_is_an_error() {
    let text = "dialect t { constants arith.constant op f(a: T, b: T) -> T for T: i8 { ensures result == 2 } }
        pass test { rule it { t.f(x, const c) => t.f(x, c) } }";
    assert!(
        matches!(judge_file(text), Judgement::Invalid(why) if why.contains("`ensures` of `t.f`"))
    );
}

#[test]
fn an_approximation_is_tested_against_its_error_and_range() {
    let rule = |claim| {
        judge(&format!(
            "math.log1p(x: f32) => math.log(arith.addf(x, 1.0)) approximate within {claim}"
        ))
    };
    assert_eq!(relation(rule("4 ulp when flt(1.0, x)")), Relation::Approximate);
    assert!(counterexample(rule("4 ulp")).summary.starts_with("the error is "));
    assert!(matches!(rule("4 ulp when flt(1.0, x) && flt(x, 0.0)"), Judgement::Invalid(_)));
}

#[test]
fn an_uninterpreted_function_refutes_only_with_real_values() {
    counterexample(judge("math.exp(x: f32) => math.exp2(x)"));
    let Judgement::Undecided(why) = judge("arith.cmpf[olt](math.exp(_: f32), 0.0) => false") else {
        panic!("the solver cannot know that an exponential is positive");
    };
    assert!(why.starts_with(&Undecided::Uninterpreted.to_string()), "{why}");
}

#[test]
fn a_counterexample_gives_a_declared_type_its_parameters() {
    let text = "dialect d {
        type int(modulus: S)  for S: i8 { syntax \"<$modulus>\"  storage S }
        op reduce(a: T) -> T  for T: d.int { value urem(a, T.modulus) }
      }
      pass test { rule it { d.reduce(x): T => x  if T.modulus == 77 } }";
    let program = plumb_dsl::load_text("test.rules", text);
    let Judgement::Refuted(refutation) = judge_file(text) else { panic!() };
    assert_eq!(refutation.counterexample.setting, "T is !d.int<77 : i8>");
    for side in refutation.to_mlir(&program.registry, program.rule(0)).unwrap() {
        assert!(side.contains("(%0: !d.int<77 : i8>) -> !d.int<77 : i8>"), "{side}");
    }
}
