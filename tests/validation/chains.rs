//! Long chains of ops, which are proved one op at a time.

use crate::{PLUMB, assert_has, folder_with};
use plumb_testkit::Run;

const SPIRV: &str = "--convert-arith-to-spirv";
const WIDE: &str = "--arith-emulate-wide-int";

/// A target on which an `i8` or an `i16` is held in an `i32`.
const MODULE: &str = "module attributes {spirv.target_env = \
    #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>}";

/// A function of `count` steps, taken in turn. Each makes `$r` from the last result `$a`, an earlier one `$b`,
/// and the argument `%y`. `$t` and `$u` are its own.
fn chain(ty: &str, steps: &[&str], count: usize) -> String {
    let step = |at: usize| {
        let earlier = at.saturating_sub(1 + at % 5);
        let names = [
            ("$a", "r", at),
            ("$b", "r", earlier),
            ("$r", "r", at + 1),
            ("$t", "t", at),
            ("$u", "u", at),
        ];
        let step = steps[at % steps.len()].replace("$T", ty) + "\n";
        names
            .iter()
            .fold(step, |step, (hole, name, at)| step.replace(hole, &format!("%{name}{at}")))
    };
    let body: String = (0..count).map(step).collect();
    format!(
        "{MODULE} {{\nfunc.func @f(%r0: {ty}, %y: {ty}) -> {ty} {{\n{body}return %r{count} : {ty}\n}}\n}}\n"
    )
}

/// How many different queries prove what `pass` does.
fn queries(pass: &str, source: &str) -> usize {
    let folder = folder_with(&[("a.mlir", source)]);
    folder.run(PLUMB, &["opt", "a.mlir", pass, "--validate", "--emit-smt", "smt"]).exits(0);
    folder.list("smt/goals").len()
}

fn lowered(source: &str) -> String {
    folder_with(&[("a.mlir", source)]).run(PLUMB, &["opt", "a.mlir", SPIRV]).exits(0).stdout
}

fn validate(before: &str, after: &str, flags: &[&str]) -> Run {
    let folder = folder_with(&[("a.mlir", before), ("b.mlir", after)]);
    folder.run(PLUMB, &[&["validate", "a.mlir", "b.mlir"], flags].concat())
}

/// `text`, with `old` replaced at the middle one of the places that have it.
fn with_middle(text: &str, old: &str, new: &str) -> String {
    let places = Vec::from_iter(text.match_indices(old).map(|(at, _)| at));
    let (head, tail) = text.split_at(places[places.len() / 2]);
    head.to_owned() + &tail.replacen(old, new, 1)
}

const ARITHMETIC: &[&str] = &[
    "$r = arith.addi $a, %y : $T",
    "$r = arith.divsi $a, $b : $T",
    "$r = arith.maxsi $a, $b : $T",
    "$r = arith.muli $a, $b : $T",
    "$r = arith.divui $a, $b : $T",
    "$r = arith.maxui $a, $b : $T",
];

const TRUNCATING_SQUARE: &str = "$t = arith.trunci $a : $T to i32\n$u = arith.muli $t, $t : i32\n$r = arith.extui $u : i32 to $T";

#[test]
fn a_chain_ten_times_as_long_needs_hardly_more_queries() {
    let wide = &[
        "$r = arith.addi $a, %y : $T",
        "$r = arith.shli $a, $b : $T",
        "$r = arith.muli $a, $b : $T",
        "$r = arith.maxsi $a, $b : $T",
    ][..];
    // The upper halves of most of these are dropped.
    let truncated = &[
        "$r = arith.addi $a, $b : $T",
        "$r = arith.xori $a, %y : $T",
        "$r = arith.subi $a, $b : $T",
        TRUNCATING_SQUARE,
    ][..];
    for (pass, ty, steps) in [
        (SPIRV, "i8", ARITHMETIC),
        (SPIRV, "vector<4xi16>", ARITHMETIC),
        ("--arith-expand", "i32", ARITHMETIC),
        (WIDE, "i64", wide),
        (WIDE, "i64", truncated),
    ] {
        let [short, long] = [120, 1200].map(|count| queries(pass, &chain(ty, steps, count)));
        assert!(
            short > 0 && long <= short + (short / 4).max(10),
            "{pass} on {ty}: {short} and {long}"
        );
    }
}

