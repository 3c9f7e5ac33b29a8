//! The engine does only what a proof covers.

use crate::{PLUMB, failure};
use plumb_testkit::Folder;

/// The output of the pass `p` of `rules`, or of the passes in `flags`.
#[track_caller]
fn rewritten(rules: &str, flags: &[&str], input: &str) -> String {
    let folder = Folder::with_rules(rules);
    folder.write("in.mlir", input);
    let flags = if flags.is_empty() { &["--pass-pipeline=builtin.module(p)"] } else { flags };
    folder.run(PLUMB, &[&["opt", "--rules=rules", "in.mlir"], flags].concat()).exits(0).stdout
}

#[test]
fn a_known_mode_does_not_change_the_type_of_a_literal() {
    // 200 is an i8 here, because of the other branch, so it is -56.
    let rules = "pass p { rule r {
      arith.addi[..f](x: i8, const c) => x
      if c == 0 || (if f.nsw { c } else { 200 }) != -56 && !f.nsw
    } }";
    let input = "func.func @f(%x: i8) -> i8 {
      %c = arith.constant 5 : i8
      %r = arith.addi %x, %c : i8
      return %r : i8 }";
    assert!(rewritten(rules, &[], input).contains("arith.addi"));
    assert!(rewritten(rules, &[], &input.replace("5 :", "0 :")).contains("return %x"));
}

#[test]
fn an_op_has_one_meaning_whether_or_not_its_modes_are_known() {
    let rules = r#"dialect my {
      flag own { custom "own" }
      op test(a: i8) [own] -> i1 { syntax "$a $own"  value (if own { a } else { 200 }) == -56 }
    }
    pass p { fold my }"#;
    let input = "func.func @f() -> i1 {
      %c = arith.constant 5 : i8
      %r = my.test %c
      return %r : i1 }";
    assert!(rewritten(rules, &[], input).contains("arith.constant true"));
}

#[test]
fn two_choices_stay_two_in_every_shape() {
    // On scalars `splat` builds nothing, which must not make these one op in the proof.
    let folder = Folder::with_rules(
        "dialect my {
           op pick(a: T) -> T for T: i8 { value a  allow true }
           op zero(a: T, single b: T) -> T for T: i8 { value 0 }
         }
         pass p { rule r { my.zero(a, b) => arith.subi(my.pick(splat(b)), splat(my.pick(b))) } }",
    );
    folder.run(PLUMB, &["verify"]).exits(1).says("refuted: p/r");
}

#[test]
fn a_feature_is_read_whatever_the_target_of_the_pass() {
    let rules = r#"target chip { attribute "my.chip"  default Old  type any  shape scalar }
      target other { attribute "my.other"  type any  shape scalar }
      dialect my { op age() -> i32 { syntax "$attrs"  value if has(Old) { 70 } else { 7 } } }
      pass p { fold my }
      pass q { target other  rule young { my.age() => 7  if !has(Old) } }"#;
    let function = "func.func @f() -> i32 { %r = my.age\n return %r : i32 }";
    let new = format!("module attributes {{my.chip = \"New\"}} {{ {function} }}");
    assert!(rewritten(rules, &[], function).contains("constant 70"));
    assert!(rewritten(rules, &[], &new).contains("constant 7 "));
    assert!(rewritten(rules, &["--q"], function).contains("my.age"));
    assert!(rewritten(rules, &["--q"], &new).contains("constant 7 "));
}

#[test]
fn a_meaning_that_reads_the_width_of_index_is_taken_at_both() {
    let dialect = r#"dialect my { op width() -> i32 { syntax "$attrs"  value bits(index) } }"#;
    let folder =
        Folder::with_rules(&format!("{dialect} pass p {{ rule r {{ my.width() => 64 }} }}"));
    folder.run(PLUMB, &["verify"]).exits(1).says("index has 32 bits");

    let rules = format!(
        "{dialect} known width {{ my.width() => zeros ~(bits(index): i32) }}
         pass p {{ fold my  rule r {{ arith.andi(x: i32, const c) => 0  if (known_zeros(x) & c) == c }} }}"
    );
    let masked = |mask: u32| {
        let input = format!(
            "func.func @f() -> i32 {{ %w = my.width\n %c = arith.constant {mask} : i32
               %r = arith.andi %w, %c : i32\n return %r : i32 }}"
        );
        rewritten(&rules, &[], &input)
    };
    assert!(masked(32).contains("my.width") && masked(32).contains("arith.andi"));
    assert!(!masked(31).contains("arith.andi"));
}

