//! Generated programs: their text, and the ways to make one smaller.

use plumb_ir::{
    Attributes, Block, Body, Constant, KnownOp, Meaning, Modes, Op, OpKey, Registry, Scalar, Shape,
    Text, Type,
};
use plumb_mlir::{Mlir, Module, PrintOptions};
use plumb_semantics::verify_op;
use std::sync::Arc;

/// One result of one node.
pub(super) type Use = (usize, usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Argument(Type),
    Op(Instruction),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Instruction {
    pub op: OpKey,
    pub modes: Modes,
    /// One for each param, then one for each result.
    pub types: Vec<Type>,
    pub attributes: Attributes,
    pub operands: Vec<Use>,
}

/// A function that returns the results of its last node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Program {
    pub nodes: Vec<Node>,
}

impl Instruction {
    pub fn is_literal(&self, registry: &Registry) -> bool {
        matches!(registry.op(self.op).meaning, Meaning::Constant | Meaning::Poison)
    }

    /// As in `arith.cmpi[slt]`.
    pub fn title(&self, registry: &Registry) -> String {
        crate::spell_op(registry.op(self.op), self.modes, &[])
    }

    /// The same op on scalars, if it has that form.
    fn on_scalars(&self, registry: &Registry) -> Option<Instruction> {
        let mut scalar = self.clone();
        scalar.types.iter_mut().for_each(|ty| *ty = ty.with_shape(&Shape::Scalar));
        for constant in &mut scalar.attributes.constants {
            *constant = Constant::splat(constant.ty.with_shape(&Shape::Scalar), constant.lane(0)?);
        }
        let def = registry.op(self.op);
        verify_op(registry, def, &scalar.attributes.position, &scalar.types).ok().map(|()| scalar)
    }
}

impl Node {
    /// The types of its values in MLIR.
    pub fn results(&self, registry: &Registry) -> Vec<Type> {
        match self {
            Node::Argument(ty) => vec![*ty],
            Node::Op(Instruction { op, types, .. }) => {
                let def = registry.op(*op);
                let results = types[types.len() - def.results.len()..].to_vec();
                match def.packed {
                    Some((kind, _)) => vec![Type::aggregate(kind, results)],
                    None => results,
                }
            }
        }
    }
}

impl Program {
    pub fn push(&mut self, node: Node) -> Use {
        self.nodes.push(node);
        (self.nodes.len() - 1, 0)
    }

    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = &Instruction> {
        self.nodes.iter().filter_map(|node| if let Node::Op(it) = node { Some(it) } else { None })
    }

    /// The ops that compute; in a program that has none, its literal.
    pub fn main_ops(&self, registry: &Registry) -> Vec<&Instruction> {
        let ops: Vec<_> = self.instructions().filter(|it| !it.is_literal(registry)).collect();
        if ops.is_empty() { self.instructions().collect() } else { ops }
    }

    /// Orders programs by how well they serve as a reproducer, the best first.
    pub fn rank(&self) -> (usize, usize) {
        let types = self.instructions().flat_map(|instruction| &instruction.types);
        (self.nodes.len(), types.map(|ty| super::forms::oddity(*ty)).sum())
    }

    /// Whether it is one op on arguments.
    pub fn is_bare(&self) -> bool {
        self.instructions().count() == 1
    }

