//! The types in the text of a foreign op, and where each is written.

use crate::cursor::{Cursor, code, starts_word};
use crate::parse::{Types, is_type_word};
use crate::{Mlir, Module};
use plumb_ir::{ForeignOp, Piece, Scalar, Text, Type, symbol};
use rustc_hash::FxHashMap;

/// A type, and its place in one of an op's pieces.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Written {
    pub piece: usize,
    pub range: Text,
    pub ty: Type,
}

#[derive(Clone, PartialEq)]
pub(super) enum Token {
    /// The piece that is an operand or an argument.
    Value(usize),
    Type(Written),
    /// A function type, with its inputs and its results.
    Function(Written, Vec<Written>, Vec<Written>),
    /// Punctuation. An arrow is `-`, and a successor is `^`.
    Mark(u8),
    Other,
}

/// An op after its name, without its locations and its dictionaries.
#[derive(Default)]
pub(super) struct Tokens {
    pub list: Vec<Token>,
    pub is_generic: bool,
    /// The symbols of its own table that it names.
    pub symbols: Vec<String>,
}

impl Token {
    pub fn written(&self) -> Option<Written> {
        match self {
            Token::Type(written) | Token::Function(written, ..) => Some(*written),
            _ => None,
        }
    }
}

impl Tokens {
    pub fn written(&self) -> impl Iterator<Item = Written> {
        self.list.iter().filter_map(Token::written)
    }

    /// The same, with each function type taken apart.
    pub fn types(&self) -> impl Iterator<Item = Type> {
        let parts = self.list.iter().flat_map(|token| match token {
            Token::Function(_, inputs, results) => [&inputs[..], results].concat(),
            token => Vec::from_iter(token.written()),
        });
        parts.map(|written| written.ty)
    }

    pub fn has_successors(&self) -> bool {
        self.list.contains(&Token::Mark(b'^'))
    }
}

/// Reads and rewrites the types in the foreign ops of one module.
pub struct ForeignText<'a> {
    pub(super) mlir: Mlir<'a>,
    /// All of it but its body.
    pub(super) module: &'a Module,
    types: FxHashMap<Box<str>, Option<Type>>,
}

fn opaque(text: &str) -> Type {
    Type::scalar(Scalar::Opaque(symbol(text)))
}

