//! Ops that the dialect files define, in every form.

use crate::{meaning, mlir, outline, parse, reprint, walk};
use plumb_ir::{Body, Op};
use plumb_mlir::{Form, Module, ParseOptions, PrintOptions, parse_type};

const VARIED: &str = r#"!lanes = vector<2xf32>
#fast = #arith.fastmath<fast>
#one = 1 : i8
#here = loc("a.py":1:2)
func.func @f(%a: i8, %v: !lanes, %s: vector<2x[4]xi8>, %z: vector<f32>, %t: tensor<?x3xf32, "enc">,
             %u: tensor<*xi8>, %n: index, %w: tensor<2xsi8>, %p: !llvm.array<2 x array<3 x vector<4xi8>>>) {
  %0 = arith.addi %a, %a overflow<nuw, nsw> {my.tag = [1, "}"], my.unit} : i8 loc(#here)
  %1 = "arith.addi"(%a, %0) {overflowFlags = #arith.overflow<nsw>} : (i8, i8) -> (i8)
  %2 = "arith.divui"(%a, %1) <{isExact}> : (i8, i8) -> i8 loc(#below)
  %3 = arith.addf %v, %v {fastmath = #fast} : !lanes
  %4 = arith.cmpi "ult", %s, %s : vector<2 x [4] x i8>
  %5 = "arith.cmpi"(%u, %u) <{predicate = 3}> : (tensor<*xi8>, tensor<*xi8>) -> tensor<*xi1>
  %6 = arith.select %4, %s, %s : vector<2x[4]xi1>, vector<2x[4]xi8>
  %7:2 = arith.addui_extended %a, %a : i8, i1
  %8 = arith.select %7#1, %t, %t : tensor<?x3xf32, "enc">
  %low, %high = arith.mulsi_extended %7#0, %7 : i8
  %9 = arith.truncf %z toward_zero fastmath<nnan,ninf> : vector<f32> to vector<f16>
  %10 = arith.constant #one
  %11 = index.cmp sge(%n, %n)
  %12 = index.constant -5
  %13 = vector.extract %z[] : f32 from vector<f32>
  %14 = vector.shuffle %v, %v [3, -1, 0] : !lanes, !lanes
  %15 = vector.from_elements %13, %13 : !lanes
  %16 = llvm.extractvalue %p[1, 2] : !llvm.array<2 x array<3 x vector<4xi8>>>
  %17 = llvm.icmp "sle" %a, %a : i8
  %18 = llvm.mul %a, %a overflow<nsw> : i8
  %19 = llvm.fadd %13, %13 {fastmathFlags = #llvm.fastmath<nsz, afn>} : f32
  %20 = spirv.IAddCarry %a, %a : !spirv.struct<(i8, i8)>
  %21 = spirv.CompositeExtract %20[1 : i32] : !spirv.struct<(i8, i8)>
  %22 = spirv.CompositeConstruct %13, %v : (f32, !lanes) -> vector<3xf32>
  %23 = spirv.IAdd %a, %a {no_signed_wrap} : i8
  %24 = unrealized_conversion_cast %w : tensor<2xsi8> to tensor<2xui8>
  %25 = ub.poison : memref<4xf32>
  arith.constant 7 : i8
  return
}
#below = loc("b.py":3:4)
"#;

#[test]
fn every_form_means_the_same_to_mlir() {
    let source = VARIED.replace("= unrealized", "= builtin.unrealized");
    let ops = outline(&source);
    assert_eq!(ops.matches('*').count(), 28, "{ops}");
    let expected = meaning(&source);
    for form in [Form::AsWritten, Form::Custom, Form::Generic] {
        assert_eq!(meaning(&reprint(&source, form)), expected, "{form:?}");
    }
}

#[test]
fn locations_and_discardable_attributes_stay() {
    let custom = reprint(VARIED, Form::Custom);
    assert!(
        custom.contains(r#"overflow<nsw, nuw> {my.tag = [1, "}"], my.unit} : i8 loc(#here)"#),
        "{custom}"
    );
    assert!(custom.contains("%2 = arith.divui %a, %1 exact : i8 loc(#below)"), "{custom}");
    assert!(custom.contains("%7:2 = arith.addui_extended"), "{custom}");
}

#[test]
fn an_untouched_op_keeps_its_spelling_when_an_operand_changes() {
    let source = "func.func @f(%a: f16, %b: f16) {\n  %0 = arith.extf %a   fastmath<none> : f16 to f32\n  return\n}\n";
    let mut module = parse(source);
    walk(&mut module.body.region, &mut |op| {
        if let Op::Known(op) = op {
            op.operands[0].0 += 1;
        }
    });
    assert_eq!(
        mlir(source).print(&module, PrintOptions::default()),
        source.replace("extf %a", "extf %b")
    );
}

#[test]
fn what_a_definition_cannot_hold_passes_through() {
    let source = r#"func.func @f(%m: memref<4xi32>, %v: vector<4xi8>, %n: index, %t: tensor<?xf32>) {
  %0 = arith.bitcast %m : memref<4xi32> to memref<4xf32>
  %1 = vector.extract %v[%n] : i8 from vector<4xi8>
  %2:2 = builtin.unrealized_conversion_cast %n : index to i8, i8
  %3 = "arith.addi"(%1, %1) <{later = 1}> : (i8, i8) -> i8
  %4 = "arith.extf"(%t) : (tensor<?xf32>) -> tensor<4xf64>
  %5 = spirv.Constant [1 : i8, 2 : i8] : !spirv.array<2 x i8>
  %6 = llvm.mlir.constant("text") : !llvm.array<4 x i8>
  return
}
"#;
    assert!(!outline(source).contains('*'), "{}", outline(source));
    assert_eq!(reprint(source, Form::Generic), source);
}

#[test]
fn syntax_newer_than_mlir_22_is_read() {
    let source = "func.func @f(%a: i8, %x: f16) {
  %0 = arith.extui %a nneg : i8 to i16
  %1 = arith.addf %x, %x downward fastmath<nsz> : f16
  %2 = arith.convertf %x : f16 to bf16
  %3 = arith.flush_denormals %x : f16
  %4, %5 = arith.subui_extended %a, %a : i8, i1
  return
}
";
    assert_eq!(outline(source).matches('*').count(), 5);
    assert_eq!(reprint(source, Form::Custom), source);
}

#[test]
fn calls_of_externs_are_known_on_request() {
    let custom = "llvm.func @__nv_isinff(f32) -> i32
    llvm.func @f(%x: f32) {
      %0 = llvm.call @__nv_isinff(%x) : (f32) -> i32
      %1 = llvm.call tail @__nv_isinff(%x) : (f32) -> i32
      llvm.return
    }";
    assert!(!outline(custom).contains('*'));
    for source in [custom, &meaning(custom)] {
        let mut module = mlir(source).parse(ParseOptions { externs: true }).unwrap();
        let mut known = 0;
        walk(&mut module.body.region, &mut |op| known += usize::from(matches!(op, Op::Known(_))));
        assert_eq!(known, 1);
        for form in [Form::Custom, Form::Generic] {
            let printed =
                mlir(source).print(&module, PrintOptions { form, ..PrintOptions::default() });
            assert_eq!(meaning(&printed), meaning(custom));
        }
    }
}

#[test]
fn a_function_built_in_code_is_valid_whatever_its_name() {
    let mut body = Body::default();
    let argument = body.new_value(parse_type("vector<2xi8>").unwrap());
    let function = plumb_mlir::function(&body, "a\"b\nç", &[argument], Vec::new(), &[argument; 2]);
    body.region.blocks.push(plumb_ir::Block { ops: vec![function], ..Default::default() });
    let printed = mlir("").print(&Module::from(body), PrintOptions::default());
    assert!(meaning(&printed).contains(r#"sym_name = "a\22b\0A\C3\A7""#), "{printed}");
}
