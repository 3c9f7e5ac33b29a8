//! The files of `--emit-smt`.

use crate::encode::Script;
use crate::solver::Reply;
use crate::{Answer, files};
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::OnceLock;

pub(crate) struct Transcript {
    folder: PathBuf,
    error: OnceLock<String>,
}

impl Transcript {
    pub fn new(folder: PathBuf) -> Transcript {
        Transcript { folder, error: OnceLock::new() }
    }

    /// Writes a goal as it was asked, however it was decided.
    pub fn write_goal<T>(&self, label: &dyn Display, script: &Script, answer: &Answer<T>) {
        let status = match answer {
            Answer::Impossible(_) => "unsat",
            Answer::Possible(_) => "sat",
            Answer::Undecided(_) => "unknown",
        };
        self.write("goals", &label.to_string(), script, status);
    }

    /// Writes the very text that Z3 was given.
    pub fn write_solved(&self, label: &dyn Display, script: &Script, reply: &Reply) {
        let status = match reply {
            Reply::Unsat => "unsat",
            Reply::Sat(_) => "sat",
            Reply::Unknown => "unknown",
        };
        self.write("solved", &label.to_string(), script, status);
    }

    fn write(&self, kind: &str, label: &str, script: &Script, status: &str) {
        let name = format!("{}-{}.smt2", files::safe_name(label), files::short_hash(&script.text));
        let text = format!("{}; answer: {status}\n", script.text);
        if let Err(error) = plumb_files::replace(&self.folder.join(kind).join(name), &text) {
            self.error.get_or_init(|| error.to_string());
        }
    }

    pub fn error(&self) -> Option<&str> {
        self.error.get().map(String::as_str)
    }
}
