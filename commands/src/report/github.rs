//! The report as workflow commands, which GitHub Actions shows beside the lines of a change.

use plumb_verify::report::{Place, Report};

pub(super) fn render(report: &Report) -> String {
    let warnings = (report.warnings.iter())
        .map(|warning| command("warning", &warning.place, "plumb", &warning.message));
    let failures = report.entries.iter().filter(|entry| entry.verdict.message().is_some());
    let errors = failures.map(|entry| {
        let title = format!("{}: {}", entry.verdict.word(), entry.name);
        command("error", &entry.place, &title, entry.details().trim_end())
    });
    warnings.chain(errors).collect::<String>() + &report.summary() + "\n"
}

fn command(level: &str, place: &Option<Place>, title: &str, message: &str) -> String {
    let place = place.as_ref().map_or(String::new(), |place| {
        format!("file={},line={},col={},", property(&place.file), place.line, place.column)
    });
    format!("::{level} {place}title={}::{}\n", property(title), data(message))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
