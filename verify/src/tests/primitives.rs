//! The evaluator against each encoding, for every primitive.

use super::*;
use crate::encode::expand;
use plumb_ir::{LibmFn, Rounding};
use rayon::prelude::*;

/// A primitive, and the width and float format of each operand.
pub type Signature = (Prim, Vec<(u32, Option<FloatKind>)>);

/// Stops the build when a primitive is added, so that it is added below too.
pub fn arity(prim: Prim) -> usize {
    use {FloatPrim as F, Prim::*};
    match prim {
        Not | ZExt(_) | SExt(_) | Trunc(_) | Clz | Ctz | Popcount | ReverseBits => 1,
        And | Or | Xor | Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | Pow => 2,
        Eq | Ult | Slt | UMulOverflows | SMulOverflows => 2,
        Ite | Float(F::Fma, _) => 3,
        Float(F::Add | F::Sub | F::Mul | F::Div | F::Eq | F::Lt | F::AnyNan, _) => 2,
        Float(F::RoundIntegral | F::Sqrt | F::IsNan | F::IsInf | F::Convert(_), _) => 1,
        Float(F::FromSigned | F::FromUnsigned | F::ToSigned(_) | F::ToUnsigned(_), _) => 1,
        Float(F::Libm(function), _) => function.arity(),
    }
}

fn integer_signatures(width: u32) -> Vec<Signature> {
    use Prim::*;
    let mut prims = vec![Not, And, Or, Xor, Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr];
    prims.extend([Pow, Eq, Ult, Slt, UMulOverflows, SMulOverflows, Ite, Clz, Ctz, Popcount]);
    prims.extend([ReverseBits, Trunc(1), Trunc(width.div_ceil(2))]);
    prims.extend([ZExt((width + 3).min(256)), SExt((2 * width).min(256))]);
    let operand = |prim, at| (if (prim, at) == (Ite, 0) { 1 } else { width }, None);
    prims.into_iter().map(|p| (p, (0..arity(p)).map(|at| operand(p, at)).collect())).collect()
}

fn float_signatures() -> Vec<Signature> {
    use FloatPrim::*;
    let modelled = || FloatKind::ALL.iter().copied().filter(|kind| kind.is_modelled());
    let mut all = Vec::new();
    for kind in modelled() {
        let mut add = |prim: FloatPrim, operand| {
            let mut operands = vec![operand; arity(Prim::Float(prim, kind))];
            operands.extend(prim.rounds().then_some((Rounding::BITS, None)));
            all.push((Prim::Float(prim, kind), operands));
        };
        let mut prims = vec![Eq, Lt, IsNan, IsInf, AnyNan];
        prims.extend(modelled().map(Convert));
        if kind.has_arithmetic() {
            prims.extend([Add, Sub, Mul, Div, Fma, Sqrt, RoundIntegral]);
        }
        for width in [1, 8, 33, 130] {
            prims.extend([ToSigned(width), ToUnsigned(width)]);
            add(FromSigned, (width, None));
            add(FromUnsigned, (width, None));
        }
        prims.into_iter().for_each(|prim| add(prim, (kind.bits(), Some(kind))));
    }
    all
}

fn signatures(widths: &[u32]) -> Vec<Signature> {
    widths.iter().flat_map(|width| integer_signatures(*width)).chain(float_signatures()).collect()
}

fn inputs(rng: &mut Rng, (_, operands): &Signature) -> Vec<Word> {
    operands.iter().map(|(width, kind)| draw(rng, *width, *kind)).collect()
}

fn applied<'a>(arena: &'a Arena, (prim, operands): &Signature) -> (Vec<Bits<'a>>, Bits<'a>) {
    let vars: Vec<_> = operands.iter().map(|(width, _)| arena.var(*width)).collect();
    let term = arena.apply(*prim, &vars);
    (vars, term)
}

