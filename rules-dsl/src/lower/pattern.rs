//! A rule's left side, and the type variables that it leaves open.

use super::sets::intersection;
use super::{Lowerer, Result};
use crate::Diagnostic;
use crate::syntax::{Kind, Node};
use plumb_ir::{
    Elem, OpDef, OpPattern, PatternKind, PatternNode, RuleVar, Scalar, Span, TypeClass, TypeSet,
};

/// The most nodes in a pattern, and the most ops in it whose operands may be swapped.
const MAX_NODES: usize = 64;
const MAX_COMMUTING: usize = 6;

/// A set of pattern nodes that must have one element type.
struct Class {
    parent: usize,
    set: TypeSet,
    names: Vec<String>,
}

/// A pattern being built. Each [`Elem::Var`] in it is a class until [`Pattern::finish`].
#[derive(Default)]
pub(super) struct Pattern<'n, 's> {
    pub nodes: Vec<PatternNode>,
    classes: Vec<Class>,
    /// The name that each node gives its modes.
    pub mode_names: Vec<String>,
    /// The literals, which can be lowered only once the type variables are known.
    pub literals: Vec<(usize, &'n Node<'s>)>,
    containers: Vec<usize>,
    /// Each further name of a variable, once the pattern is finished.
    pub type_aliases: Vec<(usize, String)>,
}

impl Pattern<'_, '_> {
    fn class(&mut self, set: TypeSet) -> usize {
        self.classes.push(Class { parent: self.classes.len(), set, names: Vec::new() });
        self.classes.len() - 1
    }

    fn leader(&self, mut class: usize) -> usize {
        while self.classes[class].parent != class {
            class = self.classes[class].parent;
        }
        class
    }

    fn class_of(&self, node: usize) -> usize {
        match self.nodes[node].elem {
            Elem::Var(class) => self.leader(class),
            Elem::Fixed(_) => unreachable!("every node has a class until the pattern is finished"),
        }
    }

    fn named_class(&self, name: &str) -> Option<usize> {
        self.classes
            .iter()
            .position(|class| class.names.iter().any(|known| known == name))
            .map(|class| self.leader(class))
    }

    pub fn names_type(&self, name: &str) -> bool {
        self.named_class(name).is_some()
    }

