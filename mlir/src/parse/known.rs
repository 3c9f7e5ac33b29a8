//! From the text of a known op to a verified [`KnownOp`].

use super::line_cache::Reading;
use super::names::{Definer, Names, Unbound};
use super::parser::{Head, Parser, ResultNames, TypeList};
use super::syntax::Draft;
use super::types::{has_opaque_part, may_differ_in_spelling};
use super::{boundary, constant};
use crate::cursor::{Cursor, Parsed, Stop, ValueUse, invalid};
use crate::externs;
use plumb_ir::{
    Attributes, Constant, Dim, KnownOp, OpDef, OpKey, Scalar, Shape, ShortList, Text, Type, Value,
};
use plumb_semantics::{complete_types, verify_op};
use smallvec::SmallVec;
use std::sync::Arc;

/// What the text of an op says besides its [`Reading`].
struct Occurrence<'a> {
    origin: Text,
    location: Text,
    operands: &'a [ValueUse],
    results: &'a ResultNames,
}

impl<'s> Parser<'s> {
    /// Reads the rest of an op whose line repeats an earlier one. `None` leaves it unread.
    #[inline]
    pub(super) fn repeated_op(
        &mut self,
        start: usize,
        results: &ResultNames,
    ) -> Parsed<Option<KnownOp>> {
        let Some((reading, key)) = self.lines.find(&self.cursor) else { return Ok(None) };
        let mut after = self.cursor;
        after.advance_to(key.end);
        let location = after.location()?;
        if after.peek() != b'%' {
            return Ok(None);
        }
        let origin = after.since(start);
        match reading
            .resolve(&mut self.names, Occurrence { origin, location, operands: &key.uses, results })
        {
            Err(Stop::Unsupported) => Ok(None),
            op => {
                self.cursor = after;
                op.map(Some)
            }
        }
    }

    /// Reads the rest of an op that has a definition. `None` leaves it, unread, to pass as a foreign op.
    pub(super) fn known_op(&mut self, head: &Head<'s, '_>) -> Parsed<Option<KnownOp>> {
        let start = self.cursor;
        let (def, key) = match head.info.def {
            Some(def) => (def, head.info.key),
            None if self.options.externs && head.info.name.as_str() == externs::CALL => {
                let Some(def) = self.callee(head) else { return Ok(None) };
                (def, def.key())
            }
            None => return Ok(None),
        };
        let mut draft = Draft::of(def);
        let op = match self.verified_draft(head, def, key, &mut draft) {
            // What lies outside a partial definition may still be valid. A wrong name or literal is not.
            Err(_) if (def.partial || def.callee().is_some()) && !draft.has_junk_after => {
                Err(Stop::Unsupported)
            }
            Err(stop) => Err(stop),
            Ok(types) => self.finish_op(head, def, key, draft, &types),
        };
        match op {
            Err(Stop::Unsupported) => {
                self.cursor = start;
                Ok(None)
            }
            op => op.map(Some),
        }
    }

    /// Reads the op into `draft`, and gives all its types.
    #[inline]
    fn verified_draft(
        &mut self,
        head: &Head,
        def: &OpDef,
        key: OpKey,
        draft: &mut Draft,
    ) -> Parsed<TypeList> {
        match &def.syntax {
            _ if def.callee().is_some() => self.call(head, def, draft)?,
            _ if head.is_generic => self.generic_form(def, draft)?,
            Some(pieces) => self.custom_form(def, pieces, draft)?,
            None => return Err(Stop::Unsupported),
        }
        draft.end = self.cursor.last;
        draft.location = self.cursor.location()?;
        if !boundary::can_follow_op(self.cursor) {
            draft.has_junk_after = head.is_generic;
            return invalid(self.cursor.at, "expected operation name in quotes");
        }
        check_complete(head, def, draft)?;
        self.verified_types(head, def, key, draft)
    }

    /// Reads the literals, and then makes the op.
    fn finish_op(
        &mut self,
        head: &Head,
        def: &OpDef,
        key: OpKey,
        draft: Draft,
        types: &[Type],
    ) -> Parsed<KnownOp> {
        let (params, results) = types.split_at(draft.params.len());
        let (mut constants, mut uses, mut operands) = (SmallVec::new(), Vec::new(), Vec::new());
        for (index, (&written, &ty)) in draft.params.iter().zip(params).enumerate() {
            if def.params.get(index).is_some_and(|param| param.is_attr) {
                constants.push(match ty.elem() {
                    Scalar::Number(_) => Constant::splat(ty, 0u8.into()),
                    _ if is_hidden(def, ty) => return Err(Stop::Unsupported),
                    elem => constant::read(
                        Cursor::over(self.mlir.source, written.name),
                        ty.with_elem(elem.storage()),
                        &|part| self.mlir.share(part),
                    )?,
                });
            } else {
                uses.push(written);
                operands.push(ty);
            }
        }
        if draft.has_unknown_attribute {
            return Err(Stop::Unsupported);
        }
        let results = match def.packed {
            Some((kind, _)) => vec![Type::aggregate(kind, results.to_vec())],
            None => results.to_vec(),
        };
        let has_attributes =
            !constants.is_empty() || draft.position.is_some() || !draft.discardable.is_empty();
        let attributes = has_attributes.then(|| {
            let discardable = (!draft.discardable.is_empty()).then(|| draft.discardable.into());
            let position = draft.position.unwrap_or_default();
            Arc::new(Attributes { constants, position, discardable })
        });
        let reading = Reading { op: key, modes: draft.modes, attributes, operands, results };
        let (origin, location) = (self.cursor.since(head.start), draft.location);
        let here = Occurrence { origin, location, operands: &uses, results: head.results };
        let op = reading.resolve(&mut self.names, here)?;
        if head.has_dialect && !head.results.is_empty() && self.cursor.peek() == b'%' {
            self.lines.remember(reading, &uses, draft.end);
        }
        Ok(op)
    }

