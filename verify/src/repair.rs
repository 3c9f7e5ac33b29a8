//! Searches for the weakest restriction that makes a refuted rule true.
//!
//! Sample inputs are sorted into those on which the rule is right and those on which it is wrong. The restriction
//! that rules out every wrong one and keeps the most right ones is written into the source, and that text goes
//! to the prover. A counterexample joins the samples, and the search goes round again.

mod clause;
mod conditions;
mod edits;
mod guards;
mod licences;
mod samples;

use crate::{Judgement, Prover};
use conditions::{Condition, Restriction};
use plumb_dsl::Program;
use plumb_ir::{Outcome, Rule, Span};
use samples::Samples;
use std::fmt::{self, Display};

/// The most restrictions that go to the prover.
const MAX_ROUNDS: usize = 12;

/// How many of those may narrow the types. A wide type can seem sound only because its wrong inputs are
/// rare, and then each round rules out one more width.
const MAX_NARROWINGS: usize = 4;

/// The most conditions in one restriction, beside a set of types.
const MAX_CONDITIONS: usize = 3;

/// The samples know every bit of every value, and real programs few.
const KNOWN_BITS_DISCOUNT: usize = 4;

/// The samples favour 0, 1 and the like, and an author who meant one of those would have written it.
const PINNED_DISCOUNT: usize = 32;

/// How a step that adds modes to the pattern begins.
const MATCH: &str = "match";

/// A change to a rule's text after which it is proved.
#[derive(Clone, Debug)]
pub struct Repair {
    /// What to do, and what it means, one line for each change.
    pub steps: Vec<String>,
    /// The text to insert at each of these empty spans.
    pub edits: Vec<(Span, String)>,
}

impl Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("help: the rule is proved once you")?;
        match &self.steps[..] {
            [step] => write!(f, " {step}"),
            steps => steps.iter().try_for_each(|step| write!(f, "\n  - {step}")),
        }
    }
}

impl Prover {
    /// A repair of the rule at `index` in `program`, if the search finds one.
    pub fn repair(&self, program: &Program, index: usize) -> Option<Repair> {
        let rule = program.rule(index);
        if rule.approximate.is_some()
            || rule.moves_lanes
            || !matches!(rule.outcome, Outcome::Rewrite(_))
        {
            return None;
        }
        let exact = self.exact_repair(program, rule);
        // A guard or a type that makes a regrouping exact leaves little of the rule.
        let matches_modes = |it: &Repair| it.steps.iter().all(|step| step.starts_with(MATCH));
        match exact {
            Some(exact) if matches_modes(&exact) => Some(exact),
            _ => self.licensing_repair(program, index).or(exact),
        }
    }

    fn exact_repair(&self, program: &Program, rule: &Rule) -> Option<Repair> {
        let conditions = Condition::all(program, rule)?;
        let mut samples = Samples::new(&program.registry, rule, &conditions)?;
        let mut tried = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let restriction = best(&samples, &conditions, rule, &tried)?;
            let repair = restriction.to_repair(program, rule, &conditions);
            let edited = repair.as_ref().map(|repair| program.with_edits(&repair.edits));
            let judgement = edited.as_ref().and_then(|edited| {
                let repaired = named(edited, &rule.name)?;
                let instances = edited.check_rule(repaired).ok()?;
                Some(self.prove_instances(&edited.registry, repaired, &instances))
            });
            match judgement {
                Some(Judgement::Holds(..)) => return repair,
                Some(Judgement::Refuted(refutation)) => samples.add_counterexample(&refutation),
                // Another try would most likely spend the whole budget again.
                Some(Judgement::Undecided(_) | Judgement::Interrupted(_)) => return None,
                Some(Judgement::Invalid(_)) | None => {}
            }
            tried.push(restriction);
        }
        None
    }
}

fn named<'a>(program: &'a Program, name: &str) -> Option<&'a Rule> {
    program.rules().find(|rule| rule.name == name)
}

/// The untried restriction that admits no wrong sample, and scores best on the right ones.
fn best(
    samples: &Samples<'_>,
    conditions: &[Condition],
    rule: &Rule,
    tried: &[Restriction],
) -> Option<Restriction> {
    let useful: Vec<_> = (0..conditions.len()).filter(|at| samples.is_useful(*at)).collect();
    let may_narrow = tried.iter().filter(|it| it.types.is_some()).count() < MAX_NARROWINGS;
    let vars =
        (0..rule.type_vars.len()).filter(|var| may_narrow && !rule.type_vars[*var].is_container);
    let mut level = vec![Vec::new()];
    let mut best: Option<(usize, Restriction)> = None;
    for _ in 0..=MAX_CONDITIONS {
        let mut next = Vec::new();
        for chosen in level {
            let reads_known_bits = chosen.iter().any(|at: &usize| conditions[*at].reads_known_bits);
            let rarity = if reads_known_bits { KNOWN_BITS_DISCOUNT } else { 1 };
            // Each further part must earn its place.
            let discount = |count: usize, parts: usize| (count << 16) / (8 + parts).pow(2) / rarity;
            let admitted = samples.admitted_by(&chosen);
            let bar = best.as_ref().map_or(0, |(score, _)| *score);
            if discount(samples.count_right(&admitted), chosen.len()) <= bar {
                continue;
            }
            let mut choices: Vec<_> = if samples.has_wrong(&admitted) {
                let last = chosen.last().copied();
                let later = useful.iter().filter(|at| Some(**at) > last);
                next.extend(later.map(|at| [&chosen[..], &[*at]].concat()));
                let narrowed = |var| {
                    let (types, count) = samples.sound_types(&admitted, var);
                    (discount(count, chosen.len() + 1), Some((var, types)))
                };
                vars.clone().map(narrowed).collect()
            } else {
                vec![(discount(samples.count_right(&admitted), chosen.len()), None)]
            };
            choices.retain(|(score, _)| *score > bar);
            let is_pinned = !choices.is_empty() && samples.pins_a_constant(&admitted);
            for (score, types) in choices {
                let score = if is_pinned { score / PINNED_DISCOUNT } else { score };
                let restriction = Restriction { conditions: chosen.clone(), types };
                let bar = best.as_ref().map_or(0, |(score, _)| *score);
                if score > bar && !tried.contains(&restriction) {
                    best = Some((score, restriction));
                }
            }
        }
        level = next;
    }
    best.map(|(_, restriction)| restriction)
}
