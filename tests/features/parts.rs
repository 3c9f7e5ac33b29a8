//! Values of several parts, and types that a target holds in several.

use crate::{Project, refuted, rejected};
use plumb_testkit::tool::output_of;

const PAIRS: &str = r#"
import vector
dialect d {
  type pair for S: i8 | i16 { storage (left: S, right: S)  invariant ule(value.left, value.right) }
  op ordered(a: S, b: S) -> d.pair(S) for S: i8 | i16 { syntax "$a, $b : $S"  value (umin(a, b), umax(a, b)) }
  op left(p: T) -> T.S for T: d.pair { syntax "$p : $T"  value p.left }
  op right(p: T) -> T.S for T: d.pair { syntax "$p : $T"  value p.right }
}
target halves {
  type i16 in (i8, i8)
  type any
  shape scalar | vector
  parts vector.extract, vector.from_elements, vector.shuffle, vector.shape_cast
}
"#;

const ADD: &str = "arith.addi(narrow(a): i16, narrow(b)) => narrow((low.0, high))
  let low = arith.addui_extended(a.0, b.0)
  let high = arith.addi(arith.addi(a.1, b.1), arith.extui(low.1): i8)";

#[test]
fn a_rule_sees_the_parts_of_a_value_and_their_invariant() {
    let project = Project::proved(&format!(
        "{PAIRS} pass p {{
          cleanup
          rule left {{ d.left(d.ordered(a, b)) => arith.minui(a, b) }}
          rule in_order {{ arith.minui(least @ d.left(p), d.right(p)) => least }}
        }}"
    ));
    let body = "%p = d.ordered %a, %b : i8\n%r = d.left %p : !d.pair<i8>\nreturn %r : i8";
    let left = project.rewritten("--p", "(%a: i8, %b: i8) -> i8", body);
    assert_eq!(left, "%r = arith.minui %a, %b : i8\nreturn %r : i8");
    refuted(PAIRS, "d.right(d.ordered(a, b)) => arith.minui(a, b)");
}

#[test]
fn a_wide_type_is_computed_in_its_parts() {
    let project =
        Project::proved(&format!("{PAIRS} pass p {{ target halves  rule add {{ {ADD} }} }}"));
    for ty in ["i16", "vector<3xi16>", "vector<2x3xi16>"] {
        let input = format!(
            "func.func @f(%a: {ty}, %b: {ty}) -> {ty} {{
              %0 = arith.addi %a, %b : {ty}\n%1 = arith.addi %0, %b : {ty}\nreturn %1 : {ty} }}"
        );
        let output = project.run(&["--p"], &input).exits(0).stdout;
        output_of("mlir-opt-22", &[], &output);
        assert_eq!(output.matches("addui_extended").count(), 2, "{output}");
        assert_eq!(output.matches("unrealized_conversion_cast").count(), 3, "{output}");
    }
}

#[test]
fn a_lost_carry_or_swapped_parts_are_refuted() {
    for (old, new) in [("arith.extui(low.1): i8", "0"), ("(low.0, high)", "(high, low.0)")] {
        let rule = ADD.replace(old, new);
        rejected(&format!("{PAIRS} pass p {{ target halves  rule r {{ {rule} }} }}"))
            .says("refuted: p/r");
    }
}
