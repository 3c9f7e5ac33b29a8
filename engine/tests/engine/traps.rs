//! What an e-graph gets wrong unless it is stopped.

use crate::proved;
use plumb_ir::Relation;

/// The guard asks for a container of `i48` unless the flag is absent, so the prover has no instance at `i32`.
#[test]
fn a_known_flag_does_not_open_a_type_that_was_not_proved() {
    let rules = proved(
        "import spirv
         pass p {
           target spirv
           rule add_zero {
             arith.addi[..f](x: T, const c) => x
             for T: i16 | i32
             if (!f.nsw || bits(container(int(bits(T) + 16))) > 0) && (bits(T) == 32 || c == 0)
           }
         }",
    );
    for (ty, five) in [("i32", "5"), ("vector<2xi32>", "dense<5>")] {
        let run = rules.run(&format!(
            "func.func @f(%x: {ty}) -> {ty} {{
               %five = arith.constant {five} : {ty}
               %sum = arith.addi %x, %five : {ty}
               return %sum : {ty}
             }}"
        ));
        assert_eq!(run.count("arith.addi"), 1, "{}", run.text);
    }
}

#[test]
fn a_rule_cannot_tell_two_opaque_types_apart() {
    let rules = proved(
        "dialect my {
           op first(a: T, b: T, c: U) -> T  for T: opaque, U: opaque { value a }
         }
         pass p {
           rule first { my.first(a: T, b, _: U) => if T == U { a } else { b }  for T: opaque, U: opaque }
         }",
    );
    for (other, returned) in [("memref<i8>", "return %a"), ("memref<i1>", "return %0")] {
        let run = rules.run(&format!(
            r#"func.func @f(%a: memref<i8>, %b: memref<i8>, %c: {other}) -> memref<i8> {{
                 %0 = "my.first"(%a, %b, %c) : (memref<i8>, memref<i8>, {other}) -> memref<i8>
                 return %0 : memref<i8>
               }}"#
        ));
        run.has_in_order(&[returned]);
    }
}

#[test]
fn a_refinement_is_never_unioned() {
    let rules = proved(
        "pass p { cleanup  rule drop_nsw { arith.addi[nsw](a, b): i8 => arith.addi(a, b) } }",
    );
    assert_eq!(rules.relations, [Relation::Refinement]);
    let run = rules.run_worst(
        "func.func @f(%a: i8, %b: i8) -> (i8, i8) {
           %0 = arith.addi %a, %b overflow<nsw> : i8
           %1 = arith.addi %a, %b : i8
           return %0, %1 : i8, i8
         }",
    );
    assert_eq!((run.count("arith.addi"), run.count("nsw")), (1, 0), "{}", run.text);
}

#[test]
fn an_equivalence_is_unioned_so_either_side_can_be_extracted() {
    let rules = proved(
        "pass p { cleanup  rule double { arith.muli[!nsw, !nuw](a, 2): i8 => arith.addi(a, a) } }",
    );
    assert_eq!(rules.relations, [Relation::Equivalence]);
    let source = "func.func @f(%a: i8) -> i8 {
        %two = arith.constant 2 : i8
        %0 = arith.muli %a, %two : i8
        return %0 : i8
    }";
    rules.run(source).has_in_order(&["arith.addi %a, %a"]);
    rules.run_worst(source).has_in_order(&["arith.muli"]);
}

#[test]
fn a_class_never_gains_an_op_whose_operands_come_later() {
    let rules = proved("pass p { cleanup  rule first { arith.select(true, a, b): i8 => a } }");
    assert_eq!(rules.relations, [Relation::Equivalence]);
    let run = rules.run_worst(
        r#"func.func @f(%x: i8) -> i8 {
             %a = arith.muli %x, %x : i8
             "test.use"(%a) : (i8) -> ()
             %late = "test.make"() : () -> i8
             %true = arith.constant true
             %0 = arith.select %true, %a, %late : i8
             return %0 : i8
           }"#,
    );
    run.has_in_order(&["%a = arith.muli", "\"test.use\"(%a)", "test.make", "return %a"]);
    assert_eq!(run.count("arith.select"), 0);
}

