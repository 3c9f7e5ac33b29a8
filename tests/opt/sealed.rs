//! Regions that are copied as written, and the ops that stay for their sake.

use crate::{check, failure, messages, opt};

const MASKED: &str = "%r = vector.mask %m { vector.reduction <add>, %q#0 : vector<4xi32> into i32 } : vector<4xi1> -> i32";

/// A function whose `ops` define `%q` below a mask that names it, so that `%q` must keep its name.
fn with_pinned_q(ops: &str) -> String {
    format!(
        "func.func @f(%a: vector<4xi32>, %m: vector<4xi1>) -> i32 {{
          cf.br ^define
        ^use:
          {MASKED}
          return %r : i32
        ^define:
          {ops}
          cf.br ^use
        }}"
    )
}

#[test]
fn a_sealed_region_keeps_a_value_that_is_defined_further_down() {
    let source = &with_pinned_q("%q = arith.muli %a, %a : vector<4xi32> // CHECK: %q =");
    for pass in ["--canonicalize", "--cse", "--convert-arith-to-llvm"] {
        check(&[pass], source);
    }
}

#[test]
fn an_op_under_a_mask_is_left_alone() {
    check(
        &["--canonicalize"],
        r#"func.func @f(%m: vector<1xi1>, %v: vector<1xi8>) -> (i8, i8, i8) {
          // CHECK: %c = arith.constant dense<7>
          %c = arith.constant dense<7> : vector<1xi8>
          // CHECK: vector.mask %m { vector.reduction <xor>, %v
          %0 = vector.mask %m { vector.reduction <xor>, %v : vector<1xi8> into i8 } : vector<1xi1> -> i8
          // CHECK: "vector.mask"
          // CHECK-NEXT: vector.reduction <add>, %c
          %1 = "vector.mask"(%m) ({
            %r = vector.reduction <add>, %c : vector<1xi8> into i8
            vector.yield %r : i8
          }) : (vector<1xi1>) -> i8
          // CHECK: %2 = vector.extract %v[0]
          %2 = vector.reduction <xor>, %v : vector<1xi8> into i8
          return %0, %1, %2 : i8, i8, i8
        }"#,
    );
}

#[test]
fn the_op_of_a_specialization_constant_is_left_alone() {
    check(
        &["--convert-arith-to-spirv"],
        r#"func.func @f() -> (i32, i32) {
          %c = spirv.Constant 3 : i32
          %ones = spirv.Constant -1 : i32
          // CHECK: %inside = spirv.BitwiseAnd %c, %ones
          %0 = "spirv.SpecConstantOperation"() ({
            %inside = spirv.BitwiseAnd %c, %ones : i32
            spirv.mlir.yield %inside : i32
          }) : () -> i32
          // CHECK: %outside = spirv.Constant 3
          %outside = spirv.BitwiseAnd %c, %ones : i32
          return %0, %outside : i32, i32
        }"#,
    );
}

#[test]
fn an_op_that_stays_gets_what_replaced_its_operand_anywhere_above() {
    let filler = "my.filler\n".repeat(1100);
    for (enter, leave) in
        [("", ""), ("cf.br ^next\n^next:", ""), ("scf.if %c {", "}"), (&filler[..], "")]
    {
        let source = format!(
            r#"func.func @f(%a: vector<4xi32>, %x: i32, %t: tensor<4xi32>, %c: i1) -> vector<4xi32> {{
              %first = arith.muli %a, %a : vector<4xi32>
              %again = arith.muli %a, %a : vector<4xi32>
              {enter}
              // CHECK: %q:2 = arith.mului_extended %first, %a
              %q:2 = arith.mului_extended %again, %a : vector<4xi32>
              %r = "linalg.fill"(%x, %t) <{{operandSegmentSizes = array<i32: 1, 1>}}> ({{
              ^bb0(%in: i32, %out: i32):
                "my.use"(%q#0) : (vector<4xi32>) -> ()
                "linalg.yield"(%in) : (i32) -> ()
              }}) : (i32, tensor<4xi32>) -> tensor<4xi32>
              {leave}
              return %first : vector<4xi32>
            }}"#
        );
        check(&["--cse"], &source.replace("my.filler", "\"my.filler\"() : () -> ()"));
    }
    check(
        &["--canonicalize"],
        "module attributes {dlti.dl_spec = #dlti.dl_spec<index = 16 : i32>} {
          func.func @f(%a: i32) -> index {
            %p = arith.andi %a, %a : i32
            cf.br ^next
          ^next:
            // CHECK: arith.index_cast %a
            %q = arith.index_cast %p : i32 to index
            return %q : index
          }
        }",
    );
}

