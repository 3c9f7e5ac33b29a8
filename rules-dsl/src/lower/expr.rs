//! Expressions.

use super::{Lowerer, Reported, Result};
use crate::syntax::{Kind, Node};
use crate::{DefinitionKind, did_you_mean};
use ethnum::I256;
use plumb_ir::{BinaryOp, Binding, Expr, ExprKind, OpKey, Rounding, Scalar, Span, UnaryOp};

/// How deep an expression may be with its helpers expanded, since elaboration recurses on it.
pub(super) const MAX_DEPTH: usize = 200;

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
    /// The slot of each rest, and the op that it was matched in.
    pub rests: Vec<(usize, OpKey)>,
    /// The depth of the expression being lowered, and the greatest reached.
    depth: usize,
    pub deepest: usize,
}

impl Scope {
    pub fn of(slots: impl IntoIterator<Item = String>) -> Scope {
        Scope { slots: slots.into_iter().collect(), ..Scope::default() }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.slots.iter().rposition(|slot| slot == name)
    }
}

pub(super) fn at(span: Span, kind: ExprKind) -> Expr {
    Expr { kind, span }
}

impl<'s> Lowerer<'_, 's> {
    /// Lowers the next `levels` of an expression's tree.
    pub(super) fn nested<T>(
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
            Kind::spread => return self.fail(node.span, "only an op takes `..`"),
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
                let arms = self.each(node.all(Kind::arm), |lowerer, arm| lowerer.arm(arm, scope));
                ExprKind::Match(Box::new(subject?), arms?)
            }
            _ => self.application(node, scope)?,
        };
        Ok(at(node.span, kind))
    }

    /// The arm `_` has no cases.
    fn arm(&mut self, arm: &Node<'s>, scope: &mut Scope) -> Result<(Vec<String>, Expr)> {
        let cases = arm.all(Kind::name).filter(|case| case.text != "_");
        let cases = cases.map(|case| case.text.to_owned()).collect();
        Ok((cases, self.expr(arm.get(Kind::expr), scope)?))
    }

    fn is_case(&self, name: &str) -> bool {
        self.cases.contains(name) || Rounding::ALL.iter().any(|mode| mode.name() == name)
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
            return Ok(ExprKind::Member(
                Box::new(at(node.span, ExprKind::Local(slot))),
                field.to_owned(),
            ));
        }
        if let Some(value) = self.option_value(node) {
            return value;
        }
        if !self.is_case(name)
            && let Some(def) = self.declared_type(node)
        {
            let def = def?;
            if def.types.len() + def.values.len() > 0 {
                let help = format!(
                    "give them, as in `{name}(...)`, or use a variable with `for T: {name}`"
                );
                return Err(self.advise(node.span, format!("`{name}` has parameters"), help));
            }
            return Ok(ExprKind::Construct(def, Vec::new()));
        }
        match name {
            "true" | "false" => Ok(ExprKind::Bool(name == "true")),
            "inf" | "nan" => Ok(ExprKind::Real(name.to_owned())),
            _ if self.is_case(name) => Ok(ExprKind::Case(name.to_owned())),
            _ => Scalar::from_name(name)
                .map(ExprKind::Type)
                .ok_or_else(|| self.unknown_name(node, scope)),
        }
    }

    fn unknown_name(&mut self, node: &Node<'s>, scope: &Scope) -> Reported {
        let name = node.text;
        let is_callable = self.defined.ops.contains_key(name)
            || self.names.find(DefinitionKind::Helper, name, node.span).is_some();
        let visible = scope.slots.iter().map(String::as_str).filter(|slot| !slot.is_empty());
        let help = match did_you_mean(name, visible) {
            _ if is_callable => Some(format!("call it, as in `{name}(...)`")),
            None if name.starts_with(char::is_uppercase) => {
                Some(format!("name a type where it is matched, as in `x: {name}`"))
            }
            help => help,
        };
        self.advise(node.span, format!("nothing here is named `{name}`"), help)
    }
}
