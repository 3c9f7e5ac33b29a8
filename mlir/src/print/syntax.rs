//! The text of a known op, in custom or generic form, written as its definition says.

use super::{Printed, constant};
use crate::externs;
use crate::spelling::{is_present, write_mode, write_position};
use plumb_ir::{Constant, Extent, KnownOp, OpDef, SyntaxPiece, Type};
use std::ops::Range;

/// An op's text from its name on, without the names of its operands or its location.
#[derive(Default)]
pub(super) struct Spelled {
    pub text: Printed,
    /// The offset in `text` where each name belongs, and which operand it is.
    pub gaps: Vec<(usize, usize)>,
}

/// `types` are those of the operands, then those of the results.
pub(super) fn spell(def: &OpDef, op: &KnownOp, types: &[Type], is_generic: bool) -> Spelled {
    let (known, mut spelled) = (Known { op, def, types }, Spelled::default());
    match (&def.syntax, def.callee()) {
        (_, Some(_)) => spelled.call(known, is_generic),
        (Some(pieces), _) if !is_generic => {
            spelled.text.push_str(&def.name);
            if !matches!(pieces.first(), Some(SyntaxPiece::Literal(token)) if token == "(") {
                spelled.text.push(' ');
            }
            spelled.custom_form(known, pieces);
            if spelled.ends_in_space() {
                spelled.text.pop();
            }
        }
        _ => spelled.generic_form(known),
    }
    spelled
}

/// An op and its definition.
#[derive(Clone, Copy)]
struct Known<'a> {
    op: &'a KnownOp,
    def: &'a OpDef,
    /// Those of the operands, then those of the results.
    types: &'a [Type],
}

impl<'a> Known<'a> {
    /// How many params of the same kind stand before the one at `index`.
    fn rank(self, index: usize) -> usize {
        let is_attr = self.def.params[index].is_attr;
        self.def.params[..index].iter().filter(|param| param.is_attr == is_attr).count()
    }

    /// The operand at `index` among the params, or all that repeat there.
    fn operands(self, index: usize) -> Range<usize> {
        let first = self.rank(index);
        let repeats = self.def.variadic && index + 1 == self.def.params.len();
        first..if repeats { self.op.operands.len() } else { first + 1 }
    }

