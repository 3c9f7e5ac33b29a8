//! `structure`: the traits of an op that has no definition.

use super::op::full_name;
use super::{Item, Lowerer, Result};
use crate::syntax::{Kind, Node};
use plumb_ir::{Carried, OpKey, Structure};

const CARRIED: [(&str, Carried); 6] = [
    ("whole", Carried::Whole),
    ("container", Carried::Container),
    ("element", Carried::Element),
    ("callee", Carried::Callee),
    ("fixed", Carried::Fixed),
    ("iter_args", Carried::IterArgs),
];

impl<'s> Lowerer<'_, 's> {
    pub(super) fn structure(&mut self, item: &Item<'s>) -> Result<()> {
        let (key, mut structure) = (OpKey::of(&full_name(item)), Structure::default());
        self.structure_names.push(full_name(item));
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
        self.carried(&item.node, role.map(|name| name.text), &mut structure)?;
        if item.node.has(Kind::names) {
            self.defined.structures.push((key, structure));
        }
        role.map_or(Ok(()), |name| self.role(full_name(item), name, &item.node))
    }

    /// Reads `takes` and `gives`. Without them, what a branch or a loop computes with is fixed.
    fn carried(&mut self, node: &Node<'s>, role: Option<&str>, into: &mut Structure) -> Result<()> {
        let (takes, gives) = (node.find(Kind::takes), node.find(Kind::gives));
        if let Some(clause) = takes.or(gives).filter(|_| !into.converts) {
            return self.fail(clause.span, "this needs the word `converts`");
        }
        match role {
            Some("if" | "switch") => into.takes[0] = Carried::Fixed,
            Some("loop" | "for" | "affine_for") => into.takes.fill(Carried::IterArgs),
            _ => {}
        }
        let words = takes.map_or(&[][..], Node::names);
        for (at, word) in words.iter().enumerate() {
            let carried = self.carried_as(word, words.len() == 1)?;
            if at == into.takes.len() {
                return self.fail(word.span, format!("`takes` lists at most {at} operands"));
            }
            into.takes[at..].fill(carried);
        }
        if let Some(gives) = gives {
            into.gives = self.carried_as(gives.get(Kind::name), false)?;
        }
        Ok(())
    }

    fn carried_as(&mut self, word: &Node<'s>, may_iterate: bool) -> Result<Carried> {
        match CARRIED.iter().find(|(known, _)| *known == word.text) {
            Some((_, Carried::IterArgs)) if !may_iterate => {
                self.fail(word.span, "`iter_args` must be the only word after `takes`")
            }
            Some((_, carried)) => Ok(*carried),
            None => self.fail(
                word.span,
                "expected `whole`, `container`, `element`, `callee`, `fixed` or `iter_args`",
            ),
        }
    }
}
