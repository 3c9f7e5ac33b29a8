//! The report as JUnit XML: a refutation is a failure, and any other fault an error.

use plumb_verify::report::{Entry, Report, Verdict};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

pub(super) fn render(report: &Report) -> String {
    let mut suite = TestSuite::new("plumb");
    suite.add_test_cases(report.entries.iter().map(|entry| case(entry, report.noun)));
    if !report.warnings.is_empty() {
        let lines = report.warnings.iter().map(|warning| format!("{}\n", warning.message));
        suite.set_system_err(lines.collect::<String>());
    }
    let mut document = quick_junit::Report::new("plumb");
    document.add_test_suite(suite).to_string().expect("a string takes any text")
}

fn case(entry: &Entry, noun: &str) -> TestCase {
    let status = entry.verdict.message().map_or(TestCaseStatus::success(), |message| {
        let mut status = TestCaseStatus::non_success(match entry.verdict {
            Verdict::Refuted(_) => NonSuccessKind::Failure,
            _ => NonSuccessKind::Error,
        });
        status.set_type(entry.verdict.word()).set_message(message).set_description(entry.details());
        status
    });
    let (class, name) = entry.name.split_once('/').unwrap_or((noun, &entry.name));
    let mut case = TestCase::new(name, status);
    case.set_classname(class);
    if let Some(place) = &entry.place {
        case.extra.insert("file".into(), place.file.as_str().into());
        case.extra.insert("line".into(), place.line.to_string().into());
    }
    case
}
