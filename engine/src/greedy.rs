//! The greedy driver: rewrites each e-node as it is added, and decides how the result takes its place.

use crate::builder::{Builder, Driver};
use crate::context::Contexts;
use crate::extract::Extractor;
use crate::graph::Provenance;
use crate::guards::{Admitted, Declined};
use crate::matches::{Match, Matches, RuleId};
use crate::node::{Head, Node};
use crate::report::{Message, Report};
use crate::right_side;
use crate::run::PassRun;
use crate::saturate::reals;
use egg::Id;
use plumb_ir::{PatternKind, Relation, Text};

/// How many rewrites may wait on one another.
const MAX_DEPTH: u32 = 48;

/// The result of a rule that could replace an e-node.
#[derive(Clone, Copy)]
struct Candidate {
    class: Id,
    provenance: Provenance,
    /// Whether each refines the other, after all that has been done to the rule's right side.
    is_equal: bool,
}

pub(crate) struct Greedy<'e> {
    pub builder: Builder<'e>,
    pub contexts: Contexts<'e>,
    pub report: Report,
    /// What replaced an e-node at each position of this window, if anyone is to be told.
    pub firings: Vec<(u32, Provenance)>,
    /// Where the op that is being rewritten was written.
    pub origin: Text,
    /// The results of ops that have several, which optional rules have superseded in this graph.
    pub optional_results: Vec<Id>,
    /// While licensed rules are left for saturation, whether one has matched. Here their results would lose the flags
    /// that they share with their neighbours.
    pub has_deferred: Option<bool>,
    spare_matches: Vec<Matches>,
    /// The rules whose right sides are being built, outermost first, each with its root.
    waiting: Vec<(Id, RuleId)>,
    /// An e-node that was reached at the greatest depth, and the rule that was to fire on it.
    postponed: Option<(Id, RuleId)>,
    has_given_up: bool,
    fuel: u32,
    depth: u32,
}

impl<'e> Driver<'e> for Greedy<'e> {
    fn builder(&mut self) -> &mut Builder<'e> {
        &mut self.builder
    }

    fn add(&mut self, mut node: Node, mut provenance: Provenance) -> Option<Id> {
        let head = *self.builder.graph.head_by_id(node.head);
        if self.builder.run.pass.def.cleanup
            && head.def.is_some_and(|def| def.commutative)
            && node.children.len() > 1
            && self.reorder(&mut node, head.folds)
            && provenance == Provenance::Input
        {
            provenance = Provenance::Engine;
        }
        let (mut id, is_new) = self.builder.insert(node, provenance);
        if is_new && (head.has_rules || head.folds || head.is_cast()) {
            self.settle(id, &head);
            if self.depth == 0 && self.postponed.is_some() {
                id = self.resume(id);
            }
        }
        if self.builder.graph.notes(id).is_in_progress {
            let (_, rule) = *self.waiting.iter().find(|(root, _)| *root == id)?;
            self.note_unsettled(rule);
            return None;
        }
        self.builder.refinements += usize::from(self.builder.graph.notes(id).is_refined);
        let class = self.builder.graph.resolve(id);
        if self.builder.run.pass.def.saturates && self.spoils_constants(id, class, provenance) {
            return None;
        }
        Some(class)
    }

    fn fuel(&mut self) -> &mut u32 {
        &mut self.fuel
    }

    fn refuse(&mut self, text: String) {
        let message = Message { origin: self.origin, text, notes: Vec::new() };
        if self.report.errors.last() != Some(&message) {
            self.report.errors.push(message);
        }
    }
}

impl<'e> Greedy<'e> {
    pub fn new(run: PassRun<'e>) -> Greedy<'e> {
        let (contexts, report, firings, origin, spare_matches, waiting) = Default::default();
        let builder = Builder::new(run);
        Greedy {
            builder,
            contexts,
            report,
            firings,
            origin,
            spare_matches,
            waiting,
            optional_results: Vec::new(),
            has_deferred: None,
            postponed: None,
            has_given_up: false,
            fuel: 0,
            depth: 0,
        }
    }

    /// Starts on a new graph.
    pub fn clear(&mut self) {
        self.builder.clear();
        self.optional_results.clear();
        self.contexts.current().guards.known_bits.clear();
    }

    pub fn extractor(&self) -> Extractor<'_> {
        Extractor { graph: &self.builder.graph, worst_cost: self.builder.run.settings.worst_cost }
    }

    #[inline]
    fn admit(&mut self, found: &Match) -> Result<Admitted, Declined> {
        self.contexts.current().guards.admit(&mut self.builder, found)
    }

