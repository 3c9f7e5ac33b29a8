//! The macro's code, rule by rule, against the proved plans and the interpreter.

use plumb::{Plumb, Rules};
use plumb_cases::{Runner, Suite, Tested, suites};
use plumb_engine::RuleSet;

fn set_of(rules: Rules) -> RuleSet {
    let engine = plumb::__private::engine(Plumb::new().with_rules(rules).unwrap());
    engine.sets().last().unwrap().clone()
}

/// Runs every case, and gives the names of the suites in which nothing fires.
fn idle_after_passing(set: &RuleSet) -> Vec<String> {
    assert!(set.native.is_some());
    let suites = suites(set, |_| true).unwrap();
    let rules = suites.iter().filter(|suite| !matches!(suite.tested, Tested::Fold(_)));
    assert_eq!(rules.count(), set.library.rules.len());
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
    assert_eq!(idle_after_passing(&set_of(Rules::builtin())), ["fold[index.sizeof]"]);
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
