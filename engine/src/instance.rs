//! Rules at the types that were met, each elaborated once, and the evaluation of their terms.

use crate::engine::RuleId;
use crate::fold::{Folder, FolderKey};
use crate::graph::HeadId;
use crate::interpret::Match;
use crate::{Id, Rewriter};
use plumb_ir::{
    Attributes, Constant, Immediate, Input, Machine, PatternKind, Plan, Rule, Scalar, Setting,
    Step, StepKind, Term, Type, Word, low_mask, signed,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;
use std::sync::Arc;

/// A rule, then what it matched: each op's head, each other value's type, and the type of each `attr`.
pub(crate) type InstanceKey = Box<[u64]>;

/// What is needed of a rule at every match.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    /// The pattern nodes that are ops, and those among them whose `attr`s have types of their own.
    all: u64,
    with_attrs: u64,
    /// Which of the commonest element types the root cannot have.
    refused: u8,
}

const COMMONEST: [Scalar; 4] =
    [Scalar::int(32), Scalar::Float(plumb_ir::FloatKind::F32), Scalar::BOOL, Scalar::int(8)];

impl Outline {
    /// A quick test that spares the search for an instance. It may be true in vain.
    pub fn admits_root(self, elem: Scalar) -> bool {
        COMMONEST
            .iter()
            .position(|common| *common == elem)
            .is_none_or(|index| self.refused >> index & 1 == 0)
    }
}

/// A value for each lane, or one for all.
pub(crate) type Column = SmallVec<[Word; 1]>;

/// What depends on the target's features.
pub(crate) struct Context {
    pub setting: Setting,
    pub instances: FxHashMap<InstanceKey, Result<Rc<Instance>, Rc<str>>>,
    pub folders: FxHashMap<FolderKey, Option<Rc<Folder>>>,
}

/// A plan at one width of `index`, ready to evaluate.
pub(crate) struct Variant {
    pub plan: Plan,
    pub index_bits: u32,
    /// The terms that the guard needs, then the others that `outputs` need.
    order: Vec<Term>,
    guard_terms: usize,
    /// The inputs among them, and for each the `attr` that it is.
    reads: Vec<(Input, Term, Option<usize>)>,
    /// The modes and `attr`s of each step that is not fixed, or a transfer function's masks.
    outputs: Vec<(Term, bool)>,
}

/// The heads and attributes of a step that are the same for every match.
pub(crate) type FixedStep = (SmallVec<[HeadId; 2]>, Option<Arc<Attributes>>);

pub(crate) struct Instance {
    pub main: Variant,
    /// Where the width of `index` is open and matters, the plan at 32 bits, which must agree.
    pub narrow: Option<Variant>,
    pub fixed: Vec<Option<FixedStep>>,
    /// For each pattern node: the `attr` of its op that it is, and the type that its container is held in.
    pub attrs: Vec<Option<usize>>,
    pub containers: Vec<Option<Type>>,
    /// Whether the root's shape is the shape of the steps.
    pub is_whole: bool,
    /// Whether the proof that the rule is an equivalence would cover these types.
    pub is_in_proved_sets: bool,
}

/// Whether a step's modes and `attr`s are the same for every match.
fn is_fixed(plan: &Plan, step: &Step) -> bool {
    let StepKind::Op { modes, attrs, .. } = &step.kind else { return false };
    let is_const = |term: &Term| plan.terms.as_const(*term).is_some();
    modes.iter().all(is_const)
        && attrs.iter().all(|attr| matches!(attr, Immediate::Computed(term) if is_const(term)))
}

/// Whether two plans build the same ops, whatever their constants.
fn same_ops(one: &Plan, other: &Plan) -> bool {
    let outline = |step: &Step| match &step.kind {
        StepKind::Op { op, attrs, .. } => {
            let matched = attrs
                .iter()
                .map(|attr| if let Immediate::Matched(node) = attr { Some(*node) } else { None });
            Some((*op, matched.collect::<Vec<_>>()))
        }
        _ => None,
    };
    let same = |(one, other): (&Step, &Step)| {
        (outline(one), &one.operands, &one.types) == (outline(other), &other.operands, &other.types)
    };
    one.results == other.results
        && one.steps.len() == other.steps.len()
        && one.steps.iter().zip(&other.steps).all(same)
}

impl Variant {
    /// Whether it fires on every match, with nothing to compute.
    fn is_trivial(&self) -> bool {
        self.outputs.is_empty() && self.plan.terms.as_bool(self.plan.guard) == Some(true)
    }

