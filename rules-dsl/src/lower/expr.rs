//! Expressions and helpers.

use super::{Lowerer, Reported, Result};
use crate::syntax::{Kind, Node};
use crate::{BUILTIN_DIALECTS, DefinitionKind, Diagnostic, Fingerprint, did_you_mean};
use ethnum::I256;
use plumb_ir::{
    BinaryOp, Binding, Builtin, Expr, ExprKind, FnDef, FnKey, Meaning, ModeSetting, OpDef, OpKey,
    Rounding, Scalar, Span, UnaryOp,
};
use std::collections::BTreeMap;

/// How deep an expression may be with its helpers expanded, since elaboration recurses on it.
const MAX_DEPTH: usize = 200;

/// From the loosest to the tightest.
const OPERATORS: [&[(&str, BinaryOp)]; 8] = {
    use BinaryOp::*;
    [
        &[("||", Or)],
        &[("&&", And)],
        &[
            ("==", Equal),
            ("!=", NotEqual),
            ("<", Less),
            ("<=", LessEqual),
            (">", Greater),
            (">=", GreaterEqual),
        ],
        &[("|", BitOr)],
        &[("^", BitXor)],
        &[("&", BitAnd)],
        &[("+", Add), ("-", Subtract)],
        &[("*", Multiply), ("/", Divide), ("%", Remainder)],
    ]
};

/// The names of an environment's slots. A slot that cannot be named has an empty one.
#[derive(Default)]
pub(super) struct Scope {
    pub slots: Vec<String>,
    /// The depth of the expression being lowered, and the greatest reached.
    depth: usize,
    deepest: usize,
}

impl Scope {
    pub fn of(slots: impl IntoIterator<Item = String>) -> Scope {
        Scope { slots: slots.into_iter().collect(), ..Scope::default() }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.slots.iter().rposition(|slot| slot == name)
    }
}

fn at(span: Span, kind: ExprKind) -> Expr {
    Expr { kind, span }
}

