//! Evaluation of operators, conditions, bindings and helper calls.

use crate::value::{Val, expected, field_value, needs_widths};
use crate::{Elaborator, Number, Refusal, Result};
use plumb_ir::{BinaryOp, Binding, Expr, ExprKind, Parameter, Prim, Scalar, Span, Term, UnaryOp};

/// The most operations in a number that depends on open widths.
const MAX_NUMBER_SIZE: usize = 64;

impl<'a> Elaborator<'a, '_> {
    /// `want` is used only by what has no type of its own.
    pub(crate) fn eval(
        &mut self,
        expr: &'a Expr,
        env: &[Val<'a>],
        want: Option<Scalar>,
    ) -> Result<Val<'a>> {
        let span = expr.span;
        self.fuel = self
            .fuel
            .checked_sub(1)
            .ok_or_else(|| Refusal::error(span, "this definition expands too far"))?;
        let typed = match &expr.kind {
            ExprKind::Int(number) => Some(Val::Int(Number::Fixed(*number))),
            ExprKind::Real(text) => Some(Val::Real(text.as_str().into())),
            ExprKind::Bool(value) => Some(self.truth(*value)),
            ExprKind::Text(text) => Some(Val::Text(text)),
            ExprKind::Type(scalar) => Some(Val::Type(*scalar)),
            ExprKind::Case(name) => Some(Val::Case(name)),
            ExprKind::Local(slot) => Some(env[*slot].clone()),
            ExprKind::Has(feature) => Some(self.truth(self.machine.environment.has(feature))),
            ExprKind::Option(name, scalar) => {
                let option = Parameter::Option(plumb_ir::symbol(name));
                Some(Val::Bits(self.terms.parameter(option, scalar.bits(0)), *scalar))
            }
            ExprKind::Construct(def, args) => {
                let args = self.eval_all(args, env)?;
                Some(self.construct(*def, &args, span)?)
            }
            ExprKind::Spread(rest) => {
                let rest = self.eval(rest, env, None)?;
                Some(self.spread(rest, span))
            }
            ExprKind::Unary(op, inner) => self.unary(*op, inner, env, want)?,
            ExprKind::Binary(op, pair) => self.binary(*op, pair, env, want, span)?,
            ExprKind::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                let condition = self.condition(condition, env)?;
                self.choose(vec![(condition, then)], otherwise, env, want)?
            }
            ExprKind::Match(subject, arms) => self.match_cases(subject, arms, env, want)?,
            ExprKind::Let(binding, body) => {
                let mut env = env.to_vec();
                self.bind(binding, &mut env)?;
                Some(self.eval(body, &env, want)?)
            }
            ExprKind::Tuple(parts) => Some(Val::Tuple(
                parts.iter().map(|part| self.eval(part, env, None)).collect::<Result<_>>()?,
            )),
            ExprKind::Project(tuple, index) => match self.eval(tuple, env, None)? {
                Val::Tuple(parts) if *index < parts.len() => Some(parts[*index].clone()),
                other => {
                    return Err(expected(span, &format!("at least {} results", index + 1), &other));
                }
            },
            ExprKind::Member(modes, name) => match self.eval(modes, env, None)? {
                Val::Modes(def, terms) => {
                    match def.fields.iter().position(|field| field.name == *name) {
                        Some(at) => Some(field_value(terms[at], &def.fields[at])),
                        None => {
                            return Err(Refusal::error(
                                span,
                                format!("`{}` has no flag or enum `{name}`", def.name),
                            ));
                        }
                    }
                }
                other => Some(self.member_of_declared(other, name, span)?),
            },
            ExprKind::Ascribe(pair) => {
                let stated = self.eval(&pair[1], env, None)?;
                let scalar = self.type_in(&stated, pair[1].span)?;
                let value = self.eval(&pair[0], env, Some(scalar))?;
                Some(self.coerce(value, scalar, pair[0].span)?)
            }
            ExprKind::Builtin(builtin, args) => {
                let args = self.eval_all(args, env)?;
                self.builtin(*builtin, &args, want, span)?
            }
            ExprKind::Call(key, args) if self.machine.registry.function(*key).is_lemma => {
                let (def, args) = (self.machine.registry.function(*key), self.eval_all(args, env)?);
                Some(self.lemma(def, &args).map_err(|refusal| refusal.called_from(span))?)
            }
            ExprKind::Call(key, args) => {
                let args: Vec<_> =
                    args.iter().map(|arg| self.eval(arg, env, None)).collect::<Result<_>>()?;
                let body = &self.machine.registry.function(*key).body;
                match self.eval(body, &args, want).map_err(|refusal| refusal.called_from(span))? {
                    Val::Untyped(..) => None,
                    value => Some(value),
                }
            }
            ExprKind::Op(key, settings, args) => {
                self.build_op(*key, settings, args, env, want, span)?
            }
        };
        match (typed, want) {
            (Some(Val::Untyped(inner, env)), Some(_)) => self.eval(inner, &env, want),
            (Some(value), _) => Ok(value),
            (None, _) => Ok(Val::Untyped(expr, env.into())),
        }
    }

    pub(crate) fn eval_all(
        &mut self,
        exprs: &'a [Expr],
        env: &[Val<'a>],
    ) -> Result<Vec<(Val<'a>, Span)>> {
        exprs.iter().map(|expr| Ok((self.eval(expr, env, None)?, expr.span))).collect()
    }

    pub(crate) fn bind(&mut self, binding: &'a Binding, env: &mut Vec<Val<'a>>) -> Result<()> {
        match (self.eval(&binding.value, env, None)?, binding.parts) {
            (value, None) => env.push(value),
            (Val::Tuple(parts), Some(count)) if parts.len() == count => {
                env.extend(parts.iter().cloned())
            }
            (other, Some(count)) => {
                return Err(expected(binding.value.span, &format!("{count} results"), &other));
            }
        }
        Ok(())
    }

    fn unary(
        &mut self,
        op: UnaryOp,
        inner: &'a Expr,
        env: &[Val<'a>],
        want: Option<Scalar>,
    ) -> Result<Option<Val<'a>>> {
        if op == UnaryOp::Not {
            let condition = self.condition(inner, env)?;
            return Ok(Some(Val::Bits(self.terms.not(condition), Scalar::BOOL)));
        }
        match (op, self.eval(inner, env, None)?) {
            (UnaryOp::Negate, Val::Int(Number::Fixed(number))) => {
                Ok(Some(Val::Int(Number::Fixed(number.wrapping_neg()))))
            }
            (UnaryOp::Negate, Val::Int(number)) => {
                self.static_binary(BinaryOp::Subtract, 0.into(), number, inner.span).map(Some)
            }
            (UnaryOp::Negate, Val::Real(text)) => Ok(Some(Val::Real(
                text.strip_prefix('-').map_or_else(|| format!("-{text}").into(), Into::into),
            ))),
            (UnaryOp::Negate, value) => self.int_prim(
                Prim::Sub,
                &[(Val::Int(0.into()), inner.span), (value, inner.span)],
                want,
            ),
            // Not static: `~low_bits(bits(T))` is zero in `T`, but as a number it would not fit.
            (_, value) => self.int_prim(Prim::Not, &[(value, inner.span)], want),
        }
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        pair: &'a [Expr; 2],
        env: &[Val<'a>],
        want: Option<Scalar>,
        span: Span,
    ) -> Result<Option<Val<'a>>> {
        if let BinaryOp::And | BinaryOp::Or = op {
            let left = self.condition(&pair[0], env)?;
            if self.terms.as_bool(left) == Some(op == BinaryOp::Or) {
                return Ok(Some(Val::Bits(left, Scalar::BOOL)));
            }
            let right = self.condition(&pair[1], env)?;
            let prim = if op == BinaryOp::And { Prim::And } else { Prim::Or };
            return Ok(Some(Val::Bits(self.terms.apply(prim, &[left, right]), Scalar::BOOL)));
        }
        let values = self.eval_all(pair, env)?;
        if let (Val::Int(left), Val::Int(right)) = (&values[0].0, &values[1].0) {
            return self.static_binary(op, left.clone(), right.clone(), span).map(Some);
        }
        let prim = match op {
            BinaryOp::Equal | BinaryOp::NotEqual => {
                let equal = self.equal(&values, span)?;
                let result = if op == BinaryOp::Equal { equal } else { self.terms.not(equal) };
                return Ok(Some(Val::Bits(result, Scalar::BOOL)));
            }
            _ if let Some(prim) = op.prim() => prim,
            _ => {
                let divides = matches!(op, BinaryOp::Divide | BinaryOp::Remainder);
                let is_float =
                    values.iter().any(|(value, _)| value.elem().and_then(Scalar::float).is_some());
                let message = match (divides, is_float) {
                    (true, true) => "a float is divided with `fdiv`",
                    (false, true) => {
                        "floats are compared with `flt`, `fle` and the like, which are false of a NaN"
                    }
                    (true, false) => {
                        "an integer has no sign: divide with `udiv`, `sdiv`, `urem` or `srem`"
                    }
                    (false, false) => {
                        "an integer has no sign: compare with `ult`, `slt`, `ule` or `sle`"
                    }
                };
                return Err(Refusal::error(span, message));
            }
        };
        self.int_prim(prim, &values, want)
    }

    fn static_binary(
        &mut self,
        op: BinaryOp,
        left: Number,
        right: Number,
        span: Span,
    ) -> Result<Val<'a>> {
        let number = left.with(op, right);
        if op.prim().is_none() && !matches!(op, BinaryOp::Divide | BinaryOp::Remainder) {
            return Ok(self.truth(self.machine.ask(&number)));
        }
        if number.size(MAX_NUMBER_SIZE) > MAX_NUMBER_SIZE {
            return Err(needs_widths(span, &number));
        }
        let has_value = number.fixed().is_some()
            || !number.vars().is_empty()
                && self.machine.ask(
                    &number
                        .clone()
                        .with(BinaryOp::Multiply, 0.into())
                        .with(BinaryOp::Equal, 0.into()),
                );
        match has_value {
            true => Ok(Val::Int(number)),
            false => Err(Refusal::error(span, "this divides by zero, or is too large")),
        }
    }

    fn equal(&mut self, values: &[(Val<'a>, Span)], span: Span) -> Result<Term> {
        match (&values[0].0, &values[1].0) {
            // In a proof one opaque type stands for them all, so no proof covers two that differ.
            (Val::Type(Scalar::Opaque(left)), Val::Type(Scalar::Opaque(right)))
                if left != right && !self.is_deciding =>
            {
                Err(Refusal::inapplicable(span, "it is not proved for two different opaque types"))
            }
            (Val::Type(left), Val::Type(right)) => self.same_type(*left, *right, span),
            (Val::Case(left), Val::Case(right)) | (Val::Text(left), Val::Text(right)) => {
                Ok(self.terms.bool(left == right))
            }
            (Val::Enum(term, field), Val::Case(name))
            | (Val::Case(name), Val::Enum(term, field)) => self.is_case(*term, field, name, span),
            (left @ Val::Enum(_, field), right @ Val::Enum(..)) => {
                let left = self.renumber(left, field.width(), &|name| field.case(name), span)?;
                let right = self.renumber(right, field.width(), &|name| field.case(name), span)?;
                Ok(self.terms.eq(left, right))
            }
            _ => match self.alike(values, None)? {
                Some((args, _)) => Ok(self.terms.eq(args[0], args[1])),
                None => Err(Refusal::error(
                    span,
                    "neither side of this comparison has a type: state one with `: TYPE`",
                )),
            },
        }
    }

    fn match_cases(
        &mut self,
        subject: &'a Expr,
        arms: &'a [(Vec<String>, Expr)],
        env: &[Val<'a>],
        want: Option<Scalar>,
    ) -> Result<Option<Val<'a>>> {
        let (value, span) = (self.eval(subject, env, None)?, subject.span);
        let covered = |name: &str| {
            arms.iter().any(|(cases, _)| cases.is_empty() || cases.iter().any(|case| case == name))
        };
        let missing = match &value {
            Val::Enum(_, field) => {
                field.cases.iter().map(String::as_str).find(|name| !covered(name))
            }
            Val::Case(name) => Some(*name).filter(|name| !covered(name)),
            other => return Err(expected(span, "an enum", other)),
        };
        if let Some(name) = missing {
            return Err(Refusal::error(span, format!("no arm covers the case `{name}`")));
        }
        let mut choices = Vec::new();
        for (cases, arm) in arms {
            let mut taken = self.terms.bool(cases.is_empty());
            for name in cases {
                let is = self.equal(&[(value.clone(), span), (Val::Case(name), span)], span)?;
                taken = self.terms.or(taken, is);
            }
            choices.push((taken, arm));
        }
        let (_, last) = choices.pop().expect("the grammar asks for an arm");
        self.choose(choices, last, env, want)
    }

    /// The first of `choices` whose condition holds. What cannot be chosen is not evaluated.
    fn choose(
        &mut self,
        mut choices: Vec<(Term, &'a Expr)>,
        mut last: &'a Expr,
        env: &[Val<'a>],
        want: Option<Scalar>,
    ) -> Result<Option<Val<'a>>> {
        choices.retain(|(condition, _)| self.terms.as_bool(*condition) != Some(false));
        if let Some(certain) =
            choices.iter().position(|(condition, _)| self.terms.as_bool(*condition).is_some())
        {
            last = choices[certain].1;
            choices.truncate(certain);
        }
        if choices.is_empty() {
            return self.eval(last, env, want).map(Some);
        }
        let arms = choices.iter().map(|(_, arm)| *arm).chain([last]);
        let values = arms
            .map(|arm| Ok((self.eval(arm, env, None)?, arm.span)))
            .collect::<Result<Vec<_>>>()?;
        if let Some((_, span)) = values.iter().find(|(value, _)| self.is_dynamic(value)) {
            let message = "a choice between values of the program may depend only on types and features: \
                write two rules with guards, or build a select";
            return Err(Refusal::error(*span, message));
        }
        if let (Val::Case(_) | Val::Enum(..) | Val::Choice(..), _) = values[0] {
            let arms =
                choices.iter().zip(&values).map(|((when, _), (arm, _))| (*when, arm.clone()));
            return Ok(Some(Val::Choice(arms.collect(), values[choices.len()].0.clone().into())));
        }
        Ok(self.alike(&values, want)?.map(|(terms, scalar)| {
            let arms = choices.iter().zip(&terms).rev();
            let chosen = arms.fold(terms[choices.len()], |rest, ((condition, _), arm)| {
                self.terms.ite(*condition, *arm, rest)
            });
            Val::Bits(chosen, scalar)
        }))
    }
}
