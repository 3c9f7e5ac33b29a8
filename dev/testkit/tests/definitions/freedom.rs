//! What a specification leaves open or undefined, which running one implementation cannot show.

use crate::case::{self, Case, Oracle};
use plumb_ir::{Shape, Word};
use plumb_testkit::{dialects, values};

/// `name` with no mode, from the first of `elems` to the last. `@` starts the name of an extern.
fn oracle(name: &str, elems: &str) -> Oracle {
    let def = dialects().ops().find(|def| def.name == name).expect("the op is defined");
    let shape = if name.starts_with("tosa") { Shape::tensor(&[1]) } else { Shape::Scalar };
    let elems = values::scalars(elems);
    let types = case::typings(def, &elems, &shape).into_iter().find(|types| {
        (types[0].elem(), types[types.len() - 1].elem()) == (elems[0], elems[elems.len() - 1])
    });
    Oracle::new(&Case::each(def, &types.expect("the op has these types"), &[0])[0], false)
}

fn words(row: &[u32]) -> Vec<Word> {
    row.iter().copied().map(Word::from).collect()
}

const fn float(value: f32) -> u32 {
    value.to_bits()
}

const ONE: u32 = float(1.0);
const INF: u32 = float(f32::INFINITY);
const QUIET: u32 = 0x7FC0_0000;
const SIGNALING: u32 = 0x7F90_0000;
const SIGN: u32 = 1 << 31;
const SUBNORMAL: u32 = 0x40_0000;