#[test]
fn masks_that_earlier_ops_make_needless_may_go() {
    let steps = [
        "$t = arith.constant 5 : $T\n$r = arith.remui $a, $t : $T",
        "$t = arith.constant 3 : $T\n$r = arith.addi $a, $t : $T",
        "$r = arith.maxsi $a, $b : $T",
        "$t = arith.cmpi slt, $a, %y : $T\n$r = arith.select $t, $a, $b : $T",
        "$r = arith.shrsi $a, %y : $T",
        "$t = arith.constant 119 : $T\n$u = arith.andi $a, $t : $T\n$r = arith.minui $u, $b : $T",
        "$r = arith.divui %y, $a : $T",
    ];
    let before = chain("i8", &steps, 210);
    assert!(queries(SPIRV, &before) > 0);
    validate(&before, &lowered(&before), &[]).exits(0);
}

/// A difference in any step reaches the result, since each can be undone.
const LOSSLESS: &[&str] = &[
    "$t = arith.maxsi %r0, %y : $T\n$r = arith.addi $a, $t : $T",
    "$t = arith.constant 7 : $T\n$r = arith.muli $a, $t : $T",
    "$t = arith.constant 4 : $T\n$u = arith.shrui $a, $t : $T\n$r = arith.xori $a, $u : $T",
    "$r = arith.subi $a, %y : $T",
];

#[test]
fn a_wrong_op_in_the_middle_of_a_chain_is_refuted() {
    let before = chain("i8", LOSSLESS, 400);
    let after = lowered(&before);
    validate(&before, &after, &[]).exits(0);
    for (old, new) in [
        ("spirv.ISub", "spirv.IAdd"),
        ("spirv.ShiftRightLogical", "spirv.ShiftLeftLogical"),
        // This leaves the upper bits of the container in what is shifted.
        ("spirv.BitwiseAnd", "spirv.BitwiseXor"),
    ] {
        let run = validate(&before, &with_middle(&after, old, new), &[]).exits(1);
        assert_has(&run.stdout, &["refuted: @f"]);
    }
}

#[test]
fn a_half_that_is_kept_alone_must_be_the_right_one() {
    let before = |half: &str| {
        format!(
            "func.func @f(%x: i64, %y: i64) -> i32 {{
               %sum = arith.addi %x, %y : i64
               %mix = arith.xori %sum, %y : i64
               %by = arith.constant {half} : i64
               %half = arith.shrui %mix, %by : i64
               %r = arith.trunci %half : i64 to i32
               return %r : i32 }}"
        )
    };
    let after = |half: usize| {
        format!(
            "func.func @f(%x: vector<2xi32>, %y: vector<2xi32>) -> i32 {{
               %a = vector.extract %x[{half}] : i32 from vector<2xi32>
               %b = vector.extract %y[{half}] : i32 from vector<2xi32>
               %sum = arith.addi %a, %b : i32
               %r = arith.xori %sum, %b : i32
               return %r : i32 }}"
        )
    };
    validate(&before("0"), &after(0), &[]).exits(0);
    validate(&before("0"), &after(1), &[]).exits(1);
    validate(&before("32"), &after(0), &[]).exits(1);
    // This forgets the carry.
    validate(&before("32"), &after(1), &[]).exits(1);
}

#[test]
fn the_real_part_of_complex_sums_is_proved_without_the_imaginary() {
    let before = "func.func @f(%x: complex<f32>, %y: complex<f32>) -> f32 {
        %s = complex.add %x, %y : complex<f32>
        %t = complex.sub %s, %y : complex<f32>
        %r = complex.re %t : complex<f32>
        return %r : f32 }";
    let folder = folder_with(&[("a.mlir", before)]);
    let args = ["opt", "a.mlir", "--convert-complex-to-standard", "--canonicalize", "--validate"];
    let after = folder.run(PLUMB, &args).exits(0).stdout;
    assert_eq!(after.matches("arith.addf").count(), 1);
    validate(before, &after, &[]).exits(0);
    validate(before, &after.replace("arith.subf", "arith.addf"), &[]).exits(1);
}

