//! Declared types, their parameters and their invariants.

use crate::{Project, refuted, rejected};

const DIGIT: &str = r#"
dialect d {
  /// A number from 0 to `largest`.
  type digit(largest: S) for S: int {
    storage S
    syntax "<$largest>"
    where largest != 0 else "a digit has two values or more"
    invariant ule(value, largest)
  }
  type fixed(scale: i8) for S: int { storage S  syntax "<$S.bits, $scale.bare>" }
  constants d.constant, arith.constant

  op constant(attr value: T) -> T for T: d.digit { syntax "$value.bare : $T"  is constant  partial }
  op mirror(a: T) -> T for T: d.digit { syntax "$a : $T"  value T.largest - a }
  op raw(a: T) -> storage(T) for T: d.digit | d.fixed { syntax "$a : $T"  value a }
  op clamp(a: storage(T)) -> T for T: d.digit { syntax "$a : $T"  value umin(a, T.largest) }
  op unchecked(a: storage(T)) -> T for T: d.digit { syntax "$a : $T"  value a }
  op scale(a: T) -> like(T, i8) for T: d.fixed { syntax "$a : $T"  value T.scale }
}
target stored { type d.digit in storage  type any  shape scalar | vector | tensor }
"#;

fn project() -> Project {
    Project::proved(&format!(
        "{DIGIT}
        pass simplify {{
          fold d
          cleanup
          rule clamp_raw {{ d.clamp(d.raw(x: T)): T => x }}
          rule mirror_twice {{ d.mirror(d.mirror(x)) => x }}
          rule scale {{ d.scale(_: T) => T.scale }}
        }}
        pass lower {{
          target stored
          illegal d.constant, d.mirror
          rule constant {{ d.constant(c) => narrow(arith.constant(c)) }}
          rule mirror {{ d.mirror(narrow(a)): T => narrow(arith.subi[nuw](T.largest, a)) }}
        }}"
    ))
}

#[test]
fn a_rule_reads_the_parameters_of_each_type_that_it_meets() {
    let project = project();
    let lower = |ty: &str| {
        let body = format!("%r = d.mirror %a : {ty}\nreturn %r : {ty}");
        project.rewritten("--lower", &format!("(%a: {ty}) -> {ty}"), &body)
    };
    assert!(lower("!d.digit<9 : i4>").contains("arith.constant -7 : i4"));
    assert!(lower("!d.digit<9>").contains("arith.constant 9 : i64"));
    assert!(lower("!d.digit< 0x63:i100 >").contains("arith.constant 99 : i100"));
    assert!(lower("tensor<2x!d.digit<9 : i8>>").contains("dense<9> : tensor<2xi8>"));

    let body = "%r = d.scale %a : !d.fixed<12, -3>\nreturn %r : i8";
    let scale = project.rewritten("--simplify", "(%a: !d.fixed<12, -3>) -> i8", body);
    assert_eq!(scale, "%r = arith.constant -3 : i8\nreturn %r : i8");
}

#[test]
fn one_type_variable_is_one_value_of_each_parameter() {
    let project = project();
    let through = |ty: &str| {
        let body =
            format!("%0 = d.raw %a : !d.digit<9 : i8>\n%1 = d.clamp %0 : {ty}\nreturn %1 : {ty}");
        project.rewritten("--simplify", &format!("(%a: !d.digit<9 : i8>) -> {ty}"), &body)
    };
    assert!(through("!d.digit<9 : i8>").starts_with("return %a"));
    assert!(through("!d.digit<0x9: i8>").starts_with("return %a"));
    assert!(through("!d.digit<5 : i8>").contains("d.clamp"));
}

#[test]
fn constants_fold_and_a_broken_invariant_is_poison() {
    let project = project();
    let fold = |value: u8| {
        let ty = "!d.digit<9 : i8>";
        let body = format!(
            "%c = arith.constant {value} : i8\n%0 = d.unchecked %c : {ty}\n%1 = d.mirror %0 : {ty}\nreturn %1 : {ty}"
        );
        project.rewritten("--simplify", &format!("() -> {ty}"), &body)
    };
    assert!(fold(2).starts_with("%1 = d.constant 7 : !d.digit<9 : i8>\n"));
    assert!(!fold(12).contains("d.constant"));
}