#[test]
fn a_rule_keeps_the_sizes_of_a_dynamic_tensor() {
    let rules = "import tosa import ub
      pass p {
        rule cancel { tosa.bitwise_xor(tosa.bitwise_xor(x: i32, y), y) => x }
        rule keep { tosa.bitwise_or(tosa.bitwise_or(x: i32, y), y) => tosa.bitwise_or(x, y) }
        rule plain { arith.subi(arith.addi(x: i32, y), y) => x }
      }";
    let twice = |[first, second]: [&str; 2], ty: &str| {
        let types =
            if first.starts_with("tosa") { format!("({ty}, {ty}) -> {ty}") } else { ty.into() };
        let input = format!(
            "func.func @f(%x: {ty}, %y: {ty}) -> {ty} {{
               %s = {first} %x, %y : {types}\n %r = {second} %s, %y : {types}\n return %r : {ty} }}"
        );
        rewritten(rules, &[], &input)
    };
    for ty in ["tensor<?xi32>", "tensor<2x?xi32>", "tensor<*xi32>"] {
        assert!(!twice(["tosa.bitwise_xor"; 2], ty).contains("return %x"), "{ty}");
        assert!(!twice(["tosa.bitwise_or"; 2], ty).contains("%s, %y"), "{ty}");
        assert!(twice(["arith.addi", "arith.subi"], ty).contains("return %x"), "{ty}");
    }
    assert!(twice(["tosa.bitwise_xor"; 2], "tensor<4xi32>").contains("return %x"));
}

#[test]
fn nothing_that_may_be_undefined_runs_for_a_tensor_that_may_be_empty() {
    let rules = r#"dialect my {
        op rest(a: T, single d: T) -> T for T: i8 { syntax "$a, $d : $a.type, $d.type"  ub d == 0  value a }
        op first(a: T, single d: T) -> T for T: i8 { syntax "$a, $d : $a.type, $d.type"  value a }
      }
      pass p { rule r { my.rest(a, d) => my.first(a, arith.remui(d, d)) } }"#;
    for (ty, fires) in [("tensor<3xi8>", true), ("tensor<3x0xi8>", false), ("tensor<?xi8>", false)]
    {
        let input = format!(
            "func.func @f(%x: {ty}, %d: i8) -> {ty} {{ %r = my.rest %x, %d : {ty}, i8\n return %r : {ty} }}"
        );
        assert_eq!(rewritten(rules, &[], &input).contains("arith.remui"), fires, "{ty}");
    }
}

#[test]
fn operands_are_swapped_only_at_types_where_that_is_proved() {
    let rules = r#"dialect my { op mix(a: T, b: T) -> T for T: int {
      syntax "$a, $b : $T"  value if bits(T) > 128 { a } else { a ^ b }  commutative } }"#;
    for (ty, left) in [("i77", 1), ("i129", 2)] {
        let input = format!(
            "func.func @f(%x: {ty}, %y: {ty}) -> ({ty}, {ty}) {{
               %0 = my.mix %x, %y : {ty}\n %1 = my.mix %y, %x : {ty}\n return %0, %1 : {ty}, {ty} }}"
        );
        assert_eq!(rewritten(rules, &["--cse"], &input).matches("my.mix").count(), left, "{ty}");
    }
}

#[test]
fn a_dialect_that_fails_an_obligation_does_not_run() {
    let folder =
        Folder::with_rules("dialect my { op left(a: i8, b: i8) -> i8 { value a  commutative } }");
    let flag = format!("--rules={}", folder.path("rules").display());
    assert!(failure(&[&flag, "--cse"], "").contains("my.left:commutative"));
}

#[test]
fn an_approximate_rule_leaves_a_constant_outside_its_range() {
    let rules = "import math pass p {
      rule small { math.tanh(x: f32) => x  approximate within 1 ulp when flt(fabs(x), 0.0001) }
      rule once { math.powf(x: f32, y) => x  approximate within 0 ulp when y == 1.0 && !is_finite(x) }
    }";
    let stays = |op: &str, constant: &str| {
        let input = format!(
            "func.func @f(%x: vector<2xf32>) -> vector<2xf32> {{ %c = arith.constant dense<{constant}> : vector<2xf32>
               %r = {op} fastmath<afn> : vector<2xf32>\n return %r : vector<2xf32> }}"
        );
        rewritten(rules, &[], &input).contains("math.")
    };
    assert!(stays("math.tanh %c", "[0.0, 3.0]") && !stays("math.tanh %c", "[0.0, 0.00001]"));
    assert!(stays("math.powf %x, %c", "2.0") && !stays("math.powf %x, %c", "1.0"));
}

#[test]
fn an_index_constant_is_lowered_unless_an_affine_op_needs_it() {
    let input = "func.func @f(%m: memref<8xf32>) {
      %top = arith.constant 8 : index
      affine.for %i = 0 to %top {
        %0 = arith.constant 0 : index
        %v = memref.load %m[%0] : memref<8xf32>
        %kept = arith.constant 1 : index
        affine.store %v, %m[symbol(%kept)] : memref<8xf32>
      }
      return
    }
    // CHECK-NOT: arith.constant
    // CHECK: %kept = arith.constant 1
    // CHECK-NOT: arith.constant";
    crate::check(&["--convert-arith-to-llvm"], input);
    assert!(crate::messages(&["--convert-arith-to-llvm"], input).contains("6:17: warning: "));
}

