//! Types. What is not an integer, a float or a declared type in a known shape is opaque, and keeps its text.

use super::aliases::Aliases;
use crate::cursor::{Cursor, Parsed, Stop, code, invalid};
use crate::{Diagnostic, limits};
use plumb_ir::{Aggregate, Dim, Registry, Scalar, Shape, Type, symbol};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Reads types, and remembers each one by its text.
#[derive(Default)]
pub(crate) struct Types<'s> {
    pub aliases: Arc<Aliases>,
    seen: FxHashMap<&'s str, Type>,
    scalars: FxHashMap<Scalar, Type>,
    depth: usize,
}

/// The builtin types that take no lanes apart.
const OPAQUE_WORDS: [&str; 5] = ["memref", "complex", "tuple", "none", "token"];

pub(crate) fn is_type_word(word: &str) -> bool {
    matches!(word, "vector" | "tensor")
        || OPAQUE_WORDS.contains(&word)
        || Scalar::from_name(word).is_some()
}

/// Whether the type has a part whose spelling is not canonical, or that the verifier cannot see into.
pub(crate) fn has_opaque_part(ty: Type) -> bool {
    matches!(ty.elem(), Scalar::Opaque(_))
        || matches!(ty.shape(), Shape::Tensor { encoding: Some(_), .. })
}

/// Whether one type is opaque, and the other is too, or is a declared one that the first may spell another way.
pub(crate) fn may_differ_in_spelling(one: Type, other: Type) -> bool {
    let is_spelled = |ty: Type| has_opaque_part(ty) || ty.elem().declared().is_some();
    is_spelled(one) && is_spelled(other) && (has_opaque_part(one) || has_opaque_part(other))
}

/// Whether two types could be spellings of one: they differ only where neither can be seen into.
pub(crate) fn may_be_one_type(one: Type, other: Type) -> bool {
    match (one.fields(), other.fields()) {
        (Some((_, ones)), Some((_, others))) => {
            ones.len() == others.len()
                && ones.iter().zip(others).all(|(one, other)| may_be_one_type(*one, *other))
        }
        _ => {
            one == other
                || may_differ_in_spelling(one, other) && one.shape().dims() == other.shape().dims()
        }
    }
}

fn opaque(text: &str) -> Type {
    Type::scalar(Scalar::Opaque(symbol(&code(text))))
}

/// `ty` as the element of a shape.
fn element(ty: Type) -> Scalar {
    if ty.is_scalar() { ty.elem() } else { Scalar::Opaque(symbol(ty.text())) }
}

