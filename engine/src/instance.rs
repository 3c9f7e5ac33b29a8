//! Rules at the types that were met, each planned once: by its compiled code, or else by the elaborator.

use crate::builder::Builder;
use crate::graph::Graph;
use crate::matches::{Match, RuleId};
use crate::native::{self, Recorded, Types};
use crate::node::{Head, HeadId};
use crate::platform::Platform;
use crate::run::PassRun;
use crate::variant::{Planned, Variant, is_fixed, stored};
use egg::Id;
use plumb_ir::{
    Attributes, Claim, Constant, Meaning, Modes, PatternKind, Reach, Relation, Scalar, ShortList,
    Term, Type,
};
use plumb_semantics::{Immediate, LanePlan, Machine, MatchedTypes, Plan, Step, StepKind};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;

/// A rule at some types and modes, or why it does not apply there.
type Elaborated = Result<Rc<Instance>, Rc<str>>;

/// A rule, the values of its type variables, and a width of `index`.
type ProofKey = (RuleId, Vec<Scalar>, u32);

/// Sets of a rule's pattern nodes, as bits.
#[derive(Clone, Copy)]
struct Outline {
    ops: u64,
    /// The ops whose `attr`s have types of their own.
    with_attrs: u64,
    /// All but the containers and repeats, whose types follow from the others'.
    keyed: u64,
}

/// The instances of one context.
pub(crate) struct Instances<'e> {
    run: PassRun<'e>,
    pub platform: Rc<Platform>,
    /// Whether compiled code is passed over. Only the elaborator says why a rule does not apply.
    is_reference: bool,
    /// By rule number.
    outlines: Vec<Option<Outline>>,
    /// A trie over the heads and types of a match, three at a step, so that most matches take one step.
    /// It goes from one more than a rule's number, through higher numbers, to its last step in `found`.
    steps: FxHashMap<u128, u32>,
    found: FxHashMap<u128, Elaborated>,
    /// What the prover proved, which serves every shape and mode, and whether it asked the width of `index`.
    proved: FxHashMap<ProofKey, Result<(LanePlan, bool), Rc<str>>>,
}

/// The heads and attributes of a step that are the same for every match.
pub(crate) type FixedStep = (ShortList<HeadId>, Option<Arc<Attributes>>);

pub(crate) struct Instance {
    pub main: Variant,
    /// Where the width of `index` is open and matters, the plan at 32 bits, which must agree.
    pub narrow: Option<Box<Variant>>,
    pub fixed: Vec<Option<FixedStep>>,
    /// For each pattern node: the `attr` of its op that it is, and the type that its container is held in.
    pub attrs: Vec<Option<usize>>,
    pub containers: Vec<Option<Type>>,
    /// The element type that holds the root's, in which its pieces are joined.
    pub container: Option<Scalar>,
    /// Whether the root's shape is the shape of the steps.
    pub is_whole: bool,
    /// Whether it fires on every match, with nothing to compute.
    pub is_trivial: bool,
    /// Whether each side is proved to refine the other at these types.
    pub is_equal: bool,
    /// Whether each op of the pattern that commutes is proved to at these types.
    pub may_swap: bool,
    /// Whether it holds even of a constant whose bits Plumb cannot read.
    pub is_for_any_value: bool,
    pub is_approximate: bool,
    pub is_optional: bool,
    /// Whether either side has a chain.
    pub has_chains: bool,
}

impl Instance {
    /// The value at a pattern node: for a container, this is when it is found or made.
    pub fn matched_value(&self, builder: &mut Builder<'_>, bound: &[Id], node: usize) -> Id {
        self.containers[node].map_or(bound[node], |held| builder.cast_to(bound[node], held))
    }
}

/// Whether two plans build the same ops, whatever their constants.
fn same_ops(one: &Plan, other: &Plan) -> bool {
    let outline = |step: &Step| match &step.kind {
        StepKind::Op { op, attrs, .. } => {
            let matched = attrs
                .iter()
                .map(|attr| if let Immediate::Matched(node) = attr { Some(*node) } else { None });
            (Some(*op), matched.collect::<Vec<_>>())
        }
        StepKind::Part(index) => (None, vec![Some(*index as usize)]),
        other => (other.op(), Vec::new()),
    };
    let same = |(one, other): (&Step, &Step)| {
        (outline(one), &one.operands, &one.types) == (outline(other), &other.operands, &other.types)
    };
    one.results == other.results
        && one.steps.len() == other.steps.len()
        && one.steps.iter().zip(&other.steps).all(same)
}

