//! Op definitions: first every signature, then the clauses, which may name other ops.

use super::expr::Scope;
use super::inspect::{asks_poison, builds_any, features_in, has_part};
use super::{Item, Lowerer, Reported, Result};
use crate::syntax::{Kind, Node};
use crate::{DefinitionKind, Diagnostic};
use plumb_ir::{Aggregate, Builtin, ExprKind, Meaning, Move, OpBody, OpDef, OpKey, Scalar};

pub(super) fn full_name(item: &Item<'_>) -> String {
    let name = item.node.get(Kind::name).text;
    if item.node.kind == Kind::extern_op {
        format!("@{name}")
    } else {
        format!("{}.{name}", item.owner)
    }
}

/// The names of an op's type variables, params and results.
fn typed_names(def: &OpDef) -> impl Iterator<Item = String> {
    let vars = def.type_vars.iter().map(|var| var.name.clone());
    vars.chain(def.signature().map(|param| param.name.clone()))
}

/// A default of the op's dialect: that of its own file, or else of any.
pub(super) fn dialect_default<'n, 's>(
    item: &Item<'s>,
    dialect: &str,
    items: &'n [Item<'s>],
    keyword: Kind,
) -> Option<&'n Node<'s>> {
    let defaults = items.iter().filter(|other| {
        other.node.kind == Kind::dialect_default
            && other.owner == dialect
            && other.node.has(keyword)
    });
    defaults.map(|other| &other.node).min_by_key(|node| {
        let is_above =
            node.span.file == item.node.span.file && node.span.start < item.node.span.start;
        (!is_above, item.node.span.start.abs_diff(node.span.start) * u32::from(is_above))
    })
}

impl<'t, 's> Lowerer<'t, 's> {
    /// Lowers the signature; false if it has a fault.
    pub(super) fn declare_op(&mut self, item: &'t Item<'s>, items: &[Item<'s>]) -> bool {
        let name = full_name(item);
        if let Err(diagnostic) = self.names.define(DefinitionKind::Op, name.clone(), &item.node) {
            self.report(diagnostic);
            return false;
        }
        let written = item.node.get(Kind::name);
        if let Some((_, short)) =
            written.text.split_once('.').filter(|(head, _)| *head == item.owner)
        {
            let warning = Diagnostic::warning(written.span, format!("this defines `{name}`"));
            self.report(
                warning.with_help(format!("the dialect's name is implied: write `op {short}`")),
            );
        }
        let Ok(def) = self.signature(name.clone(), item, items) else {
            self.faulty_ops.insert(name);
            return false;
        };
        self.defined.ops.insert(name, def);
        true
    }

    pub(super) fn define_op(&mut self, item: &Item<'s>, items: &[Item<'s>]) {
        let mut def = self.defined.ops[&full_name(item)].clone();
        match self.op_clauses(&mut def, item, items) {
            Ok(()) => drop(self.defined.ops.insert(def.name.clone(), def)),
            Err(Reported) => drop(self.faulty_ops.insert(def.name)),
        }
    }

