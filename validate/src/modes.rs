//! An op's flags and enums.

use plumb_ir::{Modes, OpDef};

/// The modes that are left once every flag is cleared.
pub(crate) fn without_flags(def: &OpDef, modes: Modes) -> Modes {
    def.fields.iter().filter(|field| field.is_flag()).fold(modes, |modes, flag| flag.set(modes, 0))
}

/// The flags that are set, and the case of each enum that is present.
pub(crate) fn spell_modes(def: &OpDef, modes: Modes) -> Vec<String> {
    let spelled = def.fields.iter().filter_map(|field| {
        let case = field.get(modes).checked_sub(1)?;
        Some(field.cases.get(case as usize).unwrap_or(&field.name).clone())
    });
    spelled.collect()
}

/// An op's name with its modes and position, as in `arith.cmpi[slt]`.
pub(crate) fn spell_op(def: &OpDef, modes: Modes, position: &[i64]) -> String {
    let mut parts = spell_modes(def, modes);
    parts.extend(position.iter().map(ToString::to_string));
    if parts.is_empty() { def.name.clone() } else { format!("{}[{}]", def.name, parts.join(", ")) }
}
