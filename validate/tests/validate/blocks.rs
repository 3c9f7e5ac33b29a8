//! Rewrites in place, made by changing the ops of a parsed body as a faulty pass might.

use crate::{registry, validator};
use plumb_ir::{Op, OpKey, Piece};
use plumb_mlir::{Mlir, ParseOptions};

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
    let mlir = Mlir::new(SOURCE, registry());
    let before = mlir.parse(ParseOptions::default()).unwrap().body;
    let mut after = before.clone();
    let Op::Foreign(function) = &mut after.region.blocks[0].ops[0] else { panic!("a function") };
    let Some(Piece::Region(body)) = function.pieces.last_mut() else { panic!("its body") };
    change(&mut body.blocks[0].ops);
    let rejection = validator().rewrite(mlir, (&before, &after), &[], None).err()?;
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
fn an_op_with_effects_may_not_go() {
    assert!(verdict(|ops| drop(ops.remove(1))).unwrap().contains("`my.check`: it was removed"));
}