#[test]
fn poison_does_not_stand_for_a_tensor_of_dynamic_size() {
    let folds = |ty: &str| {
        let input = format!(
            "func.func @f(%x: {ty}) -> {ty} {{ %p = ub.poison : tensor<1xi32>
               %r = tosa.add %x, %p : ({ty}, tensor<1xi32>) -> {ty}\n return %r : {ty} }}"
        );
        !rewritten("import tosa pass p { fold tosa }", &[], &input).contains("tosa.add")
    };
    assert!(folds("tensor<4xi32>") && !folds("tensor<?xi32>"));
}

#[test]
fn a_value_is_not_split_by_ops_that_do_not_take_its_type() {
    let rules = "import llvm
      target rows { type any  shape scalar | vector1d  shape vectornd as rows
        rows llvm.extractvalue, llvm.insertvalue, llvm.mlir.poison }
      pass p { target rows  rule r { arith.addi(x: T, x) => arith.muli(x, 2)  for T: i8 | index } }";
    let splits = |ty: &str| {
        let input = format!(
            "func.func @f(%x: {ty}) -> {ty} {{ %r = arith.addi %x, %x : {ty}\n return %r : {ty} }}"
        );
        rewritten(rules, &[], &input).contains("llvm.extractvalue")
    };
    assert!(splits("vector<2x3xi8>") && !splits("vector<2x3xindex>"));
}

#[test]
fn an_op_that_grants_a_licence_does_not_stand_for_one_that_does_not() {
    let rules = "pass p { cleanup
      optional rule r { arith.addf[..f, reassoc](x: f32, y) => arith.addf[..f, !reassoc](x, y) } }";
    let input = "func.func @f(%x: f32, %y: f32) -> (f32, f32) {
      %0 = arith.addf %x, %y fastmath<reassoc> : f32
      %1 = arith.addf %x, %y : f32
      return %0, %1 : f32, f32 }";
    assert!(rewritten(rules, &[], input).contains("arith.addf %x, %y : f32"));
}

#[test]
fn poison_is_observed_under_any_name() {
    for asks in ["let b = a  allow is_poison(b)", "allow is_poison(a: i8)"] {
        let dialect = format!(
            r#"import ub dialect my {{ op pin(a: i8) -> i8 {{ syntax "$a"  value a  {asks} }} }}"#
        );
        let folder =
            Folder::with_rules(&format!("{dialect} pass p {{ rule r {{ my.pin(a) => a }} }}"));
        folder.run(PLUMB, &["verify"]).exits(1).says("poison differs");
        let input =
            "func.func @f() -> i8 { %p = ub.poison : i8\n %r = my.pin %p\n return %r : i8 }";
        assert!(
            rewritten(&format!("{dialect} pass p {{ fold my }}"), &[], input).contains("my.pin")
        );
    }
}

#[test]
fn every_lane_of_a_result_agrees_at_both_widths_of_index() {
    let rules = r#"dialect my { op high(a: T) -> like(T, i32) for T: index {
        syntax "$a : $T"  value if bits(T) == 32 { 0 } else { trunc(lshr(a, 32), i32) } } }
      pass p { rule r { my.high(const c) => if bits(c) == 32 { 0 } else { trunc(lshr(c, 32), i32) } } }"#;
    let folds = |lanes: &str| {
        let input = format!(
            "func.func @f() -> vector<2xi32> {{ %c = arith.constant dense<{lanes}> : vector<2xindex>
               %r = my.high %c : vector<2xindex>\n return %r : vector<2xi32> }}"
        );
        !rewritten(rules, &[], &input).contains("my.high")
    };
    assert!(folds("[1, 2]") && !folds("[1, 4294967296]"));
}

#[test]
fn a_constant_is_out_of_range_if_no_other_operand_could_bring_it_in() {
    let rules = "import math pass p { rule r {
      math.sin(arith.maximumf(x: f32, y)) => arith.maximumf(x, y)
      approximate within 0.001 absolute when flt(fadd(fabs(x), fabs(y)), 0.1) } }";
    let fires = |constant: &str| {
        let input = format!(
            "func.func @f(%y: f32) -> f32 {{ %x = arith.constant {constant} : f32
               %m = arith.maximumf %x, %y : f32\n %r = math.sin %m : f32\n return %r : f32 }}"
        );
        !rewritten(rules, &["--p", "--allow-approximate"], &input).contains("math.sin")
    };
    assert!(fires("0.05") && !fires("1000.0"));
}

