//! Rewrites each e-node as it is added, and decides how the result takes its place.

use crate::graph::Maker;
use crate::interpret::{Interpreter, Matches};
use crate::node::{Head, HeadId, Node};
use crate::{Id, Rewriter};
use plumb_ir::{Modes, OpKey, PatternKind, Relation, Type};

/// How many rewrites may wait on one another.
pub(crate) const MAX_DEPTH: u32 = 48;

/// The result of a rule that could replace an e-node.
#[derive(Clone, Copy)]
struct Candidate {
    class: Id,
    maker: Maker,
    is_equal: bool,
}

impl<'e> Rewriter<'e> {
    #[inline]
    pub(crate) fn head(&mut self, op: OpKey, modes: Modes, result: u32, ty: Type) -> HeadId {
        let known = self.heads.get(&(op, modes, result, ty)).copied();
        known.unwrap_or_else(|| self.add_head(op, modes, result, ty))
    }

    #[cold]
    fn add_head(&mut self, op: OpKey, modes: Modes, result: u32, ty: Type) -> HeadId {
        let leaf = match op {
            Head::UNMATCHED => self.graph.next_head(),
            _ => self.head(Head::UNMATCHED, 0, 0, ty),
        };
        let (engine, pass) = (self.engine, self.pass);
        let def = (op != Head::UNMATCHED).then(|| engine.registry().op(op));
        let is_whole_struct = def.is_some_and(|def| def.packed.is_some()) && ty.fields().is_some();
        let seen = if is_whole_struct { Head::UNMATCHED } else { op };
        let any_rooted = |set: usize, rules: &[usize]| {
            rules.iter().any(|rule| engine.sets[set].library.rules[*rule].key == seen)
        };
        let stated_cost = |name: &str| {
            self.settings.costs.iter().rev().find(|(op, _)| op == name).map(|(_, cost)| *cost)
        };
        let head = self.graph.add_head(Head {
            op: seen,
            modes,
            result,
            ty,
            leaf,
            def,
            cost: def.map_or(0, |def| stated_cost(&def.name).unwrap_or(def.cost)),
            is_illegal: def.is_some_and(|def| pass.def.is_illegal(&def.name)),
            folds: !is_whole_struct && def.is_some_and(|def| pass.def.folds(&def.name)),
            has_rules: pass.parts.iter().any(|&(set, position)| {
                any_rooted(set, &engine.sets[set].library.passes[position].rules)
            }),
            has_transfers: (0..engine.sets.len())
                .any(|set| any_rooted(set, &engine.sets[set].library.transfers)),
        });
        self.heads.insert((op, modes, result, ty), head);
        head
    }

    /// Adds an e-node, and returns the class that it ends up as; `None` if it is an e-node that is being
    /// rewritten now, which its own result may not contain.
    pub(crate) fn add(&mut self, mut node: Node, mut maker: Maker) -> Option<Id> {
        let head = *self.graph.head_by_id(node.head);
        if self.pass.def.cleanup
            && head.def.is_some_and(|def| def.commutative)
            && self.reorder(&mut node, head.folds)
            && maker == Maker::Input
        {
            maker = Maker::Engine;
        }
        let (id, is_new) = self.graph.insert(node, self.position, maker);
        if is_new && (head.has_rules || head.folds || head.is_cast()) {
            self.graph.notes_mut(id).is_in_progress = true;
            self.depth += 1;
            self.rewrite(id, &head);
            self.depth -= 1;
            self.graph.notes_mut(id).is_in_progress = false;
        }
        (!self.graph.notes(id).is_in_progress).then(|| self.graph.resolve(id))
    }

    /// Swaps the operands of a commutative op if that puts a constant on the right, or finds an equal op.
    fn reorder(&mut self, node: &mut Node, moves_constants: bool) -> bool {
        let [left, right] =
            [0, 1].map(|index| moves_constants && self.graph.is_constant(node.children[index]));
        if right && !left {
            return false;
        }
        node.children.swap(0, 1);
        let is_better =
            left && !right || node.children[0] != node.children[1] && self.graph.contains(node);
        node.children.swap(0, 1);
        let swaps = is_better && self.commutes(node);
        if swaps {
            node.children.swap(0, 1);
        }
        swaps
    }

