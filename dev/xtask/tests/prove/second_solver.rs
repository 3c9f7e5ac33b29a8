//! cvc5 on the files of `--emit-smt`. The goals are as they were asked, so this checks every method, not Z3 alone.
//!
//! `PLUMB_SMT=DIR` checks the files in that folder instead.

use super::*;
use plumb_testkit::tool::installed;

/// Prints cvc5's answer for each path on standard input.
const CVC5: &str = "
import sys, cvc5
for path in sys.stdin.read().splitlines():
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption('rlimit-per', '60000')
    solver.setOption('fp-exp', 'true')
    parser = cvc5.InputParser(solver)
    parser.setFileInput(cvc5.InputLanguage.SMT_LIB_2_6, path)
    while not (command := parser.nextCommand()).isNull():
        reply = command.invoke(solver, parser.getSymbolManager())
    print(reply.split()[0], flush=True)
";

const RULES: &str = "
import math
pass p {
  rule merge { arith.addi[nsw](arith.addi[nsw](x: T, const a), const b) => arith.addi[nsw](x, a + b)  for T: i1 | i8  if !sadd_overflows(a, b) }
  rule shift { arith.divui(x: T, const c) => arith.shrui(x, log2(c))  for T: i3 | i8  if is_pow2(c) }
  rule cancel { arith.divsi(arith.muli[nsw](x: i4, y), y) => x }
  rule thirds { arith.remui(arith.remui(x: i32, 15), 5) => arith.remui(x, 5) }
  rule count { math.ctpop(arith.xori(x: i6, -1)) => arith.subi(6, math.ctpop(x)) }
  rule widen { arith.truncf(arith.extf[!nsz](x: f16): f32): f16 => x }
  rule triple { arith.mulf[..f](x: f32, 3.0) => arith.addf(arith.addf(x, x), x)  if f.roundingmode == to_nearest_even }
  rule even { math.cos[..f](arith.negf(x: f32)) => math.cos[..f](x) }
  rule wrong_zero { arith.addf(x: f32, 0.0) => x }
  rule wrong_flag { arith.subi(x: i16, y) => arith.subi[nuw](x, y) }
}
";

#[test]
fn cvc5_agrees_wherever_it_finishes() {
    let folder = Folder::with_rules(RULES);
    let emitted = std::env::var("PLUMB_SMT").unwrap_or_else(|_| {
        prove(&folder, &["--emit-smt", "smt"]).exits(1).says("8 proved, 2 refuted");
        "smt".into()
    });
    let [goals, solved] = ["goals", "solved"].map(|kind| folder.list(&format!("{emitted}/{kind}")));
    let files = [goals, solved].concat();
    let paths: Vec<_> = files.iter().map(|path| path.to_str().unwrap()).collect();
    let python_path = format!("PYTHONPATH={}", installed("cvc5").display());
    let replies = plumb_testkit::tool::output_of(
        "env",
        &[&python_path, "python3", "-B", "-c", CVC5],
        paths.join("\n"),
    );
    assert_eq!(replies.lines().count(), files.len());

    let mut agreed = [0; 2];
    for (path, theirs) in files.iter().zip(replies.lines()) {
        let text = std::fs::read_to_string(path).unwrap();
        let ours = text.rsplit_once("; answer: ").unwrap().1.trim();
        if ours != "unknown" && theirs != "unknown" {
            assert_eq!(ours, theirs, "{}", path.display());
            agreed[usize::from(ours == "sat")] += 1;
        }
    }
    println!(
        "of {} queries, cvc5 agrees on {} unsat and {} sat",
        files.len(),
        agreed[0],
        agreed[1]
    );
    assert!(agreed.iter().all(|count| *count >= 10), "{agreed:?}");
}
