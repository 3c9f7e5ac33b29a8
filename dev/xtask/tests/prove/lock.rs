//! What `rules.lock` records, and when a rule is proved again.

use super::*;

const RULES: &str = "
fn double(x) = x + x
dialect my {
  shapes scalar
  op twice(a: T) -> T  for T: i8 | i16 { value double(a) }
}
pass lower {
  rule twice { my.twice(x) => arith.addi(x, x) }
  rule zero { arith.muli(_, 0) => 0 }
}
";

/// The rules that `--verbose` says were worked on, sorted.
fn worked_on(run: &Run) -> Vec<&str> {
    let lines = run.stderr.lines().filter_map(|line| line.split_once(" s  ")?.1.split_once(':'));
    let mut names: Vec<_> = lines.map(|(name, _)| name).collect();
    names.sort_unstable();
    names
}

fn proved() -> Folder {
    let folder = Folder::with_rules(RULES);
    assert_eq!(
        worked_on(&prove(&folder, &["-v"]).exits(0).says("2 rules: 2 proved")),
        ["lower/twice", "lower/zero"]
    );
    folder
}

#[test]
fn only_what_changed_in_meaning_is_proved_again() {
    let folder = proved();
    let lock = folder.read("rules.lock");
    folder.write(
        "rules/main.rules",
        &RULES.replace("  rule", "  // Why.\r\n\trule").replace(" => ", "\n=>"),
    );
    let mut with_no_solver = command(&folder, &["-v"]);
    assert!(
        worked_on(&Run::of(with_no_solver.env("PLUMB_Z3", folder.path("none"))).exits(0))
            .is_empty()
    );
    assert_eq!(folder.read("rules.lock"), lock);

    for (old, new) in [
        ("= x + x", "= x * 2"),
        ("value double(a)", "value shl(a, 1)"),
        ("addi(x, x)", "muli(x, 2)"),
    ] {
        folder.write("rules/main.rules", &RULES.replace(old, new));
        assert_eq!(worked_on(&prove(&folder, &["-v"]).exits(0)), ["lower/twice"]);
        assert_eq!(folder.read("rules.lock").matches("lower/twice").count(), 1);
    }
}

#[test]
fn the_lock_does_not_depend_on_threads_filters_or_shards() {
    let lock = proved().read("rules.lock");
    for runs in [
        &[["-j", "1"]][..],
        &[["--shard", "2/2"], ["--shard", "1/2"]],
        &[["--filter", "zero"], ["--filter", "twice"]],
    ] {
        let folder = Folder::with_rules(RULES);
        for args in runs {
            let count = if runs.len() == 1 { "2 rules" } else { "1 rule:" };
            prove(&folder, args).exits(0).says(count);
        }
        assert_eq!(folder.read("rules.lock"), lock);
    }
}

#[test]
fn a_refuted_rule_gets_no_proof_and_costs_the_others_nothing() {
    let folder = Folder::with_rules(&RULES.replace("addi(x, x)", "muli(x, x)"));
    prove(&folder, &[])
        .exits(1)
        .says("refuted: lower/twice\n  --> rules/main.rules:8:")
        .says("1 proved, 1 refuted");
    let lock = folder.read("rules.lock");
    assert!(lock.contains("lower/zero") && !lock.contains("lower/twice"), "{lock}");
}

#[test]
fn locked_proves_afresh_and_writes_nothing() {
    let folder = proved();
    let lock = folder.read("rules.lock");
    assert_eq!(worked_on(&prove(&folder, &["--locked", "-v"]).exits(0)).len(), 2);
    let without_zero: Vec<_> = lock.lines().filter(|line| !line.contains("zero")).collect();
    for (edited, complaint) in [
        (lock.replace("refinement", "equivalence"), "records another result"),
        (without_zero.join("\n"), "has no current proof"),
        (format!("{lock}\nlower/gone {:032} refinement\n", 0), "no such rule"),
    ] {
        folder.write("rules.lock", &edited);
        prove(&folder, &["--locked"]).exits(2).says(complaint);
        assert_eq!(folder.read("rules.lock"), edited);
    }
}

#[test]
fn locked_refutes_a_forged_proof() {
    let folder = Folder::with_rules("pass p { rule wrong { arith.addi(x, 1) => x } }");
    let fingerprint = plumb_dsl::load(&[folder.path("rules")]).fingerprints[0];
    folder.write("rules.lock", &format!("version 1\np/wrong {fingerprint} refinement\n"));
    prove(&folder, &["--locked"]).exits(1);
}

