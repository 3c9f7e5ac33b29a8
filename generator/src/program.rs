//! A generated function, and its text.

use crate::structured::{Slot, Structured};
use plumb_ir::{
    Attributes, Block, Body, Constant, KnownOp, Meaning, Modes, Op, OpDef, OpKey, Region, Registry,
    Shape, Text, Type,
};
use plumb_mlir::{Mlir, Module, PrintOptions};
use plumb_semantics::verify_op;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// A node's position in its program, and which of its results is meant.
pub type Use = (usize, usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Argument(Type),
    Op(Instruction),
    /// Starts a region, whose block has these arguments. It ends with its terminator, and has no block without one.
    Region(Vec<Slot>),
    Structured(Structured),
    /// Ends a program that has [`Node::Structured`] ops.
    Return(Vec<Use>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub op: OpKey,
    pub modes: Modes,
    /// One for each param, then one for each result.
    pub types: Vec<Type>,
    pub attributes: Attributes,
    pub operands: Vec<Use>,
}

/// The nodes of a function, with each op after its regions. Each node uses only earlier ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub nodes: Vec<Node>,
}

impl Instruction {
    /// One with no attributes.
    pub fn new(def: &OpDef, modes: Modes, types: Vec<Type>, operands: Vec<Use>) -> Instruction {
        Instruction { op: def.key(), modes, types, attributes: Attributes::default(), operands }
    }

    /// Whether it makes a constant or poison.
    pub fn is_literal(&self, registry: &Registry) -> bool {
        matches!(registry.op(self.op).meaning, Meaning::Constant | Meaning::Poison)
    }

    pub fn is_valid(&self, registry: &Registry) -> bool {
        verify_op(registry, registry.op(self.op), &self.attributes.position, &self.types).is_ok()
    }

    fn with_shape(&self, shape: &Shape) -> Option<Instruction> {
        let mut shaped = self.clone();
        shaped.types.iter_mut().for_each(|ty| *ty = ty.with_shape(shape));
        for constant in &mut shaped.attributes.constants {
            *constant = Constant::splat(constant.ty.with_shape(shape), constant.lane(0)?);
        }
        Some(shaped)
    }
}

