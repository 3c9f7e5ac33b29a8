//! A scratch folder to run a command in.

use crate::Run;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// It is removed when dropped.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn empty() -> Folder {
        Folder(tempfile::tempdir().expect("a temporary folder can be made"))
    }

    /// A project whose only file is `rules/main.rules`.
    pub fn with_rules(text: &str) -> Folder {
        let folder = Folder::empty();
        folder.write("rules/main.rules", text);
        folder
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// Makes the file's folder too.
    pub fn write(&self, name: &str, text: &str) {
        plumb_files::replace(&self.path(name), text).expect("the file can be written");
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect("the file can be read")
    }

    /// What the folder `name` holds, sorted.
    #[track_caller]
    pub fn list(&self, name: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path(name)).expect("the folder can be read");
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.sort();
        paths
    }

    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.root());
        command
    }

    pub fn run(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Run {
        Run::of(&mut self.command(program, args))
    }
}
