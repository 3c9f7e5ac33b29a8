//! Proving, loading and validating.

use plumb::{Difference, Error, Lane, Pass, Plumb, Prover, Source, Verdict};
use plumb_testkit::Folder;
use std::time::Duration;

fn rule(text: &str) -> Source {
    Source::text("own.rules", &format!("pass own {{\n  rule it {{ {text} }}\n}}"))
}

fn function(body: &str) -> plumb::Module {
    Plumb::new()
        .parse(&format!(
            "func.func @f(%x: i8, %y: i8) -> i8 {{\n  %r = {body} : i8\n  return %r : i8\n}}"
        ))
        .unwrap()
}

#[test]
fn loaded_rules_run_and_false_ones_do_not_load() {
    let text = "arith.addi(x, x): i8 => arith.shli(x, 1)  example \"%y = arith.addi %x, %x : i8\" => \"%y = arith.muli %x, %x : i8\"";
    let rules = Prover::new().load(&rule(text)).unwrap();
    assert!(
        matches!(rules.run_examples(), Err(Error::Examples(it)) if it[0].starts_with("own.rules:2:"))
    );
    let mut module = Plumb::new()
        .with_rules(rules)
        .unwrap()
        .parse(&function("arith.addi %x, %x").to_string())
        .unwrap();
    assert_eq!(module.run(&Pass::new("own")).unwrap().fired["own/it"], 1);

    let Err(Error::Unproved(report)) =
        Prover::new().load(&rule("arith.addi(x, x): i8 => arith.shli[nuw](x, 1)"))
    else {
        panic!()
    };
    let entry = &report.entries[0];
    assert_eq!(
        (&entry.name[..], entry.file.as_deref(), entry.position),
        ("own/it", Some("own.rules"), Some((2, 8)))
    );
    let counterexample = entry.verdict.counterexample().unwrap();
    let x = counterexample.input("x").unwrap();
    assert!(x.ty == "i8" && x.scalar().unwrap().bits().unwrap()[0] >= 0x80, "{counterexample}");
    assert_eq!(
        (counterexample.difference, &counterexample.after.last().unwrap().lanes[..]),
        (Difference::Poison, &[Lane::Poison][..])
    );
}

#[test]
fn faults_in_rules_have_their_places() {
    let Err(Error::Rules(faults)) =
        Prover::new().prove(&rule("arith.addi(x, 0) => arith.maxu(x, x)"))
    else {
        panic!()
    };
    assert!(
        faults[0]
            .to_string()
            .starts_with("own.rules:2:33: there is no op `arith.maxu`\n  note: did you mean"),
        "{faults:?}"
    );
    let report = Prover::new().prove(&rule("arith.addi(x, 0): i8 => arith.addf(x, x)")).unwrap();
    assert!(matches!(report.verdict("own/it"), Some(Verdict::Invalid(_))), "{report}");
    for missing in [Source::path("no/such.rules"), Source::paths([""; 0])] {
        assert!(matches!(Prover::new().load(&missing), Err(Error::Rules(_))));
    }
}

#[test]
fn a_current_lock_stands_for_a_proof_and_a_limit_is_none() {
    let folder = Folder::empty();
    let text = "pass own { rule it { arith.subi(arith.ori(x, y), arith.andi(x, y)): i32 => arith.xori(x, y) } }";
    folder.write("rules/own.rules", text);
    let (source, starved) = (Source::path(folder.path("rules")), Prover::new().budget(0));
    let is_undecided = |prover: &Prover| {
        matches!(prover.prove(&source).unwrap().entries[0].verdict, Verdict::Undecided(_))
    };
    assert!(is_undecided(&Prover::new().timeout(Duration::ZERO)));
    assert!(matches!(starved.load(&source), Err(Error::Unproved(_))));

    assert!(Prover::new().prove(&source).unwrap().holds() && !folder.path("rules.lock").exists());
    Prover::new().write_lock(true).load(&source).unwrap();
    starved.load(&source).unwrap();
    assert!(is_undecided(&starved));

    folder.write("rules/own.rules", &text.replace("xori", "ori"));
    assert!(matches!(Prover::new().load(&source), Err(Error::Unproved(_))));
}

#[test]
fn two_modules_are_validated() {
    let (prover, before) = (Prover::new(), function("arith.ceildivui %x, %y"));
    let mut after = before.clone();
    after.run(&Pass::new("arith-expand")).unwrap();
    assert_eq!(prover.validate(&before, &after).unwrap().verdict("@f"), Some(&Verdict::Proved));

    let report = prover.validate(&before, &function("arith.divui %x, %y")).unwrap();
    let counterexample = report.verdict("@f").unwrap().counterexample().unwrap();
    let [x, y] = ["%x", "%y"]
        .map(|name| counterexample.input(name).unwrap().scalar().unwrap().bits().unwrap()[0]);
    assert!(
        !report.holds() && counterexample.difference == Difference::Value && x % y != 0,
        "{report}"
    );

    let report = prover.validate(&function("arith.addi %x, %y"), &before).unwrap();
    assert!(report.verdict("@f").unwrap().counterexample().is_some());
    let report = prover.validate(&before, &function("my.op %x, %y")).unwrap();
    assert!(matches!(&report.entries[0].verdict, Verdict::Unsupported(_)), "{report}");
    assert_eq!(
        (report.entries[0].file.as_deref(), report.entries[0].position),
        (Some("after"), Some((2, 8)))
    );
    assert!(matches!(prover.index_bitwidth(0).validate(&before, &after), Err(Error::Prover(_))));
}

#[test]
fn a_rule_that_its_flags_license_has_its_own_verdict() {
    let text = "arith.addf[reassoc](arith.addf[reassoc](a, b), c): f32 => arith.addf[reassoc](a, arith.addf[reassoc](b, c))";
    let report = Prover::new().prove(&rule(text)).unwrap();
    assert!(report.holds() && report.verdict("own/it") == Some(&Verdict::Licensed), "{report}");
}
