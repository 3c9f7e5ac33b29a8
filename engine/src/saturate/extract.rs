//! Chooses a term for each root of a cluster, in order. A term costs the ops in it, each once, less those that are there
//! for an earlier root. It is taken only if that is less than the ops which exist for this root alone.

use super::Surroundings;
use super::cluster::Cluster;
use super::search::{Loaded, Saturator};
use crate::extract::ILLEGAL;
use crate::graph::Graph;
use crate::report::Message;
use egg::{Id, Language};
use plumb_ir::{KnownOp, ShortList, Value, ValueInfo, Word};
use smallvec::SmallVec;

/// How often every e-node is looked at, at most. The dearest term is sought for fewer.
const MAX_SWEEPS: u32 = 64;
const WORST_SWEEPS: u32 = 2;
const MAX_WORST_OPS: usize = 24;

/// An index into [`Extractor::terms`].
type TermId = u32;

#[derive(Clone)]
struct Term {
    /// Its e-node, and the terms of that one's operands.
    node: Id,
    operands: SmallVec<[TermId; 3]>,
    /// `None` until it is emitted, if it is new.
    value: Option<Value>,
    /// What could make it poison: a bit for each leaf, and one for each member that has flags.
    poisons: Word,
    /// The terms in it that must be paid for, sorted, and what they cost.
    parts: SmallVec<[TermId; 8]>,
    cost: u64,
    /// What was paid for the terms of earlier roots that it uses. It settles ties, so that those may lose their last use.
    borrowed: u64,
}

struct Extractor<'a, 'e> {
    graph: &'a Graph<'e>,
    is_worst: bool,
    is_real: bool,
    /// The e-nodes that may be chosen.
    nodes: Vec<Id>,
    terms: Vec<Term>,
    /// The terms that are there for the roots so far.
    paid: Vec<TermId>,
}

impl Extractor<'_, '_> {
    fn price(&self, node: Id) -> u64 {
        u64::from(self.graph.notes(node).cost)
            + if self.graph.head(node).is_illegal { ILLEGAL } else { 0 }
    }

    fn term(&self, id: TermId) -> &Term {
        &self.terms[id as usize]
    }

    /// The term that would be pushed next.
    fn compose(&self, node: Id, operands: SmallVec<[TermId; 3]>) -> Term {
        let (mut parts, mut poisons, mut borrowed) =
            (SmallVec::<[TermId; 8]>::new(), Word::ZERO, 0u64);
        for operand in operands.iter().map(|it| self.term(*it)) {
            parts.extend_from_slice(&operand.parts);
            (poisons, borrowed) =
                (poisons | operand.poisons, borrowed.saturating_add(operand.borrowed));
        }
        parts.sort_unstable();
        parts.dedup();
        let cost =
            parts.iter().map(|it| self.price(self.term(*it).node)).sum::<u64>() + self.price(node);
        parts.push(self.terms.len() as TermId);
        Term { node, operands, value: None, poisons, parts, cost, borrowed }
    }

    fn push(&mut self, term: Term) -> TermId {
        self.terms.push(term);
        self.terms.len() as TermId - 1
    }

    fn mark_paid(&mut self, id: TermId) {
        let term = &mut self.terms[id as usize];
        if !std::mem::take(&mut term.parts).is_empty() {
            term.borrowed = term.borrowed.saturating_add(std::mem::take(&mut term.cost));
            self.paid.push(id);
        }
    }

    fn is_better(&self, term: &Term, rival: &Term) -> bool {
        match self.is_worst {
            true => (term.cost / ILLEGAL, !term.cost) < (rival.cost / ILLEGAL, !rival.cost),
            false => (term.cost, term.borrowed) < (rival.cost, rival.borrowed),
        }
    }

    /// Nothing has checked that the second result is [faithful](super::reals::is_faithful). The next round will.
    fn rounds_constants_twice(&self, term: &Term) -> bool {
        let is_op = |it: &TermId| !self.term(*it).operands.is_empty();
        self.is_real && term.poisons == Word::ZERO && term.operands.iter().any(is_op)
    }

