//! Attributes that change what an op means, or what its target has.

use crate::opt;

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
