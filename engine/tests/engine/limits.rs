//! Rules that never settle, and programs that refer to themselves.

use crate::proved;
use plumb_engine::Settings;

const ADD: &str =
    "func.func @f(%a: i8, %b: i8) -> i8 {\n %0 = arith.addi %a, %b : i8\n return %0 : i8\n}";

#[test]
fn rules_that_grow_for_ever_stop_with_a_warning() {
    let run = proved("pass p { rule grow { arith.addi(a, b): i8 => arith.addi(arith.subi(a, 1), arith.subi(b, -1)) } }").run(ADD);
    assert!(run.report.errors.is_empty());
    assert!(run.report.warnings[0].text.contains("`p/grow`"), "{:?}", run.report);
    assert_eq!(run.count("arith.addi"), 1);
}

#[test]
fn rules_that_undo_each_other_settle() {
    let run = proved("pass p { cleanup  rule swap { arith.addi(a, b): i8 => arith.addi(b, a) } }")
        .run(ADD);
    assert!(run.report.warnings.is_empty());
    assert_eq!(run.count("arith.addi"), 1);
}

#[test]
fn a_result_never_contains_the_op_that_it_replaces() {
    let rules = proved(
        "pass p { cleanup  rule wrap { arith.addi[..f](a, b): i8 => arith.ori(arith.addi[..f](a, b), 0) } }",
    );
    assert_eq!(rules.run_worst(ADD).count("arith."), 1);
}

#[test]
fn too_many_lanes_are_refused() {
    let rules =
        proved("pass p { rule unroll { arith.subi(a, b): i1 => lanewise arith.xori(a, b) } }");
    let source =
        "func.func @f(%a: vector<9xi1>) {\n %0 = arith.subi %a, %a : vector<9xi1>\n return\n}";
    let run = rules.run_with(&Settings { max_lanes: 8, ..Settings::default() }, source);
    assert!(run.report.errors[0].text.contains("it has 9 lanes or rows, and the limit is 8"));
}

#[test]
fn values_that_depend_on_themselves_do_no_harm() {
    let rules = proved("pass p { cleanup  rule plus_zero { arith.addi(x, 0): i8 => x } }");
    let graph = rules.run(
        r#"module {
             %zero = arith.constant 0 : i8
             %a = arith.addi %b, %zero : i8
             %b = arith.addi %a, %zero : i8
             "test.use"(%a, %b) : (i8, i8) -> ()
           }"#,
    );
    assert_eq!(graph.count("arith.addi"), 1, "{}", graph.text);
    let unreachable = rules.run(
        "func.func @f(%x: i8) -> i8 {
           return %x : i8
         ^never:
           %zero = arith.constant 0 : i8
           %a = arith.addi %a, %zero : i8
           return %a : i8
         }",
    );
    unreachable.has_in_order(&["%a = arith.addi %a, %zero"]);
}
