//! Known ops, written as their definitions say.

use super::{Form, Printer, constant};
use crate::cursor::push_code;
use crate::externs;
use crate::spelling::{is_present, write_mode, write_position};
use plumb_ir::{Constant, Extent, KnownOp, OpDef, SyntaxPiece, Type, Value};

/// An op and its definition.
#[derive(Clone, Copy)]
struct Known<'a> {
    op: &'a KnownOp,
    def: &'a OpDef,
}

impl<'a> Known<'a> {
    /// How many params of the same kind stand before the one at `index`.
    fn rank(self, index: usize) -> usize {
        let is_attr = self.def.params[index].is_attr;
        self.def.params[..index].iter().filter(|param| param.is_attr == is_attr).count()
    }

    /// The operand at `index` among the params, or all that repeat there.
    fn operands(self, index: usize) -> &'a [Value] {
        let first = self.rank(index);
        let repeats = self.def.variadic && index + 1 == self.def.params.len();
        if repeats { &self.op.operands[first..] } else { &self.op.operands[first..=first] }
    }

    fn constant(self, index: usize) -> &'a Constant {
        &self.op.attributes.as_ref().expect("an op with an attr has attributes").constants
            [self.rank(index)]
    }

    fn position(self) -> &'a [i64] {
        self.op.attributes.as_ref().map_or(&[], |attributes| &attributes.position)
    }

    fn discardable(self) -> Option<&'a str> {
        self.op.attributes.as_ref()?.discardable.as_deref()
    }

    /// Whether the custom form has `piece`.
    fn spells(self, piece: &SyntaxPiece) -> bool {
        let holds =
            |it: &SyntaxPiece| matches!(it, SyntaxPiece::Optional(group) if group.contains(piece));
        self.def.syntax.iter().flatten().any(|it| it == piece || holds(it))
    }
}

/// Which attributes a dictionary holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dictionary {
    /// All that the custom form does not spell.
    Custom,
    Properties,
    /// The discardable ones, and the modes that the custom form does not spell: MLIR takes those here
    /// whether they are properties or not.
    Generic,
}

