//! Real wrong rewrites, each beside a right one.

use crate::{PLUMB, files_in};
use plumb_testkit::Run;
use std::process::Command;

#[test]
fn each_wrong_rewrite_is_refuted_and_each_right_one_proved() {
    let mut originals = files_in("miscompiles");
    originals.retain(|path| path.ends_with("before.mlir"));
    assert!(!originals.is_empty());
    for before in originals {
        for (name, status) in [("wrong.mlir", 1), ("right.mlir", 0)] {
            let after = before.with_file_name(name);
            println!("{}", after.display());
            Run::of(Command::new(PLUMB).arg("validate").arg(&before).arg(after)).exits(status);
        }
    }
}

/// The right rewrites that are not proved: a formula for a root, and a loop of any length that is peeled.
const UNDECIDED: [&str; 2] =
    ["complex-abs-keeps-sign-on-an-axis", "peeling-runs-an-empty-loop-once"];

#[test]
fn each_wrong_program_is_refuted_and_no_right_one() {
    let mut originals = files_in("program-miscompiles");
    originals.retain(|path| path.ends_with("before.mlir"));
    assert!(originals.len() > UNDECIDED.len());
    for before in originals {
        let is_undecided = UNDECIDED.iter().any(|name| before.parent().unwrap().ends_with(name));
        for (name, status) in [("wrong.mlir", 1), ("right.mlir", if is_undecided { 3 } else { 0 })]
        {
            let after = before.with_file_name(name);
            println!("{}", after.display());
            Run::of(Command::new(PLUMB).arg("validate").arg(&before).arg(after)).exits(status);
        }
    }
}