impl<'s> Types<'s> {
    pub fn with(aliases: Arc<Aliases>) -> Types<'s> {
        Types { aliases, ..Types::default() }
    }

    #[inline]
    pub fn read(&mut self, cursor: &mut Cursor<'s>) -> Parsed<Type> {
        let start = *cursor;
        cursor.skip_type()?;
        let text = &cursor.text[start.at..cursor.last];
        match self.seen.get(text) {
            Some(&ty) => Ok(ty),
            None => self.read_new(start, text),
        }
    }

    pub fn scalar(&mut self, elem: Scalar) -> Type {
        *self.scalars.entry(elem).or_insert_with(|| Type::scalar(elem))
    }

    /// Types between parentheses, or one without them.
    pub fn read_list(
        &mut self,
        cursor: &mut Cursor<'s>,
        out: &mut impl Extend<Type>,
    ) -> Parsed<()> {
        if !cursor.eat(b'(') {
            out.extend([self.read(cursor)?]);
            return Ok(());
        }
        while cursor.peek() != b')' {
            out.extend([self.read(cursor)?]);
            if !cursor.eat(b',') {
                break;
            }
        }
        cursor.expect(b')')
    }

    #[inline(never)]
    fn read_new(&mut self, start: Cursor<'s>, text: &'s str) -> Parsed<Type> {
        let ty = self.nested(start, |types| types.take_apart(start, text))?;
        self.seen.insert(text, ty);
        Ok(ty)
    }

    fn nested<T>(&mut self, at: Cursor, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == limits::NESTING {
            let limit = limits::NESTING;
            return invalid(at.at, format!("types nest deeper than the limit of {limit}"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn take_apart(&mut self, start: Cursor<'s>, text: &'s str) -> Parsed<Type> {
        let mut cursor = start;
        let Some(head) = cursor.word_or_name(b'!') else {
            return Ok(opaque(text));
        };
        let has_body = head.len() < text.len();
        match head {
            _ if let Some(&def) = self.aliases.declared.get(head) => Ok(self
                .declared(def, cursor, start.at + text.len())
                .unwrap_or_else(|| opaque(text))),
            "vector" | "tensor" => self.shaped(head, cursor),
            "!llvm.array" | "!llvm.struct" | "!spirv.array" | "!spirv.struct" => {
                Ok(self.container(head, cursor).unwrap_or_else(|| opaque(text)))
            }
            _ if head.starts_with('!') && (has_body || head.contains('.')) => Ok(opaque(text)),
            _ if head.starts_with('!') => self.aliases.types.get(head).copied().map_or_else(
                || invalid(start.at, format!("undefined symbol alias id '{}'", &head[1..])),
                Ok,
            ),
            _ if OPAQUE_WORDS.contains(&head) => Ok(opaque(text)),
            _ => match Scalar::from_name(head).filter(|_| !has_body) {
                Some(scalar) => Ok(Type::scalar(scalar)),
                None if is_too_wide(head) => {
                    let limit = Scalar::MAX_WIDTH;
                    invalid(start.at, format!("integer bitwidth is limited to {limit} bits"))
                }
                None => start.expected("non-function type"),
            },
        }
    }

    fn shaped(&mut self, head: &str, mut cursor: Cursor<'s>) -> Parsed<Type> {
        let is_vector = head == "vector";
        cursor.expect(b'<')?;
        let unranked = !is_vector && cursor.eat(b'*');
        let dims = if unranked {
            cursor.expect(b'x').map(|()| Vec::new())
        } else {
            dims(&mut cursor, is_vector)
        }?;
        let elem = element(self.read(&mut cursor)?);
        let shape = if is_vector {
            Shape::Vector(dims)
        } else if unranked {
            Shape::UnrankedTensor
        } else {
            let encoding = if cursor.eat(b',') { Some(cursor.skip_attribute()?) } else { None };
            let encoding = encoding.map(|text| symbol(&code(text.of(cursor.text))));
            Shape::Tensor { dims, encoding }
        };
        cursor.expect(b'>')?;
        Ok(Type::new(shape, elem))
    }

    /// An array or struct, unless it has a name, a stride, offsets or anything else that [`Type`] lacks.
    fn container(&mut self, head: &str, mut cursor: Cursor<'s>) -> Option<Type> {
        let is_llvm = head.starts_with("!llvm");
        cursor.eat(b'<').then_some(())?;
        let ty = if head.ends_with("array") {
            let size = cursor.digits()?.parse().ok()?;
            cursor.eat(b'x').then_some(())?;
            let part = self.part(&mut cursor, is_llvm)?;
            match part.shape() {
                Shape::Scalar if !is_llvm => Type::new(Shape::SpirvArray(size), part.elem()),
                inner @ (Shape::Scalar | Shape::Vector(_) | Shape::LlvmArray(..)) if is_llvm => {
                    Type::new(Shape::LlvmArray(size, Box::new(inner.clone())), part.elem())
                }
                _ => return None,
            }
        } else {
            cursor.eat(b'(').then_some(())?;
            let mut fields = Vec::new();
            let mut length = 0;
            while fields.is_empty() || cursor.eat(b',') {
                let field = self.part(&mut cursor, is_llvm)?;
                length += field.text().len();
                (length <= limits::TYPE_BYTES).then_some(())?;
                fields.push(field);
            }
            cursor.eat(b')').then_some(())?;
            let kind = if is_llvm { Aggregate::LlvmStruct } else { Aggregate::SpirvStruct };
            Type::aggregate(kind, fields)
        };
        (cursor.eat(b'>') && ty.text().len() <= limits::TYPE_BYTES).then_some(ty)
    }

    /// A type inside an array or struct. The LLVM dialect leaves out its own name there.
    pub fn part(&mut self, cursor: &mut Cursor<'s>, is_llvm: bool) -> Option<Type> {
        let start = *cursor;
        let mut body = start;
        let Some(word) = body.word().filter(|word| is_llvm && !is_type_word(word)) else {
            return self.read(cursor).ok();
        };
        cursor.skip_type().ok()?;
        let known = match word {
            "array" => self.nested(start, |types| Ok(types.container("!llvm.array", body))),
            "struct" => self.nested(start, |types| Ok(types.container("!llvm.struct", body))),
            _ => Ok(None),
        };
        let text = &cursor.text[start.at..cursor.last];
        Some(known.ok()?.unwrap_or_else(|| opaque(&format!("!llvm.{text}"))))
    }
}

fn is_too_wide(word: &str) -> bool {
    let digits = word.trim_start_matches(['s', 'u']).strip_prefix('i').unwrap_or("");
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

pub(crate) fn dims(cursor: &mut Cursor, is_vector: bool) -> Parsed<Vec<Dim>> {
    let mut dims = Vec::new();
    loop {
        let at = cursor.at;
        let scalable = is_vector && cursor.eat(b'[');
        if !is_vector && cursor.eat(b'?') {
            dims.push(Dim::Dynamic);
        } else if let Some(digits) = cursor.digits() {
            let Ok(size) = digits.parse::<i64>().map(i64::cast_unsigned) else {
                return invalid(at, "invalid dimension");
            };
            if is_vector && size == 0 {
                return invalid(at, "vector types must have positive constant sizes");
            }
            dims.push(if scalable { Dim::Scalable(size) } else { Dim::Fixed(size) });
        } else if scalable {
            return invalid(at, "invalid dimension");
        } else {
            return Ok(dims);
        }
        if dims.len() > limits::NESTING {
            return invalid(at, format!("the rank is above the limit of {}", limits::NESTING));
        }
        if scalable {
            cursor.expect(b']')?;
        }
        if !cursor.eat(b'x') {
            return cursor.expected("'x' in dimension list");
        }
    }
}

/// Reads a type, such as `vector<4xi8>`.
pub fn parse_type(text: &str) -> Result<Type, Diagnostic> {
    parse_declared_type(&Registry::default(), text)
}

/// The same, where a type that `registry` declares is not opaque.
pub fn parse_declared_type(registry: &Registry, text: &str) -> Result<Type, Diagnostic> {
    let mut cursor = Cursor::new(text);
    match Types::with(Aliases::of(registry).into()).read(&mut cursor) {
        Ok(ty) if cursor.peek() == 0 => Ok(ty),
        Err(Stop::Invalid(error)) => Err(*error),
        _ => Err(Diagnostic::error(cursor.at as u32, "expected the end of the type")),
    }
}