    #[inline]
    fn verified_types(
        &mut self,
        head: &Head,
        def: &OpDef,
        key: OpKey,
        draft: &mut Draft,
    ) -> Parsed<TypeList> {
        let written = (key, std::mem::take(&mut draft.types), draft.position.take());
        let types = match self.verified.get(&written) {
            Some(types) => TypeList::from_slice(types),
            None => {
                let position = written.2.as_deref().unwrap_or_default();
                let types = self.verify(head, def, position, written.1.clone())?;
                self.verified.insert(written.clone(), types.clone());
                types
            }
        };
        draft.position = written.2;
        Ok(types)
    }

    #[inline(never)]
    fn verify(
        &self,
        head: &Head,
        def: &OpDef,
        position: &[i64],
        mut types: SmallVec<[Option<Type>; 6]>,
    ) -> Parsed<TypeList> {
        complete_types(self.mlir.registry, def, position, &mut types);
        let types: TypeList = types.into_iter().collect::<Option<_>>().ok_or(Stop::Unsupported)?;
        // An array's constant is written as a vector or a tensor, and a declared type's as its storage.
        let verified = match types[..] {
            [literal, result]
                if matches!(def.meaning, plumb_ir::Meaning::Constant)
                    && literal == plumb_ir::literal_type(result) =>
            {
                &[result, result]
            }
            _ => &types[..],
        };
        match verify_op(self.mlir.registry, def, position, verified) {
            Ok(()) => Ok(types),
            Err(_) if may_be_valid(def, &types) => Err(Stop::Unsupported),
            Err(error) => invalid(head.name_at, format!("'{}' op {error}", def.name)),
        }
    }
}

impl Reading {
    /// Looks up the operands and defines the results.
    #[inline]
    fn resolve(&self, names: &mut Names, here: Occurrence) -> Parsed<KnownOp> {
        const FORWARD: Value = Value(u32::MAX);
        let mut operands = ShortList::default();
        for (&used, &ty) in here.operands.iter().zip(&self.operands) {
            let mut value = names.find(used)?;
            if let Some(found) = value.filter(|value| names.type_of(*value) != Some(ty)) {
                // Two spellings of an opaque type may be one type.
                if names.type_of(found).is_some_and(|own| may_differ_in_spelling(own, ty)) {
                    return Err(Stop::Unsupported);
                }
                value = names.use_as(found, used, ty)?;
            }
            operands.push(value.unwrap_or(FORWARD));
        }
        let (count, bound) =
            (self.results.len(), here.results.iter().map(|(_, count)| count).sum());
        if ![0, count as u32].contains(&bound) {
            let message =
                format!("operation defines {count} results but was provided {bound} to bind");
            return invalid(here.origin.start as usize, message);
        }

        // Nothing below can make the op foreign, so it may now leave its marks.
        for (index, operand) in operands.iter_mut().enumerate().filter(|(_, it)| **it == FORWARD) {
            *operand = names.forward(here.operands[index], Unbound::Use);
            names.set_type(*operand, self.operands[index]);
        }
        let first = names.values.len() as u32;
        for &(name, count) in here.results {
            names.define(name, count, Definer::KnownOp)?;
        }
        if bound == 0 {
            names.values.resize(first as usize + count, Default::default());
        }
        let mut results = ShortList::default();
        for (value, &ty) in (first..).map(Value).zip(&self.results) {
            names.set_type(value, ty);
            results.push(value);
        }
        Ok(KnownOp {
            op: self.op,
            modes: self.modes,
            attributes: self.attributes.clone(),
            operands,
            results,
            origin: here.origin,
            location: here.location,
            is_new: false,
        })
    }
}

/// Whether `ty` has a declared type that the definition does not name, and so takes as opaque.
fn is_hidden(def: &OpDef, ty: Type) -> bool {
    ty.elem().declared().is_some() && def.type_vars.iter().all(|var| var.set.hides(ty.elem()))
}

/// Whether MLIR may accept types that a definition does not: it sees into memrefs and complex numbers,
/// and lets a dynamic size stand for a static one.
fn may_be_valid(def: &OpDef, types: &[Type]) -> bool {
    let is_dynamic = |ty: &Type| match ty.shape() {
        Shape::Tensor { dims, .. } => dims.contains(&Dim::Dynamic),
        shape => *shape == Shape::UnrankedTensor,
    };
    types.iter().any(|ty| has_opaque_part(*ty) || is_hidden(def, *ty))
        || types.iter().any(is_dynamic) && types.iter().any(|ty| ty.shape() != types[0].shape())
}

/// Checks that every attribute that the op needs was written.
#[inline]
fn check_complete(head: &Head, def: &OpDef, draft: &Draft) -> Parsed<()> {
    let unwritten =
        def.params.iter().zip(&draft.params).find(|(_, written)| written.name.is_empty());
    let is_absent = |mode: &&plumb_ir::ModeDef| {
        let field = &def.fields[mode.fields.start];
        !field.is_flag() && !field.optional && field.get(draft.modes) == 0
    };
    let missing = (unwritten.map(|(param, _)| &param.name))
        .or_else(|| def.modes.iter().find(is_absent).map(|mode| &mode.spelling.property))
        .or_else(|| {
            def.position.as_ref().filter(|_| draft.position.is_none()).map(|it| &it.property)
        });
    match missing {
        Some(name) => {
            invalid(head.name_at, format!("'{}' op requires attribute '{name}'", def.name))
        }
        None => Ok(()),
    }
}
