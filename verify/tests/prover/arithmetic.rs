//! Rules that stall a SAT solver: on remainders, on quotients by a constant, and on slices of bits.

use crate::{counterexample, judge_file};
use plumb_ir::Reach;
use plumb_verify::{Judgement, Method};

const HELPERS: &str = "
fn wide(x) = zext(x, int(2 * bits(x)))
dialect test {
  op mulmod(a: T, b: T, attr q: T) -> T  for T: int {
    poison uge(a, q) || uge(b, q)
    value  trunc(urem(wide(a) * wide(b), wide(q)), T)
  }
  op concat(a: A, b: B) -> R  for A: int, B: int, R: int {
    where bits(A) < bits(R) && bits(B) < bits(R) else \"too narrow\"
    value shl(zext(a, R), bits(B)) | zext(b, R)
  }
}";

/// Each rule with `right` in the place of `$` is proved by `method` at all of its widths, and with `wrong` is refuted.
fn check(method: Method, rules: &[[&str; 3]]) {
    for [rule, right, wrong] in rules {
        let judge = |part| {
            judge_file(&format!(
                "{HELPERS} pass test {{ rule it {{ {} }} }}",
                rule.replace('$', part)
            ))
        };
        let Judgement::Holds(held) = judge(right) else { panic!("{rule}") };
        assert_eq!(held.claim.reach, Reach::AllWidths, "{rule}");
        assert!(held.proof.methods.contains(&method), "{rule}");
        counterexample(judge(wrong));
    }
}

#[test]
fn remainders_and_quotients_are_proved_for_every_constant() {
    let regrouped =
        "test.mulmod(test.mulmod(x: T, const a, q), const b, p) => test.mulmod(x, $, q)  if p == q";
    let divides =
        "arith.remui(arith.remui(x, const a), const b) => arith.remui(x, b)  if b != 0 && $ == 0";
    let reciprocal = "arith.divui(x: i32, const d) =>
        arith.trunci(arith.shrui(arith.muli((arith.extui(x): i128), udiv(shl(1, n) + wide(wide(d - 1)), wide(wide(d)))), n))
        let n = wide(wide($ - clz(d - 1)))  if d != 0";
    let signed = "arith.divsi(x: i32, const d) =>
        arith.subi(arith.shrsi(arith.addi(arith.mulsi_extended(x, m).1, x), l - 1), arith.shrsi(x, 31))
        let l = 32 - clz(d - 1)  let m = trunc(udiv(shl(1, wide(l) + 31), wide(d)), i32) + $  if slt(1, d)";
    let shifts = "arith.addi(arith.shli(x, s), arith.shli(y, s)) => arith.shli($(x, y), s)";
    check(
        Method::Algebra,
        &[
            [regrouped, "trunc(urem(wide(a) * wide(b), wide(q)), T)", "urem(a * b, q)"],
            [divides, "urem(a, b)", "urem(b, a)"],
            [reciprocal, "64", "63"],
            [signed, "1", "0"],
            [shifts, "arith.addi", "arith.ori"],
        ],
    );
}

#[test]
fn moves_of_bits_are_proved_at_every_combination_of_widths() {
    let equal = "arith.cmpi[eq](test.concat(a: A, b: B): R, test.concat(c: A, d: B)) =>
        arith.andi(arith.cmpi[eq](a, c), arith.cmpi[eq](b, d))  if bits(A) + bits(B) <= bits(R) + $";
    let order =
        "arith.cmpi[..f](test.concat(a: A, x: B): R, test.concat(b: A, x)) => arith.cmpi[..f](a, b)
        if bits(A) + bits(B) $ bits(R)";
    let high = "arith.trunci(arith.shrui(test.concat(a: A, b: B): R, const n)): A => a
        if n == bits(B) && bits(A) + bits(B) <= bits(R) + $";
    let shifts =
        "arith.shrui(arith.shrui(x: T, const a), const b) => $(x, a + b)  if ult(a + b, bits(T))";
    check(
        Method::Positions,
        &[
            [equal, "0", "1"],
            [order, "==", "<="],
            [high, "0", "1"],
            [shifts, "arith.shrui", "arith.shrsi"],
        ],
    );
}
