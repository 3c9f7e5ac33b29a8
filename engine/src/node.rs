//! The one open kind of e-node.

use egg::{Id, Language};
use plumb_ir::{Meaning, Modes, OpDef, OpKey, ShortList, Type};
use std::num::NonZeroU32;

/// An op with its modes and the type of one result. E-nodes share these, and so do successive graphs.
#[derive(Clone, Copy, Debug)]
pub struct Head<'e> {
    /// What matchers see: [`Head::UNMATCHED`] for a leaf, and for the whole struct of a packed op.
    pub op: OpKey,
    pub modes: Modes,
    pub result: u32,
    pub ty: Type,
    /// The head of a leaf of the same type, which serves as the type's number.
    pub(crate) leaf: HeadId,
    /// `None` for a leaf: a value that is defined outside the graph.
    pub(crate) def: Option<&'e OpDef>,
    /// `None` where it depends on the types of the operands too.
    pub(crate) cost: Option<u32>,
    pub(crate) is_illegal: bool,
    pub(crate) folds: bool,
    pub(crate) has_rules: bool,
    pub(crate) has_transfers: bool,
}

impl<'e> Head<'e> {
    pub const UNMATCHED: OpKey = OpKey(0);

    pub(crate) fn meaning(&self) -> Option<&'e Meaning> {
        self.def.map(|def| &def.meaning)
    }

    pub(crate) fn is_cast(&self) -> bool {
        matches!(self.meaning(), Some(Meaning::Cast))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct HeadId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AttrsId(pub NonZeroU32);

impl AttrsId {
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub(crate) type Ids = ShortList<Id>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub(crate) head: HeadId,
    pub(crate) attrs: Option<AttrsId>,
    /// A leaf's value. For an op, zero, or a number that keeps it from merging with its equals.
    pub(crate) tag: u32,
    /// How many equal e-nodes have been freed before it. egg cannot forget those.
    pub(crate) generation: u32,
    pub(crate) children: Ids,
}

impl Node {
    pub(crate) fn new(head: HeadId, attrs: Option<AttrsId>, children: Ids) -> Node {
        Node { head, attrs, tag: 0, generation: 0, children }
    }
}

// egg hashes each e-node several times, and the derived form is slow.
impl std::hash::Hash for Node {
    #[inline(always)]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let [first, second, third] = self.children.first_three().map(|id| usize::from(id) as u32);
        state.write_u64(pair(self.tag, self.head.0));
        state.write_u64(pair(second, first));
        state.write_u64(pair(third, self.attrs.map_or(0, |attrs| attrs.0.get())));
        if let Some(more) = self.children.beyond_three() {
            more.hash(state);
        }
    }
}

impl Language for Node {
    type Discriminant = u32;

    fn discriminant(&self) -> u32 {
        self.head.0
    }

    fn matches(&self, other: &Node) -> bool {
        (self.head, self.attrs, self.tag, self.generation, self.children.len())
            == (other.head, other.attrs, other.tag, other.generation, other.children.len())
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}
