//! `examples/average`, copied and edited as a user would.

use crate::{PLUMB, cargo};
use plumb_testkit::Folder;
use plumb_testkit::tool::checkout;

#[test]
fn an_edited_rule_does_not_build_until_it_is_proved_again() {
    let copy = Folder::empty();
    let (folder, original) = (copy.root(), checkout().join("examples/average"));
    for file in ["Cargo.toml", "rules.lock", "rules/average.rules", "src/main.rs"] {
        let text = std::fs::read_to_string(original.join(file)).unwrap();
        copy.write(file, &text.replace("\"../..\"", &format!("{:?}", checkout())));
    }
    let edit = |from: &str, to: &str| {
        let text = copy.read("rules/average.rules");
        assert!(text.contains(from));
        copy.write("rules/average.rules", &text.replace(from, to));
    };
    cargo(folder, &["run"]).exits(0).says("the average is [150]");
    let tree = cargo(folder, &["tree", "--edges", "normal,build"]);
    assert!(!tree.exits(0).says("plumb-engine").stdout.contains("plumb-verify"));
    // The binary must build without the prover too.
    cargo(folder, &["build", "--package", "plumb-rules", "--bin", "plumb"]).exits(0);

    edit("cannot overflow", "never overflows");
    cargo(folder, &["build"]).exits(0).says("Compiling average");

    edit("arith.shrui", "arith.shrsi");
    cargo(folder, &["build"]).exits(101).says("run `plumb verify rules`");
    copy.run(PLUMB, &["verify"]).exits(1).says("refuted");
    cargo(folder, &["build"]).exits(101).says("lower-pixel/average");

    edit("arith.shrsi", "arith.shrvi");
    cargo(folder, &["build"]).exits(101).says("did you mean `arith.shr");

    edit("arith.shrvi(arith.xori(a, b), 1)", "arith.divui(arith.xori(a, b), 2)");
    cargo(folder, &["build"]).exits(101).says("no current proof");
    copy.run(PLUMB, &["verify"]).exits(0).says("1 proved");
    cargo(folder, &["run"]).exits(0).says("arith.divui");
}
