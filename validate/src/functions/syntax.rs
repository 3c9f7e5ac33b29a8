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

pub(super) fn unreadable() -> Stop {
    Stop::unsupported("this form of it is not modelled")
}

/// The last type written, which is the result's.
pub(super) fn result_type(parts: &Parts) -> Option<Type> {
    parts.tokens.iter().rev().find_map(|it| if let Token::Type(ty) = it { Some(*ty) } else { None })
}
