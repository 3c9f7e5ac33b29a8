//! Proves one rule, at every instance. Nothing here reads or writes a lock.

mod approximate;
mod case;
mod evaluate;
mod explain;
mod licences;
mod reproduce;
mod vacuity;

pub use evaluate::Evaluation;

use crate::encode::Script;
use crate::report::{Counterexample, Verdict};
use crate::solver::Reply;
use crate::widths::{AtOnce, SOME, TOO_MANY, has_more_than};
use crate::{Effort, Limits, Method, Model, Proof, Prover, Undecided};
use case::Case;
use plumb_ir::{Claim, Reach, Registry, Relation, Rule};
use plumb_semantics::{
    Definitions, Instance, Instances, MAX_TYPE_CHOICES, Refusal, Sides, total_width,
};
use rayon::prelude::*;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// What the prover finds of a rule: a [`Verdict`], with all that the lock and a repair need.
#[derive(Clone, Debug)]
pub enum Judgement {
    Holds(Held),
    Refuted(Box<Refutation>),
    Undecided(String),
    /// Undecided for a reason that another run might not meet.
    Interrupted(String),
    /// The rule is ill typed, can never match, or uses an op whose definition contradicts itself.
    Invalid(String),
}

#[derive(Clone, Debug)]
pub struct Held {
    pub claim: Claim,
    pub proof: Proof,
    /// Why it is proved for the default widths alone, if it is.
    pub obstacle: Option<String>,
}

/// The narrowest instance at which a rule is false, and values that show it.
#[derive(Clone, Debug)]
pub struct Refutation {
    pub instance: Instance,
    pub sides: Sides,
    /// A value for each variable of [`Sides::terms`].
    pub model: Model,
    pub counterexample: Counterexample,
}

impl From<Judgement> for Verdict {
    fn from(judgement: Judgement) -> Verdict {
        match judgement {
            Judgement::Holds(held) if held.claim.relation == Relation::Approximate => {
                Verdict::Tested
            }
            Judgement::Holds(_) => Verdict::Proved,
            Judgement::Refuted(refutation) => Verdict::Refuted(Box::new(refutation.counterexample)),
            Judgement::Undecided(reason) | Judgement::Interrupted(reason) => {
                Verdict::Undecided(reason)
            }
            Judgement::Invalid(reason) => Verdict::Invalid(reason),
        }
    }
}

impl From<Undecided> for Judgement {
    fn from(reason: Undecided) -> Judgement {
        Judgement::open(&reason, reason.to_string())
    }
}

impl Judgement {
    fn open(reason: &Undecided, message: String) -> Judgement {
        match reason.is_interruption() {
            true => Judgement::Interrupted(message),
            false => Judgement::Undecided(message),
        }
    }
}

impl From<Refusal> for Judgement {
    fn from(refusal: Refusal) -> Judgement {
        Judgement::Invalid(refusal.message)
    }
}

impl Prover {
    /// Proves `rule`, whose ops and helpers are in `registry`.
    pub fn prove(&self, registry: &Registry, rule: &Rule) -> Judgement {
        match Instances::of(registry, rule) {
            Ok(instances) => self.prove_instances(registry, rule, &instances),
            Err(refusal) => refusal.into(),
        }
    }

    /// Proves `rule` at `instances`, or failing that at the default widths.
    pub fn prove_instances(
        &self,
        registry: &Registry,
        rule: &Rule,
        instances: &Instances,
    ) -> Judgement {
        // A low budget must not narrow what the lock says.
        let has_fallback = instances.reach == Reach::AllWidths
            && rule.has_default_widths()
            && self.limits.budget >= Limits::BUDGET;
        let (reverses, proofs) = (rule.approximate.is_none().into(), Mutex::default());
        let proving = Proving { prover: self, registry, rule, has_fallback, reverses, proofs };
        match proving.all(instances) {
            Ok(held) => Judgement::Holds(held),
            Err(Judgement::Undecided(reason)) if has_fallback => {
                match Instances::at_default_widths(registry, rule, reason.clone()) {
                    Ok(fewer) => self.prove_instances(registry, rule, &fewer),
                    Err(_) => Judgement::Undecided(reason),
                }
            }
            Err(failure) => failure,
        }
    }
}

/// One rule on its way to a proof.
struct Proving<'a> {
    prover: &'a Prover,
    registry: &'a Registry,
    rule: &'a Rule,
    /// Whether the default widths remain to be tried, so that it is not worth insisting.
    has_fallback: bool,
    /// Whether the left side refines the right too, as far as is known yet.
    reverses: AtomicBool,
    /// Of the rule, and of its reverse.
    proofs: Mutex<[Proof; 2]>,
}

/// The first failure in the order of `items`, which are checked in parallel.
fn first_failure<T: Sync>(
    items: &[T],
    check: impl Fn(&T) -> Result<(), Judgement> + Sync,
) -> Result<(), Judgement> {
    // Growing batches keep a wide item from starting before a narrow one has had its say.
    items
        .par_iter()
        .by_exponential_blocks()
        .find_map_first(|item| check(item).err())
        .map_or(Ok(()), Err)
}

