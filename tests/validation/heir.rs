//! `examples/mod-arith` against HEIR's own `heir-opt`, on random moduli and storage widths.

use crate::{PLUMB, folder_with};
use fastrand::Rng;
use plumb_ir::{Scalar, Type, Word};
use plumb_testkit::tool::{installed, output_of};
use plumb_testkit::{Job, numbered, runner, with_functions_of};

const RULES: &str = concat!("--rules=", env!("CARGO_MANIFEST_DIR"), "/examples/mod-arith/rules");
const PASS: &str = "--mod-arith-to-arith";

/// MLIR's lowering of arith on tensors to loops.
const TO_LOOPS: [&str; 4] = [
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize",
    "--convert-linalg-to-loops",
    "--convert-scf-to-cf",
];

fn heir(source: &str) -> String {
    output_of(installed("heir/heir/heir-opt"), &[PASS], source)
}

/// A modulus that leaves a bit of its storage spare, and is often the largest that does.
fn modulus(width: u32, rng: &mut Rng) -> u64 {
    let largest = u64::MAX >> (65 - width);
    let bound = (largest >> rng.u32(..width - 1)).max(2);
    if rng.u8(..4) == 0 { largest } else { rng.u64(2..=bound) }
}

/// Every op on a modular type, on scalars or on tensors of two elements, with rows of canonical values.
fn job(number: usize, widths: &[u32], is_tensor: bool) -> Job {
    let rng = &mut Rng::with_seed(number as u64);
    let (width, other_width) = (widths[number % widths.len()], widths[rng.usize(..widths.len())]);
    let (q, other) = (modulus(width, rng), modulus(other_width, rng));
    let elem = format!("!mod_arith.int<{q} : i{width}>");
    let (raw, switched) =
        (format!("i{width}"), format!("!mod_arith.int<{other} : i{other_width}>"));
    let shaped = |elem: &str| if is_tensor { format!("tensor<2x{elem}>") } else { elem.to_owned() };
    let (ty, bits) = (shaped(&elem), shaped(&raw));
    let constant = match is_tensor {
        true => format!("dense<[{}, {}]>", rng.u64(..q), q - 1),
        false => rng.u64(..q).to_string(),
    };
    // See `the_centred_lift_of_heir_is_refuted_at_the_largest_modulus`.
    let lift = if q + 1 == 1 << (width - 1) { "standard" } else { "centered" };
    let mut ops = vec![
        (format!("add %a, %b : {ty}"), &elem),
        (format!("sub %r0, %c : {ty}"), &elem),
        (format!("mul %a, %b : {ty}"), &elem),
        (format!("mac %b, %c, %a : {ty}"), &elem),
        (format!("reduce %any : {ty}"), &elem),
        (format!("lift standard %a : {ty} -> {bits}"), &raw),
        (format!("lift {lift} %b : {ty} -> {bits}"), &raw),
        (format!("subifge %r5, %x : {bits}"), &raw),
    ];
    // HEIR switches the modulus of scalars only.
    ops.extend((!is_tensor).then(|| (format!("mod_switch %a : {ty} to {switched}"), &switched)));

    let (mut parameters, mut body) = (Vec::new(), String::new());
    for (name, elem) in [("a", &elem), ("b", &elem), ("x", &raw)] {
        if is_tensor {
            parameters.extend([0, 1].map(|lane| format!("%{name}{lane}: {elem}")));
            body +=
                &format!("%{name} = tensor.from_elements %{name}0, %{name}1 : {}\n", shaped(elem));
        } else {
            parameters.push(format!("%{name}: {elem}"));
        }
    }
    body += &format!("%c = mod_arith.constant {constant} : {ty}\n");
    body += &format!("%any = mod_arith.encapsulate %x : {bits} -> {ty}\n");
    body += "%i0 = arith.constant 0 : index\n%i1 = arith.constant 1 : index\n";
    let mut returned = Vec::new();
    for (at, (op, elem)) in ops.into_iter().enumerate() {
        body += &format!("%r{at} = mod_arith.{op}\n");
        for lane in (0..2).filter(|_| is_tensor) {
            body +=
                &format!("%e{at}_{lane} = tensor.extract %r{at}[%i{lane}] : {}\n", shaped(elem));
            returned.push((format!("%e{at}_{lane}"), elem.clone()));
        }
        returned.extend((!is_tensor).then(|| (format!("%r{at}"), elem.clone())));
    }
    let (names, types): (Vec<_>, Vec<_>) = returned.into_iter().unzip();
    let storage =
        |ty: &String| Type::scalar(Scalar::int(if *ty == switched { other_width } else { width }));
    let (results, names, types) =
        (types.iter().map(storage).collect(), names.join(", "), types.join(", "));
    let function = format!(
        "func.func @f({}) -> ({types}) {{\n{body}return {names} : {types}\n}}\n",
        parameters.join(", ")
    );
    let mut lane = |at: usize| match rng.usize(..8) {
        _ if at * 3 >= parameters.len() * 2 => rng.u64(..) >> (64 - width),
        corner @ 0..4 => [0, q / 2, q.div_ceil(2), q - 1][corner],
        _ => rng.u64(..q),
    };
    let rows =
        (0..200).map(|_| (0..parameters.len()).map(&mut lane).map(Word::from).collect()).collect();
    let arguments = vec![storage(&raw); parameters.len()];
    Job { function: numbered(number, &function), arguments, results, rows }
}

