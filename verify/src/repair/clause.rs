//! Where a clause goes in a rule's text.

use plumb_dsl::Program;
use plumb_ir::{Rule, Span};

pub(super) fn at(file: u32, offset: u32) -> Span {
    Span { file, start: offset, end: offset }
}

/// The edit that adds a clause to `rule`: after its last one that is no example, on a line of its own if
/// the rule has several.
pub(super) fn add_clause(program: &Program, rule: &Rule, clause: &str) -> Option<(Span, String)> {
    let whole = program.definitions.iter().find(|found| found.span == rule.span)?.whole;
    let is_inside =
        |span: &Span| span.file == whole.file && (whole.start..whole.end).contains(&span.start);
    let examples = program.examples.iter().map(|example| example.span).filter(is_inside);
    let end = examples.map(|span| span.start).min().unwrap_or(whole.end - 1);
    let head = program.sources.text(Span { end, ..whole });
    let kept = head.trim_end();
    let start = at(whole.file, whole.start + kept.len() as u32);
    if !head[kept.len()..].contains('\n') {
        return Some((start, format!("  {clause}")));
    }
    let indent = " ".repeat(program.sources.line_column(whole).1 + 1);
    let newline = if head.contains('\r') { "\r\n" } else { "\n" };
    Some((start, format!("{newline}{indent}{clause}")))
}
