//! The habits of `mlir-opt`.

use crate::{check, failure, functions, messages, opt};

const SUM: &str = "func.func @f(%a: index) -> index {
  %0 = arith.constant 0 : index
  %1 = arith.addi %a, %0 : index
  return %1 : index
}
";

#[test]
fn a_flag_may_have_one_dash_or_two_and_a_value() {
    let expected = opt(&["--canonicalize"], SUM);
    assert_ne!(expected, SUM);
    for args in [
        &["-canonicalize", "-", "-o", "-"][..],
        &["-allow-unregistered-dialect", "--canonicalize=top-down=false max-iterations=3", "-o=-"],
        &["--mlir-print-op-generic=false", "-threads", "1", "--canonicalize", "--canonicalize"],
        &["-pass-pipeline", "builtin.module(func.func(canonicalize{test-convergence}))"],
        &["--pass-pipeline=any(any(canonicalize))", "--mlir-disable-threading"],
    ] {
        assert_eq!(opt(args, SUM), expected, "{args:?}");
    }
}

#[test]
fn passes_run_in_order() {
    assert!(!opt(&["--canonicalize", "--convert-arith-to-llvm"], SUM).contains("llvm.add"));
    assert!(opt(&["--convert-arith-to-llvm", "--canonicalize"], SUM).contains("llvm.add"));
}

#[test]
fn a_pass_takes_its_options() {
    assert!(opt(&["--convert-arith-to-llvm"], SUM).contains("index to i64"));
    assert!(opt(&["--convert-arith-to-llvm=index-bitwidth=32"], SUM).contains("index to i32"));
    let pipeline = "--pass-pipeline=builtin.module(convert-arith-to-llvm{index-bitwidth=32})";
    assert!(opt(&[pipeline], SUM).contains("index to i32"));
    assert!(failure(&["--convert-arith-to-llvm=width=32"], SUM).contains("index-bitwidth"));
    assert!(failure(&["--convert-arith-to-llvm=index-bitwidth=wide"], SUM).contains("wide"));
}

#[test]
fn an_unknown_pass_lists_the_known_ones() {
    let message = failure(&["--canonicalise"], SUM);
    assert!(message.starts_with("error: there is no pass or flag 'canonicalise'"), "{message}");
    assert!(message.contains("did you mean `canonicalize`?"), "{message}");
    assert!(failure(&["--lower-mine"], SUM).contains("needs `--rules PATH`"));
    assert!(message.contains("--convert-arith-to-spirv") && message.contains("--cse"), "{message}");
    assert!(failure(&["--cse", "--pass-pipeline=builtin.module(cse)"], SUM).contains("not both"));
}

#[test]
fn a_nested_pipeline_runs_only_inside_its_anchor() {
    let functions = "
    // CHECK: func.func @host
    // CHECK-NEXT: math.isinf
    func.func @host(%x: f32) -> i1 {
      %0 = math.isinf %x : f32
      return %0 : i1
    }
    // CHECK: gpu.module
    // CHECK: llvm.call @__nv_isinff
    gpu.module @device {
      func.func @f(%x: f32) -> i1 {
        %0 = math.isinf %x : f32
        return %0 : i1
      }
    }";
    let pipeline = ["--pass-pipeline=builtin.module(gpu.module(convert-math-to-nvvm))"];
    check(&pipeline, functions);
    check(&pipeline, &format!("module {{{functions}\n}}"));
    // A value at the top keeps the file from being split.
    check(&pipeline, &format!("%top = arith.constant true\n{functions}"));
}

#[test]
fn errors_have_a_file_a_line_and_a_column() {
    let wrong = SUM.replace("%a, %0", "%a, %b");
    let expected = "<stdin>:3:23: error: use of undeclared SSA value name '%b'\n  \
                    %1 = arith.addi %a, %b : index\n                      ^\n";
    assert_eq!(failure(&[], &wrong), expected);
    assert!(failure(&["missing.mlir"], "").starts_with("error: cannot read 'missing.mlir'"));
    assert!(failure(&[], b"ML\xEFR\x01").contains("convert it to text with `mlir-opt"));
    assert!(failure(&[], b"\xFF\xFEm\0").contains("UTF-16"));
}

