//! Each feature of the rule language, from its text through its proof to the MLIR that it rewrites.
#![cfg(feature = "verify")]

mod chains;
mod lane_moves;
mod options;
mod parts;
mod types;

use plumb_testkit::{Folder, Run};

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

/// Rule files in a folder of their own, so that their rules are proved once.
struct Project(Folder);

impl Project {
    /// Every rule must be proved.
    #[track_caller]
    fn proved(rules: &str) -> Project {
        let folder = Folder::with_rules(rules);
        let run = folder.run(PLUMB, &["verify"]).exits(0);
        assert!(!run.stderr.contains("warning"), "{}", run.stderr);
        Project(folder)
    }

    fn run(&self, flags: &[&str], input: &str) -> Run {
        self.0.write("in.mlir", input);
        self.0.run(PLUMB, &[&["opt", "--rules=rules", "in.mlir"], flags].concat())
    }

    /// The lines of the function with these arguments and this body, after the pass in `flag`.
    #[track_caller]
    fn rewritten(&self, flag: &str, signature: &str, body: &str) -> String {
        let output = self.run(&[flag], &format!("func.func @f{signature} {{\n{body}\n}}\n"));
        let output = output.exits(0).stdout;
        let lines = Vec::from_iter(output.lines().map(str::trim));
        lines[1..lines.len() - 1].join("\n")
    }
}

/// What `plumb verify` says of rules that it must not accept.
#[track_caller]
fn rejected(rules: &str) -> Run {
    let run = Folder::with_rules(rules).run(PLUMB, &["verify"]);
    assert!(matches!(run.status, 1 | 2), "{}{}", run.stdout, run.stderr);
    run
}

/// The counterexample to `rule`, which is over the ops of `dialect`.
#[track_caller]
fn refuted(dialect: &str, rule: &str) -> Run {
    rejected(&format!("{dialect}\npass p {{ rule r {{ {rule} }} }}")).says("refuted: p/r")
}
