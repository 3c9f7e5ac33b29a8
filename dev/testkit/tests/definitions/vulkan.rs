//! What the spirv definitions compute, against what a Vulkan driver does.

use crate::case::{self, Case, Oracle};
use crate::moves;
use fastrand::Rng;
use plumb_ir::{Meaning, OpDef, Rounding, Scalar, Shape, Type, Word};
use plumb_semantics::{Machine, Setting};
use plumb_testkit::{Job, dialects, lanes, values, vulkan};

/// Vulkan bounds the error of these, and of the transcendentals, instead of asking for IEEE's result.
const ONLY_BOUNDED: &[&str] =
    &["spirv.FDiv", "spirv.FRem", "spirv.FMod", "spirv.GL.Sqrt", "spirv.GL.Fma"];

fn vulkan_allows(def: &OpDef, types: &[Type]) -> bool {
    let target = dialects().target("spirv");
    let features = target.features(Some("v1.4, Shader"), |_| None);
    let setting = Setting { features, index_bits: 32 };
    let machine = Machine { registry: dialects(), target, environment: &setting };
    plumb_semantics::requirements_hold(machine, def, types)
        .expect("the requirements are well formed")
}

/// Why Mesa 22.3's driver cannot judge a case. Each of these ops is still run at f32.
fn excuse(case: &Case) -> Option<&'static str> {
    match (&case.def.name[..], case.types[0].text()) {
        ("spirv.GL.RoundEven", "f64") => Some("it rounds 1.5 to 1"),
        (_, "f16") if !Oracle::new(case, false).is_exact() => Some("most crash it"),
        _ => None,
    }
}

/// Each op on scalars that Vulkan allows, at each of its typings. Neighbours share their operands' types.
fn cases() -> Vec<Case> {
    let elems = values::scalars("i1 i8 i16 i32 i64 f16 f32 f64");
    let mut cases = Vec::new();
    for def in case::ops(&["spirv"]) {
        let takes_scalars = def.shapes.contains(&Shape::Scalar);
        if case::is_lanewise(def) && takes_scalars && !matches!(def.meaning, Meaning::Undef) {
            let typings = case::typings(def, &elems, &Shape::Scalar);
            assert!(!typings.is_empty(), "no type here fits {}", def.name);
            let allowed = typings.iter().filter(|types| vulkan_allows(def, types));
            cases.extend(allowed.flat_map(|types| Case::each(def, types, &[0])));
        }
    }
    cases.retain(|case| excuse(case).is_none());
    cases.sort_by_cached_key(|case| lanes(&case.operands()));
    cases
}

fn is_exact(case: &Case) -> bool {
    !ONLY_BOUNDED.contains(&&case.def.name[..]) && Oracle::new(case, false).is_exact()
}

/// The job of a case, with the struct of a packed op taken apart.
fn job(case: &Case, rows: Vec<Vec<Word>>) -> Job {
    let mut job = case.job(rows);
    if let Some((_, fields)) = job.results[0].fields() {
        let whole = job.results[0];
        let extract =
            |at| format!("%field{at} = spirv.CompositeExtract %r0[{at} : i32] : {whole}\n");
        let unpacking = extract(0) + &extract(1) + "return %field0, %field1";
        job.function = job.function.replace("return %r0", &unpacking);
        job.results = fields.to_vec();
    }
    job
}

/// Runs each case, and reports the first row of each where it is defined and the driver is not `close_enough`.
fn check(
    cases: &[Case],
    rows: fn(&[Type]) -> Vec<Vec<Word>>,
    close_enough: fn(Scalar, Word, Word) -> bool,
) {
    let jobs: Vec<Job> = cases.iter().map(|case| job(case, rows(&case.operands()))).collect();
    let (mut faults, mut judged) = (Vec::new(), 0);
    for ((case, job), results) in cases.iter().zip(&jobs).zip(vulkan::run(&jobs)) {
        let (mut oracle, op) = (Oracle::new(case, false), job.function.lines().nth(1).unwrap());
        let mut calls: Vec<_> = job.rows.iter().zip(&results).collect();
        calls.retain(|(row, _)| !oracle.is_unspecified(row.iter().copied().map(Some)));
        assert!(!calls.is_empty(), "this is never defined: {op}");
        judged += calls.len();
        faults.extend(calls.into_iter().find_map(|(row, actual)| {
            let defined = oracle.judge(row, actual).err()?;
            (!close_enough(job.results[0].elem(), defined[0], actual[0])).then(|| {
                format!("{op}: on {row:x?} it is defined as {defined:x?}, but gives {actual:x?}")
            })
        }));
    }
    println!("{} cases, {judged} rows", jobs.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn exact_ops_agree_on_corners_and_random_values() {
    let rows = |operands: &[Type]| values::corner_rows(operands, 200, &mut Rng::with_seed(0));
    let mut cases = cases();
    cases.retain(is_exact);
    check(&cases, rows, |_, _, _| false);
}

#[test]
fn the_other_ops_are_close_on_moderate_values() {
    let rows = |operands: &[Type]| {
        let kind = operands[0].elem().float().expect("only floats are inexact");
        let steps =
            (-12..=12).map(|step| kind.round_f64(f64::from(step) * 0.21875, Rounding::NearestEven));
        values::product(&vec![steps.collect(); operands.len()])
    };
    let close = |elem: Scalar, defined, actual| {
        let kind = elem.float().expect("only floats are inexact");
        let (defined, actual) = (kind.to_f64(defined), kind.to_f64(actual));
        let bound = if kind.bits() == 16 { 1.0 / 64.0 } else { 1.0 / 2048.0 };
        defined.is_finite() && (defined - actual).abs() <= bound * defined.abs().max(1.0)
    };
    let mut cases = cases();
    cases.retain(|case| !is_exact(case));
    check(&cases, rows, close);
}

/// A use of each op that moves lanes.
pub fn moves() -> Vec<Case> {
    let (word, pair, triple) = (Shape::Scalar, Shape::vector(&[2]), Shape::vector(&[3]));
    let uses: [(&str, &[&Shape], &[i64]); 6] = [
        ("spirv.CompositeExtract", &[&triple, &word], &[1]),
        ("spirv.CompositeInsert", &[&word, &triple, &triple], &[2]),
        ("spirv.CompositeConstruct", &[&word, &pair, &triple], &[]),
        ("spirv.VectorShuffle", &[&pair, &triple, &triple], &[4, -1, 1]),
        ("spirv.VectorExtractDynamic", &[&triple, &word, &word], &[2]),
        ("spirv.VectorInsertDynamic", &[&triple, &word, &word, &triple], &[1]),
    ];
    let case = |def: &'static OpDef| {
        let found = uses.iter().find(|(name, ..)| *name == def.name);
        let (_, shapes, position) = found.unwrap_or_else(|| panic!("{} has no use here", def.name));
        let types = shapes.iter().map(|&shape| Type::new(shape.clone(), Scalar::int(32))).collect();
        Case { def, types, modes: 0, attrs: Vec::new(), position: position.to_vec() }
    };
    case::ops(&["spirv"])
        .into_iter()
        .filter(|def| matches!(def.meaning, Meaning::Move(_)))
        .map(case)
        .collect()
}

#[test]
fn every_move_puts_its_lanes_where_the_driver_does() {
    moves::assert_lanes_move_as_defined(&moves(), vulkan::run);
}
