//! The cases of each rule, with their outputs.

use crate::draw::plain_word;
use crate::run::{PROBE_OP, Runner};
use crate::setup::Setups;
use crate::sites::{Site, sites};
use crate::sketch::{Flaw, Sketch, ops_of};
use crate::subject::{Shared, Subject};
use crate::values::{Depth, Search};
use crate::write::{Written, write};
use crate::{Case, Suite, Tested, flaws, moves};
use fastrand::Rng;
use itertools::Itertools;
use plumb_codegen::Compiled;
use plumb_engine::RuleSet;
use plumb_generator::{Instruction, Node};
use plumb_ir::{Meaning, OpDef, OpKey, PassDef, PatternKind, Reach, Registry, Rule, Scalar, Type};
use rayon::prelude::*;

/// How many shapes and positions are tried for a move of constants, and how many of those are kept.
const MOVE_DRAWS: usize = 200;
const MOVE_CASES: usize = 10;

/// A suite for each rule and transfer function of `set` that has a proof, and for each fold that its passes make.
/// `is_wanted` is given the name of each.
pub fn suites(
    set: &RuleSet,
    is_wanted: impl Fn(&str) -> bool + Sync,
) -> Result<Vec<Suite>, String> {
    let (library, runner) = (&*set.library, Runner::new(set, true)?);
    let registry = Registry::of(set.library.clone());
    let shared = Shared::new(&registry, library).map_err(|missing| missing.to_string())?;

    let mut wanted = Vec::new();
    for pass in &library.passes {
        wanted.extend(pass.rules.iter().map(|index| (Tested::Rule(*index), pass)));
    }
    wanted.extend(
        library.transfers.iter().map(|index| (Tested::Transfer(*index), runner.probe_pass())),
    );
    for def in &shared.ops {
        wanted.extend(
            library
                .passes
                .iter()
                .find(|it| it.folds(&def.name))
                .map(|it| (Tested::Fold(def.key()), it)),
        );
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
        is_wanted(&rule.name).then_some(())?;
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
        Some(Ok(suite(&Subject::new(&shared, tested, (rule, reach), setups, compiled), &runner)))
    };
    plumb_verify::in_pool(None, || wanted.par_iter().with_max_len(1).filter_map(suite).collect())
}

/// The pattern of an op on constants. A move has no plan, but it has that.
fn fold_rule(def: &OpDef) -> Option<Rule> {
    let Meaning::Move(_) = def.meaning else { return plumb_semantics::fold_rule(def) };
    let lanewise = OpDef { meaning: Meaning::Lanewise(Box::default()), ..def.clone() };
    Some(Rule { moves_lanes: true, ..plumb_semantics::fold_rule(&lanewise)? })
}

/// Every sketch that is worth a case, with its purpose.
fn sketches(subject: &Subject<'_>) -> Vec<(Sketch, String)> {
    let mut search = Search { subject, rng: Rng::with_seed(OpKey::of(&subject.rule.name).0) };
    let (mut found, mut has_bad_lane, mut has_index) = (Vec::new(), false, false);
    for (at, Site { witness, reading, depth, purpose }) in
        sites(subject, &mut search).into_iter().enumerate()
    {
        let Some(reading) = reading else {
            found.push((witness, purpose));
            continue;
        };
        let [varied, bad_lane] = search.by_lane(&reading, &witness);
        found.push((varied.unwrap_or_else(|| witness.clone()), purpose.clone()));
        if let Some(bad_lane) = bad_lane.filter(|_| !has_bad_lane) {
            found.push((bad_lane, "a last lane that fails the guard".into()));
            has_bad_lane = true;
        }
        if at == 0 {
            found.extend(flaws::variations(subject, &witness));
            if subject.rule.moves_lanes {
                found.extend(
                    moves::at_limits(subject, &witness)
                        .into_iter()
                        .map(|(it, why)| (it, why.into())),
                );
            }
        }
        if !has_index && subject.readings(&witness).is_some_and(|it| it.narrow.is_some()) {
            found.extend(flaws::high_index_bits(subject, &witness));
            has_index = true;
        }
        let range = (depth == Depth::All
            && at == 0
            && reading.plan.terms.as_bool(reading.plan.range).is_none())
        .then(|| reading.clone().with_range());
        if depth > Depth::Witness {
            found.extend(
                search
                    .telling(reading, &witness, depth)
                    .into_iter()
                    .map(|it| (it, "other values".into())),
            );
        }
        if let Some(range) = range
            && let Some(inside) = search.witness(&range, &as_constants(subject, &range, &witness))
        {
            let near = search.telling(range, &inside, Depth::Values);
            found.extend(
                [inside]
                    .into_iter()
                    .chain(near)
                    .map(|it| (it, "constants near the tested range".into())),
            );
        }
    }
    if subject.rule.moves_lanes {
        found.extend(other_moves(subject, found.first().map(|it| it.0.clone()), &mut search.rng));
    }
    found
}

