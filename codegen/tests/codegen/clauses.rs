//! A rule's clauses say where it is proved, in few words.

use crate::load;
use plumb_codegen::{Compiled, Condition, ShapeKind, compile};
use plumb_ir::Reach;

fn compiled(rules: &str, reach: Reach) -> Compiled {
    let program = load(rules);
    compile(&program.registry, program.rule(0), reach).unwrap()
}

fn sets(conditions: &[Condition]) -> Vec<String> {
    let set = |it: &Condition| {
        if let Condition::Elem(_, set) = it { Some(set.to_string()) } else { None }
    };
    conditions.iter().filter_map(set).collect()
}

#[test]
fn one_body_serves_each_width_that_is_proved() {
    let rule = "pass p { rule r { arith.subi(x, x) => 0 } }";
    let all = compiled(rule, Reach::AllWidths);
    assert_eq!((all.bodies.len(), all.clauses.len()), (1, 1));
    assert_eq!(sets(&all.common), ["i1..i128 | index"]);
    assert_eq!(sets(&compiled(rule, Reach::DefaultWidths).common), ["i1..i64 | i128 | index"]);
    let has_no_constant = |kinds: &[_]| kinds.contains(&ShapeKind::DynamicTensor);
    assert!(
        all.common
            .iter()
            .any(|it| matches!(it, Condition::Shape(kinds) if !has_no_constant(kinds)))
    );
}

#[test]
fn a_feature_is_tested_only_where_it_matters() {
    let rule = "import spirv  pass p { target spirv  rule r {
        arith.addi(narrow(a): N, narrow(b)) => narrow(spirv.IAdd(a, b))  for N: i8 | i32  if N == i8 || has(Kernel)
    } }";
    let compiled = compiled(rule, Reach::AllWidths);
    let conditions = compiled.clauses.iter().flat_map(|clause| &clause.conditions);
    let features = Vec::from_iter(conditions.filter(|it| matches!(it, Condition::Feature(..))));
    assert_eq!(features, [&Condition::Feature("Kernel".into(), true)]);
}

#[test]
fn wide_integers_are_covered_unless_a_guard_may_tell_them_apart() {
    let rule = |guard| {
        let text = format!(
            "import llvm  pass p {{ rule r {{ arith.andi(a: T, b) => llvm.and(a, b)  for T: int  on scalar {guard} }} }}"
        );
        compiled(&text, Reach::AllTypes)
    };
    let (plain, guarded) = (rule(""), rule("if bits(T) != 300"));
    let widest =
        |it: &Compiled| format!("{it:?}").contains(&plumb_ir::Scalar::MAX_WIDTH.to_string());
    assert!(widest(&plain) && !plain.is_partial);
    assert!(!widest(&guarded) && guarded.is_partial);
}

#[test]
fn rows_of_different_lengths_that_need_different_code_are_left_out() {
    let rule = "import llvm
    target rows { type i32  shape vector1d  shape vectornd as rows  rows llvm.extractvalue, llvm.insertvalue, llvm.mlir.poison }
    dialect d {
      constants d.pair, arith.constant
      op pair(attr value: T) -> T  for T: i32 { shapes vector(2)  is constant }
      op one(a: T) -> T  for T: i32 { shapes vector  value 1 }
    }
    pass p { target rows  rule r { d.one(_) => 1 } }";
    let compiled = compiled(rule, Reach::AllWidths);
    let conditions = compiled.clauses.iter().flat_map(|clause| &clause.conditions);
    let has_rows = |it: &Condition| matches!(it, Condition::Shape(kinds) if kinds.contains(&ShapeKind::VectorNd));
    assert!(compiled.is_partial && compiled.bodies.len() == 2, "{compiled:#?}");
    assert!(!compiled.common.iter().chain(conditions).any(has_rows), "{compiled:#?}");
}
