//! The text of a foreign op as tokens, without its regions, and with `%` for each value that it uses.

use plumb_ir::{ForeignOp, Piece, Word};

pub(crate) fn of<'s>(source: &'s str, op: &ForeignOp) -> Vec<&'s str> {
    let of_piece = |piece: &Piece| match piece {
        Piece::Text(text) => split(text.of(source)),
        Piece::Use(_) => split("%"),
        _ => split(""),
    };
    op.pieces.iter().flat_map(of_piece).collect()
}

/// Words, numbers, labels, strings and single marks. Comments are dropped.
pub(crate) fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        while rest.starts_with("//") {
            rest = rest[rest.find('\n')?..].trim_start();
        }
        let first = rest.chars().next()?;
        let in_word = |c: char| c.is_alphanumeric() || "_$.-".contains(c);
        let tail = &rest[first.len_utf8()..];
        let length = match first {
            '"' => {
                let mut is_escaped = false;
                let closes = |c| {
                    !std::mem::replace(&mut is_escaped, false) && {
                        is_escaped = c == '\\';
                        c == '"'
                    }
                };
                tail.find(closes).map_or(tail.len(), |at| at + 1)
            }
            _ if in_word(first) || "^%@".contains(first) => {
                tail.find(|c| !in_word(c)).unwrap_or(tail.len())
            }
            _ => 0,
        };
        let (token, after) = rest.split_at(first.len_utf8() + length);
        rest = after;
        Some(token)
    })
}

/// An integer literal, in two's complement.
pub(crate) fn number(token: &str) -> Option<Word> {
    match (token, token.strip_prefix('-')) {
        ("true" | "false", _) => Some((token == "true").into()),
        (_, Some(digits)) => Word::from_str_prefixed(digits).ok().map(Word::wrapping_neg),
        _ => Word::from_str_prefixed(token).ok(),
    }
}
