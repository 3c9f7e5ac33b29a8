//! Wrong input gets its place and its cause.

use crate::{error, outline};
use plumb_mlir::{Diagnostic, Lines, limits};

#[test]
fn a_wrong_op_is_located() {
    for (op, expected) in [
        ("%0 = arith.addi %a, %a", "2:23: expected ':'"),
        ("%0 = arith.addi %a : i8", "2:19: expected ','"),
        ("%0 = arith.addi %a, %a :", "2:25: expected non-function type"),
        ("%0 = arith.addi %a, %a : i8 i8", "2:29: expected operation name in quotes"),
        ("%0 = arith.addi %a, %b : i8", "2:21: use of undeclared SSA value name '%b'"),
        ("my.op %b", "2:7: use of undeclared SSA value name '%b'"),
        ("%0 = arith.addi %a, %a#1 : i8", "2:21: reference to invalid result number"),
        (
            "%0 = arith.addi %a, %a : i9",
            "2:17: use of value '%a' expects different type than prior uses: 'i9' vs 'i8'",
        ),
        ("%a = arith.addi %a, %a : i8", "2:1: redefinition of SSA value '%a'"),
        (
            "%0:2 = arith.addi %a, %a : i8",
            "2:1: operation defines 1 results but was provided 2 to bind",
        ),
        ("%0 = arith.addf %a, %a : i8", "2:6: 'arith.addf' op 'a' must be float, but got 'i8'"),
        (
            "%0 = arith.addi %a, %a overflow<nsx> : i8",
            "2:33: expected overflow flags among nsw, nuw, but got 'nsx'",
        ),
        (
            "%0 = arith.cmpi lt, %a, %a : i8",
            "2:17: expected 'predicate' to be one of: eq, ne, slt,",
        ),
        (
            "%0 = \"arith.cmpi\"(%a, %a) : (i8, i8) -> i1",
            "2:6: 'arith.cmpi' op requires attribute 'predicate'",
        ),
        (
            "%0 = \"arith.addi\"(%a) : (i8) -> i8",
            "2:18: 'arith.addi' op expected 2 operands, but found 1",
        ),
        ("%0 = arith.constant 256 : i8", "2:21: integer constant out of range for attribute"),
        (
            "%0 = arith.constant 1 : f32",
            "2:21: unexpected decimal integer literal for a floating point value",
        ),
        (
            "%0 = arith.constant dense<[1]> : vector<2xi8>",
            "2:29: the shape of the elements literal does not match",
        ),
        (
            "%0 = arith.constant dense<1> : tensor<?xi8>",
            "2:21: elements literal type must have static shape",
        ),
        ("%0 = arith.addi %a, %a : !word", "2:26: undefined symbol alias id 'word'"),
        (
            "%0 = arith.addi %a, %a : i16777216",
            "2:26: integer bitwidth is limited to 16777215 bits",
        ),
        ("%0 = \"my.op\"(%a)", "2:17: expected ':' followed by operation type"),
        ("my.op \"open", "2:7: expected '\"' in string literal"),
        ("my.op (%a]", "2:10: expected ')'"),
        ("my.op “a”", "2:7: unexpected character '“' (U+201C)"),
    ] {
        let found = error(&format!("func.func @f(%a: i8) {{\n{op}\nreturn\n}}"));
        assert!(found.starts_with(expected), "{op}: {found}");
    }
}

#[test]
fn a_wrong_file_is_located() {
    assert_eq!(error("func.func @f() {\n  return\n"), "2:9: expected '}' to end the region");
    assert_eq!(error("module {}\n}"), "2:1: expected operation name in quotes");
    assert_eq!(
        error("hello, world"),
        "1:1: custom op 'hello' is unknown (tried 'builtin.hello' as well)"
    );
}

#[test]
fn each_limit_has_a_clear_refusal() {
    let nested =
        |depth| "my.op {\n".repeat(depth) + "%0 = arith.constant true" + &"}".repeat(depth);
    assert!(outline(&nested(limits::NESTING)).contains("*arith.constant"));
    assert_eq!(error(&nested(100_000)), "257:7: regions nest deeper than the limit of 256");

    let ty = "tensor<".repeat(2000) + "i8" + &">".repeat(2000);
    assert!(error(&format!("!t = {ty}")).ends_with("types nest deeper than the limit of 256"));
    let ty = format!("tensor<{}i8>", "1x".repeat(2000));
    assert!(error(&format!("!t = {ty}")).ends_with("the rank is above the limit of 256"));
    assert_eq!(
        error("%r:4000000000 = my.op"),
        "1:1: this op has more results than the limit of 65536"
    );

    let doubling: String =
        (0..64).map(|level| format!("#a{} = [#a{level}, #a{level}]\n", level + 1)).collect();
    let source = doubling + "module attributes {spirv.target_env = #a64} {}";
    assert!(error(&source).ends_with("this attribute expands past the limit of 1 MiB"));
}

#[test]
fn doubling_type_aliases_stay_small() {
    let doubling =
        (0..64).map(|level| format!("!t{} = !llvm.struct<(!t{level}, !t{level})>\n", level + 1));
    let source = format!("!t0 = i8\n{}%0 = ub.poison : !t64", doubling.collect::<String>());
    assert_eq!(outline(&source), "*ub.poison");
}

#[test]
fn a_message_shows_its_line_and_no_more_of_it_than_helps() {
    let source = format!("first\r\n\t{}é!{}\r\n", "é".repeat(500), "x".repeat(500));
    let at = source.find('!').unwrap() as u32;
    let rendered = Diagnostic::error(at, "why").render("a.mlir", &Lines::of(&source));
    let (before, after) = ("é".repeat(50), "x".repeat(99));
    assert_eq!(
        rendered,
        format!("a.mlir:2:1004: error: why\n{before}!{after}\n{}^\n", " ".repeat(50))
    );
}
