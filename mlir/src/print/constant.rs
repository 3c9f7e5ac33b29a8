//! Constants, spelled so that MLIR reads back the same bits.

use super::Printed;
use crate::parse::float_bits;
use plumb_ir::{
    Constant, FloatKind, Lanes, Scalar, Signedness, Type, Word, Words, low_mask, signed,
};
use std::fmt::Write;

/// A constant as an attribute: `1 : i32`, `true`, `dense<[1, 2]> : vector<2xi8>`.
pub fn print_constant(constant: &Constant) -> String {
    let mut out = Printed::default();
    write_typed(&mut out, constant);
    out.into_string()
}

pub(super) fn write_typed(out: &mut Printed, constant: &Constant) {
    let elem = constant.ty.elem();
    write_bare(out, constant);
    if !(constant.ty.is_scalar() && (elem == Scalar::BOOL || elem.parts().is_some())) {
        out.push_str(" : ");
        out.push_str(constant.ty.text());
    }
}

pub(super) fn write_bare(out: &mut Printed, constant: &Constant) {
    let elem = constant.ty.elem();
    match &constant.lanes {
        Lanes::Opaque(text) => out.push_shared(text, |it| text.slice_ref(it)),
        Lanes::Words(words) if constant.ty.is_scalar() && elem.parts().is_some() => {
            for (index, (ty, part)) in parts(elem, words.at(0)).enumerate() {
                out.push_str(if index == 0 { "[" } else { ", " });
                write_typed(out, &Constant::splat(Type::scalar(ty), part));
            }
            out.push(']');
        }
        Lanes::Words(words) if constant.ty.is_scalar() => write_lane(out, elem, words.at(0)),
        Lanes::Words(words) => {
            out.push_str("dense<");
            match (words.len(), words.as_hex()) {
                (0, _) => {}
                (1, _) => write_lane(out, elem, words.at(0)),
                (_, Some(digits)) => {
                    out.push_str("\"0x");
                    out.push_digits(digits.clone());
                    out.push('"');
                }
                _ => {
                    let dims = constant.ty.shape().dims().unwrap_or_default();
                    let sizes: Vec<_> = dims.iter().filter_map(|dim| dim.fixed()).collect();
                    write_list(out, elem, &sizes, words, &mut 0);
                }
            }
            out.push('>');
        }
    }
}

/// Writes the lanes from `next` on that fill these `sizes`.
fn write_list(out: &mut String, elem: Scalar, sizes: &[u64], words: &Words, next: &mut usize) {
    let Some((&size, inner)) = sizes.split_first() else {
        *next += 1;
        return write_lane(out, elem, words.at(*next - 1));
    };
    for index in 0..size {
        out.push_str(if index == 0 { "[" } else { ", " });
        write_list(out, elem, inner, words, next);
    }
    out.push(']');
}

fn parts(elem: Scalar, word: Word) -> impl Iterator<Item = (Scalar, Word)> {
    elem.parts().into_iter().flatten().scan(0, move |offset, ty| {
        let part = word >> *offset & low_mask(ty.bits(64));
        *offset += ty.bits(64);
        Some((ty, part))
    })
}

fn write_lane(out: &mut String, elem: Scalar, word: Word) {
    let _ = match elem {
        Scalar::BOOL => out.write_str(if word == 0 { "false" } else { "true" }),
        Scalar::Int(_, Signedness::Unsigned) | Scalar::Opaque(_) => write!(out, "{word}"),
        Scalar::Number(_) => write!(out, "{elem}"),
        Scalar::Declared(_) => {
            for (index, (ty, part)) in parts(elem, word).enumerate() {
                out.push(if index == 0 { '(' } else { ',' });
                write_lane(out, ty, part);
            }
            out.write_str(")")
        }
        Scalar::Float(kind) => match decimal(kind, word) {
            Some(text) => out.write_str(&text),
            None => write!(out, "0x{word:00$X}", kind.bits().div_ceil(4) as usize),
        },
        Scalar::Int(..) | Scalar::Index => match signed(word, elem.bits(64)) {
            number if elem.bits(64) <= 64 => {
                out.write_str(itoa::Buffer::new().format(number.as_i64()))
            }
            number => write!(out, "{number}"),
        },
    };
}

/// MLIR's `1.500000e+00` where that gives the same bits back, or else the fewest digits that do.
fn decimal(kind: FloatKind, bits: Word) -> Option<String> {
    let value = Some(kind).filter(|kind| kind.is_modelled())?.to_f64(bits);
    if !value.is_finite() {
        return None;
    }
    let is_exact =
        |text: &String| text.parse().ok().and_then(|it| float_bits(kind, it)) == Some(bits);
    let text = Some(format!("{value:.6e}"))
        .filter(is_exact)
        .or_else(|| Some(format!("{:e}", value as f32)).filter(is_exact))
        .or_else(|| Some(format!("{value:e}")).filter(is_exact))?;
    let (digits, exponent) = text.split_once('e')?;
    let point = if digits.contains('.') { "" } else { ".0" };
    let (sign, exponent) = exponent.strip_prefix('-').map_or(('+', exponent), |rest| ('-', rest));
    Some(format!("{digits}{point}e{sign}{exponent:0>2}"))
}