    fn fold(&mut self, id: Id) -> Option<Id> {
        let folded = self.contexts.current().folder.fold(&mut self.builder, id)?;
        self.add(folded, Provenance::Fold)
    }

    /// What there is to say of the body that has been rewritten.
    pub fn take_report(&mut self) -> Report {
        self.has_given_up = false;
        std::mem::take(&mut self.report)
    }

    /// Notes that `rule` was still to fire after those that are waiting.
    fn note_unsettled(&mut self, rule: RuleId) {
        let PassRun { engine, settings, .. } = self.builder.run;
        if settings.count_firings && self.report.unsettled.is_empty() {
            let chain = self.waiting.iter().map(|(_, rule)| *rule).chain([rule]);
            self.report.unsettled = chain.map(|rule| engine.rule(rule).name.clone()).collect();
        }
    }

    /// Stops rewriting the current op. Every step so far was sound, so what there is can be used.
    fn give_up(&mut self, rule: RuleId) {
        self.fuel = 0;
        if !std::mem::replace(&mut self.has_given_up, true) {
            let PassRun { engine, settings, .. } = self.builder.run;
            self.note_unsettled(rule);
            let (name, limit) = (&engine.rule(rule).name, settings.max_rewrites);
            let text = format!(
                "the rules do not settle: rewriting stopped at its limit, with `{name}` still to fire"
            );
            let note = format!(
                "one op may take {limit} rewrites, {MAX_DEPTH} deep; the output is still correct"
            );
            self.report.warnings.push(Message { origin: self.origin, text, notes: vec![note] });
        }
    }

    /// Swaps the operands of a commutative op if that puts a constant on the right, or finds an equal op.
    fn reorder(&mut self, node: &mut Node, moves_constants: bool) -> bool {
        let [left, right] = [0, 1]
            .map(|index| moves_constants && self.builder.graph.is_constant(node.children[index]));
        if right && !left {
            return false;
        }
        node.children.swap(0, 1);
        let is_better = left && !right
            || node.children[0] != node.children[1] && self.builder.graph.contains(node);
        node.children.swap(0, 1);
        let swaps = is_better && self.contexts.current().folder.commutes(&self.builder.graph, node);
        if swaps {
            node.children.swap(0, 1);
        }
        swaps
    }

    #[inline]
    fn settle(&mut self, id: Id, head: &Head<'e>) {
        self.builder.graph.notes_mut(id).is_in_progress = true;
        self.depth += 1;
        self.rewrite(id, head);
        self.depth -= 1;
        self.builder.graph.notes_mut(id).is_in_progress = false;
    }

    /// To shorten a long chain, or see through many inserts, takes more rewrites than may wait on one another. Where
    /// the last e-node is what `id` became, nothing uses it yet, so rewriting goes on from there.
    #[cold]
    fn resume(&mut self, mut id: Id) -> Id {
        while let Some((last, rule)) = self.postponed.take() {
            if !self.builder.graph.same(self.builder.graph.resolve(id), last) {
                self.give_up(rule);
                break;
            }
            id = last;
            let head = *self.builder.graph.head(id);
            self.settle(id, &head);
        }
        id
    }

    fn rewrite(&mut self, id: Id, head: &Head<'e>) {
        if head.is_cast() {
            let (def, operand) = (&self.builder.run.pass.def, self.builder.graph.operand(id, 0));
            // Saturation leaves a cast to the same type where a value is to stand for another.
            let cancels =
                def.reconcile || def.saturates && self.builder.graph.ty(operand) == head.ty;
            let source = cancels.then(|| self.builder.graph.before_casts(operand, head.ty));
            let notes = self.builder.graph.notes_mut(id);
            notes.replacement = source.flatten();
            notes.is_refined = notes.replacement.is_some();
        } else if head.def.is_some_and(|def| def.is_chain()) && self.unchain(id, head.folds) {
            // It was one operand, or only constants.
        } else if head.folds && head.has_rules && self.try_written_folds(id) {
            // A fold that is written as a rule comes before the one that the definition gives.
        } else if let Some(class) = head.folds.then(|| self.fold(id)).flatten() {
            self.commit(
                id,
                Candidate { class, provenance: Provenance::Fold, is_equal: false },
                true,
            );
        } else if self.builder.run.pass.def.saturates && self.depth > 1 {
            // Rules that go both ways would lead on for ever, so here each must pay off by itself.
        } else if head.has_rules {
            let mut found = self.spare_matches.pop().unwrap_or_default();
            self.builder.find_rules(id, &mut found);
            self.try_rules(id, &found);
            self.spare_matches.push(found);
            if head.is_illegal
                && head.def.is_some_and(|def| def.is_chain())
                && !self.is_replaced(id)
            {
                self.split(id, Provenance::Engine);
            }
        }
    }

