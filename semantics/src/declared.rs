//! What a declared type says of its parameters and its values.

use crate::machine::AtWidths;
use crate::value::{Val, expected, needs_widths};
use crate::{Elaborator, Lane, Machine, Number, Refusal, Result, parts};
use plumb_ir::{
    Declared, FnKey, Intern, Parameter, Parameters, Scalar, Span, Term, Terms, TypeDef,
};

/// The value parameters of `scalar`: constants, or else the variables that stand for them.
pub(crate) fn parameter_terms(terms: &mut Terms, scalar: Scalar) -> Vec<Term> {
    let Some(declared) = scalar.declared() else { return Vec::new() };
    let parameter = |index| {
        let width = declared.value_type(index).bits(0);
        match &declared.values {
            Parameters::Known(words) => terms.constant(width, words[index]),
            Parameters::Open(var) => terms.parameter(Parameter::OfType(*var, index), width),
        }
    };
    (0..declared.def.values.len()).map(parameter).collect()
}

pub(crate) fn has_open_values(scalar: Scalar) -> bool {
    scalar.declared().is_some_and(|declared| matches!(declared.values, Parameters::Open(_)))
}

/// A clause of the declaration of `scalar`, which is an invariant if there is a `value`. Like an op's, it is
/// elaborated on variables and at an open width where it can be, so that it has one meaning.
fn clause(
    machine: Machine<'_>,
    terms: &mut Terms,
    scalar: Scalar,
    (key, value): (FnKey, Option<Term>),
) -> Result<Term> {
    let body = &machine.registry.function(key).body;
    let elaborate = |machine: Machine<'_>, scalar: Scalar| {
        let (mut own, declared) = (Terms::default(), scalar.declared().expect("it has clauses"));
        let mut env: Vec<_> = declared.types.iter().copied().map(Val::Type).collect();
        let values = (0..declared.def.values.len()).map(|index| declared.value_type(index));
        for ty in values.chain(value.map(|_| scalar.storage())) {
            let width = Elaborator::new(machine, &mut own).width(ty, body.span)?;
            env.push(Val::Bits(own.var(width), ty));
        }
        let condition = Elaborator::new(machine, &mut own).condition(body, &env)?;
        Ok::<_, Refusal>((own, condition))
    };
    let environment = AtWidths::new(machine.environment, &[scalar]);
    let open = elaborate(Machine { environment: &environment, ..machine }, scalar.opened(0));
    let ((own, condition), widths) = match open {
        Ok(open) if crate::clauses::can_import(&open.0, &environment.widths) => {
            (open, environment.widths)
        }
        _ if scalar.is_open() => {
            return Err(needs_widths(body.span, &Number::of_width(scalar.bits(0))));
        }
        _ => (elaborate(machine, scalar)?, Vec::new()),
    };
    let values = Vec::from_iter(parameter_terms(terms, scalar).into_iter().chain(value));
    Ok(terms.import_at(&own, &[condition], &values, &widths)[0])
}

/// Each `where` of the declaration of `scalar`, with its message.
pub(crate) fn conditions(
    machine: Machine<'_>,
    terms: &mut Terms,
    scalar: Scalar,
) -> Result<Vec<(Term, Option<&'static str>)>> {
    let conditions = scalar.declared().into_iter().flat_map(|it| &it.def.as_ref().conditions);
    let condition = |(key, message): &'static (FnKey, Option<String>)| {
        Ok((clause(machine, terms, scalar, (*key, None))?, message.as_deref()))
    };
    conditions.map(condition).collect()
}

/// Why there is no such type, if its parameters fail a `where` whatever the open ones are.
pub fn type_fault(machine: Machine<'_>, scalar: Scalar) -> Result<Option<String>> {
    let mut terms = Terms::default();
    let conditions = conditions(machine, &mut terms, scalar)?;
    let failed = conditions.into_iter().find(|(holds, _)| terms.as_bool(*holds) == Some(false));
    let fallback = || format!("the parameters of '{scalar}' are not valid");
    Ok(failed.map(|(_, message)| message.map_or_else(fallback, String::from)))
}

/// That `bits` meet the invariant of `scalar`. Most types have none.
pub fn invariant(
    machine: Machine<'_>,
    terms: &mut Terms,
    scalar: Scalar,
    bits: Term,
) -> Result<Term> {
    match scalar.declared().and_then(|declared| declared.def.invariant) {
        Some(key) => clause(machine, terms, scalar, (key, Some(bits))),
        None => Ok(terms.bool(true)),
    }
}

