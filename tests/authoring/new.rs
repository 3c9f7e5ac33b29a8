use crate::Project;

#[test]
fn a_new_crate_passes_its_own_workflow() {
    let project = Project::empty();
    project.run(&["new", ".", "--name", "my-rules"], 0);
    let workflow = project.read(".github/workflows/ci.yml");
    let steps: Vec<_> =
        workflow.lines().filter_map(|line| line.split_once("run: plumb ")).collect();
    assert_eq!(steps.len(), 3);
    for (_, step) in steps {
        project.run(&Vec::from_iter(step.split(' ')), 0);
    }
    assert!(workflow.contains(&format!("--path '{}'", env!("CARGO_MANIFEST_DIR"))), "{workflow}");
    assert!(project.read("tests/rules.rs").contains("use my_rules::rules;"));
}

#[test]
fn a_url_stays_text() {
    let project = Project::empty();
    project.run(&["new", "a", "--plumb-git", r#"file:///it's "{{name}}" $x"#], 0);
    assert!(project.read("a/Cargo.toml").contains(r#"git = "file:///it's \"{{name}}\" $x","#));
    assert!(
        project
            .read("a/.github/workflows/ci.yml")
            .contains(r#"--git 'file:///it'\''s "{{name}}" $x' "#)
    );
}

#[test]
fn bad_requests_write_nothing() {
    let project = Project::of("// Mine.");
    for (args, wanted) in [
        (&["rules"][..], "is not an empty folder"),
        (&["rules/a.rules", "--name", "a"], "is not an empty folder"),
        (&["two words"], "choose one with --name"),
        (&["match"], "choose one with --name"),
        (&["a", "--plumb-path", "rules"], "Plumb's source is not in rules"),
        (&["a", "--plumb-git", "plumb"], "is not a URL"),
        (&["a", "--plumb-git", "file:///a\nb"], "cannot be written into a workflow"),
    ] {
        let text = project.run(&[&["new"], args].concat(), 2);
        assert!(text.contains(wanted), "{text}");
    }
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
    assert_eq!(project.read("rules/a.rules"), "// Mine.");
}
