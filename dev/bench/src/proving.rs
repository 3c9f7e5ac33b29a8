//! Times `plumb verify` on a copy of the built-in rules.

use crate::measure::{Result, median};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const RUNS: usize = 5;

/// The right side of an ordinary rule over every width. Each edit gives it another guard that is always true.
const EDITED_FILE: &str = "rules/passes/canonicalize/bitwise.rules";
const EDITED_RULE: &str = "arith.andi(x, a & b)";

fn seconds_to_verify(plumb: &Path, project: &Path) -> Result<f64> {
    let start = Instant::now();
    let mut command = Command::new(plumb);
    if !command.arg("verify").current_dir(project).stdout(Stdio::null()).status()?.success() {
        return Err("plumb verify failed".into());
    }
    Ok(start.elapsed().as_secs_f64())
}

pub fn report(plumb: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (project, edited) = (folder.path(), folder.path().join(EDITED_FILE));
    let rules = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../rules");
    if !Command::new("cp").arg("-R").arg(rules).arg(project).status()?.success() {
        return Err("cannot copy the rules".into());
    }
    println!("proving from nothing: {:.0} s", seconds_to_verify(plumb, project)?);

    let unchanged = (0..RUNS).map(|_| seconds_to_verify(plumb, project)).collect::<Result<_>>()?;
    println!("proving with nothing changed: {:.2} s", median(unchanged));

    let (original, lock) = (fs::read_to_string(&edited)?, project.join("rules.lock"));
    let after_edit = |run: usize| {
        let rule = format!("{EDITED_RULE} if bits(x) + {run} > 0");
        fs::write(&edited, original.replacen(EDITED_RULE, &rule, 1))?;
        let before = fs::read(&lock)?;
        let seconds = seconds_to_verify(plumb, project)?;
        if fs::read(&lock)? == before {
            Err("the edit changed no rule".into())
        } else {
            Ok(seconds)
        }
    };
    let edits = (0..RUNS).map(after_edit).collect::<Result<_>>()?;
    println!("proving after editing one rule: {:.2} s", median(edits));
    Ok(())
}
