//! Loads a cluster into the graph, and applies the rules until they add nothing or a limit is reached.

use super::cluster::Cluster;
use super::schedule::Schedule;
use super::totals::{Licence, Params, is_licensed};
use super::trail::Trail;
use super::{Surroundings, reals};
use crate::builder::{Builder, Driver};
use crate::graph::{Graph, Provenance};
use crate::greedy::Greedy;
use crate::guards::Admitted;
use crate::matches::{Match, Matches};
use crate::node::{Head, HeadId, Ids, Node};
use crate::right_side;
use egg::Id;
use plumb_ir::{Attributes, Constant, KnownOp, Meaning, Modes, OpDef, Relation, Value};
use plumb_semantics::StepKind;
use rustc_hash::{FxHashMap, FxHashSet};

/// A cluster gets the e-nodes of no fewer and no more ops than these. Matches and extraction grow faster than the
/// graph, so a few long clusters would otherwise take most of a run.
const MIN_OPS_COUNTED: usize = 4;
const MAX_OPS_COUNTED: usize = 12;

pub(super) struct Saturator<'a, 'e> {
    pub driver: &'a mut Greedy<'e>,
    licence: Licence,
    /// Whether the first two operands of each head that has been met are proved to commute.
    commuting: FxHashMap<HeadId, bool>,
    /// The ops on real constants whose results are rounded, and so not folded; and those that may not be chosen.
    rounded: FxHashSet<Id>,
    pub barred: FxHashSet<Id>,
    /// What made each union.
    pub unions: Vec<Provenance>,
    pub trail: Option<Trail>,
    fuel: u32,
}

/// The e-nodes of the input.
#[derive(Default)]
pub(super) struct Loaded {
    pub members: Vec<Id>,
    /// Each operand that is no member.
    pub leaves: Vec<(Value, Id)>,
}

fn params(graph: &Graph<'_>, def: &OpDef, node: &Node) -> Option<Params> {
    let (mut operands, mut attrs) =
        (node.children.iter(), node.attrs.iter().flat_map(|it| &graph.attrs(*it).constants));
    let params = def.params.iter().map(|param| match param.is_attr {
        true => attrs.next().map(|attr| (attr.ty, attr.as_splat())),
        false => operands
            .next()
            .map(|it| (graph.ty(*it), graph.constant(*it).and_then(Constant::as_splat))),
    });
    params.collect::<Option<Params>>().filter(|_| operands.next().is_none())
}

impl<'e> Driver<'e> for Saturator<'_, 'e> {
    fn builder(&mut self) -> &mut Builder<'e> {
        &mut self.driver.builder
    }

    /// It refuses an op that is not total, and drops the flags of one that is.
    fn add(&mut self, mut node: Node, provenance: Provenance) -> Option<Id> {
        let (graph, totals) =
            (&self.driver.builder.graph, &mut self.driver.contexts.current().totals);
        let head = *graph.head_by_id(node.head);
        let def = head.def?;
        if let Meaning::Constant = def.meaning {
            self.may_hold(&graph.attrs(node.attrs?).constants[0]).then_some(())?;
            return Some(self.insert(node, provenance));
        }
        let params = params(graph, def, &node)?;
        let modes = totals.modes_under(&self.licence, def, head.modes, head.ty, &params)?;
        if modes != head.modes {
            node.head = self.builder().head(head.op, modes, 0, head.ty);
        }
        Some(self.insert(node, provenance))
    }

    fn fuel(&mut self) -> &mut u32 {
        &mut self.fuel
    }

    fn refuse(&mut self, _: String) {}
}

impl<'a, 'e> Saturator<'a, 'e> {
    pub fn new(driver: &'a mut Greedy<'e>, licence: Licence) -> Self {
        let (trail, (commuting, rounded, barred, unions)) =
            (driver.builder.run.settings.explain.then(Trail::new), Default::default());
        Saturator { driver, licence, commuting, rounded, barred, unions, trail, fuel: 0 }
    }

    fn may_hold(&self, constant: &Constant) -> bool {
        constant.words().is_some() && !(self.licence.is_some() && reals::is_unreal(constant))
    }

