//! Costs, and the choice of one e-node for each class that is needed.

use crate::graph::{Graph, Provenance};
use egg::Id;
use smallvec::SmallVec;

/// What an op that the pass forbids costs. It forbids nothing: legality is checked after extraction.
pub(crate) const ILLEGAL: u64 = 1 << 32;

/// How many older ops, and how many in all, a cost looks at.
const MAX_OLDER: u32 = 4;
const MAX_COUNTED: usize = 256;

pub(crate) struct Extractor<'a> {
    pub graph: &'a Graph<'a>,
    /// See [`Settings::worst_cost`](crate::engine::Settings::worst_cost).
    pub worst_cost: bool,
}

impl Extractor<'_> {
    /// The cost of an e-node with all that exists only for its sake: the e-nodes from `first` on, and
    /// older values that have no other user. A value is counted once, however often it is used.
    fn cost(&self, id: Id, first: Id) -> u64 {
        let (mut total, mut seen) = (0, SmallVec::<[Id; 16]>::new());
        let mut pending = SmallVec::<[(Id, u32); 16]>::from_slice(&[(id, 0)]);
        while let Some((id, older)) = pending.pop() {
            let head = self.graph.head(id);
            let older = older + u32::from(id < first);
            if older > 0 && self.graph.class(id).uses > 1 || older > MAX_OLDER {
                continue;
            }
            total +=
                u64::from(self.graph.notes(id).cost) + if head.is_illegal { ILLEGAL } else { 0 };
            for child in self.graph.node(id).children.iter().map(|child| self.graph.find(*child)) {
                if !seen.contains(&child) && seen.len() < MAX_COUNTED {
                    seen.push(child);
                    pending.push((self.settled(child), older));
                }
            }
        }
        total
    }

    /// The oldest e-node of a class that nothing has replaced.
    fn settled(&self, class: Id) -> Id {
        let members = self.graph.members(class);
        members
            .iter()
            .copied()
            .find(|member| !self.graph.notes(*member).is_superseded)
            .unwrap_or(members[0])
    }

    /// Whether `class` is a better result than `rival` for the e-node `id`, which may be the rival itself.
    pub fn is_preferred(&self, class: Id, rival: Id, id: Id) -> bool {
        let [new, old] = [class, rival].map(|class| self.cost(self.settled(class), id));
        self.rank(new) < self.rank(old)
    }

    fn rank(&self, cost: u64) -> (u64, u64) {
        (cost / ILLEGAL, if self.worst_cost { !cost } else { cost })
    }

    /// The e-node to emit for a class.
    #[inline(always)]
    fn choose(&self, class: Id) -> Id {
        match self.graph.members(class) {
            [only] => *only,
            members => self.choose_among(members),
        }
    }

    fn choose_among(&self, members: &[Id]) -> Id {
        let is_eligible = |member: &Id| {
            let notes = self.graph.notes(*member);
            notes.provenance != Provenance::Import && (!notes.is_superseded || self.worst_cost)
        };
        let mut eligible = members.iter().copied().filter(is_eligible);
        let first = eligible.next().unwrap_or(members[0]);
        let rank = |member: Id| self.rank(self.cost(member, members[0]));
        eligible.fold(first, |best, member| if rank(member) < rank(best) { member } else { best })
    }

    /// For each e-node, whether it is emitted: it is the choice for a root, or for an operand of one that is.
    /// A root that is only to be `kept` needs no cast back to its old type.
    pub fn extract(&self, roots: &[Id], kept: &mut [Id]) -> Vec<bool> {
        let mut is_emitted = vec![false; self.graph.len()];
        roots.iter().for_each(|root| is_emitted[usize::from(self.choose(*root))] = true);
        for root in kept {
            *root = self.choose(*root);
            if self.graph.head(*root).is_cast()
                && self.graph.notes(*root).provenance == Provenance::Engine
            {
                *root = self.choose(self.graph.operand(*root, 0));
            }
            is_emitted[usize::from(*root)] = true;
        }
        // An e-node comes after every e-node of its operands' classes.
        for id in (0..is_emitted.len()).rev() {
            if is_emitted[id] {
                self.graph
                    .node(id.into())
                    .children
                    .iter()
                    .for_each(|child| is_emitted[usize::from(self.choose(*child))] = true);
            }
        }
        is_emitted
    }
}
