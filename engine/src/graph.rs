//! The e-graph, and what is known of each e-node and e-class.

mod dead;
mod twins;

use crate::matches::RuleId;
use crate::node::{AttrsId, Head, HeadId, Ids, Node};
use egg::{EGraph, Id, Language};
use plumb_ir::{Attributes, Constant, Meaning, OpKey, Scalar, Type};
use rustc_hash::FxHashMap;
use std::num::NonZeroU32;
use std::sync::Arc;

/// What all the e-nodes of a class have in common.
#[derive(Debug)]
pub(crate) struct Class {
    /// The attributes whose first constant is its value.
    pub constant: Option<AttrsId>,
    pub is_poison: bool,
    /// Its e-nodes, by the ids that they were added under.
    pub members: Ids,
    /// How many uses the input makes of it.
    pub uses: u32,
    /// Where its known bits are kept, once they are asked for: with `index` 32 bits wide, and 64.
    pub facts: [Option<NonZeroU32>; 2],
}

/// How an e-node came to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    /// It is an op of the input, or a leaf.
    Input,
    /// It is the op that defines a leaf, there to be matched but not extracted.
    Import,
    Rule(RuleId),
    Fold,
    /// The engine made it: a cast, a constant made again, or an op with its operands swapped.
    Engine,
}

/// What the rewriter notes of each e-node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Notes {
    /// The position of the op that was being rewritten when it was added.
    pub position: u32,
    pub cost: u32,
    pub provenance: Provenance,
    /// The class that stands in for it from now on. Unlike a union, this goes one way.
    pub replacement: Option<Id>,
    /// Whether that class may be more defined than it.
    pub is_refined: bool,
    /// Whether a rule has asked for it to be replaced by something equal, or a rebuild has dropped it.
    pub is_superseded: bool,
    pub is_in_progress: bool,
}

/// What belongs to one id. An egg `Analysis` would keep it in a hash table, and matchers read it too often for that.
#[derive(Debug)]
struct Entry {
    /// These three repeat what the e-node and its head say.
    head: HeadId,
    op: OpKey,
    leaf: HeadId,
    /// The id that egg finds for it.
    root: Id,
    /// It holds only at a root.
    class: Class,
    notes: Notes,
    /// Whether the constants that it leads to may have been freed.
    is_dead: bool,
}

/// An e-graph of some ops of one block. Under the greedy driver it is acyclic: a class is settled before anything
/// uses it, so no union ever makes two e-nodes congruent, and it need not be rebuilt.
#[derive(Debug, Default)]
pub struct Graph<'e> {
    egraph: EGraph<Node, ()>,
    entries: Vec<Entry>,
    heads: Vec<Head<'e>>,
    attrs: Vec<Arc<Attributes>>,
    attrs_ids: FxHashMap<Arc<Attributes>, AttrsId>,
    /// The memory of its constants now, and when the dead ones were last freed.
    held_bytes: usize,
    live_bytes: usize,
    /// Whether any value in it is an `index`, or has known bits that depend on its width.
    pub(crate) has_index: bool,
    /// Whether a class may be among its own operands.
    pub(crate) may_have_cycles: bool,
}

impl<'e> Graph<'e> {
    /// Forgets all but the heads.
    pub(crate) fn clear(&mut self) {
        self.egraph = EGraph::default();
        self.entries.clear();
        self.attrs.clear();
        self.attrs_ids.clear();
        (self.held_bytes, self.live_bytes) = (0, 0);
        (self.has_index, self.may_have_cycles) = (false, false);
    }

    /// Every e-node, operands first.
    pub fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        (0..self.len()).map(Id::from)
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    fn entry(&self, id: Id) -> &Entry {
        &self.entries[usize::from(id)]
    }

    #[inline]
    fn entry_mut(&mut self, id: Id) -> &mut Entry {
        &mut self.entries[usize::from(id)]
    }

    #[inline]
    pub fn node(&self, id: Id) -> &Node {
        self.egraph.id_to_node(id)
    }

