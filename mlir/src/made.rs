//! Functions built in code.

use plumb_ir::{Block, Body, ForeignOp, Op, Piece, Region, Structure, Text, Value, symbol};

/// A `func.func` that takes `arguments`, runs `ops` and returns `returned`, all typed values of `body`.
pub fn function(
    body: &Body,
    name: &str,
    arguments: &[Value],
    mut ops: Vec<Op>,
    returned: &[Value],
) -> Op {
    let type_of =
        |value: &Value| body.type_of(*value).expect("a function's values have types").text();
    let types = returned.iter().map(type_of).collect::<Vec<_>>().join(", ");
    let made = |text: &str| Piece::Made(text.into());

    let mut pieces = vec![made("return")];
    for (index, value) in returned.iter().enumerate() {
        pieces.extend([made(if index == 0 { " " } else { ", " }), Piece::Use(*value)]);
    }
    pieces.extend((!returned.is_empty()).then(|| made(&format!(" : {types}"))));
    let converts = Structure { converts: true, ..Structure::default() };
    ops.push(foreign("func.return", converts, pieces));

    let mut pieces = vec![made(&format!("func.func @{}(", quote_if_needed(name)))];
    for (index, value) in arguments.iter().enumerate() {
        pieces.extend((index > 0).then(|| made(", ")));
        pieces.extend([Piece::Argument(*value), made(&format!(": {}", type_of(value)))]);
    }
    pieces.push(made(&match returned.len() {
        0 => ") ".to_owned(),
        1 if !types.starts_with('(') => format!(") -> {types} "),
        _ => format!(") -> ({types}) "),
    }));
    pieces.push(Piece::Region(Region { blocks: vec![Block { ops, ..Block::default() }] }));
    foreign("func.func", Structure { isolated: true, function: true, ..converts }, pieces)
}

/// An op that is not in the source.
pub(crate) fn foreign(name: &str, structure: Structure, pieces: Vec<Piece>) -> Op {
    Op::Foreign(Box::new(ForeignOp {
        name: symbol(name),
        structure,
        origin: Text::default(),
        results: Vec::new(),
        pieces,
        target_attributes: Vec::new(),
    }))
}

/// `name` as it is written after `@`.
fn quote_if_needed(name: &str) -> String {
    if crate::cursor::Cursor::new(name).word() == Some(name) {
        return name.to_owned();
    }
    let escaped = name.bytes().map(|byte| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
