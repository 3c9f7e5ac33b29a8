//! Finds the further syntax errors of a file, and advises on those that come of other languages' habits.

use super::{parse, tokens};
use crate::Diagnostic;
use std::ops::Range;

const MAX_ERRORS: usize = 10;

/// The words that start a definition.
const STARTS: [&str; 12] = [
    "assume", "dialect", "extern", "fn", "import", "known", "lemma", "op", "optional", "pass",
    "rule", "types",
];

/// `first`, and the errors that are left as each faulty definition in turn is blanked out.
pub fn all_errors(text: &str, first: Diagnostic) -> Vec<Diagnostic> {
    let (mut text, mut errors) = (text.to_owned(), vec![first]);
    while errors.len() < MAX_ERRORS
        && let Some(span) = errors.last().and_then(|error| error.span)
        && let Some(faulty) = definition_around(&text, span.start as usize)
    {
        text.replace_range(faulty.clone(), &" ".repeat(faulty.len()));
        match parse(span.file, &text) {
            Err(next) if next.span.is_some_and(|it| it.start as usize >= faulty.end) => {
                errors.push(next)
            }
            _ => break,
        }
    }
    errors
}

/// Whether `word`, which is at `at`, starts both its line and a definition.
pub(super) fn starts_definition(text: &str, at: usize, word: &str) -> bool {
    STARTS.contains(&word) && text[..at].trim_end_matches([' ', '\t']).ends_with('\n')
}

/// A line that starts with a token which is no comment.
struct Line<'s> {
    at: usize,
    indent: usize,
    first: &'s str,
}

/// The definition that holds `offset`, going by indentation, if its braces match.
fn definition_around(text: &str, offset: usize) -> Option<Range<usize>> {
    let line = |(at, first): (usize, &'_ str)| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        let is_first = (before.is_empty() || before.ends_with('\n')) && !first.starts_with("//");
        is_first.then(|| Line { at, indent: at - before.len(), first: &text[at..at + first.len()] })
    };
    let lines: Vec<_> = tokens(text).filter_map(line).collect();
    let mut faulty = lines.iter().rposition(|line| line.at <= offset)?;
    // A fault at a definition's first word lies in the unfinished one before it.
    if lines[faulty].at == offset && STARTS.contains(&lines[faulty].first) {
        faulty = faulty.checked_sub(1)?;
    }
    let end_of = |start: usize| {
        let is_inside = |line: &Line<'_>| {
            line.indent > lines[start].indent
                || line.indent == lines[start].indent && matches!(line.first, "}" | ")" | "]")
        };
        start + 1 + lines[start + 1..].iter().take_while(|line| is_inside(line)).count()
    };
    let is_leaf = |at: &usize| {
        STARTS.contains(&lines[*at].first) && !matches!(lines[*at].first, "dialect" | "pass")
    };
    let start =
        (0..=faulty).rfind(is_leaf).filter(|start| end_of(*start) > faulty).unwrap_or(faulty);
    let range = lines[start].at..lines.get(end_of(start)).map_or(text.len(), |next| next.at);
    let count = |brace| tokens(&text[range.clone()]).filter(|(_, token)| *token == brace).count();
    (count("{") == count("}")).then_some(range)
}

/// What to write in place of the token `found`, which follows `before`.
pub(super) fn advice(before: &str, found: &str) -> Option<&'static str> {
    Some(match found {
        "%" | "$" => "a value's name is a plain word, as in `arith.addi(x, y)`",
        "#" => "a comment starts with `//`",
        "*" if before.ends_with('/') => "a comment starts with `//`, and ends with its line",
        ";" => "a clause or a definition needs nothing at its end",
        "<" if before.ends_with('<') => "a shift is written `shl(a, b)`",
        ">" if before.ends_with('>') => "a shift is written `lshr(a, b)` or `ashr(a, b)`",
        "<" => "a type here is an element type, such as `i8`; shapes go after `on` or `shapes`",
        "?" => "a choice is written `if C { A } else { B }`",
        "where" | "when" => "a rule's guard starts with `if`",
        "'" => "a string goes in double quotes",
        "and" | "or" => "logic is written `&&`, `||` and `!`",
        "-" if before.ends_with(char::is_alphanumeric) => {
            "only a pass's name has dashes; write `_`"
        }
        "rule" if unclosed(before).is_none() => "a rule goes inside `pass NAME { ... }`",
        "op" if unclosed(before).is_none() => "an op goes inside `dialect NAME { ... }`",
        "," if before.rsplit_once('(').is_some_and(|(head, _)| head.trim_end().ends_with("->")) => {
            "each of several results has a name, as in `-> (low: T, high: T)`"
        }
        _ => return None,
    })
}

/// The innermost bracket that is still open at the end of `text`.
pub(super) fn unclosed(text: &str) -> Option<usize> {
    let mut open = Vec::new();
    for (at, token) in tokens(text) {
        match token {
            "(" | "[" | "{" => open.push(at),
            ")" | "]" | "}" => drop(open.pop()),
            _ => {}
        }
    }
    open.pop()
}
