//! The text of a known op, in custom or generic form, read as its definition says.

use super::{Parser, constant};
use crate::cursor::{Cursor, Entry, Parsed, Stop, ValueUse, code_pieces, invalid};
use crate::spelling::{read_mode, read_position};
use plumb_ir::{ModeKind, Modes, OpDef, Param, Scalar, SyntaxPiece, Text, Type};
use smallvec::{SmallVec, smallvec};

/// What an op's text says. Its names are not looked up yet, so a failed reading leaves no trace.
pub(super) struct Draft {
    /// One for each param, and more if the last repeats: an operand, or an `attr`'s literal in `name`.
    pub params: SmallVec<[ValueUse; 4]>,
    /// One for each of `params`, then for each result.
    pub types: SmallVec<[Option<Type>; 6]>,
    pub modes: Modes,
    pub position: Option<Vec<i64>>,
    pub discardable: String,
    /// Which of the definition's modes have been read, by their places in it.
    written_modes: SmallVec<[usize; 2]>,
    /// Whether it has an attribute that may change its meaning, which the definition does not account for.
    pub has_unknown_attribute: bool,
    /// Where it ends, not counting its location.
    pub end: usize,
    pub location: Text,
    /// Whether stray text follows a generic op, which no other reading of the op can explain.
    pub has_junk_after: bool,
}

impl Draft {
    pub fn of(def: &OpDef) -> Draft {
        Draft {
            params: smallvec![ValueUse::default(); def.params.len()],
            types: smallvec![None; def.params.len() + def.results.len()],
            modes: 0,
            position: None,
            discardable: String::new(),
            written_modes: SmallVec::new(),
            has_unknown_attribute: false,
            end: 0,
            location: Text::default(),
            has_junk_after: false,
        }
    }

    /// Gives the last param one more operand.
    fn repeat(&mut self, operand: ValueUse) {
        self.types.insert(self.params.len(), None);
        self.params.push(operand);
    }

    /// Gives a chain these operands. Its result keeps its type.
    fn set_operands(&mut self, operands: &[ValueUse]) {
        let (first, result) = (self.types[0], self.types[self.types.len() - 1]);
        self.params = operands.into();
        self.types = smallvec![None; operands.len() + 1];
        (self.types[0], self.types[operands.len()]) = (first, result);
    }

    fn set_packed(&mut self, def: &OpDef, ty: Type) -> Parsed<()> {
        match (ty.fields(), def.packed) {
            (Some((kind, fields)), Some((wanted, _)))
                if kind == wanted && fields.len() == def.results.len() =>
            {
                self.types.truncate(self.params.len());
                self.types.extend(fields.iter().copied().map(Some));
                Ok(())
            }
            _ => Err(Stop::Unsupported),
        }
    }
}

