//! What the text says of an op that is modelled here, and not in a dialect file.

use crate::execute::{Code, Stop};
use plumb_ir::{ForeignOp, Type};
use plumb_mlir::{Parts, Token};

/// Attributes that only guide an optimiser, or count operands as the successors' arguments do.
const HINTS: [&str; 5] = [
    "branch_weights",
    "selection_control",
    "no_inline",
    "operandSegmentSizes",
    "case_operand_segments",
];

const KEYWORDS: [&str; 12] = [
    "to",
    "from",
    "into",
    "else",
    "case",
    "default",
    "weights",
    "control",
    "None",
    "Flatten",
    "DontFlatten",
    "no_inline",
];

/// Reads `op`, unless it has a keyword or an attribute that is neither a hint nor one of `inherent`.
pub(super) fn read(code: Code, op: &ForeignOp, inherent: &[&str]) -> Result<Parts, Stop> {
    let parts = code.reader.parts(op).ok_or_else(unreadable)?;
    let is_known = |name: &str| HINTS.contains(&name) || inherent.contains(&name);
    if let Some(name) = parts.attributes.keys().find(|name| !is_known(name)) {
        return Err(Stop::unsupported(format!("its attribute `{name}` is not modelled")));
    }
    for token in &parts.tokens {
        match token {
            Token::Keyword(word) if !KEYWORDS.contains(&&word[..]) => {
                return Err(Stop::unsupported(format!("its `{word}` is not modelled")));
            }
            Token::Dictionary(_) => return Err(unreadable()),
            _ => {}
        }
    }
    Ok(parts)
}

/// Why an op has no meaning, with the attribute at fault if a dialect file defines the op without it.
pub(super) fn undefined(code: Code, op: &ForeignOp) -> Stop {
    let unknown = code.mlir.registry.find_op(&op.name).and_then(|def| {
        let spellings = def.modes.iter().map(|mode| &mode.spelling).chain(&def.position);
        let own: Vec<_> =
            spellings.map(|it| &it.property).chain(def.attrs().map(|it| &it.name)).collect();
        code.reader.parts(op)?.attributes.into_keys().find(|name| !own.contains(&name))
    });
    Stop::unsupported(match unknown {
        Some(name) => format!("its attribute `{name}` is not modelled"),
        None => "no dialect file gives this op a meaning in this form".into(),
    })
}

pub(super) fn unreadable() -> Stop {
    Stop::unsupported("this form of it is not modelled")
}

/// The last type written, which is the result's.
pub(super) fn result_type(parts: &Parts) -> Option<Type> {
    parts.tokens.iter().rev().find_map(|it| if let Token::Type(ty) = it { Some(*ty) } else { None })
}
