//! Between the protocol's URIs and UTF-16 positions, and paths and byte offsets.

use lsp_textdocument::FullTextDocument;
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

fn document(text: &str) -> FullTextDocument {
    FullTextDocument::new(String::new(), 0, text.to_owned())
}

pub fn position(text: &str, offset: usize) -> Position {
    document(text).position_at(offset as u32)
}

pub fn range(text: &str, span: Span) -> Range {
    let document = document(text);
    Range::new(document.position_at(span.start), document.position_at(span.end))
}

/// A position past the end of its line, or of the text, stands for that end.
pub fn offset(text: &str, position: Position) -> usize {
    document(text).offset_at(position) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_counts_once() {
        let text = "a\rb\r\n\u{1F600}c\nd";
        let (at, place) = (text.find('c').unwrap(), Position::new(2, 2));
        assert_eq!((position(text, at), offset(text, place)), (place, at));
        assert_eq!(offset(text, Position::new(9, 9)), text.len());
    }
}
