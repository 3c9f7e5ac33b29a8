//! Modes and positions, read and written by the templates in their [`Spelling`](plumb_ir::Spelling).

use crate::cursor::{Cursor, Parsed, Stop, invalid, is_word_byte};
use plumb_ir::{ModeDef, ModeKind, Modes, OpDef};
use std::fmt::Write;

enum Part<'t> {
    Token(&'t str),
    Space,
    Names,
    Numbers,
}

fn parts(mut template: &str) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        let bytes = template.as_bytes();
        let word = |from: usize| {
            from + bytes[from..]
                .iter()
                .take_while(|&&byte| byte != b'$' && is_word_byte(byte))
                .count()
        };
        let (length, part) = match *bytes {
            [] => return None,
            [b' ', ..] => (1, Some(Part::Space)),
            [b'$', ..] => (1, Some(Part::Names)),
            [b'#', next, ..] if next.is_ascii_alphabetic() => (word(1), None),
            [b'#', ..] => (1, Some(Part::Numbers)),
            _ => (word(0).max(template.ceil_char_boundary(1)), None),
        };
        let (token, rest) = template.split_at(length);
        template = rest;
        Some(part.unwrap_or(Part::Token(token)))
    })
}

/// Matches `template`, leaving its `$` or `#` to `hole`. `Ok(false)` means that it does not start here.
fn read<'s>(
    cursor: &mut Cursor<'s>,
    template: &str,
    mut hole: impl FnMut(&mut Cursor<'s>, bool) -> Parsed<bool>,
) -> Parsed<bool> {
    let start = cursor.at;
    for part in parts(template) {
        let found = match part {
            Part::Space => true,
            // A token that ends in a dot runs on into the case's name.
            Part::Token(token) if token.ends_with('.') => {
                let found = cursor.rest().starts_with(token.as_bytes());
                cursor.advance_to(if found { cursor.at + token.len() } else { cursor.last });
                found
            }
            // An integer with no type is an `i64`.
            Part::Token(":") if cursor.peek() == 0 && template.ends_with(": i64") => {
                return Ok(true);
            }
            // An empty array has no colon.
            Part::Token(":") if cursor.peek() == b'>' => true,
            Part::Token(token) => cursor.eat_token(token),
            Part::Names => hole(cursor, true)?,
            Part::Numbers => hole(cursor, false)?,
        };
        if !found {
            return if cursor.at == start { Ok(false) } else { Err(Stop::Unsupported) };
        }
    }
    Ok(true)
}

fn integer(cursor: &mut Cursor) -> Option<i64> {
    let mut ahead = *cursor;
    let sign = if ahead.eat(b'-') { -1 } else { 1 };
    let token = ahead.number()?;
    let magnitude = match token.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok()?,
        None => token.parse().ok()?,
    };
    *cursor = ahead;
    Some(sign * magnitude)
}

/// Reads `mode` into `modes`, if `template` starts at `cursor`.
pub(crate) fn read_mode(
    cursor: &mut Cursor,
    def: &OpDef,
    mode: &ModeDef,
    template: &str,
    modes: &mut Modes,
) -> Parsed<bool> {
    let fields = &def.fields[mode.fields.clone()];
    let found = read(cursor, template, |cursor, by_name| match &mode.kind {
        ModeKind::Flag => Err(Stop::Unsupported),
        ModeKind::Enum { numbers } => {
            let mut ahead = *cursor;
            let case = if by_name {
                ahead.key().and_then(|name| fields[0].case(name))
            } else {
                let number = integer(&mut ahead).map(i64::cast_unsigned);
                numbers.iter().position(|case| Some(*case) == number).map(|at| at as u32 + 1)
            };
            if let Some(case) = case {
                (*cursor, *modes) = (ahead, fields[0].set(*modes, case));
            }
            Ok(case.is_some())
        }
        ModeKind::Flags { masks, .. } if !by_name => {
            let Some(mask) = integer(cursor).map(i64::cast_unsigned) else { return Ok(false) };
            for (field, bit) in fields.iter().zip(masks) {
                *modes = field.set(*modes, u32::from(mask & bit != 0));
            }
            let unknown = masks.iter().fold(mask, |mask, bit| mask & !bit);
            if unknown == 0 { Ok(true) } else { Err(Stop::Unsupported) }
        }
        ModeKind::Flags { all, .. } => loop {
            let at = cursor.at;
            let Some(word) = cursor.word() else { return Ok(false) };
            let is_all = all.as_deref() == Some(word);
            let named = fields.iter().filter(|field| is_all || field.name == word);
            let mask = named.fold(0, |mask, field| mask | field.mask());
            if mask == 0 && word != "none" {
                let names: Vec<_> = fields.iter().map(|field| &field.name[..]).collect();
                let (name, names) = (&mode.name, names.join(", "));
                return invalid(
                    at,
                    format!("expected {name} flags among {names}, but got '{word}'"),
                );
            }
            *modes |= mask;
            if !cursor.eat(b',') && !cursor.eat(b'|') {
                return Ok(true);
            }
        },
    })?;
    if found && matches!(mode.kind, ModeKind::Flag) {
        *modes |= fields[0].mask();
    }
    Ok(found)
}

