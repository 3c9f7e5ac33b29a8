//! Attributes as values: two are equal only if MLIR reads them alike, whichever files they come from.

use crate::cursor::{Cursor, Parsed, Stop, is_word_byte};
use crate::parse::{Aliases, Types, constant};
use crate::{Module, Parts, limits};
use plumb_ir::{Constant, Scalar, Signedness, Symbol, Text, Type, Word, signed, symbol};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub type Dictionary = BTreeMap<String, Attribute>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Attribute {
    Unit,
    /// A number or dense elements.
    Constant(Constant),
    /// `[...]`
    Array(Vec<Attribute>),
    /// `array<T: ...>`
    DenseArray(Vec<Attribute>),
    Dictionary(Dictionary),
    /// Any other, as [`Reader::expand`] spells it.
    Other(String),
}

impl Attribute {
    /// The text of an [`Attribute::Other`].
    pub fn text(&self) -> Option<&str> {
        if let Attribute::Other(text) = self { Some(text) } else { None }
    }

    /// The value of an integer, extended by its sign unless it is unsigned or an `i1`.
    pub fn integer(&self) -> Option<Word> {
        match self {
            Attribute::Constant(it) if it.ty.is_scalar() => extended(it, 0),
            _ => None,
        }
    }

    /// The integers of an array, or of a vector with at most `limit` lanes.
    pub fn integers(&self, limit: usize) -> Option<Vec<Word>> {
        match self {
            Attribute::Array(parts) | Attribute::DenseArray(parts) => {
                parts.iter().map(Attribute::integer).collect()
            }
            Attribute::Constant(it) if !it.ty.is_scalar() => {
                let lanes = it.ty.shape().lanes().filter(|lanes| *lanes <= limit as u64)?;
                (0..lanes as usize).map(|lane| extended(it, lane)).collect()
            }
            _ => None,
        }
    }
}

fn extended(constant: &Constant, lane: usize) -> Option<Word> {
    match (constant.ty.elem(), constant.lane(lane)?) {
        (Scalar::BOOL | Scalar::Int(_, Signedness::Unsigned), word) => Some(word),
        (elem, word) => elem.is_int().then(|| signed(word, elem.bits(64)).as_u256()),
    }
}

/// Reads attributes with the aliases and resources of one file.
#[derive(Default)]
pub struct Reader<'s> {
    pub(crate) source: &'s str,
    aliases: Arc<Aliases>,
    /// The contents of each dialect resource, by its name and dialect.
    resources: FxHashMap<&'s str, BTreeMap<&'s str, Symbol>>,
    is_bare: bool,
    pub(crate) parts: Mutex<FxHashMap<Text, Option<Arc<Parts>>>>,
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
            let lane =
                |cursor: &mut Cursor| constant::read(literal(cursor)?, ty).map(Attribute::Constant);
            list(cursor, b'>', lane).map(Attribute::DenseArray)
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
        match ty.and_then(|ty| constant::read(literal, ty).ok()) {
            Some(constant) if constant.words().is_some() => Ok(Attribute::Constant(constant)),
            _ => (self.expand(&cursor.text[start..cursor.last]).map(Attribute::Other))
                .ok_or(Stop::Unsupported),
        }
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
