//! The generic form: `(operands) <{properties}> (regions) {attributes} : (types) -> types`.

use super::{Field, ReadRegion, SEGMENTS, Text, attributes, holes};
use plumb_ir::{FieldKind, ForeignOp, Piece, RoleDef};
use plumb_mlir::{Attribute, Token};

pub(super) fn read<'a>(op: &'a ForeignOp, def: &RoleDef, tokens: &[Token]) -> Option<Text<'a>> {
    let (mut text, mut operands, mut types) = (Text::default(), Vec::new(), Vec::new());
    for hole in holes(op) {
        match hole {
            Piece::Use(value) => operands.push(*value),
            Piece::Region(region) => text.regions.push(ReadRegion::of(region)),
            _ => return None,
        }
    }
    for token in tokens {
        match token {
            // A second arrow belongs to the type of a function.
            Token::Mark('-') => text.results.replace(Vec::new()).is_none().then_some(())?,
            Token::Type(ty) => text.results.as_mut().unwrap_or(&mut types).push(*ty),
            Token::Dictionary(entries) => text.entries.extend(entries.clone()),
            Token::Value | Token::Region | Token::Mark(_) => {}
            _ => return None,
        }
    }
    let segments = text.entries.extract_if(.., |(name, _)| name == SEGMENTS).next();
    let mut sizes = group_sizes(def, operands.len(), segments.map(|(_, it)| it))?.into_iter();
    let (mut operands, mut types) = (&operands[..], &types[..]);
    for field in &def.fields {
        let size = if field.kind.is_operand() { sizes.next()? } else { 0 };
        match (field.kind, size) {
            (FieldKind::Operand, 0) | (FieldKind::Operand | FieldKind::Optional, 2..) => {
                return None;
            }
            _ => text.fields.push(Field {
                values: operands.split_off(..size)?.to_vec(),
                types: types.split_off(..size)?.to_vec(),
                attribute: None,
            }),
        }
    }
    (operands.is_empty() && types.is_empty() && sizes.next().is_none()).then_some(text)
}

/// Without `segments`, the groups that vary share the operands evenly.
fn group_sizes(def: &RoleDef, count: usize, segments: Option<Attribute>) -> Option<Vec<usize>> {
    if let Some(segments) = segments {
        return attributes::integers(&segments)?.into_iter().map(|it| it.try_into().ok()).collect();
    }
    let groups = def.fields.iter().filter(|field| field.kind.is_operand());
    let is_single: Vec<_> = groups.map(|field| field.kind == FieldKind::Operand).collect();
    let singles = is_single.iter().filter(|it| **it).count();
    let share = count.checked_sub(singles)?.checked_div(is_single.len() - singles).unwrap_or(0);
    Some(is_single.iter().map(|is_single| if *is_single { 1 } else { share }).collect())
}
