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
use crate::reals::Denial;
use crate::report::{Counterexample, Verdict};
use crate::solver::Reply;
use crate::widths::{SOME, Settled, Task, in_order};
use crate::{Effort, Limits, Method, Model, Proof, Prover, Undecided};
use case::Case;
use licences::Unlicensed;
use plumb_ir::{Claim, Reach, Registry, Relation, Rule};
use plumb_semantics::{
    Definitions, Instance, Instances, MAX_TYPE_CHOICES, Refusal, Sides, total_width,
};
use std::sync::{Mutex, MutexGuard};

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

impl From<Relation> for Verdict {
    fn from(relation: Relation) -> Verdict {
        match relation {
            Relation::Equivalence | Relation::Refinement => Verdict::Proved,
            Relation::Licensed => Verdict::Licensed,
            Relation::Approximate => Verdict::Tested,
        }
    }
}

impl From<Judgement> for Verdict {
    fn from(judgement: Judgement) -> Verdict {
        match judgement {
            Judgement::Holds(held) => held.claim.relation.into(),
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

    /// Whether the fast-math flags that `rule` matches license it.
    pub(crate) fn is_licensed(&self, registry: &Registry, rule: &Rule, all: &Instances) -> bool {
        Proving::new(self, registry, rule, false).licensed(all).is_ok()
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
        let mut proving = Proving::new(self, registry, rule, has_fallback);
        match proving.licensed(instances) {
            Ok((licensed, true)) => return Judgement::Holds(licensed),
            Ok((licensed, false)) => {
                // It may be exact as well, but that is worth no long search.
                proving.effort = Effort::Quick;
                return match proving.all(instances) {
                    Ok(exact) => Judgement::Holds(exact),
                    Err(Judgement::Refuted(_) | Judgement::Undecided(_)) => {
                        Judgement::Holds(licensed)
                    }
                    Err(failure) => failure,
                };
            }
            Err(Unlicensed::Denied(denial)) => proving.denial = denial,
            Err(Unlicensed::Fails(failure)) => return failure,
        }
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
    /// The most that goes into a question.
    effort: Effort,
    /// Why the rule's flags do not license it.
    denial: Denial,
    /// The proof so far that the left side refines the right too, until that fails.
    reverse: Mutex<Option<Proof>>,
}

impl<'p> Proving<'p> {
    fn new(prover: &'p Prover, registry: &'p Registry, rule: &'p Rule, has_fallback: bool) -> Self {
        let reverse = Mutex::new(rule.approximate.is_none().then(Proof::default));
        let (effort, denial) = (Effort::Full, Denial::Unflagged);
        Proving { prover, registry, rule, has_fallback, effort, denial, reverse }
    }

    fn case<'a>(&'a self, instance: &'a Instance) -> Result<Case<'a>, Judgement> {
        let case = Case::new(self.prover, self.registry, self.rule, instance)?;
        Ok(Case { denial: &self.denial, ..case })
    }

    fn all(self, instances: &Instances) -> Result<Held, Judgement> {
        let mut forward = in_order(&instances.list, |instance| self.instance(instance))
            .map_err(|failure| self.best_failure(failure, &instances.list))?;
        if let Some(refutation) = self.narrowest_refutation(&instances.beyond, None) {
            return Err(Judgement::Refuted(refutation));
        }
        self.check_vacuity(&instances.list)?;
        let mut reach = instances.reach;
        if reach == Reach::AllWidths && self.has_one_definition()? {
            reach = Reach::AllTypes;
            forward.methods.insert(Method::SameDefinition);
        }
        let (relation, proof) = match self.reverse_proof().take() {
            _ if self.rule.approximate.is_some() => (Relation::Approximate, forward),
            Some(reverse) => (Relation::Equivalence, forward.and(reverse)),
            None => (Relation::Refinement, forward),
        };
        Ok(Held { claim: Claim { relation, reach }, proof, obstacle: instances.obstacle.clone() })
    }

    fn instance(&self, instance: &Instance) -> Result<Proof, Judgement> {
        let widths = &instance.answers.widths;
        // An op's meaning may need real widths, and so does testing an approximation.
        let may_stay_open = widths.is_open() && self.rule.approximate.is_none();
        let mut case = may_stay_open.then(|| self.case(instance).ok()).flatten();
        let open = case.as_mut().map(|case| (case.questions(), &mut case.sides.terms));
        let task = Task {
            widths,
            open: open.map(|(questions, terms)| (terms, questions)),
            limit: if self.has_fallback { SOME } else { MAX_TYPE_CHOICES },
            label: &format!("{} any-width", self.rule.name),
        };
        let (proof, is_at_once) = self
            .prover
            .prove_at_each(task, |member, settled| self.member(instance, member, settled))?;
        if let Some(case) = case.as_mut().filter(|_| is_at_once) {
            self.reverse(case)?;
        }
        Ok(proof)
    }

    /// Proves what is not `settled` of one choice of an instance's widths.
    fn member(
        &self,
        instance: &Instance,
        widths: &[u32],
        settled: &Settled,
    ) -> Result<Proof, Judgement> {
        let instance = instance.at_widths(widths);
        let mut case = Case { settled: settled.clone(), ..self.case(&instance)? };
        let mut vars = self.rule.type_vars.iter().zip(&instance.plan.vars);
        let effort = if vars.all(|(var, it)| var.default.contains(*it)) {
            self.effort
        } else {
            Effort::Quick
        };
        let proof =
            if self.rule.approximate.is_some() { case.test()? } else { case.forward(effort)? };
        self.reverse(&mut case)?;
        Ok(proof)
    }

    fn reverse_proof(&self) -> MutexGuard<'_, Option<Proof>> {
        self.reverse.lock().expect("no holder of this lock can panic")
    }

    fn reverse(&self, case: &mut Case<'_>) -> Result<(), Judgement> {
        if self.reverse_proof().is_some() {
            let (part, mut whole) = (case.reverse()?, self.reverse_proof());
            *whole = whole.take().zip(part).map(|(whole, part)| whole.and(part));
        }
        Ok(())
    }

    /// A counterexample outranks an open question, and a narrow one a wide one.
    fn best_failure(&self, failure: Judgement, instances: &[Instance]) -> Judgement {
        let found = match &failure {
            _ if self.effort != Effort::Full => None,
            Judgement::Invalid(_) => None,
            Judgement::Refuted(known) => self.narrowest_refutation(instances, Some(known.clone())),
            _ => self.narrowest_refutation(instances, None),
        };
        found.map_or(failure, Judgement::Refuted)
    }

    /// Searches `instances` for a counterexample, or for one that is narrower than `best`.
    fn narrowest_refutation(
        &self,
        instances: &[Instance],
        mut best: Option<Box<Refutation>>,
    ) -> Option<Box<Refutation>> {
        let width = |found: &Option<Box<Refutation>>| {
            found.as_ref().map_or(u32::MAX, |it| total_width(&it.instance.plan.vars, &[]))
        };
        let refutation = |result| match result {
            Err(Judgement::Refuted(refutation)) => Some(refutation),
            _ => None,
        };
        for instance in instances.iter().filter(|_| self.rule.approximate.is_none()) {
            let widths = &instance.answers.widths;
            if total_width(&instance.plan.vars, &widths.narrowest()) >= width(&best) {
                break;
            }
            let found = match best.is_some() && widths.is_open() {
                true => refutation(self.instance(instance)),
                false => widths.members().take(SOME).find_map(|member| {
                    refutation(
                        self.case(&instance.at_widths(&member)).ok()?.forward(Effort::Search),
                    )
                }),
            };
            if width(&found) < width(&best) {
                best = found;
            }
        }
        best
    }

    /// Whether Z3 finds the sides the same whatever the types and the primitives are.
    fn has_one_definition(&self) -> Result<bool, Judgement> {
        let Some(definitions) = Definitions::of(self.registry, self.rule) else { return Ok(false) };
        let label = format!("{} definitions", self.rule.name);
        let attempt = self.prover.attempt(Effort::Quick, &label);
        Ok(matches!(attempt.solve(&Script::definitions(&definitions), 1)?, Reply::Unsat))
    }
}
