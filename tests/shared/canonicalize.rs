//! Upstream's own canonicalization tests, one function at a time, against `mlir-opt-22 --canonicalize`.

use crate::{PLUMB, shared};
use plumb_testkit::{functions, tool};
use std::collections::BTreeMap;

const FILE: &str = "corpus/llvm-project/test/Dialect/Arith/canonicalize.mlir";
const SEPARATOR: &str = "\n// -----\n";

/// The functions in which MLIR 22 leaves fewer ops for none of the reasons that excuse it.
const MISSED: &[&str] = &["extFPVectorConstant", "tripleMulLargeInt", "unreachable"];

/// Why MLIR 22 leaves fewer ops in a function.
#[derive(Debug, PartialEq)]
enum Reason {
    /// `plumb validate` refutes its rewrite, with `index` this wide.
    Refuted(u32),
    /// It drops a rounding under the flag `contract`, which grants nothing here.
    Contract,
    /// Any other cause, which counts against the target.
    Missed,
}

/// Each top-level function, without comments, and with the resources that it names.
fn split(file: &str) -> Vec<String> {
    let code = file.lines().map(|line| line.split("//").next().unwrap().to_owned() + "\n");
    let resources = &file[file.find("{-#").unwrap()..file.find("#-}").unwrap() + 3];
    let mut chunks = Vec::new();
    for line in code {
        if line.starts_with("func.func ") {
            chunks.push((String::new(), 0, false));
        }
        if let Some((text, depth, is_closed @ false)) = chunks.last_mut() {
            *text += &line;
            *depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
            *is_closed = *depth == 0 && line.contains('}');
        }
    }
    let complete = |(text, ..): (String, _, _)| match text.contains("dense_resource") {
        true => text + resources,
        false => text,
    };
    chunks.into_iter().map(complete).collect()
}

fn name(function: &str) -> &str {
    function.split(['@', '(']).nth(1).unwrap()
}

/// The functions that `mlir-opt-22` accepts, as it prints them after `passes`.
fn upstream(passes: &[&str], source: &str) -> BTreeMap<String, String> {
    let arguments = [&["--split-input-file", "--allow-unregistered-dialect"], passes].concat();
    let printed = String::from_utf8(tool::run("mlir-opt-22", &arguments, source).stdout).unwrap();
    functions(&printed).into_iter().map(|text| (name(&text).to_owned(), text)).collect()
}

/// MLIR 22 crashes on some functions, which are left out. Each new run starts at the first with no output.
fn canonicalized(mut chunks: &[String]) -> BTreeMap<String, String> {
    let mut done = BTreeMap::new();
    while let Some((_, rest)) = chunks.split_first() {
        done.extend(upstream(&["--canonicalize"], &chunks.join(SEPARATOR)));
        let finished = rest.iter().take_while(|chunk| done.contains_key(name(chunk))).count();
        chunks = &rest[finished..];
    }
    done
}

fn op_count(function: &str) -> usize {
    function.lines().skip(1).filter(|line| !line.trim_start().starts_with(['}', '^'])).count()
}

fn is_refuted(before: &str, after: &str, index_bits: u32) -> bool {
    let folder = plumb_testkit::Folder::empty();
    folder.write("before", before);
    folder.write("after", after);
    let width = format!("--index-bitwidth={index_bits}");
    folder.run(PLUMB, &["validate", &width, "before", "after"]).status == 1
}

fn reason(before: &str, after: &str) -> Reason {
    if before.contains("fastmath<contract>") {
        return Reason::Contract;
    }
    let refuted = [64, 32].into_iter().find(|bits| is_refuted(before, after, *bits));
    refuted.map_or(Reason::Missed, Reason::Refuted)
}

#[test]
fn no_more_ops_are_left_than_by_mlir_opt() {
    let mut chunks = split(&std::fs::read_to_string(shared(FILE)).unwrap());
    let mut before = upstream(&[], &chunks.join(SEPARATOR));
    chunks.retain(|chunk| before.contains_key(name(chunk)));
    let source = chunks.join(SEPARATOR);
    let theirs = canonicalized(&chunks);
    let ours = tool::output_of(PLUMB, &["opt", "--split-input-file", "--canonicalize"], &source);
    let ours = upstream(&[], &ours);
    assert!(chunks.len() > 300 && before.len() == chunks.len() && ours.keys().eq(before.keys()));

    let crashes: Vec<_> = before.extract_if(.., |name, _| !theirs.contains_key(name)).collect();
    println!("mlir-opt crashes on {:?}", crashes.iter().map(|(name, _)| name).collect::<Vec<_>>());

    let excess = |name: &str| op_count(&ours[name]) as isize - op_count(&theirs[name]) as isize;
    let longer = before.iter().filter(|(name, _)| excess(name) > 0);
    let reasons: Vec<_> =
        longer.map(|(name, text)| (&name[..], reason(text, &theirs[name]))).collect();
    let fewer = before.keys().filter(|name| excess(name) < 0).count();
    println!("{} functions, {fewer} with fewer ops; those with more: {reasons:#?}", before.len());

    let missed = reasons.iter().filter(|(_, reason)| *reason == Reason::Missed);
    let missed: Vec<_> = missed.map(|(name, _)| *name).collect();
    assert_eq!(missed, MISSED, "docs/passes.md accounts for each of these");
    assert!(20 * missed.len() <= before.len() - reasons.len() + missed.len());
}