#[test]
fn an_op_that_stays_is_said_to_and_is_an_error_if_it_is_illegal() {
    let source = with_pinned_q("%q:2 = arith.mulsi_extended %a, %a : vector<4xi32>");
    let reason = "the name of a result";
    let error = failure(&["--convert-arith-to-spirv"], &source);
    assert!(error.contains("legalize operation 'arith.mulsi_extended'"), "{error}");
    assert!(error.contains(reason), "{error}");
    let said = messages(&["--convert-arith-to-llvm", "--explain"], &source);
    assert!(said.contains("'arith.mulsi_extended' stays") && said.contains(reason), "{said}");
    assert!(!opt(&["--convert-arith-to-llvm"], &source).contains("llvm."));
}

#[test]
fn an_op_that_stays_is_neither_repeated_nor_counted() {
    let source = with_pinned_q(
        "%q:2 = arith.mulsi_extended %a, %a : vector<4xi32>
         %s = arith.addi %q#1, %a : vector<4xi32>
         vector.print %s : vector<4xi32>",
    );
    assert_eq!(opt(&["--cse"], &source).matches("mulsi_extended").count(), 1);
    let said = messages(&["--convert-arith-to-llvm", "--stats"], &source);
    assert!(said.contains("1 rewrite") && !said.contains("mulsi"), "{said}");

    let source = with_pinned_q(
        "%p = arith.muli %a, %a : vector<4xi32>
         vector.print %p : vector<4xi32>
         %q = arith.muli %a, %a : vector<4xi32>",
    );
    let said = messages(&["--cse", "--explain"], &source);
    assert!(said.contains("'arith.muli' stays") && !said.contains("removed"), "{said}");
}

#[test]
fn a_mask_takes_what_replaces_the_values_above_it() {
    check(
        &["--convert-arith-to-spirv"],
        "func.func @f(%a: vector<4xi32>) -> i32 {
          // CHECK: [[SUM:%.*]] = spirv.IAdd %a, %a
          // CHECK: [[CARRY:%.*]] = spirv.ULessThan
          %q:2 = arith.addui_extended %a, %a : vector<4xi32>, vector<4xi1>
          // CHECK: vector.mask [[CARRY]] { vector.reduction <add>, [[SUM]] :
          %r = vector.mask %q#1 { vector.reduction <add>, %q#0 : vector<4xi32> into i32 } : vector<4xi1> -> i32
          return %r : i32
        }",
    );
}

#[test]
fn a_name_that_a_sealed_region_defines_holds_no_later_value_back() {
    let masked = |result: &str, used: &str| {
        format!(
            "%r = vector.mask %m {{ {result} = vector.reduction <add>, %v : vector<4xi32> into i32
               vector.yield {used} : i32 }} : vector<4xi1> -> i32"
        )
    };
    let filled = r#"%t = tensor.empty() : tensor<4xi32>
      %r = "linalg.fill"(%x, %t) <{operandSegmentSizes = array<i32: 1, 1>}> ({
      ^bb0(%0: i32, %out: i32):
        "linalg.yield"(%0) : (i32) -> ()
      }) : (i32, tensor<4xi32>) -> tensor<4xi32>"#;
    for sealed in [&masked("%0", "%0"), &masked("%0:1", "%0#0"), filled] {
        let source = format!(
            "func.func @f(%v: vector<4xi32>, %m: vector<4xi1>, %x: i32, %y: i32) -> i32 {{
              {sealed}
              // CHECK-NOT: arith.andi
              %0 = arith.andi %y, %y : i32
              // CHECK: return %y
              return %0 : i32
            }}"
        );
        check(&["--canonicalize"], &source);
    }
}

#[test]
fn a_cast_keeps_the_name_of_an_illegal_op_that_comes_to_nothing() {
    let ops = "%ones = arith.constant dense<-1> : vector<4xi32>
      // CHECK-NOT: cast
      // CHECK: %q = builtin.unrealized_conversion_cast %a : vector<4xi32> to vector<4xi32>
      %q = arith.andi %a, %ones : vector<4xi32>";
    let in_graph = format!(
        r#""my.graph"() ({{
          "my.use"(%q, %a) : (vector<4xi32>, vector<4xi32>) -> ()
          {ops}
          %a = "my.source"() : () -> vector<4xi32>
          "my.end"() : () -> ()
        }}) : () -> ()"#
    );
    for source in [with_pinned_q(ops), in_graph] {
        check(&["--convert-arith-to-spirv"], &source);
    }
}
