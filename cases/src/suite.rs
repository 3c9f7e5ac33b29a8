//! The cases of each rule, with their outputs.

use crate::conditions::Situation;
use crate::run::{PROBE_OP, Runner};
use crate::setup::Setups;
use crate::sketch::{Flaw, Sketch, ops_of};
use crate::sketches::sketches;
use crate::subject::{Shared, Subject};
use crate::write::{Written, has_lanes_to_read, write};
use crate::{Case, Suite, Tested};
use itertools::Itertools;
use plumb_codegen::{Clause, Compiled};
use plumb_engine::RuleSet;
use plumb_generator::{Instruction, Node};
use plumb_ir::{Meaning, OpDef, PassDef, PatternKind, Reach, Registry, Rule};
use rayon::prelude::*;

/// A suite for each rule and transfer function of `set` that has a proof, and for each fold that its passes make.
/// `is_wanted` is given the name of each.
pub fn suites(
    set: &RuleSet,
    is_wanted: impl Fn(&str) -> bool + Sync,
) -> Result<Vec<Suite>, String> {
    suites_where(set, &Runner::new(set, true)?, |_, name| is_wanted(name))
}

/// The same, where `runner` interprets `set`.
pub(crate) fn suites_where(
    set: &RuleSet,
    runner: &Runner,
    is_wanted: impl Fn(Tested, &str) -> bool + Sync,
) -> Result<Vec<Suite>, String> {
    let library = &*set.library;
    let registry = Registry::of(set.library.clone());
    let shared = Shared::new(&registry, library).map_err(|missing| missing.to_string())?;

    let mut wanted = Vec::new();
    for pass in &library.passes {
        wanted.extend(pass.rules.iter().map(|index| (Tested::Rule(*index), pass)));
    }
    wanted.extend(
        library.transfers.iter().map(|index| (Tested::Transfer(*index), runner.probe_pass())),
    );
    // The C++ folds less of an op whose clauses it cannot test.
    for def in shared.ops.iter().filter(|def| plumb_export::tests_every_clause(&registry, def)) {
        // Each pass has a copy of the fold's code.
        let folding = library.passes.iter().filter(|it| it.folds(&def.name));
        wanted.extend(folding.map(|it| (Tested::Fold(def.key()), it)));
    }
    let suite = |&(tested, pass): &(Tested, &PassDef)| {
        let folded;
        let (rule, reach) = match tested {
            Tested::Rule(index) | Tested::Transfer(index) => {
                (&*library.rules[index].def, set.claims[index]?.reach)
            }
            Tested::Fold(op) => {
                folded = fold_rule(registry.op(op))?;
                (&folded, Reach::AllWidths)
            }
        };
        is_wanted(tested, &rule.name).then_some(())?;
        let compiled = match tested {
            Tested::Fold(op) if matches!(registry.op(op).meaning, Meaning::Move(_)) => {
                Compiled::default()
            }
            Tested::Fold(op) => plumb_codegen::fold(&registry, registry.op(op))?.1,
            _ => match plumb_codegen::compile(&registry, rule, reach) {
                Ok(compiled) => compiled,
                Err(reason) => {
                    return Some(Err(format!("`{}` cannot be compiled: {reason}", rule.name)));
                }
            },
        };
        let setups = Setups { registry: runner.registry(), pass };
        Some(Ok(suite(&Subject::new(&shared, tested, (rule, reach), setups, compiled), runner)))
    };
    plumb_verify::in_pool(None, || wanted.par_iter().with_max_len(1).filter_map(suite).collect())
}

/// The pattern of an op on constants. A move has no plan, but it has that.
fn fold_rule(def: &OpDef) -> Option<Rule> {
    let Meaning::Move(_) = def.meaning else { return plumb_semantics::fold_rule(def) };
    let lanewise = OpDef { meaning: Meaning::Lanewise(Box::default()), ..def.clone() };
    Some(Rule { moves_lanes: true, ..plumb_semantics::fold_rule(&lanewise)? })
}

/// Whether the rule could match somewhere else in a function than as the sketch has it.
fn may_match_otherwise(subject: &Subject<'_>, sketch: &Sketch, written: &Written) -> bool {
    let roots = written.program.instructions().filter(|it| it.op == subject.rule.root().op).count();
    let is_root_gone = sketch.flaw == Some((0, Flaw::OtherOp));
    roots > usize::from(!is_root_gone)
        || ops_of(subject.registry, subject.rule).any(|(_, op, def)| op.commutes || def.is_chain())
}

