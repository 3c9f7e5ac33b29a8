//! The evaluator against each encoding, for every primitive.

use super::super::abstraction::is_float_arithmetic;
use super::super::expand::expand;
use super::super::softfloat::spell_arithmetic;
use super::super::symbolic::{Order, Solutions};
use super::*;
use plumb_ir::{FloatPrim, LibmFn, Prim, Rounding};

/// A primitive, and the width and float format of each operand.
type Signature = (Prim, Vec<(u32, Option<FloatKind>)>);

/// Stops the build when a primitive is added, so that it is added below too.
fn arity(prim: Prim) -> usize {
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
        let spelled = expand(&[term])[0];
        for _ in 0..if spelled == term { 0 } else { scaled(150) } {
            let values = inputs(&mut rng, &signature);
            let results = eval(&arena, &values, &[term, spelled]);
            assert_eq!(results[0], results[1], "{signature:?} of {values:x?}");
        }
    }
}

#[test]
fn spelled_out_arithmetic_evaluates_alike() {
    use FloatPrim::{Add, Div, Mul, Sub};
    let mut rng = Rng::with_seed(7);
    for kind in plumb_ir::COMMON_FLOATS {
        let arena = Arena::default();
        let [a, b, rounding] = [kind.bits(), kind.bits(), Rounding::BITS].map(|it| arena.var(it));
        let (unit, sign) = (Word::ONE << (kind.precision() - 1), Word::ONE << (kind.bits() - 1));
        let half = kind.round_f64(0.5, Rounding::NearestEven);
        let powers = [unit, half | sign, half + unit * 5, kind.infinity().unwrap() - unit];
        let scalings = powers.into_iter().flat_map(|it| [(Mul, a.like(it)), (Div, a.like(it))]);
        let terms: Vec<_> = (scalings.chain([(Add, b), (Sub, b)]))
            .map(|(prim, b)| arena.apply(Prim::Float(prim, kind), &[a, b, rounding]))
            .collect();
        let spell = |term: &Bits<'_>| match term.prim() {
            Some(Prim::Float(prim, _)) => {
                spell_arithmetic(prim, kind, &arena.get(term.term).args())
            }
            _ => None,
        };
        let spelled: Vec<_> = terms.iter().map(|term| spell(term).unwrap()).collect();
        for _ in 0..scaled(3000) {
            let [first, other] = [(); 2].map(|()| draw(&mut rng, kind.bits(), Some(kind)));
            // Sums cancel and tie only where their exponents are close.
            let near = first ^ other & low_mask(rng.u32(..kind.precision() + 6));
            let values = [first, if rng.bool() { other } else { near }, rng.u8(..5).into()];
            let results = [&terms, &spelled].map(|roots| eval(&arena, &values, roots));
            assert_eq!(results[0], results[1], "{kind:?} of {values:x?}");
        }
    }
}

/// Pins fresh variables to `count` inputs, and asks the solver for every result.
fn check_encoding(
    signature: &Signature,
    count: usize,
    encode: fn(&plumb_ir::Terms, plumb_ir::Term) -> Script,
) {
    let (arena, mut rng) = (Arena::default(), Rng::with_seed(2));
    let (mut pinned, mut wrong) = (arena.bool(true), arena.bool(false));
    for _ in 0..count {
        let ((vars, term), values) = (applied(&arena, signature), inputs(&mut rng, signature));
        pinned = pinned & arena.all(vars.iter().zip(&values).map(|(var, value)| var.is(*value)));
        wrong = wrong | !term.is(signature.0.eval(vars[0].width(), &values));
    }
    // The second goal shows that the first does not fail for want of any model.
    for (goal, is_possible) in [(pinned & wrong, false), (pinned & !wrong, true)] {
        let goal = expand(&[goal])[0].term;
        match solve(&encode(&arena.terms(), goal)) {
            Outcome::Unsat if !is_possible => {}
            Outcome::Sat(_) if is_possible => {}
            _ => panic!("Z3 and the evaluator disagree on {signature:?}"),
        }
    }
}

#[test]
fn z3_computes_what_the_evaluator_does() {
    use rayon::prelude::*;
    signatures(&[1, 7, 64]).par_iter().for_each(|signature| {
        let count = if is_float_arithmetic(signature.0) { 24 } else { 4 };
        check_encoding(signature, scaled(count), Script::bit_vectors);
    });
}

#[test]
fn the_integer_encoding_is_exact_for_arithmetic() {
    use Prim::*;
    for signature in [1, 5, 128].into_iter().flat_map(integer_signatures) {
        let is_bitwise =
            matches!(signature.0, And | Or | Xor | Shl | LShr | AShr | ReverseBits | Pow);
        if !is_bitwise && !matches!(signature.0, Clz | Ctz | Popcount) {
            check_encoding(&signature, scaled(12), Script::integers);
        }
    }
}

#[test]
fn diagrams_compute_what_the_evaluator_does() {
    for signature in (1..=4).flat_map(integer_signatures) {
        let arena = Arena::default();
        let (vars, term) = applied(&arena, &signature);
        let total: u32 = vars.iter().map(|var| var.width()).sum();
        let wrong = arena.any((0..1u32 << total).map(|mut input| {
            let mut take = |width: u32| {
                let value = input % (1 << width);
                input >>= width;
                Word::from(value)
            };
            let values: Vec<Word> = vars.iter().map(|var| take(var.width())).collect();
            let here = arena.all(vars.iter().zip(&values).map(|(var, value)| var.is(*value)));
            here & !term.is(signature.0.eval(vars[0].width(), &values))
        }));
        let wrong = expand(&[wrong])[0];
        for order in Order::candidates(&arena, &[wrong]) {
            let mut solutions = Solutions::new(&arena, order, u64::MAX);
            assert!(solutions.require(wrong).is_ok());
            assert_eq!(solutions.least(), None, "{signature:?}");
        }
    }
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
        let is_possible = |goal| {
            let goal = expand(&[goal])[0].term;
            matches!(solve(&Script::bit_vectors(&arena.terms(), goal)), Outcome::Sat(_))
        };
        assert!(is_possible(differ));
        assert!(!is_possible(
            (differ & x.is_nan(kind) & y.is_nan(kind)) | !call(x).canonical(kind).equals(call(x))
        ));
    }
}
