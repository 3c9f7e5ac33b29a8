//! The tosa ops, against MLIR's lowering of them through linalg.

use crate::case::{self, Case};
use crate::execution::{check_jobs, corner_rows};
use plumb_ir::{Meaning, Shape, Type, Word};
use plumb_testkit::{Job, functions, tool, values};

const PIPELINE: &str = "--pass-pipeline=builtin.module(\
    func.func(tosa-to-linalg,tosa-to-arith{include-apply-rescale}),one-shot-bufferize,\
    func.func(convert-linalg-to-loops,convert-scf-to-cf))";

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for def in
        case::ops(&["tosa"]).into_iter().filter(|def| matches!(def.meaning, Meaning::Lanewise(_)))
    {
        let elems = match &def.name[..] {
            "tosa.cast" => "i1 i8 i16 i32 f16 f32",
            name if name.contains("logical") && !name.contains("shift") => "i1",
            _ => "i8 i32 f32",
        };
        let shape =
            if def.shapes.contains(&Shape::Scalar) { Shape::Scalar } else { Shape::tensor(&[1]) };
        for types in case::typings(def, &values::scalars(elems), &shape) {
            let each = Case::each(def, &types, &case::modes(def, |_| false));
            let stride = each.len().div_ceil(12);
            cases.extend(each.into_iter().step_by(stride).filter(has_a_range));
        }
    }
    // TOSA has no product narrower than 32 bits.
    cases.retain(|case| case.def.name != "tosa.mul" || case.results()[0].elem().bits(0) == 32);
    cases
}

/// MLIR refuses a clamp whose bounds are NaN or out of order.
fn has_a_range(case: &Case) -> bool {
    let elem = case.types[0].elem();
    let number = |word| {
        elem.float()
            .map_or_else(|| plumb_ir::signed(word, elem.bits(0)).as_f64(), |kind| kind.to_f64(word))
    };
    !matches!(case.attrs[..], [low, high] if number(low).partial_cmp(&number(high)).is_none_or(|order| order.is_gt()))
}

/// The case's function, made to take and give scalars.
fn on_scalars(case: &Case, name: &str) -> String {
    let function = case.function(name);
    let (operands, result) = (case.operands(), case.results()[0]);
    if result.is_scalar() {
        return function;
    }
    let numbered = || operands.iter().enumerate();
    let parameters: Vec<_> = numbered().map(|(at, ty)| format!("%s{at}: {}", ty.elem())).collect();
    let tensors: String = numbered()
        .map(|(at, ty)| format!("%a{at} = tensor.from_elements %s{at} : {ty}\n"))
        .collect();
    let (parameters, op, elem) =
        (parameters.join(", "), function.lines().nth(1).unwrap(), result.elem());
    format!(
        "func.func @{name}({parameters}) -> {elem} {{\n{tensors}{op}
          %first = arith.constant 0 : index
          %lane = tensor.extract %r0[%first] : {result}
          return %lane : {elem}\n}}\n"
    )
}

#[test]
fn tosa_ops_agree_with_their_lowering() {
    let cases = cases();
    let source: String =
        cases.iter().enumerate().map(|(at, case)| on_scalars(case, &format!("f{at}"))).collect();
    let lowered = functions(&tool::output_of("mlir-opt-22", &[PIPELINE], source));
    let scalars = |types: Vec<Type>| types.iter().map(|ty| Type::scalar(ty.elem())).collect();
    let job = |at: usize| {
        let (case, mut rows) = (&cases[at], corner_rows(&cases[at]));
        for (number, row) in rows.iter_mut().enumerate() {
            match &case.def.name[..] {
                // Only bytes have zero points.
                "tosa.negate" if case.types[0].elem().bits(0) != 8 => row[1..].fill(Word::ZERO),
                "tosa.mul" | "tosa.apply_scale" => {
                    row[2] = Word::from((number % 2 * (number / 2 % 64)) as u32)
                }
                _ => {}
            }
        }
        let (arguments, results) = (scalars(case.operands()), scalars(case.results()));
        Job { function: lowered[at].clone(), arguments, results, rows }
    };
    check_jobs(&["--convert-math-to-llvm", "--convert-math-to-libm"], &cases, job);
}
