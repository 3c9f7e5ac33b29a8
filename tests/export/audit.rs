//! `plumb audit` of each built-in pass, through the plugin.

use crate::{PLUMB, audit};
use plumb_testkit::{Folder, plugin};

/// Each pass, the ops that it gets, and how many programs, unless `PLUMB_AUDIT_PROGRAMS` says.
const PASSES: [(&str, &str, &str); 14] = [
    ("arith-emulate-wide-int", "arith", "200"),
    ("arith-expand", "arith", "100"),
    ("canonicalize", "arith,index,vector,math,builtin,tosa.cast", "100"),
    ("convert-arith-to-llvm", "arith", "100"),
    ("convert-arith-to-spirv", "arith", "100"),
    ("convert-complex-to-standard", "complex", "30"),
    ("convert-index-to-llvm", "index", "60"),
    ("convert-math-to-llvm", "math", "30"),
    ("convert-math-to-nvvm", "math", "30"),
    ("convert-math-to-spirv", "math", "30"),
    ("cse", "arith", "100"),
    ("math-expand-ops", "math", "30"),
    ("reconcile-unrealized-casts", "builtin", "60"),
    ("saturate-arith", "arith", "100"),
];

#[test]
fn no_exported_pass_miscompiles() {
    let listing = Folder::empty().run(PLUMB, &["opt", "--list-passes"]).exits(0).stdout;
    let listed = listing.lines().filter_map(|line| line.strip_prefix("--")?.split(' ').next());
    assert_eq!(Vec::from_iter(listed), PASSES.map(|(pass, ..)| pass));

    let scaled = std::env::var("PLUMB_AUDIT_PROGRAMS").ok();
    for (pass, ops, count) in PASSES {
        // The lowering of `powf` on an emulated float is some eighty ops.
        let budget = if ops == "math" { "512000000" } else { "32000000" };
        let count = scaled.as_deref().unwrap_or(count);
        let flags = ["--programs", count, "--budget", budget, "--ops", ops];
        let run = audit(plugin::library(PLUMB), &format!("plumb-{pass}"), &flags);
        println!("{pass}: {}{}", run.stderr, run.stdout);
        // A long run meets programs that are beyond the prover.
        let is_excused = scaled.is_some() && run.status == 3 && !run.stdout.contains("unsupported");
        run.exits(if is_excused { 3 } else { 0 });
    }
}
