//! Large inputs. `PLUMB_CHAIN` sets the length of the chain of ops.

use crate::{failure, functions, messages, opt};

#[test]
fn the_output_does_not_depend_on_the_threads() {
    let source = functions(3000);
    let on =
        |threads| opt(&["--canonicalize", "--convert-math-to-nvvm", "--threads", threads], &source);
    let alone = on("1");
    assert_eq!(alone.matches("llvm.func").count(), 3);
    assert_eq!(alone.matches("llvm.call").count(), 3000);
    assert!(alone == on("2") && alone == on("7"));
}

#[test]
fn the_first_error_is_the_one_reported_on_any_number_of_threads() {
    let source = functions(3000)
        .replace("math.isnan %x", "math.isnan %y")
        .replace("isfinite %x", "isfinite");
    let alone = failure(&["--threads=1"], &source);
    assert!(alone.starts_with("<stdin>:7005:") && alone.lines().count() == 3, "{alone}");
    assert_eq!(failure(&["--threads=4"], &source), alone);
}

#[test]
fn a_long_chain_overflows_no_stack() {
    let length = std::env::var("PLUMB_CHAIN").map_or(30_000, |length| length.parse().unwrap());
    let step = |index| {
        format!("  %{} = arith.{} %{index}, %a : i32\n", index + 1, ["muli", "xori"][index % 2])
    };
    let steps: String = (0..length).map(step).collect();
    let source =
        format!("func.func @f(%0: i32, %a: i32) -> i32 {{\n{steps}  return %{length} : i32\n}}\n");
    let lowered = opt(&["--canonicalize", "--convert-arith-to-llvm"], &source);
    assert_eq!(lowered.matches("= llvm.").count(), length);
}

#[test]
fn a_chain_of_ops_with_constants_takes_a_rewrite_for_each() {
    let length = 3000;
    for op in ["xori", "ori", "andi", "addi"] {
        let step = |at: usize| {
            let k =
                if op == "andi" { !(1 << (at % 13)) } else { (at as i32 * 7919 % 4096) * 2 + 1 };
            format!(
                "%k{at} = arith.constant {k} : i32\n%{} = arith.{op} %{at}, %k{at} : i32\n",
                at + 1
            )
        };
        let steps: String = (0..length).map(step).collect();
        let source = format!("func.func @f(%0: i32) -> i32 {{\n{steps}return %{length} : i32\n}}");
        let stats = messages(&["--canonicalize", "--stats"], &source);
        let count = stats.strip_prefix("canonicalize: ").and_then(|it| it.split(' ').next());
        assert!(count.is_some_and(|it| it.parse::<usize>().unwrap() < 2 * length), "{op}: {stats}");
        assert!(opt(&["--canonicalize"], &source).matches("arith.").count() < 20, "{op}");
    }
}

#[test]
fn the_deepest_regions_are_rewritten() {
    let depth = plumb_mlir::limits::NESTING;
    let inside = "%0 = arith.constant 1 : i8\n%1 = arith.addi %0, %0 : i8\nmy.use %1\n";
    let source = "my.op {\n".repeat(depth) + inside + &"}\n".repeat(depth);
    assert!(opt(&["--canonicalize"], &source).contains("arith.constant 2 : i8"));
}
