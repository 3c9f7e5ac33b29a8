//! Finding comments and strings, and copying text without them.

use memchr::{memchr2, memchr3};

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

/// Appends `text` without its comments and the carriage returns of its line ends.
#[inline]
pub(crate) fn push_code(out: &mut String, text: &str) {
    if memchr2(b'/', b'\r', text.as_bytes()).is_none() {
        return out.push_str(text);
    }
    let mut code = String::new();
    let mut from = 0;
    for comment in comments(text) {
        code.push_str(text[from..comment.start].trim_end());
        from = comment.end;
    }
    code.push_str(&text[from..]);
    out.push_str(&code.replace("\r\n", "\n"));
}

/// `text` without its comments.
pub(crate) fn code(text: &str) -> String {
    let mut out = String::new();
    push_code(&mut out, text);
    out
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
