//! Lowering: containers, shapes, and what is left alone.

use crate::{Rules, proved};

fn to_spirv() -> Rules {
    proved(
        "import spirv
         pass p {
           target spirv
           illegal arith
           rule add { arith.addi(narrow(a), narrow(b)): T => narrow(spirv.IAdd(a, b))  for T: i8 | i32 | index }
           rule constant { arith.constant(c): T => narrow(spirv.Constant(sext(c)))  for T: i8 | i32 | index }
           rule carry { arith.addui_extended(a: i32, b) => { let (sum, carry) = spirv.IAddCarry(a, b); (sum, spirv.INotEqual(carry, 0)) } }
         }",
    )
}

#[test]
fn casts_stand_only_at_the_boundaries() {
    for ty in ["i8", "vector<1xi8>", "vector<4xi8>", "vector<i32>", "index"] {
        let run = to_spirv().run(&format!(
            "func.func @f(%a: {ty}) -> {ty} {{
               %0 = arith.addi %a, %a : {ty}
               %1 = arith.addi %0, %a : {ty}
               return %1 : {ty}
             }}"
        ));
        assert_eq!(
            (run.count("spirv.IAdd"), run.count("unrealized_conversion_cast")),
            (2, 2),
            "{}",
            run.text
        );
    }
}

#[test]
fn a_tensor_constant_becomes_a_flat_array() {
    let run = to_spirv().run(
        "func.func @f() -> tensor<2x2xi8> {
           %t = arith.constant dense<[[1, -2], [3, 4]]> : tensor<2x2xi8>
           return %t : tensor<2x2xi8>
         }",
    );
    run.has_in_order(&["dense<[1, -2, 3, 4]> : tensor<4xi32> : !spirv.array<4 x i32>"]);
}

#[test]
fn a_constant_that_cannot_be_read_is_not_lowered_by_value() {
    let run = to_spirv().run(
        "func.func @f() -> vector<3xi32> {
           %t = arith.constant dense_resource<__elided__> : vector<3xi32>
           return %t : vector<3xi32>
         }",
    );
    assert_eq!((run.count("arith.constant"), run.report.errors.len()), (1, 1));
}

#[test]
fn an_unused_op_is_lowered_and_kept() {
    let run = to_spirv().run("func.func @f(%a: i8) {\n %0 = arith.addi %a, %a : i8\n return\n}");
    assert_eq!(
        (run.count("spirv.IAdd"), run.count("unrealized_conversion_cast")),
        (1, 1),
        "{}",
        run.text
    );
}

#[test]
fn packed_results_come_from_one_op() {
    let run = to_spirv().run(
        "func.func @f(%a: i32, %b: i32) -> (i32, i1) {
           %r:2 = arith.addui_extended %a, %b : i32, i1
           return %r#0, %r#1 : i32, i1
         }",
    );
    assert_eq!(
        (run.count("spirv.IAddCarry"), run.count("spirv.CompositeExtract")),
        (1, 2),
        "{}",
        run.text
    );
}

#[test]
fn an_index_constant_stays_a_constant_for_an_unknown_user() {
    let run = to_spirv().run(
        "func.func @f(%m: memref<8xf32>) -> index {
           %outer = arith.constant 2 : index
           affine.for %i = 0 to 4 {
             %c = arith.constant 1 : index
             %v = affine.load %m[%i + symbol(%c)] : memref<8xf32>
           }
           return %outer : index
         }",
    );
    run.has_in_order(&["spirv.Constant 2", "%c = arith.constant 1 : index", "affine.load"]);
    assert!(run.report.errors.is_empty());
}

#[test]
fn an_outer_constant_is_lowered_again_inside_a_region() {
    let run = to_spirv().run(
        r#"func.func @f(%a: i8, %c: i1) {
             %one = arith.constant 1 : i8
             scf.if %c {
               %0 = arith.addi %a, %one : i8
               "test.use"(%0) : (i8) -> ()
             }
             return
           }"#,
    );
    run.has_in_order(&["scf.if", "spirv.Constant 1", "spirv.IAdd"]);
    assert_eq!(run.count("spirv.Constant"), 1, "{}", run.text);
}

#[test]
fn ops_that_a_conversion_does_not_touch_are_not_merged() {
    let source = "func.func @f(%a: f32) {\n  %0 = spirv.FAdd %a, %a : f32\n  %1 = spirv.FAdd %a, %a : f32\n  return\n}\n";
    assert_eq!(to_spirv().run(source).count("spirv.FAdd"), 2);
}

#[test]
fn lanewise_unrolls_every_fixed_shape_and_no_other() {
    let rules = proved(
        "pass p { rule unroll { arith.negf(x: f32) => lanewise arith.bitcast(arith.xori(arith.bitcast(x): i32, pow2(31))) } }",
    );
    for (ty, lanes) in [
        ("f32", 1),
        ("vector<f32>", 1),
        ("vector<3xf32>", 3),
        ("vector<2x3xf32>", 6),
        ("vector<[2]xf32>", 0),
        ("tensor<2xf32>", 0),
    ] {
        let run = rules.run(&format!(
            "func.func @f(%a: {ty}) -> {ty} {{\n %0 = arith.negf %a : {ty}\n return %0 : {ty}\n}}"
        ));
        assert_eq!(
            (run.count("arith.xori"), run.count("arith.negf")),
            (lanes, usize::from(lanes == 0)),
            "{}",
            run.text
        );
    }
}

#[test]
fn a_guard_must_hold_in_every_lane() {
    let rules = proved(
        "pass p { cleanup  rule shift { arith.muli(x, const c): i8 => arith.shli(x, log2(c))  if is_pow2(c) } }",
    );
    let times = |lanes: &str| {
        rules.run(&format!(
            "func.func @f(%a: vector<2xi8>) -> vector<2xi8> {{
               %c = arith.constant dense<{lanes}> : vector<2xi8>
               %0 = arith.muli %c, %a : vector<2xi8>
               return %0 : vector<2xi8>
             }}"
        ))
    };
    times("[2, 8]").has_in_order(&["dense<[1, 3]>", "arith.shli"]);
    times("[2, 3]").has_in_order(&["arith.muli"]);
}