#[test]
fn a_value_that_an_implied_terminator_yields_is_not_dead() {
    let input = "func.func @f(%m: vector<4xi1>, %v: vector<4xi32>, %x: i32) -> (i32, i32) {
      // CHECK: vector.reduction
      %0 = vector.mask %m { %t = vector.reduction <mul>, %v : vector<4xi32> into i32 } : vector<4xi1> -> i32
      return %0, %x : i32, i32
    }";
    crate::check(&["--canonicalize", "--cse"], input);
    let unknown =
        "func.func @f(%x: i32) -> i32 { %0 = my.wrap { %t = arith.muli %x, %x : i32 } : i32
      return %0 : i32 }";
    assert!(crate::opt(&["--cse"], unknown).contains("%t = arith.muli"));
}

/// `double` is an equivalence, but what `forget` makes of its result is more defined than the sum.
#[test]
fn an_equal_result_that_is_then_refined_is_no_longer_equal() {
    let rules = |kind: &str| {
        format!(
            "pass p {{
               cleanup
               {kind} double {{ arith.addi[..f](x: i8, x) => arith.muli[..f](x, 2) }}
               rule forget {{ arith.muli[nsw](x: i8, 2) => arith.muli(x, 2) }}
               rule sign {{
                 arith.cmpi[slt](arith.addi[nsw](x: i8, x), 0) => arith.cmpi[slt](x, 0)
               }}
             }}"
        )
    };
    let input = "func.func @f(%x: i8) -> (i8, i1) {
      %sum = arith.addi %x, %x overflow<nsw> : i8
      %zero = arith.constant 0 : i8
      %two = arith.constant 2 : i8
      %wraps = arith.muli %x, %two : i8
      %is_negative = arith.cmpi slt, %wraps, %zero : i8
      return %wraps, %is_negative : i8, i1 }";
    for kind in ["rule", "optional rule"] {
        let output = rewritten(&rules(kind), &[], input);
        assert!(!output.contains("nsw") && !output.contains("slt, %x"), "{output}");
    }
}

#[test]
fn lanes_do_not_stand_for_those_of_a_vector_that_was_refined_as_it_was_joined() {
    let rules = "import vector
    import ub
    pass p {
      rule add { arith.addi[..f](a: i8, b) => lanewise arith.addi[..f](a, b)  on vector1d }
      rule xor { arith.xori(a: i8, b) => lanewise arith.xori(a, b)  on vector1d }
      rule forget {
        vector.insert(arith.addi[nsw](a: i8, b), v, i) => vector.insert(arith.addi(a, b), v, i)
      }
    }";
    let input = "func.func @f(%a: vector<2xi8>, %b: vector<2xi8>) -> (vector<2xi8>, vector<2xi8>) {
      %wraps = arith.addi %a, %b : vector<2xi8>
      %sum = arith.addi %a, %b overflow<nsw> : vector<2xi8>
      %r = arith.xori %wraps, %a : vector<2xi8>
      return %r, %sum : vector<2xi8>, vector<2xi8> }";
    assert!(rewritten(rules, &["--p", "--validate"], input).contains("vector.insert"));
}

/// A truncation is poison if either half is, and the lower half alone is not.
#[test]
fn a_part_only_refines_an_op_on_the_whole() {
    let rules = "import vector
    import ub
    target halves {
      type i1 | i8
      type i16 in (i8, i8)
      shape scalar | vector
      parts vector.extract, vector.from_elements, vector.shuffle, vector.shape_cast
    }
    pass p {
      target halves
      cleanup
      rule low { arith.trunci[!nsw, !nuw](narrow(a): i16): i8 => a.0  on scalar }
      rule widen {
        arith.extui(arith.trunci[!nsw, !nuw](narrow(a): i16): i8): i16
          => narrow((arith.andi(a.0, arith.ori(a.0, a.1)), arith.constant(0: i8)))
        on scalar
      }
    }";
    let input = "func.func @f(%v: vector<2xi8>) -> i16 {
      %whole = builtin.unrealized_conversion_cast %v : vector<2xi8> to i16
      %truncated = arith.trunci %whole : i16 to i8
      %low = vector.extract %v[0] : i8 from vector<2xi8>
      %r = arith.extui %low : i8 to i16
      return %r : i16 }";
    assert!(!rewritten(rules, &["--p", "--validate"], input).contains("arith.ori"));
}

#[test]
fn an_unused_result_keeps_no_op_from_an_optional_rule_in_a_pass_that_does_not_clean_up() {
    let rules =
        "pass p { optional rule low { arith.mului_extended(x: i8, y).0 => arith.muli(x, y) } }";
    let input = "func.func @f(%a: i8, %b: i8) -> i8 {
      %low, %high = arith.mului_extended %a, %b : i8
      return %low : i8
    }";
    assert!(rewritten(rules, &[], input).contains("arith.muli "));
}
