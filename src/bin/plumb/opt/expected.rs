//! `--verify-diagnostics`: the `expected-error @+1 {{...}}` comments, checked against what was reported.

use clap::ValueEnum;
use plumb_ir::Text;
use plumb_mlir::{Diagnostic, Lines, Severity};
use regex_lite::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Level {
    /// Every diagnostic must be expected
    All,
    /// Diagnostics that no comment expects are ignored
    OnlyExpected,
}

struct Expectation<'s> {
    severity: Severity,
    /// `None` stands for any line.
    line: Option<usize>,
    text: &'s str,
    regex: Option<Regex>,
    at: u32,
    is_met: bool,
}

/// A comment's severity, whether it is a regular expression, the place after its `@`, and its text.
fn designator(comment: &str) -> Option<(Severity, bool, &str, &str)> {
    let (head, text) = comment.trim_end().strip_suffix("}}")?.split_once("{{")?;
    let (kind, place) = head.split_once('@').unwrap_or((head, "+0"));
    let kind = kind.trim_end().strip_prefix("expected-")?;
    let (kind, is_regex) = kind.strip_suffix("-re").map_or((kind, false), |kind| (kind, true));
    let severity = Severity::ALL.into_iter().find(|severity| severity.name() == kind)?;
    Some((severity, is_regex, place.trim_end(), text))
}

/// In `text`, only what stands between `{{` and `}}` is a regular expression.
fn regex_of(mut text: &str) -> Result<Regex, String> {
    let mut pattern = String::new();
    while let Some((plain, rest)) = text.split_once("{{") {
        let (regex, rest) = rest.split_once("}}").ok_or("found start of regex with no end '}}'")?;
        pattern += &format!("{}({regex})", regex_lite::escape(plain));
        text = rest;
    }
    Regex::new(&(pattern + &regex_lite::escape(text)))
        .map_err(|error| format!("invalid regex: {error}"))
}

fn expectations<'s>(
    source: &'s str,
    lines: &Lines,
    chunk: Text,
) -> Result<Vec<Expectation<'s>>, Diagnostic> {
    let mut found: Vec<Expectation> = Vec::new();
    let (mut start, mut last_plain, mut below) = (chunk.start, 0, Vec::<usize>::new());
    for (number, line) in
        (lines.position(chunk.start).0..).zip(chunk.of(source).split_inclusive('\n'))
    {
        let line_start = start;
        start += line.len() as u32;
        let comment = line
            .match_indices("expected-")
            .find_map(|(at, _)| Some((at, designator(&line[at..])?)));
        let Some((offset, (severity, is_regex, place, text))) = comment else {
            below.drain(..).for_each(|index| found[index].line = Some(number));
            last_plain = number;
            continue;
        };
        let at = line_start + offset as u32;
        let line = match (place, place.parse()) {
            ("above", _) => Some(last_plain),
            ("below", _) => {
                below.push(found.len());
                Some(usize::MAX)
            }
            ("unknown", _) => None,
            (_, Ok(offset)) => Some(number.saturating_add_signed(offset)),
            _ => {
                return Err(Diagnostic::error(
                    at,
                    "expected +N, -N, above, below or unknown after '@'",
                ));
            }
        };
        let regex = is_regex.then(|| regex_of(text)).transpose();
        let regex = regex.map_err(|message| Diagnostic::error(at, message))?;
        found.push(Expectation { severity, line, text, regex, at, is_met: false });
    }
    Ok(found)
}

/// An error for each diagnostic of `chunk` that was not expected, and each one that did not come.
pub fn mismatches(
    source: &str,
    lines: &Lines,
    chunk: Text,
    reported: &[Diagnostic],
    level: Level,
) -> Vec<Diagnostic> {
    let mut expected = match expectations(source, lines, chunk) {
        Ok(expected) => expected,
        Err(error) => return vec![error],
    };
    let mut errors = Vec::new();
    for Diagnostic { severity, at, message, .. } in reported {
        let line = lines.position(*at).0;
        let fits = |it: &&mut Expectation| {
            it.severity == *severity
                && it.line.is_none_or(|wanted| wanted == line)
                && it
                    .regex
                    .as_ref()
                    .map_or(message.contains(it.text), |regex| regex.is_match(message))
        };
        match expected.iter_mut().filter(fits).min_by_key(|it| it.is_met) {
            Some(expectation) => expectation.is_met = true,
            None if level == Level::OnlyExpected => {}
            None => {
                errors.push(Diagnostic::error(*at, format!("unexpected {severity}: {message}")))
            }
        }
    }
    for Expectation { severity, text, at, .. } in expected.iter().filter(|it| !it.is_met) {
        errors.push(Diagnostic::error(
            *at,
            format!("expected {severity} \"{text}\" was not produced"),
        ));
    }
    errors
}
