//! The e-graph: one open kind of e-node, and what is known of each e-class.

use crate::engine::RuleId;
use egg::{Analysis, DidMerge, EGraph, Id, Language};
use plumb_ir::{Attributes, Constant, Meaning, Modes, OpDef, OpKey, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::num::NonZeroU32;
use std::sync::Arc;

/// An op with its modes and the type of one result. E-nodes share these, and so do successive graphs.
#[derive(Clone, Copy, Debug)]
pub struct Head<'e> {
    /// What matchers see: [`Head::UNMATCHED`] for a leaf, and for the whole struct of a packed op.
    pub op: OpKey,
    pub modes: Modes,
    pub result: u32,
    pub ty: Type,
    /// `None` for a leaf: a value that is defined outside the graph.
    pub(crate) def: Option<&'e OpDef>,
    pub(crate) cost: u32,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct HeadId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AttrsId(NonZeroU32);

pub(crate) type Children = SmallVec<[Id; 4]>;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub(crate) head: HeadId,
    pub(crate) attrs: Option<AttrsId>,
    /// A leaf's value. For an op, zero, or a number that keeps it from merging with its equals.
    pub(crate) tag: u32,
    pub(crate) children: Children,
}

impl Node {
    pub(crate) fn new(head: HeadId, attrs: Option<AttrsId>, children: &[Id]) -> Node {
        Node { head, attrs, tag: 0, children: Children::from_slice(children) }
    }
}

// egg clones and hashes each e-node several times, and the derived forms are slow at both.
impl Clone for Node {
    fn clone(&self) -> Node {
        Node { children: Children::from_slice(&self.children), ..*self }
    }
}

impl std::hash::Hash for Node {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let attrs = self.attrs.map_or(0, |attrs| attrs.0.get());
        state.write_u64(u64::from(self.head.0) << 32 | u64::from(attrs ^ self.tag.rotate_left(12)));
        self.children.iter().for_each(|child| child.hash(state));
    }
}

impl Language for Node {
    type Discriminant = u32;

    fn discriminant(&self) -> u32 {
        self.head.0
    }

    fn matches(&self, other: &Node) -> bool {
        (self.head, self.attrs, self.tag, self.children.len())
            == (other.head, other.attrs, other.tag, other.children.len())
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

/// What all the e-nodes of a class have in common.
#[derive(Debug)]
pub(crate) struct Class {
    /// The attributes whose first constant is its value.
    pub constant: Option<AttrsId>,
    pub is_poison: bool,
    /// Its e-nodes, by the ids that they were added under.
    pub members: SmallVec<[Id; 4]>,
}

/// The tables that e-nodes point into.
#[derive(Debug, Default)]
pub(crate) struct Tables<'e> {
    heads: Vec<Head<'e>>,
    attrs: Vec<Arc<Attributes>>,
    attrs_ids: FxHashMap<Arc<Attributes>, AttrsId>,
}

impl Analysis<Node> for Tables<'_> {
    type Data = Class;

    fn make(egraph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> Class {
        let meaning = egraph.analysis.heads[node.head.0 as usize].meaning();
        Class {
            constant: node.attrs.filter(|_| matches!(meaning, Some(Meaning::Constant))),
            is_poison: matches!(meaning, Some(Meaning::Poison)),
            members: SmallVec::from_slice(&[id]),
        }
    }

    fn merge(&mut self, into: &mut Class, from: Class) -> DidMerge {
        into.constant = into.constant.or(from.constant);
        into.is_poison |= from.is_poison;
        into.members.extend_from_slice(&from.members);
        into.members.sort_unstable();
        // No class's data depends on its children's, so there is nothing for egg to pass on.
        DidMerge(false, false)
    }
}

/// How an e-node came to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Maker {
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
    pub maker: Maker,
    /// The class that stands in for it from now on. Unlike a union, this goes one way.
    pub replacement: Option<Id>,
    /// Whether a rule has asked for it to be replaced by something equal.
    pub is_superseded: bool,
    pub is_in_progress: bool,
    /// For a class's root: how many uses the input makes of it.
    pub uses: u32,
}

