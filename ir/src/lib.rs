//! Plumb's shared vocabulary: types, bit-exact values, ops, rules, and what they mean.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod constant;
mod elaborate;
mod expr;
mod float;
mod library;
mod licence;
mod list;
mod module;
mod op;
mod prim;
mod routine;
mod rule;
mod sets;
mod span;
mod target;
mod term;
mod types;

pub use constant::*;
pub use elaborate::*;
pub use expr::*;
pub use float::*;
pub use library::*;
pub use licence::{APPROXIMATE_FUNCTIONS, LICENCES, grants, is_real_arithmetic, rounding_terms};
pub use list::*;
pub use module::*;
pub use op::*;
pub use prim::*;
pub use routine::*;
pub use rule::*;
pub use sets::*;
pub use span::*;
pub use target::*;
pub use term::*;
pub use types::*;

/// An interned string: `Copy`, and compared by address.
pub type Symbol = internment::Intern<String>;

/// Interns `text`.
pub fn symbol(text: &str) -> Symbol {
    Symbol::from_ref(text)
}
