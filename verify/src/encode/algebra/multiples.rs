//! Z3 seldom sees that a sum of products is a multiple of a divisor. This finds the other factor, and states what
//! is true of any factor.

use super::number::Number;
use super::polynomial::Polynomial;

/// How many other equations may be used to make one a multiple.
const MAX_STEPS: usize = 4;

/// How many of the ways to do that are followed at a time.
const MAX_WAYS: usize = 8;

/// A difference, as a multiple of a divisor, multiples of equations, and a rest.
#[derive(Clone)]
struct Way<'a> {
    factor: Polynomial,
    products: Vec<(&'a Number, Polynomial)>,
    rest: Polynomial,
}

impl<'a> Way<'a> {
    /// Each way to cancel terms of the rest against one term of `equation`.
    fn using(&self, equation: &'a Number, divisor: &Polynomial) -> impl Iterator<Item = Way<'a>> {
        equation.form.terms().filter_map(move |term| {
            let [times, _] =
                self.rest.divided(&term).filter(|[times, _]| times.term_count() > 0)?;
            let [more, rest] =
                self.rest.plus(-1, &equation.form.times(&times)?)?.divided(divisor)?;
            let products = [&self.products[..], &[(equation, times)]].concat();
            Some(Way { factor: self.factor.plus(1, &more)?, products, rest })
        })
    }
}

/// Facts that help to decide whether `difference` is zero. Each is true whatever the polynomials in it are.
///
/// `equations` are other differences, which may be zero.
pub(super) fn facts(difference: &Number, divisor: &Number, equations: &[Number]) -> Vec<String> {
    let Some([factor, rest]) = difference.form.divided(&divisor.form) else { return Vec::new() };
    let mut facts = Vec::from_iter(bounds(divisor, &factor));
    let mut ways = vec![Way { factor, products: Vec::new(), rest }];
    for _ in 0..MAX_STEPS {
        let steps = ways
            .iter()
            .flat_map(|way| equations.iter().flat_map(|it| way.using(it, &divisor.form)));
        ways = steps.collect();
        ways.sort_by_cached_key(|way| (way.rest.term_count(), way.rest.clone()));
        ways.dedup_by(|a, b| a.rest == b.rest);
        ways.truncate(MAX_WAYS);
        if let Some(way) = ways.first().filter(|way| way.rest.term_count() == 0) {
            let products = way.products.iter();
            facts.extend(
                products.map(|(zero, times)| format!("(=> (= {zero} 0) (= (* {zero} {times}) 0))")),
            );
            facts.extend(bounds(divisor, &way.factor));
            break;
        }
    }
    facts
}

/// A multiple of `divisor` is zero, or is at least that far from it.
fn bounds(divisor: &Number, factor: &Polynomial) -> Option<String> {
    (factor.term_count() > 1).then(|| {
        format!(
            "(let ((k {factor}) (d {divisor})) (=> (<= 0 d) \
             (and (=> (< 0 k) (<= d (* d k))) (=> (< k 0) (<= (* d k) (- d))) (=> (= k 0) (= (* d k) 0)))))"
        )
    })
}
