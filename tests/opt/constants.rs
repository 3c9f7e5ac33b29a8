//! Large constants. `mlir-opt-22` says what each text means.

use crate::{failure, opt};
use fastrand::Rng;
use plumb_testkit::tool::output_of;

fn hex(seed: u64, bytes: usize) -> String {
    let mut rng = Rng::with_seed(seed);
    (0..bytes).map(|_| format!("{:02X}", rng.u8(..))).collect()
}

fn mlir_opt(flags: &[&str], input: &str) -> String {
    output_of("mlir-opt-22", flags, input)
}

/// A function that returns `%r`.
fn returning(ty: &str, ops: &str) -> String {
    format!("func.func @f() -> {ty} {{\n{ops}\n  return %r : {ty}\n}}\n")
}

#[test]
fn long_hex_strings_come_out_whole_wherever_they_stand() {
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|seed| hex(seed, 4096));
    let huge = hex(5, 70_000);
    let file = format!(
        r#"#weights = dense<"0x{a}"> : vector<4096xi8>
module attributes {{my.table = dense<"0x{b}"> : tensor<4096xi8>}} {{
  memref.global @g : memref<4096xi8> = dense<"0x{c}">
  func.func @f() -> (vector<4096xi8>, vector<2048xi16>, vector<70000xi8>, tensor<4092xi8>) {{
    %0 = arith.constant #weights
    %1 = arith.constant dense<"0x{d}"> : vector<2048xi16>
    %2 = arith.constant dense<"0x{huge}"> : vector<70000xi8>
    %3 = "tosa.const"() <{{values = dense_resource<blob> : tensor<4092xi8>}}> : () -> tensor<4092xi8>
    return %0, %1, %2, %3 : vector<4096xi8>, vector<2048xi16>, vector<70000xi8>, tensor<4092xi8>
  }}
}}
{{-#
  dialect_resources: {{ builtin: {{ blob: "0x01000000{}" }} }}
#-}}
"#,
        &e[8..]
    );
    let saved = file.replace("\n", &format!(" // \"0x{a}\"\r\n"));
    for input in [&file, &saved] {
        assert_eq!(opt(&["--canonicalize"], input), file);
        let generic = opt(&["--mlir-print-op-generic"], input);
        assert_eq!(mlir_opt(&[], &generic), mlir_opt(&[], &file));

        let lowered = mlir_opt(&[], &opt(&["--convert-arith-to-llvm"], input));
        let constants =
            Vec::from_iter(lowered.lines().filter(|it| it.contains("llvm.mlir.constant")));
        assert_eq!(constants.len(), 3);
        assert!(constants.iter().zip([&a, &d, &huge]).all(|(line, digits)| line.contains(digits)));
    }
}

#[test]
fn a_constant_is_the_same_in_each_spelling() {
    let ty = "vector<600xi16>";
    let lanes = Vec::from_iter((0..600i16).map(|lane| lane.wrapping_mul(-1234)));
    let digits: String = lanes.iter().map(|lane| format!("{:04X}", lane.swap_bytes())).collect();
    let ops = format!(
        r#"%upper = arith.constant dense<"0x{digits}"> : {ty}
           %lower = arith.constant dense<"0x{}"> : {ty}
           %list = arith.constant dense<{lanes:?}> : {ty}
           %other = arith.constant dense<"0x{}00"> : {ty}
           %r = "my.use"(%upper, %lower, %list, %other) : ({ty}, {ty}, {ty}, {ty}) -> {ty}"#,
        digits.to_lowercase(),
        &digits[..digits.len() - 2],
    );
    assert!(opt(&["--cse"], &returning(ty, &ops)).contains("(%upper, %upper, %upper, %other)"));

    let ones = format!(r#"%c = arith.constant dense<"0x{}"> : {ty}"#, "0100".repeat(600));
    let ops = format!("%x = \"my.value\"() : () -> {ty}\n{ones}\n%r = arith.muli %x, %c : {ty}");
    assert!(opt(&["--canonicalize"], &returning(ty, &ops)).contains("return %x"));
}

#[test]
fn a_stray_character_in_a_weight_is_an_error() {
    for lanes in [2, 4096, 70_000] {
        let (ty, digits) = (format!("tensor<{lanes}xi8>"), hex(0, lanes - 1));
        let input = returning(&ty, &format!(r#"%r = arith.constant dense<"0x{digits}0G"> : {ty}"#));
        assert!(failure(&[], input).contains("2:27: error: expected string containing hex digits"));
    }
}

#[test]
fn folds_and_inserts_give_the_constant_that_mlir_gives() {
    let mut rng = Rng::with_seed(1);
    for (elem, bytes) in [("i8", 1), ("i16", 2), ("i24", 3), ("i32", 4), ("i64", 8), ("i128", 16)] {
        let (ty, row) = (format!("vector<7x100x{elem}>"), format!("vector<100x{elem}>"));
        let mut ops = format!("%v0 = arith.constant dense<5> : {ty}\n");
        for step in 0..40 {
            let (at, lane, seed) = (rng.usize(..7), rng.usize(..100), rng.u64(..));
            let (constant, op) = match step % 4 {
                0 => (
                    format!("{lane} : {elem}"),
                    format!("vector.insert %c{step}, %v{step}[{at}, {lane}] : {elem} into"),
                ),
                1 => (
                    format!(r#"dense<"0x{}"> : {row}"#, hex(seed, 100 * bytes)),
                    format!("vector.insert %c{step}, %v{step}[{at}] : {row} into"),
                ),
                _ => (
                    format!(r#"dense<"0x{}"> : {ty}"#, hex(seed, 700 * bytes)),
                    format!(
                        "arith.{} %v{step}, %c{step} :",
                        ["addi", "muli", "xori", "subi"][rng.usize(..4)]
                    ),
                ),
            };
            let result = if step == 39 { "r".to_owned() } else { format!("v{}", step + 1) };
            ops += &format!("%c{step} = arith.constant {constant}\n%{result} = {op} {ty}\n");
        }
        let input = returning(&ty, &ops);
        let folded = mlir_opt(&[], &opt(&["--canonicalize"], &input));
        assert_eq!(folded.matches(" = ").count(), 1, "{elem}");
        assert!(folded == mlir_opt(&["--canonicalize"], &input), "{elem}");
    }
}

#[test]
fn a_constant_keeps_its_spelling_whatever_was_printed_before() {
    let literals = ["\"0x010A0304\"", "[1, 10, 3, 4]", "\"0x010a0304\""];
    let function = |(index, literal)| {
        let constant = format!("%r = arith.constant dense<{literal}> : vector<4xi8>");
        returning("vector<4xi8>", &constant).replace("@f", &format!("@f{index}"))
    };
    let lowered = opt(
        &["--convert-arith-to-llvm"],
        &String::from_iter(literals.into_iter().enumerate().map(function)),
    );
    assert_eq!(literals.map(|literal| lowered.matches(literal).count()), [1; 3]);
}
