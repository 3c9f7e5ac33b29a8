//! Most lines of a file repeat an earlier one but for the names of their values, and are read only once.
//!
//! Each op that is remembered ended with its line, or at its location, and a `%` came next. No op's syntax
//! can go on at a `%` once it has all its operands, so the same text before a `%` is the same op.

use crate::cursor::short::{CHUNK, first_in};
use crate::cursor::{Cursor, ValueUse};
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
pub(super) struct LineKey {
    /// The key is the first `length` of these.
    bytes: [u8; MAX_BYTES],
    length: usize,
    pub uses: Vec<ValueUse>,
    /// The end of the line's last token, not counting a location; zero if it has no key.
    pub end: usize,
}

#[derive(Default)]
pub(super) struct LineCache {
    pub last: LineKey,
    readings: FxHashMap<Box<[u8]>, Reading>,
}

impl Default for LineKey {
    fn default() -> LineKey {
        LineKey { bytes: [0; MAX_BYTES], length: 0, uses: Vec::new(), end: 0 }
    }
}

impl LineKey {
    /// Takes the line at `cursor`, and returns where its last token ends.
    #[inline]
    fn cut(&mut self, cursor: &Cursor) -> Option<usize> {
        let (text, mut at, mut length) = (cursor.text.as_bytes(), cursor.at, 0);
        let end = loop {
            let chunk = text.get(at..)?.first_chunk()?;
            *self.bytes.get_mut(length..)?.first_chunk_mut()? = *chunk;
            let offset = first_in(chunk, *b"%(\n");
            let (stop, taken) = (at + offset, CHUNK.min(offset + 1));
            (at, length) = (at + taken, length + taken);
            match text[..at] {
                [.., b'%'] => {
                    let name = cursor.name_at(stop)?;
                    self.uses.push(ValueUse { name, member: None });
                    at = name.end as usize;
                }
                [.., b'\r', b'\n'] => break stop - 1,
                [.., b'\n'] => break stop,
                [.., b' ', b'l', b'o', b'c', b'('] => break stop - " loc".len(),
                _ => {}
            }
        };
        self.length = length;
        Some(end)
    }
}

impl LineCache {
    /// What the line at `cursor` was read as before, if it was. Its key becomes the last one.
    #[inline]
    pub fn find(&mut self, cursor: &Cursor) -> Option<(&Reading, &LineKey)> {
        let last = &mut self.last;
        last.uses.clear();
        last.end = last.cut(cursor).unwrap_or(0);
        Some((self.readings.get(last.bytes.get(..last.length).filter(|_| last.end > 0)?)?, last))
    }

    /// Keeps `reading` for the last key, if that is of an op that has these operands and ends at `end`.
    pub fn remember(&mut self, reading: Reading, operands: &[ValueUse], end: usize) {
        let LineKey { bytes, length, uses, end: line_end } = &self.last;
        if *line_end == end && uses == operands {
            if self.readings.len() == MAX_LINES {
                self.readings.clear();
            }
            self.readings.insert(bytes[..*length].into(), reading);
        }
    }
}
