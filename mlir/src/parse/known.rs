//! From the text of a known op to a verified [`KnownOp`].

use super::names::{Definer, Unbound};
use super::syntax::Draft;
use super::types::has_opaque_part;
use super::{Head, Parser, boundary, constant};
use crate::cursor::{Cursor, Parsed, Stop, invalid};
use crate::externs;
use plumb_ir::{
    Attributes, Dim, KnownOp, OpDef, OpKey, Shape, Type, Value, complete_types, verify_op,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

type TypeList = SmallVec<[Type; 6]>;

/// The full types of each op, written types and position that has been verified.
pub(super) type Verified =
    FxHashMap<(OpKey, SmallVec<[Option<Type>; 6]>, Option<Vec<i64>>), TypeList>;

impl<'s> Parser<'s> {
    /// Reads the rest of an op that has a definition. `None` leaves it, unread, to pass as a foreign op.
    pub(super) fn known_op(&mut self, head: &Head<'s>) -> Parsed<Option<KnownOp>> {
        let start = self.cursor;
        let (def, key) = match head.info.def {
            Some(def) => (def, head.info.key),
            None if self.options.externs && head.info.name.as_str() == externs::CALL => {
                let Some(def) = self.callee(head) else { return Ok(None) };
                (def, def.key())
            }
            None => return Ok(None),
        };
        let is_pinned = |(name, _): &(plumb_ir::Text, u32)| self.names.pinned.contains(&name.start);
        if !self.names.pinned.is_empty() && head.results.iter().any(is_pinned) {
            return Ok(None);
        }
        let mut draft = Draft::of(def);
        let op = match self.verified_draft(head, def, key, &mut draft) {
            // What lies outside a partial definition may still be valid. A wrong name or literal is not.
            Err(_) if (def.partial || def.callee().is_some()) && !draft.has_junk_after => {
                Err(Stop::Unsupported)
            }
            Err(stop) => Err(stop),
            Ok(types) => self.resolve(head, def, key, draft, &types),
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
        draft.location = self.cursor.location()?;
        if !boundary::can_follow_op(self.cursor) {
            draft.has_junk_after = head.is_generic;
            return invalid(self.cursor.at, "expected operation name in quotes");
        }
        check_complete(head, def, draft)?;
        self.verified_types(head, def, key, draft)
    }

    /// Looks up the operands, reads the literals and defines the results.
    #[inline]
    fn resolve(
        &mut self,
        head: &Head,
        def: &OpDef,
        key: OpKey,
        draft: Draft,
        types: &[Type],
    ) -> Parsed<KnownOp> {
        let (param_types, result_types) = types.split_at(draft.params.len());

        let mut constants = SmallVec::new();
        let mut operands = SmallVec::<[Value; 4]>::new();
        let mut has_forward = false;
        for (index, (&used, &ty)) in draft.params.iter().zip(param_types).enumerate() {
            if def.params.get(index).is_some_and(|param| param.is_attr) {
                constants.push(constant::read(Cursor::over(self.source, used.name), ty)?);
            } else if let Some(value) = self.names.find(used)? {
                // Two spellings of an opaque type may be one type.
                if self.names.type_of(value).is_some_and(|known| {
                    known != ty && has_opaque_part(known) && has_opaque_part(ty)
                }) {
                    return Err(Stop::Unsupported);
                }
                self.names.check_type(value, used, ty)?;
                self.names.set_type(value, ty);
                operands.push(value);
            } else {
                has_forward = true;
                operands.push(Value(u32::MAX));
            }
        }
        let packed = def.packed.map(|(kind, _)| [Type::aggregate(kind, result_types.to_vec())]);
        let result_types = packed.as_ref().map_or(result_types, |packed| packed);
        let bound: u32 = head.results.iter().map(|(_, count)| count).sum();
        if bound != 0 && bound as usize != result_types.len() {
            let count = result_types.len();
            let message =
                format!("operation defines {count} results but was provided {bound} to bind");
            return invalid(head.start, message);
        }

        // Nothing below can make the op foreign, so it may now leave its marks.
        if has_forward {
            let is_operand =
                |index: &usize| def.params.get(*index).is_none_or(|param| !param.is_attr);
            for (operand, index) in
                operands.iter_mut().zip((0..param_types.len()).filter(is_operand))
            {
                if operand.0 == u32::MAX {
                    *operand = self.names.forward(draft.params[index], Unbound::Use);
                    self.names.set_type(*operand, param_types[index]);
                }
            }
        }
        let has_attributes =
            !constants.is_empty() || draft.position.is_some() || !draft.discardable.is_empty();
        let attributes = has_attributes.then(|| {
            let discardable = (!draft.discardable.is_empty()).then(|| draft.discardable.into());
            Arc::new(Attributes {
                constants,
                position: draft.position.unwrap_or_default(),
                discardable,
            })
        });
        Ok(KnownOp {
            op: key,
            modes: draft.modes,
            attributes,
            operands,
            results: self.define_results(head, result_types)?,
            origin: self.cursor.since(head.start),
            location: draft.location,
            is_new: false,
        })
    }

    fn define_results(&mut self, head: &Head, types: &[Type]) -> Parsed<SmallVec<[Value; 4]>> {
        let first = self.names.values.len() as u32;
        for &(name, count) in &head.results {
            self.names.define(name, count, Definer::KnownOp)?;
        }
        self.names.values.resize(first as usize + types.len(), Default::default());
        let mut results = SmallVec::new();
        for (index, &ty) in (first..).zip(types) {
            self.names.set_type(Value(index), ty);
            results.push(Value(index));
        }
        Ok(results)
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
        complete_types(def, position, &mut types);
        let types: TypeList = types.into_iter().collect::<Option<_>>().ok_or(Stop::Unsupported)?;
        // An array's constant is written as a vector or a tensor.
        let verified = match types[..] {
            [literal, result]
                if matches!(def.meaning, plumb_ir::Meaning::Constant)
                    && literal == plumb_ir::literal_type(result) =>
            {
                &[result, result]
            }
            _ => &types[..],
        };
        match verify_op(self.registry, def, position, verified) {
            Ok(()) => Ok(types),
            Err(_) if may_be_valid(&types) => Err(Stop::Unsupported),
            Err(error) => invalid(head.name_at, format!("'{}' op {error}", def.name)),
        }
    }
}

/// Whether MLIR may accept types that a definition does not: it sees into memrefs and complex numbers,
/// and lets a dynamic size stand for a static one.
fn may_be_valid(types: &[Type]) -> bool {
    let is_dynamic = |ty: &Type| match ty.shape() {
        Shape::Tensor { dims, .. } => dims.contains(&Dim::Dynamic),
        shape => *shape == Shape::UnrankedTensor,
    };
    types.iter().any(|ty| has_opaque_part(*ty))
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
