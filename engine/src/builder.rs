//! Makes e-nodes, and inserts those that no rule is to rewrite.

use crate::graph::{Graph, Provenance};
use crate::matches::Matches;
use crate::node::{AttrsId, Head, HeadId, Ids, Node};
use crate::run::PassRun;
use egg::Id;
use plumb_ir::{Attributes, Constant, Modes, OpDef, OpKey, ShortList, Type, Words};
use plumb_semantics::{Machine, Setting};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) struct Builder<'e> {
    pub run: PassRun<'e>,
    pub graph: Graph<'e>,
    /// The position of the op that is being rewritten, which is where a new op will stand.
    pub position: u32,
    /// Counts the e-nodes of the right sides in progress that gave way to a class that only refines them. What is
    /// built of such a class does not equal what it was meant to be.
    pub refinements: usize,
    /// The parts, of a given type, that a class of this graph was joined from.
    pub parts: FxHashMap<(Id, Type), Rc<[Id]>>,
    /// The result of a step of a chain on operands of two types, and whether its obligations are proved there.
    pub chain_steps: FxHashMap<(OpKey, Type, Type), Option<(Type, bool)>>,
    heads: FxHashMap<(OpKey, Modes, u32, Type), HeadId>,
    /// By a head, and the types of its params.
    costs: FxHashMap<(HeadId, SmallVec<[Type; 4]>), u32>,
    constant_ops: FxHashMap<(usize, Type), Option<OpKey>>,
    /// By its head, and that of a leaf of its first operand's type.
    well_typed_moves: FxHashMap<(HeadId, Option<HeadId>), bool>,
}

