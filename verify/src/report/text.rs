//! Verdicts and counterexamples as indented text.

use super::{Counterexample, Entry, Row, Verdict};
use std::fmt::{self, Display, Write};

/// Values are aligned after definitions up to this long.
const MAX_ALIGNED: usize = 72;

impl Entry {
    /// All that is said of an entry below its name, indented.
    pub fn details(&self) -> String {
        let mut out = match &self.verdict {
            Verdict::Refuted(counterexample) => counterexample.to_string(),
            verdict => verdict.message().map_or(String::new(), |why| format!("  {why}\n")),
        };
        for line in self.notes.iter().flat_map(|note| note.lines()) {
            let _ = writeln!(out, "  {line}");
        }
        out
    }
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
                    [] => String::new(),
                    [one] => one.clone(),
                    _ => format!("[{}]", lanes.join(", ")),
                };
                let title = if at == 0 { title } else { "" };
                let line = format!("  {title:<8}{:<width$}  {value}", row.head());
                writeln!(f, "{}", line.trim_end())?;
            }
        }
        Ok(())
    }
}
