//! `plumb validate`, `plumb opt --validate` and `plumb audit`, run as a user runs them.

mod audit;
mod chains;
mod comb;
mod confirmed;
mod confirmed_programs;
mod graphs;
mod heir;
mod opt;
mod types;
mod validate;

use plumb_testkit::{Folder, Run};

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

fn folder_with(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::empty();
    files.iter().for_each(|(name, text)| folder.write(name, text));
    folder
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
