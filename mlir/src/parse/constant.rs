//! Constants, in every builtin spelling.

use crate::cursor::{Cursor, Parsed, Stop, code_pieces, invalid};
use crate::limits;
use bytestring::ByteString;
use plumb_ir::{
    Constant, Dim, FloatKind, Lanes, Rounding, Scalar, Shape, Signedness, Type, WORD_BITS, Word,
    Words, low_mask,
};

/// The type that MLIR gives the literal at `cursor` when none is written.
pub(crate) fn default_type(mut cursor: Cursor) -> Parsed<Scalar> {
    cursor.eat(b'-');
    match cursor.number().or_else(|| cursor.word()) {
        Some("true" | "false") => Ok(Scalar::BOOL),
        Some("dense" | "dense_resource" | "sparse") => {
            cursor.skip_brackets()?;
            cursor.expected("':'")
        }
        Some(token) if !token.as_bytes()[0].is_ascii_digit() => Err(Stop::Unsupported),
        Some(token) if token.contains('.') => Ok(Scalar::Float(FloatKind::F64)),
        Some(_) => Ok(Scalar::int(64)),
        None => Err(Stop::Unsupported),
    }
}

/// Keeps a part of the text that is being read.
type Share<'a> = &'a dyn Fn(&str) -> ByteString;

/// Reads all of `cursor`, which is a literal without its type, as a constant of type `ty`.
pub(crate) fn read(mut cursor: Cursor, ty: Type, share: Share) -> Parsed<Constant> {
    let (start, text) = (cursor.at, cursor.text);
    let mut body = cursor;
    let word = body.word();
    let is_elements = matches!(word, Some("dense" | "dense_resource" | "sparse"));
    let is_lane =
        matches!(word, Some("true" | "false")) || matches!(cursor.peek(), b'-' | b'0'..=b'9');
    let is_computable = (1..=WORD_BITS).contains(&ty.elem().bits(64));
    let constant = match (ty.elem(), ty.is_scalar()) {
        (Scalar::Opaque(_), true) => return Err(Stop::Unsupported),
        (elem, true) if let Some(types) = elem.parts() => {
            return parts(cursor, &types)
                .map(|word| Constant::splat(ty, word))
                .map_err(|_| Stop::Unsupported);
        }
        _ if !is_elements && !is_lane => return Err(Stop::Unsupported),
        (_, true) if is_elements => invalid(start, "elements literal must be a shaped type"),
        (_, false) if is_lane => {
            invalid(start, format!("a constant of type '{ty}' is written 'dense<...>'"))
        }
        _ if !ty.shape().has_constants() => {
            invalid(start, "elements literal type must have static shape")
        }
        (Scalar::Opaque(_) | Scalar::Declared(_), _) => Err(Stop::Unsupported),
        _ if is_computable && is_lane => {
            lane(&mut cursor, ty.elem()).map(|word| Constant::splat(ty, word))
        }
        _ if is_computable && word == Some("dense") => dense(body, ty, share),
        _ => Err(Stop::Unsupported),
    };
    match constant {
        Err(Stop::Unsupported) => {
            let code = match Vec::from_iter(code_pieces(&text[start..]))[..] {
                [whole] => share(whole),
                ref pieces => pieces.concat().into(),
            };
            Ok(Constant { ty, lanes: Lanes::Opaque(code) })
        }
        constant => constant,
    }
}

/// `[1.0 : f32, 2.0 : f32]`. Its type may be left out of a part that has it by default.
fn parts(mut cursor: Cursor, types: &[Scalar]) -> Parsed<Word> {
    let (mut whole, mut offset) = (Word::ZERO, 0);
    for ty in types {
        cursor.expect(if offset == 0 { b'[' } else { b',' })?;
        let default = default_type(cursor)?;
        whole |= lane(&mut cursor, *ty)? << offset;
        let written = if cursor.eat(b':') {
            cursor.word().and_then(Scalar::from_name)
        } else {
            Some(default)
        };
        (written == Some(*ty)).then_some(()).ok_or(Stop::Unsupported)?;
        offset += ty.bits(64);
    }
    cursor.expect(b']').map(|()| whole)
}

fn dense(mut cursor: Cursor, ty: Type, share: Share) -> Parsed<Constant> {
    cursor.expect(b'<')?;
    let lanes = || ty.shape().lanes().filter(|lanes| (1..=limits::CONSTANT_LANES).contains(lanes));
    let constant = match cursor.peek() {
        b'>' if ty.shape().lanes() == Some(0) => return Err(Stop::Unsupported),
        b'"' => Constant::new(ty, blob(&mut cursor, ty.elem(), lanes(), share)?),
        b'[' => {
            let (Some(lanes), Shape::Vector(dims) | Shape::Tensor { dims, .. }) =
                (lanes(), ty.shape())
            else {
                return Err(Stop::Unsupported);
            };
            let mut words = Vec::with_capacity((lanes as usize).min(cursor.rest().len()));
            list(&mut cursor, ty, dims, &mut words)?;
            Constant::from_words(ty, words)
        }
        _ => Constant::splat(ty, lane(&mut cursor, ty.elem())?),
    };
    cursor.expect(b'>')?;
    Ok(constant)
}

