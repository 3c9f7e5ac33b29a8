use crate::PLUMB;
use plumb_testkit::Folder;

/// What `verify` advises for a false rule.
fn repair(rule: &str) -> String {
    let text = Folder::with_rules(&format!("pass p {{ rule r {{ {rule} }} }}"))
        .run(PLUMB, &["verify"])
        .exits(1)
        .stdout;
    let advice = text.split_once("help: the rule is proved once you").unwrap_or_default().1;
    advice.split("\n\n").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

macro_rules! cases {
    ($($name:ident: $rule:expr => $advice:expr,)*) => {$(
        #[test]
        fn $name() {
            assert_eq!(repair($rule), $advice);
        }
    )*};
}

cases! {
    a_constant: "arith.muli(x, const c) => arith.shli(x, log2(c))"
        => "add `if is_pow2(c)` (c is a power of two)",
    a_family_of_constants_before_one_value: "arith.divsi(x, const c) => arith.shrsi(x, log2(c))"
        => "- add `if is_negative(known_zeros(x))` (x is known not to be negative) - add `if is_pow2(c)` (c is a power of two)",
    a_signed_power: "arith.divsi[exact](x: i32, const c) => arith.shrsi(x, log2(c))"
        => "add `if is_pow2(c) && sgt(c, 0)` (c is a positive power of two)",
    one_value_where_nothing_else_will_do: "arith.ori(x: i8, const c) => x" => "add `if c == 0` (c is zero)",
    a_case: "arith.cmpi(x: i8, y) => arith.cmpi[sgt](y, x)" => "match `arith.cmpi[slt](x: i8, y)`",
    a_constant_beside_a_guard: "arith.remui(x, const c): i32 => arith.andi(x, c - 1)  if c != 1"
        => "add `if is_pow2(c)` (c is a power of two)",
    a_float_constant: "arith.addf[!nsz](x: f32, const c) => x"
        => "- match `arith.addf[!roundingmode, !nsz](x: f32, const c)` - add `if c == -0.0` (c is -0)",
    two_constants: "arith.shrui(arith.shrui(x: i16, const a), const b) => arith.shrui(x, a + b)"
        => "add `if ult(a + b, bits(a))` (a + b is less than the width)",
    a_flag: "arith.cmpi[sgt](arith.addi(x: i32, 1), x) => true" => "match `arith.addi[nsw](x: i32, 1)`",
    a_flag_beside_another: "arith.shrui(arith.shli[..f](x: i8, y), y) => x"
        => "match `arith.shli[nuw, ..f](x: i8, y)`",
    a_named_type: "arith.addi(x: T, x) => arith.shli(x, 1)" => "add `for T: i2..i128 | index`",
    an_unnamed_type: "arith.addi(x, y) => arith.xori(x, y)"
        => "put `: T` after `arith.addi(x, y)`, and add `for T: i1`",
    known_bits: "arith.extsi(x: i8): i16 => arith.extui(x)"
        => "add `if is_negative(known_zeros(x))` (x is known not to be negative)",
    none_for_a_rule_that_is_never_right: "arith.xori(x: i8, -1) => x" => "",
}
