//! A value as terms.

use plumb_ir::{Term, Terms};

/// One lane of a value. The bits of a poison lane mean nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    pub bits: Term,
    pub poison: Term,
}

impl Lane {
    /// A lane that is not poison.
    pub fn defined(terms: &mut Terms, bits: Term) -> Lane {
        Lane { bits, poison: terms.bool(false) }
    }

    /// Any value, or poison.
    pub fn free(terms: &mut Terms, width: u32) -> Lane {
        Lane { bits: terms.var(width), poison: terms.var(1) }
    }
}
