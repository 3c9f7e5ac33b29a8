//! The macro's code, rule by rule, against the proved plans and the interpreter.

use plumb::{Plumb, Rules};
use plumb_cases::{Runner, Suite, Tested, suites};
use plumb_engine::RuleSet;

fn set_of(rules: Rules) -> RuleSet {
    let engine = plumb::__private::engine(Plumb::new().with_rules(rules).unwrap());
    engine.sets().last().unwrap().clone()
}

/// Whether the suite `name` is in the share `I/N` that `PLUMB_SHARD` names, by default all.
fn is_in_shard(name: &str) -> bool {
    let shard = std::env::var("PLUMB_SHARD").unwrap_or("1/1".into());
    let (own, count) = shard.split_once('/').expect("PLUMB_SHARD is I/N");
    plumb_ir::OpKey::of(name).0 % count.parse::<u64>().unwrap() + 1 == own.parse::<u64>().unwrap()
}

/// Runs every case of the shard, and gives the names of the suites in which nothing fires.
fn idle_after_passing(set: &RuleSet) -> Vec<String> {
    assert!(set.native.is_some());
    let suites = suites(set, is_in_shard).unwrap();
    let rules = suites.iter().filter(|suite| !matches!(suite.tested, Tested::Fold(_)));
    assert_eq!(
        rules.count(),
        set.library.rules.iter().filter(|it| is_in_shard(&it.def.name)).count()
    );
    for suite in &suites {
        let cases = Vec::from_iter(suite.disagreements.iter().map(|at| &suite.cases[*at]));
        assert!(cases.is_empty(), "`{}` does not do what its plan says: {cases:#?}", suite.name);
    }
    let failures = Runner::new(set, false).unwrap().failures(&suites);
    assert!(failures.is_empty(), "{} cases fail; the first is {}", failures.len(), failures[0]);
    let is_idle = |suite: &Suite| !suite.cases.iter().any(|case| case.fires);
    suites.into_iter().filter(is_idle).map(|suite| suite.name).collect()
}

#[test]
fn every_rule_of_the_library_passes_its_cases() {
    // Its value is not the same at both widths of `index`.
    let idle = Vec::from_iter(["fold[index.sizeof]"].into_iter().filter(|it| is_in_shard(it)));
    assert_eq!(idle_after_passing(&set_of(Rules::builtin())), idle);
}

#[test]
fn chains_and_declared_types_pass_their_cases() {
    for rules in [
        plumb::rules!("examples/comb/rules"),
        plumb::rules!("examples/mod-arith/rules"),
        plumb::rules!("examples/division/rules"),
    ] {
        assert_eq!(idle_after_passing(&set_of(rules)), [""; 0]);
    }
}
