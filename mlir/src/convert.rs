//! Full conversion: each op that [converts](plumb_ir::Structure::converts) is given the converted types.
//!
//! Such an op gets new values, and a cast stands between each and the old one. The casts that meet then
//! cancel, so one remains only beside an op that did not convert.

mod attributes;
mod callees;
mod casts;
mod slots;
mod text;
mod walk;

pub use text::ForeignText;

use plumb_ir::{Symbol, Text, Type};

/// The type that holds a type, inside modules that add these target attributes. Often it is the type itself.
pub type Converted<'a> = dyn FnMut(&[(Symbol, Symbol)], Type) -> Type + 'a;

/// Why the op written at `origin` stops a conversion, and what to do about it.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub origin: Text,
    pub message: String,
    pub advice: &'static str,
}
