//! A hash of all the source that a verdict depends on. No one has to remember to raise a version.

use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// What this crate makes of a rule's text is in the rule's fingerprint already.
pub const FOLDERS: [&str; 3] = ["ir/src", "semantics/src", "verify/src"];

/// The modules that only test, or speak of a verdict once it is given. A new one counts until it is listed here.
const BYSTANDERS: [&str; 5] = ["explain", "lint", "repair", "report", "tests"];

/// Comments on lines of their own, indentation and line endings do not enter it.
pub fn hash(root: &Path) -> io::Result<String> {
    let mut files = Vec::new();
    FOLDERS.iter().try_for_each(|folder| list(&root.join(folder), &mut files))?;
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

fn list(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if name.starts_with('.') || BYSTANDERS.contains(&&*name) {
            continue;
        }
        if path.is_dir() {
            list(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    Ok(())
}
