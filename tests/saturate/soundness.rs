//! What a union must not let extraction do. Each output is validated.

use crate::{PLUMB, ops, rewritten_in, saturated};
use plumb_testkit::Folder;

const RULES: &str = "pass p {
  saturate
  rule zero { arith.subi(x: i8, x) => 0 }
  rule unit { arith.addi(x: i8, 0) => x }
  rule regroup { arith.subi(arith.addi(a: i8, b), c) <=> arith.addi(a: i8, arith.subi(b, c)) }
  rule quotient { arith.divui(x: i8, x) => 1 }
  rule halve { arith.divui(x: i8, 2) <=> arith.shrui(x: i8, 1) }
  rule undo { arith.divui(arith.muli[nuw](x: i8, y), y) => x }
  rule same { arith.select(_, x: i8, x) => x }
  rule times_one { arith.mulf(x: f32, 1.0) => x }
}";

/// The cheapest and the dearest output.
fn both(signature: &str, body: &str) -> [String; 2] {
    let folder = Folder::with_rules(RULES);
    [&[][..], &["--worst-cost"]]
        .map(|it| rewritten_in(&folder, &[&["--rules=rules", "--p"], it].concat(), signature, body))
}

#[test]
fn no_value_comes_to_depend_on_another_that_may_be_poison() {
    let body =
        "%0 = arith.addi %a, %b : i8\n%1 = arith.subi %0, %b : i8\n%2 = arith.addi %a, %a : i8
                %3 = arith.addi %1, %1 overflow<nsw> : i8\nreturn %2, %3 : i8, i8";
    for after in both("(%a: i8, %b: i8) -> (i8, i8)", body) {
        assert!(after.contains("arith.addi %a, %a : i8"), "{after}");
    }
}

#[test]
fn an_op_with_flags_stands_for_none_without() {
    let body = "%0 = arith.addi %a, %b overflow<nsw> : i8\n%1 = arith.addi %b, %a : i8\nreturn %0, %1 : i8, i8";
    assert_eq!(both("(%a: i8, %b: i8) -> (i8, i8)", body)[0], body);
    let body = "%0 = arith.addi %b, %a : i8\n%1 = arith.addi %a, %b overflow<nsw> : i8\nreturn %0, %1 : i8, i8";
    assert_eq!(ops(&both("(%a: i8, %b: i8) -> (i8, i8)", body)[0]), ["addi"]);
}

#[test]
fn ops_that_are_not_total_are_rewritten_one_way() {
    let body = "%0 = arith.addi %a, %b : i8\n%1 = arith.subi %0, %b : i8\n%2 = arith.select %c, %1, %a : i8
                %3 = arith.muli %2, %b overflow<nuw> : i8\n%4 = arith.divui %3, %b : i8\n%5 = arith.divui %4, %1 : i8\nreturn %5 : i8";
    assert_eq!(ops(&both("(%a: i8, %b: i8, %c: i1) -> i8", body)[0]), ["constant"]);
}

#[test]
fn a_division_by_a_constant_is_total() {
    let body =
        "%one = arith.constant 1 : i8\n%two = arith.constant 2 : i8\n%0 = arith.divui %a, %two : i8
                %1 = arith.shrui %a, %one : i8\n%2 = arith.subi %0, %1 : i8\nreturn %2 : i8";
    assert_eq!(ops(&both("(%a: i8) -> i8", body)[0]), ["constant"]);
}

#[test]
fn the_payload_of_a_nan_is_kept() {
    let body =
        "%one = arith.constant 1.0 : f32\n%0 = arith.mulf %x, %one : f32\n%1 = arith.negf %x : f32
                %2 = arith.bitcast %x : f32 to i32\nreturn %0, %1, %2 : f32, f32, i32";
    for after in both("(%x: f32) -> (f32, f32, i32)", body) {
        assert!(after.contains("negf %x") && after.contains("bitcast %x"), "{after}");
    }
}

#[test]
fn nothing_is_used_above_its_definition_or_outside_its_region() {
    let body = "%0 = arith.addi %a, %a : i8\n%1 = arith.addi %0, %0 : i8\n%2 = arith.addi %1, %a : i8\n%3 = arith.addi %2, %0 : i8
                \"my.use\"(%3) : (i8) -> ()\n%seven = arith.constant 7 : i8\n%4 = arith.muli %3, %seven : i8
                %5 = scf.if %c -> i8 {\n%6 = arith.addi %4, %a : i8\n%7 = arith.addi %6, %seven : i8\n%8 = arith.subi %7, %4 : i8\nscf.yield %8 : i8
                } else {\n%9 = arith.addi %a, %seven : i8\nscf.yield %9 : i8\n}\nreturn %5 : i8";
    let after = saturated("(%a: i8, %c: i1) -> i8", body);
    assert_eq!(after.matches("arith.addi").count(), 2, "{after}");
}

#[test]
fn an_audit_with_flags_poison_and_division_refutes_nothing() {
    let folder = Folder::with_rules(RULES);
    folder.run(PLUMB, &["verify"]).exits(0);
    let ops = "arith.addi,arith.subi,arith.muli,arith.divui,arith.shrui,arith.select,arith.mulf";
    for extraction in [&[][..], &["--worst-cost"]] {
        let audit =
            ["audit", "--programs=400", "--ops", ops, "--", PLUMB, "opt", "--rules=rules", "--p"];
        folder.run(PLUMB, &[&audit, extraction].concat()).exits(0);
    }
}
