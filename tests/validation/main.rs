//! `plumb validate`, `plumb opt --validate` and `plumb audit`, run as a user runs them.

mod audit;
mod confirmed;
mod opt;
mod validate;

use std::process::Command;

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

/// An empty folder to run in.
struct Folder(tempfile::TempDir);

struct Printed {
    out: String,
    errors: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, text) in files {
            std::fs::write(folder.0.path().join(name), text).unwrap();
        }
        folder
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Runs `plumb`, which must exit with one of `statuses`.
    #[track_caller]
    fn plumb(&self, args: &[&str], statuses: &[i32]) -> Printed {
        let output = Command::new(PLUMB).args(args).current_dir(self.0.path()).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        let status = output.status.code();
        assert!(
            status.is_some_and(|it| statuses.contains(&it)),
            "{args:?}: {status:?}\n{out}{errors}"
        );
        Printed { out, errors }
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// A dialect that Plumb does not ship.
const SATURATING: &str = r#"
dialect sat {
  op add(a: T, b: T) -> T  for T: i8 {
    syntax "$a, $b : $T"
    value  if uadd_overflows(a, b) { -1 } else { a + b }
  }
}
"#;
