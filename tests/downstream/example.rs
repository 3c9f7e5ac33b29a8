//! `examples/average`, copied and edited as a user would.

use crate::{cargo, expect, plumb};
use plumb_testkit::tool::checkout;
use std::fs;

#[test]
fn an_edited_rule_does_not_build_until_it_is_proved_again() {
    let copy = tempfile::tempdir().unwrap();
    let (folder, original) = (copy.path(), checkout().join("examples/average"));
    for file in ["Cargo.toml", "rules.lock", "rules/average.rules", "src/main.rs"] {
        let text = fs::read_to_string(original.join(file)).unwrap();
        fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
        fs::write(folder.join(file), text.replace("\"../..\"", &format!("{:?}", checkout())))
            .unwrap();
    }
    let edit = |from: &str, to: &str| {
        let path = folder.join("rules/average.rules");
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(from));
        fs::write(path, text.replace(from, to)).unwrap();
    };
    expect(&cargo(folder, &["run"]), 0, "the average is [150]");
    let tree = cargo(folder, &["tree", "--edges", "normal,build"]);
    expect(&tree, 0, "plumb-engine");
    assert!(!String::from_utf8_lossy(&tree.stdout).contains("plumb-verify"));

    edit("cannot overflow", "never overflows");
    expect(&cargo(folder, &["build"]), 0, "Compiling average");

    edit("arith.shrui", "arith.shrsi");
    expect(&cargo(folder, &["build"]), 101, "run `plumb verify rules`");
    expect(&plumb(folder, &["verify"]), 1, "refuted");
    expect(&cargo(folder, &["build"]), 101, "lower-pixel/average");

    edit("arith.shrsi", "arith.shrvi");
    expect(&cargo(folder, &["build"]), 101, "did you mean `arith.shr");

    edit("arith.shrvi(arith.xori(a, b), 1)", "arith.divui(arith.xori(a, b), 2)");
    expect(&cargo(folder, &["build"]), 101, "no current proof");
    expect(&plumb(folder, &["verify"]), 0, "1 proved");
    expect(&cargo(folder, &["run"]), 0, "arith.divui");
}
