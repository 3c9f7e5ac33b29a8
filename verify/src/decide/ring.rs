//! Compares sums and products as polynomials, which holds at every width.

use plumb_ir::Bits;
use plumb_ir::{Prim, Term, Word, low_mask};
use std::collections::BTreeMap;

/// How many terms a comparison may visit, and how many monomials a product may have.
const MAX_WORK: usize = 64;

/// The coefficient of each product of opaque terms.
type Polynomial = BTreeMap<Vec<Term>, Word>;

/// Whether `a` equals `b`, if their difference is a constant.
pub(super) fn compare(a: Bits<'_>, b: Bits<'_>) -> Option<bool> {
    let is_arithmetic =
        |x: Bits| matches!(x.prim(), Some(Prim::Add | Prim::Sub | Prim::Mul | Prim::Shl));
    if !is_arithmetic(a) && !is_arithmetic(b) {
        return None;
    }
    let mut work = MAX_WORK;
    let mut difference = add(polynomial(a, &mut work)?, polynomial(b, &mut work)?, Word::MAX);
    let mask = low_mask(a.width());
    difference.retain(|_, coefficient| *coefficient & mask != 0);
    difference.keys().all(Vec::is_empty).then_some(difference.is_empty())
}

fn polynomial(x: Bits<'_>, work: &mut usize) -> Option<Polynomial> {
    *work = work.checked_sub(1)?;
    let constant = |word| Polynomial::from([(Vec::new(), word)]);
    let opaque = |x: Bits| Polynomial::from([(vec![x.term], Word::ONE)]);
    if let Some(word) = x.as_const() {
        return Some(constant(word));
    }
    let mut operand = |index| polynomial(x.arg(index), work);
    Some(match x.prim() {
        Some(Prim::Add) => add(operand(0)?, operand(1)?, Word::ONE),
        Some(Prim::Sub) => add(operand(0)?, operand(1)?, Word::MAX),
        Some(Prim::Not) => add(constant(Word::MAX), operand(0)?, Word::MAX),
        Some(Prim::Mul) => multiply(&operand(0)?, &operand(1)?)?,
        Some(Prim::Shl) => {
            let power = x.like(1u8) << x.arg(1);
            multiply(&operand(0)?, &power.as_const().map_or_else(|| opaque(power), constant))?
        }
        _ => opaque(x),
    })
}

/// `a + b * scale`.
fn add(mut a: Polynomial, b: Polynomial, scale: Word) -> Polynomial {
    for (monomial, coefficient) in b {
        let sum = a.entry(monomial).or_default();
        *sum = sum.wrapping_add(coefficient.wrapping_mul(scale));
    }
    a
}

fn multiply(a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
    if a.len() * b.len() > MAX_WORK {
        return None;
    }
    Some(a.iter().fold(Polynomial::new(), |sum, (left, scale)| {
        let row = b.iter().map(|(right, coefficient)| {
            let mut factors = [&left[..], right].concat();
            factors.sort_unstable();
            (factors, *coefficient)
        });
        add(sum, row.collect(), *scale)
    }))
}