#[test]
fn our_lowering_runs_as_that_of_heir_does() {
    let widths = [3, 8, 11, 16, 26, 32, 47, 63, 64];
    let jobs: Vec<_> = (0..36).map(|number| job(number, &widths, number >= 27)).collect();
    let source: String = jobs.iter().map(|job| &job.function[..]).collect();
    let ours = output_of(PLUMB, &["opt", RULES, PASS], &source);
    assert!(!ours.contains("mod_arith") && !ours.contains("conversion_cast"), "{ours}");
    let [expected, actual] = [heir(&source), ours]
        .map(|lowered| runner::run_after(&TO_LOOPS, &with_functions_of(&lowered, &jobs)));
    for ((job, expected), actual) in jobs.iter().zip(expected).zip(actual) {
        job.assert_same_results(&expected, &actual);
    }
}

#[test]
fn the_output_of_heir_is_proved_and_a_damaged_one_is_refuted() {
    let jobs: Vec<_> = (0..3).map(|number| job(number, &[8, 32, 64], false)).collect();
    let tensors = "!t = tensor<4x!mod_arith.int<65537 : i32>>
        func.func @tensors(%a: !t, %b: !t) -> !t {
          %product = mod_arith.mul %a, %b : !t
          %r = mod_arith.sub %product, %a : !t
          return %r : !t
        }\n";
    let source = tensors.to_owned() + &String::from_iter(jobs.iter().map(|job| &job.function[..]));
    let (lowered, folder) = (heir(&source), folder_with(&[("source.mlir", &source)]));
    let judge = |output: &str| {
        folder.write("output.mlir", output);
        folder.run(PLUMB, &["validate", RULES, "source.mlir", "output.mlir"])
    };
    judge(&lowered).exits(0).says("4 functions: 4 proved");
    judge(&lowered.replace("arith.subi", "arith.xori")).exits(1).says("4 functions: 4 refuted");
    folder.run(PLUMB, &["opt", RULES, PASS, "--validate", "source.mlir"]).exits(0);
}

/// HEIR halves the modulus plus one as a signed number, and there that sum is negative.
#[test]
fn the_centred_lift_of_heir_is_refuted_at_the_largest_modulus() {
    let source = "func.func @f(%a: !mod_arith.int<127 : i8>) -> i8 {
      %r = mod_arith.lift centered %a : !mod_arith.int<127 : i8> -> i8
      return %r : i8
    }";
    let folder = folder_with(&[("source.mlir", source), ("output.mlir", &heir(source))]);
    folder
        .run(PLUMB, &["validate", RULES, "source.mlir", "output.mlir"])
        .exits(1)
        .says("refuted: @f");
}
