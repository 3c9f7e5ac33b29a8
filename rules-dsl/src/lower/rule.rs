//! Passes, rules and transfer functions.

use super::expr::Scope;
use super::op::clauses;
use super::pattern::Pattern;
use super::{Item, Lowerer, Result};
use crate::syntax::{Kind, Node};
use crate::{DefinitionKind, Diagnostic, Example};
use plumb_ir::{
    Approximation, DEFAULT_TARGET, ErrorUnit, Expr, ExprKind, OpFilter, Outcome, PassDef,
    PatternKind, PatternNode, Rule, RuleVar,
};

/// The most choices of types that one rule may have.
const MAX_ASSIGNMENTS: usize = 200_000;

impl<'t, 's> Lowerer<'t, 's> {
    fn pass_named(&mut self, name: &str) -> &mut PassDef {
        let index =
            self.passes.iter().position(|pass| pass.name == name).unwrap_or(self.passes.len());
        if index == self.passes.len() {
            self.passes.push(PassDef {
                name: name.to_owned(),
                target: DEFAULT_TARGET.to_owned(),
                ..PassDef::default()
            });
        }
        &mut self.passes[index]
    }

    /// Lowers the head of a `pass` block, or one of its statements.
    pub(super) fn pass_item(&mut self, item: &Item<'s>) {
        let (node, doc) = (&item.node, self.names.doc(item.node.span));
        let filters = node.names().iter().map(|name| OpFilter(name.text.to_owned()));
        let pass = self.pass_named(item.owner);
        match node.children[0].kind {
            Kind::PASS if pass.summary.is_empty() => pass.summary = doc,
            Kind::ILLEGAL => pass.illegal.extend(filters),
            Kind::LEGAL => pass.legal.extend(filters),
            Kind::CLEANUP => pass.cleanup = true,
            Kind::RECONCILE => pass.reconcile = true,
            Kind::FOLD => {
                pass.fold.extend(filters);
                for name in node.names() {
                    if !self.ops.keys().any(|op| OpFilter(name.text.to_owned()).contains(op)) {
                        let _ = self.op_named(name.text, name.span);
                    }
                }
            }
            Kind::TARGET => drop(self.set_target(item.owner, &node.children[1])),
            _ => {}
        }
        if matches!(node.children[0].kind, Kind::ILLEGAL | Kind::LEGAL) {
            node.names().iter().for_each(|name| self.warn_if_misspelt(name));
        }
    }

    /// An op need not be defined to be illegal, so only a name that is one slip from a known one is suspect.
    fn warn_if_misspelt(&mut self, name: &Node<'s>) {
        self.names.find(DefinitionKind::Op, name.text, name.span);
        let known = self.ops.values().flat_map(|def| [&def.name[..], def.dialect()]);
        let nearest =
            known.map(|known| (strsim::damerau_levenshtein(known, name.text), known)).min();
        if let Some((1, nearest)) = nearest {
            let warning = Diagnostic::warning(
                name.span,
                format!("no op or dialect `{}` is defined", name.text),
            );
            self.report(warning.with_help(format!("did you mean `{nearest}`?")));
        }
    }

