//! An op's clauses at given types, as terms of its modes and operands.

use crate::machine::AtWidths;
use crate::value::{Val, field_value, needs_widths};
use crate::{Elaborator, Lane, Machine, Refusal, Result, declared, parts, typing, verifier};
use plumb_ir::{
    Elem, Expr, Meaning, OpBody, OpDef, Parameter, Prim, Scalar, Term, Terms, Type, TypeClass,
    try_width_at, width_at,
};

/// Modes and operands are always variables here, and so are widths wherever they can be. A constant in their
/// place could change which branch is evaluated, and with it the type of a literal, so one op would have two meanings.
pub(crate) struct Clauses {
    terms: Terms,
    /// The width of each type variable, if any is open in `terms`.
    widths: Vec<u32>,
    /// Its type variables, and the types of its params, as they were given.
    vars: Vec<Scalar>,
    params: Vec<Scalar>,
    results: Vec<Lane>,
    pub ub: Term,
    /// With the poison of each operand that the op does not ask about.
    pub poison: Term,
    pub allow: Term,
    pub ensures: Term,
    /// None if the op is defined by `ensures`.
    pub values: Vec<Term>,
}

impl Clauses {
    pub fn new(
        machine: Machine<'_>,
        def: &OpDef,
        body: &OpBody,
        types: &[Type],
    ) -> Result<Clauses> {
        let vars = typing::variables(def, types);
        let params = types[..def.params.len()].iter().map(|ty| ty.elem()).collect();
        let with_open_values = |(param, ty): (&plumb_ir::Param, &Type)| match param.elem {
            Elem::Var(var) => ty.with_elem(ty.elem().with_open_values(var)),
            Elem::Fixed(_) => *ty,
        };
        let types = &Vec::from_iter(def.signature().zip(types).map(with_open_values));
        // A set that lists its members leaves no width open.
        let open_var = |param: &plumb_ir::Param| match param.elem {
            Elem::Var(var) => Some(var).filter(|var| {
                !def.type_vars[*var].set.0.iter().all(|class| matches!(class, TypeClass::One(_)))
            }),
            Elem::Fixed(_) => None,
        };
        let opened = |(param, ty): (_, &Type)| match open_var(param) {
            Some(var) => Some(ty.with_elem(ty.elem().opened(var))),
            None => Some(*ty).filter(|ty| !ty.elem().is_open()),
        };
        let open: Option<Vec<_>> = def.signature().zip(types).map(opened).collect();
        let is_open = |ty: &Type| ty.elem().is_open();
        if let Some(open) = open.filter(|open| open.iter().any(is_open)) {
            let environment = AtWidths::new(machine.environment, &vars);
            let machine = Machine { environment: &environment, ..machine };
            if let Ok(clauses) = Clauses::elaborate(machine, def, body, &open)
                && can_import(&clauses.terms, &environment.widths)
            {
                return Ok(Clauses { widths: environment.widths, vars, params, ..clauses });
            }
        }
        match types.iter().find(|ty| is_open(ty)) {
            Some(ty) => Err(needs_widths(def.span, &crate::Number::of_width(ty.elem().bits(0)))),
            None => Ok(Clauses { vars, params, ..Clauses::elaborate(machine, def, body, types)? }),
        }
    }

    fn elaborate(
        machine: Machine<'_>,
        def: &OpDef,
        body: &OpBody,
        types: &[Type],
    ) -> Result<Clauses> {
        let (mut terms, (params, results)) = (Terms::default(), types.split_at(def.params.len()));
        let modes: Vec<_> = def.fields.iter().map(|field| terms.var(field.width())).collect();
        let width = |ty: &Type| machine.bits(ty.elem());
        let mut lanes = Vec::new();
        for ty in params {
            let widths = ty.elem().parts().map_or(vec![width(ty)], |it| parts::widths(&it));
            let vars = Vec::from_iter(widths.into_iter().map(|width| terms.var(width)));
            lanes.push(Lane { bits: parts::join(&mut terms, &vars), poison: terms.var(1) });
        }
        for ty in results {
            let bits = terms.var(width(ty));
            lanes.push(Lane::defined(&mut terms, bits));
        }
        let mut env: Vec<_> = typing::variables(def, types).into_iter().map(Val::Type).collect();
        let entries = def.signature().zip(types).zip(&lanes);
        env.extend(
            entries.map(|((param, ty), lane)| verifier::param_value(def, param, *ty, Some(*lane))),
        );
        env.extend(modes.iter().zip(&def.fields).map(|(term, field)| field_value(*term, field)));

        let mut elaborator = Elaborator::new(machine, &mut terms);
        body.lets.iter().try_for_each(|binding| elaborator.bind(binding, &mut env))?;
        let mut poison = elaborator.join(Prim::Or, &body.poison, &env)?;
        let ub = elaborator.join(Prim::Or, &body.ub, &env)?;
        let allow = elaborator.join(Prim::Or, &body.allow, &env)?;
        let values = elaborator.values(&body.values, &env, results)?;
        let ensures = elaborator.join(Prim::And, &body.ensures, &env)?;

        let (observed, results) = (elaborator.observed, lanes.split_off(params.len()));
        for (index, lane) in lanes.iter().enumerate() {
            if !body.lazy.contains(&index) && !observed.contains(&lane.poison) {
                poison = terms.or(poison, lane.poison);
            }
        }
        let used = terms.reachable(&[&values[..], &[poison, ub]].concat());
        if results.iter().any(|result| used.binary_search(&result.bits).is_ok()) {
            let message = "only `allow` and `ensures` may read an op's result";
            return Err(Refusal::error(def.span, message));
        }
        let (widths, vars, params) = Default::default();
        Ok(Clauses { terms, widths, vars, params, results, ub, poison, allow, ensures, values })
    }