impl Node {
    /// The types of its values in MLIR.
    pub fn results(&self, registry: &Registry) -> Vec<Type> {
        match self {
            Node::Argument(ty) => vec![*ty],
            Node::Region(slots) | Node::Structured(Structured { results: slots, .. }) => {
                slots.iter().map(|slot| slot.0).collect()
            }
            Node::Return(_) => Vec::new(),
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

    pub fn operands(&self) -> Vec<Use> {
        match self {
            Node::Argument(_) | Node::Region(_) => Vec::new(),
            Node::Op(Instruction { operands, .. }) | Node::Return(operands) => operands.clone(),
            Node::Structured(op) => op.operands.iter().flatten().map(|it| it.0).collect(),
        }
    }

    pub fn structured(&self) -> Option<&Structured> {
        if let Node::Structured(op) = self { Some(op) } else { None }
    }

    pub fn instruction(&self) -> Option<&Instruction> {
        if let Node::Op(instruction) = self { Some(instruction) } else { None }
    }
}

impl Program {
    /// Gives the node's first result.
    pub fn push(&mut self, node: Node) -> Use {
        self.nodes.push(node);
        (self.nodes.len() - 1, 0)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.nodes.iter().filter_map(Node::instruction)
    }

    /// The ops that have a role, but for terminators.
    pub fn structured(&self) -> impl Iterator<Item = &Structured> {
        self.nodes.iter().filter_map(Node::structured).filter(|op| !op.is_terminator)
    }

    /// What it returns, if it says.
    pub fn returned(&self) -> Option<&[Use]> {
        if let Node::Return(values) = self.nodes.last()? { Some(values) } else { None }
    }

    /// The ops that compute; in a program that has none, its literals.
    pub fn main_ops(&self, registry: &Registry) -> Vec<&Instruction> {
        let ops: Vec<_> = self.instructions().filter(|it| !it.is_literal(registry)).collect();
        if ops.is_empty() { self.instructions().collect() } else { ops }
    }

    pub fn argument_types(&self) -> Vec<Type> {
        let argument = |node: &Node| if let Node::Argument(ty) = node { Some(*ty) } else { None };
        self.nodes.iter().filter_map(argument).collect()
    }

    pub fn type_of(&self, registry: &Registry, (node, result): Use) -> Type {
        self.nodes[node].results(registry)[result]
    }

    /// The arguments and the results of the ops, in order.
    pub fn values(&self, registry: &Registry) -> impl Iterator<Item = (Use, Type)> {
        self.nodes.iter().enumerate().flat_map(|(at, node)| {
            let results = node.results(registry).into_iter().enumerate();
            results.map(move |(result, ty)| ((at, result), ty))
        })
    }

    /// The results that no op uses.
    pub fn unused(&self, registry: &Registry) -> Vec<Use> {
        let used: FxHashSet<_> = self.instructions().flat_map(|it| &it.operands).collect();
        let is_unused = |it: &Use| self.nodes[it.0].instruction().is_some() && !used.contains(it);
        self.values(registry).map(|(value, _)| value).filter(is_unused).collect()
    }

    /// The same with every value in `shape`, if its ops allow that. A constant repeats its first lane.
    pub fn with_shape(&self, registry: &Registry, shape: &Shape) -> Option<Program> {
        let nodes = self.nodes.iter().map(|node| match node {
            Node::Argument(ty) => Some(Node::Argument(ty.with_shape(shape))),
            Node::Op(it) => it.with_shape(shape).filter(|it| it.is_valid(registry)).map(Node::Op),
            _ => None,
        });
        Some(Program { nodes: nodes.collect::<Option<_>>()? })
    }

    /// The program as a function.
    pub fn text(&self, registry: &Registry, name: &str, returned: &[Use]) -> String {
        let (mut body, mut arguments) = (Body::default(), Vec::new());
        // The function's block, and that of each region that no op has taken yet.
        let mut blocks = vec![Block::default()];
        let mut values: Vec<Vec<_>> = Vec::new();
        for node in &self.nodes {
            let results: Vec<_> =
                node.results(registry).into_iter().map(|ty| body.new_value(ty)).collect();
            let operands = node.operands().into_iter().map(|(node, at)| values[node][at]);
            let op = match node {
                Node::Argument(_) => {
                    arguments.push(results[0]);
                    None
                }
                Node::Region(_) => {
                    blocks.push(Block { args: results.clone(), ..Block::default() });
                    None
                }
                Node::Return(_) => None,
                Node::Structured(it) => {
                    let regions = blocks.drain(blocks.len() - it.regions..).map(|block| Region {
                        blocks: Vec::from_iter(Some(block).filter(|it| !it.ops.is_empty())),
                    });
                    let (operands, regions) = (operands.collect(), regions.collect());
                    Some(it.build((registry, &body), operands, results.clone(), regions))
                }
                Node::Op(it) => Some(Op::Known(KnownOp {
                    op: it.op,
                    modes: it.modes,
                    attributes: Some(Arc::new(it.attributes.clone())),
                    operands: operands.collect(),
                    results: results.iter().copied().collect(),
                    origin: Text::default(),
                    location: Text::default(),
                    is_new: true,
                })),
            };
            blocks.last_mut().expect("the function has a block").ops.extend(op);
            values.push(results);
        }
        let returned: Vec<_> = returned.iter().map(|&(node, at)| values[node][at]).collect();
        let ops = blocks.remove(0).ops;
        let ops = vec![plumb_mlir::function(&body, name, &arguments, ops, &returned)];
        body.region.blocks.push(Block { ops, ..Block::default() });
        Mlir::new("", registry).print(&Module::from(body), PrintOptions::default())
    }
}