/// The user reads a whole container, which is right only if the maker has left it padded as it needs.
#[test]
fn a_padding_is_relied_on_only_where_it_is_proved() {
    let before = |maker: &str, user: &str| {
        format!(
            "{MODULE} {{ func.func @f(%a: i8, %b: i8) -> i8 {{
               %m = arith.{maker} %a, %b : i8
               %k = arith.xori %m, %b : i8
               %r = arith.{user} %k, %b : i8
               return %r : i8 }} }}"
        )
    };
    let after = |maker: &str, user: &str, padded: &str| {
        let pad = |name: &str| match padded {
            "zeros" => format!("%{name}2 = spirv.BitwiseAnd %{name}0, %mask : i32"),
            _ => format!(
                "%{name}1 = spirv.ShiftLeftLogical %{name}0, %spare : i32, i32
                 %{name}2 = spirv.ShiftRightArithmetic %{name}1, %spare : i32, i32"
            ),
        };
        format!(
            "{MODULE} {{ func.func @f(%a: i8, %b: i8) -> i8 {{
               %mask = spirv.Constant 255 : i32
               %spare = spirv.Constant 24 : i32
               %a0 = builtin.unrealized_conversion_cast %a : i8 to i32
               %b0 = builtin.unrealized_conversion_cast %b : i8 to i32
               {}
               {}
               %m = spirv.{maker} %a2, %b2 : i32
               %k = spirv.BitwiseXor %m, %b2 : i32
               %w = spirv.{user} %k, %b2 : i32
               %r = builtin.unrealized_conversion_cast %w : i32 to i8
               return %r : i8 }} }}",
            pad("a"),
            pad("b")
        )
    };
    for (maker, user, padded, status) in [
        (["maxui", "GL.UMax"], ["minui", "GL.UMin"], "zeros", 0),
        (["maxsi", "GL.SMax"], ["minsi", "GL.SMin"], "signs", 0),
        (["divsi", "SDiv"], ["minsi", "GL.SMin"], "signs", 0),
        (["addi", "IAdd"], ["minui", "GL.UMin"], "zeros", 1),
        (["addi", "IAdd"], ["minsi", "GL.SMin"], "signs", 1),
        (["muli", "IMul"], ["divui", "UDiv"], "zeros", 1),
        (["maxui", "GL.UMax"], ["minsi", "GL.SMin"], "zeros", 1),
        (["minsi", "GL.SMin"], ["divui", "UDiv"], "signs", 1),
    ] {
        let (before, after) = (before(maker[0], user[0]), after(maker[1], user[1], padded));
        validate(&before, &after, &[]).exits(status);
    }
}

#[test]
fn steps_that_are_undecided_cost_a_bounded_number_of_queries() {
    let count = |length: usize| {
        let before = chain("i8", &ARITHMETIC[..3], length);
        let after = lowered(&before);
        let folder = folder_with(&[("a.mlir", &before), ("b.mlir", &after)]);
        let args = ["validate", "a.mlir", "b.mlir", "--budget", "1", "--emit-smt", "smt"];
        assert_has(&folder.run(PLUMB, &args).exits(3).stdout, &["undecided", "--budget"]);
        folder.list("smt/goals").len()
    };
    let (short, long) = (count(120), count(480));
    assert!(long <= short + short / 4, "{short} and {long}");
}

#[test]
fn a_wrong_lane_is_found_behind_many_that_are_hard() {
    let function = |product: &str, last: usize| {
        let lanes = Vec::from_iter((0..63).chain([last]));
        let ops = format!(
            "func.func @f(%x: $T, %y: $T) -> $T {{\n{product}
               %c = arith.constant dense<{lanes:?}> : $T
               %r = arith.addi %product, %c : $T
               return %r : $T
             }}"
        );
        ops.replace("$T", "vector<64xi32>")
    };
    let by_bits = "%either = arith.ori %x, %y : $T
        %both = arith.andi %x, %y : $T
        %only_x = arith.xori %x, %both : $T
        %only_y = arith.xori %y, %both : $T
        %p = arith.muli %either, %both : $T
        %q = arith.muli %only_x, %only_y : $T
        %product = arith.addi %p, %q : $T";
    let (before, after) =
        (function("%product = arith.muli %x, %y : $T", 63), function(by_bits, 64));
    assert_has(&validate(&before, &after, &["--budget", "1000000"]).exits(1).stdout, &["refuted"]);
}
