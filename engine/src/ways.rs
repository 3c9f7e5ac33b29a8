//! The ways to hand out the operands of a chain to the nodes of a pattern.

use crate::chains::MAX_OPERANDS;
use crate::graph::Graph;
use crate::matches::Matches;
use crate::node::Ids;
use egg::Id;
use plumb_ir::OpKey;

/// For one rule at one e-node: how many operands of chains are tried, and how many ways to match are kept.
const MAX_TRIES: u32 = 200_000;
const MAX_CHAIN_MATCHES: usize = 256;

/// What a node of a pattern asks of an operand.
#[derive(Clone, Copy)]
pub enum Want {
    Op(OpKey),
    Constant,
    Same(Id),
    /// The same as the want at this place gets.
    SameAs(usize),
    /// Something else depends on which operand it is.
    Certain,
    Any,
    Rest,
}

impl Want {
    /// Those that ask most choose first, so that few ways are tried.
    fn turn(self) -> u8 {
        match self {
            Want::Op(_) | Want::Constant => 0,
            Want::Same(_) | Want::SameAs(_) | Want::Certain => 1,
            Want::Any => 2,
            Want::Rest => 3,
        }
    }
}

#[derive(Clone, Default)]
pub struct Way {
    /// For each want, its operand or the first of them.
    pub operands: Vec<Id>,
    /// The operands of each rest, by its place among the wants.
    pub(crate) rests: Vec<(usize, Ids)>,
    pub(crate) is_regrouped: bool,
}

struct Dealer<'a> {
    graph: &'a Graph<'a>,
    wants: &'a [Want],
    /// The places of the wants, in the order that they choose.
    turns: Vec<usize>,
    is_any_order: bool,
    /// How many of `turns`, from the first, must try each operand. Any will do for those after them.
    fussy: usize,
    visit: &'a mut dyn FnMut(&mut Matches, &Way),
}

impl Matches {
    /// Gives the next rule its own allowance of ways.
    pub fn start_rule(&mut self) {
        (self.tries, self.room) = (0, self.list.len() + MAX_CHAIN_MATCHES);
    }

    /// Visits each way to give the operands of the chain `id` to `wants`.
    pub fn hand_out(
        &mut self,
        graph: &Graph<'_>,
        (id, is_root): (Id, bool),
        wants: &[Want],
        visit: &mut dyn FnMut(&mut Matches, &Way),
    ) {
        let (operands, has_rest) =
            (&graph.node(id).children, wants.iter().any(|want| matches!(want, Want::Rest)));
        let fits = operands.len() == wants.len()
            || has_rest && (wants.len()..=MAX_OPERANDS).contains(&operands.len());
        // The class of a chain that grew an operand at a time has each earlier form too.
        let is_current = is_root || !graph.notes(id).is_superseded;
        let Some(def) = graph.head(id).def.filter(|_| fits && is_current) else { return };
        self.has_chains = true;
        let is_any_order = def.commutative && (def.associative || operands.len() == 2);
        let (mut turns, mut fussy) = (Vec::from_iter(0..wants.len()), wants.len());
        if is_any_order && has_rest {
            turns.sort_by_key(|at| wants[*at].turn());
            fussy = turns.partition_point(|at| wants[*at].turn() < Want::Any.turn());
        }
        let way = Way {
            operands: vec![id; wants.len()],
            rests: Vec::new(),
            is_regrouped: !turns.is_sorted(),
        };
        Dealer { graph, wants, turns, is_any_order, fussy, visit }.deal(self, 0, operands, &way);
    }
}

impl Dealer<'_> {
    /// Gives the want whose turn it is some of the operands that are `left`, in each way.
    fn deal(&mut self, found: &mut Matches, turn: usize, left: &[Id], way: &Way) {
        let Some(&at) = self.turns.get(turn) else {
            return if left.is_empty() {
                (self.visit)(found, way)
            };
        };
        let (is_rest, after) = (matches!(self.wants[at], Want::Rest), self.turns.len() - turn - 1);
        let most = left.len().saturating_sub(after);
        let choices = match (is_rest, self.is_any_order) {
            (true, _) if after == 0 => most.saturating_sub(1)..most,
            (true, _) => 0..most,
            (false, true) if turn < self.fussy => 0..left.len(),
            (false, _) => 0..most.min(1),
        };
        for last in choices {
            found.tries += 1;
            if found.tries > MAX_TRIES || found.list.len() >= found.room {
                return;
            }
            let taken = if is_rest { 0 } else { last }..last + 1;
            if !self.may_match(turn, left[taken.start], way) {
                continue;
            }
            let mut way = way.clone();
            way.operands[at] = left[taken.start];
            way.rests.extend(is_rest.then(|| (at, Ids::from(&left[taken.clone()]))));
            way.is_regrouped |= taken.start > 0 || turn > 0 && taken.len() > 1;
            self.deal(found, turn + 1, &[&left[..taken.start], &left[taken.end..]].concat(), &way);
        }
    }

    /// False only if `class` cannot be what is wanted. It spares trying each way to go on.
    fn may_match(&self, turn: usize, class: Id, way: &Way) -> bool {
        let graph = self.graph;
        match self.wants[self.turns[turn]] {
            Want::Op(op) => graph.members(class).iter().any(|it| graph.op(*it) == op),
            Want::Constant => graph.is_constant(class),
            Want::Same(other) => graph.same(class, other),
            Want::SameAs(at) if self.turns[..turn].contains(&at) => {
                graph.same(class, way.operands[at])
            }
            _ => true,
        }
    }
}
