//! Naming the files that a run leaves.

use sha2::{Digest, Sha256};

/// The longest label that is kept whole in a file's name.
const MAX_NAME: usize = 120;

/// `label` as part of a file name: no separator, no leading dot, nothing that a shell would read.
pub fn safe_name(label: &str) -> String {
    let words = label.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_'));
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    name.truncate(MAX_NAME);
    name
}

/// Eight hex digits that tell texts apart.
pub fn short_hash(text: &str) -> String {
    Sha256::digest(text)[..4].iter().map(|byte| format!("{byte:02x}")).collect()
}