impl<'s> Parser<'s> {
    pub(super) fn custom_form(
        &mut self,
        def: &OpDef,
        pieces: &[SyntaxPiece],
        draft: &mut Draft,
    ) -> Parsed<()> {
        for piece in pieces {
            match piece {
                SyntaxPiece::Space => {}
                SyntaxPiece::Literal(token) => self.cursor.expect_token(token)?,
                SyntaxPiece::Param(index) if def.params[*index].is_attr => {
                    draft.has_unknown_attribute |= !draft.params[*index].name.is_empty();
                    let mut cursor = self.cursor;
                    self.typed_literal(&mut cursor, (*index, &def.params[*index]), draft)?;
                    self.cursor = cursor;
                }
                SyntaxPiece::Param(index) => {
                    draft.params[*index] = self.cursor.value_use()?;
                    while def.variadic && index + 1 == def.params.len() && self.cursor.eat(b',') {
                        draft.repeat(self.cursor.value_use()?);
                    }
                }
                SyntaxPiece::Operands => {
                    let mut operands: SmallVec<[_; 4]> = smallvec![self.cursor.value_use()?];
                    while self.cursor.eat(b',') {
                        operands.push(self.cursor.value_use()?);
                    }
                    draft.set_operands(&operands);
                }
                SyntaxPiece::OperandTypes => {
                    for index in 0..draft.params.len() {
                        if index > 0 {
                            self.cursor.expect(b',')?;
                        }
                        draft.types[index] = Some(self.types.read(&mut self.cursor)?);
                    }
                }
                SyntaxPiece::Bare(index) => {
                    let start = self.cursor.at;
                    if def.params[*index].number.is_some() {
                        draft.types[*index] = Some(self.number_type(self.cursor)?);
                    }
                    self.cursor.skip_literal()?;
                    draft.params[*index].name = self.cursor.since(start);
                }
                SyntaxPiece::Type(index) => self.signature_type(def, *index, draft)?,
                SyntaxPiece::PackedType => {
                    draft.set_packed(def, self.types.read(&mut self.cursor)?)?
                }
                SyntaxPiece::Mode(index) => self.custom_mode(def, *index, draft)?,
                SyntaxPiece::Position => {
                    let spelling = def.position.as_ref().ok_or(Stop::Unsupported)?;
                    draft.position =
                        Some(read_position(&mut self.cursor, &spelling.custom, &spelling.each)?);
                }
                SyntaxPiece::AttrDict => self.dictionary(def, draft, false)?,
                SyntaxPiece::Optional(group) => {
                    let before = (self.cursor, draft.types.clone(), draft.modes);
                    let written = draft.written_modes.len();
                    if self.custom_form(def, group, draft).is_err() {
                        (self.cursor, draft.types, draft.modes) = before;
                        draft.written_modes.truncate(written);
                    }
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn signature_type(&mut self, def: &OpDef, index: usize, draft: &mut Draft) -> Parsed<()> {
        let extra = draft.params.len().saturating_sub(def.params.len());
        let first =
            index.checked_sub(def.params.len()).map_or(index, |result| draft.params.len() + result);
        draft.types[first] = Some(self.types.read(&mut self.cursor)?);
        if index + 1 == def.params.len() {
            for repeat in 1..=extra {
                self.cursor.expect(b',')?;
                draft.types[first + repeat] = Some(self.types.read(&mut self.cursor)?);
            }
        }
        Ok(())
    }

    #[inline]
    fn custom_mode(&mut self, def: &OpDef, index: usize, draft: &mut Draft) -> Parsed<()> {
        let mode = &def.modes[index];
        let field = &def.fields[mode.fields.start];
        let is_required = matches!(mode.kind, ModeKind::Enum { .. }) && !field.optional;
        // No spelling starts with a colon, which is what usually stands here.
        let found = self.cursor.peek() != b':'
            && read_mode(&mut self.cursor, def, mode, &mode.spelling.custom, &mut draft.modes)?;
        draft.written_modes.extend(found.then_some(index));
        if is_required && !found {
            let (name, cases) = (&mode.name, field.cases.join(", "));
            return invalid(self.cursor.at, format!("expected '{name}' to be one of: {cases}"));
        }
        Ok(())
    }

    /// A literal and its type, or an alias of them, as the value of the `attr` at `index`.
    fn typed_literal(
        &mut self,
        cursor: &mut Cursor<'s>,
        (index, param): (usize, &Param),
        draft: &mut Draft,
    ) -> Parsed<()> {
        let start = *cursor;
        cursor.skip_literal()?;
        let literal = cursor.since(start.at);
        if start.peek() == b'#' {
            let mut aliased = Cursor::over(
                self.mlir.source,
                self.types.aliases.resolve(self.mlir.source, literal),
            );
            if aliased.peek() == b'#' {
                return Err(Stop::Unsupported);
            }
            return self.typed_literal(&mut aliased, (index, param), draft);
        }
        // A list of parts has the type of its op's result.
        if start.peek() == b'[' {
            draft.params[index].name = literal;
            return Ok(());
        }
        // A colon after `true` belongs to the op.
        let mut ty = if !matches!(start.peek(), b't' | b'f') && cursor.eat(b':') {
            self.types.read(cursor)?
        } else {
            self.types.scalar(constant::default_type(start)?)
        };
        if let Some(wanted) = param.number {
            (ty == self.types.scalar(wanted)).then_some(()).ok_or(Stop::Unsupported)?;
            ty = self.number_type(start)?;
        }
        (draft.params[index].name, draft.types[index]) = (literal, Some(ty));
        Ok(())
    }

    /// The type of the static number at `cursor`. No rule or definition covers one that is negative or huge.
    fn number_type(&mut self, mut cursor: Cursor<'s>) -> Parsed<Type> {
        let number = u32::try_from(constant::lane(&mut cursor, Scalar::int(64))?).ok();
        Ok(self.types.scalar(number.and_then(Scalar::of_number).ok_or(Stop::Unsupported)?))
    }

    /// An optional dictionary. What the definition does not know is kept, unless it is a property.
    #[inline]
    fn dictionary(&mut self, def: &OpDef, draft: &mut Draft, is_properties: bool) -> Parsed<()> {
        if self.cursor.peek() != b'{' || self.cursor.byte(self.cursor.at + 1) == b'-' {
            return Ok(());
        }
        self.cursor.bump();
        while let Some(entry) = self.cursor.dictionary_entry()? {
            if self.inherent_entry(def, &entry, draft)? {
                continue;
            }
            if is_properties {
                return Err(Stop::Unsupported);
            }
            // A discardable attribute is named after its dialect. Any other may be the op's own.
            draft.has_unknown_attribute |= !entry.key.contains('.') || entry.key.contains('\\');
            draft.discardable.push_str(if draft.discardable.is_empty() { "" } else { ", " });
            draft.discardable.extend(code_pieces(entry.whole.of(self.mlir.source)));
        }
        Ok(())
    }

    /// Reads `entry` if it is one of the op's own attributes.
    fn inherent_entry(&mut self, def: &OpDef, entry: &Entry, draft: &mut Draft) -> Parsed<bool> {
        let start = Cursor::over(
            self.mlir.source,
            self.types.aliases.resolve(self.mlir.source, entry.value),
        );
        let mut value = start;
        // Which of two values counts is not relied on.
        let once = |is_written: bool| if is_written { Err(Stop::Unsupported) } else { Ok(()) };
        if let Some(index) = def.modes.iter().position(|mode| mode.spelling.property == entry.key) {
            let (mode, spelling) = (&def.modes[index], &def.modes[index].spelling);
            once(draft.written_modes.contains(&index))?;
            draft.written_modes.push(index);
            if spelling.generic.is_empty() {
                value.eat_token("unit");
            }
            if !read_mode(&mut value, def, mode, &spelling.generic, &mut draft.modes)?
                && !read_mode(&mut value, def, mode, &spelling.custom, &mut draft.modes)?
            {
                return Err(Stop::Unsupported);
            }
        } else if let Some(spelling) = def.position.as_ref().filter(|it| it.property == entry.key) {
            once(draft.position.is_some())?;
            draft.position = Some(read_position(&mut value, &spelling.generic, &spelling.each)?);
        } else if let Some(index) =
            def.params.iter().position(|it| it.is_attr && it.name == entry.key)
        {
            if entry.value == Text::default() {
                return Err(Stop::Unsupported);
            }
            once(!draft.params[index].name.is_empty())?;
            self.typed_literal(&mut value, (index, &def.params[index]), draft)?;
        } else {
            return Ok(false);
        }
        if value.peek() == 0 { Ok(true) } else { Err(Stop::Unsupported) }
    }

    /// `(%a, %b) <{properties}> {attributes} : (types) -> types`
    pub(super) fn generic_form(&mut self, def: &OpDef, draft: &mut Draft) -> Parsed<()> {
        let at = self.cursor.last;
        let operands = self.operand_list()?;
        if self.cursor.eat(b'<') {
            self.dictionary(def, draft, true)?;
            self.cursor.eat(b'>').then_some(()).ok_or(Stop::Unsupported)?;
        }
        self.dictionary(def, draft, false)?;
        self.functional_type(def, &operands, draft, at)
    }

    pub(super) fn operand_list(&mut self) -> Parsed<SmallVec<[ValueUse; 4]>> {
        let mut operands = SmallVec::new();
        if !self.cursor.eat(b'(') {
            return self.cursor.expected("'(' to start operand list");
        }
        while self.cursor.peek() != b')' && (operands.is_empty() || self.cursor.eat(b',')) {
            operands.push(self.cursor.value_use()?);
        }
        self.cursor.expect(b')')?;
        Ok(operands)
    }

    /// `: (types) -> types`, for these operands. An error in their number is reported `at`.
    pub(super) fn functional_type(
        &mut self,
        def: &OpDef,
        operands: &[ValueUse],
        draft: &mut Draft,
        at: usize,
    ) -> Parsed<()> {
        if !self.cursor.eat(b':') || self.cursor.peek() != b'(' {
            return Err(Stop::Unsupported);
        }
        let (mut inputs, mut outputs) =
            (SmallVec::<[Type; 4]>::new(), SmallVec::<[Type; 2]>::new());
        self.types.read_list(&mut self.cursor, &mut inputs)?;
        self.cursor.expect_token("->")?;
        self.types.read_list(&mut self.cursor, &mut outputs)?;

        let wrong = |what: &str, wanted: usize, found: usize| {
            invalid(at, format!("'{}' op expected {wanted} {what}, but found {found}", def.name))
        };
        let declared = if def.is_chain() { operands.len().max(1) } else { def.operands().count() };
        let results = if def.packed.is_some() { 1 } else { def.results.len() };
        if inputs.len() != operands.len() {
            return wrong("operand types", operands.len(), inputs.len());
        } else if operands.len() < declared || operands.len() > declared && !def.variadic {
            return wrong("operands", declared, operands.len());
        } else if outputs.len() != results {
            return wrong("results", results, outputs.len());
        }
        if def.is_chain() {
            draft.set_operands(operands);
        }
        for _ in declared..operands.len() {
            draft.repeat(ValueUse::default());
        }
        let is_operand = |index: &usize| def.params.get(*index).is_none_or(|param| !param.is_attr);
        for (operand, index) in (0..draft.params.len()).filter(is_operand).enumerate() {
            (draft.params[index], draft.types[index]) = (operands[operand], Some(inputs[operand]));
        }
        if def.packed.is_some() {
            return draft.set_packed(def, outputs[0]);
        }
        draft.types.truncate(draft.params.len());
        draft.types.extend(outputs.into_iter().map(Some));
        Ok(())
    }
}
