//! The reference matcher, which walks the rule IR. A native matcher finds exactly what it does.

use crate::graph::Graph;
use crate::matches::{Bound, Matches};
use egg::Id;
use plumb_ir::{OpPattern, PatternKind, Registry, Rule};

pub(crate) struct Interpreter<'a, 'e> {
    pub registry: &'a Registry,
    pub graph: &'a Graph<'e>,
    pub rule: &'a Rule,
    pub index: u32,
}

impl Interpreter<'_, '_> {
    pub fn search(&self, root: Id, found: &mut Matches) {
        let mut bound = Bound::from_elem(root, self.rule.pattern.len());
        self.enter(self.rule.root(), 0, root, 0, &mut bound, found);
    }

    /// Matches the op at pattern node `node` against one e-node, and goes on with the nodes after it.
    fn enter(
        &self,
        pattern: &OpPattern,
        node: usize,
        id: Id,
        swaps: u64,
        bound: &mut Bound,
        found: &mut Matches,
    ) {
        let head = self.graph.head(id);
        if head.op != pattern.op
            || head.modes & pattern.mask != pattern.value
            || pattern.result.is_some_and(|result| result != head.result as usize)
        {
            return;
        }
        bound[node] = id;
        for swap in 0..=usize::from(pattern.commutes) {
            for (&param, operand) in
                pattern.params.iter().zip(self.registry.op(pattern.op).operand_positions(swap == 1))
            {
                bound[param] = operand.map_or(id, |operand| self.graph.operand(id, operand));
            }
            self.visit(node + 1, swaps | (swap as u64) << node, &mut bound.clone(), found);
        }
    }

    fn visit(&self, node: usize, swaps: u64, bound: &mut Bound, found: &mut Matches) {
        let Some(pattern) = self.rule.pattern.get(node) else {
            return found.push(self.index, swaps, bound);
        };
        let class = bound[node];
        match &pattern.kind {
            PatternKind::Op(op) => {
                return self
                    .graph
                    .members(class)
                    .iter()
                    .for_each(|member| self.enter(op, node, *member, swaps, bound, found));
            }
            PatternKind::Same(first) if !self.graph.same(class, bound[*first]) => return,
            PatternKind::Constant(_)
                if self.rule.attr_at(self.registry, node).is_none()
                    && !self.graph.is_constant(class) =>
            {
                return;
            }
            PatternKind::Narrow(container) => bound[*container] = class,
            _ => {}
        }
        self.visit(node + 1, swaps, bound, found);
    }
}
