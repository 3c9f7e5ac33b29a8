//! The flags and enums of an op that a rule builds.

use crate::value::{Val, expected};
use crate::{Elaborator, Refusal, Result};
use plumb_ir::{Field, ModeSetting, OpDef, Span, Term};

impl<'a> Elaborator<'a, '_> {
    pub(crate) fn build_modes(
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
}
