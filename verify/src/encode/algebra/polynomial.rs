//! Numbers multiplied out. They only suggest what to tell Z3, so a fault here costs a proof, and cannot make one.

use crate::encode::sizes::{joined, numeral};
use ethnum::I256;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// A product with more terms than this is not multiplied out.
const MAX_TERMS: usize = 64;

/// The factors of a product, in order, each as SMT-LIB.
type Monomial = Vec<String>;

/// The coefficient of each product. None is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Polynomial(BTreeMap<Monomial, I256>);

impl Polynomial {
    pub fn constant(number: I256) -> Polynomial {
        Polynomial::term(Vec::new(), number)
    }

    pub fn atom(text: String) -> Polynomial {
        Polynomial::term(vec![text], I256::ONE)
    }

    fn term(monomial: Monomial, coefficient: I256) -> Polynomial {
        Polynomial((coefficient != 0).then_some((monomial, coefficient)).into_iter().collect())
    }

    pub fn as_constant(&self) -> Option<I256> {
        let is_constant = self.0.keys().all(Vec::is_empty);
        is_constant.then(|| self.0.values().next().copied().unwrap_or_default())
    }

    pub fn term_count(&self) -> usize {
        self.0.len()
    }

    /// `self + times * other`, unless it is too large.
    pub fn plus(&self, times: i8, other: &Polynomial) -> Option<Polynomial> {
        let mut sum = self.clone();
        for (monomial, coefficient) in &other.0 {
            sum.add_term(monomial.clone(), coefficient.checked_mul(times.into())?)?;
        }
        Some(sum)
    }

    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let mut product = Polynomial::default();
        for (left, a) in &self.0 {
            for (right, b) in &other.0 {
                let mut monomial = [&left[..], right].concat();
                monomial.sort();
                product.add_term(monomial, a.checked_mul(*b)?)?;
            }
        }
        Some(product)
    }

    fn add_term(&mut self, monomial: Monomial, coefficient: I256) -> Option<()> {
        let sum = self.0.remove(&monomial).unwrap_or_default().checked_add(coefficient)?;
        self.0.extend((sum != 0).then_some((monomial, sum)));
        (self.0.len() <= MAX_TERMS).then_some(())
    }

    /// Each term, as a polynomial.
    pub fn terms(&self) -> impl Iterator<Item = Polynomial> {
        self.0
            .iter()
            .map(|(monomial, coefficient)| Polynomial::term(monomial.clone(), *coefficient))
    }

    /// The terms that `divisor` divides, divided by it, and the other terms. `None` unless it is one term.
    pub fn divided(&self, divisor: &Polynomial) -> Option<[Polynomial; 2]> {
        let (factors, scale) = divisor.0.first_key_value().filter(|_| divisor.0.len() == 1)?;
        let [mut quotient, mut rest] = [Polynomial::default(), Polynomial::default()];
        for (monomial, coefficient) in &self.0 {
            let mut left = monomial.clone();
            let has_factors = factors.iter().all(|factor| {
                left.iter().position(|it| it == factor).map(|at| left.remove(at)).is_some()
            });
            match has_factors && coefficient.checked_rem(*scale)? == 0 {
                true => quotient.0.insert(left, coefficient / scale),
                false => rest.0.insert(monomial.clone(), *coefficient),
            };
        }
        Some([quotient, rest])
    }
}

impl Display for Polynomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.0.iter().map(|(monomial, coefficient)| {
            let coefficient = (*coefficient != 1).then(|| numeral(coefficient));
            joined("*", "1", coefficient.into_iter().chain(monomial.iter().cloned()))
        });
        f.write_str(&joined("+", "0", terms))
    }
}