impl<'e> Instances<'e> {
    pub fn new(run: PassRun<'e>, platform: Rc<Platform>, is_reference: bool) -> Instances<'e> {
        let (outlines, (steps, found, proved)) =
            (vec![None; run.engine.rule_count()], Default::default());
        Instances { run, platform, is_reference, outlines, steps, found, proved }
    }

    /// The rule at the types and modes of a match.
    pub fn of(&mut self, builder: &mut Builder<'_>, found: &Match) -> Elaborated {
        let rule = self.run.engine.rule_number(found.rule);
        let outline = self.outlines[rule as usize].unwrap_or_else(|| self.outline(found.rule));
        let mut key = u128::from(rule + 1);
        if outline.with_attrs != 0 {
            for head in attr_types(builder, found, outline) {
                key = self.extended(key, head);
            }
        }
        let (bound, mut nodes) = (&found.bound[..], outline.keyed);
        while nodes != 0 {
            let node = nodes.trailing_zeros();
            let (id, is_op) = (bound[node as usize], outline.ops >> node & 1 == 1);
            let head = if is_op { builder.graph.head_id(id) } else { builder.graph.leaf_head(id) };
            (key, nodes) = (self.extended(key, head), nodes & (nodes - 1));
        }
        match self.found.get(&key) {
            Some(instance) => instance.clone(),
            None => self.add(builder, found, key),
        }
    }

    /// `key` with `head` after it. A key that is full first takes its step in the trie.
    #[inline(always)]
    fn extended(&mut self, key: u128, head: HeadId) -> u128 {
        let key = if key >> 96 == 0 { key } else { self.step(key).into() };
        key << 32 | u128::from(head.0)
    }

    #[inline(never)]
    fn step(&mut self, key: u128) -> u32 {
        let next = (self.outlines.len() + self.steps.len() + 1) as u32;
        *self.steps.entry(key).or_insert(next)
    }

    #[cold]
    #[inline(never)]
    fn add(&mut self, builder: &mut Builder<'_>, found: &Match, key: u128) -> Elaborated {
        let instance = self.elaborate(builder, found.rule, &found.bound).map(Rc::new);
        self.found.insert(key, instance.clone());
        instance
    }

    #[cold]
    #[inline(never)]
    fn outline(&mut self, rule: RuleId) -> Outline {
        let (mut outline, mut implied) = (Outline { ops: 0, with_attrs: 0, keyed: 0 }, 0);
        for (node, pattern) in self.run.engine.rule(rule).pattern.iter().enumerate() {
            match &pattern.kind {
                PatternKind::Op(op) => {
                    let def = self.run.engine.registry().op(op.op);
                    let has_attrs =
                        def.attrs().next().is_some() && !matches!(def.meaning, Meaning::Constant);
                    outline.ops |= 1 << node;
                    outline.with_attrs |= u64::from(has_attrs) << node;
                }
                PatternKind::Narrow(container) => implied |= 1 << container,
                PatternKind::Same(_) => implied |= 1 << node,
                PatternKind::Any | PatternKind::Constant(_) => {}
            }
            outline.keyed |= 1 << node & !implied;
        }
        *self.outlines[self.run.engine.rule_number(rule) as usize].insert(outline)
    }

    fn elaborate(
        &mut self,
        builder: &mut Builder<'_>,
        id: RuleId,
        bound: &[Id],
    ) -> Result<Instance, Rc<str>> {
        let rule = self.run.engine.rule(id);
        let Claim { relation, reach } = self.run.engine.claim(id).ok_or("it is not proved")?;
        let graph: &Graph<'_> = &builder.graph;
        let attrs: Vec<_> =
            (0..bound.len()).map(|node| rule.attr_at(self.run.engine.registry(), node)).collect();
        let type_at = |(id, attr): (&Id, &Option<usize>)| match (attr, graph.head(*id).meaning()) {
            (Some(_), Some(Meaning::Lanewise(_))) => {
                graph.matched_constant(*id, *attr).map_or(graph.ty(*id), |constant| constant.ty)
            }
            _ => graph.ty(*id),
        };
        let mut types: Vec<_> = bound.iter().zip(&attrs).map(type_at).collect();
        let root = graph.ty(bound[0]).elem();
        let modes: Vec<_> = bound.iter().map(|id| graph.head(*id).modes).collect();
        if rule.root().result.is_none() {
            types[0] = graph.result_types(self.run.registry(), graph.node(bound[0]))[0];
        }
        let index_bits = self.platform.index_bits.unwrap_or(64);
        let Planned { plan, code, uses_index, may_swap } =
            self.plan((id, reach), &types, &modes, index_bits)?;
        if let Some(width) = self.platform.unproved_index {
            let names_index = |step: &Step| matches!(step.kind, StepKind::Op { op, .. } if self.run.registry().op(op).names_index());
            if uses_index || plan.steps.iter().any(names_index) {
                return Err(format!("it is not proved for an `index` of {width} bits").into());
            }
        }
        let mut narrow = None;
        if uses_index && self.platform.index_bits.is_none() {
            let other = self.plan((id, reach), &types, &modes, 32)?;
            if !same_ops(&plan, &other.plan) {
                return Err("its result depends on the width of index".into());
            }
            narrow =
                Some(Variant::new((other.plan, other.code), 32, (rule, &attrs), false)?.into());
        }
        let main = Variant::new((plan, code), index_bits, (rule, &attrs), narrow.is_none())?;
        let plan = &main.plan;
        let fixed = plan
            .steps
            .iter()
            .map(|step| {
                (narrow.is_none() && is_fixed(plan, step)).then(|| fixed_step(builder, &main, step))
            })
            .collect();
        let mut containers = vec![None; bound.len()];
        for node in &rule.pattern {
            if let PatternKind::Narrow(inner) = node.kind {
                let ty = plan.types[inner];
                containers[inner] = Some(if ty.shape() == plan.types[0].shape() {
                    ty.with_shape(&plan.layout.held)
                } else {
                    ty
                });
            }
        }
        let is_whole = plan.layout.piece == *plan.types[0].shape();
        let (registry, asked) =
            (self.run.registry(), self.platform.seen_by(id.set as usize, index_bits));
        let machine =
            Machine { registry, target: registry.target(&rule.target), environment: &asked };
        let container = machine.container(root).filter(|_| !is_whole);
        let is_in_proved_sets =
            rule.type_vars.iter().zip(&plan.vars).all(|(var, scalar)| var.proved.contains(*scalar));
        let mut built = plan.steps.iter().filter_map(|step| step.kind.op());
        Ok(Instance {
            has_chains: rule.pattern.iter().any(|node| node.is_group)
                || built.any(|op| registry.op(op).is_chain()),
            is_trivial: main.is_trivial() && narrow.is_none(),
            is_equal: relation == Relation::Equivalence && is_in_proved_sets,
            may_swap,
            is_for_any_value: reach == Reach::AllTypes,
            is_approximate: relation == Relation::Approximate,
            is_optional: rule.optional || self.run.pass.def.saturates,
            main,
            narrow,
            fixed,
            attrs,
            containers,
            container,
            is_whole,
        })
    }

    /// A plan that the rule's proof covers.
    fn plan(
        &mut self,
        (id, reach): (RuleId, Reach),
        types: &[Type],
        modes: &[Modes],
        index_bits: u32,
    ) -> Result<Planned, Rc<str>> {
        let (registry, rule) = (self.run.engine.registry(), self.run.engine.rule(id));
        let asked = self.platform.seen_by(id.set as usize, index_bits);
        let machine =
            Machine { registry, target: registry.target(&rule.target), environment: &asked };
        if let Some(native) = self.run.native(id.set as usize).filter(|_| !self.is_reference) {
            let (nodes, modes, platform) = (types.to_vec(), modes.to_vec(), self.platform.clone());
            let types = Types { nodes, modes, platform, set: id.set as usize, index_bits };
            match native::record(native, machine, (id.index as usize, rule), types) {
                Recorded::Plan(planned) => return Ok(*planned),
                Recorded::Refused => return Err("its compiled code refuses these types".into()),
                Recorded::NotCompiled => {}
            }
        }
        let matched =
            MatchedTypes::new(machine, rule, types, reach).map_err(|refusal| refusal.message)?;
        let proved =
            self.proved.entry((id, matched.vars.clone(), index_bits)).or_insert_with(|| {
                let lane = plumb_semantics::proved_lane_plan(machine, rule, &matched.vars);
                Ok((lane.map_err(|refusal| refusal.message)?, asked.is_index_asked.get()))
            });
        let (lane, asks_index) = proved.as_ref().map_err(Rc::clone)?;
        let plan =
            lane.for_match(machine, rule, matched, modes).map_err(|refusal| refusal.message)?;
        let uses_index = *asks_index || asked.is_index_asked.get() || plan.mentions_index();
        let may_swap = plumb_semantics::may_swap(registry, rule, &plan.types, &plan.vars);
        Ok(Planned { plan, code: None, uses_index, may_swap })
    }
}

/// The types of the `attr`s in a match, each as the head of a leaf.
#[cold]
#[inline(never)]
fn attr_types(builder: &mut Builder<'_>, found: &Match, outline: Outline) -> Vec<HeadId> {
    let nodes =
        found.bound.iter().enumerate().filter(|(node, _)| outline.with_attrs >> node & 1 == 1);
    let attrs =
        nodes.filter_map(|(_, id)| Some(builder.graph.attrs(builder.graph.node(*id).attrs?)));
    let types: Vec<_> = attrs.flat_map(|attrs| &attrs.constants).map(|attr| attr.ty).collect();
    types.into_iter().map(|ty| builder.head(Head::UNMATCHED, 0, 0, ty)).collect()
}

fn fixed_step(builder: &mut Builder<'_>, variant: &Variant, step: &Step) -> FixedStep {
    let StepKind::Op { op, modes, attrs } = &step.kind else { unreachable!("only an op is fixed") };
    let (def, word) = (builder.run.registry().op(*op), |term: &Term| {
        variant.plan.terms.as_const(*term).unwrap_or_default()
    });
    let modes = def.pack_modes(modes.iter().map(word));
    let types = def.params.iter().zip(&step.types).filter(|(param, _)| param.is_attr);
    let constants = attrs.iter().zip(types).filter_map(|(attr, (_, ty))| match attr {
        Immediate::Computed(term) => {
            Some(Constant::splat(*ty, stored(word(term), ty.elem(), variant.index_bits)))
        }
        Immediate::Matched(_) => None,
    });
    let attrs = (!attrs.is_empty())
        .then(|| Arc::new(Attributes { constants: constants.collect(), ..Attributes::default() }));
    (builder.result_heads(*op, modes, &step.types[def.params.len()..]), attrs)
}
