//! What the text of a function or another symbol says of it: its name and its type.

use crate::cursor::Cursor;
use crate::parse::Types;
use crate::{Mlir, Module, Reader};
use plumb_ir::{ForeignOp, Piece, Text, Type};

/// The types that a function takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub arguments: Vec<Type>,
    pub results: Vec<Type>,
}

impl<'s> Mlir<'s> {
    /// The symbol that `op` defines, without its `@` or quotes.
    pub fn symbol<'a>(self, op: &'a ForeignOp) -> Option<&'a str>
    where
        's: 'a,
    {
        made_symbol(op).or_else(|| self.symbol_in(op.origin))
    }

    pub(crate) fn symbol_in(self, origin: Text) -> Option<&'s str> {
        symbol_at(Cursor::over(self.source, origin))
    }

    /// The type of a function that was read into `module`, unless it is variadic or oddly spelled.
    pub fn signature(self, module: &Module, function: &ForeignOp) -> Option<Signature> {
        self.signature_in(module, function.origin)
    }

    /// The same, for one that may have been built or converted since.
    pub fn current_signature(self, module: &Module, function: &ForeignOp) -> Option<Signature> {
        let mut header = String::new();
        for piece in &function.pieces {
            header += match piece {
                Piece::Text(text) => text.of(self.source),
                Piece::Made(text) => text,
                Piece::Use(_) | Piece::Argument(_) => "%value",
                Piece::Region(_) => break,
            };
        }
        if header.starts_with('"') {
            let parts = Reader::verbatim(self.source, module).parts(function)?;
            header = format!("function @name {}", parts.attributes.get("function_type")?.text()?);
        }
        let whole = Text { start: 0, end: header.len() as u32 };
        Mlir::new(&header, self.registry).signature_in(module, whole)
    }

    pub(crate) fn signature_in(self, module: &Module, origin: Text) -> Option<Signature> {
        let mut types = Types::with(module.aliases.clone());
        let mut cursor = Cursor::over(self.source, origin);
        let mut signature = Signature::default();
        if cursor.peek() == b'"' {
            let value = generic_attribute(cursor, "function_type")?;
            cursor = Cursor::over(self.source, module.aliases.resolve(self.source, value));
        } else {
            custom_symbol(&mut cursor)?;
        }
        let is_llvm = cursor.eat_token("!llvm.func") && cursor.eat(b'<');
        if is_llvm && !cursor.eat_token("void") {
            signature.results.push(types.part(&mut cursor, true)?);
        }
        signature.arguments = typed_list(&mut cursor, &mut types, is_llvm)?;
        if cursor.eat_token("->") {
            signature.results = match cursor.peek() {
                b'(' => typed_list(&mut cursor, &mut types, false)?,
                _ => vec![types.read(&mut cursor).ok()?],
            };
        }
        Some(signature)
    }
}

/// The symbol of an op whose start is not in the source.
pub(crate) fn made_symbol(op: &ForeignOp) -> Option<&str> {
    let Piece::Made(text) = op.pieces.first()? else { return None };
    symbol_at(Cursor::new(text))
}

fn symbol_at<'t>(mut cursor: Cursor<'t>) -> Option<&'t str> {
    match cursor.peek() {
        b'"' => Cursor::over(cursor.text, generic_attribute(cursor, "sym_name")?).string().ok(),
        _ => custom_symbol(&mut cursor),
    }
}

/// Takes an op's name, the keywords after it, and `@symbol`.
fn custom_symbol<'t>(cursor: &mut Cursor<'t>) -> Option<&'t str> {
    cursor.word()?;
    while cursor.key().is_some() {}
    cursor.eat(b'@').then(|| cursor.key())?
}

/// The value of a property or attribute of the generic op at `cursor`.
fn generic_attribute(mut cursor: Cursor, key: &str) -> Option<Text> {
    cursor.string().ok()?;
    loop {
        match cursor.peek() {
            b'(' | b'[' => cursor.skip_brackets().ok()?,
            b'<' | b'>' => cursor.bump(),
            b'{' => {
                cursor.bump();
                while let Some(entry) = cursor.dictionary_entry().ok()? {
                    if entry.key == key {
                        return Some(entry.value);
                    }
                }
            }
            _ => return None,
        }
    }
}

/// `(%a: i32 {attributes} loc(...), f32)`: names, attributes and locations are optional.
fn typed_list<'t>(
    cursor: &mut Cursor<'t>,
    types: &mut Types<'t>,
    is_llvm: bool,
) -> Option<Vec<Type>> {
    let mut list = Vec::new();
    cursor.eat(b'(').then_some(())?;
    while !cursor.eat(b')') {
        (list.is_empty() || cursor.eat(b',')).then_some(())?;
        (cursor.name(b'%').is_none() || cursor.eat(b':')).then_some(())?;
        list.push(types.part(cursor, is_llvm)?);
        if cursor.peek() == b'{' {
            cursor.skip_brackets().ok()?;
        }
        cursor.location().ok()?;
    }
    Some(list)
}
