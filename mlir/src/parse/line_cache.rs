//! Most lines of a file repeat an earlier one but for the names of their values, and are read only once.
//!
//! Each op that is remembered ended with its line, or at its location, and a `%` came next. No op's syntax
//! can go on at a `%` once it has all its operands, so the same text before a `%` is the same op.

use crate::cursor::{Cursor, ValueUse};
use memchr::memchr3;
use plumb_ir::{Attributes, Modes, OpKey, Type};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A longer line is seldom repeated.
const MAX_BYTES: usize = 160;

/// How many lines are remembered at a time.
const MAX_LINES: usize = 8192;

/// What the text of an op says, but for the names of its values and its location.
pub(super) struct Reading {
    pub op: OpKey,
    pub modes: Modes,
    pub attributes: Option<Arc<Attributes>>,
    pub operands: Vec<Type>,
    pub results: Vec<Type>,
}

/// A line from its op's name on, with each value's name cut down to its `%`.
#[derive(Default)]
pub(super) struct LineKey {
    bytes: Vec<u8>,
    pub uses: Vec<ValueUse>,
    /// The end of the line's last token, not counting a location; zero if it has no key.
    pub end: usize,
}

#[derive(Default)]
pub(super) struct LineCache {
    pub last: LineKey,
    readings: FxHashMap<Box<[u8]>, Reading>,
}

impl LineKey {
    /// Takes the line at `cursor`, and returns where its last token ends.
    #[inline]
    fn cut(&mut self, cursor: &Cursor) -> Option<usize> {
        let line = &cursor.text.as_bytes()[..cursor.text.len().min(cursor.at + MAX_BYTES)];
        let mut at = cursor.at;
        loop {
            let stop = at + memchr3(b'%', b'(', b'\n', line.get(at..)?)?;
            self.bytes.extend_from_slice(&line[at..=stop]);
            at = match line[at..=stop] {
                [.., b'%'] => {
                    let name = cursor.name_at(stop)?;
                    self.uses.push(ValueUse { name, member: None });
                    name.end as usize
                }
                [.., b' ', b'l', b'o', b'c', b'('] => return Some(stop - " loc".len()),
                [.., b'\r', b'\n'] => return Some(stop - 1),
                [.., b'\n'] => return Some(stop),
                _ => stop + 1,
            };
        }
    }
}

impl LineCache {
    /// What the line at `cursor` was read as before, if it was. Its key becomes the last one.
    #[inline]
    pub fn find(&mut self, cursor: &Cursor) -> Option<(&Reading, &LineKey)> {
        let last = &mut self.last;
        last.bytes.clear();
        last.uses.clear();
        last.end = last.cut(cursor).unwrap_or(0);
        Some((self.readings.get(&last.bytes[..]).filter(|_| last.end > 0)?, last))
    }

    /// Keeps `reading` for the last key, if that is of an op that has these operands and ends at `end`.
    pub fn remember(&mut self, reading: Reading, operands: &[ValueUse], end: usize) {
        let LineKey { bytes, uses, end: line_end } = &self.last;
        if *line_end == end && uses == operands {
            if self.readings.len() == MAX_LINES {
                self.readings.clear();
            }
            self.readings.insert(bytes[..].into(), reading);
        }
    }
}