#[test]
fn a_type_outside_its_declaration_is_an_error_or_is_left_alone() {
    let project = project();
    let function = |ty: &str| {
        format!("func.func @f(%a: {ty}) -> {ty} {{\n%r = d.mirror %a : {ty}\nreturn %r : {ty}\n}}")
    };
    let lower = |ty| project.run(&["--lower"], &function(ty)).exits(1);
    lower("!d.digit<0 : i8>").says("a digit has two values or more");
    for ty in ["!d.digit<9 : i200>", "!d.digit<300 : i8>", "!d.digit<9 : f32>", "!d.digit"] {
        lower(ty).says("in.mlir:2:6: error").says(&format!("'{ty}' does not fit the declaration"));
        assert!(project.run(&["--simplify"], &function(ty)).exits(0).stdout.contains(ty));
    }
}

#[test]
fn a_rule_must_hold_for_every_parameter() {
    refuted(DIGIT, "d.mirror(x: T) => x  for T: d.digit").says("largest");
    // Only at one value of 2^64.
    let rule = "d.raw(d.clamp(x): T) => x  if T.largest == -1 || T.largest == 12345678901";
    refuted(DIGIT, &rule.replace("x): T)", "x: i64): T)")).says("12345678901");
    // The two digits are of different types.
    refuted(DIGIT, "d.raw(d.clamp(d.raw(x: A)): B) => d.raw(x)  for A: d.digit");
}

#[test]
fn a_lowering_must_keep_the_invariant() {
    let rules = format!(
        "{DIGIT} pass p {{ target stored  rule r {{ d.clamp(a) => narrow(arith.addi(a, 0)) }} }}"
    );
    rejected(&rules).says("refuted: p/r");
}

#[test]
fn a_declared_type_passes_through_ops_of_any_type() {
    let (ty, project) = ("!d.digit<9 : i8>", project());
    let body = format!("%r = arith.select %c, %a, %a : {ty}\nreturn %r : {ty}");
    let left = project.rewritten("--canonicalize", &format!("(%c: i1, %a: {ty}) -> {ty}"), &body);
    assert_eq!(left, format!("return %a : {ty}"));
}

#[test]
fn an_obligation_is_proved_where_a_parameter_is_fixed() {
    let op = |signature: &str| {
        format!(
            "{DIGIT} dialect d {{ op sub(a: T, b: T) -> {signature} value a - b  commutative }} }}"
        )
    };
    rejected(&op("d.digit(i8, 100) for T: i8 {")).says("cannot be written out");
    rejected(&op("U for T: i8, U: d.digit { where U.S == i8  where U.largest == 100"))
        .says("refuted: d.sub:commutative");
}

#[test]
fn an_opaque_type_is_not_told_from_a_declared_one() {
    let op = "op pick(a: T, b: T) -> T for T: any { value if T == complex(f32) { b } else { a } }";
    rejected(&format!("dialect d {{ {op} }} pass p {{ rule r {{ d.pick(a, _) => a }} }}"))
        .says("cannot be compared");
}

#[test]
fn a_constant_that_breaks_its_invariant_folds_as_poison() {
    let freeze = r#"op freeze(a: T) -> storage(T) for T: d.digit {
      syntax "$a : $T"
      value if is_poison(a) { 0 } else { a }
      allow is_poison(a) && ule(result, T.largest)
    }"#;
    let project =
        Project::proved(&format!("{DIGIT} dialect d {{ {freeze} }} pass p {{ fold d  cleanup }}"));
    let body = "%c = d.constant 10 : !d.digit<9 : i8>\n%r = d.freeze %c : !d.digit<9 : i8>\nreturn %r : i8";
    assert_eq!(
        project.rewritten("--p", "() -> i8", body),
        "%r = arith.constant 0 : i8\nreturn %r : i8"
    );
}
