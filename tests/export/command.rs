//! What the command writes, keeps and refuses.

use crate::{PLUMB, assert_formatted, export};
use plumb_testkit::{Folder, plugin};

const RULES: &str = "pass tidy { rule zero { arith.addi(x, 0) => x  for T: i8 } }";

fn proved(rules: &str) -> Folder {
    let folder = Folder::with_rules(&rules.replace("(x, 0)", "(x: T, 0)"));
    folder.run(PLUMB, &["verify"]).exits(0);
    folder
}

#[test]
fn the_library_is_formatted_with_no_rule_exempt() {
    let folder = plugin::library_folder(PLUMB);
    assert_formatted(folder);
    let is_exempt = |path: &std::path::PathBuf| {
        std::fs::read_to_string(path).unwrap().contains("clang-format off")
    };
    let exempt = Vec::from_iter(plugin::sources(folder).into_iter().filter(is_exempt));
    assert_eq!(exempt, ["Passes.cpp", "Tables.cpp"].map(|name| folder.join(name)));
}

#[test]
fn check_names_what_is_stale_and_only_generated_files_are_touched() {
    let folder = proved(RULES);
    export(&folder, &["rules", "--check"]).exits(1).says("out/Tidy.cpp");
    assert!(!folder.path("out").exists());
    folder.write("out/Mine.cpp", "// Mine.\n");
    export(&folder, &["rules"]).exits(0);
    export(&folder, &["rules", "--check"]).exits(0);

    folder.write("rules/main.rules", &folder.read("rules/main.rules").replace("tidy", "neat"));
    folder.run(PLUMB, &["verify"]).exits(0);
    let stale =
        export(&folder, &["rules", "--check"]).exits(1).says("out/Tidy.cpp").says("out/Neat.cpp");
    assert!(
        !stale.stderr.contains("Mine.cpp") && !stale.stderr.contains("Draft.cpp"),
        "{}",
        stale.stderr
    );
    export(&folder, &["rules"]).exits(0);
    assert!(!folder.path("out/Tidy.cpp").exists());
    assert_eq!(folder.read("out/Mine.cpp"), "// Mine.\n");

    folder.write("out/CMakeLists.txt", "project(Mine)\n");
    export(&folder, &["rules"]).exits(2).says("CMakeLists.txt was not written by `plumb export`");
    assert_eq!(folder.read("out/CMakeLists.txt"), "project(Mine)\n");
}

#[test]
fn what_has_no_current_proof_is_refused() {
    let folder = proved(RULES);
    let rules = folder.read("rules/main.rules");
    folder.write("rules/main.rules", &rules.replace(", 0)", ", 1)"));
    export(&folder, &["rules"]).exits(2).says("`tidy/zero` has changed").says("plumb verify rules");

    let op = "dialect my { op minus(a: T, b: T) -> T  for T: i8 { value a - b  commutative } }";
    folder.write("rules/main.rules", &format!("{op}\n{rules}"));
    export(&folder, &["rules"]).exits(2).says("`my.minus:commutative` has not been proved");
    assert!(!folder.path("out").exists());
}

#[test]
fn a_pass_cannot_take_the_name_of_the_one_that_runs_the_tests() {
    export(&proved(&RULES.replace("tidy", "expect")), &["rules"]).exits(2).says("rename it");
}

#[test]
fn a_namespace_must_be_one() {
    let folder = proved(RULES);
    for namespace in ["", "a b", "class", "my::std", "mlir", "a::", "9"] {
        export(&folder, &["rules", "--namespace", namespace])
            .exits(2)
            .says("cannot be the namespace");
    }
}

#[test]
fn rust_is_written_checked_and_never_replaces_another_file() {
    let folder = proved(RULES);
    let export =
        |args: &[&str]| folder.run(PLUMB, &[&["export", "rules", "--rust"], args].concat());
    export(&["a.rs", "--check"]).exits(1).says("stale: a.rs");
    assert!(!folder.path("a.rs").exists());
    export(&["a.rs"]).exits(0);
    assert!(folder.read("a.rs").contains("// tidy/zero"));
    export(&["a.rs", "--check"]).exits(0);

    let rules = folder.read("rules/main.rules");
    folder.write("rules/main.rules", &rules.replace("addi", "ori"));
    export(&["a.rs"]).exits(2).says("`tidy/zero` has changed");
    folder.run(PLUMB, &["verify"]).exits(0);
    export(&["a.rs", "--check"]).exits(1);
    export(&["a.rs"]).exits(0);
    assert!(folder.read("a.rs").contains("arith.ori"));

    export(&["rules.lock"]).exits(2).says("was not written by");
    export(&["a.rs", "--cpp", "out"]).exits(2).says("cannot be used with");
}
