//! `structure`: the traits and the role of an op that has no definition.

use super::op::full_name;
use super::{Item, Lowerer, Result};
use crate::did_you_mean;
use crate::syntax::{Kind, Node};
use plumb_ir::{OpKey, Role, RoleDef, Structure};

/// Each role, and what the attributes that it reads hold.
const ROLES: [(&str, Role, &[&str]); 17] = [
    ("return", Role::Return, &[]),
    ("yield", Role::Yield, &[]),
    ("unreachable", Role::Unreachable, &[]),
    ("branch", Role::Branch, &[]),
    ("if", Role::If, &[]),
    ("switch", Role::Switch, &["cases"]),
    ("loop", Role::Loop, &[]),
    ("constant", Role::Constant, &["value"]),
    ("extract", Role::Extract, &["position"]),
    ("insert", Role::Insert, &["position"]),
    ("extract_slice", Role::ExtractSlice, &["offsets", "sizes", "strides"]),
    ("insert_slice", Role::InsertSlice, &["offsets", "strides"]),
    ("transpose", Role::Transpose, &["permutation"]),
    ("interleave", Role::Interleave, &[]),
    ("deinterleave", Role::Deinterleave, &[]),
    ("elements", Role::Elements, &[]),
    ("bitcast", Role::Bitcast, &[]),
];

impl<'s> Lowerer<'_, 's> {
    pub(super) fn structure(&mut self, item: &Item<'s>) -> Result<()> {
        let (key, mut structure) = (OpKey::of(&full_name(item)), Structure::default());
        let mut role = item.node.find(Kind::role_name).map(|role| role.get(Kind::name));
        for word in item.node.names() {
            match word.text {
                "symbol_table" => structure.symbol_table = true,
                "isolated" => structure.isolated = true,
                "captures" => structure.captures = true,
                "graph" => structure.graph = true,
                "function" => structure.function = true,
                "pure" => structure.pure = true,
                "sealed" => structure.sealed = true,
                "affine" => structure.affine = true,
                "converts" => structure.converts = true,
                "exit" => role = role.or(Some(word)),
                _ => self.fail(
                    word.span,
                    "expected `symbol_table`, `isolated`, `captures`, `graph`, `function`, `pure`, `sealed`, `affine`, `converts` or `exit`",
                )?,
            }
        }
        if item.node.has(Kind::names) {
            self.defined.structures.push((key, structure));
        }
        role.map_or(Ok(()), |name| self.role(key, name, &item.node))
    }

    fn role(&mut self, op: OpKey, name: &Node<'s>, node: &Node<'s>) -> Result<()> {
        let word = if name.text == "exit" { "return" } else { name.text };
        let Some(&(_, role, wanted)) = ROLES.iter().find(|(known, ..)| *known == word) else {
            let help = did_you_mean(word, ROLES.map(|(known, ..)| known));
            return Err(self.advise(name.span, format!("a structure cannot be `{word}`"), help));
        };
        let [attrs, ignored] = [Kind::role_attrs, Kind::ignored].map(|kind| -> Vec<_> {
            node.all(kind).flat_map(Node::names).map(|name| name.text.to_owned()).collect()
        });
        if attrs.len() != wanted.len() {
            let message = match wanted {
                [] => format!("`is {word}` reads no attribute"),
                _ => format!("`is {word}` needs `attr` and a name for: {}", wanted.join(", ")),
            };
            return self.fail(name.span, message);
        }
        let def = RoleDef { role, attrs, ignored };
        if self.defined.roles.iter().any(|(other, known)| *other == op && *known != def) {
            return self.fail(name.span, "this op already has another `is`");
        }
        self.defined.roles.push((op, def));
        Ok(())
    }
}
