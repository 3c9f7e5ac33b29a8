//! Graph regions, whose ops may use their own results and later ones.

use crate::{PLUMB, assert_has, folder_with};
use std::fmt::Write;

const RULES: &str = "dialect net {
  structure module(isolated, function, graph, converts)
  structure output(converts) { is return }
}
target words { type i8 in i32  type any  shape scalar }
pass widen {
  target words
  conversion full
  rule add { arith.addi(narrow(a: i32): i8, narrow(b: i32): i8) => narrow(arith.addi(a, b)) }
}";

fn module(name: &str, ops: &str) -> String {
    format!("net.module @{name}(%x: i8, %y: i8) -> i8 {{\n{ops}\n  net.output %v0 : i8\n}}\n")
}

/// Ops whose operands are any of the values, and often such that a rule removes the op.
fn tangle(seed: u64) -> String {
    let (mut rng, mut ops) = (fastrand::Rng::with_seed(seed), String::new());
    let count = rng.usize(1..8);
    for at in 0..count {
        let name = ["addi", "addi", "andi", "ori", "xori", "subi"][rng.usize(..6)];
        let mut operand = || match rng.usize(..count + 3).checked_sub(3) {
            Some(other) => format!("%v{other}"),
            None => ["%x", "%y", "%zero", "%zero"][rng.usize(..4)].to_owned(),
        };
        writeln!(ops, "  %v{at} = arith.{name} {}, {} : i8", operand(), operand()).unwrap();
    }
    let zero = "  %zero = arith.constant 0 : i8\n";
    module(&format!("m{seed}"), &if rng.bool() { [zero, &ops] } else { [&ops, zero] }.concat())
}

#[test]
fn what_is_rewritten_in_a_cycle_is_validated() {
    let input: String = (0..60).map(tangle).collect();
    let folder = folder_with(&[("in.mlir", &input), ("net.rules", RULES)]);
    for pass in ["--canonicalize", "--cse", "--convert-arith-to-llvm", "--widen"] {
        let args = ["opt", "in.mlir", "--rules=net.rules", pass];
        let plain = folder.run(PLUMB, &args).exits(0).stdout;
        assert_ne!(plain, input);
        assert_eq!(
            folder.run(PLUMB, &[&args[..], &["--validate"]].concat()).exits(0).stdout,
            plain
        );
        // Reading it again shows that each value which is used is still defined.
        folder.write("out.mlir", &plain);
        folder.run(PLUMB, &["opt", "out.mlir", "--rules=net.rules"]).exits(0);
    }
}

#[test]
fn ops_out_of_order_are_executed_by_their_dependences() {
    let before = "  %v0 = arith.muli %sum, %two : i8
  %sum = arith.addi %x, %y : i8
  %two = arith.constant 2 : i8";
    let after = |name: &str, operand: &str| {
        let ops = format!("  %v0 = arith.addi %s, %s : i8\n  %s = arith.{name} %x, {operand} : i8");
        module("m", &ops)
    };
    let folder = folder_with(&[("before.mlir", &module("m", before)), ("net.rules", RULES)]);
    for (after, status, verdict) in [
        (after("addi", "%y"), 0, "1 proved"),
        (after("subi", "%y"), 1, "1 refuted"),
        (after("addi", "%v0"), 3, "cycles are not modelled"),
    ] {
        folder.write("after.mlir", &after);
        let args = ["validate", "before.mlir", "after.mlir", "--rules=net.rules"];
        assert_has(&folder.run(PLUMB, &args).exits(status).stdout, &[verdict]);
    }
}