    /// The program as a `func.func`.
    pub fn text(&self, registry: &Registry, name: &str) -> String {
        let (mut body, mut arguments, mut ops) = (Body::default(), Vec::new(), Vec::new());
        let mut values: Vec<Vec<_>> = Vec::new();
        for node in &self.nodes {
            let results: Vec<_> =
                node.results(registry).into_iter().map(|ty| body.new_value(ty)).collect();
            match node {
                Node::Argument(_) => arguments.push(results[0]),
                Node::Op(it) => ops.push(Op::Known(KnownOp {
                    op: it.op,
                    modes: it.modes,
                    attributes: Some(Arc::new(it.attributes.clone())),
                    operands: it
                        .operands
                        .iter()
                        .map(|(node, result)| values[*node][*result])
                        .collect(),
                    results: results.iter().copied().collect(),
                    origin: Text::default(),
                    location: Text::default(),
                    is_new: true,
                })),
            }
            values.push(results);
        }
        let mut returned = values.last().cloned().unwrap_or_default();
        // A lowering must cast an `index` that is returned, and so shows what width it gave it.
        let is_index =
            |value: &_| body.type_of(*value).is_some_and(|ty| ty.elem() == Scalar::Index);
        if !returned.iter().any(is_index) {
            let made = values.iter().flatten().filter(|value| !arguments.contains(value));
            returned.extend(made.copied().find(is_index));
        }
        let ops = vec![plumb_mlir::function(&body, name, &arguments, ops, &returned)];
        body.region.blocks.push(Block { ops, ..Block::default() });
        Mlir::new("", registry).print(&Module::from(body), PrintOptions::default())
    }

    /// Without the nodes that the last one does not need.
    pub fn pruned(mut self) -> Program {
        let mut is_live = vec![false; self.nodes.len()];
        for (at, node) in self.nodes.iter().enumerate().rev() {
            is_live[at] |= at + 1 == self.nodes.len();
            if let (true, Node::Op(it)) = (is_live[at], node) {
                it.operands.iter().for_each(|(node, _)| is_live[*node] = true);
            }
        }
        let place = |node: usize| is_live[..node].iter().filter(|is_live| **is_live).count();
        for node in &mut self.nodes {
            if let Node::Op(it) = node {
                it.operands.iter_mut().for_each(|(node, _)| *node = place(*node));
            }
        }
        let live = self.nodes.into_iter().zip(&is_live).filter(|(_, is_live)| **is_live);
        Program { nodes: live.map(|(node, _)| node).collect() }
    }

    /// Programs that are one step simpler, the largest steps first.
    pub fn simpler(&self, registry: &Registry) -> Vec<Program> {
        let ops = self.nodes.iter().enumerate().filter_map(|(at, node)| match node {
            Node::Op(instruction) => Some((at, instruction)),
            Node::Argument(_) => None,
        });
        let with = |at: usize, node: Node| {
            let mut changed = self.clone();
            changed.nodes[at] = node;
            changed.pruned()
        };
        let inner = ops.clone().filter(|(at, _)| at + 1 < self.nodes.len());
        let mut found: Vec<_> = inner
            .clone()
            .map(|(at, _)| Program { nodes: self.nodes[..=at].to_vec() }.pruned())
            .collect();
        for (at, instruction) in inner.rev() {
            let types = self.nodes[at].results(registry);
            let mut changed = self.clone();
            changed.nodes.splice(..0, types.iter().copied().map(Node::Argument));
            let stand_in = |&(node, result): &Use| {
                if node == at { (result, 0) } else { (node + types.len(), result) }
            };
            for node in &mut changed.nodes {
                if let Node::Op(user) = node {
                    user.operands = user.operands.iter().map(stand_in).collect();
                }
            }
            found.extend(
                (!instruction.operands.is_empty() || types.len() == 1).then(|| changed.pruned()),
            );
        }
        let on_scalars = self.nodes.iter().map(|node| match node {
            Node::Argument(ty) => Some(Node::Argument(ty.with_shape(&Shape::Scalar))),
            Node::Op(instruction) => instruction.on_scalars(registry).map(Node::Op),
        });
        found.extend(on_scalars.collect::<Option<_>>().map(|nodes| Program { nodes }));
        for (at, instruction) in ops {
            let optional =
                registry.op(instruction.op).fields.iter().filter(|it| it.is_flag() || it.optional);
            for modes in optional.map(|field| field.set(instruction.modes, 0)) {
                found.push(with(at, Node::Op(Instruction { modes, ..instruction.clone() })));
            }
        }
        found.retain(|program| program != self);
        found
    }
}