    #[inline]
    pub fn head(&self, id: Id) -> &Head<'e> {
        self.head_by_id(self.head_id(id))
    }

    /// [`Head::op`].
    #[inline]
    pub fn op(&self, id: Id) -> OpKey {
        self.entry(id).op
    }

    #[inline]
    pub fn operand(&self, id: Id, index: usize) -> Id {
        self.node(id).children[index]
    }

    #[inline]
    pub fn members(&self, class: Id) -> &[Id] {
        &self.class(class).members
    }

    #[inline]
    pub fn is_constant(&self, class: Id) -> bool {
        self.class(class).constant.is_some()
    }

    #[inline]
    pub fn same(&self, one: Id, other: Id) -> bool {
        self.find(one) == self.find(other)
    }

    #[inline]
    pub(crate) fn head_id(&self, id: Id) -> HeadId {
        self.entry(id).head
    }

    /// [`Head::leaf`].
    #[inline]
    pub(crate) fn leaf_head(&self, id: Id) -> HeadId {
        self.entry(id).leaf
    }

    #[inline]
    pub(crate) fn head_by_id(&self, head: HeadId) -> &Head<'e> {
        &self.heads[head.0 as usize]
    }

    #[inline]
    pub(crate) fn find(&self, id: Id) -> Id {
        self.entry(id).root
    }

    #[inline]
    pub(crate) fn class(&self, id: Id) -> &Class {
        &self.entry(self.find(id)).class
    }

    pub(crate) fn class_mut(&mut self, id: Id) -> &mut Class {
        &mut self.entry_mut(self.find(id)).class
    }

    pub(crate) fn ty(&self, id: Id) -> Type {
        self.head(id).ty
    }

    pub(crate) fn notes(&self, id: Id) -> &Notes {
        &self.entry(id).notes
    }

    pub(crate) fn notes_mut(&mut self, id: Id) -> &mut Notes {
        &mut self.entry_mut(id).notes
    }

    pub(crate) fn constant(&self, class: Id) -> Option<&Constant> {
        self.attrs(self.class(class).constant?).constants.first()
    }

    pub(crate) fn attrs(&self, id: AttrsId) -> &Arc<Attributes> {
        &self.attrs[id.index()]
    }

    pub(crate) fn position(&self, id: Id) -> &[i64] {
        self.node(id).attrs.map_or(&[], |attrs| &self.attrs(attrs).position)
    }

    /// The id that [`Graph::add_head`] will give next.
    pub(crate) fn next_head(&self) -> HeadId {
        HeadId(self.heads.len() as u32)
    }

    pub(crate) fn add_head(&mut self, head: Head<'e>) -> HeadId {
        let id = self.next_head();
        self.heads.push(head);
        id
    }

    pub(crate) fn add_attrs(&mut self, attrs: &Arc<Attributes>) -> AttrsId {
        *self.attrs_ids.entry(attrs.clone()).or_insert_with(|| {
            self.held_bytes += dead::bytes_held(attrs);
            self.attrs.push(attrs.clone());
            AttrsId(NonZeroU32::MIN.saturating_add(self.attrs.len() as u32 - 1))
        })
    }

    pub(crate) fn contains(&self, node: &mut Node) -> bool {
        self.egraph.lookup(node).is_some()
    }

    /// Adds an e-node, with no rewriting. Returns its own id, and whether it is new.
    pub(crate) fn insert(
        &mut self,
        node: Node,
        (position, provenance): (u32, Provenance),
        cost: u32,
    ) -> (Id, bool) {
        let (head_id, attrs) = (node.head, node.attrs);
        let id = self.egraph.add_uncanonical(node);
        let is_new = usize::from(id) == self.entries.len();
        if is_new {
            let head = &self.heads[head_id.0 as usize];
            self.has_index |= matches!(head.ty.elem(), Scalar::Index);
            let class = Class {
                constant: attrs.filter(|_| matches!(head.meaning(), Some(Meaning::Constant))),
                is_poison: matches!(head.meaning(), Some(Meaning::Poison)),
                members: Ids::one(id),
                uses: 0,
                facts: [None; 2],
            };
            let notes = Notes {
                position,
                cost,
                provenance,
                replacement: None,
                is_refined: false,
                is_superseded: false,
                is_in_progress: false,
            };
            let (op, leaf) = (head.op, head.leaf);
            self.entries.push(Entry {
                head: head_id,
                op,
                leaf,
                root: id,
                class,
                notes,
                is_dead: false,
            });
        } else if self.entry(id).is_dead {
            let anew = Node { generation: self.node(id).generation + 1, ..self.node(id).clone() };
            return self.insert(anew, (position, provenance), cost);
        }
        (id, is_new)
    }

    pub(crate) fn union(&mut self, one: Id, other: Id) {
        let (one, other) = (self.find(one), self.find(other));
        if !self.egraph.union(one, other) {
            return;
        }
        let root = self.egraph.find(one);
        let merged = &mut self.entry_mut(if root == one { other } else { one }).class;
        let (constant, is_poison) = (merged.constant, merged.is_poison);
        for &member in &std::mem::take(&mut merged.members) {
            self.entry_mut(member).root = root;
            self.entry_mut(root).class.members.push(member);
        }
        let class = &mut self.entry_mut(root).class;
        class.constant = class.constant.or(constant);
        class.is_poison |= is_poison;
        match &mut class.members[..] {
            [first, second] => (*first, *second) = ((*first).min(*second), (*first).max(*second)),
            members => members.sort_unstable(),
        }
    }

    /// Merges the classes of congruent e-nodes, and keeps one of each in its class. A constant needs no other e-node.
    /// Of an op that `commutes`, both orders of the operands are one e-node.
    pub(crate) fn rebuild(&mut self, commutes: impl Fn(HeadId) -> bool) {
        self.may_have_cycles = true;
        let mut live = Vec::from_iter(self.ids().filter(|id| !self.notes(*id).is_superseded));
        loop {
            self.egraph.rebuild();
            let mut firsts = FxHashMap::with_capacity_and_hasher(live.len(), Default::default());
            let mut has_merged = false;
            live.retain(|&id| {
                let mut node = self.node(id).clone().map_children(|child| self.egraph.find(child));
                if commutes(node.head) {
                    node.children[..2].sort_unstable();
                }
                let first = *firsts.entry(node).or_insert(id);
                has_merged |= self.egraph.union(first, id);
                self.notes_mut(id).is_superseded = first != id;
                first == id
            });
            if !has_merged {
                break;
            }
        }
        for id in self.ids() {
            let (root, class) = (self.egraph.find(id), &mut self.entry_mut(id).class);
            (class.members, class.facts) = (Ids::default(), [None; 2]);
            let constant = class.constant;
            self.entry_mut(id).root = root;
            let merged = &mut self.entry_mut(root).class;
            merged.constant = merged.constant.or(constant);
        }
        for id in live {
            let is_needed = !self.is_constant(id) || self.node(id).children.is_empty();
            self.notes_mut(id).is_superseded = !is_needed;
            if is_needed {
                self.class_mut(id).members.push(id);
            }
        }
    }

    /// The class that stands for an e-node now.
    pub(crate) fn resolve(&self, id: Id) -> Id {
        self.find(self.notes(id).replacement.unwrap_or(id))
    }
}