impl Printer<'_> {
    pub(super) fn known_op(&mut self, op: &KnownOp) {
        let known = Known { op, def: self.mlir.registry.op(op.op) };
        if self.options.form == Form::AsWritten && !op.is_new && self.copy(known) {
            return;
        }
        self.results(&op.results);
        let is_generic = self.options.form == Form::Generic;
        match (&known.def.syntax, known.def.callee()) {
            (_, Some(_)) => self.call(known, is_generic),
            (Some(pieces), _) if !is_generic => {
                self.out.push_str(&known.def.name);
                if !matches!(pieces.first(), Some(SyntaxPiece::Literal(token)) if token == "(") {
                    self.out.push(' ');
                }
                self.custom_form(known, pieces);
                if self.out.ends_with(' ') {
                    self.out.pop();
                }
            }
            _ => self.generic_form(known),
        }
        if !op.location.is_empty() {
            self.out.push(' ');
            push_code(&mut self.out, op.location.of(self.mlir.source));
        }
    }

    /// Writes an op that no rewrite made as it was written, but for the names of its operands. That
    /// needs each `%` in its text to start a value's name, and the operands to stand in their order.
    fn copy(&mut self, known: Known) -> bool {
        let Known { op, def } = known;
        let text = op.origin.of(self.mlir.source);
        let named = |value: &Value| !self.is_renamed(*value);
        let Some(equals) = text.find('=').filter(|_| op.results.iter().all(named)) else {
            return false;
        };
        let operand = |piece: &SyntaxPiece| match piece {
            SyntaxPiece::Param(index) if !def.params[*index].is_attr => Some(*index),
            _ => None,
        };
        if op.operands.len() > 1 && !def.syntax.iter().flatten().filter_map(operand).is_sorted() {
            return false;
        }
        let (start, bytes) = (self.out.len(), text.as_bytes());
        let (mut from, mut operands) = (0, op.operands.iter());
        for at in memchr::memchr_iter(b'%', &bytes[equals..]).map(|at| at + equals) {
            let mut cursor = crate::cursor::Cursor { text, at, last: at };
            let (Some(&operand), Ok(written)) = (operands.next(), cursor.value_use()) else {
                self.out.truncate(start);
                return false;
            };
            if !self.is_named(operand, written.name.of(text), written.member) {
                push_code(&mut self.out, &text[from..at]);
                self.value(operand);
                from = cursor.last;
            }
        }
        push_code(&mut self.out, &text[from..]);
        true
    }

    fn custom_form(&mut self, known: Known, pieces: &[SyntaxPiece]) {
        let Known { op, def } = known;
        for piece in pieces {
            match piece {
                SyntaxPiece::Space => self.space(),
                SyntaxPiece::Literal(token) => self.out.push_str(token),
                SyntaxPiece::Param(index) if def.params[*index].is_attr => {
                    constant::write_typed(&mut self.out, known.constant(*index));
                }
                SyntaxPiece::Param(index) => self.list(known.operands(*index), Self::value),
                SyntaxPiece::Bare(index) => {
                    constant::write_bare(&mut self.out, known.constant(*index))
                }
                SyntaxPiece::Type(index) if def.variadic && index + 1 == def.params.len() => {
                    self.list(known.operands(*index), Self::value_type);
                }
                SyntaxPiece::Type(index) => self.out.push_str(self.type_at(known, *index).text()),
                SyntaxPiece::PackedType => self.value_type(op.results[0]),
                SyntaxPiece::Mode(index) => {
                    let mode = &def.modes[*index];
                    if is_present(def, mode, op.modes) {
                        write_mode(&mut self.out, def, mode, &mode.spelling.custom, op.modes);
                    }
                }
                SyntaxPiece::Position => {
                    if let Some(spelling) = &def.position {
                        write_position(
                            &mut self.out,
                            &spelling.custom,
                            &spelling.each,
                            known.position(),
                        );
                    }
                }
                SyntaxPiece::AttrDict if op.modes == 0 && op.attributes.is_none() => {}
                SyntaxPiece::AttrDict => self.dictionary(known, Dictionary::Custom),
                SyntaxPiece::Optional(group)
                    if group.iter().any(|it| self.is_needed(known, it)) =>
                {
                    self.custom_form(known, group);
                }
                SyntaxPiece::Optional(_) => {}
            }
        }
    }

    #[inline]
    fn space(&mut self) {
        if self.out.as_bytes().last() != Some(&b' ') {
            self.out.push(' ');
        }
    }

    /// The type of an entry of the signature.
    fn type_at(&self, known: Known, index: usize) -> Type {
        match index.checked_sub(known.def.params.len()) {
            Some(result) if known.def.packed.is_some() => {
                self.type_of(known.op.results[0]).fields().expect("a packed result is a struct").1
                    [result]
            }
            Some(result) => self.type_of(known.op.results[result]),
            None if known.def.params[index].is_attr => known.constant(index).ty,
            None => self.type_of(known.operands(index)[0]),
        }
    }

    /// Whether a piece of an optional group says something that a reader could not infer.
    fn is_needed(&self, known: Known, piece: &SyntaxPiece) -> bool {
        let Known { op, def } = known;
        match *piece {
            SyntaxPiece::Mode(index) => is_present(def, &def.modes[index], op.modes),
            SyntaxPiece::Type(index) => match (def.params.get(index), &op.attributes) {
                (Some(param), _) if param.extent == Extent::SameOrScalar => {
                    !self.type_at(known, index).is_scalar()
                }
                (None, Some(attributes)) if op.operands.is_empty() => {
                    attributes.constants.iter().any(|it| it.ty != self.type_at(known, index))
                }
                _ => true,
            },
            SyntaxPiece::Space | SyntaxPiece::Literal(_) => false,
            _ => true,
        }
    }

    fn dictionary(&mut self, known: Known, which: Dictionary) {
        let Known { op, def } = known;
        let holds = |is_spelled: bool, is_mode: bool| match which {
            Dictionary::Custom => !is_spelled,
            Dictionary::Properties => is_spelled || !is_mode || def.syntax.is_none(),
            Dictionary::Generic => !is_spelled && is_mode && def.syntax.is_some(),
        };
        let mut entries = Vec::new();
        for (index, param) in def.params.iter().enumerate().filter(|(_, param)| param.is_attr) {
            let is_spelled =
                known.spells(&SyntaxPiece::Param(index)) || known.spells(&SyntaxPiece::Bare(index));
            if holds(is_spelled, false) {
                let mut entry = format!("{} = ", param.name);
                constant::write_typed(&mut entry, known.constant(index));
                entries.push(entry);
            }
        }
        for (index, mode) in def.modes.iter().enumerate() {
            if is_present(def, mode, op.modes)
                && holds(known.spells(&SyntaxPiece::Mode(index)), true)
            {
                let (mut entry, template) =
                    (mode.spelling.property.clone(), &mode.spelling.generic);
                entry.push_str(if template.is_empty() { "" } else { " = " });
                write_mode(&mut entry, def, mode, template, op.modes);
                entries.push(entry);
            }
        }
        if let Some(spelling) = &def.position
            && holds(known.spells(&SyntaxPiece::Position), false)
        {
            let mut entry = format!("{} = ", spelling.property);
            write_position(&mut entry, &spelling.generic, &spelling.each, known.position());
            entries.push(entry);
        }
        entries.sort();
        entries.extend(
            known.discardable().filter(|_| which != Dictionary::Properties).map(String::from),
        );
        if !entries.is_empty() {
            let (open, close) =
                if which == Dictionary::Properties { ("<{", "}>") } else { ("{", "}") };
            self.space();
            self.out.extend([open, &entries.join(", "), close]);
        }
    }

    fn generic_form(&mut self, known: Known) {
        self.out.extend(["\"", &known.def.name, "\""]);
        self.operand_list(known.op);
        self.dictionary(known, Dictionary::Properties);
        self.dictionary(known, Dictionary::Generic);
        self.functional_type(known.op);
    }

    fn call(&mut self, known: Known, is_generic: bool) {
        let Known { op, def } = known;
        if is_generic {
            self.out.extend(["\"", externs::CALL, "\""]);
            self.operand_list(op);
            let (callee, count) = (&def.name, op.operands.len());
            self.out.push_str(&format!(
                " <{{callee = {callee}, op_bundle_sizes = array<i32>, \
                 operandSegmentSizes = array<i32: {count}, 0>}}>"
            ));
        } else {
            self.out.extend([externs::CALL, " ", &def.name]);
            self.operand_list(op);
        }
        self.functional_type(op);
    }

    fn operand_list(&mut self, op: &KnownOp) {
        self.out.push('(');
        self.list(&op.operands, Self::value);
        self.out.push(')');
    }

    fn functional_type(&mut self, op: &KnownOp) {
        self.out.push_str(" : (");
        self.list(&op.operands, Self::value_type);
        self.out.push_str(") -> ");
        let is_bare =
            matches!(op.results[..], [only] if !self.type_of(only).text().starts_with('('));
        self.out.push_str(if is_bare { "" } else { "(" });
        self.list(&op.results, Self::value_type);
        self.out.push_str(if is_bare { "" } else { ")" });
    }
}
