use plumb_dsl::{BUILTIN_DIALECTS, format, syntax};

const TIDY: &str = r#"// A file.

import "other.rules"

fn sign(x) =
  if x == 0 { 0 }
  else { -1 | ~x }

dialect d {
  flags overflow(nsw, nuw) { custom "overflow<$>"  generic "$" }

  /// An op.
  op f(a: T, rest: T...) [overflow] -> (low: T, high: bool_like(T))  for T: i2..i64 | index {
    syntax "$a  :  $T" // Strings stay.
    value  a - -1, !nsw
    // The last word.
  }

  structure pick(pure) {
    is reduction
    operands vector, acc?
    attr mode as kind(add, mul) = "0"
    let tags = "[]"
    syntax "$kind $vector {into $acc}"
    using add = arith.addi | arith.addf
  }

  type pair(n: S)  for S: int {
    storage (low: S, high: S)
    invariant ult(value.low, n)
  }
}

lemma small(x, d) { urem(x, d) == x  if ult(x, d) }

pass lower-d {
  option keep-sums = false
  option widest: 8 | 16 = 16
  option ops: [a, b]
  rule rests { d.f(..above, x, .._) => d.f(..above, x)  using small(x, T.n) }
  for (A, B) in [
    (arith.addi, 1.5e-3),
  ] {
    rule r {
      A[..f, !nsw](x @ d.f(y, const c).1, _): T =>
        d.f[..f & g](x, (c: T))
      if bits(T) > 1
    }
  }
}
"#;

fn words(text: &str) -> Vec<&str> {
    syntax::tokens(text).map(|(_, token)| token.trim_end()).collect()
}

/// The same tokens, with random spaces wherever there were some, and perhaps random line breaks.
fn scramble(text: &str, gaps: &[&str], rng: &mut fastrand::Rng) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for (at, token) in syntax::tokens(text) {
        out.extend(text[done..at].matches('\n'));
        out.extend(rng.choice(gaps).copied().filter(|_| at > done));
        out += token;
        done = at + token.len();
    }
    out
}

#[test]
fn an_untidy_file_becomes_the_tidy_one() {
    assert_eq!(format(TIDY).unwrap(), TIDY);
    let lines = TIDY.lines().map(|line| format!("\t{}  \n", line.trim()));
    let mut untidy = format!("\n\n{}\n\n", lines.collect::<String>());
    for (old, new) in [
        (", ", " ,"),
        (" => ", "=>"),
        ("(x", " ( x"),
        (": T", ":T"),
        ("  for", " for"),
        ("d {", "d{\n\n"),
    ] {
        untidy = untidy.replace(old, new);
    }
    assert_eq!(format(&untidy).unwrap(), TIDY);
}

#[test]
fn line_endings_and_a_byte_order_mark_are_kept() {
    let text = format!("\u{FEFF}{}", TIDY.replace('\n', "\r\n"));
    assert_eq!(format(&text).unwrap(), text);
    assert_eq!(format(" \n").unwrap(), "");
    assert_eq!(format("  // Only this.").unwrap(), "// Only this.\n");
}

#[test]
fn any_layout_keeps_its_tokens_and_settles_at_once() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (name, text) in BUILTIN_DIALECTS.iter().chain([&("tidy", TIDY)]) {
        let untidy =
            scramble(text, &[" ", " ", "\t", "    ", "\n", "\n\n\n", " // (c\n"], &mut rng);
        let once = format(&untidy).unwrap();
        assert_eq!(words(&once), words(&untidy), "{name}");
        assert_eq!(format(&once).unwrap(), once, "{name}");
    }
}

#[test]
fn fingerprints_are_kept() {
    let text = include_str!("../../../rules/passes/known-bits.rules");
    let untidy = scramble(text, &[" ", "\n"], &mut fastrand::Rng::with_seed(2));
    assert_eq!(crate::load(&format(&untidy).unwrap()).fingerprints, crate::load(text).fingerprints);
}

#[test]
fn a_syntax_error_is_refused() {
    assert!(format("pass p {").unwrap_err().message.contains("the file ends"));
}
