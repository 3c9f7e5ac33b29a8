//! Which files a command works on.

use crate::Lock;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The `rules` folder here or above, as far up as the top of the repository.
pub fn nearest_rules() -> Option<PathBuf> {
    let (here, mut up) = (std::env::current_dir().ok()?, PathBuf::new());
    for folder in here.ancestors() {
        let is_project = folder == here
            || ["rules.lock", "Cargo.toml", ".git"].iter().any(|name| folder.join(name).exists());
        if is_project && folder.join("rules").is_dir() {
            return Some(up.join("rules"));
        }
        if folder.join(".git").exists() {
            break;
        }
        up.push("..");
    }
    None
}

/// The paths that share each lock, and so are loaded together.
pub fn group_by_lock(paths: Vec<PathBuf>) -> BTreeMap<PathBuf, Vec<PathBuf>> {
    let mut groups: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    for path in paths {
        let absolute = path.canonicalize().unwrap_or_else(|_| path.clone());
        groups.entry(Lock::path_for(&absolute)).or_default().push(path);
    }
    groups
}
