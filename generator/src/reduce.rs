//! The ways to make a program smaller. Its last node is the one that matters.

mod regions;

use crate::modes::is_optional;
use crate::program::{Instruction, Node, Program, Use};
use plumb_ir::{Registry, Shape};

impl Program {
    /// For each node, the op whose region it is in. An argument is in none.
    fn owners(&self) -> Vec<Option<usize>> {
        let (mut owners, mut starts) = (vec![None; self.nodes.len()], Vec::new());
        for (at, node) in self.nodes.iter().enumerate() {
            starts.extend(matches!(node, Node::Region(_)).then_some(at));
            let taken = node.structured().map_or(0, |op| op.regions);
            let start = starts.drain(starts.len() - taken..).next().unwrap_or(at);
            for (owner, inner) in owners[start..at].iter_mut().zip(&self.nodes[start..at]) {
                if !matches!(inner, Node::Argument(_)) {
                    owner.get_or_insert(at);
                }
            }
        }
        owners
    }

    /// Without the nodes that neither the last one nor a write to memory needs.
    pub fn pruned(self) -> Program {
        let (mut is_live, owners) = (vec![false; self.nodes.len()], self.owners());
        for (at, node) in self.nodes.iter().enumerate().rev() {
            let is_kept = matches!(node, Node::Region(_))
                || node.structured().is_some_and(|op| op.writes || op.is_terminator);
            is_live[at] |= at + 1 == self.nodes.len()
                || is_kept && owners[at].is_none_or(|owner| is_live[owner]);
            if is_live[at] {
                node.operands().iter().for_each(|(node, _)| is_live[*node] = true);
            }
        }
        self.keeping(&is_live)
    }

    /// With only the nodes that are kept, which use no others.
    fn keeping(mut self, is_kept: &[bool]) -> Program {
        let place = |node: usize| is_kept[..node].iter().filter(|is_kept| **is_kept).count();
        self.replace_operands(|(node, result)| (place(node), result));
        let kept = self.nodes.into_iter().zip(is_kept).filter(|(_, is_kept)| **is_kept);
        Program { nodes: kept.map(|(node, _)| node).collect() }
    }

    /// Programs that are one step simpler, the largest steps first.
    pub fn reductions(&self, registry: &Registry) -> Vec<Program> {
        if self.returned().is_some() {
            return self.structured_reductions(registry);
        }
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

    fn replace_operands(&mut self, mut replace: impl FnMut(Use) -> Use) {
        for node in &mut self.nodes {
            match node {
                Node::Op(Instruction { operands, .. }) | Node::Return(operands) => {
                    operands.iter_mut().for_each(|operand| *operand = replace(*operand));
                }
                Node::Structured(op) => {
                    op.operands.iter_mut().flatten().for_each(|it| it.0 = replace(it.0));
                }
                Node::Argument(_) | Node::Region(_) => {}
            }
        }
    }
}