    fn set_target(&mut self, pass: &str, name: &Node<'s>) -> Result<()> {
        if self.names.find(DefinitionKind::Target, name.text, name.span).is_none() {
            let help = self
                .names
                .advice(DefinitionKind::Target, name.text, [])
                .unwrap_or_else(|| "import the file that defines it".into());
            return Err(self.report(
                Diagnostic::error(name.span, format!("there is no target `{}`", name.text))
                    .with_help(help),
            ));
        }
        match std::mem::replace(&mut self.pass_named(pass).target, name.text.to_owned()) {
            other if other != DEFAULT_TARGET && other != name.text => {
                self.fail(name.span, format!("this pass has the target `{other}` already"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn add_rule(&mut self, item: &'t Item<'s>) {
        let is_transfer = item.node.kind == Kind::transfer;
        let owner = if is_transfer { "known" } else { item.owner };
        let row =
            if item.row.is_empty() { String::new() } else { format!("[{}]", item.row.join(",")) };
        let name = format!("{owner}/{}{row}", item.node.get(Kind::name).text);
        let target = if is_transfer {
            DEFAULT_TARGET.to_owned()
        } else {
            self.pass_named(owner).target.clone()
        };
        let defined = self
            .names
            .define(DefinitionKind::Rule, name.clone(), &item.node)
            .map_err(|diagnostic| self.report(diagnostic));
        let Ok(rule) = self.rule(name, target, &item.node).and_then(|rule| defined.map(|()| rule))
        else {
            return;
        };
        let index = self.rules.len();
        self.rules.push(rule);
        if !is_transfer {
            self.pass_named(owner).rules.push(index);
        }
        // The rows of a table share their examples.
        let mut examples: Vec<_> = clauses(&item.node, Kind::EXAMPLE).collect();
        examples.retain(|clause| self.examples.iter().all(|known| known.span != clause.span));
        self.examples.extend(examples.into_iter().map(|clause| {
            let mut texts = clause.all(Kind::string).map(Node::unquoted);
            Example {
                rule: format!("{owner}/{}", item.node.get(Kind::name).text),
                input: texts.next().unwrap_or_default(),
                output: texts.next(),
                span: clause.span,
            }
        }));
    }

    fn rule(&mut self, name: String, mut target: String, node: &Node<'s>) -> Result<Rule> {
        let span = node.get(Kind::name).span;
        let mut pattern = self.left_side(node.get(Kind::pattern))?;
        let bounds =
            clauses(node, Kind::bounds).flat_map(|clause| clause.children[0].all(Kind::bound));
        self.each(bounds, |lowerer, bound| lowerer.bound(&mut pattern, bound))?;
        let (type_vars, mut scope) = self.rule_scope(&mut pattern)?;
        let count = type_vars
            .iter()
            .filter(|var| !var.is_container)
            .map(|var| var.proved.members(true).len());
        if count.fold(1usize, usize::saturating_mul) > MAX_ASSIGNMENTS {
            return self.fail(span, format!("this rule has more than {MAX_ASSIGNMENTS} choices of types: narrow them with `for`"));
        }
        for (index, literal) in std::mem::take(&mut pattern.literals) {
            pattern.nodes[index].kind =
                PatternKind::Constant(Some(self.expr(literal, &mut scope)?));
        }
        // A type that was given several names has one slot, and a `let` for each other name.
        let mut lets = Vec::new();
        for (var, alias) in pattern.type_aliases.drain(..) {
            scope.slots.push(alias);
            lets.push(plumb_ir::Binding {
                parts: None,
                value: Expr { kind: ExprKind::Local(var), span },
            });
        }
        let own_lets = self.each(clauses(node, Kind::binding), |lowerer, clause| {
            lowerer.binding(&clause.children[0], &mut scope)
        });
        let guards = self.each(clauses(node, Kind::IF), |lowerer, clause| {
            lowerer.expr(&clause.children[1], &mut scope)
        });
        let outcome = self.outcome(node, &mut scope);
        let assumes = self.each(clauses(node, Kind::assumes), |lowerer, clause| {
            lowerer.assumed(&clause.children[0])
        });
        let shapes = self
            .only_clause(node, Kind::ON)?
            .map(|clause| self.shape_set(&clause.children[1]))
            .transpose();
        let approximate = self
            .only_clause(node, Kind::APPROXIMATE)?
            .map(|clause| self.approximation(clause, &mut scope))
            .transpose();
        if let Some(clause) = self.only_clause(node, Kind::TARGET)? {
            if clause.children[1].text != DEFAULT_TARGET {
                return self.fail(clause.span, "a rule has the target of its pass, or `builtin`");
            }
            DEFAULT_TARGET.clone_into(&mut target);
        }
        lets.extend(own_lets?);
        let guards = guards?;
        skip_needless_swaps(&mut pattern.nodes, guards.is_empty() && node.kind == Kind::rule);
        Ok(Rule {
            name,
            span,
            target,
            type_vars,
            pattern: pattern.nodes,
            shapes: shapes?,
            lets,
            guards,
            outcome: outcome?,
            lanewise: node.has(Kind::LANEWISE),
            optional: node.has(Kind::OPTIONAL),
            parametric: false,
            approximate: approximate?,
            assumes: assumes?.concat(),
        })
    }

    fn rule_scope(&mut self, pattern: &mut Pattern<'_, 's>) -> Result<(Vec<RuleVar>, Scope)> {
        let values: Vec<_> =
            pattern.nodes.iter().map(|node| node.name.clone().unwrap_or_default()).collect();
        let names = [values, pattern.mode_names.clone()].concat();
        for (index, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            if names[..index].contains(name) || pattern.names_type(name) {
                return self.fail(
                    pattern.nodes[index % pattern.nodes.len()].span,
                    format!("`{name}` names two things in this pattern"),
                );
            }
        }
        let vars = pattern.finish();
        let scope = Scope::of(
            vars.iter()
                .map(|var| if var.name.starts_with('_') { String::new() } else { var.name.clone() })
                .chain(names),
        );
        Ok((vars, scope))
    }

    fn outcome(&mut self, node: &Node<'s>, scope: &mut Scope) -> Result<Outcome> {
        if node.kind == Kind::rule {
            return self.expr(node.get(Kind::expr), scope).map(Outcome::Rewrite);
        }
        if let Some(clause) = [Kind::APPROXIMATE, Kind::EXAMPLE, Kind::ON]
            .into_iter()
            .find_map(|keyword| clauses(node, keyword).next())
        {
            return self.fail(
                clause.span,
                format!("a transfer function cannot have `{}`", clause.children[0].text),
            );
        }
        let mut masks = [None, None, None];
        for mask in node.all(Kind::mask) {
            let index = [Kind::ZEROS, Kind::ONES, Kind::SIGNS]
                .iter()
                .position(|keyword| mask.has(*keyword))
                .unwrap_or_default();
            if masks[index].replace(self.expr(&mask.children[1], scope)?).is_some() {
                return self.fail(mask.span, format!("`{}` is given twice", mask.children[0].text));
            }
        }
        Ok(Outcome::Facts(Box::new(masks)))
    }

    fn approximation(&mut self, clause: &Node<'s>, scope: &mut Scope) -> Result<Approximation> {
        let (error, unit) = (&clause.children[2], &clause.children[3]);
        let Some(error) =
            error.text.replace('_', "").parse().ok().filter(|error: &f64| error.is_finite())
        else {
            return self.fail(error.span, "expected the size of the error, as a decimal number");
        };
        let unit = match unit.text {
            "ulp" => ErrorUnit::Ulp,
            "absolute" => ErrorUnit::Absolute,
            "relative" => ErrorUnit::Relative,
            _ => return self.fail(unit.span, "an error is in `ulp`, `absolute` or `relative`"),
        };
        Ok(Approximation {
            error,
            unit,
            range: clause.after(Kind::WHEN).map(|range| self.expr(range, scope)).transpose()?,
        })
    }
}

/// Swapping two operands finds nothing new if they are the same, or if nothing tells them apart.
fn skip_needless_swaps(nodes: &mut [PatternNode], is_unguarded: bool) {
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
