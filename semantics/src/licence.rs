//! The fast-math flags that change no op's meaning, but let a later pass change its result.

use plumb_ir::{Field, FloatPrim, OpDef, Prim, Rounding, Term, TermKind, Terms};
use rustc_hash::FxHashSet;

/// The flag that admits an approximation of its op.
pub const APPROXIMATE_FUNCTIONS: &str = "afn";

/// A flag of one of these names, in any dialect, grants what LLVM's does.
pub const LICENCES: [&str; 4] = ["reassoc", "arcp", "contract", APPROXIMATE_FUNCTIONS];

/// Whether an op with these modes grants `licence`: by its flag, or by lacking one that `forbids` it.
pub fn grants(terms: &mut Terms, def: &OpDef, modes: &[Term], licence: &str) -> Term {
    def.fields.iter().zip(modes).fold(terms.bool(false), |granted, (field, &flag)| {
        let Some(value) = granting_value(field, licence) else { return granted };
        let grants = terms.is(flag, value);
        terms.or(granted, grants)
    })
}

/// The value in which a flag grants `licence`, if it bears on that.
pub fn granting_value(field: &Field, licence: &str) -> Option<bool> {
    let is_named = field.is_flag() && field.name == licence;
    (is_named || field.forbids.iter().any(|forbidden| forbidden == licence)).then_some(is_named)
}

/// The terms that may round on the way from `operands` to `results`. A licence matters only to these.
pub fn rounding_terms(terms: &Terms, results: &[Term], operands: &[Term]) -> Vec<Term> {
    let mut seen: FxHashSet<Term> = operands.iter().copied().collect();
    let (mut pending, mut found) = (results.to_vec(), Vec::new());
    while let Some(term) = pending.pop() {
        if let (true, TermKind::Apply(prim, args)) = (seen.insert(term), terms.kind(term)) {
            pending.extend(args);
            found.extend(may_round(*prim).then_some(term));
        }
    }
    found.sort_unstable();
    found
}

fn may_round(prim: Prim) -> bool {
    match prim {
        Prim::Float(FloatPrim::RoundIntegral, _) => false,
        Prim::Float(FloatPrim::Convert(to), from) => {
            to.precision() < from.precision() || to.max_exponent() < from.max_exponent()
        }
        Prim::Float(FloatPrim::Sqrt | FloatPrim::Libm(_), _) => true,
        Prim::Float(float, _) => float.rounds(),
        _ => false,
    }
}

/// Whether every one of `rounding`, which [`rounding_terms`] gave, is the finite result of real arithmetic.
/// Where both sides are, no licence explains a difference between them, the sign of a zero aside.
pub fn is_real_arithmetic(terms: &mut Terms, rounding: &[Term]) -> Term {
    rounding.iter().fold(terms.bool(true), |all, &term| {
        let is_exact = is_exact_and_finite(terms, term);
        terms.and(all, is_exact)
    })
}

fn is_exact_and_finite(terms: &mut Terms, term: Term) -> Term {
    let TermKind::Apply(Prim::Float(prim, kind), args) = terms.kind(term).clone() else {
        return terms.bool(true);
    };
    let (prim, mut args, exact) = match prim {
        FloatPrim::Sqrt => (FloatPrim::Mul, vec![term; 3], args[0]),
        _ if prim.rounds() => (prim, args.to_vec(), term),
        _ => return terms.bool(false),
    };
    let result = if let FloatPrim::Convert(to) = prim { to } else { kind };
    let is_infinite = terms.apply(Prim::Float(FloatPrim::IsInf, result), &[term]);
    [Rounding::Downward, Rounding::Upward].into_iter().fold(terms.not(is_infinite), |all, way| {
        args.pop();
        args.push(terms.constant(Rounding::BITS, way as u32));
        let bound = terms.apply(Prim::Float(prim, kind), &args);
        let is_equal = terms.apply(Prim::Float(FloatPrim::Eq, result), &[bound, exact]);
        terms.and(all, is_equal)
    })
}