/// An e-graph of a stretch of one block. It is acyclic: a class is settled before anything uses it,
/// so no union ever makes two e-nodes congruent, and egg's `rebuild` is not needed.
#[derive(Debug, Default)]
pub struct Graph<'e> {
    egraph: EGraph<Node, Tables<'e>>,
    pub(crate) notes: Vec<Notes>,
    /// Whether any value in it is an `index`.
    pub(crate) has_index: bool,
}

impl<'e> Graph<'e> {
    /// Forgets all but the heads.
    pub(crate) fn clear(&mut self) {
        let mut tables = std::mem::take(&mut self.egraph.analysis);
        tables.attrs.clear();
        tables.attrs_ids.clear();
        self.egraph = EGraph::new(tables);
        self.notes.clear();
        self.has_index = false;
    }

    /// Every e-node, operands first.
    pub fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        (0..self.len()).map(Id::from)
    }

    pub(crate) fn len(&self) -> usize {
        self.notes.len()
    }

    #[inline]
    pub fn node(&self, id: Id) -> &Node {
        self.egraph.id_to_node(id)
    }

    #[inline]
    pub fn head(&self, id: Id) -> &Head<'e> {
        self.head_by_id(self.node(id).head)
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
    pub(crate) fn head_by_id(&self, head: HeadId) -> &Head<'e> {
        &self.egraph.analysis.heads[head.0 as usize]
    }

    #[inline]
    pub(crate) fn find(&self, id: Id) -> Id {
        self.egraph.find(id)
    }

    #[inline]
    pub(crate) fn class(&self, id: Id) -> &Class {
        &self.egraph[id].data
    }

    pub(crate) fn class_mut(&mut self, id: Id) -> &mut Class {
        &mut self.egraph[id].data
    }

    pub(crate) fn ty(&self, id: Id) -> Type {
        self.head(id).ty
    }

    pub(crate) fn notes(&self, id: Id) -> &Notes {
        &self.notes[usize::from(id)]
    }

    pub(crate) fn notes_mut(&mut self, id: Id) -> &mut Notes {
        &mut self.notes[usize::from(id)]
    }

    pub(crate) fn constant(&self, class: Id) -> Option<&Constant> {
        self.attrs(self.class(class).constant?).constants.first()
    }

    pub(crate) fn attrs(&self, id: AttrsId) -> &Arc<Attributes> {
        &self.egraph.analysis.attrs[id.0.get() as usize - 1]
    }

    pub(crate) fn position(&self, id: Id) -> &[i64] {
        self.node(id).attrs.map_or(&[], |attrs| &self.attrs(attrs).position)
    }

    pub(crate) fn add_head(&mut self, head: Head<'e>) -> HeadId {
        self.egraph.analysis.heads.push(head);
        HeadId(self.egraph.analysis.heads.len() as u32 - 1)
    }

    pub(crate) fn add_attrs(&mut self, attrs: &Arc<Attributes>) -> AttrsId {
        let Tables { attrs: all, attrs_ids, .. } = &mut self.egraph.analysis;
        *attrs_ids.entry(attrs.clone()).or_insert_with(|| {
            all.push(attrs.clone());
            AttrsId(NonZeroU32::MIN.saturating_add(all.len() as u32 - 1))
        })
    }

    pub(crate) fn contains(&self, node: &mut Node) -> bool {
        self.egraph.lookup(node).is_some()
    }

    /// Adds an e-node, with no rewriting. Returns its own id, and whether it is new.
    pub(crate) fn insert(&mut self, node: Node, position: u32, maker: Maker) -> (Id, bool) {
        let id = self.egraph.add_uncanonical(node);
        let is_new = usize::from(id) == self.notes.len();
        if is_new {
            self.has_index |= self.ty(id).elem() == plumb_ir::Scalar::Index;
            self.notes.push(Notes {
                position,
                maker,
                replacement: None,
                is_superseded: false,
                is_in_progress: false,
                uses: 0,
            });
        }
        (id, is_new)
    }

    pub(crate) fn union(&mut self, one: Id, other: Id) {
        self.egraph.union(one, other);
    }

    /// The class that stands for an e-node now.
    pub(crate) fn resolve(&self, id: Id) -> Id {
        self.find(self.notes(id).replacement.unwrap_or(id))
    }
}
