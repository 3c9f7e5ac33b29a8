use crate::PLUMB;
use plumb_testkit::Folder;

#[test]
fn a_new_crate_passes_its_own_workflow() {
    let project = Folder::empty();
    project.run(PLUMB, &["new", ".", "--name", "my-rules"]).exits(0);
    let workflow = project.read(".github/workflows/ci.yml");
    let steps: Vec<_> =
        workflow.lines().filter_map(|line| line.split_once("run: plumb ")).collect();
    assert_eq!(steps.len(), 3);
    for (_, step) in steps {
        project.run(PLUMB, &Vec::from_iter(step.split(' '))).exits(0);
    }
    assert!(workflow.contains(&format!("--path '{}'", env!("CARGO_MANIFEST_DIR"))), "{workflow}");
    assert!(project.read("tests/rules.rs").contains("my_rules::rules()"));
    project.run(env!("CARGO"), &["fmt", "--check"]).exits(0);
}

#[test]
fn a_url_stays_text() {
    let project = Folder::empty();
    project.run(PLUMB, &["new", "a", "--plumb-git", r#"file:///it's "{{name}}" $x"#]).exits(0);
    assert!(project.read("a/Cargo.toml").contains(r#"git = "file:///it's \"{{name}}\" $x","#));
    assert!(
        project
            .read("a/.github/workflows/ci.yml")
            .contains(r#"--git 'file:///it'\''s "{{name}}" $x' "#)
    );
}

#[test]
fn bad_requests_write_nothing() {
    let project = Folder::with_rules("// Mine.");
    for (args, wanted) in [
        (&["rules"][..], "is not an empty folder"),
        (&["rules/main.rules", "--name", "a"], "is not an empty folder"),
        (&["two words"], "choose one with --name"),
        (&["match"], "choose one with --name"),
        (&["a", "--plumb-path", "rules"], "Plumb's source is not in rules"),
        (&["a", "--plumb-git", "plumb"], "is not a URL"),
        (&["a", "--plumb-git", "file:///a\nb"], "cannot be written into a workflow"),
    ] {
        project.run(PLUMB, &[&["new"], args].concat()).exits(2).says(wanted);
    }
    assert_eq!(project.list("").len(), 1);
    assert_eq!(project.read("rules/main.rules"), "// Mine.");
}

#[test]
fn a_new_cpp_project_is_proved_and_exported() {
    let project = Folder::empty();
    project.run(PLUMB, &["new", "--cpp", ".", "--name", "match"]).exits(0);
    let workflow = project.read(".github/workflows/ci.yml");
    let steps = Vec::from_iter(workflow.lines().filter_map(|line| line.split_once("run: plumb ")));
    assert_eq!(steps.len(), 4);
    for (_, step) in steps {
        project.run(PLUMB, &Vec::from_iter(step.split(' '))).exits(0);
    }
}

#[test]
fn a_local_path_in_the_workflow_is_pointed_out() {
    for (flag, source, is_local) in [
        ("--plumb-path", env!("CARGO_MANIFEST_DIR"), true),
        ("--plumb-git", "file:///plumb", true),
        ("--plumb-git", "https://example.invalid/plumb", false),
    ] {
        let project = Folder::empty();
        let run = project.run(PLUMB, &["new", "a", flag, source]).exits(0);
        for text in [run.stderr, project.read("a/.github/workflows/ci.yml")] {
            assert_eq!(text.contains("a hosted runner does not have"), is_local, "{text}");
        }
    }
}

#[test]
fn a_failure_leaves_only_what_was_there() {
    let project = Folder::empty();
    project.write("kept/.git/HEAD", "mine");
    // No file may exceed this many blocks of 512 bytes. With eight, only the export fails.
    for (blocks, args, wanted) in [
        (0, "a/b", "cannot write a/b/"),
        (0, "kept", "cannot write kept/"),
        (8, "--cpp a/b", "cannot write a/b/passes/"),
        (8, "--cpp kept", "cannot write kept/passes/"),
        (8, "a/../kept/.git --name a", "is not an empty folder"),
    ] {
        let script = format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$0" new {args}"#);
        project.run("sh", &["-c", &script, PLUMB]).exits(2).says(wanted);
        assert_eq!(project.list(""), [project.path("kept")]);
        assert_eq!(project.list("kept"), [project.path("kept/.git")]);
        assert_eq!(project.list("kept/.git"), [project.path("kept/.git/HEAD")]);
    }
}
