//! What a matcher finds.

use crate::node::Ids;
use crate::ways::Way;
use egg::Id;
use smallvec::SmallVec;

/// One rule of one of an engine's sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RuleId {
    pub set: u32,
    pub index: u32,
}

/// An id for each pattern node: an op's e-node; the e-node of its op for an `attr`; the narrowed
/// value's class for a container; and its class for any other.
pub(crate) type Bound = SmallVec<[Id; 8]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Match {
    pub rule: RuleId,
    /// A bit for each pattern node whose operands were swapped or regrouped.
    pub swaps: u64,
    pub bound: Bound,
    /// The operands that each rest stands for.
    pub rests: Vec<(usize, Ids)>,
}

/// The matches at one e-node.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Matches {
    /// The set whose rules are being matched.
    pub(crate) set: u32,
    pub(crate) list: Vec<Match>,
    /// Whether any of them may have a chain, whose groups are still to be made.
    pub(crate) has_chains: bool,
    /// How many operands of chains the current rule has tried, and how many matches there may come to be.
    pub(crate) tries: u32,
    pub(crate) room: usize,
}

impl Match {
    /// Notes how the chain at `node` handed out its operands to the nodes `operands`.
    pub fn take(&mut self, node: usize, way: &Way, operands: &[usize]) {
        self.swaps |= u64::from(way.is_regrouped) << node;
        self.rests.extend(way.rests.iter().map(|(at, rest)| (operands[*at], rest.clone())));
    }
}

impl Matches {
    #[inline]
    pub fn push(&mut self, rule: u32, swaps: u64, bound: &[Id]) {
        self.list.push(Match {
            rule: RuleId { set: self.set, index: rule },
            swaps,
            bound: Bound::from_slice(bound),
            rests: Vec::new(),
        });
    }

    /// Says of the last match how the chain at `node` handed out its operands to the nodes `operands`.
    pub fn took(&mut self, node: usize, way: &Way, operands: &[usize]) {
        if let Some(last) = self.list.last_mut() {
            last.take(node, way, operands);
        }
    }

    /// Takes the matches out, giving each one's rule.
    pub fn drain_rules(&mut self) -> impl Iterator<Item = usize> {
        self.list.drain(..).map(|found| found.rule.index as usize)
    }

    /// Puts later sets first, then rules as they were written, however the matches were found.
    #[inline]
    pub(crate) fn sort(&mut self) {
        let order =
            |found: &Match| (std::cmp::Reverse(found.rule.set), found.rule.index, found.swaps);
        self.list.sort_unstable_by(|one, other| {
            order(one).cmp(&order(other)).then_with(|| one.bound.cmp(&other.bound))
        });
    }
}
