use crate::Project;
use std::os::unix::fs::{PermissionsExt, symlink};

const UNTIDY: &str = "// Why.\npass p{\nrule r{arith.addi( x,0 )=>x} // Zero.\n}";
const TIDY: &str = "// Why.\npass p {\n  rule r { arith.addi(x, 0) => x } // Zero.\n}\n";

#[test]
fn check_only_reports_and_formatting_keeps_the_proofs() {
    let project = Project::of(UNTIDY);
    project.run(&["verify"], 0);
    assert_eq!(project.run(&["fmt", "--check"], 1), "rules/a.rules:2: not formatted\n");
    assert_eq!(project.read("rules/a.rules"), UNTIDY);
    assert_eq!(project.run(&["fmt"], 0), "");
    assert_eq!(project.read("rules/a.rules"), TIDY);
    project.run(&["fmt", "--check"], 0);
    project.run(&["verify", "--locked"], 0);
}

#[test]
fn a_broken_file_is_left_alone_and_the_rest_are_formatted() {
    let project = Project::of("pass   p {");
    project.write("rules/b.rules", UNTIDY);
    assert!(project.run(&["fmt"], 2).contains("rules/a.rules:1:11"));
    assert_eq!(
        [project.read("rules/a.rules"), project.read("rules/b.rules")],
        ["pass   p {", TIDY]
    );
}

#[test]
fn links_and_permissions_are_kept() {
    let project = Project::of(UNTIDY);
    let (file, link) = (project.path("rules/a.rules"), project.path("link.rules"));
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    project.run(&["fmt", "link.rules"], 0);
    assert!(link.is_symlink());
    assert_eq!(project.read("rules/a.rules"), TIDY);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
