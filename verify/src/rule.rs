//! Proves one rule, at every instance. Nothing here reads or writes a lock.

mod approximate;
mod evaluate;
mod explain;
mod licences;
mod reproduce;

pub use evaluate::Evaluation;

use crate::report::{Counterexample, Difference, Verdict};
use crate::{Answer, Effort, Model, Proof, Prover, Undecided};
use plumb_ir::{Meaning, Registry, Relation, Rule, Term};
use plumb_semantics::{Instance, Operand, Refusal, Sides, StepKind, Violation};
use rayon::prelude::*;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// What the prover finds of a rule.
#[derive(Clone, Debug)]
pub enum Judgement {
    Holds(Relation, Proof),
    Refuted(Box<Refutation>),
    Undecided(String),
    /// The rule is ill typed, can never match, or uses an op whose definition contradicts itself.
    Invalid(String),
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
            Judgement::Holds(Relation::Approximate, _) => Verdict::Tested,
            Judgement::Holds(..) => Verdict::Proved,
            Judgement::Refuted(refutation) => Verdict::Refuted(Box::new(refutation.counterexample)),
            Judgement::Undecided(reason) => Verdict::Undecided(reason),
            Judgement::Invalid(reason) => Verdict::Invalid(reason),
        }
    }
}

impl From<Refusal> for Judgement {
    fn from(refusal: Refusal) -> Judgement {
        Judgement::Invalid(refusal.message)
    }
}

/// A rule at one instance.
struct Case<'a> {
    prover: &'a Prover,
    registry: &'a Registry,
    rule: &'a Rule,
    instance: &'a Instance,
    sides: Sides,
}

impl Prover {
    /// Proves `rule`, whose ops and helpers are in `registry`.
    pub fn prove(&self, registry: &Registry, rule: &Rule) -> Judgement {
        match plumb_semantics::instances(registry, rule) {
            Ok(instances) => self.prove_instances(registry, rule, &instances),
            Err(refusal) => refusal.into(),
        }
    }

    /// Proves `rule` at `instances`, in parallel. The failure reported is the first in their order.
    pub fn prove_instances(
        &self,
        registry: &Registry,
        rule: &Rule,
        instances: &[Instance],
    ) -> Judgement {
        let case = |instance| {
            let sides = plumb_semantics::sides(registry, rule, instance)?;
            Ok(Case { prover: self, registry, rule, instance, sides })
        };
        let is_exact = rule.approximate.is_none();
        let reverses = AtomicBool::new(is_exact);
        let proofs = Mutex::new([Proof::default(); 2]);
        let check = |instance| -> Result<(), Judgement> {
            let mut case = case(instance)?;
            let forward = if is_exact { case.forward(Effort::Full)? } else { case.test()? };
            let mut reverse = Proof::default();
            if reverses.load(Ordering::Relaxed) {
                match case.reverse()? {
                    Some(proof) => reverse = proof,
                    None => reverses.store(false, Ordering::Relaxed),
                }
            }
            let mut proofs = proofs.lock().expect("no holder of this lock can panic");
            *proofs = [proofs[0].and(forward), proofs[1].and(reverse)];
            Ok(())
        };
        // Growing batches keep a wide instance from starting before a narrow one has had its say.
        let failure =
            instances.par_iter().by_exponential_blocks().find_map_first(|x| check(x).err());
        match failure {
            Some(Judgement::Undecided(reason)) if is_exact => {
                let search = |instance| case(instance).ok()?.forward(Effort::Search).err();
                let mut failures = instances.iter().filter_map(search);
                let refuted = failures.find(|failure| matches!(failure, Judgement::Refuted(_)));
                return refuted.unwrap_or(Judgement::Undecided(reason));
            }
            Some(failure) => return failure,
            None => {}
        }
        if let Some(failure) = vacuity(instances.iter().map(case)) {
            return failure;
        }
        let [forward, reverse] = proofs.into_inner().expect("no holder of this lock can panic");
        match (is_exact, reverses.into_inner()) {
            (false, _) => Judgement::Holds(Relation::Approximate, forward),
            (true, true) => Judgement::Holds(Relation::Equivalence, forward.and(reverse)),
            (true, false) => Judgement::Holds(Relation::Refinement, forward),
        }
    }
}

/// The failure of a rule that says nothing, because no instance matches a defined value.
fn vacuity<'a>(cases: impl Iterator<Item = Result<Case<'a>, Judgement>>) -> Option<Judgement> {
    let (mut matches, mut open) = (false, None);
    for case in cases {
        let mut case = match case {
            Ok(case) => case,
            Err(failure) => return Some(failure),
        };
        let matters = case.matters();
        match case.decide(matters, Effort::Full, "matters") {
            Answer::Possible(_) => return None,
            Answer::Undecided(reason) => open = open.or(Some(reason)),
            Answer::Impossible(_) if matches => {}
            Answer::Impossible(_) => {
                let premise = case.decide(case.sides.premise, Effort::Quick, "matches");
                matches = !matches!(premise, Answer::Impossible(_));
            }
        }
    }
    Some(match (open, matches) {
        (Some(reason), _) => {
            Judgement::Undecided(format!("cannot tell whether it can match: {reason}"))
        }
        (None, true) => Judgement::Invalid("its left side is always undefined or poison".into()),
        (None, false) => {
            Judgement::Invalid("it can never match: its guards contradict each other".into())
        }
    })
}

