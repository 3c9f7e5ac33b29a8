//! An op's flags and cases, by name.

use plumb_ir::{ModeKind, Modes, OpDef};

/// The error follows the op's name.
pub(crate) fn encode<'a>(
    def: &OpDef,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<Modes, String> {
    let mut modes = 0;
    for name in names {
        let is_all =
            |kind: &ModeKind| matches!(kind, ModeKind::Flags { all: Some(all), .. } if all == name);
        if let Some(mode) = def.modes.iter().find(|mode| is_all(&mode.kind)) {
            modes = def.fields[mode.fields.clone()]
                .iter()
                .fold(modes, |modes, field| field.set(modes, 1));
            continue;
        }
        let mut values = def.fields.iter().filter_map(|field| match field.is_flag() {
            true => (field.name == name).then_some((field, 1)),
            false => Some((field, field.case(name)?)),
        });
        let (field, value) =
            values.next().ok_or_else(|| format!("has no flag or case '{name}'"))?;
        if ![0, value].contains(&field.get(modes)) {
            return Err(format!("takes one {}, and '{name}' is a second", field.name));
        }
        modes = field.set(modes, value);
    }
    match def.fields.iter().find(|field| !field.optional && field.get(modes) == 0) {
        Some(field) => Err(format!("needs a {}, such as '{}'", field.name, field.cases[0])),
        None => Ok(modes),
    }
}

pub(crate) fn names(def: &OpDef, modes: Modes) -> impl Iterator<Item = &str> {
    def.fields.iter().filter_map(move |field| {
        let case = field.get(modes).checked_sub(1)?;
        Some(field.cases.get(case as usize).unwrap_or(&field.name).as_str())
    })
}
