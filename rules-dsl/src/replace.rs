//! Writing a file so that no reader, and no crash, sees it half written.

use std::io::{self, Write};
use std::path::Path;

/// Replaces the file at `path` in one step, through any link, making its folder if need be.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let open = |path: &Path| std::fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(folder, open)?;
    file.write_all(text.as_bytes())?;
    if let Ok(old) = target.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}
