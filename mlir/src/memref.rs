//! Memref types. To the rest of Plumb they are opaque.

use crate::affine::{AffineExpr, AffineMap, AffineOp, natural};
use crate::cursor::Cursor;
use crate::parse::dims;
use crate::reader::Reader;
use plumb_ir::Type;

/// A ranked memref with a strided layout. `None` stands for what is dynamic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemrefType {
    pub dims: Vec<Option<u64>>,
    pub elem: Type,
    pub strides: Vec<Option<i64>>,
    pub offset: Option<i64>,
    /// Whether it has the default layout, in which each stride is the product of the sizes after it.
    pub is_identity: bool,
    /// Its memory space, unless that is the default.
    pub space: Option<String>,
}

impl MemrefType {
    /// `None` if `ty` is no memref, is unranked, or has a layout that is not strided.
    pub fn of(reader: &Reader, ty: Type) -> Option<MemrefType> {
        let (dims, elem, mut cursor) = head(reader, ty)?;
        let mut attributes = Vec::new();
        while cursor.eat(b',') {
            attributes.push(reader.attribute(&mut cursor).ok()?);
        }
        cursor.eat(b'>').then_some(())?;
        let is_layout =
            |text: &str| ["strided <", "affine_map <"].iter().any(|it| text.starts_with(it));
        let (layout, space) = match &attributes[..] {
            [] => (None, None),
            [layout] if layout.text().is_some_and(is_layout) => (Some(layout), None),
            [space] => (None, Some(space)),
            [layout, space] => (Some(layout), Some(space)),
            _ => return None,
        };
        let space = match space.map(|space| (space.integer(), space.text())) {
            None => None,
            Some((Some(number), _)) => (number != 0).then(|| number.to_string()),
            Some((None, text)) => Some(text?.to_owned()),
        };
        let map = layout.and_then(AffineMap::of);
        let identity = (0..dims.len()).map(AffineExpr::Dim).collect();
        let identity = AffineMap { dims: dims.len(), symbols: 0, results: identity };
        let is_identity = layout.is_none() || map.as_ref() == Some(&identity);
        let (strides, offset) = match map {
            _ if is_identity => (contiguous(&dims)?, Some(0)),
            Some(map) => linear(&map)?,
            None => strided(layout?.text()?)?,
        };
        let memref = MemrefType { dims, elem, strides, offset, is_identity, space };
        Some(memref).filter(|it| it.strides.len() == it.dims.len())
    }

    /// The sizes and the element type of a ranked memref, whatever its layout.
    pub fn shape_of(reader: &Reader, ty: Type) -> Option<(Vec<Option<u64>>, Type)> {
        head(reader, ty).map(|(dims, elem, _)| (dims, elem))
    }
}

fn head(reader: &Reader, ty: Type) -> Option<(Vec<Option<u64>>, Type, Cursor<'static>)> {
    let mut cursor = Cursor::new(ty.text());
    (cursor.eat_token("memref") && cursor.eat(b'<')).then_some(())?;
    let dims = dims(&mut cursor, false).ok()?.into_iter().map(|dim| dim.fixed()).collect();
    Some((dims, reader.read_type(&mut cursor).ok()?, cursor))
}

type Layout = (Vec<Option<i64>>, Option<i64>);

fn contiguous(dims: &[Option<u64>]) -> Option<Vec<Option<i64>>> {
    let mut strides = vec![Some(1i64); dims.len()];
    for at in (1..dims.len()).rev() {
        strides[at - 1] = match strides[at].zip(dims[at]) {
            Some((stride, size)) => Some(stride.checked_mul(size.try_into().ok()?)?),
            None => None,
        };
    }
    Some(strides)
}

/// Reads `strided<[4, ?], offset: 2>`.
fn strided(text: &str) -> Option<Layout> {
    let number = |cursor: &mut Cursor| match cursor.eat(b'?') {
        true => Some(None),
        false if cursor.eat(b'-') => Some(Some(-natural(cursor)?)),
        false => Some(Some(natural(cursor)?)),
    };
    let (mut cursor, mut strides) = (Cursor::new(text), Vec::new());
    (cursor.eat_token("strided") && cursor.eat(b'<') && cursor.eat(b'[')).then_some(())?;
    while !cursor.eat(b']') {
        (strides.is_empty() || cursor.eat(b',')).then_some(())?;
        strides.push(number(&mut cursor)?);
    }
    let has_offset = cursor.eat(b',') && cursor.eat_token("offset") && cursor.eat(b':');
    let offset = if has_offset { number(&mut cursor)? } else { Some(0) };
    cursor.eat(b'>').then_some((strides, offset))
}

/// The layout of a map that is a sum of dimensions, each times a number or a symbol of its own.
fn linear(map: &AffineMap) -> Option<Layout> {
    use AffineExpr::*;
    let [sum] = &map.results[..] else { return None };
    // The offset comes last.
    let (mut factors, mut is_used) = (vec![None; map.dims + 1], vec![false; map.symbols]);
    let mut terms = vec![sum];
    while let Some(term) = terms.pop() {
        let (at, factor) = match term {
            Binary(AffineOp::Add, left, right) => {
                terms.extend([&**left, right]);
                continue;
            }
            Binary(AffineOp::Mul, left, right) => match (&**left, &**right) {
                (Dim(at), factor) | (factor, Dim(at)) => (*at, factor),
                _ => return None,
            },
            Dim(at) => (*at, &Constant(1)),
            _ => (map.dims, term),
        };
        let factor = match factor {
            Constant(number) => Some(*number),
            Symbol(symbol) if !std::mem::replace(&mut is_used[*symbol], true) => None,
            _ => return None,
        };
        factors[at].replace(factor).is_none().then_some(())?;
    }
    let offset = factors.pop()?.unwrap_or(Some(0));
    Some((factors.into_iter().map(|factor| factor.unwrap_or(Some(0))).collect(), offset))
}