    fn new(
        plan: Plan,
        index_bits: u32,
        attrs: &[Option<usize>],
        fixes_steps: bool,
    ) -> Result<Variant, Rc<str>> {
        let mut outputs: Vec<_> = plan.facts.iter().map(|(_, mask)| (*mask, false)).collect();
        for step in plan.steps.iter().filter(|step| !(fixes_steps && is_fixed(&plan, step))) {
            if let StepKind::Op { modes, attrs, .. } = &step.kind {
                outputs.extend(modes.iter().map(|mode| (*mode, false)));
                let is_index = step.types.iter().any(|ty| ty.elem() == Scalar::Index);
                let computed = attrs.iter().filter_map(|attr| {
                    if let Immediate::Computed(term) = attr { Some(*term) } else { None }
                });
                outputs.extend(
                    computed.map(|term| (term, is_index && plan.terms.width(term) == index_bits)),
                );
            }
        }
        let mut order = plan.terms.reachable(&[plan.guard]);
        let guard_terms = order.len();
        let others =
            plan.terms.reachable(&outputs.iter().map(|(term, _)| *term).collect::<Vec<_>>());
        order.extend(
            others
                .into_iter()
                .filter(|term| order[..guard_terms].binary_search(term).is_err())
                .collect::<Vec<_>>(),
        );
        if !plan.terms.are_exact(&order) {
            return Err(
                "it computes a function whose value differs from one library to another".into()
            );
        }
        let read = plan.inputs.iter().filter(|(_, term)| order.contains(term));
        let reads = read
            .map(|&(input, term)| {
                (input, term, if let Input::Bits(node) = input { attrs[node] } else { None })
            })
            .collect();
        Ok(Variant { plan, index_bits, order, guard_terms, reads, outputs })
    }
}

/// An `index` is stored in 64 bits, whatever its width.
pub(crate) fn stored(word: Word, elem: Scalar, index_bits: u32) -> Word {
    if elem == Scalar::Index { signed(word, index_bits).as_u256() & low_mask(64) } else { word }
}

impl<'e> Rewriter<'e> {
    pub(crate) fn machine<'a>(&'a self, target: &str, setting: &'a Setting) -> Machine<'a> {
        let registry = self.engine.registry();
        Machine { registry, target: registry.target(target), environment: setting }
    }

    /// The rule at the types and modes of a match, or why it does not apply there.
    pub(crate) fn instance(&mut self, found: &Match) -> Result<Rc<Instance>, Rc<str>> {
        let ops = self.outline(found.rule);
        let (key, graph) = (&mut self.key, &self.graph);
        key.clear();
        key.push(u64::from(found.rule.set) << 32 | u64::from(found.rule.index));
        for (node, &id) in found.bound.iter().enumerate() {
            key.push(if ops.all >> node & 1 == 1 {
                graph.node(id).head.0.into()
            } else {
                graph.ty(id).identity()
            });
            if let Some(attrs) = graph.node(id).attrs.filter(|_| ops.with_attrs >> node & 1 == 1) {
                key.extend(
                    graph.attrs(attrs).constants.iter().map(|constant| constant.ty.identity()),
                );
            }
        }
        if let Some(known) = self.contexts[self.context].instances.get(&key[..]) {
            return known.clone();
        }
        let key = key[..].into();
        let instance = self.elaborate(self.engine.rule(found.rule), &found.bound).map(Rc::new);
        self.contexts[self.context].instances.insert(key, instance.clone());
        instance
    }

    pub(crate) fn outline(&mut self, rule: RuleId) -> Outline {
        let engine = self.engine;
        *self.outlines[rule.set as usize][rule.index as usize].get_or_insert_with(|| {
            let rule = engine.rule(rule);
            let admits = |elem: Scalar| match rule.pattern[0].elem {
                _ if rule.root().result.is_none() => true,
                plumb_ir::Elem::Fixed(fixed) => fixed == elem,
                plumb_ir::Elem::Var(var) => rule.type_vars[var].admitted.contains(elem),
            };
            let refused =
                COMMONEST.iter().rev().fold(0, |mask, elem| mask << 1 | u8::from(!admits(*elem)));
            let mut ops = Outline { all: 0, with_attrs: 0, refused };
            for (node, pattern) in rule.pattern.iter().enumerate() {
                if let PatternKind::Op(op) = &pattern.kind {
                    let def = engine.registry().op(op.op);
                    let has_attrs = def.attrs().next().is_some()
                        && !matches!(def.meaning, plumb_ir::Meaning::Constant);
                    ops.all |= 1 << node;
                    ops.with_attrs |= u64::from(has_attrs) << node;
                }
            }
            ops
        })
    }

