//! Folds ops on constants and on poison, by evaluating their definitions.

use crate::builder::Builder;
use crate::evaluator::{Evaluator, Evaluators};
use crate::graph::Graph;
use crate::node::{Head, HeadId, Ids, Node};
use crate::platform::Platform;
use crate::run::PassRun;
use egg::Id;
use plumb_ir::{DEFAULT_TARGET, Meaning, Move, OpDef, Terms, Type, Word, Words};
use plumb_semantics::{Folded, Lane, Machine};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::rc::Rc;

/// An op, and the types of its params.
type TypedOp = (HeadId, SmallVec<[Type; 4]>);

pub(crate) struct Folder<'e> {
    run: PassRun<'e>,
    platform: Rc<Platform>,
    evaluators: FxHashMap<TypedOp, Option<Rc<Evaluators>>>,
    commuting: FxHashMap<TypedOp, bool>,
}

impl<'e> Folder<'e> {
    pub fn new(run: PassRun<'e>, platform: Rc<Platform>) -> Folder<'e> {
        let (evaluators, commuting) = Default::default();
        Folder { run, platform, evaluators, commuting }
    }

    /// The constant or poison that an e-node is.
    #[inline]
    pub fn fold(&mut self, builder: &mut Builder<'_>, id: Id) -> Option<Node> {
        let graph = &builder.graph;
        let classes = || graph.node(id).children.iter().map(|child| graph.class(*child));
        let all_constant = classes().all(|class| class.constant.is_some());
        let has_poison = classes().any(|class| class.is_poison);
        if !all_constant && !has_poison {
            return None;
        }
        let head = *graph.head(id);
        let def = head.def?;
        let is_poison = has_poison
            && match &def.meaning {
                Meaning::Lanewise(body) => {
                    !body.observes_poison || self.is_poison(graph, id) == Some(true)
                }
                Meaning::Move(_) => classes().all(|class| class.is_poison),
                _ => false,
            };
        // Poison has no sizes, so it cannot stand for a tensor that does.
        if is_poison && head.ty.shape().has_constants() {
            let poison = self.run.registry().target(DEFAULT_TARGET).lanes?.start;
            return Some(Node::new(builder.head(poison, 0, 0, head.ty), None, Ids::default()));
        }
        let words = match def.meaning {
            Meaning::Lanewise(_) if all_constant => self.fold_lanes(graph, id, def)?,
            Meaning::Move(kind) if all_constant => self.fold_move(graph, id, def, kind)?,
            Meaning::Reduce(ref step) if all_constant => {
                Words::splat(self.fold_reduction(graph, id, step)?)
            }
            _ => return None,
        };
        builder.constant(def, head.ty, words)
    }

    /// Whether an op that asks which operands are poison is so itself, whatever the others are.
    fn is_poison(&self, graph: &Graph<'_>, id: Id) -> Option<bool> {
        let (registry, head, node) = (self.run.registry(), graph.head(id), graph.node(id));
        let (def, mut terms) = (head.def?, Terms::default());
        let types =
            [&graph.param_types(node, def)[..], &graph.result_types(self.run.registry(), node)]
                .concat();
        let widths = self.platform.index_bits.map_or([32, 64], |bits| [bits; 2]);
        widths.into_iter().try_fold(true, |all, index_bits| {
            let asked = self.platform.seen_by(registry.library_of(def.key()), index_bits);
            let machine = Machine::plain(registry, &asked);
            let args = def.operand_positions(false).zip(&types).map(|(operand, ty)| {
                let mut lane = Lane::free(&mut terms, machine.bits(ty.elem()));
                if operand.is_some_and(|at| graph.class(node.children[at]).is_poison) {
                    lane.poison = terms.bool(true);
                }
                lane
            });
            let args: Vec<_> = args.collect();
            let modes = plumb_semantics::mode_terms(&mut terms, def, head.modes);
            let behaviour =
                plumb_semantics::behaviour(machine, &mut terms, def, &types, &modes, &args);
            Some(all && terms.as_bool(behaviour.ok()?.poison)?)
        })
    }

    /// Whether the first two operands of an e-node, which need not be in the graph, are proved to commute.
    pub fn commutes(&mut self, graph: &Graph<'_>, node: &Node) -> bool {
        let head = *graph.head_by_id(node.head);
        let Some(def) = head.def.filter(|def| def.commutative) else { return false };
        let key = (node.head, graph.param_types(node, def));
        if let Some(known) = self.commuting.get(&key) {
            return *known;
        }
        let mut types = [&key.1[..], &graph.result_types(self.run.registry(), node)].concat();
        types.swap(0, 1);
        let commutes = plumb_semantics::is_proved_at(def, &types)
            && plumb_semantics::verify_op(self.run.registry(), def, &[], &types).is_ok()
            && self.evaluators(graph, node, def).is_some();
        self.commuting.insert(key, commutes);
        commutes
    }

    fn evaluator(&self, head: &Head<'_>, types: &[Type], index_bits: u32) -> Option<Evaluator> {
        let (registry, def, mut terms) = (self.run.registry(), head.def?, Terms::default());
        let asked = self.platform.seen_by(registry.library_of(def.key()), index_bits);
        let machine = Machine::plain(registry, &asked);
        let params: Vec<_> =
            types[..def.params.len()].iter().map(|ty| terms.var(machine.bits(ty.elem()))).collect();
        let modes = plumb_semantics::mode_terms(&mut terms, def, head.modes);
        let results = Folded::all(machine, &mut terms, (def, types), &modes, &params).ok()?;
        let Folded { is_refused, poison, value } = results[head.result as usize];
        let width = (index_bits, asked.is_index_asked.get());
        Some(Evaluator::new(terms, params, [is_refused, poison, value], width))
    }

    fn evaluators(
        &mut self,
        graph: &Graph<'_>,
        node: &Node,
        def: &OpDef,
    ) -> Option<Rc<Evaluators>> {
        let key = (node.head, graph.param_types(node, def));
        if let Some(known) = self.evaluators.get(&key) {
            return known.clone();
        }
        let types = [&key.1[..], &graph.result_types(self.run.registry(), node)].concat();
        let head = graph.head_by_id(node.head);
        let main = self.evaluator(head, &types, self.platform.index_bits.unwrap_or(64));
        let evaluators = main.and_then(|main| {
            let is_open = self.platform.index_bits.is_none() && main.asks_index;
            let narrow = if is_open { Some(self.evaluator(head, &types, 32)?) } else { None };
            Some(Rc::new(Evaluators(main, narrow)))
        });
        self.evaluators.insert(key, evaluators.clone());
        evaluators
    }

    fn fold_lanes(&mut self, graph: &Graph<'_>, id: Id, def: &OpDef) -> Option<Words> {
        let evaluators = self.evaluators(graph, graph.node(id), def)?;
        let (node, ty) = (graph.node(id), graph.ty(id));
        let mut attrs = node
            .attrs
            .iter()
            .flat_map(|attrs| &graph.attrs(*attrs).constants)
            .map(|constant| Some((constant, constant.ty)));
        let mut operands =
            node.children.iter().map(|child| Some((graph.constant(*child)?, graph.ty(*child))));
        let args = def.params.iter().map(|param| {
            let (constant, own) = if param.is_attr { attrs.next() } else { operands.next() }??;
            match constant.words().filter(|words| !words.is_empty())? {
                words if words.len() == 1 || own.shape() == ty.shape() => {
                    Some(Cow::Borrowed(words))
                }
                words => {
                    let sources = plumb_semantics::lane_sources(Move::Broadcast, &[], &[own, ty])?;
                    let word_at = |lane: usize| Some(words.at(sources[lane]?.1));
                    Words::try_from_fn(own.elem().bits(64), sources.len(), word_at).map(Cow::Owned)
                }
            }
        });
        let args = args.collect::<Option<SmallVec<[_; 4]>>>()?;
        let (lanes, elem) = (args.iter().map(|words| words.len()).max().unwrap_or(1), ty.elem());
        let word_at = |lane| evaluators.lane(|param| args[param].at(lane), elem);
        Words::try_from_fn(elem.bits(64), lanes, word_at)
    }

    fn fold_reduction(&mut self, graph: &Graph<'_>, id: Id, step: &OpDef) -> Option<Word> {
        let (head, vector) = (Head { def: Some(step), ..*graph.head(id) }, graph.operand(id, 0));
        let at = |index_bits| self.evaluator(&head, &[head.ty; 3], index_bits);
        let main = at(self.platform.index_bits.unwrap_or(64))?;
        let is_open = self.platform.index_bits.is_none() && main.asks_index;
        let evaluators = Evaluators(main, if is_open { Some(at(32)?) } else { None });
        let lanes =
            graph.ty(vector).shape().lanes().filter(|it| *it <= self.run.settings.max_lanes)?;
        let constant = graph.constant(vector)?;
        (1..lanes as usize).try_fold(constant.lane(0)?, |so_far, lane| {
            let args = [so_far, constant.lane(lane)?];
            evaluators.lane(|param| args[param], head.ty.elem())
        })
    }

    fn fold_move(&self, graph: &Graph<'_>, id: Id, def: &OpDef, kind: Move) -> Option<Words> {
        let constants: Vec<_> = graph
            .node(id)
            .children
            .iter()
            .map(|child| graph.constant(*child))
            .collect::<Option<_>>()?;
        let takes_lane =
            def.position.is_none() && matches!(kind, Move::Extract | Move::Insert { .. });
        let (sources, position) = match constants.split_last()? {
            (lane, sources) if takes_lane => (sources, vec![i64::try_from(lane.as_splat()?).ok()?]),
            _ => (&constants[..], graph.position(id).to_vec()),
        };
        let ty = graph.ty(id);
        // A poison lane may be anything, so it may be the splat too.
        if let Some(splat) = sources[0]
            .as_splat()
            .filter(|splat| sources.iter().all(|source| source.as_splat() == Some(*splat)))
        {
            return Some(Words::splat(splat));
        }
        let types = [&graph.param_types(graph.node(id), def)[..], &[ty]].concat();
        let (width, most) = (ty.elem().bits(64), self.run.settings.max_lanes);
        let lanes = ty.shape().lanes().filter(|lanes| (1..=most).contains(lanes))? as usize;
        // An insert shares the lanes that it leaves alone, so that a chain of them is not quadratic.
        if let Move::Insert { part } = kind {
            let start = plumb_semantics::flat_position(kind, &position, &types)?[0] as usize;
            let place = start..start + types[part].shape().lanes()? as usize;
            let (whole, part) = (sources[1 - part].words()?, sources[part].words()?);
            return Some(whole.inserting((width, lanes), place, part));
        }
        let from = plumb_semantics::lane_sources(kind, &position, &types)?;
        Words::try_from_fn(width, from.len(), |lane| {
            from[lane].map_or(Some(Word::ZERO), |(operand, lane)| sources[operand].lane(lane))
        })
    }
}
