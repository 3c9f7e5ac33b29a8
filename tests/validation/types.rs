//! Declared types, types in parts, chains, static numbers and reductions.

use crate::{PLUMB, assert_has, folder_with};

const RULES: &str = r#"
dialect ring {
  shapes scalar | vector
  constants ring.constant

  type int(modulus: S)  for S: int {
    syntax "<$modulus>"  storage S  where slt(0, modulus)  invariant ult(value, modulus)
  }
  op constant(attr value: T) -> T  for T: ring.int { syntax "$value.bare : $T"  is constant }
  op next(a: T) -> T  for T: ring.int { syntax "$a : $T"  value urem(a + 1, T.modulus) }
  op xor(a: T, b: T...) -> T  for T: int { syntax "$operands : $T"  value a ^ b }
  op concat(high: A, low: B...) -> int(bits(A) + bits(B))  for A: int, B: int {
    syntax "$operands : $operands.type"
    value  shl(zext(high, type_of(result)), bits(B)) | zext(low, type_of(result))
  }
  op bit(a: T, attr at: number(i32)) -> like(T, i1)  for T: int {
    syntax "$a at $at.bare : $T"
    where  at < bits(T)
    value  is_odd(lshr(a, at))
  }
  op swap(z: C) -> C  for C: complex { syntax "$z : $C"  value (z.im, z.re)  bitwise }
}
"#;

/// A function of `%a` that returns `%r`.
fn function(argument: &str, result: &str, body: &str) -> String {
    format!("func.func @f(%a: {argument}) -> {result} {{\n{body}\nreturn %r : {result}\n}}\n")
}

/// Asserts that `after` is proved, and is refuted once the first of `damage` is replaced by the second.
#[track_caller]
fn is_judged(before: &str, after: &str, damage: [&str; 2]) -> String {
    let damaged = after.replacen(damage[0], damage[1], 1);
    let files = [("a", before), ("b", after), ("c", &damaged), ("ring.rules", RULES)];
    let folder = folder_with(&files);
    for flags in [&[][..], &["--no-poison-args"]] {
        folder
            .run(PLUMB, &[&["validate", "a", "b", "--rules=ring.rules"], flags].concat())
            .exits(0);
    }
    folder.run(PLUMB, &["validate", "a", "c", "--rules=ring.rules"]).exits(1).stdout
}

#[test]
fn an_argument_that_breaks_its_invariant_is_poison() {
    let ty = "!ring.int<17 : i8>";
    let before = function(ty, ty, &format!("%r = ring.next %a : {ty}"));
    let body = "%last = arith.constant 16 : i8
        %zero = arith.constant 0 : i8
        %one = arith.constant 1 : i8
        %wraps = arith.cmpi eq, %a, %last : i8
        %sum = arith.addi %a, %one : i8
        %r = arith.select %wraps, %zero, %sum : i8";
    let found = is_judged(&before, &function("i8", "i8", body), ["16", "17"]);
    assert_has(&found, &["the result is poison", "16 (0x10)"]);

    let constant = |value| function(ty, ty, &format!("%r = ring.constant {value} : {ty}"));
    is_judged(&constant(3), &constant(3), [" 3 ", " 20 "]);
}

#[test]
fn a_wide_integer_is_held_in_its_halves() {
    let before = "%c = arith.constant 32 : i64
        %up = arith.shli %a, %c : i64
        %r = arith.xori %up, %a : i64";
    let after = "%zero = arith.constant dense<0> : vector<2xi32>
        %up = vector.shuffle %zero, %a [0, 2] : vector<2xi32>, vector<2xi32>
        %r = arith.xori %up, %a : vector<2xi32>";
    let after = function("vector<2xi32>", "vector<2xi32>", after);
    is_judged(&function("i64", "i64", before), &after, ["[0, 2]", "[3, 0]"]);
}

#[test]
fn a_complex_number_is_held_in_a_vector_or_a_struct() {
    let before = function("complex<f32>", "complex<f32>", "%r = ring.swap %a : complex<f32>");
    let ty = "vector<2xf32>";
    let after = function(ty, ty, &format!("%r = vector.shuffle %a, %a [1, 0] : {ty}, {ty}"));
    is_judged(&before, &after, ["[1, 0]", "[1, 1]"]);
    let ty = "!llvm.struct<(f32, f32)>";
    let body = format!(
        "%re = llvm.extractvalue %a[0] : {ty}
        %im = llvm.extractvalue %a[1] : {ty}
        %half = llvm.insertvalue %im, %a[0] : {ty}
        %r = llvm.insertvalue %re, %half[1] : {ty}"
    );
    is_judged(&before, &function(ty, ty, &body), ["%re, %half", "%im, %half"]);
}

#[test]
fn a_chain_is_folded_from_the_left_and_a_number_is_read() {
    let before = "%one = ring.xor %a : i4
        %none = ring.xor %one, %a, %a, %a : i4
        %wide = ring.concat %none, %a, %none : i4, i4, i4
        %r = ring.bit %wide at 5 : i12";
    let after = function("i4", "i1", "%r = ring.bit %a at 1 : i4");
    is_judged(&function("i4", "i1", before), &after, ["at 1", "at 2"]);
}

#[test]
fn a_reduction_combines_every_lane() {
    let before =
        function("vector<3xi8>", "i8", "%r = vector.reduction <maxsi>, %a : vector<3xi8> into i8");
    let after = "%x:3 = vector.to_elements %a : vector<3xi8>
        %m = arith.maxsi %x#2, %x#0 : i8
        %r = arith.maxsi %m, %x#1 : i8";
    is_judged(&before, &function("vector<3xi8>", "i8", after), ["%x#2", "%x#1"]);
}

#[test]
fn an_audit_makes_programs_of_each_such_op() {
    let folder = folder_with(&[("ring.rules", RULES)]);
    let flags = ["audit", "--rules=ring.rules", "--ops=ring,vector.reduction", "--programs=300"];
    folder
        .run(PLUMB, &[&flags[..], &["--", "tee", "-a", "seen"]].concat())
        .exits(0)
        .says("300 proved");
    let ops =
        ["ring.next", "ring.constant", "ring.concat", "ring.bit", "ring.swap", "vector.reduction"];
    assert_has(&folder.read("seen"), &ops);
}
