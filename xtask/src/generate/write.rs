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
mod spell;

use super::dice::Dice;
use dialect::Dialect;
use operators::Family;
use rule::RuleWriter;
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
    definitions: String,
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
        let mut dialect = Dialect {
            dice,
            name: name.clone(),
            family,
            features: features[..2].to_vec(),
            broadcasts: dice.chance(25),
            types: types.join(" | "),
            ops: Vec::new(),
            functions: Vec::new(),
        };
        let (mut rules, mut wants_facts) = (Vec::new(), false);
        for index in 0..rule_count {
            let is_lowering = lowers && dice.chance(70);
            let writer = RuleWriter::new(&mut dialect, own_types, is_lowering && dice.chance(65));
            let own = format!("{name}_r{index}");
            rules.push(if std::mem::take(&mut wants_facts) {
                WrittenRule { text: writer.transfer(&own), pass: None, name: own }
            } else {
                let pass = format!("{name}-{}", if is_lowering { "lower" } else { "simplify" });
                let text;
                (text, wants_facts) = writer.rule(&own);
                WrittenRule { text, pass: Some(pass), name: own }
            });
        }
        let definitions =
            dialect.text() + &target(dice, &name, &features, &types) + &passes(dice, &name);
        Case { number, name, features, types, definitions, rules }
    }

    /// The pass that has no rules, and only folds and cleans up.
    pub fn tidy_pass(&self) -> String {
        format!("{}-tidy", self.name)
    }

    pub fn text(&self) -> String {
        let rules = self.rules.iter().map(|rule| match &rule.pass {
            Some(pass) => format!("pass {pass} {{\n{}}}\n", rule.text),
            None => rule.text.clone(),
        });
        format!("import llvm\n{}{}", self.definitions, rules.collect::<String>())
    }
}

fn target(dice: &Dice, name: &str, features: &[String], types: &[&str]) -> String {
    let [fast, wide, small] = features else { unreachable!("a case has three features") };
    let index = dice.pick(&["", "index 32", "index 64", "index 64 option index-bitwidth"]);
    let is_index_held = !index.is_empty() && dice.chance(40);
    let lines = [
        (format!("attribute \"{name}.env\""), true),
        (format!("default {}", dice.pick(features)), dice.chance(30)),
        (format!("implies {fast} => {wide}"), dice.chance(25)),
        ("option native = false".into(), true),
        (index.into(), !index.is_empty()),
        ("type index in int".into(), is_index_held),
        ("type i1 | i8 | i32 | i64 | index | f32".into(), true),
        (format!("type i2..i5 | f16 | bf16 if has({small}) || has(native)"), true),
        ("type i2..i5 in i8".into(), true),
        ("type f16 | bf16 in f32".into(), true),
        ("shape vector(1) | vector0d as scalar".into(), dice.chance(40)),
        // LLVM's arrays hold no `index`.
        ("shape vectornd as rows".into(), !types.contains(&"index") && dice.chance(40)),
        ("shape scalar | vector | tensor".into(), true),
        ("lanes vector.extract, vector.insert, ub.poison".into(), true),
        ("rows llvm.extractvalue, llvm.insertvalue, llvm.mlir.poison".into(), true),
        ("splat vector.broadcast".into(), true),
    ];
    let lines = lines.into_iter().filter(|(_, is_wanted)| *is_wanted).map(|(line, _)| line);
    format!("target {name} {{\n  {}\n}}\n", lines.collect::<Vec<_>>().join("\n  "))
}

fn passes(dice: &Dice, name: &str) -> String {
    let extras = [format!(" fold arith, vector, {name}"), " cleanup".into(), " reconcile".into()];
    let mut text = format!("pass {name}-tidy {{{} }}\n", extras.concat());
    for (pass, target) in [("simplify", String::new()), ("lower", format!(" target {name}"))] {
        let extras: String = extras.iter().filter(|_| dice.chance(35)).cloned().collect();
        _ = writeln!(text, "pass {name}-{pass} {{{target}{extras} }}");
    }
    text
}