    fn is_replaced(&self, id: Id) -> bool {
        let notes = self.builder.graph.notes(id);
        notes.is_superseded || notes.replacement.is_some()
    }

    /// Folds a chain of one operand, or of more than two constants, and returns whether it did.
    fn unchain(&mut self, id: Id, folds: bool) -> bool {
        let graph = &self.builder.graph;
        let operands = &graph.node(id).children;
        if folds && (operands.len() == 1 || operands.iter().all(|it| graph.is_constant(*it))) {
            self.split(id, Provenance::Fold);
        }
        self.is_replaced(id)
    }

    /// Replaces a chain by its steps, which is what it means. Each is rewritten in turn, so a rule for two
    /// operands serves any number. A fold is kept only if it comes to an operand or a constant.
    fn split(&mut self, id: Id, provenance: Provenance) {
        let Node { head, children, .. } = self.builder.graph.node(id).clone();
        if children.len() == 2 {
            return;
        }
        let fuel = self.fuel;
        let last = children[1..].iter().try_fold(children[0], |so_far, next| {
            self.fuel = fuel;
            let step = self.builder.chain_like(head, [so_far, *next].into_iter().collect())?;
            self.add(step, provenance)
        });
        let is_kept = |class: &Id| {
            provenance != Provenance::Fold
                || children.len() == 1
                || self.builder.graph.is_constant(*class)
        };
        if let Some(class) = last.filter(is_kept) {
            self.commit(id, Candidate { class, provenance, is_equal: false }, true);
        }
    }

    /// Tries the rules that match only constant operands, and returns whether one replaced the e-node.
    fn try_written_folds(&mut self, id: Id) -> bool {
        if !self
            .builder
            .graph
            .node(id)
            .children
            .iter()
            .all(|child| self.builder.graph.is_constant(*child))
        {
            return false;
        }
        let mut found = self.spare_matches.pop().unwrap_or_default();
        self.builder.find_rules(id, &mut found);
        found.list.retain(|found| {
            let operands = &self.builder.run.engine.rule(found.rule).pattern[1..];
            operands.iter().all(|node| matches!(node.kind, PatternKind::Constant(_)))
        });
        self.try_rules(id, &found);
        self.spare_matches.push(found);
        self.is_replaced(id)
    }

    fn is_licensed(&self, rule: RuleId) -> bool {
        self.builder.run.engine.claim(rule).is_some_and(|it| it.relation == Relation::Licensed)
    }

    /// In a saturating pass, a licensed rule waits for the first graphs, and takes no infinity or NaN for a number.
    #[cold]
    fn holds_back(&mut self, found: &Match) -> bool {
        if !self.is_licensed(found.rule) {
            return false;
        }
        if let Some(has_deferred) = &mut self.has_deferred {
            *has_deferred = true;
            return true;
        }
        let pattern = &self.builder.run.engine.rule(found.rule).pattern;
        let bound = found.bound.iter().take(pattern.len());
        bound.filter_map(|it| self.builder.graph.constant(*it)).any(reals::is_unreal)
    }

    /// Whether a licensed rule made `id` of constants that it has regrouped, and `class` does not do them justice.
    #[cold]
    fn spoils_constants(&self, id: Id, class: Id, provenance: Provenance) -> bool {
        let graph = &self.builder.graph;
        matches!(provenance, Provenance::Rule(rule) if self.is_licensed(rule))
            && (graph.constant(class).zip(reals::operands(graph, id)))
                .is_some_and(|(result, operands)| !reals::is_faithful(result, &operands))
    }

    /// Whether `found` goes through an e-node that has been rewritten, and its rule applies to what that became.
    /// Each link of a chain that a rule shortens would otherwise be rewritten through all the links before it.
    #[cold]
    fn is_outdated(&mut self, found: &Match, all: &Matches) -> bool {
        let (graph, rule) = (&self.builder.graph, self.builder.run.engine.rule(found.rule));
        let is_current = |it: &Match| {
            let mut nodes = rule.pattern.iter().zip(&it.bound);
            !nodes.any(|(node, id)| {
                matches!(node.kind, PatternKind::Op(_)) && graph.notes(*id).is_superseded
            })
        };
        if is_current(found) {
            return false;
        }
        let current =
            Vec::from_iter(all.list.iter().filter(|it| it.rule == found.rule && is_current(it)));
        current.into_iter().any(|it| self.admit(it).is_ok())
    }