#[test]
fn proofs_of_rules_that_are_gone_go_only_when_all_files_are_seen() {
    let folder = proved();
    folder.write("rules/other.rules", "pass other { rule one { arith.muli(x, 1) => x } }");
    prove(&folder, &["rules/other.rules"]).exits(0);
    assert_eq!(folder.read("rules.lock").matches('/').count(), 3);
    std::fs::remove_file(folder.path("rules/main.rules")).unwrap();
    prove(&folder, &[]).exits(0);
    assert_eq!(folder.read("rules.lock").matches('/').count(), 1);
}

/// True, but far beyond any solver.
const HARD: &str = "rule hard { arith.cmpi[eq](arith.remui(arith.muli(x: i64, x), 0xFFFFFFFFFFFFFFC5), arith.xori(arith.muli(x, arith.shrui(x, 7)), 0x9E3779B97F4A7C15)) => false }";

#[test]
fn running_out_is_undecided_and_is_not_recorded() {
    let folder = Folder::with_rules(&format!("pass p {{ {HARD} }}"));
    prove(&folder, &["--budget", "1000"]).exits(3).says("undecided: p/hard").says("--budget");
    prove(&folder, &["--timeout", "0.2"]).exits(3).says("--timeout");
    assert!(!folder.path("rules.lock").exists());
}

#[test]
fn a_killed_run_keeps_what_it_had_proved() {
    let folder = Folder::with_rules(&format!("{RULES} pass p {{ {HARD} }}"));
    let mut child = command(&folder, &["-j", "1", "--budget", "4000000000"]).spawn().unwrap();
    let is_saved = || {
        std::fs::read_to_string(folder.path("rules.lock"))
            .is_ok_and(|lock| lock.contains("lower/zero"))
    };
    while !is_saved() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None, "it ended before it was killed");
    assert!(worked_on(&prove(&folder, &["-v", "--filter", "lower/"]).exits(0)).is_empty());
}

#[test]
fn bad_input_and_usage_exit_with_2() {
    let folder = proved();
    prove(&folder, &["missing.rules"]).exits(2).says("cannot read missing.rules");
    prove(&folder, &["--filter", "nothing"]).exits(2).says("no rule's name contains `nothing`");
    prove(&folder, &["--shard", "3/2"]).exits(2).says("I from 1 to N");
    prove(&folder, &["--timeout", "0"]).exits(2).says("positive number");
    prove(&folder, &["--emit-smt", "rules.lock"]).exits(2).says("cannot write rules.lock");
    Run::of(command(&folder, &["--locked"]).env("PLUMB_Z3", folder.path("none")))
        .exits(2)
        .says("pip install z3-solver");

    let lock = folder.read("rules.lock");
    folder.write("rules/main.rules", "pass lower { rule twice {");
    prove(&folder, &[]).exits(2).says("rules/main.rules:1:");
    assert_eq!(folder.read("rules.lock"), lock);
    folder.write("rules/main.rules", RULES);
    folder.write("rules.lock", "not a lock");
    prove(&folder, &[]).exits(2).says("rules.lock:1:");
}

#[test]
fn a_run_waits_for_its_turn_and_keeps_what_another_has_recorded() {
    let folder = Folder::with_rules(RULES);
    prove(&folder, &["--filter", "zero"]).exits(0);
    let (path, theirs) = (folder.path("rules.lock"), folder.read("rules.lock"));
    std::fs::remove_file(&path).unwrap();

    let turn = plumb_files::take_turn(&path).unwrap();
    let mut run = command(&folder, &["--filter", "twice", "--verbose"]);
    let mut run = run.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(run.stderr.take().unwrap()));
    assert!(lines.any(|line| line.unwrap().contains("lower/twice")));
    folder.write("rules.lock", &theirs);
    drop(turn);
    assert!(run.wait().unwrap().success());
    let lock = folder.read("rules.lock");
    assert!(lock.contains("lower/zero") && lock.contains("lower/twice"), "{lock}");
}

#[test]
fn rows_that_differ_in_spaces_or_script_have_their_own_proofs() {
    let rule = "rule r { arith.addi(x: i8, 0) => x }";
    let folder = Folder::with_rules(&format!(
        r#"pass p {{ for A in ["a b", "ab", "да", "нет"] {{ {rule} }} }}"#
    ));
    prove(&folder, &[]).exits(0).says("4 proved");
    let lock = folder.read("rules.lock");
    assert!(lock.contains("p/r[a%20b] ") && lock.contains("p/r[ab] "), "{lock}");
}
