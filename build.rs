//! Embeds the built-in passes' text, which `plumb verify` proves where there is no project, and the
//! repository that this is built from, which `plumb new` depends on.

use std::path::Path;
use std::{env, fs, io};

include!("verify/link_z3.rs");

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules/passes");
    link_without_z3("plumb-z3")?;
    if let Some((url, revision)) = cargo_checkout() {
        println!("cargo::rustc-env=PLUMB_SOURCE_GIT={url}");
        println!("cargo::rustc-env=PLUMB_SOURCE_REV={revision}");
    }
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

/// The URL and commit, if cargo fetched this source. It unpacks `git/db/NAME` to `git/checkouts/NAME/COMMIT`.
fn cargo_checkout() -> Option<(String, String)> {
    let here = env::current_dir().ok().filter(|here| here.join(".cargo-ok").exists())?;
    let repository = here.parent()?;
    let database = repository.parent()?.with_file_name("db").join(repository.file_name()?);
    let fetched = fs::read_to_string(database.join("FETCH_HEAD")).ok()?;
    let url =
        fetched.lines().next()?.rsplit(['\t', ' ']).next().filter(|url| url.contains("://"))?;
    Some((url.to_owned(), here.file_name()?.to_str()?.to_owned()))
}
