use plumb_dsl::{Fingerprint, Lock, Proof};
use plumb_ir::{Claim, Reach, Relation};
use std::path::Path;

fn fingerprints() -> Vec<Fingerprint> {
    crate::load("pass p { rule a { arith.addi(x, 0) => x }  rule b { arith.muli(x, 1) => x } }")
        .fingerprints
}

fn read(text: &str) -> Result<Lock, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let path = file.path().display().to_string();
    Lock::read(file.path()).map_err(|error| error.to_string().replace(&path, "LOCK"))
}

#[test]
fn version_one_opens_whole() {
    let [a, b] = fingerprints()[..] else { panic!("there are two rules") };
    let lock =
        read(&format!("version 1\n\np/a {a} equivalence\n\np/b {b} refinement x y\n")).unwrap();
    let proof = lock.proof("p/b", b).unwrap();
    assert_eq!(proof.claim, Claim { relation: Relation::Refinement, reach: Reach::DefaultWidths });
    assert_eq!(Vec::from_iter(&proof.assumptions), ["x", "y"]);
    assert_eq!((lock.0.len(), read(&lock.to_string())), (2, Ok(lock.clone())));
}

#[test]
fn a_lock_is_written_and_read_back() {
    let [a, b] = fingerprints()[..] else { panic!("there are two rules") };
    let mut lock = Lock::default();
    let claim = Claim { relation: Relation::Equivalence, reach: Reach::AllTypes };
    let plain = Proof { claim, methods: vec!["integers".into()], assumptions: [].into() };
    let claim = Claim { relation: Relation::Refinement, reach: Reach::DefaultWidths };
    let methods = vec!["integers".into(), "lemmas".into()];
    lock.record("p/b", b, Proof { claim, methods, assumptions: ["y".into(), "x".into()].into() });
    lock.record("p/a", b, plain.clone());
    lock.record("p/a", a, plain);
    let text = lock.to_string();
    let (_, body) = text.split_once('\n').unwrap();
    assert_eq!(
        body,
        format!(
            "version 2\n\np/a {a} equivalence all-types by=integers\n\np/b {b} refinement default-widths by=integers,lemmas x y\n"
        )
    );
    assert_eq!(read(&text), Ok(lock.clone()));
    assert_eq!(read(&text.replace('\n', "\r")), Ok(lock.clone()));
    assert_eq!(read(&format!("\u{FEFF}{}", text.replace('\n', "\r\n"))), Ok(lock));
}

#[test]
fn both_sides_of_an_unresolved_merge_count() {
    let [a, b] = fingerprints()[..] else { panic!("there are two rules") };
    let text = format!(
        "version 1\n<<<<<<< ours\np/a {a} equivalence\n=======\np/a {b} refinement\n>>>>>>> theirs\n"
    );
    let lock = read(&text).unwrap();
    assert_eq!(lock.proof("p/a", a).unwrap().claim.relation, Relation::Equivalence);
    assert_eq!(lock.proof("p/a", b).unwrap().claim.relation, Relation::Refinement);
    assert_eq!(lock.proof("p/b", b), None);
}

#[test]
fn a_damaged_or_newer_lock_is_refused_at_its_line() {
    assert!(
        read("# A lock.\nversion 3\n")
            .unwrap_err()
            .starts_with("LOCK:2: this lock was written by a newer")
    );
    for line in ["p/a".to_owned(), "p/a 12 equivalence".into(), format!("p/a {:032} true", 0)] {
        let error = read(&format!("version 1\n\n{line}\n")).unwrap_err();
        assert!(error.starts_with("LOCK:3: this is not a record"), "{error}");
    }
}

#[test]
fn the_lock_lies_beside_the_rules_folder() {
    for (rules, lock) in [
        ("/none/rules/deep/a.rules", "/none/rules.lock"),
        ("/none/x/a.rules", "/none/x/rules.lock"),
    ] {
        assert_eq!(Lock::path_for(Path::new(rules)), Path::new(lock));
    }
}