fn faults(violation: Violation) -> [(Difference, &'static str, Term); 3] {
    [
        (Difference::Ub, "ub", violation.ub),
        (Difference::Poison, "poison", violation.poison),
        (Difference::Value, "value", violation.value),
    ]
}

impl Case<'_> {
    fn decide(&self, goal: Term, effort: Effort, what: &str) -> Answer {
        let label = std::fmt::from_fn(|f| {
            let types: Vec<_> = self.instance.plan.vars.iter().map(ToString::to_string).collect();
            write!(f, "{} {} {what}", self.rule.name, types.join(" "))
        });
        self.prover.decide(&self.sides.terms, goal, effort, &label)
    }

    fn undecided(&self, reason: &Undecided) -> Judgement {
        Judgement::Undecided(format!("{reason}, where {}", explain::setting(self)))
    }

    /// That the rule matches, and its left side has a value. A rule that makes poison need only match.
    fn matters(&mut self) -> Term {
        let plan = &self.instance.plan;
        let is_poison = |operand: &Operand| {
            matches!(operand, Operand::Step(step, _) if matches!(plan.steps[*step].kind,
                StepKind::Op { op, .. } if matches!(self.registry.op(op).meaning, Meaning::Poison)))
        };
        let Sides { terms, premise, left, .. } = &mut self.sides;
        if plan.results.iter().any(is_poison) {
            return *premise;
        }
        let undefined = terms.or(left.ub, left.results[0].0.behaviour.poison);
        let defined = terms.not(undefined);
        terms.and(*premise, defined)
    }

    /// Proves what the ops' definitions claim of themselves.
    fn claims(&self, effort: Effort) -> Result<Proof, Judgement> {
        if self.sides.terms.as_bool(self.sides.witnessed) == Some(true) {
            return Ok(Proof::default());
        }
        let mut terms = self.sides.terms.clone();
        let broken = terms.not(self.sides.witnessed);
        match self.prover.decide(&terms, broken, effort, &format_args!("{} claims", self.rule.name))
        {
            Answer::Impossible(proof) => Ok(proof),
            Answer::Undecided(reason) => Err(self.undecided(&reason)),
            Answer::Possible(model) => Err(Judgement::Invalid(explain::false_claim(self, &model))),
        }
    }

    /// Proves that the right side refines the left. A counterexample outranks an open question.
    fn forward(&mut self, effort: Effort) -> Result<Proof, Judgement> {
        let mut result = Ok(Proof::default());
        for (difference, what, goal) in faults(self.sides.forward) {
            let effort = if result.is_ok() { effort } else { Effort::Search };
            match self.decide(goal, effort, what) {
                Answer::Impossible(part) => result = result.map(|proof| proof.and(part)),
                Answer::Undecided(reason) => result = result.and(Err(self.undecided(&reason))),
                Answer::Possible(model) => match self.judge(goal, model, difference) {
                    refuted @ Judgement::Refuted(_) => return Err(refuted),
                    licensed => result = result.and(Err(licensed)),
                },
            }
        }
        let licences = self.grants_no_more(effort)?;
        Ok(result?.and(licences).and(self.claims(effort)?))
    }

    /// Proves that the left side refines the right, if that is true and cheap.
    fn reverse(&mut self) -> Result<Option<Proof>, Judgement> {
        let Some(violation) = self.sides.reverse else { return Ok(None) };
        let mut proof = Proof::default();
        let withdrawn = self.sides.terms.and(self.sides.premise, self.sides.licences.withdrawn);
        for (_, what, goal) in
            [(Difference::Flags, "flags", withdrawn)].into_iter().chain(faults(violation))
        {
            match self.decide(goal, Effort::Quick, &format!("reverse {what}")) {
                Answer::Impossible(part) => proof = proof.and(part),
                // What the lock says must not depend on the clock.
                Answer::Undecided(Undecided::Timeout) => {
                    return Err(self.undecided(&Undecided::Timeout));
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(proof))
    }

    fn refute(&self, model: Model, difference: Difference, summary: Option<String>) -> Judgement {
        let counterexample = explain::counterexample(self, &model, difference, summary);
        let (instance, sides) = (self.instance.clone(), self.sides.clone());
        Judgement::Refuted(Box::new(Refutation { instance, sides, model, counterexample }))
    }
}
