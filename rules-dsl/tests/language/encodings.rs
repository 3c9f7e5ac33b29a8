use plumb_dsl::Program;

const TEXT: &str = "// café\npass p {\n  /// Doc.\n  rule r { arith.addi(x, 0) => x }\n}\n";

fn load_bytes(bytes: impl AsRef<[u8]>) -> Program {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.rules"), bytes).unwrap();
    plumb_dsl::load(&[folder.path().to_owned()])
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let program = load_bytes(format!("\u{FEFF}{}", TEXT.replace('\n', "\r\n")));
    assert_eq!(program.fingerprints, crate::load(TEXT).fingerprints);
    assert_eq!(program.sources.line_column(program.rule(0).span), (4, 8));
    assert_eq!(program.definitions.last().unwrap().doc, "Doc.");
}

#[test]
fn another_encoding_is_refused_at_its_line() {
    let marked = || "\u{FEFF}".chars().chain(TEXT.chars());
    let utf16: Vec<u8> = marked().flat_map(|letter| (letter as u16).to_le_bytes()).collect();
    let latin1 = format!("\n{TEXT}").chars().map(|letter| letter as u8).collect();
    for (bytes, line) in [(utf16, 1), (latin1, 2)] {
        let message = load_bytes(bytes).diagnostics.remove(0).message;
        assert!(message.contains(&format!("a.rules: line {line} is not UTF-8")), "{message}");
    }
}