impl Proving<'_> {
    fn case<'a>(&'a self, instance: &'a Instance) -> Result<Case<'a>, Judgement> {
        Ok(Case::new(self.prover, self.registry, self.rule, instance)?)
    }

    fn all(self, instances: &Instances) -> Result<Held, Judgement> {
        first_failure(&instances.list, |instance| self.instance(instance))
            .map_err(|failure| self.best_failure(failure, &instances.list))?;
        if let refuted @ Judgement::Refuted(_) =
            self.best_failure(Judgement::Undecided(String::new()), &instances.beyond)
        {
            return Err(refuted);
        }
        self.check_vacuity(&instances.list)?;
        let mut reach = instances.reach;
        if reach == Reach::AllWidths && self.has_one_definition()? {
            reach = Reach::AllTypes;
            self.record(0, Proof { methods: [Method::SameDefinition].into(), ..Proof::default() });
        }
        let [forward, reverse] =
            self.proofs.into_inner().expect("no holder of this lock can panic");
        let (relation, proof) = match self.reverses.into_inner() {
            _ if self.rule.approximate.is_some() => (Relation::Approximate, forward),
            true => (Relation::Equivalence, forward.and(reverse)),
            false => (Relation::Refinement, forward),
        };
        Ok(Held { claim: Claim { relation, reach }, proof, obstacle: instances.obstacle.clone() })
    }

    fn record(&self, direction: usize, proof: Proof) {
        let mut proofs = self.proofs.lock().expect("no holder of this lock can panic");
        proofs[direction] = proof.and(std::mem::take(&mut proofs[direction]));
    }

    fn instance(&self, instance: &Instance) -> Result<(), Judgement> {
        let widths = &instance.answers.widths;
        let mut known = AtOnce::default();
        // An op's meaning may need real widths, and so does testing an approximation.
        if widths.is_open()
            && self.rule.approximate.is_none()
            && let Ok(mut case) = self.case(instance)
        {
            let questions = case.questions();
            let label = format!("{} any-width", self.rule.name);
            known =
                self.prover.decide_at_once(&mut case.sides.terms, &questions, widths, &label)?;
            self.record(0, known.proof.clone());
            if let Some(member) = &known.fails_at {
                self.member(instance, member, &AtOnce::default())?;
            } else if known.settled.len() == questions.len() {
                return self.reverse(&mut case);
            }
        }
        let limit = if self.has_fallback { SOME } else { MAX_TYPE_CHOICES };
        if has_more_than(widths, limit) {
            return Err(Judgement::Undecided(TOO_MANY.into()));
        }
        let mut members = Vec::from_iter(widths.members());
        members.sort_by_key(|member| member.iter().sum::<u32>());
        first_failure(&members, |member| self.member(instance, member, &known))
    }

    /// Proves what is not `known` of one choice of an instance's widths.
    fn member(&self, instance: &Instance, widths: &[u32], known: &AtOnce) -> Result<(), Judgement> {
        let instance = instance.at_widths(widths);
        let mut case = Case { settled: known.settled.clone(), ..self.case(&instance)? };
        let mut vars = self.rule.type_vars.iter().zip(&instance.plan.vars);
        let effort = if vars.all(|(var, it)| var.default.contains(*it)) {
            Effort::Full
        } else {
            Effort::Quick
        };
        self.record(
            0,
            if self.rule.approximate.is_some() { case.test()? } else { case.forward(effort)? },
        );
        self.reverse(&mut case)
    }

    fn reverse(&self, case: &mut Case<'_>) -> Result<(), Judgement> {
        if self.reverses.load(Ordering::Relaxed) {
            match case.reverse()? {
                Some(proof) => self.record(1, proof),
                None => self.reverses.store(false, Ordering::Relaxed),
            }
        }
        Ok(())
    }

    /// A counterexample outranks an open question, and a narrow one a wide one.
    fn best_failure(&self, mut failure: Judgement, instances: &[Instance]) -> Judgement {
        if self.rule.approximate.is_some() || matches!(failure, Judgement::Invalid(_)) {
            return failure;
        }
        let width = |judgement: &Judgement| match judgement {
            Judgement::Refuted(refutation) => total_width(&refutation.instance.plan.vars, &[]),
            _ => u32::MAX,
        };
        for instance in instances {
            let widths = &instance.answers.widths;
            if total_width(&instance.plan.vars, &widths.narrowest()) >= width(&failure) {
                break;
            }
            let found = match failure {
                Judgement::Refuted(_) if widths.is_open() => self.instance(instance).err(),
                _ => widths.members().take(SOME).find_map(|member| {
                    let found =
                        self.case(&instance.at_widths(&member)).ok()?.forward(Effort::Search);
                    found.err().filter(|found| matches!(found, Judgement::Refuted(_)))
                }),
            };
            failure = found.filter(|found| width(found) < width(&failure)).unwrap_or(failure);
        }
        failure
    }

    /// Whether Z3 finds the sides the same whatever the types and the primitives are.
    fn has_one_definition(&self) -> Result<bool, Judgement> {
        let Some(definitions) = Definitions::of(self.registry, self.rule) else { return Ok(false) };
        let label = format!("{} definitions", self.rule.name);
        let attempt = self.prover.attempt(Effort::Quick, &label);
        Ok(matches!(attempt.solve(&Script::definitions(&definitions), 1)?, Reply::Unsat))
    }
}
