//! Rules that no law gives. Each is filled in from a sketch of its ops and of itself.
//!
//! In a sketch, `@` starts the name of an op, and one of the texts in `` `a; b` `` is chosen. Some
//! choices are mistakes.

use super::dialect::Dialect;
use crate::generate::dice::Dice;

/// Beside the op `x` that an approximate rule replaces, `x_near` gives what the rule does, and
/// `x_in_range` is undefined outside the rule's range.
pub const NEAR: &str = "_near";
pub const IN_RANGE: &str = "_in_range";

const NO_OPERANDS: &str = "
  op @three() `; [p]` -> T  for T: i4 | i8 { value 3  `; cost 1; syntax \": $T\"; poison has(FEATURE)` }
  op @plus(a: T) -> T  for T: i4 | i8 { value a + `3; 3; 3; 3; 2`  `; cost 40` }
  op @zero(a: T) -> T  for T: i4 | i8 { value a - a }";

const POISON: &str = "
  op @shift(a: T, `; ; single` n: T) -> T  for T: i4 | i8 { poison ugt(n, `3; 3; 4`)  value shl(a, n) }
  op @risky(a: T) -> T  for T: i4 | i8 { poison `has(FEATURE); bits(T) == 4`  value a }";

const OPAQUE: &str = "
  op @pick(c: bool_like(T) | i1, a: T, b: T) -> T  for T: opaque | i8 {
    `; poison if c { is_poison(a) } else { is_poison(b) }`  value if c { a } else { b }
  }
  op @alike(a: S, b: T) -> bool_like(T)  for S: opaque | i8, T: opaque | i8 { value S == T }";

const TABLE: &str = "
  for (NAME, F, COST) in [(@low, umin, 1), (@high, `smax; smax; umax`, 40)] {
    op NAME(a: T, b: T) -> T  for T: i4 | i8 { value F(a, b)  cost COST  `; commutative` }
  }";

const ROUNDING: &str = "
  op @sum(a: T, b: T) [arith.roundingmode] -> T  for T: f16 { value fadd(a, b, roundingmode) }
  op @sum_down(a: T, b: T) -> T  for T: f16 { value fadd(a, b, `downward; downward; upward`) }";

const LIBRARY: &str = "
  op @exp(a: T) -> T  for T: f32 { value fexp(a)  assumes transcendentals }
  op @exp_of_sum(a: T, b: T) -> T  for T: f32 { value fexp(fadd(a, b)) }";

/// Each is some ops, and a rule on them. `ROWS` ends the head of a table. With no `for`, `T` is
/// `i4 | i8`. `FEATURE` is one of the target's, and `A_POISON` is an op that makes poison.
const SKETCHES: &[[&str; 2]] = &[
    [NO_OPERANDS, "@three(): T => `3; 3; @plus(0); 2`"],
    [NO_OPERANDS, "arith.addi(x: T, @three()) => @plus(x)"],
    [NO_OPERANDS, "@plus(x: T) => `; lanewise` arith.addi(x, @three())"],
    [NO_OPERANDS, "@plus(@zero(x: T)) => @three()"],
    [
        POISON,
        "@risky(x: T) => `; lanewise` if `has(FEATURE); bits(T) == 4` { A_POISON } else { x }",
    ],
    [POISON, "@shift(x: T, n) => arith.select(arith.cmpi[ult](n, 4), @shift(x, n), A_POISON)"],
    [POISON, "@risky(x: T) => arith.select(arith.cmpi[`eq; ule; ne`](x, x), x, A_POISON)"],
    [OPAQUE, "@pick(c, x: T, y) => arith.select(c, `x, y; x, y; y, x`)  for T: opaque | i8"],
    [OPAQUE, "@pick(`c, x: T, x; true, x: T, y; c, x: T, y`) => x  for T: opaque | i8"],
    [OPAQUE, "@alike(x: S, y: T) => `S == T; S == T; true`  for S: opaque | i8, T: opaque | i8"],
    [
        TABLE,
        "for (OP, TO) in [(@low, arith.minui), (@high, arith.maxsi)] ROWS OP(x: T, y) => TO(y, x)",
    ],
    [
        ROUNDING,
        "@sum`[downward]; [downward]; [!roundingmode]`(x: T, y) => @sum_down(y, x)  for T: f16",
    ],
    [ROUNDING, "@sum_down(x: T, y) => @sum[roundingmode = downward](x, y)  for T: f16"],
    [
        LIBRARY,
        "@exp(arith.addf`[!roundingmode]; [!roundingmode];`(x: T, y)) => @exp_of_sum(y, x)  for T: f32  assumes transcendentals",
    ],
];