impl<'a> ForeignText<'a> {
    pub fn new(mlir: Mlir<'a>, module: &'a Module) -> ForeignText<'a> {
        ForeignText { mlir, module, types: FxHashMap::default() }
    }

    /// The types that `op` is written with. A memref's element type follows it.
    pub fn types(&mut self, op: &ForeignOp) -> Vec<Type> {
        let tokens = self.tokens(op);
        let with_element = |ty| [Some(ty), self.memref_element(ty).map(|element| element.ty)];
        tokens.types().flat_map(with_element).flatten().collect()
    }

    fn parse(&mut self, text: &str) -> Option<Type> {
        if let Some(known) = self.types.get(text) {
            return *known;
        }
        let ty = Types::with(self.module.aliases.clone()).read(&mut Cursor::new(text)).ok();
        *self.types.entry(text.into()).or_insert(ty)
    }

    /// Takes a type, if one stands here.
    fn written(&mut self, piece: usize, cursor: &mut Cursor) -> Option<Written> {
        let mut ahead = *cursor;
        ahead.skip_type().ok()?;
        let range = ahead.since(cursor.at);
        let ty = self.parse(range.of(cursor.text))?;
        *cursor = ahead;
        Some(Written { piece, range, ty })
    }

    /// Takes types between parentheses, or one without them.
    fn list(&mut self, piece: usize, cursor: &mut Cursor) -> Option<Vec<Written>> {
        if !cursor.eat(b'(') {
            return Some(vec![self.written(piece, cursor)?]);
        }
        let mut list = Vec::new();
        while !cursor.eat(b')') {
            (list.is_empty() || cursor.eat(b',')).then_some(())?;
            list.push(self.written(piece, cursor)?);
        }
        Some(list)
    }

    /// The inputs and the results of the function type at `cursor`.
    fn signature(&mut self, piece: usize, mut cursor: Cursor) -> Option<[Vec<Written>; 2]> {
        let inputs = (cursor.peek() == b'(').then(|| self.list(piece, &mut cursor))??;
        Some([inputs, cursor.eat_token("->").then(|| self.list(piece, &mut cursor))??])
    }

    fn function_type(&mut self, piece: usize, cursor: &mut Cursor) -> Option<Token> {
        let [inputs, results] = self.signature(piece, *cursor)?;
        Some(Token::Function(self.written(piece, cursor)?, inputs, results))
    }

    /// The element type of a memref, and its place in the memref's text.
    pub(super) fn memref_element(&mut self, ty: Type) -> Option<Written> {
        let mut cursor = Cursor::new(ty.text());
        (cursor.eat_token("memref") && cursor.eat(b'<')).then_some(())?;
        while cursor.digits().is_some() || cursor.eat(b'?') || cursor.eat(b'*') {
            cursor.eat(b'x');
        }
        self.written(0, &mut cursor)
    }

    pub(super) fn element_of(&mut self, container: Type) -> Option<Type> {
        match container.elem() {
            _ if container.is_scalar() => self.memref_element(container).map(|element| element.ty),
            Scalar::Opaque(text) => self.parse(&text),
            elem => Some(Type::scalar(elem)),
        }
    }

    /// What holds `ty`, which may be a function type or a memref of what `converted` changes.
    pub(super) fn holder(&mut self, ty: Type, converted: &mut dyn FnMut(Type) -> Type) -> Type {
        let parts = match self.signature(0, Cursor::new(ty.text())) {
            Some(lists) => lists.concat(),
            None => match self.memref_element(ty) {
                // Another op may see the same memory at the old type, so the bits in it must not change.
                Some(element) if has_same_bits(element.ty, converted(element.ty)) => vec![element],
                _ => return converted(ty),
            },
        };
        let edits = parts.iter().map(|part| (*part, self.holder(part.ty, converted)));
        let edits: Vec<_> = edits.filter(|(part, held)| part.ty != *held).collect();
        let whole = Text { start: 0, end: ty.text().len() as u32 };
        if edits.is_empty() { ty } else { opaque(&edited(ty.text(), whole, &edits)) }
    }

    /// The text that a piece is a part of, and that part.
    pub(super) fn text_of<'p>(&self, piece: &'p Piece) -> Option<(&'p str, Text)>
    where
        'a: 'p,
    {
        match piece {
            Piece::Text(range) => Some((self.mlir.source, *range)),
            Piece::Made(text) => Some((text, Text { start: 0, end: text.len() as u32 })),
            _ => None,
        }
    }

    pub(super) fn tokens(&mut self, op: &ForeignOp) -> Tokens {
        let mut tokens = Tokens::default();
        for (at, piece) in op.pieces.iter().enumerate() {
            let Some((text, range)) = self.text_of(piece) else {
                let is_region = matches!(piece, Piece::Region(_));
                tokens.list.push(if is_region { Token::Other } else { Token::Value(at) });
                continue;
            };
            let mut cursor = Cursor::over(text, range);
            if at == 0 {
                cursor.skip_results();
                tokens.is_generic = cursor.peek() == b'"';
                cursor.key();
            }
            while cursor.peek() != 0 {
                let is_skipped = cursor.location().is_ok_and(|location| !location.is_empty())
                    || self.dictionary(op, at, &mut cursor, &mut tokens).is_some();
                if !is_skipped {
                    let Some(token) = self.token(at, &mut cursor, &mut tokens) else { break };
                    tokens.list.push(token);
                }
            }
        }
        tokens
    }

    /// Takes a dictionary, of which only its symbols and a function's type matter.
    fn dictionary(
        &mut self,
        op: &ForeignOp,
        piece: usize,
        cursor: &mut Cursor,
        tokens: &mut Tokens,
    ) -> Option<()> {
        let mut ahead = *cursor;
        ahead.eat(b'{').then_some(())?;
        while let Some(entry) = ahead.dictionary_entry().ok()? {
            let value = entry.value.of(ahead.text);
            tokens.symbols.extend(own_symbol(Cursor::new(value)));
            if tokens.is_generic && op.structure.function && entry.key == "function_type" {
                let alias = self.module.aliases.attributes.get(value);
                let ty = self.parse(alias.map_or(value, |it| it.of(self.mlir.source)));
                tokens
                    .list
                    .extend(ty.map(|ty| Token::Type(Written { piece, range: entry.value, ty })));
            }
        }
        *cursor = ahead;
        Some(())
    }

    fn token(&mut self, piece: usize, cursor: &mut Cursor, tokens: &mut Tokens) -> Option<Token> {
        let (first, mut ahead) = (cursor.peek(), *cursor);
        let found = match first {
            b'(' if matches!(tokens.list.last(), Some(Token::Mark(b':' | b',' | b'('))) => {
                self.function_type(piece, cursor)
            }
            _ if first == b'!' || ahead.word().is_some_and(is_type_word) => {
                self.written(piece, cursor).map(Token::Type)
            }
            _ => None,
        };
        if found.is_some() {
            return found;
        }
        tokens.symbols.extend(own_symbol(*cursor));
        ahead = *cursor;
        if (starts_word(first) || matches!(first, b'@' | b'#')) && ahead.skip_literal().is_ok() {
            *cursor = ahead;
            return Some(Token::Other);
        }
        cursor.skip_token().ok().map(|()| Token::Mark(first))
    }
}

/// The name in `@name`, unless it leads into another symbol table.
fn own_symbol(mut cursor: Cursor) -> Option<String> {
    let name = cursor.eat(b'@').then(|| cursor.key())??;
    (!cursor.eat_token("::")).then(|| name.to_owned())
}

fn has_same_bits(one: Type, other: Type) -> bool {
    let is_sized = |ty: Type| ty.is_scalar() && !matches!(ty.elem(), Scalar::Opaque(_));
    is_sized(one) && is_sized(other) && one.elem().bits(0) == other.elem().bits(0)
}

/// A part of `text`, with other types in the places of some, which are in order.
pub(super) fn edited(text: &str, range: Text, edits: &[(Written, Type)]) -> String {
    let (mut out, mut start) = (String::new(), range.start);
    for (written, ty) in edits {
        out.extend([Text { start, end: written.range.start }.of(text), ty.text()]);
        start = written.range.end;
    }
    code(&(out + Text { start, ..range }.of(text)))
}
