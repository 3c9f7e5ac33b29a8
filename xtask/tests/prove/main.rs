//! The prover as its users meet it: rules in, verdicts and files out.

mod founding_bugs;
mod lints;
mod lock;
mod outputs;
mod second_solver;
mod verdicts;

use plumb_ir::Relation;
use plumb_verify::report::Counterexample;
use plumb_verify::{Judgement, Limits, Prover};
use std::path::PathBuf;
use std::process::Command;

const IMPORTS: &str =
    "import arith import math import llvm import libdevice import spirv import tosa import ub";

/// What the prover says of the only rule in `text`.
fn judge_file(text: &str) -> Judgement {
    let program = plumb_dsl::load_text("test.rules", &format!("{IMPORTS}\n{text}"));
    assert!(!program.has_errors(), "{}", program.render(&program.diagnostics, false));
    assert_eq!(program.rules().count(), 1);
    Prover::new(Limits::default()).unwrap().prove(&program.registry, program.rule(0))
}

fn judge(rule: &str) -> Judgement {
    judge_file(&format!("pass test {{ rule it {{ {rule} }} }}"))
}

#[track_caller]
fn relation(judgement: Judgement) -> Relation {
    match judgement {
        Judgement::Holds(relation, _) => relation,
        Judgement::Refuted(refutation) => panic!("refuted:\n{}", refutation.counterexample),
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn counterexample(judgement: Judgement) -> Counterexample {
    match judgement {
        Judgement::Refuted(refutation) => refutation.counterexample,
        other => panic!("{other:?}"),
    }
}

/// The value of the input `name`, in decimal.
#[track_caller]
fn input(counterexample: &Counterexample, name: &str) -> String {
    let row = counterexample.inputs.iter().find(|row| row.name == name);
    row.unwrap_or_else(|| panic!("no {name} in\n{counterexample}")).lanes[0].decimal()
}

/// A folder to run the command in.
struct Folder(tempfile::TempDir);

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    /// A project whose only file is `rules/main.rules`.
    fn with(rules: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("rules/main.rules", rules);
        folder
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

    /// The files in the folder `name`, sorted.
    fn list(&self, name: &str) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(self.path(name)).unwrap();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.current_dir(self.0.path()).arg("prove").args(args);
        command
    }

    fn prove(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }
}

impl Run {
    fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    fn exits(self, status: i32) -> Run {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Run {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// The rules that `--verbose` says were worked on, sorted.
    fn worked_on(&self) -> Vec<&str> {
        let lines =
            self.stderr.lines().filter_map(|line| line.split_once(" s  ")?.1.split_once(':'));
        let mut names: Vec<_> = lines.map(|(name, _)| name).collect();
        names.sort_unstable();
        names
    }
}
