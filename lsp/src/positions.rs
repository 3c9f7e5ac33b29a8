//! Between the protocol's URIs and UTF-16 positions, and paths and byte offsets.

use lsp_types::{Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use plumb_ir::Span;
use std::path::{Path, PathBuf};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A document that is no file, such as an unsaved one, gets a path in a folder of its own.
pub fn path_of(uri: &Uri) -> PathBuf {
    let decoded = percent_decode_str(uri.path().as_str()).decode_utf8_lossy();
    if uri.as_str().starts_with("file:") {
        return PathBuf::from(&*decoded);
    }
    Path::new("/<unsaved>").join(decoded.replace('/', "-"))
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    format!("file://{}", utf8_percent_encode(path.to_str()?, ESCAPED)).parse().ok()
}

pub fn position(text: &str, offset: usize) -> Position {
    let before = &text[..offset];
    let line = before.rsplit('\n').next().unwrap_or_default();
    Position::new(before.matches('\n').count() as u32, line.encode_utf16().count() as u32)
}

pub fn range(text: &str, span: Span) -> Range {
    Range::new(position(text, span.start as usize), position(text, span.end as usize))
}

/// A position past the end of its line, or of the text, stands for that end.
pub fn offset(text: &str, position: Position) -> usize {
    let start: usize = text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
    let line = text[start..].lines().next().unwrap_or_default();
    let mut units = 0;
    let reached = line.char_indices().find(|(_, letter)| {
        units += letter.len_utf16();
        units > position.character as usize
    });
    start + reached.map_or(line.len(), |(at, _)| at)
}
