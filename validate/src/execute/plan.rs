//! How far loops are followed, and what is compared.

use super::layout::Layout;
use super::loops::{LoopId, Summary};
use super::stop::Side;
use plumb_ir::Scalar;
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub(crate) struct Plan {
    pub layout: Layout,
    /// The types of the elements that either side stores, at which memory is compared.
    pub stored: Vec<Scalar>,
    /// How often a loop is unrolled that may end at each iteration.
    pub bound: usize,
    /// The most iterations of a nest of loops whose length is known that are unrolled.
    pub known: usize,
    /// Whether each nest runs as its loops, which may then correspond to loops that are written out.
    pub keeps_nests: bool,
    /// The loops that are not unrolled.
    pub summaries: FxHashMap<(Side, LoopId), Summary>,
}
