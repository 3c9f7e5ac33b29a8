//! The hash of the prover, which is part of every fingerprint.

#[path = "../../build/prover_source.rs"]
mod build;

use std::path::Path;

#[test]
fn fingerprints_have_the_hash_of_this_prover() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    assert_eq!(build::hash(&root).unwrap(), env!("PLUMB_PROVER"));
}

#[test]
fn the_hash_follows_the_code_that_decides() {
    let root = tempfile::tempdir().unwrap();
    let after = |name: &str, text: &str| {
        plumb_files::replace(&root.path().join(name), text).unwrap();
        build::hash(root.path()).ok()
    };
    after("ir/src/prim.rs", "fn add() { 1 }\n");
    after("semantics/src/sides.rs", "fn sides() {}\n");
    after("rules-dsl/src/check.rs", "fn check() {}\n");
    let first = after("verify/src/encode/masks.rs", "fn closed() {}\n");
    assert!(first.is_some());
    assert_eq!(after("ir/src/prim.rs", "/// Adds.\r\n\r\n  fn add() { 1 }\r\n"), first);
    assert_eq!(after("verify/src/report/text.rs", "fn render() {}"), first);

    let second = after("ir/src/prim.rs", "fn add() { 2 }\n");
    assert_ne!(second, first);
    assert_ne!(after("verify/src/decide/new_step.rs", "fn step() {}"), second);
}