#[test]
fn a_loop_variable_stays_in_its_loop() {
    let rules = proved("pass p { cleanup  rule times_zero { arith.muli(x, 0): index => 0 } }");
    let run = rules.run_worst(
        r#"func.func @f(%y: index, %n: index) -> index {
             %zero = arith.constant 0 : index
             scf.for %i = %zero to %n step %y {
               %0 = arith.muli %i, %zero : index
               "test.use"(%0) : (index) -> ()
             }
             %1 = arith.addi %zero, %y : index
             return %1 : index
           }"#,
    );
    assert_eq!(run.count("arith.muli"), 0, "{}", run.text);
    assert_eq!(run.count("%i"), 1, "{}", run.text);
}

#[test]
fn a_division_does_not_move_above_an_op_of_unknown_effect() {
    let rules = proved("pass p { cleanup  rule plus_zero { arith.addi(x, 0): i8 => x } }");
    let run = rules.run_worst(
        r#"func.func @f(%a: i8, %b: i8, %c: i1) -> i8 {
             %zero = arith.constant 0 : i8
             "test.may_exit"() : () -> ()
             scf.if %c {
               %inner = arith.divui %b, %a : i8
               "test.use"(%inner) : (i8) -> ()
             }
             %0 = arith.divui %a, %b : i8
             %1 = arith.addi %0, %zero : i8
             return %1 : i8
           }"#,
    );
    run.has_in_order(&[
        "test.may_exit",
        "scf.if",
        "arith.divui %b, %a",
        "}",
        "arith.divui %a, %b",
        "return %0",
    ]);
}

#[test]
fn an_illegal_op_with_no_rule_is_an_error_that_says_why() {
    let rules = proved("pass p { illegal arith.muli  rule square { arith.muli(a, a): i1 => a } }");
    let run =
        rules.run("func.func @f(%a: i8) -> i8 {\n %0 = arith.muli %a, %a : i8\n return %0 : i8\n}");
    let [error] = &run.report.errors[..] else { panic!("{:?}", run.report) };
    assert!(error.text.contains("failed to legalize operation 'arith.muli'"));
    assert_eq!(error.notes[0], "`p/square` does not apply: it needs i1 here, not i8");
}

#[test]
fn a_rule_fires_only_at_the_types_that_were_proved() {
    let all = "arith.subi(a, a) => 0";
    let default = "arith.subi(a: T, a) => if bits(T) == 77 { arith.addf(a, a) } else { 0 }";
    for (rule, fires_at_i65) in [(all, true), (default, false)] {
        let rules = proved(&format!("pass p {{ rule minus_itself {{ {rule} }} }}"));
        for (ty, fires) in
            [("i1", true), ("i37", true), ("i128", true), ("i65", fires_at_i65), ("i129", false)]
        {
            let run = rules.run(&format!("func.func @f(%a: {ty}) -> {ty} {{\n %0 = arith.subi %a, %a : {ty}\n return %0 : {ty}\n}}"));
            assert_eq!(run.count("arith.subi") == 0, fires, "{ty}");
        }
    }
}

#[test]
fn an_index_constant_is_folded_only_if_both_widths_agree() {
    let rules = proved("pass p { cleanup  fold arith }");
    let halve = |value: &str| {
        rules.run(&format!(
            "func.func @f() -> index {{
               %a = arith.constant {value} : index
               %two = arith.constant 2 : index
               %0 = arith.divui %a, %two : index
               return %0 : index
             }}"
        ))
    };
    halve("10").has_in_order(&["arith.constant 5 : index"]);
    halve("4294967296").has_in_order(&["arith.divui"]);
}

#[test]
fn an_optional_rule_does_not_grow_a_program_whose_inner_ops_are_shared() {
    let rules = proved(
        "pass p { cleanup
           optional rule sink { arith.andi(arith.extui(a: i8), arith.extui(b: i8)): i32 => arith.extui(arith.andi(a, b)) }
         }",
    );
    let with_use = |extra: &str| {
        rules.run(&format!(
            "func.func @f(%a: i8, %b: i8) -> i32 {{
               %x = arith.extui %a : i8 to i32
               %y = arith.extui %b : i8 to i32
               {extra}
               %0 = arith.andi %x, %y : i32
               return %0 : i32
             }}"
        ))
    };
    assert_eq!(with_use("").count("arith."), 2);
    assert_eq!(with_use(r#""test.use"(%x, %y) : (i32, i32) -> ()"#).count("arith."), 3);
}
