//! From a file's bytes to text, and from text to the chunks of `--split-input-file`.

use crate::limits;
use plumb_ir::Text;

/// Why a file is not MLIR text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotText {
    #[error("this is MLIR bytecode; convert it to text with `mlir-opt FILE -o FILE.mlir`")]
    Bytecode,
    #[error("this file is encoded as {0}; save it as UTF-8")]
    Encoding(&'static str),
    #[error(
        "line {line} has the byte 0x{byte:02X}, which is not UTF-8; if the file is in Latin-1 or \
         another encoding, save it as UTF-8"
    )]
    NotUtf8 { line: usize, byte: u8 },
    #[error("the input is larger than the limit of {} GiB", limits::SOURCE_BYTES >> 30)]
    TooLarge,
}

/// The text in `bytes`, without a byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<&str, NotText> {
    let bytes = match bytes {
        _ if bytes.len() > limits::SOURCE_BYTES => return Err(NotText::TooLarge),
        [b'M', b'L', 0xEF, b'R', ..] => return Err(NotText::Bytecode),
        [0xFF, 0xFE, 0, 0, ..]
        | [0, 0, 0xFE, 0xFF, ..]
        | [1..=127, 0, 0, 0, 1..=127, 0, 0, 0, ..] => {
            return Err(NotText::Encoding("UTF-32"));
        }
        [0xFF, 0xFE, ..]
        | [0xFE, 0xFF, ..]
        | [1..=127, 0, 1..=127, 0, ..]
        | [0, 1..=127, 0, 1..=127, ..] => {
            return Err(NotText::Encoding("UTF-16"));
        }
        [0xEF, 0xBB, 0xBF, rest @ ..] => rest,
        _ => bytes,
    };
    std::str::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = bytes.split_at(error.valid_up_to());
        NotText::NotUtf8 { line: memchr::memchr_iter(b'\n', valid).count() + 1, byte: rest[0] }
    })
}

/// The line that `--split-input-file` splits at, unless it is given another.
pub const SPLIT_MARKER: &str = "// -----";

/// The parts of `source` between the markers. The rest of a marker's line belongs to no part.
/// As in MLIR, a marker does not count if a `0` follows it, or nothing does.
pub fn split(source: &str, marker: &str) -> Vec<Text> {
    let mut chunks = Vec::new();
    let mut start = 0;
    for (at, _) in source.match_indices(marker).filter(|_| !marker.is_empty()) {
        if at >= start && !matches!(source.as_bytes().get(at + marker.len()), None | Some(b'0')) {
            chunks.push(Text { start: start as u32, end: at as u32 });
            start = source[at..].find('\n').map_or(source.len(), |length| at + length + 1);
        }
    }
    chunks.push(Text { start: start as u32, end: source.len() as u32 });
    chunks
}
