//! Loads and proves cases as `plumb opt --rules` does, and gives an engine of what holds.

use super::tally::Tally;
use super::write::Case;
use plumb_dsl::Program;
use plumb_engine::{Engine, RuleSet};
use plumb_ir::{Claim, Rule, Span};
use plumb_semantics::Instance;
use plumb_verify::report::Verdict;
use plumb_verify::{Judgement, Prover};
use std::collections::BTreeMap;

pub struct Admitted {
    /// Each with only its proved rules.
    pub cases: Vec<Case>,
    pub program: Program,
    pub engine: Engine,
    /// By the rule's name.
    pub instances: BTreeMap<String, Vec<Instance>>,
}

/// Whether `rule` is the one that was written as `name`, or a row of it.
pub fn is_written_as(rule: &Rule, name: &str) -> bool {
    rule.name.split(['/', '[']).nth(1) == Some(name)
}

/// The cases share one file, since reading the built-in dialects costs more than a case does.
pub fn admit(prover: &Prover, mut cases: Vec<Case>, tally: &mut Tally) -> Admitted {
    let program = loop {
        let program = load(&cases);
        let errors = program.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        let faults: Vec<_> = errors.map(|error| (error.span, error.message.clone())).collect();
        if faults.is_empty() {
            break program;
        }
        let is_any_at_fault = reject(&mut cases, &program, &faults, tally);
        assert!(is_any_at_fault, "{}", program.render(&program.diagnostics, false));
    };
    reject(&mut cases, &program, &faults_of_ops(prover, &program), tally);

    let (mut claims, mut instances) = (BTreeMap::new(), BTreeMap::new());
    for case in &mut cases {
        case.rules.retain(|written| {
            let mut rows = program.rules().filter(|rule| is_written_as(rule, &written.name));
            let outcome = rows.try_for_each(|rule| {
                let (claim, found) = prove(prover, &program, rule)?;
                claims.insert(rule.name.clone(), claim);
                instances.insert(rule.name.clone(), found);
                Ok(())
            });
            let is_proved = outcome.is_ok();
            tally.verdicts.push((written.name.clone(), outcome.err().unwrap_or(Verdict::Proved)));
            is_proved
        });
    }

    let program = load(&cases);
    let claims = program.rules().map(|rule| Some(claims[&rule.name])).collect();
    let mut engine = Engine::default();
    let set = RuleSet { library: program.library.clone(), claims, native: None };
    engine.add(set).expect("nothing conflicts with the first rules");
    Admitted { cases, program, engine, instances }
}

fn load(cases: &[Case]) -> Program {
    plumb_dsl::load_text("generated.rules", &cases.iter().map(Case::text).collect::<String>())
}

/// The ops that are ill typed, or have an obligation that is not proved.
fn faults_of_ops(prover: &Prover, program: &Program) -> Vec<(Option<Span>, String)> {
    let unproved = program.obligations().into_iter().filter_map(|it| {
        let verdict = prover.prove_op(&program.registry, it.def, it.obligation).err()?;
        Some((Some(it.def.span), format!("`{}` is {}", it.name, verdict.word())))
    });
    let ill_typed = program.check_ops().into_iter().map(|fault| (fault.span, fault.message));
    ill_typed.chain(unproved).collect()
}

/// Removes each rule in whose text, or in whose ops, one of `faults` lies. Says whether there is one.
fn reject(
    cases: &mut [Case],
    program: &Program,
    faults: &[(Option<Span>, String)],
    tally: &mut Tally,
) -> bool {
    let (mut is_any_at_fault, mut end) = (false, 0);
    for case in cases {
        let mut at_fault = BTreeMap::new();
        for (rule, text) in case.pieces() {
            let range = end..end + text.len() as u32;
            end = range.end;
            let is_inside =
                |span: Span| !program.sources.file(span).is_embedded && range.contains(&span.start);
            if let Some((_, message)) = faults.iter().find(|(span, _)| span.is_some_and(is_inside))
            {
                let rule =
                    rule.unwrap_or_else(|| panic!("{message}, in what rules share:\n{text}"));
                at_fault.entry(rule.to_owned()).or_insert(message);
            }
        }
        for (rule, message) in at_fault {
            case.remove(&rule);
            tally.verdicts.push((rule, Verdict::Invalid(message.clone())));
            is_any_at_fault = true;
        }
    }
    is_any_at_fault
}

fn prove(
    prover: &Prover,
    program: &Program,
    rule: &Rule,
) -> Result<(Claim, Vec<Instance>), Verdict> {
    let instances = program.check_rule(rule).map_err(|fault| Verdict::Invalid(fault.message))?;
    match prover.prove_instances(&program.registry, rule, &instances) {
        Judgement::Holds(held) => Ok((held.claim, plumb_verify::spread_of(&instances))),
        Judgement::Refuted(it) => Err(Verdict::Refuted(it.counterexample.into())),
        Judgement::Undecided(reason) | Judgement::Interrupted(reason) => {
            Err(Verdict::Undecided(reason))
        }
        Judgement::Invalid(reason) => Err(Verdict::Invalid(reason)),
    }
}