impl<'s> Lowerer<'_, 's> {
    /// Lowers the next `levels` of an expression's tree.
    fn nested<T>(
        &mut self,
        levels: usize,
        span: Span,
        scope: &mut Scope,
        lower: impl FnOnce(&mut Self, &mut Scope) -> Result<T>,
    ) -> Result<T> {
        if scope.depth + levels > MAX_DEPTH {
            return self.fail(
                span,
                format!("with its helpers expanded, this is more than {MAX_DEPTH} levels deep"),
            );
        }
        let (depth, slots) = (scope.depth, scope.slots.len());
        scope.depth += levels;
        scope.deepest = scope.deepest.max(scope.depth);
        let lowered = lower(self, scope);
        scope.depth = depth;
        scope.slots.truncate(slots);
        lowered
    }

    pub(super) fn expr(&mut self, node: &Node<'s>, scope: &mut Scope) -> Result<Expr> {
        let node = node.innermost();
        let levels = match node.kind {
            Kind::expr | Kind::if_else => node.children.len() / 2,
            Kind::unary | Kind::block => node.children.len(),
            _ => 1,
        };
        self.nested(levels, node.span, scope, |lowerer, scope| lowerer.expr_inside(node, scope))
    }

    fn expr_inside(&mut self, node: &Node<'s>, scope: &mut Scope) -> Result<Expr> {
        let kind = match node.kind {
            Kind::expr => return self.operators(&node.children, scope),
            Kind::unary => return self.unary(node, scope),
            Kind::block => return self.block(&node.children, scope),
            Kind::tuple if node.children.len() == 1 => return self.expr(&node.children[0], scope),
            Kind::tuple => ExprKind::Tuple(
                self.each(&node.children, |lowerer, part| lowerer.expr(part, scope))?,
            ),
            Kind::number => self.number(node)?,
            Kind::string => ExprKind::Text(node.unquoted()),
            Kind::name => self.name(node, scope)?,
            Kind::if_else => {
                let parts = node
                    .children
                    .iter()
                    .filter(|part| matches!(part.kind, Kind::expr | Kind::block));
                let mut parts = self.each(parts, |lowerer, part| lowerer.expr(part, scope))?;
                while let Some(last) =
                    parts.len().checked_sub(3).map(|start| parts.split_off(start))
                {
                    parts.push(at(
                        node.span,
                        ExprKind::If(last.try_into().expect("there are three")),
                    ));
                }
                return Ok(parts.remove(0));
            }
            Kind::match_cases => {
                let subject = self.expr(node.get(Kind::expr), scope);
                let arms = self.each(node.all(Kind::arm), |lowerer, arm| {
                    let cases = arm
                        .all(Kind::name)
                        .filter(|case| case.text != "_")
                        .map(|case| case.text.to_owned());
                    Ok((cases.collect(), lowerer.expr(arm.get(Kind::expr), scope)?))
                });
                ExprKind::Match(Box::new(subject?), arms?)
            }
            _ => self.application(node, scope)?,
        };
        Ok(at(node.span, kind))
    }

    /// `parts` are operands with operators between them.
    fn operators(&mut self, parts: &[Node<'s>], scope: &mut Scope) -> Result<Expr> {
        let split = OPERATORS.iter().find_map(|level| {
            let find = |index: usize| {
                level
                    .iter()
                    .find(|(text, _)| *text == parts[index].text)
                    .map(|(_, op)| (index, *op))
            };
            (1..parts.len()).step_by(2).rev().find_map(find)
        });
        let Some((index, op)) = split else {
            return self.expr(&parts[0], scope);
        };
        let (left, right) =
            (self.operators(&parts[..index], scope), self.operators(&parts[index + 1..], scope));
        Ok(at(
            parts[0].span.to(parts[parts.len() - 1].span),
            ExprKind::Binary(op, Box::new([left?, right?])),
        ))
    }

    /// A projection binds tightest, then a prefix, then a stated type.
    fn unary(&mut self, node: &Node<'s>, scope: &mut Scope) -> Result<Expr> {
        let prefixes = node.all(Kind::prefix).count();
        let mut expr = self.expr(&node.children[prefixes], scope)?;
        for projection in node.all(Kind::projection) {
            let index = self.count(projection.get(Kind::digits))?;
            expr = at(
                expr.span.to(projection.span),
                ExprKind::Project(Box::new(expr), index as usize),
            );
        }
        for prefix in node.children[..prefixes].iter().rev() {
            let op = match prefix.text {
                "!" => UnaryOp::Not,
                "~" => UnaryOp::Complement,
                _ => UnaryOp::Negate,
            };
            expr = at(prefix.span.to(expr.span), ExprKind::Unary(op, Box::new(expr)));
        }
        if let Some(ascription) = node.find(Kind::ascription) {
            expr = at(
                node.span,
                ExprKind::Ascribe(Box::new([expr, self.expr(&ascription.children[0], scope)?])),
            );
        }
        Ok(expr)
    }

    fn block(&mut self, parts: &[Node<'s>], scope: &mut Scope) -> Result<Expr> {
        let [first, rest @ ..] = parts else { unreachable!("a block ends in an expression") };
        if rest.is_empty() {
            return self.expr(first, scope);
        }
        let (binding, body) = (self.binding(first, scope), self.block(rest, scope));
        Ok(at(
            first.span.to(parts[parts.len() - 1].span),
            ExprKind::Let(Box::new(binding?), Box::new(body?)),
        ))
    }

    /// Lowers a `let`, and adds its names to the scope even if it has a fault.
    pub(super) fn binding(&mut self, node: &Node<'s>, scope: &mut Scope) -> Result<Binding> {
        let value = self.expr(node.get(Kind::expr), scope);
        scope.slots.extend(
            node.names().iter().chain(node.all(Kind::name)).map(|name| name.text.to_owned()),
        );
        Ok(Binding { parts: node.has(Kind::names).then(|| node.names().len()), value: value? })
    }

    fn number(&mut self, node: &Node<'s>) -> Result<ExprKind> {
        let text = node.text.replace('_', "");
        let parsed = match text.strip_prefix("0x") {
            Some(digits) => I256::from_str_radix(digits, 16),
            None if text.contains(['.', 'e', 'E']) && text.len() < 200 => {
                return Ok(ExprKind::Real(text));
            }
            None => I256::from_str_radix(&text, 10),
        };
        parsed.map(ExprKind::Int).or_else(|_| self.fail(node.span, "this number is too large"))
    }

    /// A small whole number.
    pub(super) fn count(&mut self, node: &Node<'s>) -> Result<u32> {
        match matches!(node.kind, Kind::number | Kind::digits)
            .then(|| self.number(node))
            .transpose()?
        {
            Some(ExprKind::Int(number)) if number <= I256::from(u32::MAX) => Ok(number.as_u32()),
            _ => self.fail(node.span, "expected a whole number below 2^32"),
        }
    }

    fn name(&mut self, node: &Node<'s>, scope: &Scope) -> Result<ExprKind> {
        let name = node.text;
        if let Some(slot) = scope.find(name) {
            return Ok(ExprKind::Local(slot));
        }
        if let Some((slot, field)) =
            name.split_once('.').and_then(|(modes, field)| Some((scope.find(modes)?, field)))
        {
            return Ok(ExprKind::Mode(
                Box::new(at(node.span, ExprKind::Local(slot))),
                field.to_owned(),
            ));
        }
        match name {
            "true" | "false" => Ok(ExprKind::Bool(name == "true")),
            "inf" | "nan" => Ok(ExprKind::Real(name.to_owned())),
            _ if self.cases.contains(name)
                || Rounding::ALL.iter().any(|mode| mode.name() == name) =>
            {
                Ok(ExprKind::Case(name.to_owned()))
            }
            _ => Scalar::from_name(name).map(ExprKind::Type).ok_or_else(|| {
                let is_callable = self.ops.contains_key(name)
                    || self.names.find(DefinitionKind::Helper, name, node.span).is_some();
                let help = match did_you_mean(
                    name,
                    scope.slots.iter().map(String::as_str).filter(|slot| !slot.is_empty()),
                ) {
                    _ if is_callable => Some(format!("call it, as in `{name}(...)`")),
                    None if name.starts_with(char::is_uppercase) => {
                        Some(format!("name a type where it is matched, as in `x: {name}`"))
                    }
                    help => help,
                };
                self.report(
                    Diagnostic::error(node.span, format!("nothing here is named `{name}`"))
                        .with_help(help),
                )
            }),
        }
    }

    fn application(&mut self, node: &Node<'s>, scope: &mut Scope) -> Result<ExprKind> {
        let name = node.get(Kind::name);
        let Some(arguments) = node.find(Kind::arguments).map(|arguments| &arguments.children)
        else {
            return self.fail(node.span, "a call needs its arguments, in brackets");
        };
        if name.text == "has" {
            return match &arguments[..] {
                [feature] if feature.innermost().kind == Kind::name => {
                    Ok(ExprKind::Has(feature.innermost().text.replace('.', "_")))
                }
                _ => self.fail(node.span, "`has` takes the name of one feature"),
            };
        }
        let args = self.each(arguments, |lowerer, argument| lowerer.expr(argument, scope));
        if node.has(Kind::CALL) || name.text.contains('.') {
            let def = self.lanewise_op(node)?;
            self.check_arity(node, arguments.len(), def.params.len()..=def.params.len())?;
            let modes = node.find(Kind::modes).map_or(&[][..], |modes| &modes.children);
            let settings =
                self.each(modes, |lowerer, mode| lowerer.mode_setting(&def, mode, scope))?;
            return Ok(ExprKind::Op(def.key(), settings, args?));
        }
        if let Some(modes) = node.find(Kind::modes) {
            return self.fail(modes.span, "only an op has modes");
        }
        if let Some(function) = self.names.find(DefinitionKind::Helper, name.text, name.span) {
            self.check_arity(
                node,
                arguments.len(),
                function.names().len()..=function.names().len(),
            )?;
            if self.helpers.get(&function.span).is_some_and(Option::is_none) {
                return self.fail(
                    node.span,
                    format!("`{}` calls itself, and a helper may not", name.text),
                );
            }
            let (key, depth) = self.helper(function)?;
            return self.nested(depth, node.span, scope, |_, _| Ok(ExprKind::Call(key, args?)));
        }
        let Some(builtin) = Builtin::ALL.iter().find(|builtin| builtin.name() == name.text) else {
            let as_op = self.ops.keys().find(|op| op.rsplit(['.', '@']).next() == Some(name.text));
            let as_op = as_op.map(|op| format!("did you mean `{}`?", op.replace('@', "call ")));
            let help = as_op.or_else(|| {
                self.names.advice(
                    DefinitionKind::Helper,
                    name.text,
                    Builtin::ALL.iter().map(|builtin| builtin.name()),
                )
            });
            return Err(self.report(
                Diagnostic::error(name.span, format!("there is no function `{}`", name.text))
                    .with_help(help),
            ));
        };
        self.check_arity(node, arguments.len(), builtin.arity())?;
        Ok(ExprKind::Builtin(*builtin, args?))
    }

    pub(super) fn check_arity(
        &mut self,
        call: &Node<'s>,
        found: usize,
        wanted: std::ops::RangeInclusive<usize>,
    ) -> Result<()> {
        let count = match (*wanted.start(), *wanted.end()) {
            _ if wanted.contains(&found) => return Ok(()),
            (1, 1) => "1 argument".to_owned(),
            (least, most) if least == most => format!("{most} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        self.fail(
            call.span,
            format!("`{}` takes {count}, but is given {found}", call.get(Kind::name).text),
        )
    }

    /// The op that `name` stands for.
    pub(super) fn op_named(&mut self, name: &str, span: Span) -> Result<OpDef> {
        self.names.find(DefinitionKind::Op, name, span);
        match self.ops.get(name) {
            _ if self.faulty_ops.contains(name) => return Err(Reported),
            Some(def) => return Ok(def.clone()),
            None => {}
        }
        let dialect = if name.starts_with("@__nv_") {
            "libdevice"
        } else {
            name.split('.').next().unwrap_or_default()
        };
        let is_loaded = self
            .names
            .sources
            .0
            .iter()
            .any(|file| file.path.file_stem().is_some_and(|stem| stem == dialect));
        let help = match BUILTIN_DIALECTS.iter().any(|(known, _)| *known == dialect) && !is_loaded {
            true => Some(format!("add `import {dialect}` at the top of the file")),
            false => self.names.advice(DefinitionKind::Op, name, []),
        };
        let message = name.strip_prefix('@').map_or_else(
            || format!("there is no op `{name}`"),
            |callee| format!("there is no extern `{callee}`"),
        );
        Err(self.report(Diagnostic::error(span, message).with_help(help)))
    }

    /// The op or extern that a pattern or an application names, if rules may use it.
    pub(super) fn lanewise_op(&mut self, node: &Node<'s>) -> Result<OpDef> {
        let name = node.get(Kind::name);
        let def = self.op_named(
            &format!("{}{}", if node.has(Kind::CALL) { "@" } else { "" }, name.text),
            name.span,
        )?;
        match def.meaning {
            Meaning::Cast => self.fail(name.span, "a rule sees a boundary cast as `narrow(...)`"),
            Meaning::Move(_) => self.fail(
                name.span,
                "a rule is proved on one lane, so it cannot move lanes; see `lanewise` and `splat`",
            ),
            _ => Ok(def),
        }
    }

    /// The field that a name in an op's brackets belongs to, and its value if the name is a case.
    pub(super) fn field_named(
        &mut self,
        def: &OpDef,
        name: &Node<'s>,
    ) -> Result<(usize, Option<u32>)> {
        let own =
            def.fields.iter().position(|field| field.name == name.text).map(|index| (index, None));
        let case = || {
            def.fields
                .iter()
                .enumerate()
                .find_map(|(index, field)| Some((index, Some(field.case(name.text)?))))
        };
        own.or_else(case).ok_or_else(|| {
            let known: Vec<_> = def
                .fields
                .iter()
                .flat_map(|field| {
                    if field.is_flag() { std::slice::from_ref(&field.name) } else { &field.cases }
                })
                .map(String::as_str)
                .collect();
            let help = did_you_mean(name.text, known.iter().copied())
                .or_else(|| (!known.is_empty()).then(|| format!("it has {}", known.join(", "))));
            self.report(
                Diagnostic::error(
                    name.span,
                    format!("`{}` has no flag or case `{}`", def.name, name.text),
                )
                .with_help(help),
            )
        })
    }

    fn mode_setting(
        &mut self,
        def: &OpDef,
        node: &Node<'s>,
        scope: &mut Scope,
    ) -> Result<ModeSetting> {
        if node.kind == Kind::copied {
            return self
                .each(&node.children, |lowerer, name| lowerer.expr(name, scope))
                .map(ModeSetting::Copy);
        }
        let name = node.get(Kind::name);
        let (index, case) = self.field_named(def, name)?;
        let value = match (node.find(Kind::expr), node.has(Kind::absent), case) {
            (Some(value), false, None) => self.expr(value, scope)?,
            (None, false, Some(_)) => at(name.span, ExprKind::Case(name.text.to_owned())),
            (None, absent, None) if def.fields[index].is_flag() => {
                at(node.span, ExprKind::Bool(!absent))
            }
            _ => return self.fail(node.span, "write a flag, `!flag`, a case, or `mode = VALUE`"),
        };
        Ok(ModeSetting::Set(index, value))
    }

    pub(super) fn assumed(&mut self, assumes: &Node<'s>) -> Result<Vec<String>> {
        self.each(assumes.all(Kind::name), |lowerer, name| {
            match lowerer.names.find(DefinitionKind::Assumption, name.text, name.span) {
                Some(_) => Ok(name.text.to_owned()),
                None => {
                    let help = lowerer.names.advice(DefinitionKind::Assumption, name.text, []);
                    let help = help.unwrap_or_else(|| {
                        format!("declare it, as in `assume {} \"the reason\"`", name.text)
                    });
                    Err(lowerer.report(
                        Diagnostic::error(
                            name.span,
                            format!("there is no assumption `{}`", name.text),
                        )
                        .with_help(help),
                    ))
                }
            }
        })
    }

    /// A helper's key and depth.
    pub(super) fn helper(&mut self, node: &Node<'s>) -> Result<(FnKey, usize)> {
        if let Some(Some(done)) = self.helpers.get(&node.span) {
            return *done;
        }
        if self.helpers.values().filter(|state| state.is_none()).count() > MAX_DEPTH {
            return self.fail(
                node.get(Kind::name).span,
                format!("helpers call each other more than {MAX_DEPTH} deep"),
            );
        }
        self.helpers.insert(node.span, None);
        let mut scope = Scope::of(node.names().iter().map(|name| name.text.to_owned()));
        let assumes =
            node.find(Kind::assumes).map_or(Ok(Vec::new()), |assumes| self.assumed(assumes));
        let done = self.expr(node.get(Kind::expr), &mut scope).and_then(|body| {
            let def = FnDef {
                name: node.get(Kind::name).text.to_owned(),
                arity: node.names().len(),
                body,
                assumes: assumes?,
            };
            let key = FnKey(Fingerprint::of(&def).short());
            self.functions.entry(key).or_insert(def);
            Ok((key, scope.deepest))
        });
        self.helpers.insert(node.span, Some(done));
        done
    }
}

/// Every part of `expr`, and of the helpers that it calls.
fn all_parts<'a>(functions: &'a BTreeMap<FnKey, FnDef>, expr: &'a Expr) -> Vec<&'a ExprKind> {
    let (mut pending, mut seen, mut parts) =
        (vec![expr], std::collections::BTreeSet::new(), Vec::new());
    while let Some(expr) = pending.pop() {
        expr.walk(&mut |part| {
            parts.push(&part.kind);
            if let ExprKind::Call(key, _) = part.kind
                && seen.insert(key)
            {
                pending.push(&functions[&key].body);
            }
        });
    }
    parts
}

pub(super) fn builds_any(
    functions: &BTreeMap<FnKey, FnDef>,
    expr: &Expr,
    wanted: &dyn Fn(OpKey) -> bool,
) -> bool {
    all_parts(functions, expr)
        .iter()
        .any(|part| matches!(part, ExprKind::Op(op, ..) if wanted(*op)))
}

pub(super) fn features_in(functions: &BTreeMap<FnKey, FnDef>, expr: &Expr) -> Vec<String> {
    let feature = |part: &ExprKind| {
        if let ExprKind::Has(feature) = part { Some(feature.clone()) } else { None }
    };
    all_parts(functions, expr).into_iter().filter_map(feature).collect()
}

/// Whether `expr` passes the value in `slot` to `is_poison`, directly or through helpers.
pub(super) fn asks_poison(functions: &BTreeMap<FnKey, FnDef>, expr: &Expr, slot: usize) -> bool {
    let (mut pending, mut seen, mut asks) =
        (vec![(expr, slot)], std::collections::BTreeSet::new(), false);
    while let Some((expr, slot)) = pending.pop() {
        let is_it = |arg: &Expr| matches!(arg.kind, ExprKind::Local(other) if other == slot);
        expr.walk(&mut |part| match &part.kind {
            ExprKind::Builtin(Builtin::IsPoison, args) => asks |= is_it(&args[0]),
            ExprKind::Call(key, args) => {
                let passed = (0..args.len())
                    .filter(|index| is_it(&args[*index]) && seen.insert((*key, *index)));
                pending.extend(passed.map(|index| (&functions[key].body, index)));
            }
            _ => {}
        });
    }
    asks
}
