//! A second opinion on a proof, from the evaluator alone.

use super::case::{Case, faults};
use crate::{Answer, Effort, Model, Prover, Query, Sampler};
use plumb_ir::{Registry, Rule};
use plumb_semantics::{Instances, Refusal};

/// What running both sides of a rule found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Evaluation {
    /// The right side refined the left on this many inputs that the rule matches.
    Agrees(usize),
    Differs(Model),
}

impl Prover {
    /// Runs both sides, as elaborated, on `steps` inputs at each of a spread of instances.
    ///
    /// Random inputs seldom meet a guard, so these are a random walk from one that does.
    pub fn evaluate(
        &self,
        registry: &Registry,
        rule: &Rule,
        instances: &Instances,
        steps: usize,
    ) -> Result<Evaluation, Refusal> {
        let mut matched = 0;
        for instance in &crate::spread_of(instances) {
            let mut case = Case::new(self, registry, rule, instance)?;
            let matters = case.matters();
            let Answer::Possible(Model(mut values)) =
                case.decide(matters, Effort::Quick, "matters")
            else {
                continue;
            };
            let (mut terms, forward) = (case.sides.terms, case.sides.forward);
            let broken =
                faults(forward).iter().fold(forward.ub, |any, fault| terms.or(any, fault.2));
            let query = Query {
                order: terms.reachable(&[matters, broken]),
                ..Query::within(terms, matters)
            };
            let (mut sampler, mut scratch) = (Sampler::new(&query), Vec::new());
            for step in 0..steps {
                let next = if step % 4 == 0 { sampler.draw() } else { sampler.vary(&values) };
                if query.holds(&next, &mut scratch) {
                    if scratch[broken.index()] != 0 {
                        return Ok(Evaluation::Differs(Model(next)));
                    }
                    (values, matched) = (next, matched + 1);
                }
            }
        }
        Ok(Evaluation::Agrees(matched))
    }
}
