//! Searching and copying within one op's text, where a call of `memchr` or `memcpy` costs more than its work.

use std::ops::Range;
use wide::u8x16;

pub(crate) const CHUNK: usize = 16;

/// The offset of the first of `wanted` in `chunk`, or [`CHUNK`] if it has none.
#[inline(always)]
pub(crate) fn first_in<const N: usize>(chunk: &[u8; CHUNK], wanted: [u8; N]) -> usize {
    let chunk = u8x16::from_array(*chunk);
    let found =
        wanted.iter().fold(u8x16::ZERO, |found, byte| found | chunk.simd_eq(u8x16::splat(*byte)));
    (found.to_bitmask() | 1 << CHUNK).trailing_zeros() as usize
}

/// The offset in `source` of the first of `wanted` in `range`.
#[inline(always)]
pub(crate) fn find<const N: usize>(
    source: &str,
    range: Range<usize>,
    wanted: [u8; N],
) -> Option<usize> {
    let (bytes, mut at) = (source.as_bytes(), range.start);
    while at < range.end {
        let Some(chunk) = bytes[at..].first_chunk() else {
            return (at..range.end).find(|at| wanted.contains(&bytes[*at]));
        };
        let offset = first_in(chunk, wanted);
        at += offset;
        if offset < CHUNK {
            break;
        }
    }
    (at < range.end).then_some(at)
}

/// Appends `range` of `source`. What fits a chunk is copied as a whole one.
#[inline(always)]
pub(crate) fn push(out: &mut String, source: &str, range: Range<usize>) {
    match source.get(range.start..range.start + CHUNK) {
        Some(chunk) if range.len() <= CHUNK => {
            let end = out.len() + range.len();
            out.push_str(chunk);
            out.truncate(end);
        }
        _ => out.push_str(&source[range]),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_range_gives_what_the_standard_library_does() {
        let source = "%a = é.op %b, \"long enough for two chunks: ü\" // %c\r\n";
        let ends = || (0..=source.len()).filter(|at| source.is_char_boundary(*at));
        for range in ends()
            .flat_map(|start| ends().filter(move |end| *end >= start).map(move |end| start..end))
        {
            let expected = source[range.clone()].find(['%', '/']).map(|at| at + range.start);
            assert_eq!(super::find(source, range.clone(), *b"%/"), expected);
            let mut out = String::from("é");
            super::push(&mut out, source, range.clone());
            assert_eq!(out, format!("é{}", &source[range]));
        }
    }
}