/// Whether it is a fold at types that its compiled code does not cover, although the engine's own folder may.
fn is_missed_fold(subject: &Subject<'_>, sketch: &Sketch) -> bool {
    let Compiled { common, clauses, .. } = &subject.compiled;
    let is_covered = |situation: Situation<'_>| {
        let meets =
            |clause: &Clause| common.iter().chain(&clause.conditions).all(|it| situation.meets(it));
        clauses.iter().any(meets)
    };
    matches!(subject.tested, Tested::Fold(_))
        && sketch.flaw.is_none()
        && !Situation::of(subject, sketch).is_some_and(is_covered)
}

/// The commutative ops of the pattern of which two operands are results of one kind of op.
fn ops_with_twin_operands<'a>(subject: &Subject<'a>) -> Vec<&'a OpDef> {
    let rule = subject.rule;
    let op_at = |node: usize| {
        if let PatternKind::Op(op) = &rule.pattern[node].kind { Some(op.op) } else { None }
    };
    let has_twins = |node| !rule.operands_of(node).into_iter().filter_map(op_at).all_unique();
    let ops = ops_of(subject.registry, rule).filter(|it| it.2.commutative && has_twins(it.0));
    ops.map(|(.., def)| def).collect()
}

/// Makes a function return what is known of its first result.
fn probe(registry: &Registry, written: &mut Written) -> Option<()> {
    let (def, value) = (registry.find_op(PROBE_OP)?, written.returned[0]);
    let ty = written.program.type_of(registry, value);
    let op = Instruction::new(def, 0, vec![ty; 1 + def.results.len()], vec![value]);
    (op.is_valid(registry) && has_lanes_to_read(ty)).then_some(())?;
    let (at, _) = written.program.push(Node::Op(op));
    written.returned.splice(..1, (0..def.results.len()).map(|result| (at, result)));
    Some(())
}

fn suite(subject: &Subject<'_>, runner: &Runner) -> Suite {
    let (tested, pass) = (subject.tested, &subject.setups.pass.name);
    let registry = subject.setups.registry;
    let drafts = sketches(subject).into_iter().filter_map(|(sketch, purpose)| {
        let mut written = write(subject, &sketch)?;
        let is_ambiguous = may_match_otherwise(subject, &sketch, &written);
        if let Tested::Transfer(_) = tested {
            probe(registry, &mut written)?;
        }
        let input = written.program.text(registry, "f", &written.returned);
        let case =
            Case { purpose, setup: (*sketch.setup).clone(), input, output: None, fires: false };
        Some((case, sketch, is_ambiguous))
    });
    let drafts =
        Vec::from_iter(drafts.unique_by(|(case, ..)| (case.setup.clone(), case.input.clone())));
    let inputs = Vec::from_iter(drafts.iter().map(|(case, ..)| (&case.setup, &case.input[..])));
    let outputs = runner.run((tested, pass), None, &inputs);
    let otherwise = match tested {
        Tested::Transfer(index) => runner.run((tested, pass), Some(index), &inputs),
        _ => vec![Ok(None); inputs.len()],
    };
    // Where both orders of a pattern match, either result is right, and the back ends need not take the same.
    // The engine takes the first order, so it shows which have two results. Of a chain it may take any.
    let results = Vec::from_iter(drafts.iter().map(|(_, sketch, _)| sketch).zip(&outputs));
    let differs = |((one, output), (other, others)): (&(&Sketch, _), &(&Sketch, _))| {
        one.swaps != 0 && **other == Sketch { swaps: 0, ..(*one).clone() } && output != others
    };
    let twins = ops_with_twin_operands(subject);
    let has_two_results = twins.iter().any(|def| def.is_chain())
        || !twins.is_empty() && results.iter().cartesian_product(&results).any(differs);
    let (mut cases, mut disagreements) = (Vec::new(), Vec::new());
    for (((case, sketch, is_ambiguous), output), otherwise) in
        drafts.into_iter().zip(outputs).zip(otherwise)
    {
        let fires = output != otherwise;
        // An op's syntax may have no way to write what its verifier takes.
        let Ok(output) = output else { continue };
        match subject.must_fire(&sketch) {
            _ if subject.is_beyond_fold(&sketch) => {
                cases.push(case);
                continue;
            }
            _ if fires && sketch.swaps != 0 && has_two_results => continue,
            None if fires && subject.is_folded_by_poison(&sketch) => continue,
            Some(false) if fires && (is_ambiguous || is_missed_fold(subject, &sketch)) => continue,
            Some(must_fire) if must_fire != fires => disagreements.push(cases.len()),
            _ => {}
        }
        cases.push(Case { output, fires, ..case });
    }
    let Rule { name, span, .. } = subject.rule;
    Suite { tested, name: name.clone(), pass: pass.clone(), span: *span, cases, disagreements }
}
