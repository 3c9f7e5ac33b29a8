//! Syntax strings: how an op is spelled in MLIR's custom form.

use super::{Lowerer, Result};
use crate::did_you_mean;
use crate::syntax::Node;
use plumb_ir::{Elem, Extent, Meaning, OpDef, Scalar, SyntaxPiece, Type};

impl<'s> Lowerer<'_, 's> {
    pub(super) fn op_syntax(&mut self, def: &OpDef, node: &Node<'s>) -> Result<Vec<SyntaxPiece>> {
        let text = node.unquoted();
        if text.contains('`') || text.contains("attr-dict") {
            let help = "write marks bare, a type as `$T` or `$a.type`, and no `attr-dict`, \
                        as in `syntax \"$a, $b : $T\"`";
            return Err(self.advise(
                node.span,
                "this is not TableGen's `assemblyFormat`",
                help.to_owned(),
            ));
        }
        let pieces = parse(def, &text).and_then(|pieces| check(def, &pieces).map(|()| pieces));
        pieces.or_else(|message| self.fail(node.span, message))
    }
}

/// The length of the variable, word or mark that starts `text`, which is not empty.
pub(super) fn token_length(text: &str) -> usize {
    let word_end = |text: &str| {
        text.find(|letter: char| !(letter.is_ascii_alphanumeric() || "_.".contains(letter)))
            .unwrap_or(text.len())
    };
    match text.chars().next() {
        Some('$') => 1 + word_end(&text[1..]),
        Some('-') if text.starts_with("->") => 2,
        first => word_end(text).max(first.map_or(0, char::len_utf8)),
    }
}

fn parse(def: &OpDef, mut text: &str) -> std::result::Result<Vec<SyntaxPiece>, String> {
    let (mut pieces, mut outer) = (Vec::new(), None);
    while let Some(first) = text.chars().next() {
        let length = token_length(text);
        match (first, &mut outer) {
            ('$', _) => pieces.push(variable(def, &text[1..length])?),
            ('{', None) => outer = Some(std::mem::take(&mut pieces)),
            ('}', Some(before)) => {
                before.push(SyntaxPiece::Optional(pieces));
                pieces = outer.take().unwrap_or_default();
            }
            ('{' | '}', _) => {
                return Err("an optional group is `{ ... }`, and groups do not nest".into());
            }
            _ if first.is_whitespace() => pieces.push(SyntaxPiece::Space),
            _ => pieces.push(SyntaxPiece::Literal(text[..length].to_owned())),
        }
        text = &text[length..];
    }
    if outer.is_some() {
        return Err("this optional group has no `}`".into());
    }
    if !pieces.contains(&SyntaxPiece::AttrDict) {
        let colon = pieces.iter().position(|piece| *piece == SyntaxPiece::Literal(":".into()));
        let (at, added) = colon
            .map_or((pieces.len(), [SyntaxPiece::Space, SyntaxPiece::AttrDict]), |at| {
                (at, [SyntaxPiece::AttrDict, SyntaxPiece::Space])
            });
        pieces.splice(at..at, added);
    }
    Ok(pieces)
}

fn variable(def: &OpDef, name: &str) -> std::result::Result<SyntaxPiece, String> {
    let (name, part) = name.split_once('.').unwrap_or((name, ""));
    let entry = def.signature().position(|param| param.name == name);
    let of_variable = || {
        let var = Elem::Var(def.type_vars.iter().position(|var| var.name == name)?);
        def.signature()
            .enumerate()
            .filter(|(_, param)| param.elem == var)
            .min_by_key(|(index, param)| {
                (param.extent != Extent::Same, def.is_chain() && *index < 2)
            })
            .map(|(index, _)| index)
    };
    if def.is_chain() && def.params.iter().any(|param| param.name == name) {
        return Err(
            "the operands of this op are written `$operands`, and their types `$operands.type`"
                .into(),
        );
    }
    let piece = match (part, entry) {
        ("", None) if name == "operands" && def.is_chain() => Some(SyntaxPiece::Operands),
        ("type", None) if name == "operands" && def.is_chain() => Some(SyntaxPiece::OperandTypes),
        ("type", None) if name == "result" && def.packed.is_some() => Some(SyntaxPiece::PackedType),
        ("type", _) => entry.map(SyntaxPiece::Type),
        ("bare", Some(index)) => {
            def.params.get(index).filter(|param| param.is_attr).map(|_| SyntaxPiece::Bare(index))
        }
        ("", Some(index)) => (index < def.params.len()).then_some(SyntaxPiece::Param(index)),
        ("", None) if name == "attrs" => Some(SyntaxPiece::AttrDict),
        ("", None) => def
            .modes
            .iter()
            .position(|mode| mode.name == name)
            .map(SyntaxPiece::Mode)
            .or_else(|| of_variable().map(SyntaxPiece::Type)),
        _ => None,
    };
    let is_position = def
        .position
        .as_ref()
        .is_some_and(|position| name == "position" || name == position.property);
    piece.or(is_position.then_some(SyntaxPiece::Position)).ok_or_else(|| {
        let names = def
            .params
            .iter()
            .map(|param| &param.name)
            .chain(def.modes.iter().map(|mode| &mode.name))
            .chain(def.type_vars.iter().map(|var| &var.name));
        let advice = did_you_mean(name, names.map(String::as_str))
            .map(|advice| format!("; {advice}"))
            .unwrap_or_default();
        format!(
            "`${name}{}{part}` names nothing that this op can write{advice}",
            if part.is_empty() { "" } else { "." }
        )
    })
}

/// Checks that the syntax shows every operand, and enough types to find the rest.
fn check(def: &OpDef, pieces: &[SyntaxPiece]) -> std::result::Result<(), String> {
    let required = |piece: SyntaxPiece| pieces.contains(&piece);
    if def.is_chain() && pieces.iter().filter(|it| **it == SyntaxPiece::Operands).count() != 1 {
        return Err("the syntax must show `$operands` once".into());
    }
    for (index, param) in def.params.iter().enumerate().filter(|_| !def.is_chain()) {
        if !param.is_attr
            && pieces.iter().filter(|piece| **piece == SyntaxPiece::Param(index)).count() != 1
        {
            return Err(format!("the syntax must show the operand `${}` once", param.name));
        }
    }
    if !matches!(def.meaning, Meaning::Lanewise(_)) || required(SyntaxPiece::PackedType) {
        return Ok(());
    }
    let is_shown = |index: usize, param: &plumb_ir::Param| {
        required(SyntaxPiece::Type(index))
            || index < def.params.len() && required(SyntaxPiece::OperandTypes)
            || param.is_attr && (param.number.is_some() || !required(SyntaxPiece::Bare(index)))
    };
    let sample = Type::scalar(Scalar::BOOL);
    let mut types: Vec<_> = def
        .signature()
        .enumerate()
        .map(|(index, param)| is_shown(index, param).then_some(sample))
        .collect();
    plumb_semantics::infer_types(def, &[], &mut types, |var| {
        def.type_vars[var].computed.as_ref().map(|_| Scalar::BOOL)
    });
    match def.signature().zip(types).find(|(_, ty)| ty.is_none()) {
        Some(_) if def.is_chain() => {
            Err("the syntax does not show its types: add `$operands.type`".into())
        }
        Some((param, _)) => {
            Err(format!("the syntax does not show the type of `{0}`: add `${0}.type`", param.name))
        }
        None => Ok(()),
    }
}
