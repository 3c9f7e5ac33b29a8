//! Running a tool on text.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// The top of the checkout.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("this crate is in the workspace")
}

/// A path in the folder that `scripts/install-test-tools` fills.
pub fn installed(path: &str) -> PathBuf {
    let path = checkout().join(".tools").join(path);
    assert!(path.exists(), "{} is missing: run scripts/install-test-tools", path.display());
    path
}

/// Runs `program` with `input` on its standard input.
pub fn run(program: impl AsRef<OsStr>, args: &[&str], input: impl AsRef<[u8]>) -> Output {
    let (program, input) = (program.as_ref(), input.as_ref());
    let mut child = Command::new(program)
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| {
            panic!("cannot run {}: {error}; run scripts/install-test-tools", program.display())
        });
    let mut stdin = child.stdin.take().expect("standard input is piped");
    std::thread::scope(|scope| {
        // A tool may exit without reading it all; its status says so.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().expect("the tool can be waited for")
    })
}

/// The standard output of a run that must succeed.
pub fn output_of(program: impl AsRef<OsStr>, args: &[&str], input: impl AsRef<[u8]>) -> String {
    let output = run(&program, args, input);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{} {args:?} failed:\n{errors}", program.as_ref().display());
    String::from_utf8(output.stdout).expect("the tool writes UTF-8")
}

/// What CIRCT prints of `input`, once it has verified it and run the passes in `pipeline`.
pub fn circt_opt(pipeline: &str, input: &str) -> String {
    let script = "import sys
sys.path.insert(0, sys.argv[1])
from pycde.circt import ir, passmanager, register_dialects
with ir.Context() as context:
    register_dialects(context)
    context.allow_unregistered_dialects = True
    module = ir.Module.parse(sys.stdin.read())
    passmanager.PassManager.parse(f'builtin.module({sys.argv[2]})').run(module.operation)
    print(module)";
    let packages = installed("pycde");
    output_of("python3", &["-c", script, packages.to_str().expect("it is UTF-8"), pipeline], input)
}
