//! The report as JUnit XML: a refutation is a failure, and any other fault an error.

use super::{Report, Verdict, text};
use std::fmt::Write;

pub(super) fn render(report: &Report) -> String {
    let (tests, failures) = (report.entries.len(), report.count("refuted"));
    let errors = tests - failures - report.count("proved") - report.count("tested");
    let counts = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#);
    let mut out = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite name=\"plumb\" {counts}>\n"
    );
    for entry in &report.entries {
        let (class, name) = entry.name.split_once('/').unwrap_or((report.noun, &entry.name));
        let _ =
            write!(out, r#"    <testcase classname="{}" name="{}""#, escape(class), escape(name));
        if let Some(place) = &entry.place {
            let _ = write!(out, r#" file="{}" line="{}""#, escape(&place.file), place.line);
        }
        let Some(message) = entry.verdict.message() else {
            out += "/>\n";
            continue;
        };
        let tag = if matches!(entry.verdict, Verdict::Refuted(_)) { "failure" } else { "error" };
        let (word, message, body) =
            (entry.verdict.word(), escape(message), escape(&text::details(entry)));
        let _ = writeln!(
            out,
            ">\n      <{tag} type=\"{word}\" message=\"{message}\">{body}</{tag}>\n    </testcase>"
        );
    }
    if !report.warnings.is_empty() {
        let lines = report.warnings.iter().map(|warning| escape(&warning.message) + "\n");
        let _ = writeln!(out, "    <system-err>{}</system-err>", lines.collect::<String>());
    }
    out + "  </testsuite>\n</testsuites>\n"
}

fn escape(text: &str) -> String {
    let mut out = String::new();
    for character in text.chars() {
        match character {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '"' => out += "&quot;",
            '\n' | '\t' => out.push(character),
            // XML cannot hold these at all.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => out.push(char::REPLACEMENT_CHARACTER),
            _ => out.push(character),
        }
    }
    out
}
