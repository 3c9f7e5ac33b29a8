//! The report for a terminal: each failure in full, then the counts.

use super::{Counterexample, Entry, Report, Row, Verdict};
use std::fmt::{self, Display, Write};

/// Values are aligned after definitions up to this long.
const MAX_ALIGNED: usize = 72;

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
    if report.count("tested") > 0 && failures.clone().next().is_some() {
        out.push('\n');
    }
    for entry in failures.clone() {
        let is_wrong = matches!(entry.verdict, Verdict::Refuted(_) | Verdict::Invalid(_));
        let word = paint(entry.verdict.word(), if is_wrong { RED } else { YELLOW });
        let _ = writeln!(out, "{word}: {}", entry.name);
        let _ = entry.place.iter().try_for_each(|place| writeln!(out, "  --> {place}"));
        let _ = writeln!(out, "{}", details(entry));
    }
    let code = if failures.count() == 0 { GREEN } else { RED };
    out + &paint(&report.summary(), code) + "\n"
}

/// All that is said of an entry below its name, indented.
pub(super) fn details(entry: &Entry) -> String {
    let mut out = match &entry.verdict {
        Verdict::Refuted(counterexample) => counterexample.to_string(),
        verdict => verdict.message().map_or(String::new(), |why| format!("  {why}\n")),
    };
    for line in entry.notes.iter().flat_map(|note| note.lines()) {
        let _ = writeln!(out, "  {line}");
    }
    out
}

impl Row {
    fn head(&self) -> String {
        match &self.definition[..] {
            "" => format!("{} : {}", self.name, self.ty),
            definition => format!("{} = {definition} : {}", self.name, self.ty),
        }
    }
}

impl Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "  {}", self.summary)?;
        if !self.setting.is_empty() {
            writeln!(f, "  where {}", self.setting)?;
        }
        let sections = [("given", &self.inputs), ("before", &self.before), ("after", &self.after)];
        let heads =
            sections.iter().flat_map(|(_, rows)| *rows).map(|row| row.head().chars().count());
        let width = heads.filter(|length| *length <= MAX_ALIGNED).max().unwrap_or(0);
        for (title, rows) in sections {
            for (at, row) in rows.iter().enumerate() {
                let lanes: Vec<_> = row.lanes.iter().map(ToString::to_string).collect();
                let value = match &lanes[..] {
                    [one] => one.clone(),
                    _ => format!("[{}]", lanes.join(", ")),
                };
                let title = if at == 0 { title } else { "" };
                writeln!(f, "  {title:<8}{:<width$}  {value}", row.head())?;
            }
        }
        Ok(())
    }
}
