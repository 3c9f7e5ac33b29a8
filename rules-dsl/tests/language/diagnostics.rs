//! Each wrong file's messages are a snapshot.

fn check(name: &str, text: &str) {
    let program = plumb_dsl::load_text("test.rules", text);
    let diagnostics = program.check();
    assert!(!diagnostics.is_empty(), "{name} has no error");
    insta::assert_snapshot!(name, program.render(&diagnostics, false), text);
}

macro_rules! cases {
    ($($name:ident: $text:expr,)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), $text.trim_start());
        }
    )*};
}

cases! {
    a_syntax_error_in_each_item: "
fn twice(x) = x +
pass p {
  rule arrow { arith.addi(x, 0) -> x }
  rule fine { arith.addi(x, 0) => x }
  rule comma { arith.addi(x 0) => x }
  rlue keyword { arith.addi(x, 0) => x }
}
dialect d {
  op f(a: i8) -> i8 { vlaue a }
}",
    declared_types: r#"
dialect d {
  type no_storage(n: i8) { }
  type hidden(n: i8) { storage i8  syntax "<>" }
  type unbracketed(n: i8) { storage i8  syntax "$n" }
  type misspelt(n: i8) { storage i8  syntax "<$m>" }
  type real(x: f32) { storage i8 }
  type nested for S: opaque { storage S }
  type twice(n: i8, n: i8) { storage i8 }
  type clash(value: i8) { storage i8 }
  type fine(n: S) for S: int { storage S }
  op f(a: T) -> T for T: d.fien { value a }
}"#,
    uses_of_declared_types: r#"
dialect d {
  type fine(n: S) for S: int { storage S }
  type wide(n: i8) { storage i16  invariant ult(value, n) }
  op parameter(a: T) -> T for T: d.fine { value T.m }
  op part(a: T) -> T for T: complex { value (a.real, a.im) }
  op count(a: T) -> T for T: complex { value a.re }
  op plain(a: T) -> T for T: i8 { value T.n }
  op of_wide(a: T) -> T for T: d.wide { value a }
}"#,
    chains_and_numbers: r#"
dialect d {
  op sum(a: T, b: T...) -> T for T: i8 { value a + b  commutative  associative }
  op minus(a: T, b: T...) -> T for T: i8 { value a - b }
  op pair(a: T, b: T) -> T for T: i8 { value a }
  op first(a: T...) -> T for T: i8 { value a }
  op shift(a: T, by: number) -> T for T: i8 { value a }
}
pass p {
  rule two_rests { d.sum(..a, x, ..b) => x }
  rule ordered { d.minus(x, ..rest) => x }
  rule no_chain { d.pair(x, ..rest) => x }
  rule elsewhere { d.sum(x, ..rest) => d.minus(x, ..rest) }
}"#,
    options_and_lemmas: "
lemma small(x, d) { urem(x, d) == x  if ult(x, d) }
lemma circle(x) { x == x  using circle(x) }
pass p {
  option fast = maybe
  option width: 8 | 16 = 32
  option limit: f32 = 1
  option ops: [a, b]
  option ops = true
  option twice: 8 | 08 = 8
  rule guard { arith.addi(x, const c) => x  if small(c, c) }
  rule unknown { arith.addi(x, 0) => x  using smal(x, x) }
  rule count { arith.addi(x, 0) => x  using small(x) }
  rule case { arith.addi(x, 0) => x  if ops.c }
}",
    lane_moves: "
import vector
pass p {
  rule no_position { vector.extract(v) => v }
  rule no_move { arith.addi(x, 0) => x  if lane() == 0 }
  rule undefined { vector.extract(arith.divui(a, b), i) => vector.extract(arith.divui(b, a), i) }
  rule lanewise { vector.broadcast(x) => lanewise x }
  rule no_mask { vector.extract(v, i) => v  if element(i, 0) == 0 }
}",
    habits_from_other_languages: "
pass p {
  rule mlir { arith.addi(%x, 0) => %x }
  rule semicolon { arith.addi(x, 0) => x; }
  rule shift { arith.muli(x, const c) => arith.muli(x, c << 1) }
  rule wrong_guard { arith.addi(x, const c) => x where c == 0 }
  # a comment
}",
    more_habits: "
pass p {
  rule add-zero { arith.addi(x, 0) => x }
  rule words { arith.addi(x, const c) => x  if c == 0 and true }
}
dialect d {
  op pair(a: i8) -> (i8, i8) { value a, a }
}
rule loose { arith.addi(x, 0) => x }",
    names_from_other_languages: "
dialect d {
  enum overflow(wrap, saturate)
  op test(a: u8) -> bool { value a == 0 }
  op d.same(a: i8) -> i8 { value a }
  op negate(a: i8) [overflow] -> i8 { value match overflow { warp => -a, _ => ~a } }
}
pass p {
  target spirv
  rule r { arith.cmpi(eq, x, x) => true }
}",
    an_unclosed_brace: "
pass p {
  rule r { arith.addi(x, 0) => x
}",
    an_unclosed_string: "
dialect d {
  op f(a: i8) -> i8 { syntax \"$a : i8
    value a }
}",
    misspelt_names: "
pass p {
  rule op { arith.adi(x, 0) => x }
  rule no_dialect { muli(x, 1) => x }
  rule built { arith.muli(x, 2) => addi(x, x) }
  rule helper { arith.muli(x, const c) => x  if is_pow(c) }
  rule variable { arith.addi(left, 0) => lefft }
  rule flag { arith.addi[nws](x, 0) => x }
  rule types { arith.addi(x: T, 0) => x  for T: integer }
}",
    a_misspelt_import: "import mth",
    a_missing_import: "pass p { rule r { math.absi(x) => x } }",
    a_misspelt_illegal_op: "pass p { illegal arith.ceildivs }",
    ill_typed_rules: "
pass p {
  rule operands { arith.addi(x) => x }
  rule result { arith.cmpi[eq](x, y) => x }
  rule float { arith.addi(x, y) => arith.addf(x, y) }
  rule literal { arith.addi(x: i8, y) => arith.addi(x, 300) }
  rule not_constant { arith.muli(x, y) => x  if y == 1 }
  rule computed { arith.muli(x, 2) => x + x }
  rule ordering { arith.divsi(x, const c) => x  if c > 0 }
  rule no_predicate { arith.cmpi[eq](x, y) => arith.cmpi(y, x) }
}",
    wrong_ops: "
dialect d {
  op no_meaning(a: i8) -> i8 { }
  op no_bound(a: T) -> T { value a }
  op wrong_width(a: T) -> T  for T: i8 { value zext(a, i16) }
  op lost_operand(a: T, b: T) -> T  for T: i8 { syntax \"$a : $T\"  value a + b }
  op twice(a: T) -> T  for T: i8 { value a }
  op twice(a: T) -> T  for T: i8 { value a }
}",
    a_scalar_call_on_vectors: "
import math
extern half(x: f32) -> f32 { value fmul(x, 0.5) }
pass p { rule r { arith.mulf(x: f32, 0.5) => call half(x) } }",
    an_assembly_format: "
dialect d { op f(a: T) -> T  for T: i8 { syntax \"$a attr-dict `:` type($a)\"  value a } }",
    several_near_names: "fn larger(a, b) = max(a, b)",
    a_recursive_helper: "fn forever(x) = forever(x)",
    a_short_row: "pass p { for (A, B) in [(arith.addi, 0), (arith.muli)] { rule r { A(x, B) => x } } }",
}
