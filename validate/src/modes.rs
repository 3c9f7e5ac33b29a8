//! An op's flags and enums.

use plumb_ir::{Modes, OpDef};

/// The modes that are left once every flag is cleared.
pub(crate) fn without_flags(def: &OpDef, modes: Modes) -> Modes {
    def.fields.iter().filter(|field| field.is_flag()).fold(modes, |modes, flag| flag.set(modes, 0))
}

/// An op's name with its modes and position, as in `arith.cmpi[slt]`.
pub(crate) fn spell_op(def: &OpDef, modes: Modes, position: &[i64]) -> String {
    format!("{}{}", def.name, def.spell_modes(modes, position))
}