    fn commutes(&mut self, node: &Node) -> bool {
        let (graph, folder) =
            (&self.driver.builder.graph, &mut self.driver.contexts.current().folder);
        // A head has one result type, which need not tell those of its operands.
        let is_uniform = graph.head_by_id(node.head).def.is_some_and(|def| {
            def.commutative && def.signature().all(|param| param.elem == def.results[0].elem)
        });
        is_uniform
            && *self.commuting.entry(node.head).or_insert_with(|| folder.commutes(graph, node))
    }

    fn insert(&mut self, mut node: Node, provenance: Provenance) -> Id {
        let (commutes, written) =
            (self.commutes(&node), self.trail.is_some().then(|| node.clone()));
        if commutes && !self.builder().graph.contains(&mut node) {
            node.children.swap(0, 1);
            if !self.builder().graph.contains(&mut node) {
                node.children.swap(0, 1);
            }
        }
        let (id, _) = self.builder().insert(node, provenance);
        if let (Some(trail), Some(written)) = (&mut self.trail, written) {
            trail.add(id, written, commutes);
        }
        id
    }

    fn insert_op(
        &mut self,
        op: &KnownOp,
        modes: Modes,
        children: Ids,
        around: &Surroundings<'_>,
    ) -> Id {
        let builder = self.builder();
        let constants =
            op.attributes.as_ref().map(|it| it.constants.clone()).filter(|it| !it.is_empty());
        let attrs = constants
            .map(|constants| builder.attrs(Attributes { constants, ..Attributes::default() }));
        let node =
            Node::new(builder.head(op.op, modes, 0, around.ty(op.results[0])), attrs, children);
        self.insert(node, Provenance::Input)
    }

    pub fn load(&mut self, cluster: &Cluster<'_>, around: &Surroundings<'_>) -> Loaded {
        let mut loaded = Loaded::default();
        for member in &cluster.members {
            let children = member.op.operands.iter().map(|operand| {
                if let Some(at) = cluster.places.get(operand) {
                    return loaded.members[*at];
                }
                let known = loaded.leaves.iter().find(|(value, _)| value == operand).map(|it| it.1);
                known.unwrap_or_else(|| {
                    let leaf = self.leaf(*operand, around);
                    loaded.leaves.push((*operand, leaf));
                    leaf
                })
            });
            let children = children.collect();
            loaded.members.push(self.insert_op(member.op, member.modes, children, around));
            if let Some(trail) = &mut self.trail {
                trail.note_member(loaded.members[loaded.members.len() - 1]);
            }
        }
        loaded
    }

    fn leaf(&mut self, value: Value, around: &Surroundings<'_>) -> Id {
        let is_held = |op: &&KnownOp| {
            op.attributes.as_ref().is_some_and(|it| self.may_hold(&it.constants[0]))
        };
        if let Some(op) = around.constants.get(&value).filter(is_held) {
            return self.insert_op(op, op.modes, Ids::default(), around);
        }
        let head = self.builder().head(Head::UNMATCHED, 0, 0, around.ty(value));
        self.insert(
            Node { tag: value.0, ..Node::new(head, None, Ids::default()) },
            Provenance::Input,
        )
    }

