//! Choices of an op's flags and enums.

use fastrand::Rng;
use plumb_ir::{Field, Modes, OpDef};

pub(crate) fn is_optional(field: &Field) -> bool {
    field.is_flag() || field.optional
}

/// A licence is of use only on several ops at once, so none is drawn for one op.
fn generated(def: &OpDef) -> impl Iterator<Item = &Field> {
    def.fields.iter().filter(|field| !plumb_semantics::LICENCES.contains(&&field.name[..]))
}

/// No flag, and each enum that must be present at its first case.
pub fn plain(def: &OpDef) -> Modes {
    let required = def.fields.iter().filter(|field| !is_optional(field));
    required.fold(0, |modes, field| field.set(modes, 1))
}

/// The plain modes, but with an enum at the case `name` if one has it.
pub fn with_case(def: &OpDef, name: &str) -> Modes {
    let changed =
        def.fields.iter().find_map(|field| Some(field.set(plain(def), field.case(name)?)));
    changed.unwrap_or(plain(def))
}

/// The plain modes, and then each other case on its own. `with_optional` adds flags and optional enums.
pub fn each(def: &OpDef, with_optional: bool) -> Vec<Modes> {
    let plain = plain(def);
    let fields = generated(def).filter(|field| with_optional || !is_optional(field));
    let changed = fields.flat_map(|it| (1..=it.largest()).map(move |value| it.set(plain, value)));
    [plain].into_iter().chain(changed.filter(|modes| *modes != plain)).collect()
}

/// Any case of each required enum. `with_optional` adds about half of the flags and optional enums.
pub fn random(def: &OpDef, with_optional: bool, rng: &mut Rng) -> Modes {
    generated(def).fold(plain(def), |modes, field| {
        let is_set = !is_optional(field) || with_optional && rng.bool();
        if is_set { field.set(modes, rng.u32(1..=field.largest())) } else { modes }
    })
}
