//! A rule's left side.

use super::call::has_position;
use super::classes::{Class, Classes};
use super::{Lowerer, Result};
use crate::syntax::{Kind, Node};
use plumb_ir::{
    Elem, Meaning, Move, OpDef, OpKey, OpPattern, PatternKind, PatternNode, RuleVar, Span,
    TypeClass, TypeSet,
};

/// The most nodes in a pattern, and the most ops in it whose operands may be swapped.
const MAX_NODES: usize = 64;
const MAX_COMMUTING: usize = 6;

/// A pattern being built. Each [`Elem::Var`] in it is a class until [`Pattern::finish`].
#[derive(Default)]
pub(super) struct Pattern<'n, 's> {
    pub nodes: Vec<PatternNode>,
    pub classes: Classes,
    /// The name that each node gives its modes, or its position.
    pub mode_names: Vec<String>,
    /// The literals, which can be lowered only once the type variables are known.
    pub literals: Vec<(usize, &'n Node<'s>)>,
    containers: Vec<usize>,
    /// The node of each rest of a chain, and that op.
    pub rests: Vec<(usize, OpKey)>,
    /// Each further name of a variable, once the pattern is finished.
    pub type_aliases: Vec<(usize, String)>,
}

impl Pattern<'_, '_> {
    fn class_of(&self, node: usize) -> Class {
        match self.nodes[node].elem {
            Elem::Var(class) => self.classes.leader(class),
            Elem::Fixed(_) => unreachable!("every node has a class until the pattern is finished"),
        }
    }

    /// Makes a variable of each class that has a name or several types, and gives the variables.
    pub fn finish(&mut self) -> Vec<RuleVar> {
        let classes = &self.classes;
        let users: Vec<_> = (0..self.nodes.len()).map(|node| self.class_of(node)).collect();
        let mut open = Vec::new();
        for &class in &users {
            let is_fixed = classes.only_type(class).is_some() && classes.names(class).is_empty();
            if !is_fixed && !open.contains(&class) {
                open.push(class);
            }
        }
        let is_container = |class: Class| {
            (0..users.len()).all(|node| users[node] != class || self.containers.contains(&node))
        };
        let has_open_width = |class: &&Class| {
            let is_unbounded = |part: &TypeClass| matches!(part, TypeClass::Ints(_));
            !is_container(**class) && classes.set(**class).0.iter().any(is_unbounded)
        };
        let every_width = open.iter().filter(has_open_width).count() == 1;

        let mut vars = Vec::new();
        for (var, &class) in open.iter().enumerate() {
            let (admitted, is_container) = (classes.set(class).clone(), is_container(class));
            let [proved, default] = match is_container {
                true => [admitted.clone(), admitted.clone()],
                false => {
                    [admitted.up_to_open_widths().members(true), admitted.members(every_width)]
                        .map(|members| TypeSet::of(&members))
                }
            };
            let mut names = classes.names(class).into_iter();
            let name = names.next().unwrap_or_else(|| format!("_{var}"));
            self.type_aliases.extend(names.map(|alias| (var, alias)));
            vars.push(RuleVar { name, admitted, proved, default, is_container });
        }
        for node in &mut self.nodes {
            node.elem = classes.settle(node.elem, &open);
            if let PatternKind::Op(op) = &mut node.kind {
                op.result_elems.iter_mut().for_each(|elem| *elem = classes.settle(*elem, &open));
            }
        }
        vars
    }
}

