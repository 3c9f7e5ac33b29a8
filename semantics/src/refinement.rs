//! What it is for a replacement to refine an original, whether they are the sides of a rule or two functions.
//!
//! Wherever the original has no undefined behaviour, the replacement has none. And there, each result that is
//! not poison in the original is not poison in the replacement, and has a value that the original allows.

use crate::Lane;
use plumb_ir::{Term, Terms};

/// The ways in which a replacement fails to refine an original. It refines it if no value of the variables
/// makes any of them true.
#[derive(Clone, Copy, Debug)]
pub struct Violation {
    pub ub: Term,
    pub poison: Term,
    pub value: Term,
}

impl Violation {
    /// The replacement is undefined where `ub` holds.
    pub fn of_ub(terms: &mut Terms, ub: Term) -> Violation {
        Violation { ub, poison: terms.bool(false), value: terms.bool(false) }
    }

    /// One result. The original is poison where `was_poison`, and allows the bits of `new` where `is_allowed`.
    pub fn of_lane(terms: &mut Terms, was_poison: Term, new: Lane, is_allowed: Term) -> Violation {
        let [value, poison] = [terms.not(is_allowed), new.poison];
        let [value, poison] = [value, poison].map(|wrong| terms.and_not(wrong, was_poison));
        Violation { ub: terms.bool(false), poison, value }
    }

    pub fn or(self, terms: &mut Terms, other: Violation) -> Violation {
        Violation {
            ub: terms.or(self.ub, other.ub),
            poison: terms.or(self.poison, other.poison),
            value: terms.or(self.value, other.value),
        }
    }

    /// This violation, where `premise` holds and the original is defined.
    pub fn given(self, terms: &mut Terms, premise: Term, original_ub: Term) -> Violation {
        let premise = where_defined(terms, premise, original_ub);
        let [ub, poison, value] =
            [self.ub, self.poison, self.value].map(|it| terms.and(premise, it));
        Violation { ub, poison, value }
    }
}

/// `condition`, but only where the original has no undefined behaviour. Elsewhere nothing is a violation.
pub fn where_defined(terms: &mut Terms, condition: Term, original_ub: Term) -> Term {
    terms.and_not(condition, original_ub)
}