    pub fn run(&mut self, cluster: &Cluster<'_>, loaded: &Loaded) {
        let settings = self.builder().run.settings;
        let counted = cluster.members.len().clamp(MIN_OPS_COUNTED, MAX_OPS_COUNTED);
        let max_nodes = settings.max_nodes_per_op.saturating_mul(counted);
        let (mut schedule, mut found) = (Schedule::new(max_nodes / 2), Matches::default());
        self.rebuild();
        for _ in 0..settings.max_iterations {
            let graph = &self.driver.builder.graph;
            let is_bare = |root| {
                graph
                    .members(loaded.members[root])
                    .iter()
                    .any(|it| graph.node(*it).children.is_empty())
            };
            if graph.len() >= max_nodes || !settings.worst_cost && cluster.roots().all(is_bare) {
                return;
            }
            let before = (graph.len(), self.unions.len());
            for id in graph.ids() {
                let (builder, graph) = (&mut self.driver.builder, |it: &Builder<'_>| {
                    it.graph.head(id).has_rules
                        && !it.graph.notes(id).is_superseded
                        && !it.graph.is_group(id)
                });
                if graph(builder) {
                    builder.find_rules(id, &mut found);
                    found.list.drain(..).for_each(|found| schedule.offer(found));
                }
            }
            for found in schedule.take() {
                if self.builder().graph.len() >= max_nodes {
                    break;
                }
                self.apply(&found);
            }
            self.rebuild();
            if (self.driver.builder.graph.len(), self.unions.len()) == before
                && !schedule.lift_bans()
            {
                return;
            }
        }
    }

    /// Whether the sides of a match are equal, given that their ops are total.
    fn is_equation(&self, found: &Match, admitted: &Admitted) -> bool {
        let (instance, engine) = (&admitted.instance, self.driver.builder.run.engine);
        let steps = instance.main.plan.steps.iter();
        let is_plain = instance.is_whole
            && instance.containers.iter().all(Option::is_none)
            && steps
                .clone()
                .all(|step| matches!(step.kind, StepKind::Op { .. } | StepKind::Spread));
        is_plain
            && engine.claim(found.rule).is_some_and(|claim| match self.licence {
                // A constant that is computed is rounded, and so is not the real number that the proof took it for.
                Some(_) => is_licensed(claim.relation) && !instance.main.computes_constants(),
                None => matches!(claim.relation, Relation::Equivalence | Relation::Refinement),
            })
    }

    fn apply(&mut self, found: &Match) {
        let (builder, context) = (&mut self.driver.builder, self.driver.contexts.current());
        let Ok(admitted) = context.guards.admit(builder, found) else { return };
        if !self.is_equation(found, &admitted) {
            return;
        }
        let left = self.trail.as_mut().map(|trail| trail.left_side(&self.driver.builder, found));
        if let Some(result) = right_side::build(self, &admitted, found) {
            self.union((found.bound[0], left), result, Provenance::Rule(found.rule));
        }
    }

    /// `term` is what the trail has for `id`.
    fn union(&mut self, (id, term): (Id, Option<Id>), result: Id, provenance: Provenance) {
        let builder = &mut self.driver.builder;
        if let Some((trail, term)) = self.trail.as_mut().zip(term) {
            trail.union(term, result, &crate::explain::describe(builder.run.engine, provenance));
        }
        if !builder.graph.same(id, result) {
            builder.graph.union(id, result);
            self.unions.push(provenance);
        }
    }

    /// Restores congruence, and folds each op whose operands have become constants.
    fn rebuild(&mut self) {
        loop {
            self.driver.builder.graph.rebuild(|head| self.commuting.get(&head) == Some(&true));
            self.driver.contexts.current().guards.known_bits.clear();
            let before = self.unions.len();
            for id in self.driver.builder.graph.ids() {
                let graph = &self.driver.builder.graph;
                let children = &graph.node(id).children;
                let is_open =
                    !graph.notes(id).is_superseded && !graph.is_constant(id) && !graph.is_group(id);
                if is_open
                    && !children.is_empty()
                    && children.iter().all(|child| graph.is_constant(*child))
                    && let Some(constant) = self.fold(id)
                {
                    let graph = &self.driver.builder.graph;
                    let term = self.trail.as_mut().map(|trail| trail.on_constants(graph, id));
                    let constant = self.insert(constant, Provenance::Fold);
                    self.union((id, term), constant, Provenance::Fold);
                }
            }
            if self.unions.len() == before {
                return;
            }
        }
    }

    /// The constant that equals an op on constants. Among real numbers, one that is rounded does not.
    fn fold(&mut self, id: Id) -> Option<Node> {
        let (builder, context) = (&mut self.driver.builder, self.driver.contexts.current());
        (!self.rounded.contains(&id)).then_some(())?;
        let folded = context.folder.fold(builder, id)?;
        if self.licence.is_none() {
            return Some(folded);
        }
        let (graph, head) = (&builder.graph, builder.graph.head(id));
        let (def, operands) = (head.def?, reals::operands(graph, id)?);
        let params = params(graph, def, graph.node(id))?;
        let total = context.totals.total(def, head.modes, head.ty, &params)?;
        if reals::is_exact(total.polynomial?, &operands) {
            return Some(folded);
        }
        self.rounded.insert(id);
        if !reals::is_faithful(&graph.attrs(folded.attrs?).constants[0], &operands) {
            self.barred.insert(id);
        }
        None
    }
}
