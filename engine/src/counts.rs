//! The inputs of a plan that count something: uses, lanes and positions.

use crate::graph::Graph;
use egg::Id;
use plumb_ir::Type;
use plumb_semantics::Input;

pub(crate) struct Counts<'a> {
    graph: &'a Graph<'a>,
    bound: &'a [Id],
    types: &'a [Type],
    /// Of each move that is asked about, by its node.
    positions: Vec<(usize, Vec<i64>)>,
    pub lane: usize,
}

impl<'a> Counts<'a> {
    /// `moves` are the nodes whose positions are read.
    pub fn new(
        graph: &'a Graph<'a>,
        bound: &'a [Id],
        types: &'a [Type],
        moves: &[usize],
    ) -> Option<Self> {
        let mut positions = Vec::new();
        for node in moves {
            positions.push((*node, graph.flat_position(bound[*node])?));
        }
        Some(Counts { graph, bound, types, positions, lane: 0 })
    }

    fn position(&self, node: usize) -> Option<&[i64]> {
        self.positions.iter().find(|(at, _)| *at == node).map(|(_, position)| &position[..])
    }

    /// Any but an [`Input::Entry`].
    pub fn get(&self, input: Input) -> Option<i64> {
        Some(match input {
            Input::Uses(node) => self.graph.class(self.bound[node]).uses.max(1).into(),
            Input::Lanes(node) => self.types[node].shape().lanes()? as i64,
            Input::Position(node) => *self.position(node)?.first()?,
            _ => self.lane as i64,
        })
    }

    pub fn entry(&self, node: usize, place: u64) -> Option<i64> {
        let (graph, id, ty) = (self.graph, self.bound[node], self.types[node]);
        if !graph.is_broadcast(id) {
            return Some(self.position(node)?.get(place as usize).copied().unwrap_or(-1));
        }
        let source = plumb_semantics::broadcast_source(graph.ty(graph.operand(id, 0)), ty)?;
        Some(if place < ty.shape().lanes()? { source(place as usize) as i64 } else { -1 })
    }
}
