//! Names that an op with unknown syntax may bind for its regions. MLIR's test dialect has real ones.

use crate::{check, opt};
use fastrand::Rng;
use plumb_testkit::tool::{output_of, run};

/// Each way for an op to bind `%n`.
const BINDERS: [&str; 21] = [
    "my.op (%n: i32) {",
    "my.op[%n](%a) : (i32) = (%n : i32) {",
    "my.op %n = %a {",
    "my.op (%a as %n: i32) {",
    "my.op map(%a -> %n : i32) {",
    "my.op %a, %n {",
    "my.op (%i, %n) in (%a, %a) {",
    "my.op %n in %a {",
    "my.op %a { my.yield %a } then (%n) {",
    "my.op (%n: i32) { my.yield %a } else {",
    "my.op\n%n = range(%a) {",
    "my.op %n = my.range(%a) {",
    "my.op (%n: i32)\nmy.keyword {",
    "my.op <%n> {",
    "my.op = (%n : i32)\nmy.keyword {",
    "my.op %a as %n\nmodule {",
    "my.op %n\nmy.keyword\nmy.other {",
    "my.op #my.list<%a, %n> {",
    "my.op !my.list<%n>\nmy.keyword {",
    "my.op {\n^bb0(%n: i32):",
    "\"my.op\"() ({\n^bb0(%n: i32):",
];

/// A function in which `outer` defines `%n`, and then `binder` opens a region that holds `inner`.
fn program(outer: &str, binder: &str, inner: &str) -> String {
    let end = if binder.starts_with('"') { "}) : () -> ()" } else { "}" };
    format!("func.func @f(%a: i32) {{\n  {outer}\n  {binder}\n    {inner}\n  {end}\n  return\n}}\n")
}

fn canonicalized(source: &str) -> String {
    opt(&["--canonicalize", "--validate"][..if cfg!(feature = "verify") { 2 } else { 1 }], source)
}

#[test]
fn a_name_that_may_be_bound_is_not_the_outer_value() {
    for binder in BINDERS {
        let inner = "%s = arith.muli %n, %n : i32\nmy.yield %s";
        for outer in [
            "%n = arith.constant 7 : i32",
            "%zero = arith.constant 0 : i32\n%n = arith.addi %a, %zero : i32",
            "%n:2 = arith.mului_extended %a, %a : i32",
        ] {
            let output = canonicalized(&program(outer, binder, inner));
            assert!(output.contains("arith.muli %n, %n"), "{output}");
            assert!(
                binder.split(['{', '}', '\n']).all(|part| output.contains(part.trim())),
                "{output}"
            );
        }
        let inner = "%s = arith.mulf %n, %n : f32\nmy.yield %s";
        let source = program("%n = arith.constant 7 : i32", &binder.replace("i32", "f32"), inner);
        assert!(canonicalized(&source).contains("arith.mulf %n, %n"));
    }
}

#[test]
fn what_looks_like_a_result_may_be_an_argument() {
    let inner = "my.op\n%n = range(%a) {\n%s = arith.muli %n, %n : i32\nmy.yield %s\n}";
    let output = canonicalized(&program("%n = arith.constant 7 : i32", "my.outer {", inner));
    assert!(output.contains("arith.muli %n, %n"), "{output}");
}

#[test]
fn a_name_may_have_another_type_in_each_region() {
    let inner = "%s = arith.negf %n : f32\n} count(%n: i8) {\n%t = arith.muli %n, %n : i8
      } rest {\n%u = arith.muli %n, %n : i32";
    opt(&["--cse"], &program("%n = arith.constant 7 : i32", "my.op(%n: f32) {", inner));
}

#[test]
fn what_is_not_ambiguous_still_folds() {
    let outer = "%n = arith.constant 7 : index\n%k = arith.addi %n, %n : index";
    let inner = "%s = arith.muli %n, %k : index\n\"my.use\"(%s) : (index) -> ()";
    for (binder, end) in [
        ("my.op %a {", ""),
        ("scf.for %i = %n to %k step %n {", ""),
        ("scf.forall (%i) in (%n) {", ""),
        ("scf.parallel (%i) = (%n) to (%k) step (%n) {", ""),
        ("affine.for %i = %n to %k {", ""),
        ("gpu.launch blocks(%b, %c, %d) in (%e = %n, %f = %n, %g = %k) {", ""),
        ("my.op {\nscf.for %i = %n to %k step %n {", "}"),
    ] {
        let output = canonicalized(&program(outer, binder, &format!("{inner}\n{end}")));
        assert!(output.contains("arith.constant 98"), "{output}");
    }
    let output = canonicalized(&program(outer, "my.op %k {", "my.yield"));
    assert!(output.contains("%k = arith.constant 14"), "{output}");
}

