//! Writes cases. A case is a rule file that stands alone: a dialect, a target, and rules in passes.

mod clauses;
mod dialect;
mod expr;
mod laws;
mod operators;
mod pattern;
mod piece;
mod result;
mod rule;
mod sketch;
mod spell;
mod syntax;

use super::dice::Dice;
use dialect::Dialect;
use operators::Family;
use rule::RuleWriter;
pub use sketch::{IN_RANGE, NEAR};
use std::fmt::Write;

pub const RULES_IN_A_CASE: usize = 4;

/// Most are narrow, so that proofs are quick and random inputs reach every corner.
const INT_TYPES: &[&[&str]] = &[
    &["i4"],
    &["i4"],
    &["i3"],
    &["i3", "i5"],
    &["i1", "i2", "i4"],
    &["i8"],
    &["i4", "index"],
    &["i3", "i64"],
    &["si4"],
    &["ui3", "i4"],
];
const FLOAT_TYPES: &[&[&str]] = &[&["f16"], &["f16", "bf16"], &["f32"]];

pub struct Case {
    pub number: usize,
    /// The name of its dialect and its target. The names of its passes and rules start with it.
    pub name: String,
    /// Those that its target's attribute may name.
    pub features: Vec<String>,
    /// The element types that its ops take.
    pub types: Vec<&'static str>,
    /// All but the rules, in order, each with the name of the rule that it was written for, if any.
    definitions: Vec<(Option<String>, String)>,
    pub rules: Vec<WrittenRule>,
}

/// A rule, a transfer function, or a table of one of them.
pub struct WrittenRule {
    pub name: String,
    /// `None` for a transfer function.
    pub pass: Option<String>,
    text: String,
}

impl Case {
    pub fn new(dice: &Dice, number: usize, rule_count: usize) -> Case {
        let name = format!("d{number}");
        let (family, sets, container) = match dice.chance(85) {
            true => (Family::Int, INT_TYPES, "i8"),
            false => (Family::Float, FLOAT_TYPES, "f32"),
        };
        let (own_types, lowers) = (dice.pick(sets), dice.chance(45));
        let mut types = own_types.to_vec();
        types.extend(Some(container).filter(|it| lowers && !own_types.contains(it)));
        let features = ["Fast", "Wide", "Small"].map(|word| format!("{word}{number}")).to_vec();
        let mut dialect = Dialect::new(dice, &name, family, &features[..2], &types);
        let (mut ops, mut functions, mut rules) = (Vec::new(), Vec::new(), Vec::new());
        let mut wants_facts = false;
        for index in 0..rule_count {
            let own = format!("{name}_r{index}");
            let is_lowering = lowers && dice.chance(70);
            // The target holds every signed or unsigned type in a container.
            let narrows = is_lowering && (!dialect.is_signless || dice.chance(65));
            let writer = RuleWriter::new(&mut dialect, own_types, narrows);
            let (lower, simplify) = (format!("{name}-lower"), format!("{name}-simplify"));
            let pass = if is_lowering { lower } else { simplify.clone() };
            let (pass, text) = match dice.below(100) {
                _ if std::mem::take(&mut wants_facts) => (None, writer.transfer(&own)),
                0..3 if family == Family::Int => (Some(simplify), writer.between_twins(&own)),
                3..7 => (Some(pass), dialect.approximate_rule(&own, narrows)),
                7..17 => (Some(pass), dialect.sketched_rule(&own)),
                _ => {
                    let text;
                    (text, wants_facts) = writer.rule(&own, is_lowering);
                    (Some(pass), text)
                }
            };
            let text = match &pass {
                Some(pass) => format!("pass {pass} {{\n{text}}}\n"),
                None => text,
            };
            ops.push((Some(own.clone()), std::mem::take(&mut dialect.ops)));
            functions.push((Some(own.clone()), std::mem::take(&mut dialect.functions)));
            rules.push(WrittenRule { name: own, pass, text });
        }
        let shared = |text: String| vec![(None, text)];
        let rest = shared(target(dice, &name, &features) + &passes(dice, &name));
        let definitions =
            [shared(dialect.opening()), ops, shared("}\n".into()), functions, rest].concat();
        Case { number, name, features, types, definitions, rules }
    }

