//! Inputs on which a proof was once false, or a result wrong.

use crate::{PLUMB, shared};
use plumb_testkit::Run;
use std::process::Command;

#[test]
fn each_case_comes_out_right() {
    Run::of(Command::new("python3").arg(shared("wrong-answers/check")).arg(PLUMB)).exits(0);
}
