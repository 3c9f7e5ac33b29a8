//! What an expression evaluates to, and how it takes on a type.

use crate::{Elaborator, Input, Lane, Number, Operand, Refusal, Result, parts};
use plumb_ir::{
    BinaryOp, Expr, Field, OpDef, OpenWidth, Prim, Scalar, Span, Term, Type, WORD_BITS,
};
use std::rc::Rc;

#[derive(Clone)]
pub(crate) enum Val<'a> {
    Int(Number),
    Real(Rc<str>),
    Text(&'a str),
    Type(Scalar),
    Case(&'a str),
    Enum(Term, &'a Field),
    /// A case of an enum: the first whose condition holds, or else the last.
    Choice(Rc<[(Term, Val<'a>)]>, Rc<Val<'a>>),
    Modes(&'a OpDef, Rc<[Term]>),
    /// The mask of the shuffle at this pattern node.
    Mask(usize),
    Tuple(Rc<[Val<'a>]>),
    Bits(Term, Scalar),
    /// An operand or result of the op being defined; in `where` and `requires`, only its type.
    Param(Option<Lane>, Type),
    /// A value of the program that a rule matched or builds.
    Value(Operand, Scalar),
    /// An expression that is evaluated again once its place gives it a type.
    Untyped(&'a Expr, Rc<[Val<'a>]>),
}

impl Val<'_> {
    pub fn elem(&self) -> Option<Scalar> {
        match self {
            Val::Bits(_, scalar) | Val::Value(_, scalar) => Some(*scalar),
            Val::Param(_, ty) => Some(ty.elem()),
            _ => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Val::Int(Number::Fixed(number)) => format!("the number {number}"),
            Val::Int(_) => "a number that depends on a width".into(),
            Val::Real(text) => format!("the number {text}"),
            Val::Text(_) => "a string".into(),
            Val::Type(scalar) => format!("the type {scalar}"),
            Val::Case(name) => format!("the case `{name}`"),
            Val::Enum(_, field) => format!("the enum `{}`", field.name),
            Val::Choice(..) => "a choice of cases, which only a mode or a rounding can take".into(),
            Val::Modes(..) => "an op's modes".into(),
            Val::Mask(_) => "a mask, which `element(MASK, lane())` reads".into(),
            Val::Tuple(parts) => format!("a tuple of {}", parts.len()),
            Val::Bits(_, scalar) | Val::Value(_, scalar) => format!("a value of type {scalar}"),
            Val::Param(_, ty) => format!("a value of type {}", ty.elem()),
            Val::Untyped(..) => "a value of no stated type".into(),
        }
    }
}

pub(crate) fn expected(span: Span, wanted: &str, found: &Val<'_>) -> Refusal {
    let found = found.describe();
    // Two variables of one declared type read alike.
    let advice = if found == wanted {
        " whose parameters may differ: give both one type variable"
    } else {
        ""
    };
    Refusal::error(span, format!("expected {wanted}, but found {found}{advice}"))
}

/// No one sees this: the definition is elaborated again with fewer open widths.
pub(crate) fn needs_widths(span: Span, number: &Number) -> Refusal {
    let needed_var = number.vars().first().copied();
    Refusal { needed_var, ..Refusal::error(span, "this needs the value of a width that is open") }
}

impl<'a> Elaborator<'a, '_> {
    pub(crate) fn width(&self, scalar: Scalar, span: Span) -> Result<u32> {
        let width = self.machine.bits(scalar);
        match (1..=WORD_BITS).contains(&width) || scalar.is_open() {
            true => Ok(width),
            false => Err(Refusal::error(
                span,
                format!("only types of 1 to {WORD_BITS} bits can be computed with, not {scalar}"),
            )),
        }
    }

    pub(crate) fn truth(&mut self, value: bool) -> Val<'a> {
        Val::Bits(self.terms.bool(value), Scalar::BOOL)
    }

    /// Gives `value` the element type `scalar`, which it must have if it has one.
    pub(crate) fn coerce(&mut self, value: Val<'a>, scalar: Scalar, span: Span) -> Result<Val<'a>> {
        let word = match (&value, scalar.float().filter(|kind| kind.is_modelled())) {
            (Val::Untyped(expr, env), _) => {
                return match self.eval(expr, env, Some(scalar))? {
                    Val::Untyped(..) => Err(Refusal::error(
                        expr.span,
                        "the type of this cannot be inferred: state it with `: TYPE`",
                    )),
                    typed => self.coerce(typed, scalar, span),
                };
            }
            (Val::Tuple(values), _)
                if let Some(types) = scalar.parts().filter(|it| it.len() == values.len()) =>
            {
                self.width(scalar, span)?;
                let bits =
                    values.iter().zip(types).map(|(it, ty)| self.bits_as(it.clone(), ty, span));
                let bits = bits.collect::<Result<Vec<_>>>()?;
                return Ok(Val::Bits(parts::join(self.terms, &bits), scalar));
            }
            _ if value.elem() == Some(scalar) => return Ok(value),
            // Where its bits can be read, a value of a declared type is that of its storage.
            (Val::Bits(_, own) | Val::Value(_, own), _)
                if own.storage() == scalar && !self.is_dynamic(&value) =>
            {
                return Ok(Val::Bits(self.bits_of(value, span)?.0, scalar));
            }
            _ if scalar.storage() != scalar
                && !self.is_dynamic(&value)
                && value.elem().is_none_or(|own| own.declared().is_none()) =>
            {
                return Ok(Val::Bits(self.bits_as(value, scalar.storage(), span)?, scalar));
            }
            (Val::Int(number), _) if scalar.is_int() => {
                let width = self.width(scalar, span)?;
                if self.machine.ask(&number.clone().fits(width)) {
                    return Ok(Val::Bits(self.low_bits(number, width, span)?, scalar));
                }
                let number = number.fixed().ok_or_else(|| needs_widths(span, number))?;
                let advice = format!("leave that type out with `for`, or write `wrap({number})`");
                return Err(Refusal::error(
                    span,
                    format!("{number} does not fit in {scalar}: {advice}"),
                ));
            }
            (Val::Int(Number::Fixed(number)), Some(kind)) => {
                kind.parse_decimal(&number.to_string())
            }
            (Val::Real(text), Some(kind)) => kind.parse_decimal(text),
            _ => None,
        };
        let word =
            word.ok_or_else(|| expected(span, &format!("a value of type {scalar}"), &value))?;
        Ok(Val::Bits(self.terms.constant(self.machine.bits(scalar), word), scalar))
    }

    /// The low `width` bits of `number`.
    pub(crate) fn low_bits(&mut self, number: &Number, width: u32, span: Span) -> Result<Term> {
        let (prim, [left, right]) = match number {
            Number::Fixed(number) => return Ok(self.terms.constant(width, number.as_u256())),
            Number::Width(var) => {
                let zero = self.terms.constant(OpenWidth::of_var(*var), 0u8);
                return Ok(self.terms.build([zero], |[zero]| zero.unary(Prim::Clz).resize(width)));
            }
            Number::Pow2(exponent) => {
                let (exponent, one) = (&**exponent, self.terms.constant(width, 1u8));
                let compared = |op, width| exponent.clone().with(op, Number::of_width(width));
                return Ok(
                    if exponent.clone().with(BinaryOp::Add, 1.into()).as_width() == Some(width) {
                        self.terms.build([one], |[one]| one.sign_mask())
                    } else if self.machine.ask(&compared(BinaryOp::Less, width)) {
                        let places = self.low_bits(exponent, width, span)?;
                        self.terms.apply(Prim::Shl, &[one, places])
                    } else {
                        self.terms.constant(width, 0u8)
                    },
                );
            }
            Number::Binary(op, pair) => {
                (op.prim().ok_or_else(|| needs_widths(span, number))?, &**pair)
            }
            Number::Fits(_) => unreachable!("only a question asks what fits"),
        };
        let args = [self.low_bits(left, width, span)?, self.low_bits(right, width, span)?];
        Ok(self.terms.apply(prim, &args))
    }

    /// The bits of `value` as a `scalar`.
    pub(crate) fn bits_as(&mut self, value: Val<'a>, scalar: Scalar, span: Span) -> Result<Term> {
        let value = self.coerce(value, scalar, span)?;
        Ok(self.bits_of(value, span)?.0)
    }

    /// The bits of a value that has a type, and the type that stores them.
    pub(crate) fn bits_of(&mut self, value: Val<'a>, span: Span) -> Result<(Term, Scalar)> {
        match value {
            Val::Bits(term, scalar) => Ok((term, scalar.storage())),
            Val::Param(Some(lane), ty) => Ok((lane.bits, ty.elem().storage())),
            Val::Param(None, _) => Err(Refusal::error(
                span,
                "only the types of operands are known here, not their values",
            )),
            Val::Value(Operand::Matched(node), scalar) if self.can_read(node) => {
                Ok((self.input(Input::Bits(node)), scalar.storage()))
            }
            Val::Value(..) => Err(Refusal::error(
                span,
                "this value is not known until the program runs: match it as `const NAME`, or compute with an op",
            )),
            Val::Int(_) | Val::Real(_) | Val::Untyped(..) => Err(Refusal::error(
                span,
                "the type of this cannot be inferred: state it with `: TYPE`",
            )),
            other => Err(expected(span, "a value", &other)),
        }
    }

    /// The bits of values that share a type: that of any of them, or else `want`.
    pub(crate) fn alike(
        &mut self,
        values: &[(Val<'a>, Span)],
        want: Option<Scalar>,
    ) -> Result<Option<(Vec<Term>, Scalar)>> {
        let Some(scalar) = values.iter().find_map(|(value, _)| value.elem()).or(want) else {
            return Ok(None);
        };
        let scalar = scalar.storage();
        self.width(scalar, values[0].1)?;
        let terms = values.iter().map(|(value, span)| match value.elem() {
            Some(own) if own.storage() == scalar => Ok(self.bits_of(value.clone(), *span)?.0),
            _ => self.bits_as(value.clone(), scalar, *span),
        });
        Ok(Some((terms.collect::<Result<_>>()?, scalar)))
    }

    /// Applies a primitive to integers of one type.
    pub(crate) fn int_prim(
        &mut self,
        prim: Prim,
        values: &[(Val<'a>, Span)],
        want: Option<Scalar>,
    ) -> Result<Option<Val<'a>>> {
        let tests = matches!(
            prim,
            Prim::Eq | Prim::Ult | Prim::Slt | Prim::UMulOverflows | Prim::SMulOverflows
        );
        let Some((args, scalar)) = self.alike(values, want.filter(|_| !tests))? else {
            return Ok(None);
        };
        if !scalar.is_int() {
            let advice = if scalar.float().is_some() {
                ": use `feq`, `fadd` and the like, or `bitcast`"
            } else {
                ""
            };
            return Err(Refusal::error(
                values[0].1,
                format!("this works on integers, not on {scalar}{advice}"),
            ));
        }
        Ok(Some(Val::Bits(
            self.terms.apply(prim, &args),
            if tests { Scalar::BOOL } else { scalar },
        )))
    }

    pub(crate) fn condition(&mut self, expr: &'a Expr, env: &[Val<'a>]) -> Result<Term> {
        let value = self.eval(expr, env, Some(Scalar::BOOL))?;
        self.bits_as(value, Scalar::BOOL, expr.span)
    }

    /// Evaluates a condition on types and features. One that depends on open value parameters may hold.
    pub(crate) fn decide(mut self, expr: &'a Expr, env: &[Val<'a>]) -> Result<bool> {
        self.is_deciding = true;
        let condition = self.condition(expr, env)?;
        let is_open = self.terms.parameters().next().is_some();
        self.terms
            .as_bool(condition)
            .or(is_open.then_some(true))
            .ok_or_else(|| Refusal::error(expr.span, "this may depend only on types and features"))
    }

    /// A type, or the type of a value.
    pub(crate) fn type_in(&self, value: &Val<'a>, span: Span) -> Result<Scalar> {
        match value {
            Val::Type(scalar) => Ok(*scalar),
            _ => value.elem().ok_or_else(|| expected(span, "a type", value)),
        }
    }

    /// Whether an enum has the case `name`. An absent one has its first.
    pub(crate) fn is_case(
        &mut self,
        term: Term,
        field: &Field,
        name: &str,
        span: Span,
    ) -> Result<Term> {
        let case = field.case(name).ok_or_else(|| {
            Refusal::error(span, format!("`{}` has no case `{name}`", field.name))
        })?;
        let is = self.terms.is(term, case);
        if case == 1 && field.optional {
            let absent = self.terms.is(term, 0u8);
            return Ok(self.terms.or(is, absent));
        }
        Ok(is)
    }

    /// Renumbers an enum: `number` gives each case's new value.
    pub(crate) fn renumber(
        &mut self,
        value: &Val<'a>,
        width: u32,
        number: &dyn Fn(&str) -> Option<u32>,
        span: Span,
    ) -> Result<Term> {
        let numbered = |terms: &mut plumb_ir::Terms, name: &str| match number(name) {
            Some(number) => Ok(terms.constant(width, number)),
            None => Err(Refusal::error(span, format!("the case `{name}` has no meaning here"))),
        };
        match value {
            Val::Case(name) => numbered(self.terms, name),
            Val::Enum(term, field) => {
                let mut result = numbered(self.terms, &field.cases[0])?;
                for name in &field.cases[1..] {
                    let (is, number) =
                        (self.is_case(*term, field, name, span)?, numbered(self.terms, name)?);
                    result = self.terms.ite(is, number, result);
                }
                Ok(result)
            }
            Val::Choice(arms, last) => {
                let mut result = self.renumber(last, width, number, span)?;
                for (condition, arm) in arms.iter().rev() {
                    let chosen = self.renumber(arm, width, number, span)?;
                    result = self.terms.ite(*condition, chosen, result);
                }
                Ok(result)
            }
            _ => Err(expected(span, "a case of an enum", value)),
        }
    }
}

pub(crate) fn field_value<'a>(term: Term, field: &'a Field) -> Val<'a> {
    if field.is_flag() { Val::Bits(term, Scalar::BOOL) } else { Val::Enum(term, field) }
}
