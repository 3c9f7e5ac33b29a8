//! A long block is rewritten in windows, and a region block by block. Neither may show.

use crate::{Rules, proved};

fn tidy() -> Rules {
    proved(
        "pass p {
           cleanup  reconcile  fold arith
           rule cancel { arith.subi(arith.addi(a, b), b): i32 => a }
           rule mask { arith.andi(x, const m): i32 => x  if (known_zeros(x) | m) == -1 }
         }
         known widened { arith.extui(a: i8): i32 => zeros -256 }",
    )
}

const BEFORE: &str = "func.func @f(%a: i32, %b: i32, %byte: i8) -> (i32, i32, i32, i32, i32) {
    %sum = arith.addi %a, %b : i32
    %product = arith.muli %a, %b : i32
    %wide = arith.extui %byte : i8 to i32
    %mask = arith.constant 255 : i32
    %cast = builtin.unrealized_conversion_cast %a : i32 to index\n";

const AFTER: &str = "%0 = arith.subi %sum, %b : i32
    %1 = arith.muli %b, %a : i32
    %2 = arith.andi %wide, %mask : i32
    %3 = builtin.unrealized_conversion_cast %cast : index to i32
    return %0, %1, %2, %3, %product : i32, i32, i32, i32, i32\n}";

#[test]
fn rewrites_reach_across_windows_and_blocks() {
    for between in [
        String::new(),
        "\"test.op\"() : () -> ()\n".repeat(5000),
        "cf.br ^next\n^next:\n".to_owned(),
    ] {
        let run = tidy().run(&format!("{BEFORE}{between}{AFTER}"));
        run.has_in_order(&["return %a, %product, %wide, %a, %product"]);
        assert_eq!((run.count("arith."), run.count("unrealized")), (2, 0));
    }
}

#[test]
fn ops_of_sibling_blocks_are_not_merged() {
    let run = tidy().run(
        "func.func @f(%a: i32, %c: i1) -> i32 {
           cf.cond_br %c, ^left, ^right
         ^left:
           %0 = arith.muli %a, %a : i32
           return %0 : i32
         ^right:
           %1 = arith.muli %a, %a : i32
           return %1 : i32
         }",
    );
    assert_eq!(run.count("arith.muli"), 2);
}

#[test]
fn a_chain_of_constants_folds_through_every_window() {
    let steps: String = (0..5000)
        .map(|step| format!("%v{} = arith.addi %v{step}, %v0 : i32\n", step + 1))
        .collect();
    let run = tidy().run(&format!(
        "func.func @f() -> i32 {{\n%v0 = arith.constant 1 : i32\n{steps}return %v5000 : i32\n}}"
    ));
    run.has_in_order(&["arith.constant 5001 : i32"]);
    assert_eq!(run.count("arith."), 1);
}
