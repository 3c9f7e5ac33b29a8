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

/// Whether a rule that holds at all types is compiled for the widest integer. If not, it must say that it is partial.
#[track_caller]
fn covers_wide_integers(clauses: [&str; 2], target: &str, guard: &str) -> bool {
    let [matched, built] = clauses.map(|it| {
        if it.starts_with("for") { it.into() } else { format!("for S: int, T: int {{ {it}") }
    });
    let text = format!(
        "fn is_even(n) = n % 2 == 0
        target t {{ {target}  type int  shape scalar }}
        dialect d {{
          shapes scalar  constants arith.constant
          op old(a: S, b: T) -> T {matched}  value b }}
          op new(a: S, b: T) -> T {built}  value b }}
        }}
        pass p {{ target t  rule r {{ d.old(a: S, b: T) => d.new(a, b)  for S: int, T: int  {guard} }} }}"
    );
    let compiled = compiled(&text, Reach::AllTypes);
    let covers = format!("{compiled:?}").contains(&plumb_ir::Scalar::MAX_WIDTH.to_string());
    assert_eq!(covers, !compiled.is_partial, "{compiled:#?}");
    covers
}

#[test]
fn wide_integers_are_covered_where_their_widths_are_only_compared() {
    assert!(covers_wide_integers([""; 2], "", ""));
    assert!(covers_wide_integers(["where bits(S) < bits(T)"; 2], "", ""));
    assert!(covers_wide_integers(["", "where bits(T) > 1"], "type i8 in i32", "if bits(S) != 128"));
}

#[test]
fn wide_integers_are_left_out_where_anything_may_tell_them_apart() {
    for clause in [
        "partial where bits(T) % 64 != 0",
        "where bits(T) <= 1024",
        "where bits(S) + 1 != bits(T)",
        "where is_even(bits(T)) || bits(T) > 128",
        "where T != i256",
        "where T != int(256)",
        "requires has(Big) || bits(T) != 256",
    ] {
        assert!(!covers_wide_integers([clause, ""], "", ""), "{clause}");
        assert!(!covers_wide_integers(["", clause], "", ""), "{clause}");
    }
    for line in ["type i200 in i256", "type i200..i255 in i256"] {
        assert!(!covers_wide_integers([""; 2], line, ""), "{line}");
    }
    assert!(!covers_wide_integers(["", "for S: int, T: i1..i256 {"], "", ""));
    assert!(!covers_wide_integers([""; 2], "", "if bits(T) != 300"));
    assert!(!covers_wide_integers([""; 2], "", "if popcount(-1: T) != 200"));
}

#[test]
fn two_samples_do_not_stand_for_three_wide_integers() {
    let rule = "dialect d {
      shapes scalar  constants arith.constant
      op old(a: R, b: S, c: T) -> T  for R: int, S: int, T: int { value c }
      op new(a: R, b: S, c: T) -> T  for R: int, S: int, T: int { value c }
    }
    pass p { rule r { d.old(a, b, c) => d.new(a, b, c) } }";
    assert!(compiled(rule, Reach::AllTypes).is_partial);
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
