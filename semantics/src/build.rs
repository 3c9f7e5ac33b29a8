//! Building the ops of a rule's right side, for one lane.

use crate::lane_plan::{Argument, LaneStep};
use crate::matched::{excuse_emulation, replaced_elems};
use crate::value::{Val, expected};
use crate::{Elaborator, Immediate, Input, Operand, Refusal, Result, StepKind, cast};
use plumb_ir::{Elem, Expr, Field, ModeSetting, OpDef, OpKey, Scalar, Span, Term};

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

    fn in_rule(&self, what: &str, span: Span) -> Result<()> {
        self.draft
            .as_ref()
            .map(|_| ())
            .ok_or_else(|| Refusal::error(span, format!("only a rule may use `{what}`")))
    }

    /// Equal steps are one step, so an op that may choose its result chooses once.
    fn push(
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

    fn argument(&mut self, value: Val<'a>, span: Span) -> Result<Argument> {
        match value {
            Val::Value(Operand::Matched(node), _)
                if self.draft().rule.attr_at(self.machine.registry, node).is_some() => {}
            Val::Value(operand, _) => return Ok(Argument::Value(operand)),
            _ => {}
        }
        self.immediate(value, span).map(|(immediate, elem)| Argument::Constant(immediate, elem))
    }

    fn immediate(&mut self, value: Val<'a>, span: Span) -> Result<(Immediate, Scalar)> {
        let (term, elem) = self.bits_of(value, span)?;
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
        let Some(vars) = infer_variables(def, &args, want) else {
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
            *elem = value.elem().unwrap_or(*elem);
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

    fn build_modes(
        &mut self,
        def: &'a OpDef,
        settings: &'a [ModeSetting],
        env: &[Val<'a>],
        span: Span,
    ) -> Result<Vec<Term>> {
        let mut modes: Vec<Option<Term>> = vec![None; def.fields.len()];
        for setting in settings {
            match setting {
                ModeSetting::Set(index, value) if def.fields[*index].is_flag() => {
                    modes[*index] = Some(self.condition(value, env)?)
                }
                ModeSetting::Set(index, expr) => {
                    let value = self.eval(expr, env, None)?;
                    modes[*index] =
                        Some(self.enum_value(&def.fields[*index], &value, expr.span)?);
                }
                ModeSetting::Copy(sources) => {
                    let sources = self.eval_all(sources, env)?;
                    for (field, mode) in def.fields.iter().zip(&mut modes) {
                        *mode = self.shared_mode(field, &sources)?.or(*mode);
                    }
                }
            }
        }
        let complete = def.fields.iter().zip(modes).map(|(field, mode)| match mode {
            Some(term) => Ok(term),
            None if field.optional => Ok(self.terms.constant(field.width(), 0u8)),
            None => Err(Refusal::error(
                span,
                format!(
                    "`{}` needs a {} in brackets, such as `[{}]`",
                    def.name, field.name, field.cases[0]
                ),
            )),
        });
        complete.collect()
    }

    /// A flag that all `sources` have, or the first one's enum.
    fn shared_mode(&mut self, field: &Field, sources: &[(Val<'a>, Span)]) -> Result<Option<Term>> {
        let mut shared = self.terms.bool(true);
        for (source, span) in sources {
            let Val::Modes(def, terms) = source else {
                return Err(expected(*span, "an op's modes, named with `[..NAME]`", source));
            };
            let twin = def
                .fields
                .iter()
                .position(|twin| twin.name == field.name && twin.is_flag() == field.is_flag());
            match twin {
                None => return Ok(None),
                Some(twin) if field.is_flag() => shared = self.terms.and(shared, terms[twin]),
                Some(twin) => {
                    return self
                        .enum_value(field, &Val::Enum(terms[twin], &def.fields[twin]), *span)
                        .map(Some);
                }
            }
        }
        Ok(Some(shared))
    }

    fn enum_value(&mut self, field: &Field, value: &Val<'a>, span: Span) -> Result<Term> {
        if let Val::Enum(term, source) = value
            && source.cases == field.cases
            && source.optional == field.optional
        {
            return Ok(*term);
        }
        let case = self.renumber(value, field.width(), &|name| field.case(name), span)?;
        Ok(match value {
            Val::Enum(term, source) if source.optional && field.optional => {
                let (is_absent, absent) =
                    (self.terms.is(*term, 0u8), self.terms.constant(field.width(), 0u8));
                self.terms.ite(is_absent, absent, case)
            }
            _ => case,
        })
    }

    pub(crate) fn narrow(
        &mut self,
        (value, at): &(Val<'a>, Span),
        want: Option<Scalar>,
        span: Span,
    ) -> Result<Option<Val<'a>>> {
        self.in_rule("narrow", span)?;
        self.draft().has_narrowed = true;
        let Some(held) = want else {
            return Ok(None);
        };
        let container = self.container(held, span)?;
        let value = self.coerce(value.clone(), container, *at)?;
        if held == container {
            return Ok(Some(value));
        }
        let Val::Value(operand, _) = value else {
            return Err(Refusal::error(
                *at,
                "a container is made by an op: write the target's constant op here",
            ));
        };
        if !cast::has_meaning(self.machine, container, held) {
            return Err(Refusal::error(
                span,
                format!("{container} cannot be the container of {held}"),
            ));
        }
        let operands = vec![Argument::Value(operand)];
        let step = self.push(StepKind::Narrow, operands, vec![container, held], &[], span);
        Ok(Some(Val::Value(Operand::Step(step, 0), held)))
    }

    pub(crate) fn splat(&mut self, (value, _): &(Val<'a>, Span), span: Span) -> Result<Val<'a>> {
        self.in_rule("splat", span)?;
        match *value {
            Val::Value(operand, elem) if self.is_dynamic(value) => {
                let operands = vec![Argument::Value(operand)];
                let step = self.push(StepKind::Splat, operands, vec![elem; 2], &[], span);
                Ok(Val::Value(Operand::Step(step, 0), elem))
            }
            _ => Ok(value.clone()),
        }
    }
}

/// An op's type variables, from its operands, its place, or a set with one member.
fn infer_variables(
    def: &OpDef,
    args: &[(Val<'_>, Span)],
    want: Option<Scalar>,
) -> Option<Vec<Scalar>> {
    let infer = |(index, var): (usize, &plumb_ir::TypeVar)| {
        let mut users =
            def.params.iter().zip(args).filter(|(param, _)| param.elem == Elem::Var(index));
        let only =
            if let [plumb_ir::TypeClass::One(only)] = var.set.0[..] { Some(only) } else { None };
        users
            .find_map(|(_, (value, _))| value.elem())
            .or(only)
            .or(want.filter(|_| def.results[0].elem == Elem::Var(index)))
    };
    def.type_vars.iter().enumerate().map(infer).collect()
}
