//! The questions that a rule raises at one instance.

use super::{Judgement, Refutation, explain};
use crate::reals::Denial;
use crate::report::Difference;
use crate::widths::{Question, Settled};
use crate::{Answer, Effort, Model, Proof, Prover, Undecided};
use plumb_ir::{Meaning, Registry, Rule, Term};
use plumb_semantics::{Instance, LICENCES, Lemma, Operand, Refusal, Sides, StepKind, Violation};

pub(super) struct Case<'a> {
    pub prover: &'a Prover,
    pub registry: &'a Registry,
    pub rule: &'a Rule,
    pub instance: &'a Instance,
    pub sides: Sides,
    /// The questions that Z3 has answered for a set of widths that has this instance's.
    pub settled: Settled,
    /// Why the rule's flags do not license it.
    pub denial: &'a Denial,
}

pub(super) fn faults(violation: Violation) -> [(Difference, &'static str, Term); 3] {
    [
        (Difference::Ub, "ub", violation.ub),
        (Difference::Poison, "poison", violation.poison),
        (Difference::Value, "value", violation.value),
    ]
}

impl<'a> Case<'a> {
    pub fn new(
        prover: &'a Prover,
        registry: &'a Registry,
        rule: &'a Rule,
        instance: &'a Instance,
    ) -> Result<Self, Refusal> {
        let sides = plumb_semantics::sides(registry, rule, instance)?;
        let (settled, denial) = (Settled::new(), &Denial::Unflagged);
        Ok(Case { prover, registry, rule, instance, sides, settled, denial })
    }

    /// If any width is open, a solution has no values.
    pub fn decide(&self, goal: Term, effort: Effort, what: &str) -> Answer {
        let (terms, widths) = (&self.sides.terms, &self.instance.answers.widths);
        let label = std::fmt::from_fn(|f| {
            let types: Vec<_> = self.instance.plan.vars.iter().map(ToString::to_string).collect();
            let types = if widths.is_open() { "any-width".into() } else { types.join(" ") };
            write!(f, "{} {types} {what}", self.rule.name)
        });
        if self.settled.contains(what) {
            Answer::Impossible(Proof::default())
        } else if widths.is_open() {
            self.prover
                .decide_at_any((terms, goal), widths, effort, &label)
                .map(|_| Model(Vec::new()))
        } else {
            self.prover.decide(terms, goal, effort, &label)
        }
    }

    pub fn undecided(&self, reason: &Undecided) -> Judgement {
        Judgement::open(
            reason,
            match self.instance.answers.widths.is_open() {
                true => reason.to_string(),
                false => format!("{reason}, where {}", explain::setting(self)),
            },
        )
    }

    /// Every goal that must be impossible for the rule to hold, by name. The later ones take the lemmas as true.
    pub fn questions(&mut self) -> Vec<Question> {
        let Sides { terms, premise, forward, licences, witnessed, lemmas, hint, .. } =
            &mut self.sides;
        let mut questions =
            Vec::from(faults(*forward).map(|(_, what, goal)| (what, terms.and(goal, *hint))));
        questions.extend(
            LICENCES.into_iter().zip(licences.added.map(|added| terms.and(*premise, added))),
        );
        questions.push((CLAIMS, terms.not(*witnessed)));
        let lemmas = lemmas.iter().enumerate().map(|(at, lemma)| (lemma_question(at), lemma.goal));
        lemmas.chain(questions.into_iter().map(|(what, goal)| (what.into(), goal))).collect()
    }

    /// Proves that the right side refines the left.
    pub fn forward(&mut self, effort: Effort) -> Result<Proof, Judgement> {
        let questions = self.questions();
        self.answer(&questions, effort)
    }

    /// Proves each of `questions` impossible. A counterexample outranks an open question.
    pub fn answer(&mut self, questions: &[Question], effort: Effort) -> Result<Proof, Judgement> {
        let mut result = Ok(Proof::default());
        for (what, goal) in questions.iter().map(|(what, goal)| (what.as_str(), *goal)) {
            let effort = if result.is_ok() { effort } else { Effort::Search };
            match self.decide(goal, effort, what) {
                Answer::Impossible(part) => result = result.map(|proof| proof.and(part)),
                Answer::Undecided(reason) => {
                    result = result.and(Err(self.unanswered(what, &reason)))
                }
                Answer::Possible(model) => match self.failure(what, goal, model) {
                    open @ Judgement::Undecided(_) => result = result.and(Err(open)),
                    failure => return Err(failure),
                },
            }
        }
        result
    }

    /// The lemma that the question `what` is about.
    fn lemma(&self, what: &str) -> Option<&Lemma> {
        self.sides
            .lemmas
            .iter()
            .enumerate()
            .find(|(at, _)| lemma_question(*at) == what)
            .map(|it| it.1)
    }

    fn unanswered(&self, what: &str, reason: &Undecided) -> Judgement {
        let Some(Lemma { name, .. }) = self.lemma(what) else { return self.undecided(reason) };
        let setting = explain::setting(self);
        Judgement::open(
            reason,
            format!("the lemma `{name}` is not proved: {reason}, where {setting}"),
        )
    }

    /// What it shows that `model` solves the question `what`.
    fn failure(&mut self, what: &str, goal: Term, model: Model) -> Judgement {
        if let Some(lemma) = self.lemma(what) {
            return Judgement::Invalid(explain::false_lemma(self, lemma, &model));
        }
        match faults(self.sides.forward).into_iter().find(|fault| fault.1 == what) {
            Some((difference, ..)) => self.judge(goal, model, difference),
            None if what == CLAIMS => Judgement::Invalid(explain::false_claim(self, &model)),
            None if what == CONTAINER => {
                let summary = "the container holds no value of the narrow type: round it to one";
                self.refute(model, Difference::Poison, Some(summary.into()))
            }
            None => {
                let summary = format!(
                    "the flags differ: the right side grants `{what}`, which the left side withholds"
                );
                self.refute(model, Difference::Flags, Some(summary))
            }
        }
    }

    /// Proves that the left side refines the right, if that is true and cheap. The lemmas must have been proved.
    pub fn reverse(&mut self) -> Result<Option<Proof>, Judgement> {
        let Some(violation) = self.sides.reverse else { return Ok(None) };
        let withdrawn = self.sides.terms.and(self.sides.premise, self.sides.licences.withdrawn);
        let goals = [(Difference::Flags, "flags", withdrawn)].into_iter().chain(faults(violation));
        let mut proof = Proof::default();
        for (_, what, goal) in goals {
            let goal = self.sides.terms.and(goal, self.sides.hint);
            match self.decide(goal, Effort::Quick, &format!("reverse {what}")) {
                Answer::Impossible(part) => proof = proof.and(part),
                Answer::Undecided(reason) if reason.is_interruption() => {
                    return Err(self.undecided(&reason));
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(proof))
    }

    /// That the rule matches, and its left side has a value. A rule that makes poison need only match.
    pub fn matters(&mut self) -> Term {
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
        terms.and_not(*premise, undefined)
    }

    pub fn refute(
        &self,
        model: Model,
        difference: Difference,
        summary: Option<String>,
    ) -> Judgement {
        let counterexample = explain::counterexample(self, &model, difference, summary);
        let (instance, sides) = (self.instance.clone(), self.sides.clone());
        Judgement::Refuted(Box::new(Refutation { instance, sides, model, counterexample }))
    }
}

/// The question whether the lemma at this place in [`Sides::lemmas`] is false.
fn lemma_question(at: usize) -> String {
    format!("lemma {}", at + 1)
}

/// The question whether what the ops' definitions claim of themselves is false.
const CLAIMS: &str = "claims";

/// The question whether an approximation leaves a container with no value of the narrow type.
pub(super) const CONTAINER: &str = "container";