    /// The width of the first result, which is the only one that a clause may read.
    pub fn result_width(&self) -> u32 {
        width_at(self.terms.width(self.results[0].bits), &self.widths)
    }

    /// Some of the clauses, as terms of these modes, operands and result.
    pub fn import(
        &self,
        terms: &mut Terms,
        clauses: &[Term],
        modes: &[Term],
        args: &[Lane],
        result: Term,
    ) -> Vec<Term> {
        let mut values = modes.to_vec();
        for (arg, elem) in args.iter().zip(&self.params) {
            match elem.parts() {
                Some(types) => values.extend(parts::split(terms, arg.bits, &parts::widths(&types))),
                None => values.push(arg.bits),
            }
            values.push(arg.poison);
        }
        // No clause reads any other result.
        values.resize(self.terms.vars().len(), result);
        for (parameter, var) in self.terms.parameters() {
            if let (Parameter::OfType(of, index), plumb_ir::TermKind::Var(number)) =
                (parameter, self.terms.kind(var))
            {
                values[*number] = declared::parameter_terms(terms, self.vars[of])[index];
            }
        }
        terms.import_at(&self.terms, clauses, &values, &self.widths)
    }
}

/// Whether each open width of `terms` can be written where its variables have these `widths`.
pub(crate) fn can_import(terms: &Terms, widths: &[u32]) -> bool {
    terms.all().all(|term| try_width_at(terms.width(term), widths).is_some())
}

/// Asks all that the meaning of an op at these types could.
pub(crate) fn ask_what_meaning_asks(machine: Machine<'_>, def: &OpDef, types: &[Type]) {
    if def.names_index() || types.iter().any(|ty| ty.elem() == Scalar::Index) {
        machine.environment.index_bits();
    }
    // A fault is met again when the meaning is used.
    let _ = verifier::well_formed(machine, &mut Terms::default(), def, types);
    types.iter().for_each(|ty| _ = declared::check_clauses(machine, ty.elem()));
    if let Meaning::Reduce(step) = &def.meaning {
        ask_what_meaning_asks(machine, step, &[Type::scalar(types[0].elem()); 3]);
    }
    let Meaning::Lanewise(body) = &def.meaning else { return };
    for feature in &body.features {
        machine.environment.has(feature);
    }
    if types.iter().any(|ty| ty.elem().is_open()) {
        let _ = Clauses::new(machine, def, body, types);
    }
}

impl<'a> Elaborator<'a, '_> {
    pub(crate) fn join(
        &mut self,
        prim: Prim,
        conditions: &'a [Expr],
        env: &[Val<'a>],
    ) -> Result<Term> {
        conditions.iter().try_fold(self.terms.bool(prim == Prim::And), |joined, condition| {
            let condition = self.condition(condition, env)?;
            Ok(self.terms.apply(prim, &[joined, condition]))
        })
    }

    fn values(
        &mut self,
        exprs: &'a [Expr],
        env: &[Val<'a>],
        results: &[Type],
    ) -> Result<Vec<Term>> {
        let mut values = self.eval_all(exprs, env)?;
        if let [(Val::Tuple(parts), span)] = &values[..]
            && !matches!(results, [only] if only.elem().parts().is_some())
        {
            values = parts.iter().map(|part| (part.clone(), *span)).collect();
        }
        if !values.is_empty() && values.len() != results.len() {
            let message = format!("expected a value for each of the {} results", results.len());
            return Err(Refusal::error(values[0].1, message));
        }
        let values = values.into_iter().zip(results);
        values.map(|((value, span), ty)| self.bits_as(value, ty.elem(), span)).collect()
    }
}
