//! Op definitions: first every signature, then the clauses, which may name other ops.

use super::expr::{Scope, asks_poison, builds_any, features_in};
use super::{Item, Lowerer, Reported, Result};
use crate::syntax::{Kind, Node};
use crate::{DefinitionKind, Diagnostic, did_you_mean};
use plumb_ir::{
    Aggregate, Elem, Extent, Meaning, Move, OpBody, OpDef, OpKey, Param, Scalar, ShapeClass,
    ShapeSet, Structure, TypeSet, TypeVar,
};

const DEFAULT_COST: u32 = 10;

fn full_name(item: &Item<'_>) -> String {
    let name = item.node.get(Kind::name).text;
    if item.node.kind == Kind::extern_op {
        format!("@{name}")
    } else {
        format!("{}.{name}", item.owner)
    }
}

/// The clauses that start with `keyword`.
pub(super) fn clauses<'n, 's>(
    node: &'n Node<'s>,
    keyword: Kind,
) -> impl Iterator<Item = &'n Node<'s>> {
    node.children.iter().filter(move |clause| {
        matches!(clause.kind, Kind::op_clause | Kind::rule_clause)
            && clause.children[0].kind == keyword
    })
}

/// A default of the op's dialect: that of its own file, or else of any.
fn dialect_default<'n, 's>(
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
        match self.signature(name.clone(), item, items) {
            Ok(def) => self.ops.insert(name, def).is_none(),
            Err(Reported) => !self.faulty_ops.insert(name),
        }
    }

    pub(super) fn define_op(&mut self, item: &Item<'s>, items: &[Item<'s>]) {
        let mut def = self.ops[&full_name(item)].clone();
        match self.op_clauses(&mut def, item, items) {
            Ok(()) => drop(self.ops.insert(def.name.clone(), def)),
            Err(Reported) => drop(self.faulty_ops.insert(def.name)),
        }
    }

    /// The one clause that starts with `keyword`, if there is one.
    pub(super) fn only_clause<'n>(
        &mut self,
        node: &'n Node<'s>,
        keyword: Kind,
    ) -> Result<Option<&'n Node<'s>>> {
        let mut found = clauses(node, keyword);
        let first = found.next();
        match found.next() {
            Some(second) => {
                self.fail(second.span, format!("`{}` is given twice", second.children[0].text))
            }
            None => Ok(first),
        }
    }

    fn signature(&mut self, name: String, item: &Item<'s>, items: &[Item<'s>]) -> Result<OpDef> {
        let node = &item.node;
        let bounds = node.find(Kind::bounds).into_iter().flat_map(|bounds| bounds.all(Kind::bound));
        let type_vars = self.each(bounds, |lowerer, bound| {
            let (name, set) = (
                bound.get(Kind::name).text.to_owned(),
                lowerer.type_set(bound.get(Kind::type_set))?,
            );
            Ok(TypeVar { name, set, description: bound.find(Kind::string).map(Node::unquoted) })
        })?;
        let mut lists = node.all(Kind::params);
        let operands = lists.next().map_or(&[][..], |params| &params.children);
        let params = self.each(operands, |lowerer, param| lowerer.param(param, &type_vars));
        let results = match lists.next() {
            Some(results) if results.children.is_empty() => {
                self.fail(results.span, "an op needs a result")
            }
            Some(results) => {
                self.each(&results.children, |lowerer, result| lowerer.param(result, &type_vars))
            }
            None => self
                .param_type("result", node.get(Kind::param_type), &type_vars)
                .map(|result| vec![result]),
        };
        let shapes = self
            .only_clause(node, Kind::SHAPES)?
            .or_else(|| dialect_default(item, item.owner, items, Kind::SHAPES));
        let mut def = OpDef {
            name,
            span: node.get(Kind::name).span,
            params: params?,
            results: results?,
            type_vars,
            variadic: operands.iter().any(|param| param.has(Kind::repeats)),
            shapes: shapes.map_or(Ok(ShapeSet::builtin()), |shapes| {
                self.shape_set(shapes.get(Kind::shape_set))
            })?,
            modes: Vec::new(),
            fields: Vec::new(),
            position: None,
            syntax: None,
            conditions: Vec::new(),
            requires: Vec::new(),
            meaning: Meaning::Lanewise(Box::default()),
            commutative: clauses(node, Kind::COMMUTATIVE).count() > 0,
            partial: clauses(node, Kind::PARTIAL).count() > 0,
            packed: None,
            cost: DEFAULT_COST,
            constants: Vec::new(),
            assumes: Vec::new(),
        };
        if let Some(clause) = self.only_clause(node, Kind::IS)? {
            def.meaning = self.special_meaning(&def, &clause.children[1])?;
        }
        self.each(node.names(), |lowerer, mode| lowerer.add_mode(&mut def, mode))?;
        self.settle_extents(&mut def, operands)?;
        self.check_signature(&def)?;
        Ok(def)
    }

    fn param(&mut self, node: &Node<'s>, vars: &[TypeVar]) -> Result<Param> {
        let mut param =
            self.param_type(node.get(Kind::name).text, node.get(Kind::param_type), vars)?;
        param.is_attr = node.has(Kind::ATTR);
        if node.has(Kind::BROADCAST) {
            param.extent = Extent::Broadcast;
        } else if param.is_attr || node.has(Kind::SINGLE) {
            param.extent = Extent::Scalar;
        }
        Ok(param)
    }

    fn elem(&mut self, name: &Node<'s>, vars: &[TypeVar]) -> Result<Elem> {
        let var = vars.iter().position(|var| var.name == name.text).map(Elem::Var);
        var.or_else(|| Scalar::from_name(name.text).map(Elem::Fixed)).ok_or_else(|| {
            match name.text.starts_with(char::is_uppercase) {
                true => {
                    let help =
                        format!("declare it after the result, as in `for {}: int`", name.text);
                    self.report(
                        Diagnostic::error(
                            name.span,
                            format!("there is no type variable `{}`", name.text),
                        )
                        .with_help(help),
                    )
                }
                false if self.named_set(name).is_some() => {
                    let help = format!("use a variable, as in `a: T` with `for T: {}`", name.text);
                    self.report(
                        Diagnostic::error(name.span, "an operand has one type, not a set")
                            .with_help(help),
                    )
                }
                false => self.unknown_type(name),
            }
        })
    }

    fn param_type(&mut self, name: &str, node: &Node<'s>, vars: &[TypeVar]) -> Result<Param> {
        let head = &node.children[0];
        let (elem, extent) = match (head.text, node.names()) {
            (_, []) => self.elem(head, vars).map(|elem| {
                (elem, if let Elem::Var(_) = elem { Extent::Same } else { Extent::Scalar })
            })?,
            ("bool_like", [model]) => {
                self.elem(model, vars).map(|_| (Elem::Fixed(Scalar::BOOL), Extent::Same))?
            }
            ("like", [model, elem]) => {
                (self.elem(model, vars).and(self.elem(elem, vars))?, Extent::Same)
            }
            _ => {
                return self.fail(
                    node.span,
                    "the type functions are `bool_like(T)` and `like(T, ELEMENT)`",
                );
            }
        };
        let extent = match node.find(Kind::or_scalar) {
            Some(scalar) if self.elem(&scalar.children[0], vars)? == elem => Extent::SameOrScalar,
            Some(scalar) => {
                return self.fail(scalar.span, "the scalar must have the same element type");
            }
            None => extent,
        };
        Ok(Param { name: name.to_owned(), elem, extent, is_attr: false, span: node.span })
    }

    fn special_meaning(&mut self, def: &OpDef, name: &Node<'s>) -> Result<Meaning> {
        let part = usize::from(def.params.get(1).is_some_and(|param| param.name == "part"));
        let kinds = [
            ("constant", Meaning::Constant, 1..=1),
            ("poison", Meaning::Poison, 0..=0),
            ("cast", Meaning::Cast, 1..=1),
            ("extract", Meaning::Move(Move::Extract), 1..=2),
            ("insert", Meaning::Move(Move::Insert { part }), 2..=3),
            ("broadcast", Meaning::Move(Move::Broadcast), 1..=1),
            ("construct", Meaning::Move(Move::Construct), 1..=usize::MAX),
            ("shuffle", Meaning::Move(Move::Shuffle), 2..=2),
            ("reshape", Meaning::Move(Move::Reshape), 1..=1),
        ];
        let Some((_, meaning, operands)) = kinds.iter().find(|(known, ..)| *known == name.text)
        else {
            let help = did_you_mean(name.text, kinds.iter().map(|(known, ..)| *known));
            return Err(self.report(
                Diagnostic::error(name.span, format!("an op cannot be `{}`", name.text))
                    .with_help(help),
            ));
        };
        let is_constant = matches!(meaning, Meaning::Constant);
        let fits = operands.contains(&def.params.len())
            && def.results.len() == 1
            && def.params.iter().all(|param| param.is_attr == is_constant);
        if !fits || is_constant && def.params[0].elem != def.results[0].elem {
            return self.fail(
                name.span,
                format!("this signature does not fit an op that is `{}`", name.text),
            );
        }
        Ok(meaning.clone())
    }

    fn settle_extents(&mut self, def: &mut OpDef, operands: &[Node<'s>]) -> Result<()> {
        let misplaced = operands.iter().enumerate().find(|(index, param)| {
            param.has(Kind::repeats)
                && (index + 1 < operands.len()
                    || !matches!(def.meaning, Meaning::Move(Move::Construct)))
        });
        if let Some((_, param)) = misplaced {
            return self
                .fail(param.span, "only the last operand of an op that `is construct` may repeat");
        }
        if def.callee().is_some() || def.signature().all(|param| param.extent == Extent::Scalar) {
            def.shapes = ShapeSet(vec![ShapeClass::Scalar]);
        }
        let is_scalar = def.shapes.0 == [ShapeClass::Scalar];
        for param in def.params.iter_mut().chain(&mut def.results) {
            param.extent = match def.meaning {
                Meaning::Cast | Meaning::Move(_) => Extent::Free,
                Meaning::Constant => Extent::Same,
                _ if is_scalar => Extent::Same,
                _ => param.extent,
            };
        }
        Ok(())
    }

    fn check_signature(&mut self, def: &OpDef) -> Result<()> {
        let shaped = def.signature().find(|param| param.extent != Extent::Scalar);
        for result in &def.results {
            if let (Extent::Scalar, Elem::Fixed(scalar), Some(shaped)) =
                (result.extent, result.elem, shaped)
            {
                let model = def.type_vars.first().map_or("T", |var| &var.name);
                let fix = if scalar == Scalar::BOOL {
                    format!("bool_like({model})")
                } else {
                    format!("like({model}, {scalar})")
                };
                let message = format!(
                    "the result is a scalar {scalar}, but `{}` may be a vector, with a result for each lane",
                    shaped.name
                );
                return Err(self.report(
                    Diagnostic::error(result.span, message)
                        .with_help(format!("write `{fix}`, or add `shapes scalar`")),
                ));
            }
            if result.is_attr || !matches!(result.extent, Extent::Same | Extent::Free) {
                return self.fail(result.span, "a result has the shape of its op");
            }
            if def.results.len() > 1
                && matches!(result.elem, Elem::Var(_))
                && def.params.iter().all(|param| param.elem != result.elem)
            {
                return self.fail(
                    result.span,
                    "with several results, each one's type must follow from the operands",
                );
            }
        }
        for (index, param) in def.signature().enumerate() {
            if def.signature().take(index).any(|other| other.name == param.name) {
                return self.fail(
                    param.span,
                    format!("two operands or results are named `{}`", param.name),
                );
            }
        }
        if let Some((_, unused)) = def
            .type_vars
            .iter()
            .enumerate()
            .find(|(var, _)| def.signature().all(|param| param.elem != Elem::Var(*var)))
        {
            return self
                .fail(def.span, format!("no operand or result has the type `{}`", unused.name));
        }
        match &def.params[..] {
            _ if def.type_vars.iter().any(|var| var.set == TypeSet::default()) => {
                self.fail(def.span, "a set of types is empty")
            }
            [one, other, ..]
                if (one.elem, one.extent) == (other.elem, other.extent)
                    && !one.is_attr
                    && !other.is_attr =>
            {
                Ok(())
            }
            _ if def.commutative => {
                self.fail(def.span, "a commutative op starts with two operands of one type")
            }
            _ => Ok(()),
        }
    }

    fn op_clauses(&mut self, def: &mut OpDef, item: &Item<'s>, items: &[Item<'s>]) -> Result<()> {
        let node = &item.node;
        let typed = || {
            def.type_vars
                .iter()
                .map(|var| var.name.clone())
                .chain(def.signature().map(|param| param.name.clone()))
        };
        let (mut types_only, scope) = (
            Scope::of(typed()),
            Scope::of(typed().chain(def.fields.iter().map(|field| field.name.clone()))),
        );
        let conditions = self.each(clauses(node, Kind::WHERE), |lowerer, clause| {
            Ok((
                lowerer.expr(clause.get(Kind::expr), &mut types_only)?,
                clause.after(Kind::ELSE).map(Node::unquoted),
            ))
        });
        let requires = self.each(clauses(node, Kind::REQUIRES), |lowerer, clause| {
            lowerer.expr(clause.get(Kind::expr), &mut types_only)
        });
        let assumes = self.each(clauses(node, Kind::assumes), |lowerer, clause| {
            lowerer.assumed(&clause.children[0])
        });
        let body = self.op_body(def, node, scope);
        if let Some(clause) = self.only_clause(node, Kind::COST)? {
            def.cost = self.count(clause.children[1].innermost())?.min(1 << 20);
        }
        if let Some(clause) = self.only_clause(node, Kind::PACKED)? {
            def.packed = Some(self.packing(def, clause)?);
        }
        def.constants = self.constant_ops(item, items)?;
        if let Some(clause) = self.only_clause(node, Kind::SYNTAX)? {
            def.syntax = Some(self.op_syntax(def, &clause.children[1])?);
        }
        (def.conditions, def.requires, def.assumes) = (conditions?, requires?, assumes?.concat());
        let conditions = def.conditions.iter().map(|(condition, _)| condition).chain(&def.requires);
        if let Some(expr) =
            conditions.into_iter().find(|expr| builds_any(&self.functions, expr, &|_| true))
        {
            return self.fail(expr.span, "only a rule may build an op");
        }
        let body = body?;
        if let Meaning::Lanewise(empty) = &mut def.meaning {
            **empty = body;
        }
        Ok(())
    }

    fn op_body(&mut self, def: &OpDef, node: &Node<'s>, mut scope: Scope) -> Result<OpBody> {
        let lets = self.each(clauses(node, Kind::binding), |lowerer, clause| {
            lowerer.binding(&clause.children[0], &mut scope)
        });
        let value = self.only_clause(node, Kind::VALUE)?;
        let [ub, poison, values, allow, ensures] =
            [Kind::UB, Kind::POISON, Kind::VALUE, Kind::ALLOW, Kind::ENSURES].map(|keyword| {
                self.each(
                    clauses(node, keyword).flat_map(|clause| clause.all(Kind::expr)),
                    |lowerer, expr| lowerer.expr(expr, &mut scope),
                )
            });
        let bitwise = clauses(node, Kind::BITWISE).count() > 0;
        let mut body = OpBody {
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
        if let Some(expr) = exprs.iter().find(|expr| builds_any(&self.functions, expr, &|_| true)) {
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
            exprs.iter().any(|expr| asks_poison(&self.functions, expr, def.type_vars.len() + param))
        };
        let features = exprs.iter().flat_map(|expr| features_in(&self.functions, expr)).collect();
        (body.lazy, body.features) = ((0..def.params.len()).filter(is_lazy).collect(), features);
        Ok(body)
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

    /// The op that `name` stands for, which must have a certain meaning.
    pub(super) fn op_that(
        &mut self,
        name: &Node<'s>,
        what: &str,
        fits: impl Fn(&Meaning) -> bool,
    ) -> Result<OpKey> {
        match self.op_named(name.text, name.span)? {
            def if fits(&def.meaning) => Ok(def.key()),
            _ => self.fail(name.span, format!("expected an op that `{what}`")),
        }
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
            self.ops
                .values()
                .filter(|def| matches!(def.meaning, Meaning::Constant) && def.dialect() == dialect)
                .map(OpDef::key)
                .collect()
        };
        Ok(Some(constants(dialect))
            .filter(|own| !own.is_empty())
            .unwrap_or_else(|| constants("arith")))
    }

    pub(super) fn structure(&mut self, item: &Item<'s>) {
        let mut structure = Structure::default();
        for word in item.node.names() {
            match word.text {
                "symbol_table" => structure.symbol_table = true,
                "isolated" => structure.isolated = true,
                "graph" => structure.graph = true,
                "function" => structure.function = true,
                "pure" => structure.pure = true,
                "sealed" => structure.sealed = true,
                "exit" => structure.exit = true,
                _ => drop(self.report(Diagnostic::error(
                    word.span,
                    "expected `symbol_table`, `isolated`, `graph`, `function`, `pure`, `sealed` or `exit`",
                ))),
            }
        }
        self.structures.push((OpKey::of(&full_name(item)), structure));
    }
}
