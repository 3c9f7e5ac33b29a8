//! Text that is being printed. Most of a model's is the digits of its weights, which stay where they are.

use crate::cursor::short;
use bytestring::ByteString;
use memchr::{memchr3, memmem};
use std::fmt;
use std::ops::{Deref, DerefMut, Range};

/// A shorter run of digits is copied.
pub(crate) const LONG: usize = 4096;

/// It derefs to the text without its long hex strings' digits, which is valid MLIR all the same.
#[derive(Default)]
pub struct Printed {
    text: String,
    /// Those digits, each after the offset in `text` where they belong.
    digits: Vec<(usize, ByteString)>,
}

impl Deref for Printed {
    type Target = String;

    #[inline]
    fn deref(&self) -> &String {
        &self.text
    }
}

impl DerefMut for Printed {
    #[inline]
    fn deref_mut(&mut self) -> &mut String {
        &mut self.text
    }
}

impl From<String> for Printed {
    fn from(text: String) -> Printed {
        Printed { text, digits: Vec::new() }
    }
}

impl Printed {
    /// The whole text, in order.
    pub fn pieces(&self) -> impl Iterator<Item = &str> {
        let ends = self.digits.iter().map(|(at, digits)| (*at, &**digits));
        ends.chain([(self.text.len(), "")])
            .scan(0, |from, (at, digits)| {
                Some([&self.text[std::mem::replace(from, at)..at], digits])
            })
            .flatten()
            .filter(|piece| !piece.is_empty())
    }

    pub fn into_string(self) -> String {
        if self.digits.is_empty() { self.text } else { self.pieces().collect() }
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        while self.digits.pop_if(|(at, _)| *at > length).is_some() {}
    }

    /// Appends a part of `other`, whose ends are outside its strings.
    #[inline(always)]
    pub fn append(&mut self, other: &Printed, part: Range<usize>) {
        if !other.digits.is_empty() {
            self.append_digits(other, part.clone());
        }
        short::push(&mut self.text, &other.text, part);
    }

    #[cold]
    fn append_digits(&mut self, other: &Printed, part: Range<usize>) {
        let [first, end] =
            [part.start, part.end].map(|it| other.digits.partition_point(|(at, _)| *at <= it));
        let moved = |(at, digits): &(usize, ByteString)| {
            (self.text.len() + at - part.start, digits.clone())
        };
        self.digits.extend(other.digits[first..end].iter().map(moved));
    }

    pub(crate) fn push_digits(&mut self, digits: ByteString) {
        match digits.len() {
            ..LONG => self.text.push_str(&digits),
            _ => self.digits.push((self.text.len(), digits)),
        }
    }

    /// Appends `code`, which has no comments. `share` keeps a part of it without a copy.
    pub(crate) fn push_shared(&mut self, mut code: &str, share: impl Fn(&str) -> ByteString) {
        while let Some(quote) = memmem::find(code.as_bytes(), b"\"0x") {
            let (before, rest) = code.split_at(quote + "\"0x".len());
            self.text.push_str(before);
            // What may name an alias, or escape a quote, must stay in sight.
            let end = memchr3(b'"', b'\\', b'!', rest.as_bytes()).unwrap_or(0);
            code = match end {
                ..LONG => rest,
                _ => {
                    self.push_digits(share(&rest[..end]));
                    &rest[end..]
                }
            };
        }
        self.text.push_str(code);
    }
}

impl fmt::Display for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces().try_for_each(|piece| f.write_str(piece))
    }
}
