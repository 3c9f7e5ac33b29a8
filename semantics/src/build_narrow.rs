//! `narrow` and `splat` on a rule's right side: between a value and what a target holds it in.

use crate::lane_plan::Argument;
use crate::value::{Val, expected, needs_widths};
use crate::{Elaborator, Number, Operand, Refusal, Result, StepKind, cast};
use plumb_ir::{Scalar, Span};

impl<'a> Elaborator<'a, '_> {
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
        if let Some((_, count @ 2..)) = self.machine.holder(held) {
            return self.join_parts((value, *at), (held, container, count), span).map(Some);
        }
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
        if self.draft().rule.moves_lanes {
            return Err(Refusal::error(span, "a rule that moves lanes cannot convert types"));
        }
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

    /// The parts of the container of the value at the `narrow` node `held`, if it has several.
    pub(crate) fn parts_of(&mut self, held: usize, span: Span) -> Result<Option<Val<'a>>> {
        let elem = self.draft().elems[held];
        let Some((part, count @ 2..)) = self.machine.holder(elem) else { return Ok(None) };
        if elem.is_open() {
            return Err(needs_widths(span, &Number::of_width(elem.bits(0))));
        }
        let parts = (0..count).map(|index| {
            let whole = vec![Argument::Value(Operand::Matched(held))];
            let step = self.push(StepKind::Part(index), whole, vec![elem, part], &[], span);
            Val::Value(Operand::Step(step, 0), part)
        });
        Ok(Some(Val::Tuple(parts.collect())))
    }

    /// The value of the type `held` whose container has `count` parts of the type `part`.
    fn join_parts(
        &mut self,
        (value, at): (&Val<'a>, Span),
        (held, part, count): (Scalar, Scalar, u32),
        span: Span,
    ) -> Result<Val<'a>> {
        let parts = match value {
            Val::Untyped(expr, env) => {
                let value = self.eval(expr, env, Some(part))?;
                if let Val::Tuple(parts) = value { parts } else { [].into() }
            }
            Val::Tuple(parts) => parts.clone(),
            _ => [].into(),
        };
        if parts.len() != count as usize {
            return Err(expected(at, &format!("a tuple of the {count} parts of {held}"), value));
        }
        if held.is_open() {
            return Err(needs_widths(span, &Number::of_width(held.bits(0))));
        }
        let mut operands = Vec::new();
        for value in parts.iter() {
            let value = self.coerce(value.clone(), part, at)?;
            operands.push(self.argument(value, at)?);
        }
        let elems = [vec![part; operands.len()], vec![held]].concat();
        Ok(Val::Value(
            Operand::Step(self.push(StepKind::Narrow, operands, elems, &[], span), 0),
            held,
        ))
    }

    pub(crate) fn splat(&mut self, (value, _): &(Val<'a>, Span), span: Span) -> Result<Val<'a>> {
        self.in_rule("splat", span)?;
        if self.draft().rule.moves_lanes {
            return Err(Refusal::error(span, "a rule that moves lanes builds its own broadcast"));
        }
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
