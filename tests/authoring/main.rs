//! The commands for writing rules, and the examples in the docs.

#![cfg(feature = "verify")]

mod check;
mod docs;
mod fmt;
mod lsp;
mod new;
mod page;
mod repair;

use std::path::PathBuf;
use std::process::Command;

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

/// A folder that commands run in.
struct Project(tempfile::TempDir);

impl Project {
    fn empty() -> Project {
        Project(tempfile::tempdir().unwrap())
    }

    /// Has `text` as `rules/a.rules`.
    fn of(text: &str) -> Project {
        let project = Project::empty();
        project.write("rules/a.rules", text);
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        plumb_verify::files::write(&self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Standard output and then standard error, of a command that must exit with `status`.
    #[track_caller]
    fn run(&self, args: &[&str], status: i32) -> String {
        let output = Command::new(PLUMB).args(args).current_dir(&self.0).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{text}");
        text
    }
}

#[test]
fn completions_offer_commands_and_passes() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Project::empty().run(&["completions", shell], 0);
        assert!(
            script.contains("convert-arith-to-spirv") && script.contains("plumb-git"),
            "{shell}"
        );
    }
}
