//! `--convert-math-to-llvm`

use crate::{assert_none, lower};
use plumb_ir::Shape;
use plumb_testkit::sketch::{Sketch, assert_rewritten, shapes};
use plumb_testkit::source_of;

const PASS: &str = "--convert-math-to-llvm";
const LIBM: &[&str] = &["--convert-math-to-libm"];

const UNARY: &str = "absf sqrt rsqrt ceil floor trunc round roundeven exp exp2 log log2 log10 \
    sin cos tan asin acos atan sinh cosh tanh";

fn lowered(flags: &[&str], source: &str) -> String {
    let lowered = lower(&[&[PASS], flags].concat(), source);
    assert_none("= math.", &lowered);
    lowered
}

fn on(op: &str, arity: usize, elem: &str) -> Sketch {
    let operands = ["%a0", "%a1", "%a2"][..arity].join(", ");
    Sketch::new(&format!("%r = math.{op} {operands} : $0"), &format!("{elem} ").repeat(arity), elem)
}

/// The ops that have one intrinsic.
fn direct(elem: &str) -> Vec<Sketch> {
    let mut sketches: Vec<Sketch> = UNARY.split(' ').map(|op| on(op, 1, elem)).collect();
    sketches.extend(["copysign", "atan2", "powf"].map(|op| on(op, 2, elem)));
    sketches.push(on("fma", 3, elem));
    sketches.push(Sketch::new("%r:2 = math.sincos %a0 : $0", elem, &format!("{elem} {elem}")));
    let test = |op| Sketch::new(&format!("%r = math.{op} %a0 : $0"), elem, "i1");
    let least_normal = match elem {
        "f16" => "0x0400",
        "f32" => "0x00800000",
        _ => "0x0010000000000000",
    };
    let size = format!(
        "%s = math.absf %a0 : $0\n%f = math.isfinite %a0 : $0\n%least = arith.constant {least_normal} : $0"
    );
    sketches.extend([
        test("isnan"),
        test("isfinite"),
        test("isinf")
            .like(&format!("{size}\n%n = math.isnan %a0 : $0\n%r = arith.cmpi eq, %f, %n : i1")),
        test("isnormal").like(&format!(
            "{size}\n%n = arith.cmpf oge, %s, %least : $0\n%r = arith.andi %f, %n : i1"
        )),
    ]);
    sketches
}

fn counts(elem: &str) -> [Sketch; 4] {
    ["absi", "ctlz", "cttz", "ctpop"].map(|op| on(op, 1, elem))
}

#[test]
fn each_op_computes_what_its_source_does() {
    let floats = ["f16", "f64"].into_iter().flat_map(direct);
    let sketches: Vec<_> =
        floats.chain(["i1", "i13", "i128"].into_iter().flat_map(counts)).collect();
    assert_rewritten(&sketches, &[], &[Shape::Scalar], |source| lowered(&[], source));
    let sketches = [direct("f32"), counts("i32").into(), counts("index").into()].concat();
    assert_rewritten(&sketches, &[], &shapes(), |source| lowered(&[], source));
}

#[test]
fn each_lane_has_its_own_exponent() {
    let power = |types: &str| Sketch::new("%r = math.fpowi %a0, %a1 : $0, $1", types, &types[..3]);
    let as_int = |cast: &str| {
        format!("%n = arith.{cast} %a1 : $1 to i32\n%r = math.fpowi %a0, %n : $0, i32")
    };
    let is_int = |row: &[plumb_ir::Word]| i32::try_from(plumb_ir::signed(row[1], 64)).is_ok();
    // So long a power is 0, 1, infinite or NaN, and its sign is that of the first or the second.
    let far = "%two = arith.constant 2 : i64
        %odd = arith.remui %a1, %two : i64
        %n = arith.addi %odd, %two : i64
        %short = arith.trunci %n : i64 to i32
        %sign = math.fpowi %a0, %short : f32, i32
        %y = arith.sitofp %a1 : i64 to f32
        %size = math.powf %a0, %y : f32
        %r = math.copysign %size, %sign : f32";
    let sketches = [
        power("f32 i32"),
        power("f64 i8").like(&as_int("extsi")),
        power("f32 i64").like(&as_int("trunci")).when(is_int),
        power("f64 index").like(&as_int("index_cast")).when(is_int),
        power("f32 i64").like(far).when(|row| !is_int(row)),
    ];
    assert_rewritten(&sketches, &[], &shapes(), |source| lowered(&[], source));
}

#[test]
fn expm1_and_log1p_are_accurate_near_zero() {
    let each = |elem| ["expm1", "log1p"].map(|op| on(op, 1, elem));
    let sketches = ["f16", "bf16", "f32", "f64"].map(each).concat();
    assert_rewritten(&sketches, LIBM, &shapes(), |source| lowered(&[], source));

    let sketches: Vec<_> = sketches.into_iter().map(|sketch| sketch.within(4)).collect();
    assert_rewritten(&sketches, LIBM, &shapes(), |source| {
        let inline = lowered(&["--allow-approximate"], source);
        assert_none("llvm.call", &inline);
        inline
    });
}

#[test]
fn scalable_vectors_are_lowered() {
    let jobs: Vec<_> =
        direct("f32").iter().map(|sketch| sketch.job(&Shape::vector(&[6]))).collect();
    for scalable in ["vector<[4]x", "vector<2x[4]x"] {
        lowered(&[], &source_of(&jobs).replace("vector<6x", scalable));
    }
}

#[test]
fn flags_are_kept() {
    let job =
        Sketch::new("%r = math.exp %a0 fastmath<nnan,afn> : $0", "f32", "f32").job(&Shape::Scalar);
    assert!(lowered(&[], &job.function).contains("#llvm.fastmath<nnan, afn>"));
}

#[test]
fn an_option_leaves_log1p_to_another_pass() {
    let source = on("log1p", 1, "f32").job(&Shape::Scalar).function;
    let flags = [&format!("{PASS}=approximate-log1p=false"), "--allow-approximate"];
    assert!(lower(&flags, &source).contains("math.log1p"));
}
