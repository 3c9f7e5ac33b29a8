//! Checks on the outside material in the folder that `PLUMB_SHARED` names, by default `../shared`.

mod acceptance;
mod canonicalize;
mod circt;
mod corpus;
mod heir;
mod miscompiles;
mod validated_corpus;
mod wrong_answers;

use std::path::{Path, PathBuf};

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

fn shared(path: &str) -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    std::env::var_os("PLUMB_SHARED").map_or_else(default, PathBuf::from).join(path)
}

/// The `.mlir` files under a folder of the shared material, in order.
fn files_in(folder: &str) -> Vec<PathBuf> {
    let (mut folders, mut files) = (vec![shared(folder)], Vec::new());
    while let Some(folder) = folders.pop() {
        let entries = std::fs::read_dir(&folder)
            .unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
        for path in entries.map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "mlir") {
                files.push(path);
            }
        }
    }
    files.sort();
    files
}
