//! The reference matcher, which walks the rule IR. A native matcher finds exactly what it does.

use crate::graph::Graph;
use crate::matches::{Bound, Match, Matches, RuleId};
use crate::ways::Want;
use egg::Id;
use plumb_ir::{OpPattern, PatternKind, Registry, Rule};

#[derive(Clone, Copy)]
pub(crate) struct Interpreter<'a, 'e> {
    pub registry: &'a Registry,
    pub graph: &'a Graph<'e>,
    pub rule: &'a Rule,
}

impl Interpreter<'_, '_> {
    pub fn search(self, id: RuleId, root: Id, found: &mut Matches) {
        let bound = Bound::from_elem(root, self.rule.pattern.len());
        found.start_rule();
        self.enter(
            found,
            self.rule.root(),
            (0, root),
            Match { rule: id, swaps: 0, bound, rests: Vec::new() },
        );
    }

    /// Matches the op at pattern node `node` against one e-node, and goes on with the nodes after it.
    fn enter(
        self,
        found: &mut Matches,
        pattern: &OpPattern,
        (node, id): (usize, Id),
        mut partial: Match,
    ) {
        let head = self.graph.head(id);
        if head.op != pattern.op
            || head.modes & pattern.mask != pattern.value
            || pattern.result.is_some_and(|result| result != head.result as usize)
        {
            return;
        }
        partial.bound[node] = id;
        let def = self.registry.op(pattern.op);
        if def.is_chain() {
            let operands = self.rule.operands_of(node);
            let wants =
                Vec::from_iter(operands.iter().map(|it| self.want(*it, node, &operands, &partial)));
            return found.hand_out(self.graph, (id, node == 0), &wants, &mut |found, way| {
                let mut partial = partial.clone();
                operands.iter().zip(&way.operands).for_each(|(at, id)| partial.bound[*at] = *id);
                partial.take(node, way, &operands);
                self.visit(found, node + 1, partial);
            });
        }
        for swap in 0..=usize::from(pattern.commutes) {
            let mut partial =
                Match { swaps: partial.swaps | (swap as u64) << node, ..partial.clone() };
            for (&param, operand) in pattern.params.iter().zip(def.operand_positions(swap == 1)) {
                partial.bound[param] =
                    operand.map_or(id, |operand| self.graph.operand(id, operand));
            }
            self.visit(found, node + 1, partial);
        }
    }

    fn visit(self, found: &mut Matches, node: usize, mut partial: Match) {
        let Some(pattern) = self.rule.pattern.get(node) else {
            return found.list.push(partial);
        };
        let class = partial.bound[node];
        match &pattern.kind {
            _ if pattern.is_group => {}
            PatternKind::Op(op) => {
                let members = self.graph.members(class).iter();
                return members.for_each(|it| self.enter(found, op, (node, *it), partial.clone()));
            }
            PatternKind::Same(first) if !self.graph.same(class, partial.bound[*first]) => return,
            PatternKind::Constant(_)
                if self.rule.attr_at(self.registry, node).is_none()
                    && !self.graph.is_constant(class) =>
            {
                return;
            }
            PatternKind::Narrow(container) => partial.bound[*container] = class,
            _ => {}
        }
        self.visit(found, node + 1, partial);
    }

    /// What `node` asks, which is among the `operands` of the chain at `chain`.
    fn want(self, node: usize, chain: usize, operands: &[usize], partial: &Match) -> Want {
        match &self.rule.pattern[node].kind {
            _ if self.rule.pattern[node].is_group => Want::Rest,
            PatternKind::Op(op) => Want::Op(op.op),
            PatternKind::Constant(_) => Want::Constant,
            PatternKind::Same(first) if *first < chain => Want::Same(partial.bound[*first]),
            PatternKind::Same(first) => {
                operands.iter().position(|it| it == first).map_or(Want::Certain, Want::SameAs)
            }
            _ if self.rule.takes_any(node) => Want::Any,
            _ => Want::Certain,
        }
    }
}
