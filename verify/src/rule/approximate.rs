//! Tests an approximate rule against its stated error, on inputs in its stated range.

use super::Judgement;
use super::case::{CONTAINER, Case};
use crate::report::Difference;
use crate::{Answer, Effort, Model, Proof, Query, Sampler};
use plumb_ir::{Approximation, ErrorUnit, FloatKind, Word};

/// How many inputs in range are wanted, how many are too few, and how many may be drawn to find them.
const SAMPLES: usize = 2000;
const TOO_FEW: usize = 50;
const DRAWS: usize = 20 * SAMPLES;

/// How many values are tried, to find that the range leaves a variable only one.
const PROBES: usize = 200;

impl Case<'_> {
    pub(super) fn test(&mut self) -> Result<Proof, Judgement> {
        let (rule, plan) = (self.rule, &self.instance.plan);
        let stated = rule.approximate.as_ref().expect("only an approximate rule is tested");
        let matters = self.matters();
        // These must hold on every input, in range or not, because proved rules rely on them.
        let mut questions = self.questions();
        questions.retain(|(what, _)| !["poison", "value"].contains(&what.as_str()));
        questions.insert(
            1,
            (CONTAINER.into(), self.sides.terms.and(matters, self.sides.broken_container)),
        );
        let proof = self.answer(&questions, Effort::Full)?;
        let in_range = self.sides.terms.and(matters, self.sides.range);
        let start = match self.decide(in_range, Effort::Quick, "range") {
            Answer::Possible(model) => model,
            Answer::Undecided(reason) => return Err(self.undecided(&reason)),
            Answer::Impossible(_) if self.sides.terms.as_bool(plan.range) == Some(true) => {
                return Ok(proof);
            }
            Answer::Impossible(_) => {
                let setting = super::explain::setting(self);
                return Err(Judgement::Invalid(format!(
                    "no input is in its range, where {setting}"
                )));
            }
        };

        let (sides, mut roots) = (&self.sides, vec![in_range]);
        let poison = sides.forward.poison;
        let mut terms = sides.terms.clone();
        let results = sides.left.results.iter().zip(&sides.right.results).map(
            |((left, at), (right, index))| {
                let (elem, found) =
                    (rule.root().result_elems[*at].resolve(&plan.vars), right.lanes[*index].bits);
                (
                    elem,
                    [
                        left.behaviour.values[*at],
                        found,
                        left.behaviour.admits(&mut terms, *at, found),
                    ],
                )
            },
        );
        let results: Vec<_> = results.collect();
        roots.extend([poison].into_iter().chain(results.iter().flat_map(|(_, terms)| *terms)));
        let order = terms.reachable(&roots);
        let range = Query::within(terms, in_range);
        let mut sampler = Sampler::new(&Query { order: order.clone(), ..range.clone() });
        let (mut scratch, mut tested) = (Vec::new(), 0);
        // A variable that leaves the range whenever it changes is fixed by the pattern, as a literal is.
        let is_fixed = |number: usize| {
            (0..PROBES).all(|_| {
                let mut values = start.0.clone();
                values[number] = sampler.draw()[number];
                values == start.0 || !range.holds(&values, &mut scratch)
            })
        };
        let fixed: Vec<bool> = (0..start.0.len()).map(is_fixed).collect();
        for draw in 0..DRAWS {
            // In half the draws those, flags and poison stay as they were found, and most of those are in range.
            let mut values = sampler.draw();
            for (number, width) in range.var_widths().enumerate() {
                if draw % 2 == 0 && (fixed[number] || width <= plumb_ir::Rounding::BITS) {
                    values[number] = start.0[number];
                }
            }
            if !range.holds(&values, &mut scratch) {
                continue;
            }
            range.terms.eval(&order, &mut scratch);
            if scratch[poison.index()] != 0 {
                return Err(self.refute(Model(values), Difference::Poison, None));
            }
            for (elem, terms) in &results {
                let [exact, found, is_admitted] = terms.map(|term| scratch[term.index()]);
                // Only a float has an error.
                let summary = match elem.float().filter(|kind| kind.is_modelled()) {
                    _ if is_admitted != 0 => continue,
                    Some(kind) => match excess(stated, kind, exact, found) {
                        None => continue,
                        summary => summary,
                    },
                    None => None,
                };
                return Err(self.refute(Model(values), Difference::Value, summary));
            }
            tested += 1;
            if tested == SAMPLES {
                break;
            }
        }
        if tested < TOO_FEW {
            let setting = super::explain::setting(self);
            return Err(Judgement::Undecided(format!(
                "only {tested} of {DRAWS} inputs were in its range, which is too few to test it, where {setting}"
            )));
        }
        Ok(proof)
    }
}

/// Says how `found` misses `exact` by more than is stated, if it does.
fn excess(stated: &Approximation, kind: FloatKind, exact: Word, found: Word) -> Option<String> {
    let (exact, found) = (kind.to_f64(exact), kind.to_f64(found));
    if exact == found || (exact.is_nan() && found.is_nan()) {
        return None;
    }
    let least_exponent = 1 - kind.bias();
    let exponent = ((exact.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(least_exponent);
    // Scaling in two steps keeps the last place of a subnormal f64 from vanishing.
    let last_place = power_of_two(exponent.min(1023)) * power_of_two(1 - kind.precision() as i32);
    let scale = match stated.unit {
        ErrorUnit::Ulp => last_place,
        ErrorUnit::Absolute => 1.0,
        ErrorUnit::Relative => exact.abs(),
    };
    let unit = stated.unit.name();
    let (error, allowed) = ((found - exact).abs() / scale, stated.error);
    let error = if error.is_nan() { f64::INFINITY } else { error };
    (error > allowed).then(|| {
        format!("the error is {error:.3e} {unit}, and the rule states {allowed}: {exact:?} becomes {found:?}")
    })
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
