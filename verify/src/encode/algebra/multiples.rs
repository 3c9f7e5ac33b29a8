//! Z3 seldom sees that a sum of products is a multiple of a divisor. This finds the other factor, and states what
//! is true of any factor.

use super::number::Number;
use super::polynomial::Polynomial;

/// How many other equations may be used to make one a multiple.
const MAX_STEPS: usize = 4;

/// Facts that help to decide whether `difference` is zero. Each is true whatever the polynomials in it are.
///
/// `equations` are other differences, which may be zero.
pub(super) fn facts(difference: &Number, divisor: &Number, equations: &[Number]) -> Vec<String> {
    let Some([factor, rest]) = difference.form.divided(&divisor.form) else { return Vec::new() };
    let mut facts = Vec::from_iter(bounds(divisor, &factor));
    let (mut factor, mut rest) = (factor, rest);
    let mut products = Vec::new();
    for _ in 0..MAX_STEPS {
        let steps = equations.iter().flat_map(|equation| {
            let (factor, rest) = (&factor, &rest);
            equation.form.terms().filter_map(move |term| {
                let [times, _] = rest.divided(&term)?;
                let [more, left] =
                    rest.plus(-1, &equation.form.times(&times)?)?.divided(&divisor.form)?;
                Some((equation, times, factor.plus(1, &more)?, left))
            })
        });
        let best = steps.min_by_key(|step| step.3.term_count());
        let Some((equation, times, sum, left)) =
            best.filter(|it| it.3.term_count() < rest.term_count())
        else {
            break;
        };
        products.push(format!("(=> (= {equation} 0) (= (* {equation} {times}) 0))"));
        (factor, rest) = (sum, left);
    }
    if rest.term_count() == 0 && !products.is_empty() {
        facts.extend(products.into_iter().chain(bounds(divisor, &factor)));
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
