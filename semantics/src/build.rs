//! Building the ops of a rule's right side, for one lane.

use crate::lane_plan::{Argument, LaneStep};
use crate::matched::{excuse_emulation, replaced_elems};
use crate::value::{Val, expected, needs_widths};
use crate::{Elaborator, Immediate, Input, Number, Operand, Refusal, Result, StepKind, typing};
use plumb_ir::{
    BinaryOp, Elem, Expr, ModeSetting, OpDef, OpKey, Scalar, Span, TypeClass, WORD_BITS,
};

impl<'a> Elaborator<'a, '_> {
    /// What replaces each of the root's results.
    pub(crate) fn right_side(
        &mut self,
        result: &'a Expr,
        env: &[Val<'a>],
        vars: &[Scalar],
    ) -> Result<Vec<Argument>> {
        let elems = replaced_elems(self.draft().rule, vars);
        for elem in &elems {
            self.container(*elem, result.span)?;
        }
        self.replacements(result, env, &elems).map_err(|refusal| match self.draft().has_narrowed {
            true => refusal,
            false => excuse_emulation(self.machine, &elems, result.span, refusal),
        })
    }

    fn replacements(
        &mut self,
        result: &'a Expr,
        env: &[Val<'a>],
        elems: &[Scalar],
    ) -> Result<Vec<Argument>> {
        let span = result.span;
        let values = match (self.eval(result, env, Some(elems[0]))?, elems.len()) {
            (value, 1) => vec![value],
            (Val::Tuple(parts), count) if parts.len() == count => parts.to_vec(),
            (other, count) => {
                return Err(expected(span, &format!("a tuple of {count} results"), &other));
            }
        };
        let replacements = values.into_iter().zip(elems).map(|(value, elem)| {
            let value = self.coerce(value, *elem, span)?;
            self.argument(value, span)
        });
        replacements.collect()
    }

    pub(crate) fn container(&self, scalar: Scalar, span: Span) -> Result<Scalar> {
        self.machine.container(scalar).ok_or_else(|| {
            Refusal::inapplicable(span, format!("the target has no type that holds {scalar}"))
        })
    }

    pub(crate) fn in_rule(&self, what: &str, span: Span) -> Result<()> {
        self.draft
            .as_ref()
            .map(|_| ())
            .ok_or_else(|| Refusal::error(span, format!("only a rule may use `{what}`")))
    }

    /// Equal steps are one step, so an op that may choose its result chooses once.
    pub(crate) fn push(
        &mut self,
        kind: StepKind,
        operands: Vec<Argument>,
        elems: Vec<Scalar>,
        args: &[(Val<'a>, Span)],
        span: Span,
    ) -> usize {
        let draft = self.draft();
        let is_same =
            |step: &LaneStep| step.kind == kind && step.operands == operands && step.elems == elems;
        draft.steps.iter().position(is_same).unwrap_or_else(|| {
            let (param_spans, has_narrowed) =
                (args.iter().map(|(_, at)| *at).collect(), draft.has_narrowed);
            draft.steps.push(LaneStep { kind, operands, elems, span, param_spans, has_narrowed });
            draft.steps.len() - 1
        })
    }

    pub(crate) fn argument(&mut self, value: Val<'a>, span: Span) -> Result<Argument> {
        match value {
            Val::Value(Operand::Matched(node), _)
                if self.draft().rule.attr_at(self.machine.registry, node).is_some() => {}
            Val::Value(operand, _) => return Ok(Argument::Value(operand)),
            _ => {}
        }
        self.immediate(value, span).map(|(immediate, elem)| Argument::Constant(immediate, elem))
    }

    fn immediate(&mut self, value: Val<'a>, span: Span) -> Result<(Immediate, Scalar)> {
        let (own, (term, stored)) = (value.elem(), self.bits_of(value, span)?);
        let elem = own.unwrap_or(stored);
        let draft = self.draft();
        let matched = draft.inputs.iter().find_map(|(input, known)| match input {
            Input::Bits(node) if *known == term && draft.elems[*node] == elem => {
                Some(Immediate::Matched(*node))
            }
            _ => None,
        });
        Ok((matched.unwrap_or(Immediate::Computed(term)), elem))
    }

    pub(crate) fn build_op(
        &mut self,
        op: OpKey,
        settings: &'a [ModeSetting],
        args: &'a [Expr],
        env: &[Val<'a>],
        want: Option<Scalar>,
        span: Span,
    ) -> Result<Option<Val<'a>>> {
        let def = self.machine.registry.op(op);
        self.in_rule(&def.name, span)?;
        let args = self.eval_all(args, env)?;
        if def.moves_lanes() {
            return self.build_move(def, settings, &args, env, span).map(Some);
        }
        if !def.is_chain() {
            return self.apply(def, (settings, env), args, want, span);
        }
        let is_uniform = def.signature().all(|param| param.elem == def.results[0].elem);
        let inner = args.iter().find_map(|(arg, _)| arg.elem()).or(want).filter(|_| is_uniform);
        let (mut so_far, last) = (args[0].clone(), args.len() - 1);
        for (index, next) in args.into_iter().enumerate().skip(1) {
            let want = if index == last { want } else { inner };
            let Some(step) = self.apply(def, (settings, env), vec![so_far, next], want, span)?
            else {
                return Ok(None);
            };
            so_far = (if index == last { step } else { self.spread(step, span) }, span);
        }
        Ok(Some(so_far.0))
    }

    pub(crate) fn spread(&mut self, value: Val<'a>, span: Span) -> Val<'a> {
        let Val::Value(operand, elem) = value else { return value };
        let step =
            self.push(StepKind::Spread, vec![Argument::Value(operand)], vec![elem; 2], &[], span);
        Val::Value(Operand::Step(step, 0), elem)
    }

    /// An argument as its param sees it: a static number as a value of its own type, and a constant of a
    /// declared type as its storage, unless the op takes that type.
    fn as_taken(
        &mut self,
        def: &OpDef,
        index: usize,
        (value, at): (Val<'a>, Span),
    ) -> Result<Val<'a>> {
        let param = &def.params[index];
        if param.number.is_some() {
            let Val::Int(number) = value else {
                return Err(expected(at, "a static number", &value));
            };
            if !self.machine.ask(&number.clone().within(0, WORD_BITS - 1)) {
                return Err(Refusal::error(
                    at,
                    format!("this must be from 0 to {}: add a guard", WORD_BITS - 1),
                ));
            }
            let width = number.clone().with(BinaryOp::Add, 1.into()).as_width();
            let width = width.ok_or_else(|| needs_widths(at, &number))?;
            return Ok(Val::Bits(self.terms.constant(width, 0u8), Scalar::Number(width)));
        }
        let is_taken =
            |elem| matches!(param.elem, Elem::Var(var) if def.type_vars[var].set.contains(elem));
        match value.elem() {
            Some(elem) if elem.storage() != elem && !is_taken(elem) && !self.is_dynamic(&value) => {
                self.coerce(value, elem.storage(), at)
            }
            _ => Ok(value),
        }
    }

    /// An op's type variables, from its operands, its place, a set with one member, or the other variables.
    fn infer_variables(
        &self,
        def: &OpDef,
        args: &[(Val<'_>, Span)],
        want: Option<Scalar>,
        span: Span,
    ) -> Result<Option<Vec<Scalar>>> {
        let wanted = |index| want.filter(|_| def.results[0].elem == Elem::Var(index));
        let infer = |(index, var): (usize, &plumb_ir::TypeVar)| {
            let users =
                def.params.iter().zip(args).filter(|(param, _)| param.elem == Elem::Var(index));
            let given = Vec::from_iter(users.filter_map(|(_, (value, _))| value.elem()));
            // A constant that is computed from those of a declared type has the type of their storage.
            let takes_declared =
                var.set.0.iter().any(|class| matches!(class, TypeClass::Declared(_)));
            let mut declared = given.iter().copied().chain(wanted(index));
            let only = if let [TypeClass::One(only)] = var.set.0[..] { Some(only) } else { None };
            (declared.find(|it| takes_declared && it.declared().is_some()))
                .or(given.first().copied())
                .or(only)
                .or(wanted(index).filter(|_| var.computed.is_none()))
        };
        let mut vars = Vec::from_iter(def.type_vars.iter().enumerate().map(infer));
        let is_computed = |var: &usize| def.type_vars[*var].computed.is_some();
        if (0..vars.len()).any(|var| vars[var].is_none() && !is_computed(&var)) {
            return Ok(None);
        }
        for var in (0..vars.len()).filter(is_computed) {
            let Some(computed) =
                typing::computed(self.machine, def, var, &vars).filter(|_| vars[var].is_none())
            else {
                continue;
            };
            let computed = computed.map_err(|refusal| refusal.called_from(span))?;
            if !self.machine.ask(&Number::of_width(computed.bits(1)).within(1, WORD_BITS)) {
                return Err(Refusal::inapplicable(
                    span,
                    format!("this would have more than {WORD_BITS} bits"),
                ));
            }
            vars[var] =
                wanted(var).filter(|it| self.machine.same(*it, computed)).or(Some(computed));
        }
        Ok(vars.into_iter().collect())
    }

    /// Builds an op, or one step of a chain.
    fn apply(
        &mut self,
        def: &'a OpDef,
        (settings, env): (&'a [ModeSetting], &[Val<'a>]),
        mut args: Vec<(Val<'a>, Span)>,
        want: Option<Scalar>,
        span: Span,
    ) -> Result<Option<Val<'a>>> {
        for (index, arg) in args.iter_mut().enumerate() {
            arg.0 = self.as_taken(def, index, arg.clone())?;
        }
        let (op, Some(vars)) = (def.key(), self.infer_variables(def, &args, want, span)?) else {
            return Ok(None);
        };
        let mut elems: Vec<_> = def.signature().map(|param| param.elem.resolve(&vars)).collect();
        let (mut operands, mut attrs) = (Vec::new(), Vec::new());
        for ((param, (value, at)), elem) in def.params.iter().zip(&args).zip(&mut elems) {
            if let Val::Value(Operand::Matched(_), given) = *value
                && !param.is_attr
                && !self.machine.is_native(given)
            {
                let message = format!("this is not under `narrow`, and {given} is not native");
                return Err(Refusal::inapplicable(*at, message));
            }
            // An operand of the wrong type is left for the op's verifier, whose words are MLIR's.
            let is_stored = |given: &Scalar| *given == elem.storage() && !self.is_dynamic(value);
            *elem = value.elem().filter(|given| !is_stored(given)).unwrap_or(*elem);
            let value = self.coerce(value.clone(), *elem, *at)?;
            if param.is_attr {
                attrs.push(self.immediate(value, *at)?.0);
            } else {
                operands.push(self.argument(value, *at)?);
            }
        }
        let modes = self.build_modes(def, settings, env, span)?;
        let results = elems[def.params.len()..].to_vec();
        let step = self.push(StepKind::Op { op, modes, attrs }, operands, elems, &args, span);
        let mut results = results
            .into_iter()
            .enumerate()
            .map(|(index, elem)| Val::Value(Operand::Step(step, index), elem));
        Ok(if def.results.len() == 1 {
            results.next()
        } else {
            Some(Val::Tuple(results.collect()))
        })
    }
}
