//! Reading text, and writing a file so that no reader, and no crash, sees it half written.
//!
//! This crate is internal to Plumb; its API may change in any release.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not UTF-8; save the file as UTF-8, not as UTF-16 or Latin-1")]
pub struct NotUtf8 {
    pub line: usize,
}

/// The text in `bytes`.
pub fn decode(bytes: &[u8]) -> Result<&str, NotUtf8> {
    str::from_utf8(bytes).map_err(|error| NotUtf8 {
        line: bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count(),
    })
}

/// The next contents of a file. Dropping it leaves the file as it was.
pub struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    /// A link is written through, and the file keeps its permissions.
    pub fn new(path: &Path) -> io::Result<Draft> {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        let create = |draft: &Path| File::create_new(draft);
        let file = tempfile::Builder::new().prefix(".plumb-").make_in(folder, create)?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(Draft { file, path })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// Replaces the file in one step.
    pub fn commit(self) -> io::Result<()> {
        self.file.persist(self.path).map(drop).map_err(|error| error.error)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

impl From<WriteError> for String {
    fn from(error: WriteError) -> String {
        error.to_string()
    }
}

/// Replaces the file at `path` in one step, making its folder if need be.
pub fn replace(path: &Path, text: &str) -> Result<(), WriteError> {
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let draft = Draft::new(path)?;
        draft.file().write_all(text.as_bytes())?;
        draft.file().sync_all()?;
        draft.commit()
    };
    write().map_err(|cause| WriteError { path: path.to_owned(), cause })
}