#[test]
fn spelled_out_primitives_evaluate_alike() {
    let mut rng = Rng::with_seed(1);
    for signature in signatures(&[1, 2, 3, 8, 33, 64, 256]) {
        let arena = Arena::default();
        let (_, term) = applied(&arena, &signature);
        let spelled = expand(term, |_| true);
        for _ in 0..if spelled == term { 0 } else { scaled(150) } {
            let values = inputs(&mut rng, &signature);
            let results = eval(&arena, &values, &[term, spelled]);
            assert_eq!(results[0], results[1], "{signature:?} of {values:x?}");
        }
    }
}

/// Pins fresh variables to `count` inputs, and asks the solver for every result.
fn check_encoding(
    signature: &Signature,
    count: usize,
    is_exact: bool,
    encode: fn(&Query) -> Script,
) {
    check_pinned(signature, count, is_exact, encode, |var, value| var.is(value));
}

fn check_pinned(
    signature: &Signature,
    count: usize,
    is_exact: bool,
    encode: fn(&Query) -> Script,
    pin: fn(Bits<'_>, Word) -> Bits<'_>,
) {
    let (arena, mut rng) = (Arena::default(), Rng::with_seed(2));
    let (mut given, mut wrong) = (arena.bool(true), arena.bool(false));
    for _ in 0..count {
        let ((mut vars, term), values) = (applied(&arena, signature), inputs(&mut rng, signature));
        given = given & arena.all(vars.iter().zip(&values).map(|(var, value)| pin(*var, *value)));
        let result = signature.0.eval(vars[0].width(), &values);
        // A constant as the last operand may take another path through an encoder.
        let last = vars.len() - 1;
        // Z3 multiplies out the squares of a wide constant power, and never ends.
        if signature.0 != Prim::Pow || vars[last].width() < 8 {
            vars[last] = vars[last].like(values[last]);
        }
        wrong = wrong | !term.is(result) | !term.with_args(&vars).is(result);
    }
    assert!(
        matches!(solve(&encode(&query_of(given & !wrong))), Reply::Sat(_)),
        "{signature:?} loses a solution"
    );
    assert!(
        !is_exact || matches!(solve(&encode(&query_of(given & wrong))), Reply::Unsat),
        "{signature:?} is not exact"
    );
}

#[test]
fn z3_computes_what_the_evaluator_does() {
    signatures(&[1, 7, 64]).par_iter().for_each(|signature| {
        let is_arithmetic =
            Hidden::Arithmetic.hides(signature.0) && matches!(signature.0, Prim::Float(..));
        let count = scaled(if is_arithmetic { 24 } else { 4 });
        check_encoding(signature, count, true, |query| Script::bit_vectors(query, Hidden::Nothing));
    });
}

#[test]
fn multiplying_out_changes_no_value() {
    for signature in
        signatures(&[1, 7, 64]).iter().filter(|it| matches!(it.0, Prim::Mul | Prim::Shl))
    {
        check_encoding(signature, scaled(12), true, Script::polynomials);
    }
}

#[test]
fn an_unknown_function_may_be_the_real_one() {
    let mut hidden = signatures(&[1, 7]);
    hidden.retain(|signature| Hidden::Conversions.hides(signature.0));
    hidden.par_iter().for_each(|signature| {
        check_encoding(signature, scaled(12), false, |query| {
            Script::bit_vectors(query, Hidden::Conversions)
        });
    });
}

#[test]
fn the_integer_encoding_loses_nothing_and_is_exact_for_arithmetic() {
    use Prim::*;
    signatures(&[1, 5, 128]).par_iter().for_each(|signature| {
        let is_bitwise = matches!(signature.0, And | Or | Xor | Shl | LShr | AShr | ReverseBits);
        let is_exact =
            !is_bitwise && !matches!(signature.0, Pow | Clz | Ctz | Popcount | Float(..));
        check_encoding(
            signature,
            scaled(if is_exact { 12 } else { 4 }),
            is_exact,
            Script::integers,
        );
    });
}

#[test]
fn the_encoding_in_algebra_loses_nothing_and_is_exact_for_arithmetic() {
    use Prim::*;
    let mut signatures = Vec::from_iter([1, 4, 64].into_iter().flat_map(integer_signatures));
    // For that one, Z3 would have to factor a wide number.
    signatures.retain(|signature| *signature != (Ctz, vec![(64, None)]));
    signatures.par_iter().for_each(|signature| {
        let is_bitwise = matches!(signature.0, And | Or | Xor | Shl | LShr | AShr | ReverseBits);
        let is_exact = !is_bitwise && !matches!(signature.0, Pow | Clz | Ctz | Popcount);
        check_pinned(signature, scaled(3), is_exact, algebra, pinned);
        check_pinned(signature, scaled(6), is_exact, algebra_unjudged, pinned);
    });
}

/// An encoding knows more of these than of their parts.
#[test]
fn idioms_keep_their_values() {
    let idioms: [for<'a> fn(Bits<'a>, Bits<'a>) -> Bits<'a>; 7] = [
        |x, n| (x << n).ult(x | n),
        |x, n| (x << n).slt(x >> n),
        |x, _| x & (x - x.like(1u8)),
        |x, n| x & ((x.like(1u8) << n) - x.like(1u8)),
        |x, n| (x << n) | n,
        |x, n| x >> (n + n) << (x.like(3u8) - n),
        |x, n| n << x.unary(Prim::Clz) >> x.unary(Prim::Ctz),
    ];
    (0..scaled(84)).into_par_iter().for_each(|seed| {
        let (arena, mut rng) = (Arena::default(), Rng::with_seed(seed as u64));
        let ([x, n], values) =
            ([4; 2].map(|width| arena.var(width)), [16, 6].map(|end| Word::from(rng.u8(..end))));
        let term = idioms[seed % idioms.len()](x, n);
        let result = eval(&arena, &values, &[term])[0];
        let with = |pin: fn(Bits<'_>, Word) -> Bits<'_>| {
            query_of(pin(x, values[0]) & pin(n, values[1]) & pin(term, result))
        };
        let (bounded, equated) = (with(pinned), with(|term, value| term.is(value)));
        for script in [algebra(&bounded), algebra_unjudged(&bounded), Script::positions(&equated)] {
            assert!(matches!(solve(&script), Reply::Sat(_)), "seed {seed}");
        }
    });
}

#[test]
fn the_encoding_in_positions_loses_nothing_and_is_exact_for_moves() {
    use Prim::*;
    let signatures = Vec::from_iter([1, 4, 64].into_iter().flat_map(integer_signatures));
    signatures.par_iter().for_each(|signature| {
        let moves =
            matches!(signature.0, Shl | LShr | AShr | ReverseBits | ZExt(_) | SExt(_) | Trunc(_));
        let is_exact = moves || matches!(signature.0, Not | And | Or | Xor | Eq | Ult | Ite);
        check_encoding(signature, scaled(8), is_exact, Script::positions);
    });
}

#[test]
fn a_library_function_is_any_function_that_cannot_see_payloads() {
    let kind = FloatKind::F32;
    for function in LibmFn::ALL {
        let arena = Arena::default();
        let [x, y, z] = [32; 3].map(|width| arena.var(width));
        let call = |x| {
            arena.apply(Prim::Float(FloatPrim::Libm(*function), kind), &[x, z][..function.arity()])
        };
        let differ = !call(x).equals(call(y));
        let reply = |goal| solve(&Script::bit_vectors(&query_of(goal), Hidden::Nothing));
        assert!(matches!(reply(differ), Reply::Sat(_)));
        let sees_payloads =
            (differ & x.is_nan(kind) & y.is_nan(kind)) | !call(x).canonical(kind).equals(call(x));
        assert!(matches!(reply(sees_payloads), Reply::Unsat));
    }
}
