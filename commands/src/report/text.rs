//! The report for a terminal: each failure in full, then the counts.

use plumb_verify::report::{Report, Verdict};
use std::fmt::Write;

const RED: u8 = 31;
const GREEN: u8 = 32;
const YELLOW: u8 = 33;

pub(super) fn render(report: &Report, colour: bool) -> String {
    let paint = |text: &str, code: u8| {
        if colour { format!("\x1b[1;{code}m{text}\x1b[0m") } else { text.to_owned() }
    };
    let mut out = String::new();
    for warning in &report.warnings {
        let _ = writeln!(out, "{}: {}", paint("warning", YELLOW), warning.message);
        let _ = warning.place.iter().try_for_each(|place| writeln!(out, "  --> {place}"));
        out.push('\n');
    }
    let tested = report.entries.iter().filter(|entry| entry.verdict == Verdict::Tested);
    for entry in tested {
        let _ =
            writeln!(out, "{}: {} {}", paint("tested", YELLOW), entry.name, entry.notes.join(" "));
    }
    let failures = report.entries.iter().filter(|entry| entry.verdict.message().is_some());
    let new = report.entries.iter().enumerate().filter(|(at, _)| !report.shown.contains(at));
    let new = new.map(|(_, entry)| entry).filter(|entry| entry.verdict.message().is_some());
    if report.count("tested") > 0 && new.clone().next().is_some() {
        out.push('\n');
    }
    for entry in new {
        let is_wrong = matches!(entry.verdict, Verdict::Refuted(_) | Verdict::Invalid(_));
        let word = paint(entry.verdict.word(), if is_wrong { RED } else { YELLOW });
        let _ = writeln!(out, "{word}: {}", entry.name);
        let _ = entry.place.iter().try_for_each(|place| writeln!(out, "  --> {place}"));
        let _ = writeln!(out, "{}", entry.details());
    }
    let code = if failures.count() == 0 { GREEN } else { RED };
    out + &paint(&report.summary(), code) + "\n"
}