    /// The rule's variables.
    pub fn finish(&mut self) -> Vec<RuleVar> {
        let mut leaders: Vec<_> = (0..self.nodes.len()).map(|node| self.class_of(node)).collect();
        let users = leaders.clone();
        let only = |class: usize| {
            if let [TypeClass::One(only)] = self.classes[class].set.0[..] {
                Some(only)
            } else {
                None
            }
        };
        let names = |class: usize| -> Vec<_> {
            (0..self.classes.len())
                .filter(|other| self.leader(*other) == class)
                .flat_map(|other| self.classes[other].names.clone())
                .collect()
        };
        let mut seen = Vec::new();
        leaders.retain(|class| {
            (only(*class).is_none() || !names(*class).is_empty()) && !seen.contains(class) && {
                seen.push(*class);
                true
            }
        });
        let is_container = |class: usize| {
            (0..users.len()).all(|node| users[node] != class || self.containers.contains(&node))
        };
        let has_open_width = |class: &&usize| {
            !is_container(**class)
                && self.classes[**class]
                    .set
                    .0
                    .iter()
                    .any(|class| matches!(class, TypeClass::Ints(_)))
        };
        let every_width = leaders.iter().filter(has_open_width).count() == 1;
        let vars = leaders.iter().enumerate().map(|(index, &class)| {
            let (admitted, is_container, names) =
                (self.classes[class].set.clone(), is_container(class), names(class));
            let proved = if is_container {
                admitted.clone()
            } else {
                TypeSet::of(&admitted.members(every_width))
            };
            (
                RuleVar {
                    name: names.first().cloned().unwrap_or_else(|| format!("_{index}")),
                    proved,
                    admitted,
                    is_container,
                },
                names,
            )
        });
        let (vars, names): (Vec<_>, Vec<_>) = vars.unzip();
        let settled: Vec<_> = (0..self.classes.len())
            .map(|class| self.leader(class))
            .map(|class| {
                leaders
                    .iter()
                    .position(|leader| *leader == class)
                    .map_or(Elem::Fixed(only(class).unwrap_or(Scalar::BOOL)), Elem::Var)
            })
            .collect();
        for node in &mut self.nodes {
            let results = if let PatternKind::Op(op) = &mut node.kind {
                &mut op.result_elems[..]
            } else {
                &mut []
            };
            for elem in results.iter_mut().chain([&mut node.elem]) {
                if let Elem::Var(class) = *elem {
                    *elem = settled[class];
                }
            }
        }
        let aliases = names
            .into_iter()
            .enumerate()
            .flat_map(|(var, names)| names.into_iter().skip(1).map(move |name| (var, name)));
        self.type_aliases = aliases.collect();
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
        let class = pattern.class(TypeSet::any());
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

    /// Narrows the types of a class.
    fn restrict(
        &mut self,
        pattern: &mut Pattern<'_, 's>,
        class: usize,
        set: &TypeSet,
        span: Span,
    ) -> Result<()> {
        let class = pattern.leader(class);
        let common = intersection(&pattern.classes[class].set, set);
        if common.0.is_empty() {
            return self.fail(
                span,
                format!("this must be {}, and cannot be {set} too", pattern.classes[class].set),
            );
        }
        pattern.classes[class].set = common;
        Ok(())
    }

    /// Applies one `T: SET` of a `for` clause.
    pub(super) fn bound(&mut self, pattern: &mut Pattern<'_, 's>, bound: &Node<'s>) -> Result<()> {
        let (name, set) = (bound.get(Kind::name), self.type_set(bound.get(Kind::type_set))?);
        match pattern.named_class(name.text) {
            Some(class) => self.restrict(pattern, class, &set, bound.span),
            None => {
                let help = format!("name it where it is matched, as in `x: {}`", name.text);
                Err(self.report(
                    Diagnostic::error(
                        name.span,
                        format!("the left side names no type `{}`", name.text),
                    )
                    .with_help(help),
                ))
            }
        }
    }

    fn unify(
        &mut self,
        pattern: &mut Pattern<'_, 's>,
        one: usize,
        other: usize,
        span: Span,
    ) -> Result<()> {
        let (one, other) = (pattern.leader(one), pattern.leader(other));
        self.restrict(pattern, one, &pattern.classes[other].set.clone(), span)?;
        pattern.classes[other].parent = one;
        Ok(())
    }

    fn annotate(
        &mut self,
        pattern: &mut Pattern<'_, 's>,
        class: usize,
        name: &Node<'s>,
    ) -> Result<()> {
        match (pattern.named_class(name.text), self.named_set(name)) {
            (Some(named), _) => self.unify(pattern, class, named, name.span),
            (None, Some(set)) => self.restrict(pattern, class, &set?, name.span),
            (None, None) if name.text.starts_with(char::is_uppercase) => {
                pattern.classes[class].names.push(name.text.to_owned());
                Ok(())
            }
            (None, None) => Err(self.unknown_type(name)),
        }
    }

    /// Adds a node whose element type is in `class`, and the nodes below it.
    fn sub_pattern<'n>(
        &mut self,
        pattern: &mut Pattern<'n, 's>,
        node: &'n Node<'s>,
        class: usize,
        is_attr: bool,
    ) -> Result<usize> {
        let index = pattern.nodes.len();
        if index == MAX_NODES {
            return self.fail(node.span, format!("a pattern may have at most {MAX_NODES} nodes"));
        }
        pattern.nodes.push(PatternNode {
            kind: PatternKind::Any,
            name: None,
            elem: Elem::Var(class),
            span: node.span,
        });
        pattern.mode_names.push(String::new());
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
        annotation.iter().try_for_each(|name| self.annotate(pattern, class, name))?;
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
        self.unify(pattern, pattern.class_of(first), pattern.class_of(index), name.span)
    }