impl<'s> Lowerer<'_, 's> {
    pub(super) fn left_side<'n>(&mut self, root: &'n Node<'s>) -> Result<Pattern<'n, 's>> {
        let mut pattern = Pattern::default();
        if root.find(Kind::op_pattern).is_none_or(|op| op.get(Kind::name).text == "narrow")
            || root.has(Kind::alias)
        {
            return self.fail(root.span, "a rule's left side is an op, such as `arith.addi(x, 0)`");
        }
        let class = pattern.classes.add(TypeSet::any());
        self.sub_pattern(&mut pattern, root, class, false)?;
        let commuting = pattern
            .nodes
            .iter()
            .filter(|node| matches!(&node.kind, PatternKind::Op(op) if op.commutes))
            .count();
        if commuting > MAX_COMMUTING {
            return self.fail(
                root.span,
                format!("a pattern may have at most {MAX_COMMUTING} commutative ops"),
            );
        }
        Ok(pattern)
    }

    fn add_node(
        &mut self,
        pattern: &mut Pattern<'_, 's>,
        class: Class,
        span: Span,
        is_group: bool,
    ) -> Result<usize> {
        if pattern.nodes.len() == MAX_NODES {
            return self.fail(span, format!("a pattern may have at most {MAX_NODES} nodes"));
        }
        let (kind, elem) = (PatternKind::Any, Elem::Var(class));
        pattern.nodes.push(PatternNode { kind, name: None, elem, is_group, span });
        pattern.mode_names.push(String::new());
        Ok(pattern.nodes.len() - 1)
    }

    /// Adds a node whose element type is in `class`, and the nodes below it.
    fn sub_pattern<'n>(
        &mut self,
        pattern: &mut Pattern<'n, 's>,
        node: &'n Node<'s>,
        class: Class,
        is_attr: bool,
    ) -> Result<usize> {
        let index = self.add_node(pattern, class, node.span, node.kind == Kind::spread)?;
        let alias = node.find(Kind::alias);
        let (core, annotation) = node.children[usize::from(alias.is_some())..]
            .split_first()
            .expect("the grammar asks for a pattern");
        let is_variable =
            core.kind == Kind::name && !["true", "false", "inf", "nan"].contains(&core.text);
        let (kind, name) = match core.kind {
            Kind::const_pattern => (PatternKind::Constant(None), core.find(Kind::name)),
            Kind::name if is_variable => {
                (if is_attr { PatternKind::Constant(None) } else { PatternKind::Any }, Some(core))
            }
            Kind::op_pattern if is_attr => {
                return self
                    .fail(core.span, "an `attr` is a constant: match it with a name or a literal");
            }
            Kind::op_pattern if core.get(Kind::name).text == "narrow" => {
                (self.narrow_pattern(pattern, index, core)?, None)
            }
            Kind::op_pattern => (self.op_pattern(pattern, index, core)?, None),
            _ => {
                pattern.literals.push((
                    index,
                    if core.kind == Kind::literal { &core.children[0] } else { core },
                ));
                (PatternKind::Constant(None), None)
            }
        };
        pattern.nodes[index].kind = kind;
        if let (Some(alias), Some(_)) = (alias, name) {
            return self.fail(alias.span, "this value has a name already");
        }
        if let Some(name) = name.or(alias).filter(|name| name.text != "_") {
            self.name_node(pattern, index, name, is_attr)?;
        }
        annotation.iter().try_for_each(|name| self.annotate(&mut pattern.classes, class, name))?;
        Ok(index)
    }

    fn name_node(
        &mut self,
        pattern: &mut Pattern<'_, 's>,
        index: usize,
        name: &Node<'s>,
        is_attr: bool,
    ) -> Result<()> {
        let Some(first) =
            pattern.nodes.iter().position(|node| node.name.as_deref() == Some(name.text))
        else {
            if name.text.contains('.') {
                return self.fail(
                    name.span,
                    format!("an op needs its operands, as in `{}(x, y)`", name.text),
                );
            }
            pattern.nodes[index].name = Some(name.text.to_owned());
            return Ok(());
        };
        // Two numbers are equal where they have one type.
        let is_number = |node| {
            matches!(pattern.classes.set(pattern.class_of(node)).0[..], [TypeClass::Numbers(_)])
        };
        if is_number(first) && is_number(index) {
            let (one, other) = (pattern.class_of(first), pattern.class_of(index));
            return self.unify(&mut pattern.classes, one, other, name.span);
        }
        if pattern.nodes[first].is_group || pattern.nodes[index].is_group {
            return self
                .fail(name.span, format!("`{}` is a rest, which cannot be repeated", name.text));
        }
        let repeats = matches!(
            (&pattern.nodes[index].kind, &pattern.nodes[first].kind),
            (PatternKind::Any, _) | (PatternKind::Constant(_), PatternKind::Constant(_))
        );
        if is_attr
            || !repeats
            || first > index
            || pattern.literals.iter().any(|(node, _)| *node == index)
        {
            return self.fail(
                name.span,
                format!(
                    "`{}` is matched already: repeat it as a plain operand, or compare in a guard",
                    name.text
                ),
            );
        }
        if pattern.containers.contains(&first) != pattern.containers.contains(&index) {
            return self.fail(
                name.span,
                format!(
                    "`{}` is repeated, so it must be under `narrow` everywhere or nowhere",
                    name.text
                ),
            );
        }
        pattern.nodes[index].kind = PatternKind::Same(first);
        let (one, other) = (pattern.class_of(first), pattern.class_of(index));
        self.unify(&mut pattern.classes, one, other, name.span)
    }

    fn narrow_pattern<'n>(
        &mut self,
        pattern: &mut Pattern<'n, 's>,
        index: usize,
        node: &'n Node<'s>,
    ) -> Result<PatternKind> {
        let [_, container @ Node { kind: Kind::pattern, .. }] = &node.children[..] else {
            return self.fail(node.span, "`narrow` takes the name of a container");
        };
        pattern.containers.push(index + 1);
        let class = pattern.classes.add(TypeSet::any());
        let inner = self.sub_pattern(pattern, container, class, false)?;
        match pattern.nodes[inner].kind {
            PatternKind::Any => {}
            // A container follows its `narrow` node.
            PatternKind::Same(first) => {
                let (one, other) = (pattern.class_of(first - 1), pattern.class_of(index));
                self.unify(&mut pattern.classes, one, other, node.span)?;
            }
            _ => {
                return self.fail(
                    container.span,
                    "`narrow` takes the name of a container; match a constant or an op outside it",
                );
            }
        }
        Ok(PatternKind::Narrow(inner))
    }

    fn op_pattern<'n>(
        &mut self,
        pattern: &mut Pattern<'n, 's>,
        index: usize,
        node: &'n Node<'s>,
    ) -> Result<PatternKind> {
        let name = node.get(Kind::name);
        if !name.text.contains('.') && !node.has(Kind::CALL) {
            let as_op = self
                .defined
                .ops
                .keys()
                .find(|op| op.rsplit('.').next() == Some(name.text))
                .map(|op| format!("did you mean `{op}`?"));
            let help = as_op.unwrap_or_else(|| {
                format!("a computed constant is matched in brackets, as in `({}(T))`", name.text)
            });
            return Err(self.advise(name.span, format!("there is no op `{}`", name.text), help));
        }
        let def = self.op_for_rule(node)?;
        let is_operand = |it: &&Node<'s>| matches!(it.kind, Kind::pattern | Kind::spread);
        let mut operands = Vec::from_iter(node.children.iter().filter(is_operand));
        self.check_operands(&def, node, operands.iter().copied())?;
        self.check_rests(&def, node, &operands)?;
        if let Some(position) = operands.pop_if(|_| has_position(&def)) {
            match &position.children[..] {
                [name] if name.kind == Kind::name && name.text == "_" => {}
                [name] if name.kind == Kind::name => {
                    name.text.clone_into(&mut pattern.mode_names[index])
                }
                _ => {
                    return self.fail(
                        position.span,
                        "a position is matched with a name, and tested in a guard",
                    );
                }
            }
        }
        self.applied_op(pattern, index, node, (&def, &operands))
    }

    /// Checks that each rest stands where the op's obligations let its operands be grouped.
    fn check_rests(&mut self, def: &OpDef, node: &Node<'s>, operands: &[&Node<'s>]) -> Result<()> {
        let is_rest = |at: &usize| operands[*at].kind == Kind::spread;
        if let Meaning::Move(Move::Construct) = def.meaning {
            return if is_rest(&0) {
                Ok(())
            } else {
                self.fail(node.span, "match its operands as one, with `..NAME`")
            };
        }
        if def.is_chain() && operands.len() < 2 {
            return self.fail(
                node.span,
                "write at least two operands, or one and a rest: with one, this op is that operand",
            );
        }
        for at in (0..operands.len()).filter(is_rest) {
            let fault = match def.associative {
                _ if !def.is_chain() => "only an op whose last operand repeats has a rest",
                false if at > 0 => "a rest comes first, unless the op is `associative`",
                true if def.commutative && at + 1 < operands.len() => {
                    "the operands of this op match in any order, so its one rest comes last"
                }
                true if at > 0 && is_rest(&(at - 1)) => "two rests need an operand between them",
                _ => continue,
            };
            return self.fail(operands[at].span, fault);
        }
        Ok(())
    }

    /// An op on these operands. In a chain, all but the last are those of a node of its own.
    fn applied_op<'n>(
        &mut self,
        pattern: &mut Pattern<'n, 's>,
        index: usize,
        node: &'n Node<'s>,
        (def, operands): (&OpDef, &[&'n Node<'s>]),
    ) -> Result<PatternKind> {
        let vars: Vec<_> =
            def.type_vars.iter().map(|var| pattern.classes.add(var.set.clone())).collect();
        let classes: Vec<_> = def
            .signature()
            .map(|param| match param.elem {
                Elem::Var(var) => vars[var],
                Elem::Fixed(scalar) => pattern.classes.add(TypeSet(vec![TypeClass::One(scalar)])),
            })
            .collect();
        let results = &classes[def.params.len()..];
        let result = match node.find(Kind::projection) {
            Some(projection) => match self.count(projection.get(Kind::digits))? as usize {
                result if result < results.len() => Some(result),
                _ => {
                    return self.fail(
                        projection.span,
                        format!("`{}` has {} results, counted from 0", def.name, results.len()),
                    );
                }
            },
            None if results.len() == 1 => Some(0),
            None if index == 0 => None,
            None => {
                return self.fail(
                    node.span,
                    format!("`{}` has several results: pick one with `.0` or `.1`", def.name),
                );
            }
        };
        let own = pattern.class_of(index);
        self.unify(&mut pattern.classes, own, results[result.unwrap_or(0)], node.span)?;
        let mut op = OpPattern {
            op: def.key(),
            params: Vec::new(),
            result,
            result_elems: results.iter().copied().map(Elem::Var).collect(),
            mask: 0,
            value: 0,
            commutes: def.commutative && !def.is_chain(),
        };
        let modes = node.find(Kind::modes).map_or(&[][..], |modes| &modes.children);
        let mut name = pattern.mode_names[index].clone();
        let modes =
            self.each(modes, |lowerer, mode| lowerer.mode_pattern(def, mode, &mut op, &mut name));
        if !pattern.nodes[index].is_group {
            pattern.mode_names[index] = name;
        }
        let mut operands = operands;
        if let [prefix @ .., _] = operands
            && operands.len() > def.params.len()
        {
            let inner = self.add_node(pattern, classes[0], node.span, true)?;
            pattern.nodes[inner].kind = self.applied_op(pattern, inner, node, (def, prefix))?;
            op.params.push(inner);
            operands = &operands[prefix.len()..];
        }
        let mut params = def.params.iter().zip(&classes).skip(op.params.len());
        op.params.extend(self.each(operands.iter().copied(), |lowerer, operand| {
            let (param, class) = params.next().expect("the arity was checked");
            if operand.kind == Kind::spread && def.is_chain() {
                pattern.rests.push((pattern.nodes.len(), def.key()));
            }
            lowerer.sub_pattern(pattern, operand, *class, param.is_attr)
        })?);
        modes.map(|_| PatternKind::Op(op))
    }
}

/// Swapping two operands finds nothing new if they are the same, or if nothing tells them apart.
pub(super) fn skip_needless_swaps(nodes: &mut [PatternNode], is_unguarded: bool) {
    let inner =
        |node: usize| if let PatternKind::Narrow(inner) = nodes[node].kind { inner } else { node };
    let is_repeated = |node: usize| {
        nodes.iter().any(|other| matches!(other.kind, PatternKind::Same(first) if first == node))
    };
    let is_plain = |node: usize| {
        matches!(nodes[inner(node)].kind, PatternKind::Any)
            && !is_repeated(node)
            && !is_repeated(inner(node))
    };
    let is_needless = |node: &PatternNode| match &node.kind {
        PatternKind::Op(op) if op.commutes => {
            let (one, other) = (op.params[0], op.params[1]);
            matches!(nodes[inner(other)].kind, PatternKind::Same(first) if first == inner(one))
                || is_unguarded && is_plain(one) && is_plain(other)
        }
        _ => false,
    };
    let needless: Vec<_> = nodes.iter().map(is_needless).collect();
    for (node, is_needless) in nodes.iter_mut().zip(needless) {
        if let PatternKind::Op(op) = &mut node.kind {
            op.commutes &= !is_needless;
        }
    }
}