    /// The pass that has no rules, and only folds and cleans up.
    pub fn tidy_pass(&self) -> String {
        format!("{}-tidy", self.name)
    }

    /// Its text in pieces, each with the name of the rule that it was written for, if any.
    pub fn pieces(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
        let definitions = self.definitions.iter().map(|(rule, text)| (rule.as_deref(), &text[..]));
        definitions.chain(self.rules.iter().map(|rule| (Some(&rule.name[..]), &rule.text[..])))
    }

    pub fn text(&self) -> String {
        self.pieces().map(|(_, text)| text).collect()
    }

    /// Removes a rule, with the ops and functions that were written for it.
    pub fn remove(&mut self, rule: &str) {
        self.definitions.retain(|(owner, _)| owner.as_deref() != Some(rule));
        self.rules.retain(|written| written.name != rule);
    }
}

fn target(dice: &Dice, name: &str, features: &[String]) -> String {
    let [fast, wide, small] = features else { unreachable!("a case has three features") };
    let index = dice.pick(&["", "index 32", "index 64", "index 64 option index-bitwidth"]);
    let is_index_held = !index.is_empty() && dice.chance(40);
    let own_lanes = format!("{name}.field, {name}.put, {name}.poison");
    let lanes = ["vector.extract, vector.insert, ub.poison", &own_lanes];
    let (repeat, gather) = (format!("{name}.repeat"), format!("{name}.gather"));
    let splats = ["vector.broadcast", "vector.broadcast", &repeat, &gather];
    let lines = [
        (format!("attribute \"{name}.env\""), true),
        (format!("default {}", dice.pick(features)), dice.chance(30)),
        (format!("implies {fast} => {wide}"), dice.chance(25)),
        ("option native = false".into(), true),
        (index.into(), !index.is_empty()),
        ("type index in int".into(), is_index_held),
        ("type i1 | i8 | i32 | i64 | index | f32 | opaque".into(), true),
        (format!("type i2..i5 | f16 | bf16 if has({small}) || has(native)"), true),
        ("type i2..i5 | si4 | ui3 in i8".into(), true),
        ("type f16 | bf16 in f32".into(), true),
        ("shape vector(1) | vector0d as scalar".into(), dice.chance(40)),
        ("shape vectornd as rows".into(), dice.chance(40)),
        ("shape scalar | vector | tensor".into(), true),
        (format!("lanes {}", dice.pick(&lanes)), true),
        ("rows llvm.extractvalue, llvm.insertvalue, llvm.mlir.poison".into(), true),
        (format!("splat {}", dice.pick(&splats)), true),
    ];
    let lines = lines.into_iter().filter(|(_, is_wanted)| *is_wanted).map(|(line, _)| line);
    format!("target {name} {{\n  {}\n}}\n", lines.collect::<Vec<_>>().join("\n  "))
}

fn passes(dice: &Dice, name: &str) -> String {
    let extras = [format!(" fold arith, vector, {name}"), " cleanup".into(), " reconcile".into()];
    let mut text = format!("pass {name}-tidy {{{} }}\n", extras.concat());
    for (pass, target) in [("simplify", String::new()), ("lower", format!(" target {name}"))] {
        let extras: String = extras.iter().filter(|_| dice.chance(35)).cloned().collect();
        let legality = match dice.below(10) {
            0 | 1 => format!(" illegal {name}"),
            2 => format!(" illegal arith, {name}  legal arith.constant, {name}.constant"),
            3 => " illegal arith.addi, arith.select, vector".into(),
            _ => String::new(),
        };
        _ = writeln!(text, "pass {name}-{pass} {{{target}{extras}{legality} }}");
    }
    text
}
