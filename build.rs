//! Embeds the built-in passes' text, which `plumb verify` proves where there is no project.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules/passes");
    let mut entries = Vec::new();
    list(Path::new("rules/passes"), &mut entries)?;
    entries.sort();
    let output = Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("passes.rs");
    fs::write(output, format!("&[{}]", entries.concat()))
}

fn list(folder: &Path, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            list(&path, entries)?;
        } else if path.extension().is_some_and(|extension| extension == "rules") {
            let name = Path::new("<plumb>").join(&path);
            entries.push(format!("({name:?}, {:?}),", fs::read_to_string(&path)?));
        }
    }
    Ok(())
}
