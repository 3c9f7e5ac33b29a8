//! A user's functions, control flow and lane moves, declared with `structure`.

use crate::cases::mismatch;
use plumb_validate::Validator;
use plumb_verify::{Effort, Limits, Prover};
use std::sync::LazyLock;

const RULES: &str = "
dialect hw {
  structure module(isolated, graph, function)
  structure output { is return }
}

dialect my {
  structure func(isolated, function)
  structure return(exit)
  structure if(captures) { is if  ignores likely }
  structure match(captures) { is switch  attr keys }
  structure yield { is yield }
  structure test { is if }
  structure repeat(captures) { is loop }
  structure count(captures) {
    is for
    operands lower_bound, upper_bound, step, init_args...
    syntax \"arguments() from $lower_bound below $upper_bound by $step with (assignments($init_args)) -> results() region()\"
  }
  structure cut { is extract_slice  attr offsets, sizes, strides }
  structure jump { is switch  attr keys }
  structure flip { is transpose  attr order }
}";

#[track_caller]
fn check(before: &str, after: &str, expected: &str) {
    static VALIDATOR: LazyLock<Validator> = LazyLock::new(|| {
        let program = plumb_dsl::load_text("my.rules", RULES);
        assert!(!program.has_errors(), "{}", program.render(&program.diagnostics, false));
        Validator::new(program.registry, Prover::new(Limits::default()).unwrap(), Effort::Full)
    });
    if let Some(found) = mismatch(&VALIDATOR, before, after, expected) {
        panic!("expected `{expected}`:\n{found}");
    }
}

fn function(body: &str) -> String {
    format!("my.func @f(%c: i1, %a: i8, %b: i8) -> i8 {{\n{body}\nmy.return %r : i8\n}}")
}

#[test]
fn a_declared_if_is_executed() {
    let branches = "%r = my.if %c -> i8 {\nmy.yield %a : i8\n} else {\nmy.yield %b : i8\n}";
    let (before, select) = (function(branches), function("%r = arith.select %c, %a, %b : i8"));
    check(&before, &select, "proved");
    check(&before, &select.replace("%a, %b :", "%b, %a :"), "refuted value");
    check(&select, &before, "refuted ub");
    check(&before, &before.replace("if %c", "if likely %c"), "proved");
    check(&before, &before.replace("if %c", "if not %c"), "unsupported: its `not`");
    check(&before, &before.replace("if %c", "if %c, %c"), "invalid: do not fit");
    check(&before, &before.replace("yield %a", "yield 1, %a"), "unsupported: this form");
    check(&before, &function(&format!("{branches} {{negated}}")), "unsupported: `negated`");
    check(&before, &before.replace("my.if", "my.repeat"), "unsupported: loops");
    check(&before, &before.replace("my.if", "my.other"), "unsupported: no dialect file");

    let blocks = function("my.test %c, ^next(%a : i8), ^next(%b : i8)\n^next(%r: i8):");
    check(&before, &blocks, "proved");
    check(&before, &blocks.replace("next(%b", "next(%a"), "refuted value");
}

#[test]
fn a_declared_switch_finds_its_default() {
    let [a, b] = ["%a", "%b"].map(|it| format!("{{\nmy.yield {it} : i8\n}}"));
    let before = function(&format!("%r = my.match %a -> i8 case 3 {b} default {a}"));
    let generic = |keys: &str| {
        function(&format!("%r = \"my.match\"(%a) ({a}, {b}) {{keys = [{keys}]}} : (i8) -> i8"))
    };
    check(&before, &function(&format!("%r = my.match %a -> i8 default {a} case 3 {b}")), "proved");
    check(&before, &generic("3"), "proved");
    check(&before, &generic("4"), "refuted");
}

#[test]
fn a_declared_lane_move_reads_its_own_attribute() {
    let moved = |op: &str| {
        let ty = "vector<2x2xi8>";
        format!("func.func @f(%v: {ty}) -> {ty} {{\n%r = {op} : {ty} to {ty}\nreturn %r : {ty}\n}}")
    };
    let before = moved("vector.transpose %v, [1, 0]");
    check(&before, &moved("my.flip %v {order = [1, 0]}"), "proved");
    check(&before, &moved("my.flip %v {order = [0, 1]}"), "refuted");
}