/// `sketch`, with each choice made.
fn choose(dice: &Dice, sketch: &str) -> String {
    let parts = sketch.split('`').enumerate().map(|(at, part)| match at % 2 {
        0 => part,
        _ => dice.pick(&Vec::from_iter(part.split(';'))).trim(),
    });
    parts.collect()
}

impl Dialect<'_> {
    /// Declares the ops, and gives the rule.
    fn fill_in(&mut self, name: &str, ops: &str, rule: &str) -> String {
        let (dice, stem) = (self.dice, self.fresh("o") + "_");
        let feature = dice.pick(&self.features);
        let fill = |sketch, stem: &str| {
            choose(dice, sketch).replace('@', stem).replace("FEATURE", &feature) + "\n"
        };
        self.ops += &fill(ops.trim_start_matches('\n'), &stem);
        let poison = format!("{}.poison()", dice.pick(&["ub", &self.name]));
        let rule = fill(rule, &format!("{}.{stem}", self.name)).replace("A_POISON", &poison);
        let rule = if rule.contains(" for T") { rule } else { rule + "    for T: i4 | i8\n" };
        let head = format!("{}rule {name}", dice.pick(&["", "", "", "optional "]));
        match rule.split_once(" ROWS ") {
            Some((table, rule)) => format!("  {table} {{ {head} {{\n    {rule}  }} }}\n"),
            None => format!("  {head} {{\n    {rule}  }}\n"),
        }
    }

    pub fn sketched_rule(&mut self, name: &str) -> String {
        let [ops, rule] = self.dice.pick(SKETCHES);
        self.fill_in(name, ops, rule)
    }

    /// Replaces `a + a * a` by something near `a`. It `narrows` if it works on containers.
    pub fn approximate_rule(&mut self, name: &str, narrows: bool) -> String {
        // The last gives what no container of a narrower type may hold.
        let near = "`a; if flt(a, 1.0) { a } else { 1.0 }; fminimum(a, (2.0: T)); fmul(a, 1.0001)`";
        let range = "flt(fabs(a), `0.01; 0.01; 0.001; 0.01; 0.5`)";
        let [near, range] = [near, range].map(|sketch| choose(self.dice, sketch));
        let signature = "-> T  for T: f16 | bf16 | f32";
        let ops = format!(
            "
  op @exact(a: T) `[arith.fastmath]; [arith.fastmath]; [arith.fastmath];` {signature} {{ value fadd(a, fmul(a, a)) }}
  op @exact{NEAR}(a: T) {signature} {{ value {near} }}
  op @exact{IN_RANGE}(a: T) {signature} {{ ub !{range}  value a }}
  op @fast(a: T) {signature} {{ value {near}  cost 1  `; ; ; ; ; ub flt(2.0, a)` }}"
        );
        let sides = match narrows {
            true => "@exact(narrow(a): T) => `; ; lanewise` narrow(@fast(a))",
            false => "@exact(a: T) => `; ; lanewise` @fast(a)",
        };
        let error = "`0.03 relative; 0.001 absolute; 40 ulp`";
        let rule = format!("{sides}  for T: `f16; bf16`  approximate within {error} when {range}");
        self.fill_in(name, &ops, &rule)
    }
}