    /// The best term that is found for the class of `original`, from `seeds` and the e-nodes.
    fn best(&mut self, original: TermId, seeds: impl Iterator<Item = TermId>) -> TermId {
        let (graph, bound) = (self.graph, self.term(original).cost);
        let class = |id: Id| usize::from(graph.find(id));
        // By class: a term, and the sweep that found it.
        let mut best = vec![None::<(TermId, u32)>; graph.len()];
        for seed in seeds {
            let (term, node) = (self.term(seed), self.term(seed).node);
            // An op may be total only because an operand is a constant, so that must stay one.
            let fits = !graph.is_constant(node) || graph.node(node).is_leaf();
            if fits
                && best[class(node)].is_none_or(|(rival, _)| self.is_better(term, self.term(rival)))
            {
                best[class(node)] = Some((seed, 0));
            }
        }
        for sweep in 1..=if self.is_worst { WORST_SWEEPS } else { MAX_SWEEPS } {
            let count = self.terms.len();
            for at in 0..self.nodes.len() {
                let (node, mut newest) = (self.nodes[at], 0);
                let operands = graph.node(node).children.iter().map(|child| {
                    let (term, found) = best[class(*child)]?;
                    newest = newest.max(found);
                    Some(term)
                });
                let Some(operands) =
                    operands.collect::<Option<_>>().filter(|_| newest + 1 >= sweep)
                else {
                    continue;
                };
                let term = self.compose(node, operands);
                let is_in_reach = if self.is_worst {
                    term.parts.len() <= MAX_WORST_OPS
                } else {
                    term.cost <= bound
                };
                if is_in_reach
                    && !self.rounds_constants_twice(&term)
                    && best[class(node)]
                        .is_none_or(|(rival, _)| self.is_better(&term, self.term(rival)))
                {
                    best[class(node)] = Some((self.push(term), sweep));
                }
            }
            if self.terms.len() == count {
                break;
            }
        }
        let found = best[class(self.term(original).node)].map(|(term, _)| term);
        // A constant is worth having at the same cost, since its users may then fold.
        let is_gain = |it: &Term| {
            it.cost != bound && self.is_better(it, self.term(original))
                || graph.is_constant(it.node) && it.cost <= bound
        };
        found.filter(|it| is_gain(self.term(*it))).unwrap_or(original)
    }

    /// Adds to `ops` those of a term that are new, in the place of `old`. The last has the result of `old`.
    fn emit(
        &mut self,
        chosen: TermId,
        old: &KnownOp,
        infos: &mut Vec<ValueInfo>,
        ops: &mut Vec<KnownOp>,
    ) {
        for id in self.term(chosen).parts.clone() {
            let (term, graph) = (self.term(id), self.graph);
            if term.value.is_none() {
                let head = graph.head(term.node);
                let result = if id == chosen { old.results[0] } else { Value(infos.len() as u32) };
                infos.extend(
                    (id != chosen).then(|| ValueInfo { ty: Some(head.ty), ..ValueInfo::default() }),
                );
                ops.push(KnownOp {
                    op: head.op,
                    modes: head.modes,
                    attributes: graph.node(term.node).attrs.map(|attrs| graph.attrs(attrs).clone()),
                    operands: term.operands.iter().flat_map(|it| self.term(*it).value).collect(),
                    results: ShortList::one(result),
                    is_new: true,
                    ..*old
                });
                self.terms[id as usize].value = Some(result);
            }
            self.mark_paid(id);
        }
    }
}

