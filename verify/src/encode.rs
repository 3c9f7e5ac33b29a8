//! Goals as SMT-LIB. An encoding may gain solutions, and loses none, so its being `unsat` is a proof.

mod algebra;
mod bit_vectors;
mod cases;
mod definitions;
mod expand;
mod integers;
mod masks;
mod positions;
mod sizes;
mod softfloat;

pub(crate) use {
    cases::{Split, is_shift},
    masks::closed,
};

use crate::Query;
use plumb_ir::{FloatPrim, Prim, Term, TermKind, Terms, Word, low_mask};

/// The tactics for a script in integers.
const IN_INTEGERS: &str = "simplify propagate-values solve-eqs smt";

/// A standalone query. Its names are all made here, so no text of a user's is in it.
///
/// The goal's variables are `v0`, `v1` and so on. One for each open width follows them, if it has any.
#[derive(PartialEq, Hash)]
pub(crate) struct Script {
    pub text: String,
    /// The tactics that Z3 runs on it, in turn.
    pub tactic: &'static str,
}

/// Which primitives become functions of which Z3 knows nothing. A library function always does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hidden {
    Nothing,
    /// Products, quotients and float arithmetic, on which a SAT solver stalls at real widths.
    Arithmetic,
    /// Those, and conversions that round.
    Conversions,
}

impl Hidden {
    pub fn hides(self, prim: Prim) -> bool {
        use {FloatPrim as F, Prim::*};
        self >= match prim {
            Float(F::Libm(_), _) => Hidden::Nothing,
            Mul | UDiv | SDiv | URem | SRem | Pow | UMulOverflows | SMulOverflows => {
                Hidden::Arithmetic
            }
            Float(F::Add | F::Sub | F::Mul | F::Div | F::Fma | F::Sqrt, _) => Hidden::Arithmetic,
            Float(F::Convert(_) | F::FromSigned | F::FromUnsigned | F::RoundIntegral, _) => {
                Hidden::Conversions
            }
            Float(F::ToSigned(_) | F::ToUnsigned(_), _) => Hidden::Conversions,
            _ => return false,
        }
    }
}

impl Script {
    /// No width may be open.
    pub fn bit_vectors(query: &Query, hidden: Hidden) -> Script {
        Script::expanded(query, hidden, false)
    }

    /// The exact encoding in bit-vectors, for a tactic that multiplies products out.
    pub fn polynomials(query: &Query) -> Script {
        Script::expanded(query, Hidden::Nothing, true)
    }

    fn expanded(query: &Query, hidden: Hidden, multiplies_out: bool) -> Script {
        let arena = query.arena();
        let goal = expand::expand(arena.get(query.goal), |prim| !hidden.hides(prim)).term;
        bit_vectors::encode(&arena.into_terms(), goal, hidden, multiplies_out)
    }
}

fn symbol(terms: &Terms, term: Term) -> String {
    match terms.kind(term) {
        TermKind::Var(number) => format!("v{number}"),
        _ => format!("t{}", term.index()),
    }
}

/// The name of the unknown function that stands for `term`'s primitive at its widths.
fn function_name(terms: &Terms, term: Term) -> String {
    let widths = terms.args(term).iter().chain([&term]).map(|term| terms.width(*term));
    let name = format!("{:?} {:?}", terms.prim(term), Vec::from_iter(widths));
    let words =
        name.split(|c: char| !c.is_ascii_alphanumeric()).skip(1).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("_")
}

/// Where each run of ones starts, and where it has ended.
fn runs_of_ones(mut word: Word) -> impl Iterator<Item = (u32, u32)> {
    std::iter::from_fn(move || {
        let start = (word != 0).then(|| word.trailing_zeros())?;
        let end = start + (word >> start).trailing_ones();
        word &= !low_mask(end);
        Some((start, end))
    })
}

#[cfg(test)]
pub(crate) use expand::expand;