    fn narrow_pattern<'n>(
        &mut self,
        pattern: &mut Pattern<'n, 's>,
        index: usize,
        node: &'n Node<'s>,
    ) -> Result<PatternKind> {
        let [_, container] = &node.children[..] else {
            return self.fail(node.span, "`narrow` takes the name of a container");
        };
        pattern.containers.push(index + 1);
        let class = pattern.class(TypeSet::any());
        let inner = self.sub_pattern(pattern, container, class, false)?;
        match pattern.nodes[inner].kind {
            PatternKind::Any => {}
            // A container follows its `narrow` node.
            PatternKind::Same(first) => self.unify(
                pattern,
                pattern.class_of(first - 1),
                pattern.class_of(index),
                node.span,
            )?,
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
                .ops
                .keys()
                .find(|op| op.rsplit('.').next() == Some(name.text))
                .map(|op| format!("did you mean `{op}`?"));
            let help = as_op.unwrap_or_else(|| {
                format!("a computed constant is matched in brackets, as in `({}(T))`", name.text)
            });
            return Err(self.report(
                Diagnostic::error(name.span, format!("there is no op `{}`", name.text))
                    .with_help(help),
            ));
        }
        let def = self.lanewise_op(node)?;
        self.check_arity(
            node,
            node.all(Kind::pattern).count(),
            def.params.len()..=def.params.len(),
        )?;
        let vars: Vec<_> = def.type_vars.iter().map(|var| pattern.class(var.set.clone())).collect();
        let classes: Vec<_> = def
            .signature()
            .map(|param| match param.elem {
                Elem::Var(var) => vars[var],
                Elem::Fixed(scalar) => pattern.class(TypeSet(vec![TypeClass::One(scalar)])),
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
        self.unify(pattern, pattern.class_of(index), results[result.unwrap_or(0)], node.span)?;
        let mut op = OpPattern {
            op: def.key(),
            params: Vec::new(),
            result,
            result_elems: results.iter().copied().map(Elem::Var).collect(),
            mask: 0,
            value: 0,
            commutes: def.commutative,
        };
        let modes = node.find(Kind::modes).map_or(&[][..], |modes| &modes.children);
        let modes = self.each(modes, |lowerer, mode| {
            lowerer.mode_pattern(&def, mode, &mut op, &mut pattern.mode_names[index])
        });
        let mut operands = def.params.iter().zip(&classes);
        op.params = self.each(node.all(Kind::pattern), |lowerer, operand| {
            let (param, class) = operands.next().expect("the arity was checked");
            lowerer.sub_pattern(pattern, operand, *class, param.is_attr)
        })?;
        modes.map(|_| PatternKind::Op(op))
    }

    fn mode_pattern(
        &mut self,
        def: &OpDef,
        node: &Node<'s>,
        op: &mut OpPattern,
        name: &mut String,
    ) -> Result<()> {
        if node.kind == Kind::copied {
            if node.children.len() > 1 || !name.is_empty() {
                return self.fail(node.span, "a pattern gives its op's modes one name");
            }
            node.children[0].text.clone_into(name);
            return Ok(());
        }
        let (index, case) = self.field_named(def, node.get(Kind::name))?;
        let field = &def.fields[index];
        let value = match (node.has(Kind::expr), node.has(Kind::absent), case) {
            (false, false, Some(case)) => case,
            (false, false, None) if field.is_flag() => 1,
            (false, true, None) if field.optional => 0,
            _ => return self.fail(node.span, "a pattern takes a flag, `!flag`, a case, or `..NAME`; test anything else in a guard"),
        };
        if op.mask & field.mask() != 0 {
            return self.fail(node.span, format!("`{}` is given twice", field.name));
        }
        (op.mask, op.value) = (op.mask | field.mask(), field.set(op.value, value));
        Ok(())
    }
}