    fn rewrite(&mut self, id: Id, head: &Head<'e>) {
        if head.is_cast() {
            let source = self
                .pass
                .def
                .reconcile
                .then(|| self.before_casts(self.graph.operand(id, 0), head.ty));
            self.graph.notes_mut(id).replacement = source.flatten();
        } else if head.folds && head.has_rules && self.try_written_folds(id) {
            // A fold that is written as a rule comes before the one that the definition gives.
        } else if let Some(class) = head.folds.then(|| self.fold(id)).flatten() {
            self.commit(id, Candidate { class, maker: Maker::Fold, is_equal: false }, true);
        } else if head.has_rules {
            let mut found = self.spare_matches.pop().unwrap_or_default();
            self.find_rules(id, &mut found);
            self.try_rules(id, &found);
            self.spare_matches.push(found);
        }
    }

    /// Tries the rules that match only constant operands, and returns whether one replaced the e-node.
    fn try_written_folds(&mut self, id: Id) -> bool {
        if !self.graph.node(id).children.iter().all(|child| self.graph.is_constant(*child)) {
            return false;
        }
        let mut found = self.spare_matches.pop().unwrap_or_default();
        self.find_rules(id, &mut found);
        found.list.retain(|found| {
            let operands = &self.engine.rule(found.rule).pattern[1..];
            operands.iter().all(|node| matches!(node.kind, PatternKind::Constant(_)))
        });
        self.try_rules(id, &found);
        self.spare_matches.push(found);
        let notes = self.graph.notes(id);
        notes.is_superseded || notes.replacement.is_some()
    }

    pub(crate) fn find_rules(&self, id: Id, found: &mut Matches) {
        found.list.clear();
        self.pass.parts.iter().for_each(|&(set, position)| self.find(set, position, id, found));
        found.sort();
    }

    /// Adds the matches of one pass of one set; the position after its last pass gives its transfer functions.
    pub(crate) fn find(&self, set: usize, position: usize, id: Id, found: &mut Matches) {
        let (rules, registry) = (&self.engine.sets[set], self.engine.registry());
        found.set = set as u32;
        if let Some(matcher) = rules.matcher.filter(|_| !self.settings.interpret) {
            return matcher(position, &self.graph, id, found);
        }
        let (library, op) = (&rules.library, self.graph.head(id).op);
        let indices = library.passes.get(position).map_or(&library.transfers, |pass| &pass.rules);
        for &index in indices.iter().filter(|index| library.rules[**index].key == op) {
            Interpreter {
                registry,
                graph: &self.graph,
                rule: &library.rules[index].def,
                index: index as u32,
            }
            .search(id, found);
        }
    }

    fn try_rules(&mut self, id: Id, found: &Matches) {
        let (mut best, mut alternative) = (None::<Candidate>, None);
        for found in &found.list {
            let Ok((instance, columns)) = self.admit(found) else { continue };
            if self.fuel == 0 || self.depth > MAX_DEPTH {
                self.give_up(found.rule);
                break;
            }
            self.fuel -= 1;
            let Ok(class) = self.build(&instance, found, &columns) else { continue };
            let is_equal = instance.is_equal;
            let candidate = Candidate { class, maker: Maker::Rule(found.rule), is_equal };
            let rival = best.map(|best| best.class).or(instance.is_optional.then_some(id));
            if rival.is_none_or(|rival| self.is_preferred(class, rival, id)) {
                best = Some(candidate);
                if class < id && !self.settings.worst_cost {
                    break;
                }
            } else if is_equal && class > id {
                alternative = alternative.or(Some(candidate));
            }
        }
        match (best, alternative) {
            (Some(best), _) => self.commit(id, best, true),
            (None, Some(alternative)) => self.commit(id, alternative, false),
            (None, None) => {}
        }
    }

    fn commit(&mut self, id: Id, candidate: Candidate, replaces: bool) {
        let class = self.graph.find(candidate.class);
        // A union is symmetric, so a refinement in one would let the less defined op stand for the more defined.
        // And an older class is in use where this op's operands may not exist, or where its undefined behaviour
        // has not happened, so it must not gain this op. In both cases the e-node only points to the class.
        if candidate.is_equal && self.graph.members(class)[0] > id {
            self.graph.notes_mut(id).is_superseded = replaces;
            self.graph.union(class, id);
        } else if replaces {
            self.graph.notes_mut(id).replacement = Some(class);
            if let (Some(constant), false) =
                (self.graph.class(id).constant, self.is_approximate(candidate.maker))
            {
                self.graph.class_mut(class).constant.get_or_insert(constant);
            }
        }
        if replaces && (self.settings.count_firings || self.settings.explain) {
            self.firings.push((self.position, candidate.maker));
        }
    }

    fn is_approximate(&self, maker: Maker) -> bool {
        matches!(maker, Maker::Rule(rule) if self.engine.relation(rule) == Relation::Approximate)
    }
}
