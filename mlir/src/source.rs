//! From a file's bytes to text, and from text to the chunks of `--split-input-file`.

use crate::limits;
use bytestring::ByteString;
use plumb_ir::Text;

/// Why a file is not MLIR text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotText {
    #[error("this is MLIR bytecode; convert it to text with `mlir-opt FILE -o FILE.mlir`")]
    Bytecode,
    #[error(transparent)]
    NotUtf8(#[from] plumb_files::NotUtf8),
    #[error("the input is larger than the limit of {} GiB", limits::SOURCE_BYTES >> 30)]
    TooLarge,
}

/// The text in `bytes`, without a byte-order mark.
pub fn decode(bytes: Vec<u8>) -> Result<ByteString, NotText> {
    match bytes[..] {
        _ if bytes.len() > limits::SOURCE_BYTES => Err(NotText::TooLarge),
        [b'M', b'L', 0xEF, b'R', ..] => Err(NotText::Bytecode),
        _ => {
            let text = ByteString::from(plumb_files::decode(bytes)?);
            Ok(text.slice_ref(text.trim_start_matches('\u{FEFF}')))
        }
    }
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