#[test]
fn a_pinned_value_is_lowered_under_its_name() {
    let outer = "%m = arith.constant 7 : i32\n%n = arith.constant 7 : i32
      %k = arith.addi %m, %a : i32\n%i = my.make\n%l = arith.addi %i, %i : index";
    let source = program(outer, "my.op(%n, %k, %l, %m) {", "my.yield %n, %k");
    for pass in ["--convert-arith-to-llvm", "--convert-arith-to-spirv"] {
        let output = opt(&[pass], &source);
        assert!(!output.contains("arith.") && output.contains("(%n, %k, %l, %m)"), "{output}");
        assert!(
            ["%n = ", "%k = ", "%l = ", "%m = "].iter().all(|it| output.contains(it)),
            "{output}"
        );
    }
}

#[test]
fn no_use_is_renamed_to_what_a_region_hides() {
    let outer = "%zero = arith.constant 0 : i32\n%d = arith.addi %a, %zero : i32";
    for (binder, inner) in [
        ("my.op(%a: i32) {", "my.yield %d, %a"),
        ("my.op {", "%a = my.make\nmy.yield %d, %a"),
        ("my.op {\n^bb0(%a: i32):", "my.yield %d, %a"),
        ("my.op(%d: i32, %a: i32) {", "my.yield"),
        ("my.op(%d: i32, %a: i32) {", ""),
        ("my.op(%a: i32) {", "give %d, %a"),
    ] {
        let output = canonicalized(&program(outer, binder, inner));
        assert!(
            output.contains("%d = arith.addi")
                && output.contains("%d, %a") | output.contains("%d: i32"),
            "{output}"
        );
    }
}

#[test]
fn an_isolated_region_may_number_its_values_afresh() {
    let sum = "%0 = arith.constant 3 : i32\n%1 = arith.addi %0, %0 : i32\n%2 = arith.addi %1, %1 : i32\nmy.use %2";
    let output = canonicalized(&program(sum, "my.op {", sum));
    assert_eq!(output.matches("arith.constant 12").count(), 2, "{output}");
    assert_eq!(output.matches("arith.").count(), 2, "{output}");
}

#[test]
fn a_use_may_mean_a_definition_that_follows_it() {
    for ty in ["i32", "i8"] {
        let inner =
            format!("%s = arith.muli %n, %n : {ty}\n%n = arith.constant 2 : {ty}\nmy.yield %s");
        for outer in ["%n = arith.constant 7 : i32", "%n = my.make"] {
            let source = program(outer, "my.graph {", &inner)
                .replace("return", "%t = arith.muli %n, %a : i32\nmy.use %t\nreturn");
            let output = opt(&["--canonicalize"], &source);
            assert!(!output.contains("49") && output.contains("%n = arith.constant 2"), "{output}");
        }
    }
}

#[test]
fn mlir_reads_the_same_values_afterwards() {
    check(
        &["--canonicalize"],
        r#"func.func @f(%a: i32) -> i32 {
          %zero = arith.constant 0 : i32
          %n = arith.constant 7 : index
          %d = arith.addi %a, %zero : i32
          // CHECK: test.isolated_region %n
          test.isolated_region %n {
            // CHECK: arith.muli %n, %n
            %s = arith.muli %n, %n : index
            %m = arith.constant 3 : index
            // CHECK: scf.forall (%zero) in
            scf.forall (%zero) in (%m) {
              // CHECK: arith.addi %s, %zero
              %t = arith.addi %s, %zero : index
              "my.use"(%t) : (index) -> ()
            }
            "my.end"() : () -> ()
          }
          // CHECK: emitc.expression %d, %a
          %e = emitc.expression %d, %a : (i32, i32) -> i32 {
            // CHECK: sub %d, %a
            %f = emitc.sub %d, %a : (i32, i32) -> i32
            emitc.yield %f : i32
          }
          return %e : i32
        }"#,
    );
}

#[test]
fn a_later_block_s_value_is_not_captured_by_an_earlier_region() {
    let source = r#"func.func @f(%c: i1) {
      cf.br ^late
    ^early:
      %zero = arith.constant 0 : i32
      %r = arith.addi %m, %zero : i32
      scf.if %c {
        %m = "my.inner"() : () -> i32
        "my.use"(%r, %m) : (i32, i32) -> ()
      }
      return
    ^late:
      %m = "my.outer"() : () -> i32
      cf.br ^early
    }"#;
    let output = opt(&["--canonicalize"], source);
    assert!(output.contains("(%0, %m)") && output.contains("%0 = \"my.outer\""), "{output}");
}

