//! What the code that `plumb::rules!` generates is written against.
//!
//! A compiled rule is called once for each choice of types and modes that it meets, and writes down its plan. What
//! depends on the constants and known bits of a match is left to a [`Compute`], which is called for each lane.

mod int;
mod lane;
mod recorder;
mod types;

pub use int::{Int, int, wide_int};
pub use lane::{Compute, Lane};
pub use recorder::{Attr, Recorder, Term, Value};
pub use types::Types;

pub(crate) use lane::NativeCode;
pub(crate) use recorder::{Recorded, record};

use crate::graph::Graph;
use crate::matches::Matches;
use egg::Id;

/// For `?`, which ends the rule where a condition fails.
#[inline]
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// The compiled code of a library.
#[derive(Clone, Copy, Debug)]
pub struct Native {
    /// Finds the matches at one e-node of the rules of a pass, given by its position in the library.
    /// The position after the last stands for the transfer functions.
    pub search: fn(usize, &Graph<'_>, Id, &mut Matches),
    /// Writes down the plan of a rule, given by its position, if the rule applies to these types.
    pub plan: fn(usize, &Types, &mut Recorder<'_>) -> Option<()>,
}
