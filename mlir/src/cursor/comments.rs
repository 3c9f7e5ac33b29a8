//! Finding comments and strings, and copying text without them.

use memchr::{memchr_iter, memchr2, memchr3};

/// The comments in `text`, which must start outside any string.
pub(crate) fn comments(text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let found = at + memchr2(b'"', b'/', &bytes[at..])?;
            at = found + 1;
            if bytes[found] == b'"' {
                at = string_end(bytes, found)?;
            } else if bytes.get(at) == Some(&b'/') {
                at = line_end(bytes, found);
                return Some(found..at);
            }
        }
    })
}

/// The parts of `text` between its comments and the carriage returns of its line ends.
pub(crate) fn code_pieces(text: &str) -> impl Iterator<Item = &str> {
    let end = text.len()..text.len();
    let between = comments(text).chain([end]).scan(0, move |from, comment| {
        let piece = &text[std::mem::replace(from, comment.end)..comment.start];
        Some(if comment.is_empty() { piece } else { piece.trim_end() })
    });
    between.flat_map(|piece| {
        let returns =
            memchr_iter(b'\r', piece.as_bytes()).filter(|at| piece[at + 1..].starts_with('\n'));
        returns
            .chain([piece.len()])
            .scan(0, |from, at| Some(&piece[std::mem::replace(from, at + 1)..at]))
    })
}

/// `text` without its comments.
pub(crate) fn code(text: &str) -> String {
    code_pieces(text).collect()
}

pub(super) fn line_end(bytes: &[u8], from: usize) -> usize {
    memchr2(b'\n', b'\r', &bytes[from..]).map_or(bytes.len(), |offset| from + offset)
}

/// The offset after the string whose opening quote is at `quote`.
pub(super) fn string_end(bytes: &[u8], quote: usize) -> Option<usize> {
    let mut at = quote + 1;
    loop {
        at += memchr3(b'"', b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at] {
            b'"' => return Some(at + 1),
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => at += 2,
            _ => return None,
        }
    }
}
