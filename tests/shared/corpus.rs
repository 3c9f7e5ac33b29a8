//! Real files pass through unchanged, and stay valid after every pass.
//!
//! `PLUMB_CORPUS_STEP=8` takes only every eighth chunk of the corpus.

use crate::{PLUMB, files_in};
use plumb_mlir::{SPLIT_MARKER, split};
use plumb_testkit::tool::{output_of, run};
use std::collections::HashSet;

/// How many chunks share one process.
const BATCH: usize = 200;

#[derive(Clone)]
pub struct Chunk {
    pub place: String,
    text: String,
}

pub fn chunks_in(folder: &str) -> Vec<Chunk> {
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
pub fn mlir_opt(args: &[&str], texts: &[&str]) -> Vec<String> {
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

pub fn texts(chunks: &[Chunk]) -> Vec<&str> {
    chunks.iter().map(|chunk| &chunk.text[..]).collect()
}

/// The chunks that `mlir-opt-22` accepts.
fn accepted(chunks: Vec<Chunk>) -> Vec<Chunk> {
    let printed = mlir_opt(&[], &texts(&chunks));
    chunks
        .into_iter()
        .zip(printed)
        .filter(|(_, printed)| !printed.is_empty())
        .map(|(chunk, _)| chunk)
        .collect()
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

/// What `mlir-opt-22` prints for `texts` as the modules of one file, unless it rejects any.
fn together(texts: impl Iterator<Item = impl AsRef<str>>) -> Option<Vec<u8>> {
    let modules: String = texts.map(|text| format!("module {{\n{}\n}}\n", text.as_ref())).collect();
    let args = ["--allow-unregistered-dialect", "--mlir-disable-threading"];
    let output = run("mlir-opt-22", &args, modules);
    output.status.success().then_some(output.stdout)
}

/// A chunk, and what Plumb made of it.
type Pair<'a> = (&'a Chunk, &'a str);

/// The pairs that `is_sound` cannot clear a batch at a time. MLIR reads one large file much faster than
/// its parts, but only text without aliases fits inside a module.
fn suspects<'a>(
    pairs: impl Iterator<Item = Pair<'a>>,
    is_sound: impl Fn(&[Pair]) -> bool,
) -> Vec<Pair<'a>> {
    let has_aliases = |text: &str| {
        text.lines()
            .map(str::trim_start)
            .any(|line| line.starts_with(['#', '!']) || line.starts_with("{-#"))
    };
    let (mut suspects, plain): (Vec<_>, Vec<_>) =
        pairs.partition(|(chunk, _)| has_aliases(&chunk.text));
    suspects.extend(plain.chunks(BATCH).filter(|batch| !is_sound(batch)).flatten());
    suspects
}

/// With `args` and no pass, the chunks for which `mlir-opt-22` does not print what it printed before.
fn changed(args: &[&str], chunks: &[Chunk]) -> Vec<String> {
    let (ours, errors) = plumb(args, &texts(chunks));
    let suspects = suspects(chunks.iter().zip(ours.iter().map(String::as_str)), |batch| {
        let before = together(batch.iter().map(|(chunk, _)| &chunk.text));
        before.is_some() && before == together(batch.iter().map(|(_, text)| text))
    });
    let both: Vec<_> = suspects.iter().flat_map(|(chunk, text)| [&chunk.text[..], text]).collect();
    let printed = mlir_opt(&[], &both);
    let differing = suspects.iter().zip(printed.chunks(2)).filter(|(_, pair)| pair[0] != pair[1]);
    let faults = differing.map(|((chunk, _), _)| format!("{}: changed by {args:?}", chunk.place));
    faults
        .chain(errors.lines().filter(|line| line.contains(": error: ")).map(String::from))
        .collect()
}

/// The chunks that some pass makes invalid, and the errors that do not name an illegal op.
fn broken(chunks: &[Chunk]) -> Vec<String> {
    let mut seen: HashSet<_> =
        plumb(&[], &texts(chunks)).0.into_iter().chain([String::new()]).collect();
    let mut faults = Vec::new();
    for pass in passes() {
        let (ours, errors) = plumb(&[&pass], &texts(chunks));
        let is_fault = |line: &&str| {
            let illegal = ["failed to legalize operation '", "which needs a cast"];
            line.contains(": error: ") && !illegal.iter().any(|words| line.contains(words))
        };
        faults.extend(errors.lines().filter(is_fault).map(|line| format!("{pass}: {line}")));
        let pairs = chunks.iter().zip(ours.iter().map(String::as_str));
        let fresh = pairs.filter(|(_, text)| seen.insert((*text).to_owned()));
        let suspects =
            suspects(fresh, |batch| together(batch.iter().map(|(_, text)| text)).is_some());
        let printed = mlir_opt(&[], &suspects.iter().map(|(_, text)| *text).collect::<Vec<_>>());
        let invalid = suspects.iter().zip(printed).filter(|(_, printed)| printed.is_empty());
        faults.extend(
            invalid.map(|((chunk, _), _)| format!("{}: invalid after {pass}", chunk.place)),
        );
    }
    faults
}

fn check(folder: &str, step: usize) {
    let chunks = chunks_in(folder).into_iter().step_by(step).collect();
    let written = accepted(chunks);
    let generic = in_generic_form(&written);
    println!("{folder}: mlir-opt-22 accepts {} chunks", written.len());
    assert!(!written.is_empty() && generic.iter().all(|chunk| !chunk.text.is_empty()));
    let faults = std::thread::scope(|scope| {
        let of_generic = scope.spawn(|| [changed(&[], &generic), broken(&generic)].concat());
        let as_generic = changed(&["--mlir-print-op-generic"], &written);
        [changed(&[], &written), as_generic, broken(&written), of_generic.join().unwrap()].concat()
    });
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn the_corpus_survives_every_pass() {
    check("corpus", std::env::var("PLUMB_CORPUS_STEP").map_or(1, |step| step.parse().unwrap()));
}

#[test]
fn the_ordinary_inputs_survive_every_pass() {
    check("ordinary-inputs", 1);
}
