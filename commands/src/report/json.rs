//! The report for programs. Fields may be added; those here keep their meaning within a version.

use plumb_verify::report::{Counterexample, Report, Row, Value, Verdict};
use serde_json::json;

const VERSION: u32 = 1;

pub(super) fn render(report: &Report) -> String {
    format!("{:#}\n", document(report))
}

pub(crate) fn document(report: &Report) -> serde_json::Value {
    let results = report.entries.iter().enumerate().map(|(at, entry)| {
        let counterexample = match &entry.verdict {
            Verdict::Refuted(counterexample) => Some(describe(counterexample)),
            _ => None,
        };
        json!({
            "name": entry.name,
            "place": entry.place,
            "verdict": entry.verdict.word(),
            "message": entry.verdict.message(),
            "counterexample": counterexample,
            "proof": report.proofs.get(&at),
            "notes": entry.notes,
        })
    });
    let counts = Verdict::WORDS.map(|word| (word.to_owned(), report.count(word).into()));
    json!({
        "version": VERSION,
        "counts": serde_json::Map::from_iter(counts),
        "results": results.collect::<Vec<_>>(),
        "warnings": report.warnings,
    })
}

fn describe(counterexample: &Counterexample) -> serde_json::Value {
    let lane = |value: &Value| match value {
        Value::Bits(..) => json!({ "value": value.decimal(), "hex": value.hex() }),
        Value::Poison => json!({ "value": "poison", "hex": null }),
        Value::Undefined => json!({ "value": "ub", "hex": null }),
    };
    let row = |row: &Row| {
        let lanes: Vec<_> = row.lanes.iter().map(lane).collect();
        json!({ "name": row.name, "definition": row.definition, "type": row.ty, "lanes": lanes })
    };
    let rows = |rows: &[Row]| rows.iter().map(row).collect::<Vec<_>>();
    json!({
        "difference": counterexample.difference,
        "setting": counterexample.setting,
        "inputs": rows(&counterexample.inputs),
        "before": rows(&counterexample.before),
        "after": rows(&counterexample.after),
    })
}
