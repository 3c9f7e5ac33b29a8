// Shared with the build script, which includes this file too.

/// The folder of the library in the `z3-solver` package that Python sees.
fn wheel_folder() -> Option<PathBuf> {
    // The working folder leaves the path first, so that nothing in it is imported or loaded.
    let program = "import sys; sys.path = [p for p in sys.path if p]; import importlib.util as u; \
        print(u.find_spec('z3').submodule_search_locations[0])";
    let output = Command::new("python3").args(["-c", program]).output().ok()?;
    let package = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
    Some(Path::new(package.trim_end()).join("lib"))
}
