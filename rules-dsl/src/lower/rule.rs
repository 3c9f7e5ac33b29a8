//! Rules and transfer functions.

use super::expr::Scope;
use super::inspect::builds_any;
use super::pattern::{Pattern, skip_needless_swaps};
use super::{Item, Lowerer, Result};
use crate::syntax::{Kind, Node};
use crate::{DefinitionKind, Example};
use plumb_ir::{
    Approximation, DEFAULT_TARGET, ErrorUnit, Expr, ExprKind, Outcome, PatternKind, Rule, RuleVar,
};

impl<'t, 's> Lowerer<'t, 's> {
    pub(super) fn add_rule(&mut self, item: &'t Item<'s>) {
        let is_transfer = item.node.kind == Kind::transfer;
        let owner = if is_transfer { "known" } else { item.owner };
        let row =
            if item.row.is_empty() { String::new() } else { format!("[{}]", item.row.join(",")) };
        let way = if item.node.has(Kind::both_ways) { ".reverse" } else { "" };
        let name = format!("{owner}/{}{way}{row}", item.node.get(Kind::name).text);
        let target = if is_transfer {
            DEFAULT_TARGET.to_owned()
        } else {
            self.pass_named(owner).target.clone()
        };
        let defined = self
            .names
            .define(DefinitionKind::Rule, name.clone(), &item.node)
            .map_err(|diagnostic| self.report(diagnostic));
        if !is_transfer {
            let of_target = self.defined.targets.iter().filter(|it| it.name == target);
            self.options = of_target.flat_map(|target| target.options.clone()).collect();
            let own = self.pass_named(owner).options.clone();
            self.options.splice(..0, own);
        }
        let rule = self.rule(name, target, item);
        self.options.clear();
        let Ok(rule) = rule.and_then(|rule| defined.map(|()| rule)) else { return };
        let index = self.defined.rules.len();
        self.defined.rules.push(rule);
        if !is_transfer {
            self.pass_named(owner).rules.push(index);
        }
        // The rows of a table share their examples.
        let mut examples: Vec<_> = item.node.clauses(Kind::EXAMPLE).collect();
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

    fn rule(&mut self, name: String, mut target: String, item: &Item<'s>) -> Result<Rule> {
        let node = &item.node;
        let span = node.get(Kind::name).span;
        let mut pattern = self.left_side(node.get(Kind::pattern))?;
        let bounds =
            node.clauses(Kind::bounds).flat_map(|clause| clause.children[0].all(Kind::bound));
        self.each(bounds, |lowerer, bound| lowerer.bound(&mut pattern.classes, bound))?;
        let (type_vars, mut scope) = self.rule_scope(&mut pattern)?;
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
        let own_lets = self.each(node.clauses(Kind::binding), |lowerer, clause| {
            lowerer.binding(&clause.children[0], &mut scope)
        });
        let guards = self.each(node.clauses(Kind::IF), |lowerer, clause| {
            lowerer.expr(&clause.children[1], &mut scope)
        });
        let (outcome, using) = (self.outcome(node, &mut scope), self.using(node, &mut scope));
        let assumes = self.each(node.clauses(Kind::assumes), |lowerer, clause| {
            lowerer.assumed(&clause.children[0])
        });
        let shapes = self
            .only_clause(node, Kind::ON)?
            .map(|clause| self.shape_set(&clause.children[1]))
            .transpose();
        let approximate = self
            .only_clause(node, Kind::APPROXIMATE)?
            .map(|clause| self.approximation(item, clause, &mut scope))
            .transpose();
        if let Some(clause) = self.only_clause(node, Kind::TARGET)? {
            if clause.children[1].text != DEFAULT_TARGET {
                return self.fail(clause.span, "a rule has the target of its pass, or `builtin`");
            }
            DEFAULT_TARGET.clone_into(&mut target);
        }
        lets.extend(own_lets?);
        let guards = guards?;
        let saturates = node.kind == Kind::rule && self.pass_named(item.owner).saturates;
        if let Some(arrow) =
            node.find(Kind::both_ways).filter(|_| !saturates && !node.has(Kind::OPTIONAL))
        {
            let help = "add `saturate` to the pass, or `optional` to the rule".to_owned();
            return Err(self.advise(
                arrow.span,
                "these two rules would undo each other for ever",
                help,
            ));
        }
        // Saturation wants the result of each order, and not only one.
        skip_needless_swaps(
            &mut pattern.nodes,
            guards.is_empty() && node.kind == Kind::rule && !saturates,
        );
        let mut rule = Rule {
            name,
            span,
            target,
            type_vars,
            pattern: pattern.nodes,
            shapes: shapes?,
            lets,
            guards,
            using: using?,
            moves_lanes: false,
            outcome: outcome?,
            lanewise: node.has(Kind::LANEWISE),
            optional: saturates || node.has(Kind::OPTIONAL),
            approximate: approximate?,
            assumes: assumes?.concat(),
        };
        rule.moves_lanes = self.moves_lanes(&rule)?;
        Ok(rule)
    }

    /// Whether either side has an op that moves lanes. Such a rule can do less of the rest.
    fn moves_lanes(&mut self, rule: &Rule) -> Result<bool> {
        let moving = self.defined.ops.values().filter(|def| def.moves_lanes());
        let moving = Vec::from_iter(moving.map(|def| def.key()));
        let result = if let Outcome::Rewrite(result) = &rule.outcome { Some(result) } else { None };
        let mut exprs = rule.lets.iter().map(|binding| &binding.value).chain(result);
        let has = |wanted: &dyn Fn(&PatternKind) -> bool| {
            rule.pattern.iter().any(|node| wanted(&node.kind))
        };
        if !has(&|kind| matches!(kind, PatternKind::Op(op) if moving.contains(&op.op)))
            && !exprs
                .any(|expr| builds_any(&self.defined.functions, expr, &|op| moving.contains(&op)))
        {
            return Ok(false);
        }
        let faults = [
            (result.is_none(), "be a transfer function"),
            (rule.lanewise, "be `lanewise`"),
            (rule.approximate.is_some(), "be approximate"),
            (!rule.using.is_empty(), "use a lemma"),
            (rule.shapes.is_some(), "have `on`: test `lanes(x)` in a guard"),
            (has(&|kind| matches!(kind, PatternKind::Narrow(_))), "convert types"),
        ];
        match faults.into_iter().find(|(is_so, _)| *is_so) {
            Some((_, what)) => {
                self.fail(rule.span, format!("a rule that moves lanes cannot {what}"))
            }
            None => Ok(true),
        }
    }

    fn rule_scope(&mut self, pattern: &mut Pattern<'_, 's>) -> Result<(Vec<RuleVar>, Scope)> {
        let values: Vec<_> =
            pattern.nodes.iter().map(|node| node.name.clone().unwrap_or_default()).collect();
        let names = [values, pattern.mode_names.clone()].concat();
        for (index, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            if names[..index].contains(name) || pattern.classes.named(name).is_some() {
                return self.fail(
                    pattern.nodes[index % pattern.nodes.len()].span,
                    format!("`{name}` names two things in this pattern"),
                );
            }
        }
        let vars = pattern.finish();
        let mut scope = Scope::of(
            vars.iter()
                .map(|var| if var.name.starts_with('_') { String::new() } else { var.name.clone() })
                .chain(names),
        );
        scope.rests = pattern.rests.iter().map(|(node, op)| (vars.len() + node, *op)).collect();
        Ok((vars, scope))
    }

    fn outcome(&mut self, node: &Node<'s>, scope: &mut Scope) -> Result<Outcome> {
        if node.kind == Kind::rule {
            return self.expr(node.get(Kind::expr), scope).map(Outcome::Rewrite);
        }
        if let Some(clause) = [Kind::APPROXIMATE, Kind::EXAMPLE, Kind::ON]
            .into_iter()
            .find_map(|keyword| node.clauses(keyword).next())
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

    fn approximation(
        &mut self,
        item: &Item<'s>,
        clause: &Node<'s>,
        scope: &mut Scope,
    ) -> Result<Approximation> {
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
            written_range: clause.after(Kind::WHEN).map(|range| item.written(range)),
            range: clause.after(Kind::WHEN).map(|range| self.expr(range, scope)).transpose()?,
        })
    }
}
