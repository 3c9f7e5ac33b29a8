//! Real files pass through unchanged, and stay valid after every pass.

use crate::{PLUMB, files_in};
use plumb_mlir::{SPLIT_MARKER, split};
use plumb_testkit::tool::{output_of, run};
use std::collections::HashSet;

/// How many chunks share one process.
const BATCH: usize = 200;

#[derive(Clone)]
struct Chunk {
    place: String,
    text: String,
}

fn chunks_in(folder: &str) -> Vec<Chunk> {
    let mut chunks = Vec::new();
    for path in files_in(folder) {
        let source = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        for range in split(&source, SPLIT_MARKER) {
            let line = source[..range.start as usize].lines().count() + 1;
            chunks.push(Chunk {
                place: format!("{}:{line}", path.display()),
                text: range.of(&source).into(),
            });
        }
    }
    chunks
}

/// What `program` prints for each text, which is nothing where it fails, and its messages.
/// `None` if it crashes.
fn outputs(program: &str, args: &[&str], texts: &[&str]) -> Option<(Vec<String>, String)> {
    let args = [args, &["--split-input-file", "--allow-unregistered-dialect"]].concat();
    let output = run(program, &args, texts.join(&format!("\n{SPLIT_MARKER}\n")));
    let printed = String::from_utf8_lossy(&output.stdout);
    let parts: Vec<_> = split(&printed, SPLIT_MARKER)
        .iter()
        .map(|part| part.of(&printed).trim().to_owned())
        .collect();
    let is_whole = matches!(output.status.code(), Some(0 | 1)) && parts.len() == texts.len();
    is_whole.then(|| (parts, String::from_utf8_lossy(&output.stderr).into_owned()))
}

/// What `mlir-opt-22` prints for each text; nothing for one that it rejects or crashes on.
fn mlir_opt(args: &[&str], texts: &[&str]) -> Vec<String> {
    let whole = (texts.len() <= BATCH)
        .then(|| outputs("mlir-opt-22", &[args, &["--mlir-disable-threading"]].concat(), texts));
    match whole.flatten() {
        Some((printed, _)) => printed,
        None if texts.len() <= 1 => vec![String::new(); texts.len()],
        None => {
            let (first, second) = texts.split_at(texts.len() / 2);
            [mlir_opt(args, first), mlir_opt(args, second)].concat()
        }
    }
}

fn plumb(args: &[&str], texts: &[&str]) -> (Vec<String>, String) {
    outputs(PLUMB, &[&["opt"], args].concat(), texts)
        .unwrap_or_else(|| panic!("plumb opt {args:?} crashed"))
}

fn texts(chunks: &[Chunk]) -> Vec<&str> {
    chunks.iter().map(|chunk| &chunk.text[..]).collect()
}

/// The chunks that `mlir-opt-22` accepts, and what it prints for each.
fn accepted(chunks: Vec<Chunk>) -> (Vec<Chunk>, Vec<String>) {
    let printed = mlir_opt(&[], &texts(&chunks));
    chunks.into_iter().zip(printed).filter(|(_, printed)| !printed.is_empty()).unzip()
}

fn in_generic_form(chunks: &[Chunk]) -> Vec<Chunk> {
    let printed = mlir_opt(&["--mlir-print-op-generic"], &texts(chunks));
    chunks
        .iter()
        .zip(printed)
        .map(|(chunk, text)| Chunk { place: format!("{} (generic)", chunk.place), text })
        .collect()
}

fn passes() -> Vec<String> {
    let listing = output_of(PLUMB, &["opt", "--list-passes"], "");
    let flags = listing.lines().filter(|line| line.starts_with("--"));
    flags.filter_map(|line| line.split(' ').next()).map(String::from).collect()
}

/// With `args` and no pass, the chunks for which `mlir-opt-22` does not print what it printed before.
fn changed(args: &[&str], chunks: &[Chunk], expected: &[String]) -> Vec<String> {
    let (ours, errors) = plumb(args, &texts(chunks));
    let printed = mlir_opt(&[], &ours.iter().map(String::as_str).collect::<Vec<_>>());
    let differing =
        chunks.iter().zip(expected).zip(printed).filter(|((_, before), after)| *before != after);
    let mut faults: Vec<_> =
        differing.map(|((chunk, _), _)| format!("{}: changed by {args:?}", chunk.place)).collect();
    faults.extend(errors.lines().filter(|line| line.contains(": error: ")).map(String::from));
    faults
}

/// The chunks that some pass makes invalid, and the errors that do not name an illegal op.
fn broken(chunks: &[Chunk]) -> Vec<String> {
    let mut seen: HashSet<_> =
        plumb(&[], &texts(chunks)).0.into_iter().chain([String::new()]).collect();
    let mut faults = Vec::new();
    for pass in passes() {
        let (ours, errors) = plumb(&[&pass], &texts(chunks));
        let is_fault = |line: &&str| {
            line.contains(": error: ") && !line.contains("failed to legalize operation '")
        };
        faults.extend(errors.lines().filter(is_fault).map(|line| format!("{pass}: {line}")));
        let fresh: Vec<_> =
            chunks.iter().zip(&ours).filter(|(_, text)| seen.insert((*text).clone())).collect();
        let printed = mlir_opt(&[], &fresh.iter().map(|(_, text)| &text[..]).collect::<Vec<_>>());
        let invalid = fresh.iter().zip(printed).filter(|(_, printed)| printed.is_empty());
        faults.extend(
            invalid.map(|((chunk, _), _)| format!("{}: invalid after {pass}", chunk.place)),
        );
        println!("{pass}: {} of {} chunks gave new text", fresh.len(), chunks.len());
    }
    faults
}

fn check(folder: &str) {
    let (written, printed) = accepted(chunks_in(folder));
    let (generic, reprinted) = accepted(in_generic_form(&written));
    println!(
        "{folder}: mlir-opt-22 accepts {} chunks, and {} in generic form",
        written.len(),
        generic.len()
    );
    assert!(!written.is_empty() && !generic.is_empty());
    let faults = std::thread::scope(|scope| {
        let of_generic =
            scope.spawn(|| [changed(&[], &generic, &reprinted), broken(&generic)].concat());
        let as_generic = changed(&["--mlir-print-op-generic"], &written, &printed);
        [changed(&[], &written, &printed), as_generic, broken(&written), of_generic.join().unwrap()]
            .concat()
    });
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn the_corpus_survives_every_pass() {
    check("corpus");
}

#[test]
fn the_ordinary_inputs_survive_every_pass() {
    check("ordinary-inputs");
}
