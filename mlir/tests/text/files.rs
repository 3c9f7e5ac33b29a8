//! Files as people save them.

use crate::{mlir, parse, reprint};
use plumb_mlir::{Form, NotText, PrintOptions, SPLIT_MARKER, decode, split};

const COMMENTED: &str = r#"// Größe
#map = affine_map<(d0) -> (d0)> // an alias
func.func @f(%a: i8) -> i8 {
  // above
  %0 = arith.addi %a, %a : i8 // beside
  my.op %0, // inside
    "héllo // text"
  return %0 : i8
  // last
}
// end
"#;

const PLAIN: &str = r#"#map = affine_map<(d0) -> (d0)>
func.func @f(%a: i8) -> i8 {
  %0 = arith.addi %a, %a : i8
  my.op %0,
    "héllo // text"
  return %0 : i8
}
"#;

#[test]
fn line_ends_marks_and_comments_make_no_difference() {
    let saved = [
        COMMENTED.to_owned(),
        COMMENTED.replace('\n', "\r\n"),
        format!("\u{FEFF}{COMMENTED}"),
        COMMENTED.trim_end().to_owned(),
        COMMENTED.replace("\n  %", "\n\t%"),
    ];
    for text in saved {
        assert_eq!(
            reprint(&decode(text.clone().into()).unwrap(), Form::AsWritten),
            PLAIN,
            "{text:?}"
        );
    }
    assert_eq!(reprint("", Form::AsWritten), "");
}

#[test]
fn comments_are_kept_on_request() {
    let options = PrintOptions { keep_comments: true, ..PrintOptions::default() };
    let expected = COMMENTED.replace(" // inside", "").replace("text\"", "text\" // inside");
    assert_eq!(mlir(COMMENTED).print(&parse(COMMENTED), options), expected);
}

#[test]
fn other_encodings_are_named() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let at_line = |line| Err(NotText::NotUtf8(plumb_files::NotUtf8 { line }));
    assert_eq!(decode(utf16("\u{FEFF}module {}")), at_line(1));
    assert_eq!(decode(b"module {}\n// Gr\xF6\xDFe".into()), at_line(2));
    let bytecode =
        plumb_testkit::tool::run("mlir-opt-22", &["--emit-bytecode"], "module {}").stdout;
    assert_eq!(decode(bytecode), Err(NotText::Bytecode));
}

#[test]
fn a_file_splits_at_each_marker() {
    let source = "a\r\n// -----\r\nb\n// ------- // ----- more\n// -----\n// -----0\n// -----";
    let chunks: Vec<_> = split(source, SPLIT_MARKER).iter().map(|chunk| chunk.of(source)).collect();
    assert_eq!(chunks, ["a\r\n", "b\n", "", "// -----0\n// -----"]);
}
