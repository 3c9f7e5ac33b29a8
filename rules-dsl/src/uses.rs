//! What a rule's meaning depends on.

use plumb_ir::{
    Builtin, Expr, ExprKind, FnKey, Meaning, OpDef, OpKey, Outcome, PatternKind, Registry, Rule,
    TypeClass,
};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Uses {
    pub ops: BTreeSet<OpKey>,
    pub functions: BTreeSet<FnKey>,
    pub assumptions: BTreeSet<String>,
    pub reads_known_bits: bool,
}

impl Uses {
    pub fn of(registry: &Registry, rule: &Rule) -> Uses {
        let mut uses =
            Uses { assumptions: rule.assumes.iter().cloned().collect(), ..Uses::default() };
        let mut exprs: Vec<&Expr> = rule
            .lets
            .iter()
            .map(|binding| &binding.value)
            .chain(&rule.guards)
            .chain(&rule.using)
            .collect();
        exprs.extend(rule.approximate.iter().flat_map(|approximation| &approximation.range));
        match &rule.outcome {
            Outcome::Rewrite(result) => exprs.push(result),
            Outcome::Facts(masks) => exprs.extend(masks.iter().flatten()),
        }
        for node in &rule.pattern {
            match &node.kind {
                PatternKind::Op(pattern) => uses.add_op(registry, pattern.op),
                PatternKind::Constant(literal) => exprs.extend(literal),
                _ => {}
            }
        }
        exprs.into_iter().for_each(|expr| uses.add_expr(registry, expr));
        uses
    }

    pub fn add_op(&mut self, registry: &Registry, op: OpKey) {
        if self.ops.insert(op) {
            let def = registry.op(op);
            self.assumptions.extend(def.assumes.iter().cloned());
            def.constants.iter().for_each(|constant| self.add_op(registry, *constant));
            exprs_of(def).for_each(|expr| self.add_expr(registry, expr));
            for class in def.type_vars.iter().flat_map(|var| &var.set.0) {
                if let TypeClass::Declared(ty) = class {
                    let clauses = ty.conditions.iter().map(|(key, _)| *key).chain(ty.invariant);
                    clauses.for_each(|key| self.add_function(registry, key));
                }
            }
        }
    }

    fn add_function(&mut self, registry: &Registry, key: FnKey) {
        if self.functions.insert(key) {
            let function = registry.function(key);
            self.assumptions.extend(function.assumes.iter().cloned());
            self.add_expr(registry, &function.body);
        }
    }

    fn add_expr(&mut self, registry: &Registry, expr: &Expr) {
        expr.walk(&mut |expr| match &expr.kind {
            ExprKind::Op(op, ..) => self.add_op(registry, *op),
            ExprKind::Builtin(
                Builtin::KnownZeros | Builtin::KnownOnes | Builtin::SignCopies,
                _,
            ) => self.reads_known_bits = true,
            ExprKind::Call(key, _) => self.add_function(registry, *key),
            _ => {}
        });
    }
}

fn exprs_of(def: &OpDef) -> impl Iterator<Item = &Expr> {
    let step = if let Meaning::Reduce(step) = &def.meaning { step } else { def };
    let body = if let Meaning::Lanewise(body) = &step.meaning { Some(body) } else { None };
    let meaning = body.into_iter().flat_map(|body| {
        let clauses = [&body.ub, &body.poison, &body.values, &body.allow, &body.ensures]
            .into_iter()
            .flatten();
        body.lets.iter().map(|binding| &binding.value).chain(clauses)
    });
    let computed = def.type_vars.iter().flat_map(|var| &var.computed);
    def.conditions
        .iter()
        .map(|(condition, _)| condition)
        .chain(&def.requires)
        .chain(computed)
        .chain(meaning)
}