fn list(cursor: &mut Cursor, ty: Type, dims: &[Dim], words: &mut Vec<Word>) -> Parsed<()> {
    let mismatch =
        |at| invalid(at, format!("the shape of the elements literal does not match '{ty}'"));
    let Some((size, inner)) = dims.split_first() else {
        if cursor.peek() == b'[' {
            return mismatch(cursor.at);
        }
        words.push(lane(cursor, ty.elem())?);
        return Ok(());
    };
    for index in 0..size.fixed().unwrap_or(0) {
        if !cursor.eat(if index == 0 { b'[' } else { b',' }) {
            return mismatch(cursor.at);
        }
        list(cursor, ty, inner, words)?;
    }
    if cursor.eat(b']') { Ok(()) } else { mismatch(cursor.at) }
}

/// `"0x..."`: the little-endian bytes of one lane or of all. MLIR 22 packs eight `i1` in a byte.
fn blob(cursor: &mut Cursor, elem: Scalar, lanes: Option<u64>, share: Share) -> Parsed<Words> {
    let (at, width) = (cursor.at, elem.bits(64));
    let not_hex = || invalid(at, "expected string containing hex digits starting with `0x`");
    let Some(digits) = cursor.string()?.strip_prefix("0x").filter(|it| it.len() % 2 == 0) else {
        return not_hex();
    };
    let read = |width| Words::from_hex(width, share(digits)).map_or_else(not_hex, Ok);
    let (length, size) = (digits.len() / 2, width.div_ceil(8) as usize);
    let words = match lanes.map(|lanes| lanes as usize) {
        _ if width == 1 && (digits == "00" || digits.eq_ignore_ascii_case("FF")) => {
            Words::splat((digits != "00").into())
        }
        Some(lanes) if width == 1 && length == lanes.div_ceil(8) => {
            let bytes = read(8)?;
            let bit = |lane| Some(bytes.at(lane / 8) >> (lane % 8) as u32 & 1);
            Words::try_from_fn(1, lanes, bit).ok_or(Stop::Unsupported)?
        }
        lanes
            if width > 1
                && (length == size || lanes == Some(length / size) && length % size == 0) =>
        {
            read(width)?
        }
        _ if !const_hex::check_raw(digits) => return not_hex(),
        Some(_) if width > 1 => {
            return invalid(at, "elements hex data size is invalid for provided type");
        }
        _ => return Err(Stop::Unsupported),
    };
    let fits = width % 8 == 0 || words.iter().all(|word| word <= low_mask(width));
    if fits { Ok(words) } else { Err(Stop::Unsupported) }
}

pub(super) fn lane(cursor: &mut Cursor, elem: Scalar) -> Parsed<Word> {
    let at = cursor.at;
    let negative = cursor.eat(b'-');
    let Some(token) = cursor.number() else {
        return match cursor.word().filter(|_| !negative) {
            Some(word @ ("true" | "false")) if matches!(elem, Scalar::Int(1, _)) => {
                Ok(Word::from(word == "true"))
            }
            Some("true" | "false") => invalid(at, "expected i1 type for 'true' or 'false' values"),
            _ => invalid(at, "expected element literal of primitive type"),
        };
    };
    let width = elem.bits(64);
    match elem {
        Scalar::Float(kind) if token.contains('.') => {
            let value: f64 = token.parse().map_err(|_| Stop::Unsupported)?;
            float_bits(kind, if negative { -value } else { value }).ok_or(Stop::Unsupported)
        }
        Scalar::Float(_) if !token.starts_with("0x") => invalid(
            at,
            "unexpected decimal integer literal for a floating point value; add a trailing dot",
        ),
        Scalar::Float(_) if negative => {
            invalid(at, "hexadecimal float literal should not have a leading minus")
        }
        Scalar::Float(_) => integer(token)
            .filter(|bits| *bits <= low_mask(width))
            .map_or_else(|| invalid(at, "hexadecimal float constant out of range for type"), Ok),
        _ if token.contains('.') => {
            invalid(at, "floating point value not valid for specified type")
        }
        Scalar::Int(_, Signedness::Unsigned) if negative => {
            invalid(at, "negative integer literal not valid for unsigned integer type")
        }
        _ => {
            let is_signed = matches!(elem, Scalar::Index | Scalar::Int(_, Signedness::Signed));
            let largest = match (negative, is_signed) {
                (true, _) => Word::ONE << (width - 1),
                (false, true) => low_mask(width - 1),
                (false, false) => low_mask(width),
            };
            match integer(token).filter(|magnitude| *magnitude <= largest) {
                Some(magnitude) if negative => Ok(magnitude.wrapping_neg() & low_mask(width)),
                Some(magnitude) => Ok(magnitude),
                None => invalid(at, "integer constant out of range for attribute"),
            }
        }
    }
}

fn integer(token: &str) -> Option<Word> {
    match token.strip_prefix("0x") {
        Some(digits) => Word::from_str_radix(digits, 16).ok(),
        None => token.parse::<u64>().map(Word::from).ok().or_else(|| token.parse().ok()),
    }
}

/// The bits that MLIR gives a decimal literal: it rounds to `f64` first, and from there to the type.
pub(crate) fn float_bits(kind: FloatKind, value: f64) -> Option<Word> {
    match kind {
        FloatKind::F64 => Some(value.to_bits().into()),
        FloatKind::F32 => Some((value as f32).to_bits().into()),
        _ if !kind.is_modelled() => None,
        _ => {
            let bits = kind.round_f64(value, Rounding::NearestEven);
            let back = kind.to_f64(bits);
            // What overflows to NaN is not relied on, nor how a scale rounds.
            // MLIR prints a power of two to six digits.
            let is_near = (value / back - 1.0).abs() < 1e-5;
            let is_sure = match kind.is_scale() {
                true => is_near,
                false => !back.is_nan() && (value.is_finite() || kind.has_nan()),
            };
            is_sure.then_some(bits)
        }
    }
}
