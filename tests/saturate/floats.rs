//! Floats under the flags that make real numbers of them. Each output is validated.

use crate::{PLUMB, ops, rewritten_in, saturated_formula};
use plumb_testkit::Folder;

const FAST: &str = "fastmath<fast>";
const REASSOC: &str = "fastmath<reassoc>";

#[test]
fn the_laws_of_a_ring_apply_and_the_flags_stay() {
    for (formula, wanted, constant) in [
        ("a 3.0 mulf 3.0 mulf", &["constant", "mulf"][..], "9.0"),
        ("a 3.0 mulf 5.0 mulf", &["constant", "mulf"], "1.5"),
        ("a 0.1 mulf 3.0 mulf", &["constant", "mulf"], "3.0"),
        ("a 3.0 addf 3.0 addf", &["constant", "addf"], "6.0"),
        ("a a b addf subf", &["negf"], ""),
        ("a 1.0 mulf 0.0 addf", &[], ""),
        ("a b mulf a negf c mulf addf", &["subf", "mulf"], ""),
        ("a c divf b c divf addf", &["addf", "divf"], ""),
        ("a a addf a addf a addf a addf a addf a addf", &["constant", "mulf"], "7.0"),
        ("a 0.1 mulf 0.1 mulf", &["constant", "mulf"], "1.0000001e-02"),
        ("a b addf b a addf subf", &["constant"], "0.0"),
    ] {
        let after = saturated_formula("f32", FAST, formula);
        let flagged = wanted.iter().filter(|it| **it != "constant").count();
        assert_eq!((&ops(&after)[..], after.matches(FAST).count()), (wanted, flagged), "{after}");
        assert!(after.contains(constant), "{after}");
    }
}

#[test]
fn constants_are_merged_only_where_little_is_lost() {
    for formula in [
        "a 1.0e30 mulf 2.0e30 mulf",
        "a 1.0e-30 mulf 2.0e-30 mulf",
        "a 1.0e30 addf 1.0 subf",
        "a 3.0e38 mulf a 2.0e38 mulf addf",
        "a 0x7f800000 addf 0x7f800000 subf",
    ] {
        let after = saturated_formula("f32", REASSOC, formula);
        let written = formula.split(' ').filter(|it| it.ends_with('f')).count();
        assert_eq!(after.matches(REASSOC).count(), written, "{after}");
    }
}

#[test]
fn a_rounding_mode_is_kept() {
    let source = "func.func @f(%a: f32, %b: f32) -> f32 {
        %0 = arith.addf %a, %b upward fastmath<reassoc> : f32\n%1 = arith.subf %0, %b upward fastmath<reassoc> : f32
        return %1 : f32\n}";
    let after = crate::opt(&Folder::empty(), &["--saturate-arith"], source).stdout;
    assert_eq!(after.matches("upward").count(), 2, "{after}");
}

#[test]
fn a_term_of_the_same_cost_is_not_taken() {
    let body = "%0 = arith.subf %b, %b fastmath<reassoc> : f32\n%1 = arith.mulf %0, %0 fastmath<reassoc> : f32\nreturn %0, %1 : f32, f32";
    assert_eq!(crate::saturated("(%b: f32) -> (f32, f32)", body), body);
}

#[test]
fn an_op_keeps_its_flags_where_its_operand_is_replaced() {
    let body = "%0 = arith.subf %b, %a fastmath<reassoc> : f32\n%1 = arith.subf %b, %0 fastmath<reassoc> : f32
                %2 = arith.divf %b, %1 fastmath<fast> : f32\nreturn %2 : f32";
    let after = crate::saturated("(%a: f32, %b: f32) -> f32", body);
    assert_eq!(after, "%2 = arith.divf %b, %a fastmath<fast> : f32\nreturn %2 : f32");
}

#[test]
fn a_flag_is_set_only_on_an_op_to_which_it_means_the_same() {
    let body = "%0 = my.mul %a, %b fm<reassoc, odd> : f32\n%1 = my.mul %a, %c fm<reassoc, odd> : f32
                %2 = my.add %d, %0 fm<reassoc, odd> : f32\n%3 = my.add %2, %1 fm<reassoc, odd> : f32\nreturn %3 : f32";
    for (meaning, is_factored) in [
        ("value fmul(a, b)", true),
        ("value if odd { fneg(fmul(a, b)) } else { fmul(a, b) }", false),
        ("value fmul(a, b)  poison odd && a == 3.0", false),
        ("value fmul(a, b)  poison ruled_out3(odd, false, a, b, fmul(a, b))", false),
        ("value fmul(a, b)  ub odd && is_nan(a)", false),
        ("value fmul(a, b)  allow odd && result == 1.0", false),
    ] {
        let op = |name, meaning| {
            format!(
                "op {name}(a: T, b: T) [fm] -> T  for T: f32 {{ syntax \"$a, $b $fm : $T\"  {meaning} }}"
            )
        };
        let defined =
            [op("add", "value fadd(a, b)"), op("mul", "value fmul(a, b)"), op("scale", meaning)];
        let folder = Folder::with_rules(&format!(
            "dialect my {{
               flags fm(reassoc, odd) {{ property fm  custom \"fm<$>\"  generic \"#my.fm<$>\" }}
               {}
             }}
             pass p {{ saturate
               rule factor {{ my.add[reassoc](my.mul[reassoc](a, b), my.mul[reassoc](a, c)) => my.scale[reassoc](a, my.add[reassoc](b, c)) }}
               rule regroup {{ my.add[reassoc](my.add[reassoc](a, b), c) => my.add[reassoc](a, my.add[reassoc](b, c)) }}
             }}",
            defined.join("\n")
        ));
        folder.run(PLUMB, &["verify"]).exits(0);
        let source =
            format!("func.func @f(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {{\n{body}\n}}");
        let after = crate::opt(&folder, &["--rules=rules", "--p"], &source).stdout;
        assert_eq!(after.contains("my.scale"), is_factored, "{meaning}: {after}");
    }
}

#[test]
fn a_rule_that_splits_an_fma_fuses_only_under_contract() {
    let folder = Folder::with_rules(
        "import math
         pass p { saturate
           rule split { math.fma[reassoc](a: f32, b, c) => arith.addf[reassoc](arith.mulf[reassoc](a, b), c) } }",
    );
    for (flags, wanted) in
        [("reassoc", &["fma", "mulf", "addf"][..]), ("reassoc,contract", &["fma"])]
    {
        let body = format!(
            "%0 = math.fma %a, %b, %c fastmath<{flags}> : f32\n%1 = arith.mulf %a, %b fastmath<{flags}> : f32
             %2 = arith.addf %1, %c fastmath<{flags}> : f32\nreturn %0, %2 : f32, f32"
        );
        let signature = "(%a: f32, %b: f32, %c: f32) -> (f32, f32)";
        assert_eq!(
            ops(&rewritten_in(&folder, &["--rules=rules", "--p"], signature, &body)),
            wanted
        );
    }
}