impl Lane {
    /// This lane as a value of `scalar`: poison where it breaks that type's invariant.
    pub fn of_type(self, machine: Machine<'_>, terms: &mut Terms, scalar: Scalar) -> Result<Lane> {
        let holds = invariant(machine, terms, scalar, self.bits)?;
        Ok(Lane { poison: terms.implies(holds, self.poison), ..self })
    }
}

/// Asks all that the clauses of `scalar` could. The error is a fault in one.
pub fn check_clauses(machine: Machine<'_>, scalar: Scalar) -> Result<()> {
    let mut terms = Terms::default();
    if scalar.declared().is_some() && type_fault(machine, scalar)?.is_none() {
        let bits = terms.var(scalar.bits(0));
        invariant(machine, &mut terms, scalar, bits)?;
    }
    Ok(())
}

impl<'a> Elaborator<'a, '_> {
    /// `T.name`, or `value.name`.
    pub(crate) fn member_of_declared(
        &mut self,
        subject: Val<'a>,
        name: &str,
        span: Span,
    ) -> Result<Val<'a>> {
        let scalar = self.type_in(&subject, span).ok();
        let Some((scalar, declared)) = scalar.and_then(|it| Some((it, it.declared()?))) else {
            let wanted = "a declared type, a value in parts, or modes named with `[..NAME]`";
            return Err(expected(span, wanted, &subject));
        };
        let def = &declared.def;
        if let Some(at) = def.types.iter().position(|(known, _)| known == name) {
            return Ok(Val::Type(declared.types[at]));
        }
        if let Some(at) = def.values.iter().position(|(known, _)| known == name) {
            return Ok(Val::Bits(parameter_terms(self.terms, scalar)[at], declared.value_type(at)));
        }
        let part = def.storage.iter().position(|(known, _)| known == name);
        let Some((at, types)) = part.zip(scalar.parts()) else {
            let message = format!("`{}` has no parameter or part `{name}`", def.name);
            return Err(Refusal::error(span, message));
        };
        let (bits, _) = self.bits_of(subject, span)?;
        Ok(Val::Bits(parts::split(self.terms, bits, &parts::widths(&types))[at], types[at]))
    }

    /// `dialect.type(TYPES...)`, for a type with no value parameters.
    pub(crate) fn construct(
        &mut self,
        def: Intern<TypeDef>,
        args: &[(Val<'a>, Span)],
        span: Span,
    ) -> Result<Val<'a>> {
        let mut types = Vec::new();
        for ((name, set), (arg, at)) in def.types.iter().zip(args) {
            let ty = self.type_in(arg, *at)?;
            if !self.machine.contains(set, ty) {
                return Err(Refusal::error(*at, format!("`{name}` must be {set}, not {ty}")));
            }
            if ty.is_open() && def.storage_param() != Some(types.len()) {
                return Err(needs_widths(*at, &Number::of_width(ty.bits(0))));
            }
            types.push(ty);
        }
        let scalar = Declared { def, types, values: Parameters::Known(Vec::new()) }.scalar();
        match type_fault(self.machine, scalar)? {
            Some(message) => Err(Refusal::error(span, message)),
            None => Ok(Val::Type(scalar)),
        }
    }

    /// That two types are one. It is static unless a value parameter is open.
    pub(crate) fn same_type(&mut self, one: Scalar, other: Scalar, span: Span) -> Result<Term> {
        if let (Scalar::Opaque(_), Scalar::Declared(_)) | (Scalar::Declared(_), Scalar::Opaque(_)) =
            (one, other)
        {
            let message = "an opaque type stands for declared ones too, so it cannot be compared with one: \
                           leave `any` and `opaque` out of its set";
            return Err(Refusal::error(span, message));
        }
        if !self.machine.same_but_for_values(one, other) {
            return Ok(self.terms.bool(false));
        }
        let [ones, others] = [one, other].map(|scalar| parameter_terms(self.terms, scalar));
        Ok(ones.into_iter().zip(others).fold(self.terms.bool(true), |all, (one, other)| {
            let other = self.terms.resize(other, self.terms.width(one));
            let is_same = self.terms.eq(one, other);
            self.terms.and(all, is_same)
        }))
    }
}
