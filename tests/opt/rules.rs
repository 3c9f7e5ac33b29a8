//! `--rules`, and the flags that show what rules did.

use crate::{failure, messages, opt};
use tempfile::TempDir;

const SUM: &str = "func.func @f(%a: i8, %b: i8) -> i8 {
  %0 = arith.addi %a, %b : i8
  return %0 : i8
}
";

/// A folder that holds a pass `mine` with `rules`, and the flag that names its file.
fn pass_of(rules: &str) -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.rules");
    std::fs::write(&path, format!("\u{FEFF}// Größe\r\npass mine {{\r\n\t{rules}\r\n}}")).unwrap();
    (folder, format!("--rules={}", path.display()))
}

#[test]
fn rules_are_proved_and_run_and_no_lock_is_written() {
    let (folder, flag) = pass_of("rule twice { arith.addi(x: i8, x) => arith.shli(x, 1) }");
    let source = SUM.replace("%a, %b :", "%a, %a :");
    assert!(opt(&[&flag, "--mine"], &source).contains("%0 = arith.shli %a"));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);

    let graph = folder.path().join("graph.dot");
    let explained = messages(
        &[&flag, "--mine", "--explain", "--dump-egraph", graph.to_str().unwrap()],
        &source,
    );
    assert!(
        explained.contains("<stdin>:2:8: remark: ") && explained.contains("mine/twice"),
        "{explained}"
    );
    assert!(std::fs::read_to_string(graph).unwrap().starts_with("digraph"));
}

#[test]
fn a_wrong_rule_does_not_run() {
    let (_folder, flag) = pass_of("rule carry { arith.addi(x: i8, y) => arith.ori(x, y) }");
    let message = failure(&[&flag, "--mine"], SUM);
    assert!(
        message.contains("only proved rules can run") && message.contains("mine/carry"),
        "{message}"
    );
}

#[test]
fn rules_that_never_settle_stop_with_a_warning() {
    let (_folder, flag) =
        pass_of("rule grow { arith.addi(x: i8, y) => arith.addi(arith.xori(y, 0), x) }");
    assert!(messages(&[&flag, "--mine"], SUM).contains("<stdin>:2:8: warning: "));
    let output = opt(&[&flag, "--mine", "--canonicalize"], SUM);
    assert!(output == SUM || output == SUM.replace("%a, %b :", "%b, %a :"), "{output}");
}

#[test]
fn a_pass_may_have_the_name_of_a_flag() {
    let names = ["p", "o", "h", "help", "pass", "stats", "threads", "pass-pipe"];
    let (folder, flag) = pass_of("");
    let pass = |name| {
        format!("pass {name} {{ rule twice {{ arith.addi(x: i8, x) => arith.shli(x, 1) }} }}\n")
    };
    std::fs::write(folder.path().join("mine.rules"), names.map(pass).concat()).unwrap();
    let source = SUM.replace("%a, %b :", "%a, %a :");
    for name in names {
        assert!(opt(&[&format!("--{name}"), &flag], &source).contains("arith.shli"), "{name}");
    }
    assert!(messages(&[&flag, "--p", "-stats"], &source).contains("p/twice"));
    assert!(opt(&[&flag, "-p", "any(o)", "-o", "-"], &source).contains("arith.shli"));
    assert_eq!(opt(&["--p", "any(cse)", "--o", "-"], SUM), SUM);
}

#[test]
fn only_what_the_requested_passes_need_is_proved() {
    let (folder, flag) = pass_of("");
    let rules = "pass mine { rule twice { arith.addi(x: i8, x) => arith.shli(x, 1) } }
        pass masks { rule needless { arith.andi(x: i8, const c) => x  if (c | known_zeros(x)) == -1 } }
        pass other { rule carry { arith.addi(x: i8, y) => arith.ori(x, y) } }
        known wrong { arith.addi(a, b) => zeros known_zeros(a) }";
    std::fs::write(folder.path().join("mine.rules"), rules).unwrap();
    assert!(opt(&[&flag, "--mine"], &SUM.replace("%a, %b :", "%a, %a :")).contains("arith.shli"));
    assert!(failure(&[&flag, "--mine", "--other"], SUM).contains("other/carry"));
    for reads_known_bits in ["--masks", "--canonicalize"] {
        let message = failure(&[&flag, reads_known_bits], SUM);
        assert!(message.contains("known/wrong") && !message.contains("other/carry"), "{message}");
    }
}

#[test]
fn the_solver_is_loaded_only_by_another_process_and_only_to_prove() {
    let (_folder, flag) = pass_of("rule twice { arith.addi(x: i8, x) => arith.shli(x, 1) }");
    for (args, proves) in [(&["--canonicalize"][..], false), (&[&flag, "--mine"], true)] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_plumb"));
        command.arg("opt").args(args).stdin(std::process::Stdio::null()).env("LD_DEBUG", "files");
        let loaded = String::from_utf8(command.output().unwrap().stderr).unwrap();
        assert!(loaded.contains("libc.so") && !loaded.contains("libz3"), "{loaded}");
        assert_eq!(command.env("PLUMB_Z3", "/none").output().unwrap().status.success(), !proves);
    }
}