    fn results(self) -> &'a [Type] {
        &self.types[self.op.operands.len()..]
    }

    /// The type of an entry of the signature.
    fn type_at(self, index: usize) -> Type {
        match index.checked_sub(self.def.params.len()) {
            Some(result) if self.def.packed.is_some() => {
                self.results()[0].fields().expect("a packed result is a struct").1[result]
            }
            Some(result) => self.results()[result],
            None if self.def.params[index].is_attr => match self.results()[0] {
                result if self.op.operands.is_empty() && result.elem().declared().is_some() => {
                    result
                }
                _ => self.constant(index).ty,
            },
            None => self.types[self.rank(index)],
        }
    }

    /// Whether a piece of an optional group says something that a reader could not infer.
    fn is_needed(self, piece: &SyntaxPiece) -> bool {
        let Known { op, def, .. } = self;
        match *piece {
            SyntaxPiece::Mode(index) => is_present(def, &def.modes[index], op.modes),
            SyntaxPiece::Type(index) => match (def.params.get(index), &op.attributes) {
                (Some(param), _) if param.extent == Extent::SameOrScalar => {
                    !self.type_at(index).is_scalar()
                }
                (None, Some(attributes)) if op.operands.is_empty() => {
                    attributes.constants.iter().any(|it| it.ty != self.type_at(index))
                }
                _ => true,
            },
            SyntaxPiece::Space | SyntaxPiece::Literal(_) => false,
            _ => true,
        }
    }

    fn constant(self, index: usize) -> &'a Constant {
        &self.op.attributes.as_ref().expect("an op with an attr has attributes").constants
            [self.rank(index)]
    }

    /// The `attr` at `index`, with its type.
    fn write_attr(self, out: &mut Printed, index: usize) {
        let Some(ty) = self.def.params[index].number else {
            return constant::write_typed(out, self.constant(index));
        };
        out.push_str(&format!("{} : {ty}", self.constant(index).ty));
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

impl Spelled {
    fn custom_form(&mut self, known: Known, pieces: &[SyntaxPiece]) {
        let Known { op, def, .. } = known;
        for piece in pieces {
            match piece {
                SyntaxPiece::Space => self.space(),
                SyntaxPiece::Literal(token) => self.text.push_str(token),
                SyntaxPiece::Param(index) if def.params[*index].is_attr => {
                    known.write_attr(&mut self.text, *index);
                }
                SyntaxPiece::Param(index) => self.operands(known.operands(*index)),
                SyntaxPiece::Operands => self.operands(0..op.operands.len()),
                SyntaxPiece::OperandTypes => self.types(&known.types[..op.operands.len()]),
                SyntaxPiece::Bare(index) => {
                    constant::write_bare(&mut self.text, known.constant(*index))
                }
                SyntaxPiece::Type(index) if def.variadic && index + 1 == def.params.len() => {
                    self.types(&known.types[known.operands(*index)]);
                }
                SyntaxPiece::Type(index) => self.text.push_str(known.type_at(*index).text()),
                SyntaxPiece::PackedType => self.types(known.results()),
                SyntaxPiece::Mode(index) => {
                    let mode = &def.modes[*index];
                    if is_present(def, mode, op.modes) {
                        write_mode(&mut self.text, def, mode, &mode.spelling.custom, op.modes);
                    }
                }
                SyntaxPiece::Position => {
                    if let Some(spelling) = &def.position {
                        write_position(
                            &mut self.text,
                            &spelling.custom,
                            &spelling.each,
                            known.position(),
                        );
                    }
                }
                SyntaxPiece::AttrDict if op.modes == 0 && op.attributes.is_none() => {}
                SyntaxPiece::AttrDict => self.dictionary(known, Dictionary::Custom),
                SyntaxPiece::Optional(group) if group.iter().any(|it| known.is_needed(it)) => {
                    self.custom_form(known, group);
                }
                SyntaxPiece::Optional(_) => {}
            }
        }
    }

    fn space(&mut self) {
        if !self.ends_in_space() {
            self.text.push(' ');
        }
    }

    fn dictionary(&mut self, known: Known, which: Dictionary) {
        let Known { op, def, .. } = known;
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
                let mut entry = Printed::from(format!("{} = ", param.name));
                known.write_attr(&mut entry, index);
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
                entries.push(entry.into());
            }
        }
        if let Some(spelling) = &def.position
            && holds(known.spells(&SyntaxPiece::Position), false)
        {
            let mut entry = format!("{} = ", spelling.property);
            write_position(&mut entry, &spelling.generic, &spelling.each, known.position());
            entries.push(entry.into());
        }
        entries.sort_by(|one, other| one.as_str().cmp(other));
        entries.extend(
            known
                .discardable()
                .filter(|_| which != Dictionary::Properties)
                .map(|it| it.to_owned().into()),
        );
        if !entries.is_empty() {
            let (open, close) =
                if which == Dictionary::Properties { ("<{", "}>") } else { ("{", "}") };
            self.space();
            for (index, entry) in entries.iter().enumerate() {
                self.text.push_str(if index == 0 { open } else { ", " });
                self.text.append(entry, 0..entry.len());
            }
            self.text.push_str(close);
        }
    }

    fn generic_form(&mut self, known: Known) {
        self.text.extend(["\"", &known.def.name, "\""]);
        self.operand_list(known);
        self.dictionary(known, Dictionary::Properties);
        self.dictionary(known, Dictionary::Generic);
        self.functional_type(known);
    }

    fn call(&mut self, known: Known, is_generic: bool) {
        let Known { op, def, .. } = known;
        if is_generic {
            self.text.extend(["\"", externs::CALL, "\""]);
            self.operand_list(known);
            let (callee, count) = (&def.name, op.operands.len());
            self.text.push_str(&format!(
                " <{{callee = {callee}, op_bundle_sizes = array<i32>, \
                 operandSegmentSizes = array<i32: {count}, 0>}}>"
            ));
        } else {
            self.text.extend([externs::CALL, " ", &def.name]);
            self.operand_list(known);
        }
        self.functional_type(known);
    }

    fn ends_in_space(&self) -> bool {
        self.text.ends_with(' ') && self.gaps.last().is_none_or(|(at, _)| *at < self.text.len())
    }

    fn operands(&mut self, operands: Range<usize>) {
        for operand in operands.clone() {
            self.text.push_str(if operand > operands.start { ", " } else { "" });
            self.gaps.push((self.text.len(), operand));
        }
    }

    fn types(&mut self, types: &[Type]) {
        for (index, ty) in types.iter().enumerate() {
            self.text.extend([if index > 0 { ", " } else { "" }, ty.text()]);
        }
    }

    fn operand_list(&mut self, known: Known) {
        self.text.push('(');
        self.operands(0..known.op.operands.len());
        self.text.push(')');
    }

    fn functional_type(&mut self, known: Known) {
        self.text.push_str(" : (");
        self.types(&known.types[..known.op.operands.len()]);
        self.text.push_str(") -> ");
        let is_bare = matches!(known.results(), [only] if !only.text().starts_with('('));
        self.text.push_str(if is_bare { "" } else { "(" });
        self.types(known.results());
        self.text.push_str(if is_bare { "" } else { ")" });
    }
}
