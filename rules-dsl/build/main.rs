//! Embeds the built-in dialects, so that a macro or an installed binary can import them, and the prover's hash.

mod prover_source;

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    let root = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("..");
    for folder in ["rules/dialects"].iter().chain(&prover_source::SOURCES) {
        println!("cargo::rerun-if-changed=../{folder}");
    }
    println!("cargo::rustc-env=PLUMB_PROVER={}", prover_source::hash(&root)?);

    let mut entries = Vec::new();
    for entry in fs::read_dir(root.join("rules/dialects"))? {
        let path = entry?.path();
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".rules"))
        {
            entries.push(format!("({name:?}, {:?}),", fs::read_to_string(&path)?));
        }
    }
    entries.sort();
    let output = Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("dialects.rs");
    fs::write(output, format!("&[{}]", entries.concat()))
}
