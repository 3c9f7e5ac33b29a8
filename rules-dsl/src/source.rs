//! The loaded files, and places in them.

use plumb_ir::Span;
use std::io::Read;
use std::path::PathBuf;

const MAX_FILE_BYTES: usize = 16 << 20;

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// As the user named it; `<builtin>/NAME.rules` for an embedded one.
    pub path: PathBuf,
    pub text: String,
    pub is_embedded: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Sources(pub Vec<SourceFile>);

impl Sources {
    pub fn file(&self, span: Span) -> &SourceFile {
        &self.0[span.file as usize]
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span).text[span.start as usize..span.end as usize]
    }

    /// The line and column where `span` starts, counted from one, in characters.
    pub fn line_column(&self, span: Span) -> (usize, usize) {
        let before = self.file(span).text[..span.start as usize].trim_start_matches('\u{FEFF}');
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }

    /// `path:line:column`.
    pub fn place(&self, span: Span) -> String {
        let (line, column) = self.line_column(span);
        format!("{}:{line}:{column}", self.file(span).path.display())
    }
}

/// Reads a file, or says why not.
pub fn read_text(file: impl Read) -> Result<String, String> {
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| error.to_string())?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
    }
    // A lone carriage return ends a line too, and with it a comment.
    for at in 0..bytes.len() {
        if bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n') {
            bytes[at] = b'\n';
        }
    }
    plumb_files::decode(bytes).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lone_carriage_return_ends_a_line() {
        assert_eq!(super::read_text(&b"// a\rb\r\nc\r"[..]).unwrap(), "// a\nb\r\nc\n");
    }
}
