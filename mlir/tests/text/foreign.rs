//! Ops that Plumb does not define: where they end, what they hold, and which values they use.

use crate::{meaning, mlir, outline, parse, reprint, walk};
use plumb_ir::Op;
use plumb_mlir::{Form, PrintOptions};

/// Checks how `source` is split into ops, and that it passes through as it is.
#[track_caller]
fn check(source: &str, expected: &str) {
    assert_eq!(outline(source), expected);
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(squeeze(&reprint(source, Form::AsWritten)), squeeze(source));
}

/// `source` after every known op's unpinned results lose their names, which shows who was seen to use them.
fn renamed(source: &str) -> String {
    let mut module = parse(source);
    let (values, pinned) = (&mut module.body.values, &module.body.pinned);
    walk(&mut module.body.region, &mut |op| {
        if let Op::Known(op) = op {
            for value in op.results.iter().filter(|value| !pinned.contains(value)) {
                values[value.0 as usize].name = Default::default();
            }
        }
    });
    mlir(source).print(&module, PrintOptions::default())
}

#[test]
fn stray_text_after_a_generic_op_is_an_error_even_if_its_definition_is_partial() {
    let message = crate::error(r#"%0, %1 = "ub.poison"() : () -> (i64)i4 6"#);
    assert!(message.contains("expected operation name in quotes"), "{message}");
}

#[test]
fn a_use_before_the_definition_must_agree_on_a_struct_s_fields() {
    let message = crate::error(
        "%0 = llvm.extractvalue %late[1] : !llvm.struct<(i32, i32)>
         %late = llvm.mlir.poison : !llvm.struct<(i32, ptr)>",
    );
    assert!(message.contains("expects different type"), "{message}");
}

#[test]
fn an_op_may_span_lines() {
    check(
        r#"func.func @f(%a: tensor<4xf32>) {
          %r = linalg.generic {
                 indexing_maps = [affine_map<(d0) -> (d0)>],
                 iterator_types = ["parallel"]}
               outs(%a : tensor<4xf32>)
               attrs = {my.unit}
          {
          ^bb0(%x: f32):
            %y = arith.negf %x : f32
            linalg.yield %y : f32
          }
            -> tensor<4xf32>
          my.call
            "name"(%r) : (tensor<4xf32>) -> ()
          my.pair %r,
            other.thing
          return
        }"#,
        "func.func{linalg.generic{*arith.negf linalg.yield} my.call my.pair func.return}",
    );
}

#[test]
fn ops_may_share_a_line() {
    check(
        "func.func @f(%a: i8) -> i8 { %b = my.op %a : i8 %c = arith.addi %b, %a : i8 \
         %d = \"my.op\"(%c) : (i8) -> i8 return %d : i8 } func.func @g() { return }",
        "func.func{my.op *arith.addi my.op func.return} func.func{func.return}",
    );
}

#[test]
fn braces_that_hold_no_ops_are_text() {
    check(
        r#"func.func @f(%a: tensor<4xf32>, %n: index) attributes {my.entry} {
          %0 = linalg.map { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%a : tensor<4xf32>)
          %1 = linalg.reduce { arith.addf } ins(%a : tensor<4xf32>)
          %2 = my.tie %a : tensor<?xf32>{%n} in !my.buffer<*>{%n}
          my.dispatch @a::@b {
            read %a[%n for %n] : !my.buffer<x>{%n},
            write %0[%n for %n] : !my.buffer<x>{%n}
          } attributes {x = 1}
          %3 = my.pack slices({ [0, 1] = %n }) : index
          %4 = my.shard %a <@mesh, [{"x"}, {?}]> {"key" = %n}
          %5 = my.reduce(%a init: %0) applies my.add across dimensions = [0] : f32
          return
        }"#,
        "func.func{linalg.map linalg.reduce my.tie my.dispatch my.pack my.shard my.reduce func.return}",
    );
}

