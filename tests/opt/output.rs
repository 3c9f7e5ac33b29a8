//! Nothing is lost, and a closed pipe is quiet.

use crate::{PLUMB, failure, functions, opt};
use std::fs;
use std::process::{Command, Stdio};

#[test]
fn a_failed_run_leaves_the_output_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.mlir");
    let args = ["-o", path.to_str().unwrap()];
    // The error comes after much has been written.
    let wrong = functions(1000) + "func.func @last() { %0 = arith.addi }";
    failure(&args, &wrong);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    fs::write(&path, "earlier").unwrap();
    failure(&args, &wrong);
    failure(&[args[0], args[1], "--split-input-file"], "module {}\n// -----\n}");
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_failed_run_prints_nothing() {
    let wrong = functions(1000) + "func.func @last() { %0 = arith.addi }";
    assert_eq!(plumb_testkit::tool::run(PLUMB, &["opt"], wrong).stdout, b"");
}

#[test]
#[cfg(unix)]
fn a_file_is_rewritten_in_place_through_its_link_and_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("a.mlir"), folder.path().join("link.mlir"));
    fs::write(&file, functions(1)).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    opt(&[link.to_str().unwrap(), "--canonicalize", "-o", link.to_str().unwrap()], "");
    assert_eq!(fs::read_to_string(&file).unwrap(), opt(&["--canonicalize"], &functions(1)));
    assert!(link.is_symlink());
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn an_output_that_cannot_be_written_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().join("missing/out.mlir"), folder.path().into()] {
        let path = path.to_str().unwrap();
        assert!(failure(&["-o", path], "").starts_with(&format!("error: cannot write '{path}'")));
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let mut child = Command::new(PLUMB)
        .arg("opt")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), functions(10).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_eq!(output.stderr, b"");
}

#[test]
#[cfg(unix)]
fn a_link_to_nothing_is_written_through_and_a_cycle_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let [link, cycle] = ["link.mlir", "cycle.mlir"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("new.mlir", &link).unwrap();
    opt(&["-o", link.to_str().unwrap()], &functions(1));
    assert!(link.is_symlink());
    assert_eq!(
        fs::read_to_string(folder.path().join("new.mlir")).unwrap(),
        opt(&[], &functions(1))
    );

    std::os::unix::fs::symlink("cycle.mlir", &cycle).unwrap();
    assert!(failure(&["-o", cycle.to_str().unwrap()], "").contains("its links form a cycle"));
}
