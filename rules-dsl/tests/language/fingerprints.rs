use plumb_dsl::Fingerprint;

const TEXT: &str = r#"
fn inner(x) = x + x
fn twice(x) = inner(x)
fn unused(x) = x
target small { type i8 | i16  shape scalar }
dialect d {
  op double(a: T) -> T  for T: i8 | i16 { syntax "$a : $T"  value twice(a) }
  op other(a: T) -> T  for T: i8 { value ~a }
}
pass p {
  target small
  rule r { d.double(x) => arith.addi(x, x) }
}
"#;

fn fingerprint(text: &str) -> Fingerprint {
    crate::load(text).fingerprints[0]
}

fn changes_it(old: &str, new: &str) -> bool {
    assert!(TEXT.contains(old), "{old}");
    fingerprint(&TEXT.replace(old, new)) != fingerprint(TEXT)
}

#[test]
fn what_the_rule_does_not_mean_leaves_it_alone() {
    for (old, new) in [
        ("\n", " // A comment.\n\n  "),
        ("  rule r", "  /// Why.\n  rule r"),
        ("(x, x) }", "( x,x, )\n example \"\" unchanged }"),
        ("$a : $T", "($a) : $T"),
        ("unused(x) = x", "unused(x) = -x"),
        ("value ~a", "value a"),
        ("(x, x) }", "(x, x) }\n  rule next { d.other(x) => x }"),
    ] {
        assert!(!changes_it(old, new), "{new}");
    }
}

#[test]
fn all_that_the_rule_means_enters_it() {
    for (old, new) in [
        ("addi(x, x)", "addi[nsw](x, x)"),
        ("addi(x, x)", "addi(x, x)  if bits(x) > 8"),
        ("addi(x, x)", "addi(x, x)  on scalar"),
        ("value twice(a)", "value twice(a)  poison a == 0"),
        ("T: i8 | i16", "T: i8"),
        ("inner(x) = x + x", "inner(x) = x - x"),
        ("type i8 | i16", "type i8"),
    ] {
        assert!(changes_it(old, new), "{new}");
    }
}