#[test]
fn regions_are_entered_wherever_they_stand() {
    check(
        r#"my.unit @u(in %a : i8, out b : i8) {
          %r:2 = my.while(%i = %a, %j = %a) : i8, i8
           cond {
            %c = arith.cmpi slt, %i, %j : i8
            my.return %c : i1
          } do {
            note "a bare op"
            %c = arith.addi %i, %j : i8
            my.return %c, %c : i8, i8
          }
          my.switch %r#1
          case 2 { my.yield %a : i8 }
          default { my.yield %a : i8 }
          "my.generic"() ({ }, { %k = arith.constant 1 : i8 }) {d = {e = 1}} : () -> ()
        }"#,
        "my.unit{my.while{*arith.cmpi my.return}{my.note *arith.addi my.return} \
         my.switch{my.yield}{my.yield} my.generic{}{*arith.constant}}",
    );
}

#[test]
fn successors_are_not_block_labels() {
    check(
        "llvm.func @f(%a: i32, %c: i1) {
          llvm.cond_br %c, ^bb1(%a : i32),
            ^bb2
        ^bb1(%b: i32):
          llvm.invoke @g() to ^bb2 unwind
            ^bb2 : () -> ()
        ^bb2: llvm.switch %a : i32, ^bb2 [
            0: ^bb1(%a : i32)
          ]
        ^bb3:
          llvm.br ^bb2 ^bb4: llvm.return
        }",
        "llvm.func{llvm.cond_br | llvm.invoke | llvm.switch | llvm.br | llvm.return}",
    );
}

#[test]
fn comparisons_and_strings_are_not_brackets() {
    check(
        r#"my.top {
          %a = my.op "} // %b = { ^bb" #my.attr<"<", (d0) -> (d0 >= 0, d0 <= 5)>
          %b = my.less %a < %a
          %c = my.more %a > %a => %b
          %d = arith.constant 1 : i8
        }"#,
        "my.top{my.op my.less my.more *arith.constant}",
    );
}

#[test]
fn a_dialect_s_attribute_or_type_names_no_value() {
    let source =
        "%k = arith.constant 1 : i8\n\"my.use\"(%k) {a = #my.a<%k>, b = !my.b<n%m>} : (i8) -> ()\n";
    assert_eq!(renamed(source), source.replacen("%k", "%0", 2));
}

#[test]
fn every_use_follows_a_renamed_value() {
    let source = r#"func.func @f(%m: memref<?xi8>) -> i8 {
      cf.br ^late
    ^early:
      %sum = arith.addi %x, %pair#1 : i8
      "my.use"(%x) : (i8) -> ()
      return %sum : i8
    ^late:
      %x = arith.constant 3 : i8
      %pair:2 = arith.mului_extended %x, %x : i8
      %n = arith.constant 4 : index
      scf.for %i = %n to %n step %n {
        %own = arith.addi %i, %n : index
        memref.store %pair#0, %m[%own] : memref<?xi8>
      }
      %i = arith.constant 5 : index
      affine.store %pair, %m[symbol(%i) + 1] : memref<?xi8>
      cf.br ^early
    ^unreachable:
      %self = arith.addi %self, %self : i8
      return %self : i8
    }"#;
    let after = renamed(source);
    assert!(
        ["%x", "%pair", "%n", "%sum", "%self", "%own"].iter().all(|name| !after.contains(name)),
        "{after}"
    );
    assert_eq!(meaning(&after), meaning(source));
}

#[test]
fn a_graph_region_may_use_a_value_before_its_definition() {
    let source = r#""my.graph"() ({
      %a = "my.register"(%b) : (i8) -> i8
      "my.nested"() ({ "my.use"(%b) : (i8) -> () }) : () -> ()
      %b = arith.addi %a, %b : i8
    }) : () -> ()"#;
    assert!(!renamed(source).contains("%b"));
    assert_eq!(meaning(&renamed(source)), meaning(source));
}

#[test]
fn a_definition_that_a_loop_may_use_early_keeps_its_name() {
    let source = "func.func @f(%n: index) {
      cf.br ^late
    ^early:
      scf.for %i = %n to %bound step %n { }
      scf.for %j = %n to %limit step %n { %k = arith.addi %j, %limit : index }
      return
    ^late:
      %bound = arith.constant 4 : index
      %limit = arith.constant 5 : index
      cf.br ^early
    }";
    assert!(renamed(source).contains("%limit = ") && !renamed(source).contains("%bound"));
    assert_eq!(meaning(&renamed(source)), meaning(source));
}

#[test]
fn a_prototype_does_not_capture_a_later_name() {
    let source = "my.extern @a(in %x : i1)\nmy.unit @b() {\n  %x = arith.constant true\n}\n";
    assert_eq!(renamed(source), source.replace("%x =", "%0 ="));
}

