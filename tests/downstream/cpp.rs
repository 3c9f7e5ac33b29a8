//! The project that docs/cpp.md makes with `plumb new --cpp`.

use crate::PLUMB;
use plumb_testkit::tool::checkout;
use plumb_testkit::{Folder, Run, page};
use std::fs;
use std::process::Command;

#[test]
fn its_workflow_passes_until_the_cpp_is_edited() {
    let empty = Folder::empty();
    let folder = page::follow(&checkout().join("docs/cpp.md"), PLUMB, empty.root());
    let run = |step: &str| {
        let mut words = step.split(' ').map(|word| if word == "plumb" { PLUMB } else { word });
        Run::of(Command::new(words.next().unwrap()).args(words).current_dir(&folder))
    };
    let workflow = fs::read_to_string(folder.join(".github/workflows/ci.yml")).unwrap();
    let steps = Vec::from_iter(workflow.lines().filter_map(|it| it.trim().strip_prefix("- run: ")));
    assert_eq!(steps.len(), 7);
    for step in &steps {
        let output = run(step).exits(0).stdout;
        assert!(!output.contains("Building CXX"), "the page has built it all:\n{output}");
    }

    let source = folder.join("passes/ReduceStrength.cpp");
    let text = fs::read_to_string(&source).unwrap();
    fs::write(source, text.replace("d.sub(", "d.add(")).unwrap();
    let step = |words: &str| run(steps.iter().find(|step| step.contains(words)).unwrap());
    step("export --check").exits(1).says("ReduceStrength.cpp");
    step("--target check").exits(1).says("reduce-strength/remainder");
}
