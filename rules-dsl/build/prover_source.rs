//! A hash of all the source that a verdict depends on. No one has to remember to raise a version.

use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// What this crate makes of a rule's text is in the rule's fingerprint already, so only its checker counts.
pub const SOURCES: [&str; 4] = ["ir/src", "rules-dsl/src/check.rs", "semantics/src", "verify/src"];

/// The modules of the prover that cannot make a proof wrong. They test, or suggest what Z3 then checks, or speak
/// of a verdict once it is given.
const BYSTANDERS: [&str; 17] = [
    "encode/algebra/polynomial",
    "examples",
    "files",
    "lemmas/floats",
    "lemmas/integers",
    "lemmas/library",
    "lint",
    "pool",
    "repair",
    "report",
    "rule/evaluate",
    "rule/explain",
    "rule/reproduce",
    "rule/vacuity",
    "search",
    "tests",
    "transcript",
];

/// Comments on lines of their own, indentation and line endings do not enter it.
pub fn hash(root: &Path) -> io::Result<String> {
    let mut files = Vec::new();
    SOURCES.iter().try_for_each(|source| list(root.join(source), &mut files))?;
    let bystanders = BYSTANDERS.map(|module| root.join("verify/src").join(module));
    files.retain(|file| {
        !bystanders.iter().any(|module| file.with_extension("").starts_with(module))
    });
    files.sort();
    let mut hasher = Sha256::new();
    for file in files {
        let text = fs::read_to_string(file)?;
        let code = text.lines().map(str::trim);
        for line in code.filter(|line| !line.is_empty() && !line.starts_with("//")) {
            hasher.update(line);
            hasher.update("\n");
        }
    }
    Ok(format!("{:x}", hasher.finalize()))
}

fn list(path: PathBuf, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| list(entry?.path(), files));
    }
    // An editor's files are no part of it.
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    files.extend(
        Some(path).filter(|path| !is_hidden && path.extension().is_some_and(|it| it == "rs")),
    );
    Ok(())
}
