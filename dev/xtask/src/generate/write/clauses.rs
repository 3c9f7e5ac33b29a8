//! The clauses of an op. What they claim of it may be false.

use super::dialect::{Dialect, Place};
use super::expr::{Expr, Grower};
use super::operators::{Family, SELECT, Sort};
use super::piece::{Piece, param_name};
use super::spell::fill;
use std::fmt::Write;

impl Dialect<'_> {
    /// The `ub` and `poison` clauses of the piece's operators.
    pub fn limits(&self, piece: &Piece) -> String {
        let mut clauses = String::new();
        for part in piece.value.parts() {
            let Expr::Apply(operator, operands) = part else { continue };
            for (word, template) in [("ub", operator.ub), ("poison", operator.poison)] {
                if !template.is_empty() {
                    let parts: Vec<_> =
                        operands.iter().map(|it| self.speller().spell(it).0).collect();
                    _ = write!(clauses, "  {word} {}", fill(template, &parts));
                }
            }
        }
        clauses
    }

    /// The piece's value, written in place or as a call of a new helper.
    pub fn value(&mut self, piece: &Piece, fields: &[&str], has_number: bool) -> String {
        let value = self.speller().typed(&piece.value);
        if !has_number || self.dice.chance(80) {
            return value;
        }
        let params = (0..piece.operands.len()).map(param_name);
        let names: Vec<_> = params.chain(fields.iter().map(|it| (*it).to_owned())).collect();
        let call = format!("{}(T, {})", self.fresh_function(), names.join(", "));
        _ = writeln!(self.functions, "fn {call} = {value}");
        call
    }

    /// The clauses of an op with one result, which may be free to give others, or may look at poison.
    pub fn single_result(
        &self,
        piece: &Piece,
        value: &str,
        grower: &Grower,
        place: Place,
    ) -> String {
        let dice = self.dice;
        let plain = format!("  value {value}");
        if piece.operator() == Some(SELECT) && dice.chance(70) {
            let lazily = "poison if a0 { is_poison(a1) } else { is_poison(a2) }";
            return format!("  {lazily}{plain}  bitwise");
        }
        if self.family == Family::Float {
            return plain + if dice.chance(50) { "  bitwise" } else { "" };
        }
        if piece.value.sort() == Sort::Bool {
            return plain;
        }
        let other = self.speller().typed(&grower.grow(Sort::Number, dice.below(2)));
        let condition = self.speller().typed(&grower.grow(Sort::Bool, 1));
        let literal = self.speller().typed(&grower.literal());
        let seen = format!("is_poison({})", param_name(dice.below(piece.operands.len())));
        match dice.below(if place == Place::Root { 40 } else { 100 }) {
            0 | 1 => format!("{plain}  allow result == {other}"),
            2 => format!("{plain}  allow {condition}"),
            3 => format!("  let v = {value}  ensures ule(result, v)"),
            4 => format!(
                "  ensures result == {value} || result == {}",
                dice.pick(&["0", "1", &other])
            ),
            5 => format!("{plain}  allow {seen}"),
            6 => format!("{plain}  poison {seen} && {condition}"),
            7 => format!("  value if {seen} {{ {literal} }} else {{ {value} }}"),
            _ => plain,
        }
    }

    /// Now and then adds `requires` and `where` to `body`. Gives those that a rule's guard can repeat.
    pub fn conditions(&self, body: &mut String, has_number: bool) -> Vec<String> {
        let (dice, mut conditions) = (self.dice, Vec::new());
        if dice.chance(4) {
            let feature = conditions.push_mut(format!("has({})", dice.pick(&self.features)));
            _ = write!(body, "  requires {feature}");
        }
        if has_number && dice.chance(5) {
            let types = dice.pick(&["bits(T) > 1", "bits(T) != 5", "!is_index(T)", "T != bf16"]);
            _ = write!(
                body,
                "  where {} else \"not that type\"",
                conditions.push_mut(types.into())
            );
        }
        if dice.chance(1) {
            *body += dice.pick(&["  where is_scalar(a0)", "  where !is_scalar(a0)"]);
        }
        conditions
    }

    /// What the op says of itself besides its meaning.
    pub fn claims(&self, piece: &Piece, params: &[String], place: Place) -> String {
        let mut claims = String::new();
        if let [first, second, ..] = params
            && first.replace("a0", "a1") == *second
            && !first.starts_with("attr")
        {
            let commutes = piece.operator().is_some_and(|operator| operator.commutes);
            if self.dice.chance(if commutes { 30 } else { 3 }) {
                claims += "  commutative";
            }
        }
        if self.dice.chance(30) {
            _ = write!(claims, "  cost {}", self.dice.pick(&[1, 5, 40]));
        }
        if place == Place::Root && self.dice.chance(8) {
            claims += self.dice.pick(&["  shapes scalar | vector", "  shapes scalar | tensor"]);
        }
        claims
    }
}
