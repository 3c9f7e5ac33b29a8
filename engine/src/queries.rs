//! What can be read off the graph: the casts behind a value, an op's types, and a match's constants.

use crate::graph::Graph;
use crate::node::{AttrsId, Head, Node};
use egg::Id;
use plumb_ir::{Constant, Meaning, OpDef, Registry, Type};
use smallvec::SmallVec;

/// How many casts in a row are looked through.
const MAX_CASTS: usize = 16;

impl Graph<'_> {
    /// The value that `class` is a cast of.
    pub(crate) fn cast_source(&self, class: Id) -> Option<Id> {
        self.members(class)
            .iter()
            .find(|member| self.head(**member).is_cast())
            .map(|cast| self.operand(*cast, 0))
    }

    /// The value of type `ty` that `class` was cast from, through any number of casts.
    /// What a narrower type loses is unknown on the way back, so the original is one thing that it could be.
    pub(crate) fn before_casts(&self, class: Id, ty: Type) -> Option<Id> {
        let chain = std::iter::successors(Some(class), |class| self.cast_source(*class));
        chain.take(MAX_CASTS).find(|class| self.ty(*class) == ty).map(|class| self.find(class))
    }

    /// The types of an e-node's params.
    pub(crate) fn param_types(&self, node: &Node, def: &OpDef) -> SmallVec<[Type; 4]> {
        let mut attrs = node
            .attrs
            .iter()
            .flat_map(|attrs| &self.attrs(*attrs).constants)
            .map(|constant| constant.ty);
        let mut operands = node.children.iter().map(|child| self.ty(*child));
        let declared: SmallVec<[_; 4]> = def
            .params
            .iter()
            .filter_map(|param| if param.is_attr { attrs.next() } else { operands.next() })
            .collect();
        declared.into_iter().chain(operands).collect()
    }

    /// The types of all the results of an e-node's op.
    pub(crate) fn result_types(&self, registry: &Registry, node: &Node) -> Vec<Type> {
        let head = self.head_by_id(node.head);
        let Some(def) = head.def.filter(|def| def.results.len() > 1) else {
            return vec![head.ty];
        };
        if let (Head::UNMATCHED, Some((_, fields))) = (head.op, head.ty.fields()) {
            return fields.to_vec();
        }
        let mut types: Vec<_> = self.param_types(node, def).into_iter().map(Some).collect();
        types.extend(
            (0..def.results.len())
                .map(|result| (result == head.result as usize).then_some(head.ty)),
        );
        plumb_semantics::complete_types(registry, def, &[], &mut types);
        types[def.params.len()..].iter().map(|ty| ty.unwrap_or(head.ty)).collect()
    }

    pub(crate) fn is_broadcast(&self, id: Id) -> bool {
        matches!(
            self.head(id).def.map(|def| &def.meaning),
            Some(Meaning::Move(plumb_ir::Move::Broadcast))
        )
    }

    /// See [`plumb_semantics::flat_position`].
    pub(crate) fn flat_position(&self, id: Id) -> Option<Vec<i64>> {
        let (head, node) = (self.head(id), self.node(id));
        let Meaning::Move(kind) = head.def?.meaning else { return None };
        let types = [&self.param_types(node, head.def?)[..], &[head.ty]].concat();
        plumb_semantics::flat_position(kind, self.position(id), &types)
    }

    /// The attributes that hold the constant at a pattern node: its op's for an `attr`, or else its class's.
    pub(crate) fn matched_attrs(&self, id: Id, attr: Option<usize>) -> Option<AttrsId> {
        match attr {
            Some(_) => self.node(id).attrs,
            None => self.class(id).constant,
        }
    }

    /// The constant at a pattern node.
    pub(crate) fn matched_constant(&self, id: Id, attr: Option<usize>) -> Option<&Constant> {
        self.attrs(self.matched_attrs(id, attr)?).constants.get(attr.unwrap_or(0))
    }
}
