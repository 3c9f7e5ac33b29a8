//! The ways to make a program smaller. Its last node is the one that matters.

use crate::modes::is_optional;
use crate::program::{Instruction, Node, Program, Use};
use plumb_ir::{Registry, Shape};

impl Program {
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
        self.replace_operands(|(node, result)| (place(node), result));
        let live = self.nodes.into_iter().zip(&is_live).filter(|(_, is_live)| **is_live);
        Program { nodes: live.map(|(node, _)| node).collect() }
    }

    /// Programs that are one step simpler, the largest steps first.
    pub fn reductions(&self, registry: &Registry) -> Vec<Program> {
        let ops = (0..self.nodes.len()).filter_map(|at| Some((at, self.nodes[at].instruction()?)));
        let inner = ops.clone().map(|(at, _)| at).filter(|at| at + 1 < self.nodes.len());
        let mut found: Vec<_> =
            inner.clone().map(|at| Program { nodes: self.nodes[..=at].to_vec() }).collect();
        found.extend(inner.rev().map(|at| self.with_arguments_for(registry, at)));
        found.extend(self.with_shape(registry, &Shape::Scalar));
        for (at, instruction) in ops {
            for field in registry.op(instruction.op).fields.iter().filter(|it| is_optional(it)) {
                let (modes, mut changed) = (field.set(instruction.modes, 0), self.clone());
                changed.nodes[at] = Node::Op(Instruction { modes, ..instruction.clone() });
                found.push(changed);
            }
        }
        found.into_iter().map(Program::pruned).filter(|program| program != self).collect()
    }

    /// With new arguments in place of the results of node `at`.
    fn with_arguments_for(&self, registry: &Registry, at: usize) -> Program {
        let (types, mut changed) = (self.nodes[at].results(registry), self.clone());
        changed.nodes.splice(..0, types.iter().copied().map(Node::Argument));
        changed.replace_operands(|(node, result)| {
            if node == at { (result, 0) } else { (node + types.len(), result) }
        });
        changed
    }

    fn replace_operands(&mut self, replace: impl Fn(Use) -> Use) {
        for node in &mut self.nodes {
            if let Node::Op(it) = node {
                it.operands.iter_mut().for_each(|operand| *operand = replace(*operand));
            }
        }
    }
}
