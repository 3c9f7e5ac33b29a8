//! `<=>`, and costs that depend on the type.

use crate::{PLUMB, ops, rewritten_in};
use plumb_testkit::Folder;

#[test]
fn each_direction_has_a_proof_of_its_own() {
    let folder = Folder::with_rules(
        "pass p {
  saturate
  for (OP, ONE) in [(arith.addi, 1)] {
    rule step { OP(OP(x: i8, const c), ONE) <=> OP(OP(x: i8, ONE), const c) }
  }
  rule flagged {
    arith.subi[nsw](a: i8, b)
      <=> arith.addi(a: i8, arith.muli(b, -1))
  }
}
",
    );
    folder.run(PLUMB, &["fmt", "--check"]).exits(0);
    folder.run(PLUMB, &["verify"]).exits(1).says("refuted: p/flagged.reverse");
    let lock = folder.read("rules.lock");
    assert!(
        ["p/step[arith.addi] ", "p/step.reverse[arith.addi] ", "p/flagged "]
            .iter()
            .all(|it| lock.contains(it)),
        "{lock}"
    );
}

#[test]
fn a_type_on_one_side_holds_for_the_other() {
    for rule in [
        "arith.muli(x: T, 2) <=> arith.shli(x, 1)  for T: i8",
        "arith.muli(x, 2) <=> arith.shli(x: i8, 1)",
        "arith.muli(x, 2): i8 <=> arith.shli(x, 1)",
        "arith.muli[!nsw](arith.addi(x, const c: i8), 2) <=> arith.shli(arith.addi(x, const c), 1)",
    ] {
        let folder = Folder::with_rules(&format!("pass p {{ saturate  rule r {{ {rule} }} }}"));
        folder.run(PLUMB, &["verify"]).exits(0);
        assert!(folder.read("rules.lock").contains("p/r.reverse "), "{rule}");
    }
}

#[test]
fn a_rule_that_cannot_go_both_ways_is_told_why() {
    for (pass, rule, message) in [
        ("saturate", "arith.addi(x, 0) <=> x", "each side of `<=>` must be an op"),
        (
            "saturate",
            "arith.addi(y @ arith.subi(a, b), b) <=> arith.addi(y, b)",
            "cannot name a value with `@`",
        ),
        ("saturate", "arith.subi(x, x) <=> arith.muli(y, 0)", "`y`"),
        ("", "arith.addi(a, b) <=> arith.addi(b, a)", "would undo each other"),
    ] {
        let folder = Folder::with_rules(&format!("pass p {{ {pass} rule r {{ {rule} }} }}"));
        folder.run(PLUMB, &["check"]).exits(2).says(message);
    }
}

#[test]
fn a_cost_may_depend_on_the_types() {
    let rules = |cost| {
        format!(
            "dialect d {{
               op is_odd(a: T) -> i1  for T: i8 | i64 {{ syntax \"$a : $T\"  shapes scalar  value trunc(a)  cost {cost} }}
             }}
             pass p {{ saturate  rule r {{ d.is_odd(a) => arith.trunci(a) }} }}"
        )
    };
    let folder = Folder::with_rules(&rules("if bits(T) > 32 { 11 } else { bits(T) }"));
    folder.write("in.mlir", "func.func @f(%a: i8, %b: i64) -> (i1, i1) {\n%0 = d.is_odd %a : i8\n%1 = d.is_odd %b : i64\nreturn %0, %1 : i1, i1\n}");
    let flags = ["--rules=rules", "--p", "--mlir-print-op-generic"];
    let after = folder.run(PLUMB, &[&["opt", "in.mlir"], &flags[..]].concat()).exits(0).stdout;
    assert!(after.contains("d.is_odd\"(%a)") && after.contains("trunci\"(%b)"), "{after}");
    Folder::with_rules(&rules("0 - bits(T)")).run(PLUMB, &["check"]).exits(2).says("not negative");
}

#[test]
fn a_saturating_pass_lowers_what_is_illegal() {
    let folder = Folder::with_rules(
        "pass p { saturate  illegal arith.ori
        rule r { arith.ori(a: i8, b) <=> arith.subi(arith.addi(a: i8, b), arith.andi(a, b)) } }",
    );
    let after = rewritten_in(
        &folder,
        &["--rules=rules", "--p"],
        "(%a: i8, %b: i8) -> i8",
        "%0 = arith.ori %a, %b : i8\nreturn %0 : i8",
    );
    assert_eq!(ops(&after), ["addi", "andi", "subi"]);
}
