//! Reads the text of foreign ops into attributes and tokens.

use crate::attribute::{Attribute, Dictionary};
use crate::cursor::{Cursor, Parsed, Stop, code, is_word_byte, starts_word};
use crate::parse::{Aliases, Types, constant, is_type_word};
use crate::parts::{Parts, Token};
use crate::{Module, limits};
use plumb_ir::{ForeignOp, Piece, Symbol, Text, Type, symbol};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Reads attributes with the aliases and resources of one file.
#[derive(Default)]
pub struct Reader<'s> {
    source: &'s str,
    aliases: Arc<Aliases>,
    /// The contents of each dialect resource, by its name and dialect.
    resources: FxHashMap<&'s str, BTreeMap<&'s str, Symbol>>,
    is_bare: bool,
    is_verbatim: bool,
    parts: Mutex<FxHashMap<Text, Option<Arc<Parts>>>>,
}

impl<'s> Reader<'s> {
    pub fn new(source: &'s str, module: &Module) -> Reader<'s> {
        let mut reader = Reader { source, aliases: module.aliases.clone(), ..Reader::default() };
        for text in module.prologue.iter().chain(&module.epilogue) {
            if let Some(inside) = text.of(source).strip_prefix("{-#") {
                reader.add_resources(Cursor::new(inside));
            }
        }
        reader
    }

    /// One that leaves aliases and resources as their names.
    pub fn bare(source: &'s str) -> Reader<'s> {
        Reader { source, is_bare: true, ..Reader::default() }
    }

    /// One whose [`Attribute::Other`] is spelled as it was written, and so is valid MLIR.
    pub fn verbatim(source: &'s str, module: &Module) -> Reader<'s> {
        Reader { source, aliases: module.aliases.clone(), is_verbatim: true, ..Reader::default() }
    }

    /// The same kind of reader, for text that is in no file.
    pub(crate) fn outside_file(&self) -> Reader<'static> {
        Reader { is_verbatim: self.is_verbatim, ..Reader::default() }
    }

    /// Notes each `name: value` of the sections at `cursor`, under the group that it stands in.
    fn add_resources(&mut self, mut cursor: Cursor<'s>) {
        let (mut section, mut group, mut depth) = ("", "", 0);
        while cursor.peek() != 0 {
            let Some(name) = cursor.key() else {
                depth -= i32::from(cursor.peek() == b'}');
                match cursor.skip_token() {
                    Ok(()) => continue,
                    Err(_) => return,
                }
            };
            cursor.eat(b':');
            if cursor.eat(b'{') {
                *(if depth == 0 { &mut section } else { &mut group }) = name;
                depth += 1;
            } else if let Some(value) = cursor.key().filter(|_| section == "dialect_resources") {
                self.resources.entry(name).or_default().insert(group, symbol(value));
            }
        }
    }

    pub(crate) fn read_type(&self, cursor: &mut Cursor) -> Parsed<Type> {
        Types::with(self.aliases.clone()).read(cursor)
    }

    /// The tokens of `text` with a space between each two. Aliases and resources are replaced by what
    /// they stand for, decimal floats have one spelling, and locations are dropped. `None` if it is too long,
    /// or names a resource that the file lacks.
    pub fn expand(&self, text: &str) -> Option<String> {
        let (mut out, mut open) = (String::new(), vec![Cursor::new(text)]);
        let mut budget = limits::TARGET_BYTES + text.len() + self.source.len();
        while let Some(cursor) = open.last_mut() {
            if cursor.peek() == 0 {
                open.pop();
                continue;
            } else if cursor.rest().starts_with(b"loc(") {
                cursor.location().ok()?;
                continue;
            }
            let (start, number) = (cursor.at, number(cursor));
            if number.is_none() {
                cursor.skip_token().ok()?;
            }
            let token = &cursor.text[start..cursor.last];
            budget = budget.checked_sub(token.len())?;
            let alias = (self.aliases.attributes.get(token).map(|it| it.of(self.source)))
                .or_else(|| self.aliases.types.get(token).map(|it| it.text()));
            if let Some(alias) = alias.filter(|_| cursor.peek() != b'<') {
                open.push(Cursor::new(alias));
                continue;
            }
            let resource = self.resources.get(token.trim_matches('"'));
            if resource.is_none() && !self.is_bare && out.ends_with("dense_resource <") {
                return None;
            }
            out.extend([if out.is_empty() { "" } else { " " }, number.as_deref().unwrap_or(token)]);
            // Equal contents are interned at one address, which spares copying them.
            for (dialect, contents) in resource.into_iter().flatten() {
                out += &format!("={dialect}:{:p}", contents.as_ref());
            }
        }
        Some(out)
    }

    /// Reads all of `text` as the entries of a dictionary, without its braces.
    pub fn entries(&self, text: &str) -> Option<Dictionary> {
        let text = format!("{{{text}}}");
        let mut cursor = Cursor::new(&text);
        match self.attribute(&mut cursor).ok()? {
            Attribute::Dictionary(entries) if cursor.peek() == 0 => Some(entries),
            _ => None,
        }
    }

    pub(crate) fn attribute(&self, cursor: &mut Cursor) -> Parsed<Attribute> {
        self.nested(cursor, 0, &mut (limits::TARGET_BYTES + cursor.text.len()))
    }

    /// `budget` bounds the text that is read, since aliases of aliases may repeat without end.
    fn nested(&self, cursor: &mut Cursor, depth: usize, budget: &mut usize) -> Parsed<Attribute> {
        *budget =
            budget.checked_sub(1).filter(|_| depth < limits::NESTING).ok_or(Stop::Unsupported)?;
        let mut part = |cursor: &mut Cursor| self.nested(cursor, depth + 1, budget);
        let mut ahead = *cursor;
        let alias = ahead.name(b'#').and_then(|it| self.aliases.attributes.get(it.of(ahead.text)));
        if let Some(alias) = alias.filter(|_| ahead.peek() != b'<') {
            *cursor = ahead;
            let attribute = part(&mut Cursor::over(self.source, *alias))?;
            *budget = budget.saturating_sub(alias.of(self.source).len());
            Ok(attribute)
        } else if cursor.eat(b'[') {
            list(cursor, b']', part).map(Attribute::Array)
        } else if cursor.eat(b'{') {
            let entries = list(cursor, b'}', |cursor| {
                // A name with an escape in it could be another spelling of any.
                let name = cursor.key().filter(|it| !it.contains('\\')).ok_or(Stop::Unsupported)?;
                let value = if cursor.eat(b'=') { part(cursor)? } else { Attribute::Unit };
                Ok((name.to_owned(), value))
            })?;
            let (count, entries) = (entries.len(), Dictionary::from_iter(entries));
            (entries.len() == count)
                .then_some(Attribute::Dictionary(entries))
                .ok_or(Stop::Unsupported)
        } else if cursor.eat_token("unit") {
            Ok(Attribute::Unit)
        } else if cursor.eat_token("array") {
            cursor.expect(b'<')?;
            let ty = self.read_type(cursor)?;
            cursor.eat(b':');
            let lane = |cursor: &mut Cursor| {
                constant::read(literal(cursor)?, ty, &|it| it.into()).map(Attribute::Constant)
            };
            Ok(match list(cursor, b'>', lane)? {
                none if none.is_empty() && self.is_verbatim => {
                    Attribute::Other(format!("array<{ty}>"))
                }
                lanes => Attribute::DenseArray(lanes),
            })
        } else {
            self.leaf(cursor)
        }
    }

    /// A colon after a literal is taken only if a type follows, since an op's own syntax may go on there.
    fn leaf(&self, cursor: &mut Cursor) -> Parsed<Attribute> {
        let (start, literal) = (cursor.at, literal(cursor)?);
        let mut ahead = *cursor;
        let takes_type = !matches!(literal.peek(), b'@' | b't' | b'f') && ahead.eat(b':');
        let written = takes_type.then(|| self.read_type(&mut ahead).ok()).flatten();
        if written.is_some() {
            *cursor = ahead;
        }
        let ty = written.or_else(|| constant::default_type(literal).ok().map(Type::scalar));
        let ty = ty.filter(|ty| !ty.text().contains(['#', '!']));
        match ty.and_then(|ty| constant::read(literal, ty, &|it| it.into()).ok()) {
            Some(constant) if constant.words().is_some() => Ok(Attribute::Constant(constant)),
            _ if self.is_verbatim => Ok(Attribute::Other(code(&cursor.text[start..cursor.last]))),
            _ => (self.expand(&cursor.text[start..cursor.last]).map(Attribute::Other))
                .ok_or(Stop::Unsupported),
        }
    }
}

impl Reader<'_> {
    /// `None` if some of the op's text cannot be read. An op of the source is read only once.
    pub fn parts(&self, op: &ForeignOp) -> Option<Arc<Parts>> {
        let read = || self.read_parts(op).map(Arc::new);
        if op.origin.is_empty() {
            return read();
        }
        let mut known = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(op.origin).or_insert_with(read).clone()
    }

    /// Whether `op` is in generic form, and its tokens with each dictionary in its place. A type after
    /// a literal is a token of its own.
    pub fn tokens(&self, op: &ForeignOp) -> Option<(bool, Vec<Token>)> {
        self.scan(op, false)
    }

    fn scan(&self, op: &ForeignOp, literals_take_types: bool) -> Option<(bool, Vec<Token>)> {
        let (mut is_generic, mut tokens) = (false, Vec::new());
        for (at, piece) in op.pieces.iter().enumerate() {
            let mut cursor = match piece {
                Piece::Text(text) => Cursor::over(self.source, *text),
                Piece::Made(text) => Cursor::new(text),
                Piece::Use(_) | Piece::Argument(_) => {
                    tokens.push(Token::Value);
                    continue;
                }
                Piece::Region(_) => {
                    tokens.push(Token::Region);
                    continue;
                }
            };
            if at == 0 {
                cursor.skip_results();
                is_generic = cursor.peek() == b'"';
                cursor.key()?;
            }
            while cursor.peek() != 0 {
                if cursor.location().ok()?.is_empty() {
                    tokens.push(self.token(&mut cursor, literals_take_types).ok()?);
                }
            }
        }
        Some((is_generic, tokens))
    }

    fn read_parts(&self, op: &ForeignOp) -> Option<Parts> {
        let (is_generic, tokens) = self.scan(op, true)?;
        let mut parts = Parts { is_generic, ..Parts::default() };
        let mut depth = 0;
        for token in tokens {
            depth += i32::from(token == Token::Mark('(')) - i32::from(token == Token::Mark(')'));
            match token {
                Token::Dictionary(entries) if depth == 0 => {
                    let is_named = matches!(parts.tokens.last(), Some(Token::Keyword(it)) if it == "attributes");
                    if entries.is_empty() && !parts.is_generic && !is_named {
                        parts.empty_braces.push(parts.tokens.len());
                    }
                    for (name, value) in entries {
                        parts.attributes.insert(name, value).is_none().then_some(())?;
                    }
                    parts
                        .tokens
                        .pop_if(|it| matches!(it, Token::Keyword(it) if it == "attributes"));
                }
                token => parts.tokens.push(token),
            }
        }
        Some(parts)
    }

    /// Takes `{ dialect.op {attributes} }`, as a dictionary of one dictionary.
    fn payload(&self, cursor: &mut Cursor) -> Option<Token> {
        let mut ahead = *cursor;
        let name = ahead.eat(b'{').then(|| ahead.word())?.filter(|_| ahead.peek() == b'{')?;
        let attributes = self.attribute(&mut ahead).ok().filter(|_| ahead.eat(b'}'))?;
        *cursor = ahead;
        Some(Token::Dictionary([(name.to_owned(), attributes)].into()))
    }

    fn token(&self, cursor: &mut Cursor, literals_take_types: bool) -> Parsed<Token> {
        let (start, mut ahead) = (*cursor, *cursor);
        let word = ahead.word();
        let is_literal = match word {
            Some(word) => {
                ahead.peek() == b'<' && ahead.is_glued() || ["true", "false"].contains(&word)
            }
            None => b"{\"@#-0123456789".contains(&start.peek()),
        };
        if start.peek() == b'!' || word.is_some_and(is_type_word) {
            if let Ok(ty) = self.read_type(cursor) {
                return Ok(Token::Type(ty));
            }
            *cursor = start;
        } else if cursor.eat_token("->") {
            return Ok(Token::Mark('-'));
        } else if ahead.eat(b'-') && word.is_none() && ahead.number().is_none() {
            cursor.bump();
            return Ok(Token::Keyword("-".into()));
        } else if let Some(payload) = self.payload(cursor) {
            return Ok(payload);
        } else if !is_literal {
            cursor.skip_token()?;
            let text = &cursor.text[start.at..cursor.last];
            return match start.peek() {
                b'^' => Ok(Token::Successor(text.to_owned())),
                first if starts_word(first) => Ok(Token::Keyword(text.to_owned())),
                mark if text.len() == 1 => Ok(Token::Mark(mark.into())),
                _ => Err(Stop::Unsupported),
            };
        }
        let attribute = match literals_take_types {
            true => self.attribute(cursor),
            false => self.attribute(&mut literal(cursor)?),
        };
        Ok(match attribute? {
            Attribute::Dictionary(entries) => Token::Dictionary(entries),
            attribute => Token::Literal(attribute),
        })
    }

    /// The label of a block, from its header.
    pub fn label(&self, block: &plumb_ir::Block) -> Option<&str> {
        Some(Cursor::over(self.source, block.header).name(b'^')?.of(self.source))
    }
}

/// Takes a literal without its type, and gives a cursor over it alone.
fn literal<'t>(cursor: &mut Cursor<'t>) -> Parsed<Cursor<'t>> {
    let start = cursor.at;
    cursor.skip_literal()?;
    Ok(Cursor::over(cursor.text, cursor.since(start)))
}

/// Parts with commas between them, and then `closer`.
fn list<'t, T>(
    cursor: &mut Cursor<'t>,
    closer: u8,
    mut part: impl FnMut(&mut Cursor<'t>) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    let mut parts = Vec::new();
    while !cursor.eat(closer) {
        if !parts.is_empty() {
            cursor.expect(b',')?;
        }
        parts.push(part(cursor)?);
    }
    Ok(parts)
}

/// Takes a number, unless it starts a shape such as `4x4xf32`.
fn number(cursor: &mut Cursor) -> Option<String> {
    let mut ahead = *cursor;
    let token = ahead.number().filter(|_| !is_word_byte(ahead.byte(ahead.last)))?;
    *cursor = ahead;
    Some(match token.parse::<f64>() {
        Ok(value) if token.contains('.') => format!("{value:?}"),
        // Hex may be an integer or the bits of a float, so it stays as it is.
        _ => token.to_owned(),
    })
}
