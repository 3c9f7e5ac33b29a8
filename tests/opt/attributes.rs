//! Attributes that change what an op means, or what its target has.

use crate::{failure, opt};

fn function(ops: &str) -> String {
    format!("func.func @f(%a: i8) -> i8 {{\n  {ops}\n  return %r : i8\n}}\n")
}

#[test]
fn an_op_with_an_attribute_that_is_not_accounted_for_is_left_alone() {
    let sum = |rest: &str| function(&format!("%z = arith.constant 0 : i8\n  %r = {rest}"));
    for op in [
        "arith.addi %a, %z {saturating} : i8",
        r#"arith.addi %a, %z {"overflow\46lags" = #arith.overflow<nsw>} : i8"#,
        "arith.addi %a, %z overflow<nsw> {overflowFlags = #arith.overflow<none>} : i8",
        r#""arith.addi"(%a, %z) {rounding = 1} : (i8, i8) -> i8"#,
        "spirv.IAdd %a, %z {saturated_conversion} : i8",
    ] {
        let passes = ["--canonicalize", "--cse"];
        assert_eq!(opt(&passes, &sum(op)), sum(op));
    }
    assert!(
        opt(&["--canonicalize"], &sum("arith.addi %a, %z {my.note} : i8")).contains("return %a")
    );
}

#[test]
fn only_the_op_s_own_target_names_features() {
    let target = |capabilities: &str, limits: &str| {
        format!(
            "spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [{capabilities}], []>, \
             #spirv.resource_limits<{limits}>>"
        )
    };
    let has_int8 = |attributes: String| {
        let body = function("%r = arith.muli %a, %a : i8");
        let source = format!("module attributes {{{attributes}}} {{\n{body}}}");
        opt(&["--convert-arith-to-spirv"], &source).contains("spirv.IMul %a, %a")
    };
    assert!(has_int8(target("Shader, Int8", "")));
    assert!(!has_int8(target("Shader // Int8\n", "")));
    assert!(!has_int8(target("Shader", "cooperative_matrix_properties_khr = [\"Int8\"]")));
    assert!(!has_int8(format!("my.other = {{{}}}", target("Shader, Int8", ""))));
    assert!(!has_int8(format!("my.other = #my.target<{{{}}}>", target("Shader, Int8", ""))));
}

/// A module whose layout has `entry`, around one that says nothing of `index`.
fn laid_out(entry: &str, ops: &str) -> String {
    format!(
        "#layout = #dlti.dl_spec<{entry}>\nmodule attributes {{dlti.dl_spec = #layout}} {{
         module attributes {{dlti.dl_spec = #dlti.dl_spec<\"dlti.endianness\" = \"little\">}} {{
         func.func @f(%a: index) -> index {{\n{ops}\nreturn %r : index\n}}\n}}\n}}\n"
    )
}

#[test]
fn a_lowering_takes_the_width_of_index_from_the_data_layout() {
    let ops = "%r = arith.muli %a, %a : index";
    let flags = |pass| if cfg!(feature = "verify") { vec![pass, "--validate"] } else { vec![pass] };
    for entry in [
        "index = 32 : i64",
        "#dlti.dl_entry<index, 32>",
        "i8 = dense<8> : vector<2xi64>, index = 32",
    ] {
        let source = laid_out(entry, ops);
        let lowered = opt(&flags("--convert-arith-to-llvm"), &source);
        assert!(lowered.contains(": index to i32") && !lowered.contains("to i64"), "{lowered}");
        assert!(opt(&["--convert-arith-to-llvm=index-bitwidth=64"], &source).contains("to i64"));
        assert!(opt(&["--convert-arith-to-spirv"], &source).contains("spirv.IMul"));
    }
    let two = format!(
        "{}{}",
        laid_out("index = 32", ops),
        function("%i = my.make\n%j = arith.muli %i, %i : index\n%r = my.use %j")
    );
    for source in [two.clone(), format!("{two}%whole = my.file")] {
        let lowered = opt(&["--convert-arith-to-llvm"], &source);
        assert!(
            lowered.contains("%a : index to i32") && lowered.contains("%i : index to i64"),
            "{lowered}"
        );
    }
}

#[test]
fn index_is_left_alone_at_a_width_that_the_pass_does_not_have() {
    let ops = "%big = arith.constant 65536 : index\n%two = arith.constant 2 : index
      %r = arith.divui %big, %two : index";
    assert!(opt(&["--canonicalize"], &laid_out("index = 32", ops)).contains("32768"));
    for pass in ["--canonicalize", "--convert-arith-to-llvm"] {
        assert!(opt(&[pass], &laid_out("index = 16", ops)).contains("%r = arith.divui %big, %two"));
    }
    let message = failure(&["--convert-arith-to-spirv"], laid_out("index = 64", ops));
    assert!(message.contains("the data layout gives `index` 64 bits"), "{message}");
}
