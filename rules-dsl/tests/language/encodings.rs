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
fn other_encodings_are_named() {
    let marked = || "\u{FEFF}".chars().chain(TEXT.chars());
    let cases: [(Vec<u8>, _); 5] = [
        (marked().flat_map(|letter| (letter as u16).to_le_bytes()).collect(), "UTF-16"),
        (marked().flat_map(|letter| (letter as u16).to_be_bytes()).collect(), "UTF-16"),
        (TEXT.encode_utf16().flat_map(u16::to_le_bytes).collect(), "UTF-16"),
        (marked().flat_map(|letter| (letter as u32).to_le_bytes()).collect(), "UTF-32"),
        (TEXT.chars().map(|letter| letter as u8).collect(), "line 1 is not UTF-8"),
    ];
    for (bytes, wanted) in cases {
        let message = load_bytes(bytes).diagnostics.remove(0).message;
        assert!(message.contains("a.rules") && message.contains(wanted), "{message}");
    }
}