/// A graph region in any order: two values that nothing else equals, a copy of one, uses, and a region of the same kind.
fn shuffled_region(rng: &mut Rng, depth: usize, visible: &[String]) -> String {
    let mut names = Vec::from_iter((0..5).map(|it| format!("%{it}")));
    rng.shuffle(&mut names);
    let source = |(at, name): (usize, &String)| match (2 * depth + at, rng.bool()) {
        (id, true) => format!("{name} = arith.trunci %a{id} : i64 to i32"),
        (id, false) => format!("{name} = \"my.source\"(%a{id}) : (i64) -> i32"),
    };
    let mut ops = Vec::from_iter(names[..2].iter().enumerate().map(source));
    ops.push(format!("%copy{depth} = arith.andi {0}, {0} : i32", names[0]));
    let visible = [visible, &[format!("%copy{depth}"), names[1].clone()]].concat();
    let used = [(); 2].map(|()| &visible[rng.usize(..visible.len())]);
    ops.extend(used.map(|it| format!("\"my.use\"({it}) : (i32) -> ()")));
    ops.extend((depth < 2 - rng.usize(..2)).then(|| shuffled_region(rng, depth + 1, &visible)));
    rng.shuffle(&mut ops);
    format!("\"my.graph\"() ({{\n{}\n\"my.end\"() : () -> ()\n}}) : () -> ()", ops.join("\n"))
}

#[test]
fn no_region_captures_the_name_of_a_replacement() {
    let rng = &mut Rng::with_seed(1);
    let arguments = Vec::from_iter((0..6).map(|id| format!("%a{id}: i64"))).join(", ");
    let function = |name| {
        let region = shuffled_region(rng, 0, &[]);
        format!("func.func @f{name}({arguments}) {{\n{region}\nreturn\n}}\n")
    };
    let functions = Vec::from_iter((0..1500).map(function));
    let flags = ["--split-input-file", "--allow-unregistered-dialect", "--canonicalize"];
    let read = String::from_utf8(run("mlir-opt-22", &flags, functions.join("// -----\n")).stdout);
    let read = read.unwrap();
    let valid =
        functions.iter().enumerate().filter(|(name, _)| read.contains(&format!("@f{name}(")));
    let valid = Vec::from_iter(valid.map(|(_, text)| &text[..]));
    assert!(valid.len() > 300, "{}", valid.len());

    let input = valid.join("// -----\n");
    let output = opt(&["--split-input-file", "--canonicalize"], &input);
    let [before, after] = [&input, &output].map(|it| output_of("mlir-opt-22", &flags, it));
    for ((before, after), source) in
        before.split("// -----").zip(after.split("// -----")).zip(valid)
    {
        assert_eq!(before, after, "{source}");
    }
}

#[test]
fn a_name_is_reused_even_if_an_outer_value_has_it_too() {
    check(
        &["--canonicalize"],
        r#"func.func @f(%n: index) {
          %0 = arith.muli %n, %n : index
          "my.use"(%0) : (index) -> ()
          test.isolated_region %n {
            "my.graph"() ({
              "my.graph"() ({
                // CHECK: "my.use"(%1)
                "my.use"(%copy) : (i32) -> ()
                %0 = "my.inner"() : () -> i32
              }) : () -> ()
              // CHECK: %1 = "my.outer"
              %0 = "my.outer"() : () -> i32
              %copy = arith.andi %0, %0 : i32
            }) : () -> ()
            "my.end"() : () -> ()
          }
          return
        }"#,
    );
}

#[test]
fn an_argument_or_a_group_gives_up_a_name_that_would_be_captured() {
    let source = r#"func.func @f(%a: i64, %c: i1) {
      cf.br ^first(%a : i64)
    ^use:
      // CHECK: scf.if
      scf.if %c {
        %arg = arith.muli %a, %a : i64
        %group = arith.subi %arg, %a : i64
        // CHECK: func.call @g([[ARG:%[0-9]+]], [[SECOND:%[0-9]+]], %group)
        %unused:2 = func.call @g(%x, %y, %group) : (i64, i64, i64) -> (i64, i64)
      }
      return
    // CHECK: ^first([[ARG]]:
    ^first(%arg: i64):
      // CHECK: %{{[0-9]+}}, [[SECOND]] = func.call @g([[ARG]], %a, %a)
      %group:2 = func.call @g(%arg, %a, %a) : (i64, i64, i64) -> (i64, i64)
      %x = arith.andi %arg, %arg : i64
      %y = arith.andi %group#1, %group#1 : i64
      cf.br ^use
    }
    func.func private @g(i64, i64, i64) -> (i64, i64)"#;
    let wide = "--arith-emulate-wide-int=widest-int-supported=32";
    check(&["--canonicalize"], source);
    check(&["--canonicalize", wide], source);
}
