//! Checks that an op with a declared role says nothing that the role does not model.

use crate::execute::{Code, Stop};
use plumb_ir::{ForeignOp, Role, RoleDef};
use plumb_mlir::{Parts, Token};
use std::sync::Arc;

/// The words that only separate an op's parts, and the attribute that only counts its operands.
const NEUTRAL: [&str; 7] = ["to", "from", "into", "else", "case", "default", "operandSegmentSizes"];

/// Reads `op`, unless it has a keyword or an attribute that `def` neither reads nor ignores.
pub(super) fn read(code: Code, op: &ForeignOp, def: &RoleDef) -> Result<Arc<Parts>, Stop> {
    let parts = code.reader.parts(op).ok_or_else(unreadable)?;
    let is_ignored = |name: &String| NEUTRAL.contains(&&name[..]) || def.ignored.contains(name);
    if let Some(name) =
        parts.attributes.keys().find(|it| !is_ignored(it) && !def.attrs.contains(it))
    {
        return Err(Stop::unsupported(format!("its attribute `{name}` is not modelled")));
    }
    // Lane moves, switches and constants account for their own literals. A branch's weights may follow no keyword.
    let has_weights = def.role == Role::If && def.ignored.iter().any(|it| it == "branch_weights");
    let mut is_in_list = false;
    for token in &parts.tokens {
        match token {
            Token::Mark(mark @ ('[' | ']')) => is_in_list = *mark == '[',
            Token::Literal(weight) if has_weights && is_in_list && weight.integer().is_some() => {}
            Token::Keyword(word) if !is_ignored(word) => {
                return Err(Stop::unsupported(format!("its `{word}` is not modelled")));
            }
            Token::Literal(_) if def.attrs.is_empty() => {
                return Err(unreadable());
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
        code.reader.parts(op)?.attributes.keys().find(|name| !own.contains(name)).cloned()
    });
    Stop::unsupported(match unknown {
        Some(name) => format!("its attribute `{name}` is not modelled"),
        None => "no dialect file gives this op a meaning in this form".into(),
    })
}

/// Whether an op of this role hands values to the op around it, and so cannot be taken for an unknown one.
pub(super) fn passes_control_out(role: Role) -> bool {
    use Role::*;
    matches!(role, Return | Yield | Condition | Reduce | InParallel | ParallelInsertSlice)
}

pub(super) fn unreadable() -> Stop {
    Stop::unsupported("this form of it is not modelled")
}