/// Reads a position by `template`, and each of its numbers by `each`.
pub(crate) fn read_position(cursor: &mut Cursor, template: &str, each: &str) -> Parsed<Vec<i64>> {
    let mut position = Vec::new();
    let found = read(cursor, template, |cursor, _| {
        let mut number =
            |cursor: &mut Cursor, _| Ok(integer(cursor).map(|n| position.push(n)).is_some());
        while read(cursor, if each.is_empty() { "#" } else { each }, &mut number)?
            && cursor.eat(b',')
        {}
        Ok(true)
    })?;
    if found { Ok(position) } else { Err(Stop::Unsupported) }
}

fn write(out: &mut String, template: &str, mut hole: impl FnMut(&mut String, bool)) {
    for part in parts(template) {
        match part {
            Part::Token(token) => out.push_str(token),
            Part::Space => out.push(' '),
            Part::Names => hole(out, true),
            Part::Numbers => hole(out, false),
        }
    }
}

/// Whether any of `mode`'s fields is set.
pub(crate) fn is_present(def: &OpDef, mode: &ModeDef, modes: Modes) -> bool {
    modes != 0 && def.fields[mode.fields.clone()].iter().any(|field| field.get(modes) != 0)
}

/// Writes a mode that [`is_present`].
pub(crate) fn write_mode(
    out: &mut String,
    def: &OpDef,
    mode: &ModeDef,
    template: &str,
    modes: Modes,
) {
    let fields = &def.fields[mode.fields.clone()];
    let is_set = |field: &&plumb_ir::Field| field.get(modes) != 0;
    write(out, template, |out, by_name| match &mode.kind {
        ModeKind::Flag => {}
        ModeKind::Enum { .. } if by_name => {
            out.push_str(&fields[0].cases[fields[0].get(modes) as usize - 1]);
        }
        ModeKind::Enum { numbers } => {
            let _ = write!(out, "{}", numbers[fields[0].get(modes) as usize - 1]);
        }
        ModeKind::Flags { masks, .. } if !by_name => {
            let set = fields.iter().zip(masks).filter(|(field, _)| is_set(field));
            let _ = write!(out, "{}", set.fold(0, |mask, (_, bit)| mask | bit));
        }
        ModeKind::Flags { all: Some(all), .. } if fields.iter().all(|field| is_set(&field)) => {
            out.push_str(all);
        }
        ModeKind::Flags { .. } => {
            for (index, field) in fields.iter().filter(is_set).enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                out.push_str(&field.name);
            }
        }
    });
}

pub(crate) fn write_position(out: &mut String, template: &str, each: &str, position: &[i64]) {
    write(out, template, |out, _| {
        if position.is_empty() && out.ends_with(": ") {
            out.truncate(out.len() - 2);
        }
        for (index, number) in position.iter().enumerate() {
            out.push_str(if index == 0 { "" } else { ", " });
            write(out, if each.is_empty() { "#" } else { each }, |out, _| {
                let _ = write!(out, "{number}");
            });
        }
    });
}
