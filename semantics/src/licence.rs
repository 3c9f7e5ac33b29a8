//! The fast-math flags that change no op's meaning, but let a later pass change its result.

use plumb_ir::{Field, FloatPrim, OpDef, Prim, Rounding, Term, TermKind, Terms};
use std::ops::{BitAnd, BitOr, Not};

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

/// Where a new op may grant a licence: one of the `originals` did, and if the new op rounds, so did each of them
/// that rounds. Each original comes with where it grants the licence, and whether it rounds.
///
/// `never` is false, as a `bool` or as a term. The answer is a function of whether the new op rounds.
pub fn may_grant<T, I>(never: T, originals: I) -> impl Fn(bool) -> T + use<T, I>
where
    T: Copy + BitAnd<Output = T> + BitOr<Output = T> + Not<Output = T>,
    I: Iterator<Item = (T, bool)>,
{
    let (by_any, by_each) = originals.fold((never, !never), |(any, each), (grants, rounds)| {
        (any | grants, if rounds { each & grants } else { each })
    });
    move |rounds| if rounds { by_any & by_each } else { by_any }
}

/// The primitives of an op that may round. A licence matters only to these.
#[derive(Clone, Default)]
pub struct Roundings(Vec<FloatPrim>);

impl Roundings {
    /// Those on the way from `operands` to `results`.
    pub fn of(terms: &Terms, results: &[Term], operands: &[Term]) -> Roundings {
        let float = |term| match terms.prim(term) {
            Some(Prim::Float(prim, _)) => Some(prim),
            _ => None,
        };
        Roundings(rounding_terms(terms, results, operands).into_iter().filter_map(float).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether all are sums, products or conversions. No flag lets such an op alone give another result.
    pub fn are_basic(&self) -> bool {
        use FloatPrim::{Add, Convert, Mul, Sub};
        self.0.iter().all(|prim| matches!(prim, Add | Sub | Mul | Convert(_)))
    }

    pub fn is_one_sum_or_product(&self) -> bool {
        matches!(self.0[..], [FloatPrim::Add | FloatPrim::Sub | FloatPrim::Mul])
    }

    /// Whether `licence` has anything to change in them. `contract` needs a product, and `arcp` a quotient.
    pub fn are_open_to(&self, licence: &str) -> bool {
        match licence {
            "contract" => !self.are_basic() || self.0.contains(&FloatPrim::Mul),
            "arcp" | APPROXIMATE_FUNCTIONS => self.has_function(),
            _ => true,
        }
    }

    pub fn has_quotient(&self) -> bool {
        self.0.contains(&FloatPrim::Div)
    }

    pub fn has_root(&self) -> bool {
        self.0.contains(&FloatPrim::Sqrt)
    }

    /// Whether one has no single right value, but only some maths library's.
    pub fn calls_library(&self) -> bool {
        self.0.iter().any(|prim| matches!(prim, FloatPrim::Libm(function) if !function.is_exact()))
    }

    /// Whether there is a quotient, a root or a transcendental, for which a device's own may stand.
    pub fn has_function(&self) -> bool {
        use FloatPrim::{Div, Libm, Sqrt};
        self.0.iter().any(|prim| matches!(prim, Div | Sqrt | Libm(_)))
    }
}

fn rounding_terms(terms: &Terms, results: &[Term], operands: &[Term]) -> Vec<Term> {
    let mut found = terms.walk(results, |term| operands.contains(&term));
    found.retain(|term| !operands.contains(term) && terms.prim(*term).is_some_and(may_round));
    found.sort_unstable();
    found
}

fn may_round(prim: Prim) -> bool {
    match prim {
        Prim::Float(FloatPrim::RoundIntegral, _) => false,
        Prim::Float(FloatPrim::Convert(to), from) => {
            to.precision() < from.precision()
                || to.to_f64(to.largest()) < from.to_f64(from.largest())
                || to.least_exponent() > from.least_exponent()
        }
        Prim::Float(FloatPrim::Sqrt | FloatPrim::Libm(_), _) => true,
        Prim::Float(float, _) => float.rounds(),
        _ => false,
    }
}

/// That nothing rounds or overflows on the way from `operands` to `results`.
/// Where both sides are, no licence explains a difference between them, the sign of a zero aside.
pub fn is_real_arithmetic(terms: &mut Terms, results: &[Term], operands: &[Term]) -> Term {
    rounding_terms(terms, results, operands).into_iter().fold(terms.bool(true), |all, term| {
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
    let is_infinite = match result.has_nan() {
        true => terms.apply(Prim::Float(FloatPrim::IsInf, result), &[term]),
        // Such a format saturates.
        false => terms.build([term], |[it]| (it & !it.sign_mask()).is(result.largest())),
    };
    [Rounding::Downward, Rounding::Upward].into_iter().fold(terms.not(is_infinite), |all, way| {
        args.pop();
        args.push(terms.constant(Rounding::BITS, way as u32));
        let bound = terms.apply(Prim::Float(prim, kind), &args);
        let is_equal = terms.apply(Prim::Float(FloatPrim::Eq, result), &[bound, exact]);
        terms.and(all, is_equal)
    })
}