#[test]
fn a_function_may_list_ports() {
    let custom = "hw.module @m(in %a : i8, in %b : i8, out sum : i8) {
      %r = arith.addi %a, %b : i8
      hw.output %r : i8
    }";
    let generic = r#""hw.module"() <{module_type = !hw.modty<input a : i8, input b : i8, output sum : i8>, sym_name = "m"}> ({
    ^bb0(%a: i8, %b: i8):
      %r = arith.addi %a, %b : i8
      "hw.output"(%r) : (i8) -> ()
    }) : () -> ()"#;
    for before in [custom, generic] {
        check(before, &before.replace("addi %a, %b", "addi %b, %a"), "proved");
        check(before, &before.replace("addi", "subi"), "refuted value");
        check(before, &before.replace("sum", "total"), "unsupported: differs between the sides");
    }
}

#[test]
fn a_faulty_declaration_is_an_error() {
    for (declaration, message) in [
        ("my { structure a { is swich } }", "`switch`"),
        ("my { structure a { is switch } }", "needs `attr` and a name for: cases"),
        ("my { structure a { is if  attr b } }", "reads no attribute"),
        ("my { structure a { is load  operands base } }", "does not read `base`"),
        ("my { structure a { is load  operands memref, memref } }", "given twice"),
        ("my { structure a { is load  syntax \"$memref\" } }", "no operand or attribute"),
        ("my { structure a { is step  syntax \"ins()\" } }", "put a space before"),
        ("my { structure a { is step  syntax \"{ :\" } }", "braces do not match"),
        ("my { structure a { is step  syntax \"flag()\" } }", "expected `flag($attribute)`"),
        ("my { structure a { is step  results \"lanes\" } }", "or a scalar type"),
        ("my { structure a { is step  let b } }", "needs `=`"),
        ("my { structure a { is step  using my.b } }", "no structure `my.b`"),
        ("my { structure a { is yield  operands b } }", "has no use for this"),
        ("scf { structure if { is branch } }", "already has another `is`"),
        ("my { op a(b: T) -> T  for T: int { is reshape else undef } }", "has an `else`"),
    ] {
        let program = plumb_dsl::load_text("my.rules", &format!("dialect {declaration}"));
        let found = program.render(&program.diagnostics, false);
        assert!(program.has_errors() && found.contains(message), "{found}");
    }
}

#[test]
fn every_literal_of_a_custom_form_is_accounted_for() {
    let branches =
        function("%r = my.if %c -> i8 {\nmy.yield %a : i8\n} else {\nmy.yield %b : i8\n}");
    check(&branches, &branches.replace("if %c", "if %c, #my.inverted"), "unsupported: this form");

    let jump = |ways: &str| {
        function(&format!(
            "my.jump %a {ways}\n^one:\nmy.return %a : i8\n^two:\n%r = arith.addi %a, %b : i8"
        ))
    };
    let plain = jump("[default: ^two, 5: ^one]");
    check(&plain, &jump("[5: ^one] else ^two"), "proved");
    check(&plain, &jump("[5: ^two] else ^one"), "refuted");
    check(&plain, &jump("[default: ^two, 1, 5: ^one]"), "unsupported: this form");

    let cut = |lists: &str| {
        function(&format!(
            "%v = vector.from_elements %a, %b, %b, %a : vector<4xi8>
             %w = my.cut %v {lists} : vector<4xi8> to vector<2xi8>
             %r = vector.extract %w[1] : i8 from vector<2xi8>"
        ))
    };
    check(&cut("[2] [2] [1]"), &function("%r = arith.ori %a, %a : i8"), "proved");
    check(&cut("[2] [2] [1]"), &cut("[1] [2] [1]"), "refuted");
    for odd in ["[2] [2] [2]", "[2] [2] [1] [1]", "[2] [2] [1] #my.negated"] {
        check(&cut("[2] [2] [1]"), &cut(odd), "unsupported: this form");
    }
}

#[test]
fn a_file_may_keep_a_plain_role_for_an_upstream_op() {
    let program = plumb_dsl::load_text("my.rules", "dialect scf { structure for { is loop } }");
    assert!(!program.has_errors(), "{}", program.render(&program.diagnostics, false));
    assert_eq!(program.registry.role("scf.for").unwrap().name, "loop");
}

#[test]
fn a_loop_may_have_a_syntax_of_its_own() {
    let counted = |times: u8| {
        function(&format!(
            "%zero = arith.constant 0 : i8
             %one = arith.constant 1 : i8
             %n = arith.constant {times} : i8
             %r = my.count %i from %zero below %n by %one with (%sum = %a) -> i8 {{
               %next = arith.addi %sum, %i : i8
               my.yield %next : i8
             }}"
        ))
    };
    let sum = function("%six = arith.constant 6 : i8\n%r = arith.addi %a, %six : i8");
    check(&counted(4), &sum, "proved");
    check(&counted(5), &sum, "refuted value");
}
