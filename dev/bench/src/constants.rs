//! Seeded programs whose size is in their constants.

use fastrand::Rng;
use std::fmt::Write;

/// The most lanes that are folded.
const LANES: usize = 65_536;

fn hex(rng: &mut Rng, bytes: usize) -> String {
    let mut bytes = vec![0; bytes];
    rng.fill(&mut bytes);
    format!("dense<\"0x{}\">", const_hex::encode_upper(bytes))
}

/// A function in which `step` makes each `%r` from the one before.
fn chain(
    ty: &str,
    arguments: &str,
    first: &str,
    steps: usize,
    mut step: impl FnMut(usize) -> String,
) -> String {
    let mut text = format!("func.func @main({arguments}) -> {ty} {{\n{first}");
    for index in 0..steps {
        let _ = writeln!(text, "{} {ty}", step(index));
    }
    text + &format!("  return %r{steps} : {ty}\n}}\n")
}

fn sum_or_product(index: usize, operand: &str) -> String {
    format!("  %r{} = arith.{} %r{index}, {operand} :", index + 1, ["addi", "muli"][index % 2])
}

/// Each weight is added to the input, or multiplies it.
pub fn model(weights: usize) -> String {
    let (ty, mut rng) = ("tensor<256x256xi8>", Rng::with_seed(7));
    chain(ty, &format!("%r0: {ty}"), "", weights, |index| {
        let user = sum_or_product(index, &format!("%w{index}"));
        format!("  %w{index} = arith.constant {} : {ty}\n{user}", hex(&mut rng, LANES))
    })
}

/// Every op folds, and leaves a constant that only the next one uses.
pub fn folds(count: usize) -> String {
    let (ty, first) = (format!("vector<{LANES}xi32>"), hex(&mut Rng::with_seed(7), 4 * LANES));
    let first =
        format!("  %r0 = arith.constant {first} : {ty}\n  %k = arith.constant dense<3> : {ty}\n");
    chain(&ty, "", &first, count, |index| sum_or_product(index, "%k"))
}

/// Inserts of one constant lane each.
pub fn inserts(count: usize) -> String {
    let ty = format!("vector<{LANES}xi32>");
    chain(&ty, "", &format!("  %r0 = arith.constant dense<0> : {ty}\n"), count, |index| {
        let (next, lane) = (index + 1, index % LANES);
        format!(
            "  %c{index} = arith.constant {next} : i32\n  %r{next} = vector.insert %c{index}, %r{index}[{lane}] : i32 into"
        )
    })
}