    /// The constant at a pattern node.
    pub(crate) fn matched_constant(&self, id: Id, attr: Option<usize>) -> Option<&Constant> {
        match attr {
            Some(attr) => self.graph.attrs(self.graph.node(id).attrs?).constants.get(attr),
            None => self.graph.constant(id),
        }
    }

    fn elaborate(&mut self, rule: &Rule, bound: &[Id]) -> Result<Instance, Rc<str>> {
        let attrs: Vec<_> =
            (0..bound.len()).map(|node| rule.attr_at(self.engine.registry(), node)).collect();
        let type_at =
            |(id, attr): (&Id, &Option<usize>)| match (attr, self.graph.head(*id).meaning()) {
                (Some(_), Some(plumb_ir::Meaning::Lanewise(_))) => self
                    .matched_constant(*id, *attr)
                    .map_or(self.graph.ty(*id), |constant| constant.ty),
                _ => self.graph.ty(*id),
            };
        let mut types: Vec<_> = bound.iter().zip(&attrs).map(type_at).collect();
        let modes: Vec<_> = bound.iter().map(|id| self.graph.head(*id).modes).collect();
        if rule.root().result.is_none() {
            types[0] = self.result_types(bound[0])[0];
        }
        let plan_at = |setting: &Setting| {
            let asked = Asked { setting, index: false.into() };
            let machine = Machine { environment: &asked, ..self.machine(&rule.target, setting) };
            let plan = plumb_ir::proved_plan(machine, rule, &types, &modes)
                .map_err(|refusal| Rc::from(refusal.message))?;
            Ok::<_, Rc<str>>((asked.index.get() || plan.mentions_index(), plan))
        };
        let setting = &self.contexts[self.context].setting;
        let (uses_index, plan) = plan_at(setting)?;
        let mut narrow = None;
        if uses_index && self.pass.index_bits.is_none() {
            let (_, other) = plan_at(&Setting { index_bits: 32, ..setting.clone() })?;
            if !same_ops(&plan, &other) {
                return Err("its result depends on the width of index".into());
            }
            narrow = Some(Variant::new(other, 32, &attrs, false)?);
        }
        let main = Variant::new(plan, setting.index_bits, &attrs, narrow.is_none())?;
        let plan = &main.plan;
        let fixed = plan
            .steps
            .iter()
            .map(|step| {
                (narrow.is_none() && is_fixed(plan, step)).then(|| self.fixed_step(&main, step))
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
        let is_in_proved_sets =
            rule.type_vars.iter().zip(&plan.vars).all(|(var, scalar)| var.proved.contains(*scalar));
        Ok(Instance { main, narrow, fixed, attrs, containers, is_whole, is_in_proved_sets })
    }

    fn fixed_step(&mut self, variant: &Variant, step: &Step) -> FixedStep {
        let StepKind::Op { op, modes, attrs } = &step.kind else {
            unreachable!("only an op is fixed")
        };
        let (def, word) = (self.engine.registry().op(*op), |term: &Term| {
            variant.plan.terms.as_const(*term).unwrap_or_default()
        });
        let modes = def
            .fields
            .iter()
            .zip(modes)
            .fold(0, |modes, (field, term)| field.set(modes, word(term).as_u32()));
        let types = def.params.iter().zip(&step.types).filter(|(param, _)| param.is_attr);
        let constants = attrs.iter().zip(types).filter_map(|(attr, (_, ty))| match attr {
            Immediate::Computed(term) => {
                Some(Constant::splat(*ty, stored(word(term), ty.elem(), variant.index_bits)))
            }
            Immediate::Matched(_) => None,
        });
        let attrs = (!attrs.is_empty()).then(|| {
            Arc::new(Attributes { constants: constants.collect(), ..Attributes::default() })
        });
        (self.step_heads(*op, modes, &step.types[def.params.len()..]), attrs)
    }

    pub(crate) fn step_heads(
        &mut self,
        op: plumb_ir::OpKey,
        modes: plumb_ir::Modes,
        results: &[Type],
    ) -> SmallVec<[HeadId; 2]> {
        results
            .iter()
            .enumerate()
            .map(|(result, ty)| self.head(op, modes, result as u32, *ty))
            .collect()
    }

    /// The value at a pattern node: for a container, this is when it is found or made.
    pub(crate) fn matched_value(&mut self, instance: &Instance, bound: &[Id], node: usize) -> Id {
        instance.containers[node].map_or(bound[node], |held| self.cast_to(bound[node], held))
    }

    /// The outputs in each lane, if the guard holds in all of them at every width that `index` may have.
    pub(crate) fn evaluate(&mut self, instance: &Instance, bound: &[Id]) -> Option<Vec<Column>> {
        if instance.main.is_trivial() && instance.narrow.is_none() {
            return Some(Vec::new());
        }
        let mut columns =
            self.evaluate_variant(instance, &instance.main, bound, instance.main.index_bits, 0)?;
        // Even a value that is no `index` may be computed from one, and have other known bits at 32.
        let asks_facts = self.graph.has_index
            && instance.main.reads.iter().any(|(input, ..)| matches!(input, Input::Fact(..)));
        let same_plan = (asks_facts && self.pass.index_bits.is_none()).then_some(&instance.main);
        if let Some(narrow) = instance.narrow.as_ref().or(same_plan) {
            let outputs = self
                .evaluate_variant(instance, narrow, bound, 32, 0)?
                .into_iter()
                .zip(&narrow.outputs);
            for (wide, (narrow, (_, is_index))) in columns.iter().zip(outputs) {
                let mask = if *is_index { low_mask(32) } else { Word::MAX };
                wide.iter().zip(narrow).all(|(wide, narrow)| wide & mask == narrow).then_some(())?;
            }
        }
        for column in
            columns.iter_mut().filter(|column| column.iter().all(|word| *word == column[0]))
        {
            column.truncate(1);
        }
        Some(columns)
    }

    /// `depth` is how many transfer functions are already waiting for this one.
    pub(crate) fn evaluate_variant(
        &mut self,
        instance: &Instance,
        variant: &Variant,
        bound: &[Id],
        index_bits: u32,
        depth: u32,
    ) -> Option<Vec<Column>> {
        let (terms, guard) = (&variant.plan.terms, variant.plan.guard);

        let (mut masks, mut last) = (SmallVec::<[Word; 6]>::new(), (usize::MAX, [Word::ZERO; 3]));
        for (input, ..) in &variant.reads {
            if let Input::Fact(node, fact) = *input {
                if last.0 != node {
                    let value = self.matched_value(instance, bound, node);
                    last = (node, self.facts(value, index_bits, depth));
                }
                masks.push(last.1[fact as usize]);
            }
        }
        let mut values = std::mem::take(&mut self.scratch);
        values.resize(terms.len().max(values.len()), Word::ZERO);
        let columns = (|| {
            let (mut masks, mut varying) =
                (masks.into_iter(), SmallVec::<[(Term, &[Word]); 4]>::new());
            for &(input, term, attr) in &variant.reads {
                let Input::Bits(node) = input else {
                    values[term.index()] = masks.next()?;
                    continue;
                };
                match self.matched_constant(bound[node], attr)?.words()? {
                    [word] => values[term.index()] = *word,
                    words
                        if !words.is_empty()
                            && variant.plan.types[node].shape()
                                == variant.plan.types[0].shape() =>
                    {
                        varying.push((term, words))
                    }
                    _ => return None,
                }
            }
            let mut columns = Vec::new();
            for lane in 0..varying.first().map_or(1, |(_, words)| words.len()) {
                varying.iter().for_each(|(term, words)| values[term.index()] = words[lane]);
                let (for_guard, for_outputs) = variant.order.split_at(variant.guard_terms);
                terms.eval(for_guard, &mut values);
                (values[guard.index()] != 0).then_some(())?;
                terms.eval(for_outputs, &mut values);
                columns.resize_with(variant.outputs.len(), Column::new);
                columns
                    .iter_mut()
                    .zip(&variant.outputs)
                    .for_each(|(column, (term, _))| column.push(values[term.index()]));
            }
            Some(columns)
        })();
        self.scratch = values;
        columns
    }
}

/// A setting that notes whether the width of `index` was asked for.
struct Asked<'a> {
    setting: &'a Setting,
    index: std::cell::Cell<bool>,
}

impl plumb_ir::Environment for Asked<'_> {
    fn has(&self, feature: &str) -> bool {
        self.setting.has(feature)
    }

    fn index_bits(&self) -> u32 {
        self.index.set(true);
        self.setting.index_bits
    }
}