    fn try_rules(&mut self, id: Id, all: &Matches) {
        let (mut best, mut alternative) = (None::<Candidate>, None);
        for (index, found) in all.list.iter().enumerate() {
            let Ok(admitted) = self.admit(found) else { continue };
            // A rule's matches stand together, and those on older e-nodes come first.
            if all.list.get(index + 1).is_some_and(|next| next.rule == found.rule)
                && self.is_outdated(found, all)
            {
                continue;
            }
            if self.builder.run.pass.def.saturates && self.holds_back(found) {
                continue;
            }
            if self.fuel == 0 || self.depth > MAX_DEPTH {
                if self.fuel > 0 && self.postponed.is_none() {
                    self.postponed = Some((id, found.rule));
                    break;
                }
                self.give_up(found.rule);
                break;
            }
            self.fuel -= 1;
            self.waiting.push((id, found.rule));
            let before = self.builder.refinements;
            let built = right_side::build(self, &admitted, found);
            let has_refined = std::mem::replace(&mut self.builder.refinements, before) > before;
            self.waiting.pop();
            let Some(class) = built else { continue };
            let (is_equal, is_optional) =
                (admitted.instance.is_equal && !has_refined, admitted.instance.is_optional);
            let candidate = Candidate { class, provenance: Provenance::Rule(found.rule), is_equal };
            let rival = best.map(|best| best.class).or(is_optional.then_some(id));
            let (extractor, saturates) = (self.extractor(), self.builder.run.pass.def.saturates);
            // A constant lets its users fold. And a graph of real numbers cannot merge two whose result is rounded.
            let merges =
                || self.is_licensed(found.rule) && admitted.instance.main.computes_constants();
            let wins_ties = saturates
                && rival == Some(id)
                && (self.builder.graph.is_constant(class) || merges());
            let wins = |rival| {
                extractor.is_preferred(class, rival, id)
                    || wins_ties && !extractor.is_preferred(rival, class, id)
            };
            if rival.is_none_or(wins) {
                best = Some(candidate);
                // A chain matches in many ways, which all lead on to the same few results.
                let is_final = class < id || !found.rests.is_empty();
                if is_final && !self.builder.run.settings.worst_cost {
                    break;
                }
            } else if is_equal && class > id {
                alternative = alternative.or(Some(candidate));
            }
        }
        match (best, alternative) {
            (Some(best), _) => {
                if self.builder.graph.has_twins(id) && self.is_optional(best.provenance) {
                    self.optional_results.push(id);
                }
                self.commit(id, best, true)
            }
            (None, Some(alternative)) => self.commit(id, alternative, false),
            (None, None) => {}
        }
    }

    fn commit(&mut self, id: Id, candidate: Candidate, replaces: bool) {
        let class = self.builder.graph.find(candidate.class);
        // A union is symmetric, so a refinement in one would let the less defined op stand for the more defined.
        // And an older class is in use where this op's operands may not exist, or where its undefined behaviour
        // has not happened, so it must not gain this op. In both cases the e-node only points to the class.
        if candidate.is_equal && self.builder.graph.members(class)[0] > id {
            self.builder.graph.notes_mut(id).is_superseded = replaces;
            self.builder.graph.union(class, id);
        } else if replaces {
            let notes = self.builder.graph.notes_mut(id);
            (notes.replacement, notes.is_refined) = (Some(class), !candidate.is_equal);
            if let (Some(constant), false) =
                (self.builder.graph.class(id).constant, self.changes_value(candidate.provenance))
            {
                self.builder.graph.class_mut(class).constant.get_or_insert(constant);
            }
        }
        if replaces
            && (self.builder.run.settings.count_firings || self.builder.run.settings.explain)
        {
            self.firings.push((self.builder.position, candidate.provenance));
        }
    }

    fn is_optional(&self, provenance: Provenance) -> bool {
        matches!(provenance, Provenance::Rule(rule) if self.builder.run.engine.rule(rule).optional)
    }

    fn changes_value(&self, provenance: Provenance) -> bool {
        let Provenance::Rule(rule) = provenance else { return false };
        let relation = self.builder.run.engine.claim(rule).map(|claim| claim.relation);
        matches!(relation, Some(Relation::Licensed | Relation::Approximate))
    }
}
