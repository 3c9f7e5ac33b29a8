//! Where an op with unknown syntax ends, and which of its braces hold regions.
//!
//! Both are guesses, and each errs to the harmless side. Two ops read as one, or a region read as text,
//! pass through unchanged. One op read as two could have a new op put into its middle.

use super::types::is_type_word;
use crate::cursor::{Cursor, starts_word};

/// The token before the one in question.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum After {
    OpName,
    /// The keyword `attributes`.
    Attributes,
    Region,
    /// A token that no op ends in, such as a comma.
    Joiner,
    Other,
}

/// The ops of the default dialects that are written without the dialect's name.
const SHORT_NAMES: [&str; 7] = [
    "return",
    "call",
    "call_indirect",
    "constant",
    "module",
    "yield",
    "unrealized_conversion_cast",
];

/// Whether the next token, which is outside all of an op's brackets, belongs to what follows the op.
pub(super) fn ends_op(cursor: Cursor, after: After) -> bool {
    let mut ahead = cursor;
    let stands_apart = || after == After::Region || cursor.at_line_start();
    match cursor.peek() {
        0 | b'}' => true,
        b'{' => cursor.rest().starts_with(b"{-#"),
        _ if after == After::Joiner => false,
        b'^' => is_block_header(cursor),
        sigil @ (b'#' | b'!') => {
            stands_apart()
                && ahead.name(sigil).is_some_and(|name| !name.of(cursor.text).contains('.'))
                && ahead.peek() == b'='
        }
        b'%' => {
            ahead.skip_results()
                && match ahead.word() {
                    None => is_generic_op(ahead),
                    Some(word) if word.contains('.') || SHORT_NAMES.contains(&word) => true,
                    // What a loop's bound can start with.
                    Some("max" | "min" | "affine_map" | "symbol") => false,
                    Some(_) => stands_apart(),
                }
        }
        b'"' => {
            // A callee's name may follow the op's, on a line of its own.
            let is_dotted = ahead.string().is_ok_and(|name| name.contains('.'));
            stands_apart() && (is_dotted || after != After::OpName) && is_generic_op(cursor)
        }
        _ => match ahead.word() {
            Some(_) if ahead.peek() == b'=' => false,
            Some("return") => true,
            Some("constant") => false,
            Some(word) => (word.contains('.') || SHORT_NAMES.contains(&word)) && stands_apart(),
            None => false,
        },
    }
}

/// Whether `%name = dialect.op` starts a line here, which leaves no doubt that it starts an op.
pub(super) fn starts_op_line(mut cursor: Cursor) -> bool {
    cursor.at_line_start()
        && cursor.skip_results()
        && cursor.key().is_some_and(|it| it.contains('.'))
}

/// Whether what follows a known op can be the start of something else.
pub(super) fn can_follow_op(cursor: Cursor) -> bool {
    match cursor.peek() {
        0 | b'}' | b'%' | b'"' | b'^' => true,
        byte if starts_word(byte) => {
            let mut ahead = cursor;
            cursor.at_line_start()
                || ahead
                    .word()
                    .is_some_and(|word| word.contains('.') || SHORT_NAMES.contains(&word))
        }
        _ => ends_op(cursor, After::Region),
    }
}

/// Whether `"name"(%a, %b)` stands here.
fn is_generic_op(mut cursor: Cursor) -> bool {
    if cursor.peek() != b'"' || cursor.string().is_err() || !cursor.eat(b'(') {
        return false;
    }
    while cursor.peek() == b'%' && cursor.value_use().is_ok() && cursor.eat(b',') {}
    cursor.eat(b')') && matches!(cursor.peek(), b'[' | b'<' | b'(' | b'{' | b':')
}

/// Whether `^name(...):` stands here, and not a successor with the op's types after it.
fn is_block_header(mut cursor: Cursor) -> bool {
    cursor.name(b'^').is_some()
        && (cursor.peek() != b'(' || cursor.skip_brackets().is_ok())
        && cursor.eat(b':')
        && !matches!(cursor.peek(), b'(' | b'!')
        && !cursor.word().is_some_and(is_type_word)
}

/// Whether the `{` at `cursor` opens a region. `has_body` says that the op is a function or module.
pub(super) fn opens_region(mut cursor: Cursor, after: After, has_body: bool) -> bool {
    cursor.bump();
    match cursor.peek() {
        _ if after == After::Attributes => false,
        b'^' => has_body || is_block_header(cursor),
        b'%' if cursor.skip_results() => cursor.key().is_some(),
        b'%' => has_body,
        b'"' => cursor.string().is_ok() && cursor.peek() == b'(',
        _ => match (cursor.word(), cursor.peek()) {
            (None, _) | (_, b'=' | b',') => false,
            _ if has_body => true,
            // A unit attribute, or the short form of a payload, as in `linalg.map { arith.addf }`.
            (_, b'}') => false,
            (_, b'{') if is_payload(cursor) => false,
            // Some ops list their operands in braces, after keywords: `{ ro %a, wo %b }`.
            (Some(word), _) => {
                word.contains('.') || SHORT_NAMES.contains(&word) || defines_value(cursor)
            }
        },
    }
}

/// What braces that were not taken for a region may hold all the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Braces {
    Data,
    /// No op, or one that is only a name.
    NoValues,
    Ops,
}

/// What the `{` at `cursor` may open, if not a region.
pub(super) fn may_hold_ops(mut cursor: Cursor, after: After) -> Braces {
    cursor.bump();
    let is_dotted = |word: &str| word.contains('.') || SHORT_NAMES.contains(&word);
    match (cursor.word(), cursor.peek()) {
        _ if after == After::Attributes => Braces::Data,
        (word, b'}') if word.is_none_or(is_dotted) => Braces::NoValues,
        (None, _) | (_, b'=' | b',' | b'}') => Braces::Data,
        _ => Braces::Ops,
    }
}

/// Whether a name after `text` is a loop's bound or step, or an initial value.
pub(super) fn ends_in_bound(text: &str) -> bool {
    let last = text.split_ascii_whitespace().next_back().unwrap_or_default();
    !text.contains("//") && (last.ends_with('=') || matches!(last, "to" | "step"))
}

/// Whether `%name = dialect.op` stands before the next brace.
fn defines_value(mut cursor: Cursor) -> bool {
    let mut after_comma = false;
    while !matches!(cursor.peek(), b'{' | b'}') {
        let mut ahead = cursor;
        if !after_comma
            && ahead.skip_results()
            && ahead.key().is_some_and(|name| name.contains('.'))
        {
            return true;
        }
        after_comma = cursor.peek() == b',';
        if cursor.skip_token().is_err() {
            break;
        }
    }
    false
}

/// Whether the `{` at `cursor` opens a dictionary that ends the braces around it.
fn is_payload(mut cursor: Cursor) -> bool {
    cursor.bump();
    loop {
        match cursor.dictionary_entry() {
            Ok(Some(_)) => {}
            Ok(None) => return cursor.peek() == b'}',
            Err(_) => return false,
        }
    }
}

/// Whether the name just before `cursor` is being bound: `%i = ...`, `(%i, %j) = ...`, `(%i, %j) in ...`.
pub(super) fn is_bound_here(mut cursor: Cursor) -> bool {
    /// Longer lists are not looked through, which keeps reading linear.
    const LONGEST_LIST: usize = 16;
    if cursor.peek() == b'=' {
        return true;
    }
    for _ in 0..LONGEST_LIST {
        if !cursor.eat(b',') || cursor.name(b'%').is_none() {
            break;
        }
    }
    cursor.eat(b')') && (cursor.peek() == b'=' || cursor.eat_token("in"))
}
