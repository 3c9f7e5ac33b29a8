//! Reading text, and writing a file so that no reader, and no crash, sees it half written.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod unnamed;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not UTF-8; save the file as UTF-8, not as UTF-16 or Latin-1")]
pub struct NotUtf8 {
    pub line: usize,
}

/// The text in `bytes`.
pub fn decode(bytes: Vec<u8>) -> Result<String, NotUtf8> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        NotUtf8 { line: valid.split(|byte| *byte == b'\n').count() }
    })
}

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// The next contents of a file. Dropping it leaves the file as it was.
pub struct Draft {
    file: File,
    /// It has none until it is committed, where the system allows. An interrupt then leaves nothing behind.
    name: Option<TempPath>,
    path: PathBuf,
}

impl Draft {
    /// A link is written through, even one to a file that is not there yet. The file keeps its permissions.
    pub fn new(path: &Path) -> io::Result<Draft> {
        let mut path = std::path::absolute(path)?;
        for followed in 0..=MAX_LINKS {
            match fs::read_link(&path) {
                Ok(_) if followed == MAX_LINKS => {
                    return Err(io::Error::other("its links form a cycle"));
                }
                Ok(target) => path = folder_of(&path).join(target),
                Err(_) => break,
            }
        }
        let (file, name) = match unnamed::create(folder_of(&path)) {
            Ok(file) => (file, None),
            Err(_) => {
                let (file, name) = beside(&path, |name| File::create_new(name))?.into_parts();
                (file, Some(name))
            }
        };
        if let Ok(old) = path.metadata() {
            file.set_permissions(old.permissions())?;
        }
        Ok(Draft { file, name, path })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Replaces the file in one step.
    pub fn commit(self) -> io::Result<()> {
        let name = match self.name {
            Some(name) => name,
            None => beside(&self.path, |name| unnamed::link(&self.file, name))?.into_temp_path(),
        };
        name.persist(self.path).map_err(|error| error.error)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn beside<T>(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".plumb-").make_in(folder_of(path), make)
}

/// Waits until no other process has this for the folder of `path`. It lasts until it is dropped.
pub fn take_turn(path: &Path) -> io::Result<File> {
    let folder = File::open(folder_of(path))?;
    folder.lock().map(|()| folder)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn a_draft_is_in_no_folder_until_it_is_committed() {
        let folder = tempfile::tempdir().unwrap();
        let names =
            || Vec::from_iter(folder.path().read_dir().unwrap().map(|it| it.unwrap().file_name()));
        let draft = Draft::new(&folder.path().join("out")).unwrap();
        draft.file().write_all(b"text").unwrap();
        assert!(names().is_empty());
        draft.commit().unwrap();
        assert_eq!(names(), ["out"]);
        assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"text");
    }
}