#[test]
fn each_part_of_a_split_file_stands_alone() {
    assert_eq!(
        opt(&["--split-input-file"], &format!("{SUM}// -----\n{SUM}")),
        format!("{SUM}// -----\n{SUM}")
    );
    let parts = format!("#a = 1\n// cut\n{SUM}// cut\n%0 = arith.addi");
    assert!(
        failure(&["--split-input-file=// cut"], parts)
            .starts_with("<stdin>:9:16: error: expected SSA operand")
    );
}

#[test]
fn mlir_opt_splits_the_output_as_it_splits_the_input() {
    let parts =
        |text: &str| plumb_testkit::tool::output_of("mlir-opt-22", &["--split-input-file"], text);
    for first in ["\n", "// No op.\n\n", "\n// --- No marker.\n", "\n// -----\n", SUM] {
        for last in ["", "// -----\n", "// -----0\n"] {
            let source = format!("{first}// -----\n{SUM}{last}");
            for comments in ["--keep-comments", "--keep-comments=false"] {
                let output = opt(&["--split-input-file", comments], &source);
                assert_eq!(parts(&output), parts(&source), "{source}");
            }
        }
    }
    let source = format!("wrong // expected-error {{{{unknown}}}}\n// -----\n{SUM}");
    assert!(parts(&opt(&["--split-input-file", "--verify-diagnostics"], &source)).contains("@"));
}

#[test]
fn diagnostics_are_verified_against_comments() {
    let verify = ["--verify-diagnostics"];
    let wrong = "%0 = arith.addi %0, %0 : f32";
    for source in [
        format!("{wrong} // expected-error {{{{must be}}}}"),
        format!("// expected-error@+2{{{{'f32'}}}}\r\n\r\n{wrong}"),
        format!("// expected-error @below {{{{must be}}}}\n{wrong}"),
        format!("{wrong}\n// expected-error @above {{{{must be}}}}"),
        format!(
            "{wrong}\n// expected-error-re @-1 {{{{'arith.addi' {{{{.*}}}} got 'f{{{{[0-9]+}}}}'}}}}"
        ),
    ] {
        assert_eq!(opt(&verify, &source), "", "{source}");
    }
    let misplaced = failure(&verify, format!("// expected-error {{{{must be}}}}\n{wrong}"));
    assert!(
        misplaced.contains("<stdin>:2:6: error: unexpected error: 'arith.addi' op"),
        "{misplaced}"
    );
    assert!(
        misplaced.contains("<stdin>:1:4: error: expected error \"must be\" was not produced"),
        "{misplaced}"
    );
    assert!(
        failure(&verify, format!("{wrong} // expected-warning {{{{must be}}}}"))
            .contains("unexpected error")
    );
    assert_eq!(opt(&["--verify-diagnostics=only-expected"], wrong), "");
}

#[test]
fn known_ops_can_be_written_in_generic_form() {
    let generic = opt(&["--mlir-print-op-generic"], SUM);
    assert!(
        generic.contains(r#"%1 = "arith.addi"(%a, %0) : (index, index) -> index"#),
        "{generic}"
    );
}

#[test]
fn comments_are_dropped_unless_they_are_asked_for() {
    let source = format!("// first\nmodule {{\n{}// last\n}}\n", functions(3));
    assert!(!opt(&["--canonicalize"], &source).contains("//"));
    let kept = opt(&["--canonicalize", "--keep-comments"], &source);
    let comments: Vec<_> =
        kept.lines().filter_map(|line| line.trim().strip_prefix("// ")).collect();
    assert_eq!(comments, ["first", "0", "1", "2", "last"]);
}

#[test]
fn an_empty_file_is_valid() {
    assert_eq!(opt(&["--canonicalize"], ""), "");
    assert_eq!(opt(&["--canonicalize"], "\u{FEFF}// nothing"), "");
}

#[test]
fn time_and_counts_go_to_standard_error() {
    let timing = messages(&["--canonicalize", "--cse", "--timing"], SUM);
    assert!(
        ["parse", "canonicalize", "cse", "print"].iter().all(|row| timing.contains(row)),
        "{timing}"
    );
    let stats = messages(&["--convert-math-to-nvvm", "--stats"], &functions(30));
    assert!(
        stats.lines().any(|line| line.trim().starts_with("10 ") && line.contains("isinf")),
        "{stats}"
    );
}
