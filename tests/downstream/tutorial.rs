//! The crate that the tutorial makes with `plumb new`.

#[path = "../authoring/page.rs"]
mod page;

use crate::{cargo, expect};
use plumb_testkit::tool::checkout;

#[test]
fn its_tests_pass_until_an_example_is_false() {
    let empty = tempfile::tempdir().unwrap();
    let folder = page::follow(&checkout().join("docs/tutorial.md"), empty.path());
    expect(&cargo(&folder, &["test", "--tests"]), 0, "sat_add_is_lowered ... ok");

    let rules = folder.join("rules/lower.rules");
    let text = std::fs::read_to_string(&rules).unwrap();
    std::fs::write(rules, text.replace(" overflow<nuw>", "")).unwrap();
    let failure = "rules/lower.rules:6:5: this example of `lower-sat/add` has another result";
    expect(&cargo(&folder, &["test", "--test", "rules"]), 101, failure);
}