#[test]
fn a_name_that_an_inner_region_has_is_given_up_when_its_op_moves() {
    let source = "func.func @f(%c: i1) -> i8 {
      scf.if %c {
        %x = arith.constant 1 : i8
      }
      %x = arith.constant 2 : i8
      return %x : i8
    }";
    assert_eq!(reprint(source, Form::AsWritten).matches("%x").count(), 3);
    let mut module = parse(source);
    walk(&mut module.body.region, &mut |op| match op {
        Op::Foreign(op) if op.structure.function => match op.pieces.last_mut() {
            Some(plumb_ir::Piece::Region(region)) => region.blocks[0].ops.swap(0, 1),
            _ => unreachable!("a function ends in its body"),
        },
        _ => {}
    });
    let moved = mlir(source).print(&module, PrintOptions::default());
    assert!(meaning(&moved).contains("\"func.return\"(%0)"), "{moved}");
}

#[test]
fn target_attributes_are_found_through_aliases() {
    let source = r#"#vce = #spirv.vce<v1.3, // Int16
      [Int8], []>
    #env = #spirv.target_env<#vce, #spirv.resource_limits<>>
    module attributes {spirv.target_env = #env} {}
    "builtin.module"() ({ ^bb0: }) {"spirv.target_env" = #env} : () -> ()"#;
    let mut found = Vec::new();
    walk(&mut parse(source).body.region, &mut |op| {
        if let Op::Foreign(op) = op {
            found
                .extend(op.target_attributes.iter().map(|(name, text)| format!("{name} = {text}")));
        }
    });
    let expected = "spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Int8], []>, #spirv.resource_limits<>>";
    assert_eq!(found, [expected; 2]);
}

#[test]
fn functions_give_their_names_and_types() {
    let source = r#"!word = i32
    func.func private @"a b"(!word {my.attr}, f32 loc(unknown)) -> (i1 {my.attr}, i8)
    llvm.func internal @b(%x: i32, %y: f32) -> i1 { llvm.unreachable }
    "func.func"() ({}) {sym_name = "c", function_type = (i32, f32) -> ()} : () -> ()
    "llvm.func"() <{function_type = !llvm.func<i1 (i32, ptr)>, sym_name = "d"}> ({}) : () -> ()"#;
    let module = parse(source);
    let described = module.body.region.blocks[0].ops.iter().map(|op| {
        let Op::Foreign(op) = op else { unreachable!("functions are foreign") };
        let signature = mlir(source).signature(&module, op).unwrap();
        format!(
            "{}: {:?} {:?}",
            mlir(source).symbol(op).unwrap(),
            signature.arguments,
            signature.results
        )
    });
    assert_eq!(
        described.collect::<Vec<_>>(),
        [
            "a b: [i32, f32] [i1, i8]",
            "b: [i32, f32] [i1]",
            "c: [i32, f32] []",
            "d: [i32, !llvm.ptr] [i1]"
        ]
    );
}

#[test]
fn a_result_number_in_a_function_header_is_kept() {
    check("func.func @f(%a: i8, %b#3: i8) { %b:4 = my.op }", "func.func{my.op}");
}

#[test]
fn a_generic_block_that_loses_its_ops_stays_a_block() {
    let source = r#""builtin.module"() ({ %0 = arith.constant true }) : () -> ()"#;
    let mut module = parse(source);
    walk(&mut module.body.region, &mut |op| {
        let Op::Foreign(op) = op else { return };
        for piece in &mut op.pieces {
            if let plumb_ir::Piece::Region(region) = piece {
                region.blocks[0].ops.clear();
            }
        }
    });
    assert_eq!(
        meaning(&mlir(source).print(&module, PrintOptions::default())),
        meaning("module {}")
    );
}

#[test]
fn a_sealed_region_is_text_and_pins_the_outer_values_in_it() {
    let source = r#"%k = arith.constant 1 : i8
    "linalg.dot"(%k) ({
    ^bb0(%a: i8):
      %0 = arith.muli %a, %k : i8
    }) : (i8) -> ()"#;
    check(source, "*arith.constant linalg.dot");
    assert!(renamed(source).starts_with("%k = "));
}
