//! The ways to make a program with regions and memory smaller. Its constants stay, since they are its bounds.

use crate::program::{Node, Program, Use};
use crate::structured::{Slot, Structured, Thread};
use itertools::Itertools;
use plumb_ir::Registry;

/// What takes the place of a value: another, or else a new argument.
type Replacements = Vec<(Use, Option<Use>)>;

fn slots(node: &mut Node) -> Option<&mut Vec<Slot>> {
    match node {
        Node::Region(slots) | Node::Structured(Structured { results: slots, .. }) => Some(slots),
        _ => None,
    }
}

impl Program {
    pub(super) fn structured_reductions(&self, registry: &Registry) -> Vec<Program> {
        let owners = self.owners();
        let is_removable = |at: &usize| match &self.nodes[*at] {
            Node::Op(op) => !op.is_literal(registry),
            node => node.structured().is_some_and(|op| !op.is_terminator),
        };
        let ops = (0..self.nodes.len()).rev().filter(is_removable);
        let mut found = Vec::new();
        for at in 0..self.returned().map_or(0, <[_]>::len) {
            if let Some(Node::Return(values)) = found.push_mut(self.clone()).nodes.last_mut() {
                values.remove(at);
            }
        }
        found.extend(ops.clone().map(|at| self.without(registry, &owners, at, None)));
        let regions = (0..self.nodes.len()).filter(|at| matches!(self.nodes[*at], Node::Region(_)));
        found.extend(
            regions.filter_map(|at| Some(self.without(registry, &owners, owners[at]?, Some(at)))),
        );
        let operands =
            self.nodes.iter().filter_map(Node::structured).flat_map(|op| op.operands.concat());
        let threads = operands.filter_map(|(_, thread)| thread).unique();
        found.extend(threads.map(|thread| self.without_thread(registry, thread)));
        for at in ops {
            let [ty] = self.nodes[at].results(registry)[..] else { continue };
            let alike = self.nodes[at]
                .operands()
                .into_iter()
                .filter(|it| self.type_of(registry, *it) == ty);
            found.extend(
                alike.map(|it| self.replacing(registry, vec![((at, 0), Some(it))], |_| true)),
            );
        }
        found.into_iter().map(Program::pruned).filter(|program| program != self).unique().collect()
    }

    /// Without the op `at`. The contents of its region `inlined` take its place.
    fn without(
        &self,
        registry: &Registry,
        owners: &[Option<usize>],
        at: usize,
        inlined: Option<usize>,
    ) -> Program {
        let is_terminator =
            |node: usize| self.nodes[node].structured().is_some_and(|op| op.is_terminator);
        let is_edge = |node: &usize| {
            owners[*node] == Some(at)
                && (is_terminator(*node) || matches!(self.nodes[*node], Node::Region(_)))
        };
        let (start, end) =
            inlined.map_or((at, at), |start| (start, (start + 1..at).find(is_edge).unwrap_or(at)));
        let yielded = if is_terminator(end) { self.nodes[end].operands() } else { Vec::new() };
        let types = self.nodes[at].results(registry);
        let yielded = &yielded[yielded.len().saturating_sub(types.len())..];
        let arguments = inlined.map_or(0, |start| self.nodes[start].results(registry).len());
        let mut replacements: Replacements = (0..arguments).map(|it| ((start, it), None)).collect();
        for (result, ty) in types.into_iter().enumerate() {
            let value = yielded
                .get(result)
                .filter(|it| it.0 != start && self.type_of(registry, **it) == ty);
            replacements.push(((at, result), value.copied()));
        }
        let is_inside =
            |node: usize| std::iter::successors(Some(node), |it| owners[*it]).contains(&at);
        self.replacing(registry, replacements, |node| {
            !is_inside(node) || node > start && node < end
        })
    }

    /// Without the operands, arguments and results of one thread.
    fn without_thread(&self, registry: &Registry, thread: Thread) -> Program {
        let places = |program: &mut Program| {
            let place = |(at, node): (usize, &mut Node)| {
                Some((at, slots(node)?.iter().position(|slot| slot.1 == Some(thread))?))
            };
            Vec::from_iter(program.nodes.iter_mut().enumerate().filter_map(place))
        };
        let replacements = places(&mut self.clone()).into_iter().map(|it| (it, None)).collect();
        let mut changed = self.replacing(registry, replacements, |_| true);
        for (at, place) in places(&mut changed) {
            slots(&mut changed.nodes[at]).map(|slots| slots.remove(place));
            changed
                .replace_operands(|(node, it)| (node, it - usize::from(node == at && it > place)));
        }
        for node in &mut changed.nodes {
            let Node::Structured(op) = node else { continue };
            op.operands.iter_mut().for_each(|group| group.retain(|it| it.1 != Some(thread)));
        }
        changed
    }

    fn replacing(
        &self,
        registry: &Registry,
        replacements: Replacements,
        is_kept: impl Fn(usize) -> bool,
    ) -> Program {
        let (mut changed, added) = (self.clone(), replacements.len());
        let arguments =
            replacements.iter().map(|(old, _)| Node::Argument(self.type_of(registry, *old)));
        changed.nodes.splice(..0, arguments);
        changed.replace_operands(|value| {
            let (node, result) = match replacements.iter().find_position(|(old, _)| *old == value) {
                Some((at, (_, None))) => return (at, 0),
                Some((_, (_, Some(new)))) => *new,
                None => value,
            };
            (node + added, result)
        });
        let is_kept = (0..changed.nodes.len()).map(|at| at < added || is_kept(at - added));
        changed.keeping(&Vec::from_iter(is_kept))
    }
}
