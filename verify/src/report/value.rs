//! One lane of a value, as people read it.

use plumb_ir::{FloatKind, Scalar, Signedness, Word, low_mask, signed};
use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// An element type, its width, and the bits.
    Bits(Scalar, u32, Word),
    Poison,
    /// The op that would give it is undefined behaviour.
    Undefined,
}

impl Value {
    /// The number, with a sign unless the type is unsigned.
    pub fn decimal(self) -> String {
        match self {
            Value::Poison => "poison".into(),
            Value::Undefined => "undefined behaviour".into(),
            Value::Bits(number @ Scalar::Number(_), ..) => number.to_string(),
            Value::Bits(ty, _, bits) if let Some(parts) = ty.parts() => {
                let parts = parts.into_iter().scan(bits, |rest, part| {
                    let (width, low) = (part.bits(0), *rest & low_mask(part.bits(0)));
                    *rest >>= width;
                    Some(Value::Bits(part, width, low).decimal())
                });
                format!("({})", Vec::from_iter(parts).join(", "))
            }
            Value::Bits(ty, width, bits) if ty.storage() != ty => {
                Value::Bits(ty.storage(), width, bits).decimal()
            }
            Value::Bits(Scalar::BOOL, _, bits) => (bits != 0).to_string(),
            Value::Bits(Scalar::Float(kind), _, bits) if kind.is_modelled() => float(kind, bits),
            Value::Bits(
                Scalar::Int(_, Signedness::Signless | Signedness::Signed) | Scalar::Index,
                width,
                bits,
            ) => signed(bits, width).to_string(),
            Value::Bits(_, _, bits) => bits.to_string(),
        }
    }

    pub fn hex(self) -> Option<String> {
        let Value::Bits(_, width, bits) = self else { return None };
        Some(format!("0x{:0>1$}", format!("{bits:X}"), width.div_ceil(4) as usize))
    }
}

/// The shortest decimal that reads back as these bits.
fn float(kind: FloatKind, bits: Word) -> String {
    let value = kind.to_f64(bits);
    let shortened = (0..17).map(|digits| format!("{value:.digits$e}"));
    let mut exact = shortened.filter(|text| kind.parse_decimal(text) == Some(bits));
    // A whole number is clearer in full: 65504, not 65500.
    let is_plain = !value.is_finite() || (value.fract() == 0.0 && value.abs() < 1e15);
    let shortest = if is_plain { None } else { exact.next().and_then(|text| text.parse().ok()) };
    format!("{:?}", shortest.unwrap_or(value))
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (decimal, hex) = (self.decimal(), self.hex());
        match (*self, hex) {
            (Value::Bits(Scalar::BOOL | Scalar::Number(_), ..), _) | (_, None) => {
                f.write_str(&decimal)
            }
            (
                Value::Bits(Scalar::Int(_, Signedness::Signless) | Scalar::Index, _, bits),
                Some(hex),
            ) if decimal.starts_with('-') => {
                write!(f, "{decimal} ({hex}, unsigned {bits})")
            }
            (_, Some(hex)) => write!(f, "{decimal} ({hex})"),
        }
    }
}

/// An op as a rule would write it, with a value for each of its fields.
pub(crate) fn written_op(def: &plumb_ir::OpDef, modes: &[Word], operands: &[String]) -> String {
    let name = def.callee().map_or(def.name.clone(), |callee| format!("call {callee}"));
    let modes = def.spell_modes(def.pack_modes(modes.iter().copied()), &[]);
    format!("{name}{modes}({})", operands.join(", "))
}