/// An op, its types and operands, some results that it may give, and some that it may not.
type Results = (&'static str, &'static str, &'static [u32], &'static [u32], &'static [u32]);

#[rustfmt::skip]
const RESULTS: &[Results] = &[
    ("arith.maxnumf", "f32", &[ONE, SIGNALING], &[ONE], &[QUIET]),
    ("arith.maxnumf", "f32", &[0, SIGN], &[0, SIGN], &[]),
    ("llvm.intr.maxnum", "f32", &[ONE, SIGNALING], &[ONE, QUIET], &[0]),
    ("llvm.intr.maxnum", "f32", &[ONE, QUIET], &[ONE], &[QUIET]),
    ("llvm.intr.maxnum", "f32", &[0, SIGN], &[0], &[SIGN]),
    ("llvm.intr.pow", "f32", &[ONE, SIGNALING], &[ONE, QUIET], &[]),
    ("llvm.intr.pow", "f32", &[QUIET, 0], &[ONE], &[QUIET]),
    ("llvm.intr.powi", "f32 i32 f32", &[SIGNALING, 0], &[ONE, QUIET], &[]),
    ("@__nv_sqrtf", "f32", &[ONE], &[ONE - 3, ONE + 3], &[ONE + 4]),
    ("@__nv_sqrtf", "f32", &[INF], &[INF], &[INF - 1]),
    ("@__nv_fabsf", "f32", &[SIGNALING], &[QUIET | SIGN], &[]),
    // A tie may go either way, and a subnormal may be flushed going in or coming out.
    ("tosa.add", "f32", &[float(16777216.0), float(5.0)], &[0x4B80_0002, 0x4B80_0003], &[0x4B80_0004]),
    ("tosa.add", "f32", &[float(3.0), float(4.0)], &[float(7.0)], &[float(7.0) - 1, float(7.0) + 1]),
    ("tosa.add", "f32", &[SUBNORMAL, SUBNORMAL], &[2 * SUBNORMAL, 0], &[SUBNORMAL]),
    ("tosa.sub", "f32", &[3 * SUBNORMAL, 2 * SUBNORMAL], &[SUBNORMAL, 0], &[1]),
    ("tosa.mul", "f32", &[SUBNORMAL, INF, 0], &[INF, QUIET], &[0]),
    ("tosa.maximum", "f32", &[0, ONE | SIGN], &[0, SIGN], &[]),
    ("tosa.minimum", "f32", &[SUBNORMAL, ONE], &[SUBNORMAL, 0, SIGN], &[ONE]),
    ("tosa.negate", "f32", &[SUBNORMAL, 0, 0], &[SUBNORMAL | SIGN, SIGN], &[0]),
    ("tosa.abs", "f32", &[SUBNORMAL | SIGN], &[SUBNORMAL, 0], &[SIGN]),
    ("tosa.identity", "f32", &[SUBNORMAL], &[SUBNORMAL, 0], &[SIGN]),
    ("tosa.select", "i1 f32", &[1, SIGNALING, 0], &[SIGNALING, QUIET], &[0]),
    ("tosa.greater", "f32 i1", &[SUBNORMAL, 0], &[0, 1], &[]),
    ("tosa.greater", "f32 i1", &[ONE, 0], &[1], &[0]),
    ("tosa.ceil", "f32", &[SUBNORMAL], &[ONE, 0], &[]),
    ("tosa.reciprocal", "f32", &[float(2.0)], &[float(0.5) + 1], &[float(0.5) + 2]),
    ("tosa.rsqrt", "f32", &[float(4.0)], &[float(0.5) + 2], &[float(0.5) + 3]),
    ("tosa.exp", "f32", &[ONE], &[0x402D_F854 + 6], &[0x402D_F854 + 8]),
    ("tosa.exp", "f32", &[0], &[ONE], &[ONE + 1]),
    ("tosa.log", "f32", &[ONE], &[float(5e-8), float(-5e-8)], &[float(7e-8)]),
    ("tosa.sin", "f32", &[ONE], &[float(0.8424)], &[float(0.8425)]),
    ("tosa.cos", "f32", &[ONE], &[float(0.5412)], &[float(0.5413)]),
    ("tosa.erf", "f32", &[INF], &[ONE + 5], &[ONE + 6]),
    ("tosa.pow", "f32", &[float(2.0), ONE], &[float(2.0) + 8], &[float(2.0) + 9]),
    ("tosa.pow", "f32", &[float(2.0), 0], &[ONE], &[ONE + 1]),
    // A float may be rounded toward zero, but not so as to hide an overflow.
    ("tosa.cast", "f32 f16", &[float(2051.5)], &[0x6801, 0x6802], &[0x6800, 0x6803]),
    ("tosa.cast", "f32 f16", &[float(65530.0)], &[0x7BFF, 0x7C00], &[]),
    ("tosa.cast", "f32 f16", &[float(65536.0)], &[0x7C00], &[0x7BFF]),
    ("tosa.cast", "f16 f32", &[1], &[0x3380_0000, 0], &[SIGN]),
    ("tosa.cast", "f8E4M3FN f32", &[1], &[0x3B00_0000], &[0]),
    ("tosa.cast", "i32 f16", &[2051], &[0x6801, 0x6802], &[0x6800]),
];

#[test]
fn each_op_may_give_what_its_specification_allows_and_no_more() {
    for (name, elems, row, allowed, refused) in RESULTS {
        let mut oracle = oracle(name, elems);
        assert!(!oracle.is_unspecified(words(row).into_iter().map(Some)), "{name} of {row:x?}");
        for result in allowed.iter().chain(*refused) {
            let is_admitted = oracle.judge(&words(row), &words(&[*result])).is_ok();
            assert_eq!(is_admitted, allowed.contains(result), "{name} of {row:x?}: {result:x}");
        }
    }
}

/// An op, its types, operands that fail a requirement, and others that just meet it.
#[rustfmt::skip]
const REQUIREMENTS: &[(&str, &str, &[u32], &[u32])] = &[
    ("tosa.add", "i32", &[SIGN - 1, 1], &[SIGN - 2, 1]),
    ("tosa.sub", "i32", &[SIGN, 1], &[SIGN + 1, 1]),
    ("tosa.mul", "i32", &[SIGN - 1, 3, 1], &[SIGN - 1, 2, 1]),
    ("tosa.mul", "i16 i32", &[1, 1, 1], &[1, 1, 0]),
    ("tosa.abs", "i32", &[SIGN], &[SIGN + 1]),
    ("tosa.negate", "i32", &[SIGN, 0, 0], &[SIGN + 1, 0, 0]),
    ("tosa.negate", "i16", &[1, 1, 0], &[0x8000, 0, 0]),
    ("tosa.logical_left_shift", "i8", &[1, 8], &[1, 7]),
    ("tosa.logical_right_shift", "i8", &[1, 8], &[1, 7]),
    ("tosa.arithmetic_right_shift", "i8", &[1, 8], &[1, 7]),
    ("tosa.cast", "f32 i32", &[QUIET], &[INF]),
    ("tosa.pow", "f32", &[ONE | SIGN, ONE], &[SIGN, ONE]),
    ("tosa.pow", "f32", &[0, 0], &[ONE, 0]),
    ("tosa.pow", "f32", &[ONE, INF], &[ONE, INF - 1]),
    ("tosa.pow", "f32", &[QUIET, ONE], &[INF - 1, ONE]),
];

#[test]
fn a_failed_requirement_of_tosa_is_undefined_behaviour() {
    for (name, elems, failing, meeting) in REQUIREMENTS {
        let mut oracle = oracle(name, elems);
        assert!(oracle.is_undefined(&words(failing)), "{name} of {failing:x?}");
        assert!(!oracle.is_undefined(&words(meeting)), "{name} of {meeting:x?}");
    }
}