/// The ops that take the place of each root that changes, by its position.
pub(super) fn replacements(
    saturator: Saturator<'_, '_>,
    cluster: &Cluster<'_>,
    loaded: &Loaded,
    around: &mut Surroundings<'_>,
) -> Vec<(usize, Vec<KnownOp>)> {
    let Saturator { driver, unions, barred, mut trail, .. } = saturator;
    let (graph, run, report) = (&driver.builder.graph, driver.builder.run, &mut driver.report);
    let is_op = |id: &Id| {
        graph.head(*id).def.is_some() && !graph.notes(*id).is_superseded && !graph.is_group(*id)
    };
    let (nodes, is_worst) = (
        graph.ids().filter(|id| is_op(id) && !barred.contains(id)).collect(),
        run.settings.worst_cost,
    );
    let is_real = cluster.licence.is_some();
    let mut extractor =
        Extractor { graph, is_worst, is_real, nodes, terms: Vec::new(), paid: Vec::new() };

    // The term of each leaf and then of each member, and what could make each poison in the input.
    let (mut originals, mut depends) = (Vec::new(), Vec::new());
    for (at, &(value, node)) in loaded.leaves.iter().enumerate() {
        let poisons =
            if graph.head(node).def.is_some() { Word::ZERO } else { Word::ONE << at as u32 };
        let term = Term { value: Some(value), poisons, ..extractor.compose(node, SmallVec::new()) };
        originals.push(extractor.push(term));
        depends.push(poisons);
    }
    let place = |value: &Value| match cluster.places.get(value) {
        Some(member) => loaded.leaves.len() + member,
        None => loaded.leaves.iter().position(|(leaf, _)| leaf == value).expect("it was loaded"),
    };
    let mut replacements = Vec::new();
    for (at, member) in cluster.members.iter().enumerate() {
        let (op, operands) = (member.op, member.op.operands.iter().map(place));
        // A leaf that no member has used yet may be defined further down.
        for leaf in operands.clone().filter(|it| *it < loaded.leaves.len()) {
            let (value, node) = loaded.leaves[leaf];
            if graph.head(node).def.is_none() || !is_for_one_root(cluster, around, value) {
                extractor.mark_paid(originals[leaf]);
            }
        }
        let flags = Word::from(op.modes != member.modes) << originals.len() as u32;
        let mut term = extractor
            .compose(loaded.members[at], operands.clone().map(|it| originals[it]).collect());
        (term.value, term.poisons) = (Some(op.results[0]), term.poisons | flags);
        let allowed = operands.fold(flags, |all, it| all | depends[it]);
        let mut chosen = extractor.push(term);
        if member.root == at {
            let (original, own) = (chosen, extractor.term(chosen).parts.clone());
            let is_allowed = |it: &TermId| extractor.term(*it).poisons & !allowed == 0;
            let seeds = Vec::from_iter(
                extractor
                    .paid
                    .iter()
                    .copied()
                    .filter(is_allowed)
                    .chain(own.into_iter().filter(|it| *it != original)),
            );
            chosen = extractor.best(original, seeds.into_iter());
            let stand_in = extractor.term(chosen).value.filter(|_| chosen != original);
            if stand_in.is_some_and(|it| around.survey.usage(it).is_pinned) {
                chosen = original;
            }
            let mut ops = Vec::new();
            extractor.emit(chosen, op, around.infos, &mut ops);
            if chosen != original {
                let (cast, attributes) = (run.registry().cast(), None);
                let copy = |value| KnownOp {
                    op: cast,
                    modes: 0,
                    attributes,
                    operands: ShortList::one(value),
                    is_new: true,
                    ..op.clone()
                };
                ops.extend(stand_in.map(copy));
                replacements.push((member.position, ops));
                if let Some(trail) = &mut trail {
                    let to = trail_term(trail, &extractor, chosen, &mut Default::default());
                    let notes = trail
                        .steps(trail.members[at], to)
                        .iter()
                        .map(|step| format!("by {step}"))
                        .collect();
                    let text =
                        format!("'{}' is rewritten by saturation", run.registry().op(op.op).name);
                    report.explanations.push(Message { origin: op.origin, text, notes });
                }
            }
        }
        originals.push(chosen);
        depends.push(allowed);
    }
    if run.settings.dump_graphs {
        let mut is_emitted = vec![false; graph.len()];
        extractor
            .paid
            .iter()
            .for_each(|it| is_emitted[usize::from(extractor.term(*it).node)] = true);
        report.graphs.push(crate::dot::render(graph, &is_emitted));
    }
    for provenance in
        unions.into_iter().filter(|_| run.settings.count_firings && !replacements.is_empty())
    {
        report.count(run, provenance);
    }
    replacements
}

/// Whether all the uses of a leaf are by the ops of one root.
fn is_for_one_root(cluster: &Cluster<'_>, around: &Surroundings<'_>, leaf: Value) -> bool {
    let uses = cluster
        .members
        .iter()
        .flat_map(|it| it.op.operands.iter().map(|operand| (*operand, it.root)));
    let roots = Vec::from_iter(uses.filter(|(operand, _)| *operand == leaf).map(|(_, root)| root));
    roots.len() == around.survey.usage(leaf).count as usize
        && roots.iter().all(|root| *root == roots[0])
}

fn trail_term(
    trail: &mut super::trail::Trail,
    extractor: &Extractor<'_, '_>,
    id: TermId,
    known: &mut rustc_hash::FxHashMap<TermId, Id>,
) -> Id {
    if let Some(term) = known.get(&id) {
        return *term;
    }
    let term = extractor.term(id);
    let mut node = extractor.graph.node(term.node).clone();
    node.children =
        term.operands.iter().map(|it| trail_term(trail, extractor, *it, known)).collect();
    *known.entry(id).or_insert(trail.apply(node))
}
