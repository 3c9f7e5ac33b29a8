//! Embeds the built-in dialects, so that a macro or an installed binary can import them.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    let folder =
        Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("../rules/dialects");
    println!("cargo::rerun-if-changed=../rules/dialects");
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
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