/// `sketch` with a constant for each value that `reading` reads.
fn as_constants(
    subject: &Subject<'_>,
    reading: &crate::reading::Reading,
    sketch: &Sketch,
) -> Sketch {
    let mut changed = sketch.clone();
    for (var, source) in reading.read_sources() {
        if let crate::reading::Source::Input(plumb_semantics::Input::Bits(node)) = source
            && !matches!(subject.rule.pattern[node].kind, PatternKind::Constant(_))
        {
            reading.assign(subject, &mut changed, var, 0u8.into());
        }
    }
    changed
}

/// Moves in random shapes: some for each way in which they fare, since a plan's terms do not tell of those.
fn other_moves(
    subject: &Subject<'_>,
    home: Option<Sketch>,
    rng: &mut Rng,
) -> Vec<(Sketch, String)> {
    let (registry, rule) = (subject.registry, subject.rule);
    let of_any = || {
        let elem = |node: &plumb_ir::PatternNode| {
            Type::scalar(node.elem.resolve(&vec![Scalar::int(32); rule.type_vars.len()]))
        };
        Sketch::new(registry, rule, Default::default(), rule.pattern.iter().map(elem))
    };
    let (home, mut found) = (home.unwrap_or_else(of_any), Vec::<(_, _)>::new());
    for _ in 0..MOVE_DRAWS {
        let mut drawn = moves::draw(subject, &home, rng);
        for (slot, node) in drawn.slots.iter_mut().zip(&rule.pattern) {
            if matches!(node.kind, PatternKind::Constant(None)) {
                let lanes = slot.ty.shape().lanes().filter(|_| rng.u8(..4) > 0).unwrap_or(1);
                slot.lanes = (0..lanes).map(|_| plain_word(slot.ty.elem(), rng)).collect();
            }
        }
        if write(subject, &drawn).is_some() {
            let readings = subject.readings(&drawn);
            let passes = readings.map(|it| it.main.passes(&it.main.rows(subject, &drawn)));
            let fate = (passes, subject.must_fire(&drawn));
            let room = if subject.is_fold() { MOVE_CASES } else { MOVE_CASES / 3 };
            if found.iter().filter(|it| it.1 == fate).count() < room {
                found.push((drawn, fate));
            }
        }
    }
    let misses = found
        .first()
        .filter(|_| subject.compiled.clauses.is_empty())
        .map(|it| flaws::variations(subject, &it.0));
    found
        .into_iter()
        .map(|(it, _)| (it, "other shapes".into()))
        .chain(misses.into_iter().flatten())
        .collect()
}

/// Whether the rule could match somewhere else in a function than as the sketch has it.
fn may_match_otherwise(subject: &Subject<'_>, sketch: &Sketch, written: &Written) -> bool {
    let roots = written.program.instructions().filter(|it| it.op == subject.rule.root().op).count();
    let is_root_gone = sketch.flaw == Some((0, Flaw::OtherOp));
    roots > usize::from(!is_root_gone)
        || ops_of(subject.registry, subject.rule).any(|(_, op, def)| op.commutes || def.is_chain())
}

/// Makes a function return what is known of its first result.
fn probe(registry: &Registry, written: &mut Written) -> Option<()> {
    let (def, value) = (registry.find_op(PROBE_OP)?, written.returned[0]);
    let ty = written.program.type_of(registry, value);
    let op = Instruction::new(def, 0, vec![ty; 1 + def.results.len()], vec![value]);
    (op.is_valid(registry)
        && ty.shape().has_constants()
        && ty.elem().bits(64) <= plumb_ir::WORD_BITS)
        .then_some(())?;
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
    let (mut cases, mut disagreements) = (Vec::new(), Vec::new());
    for (((case, sketch, is_ambiguous), output), otherwise) in
        drafts.into_iter().zip(outputs).zip(otherwise)
    {
        // An op's syntax may have no way to write what its verifier takes.
        let fires = output != otherwise;
        let Ok(output) = output else { continue };
        match subject.must_fire(&sketch) {
            _ if subject.is_beyond_fold(&sketch) => {
                cases.push(case);
                continue;
            }
            Some(false) if fires && is_ambiguous => continue,
            Some(must_fire) if must_fire != fires => disagreements.push(cases.len()),
            _ => {}
        }
        cases.push(Case { output, fires, ..case });
    }
    let Rule { name, span, .. } = subject.rule;
    Suite { tested, name: name.clone(), pass: pass.clone(), span: *span, cases, disagreements }
}
