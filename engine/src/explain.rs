//! Says what made each new op, and why no rule rewrote the others.

use crate::engine::Engine;
use crate::graph::Provenance;
use crate::greedy::Greedy;
use crate::guards::Declined;
use crate::legality::types_note;
use crate::load::{Held, Loaded, NAME_IS_FIXED};
use crate::matches::{Matches, RuleId};
use crate::report::Message;
use egg::Id;
use plumb_ir::Op;

/// A line for each rule of the pass that has this e-node's op at its root.
/// With `briefly`, those whose patterns do not match are left out, if any does.
pub(crate) fn why_not(driver: &mut Greedy<'_>, id: Id, briefly: bool) -> Vec<String> {
    let (engine, head) = (driver.builder.run.engine, *driver.builder.graph.head(id));
    let mut found = Matches::default();
    driver.builder.find_rules(id, &mut found);
    let mut reasons = Vec::new();
    for &(set, position) in &driver.builder.run.pass.parts {
        let library = &engine.sets[set].library;
        for &index in library.passes[position]
            .rules
            .iter()
            .filter(|index| library.rules[**index].key == head.op)
        {
            let rule = RuleId { set: set as u32, index: index as u32 };
            let reason = match found
                .list
                .iter()
                .find(|found| found.rule == rule)
                .map(|found| driver.contexts.current().guards.objection(&mut driver.builder, found))
            {
                None if briefly && !found.list.is_empty() => continue,
                None => "the operands or modes do not match its pattern".to_owned(),
                Some(Some(Declined::Instance(reason))) => reason.to_string(),
                Some(Some(Declined::Approximate)) => {
                    "it is approximate, so it needs `afn` or --allow-approximate".to_owned()
                }
                Some(Some(Declined::OutOfRange)) => {
                    "it is approximate, and a constant is outside the range that it was tested on"
                        .to_owned()
                }
                Some(Some(Declined::Guard)) => {
                    "its guard or a literal does not hold of these operands".to_owned()
                }
                Some(_) if engine.rule(rule).optional => {
                    "it is optional, and its result is no cheaper".to_owned()
                }
                Some(_) => "its result could not be built, or a limit was reached".to_owned(),
            };
            reasons.push(format!("`{}` does not apply: {reason}", engine.rule(rule).name));
        }
    }
    if reasons.is_empty() {
        reasons
            .push(format!("the pass '{}' has no rule for this op", driver.builder.run.pass.name()));
    }
    reasons
}

pub(crate) fn explain(driver: &mut Greedy<'_>, ops: &[Op], loaded: &Loaded, is_emitted: &[bool]) {
    let mut ids = (0..is_emitted.len()).filter(|id| is_emitted[*id]).map(Id::from).peekable();
    for (position, op) in (0..).zip(ops) {
        let Op::Known(op) = op else { continue };
        let (mut notes, mut stays) = (Vec::new(), None);
        while let Some(id) = ids.next_if(|id| driver.builder.graph.notes(*id).position == position)
        {
            match (driver.builder.graph.head(id).def, driver.builder.graph.notes(id).provenance) {
                (None, _) => {}
                (Some(_), Provenance::Input) => stays = Some(id),
                (Some(def), provenance) => notes.push(format!(
                    "'{}' is made by {}",
                    def.name,
                    describe(driver.builder.run.engine, provenance)
                )),
            }
        }
        notes.dedup();
        let name = &driver.builder.run.engine.registry().op(op.op).name;
        let fired = &driver.firings[..driver.firings.partition_point(|(at, _)| *at <= position)];
        let fired = fired.iter().rev().take_while(|(at, _)| *at == position);
        let mut fired: Vec<_> =
            fired.map(|(_, provenance)| describe(driver.builder.run.engine, *provenance)).collect();
        fired.dedup();
        let why_held = match loaded.held(position) {
            Some(Held::AsWritten(reason)) => Some(&reason[..]),
            Some(Held::CopyOf(_)) if fired.is_empty() => Some(NAME_IS_FIXED),
            _ => None,
        };
        let text = match stays {
            // It may yet be saturated, and then the ops that it leaves dead are of no interest.
            _ if fired.is_empty() && driver.builder.run.pass.def.saturates => continue,
            _ if why_held.is_some() => {
                notes = Vec::from_iter(why_held.map(String::from));
                format!("'{name}' stays")
            }
            Some(id)
                if !driver.builder.graph.head(id).has_rules
                    && !driver.builder.graph.head(id).is_illegal =>
            {
                continue;
            }
            Some(id) => {
                notes = why_not(driver, id, false);
                let graph = &driver.builder.graph;
                let operands = graph.node(id).children.iter().map(|child| graph.ty(*child));
                notes.push(types_note(&Vec::from_iter(operands.chain([graph.head(id).ty]))));
                format!("'{name}' stays")
            }
            None if !fired.is_empty() => {
                format!("'{name}' is rewritten by {}", fired.join(", then "))
            }
            None if notes.is_empty() => {
                format!("'{name}' is removed: it is unused, or equal to an earlier op")
            }
            None => format!("'{name}' is made again"),
        };
        driver.report.explanations.push(Message { origin: op.origin, text, notes });
    }
}

pub(crate) fn describe(engine: &Engine, provenance: Provenance) -> String {
    match provenance {
        Provenance::Rule(rule) => format!("`{}`", engine.rule(rule).name),
        Provenance::Fold => "constant folding".to_owned(),
        _ => "the engine".to_owned(),
    }
}
