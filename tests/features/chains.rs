//! Ops of any number of operands, and widths that are computed.

use crate::{Project, refuted, rejected};

const CHAINS: &str = r#"
dialect d {
  op sum(a: T, b: T...) -> T for T: int { syntax "$operands : $T"  value a + b  commutative  associative }
  op minus(a: T, b: T...) -> T for T: int { syntax "$operands : $T"  value a - b }
  op join(high: A, low: B...) -> int(bits(A) + bits(B)) for A: int, B: int {
    syntax "$operands : $operands.type"
    value shl(zext(high, type_of(result)), bits(B)) | zext(low, type_of(result))
    associative
  }
  op slice(a: T, attr from: number(i32)) -> R for T: int, R: int {
    syntax "$a from $from.bare : ($T) -> $R"
    where from + bits(R) <= bits(T) else "the slice is out of range"
    value trunc(lshr(a, from), R)
  }
}
"#;

const THREE: &str = "(%a: i8, %b: i8, %c: i8) -> i8";

fn project() -> Project {
    Project::proved(&format!(
        "{CHAINS}
        pass simplify {{
          fold d
          cleanup
          rule zero {{ d.sum(0, x, ..rest) => d.sum(x, ..rest) }}
          rule first_zero {{ d.minus(..rest, x, 0) => d.minus(..rest, x) }}
          rule last {{ d.slice(d.join(..high, low: T), 0): T => low }}
          rule flatten {{ d.sum(inner @ d.sum(x, ..more), y, ..rest) => d.sum(x, ..more, y, ..rest)  if uses(inner) == 1 }}
        }}
        pass lower {{
          illegal d.sum, d.minus
          rule sum {{ d.sum(a, b) => arith.addi(a, b) }}
          rule minus {{ d.minus(a, b) => arith.subi(a, b) }}
        }}"
    ))
}

fn returning(ops: &str) -> String {
    format!("%z = arith.constant 0 : i8\n{ops} : i8\nreturn %r : i8")
}

#[test]
fn operands_match_anywhere_only_if_the_op_commutes() {
    let project = project();
    let simplify = |ops| project.rewritten("--simplify", THREE, &returning(ops));
    assert!(simplify("%r = d.sum %a, %z, %b, %z, %c").starts_with("%r = d.sum %a, %b, %c : i8\n"));
    assert!(simplify("%r = d.sum %z, %a").starts_with("return %a"));
    assert!(simplify("%r = d.minus %a, %b, %c, %z").starts_with("%r = d.minus %a, %b, %c : i8\n"));
    assert!(simplify("%r = d.minus %z, %a, %b").contains("d.minus %z, %a, %b"));
}

#[test]
fn constants_fold_from_the_left() {
    let constants = "%0 = arith.constant 100 : i8\n%1 = arith.constant 7 : i8\n";
    let folded = project().rewritten(
        "--simplify",
        "() -> i8",
        &returning(&format!("{constants}%r = d.minus %0, %1, %1, %1")),
    );
    assert_eq!(folded, "%r = arith.constant 79 : i8\nreturn %r : i8");
}

#[test]
fn an_op_with_other_uses_is_not_flattened() {
    let project = project();
    let simplify = |last: &str| {
        let ops = format!("%0 = d.sum %a, %b, %c : i8\n%r = d.sum %c, %0, {last}");
        project.rewritten("--simplify", THREE, &returning(&ops)).matches("d.sum").count()
    };
    assert_eq!((simplify("%a"), simplify("%0")), (1, 2));
}

#[test]
fn an_illegal_op_is_lowered_two_operands_at_a_time() {
    let project = project();
    let body = "%r = d.minus %a, %b, %c : i8\nreturn %r : i8";
    let expected = "%0 = arith.subi %a, %b : i8\n%r = arith.subi %0, %c : i8\nreturn %r : i8";
    assert_eq!(project.rewritten("--lower", THREE, body), expected);
    let body = "%r = d.sum %a : i8\nreturn %r : i8";
    assert_eq!(project.rewritten("--lower", THREE, body), "return %a : i8");

    let body = format!("%r = d.sum {} : i8\nreturn %r : i8", vec!["%a"; 5000].join(", "));
    assert_eq!(project.rewritten("--lower", THREE, &body).matches("addi").count(), 4999);
}

#[test]
fn widths_are_computed_and_checked() {
    let project = project();
    let body = |from: u32| {
        format!(
            "%0 = d.join %a, %b, %c : i3, i70, i8\n%r = d.slice %0 from {from} : (i81) -> i8\nreturn %r : i8"
        )
    };
    let signature = "(%a: i3, %b: i70, %c: i8) -> i8";
    assert_eq!(project.rewritten("--simplify", signature, &body(0)), "return %c : i8");
    assert!(project.rewritten("--simplify", signature, &body(1)).contains("d.slice"));
    let wrong = format!("func.func @f{signature} {{\n{}\n}}", body(74));
    project.run(&["--simplify"], &wrong).exits(1).says("the slice is out of range");
}

#[test]
fn a_rule_must_hold_with_and_without_the_rest() {
    refuted(CHAINS, "d.sum(x, 0, .._) => x");
    refuted(CHAINS, "d.minus(..rest, x, x) => d.minus(..rest, 0)  ");
    refuted(CHAINS, "d.join(a: T, b: T) => d.join(b, a)");
    refuted(CHAINS, "d.slice(d.slice(x, inner), _) => d.slice(x, inner)");
}

#[test]
fn a_false_claim_to_be_associative_is_refuted() {
    let rules = CHAINS.replace("value a - b", "value a - b  associative");
    rejected(&rules).says("d.minus").says("associative");
    let rule = "pass p { rule r { d.minus(x, ..rest) => arith.subi(x, rest) } }";
    rejected(&format!("{CHAINS} {rule}")).says("error").says("associative");
}

#[test]
fn the_steps_in_a_rest_keep_their_own_flags() {
    let project = Project::proved(
        r#"dialect d {
          flag nuw { custom "nuw" }
          op sum(a: T, b: T...) [nuw] -> T for T: i8 {
            syntax "$nuw $operands : $T"
            poison nuw && uadd_overflows(a, b)  value a + b  commutative  associative
          }
        }
        pass p { rule r { d.sum[!nuw](0, ..rest) => d.sum[nuw](0, ..rest) } }"#,
    );
    let output = project.rewritten("--p", THREE, &returning("%r = d.sum %a, %z, %b"));
    assert!(output.contains("%1 = d.sum %a, %b : i8\n%r = d.sum nuw %0, %1"), "{output}");
}

#[test]
fn a_long_chain_is_simplified_to_the_end() {
    let operands = ["%z", "%a", "%z"].repeat(85).join(", ");
    let input =
        format!("func.func @f{THREE} {{\n{}\n}}", returning(&format!("%r = d.sum {operands}")));
    let run = project().run(&["--simplify"], &input).exits(0);
    assert_eq!((run.stdout.matches("%z").count(), run.stdout.matches("%a").count()), (0, 86));
    assert_eq!(run.stderr, "");
}