impl<'e> Builder<'e> {
    pub fn new(run: PassRun<'e>) -> Builder<'e> {
        let (graph, parts, chain_steps, heads, costs, constant_ops, well_typed_moves) =
            Default::default();
        Builder {
            run,
            graph,
            position: 0,
            refinements: 0,
            parts,
            chain_steps,
            heads,
            costs,
            constant_ops,
            well_typed_moves,
        }
    }

    /// Replaces `found` by the matches of the pass's rules at an e-node.
    #[inline]
    pub fn find_rules(&mut self, id: Id, found: &mut Matches) {
        self.run.find_rules(&self.graph, id, found);
        self.bind_groups(found);
    }

    /// Starts on a new graph.
    pub fn clear(&mut self) {
        self.graph.clear();
        self.parts.clear();
    }

    #[inline]
    pub fn head(&mut self, op: OpKey, modes: Modes, result: u32, ty: Type) -> HeadId {
        let known = self.heads.get(&(op, modes, result, ty)).copied();
        known.unwrap_or_else(|| self.add_head(op, modes, result, ty))
    }

    #[cold]
    fn add_head(&mut self, op: OpKey, modes: Modes, result: u32, ty: Type) -> HeadId {
        let leaf = match op {
            Head::UNMATCHED => self.graph.next_head(),
            _ => self.head(Head::UNMATCHED, 0, 0, ty),
        };
        let (engine, pass) = (self.run.engine, self.run.pass);
        let def = (op != Head::UNMATCHED).then(|| engine.registry().op(op));
        let is_whole_struct = def.is_some_and(|def| def.packed.is_some()) && ty.fields().is_some();
        let seen = if is_whole_struct { Head::UNMATCHED } else { op };
        let is_computed =
            |def: &OpDef| def.computed_cost.is_some() || self.run.settings.cost.is_some();
        let head = self.graph.add_head(Head {
            op: seen,
            modes,
            result,
            ty,
            leaf,
            def,
            cost: def.map_or(Some(0), |def| (!is_computed(def)).then_some(def.cost)),
            is_illegal: def.is_some_and(|def| pass.def.is_illegal(&def.name)),
            folds: !is_whole_struct && def.is_some_and(|def| pass.def.folds(&def.name)),
            has_rules: self.run.has_rules(seen),
            has_transfers: self.run.has_transfers(seen),
        });
        self.heads.insert((op, modes, result, ty), head);
        head
    }

    /// A head for each result of an op.
    pub fn result_heads(&mut self, op: OpKey, modes: Modes, results: &[Type]) -> ShortList<HeadId> {
        (0..).zip(results).map(|(result, ty)| self.head(op, modes, result, *ty)).collect()
    }

    /// Adds an e-node, with no rewriting. Returns its own id, and whether it is new.
    pub fn insert(&mut self, node: Node, provenance: Provenance) -> (Id, bool) {
        let cost =
            self.graph.head_by_id(node.head).cost.unwrap_or_else(|| self.computed_cost(&node));
        self.graph.insert(node, (self.position, provenance), cost)
    }

    #[cold]
    fn computed_cost(&mut self, node: &Node) -> u32 {
        let (graph, run) = (&self.graph, self.run);
        let Some(def) = graph.head_by_id(node.head).def else { return 0 };
        *self.costs.entry((node.head, graph.param_types(node, def))).or_insert_with_key(
            |(_, params)| {
                let types = [&params[..], &graph.result_types(run.registry(), node)].concat();
                let setting = Setting::plain(run.pass.index_bits().unwrap_or(64));
                let stated = || {
                    plumb_semantics::cost(Machine::plain(run.registry(), &setting), def, &types)
                        .ok()
                };
                let given = run.settings.cost.as_ref().and_then(|cost| cost.0(&def.name, &types));
                given.or_else(stated).unwrap_or(def.cost)
            },
        )
    }

    pub fn attrs(&mut self, attributes: Attributes) -> AttrsId {
        self.graph.add_attrs(&Arc::new(attributes))
    }

    #[inline]
    pub fn cast_to(&mut self, class: Id, ty: Type) -> Id {
        if self.graph.ty(class) == ty {
            self.graph.find(class)
        } else {
            self.cast_to_other(class, ty)
        }
    }

    #[inline(never)]
    fn cast_to_other(&mut self, class: Id, ty: Type) -> Id {
        let source = self.graph.cast_source(class).filter(|source| self.graph.ty(*source) == ty);
        source.map(|source| self.graph.find(source)).unwrap_or_else(|| self.add_cast(class, ty))
    }

    pub fn add_cast(&mut self, class: Id, ty: Type) -> Id {
        let node =
            Node::new(self.head(self.run.registry().cast(), 0, 0, ty), None, Ids::one(class));
        let (cast, _) = self.insert(node, Provenance::Engine);
        self.graph.resolve(cast)
    }

    /// A constant made by the first of `user`'s constant ops that takes its type.
    pub fn constant(&mut self, user: &OpDef, ty: Type, words: Words) -> Option<Node> {
        let registry = self.run.registry();
        let find = || {
            plumb_semantics::constant_op(registry, &user.constants, ty)
                .filter(|_| ty.shape().has_constants())
        };
        let op =
            (*self.constant_ops.entry((std::ptr::from_ref(user).addr(), ty)).or_insert_with(find))?;
        let constants = [Constant::new(ty, words)].into();
        let attrs = self.attrs(Attributes { constants, ..Attributes::default() });
        Some(Node::new(self.head(op, 0, 0, ty), Some(attrs), Ids::default()))
    }

    /// Whether the op of a target's lane move takes the types that it is given.
    pub fn is_well_typed_move(&mut self, node: &Node, position: &[i64]) -> bool {
        let graph = &self.graph;
        let key = (node.head, node.children.first().map(|first| graph.leaf_head(*first)));
        *self.well_typed_moves.entry(key).or_insert_with(|| {
            let head = graph.head_by_id(node.head);
            let operands = node.children.iter().map(|child| graph.ty(*child));
            let types: Vec<_> = operands.chain([head.ty]).collect();
            let registry = self.run.registry();
            head.def.is_some_and(|def| {
                plumb_semantics::verify_op(registry, def, position, &types).is_ok()
            })
        })
    }
}

/// Decides when the e-nodes of a right side are rewritten in turn.
pub(crate) trait Driver<'e> {
    fn builder(&mut self) -> &mut Builder<'e>;

    /// Adds an e-node, and returns the class that it ends up as; `None` if it is an e-node that is being
    /// rewritten now, which its own result may not contain.
    fn add(&mut self, node: Node, provenance: Provenance) -> Option<Id>;

    /// How many more rules may fire on account of the current op.
    fn fuel(&mut self) -> &mut u32;

    /// Reports an error at the current op.
    fn refuse(&mut self, text: String);
}
