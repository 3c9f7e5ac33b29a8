//! Passes among ops that Plumb does not define.

use crate::{check, failure, opt};

#[test]
fn a_fold_fires_in_a_loop_on_a_constant_from_outside() {
    check(
        &["--canonicalize"],
        r#"func.func @f(%n: index, %m: memref<?xi32>, %t: tensor<4xi32>) -> tensor<4xi32> {
          %two = arith.constant 2 : i32
          %one = arith.constant 1 : index
          // CHECK: scf.for
          // CHECK-NEXT: %[[FOUR:.*]] = arith.constant 4 : i32
          // CHECK-NEXT: memref.store %[[FOUR]]
          scf.for %i = %one to %n step %one {
            %0 = arith.addi %two, %two : i32
            memref.store %0, %m[%i] : memref<?xi32>
          }
          // CHECK: linalg.generic
          // CHECK: %[[EIGHT:.*]] = arith.constant 8 : i32
          // CHECK-NEXT: linalg.yield %[[EIGHT]]
          %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]}
              outs(%t : tensor<4xi32>) {
          ^bb0(%x: i32):
            %0 = arith.shli %two, %two : i32
            linalg.yield %0 : i32
          } -> tensor<4xi32>
          return %r : tensor<4xi32>
        }"#,
    );
}

#[test]
fn a_callee_is_declared_once_in_its_nearest_symbol_table() {
    let source = "
    // CHECK-NOT: llvm.func
    // CHECK: gpu.module @first
    // CHECK-NEXT: llvm.func @__nv_isinff(f32) -> i32
    // CHECK-NOT: llvm.func
    gpu.module @first {
      gpu.func @f(%x: f32, %v: vector<2xf32>) -> (i1, vector<2xi1>) {
        %0 = math.isinf %x : f32
        %1 = math.isinf %v : vector<2xf32>
        gpu.return %0, %1 : i1, vector<2xi1>
      }
      func.func @g(%x: f16) -> i1 {
        %0 = math.isinf %x : f16
        return %0 : i1
      }
    }
    // CHECK: my.container
    // CHECK-NEXT: module
    // CHECK-NEXT: llvm.func @__nv_isinff(f32) -> i32
    // CHECK-NOT: llvm.func
    \"my.container\"() ({
      builtin.module {
        func.func @g(%x: f32) -> i1 {
          %0 = math.isinf %x : f32
          return %0 : i1
        }
      }
    }) : () -> ()";
    check(&["--convert-math-to-nvvm"], source);
    check(&["--convert-math-to-nvvm"], &format!("%top = arith.constant true\n{source}"));
}

#[test]
fn a_callee_that_is_there_is_used_and_one_that_is_taken_is_an_error() {
    let user = "func.func @f(%x: f32) -> i1 {\n  %0 = math.isinf %x : f32\n  return %0 : i1\n}\n";
    for top in ["", "%top = arith.constant true\n"] {
        for declaration in [
            "llvm.func @__nv_isinff(f32 {llvm.noundef}) -> i32",
            r#""llvm.func"() <{function_type = !llvm.func<i32 (f32)>, sym_name = "__nv_isinff"}> ({}) : () -> ()"#,
        ] {
            let output = opt(&["--convert-math-to-nvvm"], &format!("{user}{top}{declaration}"));
            assert_eq!(output.matches("__nv_isinff").count(), 2, "{output}");
        }
        for other in [
            "llvm.func @__nv_isinff(f64) -> i32",
            "func.func private @__nv_isinff(f32) -> i32",
            "memref.global \"private\" @\"__nv_isinff\" : memref<f32>",
        ] {
            let message = failure(&["--convert-math-to-nvvm"], format!("{user}{top}{other}"));
            assert!(
                message.starts_with("<stdin>:2:8: error: ") && message.contains("is taken"),
                "{message}"
            );
        }
    }
}

#[test]
fn a_replaced_op_passes_on_its_location_but_not_its_attributes() {
    check(
        &["--convert-arith-to-llvm"],
        r#"func.func @f(%a: i32, %x: f32) -> (i32, f32) {
          // CHECK: llvm.add %a, %a : i32 loc("a.py":1:2)
          %0 = arith.addi %a, %a {my.tag} : i32 loc("a.py":1:2)
          // CHECK: math.exp %x {my.tag} : f32 loc("a.py":3:4)
          %1 = math.exp %x {my.tag} : f32 loc("a.py":3:4)
          return %0, %1 : i32, f32
        }"#,
    );
}

#[test]
fn ops_whose_attributes_differ_are_not_merged() {
    check(
        &["--cse"],
        "func.func @f(%a: i32) -> (i32, i32, i32) {
          %0 = arith.muli %a, %a {my.tag = 1} : i32
          %1 = arith.muli %a, %a {my.tag = 2} : i32
          %2 = arith.muli %a, %a {my.tag = 1} : i32
          // CHECK: return %0, %1, %0
          return %0, %1, %2 : i32, i32, i32
        }",
    );
}

#[test]
fn an_affine_symbol_stays_a_constant() {
    let source = "func.func @f(%m: memref<?xf32>) {
      // CHECK: affine.for
      affine.for %i = 0 to 4 {
        %c = arith.constant 2 : index
        %x = affine.load %m[%i + symbol(%c)] : memref<?xf32>
      }
      return
    }";
    for pass in ["--convert-arith-to-llvm", "--convert-arith-to-spirv", "--canonicalize"] {
        check(&[pass], source);
    }
}

#[test]
fn uses_before_definitions_do_no_harm() {
    let source = r#"// CHECK: my.graph
    "my.graph"() ({
      %a = "my.register"(%sum) : (i32) -> i32
      %sum = arith.addi %twice, %zero : i32
      %twice = arith.addi %a, %sum : i32
      %zero = arith.constant 0 : i32
    }) : () -> ()
    func.func @f(%a: i8) -> i8 {
      cf.br ^late
    ^early:
      %low = arith.addi %pair#0, %zero : i8
      return %low : i8
    ^late:
      %zero = arith.constant 0 : i8
      %pair:2 = arith.mului_extended %a, %a : i8
      cf.br ^early
    ^unreachable:
      %self = arith.addi %self, %zero : i8
      %other = arith.muli %other, %self : i8
      return %other : i8
    }"#;
    for pass in ["--canonicalize", "--cse", "--convert-arith-to-llvm", "--convert-arith-to-spirv"] {
        check(&[pass], source);
    }
}

#[test]
fn an_op_with_no_rule_is_an_error_only_where_it_is_illegal() {
    let source = "func.func @f(%a: i128, %x: f80) -> (i128, f80) {
  %0 = arith.muli %a, %a : i128
  %1 = math.exp %x : f80
  return %0, %1 : i128, f80
}
";
    assert_eq!(opt(&["--convert-math-to-nvvm"], source), source);
    let message = failure(&["--convert-arith-to-spirv"], source);
    assert!(
        message.starts_with("<stdin>:2:8: error: failed to legalize operation 'arith.muli'"),
        "{message}"
    );
}
