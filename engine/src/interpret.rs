//! The reference matcher, which walks the rule IR. A native matcher finds exactly what it does.

use crate::chains::MAX_OPERANDS;
use crate::graph::Graph;
use crate::matches::{Bound, Match, Matches, RuleId};
use crate::node::Ids;
use egg::Id;
use plumb_ir::{ExprKind, OpDef, OpPattern, Outcome, PatternKind, Registry, Rule};

/// For one rule at one e-node: how many operands of chains are tried, and how many ways to match are kept.
const MAX_TRIES: u32 = 200_000;
const MAX_CHAIN_MATCHES: usize = 256;

pub(crate) struct Interpreter<'a, 'e> {
    registry: &'a Registry,
    graph: &'a Graph<'e>,
    rule: &'a Rule,
    found: &'a mut Matches,
    tries: u32,
    /// How many matches `found` may come to have.
    room: usize,
}

/// The operands of a chain, as they are handed out to the nodes of its pattern.
struct Chain<'a> {
    node: usize,
    wanted: &'a [usize],
    is_any_order: bool,
    /// How many of `wanted`, from the first, must try each operand. Any will do for those after them.
    fussy: usize,
}

/// What a node of a pattern asks of an operand. Those that ask most choose first, so that few ways are tried.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    Form,
    CertainValue,
    AnyValue,
    Rest,
}

impl Interpreter<'_, '_> {
    pub fn search(
        registry: &Registry,
        graph: &Graph<'_>,
        (id, rule): (RuleId, &Rule),
        root: Id,
        found: &mut Matches,
    ) {
        let room = found.list.len() + MAX_CHAIN_MATCHES;
        let bound = Bound::from_elem(root, rule.pattern.len());
        let partial = Match { rule: id, swaps: 0, bound, rests: Vec::new() };
        Interpreter { registry, graph, rule, found, tries: 0, room }.enter(
            rule.root(),
            0,
            root,
            partial,
        );
    }

    /// Matches the op at pattern node `node` against one e-node, and goes on with the nodes after it.
    fn enter(&mut self, pattern: &OpPattern, node: usize, id: Id, mut partial: Match) {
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
            // The class of a chain that grew an operand at a time has each earlier form too.
            if node == 0 || !self.graph.notes(id).is_superseded {
                self.enter_chain(def, node, &partial);
            }
            return;
        }
        for swap in 0..=usize::from(pattern.commutes) {
            let mut partial =
                Match { swaps: partial.swaps | (swap as u64) << node, ..partial.clone() };
            for (&param, operand) in pattern.params.iter().zip(def.operand_positions(swap == 1)) {
                partial.bound[param] =
                    operand.map_or(id, |operand| self.graph.operand(id, operand));
            }
            self.visit(node + 1, partial);
        }
    }

    fn visit(&mut self, node: usize, mut partial: Match) {
        let Some(pattern) = self.rule.pattern.get(node) else {
            return self.found.list.push(partial);
        };
        let class = partial.bound[node];
        match &pattern.kind {
            _ if pattern.is_group => {}
            PatternKind::Op(op) => {
                let members = self.graph.members(class).iter();
                return members.for_each(|member| self.enter(op, node, *member, partial.clone()));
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
        self.visit(node + 1, partial);
    }

    fn enter_chain(&mut self, def: &OpDef, node: usize, partial: &Match) {
        let (mut wanted, operands) =
            (self.rule.operands_of(node), &self.graph.node(partial.bound[node]).children);
        let has_rest = wanted.iter().any(|it| self.rule.pattern[*it].is_group);
        if operands.len() == wanted.len()
            || has_rest && (wanted.len()..=MAX_OPERANDS).contains(&operands.len())
        {
            let is_any_order = def.commutative && (def.associative || operands.len() == 2);
            self.found.has_chains = true;
            let mut partial = partial.clone();
            let has_choice = is_any_order && has_rest;
            if has_choice && !wanted.is_sorted_by_key(|it| self.demand(*it)) {
                wanted.sort_by_key(|it| self.demand(*it));
                partial.swaps |= 1 << node;
            }
            let is_fussy = |it: &usize| !has_choice || self.demand(*it) < Demand::AnyValue;
            let fussy = wanted.partition_point(is_fussy);
            self.hand_out(
                &Chain { node, wanted: &wanted, is_any_order, fussy },
                0,
                operands,
                &partial,
            );
        }
    }

    fn demand(&self, node: usize) -> Demand {
        let (rule, slot) = (self.rule, self.rule.type_vars.len() + node);
        let mut is_tested = rule
            .pattern
            .iter()
            .any(|it| matches!(it.kind, PatternKind::Same(first) if first == node));
        for expr in rule.guards.iter().chain(rule.lets.iter().map(|binding| &binding.value)) {
            expr.walk(&mut |part| {
                is_tested |= matches!(part.kind, ExprKind::Local(it) if it == slot)
            });
        }
        match rule.pattern[node].kind {
            _ if rule.pattern[node].is_group => Demand::Rest,
            PatternKind::Op(_) | PatternKind::Constant(_) => Demand::Form,
            PatternKind::Any if !is_tested && matches!(rule.outcome, Outcome::Rewrite(_)) => {
                Demand::AnyValue
            }
            _ => Demand::CertainValue,
        }
    }

    /// Gives the node at `place` among a chain's some of the operands that are `left`, in each way.
    fn hand_out(&mut self, chain: &Chain<'_>, place: usize, left: &[Id], partial: &Match) {
        let Some(&node) = chain.wanted.get(place) else {
            return if left.is_empty() {
                self.visit(chain.node + 1, partial.clone())
            };
        };
        let (is_rest, after) = (self.rule.pattern[node].is_group, chain.wanted.len() - place - 1);
        let most = left.len().saturating_sub(after);
        let choices = match (is_rest, chain.is_any_order) {
            (true, _) if after == 0 => most.saturating_sub(1)..most,
            (true, _) => 0..most,
            (false, true) if place < chain.fussy => 0..left.len(),
            (false, _) => 0..most.min(1),
        };
        for last in choices {
            self.tries += 1;
            if self.tries > MAX_TRIES || self.found.list.len() >= self.room {
                return;
            }
            let taken = if is_rest { 0 } else { last }..last + 1;
            if !self.may_match(chain, place, left[taken.start], partial) {
                continue;
            }
            let mut partial = partial.clone();
            partial.bound[node] = left[taken.start];
            partial.rests.extend(is_rest.then(|| (node, Ids::from(&left[taken.clone()]))));
            partial.swaps |=
                u64::from(taken.start > 0 || place > 0 && taken.len() > 1) << chain.node;
            self.hand_out(
                chain,
                place + 1,
                &[&left[..taken.start], &left[taken.end..]].concat(),
                &partial,
            );
        }
    }

    /// False only if `class` cannot match the node at `place`. It spares trying each way to go on.
    fn may_match(&self, chain: &Chain<'_>, place: usize, class: Id, partial: &Match) -> bool {
        let pattern = &self.rule.pattern[chain.wanted[place]];
        match &pattern.kind {
            PatternKind::Op(op) => {
                self.graph.members(class).iter().any(|it| self.graph.op(*it) == op.op)
            }
            PatternKind::Constant(_) => self.graph.is_constant(class),
            PatternKind::Same(first)
                if *first < chain.node || chain.wanted[..place].contains(first) =>
            {
                self.graph.same(class, partial.bound[*first])
            }
            _ => true,
        }
    }
}
