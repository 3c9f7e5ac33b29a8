//! The types in the text of a foreign op, and where each is written.

use crate::cursor::{Cursor, code, starts_word};
use crate::parse::{Types, is_type_word};
use crate::{Mlir, Module};
use plumb_ir::{ForeignOp, Piece, Scalar, Text, Type, Value, symbol};
use rustc_hash::{FxHashMap, FxHashSet};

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
    /// The keys of its dictionaries.
    pub keys: Vec<String>,
    /// Its attributes that may name a symbol, themselves or through an alias.
    referring: Vec<String>,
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
    fn note_attribute(&mut self, text: &str) {
        if memchr::memchr2(b'@', b'#', text.as_bytes()).is_some() {
            self.referring.push(text.to_owned());
        }
    }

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
    /// The result of each cast that the last conversion met or made, with the value that holds it.
    pub replaced: Vec<(Value, Value)>,
}

fn opaque(text: &str) -> Type {
    Type::scalar(Scalar::Opaque(symbol(text)))
}

impl<'a> ForeignText<'a> {
    pub fn new(mlir: Mlir<'a>, module: &'a Module) -> ForeignText<'a> {
        ForeignText { mlir, module, types: FxHashMap::default(), replaced: Vec::new() }
    }

    /// The types that `op` is written with. A memref's element type follows it.
    pub fn types(&mut self, op: &ForeignOp) -> Vec<Type> {
        let tokens = self.tokens(op);
        let with_element = |ty| [Some(ty), self.memref_element(ty).map(|element| element.ty)];
        tokens.types().flat_map(with_element).flatten().collect()
    }

    /// The names of the attributes in the dictionaries of `op`.
    pub fn attribute_names(&mut self, op: &ForeignOp) -> Vec<String> {
        self.tokens(op).keys
    }

    /// Each symbol that an op names, however deep in an attribute, as the names that lead to it.
    pub(super) fn references(&self, tokens: &Tokens) -> Vec<Vec<String>> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut texts: Vec<_> = tokens.referring.iter().map(String::as_str).collect();
        while let Some(text) = texts.pop() {
            let mut cursor = Cursor::new(text);
            while cursor.peek() != 0 {
                if cursor.peek() == b'@' {
                    found.push(reference(&mut cursor));
                } else if let Some(name) = cursor.name(b'#').map(|name| name.of(text)) {
                    let alias =
                        self.module.aliases.attributes.get(name).filter(|_| seen.insert(name));
                    texts.extend(alias.map(|alias| alias.of(self.mlir.source)));
                } else if cursor.skip_token().is_err() {
                    break;
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Writes other types in the places of some, which are in order.
    pub(super) fn edit(&self, op: &mut ForeignOp, edits: &[(Written, Type)]) {
        for edits in edits.chunk_by(|one, other| one.0.piece == other.0.piece) {
            let piece = &mut op.pieces[edits[0].0.piece];
            if let Some((text, range)) = self.text_of(piece) {
                *piece = Piece::Made(edited(text, range, edits).into());
            }
        }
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
    pub(super) fn signature(
        &mut self,
        piece: usize,
        mut cursor: Cursor,
    ) -> Option<[Vec<Written>; 2]> {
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

    /// Takes a dictionary, of which only its keys, its symbols and a function's type matter.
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
            tokens.keys.push(entry.key.to_owned());
            tokens.note_attribute(value);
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
        ahead = *cursor;
        if (starts_word(first) || matches!(first, b'@' | b'#')) && ahead.skip_literal().is_ok() {
            tokens.note_attribute(ahead.since(cursor.at).of(cursor.text));
            *cursor = ahead;
            return Some(Token::Other);
        }
        cursor.skip_token().ok().map(|()| Token::Mark(first))
    }
}

/// Takes `@a::@b`, and gives its names.
fn reference(cursor: &mut Cursor) -> Vec<String> {
    let mut names = Vec::new();
    while (names.is_empty() || cursor.eat_token("::")) && cursor.eat(b'@') {
        let Some(name) = cursor.key() else { break };
        names.push(name.to_owned());
    }
    names
}

fn has_same_bits(one: Type, other: Type) -> bool {
    let is_sized = |ty: Type| ty.is_scalar() && !matches!(ty.elem(), Scalar::Opaque(_));
    is_sized(one) && is_sized(other) && one.elem().bits(0) == other.elem().bits(0)
}

/// A part of `text`, with other types in the places of some, which are in order.
pub(super) fn edited(text: &str, range: Text, edits: &[(Written, Type)]) -> String {
    let (mut out, mut start) = (String::new(), range.start);
    for (written, ty) in edits {
        let before = Text { start, end: written.range.start }.of(text);
        // A function type that is a lone result needs the parentheses that its alias did not.
        if ty.text().starts_with('(') && code(before).trim_end().ends_with("->") {
            out.extend([before, "(", ty.text(), ")"]);
        } else {
            out.extend([before, ty.text()]);
        }
        start = written.range.end;
    }
    code(&(out + Text { start, ..range }.of(text)))
}