    fn op_clauses(&mut self, def: &mut OpDef, item: &Item<'s>, items: &[Item<'s>]) -> Result<()> {
        let node = &item.node;
        let mut types_only = Scope::of(typed_names(def));
        let conditions = self.each(node.clauses(Kind::WHERE), |lowerer, clause| {
            Ok((
                lowerer.expr(clause.get(Kind::expr), &mut types_only)?,
                clause.after(Kind::ELSE).map(Node::unquoted),
            ))
        });
        let requires = self.each(node.clauses(Kind::REQUIRES), |lowerer, clause| {
            lowerer.expr(clause.get(Kind::expr), &mut types_only)
        });
        let assumes = self.each(node.clauses(Kind::assumes), |lowerer, clause| {
            lowerer.assumed(&clause.children[0])
        });
        let body =
            self.op_body(if let Meaning::Reduce(step) = &def.meaning { step } else { def }, node);
        if let Some(clause) = self.only_clause(node, Kind::COST)? {
            match clause.children[1].innermost() {
                number if number.kind == Kind::number => {
                    def.cost = self.count(number)?.min(OpDef::MAX_COST)
                }
                _ => def.computed_cost = Some(self.expr(&clause.children[1], &mut types_only)?),
            }
        }
        if let Some(clause) = self.only_clause(node, Kind::PACKED)? {
            def.packed = Some(self.packing(def, clause)?);
        }
        def.constants = self.constant_ops(item, items)?;
        if let Some(clause) = self.only_clause(node, Kind::SYNTAX)? {
            def.syntax = Some(self.op_syntax(def, &clause.children[1])?);
        }
        (def.conditions, def.requires, def.assumes) = (conditions?, requires?, assumes?.concat());
        let mut conditions =
            def.conditions.iter().map(|(condition, _)| condition).chain(&def.requires);
        if let Some(expr) =
            conditions.find(|expr| builds_any(&self.defined.functions, expr, &|_| true))
        {
            return self.fail(expr.span, "only a rule may build an op");
        }
        let body = body?;
        match &mut def.meaning {
            Meaning::Lanewise(empty) => **empty = body,
            Meaning::Reduce(_)
                if !body.ub.is_empty() || !body.ensures.is_empty() || body.observes_poison =>
            {
                return self.fail(def.span, "a reduction has no `ub`, `ensures` or `is_poison`");
            }
            Meaning::Reduce(step) => step.meaning = Meaning::Lanewise(Box::new(body)),
            _ => {}
        }
        Ok(())
    }

    fn op_body(&mut self, def: &OpDef, node: &Node<'s>) -> Result<OpBody> {
        let first_field = typed_names(def).count();
        let mut scope =
            Scope::of(typed_names(def).chain(def.fields.iter().map(|field| field.name.clone())));
        let lets = self.each(node.clauses(Kind::binding), |lowerer, clause| {
            lowerer.binding(&clause.children[0], &mut scope)
        });
        let value = self.only_clause(node, Kind::VALUE)?;
        let [ub, poison, values, allow, ensures] =
            [Kind::UB, Kind::POISON, Kind::VALUE, Kind::ALLOW, Kind::ENSURES].map(|keyword| {
                self.each(
                    node.clauses(keyword).flat_map(|clause| clause.all(Kind::expr)),
                    |lowerer, expr| lowerer.expr(expr, &mut scope),
                )
            });
        let bitwise = node.clauses(Kind::BITWISE).count() > 0;
        let body = OpBody {
            lets: lets?,
            ub: ub?,
            poison: poison?,
            values: values?,
            allow: allow?,
            ensures: ensures?,
            bitwise,
            ..OpBody::default()
        };
        let clauses = [&body.ub, &body.poison, &body.values, &body.allow, &body.ensures];
        let exprs: Vec<_> = body
            .lets
            .iter()
            .map(|binding| &binding.value)
            .chain(clauses.into_iter().flatten())
            .collect();
        if !matches!(def.meaning, Meaning::Lanewise(_)) {
            return exprs.first().map_or(Ok(OpBody::default()), |expr| {
                self.fail(expr.span, "`is` has given this op its meaning")
            });
        }
        if let Some(expr) =
            exprs.iter().find(|expr| builds_any(&self.defined.functions, expr, &|_| true))
        {
            return self.fail(
                expr.span,
                "an op's meaning is written with primitives and helpers, not with other ops",
            );
        }

        match (value, body.ensures.first(), body.allow.iter().chain(&body.ensures).next()) {
            (None, None, _) => {
                return self.fail(def.span, "this op needs a `value` or an `ensures`");
            }
            (Some(_), Some(ensures), _) => {
                return self
                    .fail(ensures.span, "with a `value`, other results are given by `allow`");
            }
            (.., Some(open)) if def.results.len() > 1 => {
                return self.fail(open.span, "only an op with one result may leave it open");
            }
            _ => {}
        }
        let is_lazy = |param: &usize| {
            exprs
                .iter()
                .any(|expr| asks_poison(&self.defined.functions, expr, def.type_vars.len() + param))
        };
        let features =
            exprs.iter().flat_map(|expr| features_in(&self.defined.functions, expr)).collect();
        let has = |wanted: fn(&ExprKind) -> bool| {
            exprs.iter().any(|expr| has_part(&self.defined.functions, expr, wanted))
        };
        let names_index = has(|part| matches!(part, ExprKind::Type(Scalar::Index)));
        let observes_poison = has(|part| matches!(part, ExprKind::Builtin(Builtin::IsPoison, _)));
        let lazy = (0..def.params.len()).filter(is_lazy).collect();
        let mut read_modes = 0;
        for expr in &exprs {
            expr.walk(&mut |part| {
                if let ExprKind::Local(slot) = part.kind {
                    let field = slot.checked_sub(first_field).and_then(|at| def.fields.get(at));
                    read_modes |= field.map_or(0, plumb_ir::Field::mask);
                }
            });
        }
        Ok(OpBody { lazy, features, names_index, observes_poison, read_modes, ..body })
    }

    fn packing(&mut self, def: &OpDef, clause: &Node<'s>) -> Result<(Aggregate, OpKey)> {
        let (kind, by) = (&clause.children[1], &clause.children[3]);
        let aggregate = match kind.text {
            _ if def.results.len() < 2 => {
                return self.fail(clause.span, "only several results can be packed");
            }
            "spirv_struct" => Aggregate::SpirvStruct,
            "llvm_struct" => Aggregate::LlvmStruct,
            _ => {
                return self
                    .fail(kind.span, "results are packed in a `spirv_struct` or an `llvm_struct`");
            }
        };
        self.op_that(by, "is extract", |meaning| matches!(meaning, Meaning::Move(Move::Extract)))
            .map(|by| (aggregate, by))
    }

    /// Those that the dialect names; or else its own; or else arith's.
    fn constant_ops(&mut self, item: &Item<'s>, items: &[Item<'s>]) -> Result<Vec<OpKey>> {
        let dialect = if item.node.kind == Kind::extern_op { "llvm" } else { item.owner };
        if let Some(named) = dialect_default(item, dialect, items, Kind::CONSTANTS) {
            return self.each(named.names(), |lowerer, name| {
                lowerer.op_that(name, "is constant", |meaning| matches!(meaning, Meaning::Constant))
            });
        }
        let constants = |dialect: &str| -> Vec<_> {
            self.defined
                .ops
                .values()
                .filter(|def| matches!(def.meaning, Meaning::Constant) && def.dialect() == dialect)
                .map(OpDef::key)
                .collect()
        };
        Ok(Some(constants(dialect))
            .filter(|own| !own.is_empty())
            .unwrap_or_else(|| constants("arith")))
    }
}
