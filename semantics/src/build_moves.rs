//! What a rule that moves lanes may ask of its match, and the moves that it builds.

use crate::across_lanes::INDEX_BITS;
use crate::lane_plan::Argument;
use crate::value::{Val, expected};
use crate::{Elaborator, Input, Operand, Refusal, Result, StepKind};
use plumb_ir::{Builtin, Meaning, ModeSetting, Move, OpDef, PatternKind, Scalar, Span, Term};

impl<'a> Elaborator<'a, '_> {
    /// `uses`, `lane`, `lanes` or `element`.
    pub(crate) fn about_match(
        &mut self,
        builtin: Builtin,
        args: &[(Val<'a>, Span)],
        span: Span,
    ) -> Result<Val<'a>> {
        self.in_rule(builtin.name(), span)?;
        let rule = self.draft().rule;
        if builtin != Builtin::Uses && !rule.moves_lanes {
            return Err(Refusal::error(
                span,
                format!("only a rule that moves lanes may use `{}`", builtin.name()),
            ));
        }
        let input = match (builtin, args) {
            (Builtin::Lane, _) => Input::Lane,
            (Builtin::Lanes, []) => Input::Lanes(0),
            (Builtin::Lanes, [(Val::Value(Operand::Matched(node), _), _)]) => Input::Lanes(*node),
            (Builtin::Uses, [(Val::Value(Operand::Matched(node), _), _)]) => Input::Uses(*node),
            (Builtin::Element, [(Val::Mask(node), _), place]) => {
                Input::Entry(*node, self.place(place)?)
            }
            (Builtin::Element, [(Val::Value(Operand::Matched(node), _), _), place])
                if let PatternKind::Op(op) = &rule.pattern[*node].kind
                    && let Meaning::Move(Move::Broadcast) =
                        self.machine.registry.op(op.op).meaning =>
            {
                Input::Entry(*node, self.place(place)?)
            }
            (Builtin::Element, [(Val::Value(parts @ Operand::Matched(node), elem), _), place])
                if rule.pattern[*node].is_group =>
            {
                let (kind, operands) =
                    (StepKind::Element(self.place(place)?), vec![Argument::Value(*parts)]);
                let step = self.push(kind, operands, vec![*elem; 2], &[], span);
                return Ok(Val::Value(Operand::Step(step, 0), *elem));
            }
            (Builtin::Element, _) => {
                return Err(expected(
                    args[0].1,
                    "a mask, a matched broadcast, or operands matched as `..NAME`",
                    &args[0].0,
                ));
            }
            _ => return Err(expected(args[0].1, "a value of the left side", &args[0].0)),
        };
        Ok(self.index(input))
    }

    fn place(&mut self, (value, span): &(Val<'a>, Span)) -> Result<Term> {
        let value = match value {
            Val::Mask(node) => {
                let lane = self.input(Input::Lane);
                self.index(Input::Entry(*node, lane))
            }
            _ => value.clone(),
        };
        self.bits_as(value, Scalar::int(INDEX_BITS), *span)
    }

    /// `args` are its operands, and then its position if it has one.
    pub(crate) fn build_move(
        &mut self,
        def: &'a OpDef,
        settings: &'a [ModeSetting],
        args: &[(Val<'a>, Span)],
        env: &[Val<'a>],
        span: Span,
    ) -> Result<Val<'a>> {
        let (mut operands, mut elems) = (Vec::new(), Vec::new());
        for (value, at) in &args[..def.params.len()] {
            let Val::Value(operand, elem) = *value else {
                return Err(expected(
                    *at,
                    "a value that is matched or built, whose shape is known",
                    value,
                ));
            };
            if let Some(first) = elems.first().filter(|first| **first != elem) {
                return Err(expected(*at, &format!("a value of type {first}"), value));
            }
            operands.push(Argument::Value(operand));
            elems.push(elem);
        }
        let (elem, modes) = (elems[0], self.build_modes(def, settings, env, span)?);
        let position = args.get(def.params.len()).map(|place| self.place(place)).transpose()?;
        elems.push(elem);
        let step = self.push(
            StepKind::Move { op: def.key(), modes, position },
            operands,
            elems,
            args,
            span,
        );
        Ok(Val::Value(Operand::Step(step, 0), elem))
    }
}
