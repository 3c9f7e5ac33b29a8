//! What an op means is said in `.rules`, so the crates that reason about ops name none.

use plumb_ir::Structure;
use std::path::Path;

/// The names of built-in ops in `code`, outside its comments and tests.
fn ops_named(code: &str) -> Vec<&str> {
    let registry = crate::registry();
    let is_op = |word: &&str| {
        registry.find_op(word).is_some()
            || registry.role(word).is_some()
            || registry.structure(word) != Structure::default()
    };
    let lines = code.lines().take_while(|line| *line != "#[cfg(test)]");
    let lines = lines.filter(|line| !line.trim_start().starts_with("//"));
    // A type or an attribute keeps its `!` or `#`, and so is no op.
    let words =
        lines.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && !"._!#@".contains(c)));
    words.filter(is_op).collect()
}

fn search(path: &Path, found: &mut Vec<String>) {
    if path.is_dir() {
        path.read_dir().unwrap().for_each(|entry| search(&entry.unwrap().path(), found));
    } else if path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs") {
        let code = std::fs::read_to_string(path).unwrap();
        found.extend(ops_named(&code).iter().map(|op| format!("{}: {op}", path.display())));
    }
}

#[test]
fn no_op_is_named_in_rust() {
    let sample = r#"f("cf.br", "arith.addi {x}", "!llvm.func", "`scf.reduce`")"#;
    assert_eq!(ops_named(sample), ["cf.br", "arith.addi", "scf.reduce"]);

    let mut found = Vec::new();
    for name in ["ir", "semantics", "engine", "verify", "validate", "generator"] {
        let source = plumb_testkit::tool::checkout().join(name).join("src");
        assert!(source.is_dir(), "{name} has moved");
        search(&source, &mut found);
    }
    assert!(found.is_empty(), "{found:#?}");
}
