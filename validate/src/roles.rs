//! The roles that compute, or that access memory. Which op has which is declared in `rules/dialects/`.

pub(crate) mod affine;

use crate::execute::{Executor, Stop, Symbolic};
use crate::reading::Reading;

/// The results of `op`. If its role refuses it, it is an unknown op.
pub(crate) fn results<'a>(
    _executor: &mut Executor<'a, '_>,
    op: &Reading<'a>,
) -> Result<Vec<Symbolic>, Stop> {
    Err(Stop::unsupported(format!("`is {}` is not modelled", op.def.name)))
}
