//! Rewrites in place, made by changing the ops of a parsed body as a faulty pass might.

use crate::{registry, validator};
use plumb_ir::{Op, OpKey, Piece};
use plumb_mlir::{Mlir, ParseOptions};
use plumb_validate::Rewritten;

const SOURCE: &str = "func.func @f(%a: i8, %v: vector<[4]xi8>) -> i8 {
  %b = my.input : i8
  my.check %b : i8
  %q = arith.divui %a, %b : i8
  %r = arith.maxui %q, %a : i8
  %w = arith.addi %v, %v : vector<[4]xi8>
  my.output %w : vector<[4]xi8>
  return %r : i8
}";

/// What is said of the function after `change`; `None` if it is proved.
fn verdict(change: impl FnOnce(&mut Vec<Op>)) -> Option<String> {
    verdict_on(SOURCE, change)
}

fn verdict_on(source: &str, change: impl FnOnce(&mut Vec<Op>)) -> Option<String> {
    let mlir = Mlir::new(source, registry());
    let before = mlir.parse(ParseOptions::default()).unwrap().body;
    let mut after = before.clone();
    let Op::Foreign(function) = &mut after.region.blocks[0].ops[0] else { panic!("a function") };
    let Some(Piece::Region(body)) = function.pieces.last_mut() else { panic!("its body") };
    change(&mut body.blocks[0].ops);
    let rejection = validator()
        .rewrite(mlir, Rewritten { before: &before, after: &after, early_uses: &[] }, &[], None)
        .err()?;
    Some(rejection.message + &rejection.details.unwrap_or_default())
}

fn replace(op: &mut Op, name: &str) {
    let Op::Known(op) = op else { panic!("a known op") };
    (op.op, op.is_new) = (OpKey::of(name), true);
}

#[test]
fn what_an_unknown_op_takes_must_be_refined() {
    assert_eq!(verdict(|_| {}), None);
    let found = verdict(|ops| replace(&mut ops[3], "arith.minui")).unwrap();
    assert!(found.contains("refuted") && found.contains("operand 0 of `func.return`"), "{found}");
    assert!(found.contains("%b : i8") && !found.contains("%w"), "{found}");
    let found = verdict(|ops| replace(&mut ops[4], "arith.muli")).unwrap();
    assert!(found.contains("operand 0 of `my.output`"), "{found}");
}

#[test]
fn undefined_behaviour_may_sink_below_an_unknown_op_but_not_rise() {
    assert_eq!(verdict(|ops| ops[2..6].rotate_left(2)), None);
    let found = verdict(|ops| ops.swap(1, 2)).unwrap();
    assert!(found.contains("arith.divui(%a, %b) is undefined behaviour"), "{found}");
}

#[test]
fn no_operand_may_lose_its_definition_even_in_an_unused_op() {
    let source = "func.func @f(%a: i8) {
      %p = arith.addi %a, %a : i8
      %q = arith.muli %p, %a : i8
      return
    }";
    assert_eq!(verdict_on(source, |ops| drop(ops.remove(1))), None);
    let found = verdict_on(source, |ops| drop(ops.remove(0))).unwrap();
    assert!(found.contains("uses a value that nothing defines"), "{found}");
}

#[test]
fn an_op_with_effects_may_not_go() {
    assert!(verdict(|ops| drop(ops.remove(1))).unwrap().contains("`my.check`: it was removed"));
}

#[test]
fn an_attribute_that_may_change_an_ops_meaning_keeps_the_op() {
    let with = |function: &str, op: &str| {
        let source = format!(
            "func.func @f(%a: f32) -> f32 attributes {{{function}}} {{
              %r = arith.addf %a, %a {{{op}}} : f32
              return %r : f32
            }}"
        );
        assert_eq!(verdict_on(&source, |_| {}), None);
        verdict_on(&source, |ops| {
            replace(&mut ops[0], "llvm.fadd");
            let Op::Known(op) = &mut ops[0] else { panic!("a known op") };
            op.attributes = None;
        })
    };
    assert_eq!(with("my.origin, no_inline", "my.note"), None);
    assert!(with("", "arith.toward_zero").unwrap().contains("its attribute `arith.toward_zero`"));
    assert!(with("denormal_fp_math", "").unwrap().contains("attribute `denormal_fp_math`"));
}

#[test]
fn a_pass_may_not_use_undef_more_often() {
    let source = "func.func @f() -> i8 {
      %u = llvm.mlir.undef : i8
      %two = arith.constant 2 : i8
      %t = arith.addi %u, %two : i8
      %r = arith.muli %t, %two : i8
      return %r : i8
    }";
    assert_eq!(verdict_on(source, |_| {}), None);
    let doubled = verdict_on(source, |ops| {
        replace(&mut ops[3], "arith.addi");
        let Op::Known(op) = &mut ops[3] else { panic!("a known op") };
        op.operands[1] = op.operands[0];
    });
    assert!(doubled.unwrap().contains("refuted"));
}

#[test]
fn a_pass_that_leaves_the_width_of_index_open_must_be_right_at_both() {
    let source = "func.func @f(%a: index) -> index {
      %c = arith.constant 4294967295 : index
      %low = arith.andi %a, %c : index
      %r = arith.maxui %low, %low : index
      return %r : index
    }";
    let signed = verdict_on(source, |ops| {
        replace(&mut ops[2], "arith.minsi");
        let Op::Known(constant) = ops[0].clone() else { panic!("a known op") };
        let Op::Known(op) = &mut ops[2] else { panic!("a known op") };
        op.operands[1] = constant.results[0];
    });
    assert!(signed.unwrap().contains("index has 32 bits"));
}

#[test]
fn an_op_in_a_cycle_must_be_refined_whatever_comes_round() {
    let source = "func.func @f(%a: i8) {
      %first = arith.addi %second, %a : i8
      %second = arith.maxui %first, %first : i8
      my.output %first : i8
    }";
    assert_eq!(verdict_on(source, |ops| replace(&mut ops[1], "arith.minsi")), None);
    let found = verdict_on(source, |ops| replace(&mut ops[1], "arith.addi")).unwrap();
    assert!(found.contains("refuted") && found.contains("the value of %second"), "{found}");
    let found = verdict_on(source, |ops| drop(ops.remove(1))).unwrap();
    assert!(found.contains("uses a value that nothing defines"), "{found}");
}
